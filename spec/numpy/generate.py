"""Usage: generate.py CASE_FILE. Writes NumPy's answers to standard output for replay.lua.

The output is one line holding a Lua table, then the elements of every array that it mentions, each
widened to eight bytes.
"""

import json
import runpy
import sys
import warnings

import numpy as np

sys.dont_write_bytecode = True
import harness  # noqa: E402

WIDE = {"b": np.int64, "i": np.int64, "u": np.uint64, "f": np.float64}
elements = bytearray()


def fields(**named):
    return "{" + ",".join(f"{name}={text}" for name, text in named.items()) + "}"


def items(texts):
    return "{" + ",".join(texts) + "}"


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


def encode(value):
    if isinstance(value, (tuple, list)):
        return fields(list=items(map(encode, value)))
    if isinstance(value, str):
        return fields(text=quoted(value))
    if isinstance(value, Exception):
        return fields(error=quoted(str(value)))
    array = np.asarray(value)
    offset = len(elements) // 8
    # A NaN with a payload is not safe to load into LuaJIT.
    canonical = np.where(array != array, np.nan, array) if array.dtype.kind == "f" else array
    elements.extend(canonical.astype(WIDE[array.dtype.kind]).tobytes())
    return fields(
        dtype=quoted(array.dtype.name),
        shape=items(map(str, array.shape)),
        offset=offset,
        plain="false" if isinstance(value, (np.ndarray, np.generic)) else "true",
    )


def encode_case(case, scope):
    trials = list(case.trials(scope))
    if all(isinstance(result, Exception) for _, result in trials) != case.refused:
        sys.exit(f"{case.python}: refused={case.refused}, but NumPy gave {trials[-1][1]!r}")
    table = fields(
        lua=quoted(case.lua),
        ulp=case.ulp,
        scale=case.scale,
        signed_zero=json.dumps(case.signed_zero),
        names=items(map(quoted, trials[0][0])),
        trials=items(
            fields(inputs=items(map(encode, inputs.values())), expected=encode(result))
            for inputs, result in trials
        ),
    )
    # Lua limits the constants of one function.
    return f"(function() return {table} end)()"


def main(path):
    warnings.simplefilter("ignore")
    scope = runpy.run_path(path)
    index = fields(
        cases=items(encode_case(case, scope) for case in harness.cases),
        unmatched=items(map(quoted, harness.unmatched)),
    )
    sys.stdout.buffer.write(f"return {index}\n".encode() + elements)


main(sys.argv[1])
