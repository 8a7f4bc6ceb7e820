--- Prints a summary, a histogram and bucket counts for a .npy file:
---
---     tycho scripts/examples/summarise.lua [FILE.npy]
---
--- Without a file it analyses a million normal samples.
local ty = require("tycho")

local BINS, BAR_WIDTH = 12, 40

local path = ...
local x = path and ty.load(path) or ty.random.new(1):normal({ 1000, 1000 }, { dtype = "float32" })
if not ty.is_tensor(x) or x.size == 0 then
  error(path .. " does not hold one tensor with elements", 0)
end

local counts, edges, outside = ty.histogram(x, { bins = BINS })
local finite = x[x:isfinite()]
if finite.size == 0 then
  error(path .. " has no finite values", 0)
end
local mean = finite:mean({ dtype = "float64" }):item()
local std = finite:std({ dtype = "float64" }):item()

print(("%s [%s]"):format(x.dtype, table.concat(x.shape, ", ")))
print(("mean %.6g  std %.6g"):format(mean, std))
print(("min %s  max %s"):format(finite:min(), finite:max()))
print(("NaN %d  infinite %d"):format(outside.nan, outside.under + outside.over))

print("\nHistogram")
local tallest = counts:max():item()
for bin = 1, BINS do
  local bar = ("#"):rep(math.ceil(BAR_WIDTH * counts[bin] / tallest))
  print(("%11.4g to %11.4g %10d %s"):format(edges[bin], edges[bin + 1], counts[bin], bar))
end

print("\nStandard deviations from the mean")
local buckets = ty.bucketize(finite, mean + std * ty.tensor({ -3, -1, 1, 3 }))
local sizes = buckets:bincount({ minlength = 5 })
for bucket, label in ipairs({ "below -3", "-3 to -1", "-1 to 1", "1 to 3", "3 and up" }) do
  print(("%11s %10d"):format(label, sizes[bucket]))
end
