--- What `help` prints.
local annotations = require("tycho.repl.annotations")
local errors = require("tycho.errors")
local reference = require("tycho.repl.reference")
local terminal = require("tycho.terminal")
local ty = require("tycho")

local M = {}

local INTRODUCTION = [[
Type Lua, with `ty` loaded. An expression shows its value, and `_` is the last one. Tab completes,
Ctrl-R searches the history, Ctrl-C stops what is running, and Ctrl-D leaves. help(ty.mean),
help("mean") and ?mean explain a function; any other word is searched for.]]

local function bold(text)
  return terminal.has_color() and terminal.styled("1", text) or text
end

local function page_width()
  return math.min(terminal.size(), 100) - 1
end

--- Fills lines with the words of `text`, after `first` on the first and `indent` on the others.
local function filled(text, first, indent)
  local lines, width, is_empty = { first }, page_width(), true
  for word in text:gmatch("%S+") do
    if not is_empty and terminal.width(lines[#lines] .. word) >= width then
      lines[#lines + 1], is_empty = indent, true
    end
    lines[#lines], is_empty = lines[#lines] .. (is_empty and "" or " ") .. word, false
  end
  return table.concat(lines, "\n")
end

local function paragraphs(text)
  return (text .. "\n\n")
    :gsub("(.-)\n\n", function(paragraph)
      return filled(paragraph, "  ", "  ") .. "\n\n"
    end)
    :sub(1, -3)
end

local function typed_line(indent, name, kind, text)
  local words = ("%s: %s%s"):format(name, kind, text == "" and "" or " – " .. text)
  return filled(words, indent, indent .. "    ")
end

--- A line for each, with the start of its text.
local function listing(docs)
  local lines = {}
  for i, doc in ipairs(docs) do
    local summary = (doc.text:gsub("\n", " ") .. " "):match("^(.-%.) ") or ""
    lines[i] = terminal.fit(("  %-34s %s"):format(reference.signature(doc), summary), page_width())
  end
  return table.concat(lines, "\n")
end

local function joined(...)
  local parts = {}
  for i = 1, select("#", ...) do
    local part = select(i, ...)
    parts[#parts + 1] = part and part:find("%S") and part or nil
  end
  return table.concat(parts, "\n\n")
end

local function page(doc)
  local lines = {}
  for _, value in ipairs(reference.values(doc)) do
    table.insert(lines, typed_line("  ", value.name, value.type, value.text))
    for _, field in ipairs(value.fields) do
      table.insert(
        lines,
        typed_line("    ", "." .. field.name, reference.type(field.type), field.text)
      )
    end
  end
  local made = doc.returns[1] and annotations.class_of(doc.returns[1].type)
  local is_constructor = made and (made.name == doc.name or doc.key == "new")
  return joined(
    bold(reference.signature(doc)),
    paragraphs(doc.text),
    table.concat(lines, "\n"),
    listing(doc.members or is_constructor and annotations.methods(made) or {}),
    doc.example and "  Example:\n    " .. doc.example:gsub("\n", "\n    ")
  )
end

local function class_page(class)
  if class.name ~= "Tensor" then
    return joined(bold(class.name), paragraphs(class.text), listing(annotations.methods(class)))
  end
  return joined(
    bold(class.name),
    paragraphs(class.text .. " Its fields are shape, dtype, ndim and size.")
  )
end

local function overview()
  local parts = { filled(INTRODUCTION, "", "") }
  for _, topic in ipairs(reference.topics()) do
    local names = {}
    for i, doc in ipairs(topic.docs) do
      names[i] = doc.name
    end
    table.insert(parts, bold(topic.title) .. "\n" .. filled(table.concat(names, " "), "  ", "  "))
  end
  return table.concat(parts, "\n\n")
end

--- The page of that name, or else a list of those that have the word in their name or their text.
local function search(word)
  word = word:gsub("^ty%.", "")
  local class, lower = annotations.class_of("tycho." .. word), word:lower()
  if annotations.named[word] then
    return page(annotations.named[word])
  elseif class and (class.is_public or word == "Tensor") then
    return class_page(class)
  end
  local members, found = {}, {}
  for _, doc in ipairs(annotations.all) do
    members[#members + 1] = doc.key == word:match("[^.:]*$") and doc or nil
    found[#found + 1] = (doc.name .. " " .. doc.text):lower():find(lower, 1, true) and doc or nil
  end
  if #members == 1 then
    return page(members[1])
  elseif #members + #found == 0 then
    return ("Nothing mentions %s. help() lists all functions."):format(errors.show(word))
  end
  return listing(#members > 0 and members or found)
end

--- The documentation of one of Tycho's functions or namespaces. To have it, a script has taken it
--- from `ty`, which has kept it since.
---@param value any
---@return tycho.repl.Doc?
function M.doc_of(value)
  for name, field in next, ty do
    local doc = annotations.named[name]
    if rawequal(field, value) then
      return doc
    end
    for _, member in ipairs(doc and doc.members or {}) do
      if rawequal(field[member.key], value) then
        return member
      end
    end
  end
  local origin = type(value) == "function" and debug.getinfo(value, "S") or {}
  for _, doc in ipairs(annotations.all) do
    if doc.line == origin.linedefined and origin.source == "=[" .. doc.module .. "]" then
      return doc
    end
  end
end

--- The class of one of Tycho's objects, told from its methods.
---@param value any
---@return tycho.repl.Class?
function M.class_of(value)
  if type(value) == "cdata" and ty.is_tensor(value) then
    return annotations.class_of("tycho.Tensor")
  end
  local methods, best = type(value) == "table" and debug.getmetatable(value), nil
  for _, method in next, methods or {} do
    local class = (type(method) == "function" and M.doc_of(method) or {}).class
    if class and #annotations.methods(class) > #annotations.methods(best) then
      best = class
    end
  end
  return best
end

--- How a function is called, and where it is defined unless it is Tycho's.
---@param fn function
---@return string
function M.signature(fn)
  local doc, origin, names = M.doc_of(fn), debug.getinfo(fn, "Su"), {}
  if doc or origin.what == "C" then
    return doc and reference.signature(doc) or "(built in)"
  end
  for i = 1, origin.nparams do
    names[i] = debug.getlocal(fn, i)
  end
  names[#names + 1] = origin.isvararg and "..." or nil
  local place = origin.source:find("^=%[tycho") and ""
    or (", defined at %s:%d"):format(origin.short_src, origin.linedefined)
  return "(" .. table.concat(names, ", ") .. ")" .. place
end

---@param ... any A function, a name or an object; nothing for an overview.
---@return string
function M.text(...)
  local subject = ...
  if select("#", ...) == 0 or rawequal(subject, ty) then
    return overview()
  elseif type(subject) == "string" then
    return search(subject)
  end
  local doc, class = M.doc_of(subject), M.class_of(subject)
  return doc and page(doc)
    or class and class_page(class)
    or type(subject) == "function" and "function " .. M.signature(subject)
    or ('There is no help for %s. help("word") searches for a word.'):format(errors.show(subject))
end

return M
