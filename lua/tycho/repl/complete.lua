--- Tab completion of names, fields, methods, keys and paths. It never calls the user's functions.
local annotations = require("tycho.repl.annotations")
local display = require("tycho.repl.display")
local ffi = require("ffi")
local help = require("tycho.repl.help")
local host = require("tycho.host")
local scope = require("tycho.repl.scope")
local state = require("tycho.state")
local terminal = require("tycho.terminal")
local tokens_of = require("tycho.repl.tokens")
local ty = require("tycho")

ffi.cdef([[
typedef struct { size_t count; char **paths; void *others[16]; } ty_matches;
int ty_match_paths(const char *, int flags, void *, ty_matches *) asm("glob");
void ty_free_matches(ty_matches *) asm("globfree");
]])

local M = {}

local MARK_FOLDERS = 2
local MOST_CHOICES = 300

local function paths(start)
  local found, matches = {}, ffi.new("ty_matches") --[[@as any]]
  local pattern = start:gsub("[][*?\\]", "\\%0") .. "*"
  if
    not state.settings.restricted
    and ffi.C.ty_match_paths(pattern, MARK_FOLDERS, nil, matches) == 0
  then
    for i = 1, tonumber(matches.count) do
      found[i] = ffi.string(matches.paths[i - 1])
    end
    ffi.C.ty_free_matches(matches)
  end
  return found
end

local function kind_at(tokens, i)
  return tokens[i] and tokens[i].kind
end

local function index(container, key)
  local succeeded, value = pcall(function()
    return container[key]
  end)
  return succeeded and value or nil
end

--- The value of the chain such as `a.b["c"][2]` that ends at token `i`.
local function value_at(tokens, i, globals)
  local token, before = tokens[i] or {}, kind_at(tokens, i - 1)
  if token.kind == "name" and before == "." then
    return index(value_at(tokens, i - 2, globals), token.text)
  elseif token.kind == "name" and scope.locals[token.text] then
    return scope.locals[token.text]()
  elseif token.kind == "name" then
    return index(globals, token.text)
  elseif token.kind == "]" and kind_at(tokens, i - 2) == "[" then
    local text = tokens[i - 1].text
    local key = before == "string" and text:sub(2, -2)
      or tonumber(text)
      or value_at(tokens, i - 1, globals)
    return index(value_at(tokens, i - 3, globals), key)
  end
  return token.kind == "string" and "" or nil
end

--- The position of the innermost `opener` that is still open at token `i`.
local function opening(tokens, i, opener, closer)
  local depth = 1
  for at = i, 1, -1 do
    depth = depth + (tokens[at].kind == closer and 1 or tokens[at].kind == opener and -1 or 0)
    if depth == 0 then
      return at
    end
  end
  return 0
end

local class_at

--- The documentation of the function whose name is token `i`.
local function function_at(tokens, i, globals)
  if kind_at(tokens, i) == "name" and kind_at(tokens, i - 1) == ":" then
    for _, method in ipairs(annotations.methods(class_at(tokens, i - 2, globals))) do
      if method.key == tokens[i].text then
        return method
      end
    end
    return nil
  end
  return help.doc_of(value_at(tokens, i, globals))
end

--- The class of the value that ends at token `i`. For a call, the annotations tell.
function class_at(tokens, i, globals)
  if kind_at(tokens, i) ~= ")" then
    return help.class_of(value_at(tokens, i, globals))
  end
  local callee = opening(tokens, i - 1, "(", ")") - 1
  if kind_at(tokens, callee) ~= "name" then
    return annotations.class_of("tycho.Tensor") -- the likeliest value of `(a - b)`
  end
  local result = ((function_at(tokens, callee, globals) or {}).returns or {})[1]
  if result and result.name == "self" then
    return class_at(tokens, callee - 2, globals)
  end
  return result and annotations.class_of(result.type)
end

--- The keys of a table and of those that it inherits from.
local function keys(value, only_functions)
  local found = rawequal(value, ty) and host.exporter() or {}
  for _ = 1, 10 do
    for key, field in next, type(value) == "table" and value or {} do
      local is_wanted = type(key) == "string" and (type(field) == "function" or not only_functions)
      found[#found + 1] = is_wanted and key or nil
    end
    value = rawget(debug.getmetatable(value) or {}, "__index")
  end
  return found
end

local function members(tokens, i, is_method, globals)
  local class, found = class_at(tokens, i, globals), {}
  local is_tensor = class and class.name == "Tensor"
  if is_tensor and not is_method then
    return { "dtype", "ndim", "shape", "size" }
  elseif not class or not is_method then
    return keys(value_at(tokens, i, globals), is_method)
  end
  for _, method in ipairs(annotations.methods(class)) do
    local first = (method.parameters or {})[1]
    local takes_tensor = first
      and (first.type .. " "):gsub("%.Value", ".Tensor"):find("%.Tensor[ |]")
    found[#found + 1] = (takes_tensor or not is_tensor) and method.key or nil
  end
  return found
end

--- The options of the call in whose braces token `i` lies.
local function options(tokens, i, globals)
  local brace, parenthesis = opening(tokens, i, "{", "}"), opening(tokens, i, "(", ")")
  local doc, found = brace > parenthesis and function_at(tokens, parenthesis - 1, globals), {}
  local last = doc and doc.parameters and doc.parameters[#doc.parameters]
  for _, field in ipairs(last and annotations.fields(last.type) or {}) do
    table.insert(found, field.name)
  end
  for name in (last and last.type or ""):gmatch("([%w_]+)%??:") do
    table.insert(found, name)
  end
  return found
end

local function starting_with(start, candidates)
  local found, seen = {}, {}
  for _, candidate in ipairs(candidates) do
    local is_hidden = start == "" and candidate:find("^__")
    if candidate:sub(1, #start) == start and not seen[candidate] and not is_hidden then
      found[#found + 1], seen[candidate] = candidate, true
    end
  end
  table.sort(found)
  return found
end

local function words(tokens, i, start, globals)
  local before, found = kind_at(tokens, i), {}
  if before == "." or before == ":" then
    for _, key in ipairs(members(tokens, i - 1, before == ":", globals)) do
      found[#found + 1] = display.is_name(key) and key or nil
    end
    return found
  elseif before == "{" or before == "," then
    found = starting_with(start, options(tokens, i, globals))
  end
  for _, names in ipairs(#found == 0 and { globals, scope.locals, tokens_of.KEYWORDS } or {}) do
    local more = keys(names)
    table.move(more, 1, #more, #found + 1, found)
  end
  return found
end

local function strings(tokens, i, start, globals)
  if kind_at(tokens, i) == "[" then
    return keys(value_at(tokens, i - 1, globals))
  elseif kind_at(tokens, i) == "(" and i > 1 and tokens[i - 1].text == "help" then
    return keys(annotations.named)
  end
  return paths(start)
end

local function common_start(sorted)
  local first, last, length = sorted[1], sorted[#sorted], 0
  for character in first:gmatch(".[\128-\191]*") do
    if last:sub(length + 1, length + #character) ~= character then
      break
    end
    length = length + #character
  end
  return first:sub(1, length)
end

local function in_columns(choices, skipped)
  local shown, widest = {}, 0
  for i = 1, math.min(#choices, MOST_CHOICES) do
    shown[i] = terminal.clean(choices[i]:sub(skipped + 1))
    widest = math.max(widest, terminal.width(shown[i]) + 2)
  end
  local rows, lines = math.ceil(#shown / math.max(math.floor(terminal.size() / widest), 1)), {}
  for i, choice in ipairs(shown) do
    local row, gap = (i - 1) % rows + 1, shown[i + rows] and widest - terminal.width(choice) or 0
    lines[row] = (lines[row] or "") .. choice .. (" "):rep(gap)
  end
  lines[rows + 1] = #choices > #shown and ("… and %d more"):format(#choices - #shown) or nil
  return table.concat(lines, "\n")
end

--- What to insert at the end of `text`, and if that is nothing, the choices to show.
---@param text string
---@param globals table
---@return string insertion
---@return string choices
function M.complete(text, globals)
  if ("\n" .. text:sub(-200)):find("\n[ \t]*$") then
    return "  ", ""
  end
  local tokens = tokens_of.split((text:gsub("^%?", "ty.")))
  local last = tokens[#tokens] or { text = "" }
  local quote = last.kind == "unfinished" and last.text:match("^[\"']")
  local is_word = last.text:find("^[%a_]") and not text:find("%s$")
  local start = quote and last.text:sub(2):gsub("\\([\\\"'])", "%1") or is_word and last.text or ""
  local before = #tokens - ((quote or is_word) and 1 or 0)
  local choices = starting_with(start, (quote and strings or words)(tokens, before, start, globals))
  if #choices == 0 then
    return "", ""
  end
  local insertion = common_start(choices):sub(#start + 1)
  if quote then
    local is_finished = #choices == 1 and not choices[1]:find("/$")
    insertion = display.escaped(insertion):gsub("'", quote == "'" and "\\'" or "'")
    insertion = insertion .. (is_finished and quote or "")
  end
  local is_ambiguous = insertion == "" and #choices > 1
  return insertion, is_ambiguous and in_columns(choices, #(start:match("^.*/") or "")) or ""
end

return M
