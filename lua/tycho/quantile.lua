--- Medians and quantiles. A method turns a share of the data into a rank, and C selects that.
local args = require("tycho.args")
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local native = require("tycho.native")
local precision = require("tycho.precision")
local rows = require("tycho.rows")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

---@alias tycho.QuantileMethod
---| "linear" | "lower" | "higher" | "nearest" | "midpoint"
---| "inverted_cdf" | "averaged_inverted_cdf" | "closest_observation"
---| "interpolated_inverted_cdf" | "hazen" | "weibull" | "median_unbiased" | "normal_unbiased"

---@class tycho.MedianOptions
---@field axis tycho.Axes? All axes if left out.
---@field keepdims boolean?

---@class tycho.QuantileOptions: tycho.MedianOptions
---@field method tycho.QuantileMethod? As in NumPy; "linear" if left out.

--- For each NAME of this type:
---
---     ty.NAME({ { 3, 1, 2 }, { 4, 0 / 0, 5 } }, { axis = 2 })
---@alias tycho.Median fun(x: tycho.Value, opts: tycho.MedianOptions|integer?): tycho.Tensor

---@alias tycho.Quantile fun(x: tycho.Value, q: tycho.Value, opts: tycho.QuantileOptions|integer?): tycho.Tensor

local METHOD_NAMES, METHODS = {}, {}

--- `rank(q, n)` counts from 0, and takes numbers or tensors.
local function method(name, interpolates, rank)
  table.insert(METHOD_NAMES, name)
  METHODS[name] = { interpolates = interpolates, rank = rank }
end

local function linear(q, n)
  return q * (n - 1)
end

local function plotting_position(alpha, beta)
  return function(q, n)
    return n * q + (alpha + q * (1 - alpha - beta)) - 1
  end
end

method("linear", true, linear)
method("lower", false, linear)
method("higher", false, function(q, n)
  return ty.ceil(linear(q, n))
end)
method("nearest", false, function(q, n)
  return ty.round(linear(q, n))
end)
method("midpoint", true, function(q, n)
  return (ty.floor(linear(q, n)) + ty.ceil(linear(q, n))) / 2
end)
method("inverted_cdf", false, function(q, n)
  return ty.ceil(n * q) - 1
end)
method("averaged_inverted_cdf", true, function(q, n)
  return (ty.ceil(n * q) - 1 + ty.floor(n * q)) / 2
end)
method("closest_observation", false, function(q, n)
  return ty.round(n * q) - 1
end)
method("interpolated_inverted_cdf", true, plotting_position(0, 1))
method("hazen", true, plotting_position(1 / 2, 1 / 2))
method("weibull", true, plotting_position(0, 0))
method("median_unbiased", true, plotting_position(1 / 3, 1 / 3))
method("normal_unbiased", true, plotting_position(3 / 8, 3 / 8))

--- The quantiles of each row, along the last axis unless `q` is a number and every row has one rank.
local function select_ranks(lines, q, chosen, skips_nan)
  local shape = lines.shape
  local n = shape[#shape]
  if n == 0 then
    shape[#shape], n = 1, 1
    lines = ty.full(shape, 0 / 0, precision.floating(lines.dtype))
  end
  local count = n ---@type any
  if skips_nan and dtypes.kind[lines.dtype] == "float" then
    count = ty.maximum(n - lines:isnan():sum({ axis = -1, keepdims = true }), 1)
  end
  local ranks = chosen.rank(q, count)
  if chosen.rank ~= linear then
    ranks = ty.minimum(ty.maximum(ranks, 0), count - 1)
  end
  return native.order_statistics(lines, ranks, chosen.interpolates, skips_nan)
end

local function other_axes(lines)
  return { unpack(lines.shape, 1, lines.ndim - 1) }
end

--- `q` is a number or a float64 tensor, between 0 and 1.
local function quantiles(name, x, q, opts, skips_nan)
  local chosen = METHODS[args.choice(name, "method", opts.method, METHOD_NAMES)]
  local lines, shape = rows.along(name, x, opts)
  if type(q) == "number" then
    local result = select_ranks(lines, q, chosen, skips_nan)
    result = dtypes.kind[x.dtype] == "float" and precision.as(result, x.dtype) or result
    -- Rows with ranks of their own keep a last axis of size 1.
    return (rows.shaped(result, shape or result.ndim == lines.ndim and other_axes(lines) or nil))
  end
  local result = select_ranks(lines, views.flat(q), chosen, skips_nan)
  if q.ndim == 1 and lines.ndim == 1 and not shape then
    return result
  end
  local full_shape = q.shape
  for _, size in ipairs(shape or other_axes(lines)) do
    full_shape[#full_shape + 1] = size
  end
  return result
    :reshape({ result.size / math.max(q.size, 1), q.size })
    :transpose()
    :reshape(full_shape)
end

local function check_share(name, q, whole)
  if not (q >= 0 and q <= whole) then
    errors.raise("%s: q must be between 0 and %d, got %s", name, whole, q)
  end
end

local MEDIAN_OPTIONS = args.allow("axis", "keepdims")
local QUANTILE_OPTIONS = args.allow("axis", "keepdims", "method")

---@return tycho.Quantile
local function quantile(name, whole, skips_nan)
  return function(x, q, opts)
    x, opts = args.tensor(name, x), args.options(name, opts, QUANTILE_OPTIONS)
    if type(q) == "number" then
      check_share(name, q, whole)
    else
      q = precision.as(args.tensor(name, q), "float64")
      if q.size > 0 and not dispatch.is_traced(q) then
        check_share(name, q:min():item(), whole)
        check_share(name, q:max():item(), whole)
      end
    end
    return (quantiles(name, x, whole == 1 and q or q / whole, opts, skips_nan))
  end
end

---@return tycho.Median
local function median(name, skips_nan)
  return function(x, opts)
    x, opts = args.tensor(name, x), args.options(name, opts, MEDIAN_OPTIONS)
    return (quantiles(name, x, 0.5, opts, skips_nan))
  end
end

--- The middle element, or the mean of the middle two. NaN wins, and no elements give NaN.
M.median = median("median", false)

--- The median of the elements that are not NaN.
M.nanmedian = median("nanmedian", true)

--- The value below which a share `q` of the elements lie. With several shares, the axes of `q` come
--- first in the result.
---
---     ty.arange(101):quantile({ 0.25, 0.75 })
M.quantile = quantile("quantile", 1, false)

--- The quantile of the elements that are not NaN.
---
---     ty.nanquantile({ 1, 0 / 0, 3, 5 }, { 0.25, 0.75 })
M.nanquantile = quantile("nanquantile", 1, true)

--- `quantile` with `q` from 0 to 100.
---
---     ty.percentile(ty.arange(101), { 5, 95 })
M.percentile = quantile("percentile", 100, false)

--- `nanquantile` with `q` from 0 to 100.
---
---     ty.nanpercentile({ 1, 0 / 0, 3, 5 }, 75)
M.nanpercentile = quantile("nanpercentile", 100, true)

return M
