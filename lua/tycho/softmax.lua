--- Sums of exponentials, shifted by the greatest element so that none overflows.
local args = require("tycho.args")
local c = require("tycho.c")
local native = require("tycho.native")
local rows = require("tycho.rows")

---@class tycho
local M = {}

local AXIS = args.allow("axis")

---@return fun(x: tycho.Value, opts: { axis: integer? }|integer?): tycho.Tensor
local function normalisation(name, kind)
  return function(x, opts)
    x, opts = args.tensor(name, x), args.options(name, opts, AXIS)
    return (native.softmax(kind, x, args.axis(name, opts.axis, x.ndim, -1) - 1))
  end
end

--- `exp(x)` divided by its sum along an axis (the last). An element of -inf gets 0.
---
---     ty.tensor({ 1000, 1000, -1 / 0 }):softmax()
M.softmax = normalisation("softmax", c.enums.TY_SOFTMAX)

--- The logarithm of `softmax`, which stays finite where that underflows.
---
---     ty.log_softmax({ 1, 2, 3 })
M.log_softmax = normalisation("log_softmax", c.enums.TY_LOG_SOFTMAX)

local REDUCE_OPTIONS = args.allow("axis", "keepdims")

--- `log(sum(exp(x)))` over all axes or the given ones, without overflow. No elements give -inf.
---
---     ty.logsumexp({ 1000, 1000 })
---@param x tycho.Value
---@param opts { axis: tycho.Axes?, keepdims: boolean? }|integer?
---@return tycho.Tensor
function M.logsumexp(x, opts)
  x, opts = args.tensor("logsumexp", x), args.options("logsumexp", opts, REDUCE_OPTIONS)
  local lines, shape = rows.along("logsumexp", x, opts)
  return (rows.shaped(native.softmax(c.enums.TY_LOGSUMEXP, lines, lines.ndim - 1), shape))
end

return M
