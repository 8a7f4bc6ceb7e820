--- Bucket ids from sorted boundaries.
local args = require("tycho.args")
local c = require("tycho.c")
local edges = require("tycho.binning.edges")
local handles = require("tycho.handles")
local native = require("tycho.native")

local C = c.enums

---@class tycho
local M = {}

---@class tycho.BucketizeOptions
---@field side "right"|"left"? With "left", a boundary that equals the value is not counted.

local OPTIONS, SIDES = args.allow("side"), { "right", "left" }

local function rule_from(name, opts)
  if type(opts) == "nil" then
    return 0
  end
  local side = args.choice(name, "side", args.options(name, opts, OPTIONS).side, SIDES)
  return side == "left" and C.TY_BINS_LEFT or 0
end

--- For each element, how many boundaries are less than or equal to it, as int32. The comparison is
--- exact for any mix of dtypes, and NaN gives the number of boundaries.
---
---     ty.bucketize(ty.tensor({ -5, 0, 4, 12 }), { 0, 3, 8, 11 })
---@param x tycho.Value
---@param boundaries tycho.Value A list or 1-D tensor, non-decreasing and free of NaN.
---@param opts tycho.BucketizeOptions?
---@return tycho.Tensor
function M.bucketize(x, boundaries, opts)
  local rule = rule_from("bucketize", opts)
  return (native.bucketize(args.tensor("bucketize", x), edges.given("bucketize", boundaries), rule))
end

--- `bucketize` as a function of `x` alone. The boundaries are copied and checked once.
---
---     ty.Bucketizer({ 18, 65 })(ty.tensor({ 4, 30, 80 }))
---@param boundaries tycho.Value
---@param opts tycho.BucketizeOptions?
---@return fun(x: tycho.Value): tycho.Tensor
function M.Bucketizer(boundaries, opts)
  local rule = rule_from("Bucketizer", opts)
  local given = edges.given("Bucketizer", boundaries)
  local own = given.size > C.TY_MAX_BOUNDARIES and given or native.copy(given)
  native.bucketize(0, own, rule) -- refuses bad or too many boundaries now, not at the first call
  if handles.is_tensor(own) then
    handles.keep(own)
  end
  return function(x)
    return (native.bucketize(args.tensor("Bucketizer", x), own, rule))
  end
end

return M
