--- Finds the Lua variables and table fields that a function can read besides its arguments, so that
--- its graph is dropped when one of them is reassigned. Lua does not report reads, so this follows
--- upvalues and globals, and in tables the keys that the functions on the way spell out.
local handles = require("tycho.handles")
local ty = require("tycho")
local util = require("jit.util")

local M = {}

-- Each call tests every capture, so with more of them compiling does not pay.
local MOST_CAPTURES = 10000

--- A variable, an entry of a table, or the number of a table's keys.
---@class tycho.Capture
---@field read (fun(): any)? Gives the variable.
---@field owner table?
---@field key any
---@field count integer?
---@field value any

--- Values are weak too, since a function may refer to its wrapper; the keys keep them alive.
local wrapped = setmetatable({}, { __mode = "kv" })

--- Notes that one of Tycho's callables runs a user's function, and returns the former.
---@generic T
---@param wrapper T
---@param f function
---@return T
function M.wraps(wrapper, f)
  wrapped[wrapper] = f
  return wrapper
end

local function is_built_in(value)
  return type(value) == "function" and not util.funcinfo(value).source
end

local function is_tychos(value)
  return type(value) == "function" and (util.funcinfo(value).source or ""):find("^=%[tycho")
end

--- How many keys a table has, or nil if they are too many; and whether a value passes `test`.
local function scan(owner, test)
  local count, found = 0, false
  for _, value in next, owner do
    count, found = count + 1, found or test(value)
    if count > MOST_CAPTURES then
      return nil, found
    end
  end
  return count, found
end

local function mention(search, name)
  if type(name) == "string" and not search.names[name] then
    search.names[name], search.has_new_names = true, true
  end
end

local function mention_constants(search, prototype)
  for i = 1, util.funcinfo(prototype).gcconsts do
    local constant = util.funck(prototype, -i)
    if type(constant) == "proto" then
      mention_constants(search, constant)
    end
    mention(search, constant)
  end
end

--- Queues a value. In one that `is_read_whole`, every key counts at any depth.
local function reach(search, value, is_read_whole)
  mention(search, value)
  if (type(value) == "function" or type(value) == "table") and search.seen[value] == nil then
    search.seen[value] = is_read_whole or false
    table.insert(search.queue, value)
  end
end

local function visit_function(search, f)
  mention_constants(search, f)
  reach(search, debug.getfenv(f))
  for index = 1, util.funcinfo(f).upvalues do
    local id, _, value = debug.upvalueid(f, index), debug.getupvalue(f, index)
    if not search.seen[id] and not rawequal(value, ty) then
      search.seen[id] = true
      table.insert(search.captures, { closure = f, index = index, value = value })
      reach(search, value)
    end
  end
end

local function visit_table(search, owner)
  local metatable, names = debug.getmetatable(owner), search.names
  -- The globals and the standard libraries have many entries that a function has no use for.
  local count, is_library = scan(owner, is_built_in)
  if not count then
    search.is_too_large = true
    return
  end
  local is_read_whole = search.seen[owner] or metatable and select(2, scan(metatable, is_tychos))
  local is_iterated = is_read_whole or names.pairs or names.next
  -- A class may have a set of fields that change often, and that nothing traceable reads.
  local skipped = metatable and rawget(metatable, "__unwatched") or {}
  for key, value in next, owner do
    local may_be_read = is_iterated or type(key) ~= "string" or key:find("^__")
    may_be_read = (may_be_read or handles.is_tensor(value)) and not skipped[key]
    if names[key] or may_be_read and not is_library then
      table.insert(search.captures, { owner = owner, key = key, value = value })
      reach(search, value, is_read_whole)
    end
  end
  if not is_library then
    table.insert(search.captures, { owner = owner, count = count })
  end
  reach(search, metatable)
end

local function search_once(names, roots)
  local search = { names = names, seen = { [ty] = false }, queue = {}, captures = {} }
  for _, root in ipairs(roots) do
    reach(search, root)
  end
  for _, value in ipairs(search.queue) do
    if wrapped[value] then
      reach(search, wrapped[value])
    elseif type(value) == "table" then
      visit_table(search, value)
    elseif not is_built_in(value) and not is_tychos(value) then
      visit_function(search, value)
    end
    if search.is_too_large or #search.captures > MOST_CAPTURES then
      return nil
    end
  end
  return search
end

--- A function that shares another's variable. Unlike debug.getupvalue, LuaJIT compiles a call of it.
local function reader(closure, index)
  local source = "local variable variable = nil return function() return variable end"
  local read = assert(load(source, "=[tycho.graph.capture]"))()
  debug.upvaluejoin(read, 1, closure, index)
  return read
end

--- What a function, and the functions and methods among its arguments, can read now. Gives nil
--- if that cannot be watched: it is too much, or includes `math.random`.
---@param f function
---@param arguments tycho.Place[]
---@return tycho.Capture[]?
function M.find(f, arguments)
  local roots, names = { f }, {}
  for _, place in ipairs(arguments) do
    local value = place.value
    roots[#roots + 1] = type(value) == "table" and (wrapped[value] or debug.getmetatable(value))
      or (type(value) == "function" or type(value) == "string") and value
      or nil
  end
  local search
  repeat -- a name that is found late may be a key of a table that was visited early
    search = search_once(names, roots)
    if not search or search.seen[math.random] ~= nil then
      return nil
    end
  until not search.has_new_names
  for _, capture in ipairs(search.captures) do
    capture.read = capture.closure and reader(capture.closure, capture.index)
  end
  return search.captures
end

return M
