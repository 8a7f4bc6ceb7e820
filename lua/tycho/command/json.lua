--- Lua values as JSON, through Jansson, which the executable links for safetensors.
local ffi = require("ffi")
local terminal = require("tycho.terminal")

ffi.cdef([[
void *json_object(void);
void *json_array(void);
void *json_stringn(const char *text, size_t length);
void *json_integer(long long value);
void *json_real(double value);
void *json_true(void);
void *json_false(void);
void *json_null(void);
int json_object_set_new(void *object, const char *key, void *value);
int json_array_append_new(void *array, void *value);
char *json_dumps(const void *json, size_t flags);
void json_delete(void *json);
void free(void *memory);
]])

local C = ffi.C

local M = {}

local ENSURE_ASCII, SORT_KEYS = 0x40, 0x80

local function text(value)
  local json = C.json_stringn(value, #value)
  return json ~= nil and json or text(terminal.clean(value)) -- JSON cannot hold stray bytes
end

local function number(value)
  if value ~= value then
    return C.json_null()
  elseif math.abs(value) == math.huge then
    return text(value > 0 and "Infinity" or "-Infinity")
  end
  return value % 1 == 0 and math.abs(value) <= 2 ^ 53 and C.json_integer(value)
    or C.json_real(value)
end

local function convert(value)
  if type(value) == "string" then
    return text(value)
  elseif type(value) == "number" then
    return number(value)
  elseif type(value) == "boolean" then
    return value and C.json_true() or C.json_false()
  elseif type(value) == "cdata" then
    local fits = ffi.istype("int64_t", value) or value < 2 ^ 63
    return fits and C.json_integer(value) or text(tostring(value):match("%d+"))
  elseif #value > 0 or not next(value) then
    local array = C.json_array()
    for _, item in ipairs(value) do
      C.json_array_append_new(array, convert(item))
    end
    return array
  end
  local object = C.json_object()
  for key, item in pairs(value) do
    C.json_object_set_new(object, key, convert(item))
  end
  return object
end

--- A list of records, one to a line, in ASCII. NaN becomes null. An infinity, and an integer of 2^63
--- or more, becomes a string.
---@param records table[]
---@return string
function M.encode(records)
  local lines = {}
  for i, record in ipairs(records) do
    local json = convert(record)
    local line = C.json_dumps(json, ENSURE_ASCII + SORT_KEYS)
    assert(line ~= nil, "out of memory")
    lines[i] = "\n  " .. ffi.string(line)
    C.free(line)
    C.json_delete(json)
  end
  return "[" .. table.concat(lines, ",") .. "\n]"
end

return M
