"""Runs one peer's code: worker.py PEER.

Each line of input gets one line of output. A JSON object prepares a piece of code, runs it once,
saves its answers and is answered with their number. `SLOT CALLS` repeats a prepared piece and is
answered with the seconds taken.
"""

import json
import sys
import textwrap
import time

import numpy as np

# What each peer's code can name, besides `np` and the case's inputs.
PEERS = {
    "numpy": "",
    "torch": "import torch",
    "jax": """
import jax
import jax.numpy as jnp
import jax.scipy
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_cpu_enable_async_dispatch", False)
""",
    "numexpr": "import numexpr as ne",
    "fast_histogram": "import fast_histogram as fh",
    "boost_histogram": "import boost_histogram as bh",
    "pandas": "import pandas as pd",
    "polars": "import polars as pl",
    "safetensors": "import safetensors.numpy",
}


def flatten(value):
    """Lists the arrays in a result: sequences in order, named parts in order of name."""
    if isinstance(value, tuple | list):
        return [array for part in value for array in flatten(part)]
    if isinstance(value, dict) or hasattr(value, "columns"):
        return flatten([value[name] for name in sorted(getattr(value, "columns", value))])
    if hasattr(value, "detach"):
        value = value.detach()
    if "bfloat16" in str(getattr(value, "dtype", "")):
        value = value.float() if hasattr(value, "float") else value.astype("float32")
    return [np.asarray(value)]


def define(scope, parameters, body):
    exec(f"def function({', '.join(parameters)}):\n{textwrap.indent(body, '    ')}", scope)
    return scope.pop("function")


def prepare(peer, imports, request):
    """Returns the code's first result, and a function that times a number of calls."""
    scope = dict(imports, **request["files"])
    names = list(request["arrays"])
    for name, path in request["arrays"].items():
        scope[name] = np.load(path)
        if peer == "torch":
            scope[name] = scope["torch"].from_numpy(scope[name])
        elif peer == "jax":
            scope[name] = scope["jnp"].asarray(scope[name])
    exec(request["setup"], scope)
    arguments = [scope[name] for name in names]

    statements, expression = request["statements"], request["expression"]
    function = define(scope, names, f"{statements}\nreturn {expression}")
    if peer == "jax":
        # Code that calls jit itself is timing the compiler.
        function = function if "jax.jit(" in expression else scope["jax"].jit(function)
        scope["jitted"] = function
    result = function(*arguments)
    if peer == "jax":
        statements, call = "", f"jitted({', '.join(names)})"
        is_array = hasattr(result, "block_until_ready")
        expression = f"{call}.block_until_ready()" if is_array else f"jax.block_until_ready({call})"

    body = textwrap.indent(f"{statements}\n{expression}", "    ")
    loop = define(scope, ["_calls", *names], f"for _ in range(_calls):\n{body}")

    def seconds(calls):
        start = time.perf_counter()
        loop(calls, *arguments)
        return time.perf_counter() - start

    return result, seconds


def serve(peer):
    imports = {"np": np}
    exec(PEERS[peer], imports)
    # Once it has freed a large block, glibc stops mapping fresh pages for smaller ones. Any long
    # program reaches that faster state, so start there, whichever cases were chosen.
    np.empty(31 << 20, np.uint8)

    timers = {}
    for line in sys.stdin:
        if line.startswith("{"):
            request = json.loads(line)
            result, timers[request["slot"]] = prepare(peer, imports, request)
            answers = flatten(result)
            for number, answer in enumerate(answers, 1):
                np.save(f"{request['answers']}{number}.npy", answer)
            print(len(answers), flush=True)
            del result, answers
        else:
            slot, calls = map(int, line.split())
            print(timers[slot](calls), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1])
