--- Reads the LuaLS annotations in the compiled-in sources. Help, completion and docs/api.md are all
--- made from what this gives.
local host = require("tycho.host")

---@class tycho.repl.Typed A parameter, a result or a field.
---@field name string
---@field type string
---@field text string

---@class tycho.repl.Doc
---@field name string Such as "mean", "linalg.solve" or "Plot:save".
---@field key string Its last part.
---@field module string
---@field line integer
---@field text string
---@field example string? The indented lines of the comment.
---@field parameters tycho.repl.Typed[]? Nil for what is not a function.
---@field returns tycho.repl.Typed[]
---@field fields tycho.repl.Typed[]
---@field class tycho.repl.Class? Of which it is a member.
---@field members tycho.repl.Doc[]? Of a namespace such as ty.linalg.

---@class tycho.repl.Class: tycho.repl.Doc
---@field parent string?
---@field is_public boolean?
---@field members tycho.repl.Doc[]

local M = {}

--- Where the first of `stops` is, outside all brackets; past the end if there is none.
local function find_outside(text, stops, from)
  local depth = 0
  for at = from, #text do
    local character = text:sub(at, at)
    if depth == 0 and stops:find(character, 1, true) then
      return at
    end
    depth = depth + (character:find("[({<[]") and 1 or character:find("[)}>%]]") and -1 or 0)
  end
  return #text + 1
end

--- Splits "TYPE more words".
local function take_type(text)
  local stop = find_outside(text, " ", 1)
  while text:sub(stop - 1, stop - 1):find("[:,|]") and stop <= #text do
    stop = find_outside(text, " ", stop + 1)
  end
  return text:sub(1, stop - 1), text:sub(stop + 1)
end

--- The items of "a: A, b: B", or of "A, B".
local function typed_list(text)
  local list, at = {}, 1
  while at <= #text do
    local stop = find_outside(text, ",", at)
    local item = text:sub(at, stop - 1):match("^%s*(.-)%s*$")
    local name, kind = item:match("^([%w_.]+)%??: (.*)")
    list[#list + 1], at = { name = name or "", type = kind or item, text = "" }, stop + 1
  end
  return list
end

local function read_tag(doc, tag, rest)
  if tag == "param" or tag == "field" then
    local name, typed = rest:match("^(%S+) ?(.*)")
    local kind, text = take_type(typed)
    kind = name:find("%?$") and kind .. "?" or kind
    local item = { name = name:gsub("%?$", ""), type = kind, text = text }
    table.insert(tag == "param" and doc.typed or doc.fields, item)
    return item
  elseif tag == "return" then
    local kind, words = take_type(rest)
    local name, text = words:match("^([%l_][%w_]*)%f[ %z] ?(.*)")
    local item = { name = name or "", type = kind, text = text or words:gsub("^# ?", "") }
    table.insert(doc.returns, item)
    return item
  end
  doc.tags[tag] = rest
end

local function read_comment(lines)
  local doc = { typed = {}, returns = {}, fields = {}, tags = {} }
  local text, example, last_item = {}, {}, nil
  for _, line in ipairs(lines) do
    local tag, rest = line:match("^@(%a+) ?(.*)")
    if tag then
      last_item = read_tag(doc, tag, rest)
    elseif line:find("^|") and doc.tags.alias then
      doc.tags.alias = doc.tags.alias
        .. (doc.tags.alias:find(" ") and "|" or " ")
        .. line:match("[^| ]+")
    elseif last_item then
      last_item.text = last_item.text .. line:gsub("^ +", " ")
    elseif line:find("^     ") then
      table.insert(example, line:sub(6))
    else
      table.insert(text, line:sub(2))
    end
  end
  doc.text = table.concat(text, "\n"):gsub("\n\n+", "\n\n"):match("^%s*(.-)%s*$")
  doc.example = #example > 0 and table.concat(example, "\n") or nil
  return doc
end

local classes, aliases, factories = {}, {}, {}

--- A parameter of the type `nil` is there only to refuse an argument.
local function declared_parameters(doc, list)
  local parameters = {}
  for name in list:gmatch("[^, ]+") do
    local parameter = { name = name, type = "any", text = "" }
    for _, typed in ipairs(doc.typed) do
      parameter = typed.name == name and typed or parameter
    end
    parameters[#parameters + 1] = name ~= "self" and parameter.type ~= "nil" and parameter or nil
  end
  return parameters
end

--- Files what a comment says about the line of code after it. `tables` are the module's classes.
local function record(doc, code, tables)
  if doc.tags.alias then
    local name, kind = doc.tags.alias:match("^(%S+) ?(.*)")
    aliases[name], doc.type = doc, take_type(kind)
  elseif doc.tags.class then
    local name, parent = doc.tags.class:match("^([%w_.]+):? ?(%S*)")
    doc.name, doc.parent, doc.members = name:gsub("^tycho%.", ""), parent, {}
    classes[name] = classes[name] or doc
    tables[code:match("^local ([%w_]+) =") or ""] = classes[name]
    return
  end
  code = code:gsub('^(%w+)%["(%w+)"%]', "%1.%2"):gsub("^([%w_.]+) = function", "function %1")
  local owner, key, list = code:match("^function ([%w_]+)[.:]([%w_]+)%((.-)%)")
  local factory = key or code:match("^local function ([%w_]+)")
  if factory and doc.returns[1] then
    factories[doc.module .. " " .. factory] = doc.returns[1].type
  end
  if not key then
    owner, key, doc.made_by = code:match("^([%w_]+)%.([%w_]+) = ?([%w_.]*)")
  end
  if tables[owner] and not key:find("^_") and not doc.tags.package and not doc.tags.private then
    doc.key, doc.class = key, tables[owner]
    doc.is_method = code:find("^function [%w_]+:") ~= nil or code:find("%(self[,)]") ~= nil
    doc.parameters = list and declared_parameters(doc, list)
    table.insert(doc.class.members, doc)
  end
end

for _, module in ipairs(host.module_source()) do
  local comment, tables, number = {}, {}, 0
  for line in host.module_source(module):gmatch("([^\n]*)\n") do
    number = number + 1
    local is_comment = line:sub(1, 3) == "---"
    local is_declaration = line:find("^%-%-%-@alias") or line:find("^%-%-%-@class")
    local follows_alias = is_declaration and (comment[#comment] or ""):find("^@alias")
    if follows_alias or not is_comment and (#comment > 0 or line:find("^%a")) then
      local doc = read_comment(comment)
      doc.module, doc.line, comment = module, number, {}
      record(doc, line, tables)
    end
    comment[#comment + 1] = is_comment and line:sub(4) or nil
  end
end

--- A function that is made by another, or has a @type, takes its signature from that type. If the
--- type is an alias, its example serves the whole family, with NAME for each member's name.
local function inherit_signature(doc)
  local factory = doc.made_by and doc.made_by:match("[%w_]*$")
  local kind = doc.tags.type and take_type(doc.tags.type)
    or factory
      and (factories[doc.module .. " " .. factory] or factories["tycho.primitive " .. factory])
  local family = aliases[kind]
  local list, results = (family and family.type or kind or ""):match("^fun(%b()):? ?(.*)")
  if list then
    doc.parameters, doc.returns = typed_list(list:sub(2, -2)), typed_list(results)
    doc.example = doc.example or family and family.example and family.example:gsub("NAME", doc.key)
  end
end

--- Everything public: `ty`'s fields, their namespaces' members, and the methods of what they return.
---@type tycho.repl.Doc[]
M.all = {}

---@type table<string, tycho.repl.Doc>
M.named = {}

--- The classes that have public methods, by name.
---@type tycho.repl.Class[]
M.classes = {}

--- The class that a type such as "tycho.Plot?" names.
---@param kind string
---@return tycho.repl.Class?
function M.class_of(kind)
  return classes[kind:match("tycho[%w_.]*")]
end

local publish_class

local function publish(doc, name)
  inherit_signature(doc)
  doc.name, M.named[name] = name, doc
  table.insert(M.all, doc)
  local namespace = not doc.parameters and classes["tycho." .. name]
  doc.members = namespace and namespace.members or nil
  for _, member in ipairs(doc.members or {}) do
    publish(member, name .. "." .. member.key)
  end
  for _, result in ipairs(doc.returns) do
    publish_class(M.class_of(result.type))
  end
end

--- Functions that take no `self`, and methods without text, are the class's own business. A class
--- without others is a plain record.
function publish_class(class)
  if not class or class.is_public then
    return
  end
  local methods = {}
  for _, method in ipairs(class.members) do
    methods[#methods + 1] = method.is_method and method.text ~= "" and method or nil
  end
  if #methods > 0 then
    class.is_public, class.members = true, methods
    table.insert(M.classes, class)
    for _, method in ipairs(methods) do
      publish(method, class.name .. ":" .. method.key)
    end
    publish_class(classes[class.parent])
  end
end

--- The class `tycho`, whose members are the fields of `ty`.
---@type tycho.repl.Class
M.ty = classes.tycho
for _, doc in ipairs(M.ty.members) do
  publish(doc, doc.key)
end
table.sort(M.classes, function(a, b)
  return a.name < b.name
end)

--- A class's own methods, then those that it inherits.
---@param class tycho.repl.Class?
---@return tycho.repl.Doc[]
function M.methods(class)
  local methods = {}
  while class do
    table.move(class.members, 1, #class.members, #methods + 1, methods)
    class = classes[class.parent]
  end
  return methods
end

--- The fields of the tables that a type stands for, with those that they inherit.
---@param kind string
---@return tycho.repl.Typed[]
function M.fields(kind)
  local fields, class = {}, M.class_of(kind)
  while class and not class.is_public and class.name ~= "Tensor" do
    table.move(class.fields, 1, #class.fields, #fields + 1, fields)
    class = classes[class.parent]
  end
  return fields
end

--- What the names of types stand for, such as "tycho.Dtype".
---@type table<string, { type: string, text: string }>
M.aliases = aliases

return M
