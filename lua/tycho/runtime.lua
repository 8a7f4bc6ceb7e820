--- Threads, memory and facts about this build.
local args = require("tycho.args")
local c = require("tycho.c")
local dispatch = require("tycho.dispatch")
local errors = require("tycho.errors")
local ffi = require("ffi")
local handles = require("tycho.handles")
local native = require("tycho.native")

local C = c.enums

---@class tycho
local M = {}

local ISAS = { "baseline", "avx2", "avx512" }

--- Sets the most threads that an operation uses. Results do not depend on it.
---
---     ty.set_threads(1)
---@param n integer
function M.set_threads(n)
  n = args.integer("set_threads", "the count", n)
  local most = require("tycho.host").most_threads
  if most and n > most then
    errors.raise("set_threads: %d is more than the %d that this script was given", n, most)
  end
  native.set(C.TY_THREADS, n)
end

---@class tycho.Info
---@field version string
---@field threads integer
---@field isa string The kernel set in use.
---@field isas string[] The kernel sets that this processor can run.
---@field defer boolean Whether large elementwise results are deferred.
---@field luajit string
---@field blas string? OpenBLAS's version and kernels, once something has needed it.

--- The version, the thread count and the kernel set in use.
---
---     ty.info().isa
---@return tycho.Info
function M.info()
  local blas = c.functions.blas_info()
  return {
    version = ffi.string(c.functions.version()),
    threads = c.get(C.TY_THREADS),
    isa = ISAS[c.get(C.TY_KERNEL_SET) + 1],
    isas = { unpack(ISAS, 1, c.get(C.TY_BEST_KERNEL_SET) + 1) },
    defer = c.get(C.TY_DEFER) == 1,
    luajit = jit.version,
    blas = blas ~= nil and ffi.string(blas) or nil,
  }
end

--- Bytes in use. `live` is held by tensors, including garbage not yet collected unless `collect` is
--- set; `peak` is the most that it has been; `cached` is kept for reuse; `lua` is Lua's own heap.
---
---     ty.memory()
---@param opts { collect: boolean? }?
---@return { live: integer, peak: integer, cached: integer, lua: integer }
function M.memory(opts)
  opts = args.options("memory", opts, args.allow("collect"))
  if args.boolean("memory", "collect", opts.collect) then
    handles.collect()
  end
  return {
    live = c.get(C.TY_LIVE_BYTES),
    peak = c.get(C.TY_PEAK_BYTES),
    cached = c.get(C.TY_CACHED_BYTES),
    lua = collectgarbage("count") * 1024,
  }
end

local function own_tensor(name, x)
  if not handles.is_tensor(x) then
    errors.raise("%s: expected a tensor, got %s", name, errors.show(x))
  end
  return x
end

--- Releases a tensor now instead of at the next collection. Using it afterwards is an error; its
--- views, and results computed from it, stay valid.
---
---     local x = ty.zeros({ 1000, 1000 })
---     x:free()
---@param x tycho.Tensor
function M.free(x)
  if not dispatch.level then
    handles.free(own_tensor("free", x))
  end
end

--- Exempts a tensor from every `ty.scope`, and returns it.
---
---     local kept
---     ty.scope(function() kept = ty.keep(ty.ones({ 2 }) * 3) end)
---     kept
---@param x tycho.Tensor
---@return tycho.Tensor
function M.keep(x)
  if not dispatch.is_traced(x) then
    handles.keep(own_tensor("keep", x))
  end
  return x
end

--- The tensors and tables that `root` holds at any depth, as a set.
local function reachable(root)
  local seen, waiting = {}, { root }
  local function visit(value)
    if (type(value) == "table" or handles.is_tensor(value)) and not seen[value] then
      seen[value] = true
      waiting[#waiting + 1] = type(value) == "table" and value or nil
    end
  end
  while #waiting > 0 do
    for key, value in next, table.remove(waiting) do
      visit(key)
      visit(value)
    end
  end
  return seen
end

local function leave_scope(moment, succeeded, ...)
  handles.free_since(moment, reachable({ ... }))
  if not succeeded then
    error((...), 0)
  end
  return ...
end

--- Calls `fn`, then frees every tensor made meanwhile except those that it returns, also inside
--- tables, and those given to `ty.keep`. `fn` should not yield.
---
---     local total = ty.scope(function()
---       return (ty.arange(1000) * 2):sum()
---     end)
---@param fn function
---@param ... any Arguments for `fn`.
---@return any ...
function M.scope(fn, ...)
  if type(fn) ~= "function" then
    errors.raise("scope: expected a function, got %s", errors.show(fn))
  elseif dispatch.level then -- a derivative or a graph may need what `fn` makes
    return fn(...)
  end
  return leave_scope(handles.now(), pcall(fn, ...))
end

return M
