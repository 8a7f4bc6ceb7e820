"""Writes pytorch_reference.lua, the values that pytorch_spec.lua compares with.

Run it with a Python that has PyTorch; the tests do not need one.
"""

from pathlib import Path

import torch
import torch.nn.functional as F

torch.set_default_dtype(torch.float64)
torch.manual_seed(0)

LABELS = torch.tensor([2, 0, 1, 2])
SHAPES = dict(x=(4, 3), w=(3, 5), b=(5,), u=(5, 3), m=(3, 3), image=(1, 2, 4, 4), k=(3, 2, 3, 3))
INPUTS = {name: torch.randn(shape) for name, shape in SHAPES.items()}

# Each function in Lua and in PyTorch.
CASES = [
    (
        "-((x:matmul(w) + b):relu():matmul(u)):log_softmax():take_per_row({ 3, 1, 2, 3 }):mean()",
        lambda x, w, b, u: F.cross_entropy((x @ w + b).relu() @ u, LABELS),
    ),
    (
        "(((x - x:mean({ axis = 1 })) / x:std({ axis = 1 })) ^ 3):mean()",
        lambda x: (((x - x.mean(0)) / x.std(0, correction=0)) ** 3).mean(),
    ),
    (
        "(x:matmul(m):matmul(x:transpose()) / 2):softmax():matmul(x):gelu():sum()",
        lambda x, m: F.gelu((x @ m @ x.T / 2).softmax(-1) @ x).sum(),
    ),
    (
        "k:reshape({ 3, 18 }):matmul(image:im2col(3, { padding = 1, stride = 2 })"
        ":reshape({ 18, 4 })):tanh():max({ axis = 2 }):sum()",
        lambda image, k: F.conv2d(image, k, padding=1, stride=2).tanh().amax((2, 3)).sum(),
    ),
    (
        "(x:sort({ axis = 1 }):cumsum({ axis = 2 }) ^ 2):sum() + w:topk(2):prod() + b:quantile(0.3)",
        lambda x, w, b: (x.sort(0)[0].cumsum(1) ** 2).sum() + w.topk(2)[0].prod() + b.quantile(0.3),
    ),
    (
        "ty.where(x:gt(0), x:sigmoid(), x:expm1()):cumprod({ axis = 1 }):logsumexp()",
        lambda x: torch.where(x > 0, x.sigmoid(), x.expm1()).cumprod(0).logsumexp((0, 1)),
    ),
    (
        "(ty.concatenate({ x[{ { 2, 3 } }], m }):take({ 1, 1, 5 }, 1):atan2(w[{ {}, 2 }])):var()",
        lambda x, w, m: torch.cat([x[1:3], m])[[0, 0, 4]].atan2(w[:, 1]).var(correction=0),
    ),
    (
        "ty.linalg.solve(ty.linalg.cholesky(m:matmul(m:transpose()) + ty.eye(3)), w):square():sum()"
        " + select(2, ty.linalg.slogdet(m))",
        lambda w, m: (
            torch.linalg.solve(torch.linalg.cholesky(m @ m.T + torch.eye(3)), w).square().sum()
            + m.slogdet()[1]
        ),
    ),
    (
        "(select(2, ty.linalg.eigh(m + m:transpose())) ^ 4):sum() + ty.linalg.svdvals(x):prod()"
        " + (ty.linalg.qr(u) ^ 4):sum()",
        lambda x, u, m: (
            (torch.linalg.eigh(m + m.T)[1] ** 4).sum()
            + torch.linalg.svdvals(x).prod()
            + (torch.linalg.qr(u)[0] ** 4).sum()
        ),
    ),
    (
        "ty.linalg.lstsq(u, b):sin():sum() + ty.linalg.norm(ty.linalg.inv(m)) * ty.linalg.det(m)",
        lambda b, u, m: (u.pinverse() @ b).sin().sum() + m.inverse().norm() * m.det(),
    ),
]

OPTIMIZERS = [
    ("ty.SGD({ lr = 0.1 })", lambda p: torch.optim.SGD(p, lr=0.1)),
    ("ty.SGD({ lr = 0.1, momentum = 0.9 })", lambda p: torch.optim.SGD(p, lr=0.1, momentum=0.9)),
    (
        "ty.SGD({ lr = 0.1, momentum = 0.5, nesterov = true, weight_decay = 0.1 })",
        lambda p: torch.optim.SGD(p, lr=0.1, momentum=0.5, nesterov=True, weight_decay=0.1),
    ),
    ("ty.Adam()", torch.optim.Adam),
    (
        "ty.Adam({ lr = 0.1, beta1 = 0.8, beta2 = 0.9, eps = 1e-3, weight_decay = 0.1 })",
        lambda p: torch.optim.AdamW(p, lr=0.1, betas=(0.8, 0.9), eps=1e-3, weight_decay=0.1),
    ),
]


def lua(value):
    if isinstance(value, torch.Tensor):
        return lua(value.tolist())
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {lua(part)}" for key, part in value.items()) + " }"
    if isinstance(value, list):
        return "{ " + ", ".join(map(lua, value)) + " }"
    return f'"{value}"' if isinstance(value, str) else repr(value)


def derivatives(code, function):
    """The value, the gradients, and the gradients of the sum of their squares."""
    names = function.__code__.co_varnames
    leaves = [INPUTS[name].clone().requires_grad_() for name in names]
    value = function(*leaves)
    first = torch.autograd.grad(value, leaves, create_graph=True)
    squares = sum(grad.square().sum() for grad in first)
    second = torch.autograd.grad(squares, leaves, materialize_grads=True)
    return dict(
        code=code,
        value=value,
        first=dict(zip(names, first, strict=True)),
        second=dict(zip(names, second, strict=True)),
    )


def descent(code, make):
    """b after ten steps on sum(sin(b) * b)."""
    b = INPUTS["b"].clone().requires_grad_()
    optimizer = make([b])
    for _ in range(10):
        optimizer.zero_grad()
        (b.sin() * b).sum().backward()
        optimizer.step()
    return dict(code=code, b=b)


def rows(entries):
    return "".join(f"    {lua(entry)},\n" for entry in entries)


Path(__file__).with_suffix(".lua").write_text(
    f"-- Written by pytorch_reference.py, with PyTorch {torch.__version__.split('+')[0]}.\n"
    "-- luacheck: no max line length\n-- stylua: ignore\n"
    f"return {{\n  inputs = {lua(INPUTS)},\n"
    f"  cases = {{\n{rows(derivatives(*case) for case in CASES)}  }},\n"
    f"  optimizers = {{\n{rows(descent(*case) for case in OPTIMIZERS)}  }},\n}}\n"
)
