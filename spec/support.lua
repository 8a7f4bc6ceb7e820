-- What specs share.
local assert = require("luassert")
local ty = require("tycho")

local M = {}

-- The path of the running tycho; spec/run.lua sets it.
M.executable = nil

M.INTEGERS = { "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64" }
M.FLOATS = { "float16", "bfloat16", "float32", "float64" }
M.DTYPES = { "bool", unpack(M.INTEGERS) }
for _, dtype in ipairs(M.FLOATS) do
  table.insert(M.DTYPES, dtype)
end

-- Either side of every vector width, of the size where deferral starts, and of a block.
M.LENGTHS =
  { 0, 1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 33, 63, 64, 65, 255, 257, 1023, 1024, 1025, 2500 }

-- The elements in row-major order, as one list.
function M.flat(x)
  return x:reshape({ -1 }):totable()
end

-- A tensor of the given shape whose i-th element in row-major order is fn(i).
function M.generate(shape, dtype, fn)
  local size, values = 1, {}
  for _, n in ipairs(shape) do
    size = size * n
  end
  for i = 1, size do
    values[i] = fn(i)
  end
  return ty.tensor(values, dtype):reshape(shape)
end

-- The same values as `x` in other arrangements of memory, by name.
function M.layouts(x)
  local doubled, every_other, backwards = {}, {}, {}
  for axis, n in ipairs(x.shape) do
    doubled[axis], every_other[axis], backwards[axis] = 2 * n, { nil, nil, 2 }, { nil, nil, -1 }
  end
  if x.ndim == 0 then
    return { contiguous = x:copy() }
  end
  return {
    contiguous = x:copy(),
    transposed = x:transpose():copy():transpose(),
    strided = ty.zeros(doubled, x.dtype)[every_other]:assign(x),
    reversed = ty.zeros_like(x)[backwards]:assign(x),
    deferred = x:astype(x.dtype),
  }
end

-- Asserts that two lists have equal elements, NaN equal to NaN, within a relative tolerance if given.
function M.assert_values(expected, actual, tolerance, context)
  assert.equal(#expected, #actual, context)
  for i, want in ipairs(expected) do
    local got = actual[i]
    local same = got == want or (got ~= got and want ~= want)
    if not same and not (tolerance and math.abs(got - want) / math.abs(want) <= tolerance) then
      error(
        ("%s: element %d is %s, not %s"):format(context or "values", i, M.exact(got), M.exact(want)),
        2
      )
    end
  end
end

function M.exact(value)
  return type(value) == "number" and ("%.17g"):format(value) or tostring(value)
end

-- Asserts that `fn` raises an error whose message contains `text`.
function M.assert_fails(text, fn, ...)
  local succeeded, message = pcall(fn, ...)
  assert.is_false(succeeded, "expected an error with: " .. text)
  assert.matches(text, message, 1, true)
end

local function call_then(undo, fn)
  local succeeded, result = xpcall(fn, debug.traceback)
  undo()
  if not succeeded then
    error(result, 0)
  end
  return result
end

-- Calls `fn` with a setting of the C context, such as "TY_THREADS" or "TY_DEFER", changed.
function M.with_setting(name, value, fn)
  local c, native = require("tycho.c"), require("tycho.native")
  local before = c.get(c.enums[name])
  native.set(c.enums[name], value)
  return call_then(function()
    native.set(c.enums[name], before)
  end, fn)
end

-- The functions of `ty`, and as "linalg.solve" those of its tables, in order.
function M.function_names()
  local names = {}
  for _, name in ipairs(require("tycho.host").exporter()) do
    local value = ty[name]
    names[#names + 1] = type(value) == "function" and name or nil
    for member, field in pairs(type(value) == "table" and value or {}) do
      names[#names + 1] = type(field) == "function" and name .. "." .. member or nil
    end
  end
  table.sort(names)
  return names
end

function M.quote(word)
  return "'" .. word:gsub("'", [['\'']]) .. "'"
end

function M.read_file(path)
  local file = assert(io.open(path, "rb"))
  local contents = file:read("*a")
  file:close()
  return contents
end

function M.write_file(path, contents)
  local file = assert(io.open(path, "wb"))
  assert(file:write(contents))
  assert(file:close())
  return path
end

-- Runs a shell command, in which `tycho` is the running executable. Gives its exit code, standard
-- output and standard error.
function M.shell(command)
  local output, messages = os.tmpname(), os.tmpname()
  local script =
    'PATH="$(dirname "$(realpath "$(command -v %s)")"):$PATH"; (%s) </dev/null >%s 2>%s; echo $?'
  local pipe = assert(io.popen(script:format(M.quote(M.executable), command, output, messages)))
  local code = pipe:read("*n")
  pipe:close()
  local printed, complained = M.read_file(output), M.read_file(messages)
  os.remove(output)
  os.remove(messages)
  return code, printed, complained
end

-- A new directory that is removed when the current test ends; pass busted's `finally`.
function M.scratch_directory(finally)
  local _, path = M.shell("mktemp -d")
  path = path:gsub("\n$", "")
  finally(function()
    os.execute("rm -rf " .. M.quote(path))
  end)
  return path
end

return M
