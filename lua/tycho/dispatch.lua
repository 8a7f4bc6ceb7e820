--- The seam between the binding and tycho.graph. While a function is differentiated or traced, it
--- works on stand-ins for tensors, and every native call goes to the interceptor instead of C.
--- Stand-ins have a tensor's fields and methods, so code written with `ty` runs on them unchanged.
local errors = require("tycho.errors")
local ffi = require("ffi")

local M = {}

--- A stand-in is cdata, because a table cannot answer `#x`, `x < 0` or `x == 0`.
M.Traced = ffi.typeof("struct { const double _level; const int32_t _index; }")

local istype, Traced = ffi.istype, M.Traced

--- The innermost differentiation or tracing in progress, or false.
---@type tycho.Level|false
M.level = false

--- Set before shared arrays are filled, and cleared by whoever has used any. Whoever then finds it
--- clear was interrupted by a finaliser that used Tycho, and starts again.
M.undisturbed = false

--- Reads the flag, and clears it.
---@return boolean
function M.was_undisturbed()
  local was = M.undisturbed
  M.undisturbed = false
  return was
end

---@param value any
---@return boolean
function M.is_traced(value)
  return (istype(Traced, value))
end

--- Called with the native function's name and its arguments. Set by whatever makes stand-ins.
---@type fun(name: string, ...): ...
M.intercept = nil

--- Raises the error for a stand-in that is used outside its level.
---@return any never
function M.refuse_escaped()
  return errors.raise(
    "a value escaped from a function that was differentiated or traced; "
      .. "return it from there, or pass it to a custom_op as an argument"
  )
end

return M
