--- Dtypes by name and by the C API's code.
local c = require("tycho.c")
local ffi = require("ffi")

local M = {}

---@type table<integer, tycho.Dtype>
M.name = {}

---@type table<string, integer>
M.code = {}

--- "bool", "int", "uint" or "float".
---@type table<string, string>
M.kind = {}

---@type table<string, integer>
M.bytes = {}

for code = 0, c.enums.TY_DTYPE_COUNT - 1 do
  local name = ffi.string(c.functions.dtype_name(code))
  M.name[code], M.code[name] = name, code
  M.kind[name] = name:match("float") or name:match("%a+")
  M.bytes[name] = (tonumber(name:match("%d+")) or 8) / 8
end

return M
