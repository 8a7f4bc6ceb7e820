-- Usage: misuse.lua ROUNDS NAME... Calls each named function of `ty` with seeded lists of fit and
-- unfit arguments and options. Prints a line for each error that does not start with this file's
-- line and the function's name, and lastly how many calls succeeded and how many were refused.
local ty = require("tycho")

local function freed()
  local x = ty.ones(3)
  x:free()
  return x
end

local FIT = {
  "ty.tensor({ 3, 1, 2 })",
  "ty.tensor({ 1, 2, 3 }, 'int32')",
  "ty.eye(3) + 1",
  "ty.ones({ 1, 1, 3, 3 }, 'float32')",
  "{ ty.ones(3), ty.ones(3) }",
  "1",
  "{ 3 }",
  "'float32'",
  "function() return 1 end",
}
local VALUES = {
  "nil",
  "true",
  "false",
  "'text'",
  "0 / 0",
  "1 / 0",
  "-1",
  "0",
  "2",
  "0.5",
  "2 ^ 40",
  "-2 ^ 53",
  "1e300",
  "-1ULL",
  "{}",
  "{ 'text' }",
  "{ 0 / 0, 1 }",
  "{ { 1 }, { 2, 3 } }",
  "{ 2 ^ 40, 2 ^ 40 }",
  "{ freed() }",
  "{ ty.ones(3), ty.ones({ 2, 2 }) }",
  "freed()",
  "ty.tensor(2)",
  "ty.zeros(0)",
  "ty.zeros({ 0, 3 }, 'int8')",
  "ty.zeros({ 0, 0 })",
  "ty.zeros({ 2 ^ 40, 0 })",
  "ty.ones(2, 'uint64')",
  "ty.ones(3, 'bool')",
  "ty.ones({ 2, 3 }, 'bfloat16')",
  "ty.full({ 3, 3 }, 0 / 0)",
  "ty.ones({ 2, 3, 3 })",
  "ty.ones(1):broadcast_to({ 4, 3, 3 })",
  unpack(FIT),
}

local makers = {}
for _, text in ipairs(VALUES) do
  makers[text] = assert(load("local ty, freed = ... return " .. text))
end

local succeeded, refused = 0, 0

local function sweep(name, fn, rounds)
  local expected, reported = "^[^:]*misuse.lua:%d+: [%w.]*" .. name:match("[^.]+$") .. ": ", {}

  local function call(texts, option, option_text)
    local values, count = {}, #texts + (option and 1 or 0)
    for i, text in ipairs(texts) do
      values[i] = makers[text](ty, freed)
    end
    values[#texts + 1] = option and { [option] = makers[option_text](ty, freed) }
    local ok, message = pcall(fn, unpack(values, 1, count))
    if ok then
      succeeded = succeeded + 1
      return nil
    end
    refused = refused + 1
    local kind = not message:find(expected) and message:gsub("%b[]", ""):gsub("[%d.e+-]+", "")
    if kind and not reported[kind] then
      reported[kind] = true
      local options = option and (", { %s = %s }"):format(option, option_text) or ""
      print(("%s(%s%s): %s"):format(name, table.concat(texts, ", "), options, message))
    end
    return message
  end

  --- Spoils one argument or option at a time. The message for an unknown option lists the others.
  local function vary(texts)
    local options = (call(texts, "unknown", "1") or ""):match("the options are (.*)%)") or ""
    for _, text in ipairs(VALUES) do
      for i = 1, #texts + 1 do
        local varied = { unpack(texts) }
        varied[i] = text
        call(varied)
      end
      for option in options:gmatch("[%w_]+") do
        call(texts, option, text)
      end
    end
  end

  math.randomseed(1)
  local varied = 0
  for round = 1, rounds do
    local pool, texts = round % 2 == 0 and VALUES or FIT, {}
    for i = 1, math.ceil(3 * round / rounds) do
      texts[i] = pool[math.random(#pool)]
    end
    local passes = not call(texts)
    if
      passes
      and varied < rounds / 50
      and (#texts == 1 or call({ unpack(texts, 1, #texts - 1) }))
    then
      varied = varied + 1
      vary(texts)
    end
  end
end

local function function_named(name)
  local namespace, member = name:match("^(.*)%.(.*)$")
  if name == "to_dlpack" then -- an export lives until someone imports it
    return function(x, opts, ...)
      return (ty.from_dlpack(ty.to_dlpack(x, opts, ...), opts))
    end
  elseif namespace == "Generator" then
    local generator = ty.random.new(1)
    return function(...)
      return (generator[member](generator, ...))
    end
  end
  return namespace and ty[namespace][member] or ty[name]
end

for _, name in ipairs({ select(2, ...) }) do
  sweep(name, function_named(name), tonumber((...)))
end
print(succeeded .. " calls succeeded and " .. refused .. " were refused")
