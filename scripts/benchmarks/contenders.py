"""Starts each contender's code, collects its answers and times it on request."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import Template

import numpy as np
from cases import Command
from inventory import ROOT

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("TYCHO_BUILD", ROOT / "build"))
TYCHO = BUILD / "bin" / "tycho"


class Failure(Exception):
    """A case cannot be run, or its answers disagree."""


@dataclass
class Contender:
    name: str
    answers: list
    seconds: Callable  # number of calls -> the time that they took
    peak_memory: int | None = None


class Worker:
    """A process that answers each line with a line.

    It is suspended between requests, so that its spinning threads take no time from the others.
    """

    def __init__(self, name, command):
        self.name = name
        self.log = tempfile.TemporaryFile("w+")
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.log, text=True
        )

    def ask(self, line=None):
        self.process.send_signal(signal.SIGCONT)
        if line is not None:
            print(line, file=self.process.stdin, flush=True)
        reply = self.process.stdout.readline()
        if not reply:
            status = self.process.wait()
            self.log.seek(0)
            raise Failure(f"{self.name}: {explain(status, self.log.read())}")
        self.process.send_signal(signal.SIGSTOP)
        return float(reply)

    def close(self):
        self.process.kill()
        self.process.wait()


def explain(status, log):
    """Picks the line of an error output that says what went wrong."""
    lines = [line for line in log.splitlines() if re.match(r"(?!\s|stack traceback:).", line)]
    compiler_errors = [line for line in lines if ": error: " in line]
    message = (compiler_errors[:1] or lines or ["no message"])[-1]
    return f"{message} (exit status {status})"


def run(name, command):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        raise Failure(f"{name}: {explain(done.returncode, done.stderr)}")
    return done


def compile_worker(program, *arguments):
    run("cc", ["cc", "-O2", "-fopenmp", f"-I{HERE}", "-o", program, HERE / "serve.c", *arguments])


def split_code(code):
    """Separates the last line, an expression, from the statements before it."""
    statements, _, expression = textwrap.dedent(code).strip().rpartition("\n")
    return statements, expression


class Arena:
    """Owns the workers and files of a run. A peer's worker starts when a case first needs it."""

    def __init__(self, folder, threads, heap_mib):
        self.folder, self.threads, self.heap_mib = folder, threads, heap_mib
        self.answers = folder / "answer"
        self.workers = {}

    def close(self):
        for worker in self.workers.values():
            worker.close()

    def enter(self, case, who, slot):
        """Runs spelling number `slot` of one contender once."""
        code = case.code[who][slot]
        paths = {name: str(data.path(self.folder, name)) for name, data in case.inputs.items()}
        if isinstance(code, Command):
            return self.command(who, code, paths)
        arrays = {name: path for name, path in paths.items() if case.inputs[name].is_array}
        files = {name: path for name, path in paths.items() if name not in arrays}
        setup = textwrap.dedent(case.setup.get(who, ""))
        if who == "lua":
            return self.lua(code, setup, arrays, files)
        if who == "c":
            return self.c(code, arrays)
        return self.peer(who, slot, code, setup, arrays, files)

    def take_answers(self, count):
        paths = [Path(f"{self.answers}{number}.npy") for number in range(1, int(count) + 1)]
        answers = [np.load(path) for path in paths]
        for path in paths:
            path.unlink()
        return answers

    def start(self, name, command):
        """Starts a process for one case, in place of the last one of that name."""
        if name in self.workers:
            self.workers[name].close()
        worker = self.workers[name] = Worker(name, command)
        return Contender(name, self.take_answers(worker.ask()), worker.ask)

    def bandwidth(self, read, written):
        """A contender that only moves this many bytes."""
        program = self.folder / "bandwidth"
        if not program.exists():
            compile_worker(program, HERE / "bandwidth.c")
        return self.start("bandwidth", [program, str(min(read, written)), str(abs(read - written))])

    def lua(self, code, setup, arrays, files):
        prologue = [f"ty.set_threads({self.threads})"]
        prologue += [f"local {name} = ty.load([[{path}]])" for name, path in arrays.items()]
        prologue += [f"local {name} = [[{path}]]" for name, path in files.items()]
        arguments = [self.answers, str(self.heap_mib), "\n".join([*prologue, setup])]
        return self.start("tycho", [TYCHO, HERE / "worker.lua", *arguments, *split_code(code)])

    def c(self, code, arrays):
        statements, expression = split_code(code)
        lines = [
            '#include <stddef.h>\n#include "tycho/tycho.h"',
            "ty_status bench_case(ty_context *context, ty_tensor **result, ty_tensor **inputs) {",
            *(f"ty_tensor *{name} = inputs[{i}];" for i, name in enumerate(arrays)),
            f"{statements}\nreturn {expression};\n}}",
        ]
        source, program = self.folder / "case.c", self.folder / "case"
        source.write_text("\n".join(lines))
        includes = [f"-I{ROOT}/runtime/include", f"-I{BUILD}/generated/include"]
        library = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-ltycho"]
        compile_worker(program, HERE / "c_case.c", source, *includes, *library)
        return self.start("tycho", [program, f"{self.answers}1.npy", *arrays.values()])

    def peer(self, who, slot, code, setup, arrays, files):
        if who not in self.workers or self.workers[who].process.poll() is not None:
            self.workers[who] = Worker(who, [sys.executable, HERE / "worker.py", who])
        worker = self.workers[who]
        statements, expression = split_code(code)
        request = dict(slot=slot, setup=setup, statements=statements, expression=expression)
        request.update(arrays=arrays, files=files, answers=str(self.answers))
        answers = self.take_answers(worker.ask(json.dumps(request)))
        return Contender(who, answers, lambda calls: worker.ask(f"{slot} {calls}"))

    def command(self, who, code, paths):
        name, program = ("tycho", TYCHO) if who == "command" else (who, sys.executable)
        line = [program, *(Template(a).safe_substitute(paths, root=ROOT) for a in code.arguments)]
        # A child's peak memory starts at its parent's, so a small parent has to measure it.
        report = self.folder / "peak"
        output = run(name, ["time", "--format=%M", f"--output={report}", *line]).stdout
        numbers = re.findall(r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?", output)

        def seconds(calls):
            start = time.perf_counter()
            for _ in range(calls):
                run(name, line)
            return time.perf_counter() - start

        answers = [np.array(numbers, dtype=np.float64)] if numbers else []
        return Contender(name, answers, seconds, int(report.read_text()) * 1024)
