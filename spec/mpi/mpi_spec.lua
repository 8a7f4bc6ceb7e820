local stats = require("spec.stats.support")
local support = require("spec.support")
local ty = require("tycho")

-- Real ranks, on the loopback interface alone. The MPI libraries leak memory at exit.
local START = 'ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0" OMP_NUM_THREADS=1 '
local LAUNCHERS = {
  ["Open MPI"] = START
    .. "timeout 120 mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none"
    .. " --host localhost:4 --mca plm isolated --mca pml ob1 --mca btl self,tcp"
    .. " --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1"
    .. " --mca odls_base_sigkill_timeout 0",
  MPICH = START
    .. "UCX_TLS=self,sm timeout 120 mpirun.mpich -launcher fork -hosts 127.0.0.1"
    .. " -localhost 127.0.0.1",
}

local function contents(path)
  local named = ty.load(path)
  for name, x in pairs(named) do
    named[name] = support.flat(x)
  end
  return named
end

local function run(launcher, result, files)
  local command = ("%s tycho spec/mpi/ranks.lua %s %s"):format(launcher, result, files)
  local status, _, complaint = support.shell(command)
  assert.equal(0, status, complaint)
  return contents(result)
end

for name, launcher in pairs(LAUNCHERS) do
  describe("tycho.mpi under " .. name, function()
    it("gives the counts of one process, and combines tensors and tables", function()
      local folder = support.scratch_directory(finally)
      for i, x in ipairs(stats.batches(3)) do
        ty.save(("%s/%d.npy"):format(folder, i), x)
      end
      local alone = run("", folder .. "/alone.npz", folder .. "/*.npy")
      assert.is_true(ty.sum(alone.observer):item() > 1000)
      local ranks = name == "MPICH" and " -n 3" or " -n 4"
      assert.same(alone, run(launcher .. ranks, folder .. "/ranks.npz", folder .. "/*.npy"))
    end)

    local function assert_ends(message, on_rank_1)
      local code =
        "local mpi = require('tycho.mpi') if mpi.rank() == 1 then %s end mpi.allreduce(1)"
      local command = launcher .. " -n 2 tycho -e " .. support.quote(code:format(on_rank_1))
      local status, _, complaint = support.shell(command)
      assert.is_true(status ~= 0 and status ~= 124, complaint) -- 124 is the time limit
      assert.matches(message, complaint, 1, true)
    end

    it("ends the job with the message of the rank that fails", function()
      assert_ends("(command line):1: shard 7 is bad", "error('shard 7 is bad')")
    end)

    it("ends the job when a rank returns early", function()
      assert_ends("rank 1 is at the end of the script", "return")
    end)
  end)
end

describe("tycho.mpi", function()
  local function assert_refused(message, variables)
    local status, _, complaint = support.shell(variables .. " tycho -e 'require(\"tycho.mpi\")'")
    assert.equal(1, status)
    assert.matches(message, complaint, 1, true)
  end

  it("does not take one process of many for the whole job", function()
    assert_refused("cannot load the MPI library", "PMI_SIZE=2 TYCHO_MPI_LIBRARY=./missing.so")
    assert_refused("4 processes were started, but MPI sees 1", "SLURM_STEP_NUM_TASKS=4")
  end)
end)
