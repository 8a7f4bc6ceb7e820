-- Walks every operation: each has a rule that is checked here, or is declared to have no gradient.
local c = require("tycho.c")
local cases = require("spec.graph.cases")
local ffi = require("ffi")
local host = require("tycho.host")
local no_gradient = require("spec.graph.no_gradient")
local primitives = require("tycho.graph.primitives")
local rules = require("tycho.graph.rules")
local support = require("spec.support")
local tree = require("tycho.graph.tree")
local ty = require("tycho")

local CONSTANTS = {
  ty = ty,
  math = math,
  select = select,
  rows = ty.tensor({ 3, 1, 3 }, "int64"),
  pairs = ty.tensor({ 1, 2, 1 }, "int64"),
  mask = ty.tensor({ { true, false, true }, { false, true, true } }),
  gaps = ty.tensor({ { 0, 0 / 0, 0.1 }, { 0.2, 0.3, 0 } }),
}

-- Elements are in (-0.9, 0.9), but those of p in (0.3, 1.7), and m is well conditioned.
local SHAPES = {
  a = { 2, 3 },
  b = { 2, 3 },
  p = { 2, 3 },
  v = { 3 },
  column = { 2, 1 },
  t = { 2, 3, 2 },
  m = { 3, 3 },
  s = {},
}

local function variables(code, seed, dtype)
  local values, rng = {}, ty.random.new(seed)
  for _, name in ipairs(tree.keys(SHAPES)) do
    if code:find("%f[%w_.]" .. name .. "%f[^%w_]") then
      local x = rng:uniform(SHAPES[name], { low = -0.9, high = 0.9 })
      x = name == "p" and x * 0.75 + 1 or name == "m" and x + ty.diag({ 2, 3, 4 }) or x
      values[name] = x:astype(dtype or "float64")
    end
  end
  return values
end

local function function_of(code)
  local scope = {}
  local chunk = assert(load("return { " .. code .. " }", code, "t", scope))
  return function(values)
    setmetatable(scope, {
      __index = function(_, name)
        return values[name] or CONSTANTS[name]
      end,
    })
    return chunk()
  end
end

local function floats_of(value)
  local list = {}
  for _, place in ipairs(tree.places("spec", value, "value")) do
    if ty.is_tensor(place.value) and place.value.dtype:find("float") then
      list[#list + 1] = place.value
    end
  end
  return list
end

-- One number that depends on every element in its own way.
local function weighted_sum(value)
  local sum = 0
  for i, x in ipairs(floats_of(value)) do
    sum = sum + (x * ty.arange(i, i + x.size):sin():reshape(x.shape)):sum()
  end
  return sum
end

local function elements(value)
  local all = {}
  for _, x in ipairs(floats_of(value)) do
    table.move(support.flat(x), 1, x.size, #all + 1, all)
  end
  return all
end

local used_rules = {}

local function noting_rules(fn)
  local of = rules.of
  rawset(rules, "of", function(primitive, call)
    local rule = of(primitive, call)
    used_rules[primitive.name] = true
    used_rules[primitive.name .. " " .. (type(call[1]) == "number" and call[1] or "")] = true
    return rule
  end)
  local succeeded, problem = pcall(fn)
  rawset(rules, "of", of)
  assert(succeeded, problem)
end

describe("the derivative of", function()
  for line in cases:gmatch("[^\n]+") do
    it(line, function()
      local code = line:gsub("^!", "")
      local f, point, other = function_of(code), variables(code, 1), variables(code, 2)
      local function loss(values)
        return weighted_sum(f(values))
      end
      local gradient = ty.grad(loss)
      noting_rules(function()
        gradient(point)
      end)
      local ok, report = ty.gradcheck(f, { point })
      assert.is_true(ok and report.kinks == 0, tostring(report))
      ok, report = ty.gradcheck(f, { point }, { order = 3, fast = true })
      assert.is_true(ok, tostring(report))

      local along = 0
      for name, grad in pairs(gradient(point)) do
        along = along + (grad * other[name]):sum():item()
      end
      assert.near(
        along,
        select(2, ty.jvp(loss, { point }, { other })):item(),
        1e-10 * math.max(1, math.abs(along))
      )

      local exact = gradient(point)
      for name, grad in pairs(gradient(variables(code, 1, "float32"))) do
        assert.equal("float32", grad.dtype)
        assert.is_true(ty.allclose(grad, exact[name], { rtol = 2e-3, atol = 2e-4 }), name)
      end

      if not line:find("^!") then
        local compiled = ty.compile(ty.value_and_grad(loss))
        compiled(point)
        support.assert_values(
          elements({ ty.value_and_grad(loss)(other) }),
          elements({ compiled(other) }),
          1e-13
        )
      end
    end)
  end
end)

local function has_word(text, word)
  return (" " .. text .. " "):find("%s" .. word:gsub("%p", "%%%0") .. "%s") ~= nil
end

describe("a rule that the cases reach, or a declaration that there is none, exists for", function()
  it("every row of the elementwise table", function()
    local rows = require("tycho.graph.rules.elementwise").rows
    for op = 0, c.enums.TY_OP_COUNT - 1 do
      local name = ffi.string(c.functions.op_name(op))
      assert.is_true(rows[name] == false or rows[name] and used_rules["map " .. op], name)
    end
  end)

  it("every reduction and factoring", function()
    for reduction = 0, c.enums.TY_REDUCTION_COUNT - 1 do
      local rule = rules.of(primitives.reduce, { reduction })
      assert.is_true(
        rule == false or rule and used_rules["reduce " .. reduction],
        "reduction " .. reduction
      )
    end
    for factoring = 0, c.enums.TY_FACTORING_COUNT - 1 do
      assert.is_true(used_rules["factor " .. factoring], "factoring " .. factoring)
    end
  end)

  it("every native function that computes tensors from tensors", function()
    local _, headers = support.shell("cat runtime/include/tycho/*.h")
    local count = 0
    for name in headers:gmatch("TY_API ty_status ty_([%w_]+)%(ty_context [^;]*ty_tensor %*%*") do
      local primitive = primitives[name]
      if primitive.list or #primitive.operands > 0 then
        count = count + 1
        local is_declared = rules.MODULES[name] == false or rules.BARRIERS[name] ~= nil
        assert.is_true(is_declared or primitive.effect == "pure" and used_rules[name], name)
      end
    end
    assert.is_true(count >= 20)
  end)

  it("every public function", function()
    local missing = {}
    local function check(name)
      local is_used = cases:find("ty." .. name .. "(", 1, true)
        or cases:find(("ty[%q]("):format(name), 1, true)
      missing[#missing + 1] = not is_used and not has_word(no_gradient.functions, name) and name
        or nil
    end
    for _, name in ipairs(host.exporter()) do
      if not has_word(no_gradient.modules, host.exporter(name):match("^tycho%.([^.]+)")) then
        if type(ty[name]) == "table" then
          for member in pairs(ty[name]) do
            check(name .. "." .. member)
          end
        else
          check(name)
        end
      end
    end
    assert.equal(
      "",
      table.concat(missing, " "),
      "add each to spec/graph/cases.lua or no_gradient.lua"
    )
  end)
end)
