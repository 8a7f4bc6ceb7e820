-- Computes with tensors, while finalisers that free and compute interrupt it at any allocation. Prints how
-- many results were wrong, and whether finalisers ran. With an argument, nothing is compiled.
local ty = require("tycho")

if ... then
  jit.off()
end

local wrong, finalised = 0, 0

local function expect(expected, actual)
  wrong = wrong + (actual == expected and 0 or 1)
end

local function work(n)
  local grid = ty.arange(n * 4):reshape({ n, 4 })
  local total = ty.compile(function(x)
    return (x * n + 1):sum()
  end)
  return function(i)
    local y = ty.full(n, i) + 1
    expect(i + 1, y[-n])
    expect(4 * n - 3, grid[n][2])
    expect(4 * n - 1, grid[{ {}, -1 }][n])
    expect(4 * n - 1, grid:max():item())
    expect(n * ((i + 1) * n + 1), total(y):item())
    expect(n, ty.histogram(grid, { bins = 4, range = { 0, 4 * n } })[2])
  end
end

local main, interruption = work(2), work(3)
main(0)
interruption(0)

for i = 1, 8000 do
  local owned = ty.zeros(1)
  getmetatable(newproxy(true)).__gc = function()
    finalised = finalised + 1
    owned:free()
    interruption(-finalised)
  end
  main(i)
end
print(wrong, finalised > 1000)
