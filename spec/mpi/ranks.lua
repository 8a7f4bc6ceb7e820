-- What each rank of mpi_spec.lua runs: ranks.lua RESULT FILE...
local mpi = require("tycho.mpi")
local ty = require("tycho")

local rank, size = mpi.rank(), mpi.size()

local own = {
  observer = ty.HistogramObserver(),
  channels = ty.HistogramObserver({ bins = 64, channel_axis = 2 }),
  sketch = ty.QuantileSketch(),
  fixed = ty.AccumulateHistogram({ num_buckets = 10 }),
  histogram = ty.Histogram({ kind = "logarithmic", bins = 30, range = { 1e-15, 1e15 } }),
  moments = ty.Moments(),
}
for _, path in ipairs(mpi.shard({ select(2, ...) })) do
  for _, accumulator in pairs(own) do
    accumulator:update(ty.load(path))
  end
end
local before, all = own.moments:count(), mpi.allreduce(own)
assert(own.moments:count() == before)
assert(mpi.broadcast(all.moments:kurtosis()) == all.moments:kurtosis())
local counts = { moments = ty.tensor({ all.moments:count(), all.moments:min() }) }
all.moments = nil
for name, accumulator in pairs(all) do
  counts[name], counts[name .. " edges"] = accumulator:histogram()
end
if rank == size - 1 then
  ty.save((...), counts)
end

for _, dtype in ipairs({ "uint8", "int64", "float16", "float64" }) do
  local x = ty.full({ 300, 2 }, rank + 1, dtype):transpose()
  local total = mpi.allreduce(x)
  assert(total.dtype == dtype and #total == 2 and total:eq(size * (size + 1) / 2):all():item())
  assert(mpi.allreduce(x, { op = "max" })[{ 2, 300 }] == size and x[{ 1, 1 }] == rank + 1)
end
assert(
  mpi.allreduce(2, { op = "prod" }) == 2 ^ size and mpi.allreduce(-rank, { op = "min" }) == 1 - size
)
assert(mpi.allreduce(ty.zeros({ 0, 3 })).shape[2] == 3)
assert(#mpi.allreduce({ [rank + 1] = rank }) == size)

local sent = rank == size - 1 and { "a\0b", { x = ty.arange(100000), big = 2LL ^ 60 + 1 } }
  or nil
local got = mpi.broadcast(sent, { root = size - 1 })
assert(got[1] == "a\0b" and got[2].x[-1] == 99999 and got[2].big == 2LL ^ 60 + 1)
assert(mpi.broadcast(nil) == nil and mpi.broadcast(false) == false)

local own_number = { rank }
local compiled = ty.compile(function(x)
  return x + mpi.allreduce(own_number[1])
end)
compiled(ty.tensor(0))
own_number[1] = rank == 0 and 100 or rank -- the other ranks must join the next call too
assert(compiled(ty.tensor(0)):item() == 100 + size * (size - 1) / 2)
assert(not pcall(mpi.allreduce, { name = "text" }) and not pcall(mpi.shard, { name = "text" }))

-- A failed call fails on every rank, and the next one works.
local function fails(text, call, value)
  local succeeded, message = pcall(call, value)
  assert(size == 1 or not succeeded and message:find(text, 1, true), message)
end
local is_last = rank == size - 1
fails("bins is 8 here and 9", mpi.allreduce, ty.HistogramObserver({ bins = is_last and 9 or 8 }))
fails("is at allreduce (sum) of float64 [2]", mpi.allreduce, ty.zeros({ is_last and 2 or 1 }))
fails("cannot combine float64 [1] with", mpi.allreduce, { ty.zeros({ is_last and 2 or 1 }) })
fails("cannot send a function", mpi.allreduce, { is_last and print or 1 })
fails("is at barrier", is_last and mpi.barrier or mpi.broadcast)
mpi.barrier()
if rank == 0 then
  os.exit(0) -- the others end by returning
end
