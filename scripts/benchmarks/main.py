"""Times Tycho beside its peers on the cases in families/, and checks that the answers agree."""

import argparse
import os
import re
import runpy
import signal
import sys
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import cases as declarations
import embedding
from cases import Family
from chart import write_chart
from contenders import HERE, TYCHO, Arena, Failure, run
from inventory import left_out
from measure import measure
from report import print_results
from worker import PEERS


def parse_options():
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="regular expressions; a case must match all")
    add("--list", action="store_true", help="print the names of the cases, and stop")
    add("--threads", type=int, default=cores, metavar="N", help="cores for every contender")
    add("--isa", choices=["baseline", "avx2", "avx512"], help="force one of Tycho's kernel sets")
    add("--heap", type=int, default=0, metavar="MIB", help="keep this much live Lua data")
    add("--seconds", type=float, help="timing per contender (default: 0.1, or 1 with --heap)")
    add("--seed", type=int, default=1, help="draws other inputs for the generated cases")
    add("--markdown", action="store_true", help="print Markdown tables")
    add("--chart", type=Path, metavar="FILE", help="draw every ratio in an SVG file")
    options = parser.parse_intermixed_args()
    if not 1 <= options.threads <= cores:
        parser.error(f"--threads must be from 1 to {cores}")
    try:
        options.patterns = [re.compile(pattern) for pattern in options.patterns]
    except re.error as error:
        parser.error(f"pattern {error.pattern}: {error}")
    # A large heap makes collections rare, and a turn has to be long enough to include them.
    options.seconds = options.seconds or (1 if options.heap else 0.1)
    return options


def find_cases(patterns):
    cases = []
    for path in sorted((HERE / "families").glob("*.py")):
        for family in runpy.run_path(str(path), run_name=path.stem).values():
            if isinstance(family, Family):
                cases += family.cases
    if missing := left_out(cases):
        raise Failure(f"no case calls {', '.join(missing)}")
    return [case for case in cases if all(p.search(case.title) for p in patterns)]


def set_environment(options):
    """Gives every contender the same cores, and lets OpenBLAS choose its own kernels."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    for library in "OMP", "OPENBLAS", "MKL", "NUMEXPR":
        os.environ[f"{library}_NUM_THREADS"] = str(options.threads)
    os.environ["POLARS_MAX_THREADS"] = str(options.threads)
    os.environ["JAX_PLATFORMS"] = "cpu"
    for name in "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE":
        os.environ.pop(name, None)
    if options.isa:
        os.environ["TYCHO_ISA"] = options.isa


def print_conditions(options, cases):
    model = re.search(r"Model name:\s*(.*)", run("lscpu", ["env", "LC_ALL=C", "lscpu"]).stdout)
    isa = run("tycho", [TYCHO, "-e", 'print(require("tycho").info().isa)']).stdout.strip()
    heap = f", {options.heap} MiB of Lua heap" if options.heap else ""
    print(f"{model[1] if model else 'CPU'}, threads: {options.threads}, kernels: {isa}{heap}.")
    peers = [peer for peer in PEERS if any(peer in case.code for case in cases)]
    versions = ", ".join(f"{peer} {version(peer)}" for peer in peers)
    print(f"Peers: {versions or 'none'}.", flush=True)


def run_cases(options, cases):
    """Returns the results, and a message for each case that failed."""
    results, failures = [], []
    with (
        tempfile.TemporaryDirectory(prefix="tycho-bench-") as folder,
        closing(Arena(Path(folder), options.threads, options.heap)) as arena,
    ):
        try:
            for number, case in enumerate(cases, 1):
                if sys.stderr.isatty():
                    print(f"\033[K{number}/{len(cases)} {case.title}", end="\r", file=sys.stderr)
                try:
                    results.append(measure(arena, case, options.seconds))
                except Failure as failure:
                    failures.append(f"{case.title}: {failure}")
        except KeyboardInterrupt:
            failures.append(f"stopped at case {number} of {len(cases)}")
    if sys.stderr.isatty():
        print("\033[K", end="", file=sys.stderr, flush=True)
    return results, failures


def main():
    options = parse_options()
    declarations.seed = options.seed
    cases = find_cases(options.patterns)
    embeds = all(p.search(embedding.TITLE) for p in options.patterns)
    if not cases and not embeds:
        raise Failure("no case matches; --list shows them")
    if options.list:
        print("\n".join([case.title for case in cases] + [embedding.TITLE] * embeds))
        return 0

    # Being stopped still ends the suspended workers, and reports what was measured.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    set_environment(options)
    print_conditions(options, cases)
    results, failures = run_cases(options, cases)
    print_results(results, options.markdown)
    if options.chart:
        write_chart(options.chart, results)
    if embeds:
        embedding.report(options.markdown)
    if failures:
        print("", *(f"FAILED {failure}" for failure in failures), sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"bench: {failure}")
