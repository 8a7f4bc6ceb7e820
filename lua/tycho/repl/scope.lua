--- Compiles inputs as if they were one long script: each sees the top-level locals of those before.
---
--- After every top-level `local`, a closure over the new variable is handed to `keep`. A later input
--- is compiled with upvalues of the same names, which are then joined to those closures' own. So they
--- are the very same variables, also for functions that captured them. No line changes its number.
local state = require("tycho.state")
local tokens_of = require("tycho.repl.tokens")

local M = {}

--- For each local, a function that returns it.
---@type table<string, fun(): any>
M.locals = {}

local function keep(name, getter)
  M.locals[name] = getter
end

local function declared_names(statement)
  local tokens, names = statement.tokens, {}
  if tokens[1].kind == "local" then
    local i = tokens[2] and tokens[2].kind == "function" and 3 or 2
    while tokens[i] and tokens[i].kind == "name" do
      table.insert(names, tokens[i].text)
      i = tokens[i + 1] and tokens[i + 1].kind == "," and i + 2 or 0
    end
  end
  return names
end

local VALUES = { ["false"] = true, ["nil"] = true, ["not"] = true, ["true"] = true }

local function is_expression(statement)
  local first, second = statement.tokens[1].kind, statement.tokens[2]
  if first == "function" then
    return second and second.kind == "("
  end
  for _, token in ipairs(statement.tokens) do
    if token.kind == "=" then
      return false
    end
  end
  return first ~= "::" and (VALUES[first] or not tokens_of.KEYWORDS[first])
end

--- The source with its locals kept and its expressions shown. A call is shown only at the end, and
--- not before a semicolon. With `is_trial`, a last expression is left open, so that LuaJIT's message
--- tells an unfinished one from a wrong one.
local function rewrite(source, statements, shows, is_trial)
  local parts, done = {}, 0
  for i, statement in ipairs(statements) do
    local text, following = source:sub(statement.first, statement.last), statements[i + 1]
    local gap = source:sub(statement.last + 1, following and following.first - 1 or -1)
    local is_value = shows and is_expression(statement)
    if is_value and following and not gap:find("[\n;]") then
      shows = load(text) -- `prnit x` is one mistake, and not two values
    elseif is_value then
      local is_quiet = following and load(text) or not following and gap:find("^%s*;")
      local form = is_trial and not following and "return %s"
        or is_quiet and "__ignore(%s)"
        or "__show(%s)"
      text = form:format(text)
    end
    for _, name in ipairs(is_trial and {} or declared_names(statement)) do
      text = ("%s __keep('%s', function() return %s end)"):format(text, name, name)
    end
    parts[i], done = source:sub(done + 1, statement.first - 1) .. text, statement.last
  end
  return table.concat(parts) .. source:sub(done + 1) .. "\n"
end

--- Whether more lines could make an input valid.
---@param source string
---@return boolean
function M.is_unfinished(source)
  local _, problem =
    load(rewrite(source, tokens_of.statements(tokens_of.split(source)), true, true))
  return problem ~= nil
    and problem:find("'<eof>'$") ~= nil
    and not problem:find("unfinished string")
end

local function ignore() end

local function mentioned_locals(tokens)
  local names, seen = { "__keep", "__show", "__ignore" }, {}
  for i, token in ipairs(tokens) do
    local is_field = i > 1 and (tokens[i - 1].kind == "." or tokens[i - 1].kind == ":")
    if M.locals[token.text] and not is_field and not seen[token.text] then
      names[#names + 1], seen[token.text] = token.text, true
    end
  end
  return names
end

---@param source string
---@param name string What messages call it.
---@param globals table
---@param show fun(...)? Is given the values of expressions. Without it they are no statements.
---@return function? chunk
---@return string? problem
function M.compile(source, name, globals, show)
  local tokens = tokens_of.split(source)
  local statements = tokens_of.statements(tokens)
  local trial, problem = state.load_string(rewrite(source, statements, show, true), name)
  if not trial then
    return nil, problem
  end
  local wrapped = ("local %s = ... return function(...) %s end"):format(
    table.concat(mentioned_locals(tokens), ", "),
    rewrite(source, statements, show, false)
  )
  local outer, limit = state.load_string(wrapped, name)
  if not outer then
    return nil, limit
  end
  local chunk = setfenv(outer, globals)(keep, show, ignore)
  for i = 1, debug.getinfo(chunk, "u").nups do
    local getter = M.locals[debug.getupvalue(chunk, i)]
    if getter then
      debug.upvaluejoin(chunk, i, getter, 1)
    end
  end
  return chunk
end

return M
