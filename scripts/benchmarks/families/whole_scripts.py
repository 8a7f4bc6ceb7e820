"""Five analyses from start to exit, imports included, as a newcomer to each library would write them."""

from cases import MI, Command, Family, close
from data import checkpoint, clusters, integers, normal, table

family = Family("whole scripts", target=3)


def add(name, inputs, lua, check, **python):
    peers = {
        peer: Command("-c", f"import numpy as np\n{'import torch' * (peer == 'torch')}\n{code}")
        for peer, code in python.items()
    }
    ours = Command("-e", f'local ty = require("tycho")\n{lua}')
    family.add(name, inputs, command=ours, check=check, **peers)


add(
    "deciles of each column of a CSV of 1Mi rows",
    dict(file=table(MI)),
    """local columns = ty.load("$file")
for _, name in ipairs(ty.names(columns)) do
  local x = columns[name]
  local ids = x:bucketize(x:quantile(ty.linspace(0.1, 0.9, 9)))
  print(unpack(ids:bincount():totable()))
end""",
    close(1e-3),  # a decile that falls on a repeated value may round to either side of it
    pandas="""import pandas as pd
for name, x in pd.read_csv("$file").items():
    print(*np.bincount(np.digitize(x, x.quantile(np.linspace(0.1, 0.9, 9)))))""",
    polars="""import polars as pl
for column in pl.read_csv("$file"):
    x = column.to_numpy()
    print(*np.bincount(np.digitize(x, np.quantile(x, np.linspace(0.1, 0.9, 9)))))""",
)

add(
    "statistics of a checkpoint of 89 MB",
    dict(file=checkpoint(384, 6)),
    """local tensors = ty.load("$file")
local names = ty.names(tensors)
table.sort(names)
for _, name in ipairs(names) do
  local x = tensors[name]
  print(x:std():item(), x:abs():max():item(), x:abs():gt(0.2):mean():item())
end""",
    close(1e-4),
    numpy="""from safetensors.numpy import load_file
for name, x in sorted(load_file("$file").items()):
    print(x.std(), np.abs(x).max(), (np.abs(x) > 0.2).mean())""",
)

add(
    "k-means of 200000x16, 20 rounds",
    dict(x=clusters((200_000, 16), "float64")),
    """local x = ty.load("$x")
local centres = x[{ { 1, 8 } }]
for _ = 1, 20 do
  centres = x:group_mean(((x:expand_dims(2) - centres) ^ 2):sum(3):argmin(2))
end
print(centres:abs():sum():item())""",
    close(),
    numpy="""x = np.load("$x")
centres = x[:8]
for _ in range(20):
    labels = ((x[:, None] - centres) ** 2).sum(2).argmin(1)
    centres = np.stack([x[labels == k].mean(0) for k in range(8)])
print(np.abs(centres).sum())""",
    torch="""x = torch.from_numpy(np.load("$x"))
centres = x[:8]
for _ in range(20):
    labels = torch.cdist(x, centres).argmin(1)
    centres = torch.zeros_like(centres).index_add_(0, labels, x) / labels.bincount()[:, None]
print(centres.abs().sum().item())""",
)

add(
    "Monte Carlo estimate of pi from 20 million points",
    {},
    """local rng, n = ty.random.new(1), 2e7
local x, y = rng:uniform(n), rng:uniform(n)
print(4 * (x ^ 2 + y ^ 2):lt(1):mean():item())""",
    close(1e-3),  # the draws differ; this is twelve standard errors of the difference
    numpy="""rng, n = np.random.default_rng(1), 20_000_000
x, y = rng.random(n), rng.random(n)
print(4 * (x**2 + y**2 < 1).mean())""",
)

add(
    "training of a 20-64-5 classifier, 1000 steps",
    dict(
        x=normal((256, 20)),
        y=integers(256, "int64", low=0, high=5),
        u=normal((20, 64)),
        v=normal((64, 5)),
    ),
    """local x, y = ty.load("$x"), ty.load("$y") + 1
local model = { u = ty.load("$u") * 0.1, v = ty.load("$v") * 0.1 }
local step = ty.value_and_grad(function(p)
  return -x:matmul(p.u):tanh():matmul(p.v):log_softmax():take_per_row(y):mean()
end)
local optimizer, loss, grads = ty.SGD({ lr = 0.01, momentum = 0.9 })
for _ = 1, 1000 do
  loss, grads = step(model)
  optimizer:step(model, grads)
end
print(loss:item())""",
    close(1e-3),
    torch="""x, y, u, v = (torch.from_numpy(np.load(path)) for path in ["$x", "$y", "$u", "$v"])
u, v = (u * 0.1).requires_grad_(), (v * 0.1).requires_grad_()
optimizer = torch.optim.SGD([u, v], lr=0.01, momentum=0.9)
for _ in range(1000):
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy((x @ u).tanh() @ v, y)
    loss.backward()
    optimizer.step()
print(loss.item())""",
)
