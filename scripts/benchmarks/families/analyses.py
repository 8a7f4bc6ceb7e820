"""Whole analyses, written as a newcomer to each library would write them."""

from cases import MI, Family, close, label
from data import clusters, distribution, integers, normal, skewed

family = Family("analyses", target=3)


@distribution
def correlated(rng, shape):
    return rng.normal(size=shape) @ rng.normal(size=(shape[1], shape[1]))


for shape in (1000, 2), (50_000, 16):
    family.add(
        f"k-means {label(shape)}",
        dict(x=clusters(shape, "float64")),
        lua="""local centres = x[{ { 1, 8 } }]
for _ = 1, 5 do
  local labels = ((x:expand_dims(2) - centres) ^ 2):sum(3):argmin(2)
  centres = x:group_mean(labels)
end
centres""",
        numpy="""centres = x[:8]
for _ in range(5):
    labels = ((x[:, None] - centres) ** 2).sum(2).argmin(1)
    centres = np.stack([x[labels == k].mean(0) for k in range(8)])
centres""",
        torch="""centres = x[:8]
for _ in range(5):
    labels = torch.cdist(x, centres).argmin(1)
    centres = torch.zeros_like(centres).index_add_(0, labels, x) / labels.bincount()[:, None]
centres""",
    )

for n in 20_000, MI:
    family.add(
        f"option price by Monte Carlo {label(n)}",
        setup=dict(lua="local rng = ty.random.new(1)", numpy="rng = np.random.default_rng(1)"),
        lua=f"(100 * ty.exp(0.03 + 0.2 * rng:normal({n})) - 90):maximum(0):mean()",
        numpy=f"np.maximum(100 * np.exp(0.03 + 0.2 * rng.normal(size={n})) - 90, 0).mean()",
        torch=f"z = torch.randn({n}, dtype=torch.float64)\n"
        "(100 * torch.exp(0.03 + 0.2 * z) - 90).clamp(min=0).mean()",
        # The draws differ. Together, the two tolerances are six standard errors of the difference.
        check=close(4.5 / n**0.5),
    )
    family.add(
        f"summary by quantile bucket {label(n)}",
        dict(x=skewed(n, "float64"), y=normal(n, "float64")),
        lua="""local ids = x:bucketize(x:quantile(ty.linspace(0.1, 0.9, 9)))
ids:bincount(), ids:bincount({ weights = y }) / ids:bincount()""",
        numpy="""ids = np.digitize(x, np.quantile(x, np.linspace(0.1, 0.9, 9)))
np.bincount(ids), np.bincount(ids, y) / np.bincount(ids)""",
        torch="""cuts = x.quantile(torch.linspace(0.1, 0.9, 9, dtype=x.dtype))
ids = torch.bucketize(x, cuts, right=True)
ids.bincount(), ids.bincount(y) / ids.bincount()""",
    )
    family.add(
        f"returns without outliers {label(n)}",
        dict(x=skewed(n, "float64")),
        lua="""local r = x:log():diff()
local kept = r[((r - r:mean()) / r:std()):abs():lt(3)]
kept:std(), kept:cumsum():max()""",
        numpy="""r = np.diff(np.log(x))
kept = r[np.abs((r - r.mean()) / r.std()) < 3]
kept.std(), kept.cumsum().max()""",
        torch="""r = x.log().diff()
kept = r[((r - r.mean()) / r.std(correction=0)).abs() < 3]
kept.std(correction=0), kept.cumsum(0).max()""",
        check=close(1e-8),
    )

for shape in (500, 8), (50_000, 32):
    size = label(shape)
    x, y = correlated(shape, "float64"), normal(shape[0], "float64")
    # The signs of eigenvectors are arbitrary.
    family.add(
        f"principal components {size}",
        dict(x=x),
        lua="""local z = x - x:mean(1)
local values, vectors = ty.linalg.eigh(ty.cov(z, { rowvar = false }))
values / values:sum(), z:matmul(vectors[{ {}, { -2, -1 } }]):abs()""",
        numpy="""z = x - x.mean(0)
values, vectors = np.linalg.eigh(np.cov(z, rowvar=False))
values / values.sum(), np.abs(z @ vectors[:, -2:])""",
        torch="""z = x - x.mean(0)
values, vectors = torch.linalg.eigh(torch.cov(z.T))
values / values.sum(), (z @ vectors[:, -2:]).abs()""",
        check=close(1e-8),
    )
    family.add(
        f"linear regression {size}",
        dict(x=x, y=y),
        lua="""local a = ty.column_stack({ ty.ones(#x), x })
local w = ty.linalg.lstsq(a, y)
w, 1 - ((y - a:matmul(w)) ^ 2):mean() / y:var()""",
        numpy="""a = np.column_stack([np.ones(len(x)), x])
w = np.linalg.lstsq(a, y)[0]
w, 1 - ((y - a @ w) ** 2).mean() / y.var()""",
        torch="""a = torch.column_stack([torch.ones(len(x)), x])
w = torch.linalg.lstsq(a, y).solution
w, 1 - ((y - a @ w) ** 2).mean() / y.var(correction=0)""",
        check=close(1e-8),
    )
    family.add(
        f"logistic regression {size}",
        dict(x=normal(shape), y=integers(shape[0], "float32", low=0, high=2)),
        lua="""local w = ty.zeros(x.shape[2], "float32")
for _ = 1, 20 do
  w = w - 0.5 * x.T:matmul(x:matmul(w):sigmoid() - y) / #x
end
w""",
        numpy="""w = np.zeros(x.shape[1], "float32")
for _ in range(20):
    w = w - 0.5 * (x.T @ (1 / (1 + np.exp(-(x @ w))) - y)) / len(x)
w""",
        torch="""w = torch.zeros(x.shape[1])
for _ in range(20):
    w = w - 0.5 * (x.T @ ((x @ w).sigmoid() - y)) / len(x)
w""",
    )
    family.add(
        f"nearest neighbours {size}",
        dict(x=x, q=normal((16, shape[1]), "float64")),
        lua="""local distances = ty.linalg.norm(q:expand_dims(2) - x, { axis = 3 })
distances:topk(5, { largest = false }):mean(2)""",
        numpy="np.partition(np.linalg.norm(q[:, None] - x, axis=2), 4)[:, :5].mean(1)",
        torch="torch.cdist(q, x).topk(5, largest=False).values.mean(1)",
    )
