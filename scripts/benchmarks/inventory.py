"""What Tycho offers, read from its own sources, so that the benchmark can leave nothing out."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def public_functions(section=""):
    """The parameters of each Lua function and method by name, in all the reference or a section."""
    text = (ROOT / "docs" / "api.md").read_text()
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    return dict(re.findall(r"^### `(?:ty\.)?([\w.:]+)\((.*)\)`", text, re.MULTILINE))


def primitives():
    """The number of operands of each elementwise primitive."""
    rows = (ROOT / "kernels" / "elementwise.def").read_text()
    return {name: int(n) for name, n in re.findall(r"^TY_\w*OP\((\w+), (\d)", rows, re.MULTILINE)}


def c_functions():
    """The C functions that make tensors, other than by reading a file."""
    headers = "".join(path.read_text() for path in (ROOT / "runtime/include/tycho").glob("*.h"))
    return re.findall(
        r"TY_API ty_status (\w+)\(ty_context \*context, ty_tensor \*\*(?!values)", headers
    )


def left_out(cases):
    """The functions and commands that no case calls."""
    lua, c, commands = [], [], set()
    for case in cases:
        code = case.code[case.subject][0]
        if case.subject == "command":
            commands.add(code.arguments[0])
        else:
            (c if case.subject == "c" else lua).extend([code, case.setup.get("lua", "")])
    called = set(re.findall(r'[.:"](\w+)', "\n".join(lua)))
    return [
        *(name for name in public_functions() if re.split("[.:]", name)[-1] not in called),
        *(name for name in c_functions() if f"{name}(" not in "\n".join(c)),
        *(p.stem for p in (ROOT / "scripts/commands").glob("*.lua") if p.stem not in commands),
    ]
