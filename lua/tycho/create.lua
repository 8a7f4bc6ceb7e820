--- New tensors.
local args = require("tycho.args")
local dtypes = require("tycho.dtypes")
local element = require("tycho.element")
local errors = require("tycho.errors")
local native = require("tycho.native")
local precision = require("tycho.precision")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

--- A dtype, or NumPy's spelling `{ dtype = ... }`.
---@alias tycho.DtypeArgument tycho.Dtype|{ dtype: tycho.Dtype }

local DTYPE_OPTIONS = args.allow("dtype")

---@return tycho.Dtype
local function dtype_argument(name, dtype, default)
  if type(dtype) == "table" then
    dtype = args.options(name, dtype, DTYPE_OPTIONS).dtype
  end
  return dtypes.name[args.dtype(name, dtype, default)]
end

--- A tensor with a copy of a scalar, of nested lists or of another tensor. Numbers give float64
--- unless a dtype is given, and one that does not fit an integer dtype is an error.
---
---     ty.tensor({ { 1, 2 }, { 3, 4 } }, "int32")
---@param values tycho.Value
---@param dtype tycho.DtypeArgument?
---@return tycho.Tensor
function M.tensor(values, dtype)
  if ty.is_tensor(values) then
    return (values:astype(dtype_argument("tensor", dtype, values.dtype)):copy())
  end
  dtype = dtype and dtype_argument("tensor", dtype)
  return (
    require("tycho.nested").to_tensor("tensor", values, dtype --[[@as tycho.Dtype?]])
  )
end

local function zeros(name, shape, dtype)
  shape = args.shape(name, shape)
  return native.new(dtypes.code[dtype], #shape, shape, nil)
end

local function full(name, shape, value, dtype)
  value = args.values(name, value, dtype)
  if ty.is_tensor(value) then
    return (value:astype(dtype):broadcast_to(shape):copy())
  end
  local element_value = native.cast(value, dtypes.code[dtype])
  return (native.copy(views.filled(element_value, args.shape(name, shape))))
end

--- A tensor of zeros, float64 unless a dtype is given.
---
---     ty.zeros({ 2, 3 }, "float32")
---@param shape tycho.Shape
---@param dtype tycho.DtypeArgument?
---@return tycho.Tensor
function M.zeros(shape, dtype)
  return (zeros("zeros", shape, dtype_argument("zeros", dtype, "float64")))
end

--- A tensor of ones, float64 unless a dtype is given.
---
---     ty.ones({ 2, 3 }, "float32")
---@param shape tycho.Shape
---@param dtype tycho.DtypeArgument?
---@return tycho.Tensor
function M.ones(shape, dtype)
  return (full("ones", shape, 1, dtype_argument("ones", dtype, "float64")))
end

--- A tensor filled with one value, in the dtype that `ty.tensor` gives it unless one is given.
---
---     ty.full({ 2, 2 }, 7, "int8")
---@param shape tycho.Shape
---@param value tycho.Value
---@param dtype tycho.DtypeArgument?
---@return tycho.Tensor
function M.full(shape, value, dtype)
  local own = type(value) == "number" and "float64" or args.tensor("full", value).dtype
  return (full("full", shape, value, dtype_argument("full", dtype, own)))
end

--- Zeros with the shape of `x`, and its dtype unless one is given.
---
---     ty.zeros_like(ty.eye(2))
---@param x tycho.Value
---@param dtype tycho.DtypeArgument?
---@return tycho.Tensor
function M.zeros_like(x, dtype)
  x = args.tensor("zeros_like", x)
  return (zeros("zeros_like", x.shape, dtype_argument("zeros_like", dtype, x.dtype)))
end

--- Ones with the shape of `x`, and its dtype unless one is given.
---
---     ty.ones_like(ty.eye(2), "int32")
---@param x tycho.Value
---@param dtype tycho.DtypeArgument?
---@return tycho.Tensor
function M.ones_like(x, dtype)
  x = args.tensor("ones_like", x)
  return (full("ones_like", x.shape, 1, dtype_argument("ones_like", dtype, x.dtype)))
end

--- One value with the shape of `x`, and its dtype unless one is given.
---
---     ty.full_like(ty.eye(2), 7)
---@param x tycho.Value
---@param value tycho.Value
---@param dtype tycho.DtypeArgument?
---@return tycho.Tensor
function M.full_like(x, value, dtype)
  x = args.tensor("full_like", x)
  return (full("full_like", x.shape, value, dtype_argument("full_like", dtype, x.dtype)))
end

--- A tensor that is meant to be overwritten. It holds zeros, so that no script can see stale memory.
---
---     ty.empty({ 2, 3 }):assign(1)
---@param shape tycho.Shape
---@param dtype tycho.DtypeArgument?
---@return tycho.Tensor
function M.empty(shape, dtype)
  return (zeros("empty", shape, dtype_argument("empty", dtype, "float64")))
end

--- The same with the shape of `x`, and its dtype unless one is given.
---
---     ty.empty_like(ty.eye(2)):assign(1)
---@param x tycho.Value
---@param dtype tycho.DtypeArgument?
---@return tycho.Tensor
function M.empty_like(x, dtype)
  x = args.tensor("empty_like", x)
  return (zeros("empty_like", x.shape, dtype_argument("empty_like", dtype, x.dtype)))
end

local function checked_length(name, length)
  if length > 2 ^ 47 then
    errors.raise("%s: %.17g elements are more than 2^47", name, length)
  end
  return length
end

--- Numbers from `start` (0 if left out) up to but not including `stop`. They are int64 if all the
--- arguments are whole, otherwise float64. A dtype may follow the last number.
---
---     ty.arange(5)
---     ty.arange(0, 1, 0.25, "float32")
---@param start number
---@param stop number|tycho.DtypeArgument?
---@param step number|tycho.DtypeArgument?
---@param dtype tycho.DtypeArgument?
---@return tycho.Tensor
function M.arange(start, stop, step, dtype)
  if type(stop) == "string" or type(stop) == "table" then
    stop, dtype = nil, stop
  elseif type(step) == "string" or type(step) == "table" then
    step, dtype = nil, step
  end
  if type(stop) == "nil" then
    start, stop = 0, start
  end
  local from, to = args.finite("arange", "start", start), args.finite("arange", "stop", stop)
  local by = args.finite("arange", "step", step, 1)
  if by == 0 then
    errors.raise("arange: step must not be 0")
  end
  local whole = from % 1 == 0 and to % 1 == 0 and by % 1 == 0
  local exact_dtype = whole and math.max(math.abs(from), math.abs(to)) < 2 ^ 63 and "int64"
    or "float64"
  local length = math.max(0, math.ceil((to - from) / by))
  length, dtype = checked_length("arange", length), dtype_argument("arange", dtype, exact_dtype)
  if from == 0 and by == 1 and whole then
    return (native.count(dtypes.code[dtype], length))
  end
  local x = native.count(dtypes.code[exact_dtype], length)
  return (precision.as(x * (whole and by or (from + by) - from) + from, dtype))
end

local LINSPACE_OPTIONS = args.allow("endpoint", "dtype")

--- `num` evenly spaced numbers from `start` to `stop`, which is left out if `endpoint` is false.
---
---     ty.linspace(0, 1, 5)
---@param start number
---@param stop number
---@param num integer? 50 by default.
---@param opts { endpoint: boolean?, dtype: tycho.Dtype? }|tycho.Dtype?
---@return tycho.Tensor
function M.linspace(start, stop, num, opts)
  opts = args.options("linspace", opts, LINSPACE_OPTIONS)
  start, stop = args.finite("linspace", "start", start), args.finite("linspace", "stop", stop)
  num = checked_length("linspace", args.integer("linspace", "num", num, 50, 0))
  local endpoint = args.boolean("linspace", "endpoint", opts.endpoint, true)
  local dtype = dtype_argument("linspace", opts.dtype, "float64")
  local intervals = math.max(endpoint and num - 1 or num, 1)
  -- Halves keep the distance finite when the ends are near the largest floats.
  local scale = math.abs(stop - start) == math.huge and 2 or 1
  local step = (stop / scale - start / scale) / intervals
  local x = native.count(dtypes.code.float64, num) * step + start / scale
  x = scale == 1 and x or x * scale
  if endpoint and num > 1 then
    element.set(x, { num - 1 }, stop)
  end
  return (precision.as(dtypes.kind[dtype]:find("int") and x:floor_divide(1) or x, dtype))
end

local EYE_OPTIONS = args.allow("k", "dtype")

--- A matrix with ones on the diagonal, or on the one `k` places above it, and zeros elsewhere.
---
---     ty.eye(3)
---     ty.eye(2, 3, { k = 1, dtype = "int32" })
---@param rows integer
---@param columns integer|table|tycho.Dtype? As many as the rows if left out.
---@param opts { k: integer?, dtype: tycho.Dtype? }|tycho.Dtype?
---@return tycho.Tensor
function M.eye(rows, columns, opts)
  if type(columns) == "table" or type(columns) == "string" then
    columns, opts = nil, columns
  end
  opts = args.options("eye", opts, EYE_OPTIONS)
  rows = args.integer("eye", "rows", rows, nil, 0)
  local width = args.integer("eye", "columns", columns, rows, 0)
  local k = args.integer("eye", "k", opts.k, 0)
  local x = zeros("eye", { rows, width }, dtype_argument("eye", opts.dtype, "float64"))
  local top, left = math.max(-k, 0), math.max(k, 0)
  local length = math.max(0, math.min(rows - top, width - left))
  native.assign(
    native.view(x:reshape({ -1 }), 1, { length }, { 0 }, { width + 1 }, { top * width + left }),
    true
  )
  return x
end

return M
