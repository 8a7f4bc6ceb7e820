--- Moves bytes between ranks. The MPI library is loaded at run time, so no build needs one. Open MPI
--- and the MPICH family each keep a stable binary interface: handles are addresses in the first and
--- fixed integers in the second.
local errors = require("tycho.errors")
local ffi = require("ffi")

local M = { rank = 0, size = 1 }

local FUNNELED, TAG = 1, 0
local LONGEST_MESSAGE = 2 ^ 30 -- MPI counts in 32 bits

local OPEN_MPI = { "libmpi.so.40" }
local MPICH = { "libmpich.so.12", "libmpi.so.12" }

--- The variables by which launchers make themselves known, and whether they give the job's size.
local LAUNCHERS = {
  { variable = "OMPI_COMM_WORLD_SIZE", is_size = true, libraries = OPEN_MPI },
  { variable = "PMI_SIZE", is_size = true, libraries = MPICH },
  { variable = "PMIX_RANK", libraries = { OPEN_MPI[1], unpack(MPICH) } },
  { variable = "PMI_RANK", libraries = MPICH },
}

local library, communicator, BYTE
local is_ours = false -- whether MPI was started here rather than by a host

-- The names are Tycho's own, so that a script's declarations of MPI do not clash.
local DECLARATIONS = [[
  int tycho_mpi_Initialized(int *) asm("MPI_Initialized");
  int tycho_mpi_Init_thread(void *, void *, int, int *) asm("MPI_Init_thread");
  int tycho_mpi_Finalize(void) asm("MPI_Finalize");
  int tycho_mpi_Error_string(int, char *, int *) asm("MPI_Error_string");
  int tycho_mpi_Comm_dup(HANDLE, HANDLE *) asm("MPI_Comm_dup");
  int tycho_mpi_Comm_set_errhandler(HANDLE, HANDLE) asm("MPI_Comm_set_errhandler");
  int tycho_mpi_Comm_rank(HANDLE, int *) asm("MPI_Comm_rank");
  int tycho_mpi_Comm_size(HANDLE, int *) asm("MPI_Comm_size");
  int tycho_mpi_Send(const void *, int, HANDLE, int, int, HANDLE) asm("MPI_Send");
  int tycho_mpi_Recv(void *, int, HANDLE, int, int, HANDLE, void *) asm("MPI_Recv");
  int tycho_mpi_Bcast(void *, int, HANDLE, int, HANDLE) asm("MPI_Bcast");
  int tycho_mpi_Allgather(const void *, int, HANDLE, void *, int, HANDLE, HANDLE)
    asm("MPI_Allgather");
]]

local function call(name, ...)
  local status = library["tycho_mpi_" .. name](...)
  if status ~= 0 then
    local text = ffi.new("char[1024]")
    library.tycho_mpi_Error_string(status, text, ffi.new("int[1]"))
    errors.raise("mpi: MPI_%s failed: %s", name, errors.printable(ffi.string(text)))
  end
end

local function load_first(names)
  local problems = {}
  for i, name in ipairs(names) do
    local loaded, result = pcall(ffi.load, name, true) -- Open MPI's plugins need its symbols
    if loaded then
      return result
    end
    problems[i] = errors.printable(tostring(result))
  end
  local problem = "mpi: cannot load the MPI library (%s); TYCHO_MPI_LIBRARY can name it"
  return errors.raise(problem, table.concat(problems, "; "))
end

--- The type of handles, then the handles of the world, of bytes, and of returning errors.
local function handles()
  ffi.cdef([[
    extern char tycho_ompi_world[1] asm("ompi_mpi_comm_world");
    extern char tycho_ompi_byte[1] asm("ompi_mpi_byte");
    extern char tycho_ompi_errors_return[1] asm("ompi_mpi_errors_return");
  ]])
  local is_open_mpi, world = pcall(function()
    return library.tycho_ompi_world
  end)
  if is_open_mpi then
    return "void *", world, library.tycho_ompi_byte, library.tycho_ompi_errors_return
  end
  return "int", 0x44000000, 0x4c00010d, 0x54000001
end

local function join(launcher)
  local chosen = os.getenv("TYCHO_MPI_LIBRARY")
  library = load_first(chosen and { chosen } or launcher.libraries)
  local handle, world, byte, errors_return = handles()
  ffi.cdef((DECLARATIONS:gsub("HANDLE", handle)))
  local answer, own = ffi.new("int[1]"), ffi.new(handle .. "[1]") ---@type any, any
  call("Initialized", answer)
  is_ours = answer[0] == 0
  if is_ours then
    call("Init_thread", nil, nil, FUNNELED, answer)
  end
  call("Comm_dup", world, own)
  communicator, BYTE = own[0], byte
  call("Comm_set_errhandler", communicator, errors_return)
  call("Comm_rank", communicator, answer)
  M.rank = answer[0]
  call("Comm_size", communicator, answer)
  M.size = answer[0]
end

--- Joins the job that a launcher started. Without one, this process is the only rank.
---@return boolean joined
function M.start()
  local found, expected = nil, tonumber(os.getenv("SLURM_STEP_NUM_TASKS") or "1")
  for _, launcher in ipairs(LAUNCHERS) do
    found = found or os.getenv(launcher.variable) and launcher
  end
  if found then
    join(found)
    expected = found.is_size and tonumber(os.getenv(found.variable) or "") or M.size
  end
  -- Otherwise each process would take itself for the whole job.
  if M.size ~= expected then
    local problem = "mpi: %s processes were started, but MPI sees %d; the launcher and the library "
    errors.raise(problem .. "must belong together", expected, M.size)
  end
  return communicator ~= nil
end

function M.stop()
  if is_ours then
    call("Finalize")
  end
end

--- Runs `move(address, bytes)` over memory, in pieces that MPI can count.
local function in_pieces(memory, bytes, move)
  for offset = 0, bytes - 1, LONGEST_MESSAGE do
    move(ffi.cast("char *", memory) + offset, math.min(bytes - offset, LONGEST_MESSAGE))
  end
  return memory -- keeps it alive
end

--- Moves the bytes at an address in one direction.
---@alias tycho.Link fun(memory: any, bytes: integer)

---@param rank integer
---@return tycho.Link
function M.to(rank)
  return function(memory, bytes)
    in_pieces(memory, bytes, function(address, count)
      call("Send", address, count, BYTE, rank, TAG, communicator)
    end)
  end
end

---@param rank integer
---@return tycho.Link
function M.from(rank)
  local status = ffi.new("int64_t[8]")
  return function(memory, bytes)
    in_pieces(memory, bytes, function(address, count)
      call("Recv", address, count, BYTE, rank, TAG, communicator, status)
    end)
  end
end

--- Sends on the root, and receives everywhere else.
---@param root integer
---@return tycho.Link
function M.everyone(root)
  return function(memory, bytes)
    in_pieces(memory, M.size > 1 and bytes or 0, function(address, count)
      call("Bcast", address, count, BYTE, root, communicator)
    end)
  end
end

--- Each rank's text, cut to less than `width` bytes, in the order of the ranks.
---@param text string
---@param width integer
---@return string[]
function M.gather(text, width)
  if M.size == 1 then
    return { text }
  end
  local own, all = ffi.new("char[?]", width), ffi.new("char[?]", width * M.size) ---@type any, any
  ffi.copy(own, text, math.min(#text, width - 1))
  call("Allgather", own, width, BYTE, all, width, BYTE, communicator)
  local texts = {}
  for rank = 0, M.size - 1 do
    texts[rank + 1] = ffi.string(all, width * M.size):match("^[^%z]*", rank * width + 1)
  end
  return texts
end

return M
