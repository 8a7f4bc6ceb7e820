--- Splits Lua source into tokens and statements. It never fails: LuaJIT judges the syntax.
local M = {}

---@class tycho.repl.Token
---@field kind string "name", "number", "string", "unfinished", or the keyword or symbol itself.
---@field text string
---@field first integer
---@field last integer

---@class tycho.repl.Statement
---@field tokens tycho.repl.Token[] Those outside all brackets and blocks, and a function's name.
---@field first integer
---@field last integer

local function set(words)
  local members = {}
  for word in words:gmatch("%S+") do
    members[word] = true
  end
  return members
end

M.KEYWORDS = set([[and break do else elseif end false for function goto if in local nil not or
  repeat return then true until while]])

local function end_of_quoted(source, first)
  local stops, at = "[\\\n" .. source:sub(first, first) .. "]", first + 1
  while true do
    local stop, _, found = source:find("(" .. stops .. ")", at)
    if found ~= "\\" then
      return found ~= "\n" and stop or nil
    end
    at = source:match("^z%s*()", stop + 1) or source:match("^\r\n()", stop + 1) or stop + 2
  end
end

local function end_of_number(source, first)
  local exponent, last = source:find("^0[xX]", first) and "^[pP][+-]" or "^[eE][+-]", first - 1
  repeat
    last = select(2, source:find("^[%w_.]*", last + 1))
    local is_signed = source:find(exponent, last)
    last = is_signed and last + 1 or last
  until not is_signed
  return last
end

--- The kind of the token that starts at `first`, and where it ends if it does.
local function scan(source, first)
  local dashes, level = source:match("^(%-?%-?)%[(=*)%[", first)
  if level and dashes ~= "-" then
    local _, last = source:find("]" .. level .. "]", first + #dashes + #level + 2, true)
    return dashes == "" and "string" or "comment", last
  elseif source:find("^%-%-", first) then
    return "comment", source:find("\n", first, true) or #source
  elseif source:find("^[\"']", first) then
    return "string", end_of_quoted(source, first)
  elseif source:find("^%.?%d", first) then
    return "number", end_of_number(source, first)
  end
  local word = source:match("^[%w_\128-\255]+", first)
  local text = word
    or source:match("^%.%.?%.?", first)
    or source:match("^[=~<>]=", first)
    or source:match("^::", first)
    or source:sub(first, first)
  return word and not M.KEYWORDS[word] and "name" or text, first + #text - 1
end

---@param source string
---@return tycho.repl.Token[]
function M.split(source)
  local tokens, first = {}, source:find("%S")
  while first do
    local kind, last = scan(source, first)
    kind, last = last and kind or "unfinished", last or #source
    if kind ~= "comment" then
      tokens[#tokens + 1] =
        { kind = kind, text = source:sub(first, last), first = first, last = last }
    end
    first = source:find("%S", last + 1)
  end
  return tokens
end

local OPENS = set("( [ { do for function if repeat while")
local CLOSES = set(") ] } end until")
local CAN_END = set("name number string ) ] } ... break end false nil true")
local CANNOT_CONTINUE =
  set("name number # :: break do false for function goto if local nil not repeat return true while")

--- The top-level statements. Expressions count as statements too.
---@param tokens tycho.repl.Token[]
---@return tycho.repl.Statement[]
function M.statements(tokens)
  local statements, open, statement, previous = {}, {}, nil, ";"
  for _, token in ipairs(tokens) do
    local kind = token.kind
    local is_in_label = statement and statement.tokens[1].kind == "::" and #statement.tokens < 3
    if #open == 0 and kind == ";" then
      statement = nil
    else
      local is_after = CAN_END[previous] or previous == "::"
      if not statement or #open == 0 and is_after and CANNOT_CONTINUE[kind] and not is_in_label then
        statement = { tokens = {}, first = token.first }
        table.insert(statements, statement)
      end
      statement.last = token.last
      if #open == 0 or #open == 1 and open[1] == "function" and previous == "function" then
        table.insert(statement.tokens, token)
      end
      if kind == "do" and (open[#open] == "for" or open[#open] == "while") then
        open[#open] = kind
      elseif OPENS[kind] then
        table.insert(open, kind)
      elseif CLOSES[kind] then
        table.remove(open)
      end
    end
    previous = kind
  end
  return statements
end

return M
