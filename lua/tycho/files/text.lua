--- Lists of strings as the C API passes them: a uint8 tensor in which a zero ends each string.
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")
local native = require("tycho.native")
local new_table = require("table.new")
local options = require("tycho.files.options")

local M = {}

local address = ffi.new("void *[1]")

--- Frees the tensor.
---@param packed tycho.Tensor
---@param rows integer How many strings there are.
---@return string[]
function M.unpack(packed, rows)
  native.expose(address, packed, false)
  local list, at, done = new_table(rows, 0), ffi.cast("const char *", address[0]), 0
  for row = 1, rows do
    local text = ffi.string(at + done)
    list[row], done = text, done + #text + 1
  end
  packed:free()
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
  local bytes = table.concat(list, "\0")
  return native.new(c.enums.TY_UINT8, 1, { #bytes + 1 }, bytes) -- a Lua string ends in a zero
end

return M
