--- Values that stand in for tensors while a function is differentiated or traced. They have a
--- tensor's fields and methods, so code written with `ty` and tycho.native works on them unchanged:
--- a native call that receives one goes to the interceptor instead of C.
local M = {}

--- The metatable of every stand-in. tycho.graph fills it in.
M.Traced = {}

---@param value any
---@return boolean
function M.is_traced(value)
  return type(value) == "table" and getmetatable(value) == M.Traced
end

--- Called with the native function's name and its arguments. Set by whatever makes stand-ins.
---@type fun(name: string, ...): ...
M.intercept = nil

return M
