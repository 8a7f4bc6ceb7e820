-- Runs one case in Tycho: worker.lua ANSWERS HEAP_MIB PROLOGUE STATEMENTS EXPRESSION.
-- Saves the answers as ANSWERS1.npy, ... and prints their number. Then it reads numbers of calls,
-- and answers each with the seconds taken.
local ffi = require("ffi")
local ty = require("tycho")

local answers, heap_mib, prologue, statements, expression = unpack(arg)

ffi.cdef([[int bench_clock(int id, int64_t *time) __asm__("clock_gettime");]])
local CLOCK_MONOTONIC = 1
local time = ffi.new("int64_t[2]")

---@return number
local function now()
  ffi.C.bench_clock(CLOCK_MONOTONIC, time)
  return tonumber(time[0]) + tonumber(time[1]) * 1e-9
end

--- Appends the tensors and numbers in a result: lists in order, named parts in order of name.
---@param value any
---@param list any[]
---@return any[] list
local function flatten(value, list)
  if type(value) == "table" then
    local keys = {}
    for key in pairs(value) do
      keys[#keys + 1] = key
    end
    table.sort(keys, function(a, b)
      return type(a) == type(b) and a < b or type(a) < type(b)
    end)
    for _, key in ipairs(keys) do
      flatten(value[key], list)
    end
  elseif type(value) == "cdata" or type(value) == "number" then
    list[#list + 1] = value
  end
  return list
end

--- Writes the statements that store every tensor in a result shaped like `value`.
---@param value any
---@param name string How the loop refers to the value.
---@return string
local function store(value, name)
  if type(value) == "table" then
    local parts = {}
    for key, part in pairs(value) do
      local index = type(key) == "string" and ("[%q]"):format(key) or "[" .. key .. "]"
      parts[#parts + 1] = store(part, name .. index)
    end
    return table.concat(parts, " ")
  end
  -- A number is kept, or the compiler could drop the work behind it.
  return (type(value) == "cdata" and "ty.eval(%s)" or "_kept[1] = %s"):format(name)
end

--- Compiles a function of `_calls` that sees the case's inputs and set-up.
---@param body string
---@return function
local function compile(body)
  local source = "local ty, _kept = ...\n%s\nreturn function(_calls)\n%s\nend"
  return assert(load(source:format(prologue, body), "=case"))(ty, {})
end

--- Runs the case once and saves its answers.
---@return string loop The body of a function that repeats it.
---@return integer count How many answers were saved.
local function first_run()
  local results = { compile(statements .. "\nreturn " .. expression)() }
  local saved = flatten(results, {})
  for number, answer in ipairs(saved) do
    ty.save(answers .. number .. ".npy", type(answer) == "number" and ty.tensor(answer) or answer)
  end

  local names, stores = {}, {}
  for i, result in ipairs(results) do
    names[i] = "_result" .. i
    stores[i] = store(result, names[i])
  end
  local loop = "for _ = 1, _calls do\n%s\nlocal %s = %s\n%s\nend"
  return loop:format(statements, table.concat(names, ", "), expression, table.concat(stores, " ")),
    #saved
end

-- Small live tables, like a host's own data, which every collection has to walk.
local heap = {}
while collectgarbage("count") < tonumber(heap_mib) * 1024 do
  heap[#heap + 1] = { #heap, tostring(#heap) }
end

local loop, count = first_run()
local repeat_case = compile(loop)
collectgarbage()

io.stdout:setvbuf("line")
print(count)
for line in io.lines() do
  local start = now()
  repeat_case(tonumber(line))
  print(now() - start)
end
return heap
