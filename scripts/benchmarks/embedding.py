"""What a host pays. These cases have no Python peer, so embedding.c times them itself."""

import tempfile

from contenders import BUILD, HERE, run
from inventory import ROOT
from report import duration, print_table

TITLE = "embedding: frame loop, host-to-script call, new state"
TARGETS = {"call": 1e-6, "new state": 2e-3}


def row(line):
    name, median, tail = line.split("\t")
    median, tail = float(median), float(tail)
    target = TARGETS.get(name.split(",")[0])
    verdict = f"{duration(target)} {'met' if median < target else 'MISSED'}" if target else ""
    return [name, duration(median), duration(tail) if tail else "", verdict]


def report(markdown):
    with tempfile.TemporaryDirectory(prefix="tycho-bench-") as folder:
        program = f"{folder}/embedding"
        headers = [f"-I{ROOT}/runtime/include", f"-I{BUILD}/generated/include"]
        libraries = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ltycho-host", "-ltycho"]
        flags = ["-O3", "-march=native", "-fopenmp"]  # for the frame in plain C
        run("cc", ["cc", *flags, *headers, "-o", program, HERE / "embedding.c", *libraries])
        output = run("embedding", [program, ROOT / "scripts/examples/embedding/particles.lua"])
    rows = sorted(map(row, output.stdout.splitlines()))
    print_table(["Embedding", "Median", "99.9th percentile", "Target"], rows, markdown)
