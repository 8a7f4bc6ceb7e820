--- Scalars and histograms for TensorBoard. The field numbers are those of its Event, Summary and
--- HistogramProto messages.
local accumulator = require("tycho.stats.accumulator")
local args = require("tycho.args")
local bars_of = require("tycho.stats.bars")
local effects = require("tycho.graph.effects")
local errors = require("tycho.errors")
local ffi = require("ffi")
local records = require("tycho.stats.records")
local ty = require("tycho")

local raise, show = errors.raise, errors.show

---@class tycho
local M = {}

-- The names are Tycho's own, so that a script's declarations of these functions do not clash.
ffi.cdef([[
    typedef struct { long seconds, nanoseconds; } tycho_moment;
    int tycho_clock_gettime(int clock, tycho_moment *now) asm("clock_gettime");
    int tycho_mkdir(const char *path, unsigned mode) asm("mkdir");
]])

local REAL_TIME, ALREADY_EXISTS, FOR_ALL = 0, 17, tonumber("777", 8)
local ONLY_IF_NEW = "wbx" ---@type any
local TENSOR_BINS = 512

local function event(fields)
  local now = ffi.new("tycho_moment") ---@type any
  ffi.C.tycho_clock_gettime(REAL_TIME, now)
  local seconds = tonumber(now.seconds) + tonumber(now.nanoseconds) / 1e9
  return records.record(records.double(1, seconds) .. fields)
end

local function check_text(name, what, text)
  if type(text) ~= "string" or text == "" or text:find("%z") then
    raise("%s: %s must be a string that is not empty, got %s", name, what, show(text))
  end
end

---@class tycho.EventWriter
---@field path string The file that is being written.
---@field package file file*?
local Writer = {}
Writer.__index = Writer

--- Readers stop at a record that is cut short, so nothing may follow a failed write.
local function append(self, name, record)
  local file = self.file or raise("%s: the writer is closed", name)
  effects.note()
  local written, problem = file:write(record)
  if written then
    written, problem = file:flush()
  end
  if not written then
    self:close()
    raise("%s: cannot write %s: %s", name, errors.printable(self.path), problem)
  end
end

local function summarize(self, name, step, values)
  local fields = records.integer(2, args.integer(name, "step", step)) .. records.bytes(5, values)
  append(self, name, event(fields))
end

--- TensorBoard refuses a whole file over one tag that is not UTF-8.
local function check_tag(name, tag)
  check_text(name, "the tag", tag)
  local rest = tag
    :gsub("[\194-\223][\128-\191]", "-")
    :gsub("\224[\160-\191][\128-\191]", "-")
    :gsub("\237[\128-\159][\128-\191]", "-")
    :gsub("[\225-\236\238\239][\128-\191][\128-\191]", "-")
    :gsub("\240[\144-\191][\128-\191][\128-\191]", "-")
    :gsub("[\241-\243][\128-\191][\128-\191][\128-\191]", "-")
    :gsub("\244[\128-\143][\128-\191][\128-\191]", "-")
  if rest:find("[\128-\255]") then
    raise("%s: the tag must be UTF-8, got %s", name, show((rest:gsub("[\128-\255]", "?"))))
  end
end

local function scalar_value(tag, value)
  return records.bytes(1, records.bytes(1, tag) .. records.float(2, value))
end

--- Records a number, which TensorBoard keeps as float32.
---
---     ty.EventWriter("runs/first"):scalar("loss", 0.5, 1)
---@param tag string
---@param value number|tycho.Tensor
---@param step integer
function Writer:scalar(tag, value, step)
  local name = "EventWriter:scalar"
  check_tag(name, tag)
  summarize(self, name, step, scalar_value(tag, args.number(name, "the value", value)))
end

--- The sums are estimated from the middles of the bins; TensorBoard does not show them.
local function histogram_value(tag, bars, low, high)
  local edges, count, sum, squares = bars.edges, 0, 0, 0
  for bin, height in ipairs(bars.counts) do
    local middle = edges[bin] / 2 + edges[bin + 1] / 2
    count, sum, squares = count + height, sum + height * middle, squares + height * middle * middle
  end
  local histogram = table.concat({
    records.double(1, math.max(edges[1], low or -math.huge)),
    records.double(2, math.min(edges[#edges], high or math.huge)),
    records.double(3, count),
    records.double(4, sum),
    records.double(5, squares),
    records.doubles(6, table.move(edges, 2, #edges, 1, {})),
    records.doubles(7, bars.counts),
  })
  return records.bytes(1, records.bytes(1, tag) .. records.bytes(5, histogram))
end

local function is_histogram(value)
  return accumulator.is_accumulator(value)
    or type(value) == "table" and ty.is_tensor(value[1]) and #value > 1
end

--- Records a histogram of a tensor's values, an accumulator's histogram, or the results of
--- `ty.histogram` in a list. Each channel gets the tag `tag/N`. Values in no bin are recorded as the
--- scalars `tag/under`, `tag/over` and `tag/nan`.
---
---     ty.EventWriter("runs/first"):histogram("weights", ty.linspace(-1, 1, 100), 1)
---@param tag string
---@param values tycho.Value|tycho.Histogrammed
---@param step integer
function Writer:histogram(tag, values, step)
  local name, parts = "EventWriter:histogram", {}
  check_tag(name, tag)
  local source = values ---@type any
  if not is_histogram(source) then
    source = ty.HistogramObserver({ bins = TENSOR_BINS }):update(args.tensor(name, source))
  end
  local rows, has_channels = bars_of.of(name, source)
  local ranges = source.kind == "HistogramObserver" and source.state or { lows = {}, highs = {} }
  for row, bars in ipairs(rows) do
    local own_tag = has_channels and tag .. "/" .. row or tag
    if #bars.counts > 0 then
      parts[#parts + 1] = histogram_value(own_tag, bars, ranges.lows[row], ranges.highs[row])
    end
    for _, key in ipairs({ "under", "over", "nan" }) do
      parts[#parts + 1] = bars[key] ~= 0 and scalar_value(own_tag .. "/" .. key, bars[key]) or nil
    end
  end
  summarize(self, name, step, table.concat(parts))
end

--- Closes the file. Each record is in it as soon as it is made, so this only releases the file.
---
---     ty.EventWriter("runs/first"):close()
function Writer:close()
  if self.file then
    self.file:close()
    self.file = nil
  end
end

--- Starts a new TensorBoard event file in a directory, which is made if need be.
---
---     local events = ty.EventWriter("runs/first")
---     events:scalar("loss", 0.5, 1)
---     events:close()
---@param directory string
---@return tycho.EventWriter
function M.EventWriter(directory)
  local name = "EventWriter"
  check_text(name, "the directory", directory)
  for stop in (directory .. "/"):gmatch("[^/]()/") do
    ffi.C.tycho_mkdir(directory:sub(1, stop - 1), FOR_ALL) -- a failure shows when the file is opened
  end
  for attempt = 1, math.huge do
    local path = ("%s/events.out.tfevents.%d.tycho.%04d"):format(directory, os.time(), attempt)
    local file, problem, code = io.open(path, ONLY_IF_NEW)
    if file then
      local self = setmetatable({ path = path, file = file }, Writer)
      append(self, name, event(records.bytes(3, "brain.Event:2")))
      return self
    elseif code ~= ALREADY_EXISTS then
      raise("%s: cannot create %s", name, errors.printable(problem --[[@as string]]))
    end
  end ---@diagnostic disable-line: missing-return
end

return M
