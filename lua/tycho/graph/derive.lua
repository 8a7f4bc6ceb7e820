--- Derivatives of ordinary Lua functions.
local Pullback = require("tycho.graph.pullback")
local args = require("tycho.args")
local errors = require("tycho.errors")
local functions = require("tycho.graph.functions")
local tree = require("tycho.graph.tree")
local ty = require("tycho")

---@class tycho
local M = {}

---@class tycho.GradOptions
---@field argnums integer|integer[]? The arguments to differentiate by; the first by default.
---@field has_aux boolean? `f` has a second result, which is returned last and not differentiated.

local GRAD_OPTIONS = args.allow("argnums", "has_aux")

local function gradient_function(name, f, opts, gives_value)
  opts = args.options(name, opts, GRAD_OPTIONS)
  local argnums = functions.argnums(name, opts.argnums)
  local has_aux = args.boolean(name, "has_aux", opts.has_aux)
  return functions.transform(name, f, argnums, function(plain)
    return function(...)
      local pullback = Pullback.new(name, plain, argnums, { n = select("#", ...), ... })
      local results = pullback:pull_scalar()
      local count = #argnums
      if has_aux then
        count = count + 1
        results[count] = pullback:constant(pullback.extra)
      end
      if gives_value then
        return pullback:value(), unpack(results, 1, count)
      end
      return unpack(results, 1, count)
    end
  end)
end

--- The gradient of a function with a one-element result, as a function of the same arguments. An
--- argument is a floating tensor, a number or a nested table of those, and its gradient has the same
--- structure. `f` runs on real values, so it may use any control flow.
---
---     ty.grad(function(x) return (x ^ 3):mean() end)(ty.tensor({ 1, 2, 3 }))
---@param f function
---@param opts tycho.GradOptions?
---@return function gradient Gives one value for each entry of `argnums`.
function M.grad(f, opts)
  return gradient_function("grad", f, opts, false)
end

--- Like `grad`, but the function gives the value of `f` before the gradients.
---
---     ty.value_and_grad(function(x) return (x ^ 2):sum() end)(ty.tensor({ 1, 3 }))
---@param f function
---@param opts tycho.GradOptions?
---@return function
function M.value_and_grad(f, opts)
  return gradient_function("value_and_grad", f, opts, true)
end

--- Calls `f`, and gives its result and a pullback. That takes a gradient of the result, in the same
--- structure, and gives one for each argument. It can be called any number of times.
---
---     local y, pullback = ty.vjp(ty.sin, ty.tensor({ 0, 1 }))
---     pullback(ty.ones_like(y))
---@param f function
---@param ... any
---@return any result
---@return function pullback
function M.vjp(f, ...)
  local count = select("#", ...)
  local pullback =
    Pullback.new("vjp", functions.check("vjp", f), functions.first(count), { n = count, ... })
  return pullback:value(true), function(grad)
    return unpack(pullback:pull(grad), 1, count)
  end
end

--- Calls `f` on the list `arguments`, and gives its result and that result's derivative in the
--- direction `tangents`, a list in the same structure.
---
---     ty.jvp(ty.mul, { 2, 3 }, { 1, 0 })
---@param f function
---@param arguments any[]
---@param tangents any[]
---@return any result
---@return any tangent
function M.jvp(f, arguments, tangents)
  functions.check("jvp", f)
  if type(arguments) ~= "table" or type(tangents) ~= "table" or #arguments ~= #tangents then
    errors.raise("jvp: expected a list of arguments, and a list of as many tangents")
  end
  local count = #arguments
  local pullback = Pullback.new("jvp", f, functions.first(count), { n = count, unpack(arguments) })
  return pullback:value(), pullback:transposed():pull(tangents, "tangents")[1]
end

--- For each floating tensor of the pullback's result, and then each input, their block of the
--- Jacobian: the result's axes, then the input's.
local function blocks_by_rows(pullback)
  local blocks = {}
  for o, output in ipairs(pullback:outputs()) do
    local rows, shape = {}, output.value.shape
    for i = 1, pullback.input_count do
      rows[i] = {}
    end
    local numbers = ty.arange(output.value.size):reshape(shape)
    for element = 1, output.value.size do
      local gradients = pullback:pull_output(output, numbers:eq(element - 1))
      for i = 1, pullback.input_count do
        rows[i][element] = gradients[i]
      end
    end
    blocks[o] = {}
    for i, list in ipairs(rows) do
      local input, full = pullback:input(i), output.value.shape
      table.move(input.shape, 1, input.ndim, #shape + 1, full)
      blocks[o][i] = #list > 0 and ty.stack(list):reshape(full) or ty.zeros(full, input.dtype)
    end
  end
  return blocks
end

--- The same from one pass for each element of the inputs.
local function blocks_by_columns(pullback)
  local transposed, blocks = pullback:transposed(true), {}
  for i, column in ipairs(blocks_by_rows(transposed)) do
    local input = pullback:input(i)
    for o, block in ipairs(column) do
      local order = {}
      for k = 1, block.ndim do
        order[k] = (k + input.ndim - 1) % block.ndim + 1
      end
      blocks[o] = blocks[o] or {}
      blocks[o][i] = block:transpose(order):astype(input.dtype)
    end
  end
  return blocks
end

local function has_few_inputs(pullback)
  local balance = 0
  for _, output in ipairs(pullback:outputs()) do
    balance = balance + output.value.size
  end
  for i = 1, pullback.input_count do
    balance = balance - pullback:input(i).size - 2
  end
  -- Columns come from differentiating the rules, which a user's own may not allow.
  return balance > 0 and pullback.input_count > 0 and not pullback.tape.has_custom_rules
end

local ARGNUMS = args.allow("argnums")

local function jacobian_function(name, f, argnums)
  return function(...)
    local pullback = Pullback.new(name, f, argnums, { n = select("#", ...), ... })
    local blocks = (has_few_inputs(pullback) and blocks_by_columns or blocks_by_rows)(pullback)
    local results = {}
    for k = 1, #argnums do
      results[k] = pullback:like_result(function(o)
        return pullback:like_argument(k, blocks[o])
      end)
    end
    return unpack(results, 1, #argnums)
  end
end

--- The Jacobian of `f`, as a function of the same arguments. Its axes are those of the result, then
--- those of the argument. Tables nest in the same order.
---
---     ty.jacobian(ty.softmax)(ty.tensor({ 1, 2, 3 }))
---@param f function
---@param opts { argnums: integer|integer[]? }?
---@return function jacobian Gives one value for each entry of `argnums`.
function M.jacobian(f, opts)
  local argnums = functions.argnums("jacobian", args.options("jacobian", opts, ARGNUMS).argnums)
  return functions.transform("jacobian", f, argnums, function(plain)
    return jacobian_function("jacobian", plain, argnums)
  end)
end

--- The second derivatives of a function with a one-element result: the Jacobian of its gradient.
--- With a list for `argnums`, there is one value for each entry: its list of blocks with every entry.
---
---     ty.hessian(function(x) return x:prod() end)(ty.tensor({ 1, 2, 3 }))
---@param f function
---@param opts { argnums: integer|integer[]? }?
---@return function
function M.hessian(f, opts)
  local chosen = args.options("hessian", opts, ARGNUMS).argnums
  local argnums = functions.argnums("hessian", chosen)
  return functions.transform("hessian", f, argnums, function(plain)
    local gradient = gradient_function("hessian", plain, opts, false)
    if type(chosen) ~= "table" then
      return jacobian_function("hessian", gradient, argnums)
    end
    local by_column = jacobian_function("hessian", function(...)
      return { gradient(...) }
    end, argnums)
    return function(...)
      local columns, rows = { by_column(...) }, {}
      for i = 1, #argnums do
        rows[i] = {}
        for j = 1, #argnums do
          rows[i][j] = columns[j][i]
        end
      end
      return unpack(rows)
    end
  end)
end

local function stopped(_, value)
  if not ty.is_tensor(value) then
    return value
  end
  -- A copy, so that writing to it cannot reach what a derivative needs.
  return (
    require("tycho.graph.levels").detach(args.tensor("stop_gradient", value)):astype(value.dtype)
  )
end

--- A copy of a tensor, or of a nested table of them, that every derivative takes as a constant.
---
---     ty.grad(function(x) return (x * ty.stop_gradient(x)):sum() end)(ty.tensor({ 1, 3 }))
---@generic T
---@param x T
---@return T
function M.stop_gradient(x)
  return (tree.map("stop_gradient", x, stopped))
end

return M
