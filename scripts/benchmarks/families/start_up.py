"""Start, run one line, exit."""

from cases import MI, Command, Family, Goal

family = Family("start-up", target=20, goal=Goal.START_UP)

family.add(
    "sum three numbers",
    command=Command("-e", 'print(require("tycho").tensor({ 1, 2, 3 }):sum():item())'),
    numpy=Command("-c", "import numpy; print(numpy.array([1, 2, 3]).sum())"),
    memory_limit=10 * MI,
)
