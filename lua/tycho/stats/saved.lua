--- The stored form of accumulators: named tensors, and settings as strings. Nothing in it is trusted.
local errors = require("tycho.errors")
local handles = require("tycho.handles")

local show = errors.show

local M = {}

local VERSION_KEY, VERSION = "tycho.version", 1

--- Counts stay far enough below 2^63 that adding to them cannot wrap.
local MOST_VALUES = 2 ^ 62

--- The format version and the settings, as strings.
---@param options string[]
---@param settings table<string, any>
---@param metadata table<string, string> What to add them to.
---@return table<string, string>
function M.metadata(options, settings, metadata)
  metadata[VERSION_KEY] = tostring(VERSION)
  for _, option in ipairs(options) do
    local value = settings[option]
    metadata["tycho." .. option] = type(value) == "number" and ("%.17g"):format(value)
      or value
      or "none"
  end
  return metadata
end

---@class tycho.Saved
---@field name string Starts each message.
---@field tensors table<string, any>
---@field metadata table<string, string>
local Saved = {}
Saved.__index = Saved

--- Refuses a format that this version does not know.
---@param kind string
---@param tensors table<string, any>
---@param metadata table<string, string>
---@param where string
---@return tycho.Saved
function M.open(kind, tensors, metadata, where)
  local saved = setmetatable({ tensors = tensors, metadata = metadata }, Saved)
  saved.name = ("%s: the %s is damaged"):format(where, kind)
  local version = tonumber(saved:text("version"):match("^[1-9]%d*$"))
  saved:check(version, "its format version is %s", show(metadata[VERSION_KEY]))
  if version > VERSION then
    local problem = "%s: the %s has format version %s, and this Tycho reads up to version %d"
    errors.raise(problem, where, kind, version, VERSION)
  end
  return saved
end

---@param holds any
---@param problem string
---@param ... any
function Saved:check(holds, problem, ...)
  if not holds then
    errors.raise("%s: %s", self.name, problem:format(...))
  end
end

---@param option string
---@return string
function Saved:text(option)
  local text = self.metadata["tycho." .. option]
  self:check(type(text) == "string", "the metadata tycho.%s is missing", option)
  return text
end

--- Numeric settings, as options for the constructor to check.
---@param options string[]
---@return table<string, any>
function Saved:options(options)
  local opts = {}
  for _, option in ipairs(options) do
    local text = self:text(option)
    if text ~= "none" or option ~= "channel_axis" then
      opts[option] = tonumber(text) or text
    end
  end
  return opts
end

--- A copy of a tensor, which must have this dtype and shape. A size of -1 accepts any.
---@param key string
---@param dtype tycho.Dtype
---@param shape integer[]
---@return tycho.Tensor
function Saved:tensor(key, dtype, shape)
  local x = self.tensors[key]
  self:check(handles.is_tensor(x), "the tensor '%s' is missing", key)
  local sizes, fits = x.shape, x.dtype == dtype and x.ndim == #shape
  for axis, size in ipairs(shape) do
    fits = fits and (size == -1 or size == sizes[axis])
  end
  local wanted = errors.shape(shape):gsub("%-1", "any")
  self:check(fits, "'%s' is %s %s, not %s %s", key, x.dtype, errors.shape(sizes), dtype, wanted)
  return x:copy()
end

--- The same for int64 counts.
---@param key string
---@param shape integer[]
---@return tycho.Tensor
function Saved:counts(key, shape)
  local counts = self:tensor(key, "int64", shape)
  self:check(not counts:lt(0):any():item(), "'%s' holds a negative count", key)
  self:check(counts:astype("float64"):sum():item() <= MOST_VALUES, "'%s' counts too much", key)
  return counts
end

return M
