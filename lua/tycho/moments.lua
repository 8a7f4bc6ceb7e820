--- Weighted means, spreads and covariances.
local args = require("tycho.args")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local precision = require("tycho.precision")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

local REDUCE_OPTIONS = args.allow("axis", "keepdims")

--- The options that go on to a reduction.
local function along(opts)
  return { axis = opts.axis, keepdims = opts.keepdims }
end

--- The range: `max` less `min`.
---
---     ty.ptp({ 3, 9, 4 })
---@param x tycho.Value
---@param opts { axis: tycho.Axes?, keepdims: boolean? }|integer?
---@return tycho.Tensor
function M.ptp(x, opts)
  x, opts = args.tensor("ptp", x), args.options("ptp", opts, REDUCE_OPTIONS)
  return x:max(opts) - x:min(opts)
end

local MOMENTS_OPTIONS = args.allow("axis", "keepdims", "ddof")

--- The mean and the variance.
---
---     local mean, variance = ty.moments({ 1, 2, 6 })
---@param x tycho.Value
---@param opts { axis: tycho.Axes?, keepdims: boolean?, ddof: number? }|integer?
---@return tycho.Tensor mean
---@return tycho.Tensor variance
function M.moments(x, opts)
  x, opts = args.tensor("moments", x), args.options("moments", opts, MOMENTS_OPTIONS)
  return x:mean(along(opts)), x:var(opts)
end

--- Weights with the rank of `x`, from ones with its shape or with the shape of the given axes.
local function spread_weights(weights, x, axis)
  local given, sizes = weights.shape, x.shape
  if views.same_shape(given, sizes) then
    return weights
  end
  local axes, wanted, order = args.axes("average", axis, x.ndim), {}, {}
  for each = 1, #sizes do
    order[each] = 0
  end
  for i, each in ipairs(axes) do
    wanted[i], order[each] = sizes[each], i
  end
  if not views.same_shape(given, wanted) then
    errors.raise(
      "average: weights %s fit neither shape %s nor its averaged axes",
      errors.shape(given),
      errors.shape(sizes)
    )
  end
  return views.arrange(weights, order)
end

local AVERAGE_OPTIONS = args.allow("axis", "keepdims", "weights")

--- The weighted mean. `weights` have the shape of `x`, or of the axes that are averaged. Where they
--- sum to zero, the result is not finite.
---
---     ty.tensor({ 1, 2, 6 }):average({ weights = { 3, 1, 0 } })
---@param x tycho.Value
---@param opts { weights: tycho.Value?, axis: tycho.Axes?, keepdims: boolean? }|integer?
---@return tycho.Tensor
function M.average(x, opts)
  x, opts = args.tensor("average", x), args.options("average", opts, AVERAGE_OPTIONS)
  local reduced = along(opts)
  if type(opts.weights) == "nil" then
    return (x:mean(reduced))
  end
  local weights = spread_weights(args.tensor("average", opts.weights), x, opts.axis)
  local dtype = dtypes.kind[x.dtype] == "float"
      and (x.dtype == weights.dtype and x.dtype or ty.result_type(x.dtype, weights.dtype))
    or "float64"
  weights = precision.as(weights, precision.working(dtype))
  -- Means, since the sums could overflow where the answer does not.
  return (precision.as((x * weights):mean(reduced) / weights:mean(reduced), dtype))
end

---@class tycho.CovarianceOptions
---@field rowvar boolean? True, the default, if each row is a variable; false if each column is.
---@field ddof number? 1 by default.
---@field fweights tycho.Value? How often each observation occurred.
---@field aweights tycho.Value? How much each observation counts.

local COVARIANCE_OPTIONS = args.allow("rowvar", "ddof", "fweights", "aweights")

--- A float64 matrix with a row for each variable.
local function variables(name, x, rowvar)
  x = precision.as(args.tensor(name, x), "float64")
  if x.ndim > 2 then
    errors.raise("%s: expected a vector or a matrix, got shape %s", name, errors.shape(x.shape))
  elseif x.ndim < 2 then
    return x:reshape({ 1, x.size })
  end
  return rowvar and x or x:transpose()
end

local function observation_weights(name, what, value, n)
  if type(value) == "nil" then
    return nil
  end
  local weights = precision.as(args.tensor(name, value), "float64")
  if weights.ndim ~= 1 or weights.size ~= n then
    errors.raise(
      "%s: %s are %s, but there are %d observations",
      name,
      what,
      errors.shape(weights.shape),
      n
    )
  elseif weights:lt(0):any():item() then
    errors.raise("%s: %s must be at least 0, got %s", name, what, weights:nanmin():item())
  end
  return weights
end

--- Always a matrix. `y` may be left out, with the options in its place.
local function covariance(name, x, y, opts)
  if type(opts) == "nil" and type(y) == "table" and not ty.is_tensor(y) and #y == 0 then
    y, opts = nil, y
  end
  opts = args.options(name, opts, COVARIANCE_OPTIONS)
  local rowvar = args.boolean(name, "rowvar", opts.rowvar, true)
  local ddof = args.finite(name, "ddof", opts.ddof, 1)
  x = variables(name, x, rowvar)
  local n = x.shape[2]
  if type(y) ~= "nil" then
    y = variables(name, y, rowvar)
    if y.shape[2] ~= n then
      errors.raise("%s: x has %d observations, but y has %d", name, n, y.shape[2])
    end
    x = ty.concatenate({ x, y }, { axis = 1 })
  end
  local repeats = observation_weights(name, "fweights", opts.fweights, n)
  local trust = observation_weights(name, "aweights", opts.aweights, n)
  local weights = repeats and trust and repeats * trust or repeats or trust
  local centred = x - M.average(x, { axis = 2, keepdims = true, weights = weights })
  if not weights then
    return centred:matmul(centred:transpose()) / math.max(n - ddof, 0)
  end
  local total = weights:sum()
  local freedom = total - ddof * (trust and (weights * trust):sum() / total or 1)
  return (centred * weights):matmul(centred:transpose()) / ty.maximum(freedom, 0)
end

local function scalar_if_single(matrix)
  return matrix.size == 1 and matrix:reshape({}) or matrix
end

--- The float64 covariance matrix of the variables in `x`, followed by those in `y`. A single variable
--- gives its variance.
---
---     ty.cov({ 1, 2, 4 }, { 3, 2, 0 })
---@param x tycho.Value
---@param y tycho.Value?
---@param opts tycho.CovarianceOptions?
---@return tycho.Tensor
---@overload fun(x: tycho.Value, opts: tycho.CovarianceOptions): tycho.Tensor
function M.cov(x, y, opts)
  return (scalar_if_single(covariance("cov", x, y, opts)))
end

--- Pearson's correlation coefficients, with the arguments of `cov`. A constant variable gives NaN.
---
---     ty.corrcoef({ 1, 2, 3 }, { 2, 4, 7 })
---@param x tycho.Value
---@param y tycho.Value?
---@param opts tycho.CovarianceOptions?
---@return tycho.Tensor
---@overload fun(x: tycho.Value, opts: tycho.CovarianceOptions): tycho.Tensor
function M.corrcoef(x, y, opts)
  local matrix = covariance("corrcoef", x, y, opts)
  local spreads = matrix:diagonal():sqrt()
  return (scalar_if_single((matrix / spreads:reshape({ spreads.size, 1 }) / spreads):clip(-1, 1)))
end

return M
