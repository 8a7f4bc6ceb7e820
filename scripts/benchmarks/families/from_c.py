"""Single operations called through the C API, as a host without Lua would."""

from cases import KI, Family, label
from data import normal

family = Family("from C", target=1.5)

for n in 16, 4 * KI, 100_003:
    family.add(
        f"add float32 {label(n)}",
        dict(x=normal(n), y=normal(n)),
        c="ty_map(context, result, TY_ADD, x, y, NULL)",
        numpy="x + y",
        torch="x + y",
    )
    family.add(
        f"sum float32 {label(n)}",
        dict(x=normal(n)),
        c="ty_reduce(context, result, TY_SUM, x, UINT32_MAX, false, 0)",
        numpy="x.sum()",
        torch="x.sum()",
    )
