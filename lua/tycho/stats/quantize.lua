--- Affine quantisation, with the parameters that `HistogramObserver:qparams` gives.
local args = require("tycho.args")
local channels = require("tycho.stats.channels")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local levels_of = require("tycho.stats.levels")
local ty = require("tycho")

---@class tycho
local M = {}

---@class tycho.QuantizeOptions
---@field bits integer? From 2 to 16; 8 by default.
---@field symmetric boolean? Signed levels instead of unsigned ones.
---@field channel_axis integer? The axis along which the scale and the zero point vary.

local OPTIONS = args.allow("bits", "symmetric", "channel_axis")

--- The scale and the zero point in float64, shaped to broadcast against `x`.
local function parameters(name, x, scale, zero_point, opts, levels)
  local channel_axis = channels.option(name, opts.channel_axis)
  local _, count, axis = channels.split(name, x, channel_axis, 0)
  scale, zero_point = levels_of.parameters(name, scale, zero_point, axis and count, levels)
  return channels.along(scale, axis or 0, x.ndim), channels.along(zero_point, axis or 0, x.ndim)
end

--- The nearest level's distance from the zero point, before clipping.
local function steps(x, scale)
  return (x / scale):round()
end

--- `clip(round(x / scale) + zero_point)`, computed in float64 with ties to even. The result is uint8,
--- or int8 if `symmetric`, or 16 bits wide for more than 8 `bits`. NaN gives the zero point.
---
---     ty.quantize({ -1, 0, 0.26, 99 }, 0.1, 10)
---@param x tycho.Value
---@param scale tycho.Value
---@param zero_point tycho.Value
---@param opts tycho.QuantizeOptions?
---@return tycho.Tensor
function M.quantize(x, scale, zero_point, opts)
  x, opts = args.tensor("quantize", x), args.options("quantize", opts, OPTIONS)
  local levels = levels_of.of("quantize", opts)
  scale, zero_point = parameters("quantize", x, scale, zero_point, opts, levels)
  local level = steps(ty.where(x:isnan(), 0, x), scale) + zero_point
  return level:clip(levels.least, levels.most):astype(levels.dtype)
end

local DEQUANTIZE_OPTIONS = args.allow("bits", "symmetric", "channel_axis", "dtype")

--- `(q - zero_point) * scale`, in float64 unless `dtype` says otherwise. It accepts the options of
--- `quantize`, so one table serves both.
---
---     ty.dequantize(ty.quantize({ -1, 0.5, 3 }, 0.02, 64), 0.02, 64)
---@param q tycho.Value
---@param scale tycho.Value
---@param zero_point tycho.Value
---@param opts { bits: integer?, symmetric: boolean?, channel_axis: integer?, dtype: tycho.Dtype? }?
---@return tycho.Tensor
function M.dequantize(q, scale, zero_point, opts)
  q, opts = args.tensor("dequantize", q), args.options("dequantize", opts, DEQUANTIZE_OPTIONS)
  local dtype = dtypes.name[args.dtype("dequantize", opts.dtype, "float64")]
  if dtypes.kind[dtype] ~= "float" then
    errors.raise("dequantize: dtype must be floating, got %s", dtype)
  end
  local levels = levels_of.of("dequantize", opts)
  local is_stated = opts.bits or type(opts.symmetric) ~= "nil"
  scale, zero_point =
    parameters("dequantize", q, scale, zero_point, opts, is_stated and levels or nil)
  return ((q - zero_point) * scale):astype(dtype)
end

---@class tycho.QuantizationError
---@field mse number The mean squared error.
---@field max number The greatest absolute error.
---@field snr number The ratio of the mean square of the values to `mse`, in decibels.
---@field clipped integer How many values lie beyond the levels by more than half a step.

--- What `quantize` followed by `dequantize` does to the finite values of `x`.
---
---     ty.quantization_error({ -1, 0.505, 3 }, 0.02, 64)
---@param x tycho.Value
---@param scale tycho.Value
---@param zero_point tycho.Value
---@param opts tycho.QuantizeOptions?
---@return tycho.QuantizationError
function M.quantization_error(x, scale, zero_point, opts)
  local name = "quantization_error"
  x, opts = args.tensor(name, x), args.options(name, opts, OPTIONS)
  local levels = levels_of.of(name, opts)
  scale, zero_point = parameters(name, x, scale, zero_point, opts, levels)
  local least, most = levels.least - zero_point, levels.most - zero_point
  local count = x:isfinite():sum():item()
  if count < x.size then
    x = ty.where(x:isfinite(), x, 0)
  end
  -- Each expression is written out where it is used, since one that is used twice gets stored.
  local differences = ty.Moments():update(steps(x, scale):clip(least, most) * scale - x)
  local function mean_square(moments)
    return (moments:variance() + moments:mean() ^ 2) * (x.size / count)
  end
  local mse, level = mean_square(differences), steps(x, scale)
  return {
    mse = mse,
    max = count > 0 and math.max(math.abs(differences:min()), differences:max()) or 0 / 0,
    snr = 10 * math.log10(mean_square(ty.Moments():update(x)) / mse),
    clipped = level:lt(least):logical_or(level:gt(most)):sum():item(),
  }
end

return M
