"""The functions and methods that are not array operations, and that no other family times."""

from cases import KI, Family, close, label
from data import ascending, checkpoint, integers, normal
from inventory import public_functions

family = Family("other functions", target=1.5)

LOSS = "local function f(x) return (x:tanh() * x):sum() end"
PEER_LOSS = dict(
    torch="def f(x): return (x.tanh() * x).sum()", jax="def f(x): return (jnp.tanh(x) * x).sum()"
)


def add(name, inputs, lua, setup="", peer_setup=None, **options):
    family.add(name, inputs, lua=lua, setup=dict(lua=setup, **peer_setup or {}), **options)


def compiled(expression):
    """Defines `derivative`, compiled as JAX's is."""
    return f"{LOSS}\nlocal derivative = ty.compile(function(x) return {expression} end)"


for n in 50, 100_003:
    size, x = label(n), dict(x=normal(n))
    add(
        f"Bucketizer {size}",
        x | dict(b=ascending(31)),
        "buckets(x)",
        "local buckets = ty.Bucketizer(b)",
        numpy="b.searchsorted(x, 'right')",
        torch="torch.bucketize(x, b, right=True)",
    )
    levels = "(x * 32).round().clip(-128, 127)"
    peers = dict.fromkeys(["numpy", "torch"], f"{levels} + 128")
    add(f"quantize {size}", x, "ty.quantize(x, 1 / 32, 128)", **peers)
    peers = dict.fromkeys(["numpy", "torch"], f"(({levels} / 32 - x) ** 2).mean()")
    add(f"quantization_error {size}", x, "ty.quantization_error(x, 1 / 32, 128).mse", **peers)
    add(
        f"dequantize {size}",
        dict(q=integers(n, "uint8", low=0, high=256)),
        'ty.dequantize(q, 1 / 32, 128, { dtype = "float32" })',
        numpy="(q.astype(np.float32) - 128) / 32",
        torch="(q.float() - 128) / 32",
    )

    for name, lua, python in [
        ("grad", "ty.grad(f)(x)", "{}.grad(f)(x)"),
        ("vjp", "select(2, ty.vjp(f, x))(1)", "{}.vjp(f, x)[1](x.sum() * 0 + 1)"),
        ("jvp", "ty.jvp(f, { x }, { x })", "{}.jvp(f, (x,), (x,))"),
    ]:
        peers = dict(torch=python.format("torch.func"), jax=python.format("jax"))
        add(
            f"{name} {size}",
            x,
            "derivative(x)",
            compiled(lua),
            PEER_LOSS,
            check=close(1e-3),
            **peers,
        )
    add(f"stop_gradient {size}", x, "ty.stop_gradient(x)", torch="x.detach().clone()")
    add(
        f"custom_op {size}",
        x,
        "ty.grad(function(v) return double(v):sum() end)(x)",
        """local double = ty.custom_op({
          name = "double",
          forward = function(v) return 2 * v end,
          backward = function(grad) return 2 * grad end,
        })""",
        dict(
            torch="""
            class Double(torch.autograd.Function):
                forward = staticmethod(lambda context, v: 2 * v)
                backward = staticmethod(lambda context, grad: 2 * grad)
            x.requires_grad_()"""
        ),
        torch="torch.autograd.grad(Double.apply(x).sum(), x)",
    )
    for name in "SGD", "Adam":
        add(
            f"{name} step {size}",
            x | dict(g=normal(n)),
            "optimizer:step(x, g)\nx",
            f"local optimizer = ty.{name}({{ lr = 0.1 }})",
            dict(torch=f"x.grad = g\noptimizer = torch.optim.{name}([x], lr=0.1, fused=True)"),
            torch="optimizer.step()\nx",
        )
    add(
        f"Optimizer init and update {size}",
        x,
        "(adam:update(x, x, adam:init(x)))",
        "local adam = ty.Adam()",
    )
    graph = (
        "local graph = ty.trace(function(v) return (ty.tag(v:tanh(), 'hidden') * v):sum() end, x)"
    )
    add(
        f"Graph run with a tap {size}",
        x,
        "graph:run(x)",
        f"{graph}\ngraph:tap('hidden', function() end)",
    )
    add(f"Graph names and dot {size}", x, "#graph:names() + #graph:dot()", graph)

    for layer, arguments in [("line", "x, x"), ("scatter", "x, x"), ("histogram", "x")]:
        add(
            f"plot {layer} {size}",
            x,
            f"#ty.plot.{layer}({arguments}):{layer}({arguments}):render()",
        )

for n in 10, 200:
    x = dict(x=normal(n))
    peers = dict(torch="torch.func.jacrev(torch.tanh)(x)", jax="jax.jacrev(jnp.tanh)(x)")
    add(f"jacobian {n}", x, "derivative(x)", compiled("ty.jacobian(ty.tanh)(x)"), **peers)
    peers = dict(torch="torch.func.hessian(f)(x)", jax="jax.hessian(f)(x)")
    add(f"hessian {n}", x, "derivative(x)", compiled("ty.hessian(f)(x)"), PEER_LOSS, **peers)

x = dict(x=normal((256, 256)))
BINNED = "local counts, edges = ty.histogram(x, { bins = 100 })"
add("plot stairs", x, "#ty.plot.stairs(counts, edges):stairs(counts, edges):render()", BINNED)
add("plot sparkline", x, "#ty.plot.sparkline(counts)", BINNED)
add("plot heatmap 256x256", x, "#ty.plot.heatmap(x):render()")
add(
    "histogram_distances",
    x,
    "ty.histogram_distances({ counts, edges }, { counts, edges + 1 })",
    BINNED,
)
add("set_threads", {}, "ty.set_threads(threads)\n1", "local threads = ty.info().threads")
file = dict(file=checkpoint(8, 12))
add(
    "names and metadata",
    file,
    "#ty.names(loaded) + #ty.metadata(loaded)",
    "local loaded = ty.load(file)",
)
add(
    "EventWriter with a scalar and a histogram",
    x | file,
    """local events = ty.EventWriter(file .. ".events")
    events:scalar("loss", 0.5, 1) events:histogram("weights", x, 1) events:close()
    1""".replace("\n    ", "\n"),
)

# Every method of every accumulator but `update`, which has a family of its own.
ACCUMULATORS = dict(
    AccumulateHistogram=("{ num_buckets = 2048 }", "x"),
    HistogramObserver=("", "x"),
    Moments=("", "x"),
    QuantileSketch=("", "x"),
    Histogram=("{ { bins = 256, range = { -4, 4 } } }, { profile = true }", "x, { values = x }"),
)
CALLS = dict(
    merge="a:merge(b)\n1",
    reset="a:reset()\n1",
    copy="a:copy() and 1",
    to_saved="#a:to_saved()",
    project="a:project(1) and 1",
    rebin="a:rebin(1, 2) and 1",
    expected_error="a:expected_error(0.03, 128)",
    quantile="a:quantile(0.9)",
    boundaries="a:boundaries(10)",
)
for kind, (settings, batch) in ACCUMULATORS.items():
    setup = f"local a = ty.{kind}({settings})\na:update({batch})\nlocal b = a:copy()"
    for name in public_functions():
        owner, _, method = name.partition(":")
        if owner in (kind, "Accumulator") and method not in ("", "update"):
            add(
                f"{kind} {method}",
                dict(x=normal(64 * KI)),
                CALLS.get(method, f"a:{method}()"),
                setup,
            )
