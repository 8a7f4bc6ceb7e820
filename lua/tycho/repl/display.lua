--- Values as the REPL shows them: tables with their contents, within bounds of size and depth.
local errors = require("tycho.errors")
local spell = require("tycho.command.spell")
local terminal = require("tycho.terminal")
local tokens = require("tycho.repl.tokens")
local ty = require("tycho")

local M = {}

local DEEPEST, MOST_ENTRIES, MOST_VALUES, LONGEST_STRING = 4, 100, 1000, 2000
local MOST_OF_INNER_LIST = 10 -- so that a table of columns fits on a screen

local ESCAPES = { ["\n"] = "\\n", ["\t"] = "\\t", ["\r"] = "\\r", ['"'] = '\\"', ["\\"] = "\\\\" }

---@param text string
---@return string
function M.escaped(text)
  return terminal.clean((text:gsub('[\n\t\r"\\]', ESCAPES)))
end

local function quoted(text)
  local rest = #text > LONGEST_STRING and ("… (%d bytes)"):format(#text) or ""
  return '"' .. M.escaped(text:sub(1, LONGEST_STRING)) .. '"' .. rest
end

---@param key any
---@return boolean
function M.is_name(key)
  return type(key) == "string" and key:find("^[%a_][%w_]*$") ~= nil and not tokens.KEYWORDS[key]
end

--- Numbers first, then names in the order of the file that they came from, then the rest.
local function ordered_keys(value)
  local keys, is_named = {}, true
  for key in next, value do
    keys[#keys + 1], is_named = key, is_named and type(key) == "string"
  end
  if is_named then
    return ty.names(value)
  end
  table.sort(keys, function(a, b)
    if type(a) ~= type(b) then
      return type(a) == "number" or type(b) ~= "number" and type(a) < type(b)
    end
    return (type(a) == "number" or type(a) == "string") and a < b
  end)
  return keys
end

--- Joins entries on one line, or on full lines if they are short, or on a line each.
local function braced(entries, indent, width)
  local line = table.concat(entries, ", ")
  if #entries == 0 or not line:find("\n") and #indent + terminal.width(line) + 16 <= width then
    return #entries == 0 and "{}" or "{ " .. line .. " }"
  end
  local lines, is_packed = {}, not line:find("[=\n]")
  for _, entry in ipairs(entries) do
    if is_packed and #lines > 0 and terminal.width(lines[#lines] .. entry) + 2 < width then
      lines[#lines] = lines[#lines] .. " " .. entry .. ","
    else
      table.insert(lines, indent .. "  " .. entry .. ",")
    end
  end
  return "{\n" .. table.concat(lines, "\n") .. "\n" .. indent .. "}"
end

local describe

local function contents(value, depth, walk)
  if depth == DEEPEST or walk.open[value] then
    return next(value) == nil and "{}" or "{…}"
  end
  walk.open[value] = true
  local entries, keys = {}, ordered_keys(value)
  local most = depth > 0 and #keys == #value and MOST_OF_INNER_LIST or MOST_ENTRIES
  for i, key in ipairs(keys) do
    walk.left = walk.left - 1
    if i > most or walk.left < 0 then
      entries[i] = ("… %d more"):format(#keys - i + 1)
      break
    end
    local label = M.is_name(key) and key .. " = "
      or rawequal(key, i) and ""
      or "[" .. describe(key, DEEPEST, walk) .. "] = "
    entries[i] = label .. describe(rawget(value, key), depth + 1, walk)
  end
  walk.open[value] = nil
  return braced(entries, ("  "):rep(depth), walk.width)
end

function describe(value, depth, walk)
  local kind, class = type(value), debug.getmetatable(value)
  if kind == "string" then
    return quoted(value)
  elseif kind == "number" then
    return spell.exact(value)
  elseif rawequal(value, ty) then
    return "Tycho's functions; help() lists them"
  elseif kind == "table" and not (class and rawget(class, "__tostring")) then
    return contents(value, depth, walk)
  elseif kind == "function" then
    return depth > 0 and "function" or "function " .. require("tycho.repl.help").signature(value)
  end
  local text = tostring(value)
  if depth == 0 or not text:find("\n") and terminal.width(text) <= 60 then
    return text
  end
  return kind == "cdata" and ty.is_tensor(value) and value.dtype .. " " .. errors.shape(value.shape)
    or "<" .. kind .. ">"
end

--- Several values go on one line if they fit, and otherwise each on its own.
---@param ... any
---@return string
function M.values(...)
  local width, texts = terminal.size(), {}
  for i = 1, select("#", ...) do
    texts[i] = describe(select(i, ...), 0, { open = {}, left = MOST_VALUES, width = width })
  end
  local line = table.concat(texts, ", ")
  return (line:find("\n") or terminal.width(line) > width) and table.concat(texts, "\n") or line
end

return M
