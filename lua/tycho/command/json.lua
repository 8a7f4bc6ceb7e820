--- Lua values as JSON. Jansson, which the executable links for safetensors, escapes the strings; it
--- would give every fraction 17 digits, so numbers are written here.
local ffi = require("ffi")
local spell = require("tycho.command.spell")
local terminal = require("tycho.terminal")
local ty = require("tycho")

ffi.cdef([[
void *json_stringn(const char *text, size_t length);
char *json_dumps(const void *json, size_t flags);
void json_delete(void *json);
void free(void *memory);
]])

local C = ffi.C

local M = {}

local ENSURE_ASCII, ENCODE_ANY = 0x40, 0x200

local function text(value)
  local json = C.json_stringn(value, #value)
  if json == nil then -- JSON cannot hold stray bytes
    return text(terminal.clean(value))
  end
  local bytes = C.json_dumps(json, ENSURE_ASCII + ENCODE_ANY)
  C.json_delete(json)
  assert(bytes ~= nil, "out of memory")
  local quoted = ffi.string(bytes)
  C.free(bytes)
  return quoted
end

local function number(value)
  if value ~= value then
    return "null"
  elseif math.abs(value) == math.huge then
    return value > 0 and '"Infinity"' or '"-Infinity"'
  elseif value % 1 == 0 and math.abs(value) <= 2 ^ 53 then
    return ("%d"):format(value)
  end
  return spell.exact(value)
end

local function encode(value)
  if type(value) == "string" then
    return text(value)
  elseif type(value) == "number" then
    return number(value)
  elseif type(value) == "boolean" then
    return tostring(value)
  elseif type(value) == "cdata" then
    local digits = tostring(value):match("-?%d+")
    return (ffi.istype("int64_t", value) or value < 2 ^ 63) and digits or text(digits)
  end
  local parts, is_list = {}, #value > 0 or not next(value)
  for i, item in ipairs(is_list and value or ty.names(value)) do
    parts[i] = is_list and encode(item) or ('"%s": %s'):format(item, encode(value[item]))
  end
  return (is_list and "[%s]" or "{%s}"):format(table.concat(parts, ", "))
end

--- A list of records, one to a line, in ASCII. NaN becomes null. An infinity, and an integer of 2^63
--- or more, becomes a string. Keys must be plain words.
---@param records table[]
---@return string
function M.encode(records)
  local lines = {}
  for i, record in ipairs(records) do
    lines[i] = "\n  " .. encode(record)
  end
  return "[" .. table.concat(lines, ",") .. "\n]"
end

return M
