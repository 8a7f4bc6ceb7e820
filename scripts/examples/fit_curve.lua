-- Fits a damped oscillation to noisy samples: Adam comes close, and Gauss-Newton steps finish.
local ty = require("tycho")

local function curve(p, t)
  local height, decay, frequency = p[1], p[2], p[3]
  return height * (-decay * t):exp() * (frequency * t):cos()
end

local t = ty.linspace(0, 4, 400)
local samples = curve(ty.tensor({ 2, 0.5, 3 }), t) + 0.02 * ty.random.new(1):normal({ 400 })

local function residuals(p)
  return curve(p, t) - samples
end

local gradient = ty.compile(ty.grad(function(p)
  return residuals(p):square():mean()
end))

local p, adam = ty.tensor({ 1, 1, 2.5 }), ty.Adam({ lr = 0.05 })
for _ = 1, 60 do
  adam:step(p, gradient(p))
end
for _ = 1, 4 do
  p = p - ty.linalg.lstsq(ty.jacobian(residuals)(p), residuals(p))
end

print(("height %.1f, decay %.1f, frequency %.1f"):format(p[1], p[2], p[3]))
print(("noise %.2f"):format(residuals(p):std():item()))
