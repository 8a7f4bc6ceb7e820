--- Collective operations for a script that `mpirun` starts several times. Each begins by checking
--- that all ranks are making the same call, and a failure inside one is raised on every rank, so no
--- rank is left waiting.
local accumulator = require("tycho.stats.accumulator")
local args = require("tycho.args")
local effects = require("tycho.graph.effects")
local errors = require("tycho.errors")
local handles = require("tycho.handles")
local parcels = require("tycho.mpi.parcel")
local transport = require("tycho.mpi.transport")
local ty = require("tycho")

local raise, show = errors.raise, errors.show

---@class tycho.mpi
local M = {}

local FAILED, LONGEST_INTENT = "failed: ", 512
local is_over = false

--- Calls `prepare`, which says in words what this rank is about to do, and returns its other results
--- if all ranks say the same.
local function agree(name, prepare)
  if is_over then
    raise("%s: mpi.finalize has been called", name)
  end
  effects.note()
  local prepared, intent, first, second = pcall(prepare)
  local intents =
    transport.gather(prepared and intent or FAILED .. tostring(intent), LONGEST_INTENT)
  if not prepared then
    error(intent, 0)
  end
  local odd
  for place, theirs in ipairs(intents) do
    if theirs:sub(1, #FAILED) == FAILED then
      raise("%s: rank %d %s", name, place - 1, theirs)
    end
    odd = odd or theirs ~= intents[1] and place
  end
  if odd then
    raise("%s: rank 0 is at %s, but rank %d is at %s", name, intents[1], odd - 1, intents[odd])
  end
  return first, second
end

--- This process's number, from 0 as in MPI.
---@return integer
function M.rank()
  return transport.rank
end

--- The number of processes: 1 without a launcher.
---@return integer
function M.size()
  return transport.size
end

--- This rank's share of a list that is the same on all ranks: every `size`-th item.
---@generic T
---@param list T[]
---@return T[]
function M.shard(list)
  if type(list) ~= "table" then
    raise("mpi.shard: expected a list, got %s", show(list))
  elseif #list == 0 and type(next(list)) == "string" then
    raise("mpi.shard: expected a list, got a table with the key %s", show((next(list))))
  end
  local share = {}
  for i = transport.rank + 1, #list, transport.size do
    share[#share + 1] = list[i]
  end
  return share
end

--- Waits until every rank has come here.
function M.barrier()
  agree("mpi.barrier", function()
    return "barrier"
  end)
end

local function spread(name, parcel, root)
  if transport.rank == root then
    parcels.send(transport.everyone(root), parcel)
  else
    parcel = parcels.receive(transport.everyone(root))
  end
  return parcels.unpack(name, parcel)
end

local BROADCAST_OPTIONS = args.allow("root")

--- Gives every rank a copy of the value that rank `root` (0) passes: a tensor, an accumulator, a
--- number, a string, a boolean, or nested tables of those.
---@generic T
---@param value T
---@param opts { root: integer? }?
---@return T
function M.broadcast(value, opts)
  local name = "mpi.broadcast"
  local root, parcel = agree(name, function()
    local root = args.integer(name, "root", args.options(name, opts, BROADCAST_OPTIONS).root, 0, 0)
    if root >= transport.size then
      raise("%s: root must be a rank below %d, got %d", name, transport.size, root)
    end
    return "broadcast from rank " .. root,
      root,
      root == transport.rank and parcels.pack(name, value)
  end)
  return spread(name, parcel, root)
end

local ALLREDUCE = "mpi.allreduce"
local OPERATIONS = { sum = "add", prod = "mul", min = "minimum", max = "maximum" }

local function is_plain_table(value)
  return type(value) == "table" and not accumulator.is_accumulator(value)
end

local function describe(value)
  if ty.is_tensor(value) then
    return args.concrete(ALLREDUCE, value, "sent").dtype .. " " .. errors.shape(value.shape)
  end
  return accumulator.is_accumulator(value) and value.kind
    or args.is_scalar(value) and type(value) ~= "boolean" and "a number"
    or is_plain_table(value) and "a table"
    or raise("%s: cannot combine %s", ALLREDUCE, show(value))
end

--- So that one rank refuses what several would.
local function check_entries(value)
  for _, entry in pairs(is_plain_table(value) and value or {}) do
    describe(entry)
    check_entries(entry)
  end
end

--- Combines `theirs` into `ours`, which may be changed. A key that only one table has is kept.
local function combine(ours, theirs, operation)
  if type(ours) == "nil" then
    return theirs
  elseif describe(ours) ~= describe(theirs) then
    raise("%s: cannot combine %s with %s", ALLREDUCE, describe(ours), describe(theirs))
  elseif accumulator.is_accumulator(ours) then
    return ours:merge(theirs)
  elseif is_plain_table(ours) then
    for key, entry in pairs(theirs) do
      ours[key] = combine(ours[key], entry, operation)
    end
    return ours
  elseif handles.is_tensor(ours) then
    return ty[operation](ours, theirs)
  end
  return ty[operation](ty.tensor(ours), ty.tensor(theirs)):item()
end

--- A parcel of `{ value }`, or of `{ problem = }` once something has gone wrong.
local function join_parcels(ours, theirs, operation)
  local succeeded, result = pcall(function()
    local a, b = parcels.unpack(ALLREDUCE, ours), parcels.unpack(ALLREDUCE, theirs)
    if a.problem or b.problem then
      return a.problem and ours or theirs
    end
    return parcels.pack(ALLREDUCE, { combine(a[1], b[1], operation) })
  end)
  return succeeded and result or parcels.pack(ALLREDUCE, { problem = tostring(result) })
end

local ALLREDUCE_OPTIONS = args.allow("op")

--- Gives every rank the combination of all ranks' values: accumulators are merged, and tensors and
--- numbers are combined by `op`. Tables are combined key by key. The value is left as it is, and all
--- ranks get the same bits.
---@generic T
---@param value T
---@param opts { op: "sum"|"prod"|"min"|"max"? }?
---@return T
function M.allreduce(value, opts)
  local op, parcel = agree(ALLREDUCE, function()
    local given = args.options(ALLREDUCE, opts, ALLREDUCE_OPTIONS).op
    local op = args.choice(ALLREDUCE, "op", given, { "sum", "prod", "min", "max" })
    local intent = ("allreduce (%s) of %s"):format(op, describe(value))
    local packed = parcels.pack(ALLREDUCE, { value })
    check_entries(value)
    return intent, op, packed
  end)
  local rank, stride = transport.rank, 1
  while stride < transport.size and rank % (2 * stride) == 0 do
    if rank + stride < transport.size then
      parcel = join_parcels(parcel, parcels.receive(transport.from(rank + stride)), OPERATIONS[op])
    end
    stride = 2 * stride
  end
  if rank > 0 then
    parcels.send(transport.to(rank - stride), parcel)
  end
  local result = spread(ALLREDUCE, parcel, 0)
  if result.problem then
    error(result.problem, 0)
  end
  return result[1]
end

--- Leaves the job, once all ranks have come here. The `tycho` executable does it when a script
--- succeeds; under any other host, the script must.
function M.finalize()
  if not is_over then
    agree("mpi.finalize", function()
      return "the end of the script"
    end)
    is_over = true
    transport.stop()
  end
end

local state = package.loaded["tycho.state"]
if transport.start() and state then
  table.insert(state.on_success, M.finalize)
end

return M
