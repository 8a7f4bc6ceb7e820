"""Gradient steps, compile time and gradient checks."""

from cases import Family, Goal, close
from data import integers, normal

# For each model: its inputs, the names of its parameters, and its loss in Lua, PyTorch and JAX.
HIDDEN = "(x @ p['w1'] + p['b1'])"
CLASSIFIER = (
    "local scores = (x:matmul(p.w1) + p.b1):relu():matmul(p.w2) + p.b2\n"
    "return -scores:log_softmax():take_per_row(y):mean()",
    "torch.nn.functional.cross_entropy(torch.addmm(p['b2'], "
    "torch.addmm(p['b1'], x, p['w1']).relu(), p['w2']), y)",
    f"-jnp.take_along_axis(jax.nn.log_softmax(jax.nn.relu{HIDDEN} @ p['w2'] + p['b2']), "
    "y[:, None], 1).mean()",
)
REGRESSION = (
    "return (((x:matmul(p.w1) + p.b1):tanh():matmul(p.w2) + p.b2 - y) ^ 2):mean()",
    "torch.nn.functional.mse_loss(torch.addmm(p['b2'], "
    "torch.addmm(p['b1'], x, p['w1']).tanh(), p['w2']), y)",
    f"((jnp.tanh{HIDDEN} @ p['w2'] + p['b2'] - y) ** 2).mean()",
)
CURVE = (
    "return ((p.a * (-p.b * x * x):exp() + p.c - y) ^ 2):mean()",
    "((p['a'] * (-p['b'] * x * x).exp() + p['c'] - y) ** 2).mean()",
    "((p['a'] * jnp.exp(-p['b'] * x * x) + p['c'] - y) ** 2).mean()",
)


def network(batch, inputs, hidden, outputs, labels):
    return dict(
        w1=normal((inputs, hidden)),
        b1=normal(hidden),
        w2=normal((hidden, outputs)),
        b2=normal(outputs),
        x=normal((batch, inputs)),
        y=integers(batch, "int64", low=0, high=outputs) if labels else normal((batch, outputs)),
    )


SMALL = [
    ("regression 8-16-1 batch 32", network(32, 8, 16, 1, False), REGRESSION),
    ("classifier 4-16-3 batch 16", network(16, 4, 16, 3, True), CLASSIFIER),
    (
        "curve of 100 points",
        dict(a=normal(1), b=normal(1), c=normal(1), x=normal(100), y=normal(100)),
        CURVE,
    ),
]
LARGE = ("classifier 784-256-10 batch 256", network(256, 784, 256, 10, True), CLASSIFIER)


def setups(inputs, model):
    """Each contender's parameters `p` and its `loss`."""
    lua, torch, jax = model
    names = [name for name in inputs if name not in ("x", "y")]
    labels = "y = y + 1\n" if model is CLASSIFIER else ""
    table = ", ".join(f"{name} = {name}" for name in names)
    return names, dict(
        lua=f"{labels}local p = {{ {table} }}\nlocal function loss(p, x, y)\n{lua}\nend\n",
        torch=f"p = {{k: globals()[k].requires_grad_() for k in {sorted(names)}}}\n"
        f"leaves = list(p.values())\ndef loss(p, x, y): return {torch}\n",
        jax=f"def loss(p, x, y): return {jax}\n",
    )


TORCH_STEP = "value = loss(p, x, y)\nvalue, torch.autograd.grad(value, leaves)"


def add_step(family, name, inputs, model, compiled):
    names, setup = setups(inputs, model)
    step = "ty.value_and_grad(loss)"
    setup["lua"] += f"local step = {f'ty.compile({step})' if compiled else step}"
    table = ", ".join(f"{name}={name}" for name in names)
    jax = dict(jax=f"jax.value_and_grad(loss)(dict({table}), x, y)") if compiled else {}
    family.add(
        name, inputs, lua="step(p, x, y)", torch=TORCH_STEP, setup=setup, check=close(1e-3), **jax
    )


compiled_steps = Family("compiled gradient steps", target=4, goal=Goal.GRADIENTS)
plain_steps = Family("uncompiled gradient steps", target=2)
for case in SMALL:
    add_step(compiled_steps, *case, compiled=True)
    add_step(plain_steps, *case, compiled=False)

large_steps = Family("large gradient steps", target=1, goal=Goal.ALGEBRA)
add_step(large_steps, LARGE[0] + " compiled", *LARGE[1:], compiled=True)
add_step(large_steps, LARGE[0] + " uncompiled", *LARGE[1:], compiled=False)

# Tycho's time, which must stay under 10 ms, covers tracing, compiling and the first result. JAX
# compiles a new function in each call too.
compiling = Family("compile time", target=1)
for name, inputs, model in [*SMALL, LARGE]:
    names, setup = setups(inputs, model)
    table = ", ".join(f"{name}={name}" for name in names)
    compiling.add(
        name,
        inputs,
        lua="ty.compile(ty.value_and_grad(loss))(p, x, y)",
        jax=f"jax.jit(jax.value_and_grad(lambda *a: loss(*a)))(dict({table}), x, y)",
        setup=setup,
        check=close(1e-3),
    )

checks = Family("gradient checks", target=10, goal=Goal.GRADIENTS)
F64 = "float64"
for name, inputs, lua, torch in [
    ("cube 10x10", dict(x=normal((10, 10), F64)), "x ^ 3", "x**3"),
    ("softmax 4x8", dict(x=normal((4, 8), F64)), "x:softmax()", "x.softmax(-1)"),
    (
        "layer 8x6x5",
        dict(x=normal((8, 6), F64), w=normal((6, 5), F64), b=normal(5, F64)),
        "(x:matmul(w) + b):tanh()",
        "torch.addmm(b, x, w).tanh()",
    ),
    (
        "loss 8x6x5",
        dict(x=normal((8, 6), F64), w=normal((6, 5), F64)),
        "(x:matmul(w):sigmoid() ^ 2):mean()",
        "((x @ w).sigmoid() ** 2).mean()",
    ),
]:
    names = ", ".join(inputs)
    checks.add(
        name,
        inputs,
        lua=f"ty.gradcheck(f, {{ {names} }}) and 1 or 0",
        torch="float(torch.autograd.gradcheck(f, leaves))",
        setup=dict(
            lua=f"local function f({names}) return {lua} end",
            torch=f"leaves = [t.requires_grad_() for t in [{names}]]\nf = lambda {names}: {torch}",
        ),
    )
