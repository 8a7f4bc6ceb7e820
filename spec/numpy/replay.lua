-- Replays what generate.py recorded of NumPy, and compares element by element in plain Lua.
local ffi = require("ffi")
local support = require("spec.support")
local ty = require("tycho")

local show = support.exact

local replay = {}

local LAYOUTS = { "contiguous", "transposed", "strided", "reversed", "deferred" }
local EPSILON = { float16 = 2 ^ -10, float32 = 2 ^ -23, float64 = 2 ^ -52 }
local SMALLEST_NORMAL = { float16 = 2 ^ -14, float32 = 2 ^ -126, float64 = 2 ^ -1022 }

--- Gives a case file's cases, with the array elements that they refer to in `elements`.
function replay.generate(path)
  local python = os.getenv("TYCHO_PYTHON") or "python3"
  local command = ("%s spec/numpy/generate.py %s"):format(
    support.quote(python),
    support.quote(path)
  )
  local pipe = assert(io.popen(command))
  local index, elements = pipe:read("*l"), pipe:read("*a")
  pipe:close()
  assert(index, "no cases from " .. command .. "; TYCHO_PYTHON must name a Python with NumPy 2")
  local recording = assert(load(index))()
  recording.elements = elements
  return recording
end

local function values_of(array, elements)
  if array.values then
    return array.values
  end
  local ctype = EPSILON[array.dtype] and "const double *"
    or array.dtype:find("^u") and "const uint64_t *"
    or "const int64_t *"
  local data = ffi.cast(ctype, elements) + array.offset
  local size, values = 1, {}
  for _, length in ipairs(array.shape) do
    size = size * length
  end
  for i = 1, size do
    local value = data[i - 1]
    if array.dtype == "bool" then
      value = value ~= 0
    elseif math.abs(tonumber(value)) < 2 ^ 53 then
      value = tonumber(value)
    end
    values[i] = value
  end
  array.values = values
  return values
end

local function agree(actual, expected, dtype, case)
  if type(actual) == "boolean" or type(expected) == "boolean" or not EPSILON[dtype] then
    return actual == expected
  elseif actual == expected then
    return not case.signed_zero or 1 / actual == 1 / expected
  elseif actual ~= actual or expected ~= expected then
    return actual ~= actual and expected ~= expected
  end
  local size = math.max(math.abs(expected), case.scale, SMALLEST_NORMAL[dtype])
  return size < math.huge and math.abs(actual - expected) <= case.ulp * EPSILON[dtype] * size
end

local function signature(array)
  return ("%s[%s]"):format(array.dtype, table.concat(array.shape, ","))
end

--- Gives nil where `actual` is what NumPy gave, else the difference and the position of it.
local function difference(actual, expected, case, elements)
  if expected.list then
    if type(actual) ~= "table" or #actual ~= #expected.list then
      return ("expected %d results"):format(#expected.list)
    end
    for i, item in ipairs(expected.list) do
      local found = difference(actual[i], item, case, elements)
      if found then
        return ("result %d: %s"):format(i, found)
      end
    end
    return nil
  elseif expected.text then
    return actual ~= expected.text and ("got %s, not %s"):format(actual, expected.text) or nil
  end
  local got = { actual }
  if ty.is_tensor(actual) == expected.plain then
    return ("got %s, not a %s"):format(show(actual), expected.plain and "Lua value" or "tensor")
  elseif not expected.plain then
    if signature(actual) ~= signature(expected) then
      return ("got %s, not %s"):format(signature(actual), signature(expected))
    end
    got = support.flat(actual)
  end
  for i, value in ipairs(values_of(expected, elements)) do
    if not agree(got[i], value, expected.dtype, case) then
      return ("element %d is %s, not %s"):format(i, show(got[i]), show(value)), i
    end
  end
end

local function outcome(trial, case, elements, ok, ...)
  local expected = trial.expected
  if not ok then
    -- A fault in Lua code, such as a call of nil, is no refusal.
    local message = tostring((...))
    return (not expected.error or message:find("attempt to", 1, true)) and message or nil
  elseif expected.error then
    return "no error, where NumPy says: " .. expected.error
  end
  local several = expected.list and type((...)) ~= "table"
  return difference(several and { ... } or (...), expected, case, elements)
end

local function describe_inputs(trial, case, layouts, position, elements)
  local parts = {}
  for i, input in ipairs(trial.inputs) do
    parts[i] = ("%s = %s %s"):format(case.names[i], layouts[i], signature(input))
    local value = values_of(input, elements)[position]
    if
      value ~= nil and signature(input):match("%[.*") == signature(trial.expected):match("%[.*")
    then
      parts[i] = ("%s holding %s"):format(parts[i], show(value))
    end
  end
  return table.concat(parts, ", ")
end

--- Runs every trial of a case in every layout, and raises an error at the first difference.
function replay.run(case, elements)
  local body = case.lua:find("%f[%w_]return%f[^%w_]") and case.lua or "return " .. case.lua
  local parameters = table.concat({ "ty", unpack(case.names) }, ", ")
  local call = assert(load(("local %s = ... %s"):format(parameters, body), "=case"))
  for _, trial in ipairs(case.trials) do
    local variants = {}
    for i, input in ipairs(trial.inputs) do
      local x = ty.tensor(values_of(input, elements), input.dtype):reshape(input.shape)
      variants[i] = support.layouts(x)
      variants[i].original = x
    end
    -- After a round with the originals, no two inputs share a layout. Each tensor is used once.
    for round = 0, #variants > 0 and #LAYOUTS or 0 do
      local inputs, layouts = {}, {}
      for i, choices in ipairs(variants) do
        layouts[i] = round == 0 and "original" or LAYOUTS[(round + i) % #LAYOUTS + 1]
        inputs[i] = choices[layouts[i]]
          or ty.tensor(values_of(trial.inputs[i], elements)[1], choices.original.dtype)
      end
      local found, position = outcome(trial, case, elements, pcall(call, ty, unpack(inputs)))
      if found then
        error(found .. "\nwith " .. describe_inputs(trial, case, layouts, position, elements), 0)
      end
    end
  end
end

return replay
