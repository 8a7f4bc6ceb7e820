-- Draws the picture beside this file: tycho docs/activations.lua docs/activations.png
local ty = require("tycho")

local rng, bins = ty.random.new(7), ty.linspace(-25, 25, 126)
local x = rng:normal({ 4096, 256 })
local plot = ty.plot.histogram(x, {
  title = "Activations grow heavy tails with depth",
  xlabel = "activation",
  ylabel = "count",
  yscale = "log",
  label = "input",
  bins = bins,
})

for layer = 1, 3 do
  local gate = x:matmul(rng:normal({ 256, 256 }) / 16):sigmoid()
  x = x:matmul(rng:normal({ 256, 256 }) / 16) * gate * rng:uniform({ 4096, 1 }, { high = 2 })
  x = x / x:std()
  if layer ~= 2 then
    plot:histogram(x, { label = "layer " .. layer, bins = bins })
  end
end
plot:save(arg[1])
