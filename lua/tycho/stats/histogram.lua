--- A histogram of any number of dimensions. Each axis has the slots of a tally table: under, the
--- bins, over, and NaN.
local accumulator = require("tycho.stats.accumulator")
local args = require("tycho.args")
local axis_of = require("tycho.stats.axis")
local cells_of = require("tycho.stats.cells")
local channels = require("tycho.stats.channels")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local handles = require("tycho.handles")
local tally = require("tycho.binning.tally")
local ty = require("tycho")
local views = require("tycho.views")

local batch, raise, show = accumulator.batch, errors.raise, errors.show

---@class tycho
local M = {}

local UPDATE = "Histogram:update"
local NONE = {}
local MOST_AXES, MOST_CELLS = 15, 2 ^ 31 - 1

---@class tycho.Histogram: tycho.Accumulator
local Histogram = {}

local function settings_for(name, axes, profile)
  local settings, named = { axes = axes, profile = profile, shape = {}, size = 1 }, {}
  for number, axis in ipairs(axes) do
    settings.shape[number] = axis.edges.size + 2
    settings.size = settings.size * settings.shape[number]
    if named[axis.name] then
      raise("%s: two axes are named %s", name, show(axis.name))
    end
    named[axis.name or number] = true
  end
  if settings.size > MOST_CELLS then
    raise("%s: the axes make %.0f cells, and the limit is %d", name, settings.size, MOST_CELLS)
  end
  return settings
end

---@package
function Histogram:empty()
  local size = self.settings.size
  local none = self.settings.profile and ty.zeros({ size }) or nil
  return cells_of.from_columns({ sums = ty.zeros({ size }, "int64"), means = none })
end

local function columns_of(self)
  return cells_of.columns(self.state, self.settings.profile)
end

---@package
function Histogram:difference(other)
  local ours, theirs = self.settings.axes, other.settings.axes
  if self.settings.profile ~= other.settings.profile then
    return "only one of them is a profile"
  elseif #ours ~= #theirs then
    return ("there are %d axes here and %d in the other"):format(#ours, #theirs)
  end
  for number, axis in ipairs(ours) do
    local edges, name = theirs[number].edges, theirs[number].name
    if axis.name ~= name then
      return ("axis %d is named %s here and %s in the other"):format(
        number,
        show(axis.name),
        show(name)
      )
    elseif axis.edges.size ~= edges.size or not axis.edges:eq(edges):all():item() then
      return ("axis %d has other edges"):format(number)
    end
  end
end

local UPDATE_OPTIONS = args.allow("weights", "values")

local function weights_and_values(self, opts)
  local profile = self.settings.profile
  local weights = type(opts.weights) ~= "nil" and batch(UPDATE, self, opts.weights) or nil
  local values = type(opts.values) ~= "nil" and batch(UPDATE, self, opts.values) or nil
  if profile and not values then
    raise("%s: a profile needs the option values", UPDATE)
  elseif values and not profile then
    raise("%s: values need a histogram made with { profile = true }", UPDATE)
  elseif values and weights and weights:lt(0):any():item() then
    raise("%s: a profile's weights must be at least 0, got %s", UPDATE, weights:nanmin():item())
  end
  return weights, values
end

--- Adds points: a tensor of coordinates for each axis, all of one shape, then any options. `weights`
--- and a profile's `values` broadcast to that shape.
---
---     ty.Histogram({ { bins = 2, range = { 0, 1 } } }):update({ 0.2 }, { weights = 3 }):counts()
---@param ... any
---@return tycho.Histogram self
function Histogram:update(...)
  local given = { ... }
  given[1] = batch(UPDATE, self, given[1])
  local settings, state, shape = self.settings, self.state, given[1].shape
  local axes = settings.axes
  if #given < #axes or #given > #axes + 1 or ty.is_tensor(given[#axes + 1]) then
    raise("%s: expected coordinates for %d axes, got %d arguments", UPDATE, #axes, #given)
  end
  for number = 2, #axes do
    given[number] = batch(UPDATE, self, given[number])
    if not views.same_shape(given[number].shape, shape) then
      local problem = "%s: the coordinates for axis %d are %s, but those for axis 1 are %s"
      raise(problem, UPDATE, number, errors.shape(given[number].shape), errors.shape(shape))
    end
  end
  local opts = args.options(UPDATE, given[#axes + 1], UPDATE_OPTIONS)
  local weights, values = weights_and_values(self, opts)
  local x, edges = given[1], axes[1].edges ---@type tycho.Tensor, tycho.Tensor?
  local start = handles.now()
  if #axes > 1 then
    x, edges = cells_of.locate(axes, given), nil
  end
  accumulator.commit(self, cells_of.add_points(state, x, edges, weights, values))
  handles.free_since(start, NONE) -- the next batch then finds these buffers still in the cache
  return self
end

---@package
function Histogram:merged(other)
  return cells_of.add(columns_of(self), columns_of(other))
end

local function shaped(self, flat)
  return flat:reshape(self.settings.shape)
end

---@package
function Histogram:store()
  local tensors, names = {}, {}
  for key, flat in pairs(columns_of(self)) do
    tensors[key] = shaped(self, flat)
  end
  for number, axis in ipairs(self.settings.axes) do
    tensors["edges" .. number], names["tycho.name" .. number] = axis.edges:copy(), axis.name
  end
  return tensors, names
end

---@package
function Histogram.saved_settings(saved)
  local axes, rank = {}, ty.is_tensor(saved.tensors.sums) and saved.tensors.sums.ndim or 1
  saved:check(rank >= 1 and rank <= MOST_AXES, "it has %d axes", rank)
  for number = 1, rank do
    local edges = saved:tensor("edges" .. number, "float64", { -1 })
    local name = saved.metadata["tycho.name" .. number]
    axes[number] = axis_of.new(saved.name, { edges = edges, name = name })
  end
  return settings_for(saved.name, axes, type(saved.tensors.means) ~= "nil")
end

---@package
function Histogram:restore(saved)
  local shape, state = self.settings.shape, {}
  local function read(key, dtype)
    state[key] = views.flat(saved:tensor(key, dtype, shape))
    return state[key]
  end
  if saved.tensors.squares then
    local sums = saved.tensors.sums
    read("sums", ty.is_tensor(sums) and dtypes.kind[sums.dtype] ~= "float" and "int64" or "float64")
    saved:check(not read("squares", "float64"):lt(0):any():item(), "a sum of squares is negative")
  else
    state.sums = views.flat(saved:counts("sums", shape))
  end
  if self.settings.profile then
    read("means", "float64")
    local is_negative = read("deviations", "float64"):lt(0):logical_or(state.sums:lt(0))
    saved:check(not is_negative:any():item(), "a weight or a spread is negative")
  end
  return cells_of.from_columns(state)
end

local VIEW_OPTIONS = args.allow("flow")

local function result(self, name, opts, flat)
  local index = {}
  if not args.boolean(name, "flow", args.options(name, opts, VIEW_OPTIONS).flow) then
    for number = 1, #self.settings.axes do
      index[number] = { 2, -3 }
    end
  end
  return (#index > 0 and shaped(self, flat)[index] or shaped(self, flat)):copy()
end

--- The count, or the sum of weights, in each bin. With `flow`, each axis also has a slot for under
--- before its bins, and for over and NaN after them.
---
---     ty.Histogram({ { bins = 2, range = { 0, 1 } } }):update({ 0.2, 5 }):counts({ flow = true })
---@param opts { flow: boolean? }?
---@return tycho.Tensor
function Histogram:counts(opts)
  accumulator.check_self(self, "counts")
  return result(self, "Histogram:counts", opts, columns_of(self).sums)
end

--- The sum of squared weights in each bin, which estimates the variance of its count.
---
---     local histogram = ty.Histogram({ { bins = 2, range = { 0, 1 } } })
---     histogram:update({ 0.2 }, { weights = 3 }):variances()
---@param opts { flow: boolean? }?
---@return tycho.Tensor
function Histogram:variances(opts)
  accumulator.check_self(self, "variances")
  local columns = columns_of(self)
  return result(
    self,
    "Histogram:variances",
    opts,
    (columns.squares or columns.sums):astype("float64")
  )
end

local function profile_of(self, name)
  return self.settings.profile and columns_of(self)
    or raise("%s: the histogram was not made with { profile = true }", name)
end

--- A profile's weighted mean of the values in each bin; NaN in an empty one.
---
---     local profile = ty.Histogram({ { bins = 2, range = { 0, 1 } } }, { profile = true })
---     profile:update({ 0.1, 0.2, 0.7 }, { values = { 1, 3, 10 } }):means()
---@param opts { flow: boolean? }?
---@return tycho.Tensor
function Histogram:means(opts)
  accumulator.check_self(self, "means")
  local cells = profile_of(self, "Histogram:means")
  return result(self, "Histogram:means", opts, ty.where(cells.sums:eq(0), 0 / 0, cells.means))
end

--- A profile's weighted standard deviation of the values in each bin.
---
---     local profile = ty.Histogram({ { bins = 2, range = { 0, 1 } } }, { profile = true })
---     profile:update({ 0.1, 0.2, 0.7 }, { values = { 1, 3, 10 } }):stds()
---@param opts { flow: boolean? }?
---@return tycho.Tensor
function Histogram:stds(opts)
  accumulator.check_self(self, "stds")
  local cells = profile_of(self, "Histogram:stds")
  return result(self, "Histogram:stds", opts, (cells.deviations / cells.sums):sqrt())
end

--- The edges of an axis, given by number or name; by default the first.
---
---     ty.Histogram({ { bins = 4, range = { 0, 1 } } }):edges()
---@param axis integer|string|nil
---@return tycho.Tensor
function Histogram:edges(axis)
  accumulator.check_self(self, "edges")
  local axes = self.settings.axes
  return axes[axis_of.find("Histogram:edges", axes, axis or 1)].edges:copy()
end

--- A histogram of one axis in the form of `ty.histogram`, but with every bin half-open.
---
---     ty.Histogram({ { bins = 2, range = { 0, 1 } } }):update({ 0.2, 5 }):histogram()
---@return tycho.Tensor counts
---@return tycho.Tensor edges
---@return tycho.Outside outside
function Histogram:histogram()
  accumulator.check_self(self, "histogram")
  if #self.settings.axes > 1 then
    raise("Histogram:histogram: there are %d axes; project onto one first", #self.settings.axes)
  end
  local counts, outside = tally.split(columns_of(self).sums)
  return counts, self:edges(), outside
end

--- A new histogram whose axis i is `axes[i]`, and comes from the old axis `origins[i]`.
local function regroup(self, name, axes, origins)
  local old, coordinates = self.settings, {}
  for number, origin in ipairs(origins) do
    coordinates[number] = channels.along(axis_of.slot_values(old.axes[origin]), origin, #old.axes)
  end
  local new = setmetatable({ settings = settings_for(name, axes, old.profile) }, Histogram)
  local targets = views.flat(cells_of.locate(axes, coordinates):broadcast_to(old.shape))
  accumulator.commit(new, cells_of.pool(columns_of(self), targets, new.settings.size))
  return new
end

--- A new histogram of the given axes, in that order. It sums over the others, their flow included.
---
---     local axis = { bins = 2, range = { 0, 1 } }
---     ty.Histogram({ axis, axis }):update({ 0.2, 0.7 }, { 0.1, 0.3 }):project(2):counts()
---@param ... integer|string Numbers or names.
---@return tycho.Histogram
function Histogram:project(...)
  accumulator.check_self(self, "project")
  local name, old, origins, axes = "Histogram:project", self.settings.axes, {}, {}
  for number = 1, math.max(select("#", ...), 1) do
    origins[number] = axis_of.find(name, old, (select(number, ...)))
    axes[number] = old[origins[number]]
  end
  return regroup(self, name, axes, args.axes(name, origins, #old))
end

--- A new histogram in which every `by` bins of an axis are joined, and any that remain form the last
--- bin. `by` may also list the edges to keep; bins beyond those join the flow.
---
---     ty.Histogram({ { bins = 4, range = { 0, 1 } } }):update({ 0.1, 0.3 }):rebin(1, 2):counts()
---@param axis integer|string
---@param by integer|tycho.Value
---@return tycho.Histogram
function Histogram:rebin(axis, by)
  accumulator.check_self(self, "rebin")
  local name, axes = "Histogram:rebin", { unpack(self.settings.axes) }
  local number = axis_of.find(name, axes, axis)
  axes[number] = axis_of.coarser(name, axes[number], by)
  return regroup(self, name, axes, args.axes(name, nil, #axes))
end

---@package
function Histogram:__tostring()
  local parts = {}
  for number, axis in ipairs(self.settings.axes) do
    local edges, label = axis.edges, axis.name and errors.printable(axis.name) .. ": " or ""
    parts[number] = ("%s%d bins from %s to %s"):format(label, edges.size - 1, edges[1], edges[-1])
  end
  return ("Histogram(%s%s)"):format(
    table.concat(parts, ", "),
    self.settings.profile and ", profile" or ""
  )
end

local OPTIONS = args.allow("profile")

local function configure(name, given, opts)
  local is_one_axis = type(given) == "table" and #given == 0 and next(given)
  given = is_one_axis and { given } or given
  if type(given) ~= "table" or #given == 0 or #given > MOST_AXES then
    raise("%s: expected a list of 1 to %d axes, got %s", name, MOST_AXES, show(given))
  end
  local axes = {}
  for key in pairs(given) do
    if type(key) ~= "number" then
      raise("%s: %s is in the list of axes; options come after that list", name, show(key))
    end
  end
  for number = 1, #given do
    axes[number] = axis_of.new(("%s: axis %d"):format(name, number), given[number])
  end
  local profile = args.boolean(name, "profile", args.options(name, opts, OPTIONS).profile)
  return settings_for(name, axes, profile)
end

--- Accumulates counts or weights in the half-open bins of one or more axes. A `profile` also keeps
--- the mean and the spread of a value in each bin.
---
---     local axes = { { bins = 2, range = { 0, 1 } }, { kind = "integer", range = { 1, 3 } } }
---     ty.Histogram(axes):update({ 0.2, 0.7 }, { 3, 1 }):counts()
---@type fun(axes: tycho.AxisOptions[], opts: { profile: boolean? }?): tycho.Histogram
M.Histogram = accumulator.define(Histogram, "Histogram", {}, configure)

return M
