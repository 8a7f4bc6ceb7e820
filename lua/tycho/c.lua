--- The C API as it is: `c.functions.get` is `ty_get`, and `c.enums.TY_OK` its constant. Most code
--- wants tycho.native instead.
local ffi = require("ffi")
local host = require("tycho.host")

ffi.cdef(host.types)
ffi.cdef([[
typedef struct { /* as in runtime/host/slots.h */
  ty_context *context; ty_tensor **handles; double *births; int32_t *order;
  int32_t capacity, used; double clock, collect_above; ty_tensor *result[1];
  ty_tensor *unclaimed[8]; uint32_t unclaimed_count;
} ty_binding;]])

local M = {}

---@type table<string, integer>
M.enums = ffi.C --[[@as table]]

--- Functions are reached by address, so the host need not export them.
---@type table<string, function>
M.functions = setmetatable({}, {
  __index = function(functions, name)
    local address, result, parameters = host.find_function(name)
    assert(address, "the C API has no function ty_" .. name)
    functions[name] = ffi.cast(result .. "(*)(" .. parameters .. ")", address)
    return functions[name]
  end,
})

---@type any
M.binding = ffi.cast("ty_binding *", host.binding)

---@type ffi.cdata*
M.context = M.binding.context

--- The value of a `ty_setting`.
---@param setting integer
---@return integer
function M.get(setting)
  return tonumber(M.functions.get(M.context, setting)) --[[@as integer]]
end

return M
