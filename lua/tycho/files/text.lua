--- Lists of strings as the C API passes them: a uint8 tensor in which a zero ends each string.
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")
local native = require("tycho.native")
local new_table = require("table.new")
local options = require("tycho.files.options")

local M = {}

--- Frees the tensor.
---@param packed tycho.Tensor
---@param rows integer How many strings there are.
---@return string[]
function M.unpack(packed, rows)
  local size, list, at = packed.size, new_table(rows, 0), 0
  local bytes = ffi.new("char[?]", size)
  native.read(bytes, c.enums.TY_UINT8, packed)
  packed:free()
  for row = 1, rows do
    local text = ffi.string(bytes + at)
    list[row], at = text, at + #text + 1
  end
  -- Using the buffer keeps it alive through the loop.
  assert(size == 0 or bytes[size - 1] == 0)
  return list
end

---@param name string
---@param column string
---@param list any[]
---@return tycho.Tensor
function M.pack(name, column, list)
  local what = "each cell of " .. errors.show(column)
  for i = 1, table.maxn(list) do
    options.text(name, what, list[i])
  end
  local bytes = table.concat(list, "\0") .. "\0"
  return native.new(c.enums.TY_UINT8, 1, { #bytes }, bytes)
end

return M
