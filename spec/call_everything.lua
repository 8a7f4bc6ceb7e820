-- Calls the functions of `ty` that are named after the first argument on several lists of arguments,
-- and prints a line for each call. The first argument says whose memory the tensors have: "own",
-- "wrapped" (with bools that are neither 0 nor 1) or "revoked". It also runs in restricted mode.
local ty = require("tycho")

local memory = ...

local function tensor(values, dtype, shape)
  if memory == "own" then
    return ty.tensor(values, dtype):reshape(shape)
  end
  local ffi = require("ffi")
  local array =
    ffi.new(({ bool = "uint8_t", int64 = "int64_t", float64 = "double" })[dtype] .. "[?]", #values)
  for i, value in ipairs(values) do
    array[i - 1] = dtype == "bool" and value * (2 + i % 250) or value
  end
  local x = ty.wrap(array, { dtype = dtype, shape = shape })
  if memory == "revoked" then
    require("tycho.native").revoke(x)
  end
  return x
end

local function argument(letter, n)
  local values = {}
  for i = 1, letter == "m" and n * 2 or n do
    values[i] = letter == "i" and i * 7 % n + 1 or letter == "f" and i / 4 or i * i % 3
  end
  if letter == "2" or letter == "s" then
    return letter == "2" and 2 or { n }
  end
  local dtype = letter == "i" and "int64" or letter == "f" and "float64" or "bool"
  return tensor(values, dtype, letter == "m" and { n, 2 } or { n })
end

-- A digest of the values. It names any cdata through which a script could reach memory.
local function describe(value, seen)
  if type(value) == "cdata" and ty.is_tensor(value) then
    local weights = ty.arange(value.size) % 11 + 1
    return value.dtype .. ":" .. (value:reshape({ -1 }):astype("float64") * weights):sum():item()
  elseif type(value) == "cdata" then
    return tostring(value):find("^%-?%d+U?LL$") and tostring(value) or "RAW " .. tostring(value)
  elseif type(value) ~= "table" or seen[value] then
    return (type(value) == "number" or type(value) == "boolean") and tostring(value) or type(value)
  end
  seen[value] = true
  local parts = {}
  for key, field in next, value do
    table.insert(parts, describe(key, seen) .. "=" .. describe(field, seen))
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

local function call(fn, letters, n)
  local arguments = {}
  for letter in letters:gmatch(".") do
    table.insert(arguments, argument(letter, n))
  end
  return describe({ fn(unpack(arguments)) }, {})
end

local calls = {
  index = function(x, key)
    return x[key]
  end,
}
function calls.index_assign(x, key, value)
  x[key] = value or x[key]
  return x
end

for _, name in ipairs({ "index", "index_assign", select(2, ...) }) do
  local fn = calls[name] or ty
  for part in (calls[name] and "" or name):gmatch("[^.]+") do
    fn = fn[part]
  end
  for letters in ("b m f 2 s bb mm fb bf bi mi b2 f2 bs bbb bib bff fib fbf"):gmatch("%S+") do
    for _, n in ipairs({ 6, 300 }) do
      local _, text = pcall(call, fn, letters, n)
      print(("@ %s(%s) %d %s"):format(name, letters, n, text:gsub("\n", " "):sub(1, 2000)))
    end
  end
end
