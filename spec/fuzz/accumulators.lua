-- Gives a function of a fuzz input, which chooses an accumulator and edits to its saved form. Loading
-- that must either fail with a message about the file, or give an accumulator that works.
local ty = require("tycho")

local huge = math.huge
-- stylua: ignore
local NUMBERS = {
  0, 1, -1, 2, 3, 4, -4, 0.5, 0.01, 7, 1000, -1076, 1024, 2 ^ 31, 2 ^ 53, 2 ^ 61, 2 ^ 62, -2 ^ 63,
  2 ^ -1074, 1e-300, 1e300, -1.7e308, 1.7e308, huge, -huge, 0 / 0,
}
local TEXTS =
  { "none", "", "x", "0x10", "1e999", "-0", " 2 ", "Moments", "HistogramObserver", "random" }
local DTYPES = { "float64", "int64", "float32", "uint64", "bool" }

local function observer_queries(x)
  x:histogram()
  x:range()
  for _, method in ipairs({ "minmax", "percentile", "l2", "kl" }) do
    x:qparams({ method = method, bits = 2 })
  end
end

local function moments_queries(x)
  return x:min(), x:max(), x:mean(), x:std(), x:skewness(), x:kurtosis()
end

local function sketch_queries(x)
  return x:histogram(), x:quantile({ 0, 0.3, 0.9, 1 })
end

local KINDS = {
  { "Moments", {}, moments_queries },
  { "Moments", { channel_axis = 1 }, moments_queries },
  { "HistogramObserver", { bins = 8 }, observer_queries },
  { "HistogramObserver", { bins = 4, channel_axis = 1 }, observer_queries },
  { "QuantileSketch", { relative_error = 0.3 }, sketch_queries },
}

local input, position

local function choose(count)
  position = position + 1
  return (input:byte(position) or 0) % count + 1
end

local function choose_from(list)
  return list[choose(#list)]
end

local function batch()
  local values = {}
  for i = 1, 4 do
    values[i] = choose_from(NUMBERS)
  end
  return ty.tensor(values, "float64"):reshape({ 2, 2 })
end

local function edit(tensors, metadata)
  local action = choose(8)
  if action == 1 then
    local text = choose(2) == 1 and ("%.17g"):format(choose_from(NUMBERS)) or choose_from(TEXTS)
    metadata[choose_from(ty.names(metadata))] = text
    return
  end
  local name = choose_from(ty.names(tensors))
  local x = tensors[name]
  if action == 2 then
    tensors[name] = x:astype(choose_from(DTYPES))
  elseif action == 3 then
    local shape = x.shape
    shape[choose(#shape + 1)] = choose(16) - 1
    tensors[name] = x.size < 1e5 and ty.zeros(shape, x.dtype) or x
  elseif x.size > 0 then
    local flat = x:copy():reshape({ -1 })
    flat[choose(x.size)] = ty.tensor(choose_from(NUMBERS), "float64"):astype(x.dtype)
    tensors[name] = flat:reshape(x.shape)
  end
end

-- Tycho's own messages start with the name of what was called; those from deep inside do not.
local function check_message(start, succeeded, problem)
  if not succeeded and not problem:find(": " .. start, 1, true) then
    error(problem, 0)
  end
  return succeeded, problem
end

local function run(path)
  local kind, opts, queries = unpack(choose_from(KINDS))
  local original = ty[kind](opts)
  for _ = 2, choose(3) do
    original:update(batch())
  end
  ty.save(path, original)
  local tensors = ty.load(path, { raw = true })
  while position < #input do
    edit(tensors, ty.metadata(tensors))
  end
  os.remove(path)
  ty.save(path, tensors)
  local succeeded, loaded = check_message("load: " .. path, pcall(ty.load, path))
  os.remove(path)
  if not succeeded then
    return
  end
  local function use()
    tostring(loaded)
    loaded:count()
    loaded:outside()
    queries(loaded)
  end
  check_message(kind, pcall(use))
  check_message(kind, pcall(loaded.merge, loaded, original))
  check_message(kind, pcall(loaded.update, loaded, ty.tensor({ { 1, -2 }, { 0, 30 } })))
  check_message(kind, pcall(use))
  ty.save(path, loaded)
  assert(ty.load(path).kind == kind)
end

return function(bytes)
  input, position = bytes:sub(1, 64), 0
  local name = os.tmpname()
  local path = name .. ".safetensors"
  local succeeded, problem = xpcall(ty.scope, debug.traceback, run, path)
  os.remove(path)
  os.remove(name)
  assert(succeeded, problem)
end
