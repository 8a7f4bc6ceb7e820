--- Who owns a C tensor. A Lua tensor holds only a slot number, so scripts can reach no pointer. A
--- weak table notices which slots have lost their owner, and sweeps release those in batches: far
--- cheaper than a finaliser each, and never under a running C call.
local c = require("tycho.c")
local ffi = require("ffi")
local host = require("tycho.host")
local new_table = require("table.new")

local C, context, binding = c.enums, c.context, c.binding
local release = c.functions.release
local claim_slot = ffi.cast("int32_t (*)(ty_binding *, ty_tensor *)", host.claim_slot) ---@type any
local empty_slot = ffi.cast("void (*)(ty_binding *, int32_t)", host.empty_slot) ---@type any

local MIB = 2 ^ 20

-- What a collection must pay for: bytes of results for each byte that it walks, and small tensors.
local GARBAGE_PER_HEAP_BYTE = 10
local SECONDS_PER_SLOT = 5e-9

local M = {}

M.Tensor = ffi.typeof("struct { const int32_t _slot; }")
local Tensor = M.Tensor

local WEAK = { __mode = "v" }
-- By slot: its tensor, nil once that is collected, or true while the slot is free or being claimed.
local owners = {} ---@type table<integer, any>
local handles, births, order ---@type any, any, any the arrays of runtime/host/slots.h
local capacity, is_tidying = 0, false
local seconds_per_heap_byte = 2e-10 -- of a collection

-- The state's closing reads the last, and code that a finaliser interrupted may read an older one.
host.handle_arrays = {}

local function grow()
  local larger = math.max(2 * capacity, 1024)
  local new = {
    owners = setmetatable(new_table(larger, 0), WEAK),
    handles = ffi.new("ty_tensor *[?]", larger),
    births = ffi.new("double[?]", larger),
    order = ffi.new("int32_t[?]", larger),
  }
  if larger <= capacity then -- a finaliser got here first
    return
  end
  ffi.copy(new.handles, handles, 8 * capacity)
  ffi.copy(new.births, births, 8 * capacity)
  for slot = 0, capacity - 1 do
    new.owners[slot], new.order[slot] = owners[slot], order[slot]
  end
  for slot = capacity, larger - 1 do
    new.owners[slot], new.order[slot] = true, slot
  end
  table.insert(host.handle_arrays, new.handles)
  capacity, owners, handles, births, order = larger, new.owners, new.handles, new.births, new.order
  binding.capacity, binding.handles, binding.births, binding.order = larger, handles, births, order
end

local function sweep()
  local kept = 0
  for i = 0, binding.used - 1 do
    local slot = order[i]
    if owners[slot] then
      order[i], order[kept] = order[kept], slot
      kept = kept + 1
    else
      empty_slot(binding, slot)
      owners[slot] = true
    end
  end
  binding.used = kept
end

--- The bytes that a collection has to walk. The slot arrays are not among them.
local function heap_bytes()
  return collectgarbage("count") * 1024 - 36 * capacity
end

local function collection_seconds()
  return seconds_per_heap_byte * heap_bytes()
end

--- Allows as much garbage as makes collections a small share of the time spent on writing it. More
--- would only push reused buffers out of the processor's caches.
local function plan_next_collection()
  local heap = heap_bytes()
  local allowance = math.min(GARBAGE_PER_HEAP_BYTE * heap + MIB, 2 * heap + 24 * MIB)
  binding.collect_above = 1.125 * c.get(C.TY_HELD_BYTES) + allowance
  c.functions.set(context, C.TY_CACHE_SLACK, 2 * heap + 32 * MIB)
end

---@param ... any Arguments for `collectgarbage`.
local function collect(...)
  local start = host.seconds()
  collectgarbage(...)
  local measured = (host.seconds() - start) / heap_bytes()
  -- A busy machine slows collections too. Only a large and lasting rise is a change in the heap.
  local most = measured > 4 * seconds_per_heap_byte and 1.25 or 1
  seconds_per_heap_byte = math.min(measured, most * seconds_per_heap_byte)
  sweep()
  c.functions.eval(context, nil) -- only saves memory, so a failure changes nothing
  plan_next_collection()
end

--- Releases every tensor that Lua can no longer reach, and what only those kept alive.
function M.collect()
  collect("collect")
end

--- Takes the collector to the end of its cycle, which spares a full collection's extra sweep. A
--- cycle that was already under way may keep some garbage until the next.
local function finish_cycle()
  collect("step", 2 ^ 30)
end

--- The last resort: compiled traces keep their constants alive, and LuaJIT's own buffers only halve
--- in each collection.
function M.collect_thoroughly()
  jit.flush()
  repeat
    local before = collectgarbage("count")
    M.collect()
  until collectgarbage("count") > before - 16
end

--- Whether a table of this many slots pays for a collection each time that it fills.
local function pays(slots)
  return 128 * slots > heap_bytes() or collection_seconds() < slots * SECONDS_PER_SLOT
end

--- Few slots keep small tensors in the processor's cache, so the table grows only until there are
--- enough to pay for a collection. The last steps are judged after one, or garbage would count.
local function make_room()
  sweep()
  if binding.used <= capacity / 2 then
    return
  elseif pays(4 * capacity) then
    finish_cycle()
  end
  if binding.used > capacity / 2 or not pays(capacity) then
    grow()
  end
end

--- For a finaliser that runs during `tidy`: another collection would run the next finaliser inside it.
local function tidy_without_collecting()
  sweep()
  plan_next_collection()
  if binding.used > capacity / 2 then
    grow()
  end
end

local function tidy()
  local limit = binding.collect_above
  if c.get(C.TY_HELD_BYTES) > limit then
    finish_cycle()
    if binding.collect_above > 1.25 * limit then -- only data that is certainly live may raise it
      M.collect()
    end
  end
  if binding.used == capacity then
    make_room()
  end
end

---@param handle ffi.cdata*
---@return integer slot
local function tidy_and_claim(handle)
  local slot
  local is_nested = is_tidying
  repeat -- a finaliser may make tensors
    is_tidying = true
    local tidied, problem = pcall(is_nested and tidy_without_collecting or tidy)
    is_tidying = is_nested
    if not tidied then
      release(handle)
      error(problem, 0)
    end
    slot = claim_slot(binding, handle)
  until slot >= 0
  return slot
end
-- Left to the interpreter, this rare path cannot use up the side traces of every caller.
jit.off(tidy_and_claim)

--- The tensor for a slot that was just claimed.
---@param slot integer
---@return tycho.Tensor
local function own(slot)
  local x = Tensor(slot)
  owners[slot] = x
  return x --[[@as tycho.Tensor]]
end
M.own = own

--- Gives a new C reference to Lua.
---@param handle ffi.cdata*
---@return tycho.Tensor
function M.adopt(handle)
  local slot = claim_slot(binding, handle)
  return (own(slot >= 0 and slot or tidy_and_claim(handle)))
end

---@param value any
---@return boolean
function M.is_tensor(value)
  return (ffi.istype(Tensor, value))
end

--- The C tensor behind `x`; NULL once freed. It is valid only until the next tensor is made, since
--- compiled code may drop `x` early.
---@param x tycho.Tensor
---@return ffi.cdata*
function M.of(x)
  return handles[x._slot]
end

---@param x tycho.Tensor
function M.free(x)
  empty_slot(binding, x._slot)
end

--- Exempts a tensor from `free_since`.
---@param x tycho.Tensor
function M.keep(x)
  births[x._slot] = -math.abs(births[x._slot])
end

--- A moment to give to `free_since`.
---@return number
function M.now()
  return binding.clock
end

--- Frees the tensors made after `moment`, except the keys of `spared`.
---@param moment number
---@param spared table<tycho.Tensor, true>
function M.free_since(moment, spared)
  for i = binding.used - 1, 0, -1 do
    local slot = order[i]
    if math.abs(births[slot]) <= moment then
      break
    elseif births[slot] > 0 and not spared[owners[slot]] then
      empty_slot(binding, slot)
    end
  end
end

grow()
plan_next_collection()

return M
