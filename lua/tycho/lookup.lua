--- Looking values up among sorted ones, with the search of `bucketize`.
local args = require("tycho.args")
local c = require("tycho.c")
local dispatch = require("tycho.dispatch")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local native = require("tycho.native")
local precision = require("tycho.precision")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

local function vector(name, what, value)
  local x = args.tensor(name, value)
  if x.ndim ~= 1 then
    errors.raise("%s: %s must be a vector, got shape %s", name, what, errors.shape(x.shape))
  end
  return x
end

--- How many of `sorted` each element has passed, as int32. A fault in their order is the caller's to
--- report.
local function count_passed(name, x, sorted, rule)
  local succeeded, result = pcall(native.bucketize, x, sorted, rule)
  if not succeeded then
    error((result:gsub("bucketize: boundary", name .. ": sorted element", 1)), 0)
  end
  return result
end

--- A sorted vector without the NaN at its end.
local function numbers_of(sorted)
  if dtypes.kind[sorted.dtype] ~= "float" or sorted.size == 0 or dispatch.is_traced(sorted) then
    return sorted
  end
  local last = sorted[-1]
  if last == last then
    return sorted
  end
  return views.slice(sorted, 1, 0, sorted.size - sorted:isnan():sum():item())
end

local SEARCH_OPTIONS, SIDES = args.allow("side", "sorter"), { "left", "right" }

--- The position at which each of `values` would be inserted to keep `sorted` in order: before its
--- equals, or after them with `side = "right"`. `sorter` is the `argsort` of an unsorted vector.
---
---     ty.searchsorted({ 10, 20, 30 }, { 5, 20, 99 })
---@param sorted tycho.Value An ascending vector, with any NaN last.
---@param values tycho.Value
---@param opts { side: "left"|"right"?, sorter: tycho.Value? }?
---@return tycho.Tensor
function M.searchsorted(sorted, values, opts)
  local name = "searchsorted"
  sorted, values = vector(name, "the sorted values", sorted), args.tensor(name, values)
  opts = args.options(name, opts, SEARCH_OPTIONS)
  local left = args.choice(name, "side", opts.side, SIDES) == "left"
  if type(opts.sorter) ~= "nil" then
    local sorter = vector(name, "sorter", opts.sorter)
    if sorter.size ~= sorted.size then
      errors.raise("%s: sorter has %d positions for %d elements", name, sorter.size, sorted.size)
    end
    sorted = sorted:take(sorter)
  end
  local numbers = numbers_of(sorted)
  local passed = count_passed(name, values, numbers, left and c.enums.TY_BINS_LEFT or 0)
  local positions = passed:astype("int64") + 1
  if not left and numbers.size < sorted.size then
    return (ty.where(values:isnan(), sorted.size + 1, positions))
  end
  return positions
end

local ISIN_OPTIONS = args.allow("invert")

--- Whether each element equals one of `members`, exactly for any mix of dtypes. NaN equals nothing.
---
---     ty.arange(5):isin({ 1, 3 })
---@param x tycho.Value
---@param members tycho.Value
---@param opts { invert: boolean? }?
---@return tycho.Tensor
function M.isin(x, members, opts)
  x, members = args.tensor("isin", x), args.tensor("isin", members)
  local invert = args.boolean("isin", "invert", args.options("isin", opts, ISIN_OPTIONS).invert)
  local sorted = numbers_of(views.flat(members):sort())
  -- Only a member is passed on one side and not on the other.
  local before = native.bucketize(x, sorted, c.enums.TY_BINS_LEFT)
  return (invert and ty.eq or ty.ne)(before, native.bucketize(x, sorted, 0))
end

--- One period of the points in order, with a neighbour from the periods on either side.
local function wrap_points(xs, ys, period)
  xs = xs % period
  local order = xs:argsort()
  xs, ys = xs:take(order), ys:take(order)
  return ty.concatenate({ xs:take({ -1 }) - period, xs, xs:take({ 1 }) + period }),
    ty.concatenate({ ys:take({ -1 }), ys, ys:take({ 1 }) })
end

--- The slope from each point to the next, and 0 after the last.
local function slopes_of(xs, ys)
  local n = xs.size
  local from, to = views.slice(ys, 1, 0, n - 1), views.slice(ys, 1, 1, n - 1)
  -- A line that starts at an infinity stays there, unless it ends at the other one.
  local flat = from:isinf():logical_and((from + to):eq(from))
  return ty.concatenate({ ty.where(flat, 0, (to - from) / xs:diff()), ty.zeros({ 1 }) })
end

local INTERP_OPTIONS = args.allow("left", "right", "period")

--- The float64 values at `x` of the straight lines through the points `xs`, `ys`. Outside them it is
--- `left` or `right`, which default to the nearest point's value. With a `period`, `x` and `xs` wrap.
---
---     ty.interp({ 0, 1.5, 9 }, { 1, 2 }, { 10, 20 })
---@param x tycho.Value
---@param xs tycho.Value An ascending vector.
---@param ys tycho.Value
---@param opts { left: number?, right: number?, period: number? }?
---@return tycho.Tensor
function M.interp(x, xs, ys, opts)
  opts = args.options("interp", opts, INTERP_OPTIONS)
  x = precision.as(args.tensor("interp", x), "float64")
  xs = precision.as(vector("interp", "xs", xs), "float64")
  ys = precision.as(vector("interp", "ys", ys), "float64")
  if xs.size ~= ys.size or xs.size == 0 then
    errors.raise("interp: expected one or more points, got %d xs and %d ys", xs.size, ys.size)
  end
  if type(opts.period) ~= "nil" then
    local period = math.abs(args.number("interp", "period", opts.period))
    if not (period > 0 and period < math.huge) then
      errors.raise("interp: period must be finite and not 0, got %s", period)
    end
    x, xs, ys = x % period, wrap_points(xs, ys, period)
  end
  local left = type(opts.left) == "nil" and ys:take(1) or args.number("interp", "left", opts.left)
  local right = type(opts.right) == "nil" and ys:take(-1)
    or args.number("interp", "right", opts.right)
  local line = ty.maximum(count_passed("interp", x, xs, 0), 1)
  local run, slope = x - xs:take(line), slopes_of(xs, ys):take(line)
  -- At a point, an infinite slope adds nothing, and a finite one is still the derivative.
  local inside = ty.where(run:eq(0), ty.chain(slope, run), slope * run) + ys:take(line)
  return (ty.where(x:lt(xs:take(1)), left, ty.where(x:gt(xs:take(-1)), right, inside)))
end

return M
