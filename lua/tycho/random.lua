--- Seeded random numbers.
local args = require("tycho.args")
local c = require("tycho.c")
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local ffi = require("ffi")
local native = require("tycho.native")
local precision = require("tycho.precision")
local ty = require("tycho")

local C = c.enums
local int64, uint64 = ffi.typeof("int64_t"), ffi.typeof("uint64_t")

--- A source of random tensors. What a draw gives depends on the seed and on how many came before.
---@class tycho.Generator
---@field seed integer|ffi.cdata*
---@field draws integer How many draws were made. Set it to resume or repeat a run.
local Generator = {}
Generator.__index = Generator
table.insert(errors.public_classes, Generator)

local RANK_0 = {}

--- Checks what every method is given, and returns the shape.
---@return integer[]
local function begin(name, generator, shape)
  if getmetatable(generator) ~= Generator then
    errors.raise("%s: expected a generator; call it as rng:%s(...)", name, name)
  end
  args.integer(name, "the generator's draws", generator.draws, nil, 0)
  return type(shape) == "nil" and RANK_0 or args.shape(name, shape)
end

--- Counts a draw once it has succeeded.
---@return tycho.Tensor
local function drawn(generator, result)
  generator.draws = generator.draws + 1
  return result
end

local function reals(generator, distribution, code, shape, a, b)
  local seed, stream = generator.seed, generator.draws
  return drawn(generator, native.random(distribution, seed, stream, code, #shape, shape, a, b))
end

local function integers(generator, code, shape, low, reach, distinct)
  local seed, stream = generator.seed, generator.draws
  return drawn(
    generator,
    native.random_integers(seed, stream, code, #shape, shape, low, reach, distinct)
  )
end

--- A parameter that varies by element, in the result's dtype.
local function spread(what, value, code, shape)
  value = args.tensor("normal", value)
  for axis, size in ipairs(value.shape) do
    local wanted = shape[axis + #shape - value.ndim]
    if not wanted or size ~= wanted and size ~= 1 then
      local message = "normal: %s has shape %s, which does not broadcast to %s"
      errors.raise(message, what, errors.shape(value.shape), errors.shape(shape))
    end
  end
  if what == "std" and not dispatch.is_traced(value) and value:lt(0):any():item() then
    errors.raise("normal: std must be at least 0, got %s", value:nanmin():item())
  end
  return native.cast(value, code)
end

local function varies(value)
  return type(value) == "table" or ty.is_tensor(value)
end

local UNIFORM_OPTIONS = args.allow("low", "high", "dtype")

--- Floats from `low` (0) up to but never including `high` (1), float64 by default.
---
---     ty.random.new(1):uniform({ 2, 3 }, { low = -1, high = 1, dtype = "float32" })
---@param shape tycho.Shape? Rank 0 if left out.
---@param opts { low: number?, high: number?, dtype: tycho.Dtype? }?
---@return tycho.Tensor
function Generator:uniform(shape, opts)
  shape, opts = begin("uniform", self, shape), args.options("uniform", opts, UNIFORM_OPTIONS)
  local low = args.number("uniform", "low", opts.low, 0)
  local high = args.number("uniform", "high", opts.high, 1)
  return (reals(self, C.TY_UNIFORM, args.dtype("uniform", opts.dtype, "float64"), shape, low, high))
end

local NORMAL_OPTIONS = args.allow("mean", "std", "dtype")

--- Gaussian floats, float64 by default. `mean` (0) and `std` (1) may be tensors that broadcast to
--- the shape.
---
---     ty.random.new(1):normal(4, { mean = 10, std = 2 })
---@param shape tycho.Shape? Rank 0 if left out.
---@param opts { mean: tycho.Value?, std: tycho.Value?, dtype: tycho.Dtype? }?
---@return tycho.Tensor
function Generator:normal(shape, opts)
  shape, opts = begin("normal", self, shape), args.options("normal", opts, NORMAL_OPTIONS)
  local code = args.dtype("normal", opts.dtype, "float64")
  local mean = varies(opts.mean) and 0 or args.number("normal", "mean", opts.mean, 0)
  local std = varies(opts.std) and 1 or args.number("normal", "std", opts.std, 1)
  if not (varies(opts.mean) or varies(opts.std)) then
    return (reals(self, C.TY_NORMAL, code, shape, mean, std))
  end
  local centre = spread("mean", opts.mean or mean, code, shape)
  local scale = spread("std", opts.std or std, code, shape)
  return centre + scale * reals(self, C.TY_NORMAL, code, shape, 0, 1)
end

--- A whole number or 64-bit cdata as whether it is negative, and its bits.
---@return boolean, any
local function whole(name, what, value, default)
  if ffi.istype(int64, value) or ffi.istype(uint64, value) then
    return value < 0, uint64(value)
  end
  value = args.number(name, what, value, default)
  if value ~= math.floor(value) or value < -2 ^ 63 or value >= 2 ^ 64 then
    errors.raise("%s: %s must be a 64-bit integer, got %s", name, what, value)
  end
  return value < 0, value < 0 and uint64(int64(value)) or uint64(value)
end

local function fits(dtype, negative, bits)
  local kind = dtypes.kind[dtype]
  local width = kind == "bool" and 1 or 8 * dtypes.bytes[dtype] - (kind == "int" and 1 or 0)
  local magnitude = negative and -bits - 1 or bits
  return (kind == "int" or not negative) and (width == 64 or magnitude < uint64(2 ^ width))
end

local INTEGER_OPTIONS = args.allow("low", "high", "endpoint", "replace", "dtype")

---@class tycho.IntegersOptions
---@field low integer|ffi.cdata*? 0 by default.
---@field high integer|ffi.cdata* Left out of the range unless `endpoint` is set.
---@field endpoint boolean?
---@field replace boolean? If false, the values are distinct.
---@field dtype tycho.Dtype? int64 by default.

--- Equally likely integers from `low` up to `high`.
---
---     ty.random.new(1):integers(5, { low = 1, high = 6, endpoint = true })
---@param shape tycho.Shape?
---@param opts tycho.IntegersOptions
---@return tycho.Tensor
function Generator:integers(shape, opts)
  local name = "integers"
  shape = begin(name, self, shape)
  local given = args.options(name, opts, INTEGER_OPTIONS)
  local code = args.dtype(name, given.dtype, "int64")
  local dtype = dtypes.name[code]
  local low_negative, low = whole(name, "low", given.low, 0)
  local last_negative, last = whole(name, "high", given.high)
  local endpoint = args.boolean(name, "endpoint", given.endpoint)
  local empty = last_negative and not low_negative
    or last_negative == low_negative and (last < low or last == low and not endpoint)
  if not endpoint then
    last_negative, last = last_negative or last == 0, last - 1
  end
  local inside = fits(dtype, low_negative, low) and fits(dtype, last_negative, last)
  if empty or not (inside or dtypes.kind[dtype] == "float") then
    local problem = empty and "is empty" or "does not fit " .. dtype
    errors.raise("%s: the range from %s to %s %s", name, given.low or 0, given.high, problem)
  end
  local distinct = not args.boolean(name, "replace", given.replace, true)
  return (integers(self, code, shape, int64(low), last - low, distinct))
end

--- How many things there are to draw from, and the tensor that holds them unless it is just a count.
---@return integer, tycho.Tensor?
local function population(name, source, axis)
  if not varies(source) then
    args.axis(name, axis, 1, 1)
    return args.integer(name, "the count", source, nil, 0)
  end
  source = args.tensor(name, source)
  return source.shape[args.axis(name, axis, source.ndim, 1)], source
end

local function picked(source, positions, axis)
  return source and ty.take(source, positions, { axis = axis or 1 }) or positions
end

local PERMUTATION_OPTIONS = args.allow("axis")

--- The positions 1 to n in random order, or a tensor's copy shuffled along `axis` (1).
---
---     ty.random.new(1):permutation(5)
---@param source integer|tycho.Value
---@param opts { axis: integer? }|integer?
---@return tycho.Tensor
function Generator:permutation(source, opts)
  begin("permutation", self)
  local axis = args.options("permutation", opts, PERMUTATION_OPTIONS).axis
  local n, values = population("permutation", source, axis)
  return (picked(values, integers(self, C.TY_INT64, { n }, 1, math.max(n - 1, 0), true), axis))
end

--- Weights in float64, scaled so that the largest is 1.
local function checked_weights(weights, n)
  weights = args.tensor("choice", weights)
  if weights.ndim ~= 1 or weights.size ~= n then
    errors.raise("choice: p has shape %s, for %d values", errors.shape(weights.shape), n)
  end
  weights = precision.as(weights, "float64")
  local least, most = weights:min():item(), weights:max():item()
  if not (least >= 0 and most > 0 and most < math.huge) then
    local message = "choice: p must be finite, not negative and not all 0, but runs from %s to %s"
    errors.raise(message, least, most)
  end
  return weights / most
end

local function weighted_with_repeats(generator, weights, shape)
  local bounds = weights:cumsum()
  local points = reals(generator, C.TY_UNIFORM, C.TY_FLOAT64, shape, 0, bounds[-1])
  return ty.searchsorted(bounds, points, { side = "right" })
end

--- Each value waits an exponential time at the rate of its weight. The order of arrival is that of
--- drawing one after another.
local function weighted_distinct(generator, weights, shape, size)
  local possible = weights:gt(0):sum():item()
  if size > possible then
    errors.raise("choice: cannot take %d distinct values where %d have weight", size, possible)
  end
  local waits = -reals(generator, C.TY_UNIFORM, C.TY_FLOAT64, weights.shape, 2 ^ -60, 1):log()
  local _, positions = ty.topk(weights:log() - waits:log(), size)
  return positions:reshape(shape)
end

local CHOICE_OPTIONS = args.allow("p", "replace", "axis")

---@class tycho.ChoiceOptions
---@field p tycho.Value? A weight for each value. They need not add up to 1.
---@field replace boolean? If false, nothing is chosen twice.
---@field axis integer? 1 by default.

--- A sample of the positions 1 to n, or of a tensor's slices along `axis`. Without weights, memory
--- grows with the sample and not with n.
---
---     ty.random.new(1):choice(10 ^ 15, 3, { replace = false })
---     ty.random.new(1):choice({ 10, 20, 30 }, 5, { p = { 0.7, 0.2, 0.1 } })
---@param source integer|tycho.Value
---@param shape tycho.Shape? Rank 0 if left out.
---@param opts tycho.ChoiceOptions?
---@return tycho.Tensor
function Generator:choice(source, shape, opts)
  shape, opts = begin("choice", self, shape), args.options("choice", opts, CHOICE_OPTIONS)
  local n, values = population("choice", source, opts.axis)
  local replace, size = args.boolean("choice", "replace", opts.replace, true), 1
  for i = 1, #shape do
    size = size * shape[i]
  end
  if size > n and (n == 0 or not replace) then
    errors.raise("choice: cannot take %d%s values from %d", size, replace and "" or " distinct", n)
  end
  local positions
  if not opts.p or n == 0 then
    positions = integers(self, C.TY_INT64, shape, 1, math.max(n - 1, 0), not replace)
  elseif replace then
    positions = weighted_with_repeats(self, checked_weights(opts.p, n), shape)
  else
    positions = weighted_distinct(self, checked_weights(opts.p, n), shape, size)
  end
  return (picked(values, positions, opts.axis))
end

---@class tycho.random
local random = {}

--- A generator. The same seed gives the same tensors on any thread count and processor.
---
---     local rng = ty.random.new(42)
---     rng:normal({ 2, 3 })
---@param seed integer|ffi.cdata* From 0 to 2^64 - 1.
---@return tycho.Generator
function random.new(seed)
  local negative, bits = whole("random.new", "the seed", seed)
  if negative then
    errors.raise("random.new: the seed must be at least 0, got %s", seed)
  end
  return setmetatable({ seed = bits, draws = 0 }, Generator)
end

---@class tycho
local M = {}

--- Seeded random numbers: `ty.random.new(seed)` makes a generator.
M.random = random

return M
