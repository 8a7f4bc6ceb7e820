--- A command's options: reading them from the command line, and listing them in its help.
local errors = require("tycho.errors")

local M = {}

--- `{ name, placeholder, help }`. Without a placeholder, the option takes no value.
---@class tycho.command.Option
---@field [integer] string|false
---@field read (fun(word: string): any, string?)? Gives the value, or nil and what is wanted.
---@field repeats boolean? The values collect in a list.

--- Ends the command because its command line is wrong.
---@param format string
---@param ... any
---@return any never
function M.misuse(format, ...)
  return error({ misuse = format:format(...) })
end

local function is_rounded(word, value)
  local digits = word:match("^%s*[-+]?0*(%d+)%s*$")
  return digits and ("%.0f"):format(math.abs(value)) ~= digits
end

--- A reader of finite numbers, from `least` to `most` if those are given.
---@param least number?
---@param most number?
---@param is_whole boolean?
---@return fun(word: string): number?, string?
function M.number(least, most, is_whole)
  local wanted = (is_whole and "a whole number" or "a number")
    .. (most and (" from %s to %s"):format(least, most) or least and " of at least " .. least or "")
  return function(word)
    local value = tonumber(word) or (0 / 0)
    if not (value - value == 0 and value >= (least or value) and value <= (most or value)) then
      return nil, wanted
    elseif is_rounded(word, value) then
      return nil, "a number that float64 holds exactly"
    end
    return (not is_whole or value % 1 == 0) and value or nil, wanted
  end
end

--- A reader of numbers between commas, none less than the one before.
---@param least number?
---@param most number?
---@return fun(word: string): number[]?, string?
function M.numbers(least, most)
  local read = M.number(least, most)
  return function(word)
    local list = {}
    for part in (word .. ","):gmatch("([^,]*),") do
      local value, wanted = read(part)
      if not value then
        return nil, "a list with commas, each item " .. wanted
      elseif value < (list[#list] or value) then
        return nil, "its numbers in rising order"
      end
      table.insert(list, value)
    end
    return list
  end
end

--- A reader of one of the given words.
---@param ... string
---@return fun(word: string): string?, string?
function M.choice(...)
  local choices = { ... }
  return function(word)
    for _, choice in ipairs(choices) do
      if word == choice then
        return word
      end
    end
    return nil, table.concat(choices, ", ", 1, #choices - 1) .. " or " .. choices[#choices]
  end
end

local function boolean(word)
  return ({ ["true"] = true, ["false"] = false })[word], "true or false"
end

local function separator(word)
  word = (word == "tab" or word == "\\t") and "\t" or word
  return #word == 1 and word or nil, "one character, or tab"
end

local function column_types(word)
  local types = {}
  for part in word:gmatch("[^,]+") do
    local column, dtype = part:match("^(.+)=(%w+)$")
    if not column then
      return word:match("^%w+$"), "a type, or a list such as id=text,price=float32"
    end
    types[column] = dtype
  end
  return types
end

local GENERAL = {
  { "only", "NAMES", "only these tensors or columns: a,b or 'h.*.weight'", repeats = true },
  { "exclude", "NAMES", "all but these", repeats = true },
  { "json", false, "print JSON instead of tables" },
  { "wide", false, "show whole tables, even if the terminal is too narrow" },
  { "help", false, "print this text" },
}

--- These go to `ty.chunks` under the same names.
---@type tycho.command.Option[]
M.READING = {
  {
    "format",
    "NAME",
    "npy, npz, safetensors or csv",
    read = M.choice(unpack(require("tycho.files.options").FORMATS)),
  },
  { "separator", "CHAR", "what stands between cells; tab for a tab", read = separator },
  { "decimal", ".|,", "the decimal mark", read = M.choice(".", ",") },
  { "header", "true|false", "whether the first row names the columns", read = boolean },
  { "skip", "N", "how many lines precede the table", read = M.number(0, nil, true) },
  { "units", "true|false", "whether a row of units follows the header", read = boolean },
  { "totals", "true|false", "whether to leave out rows that start with Total", read = boolean },
  {
    "ragged",
    "fill|skip",
    "what to do with a row of another width",
    read = M.choice("fill", "skip"),
  },
  { "missing", "TEXT", "another spelling of a missing number", repeats = true },
  { "dtypes", "NAME=TYPE,...", "the types of columns, such as id=text", read = column_types },
}

local function read_value(option, word)
  if not word then
    M.misuse("--%s needs a value: %s", option[1], option[2])
  elseif not option.read then
    return word
  end
  local value, wanted = option.read(word)
  if value == nil then
    M.misuse("--%s needs %s, got %s", option[1], wanted, errors.show(word))
  end
  return value
end

--- Options may stand anywhere before "--", as `--name value` or `--name=value`.
---@param own tycho.command.Option[]
---@param words string[]
---@return table opts By name, with "_" for "-".
---@return string[] paths
function M.parse(own, words)
  local known, opts, paths = {}, {}, {}
  for _, group in ipairs({ own, GENERAL, M.READING }) do
    for _, option in ipairs(group) do
      known["--" .. option[1]] = option
    end
  end
  known["-h"], known["-o"] = known["--help"], known["--output"]
  local i = 1
  while words[i] and words[i] ~= "--" do
    local flag, attached = words[i]:match("^(%-%-[^=]+)=(.*)")
    local option, value = known[flag or words[i]], true ---@type any, any
    if option then
      if option[2] then
        i = attached and i or i + 1
        value = read_value(option, attached or words[i])
      elseif attached then
        M.misuse("%s takes no value", flag)
      end
      local key = option[1]:gsub("-", "_")
      if option.repeats then
        opts[key] = opts[key] or {}
        table.insert(opts[key], value)
      else
        opts[key] = value
      end
    elseif words[i]:find("^%-.") then
      M.misuse("unknown option %s", errors.show(flag or words[i]))
    else
      table.insert(paths, words[i])
    end
    i = i + 1
  end
  return opts, table.move(words, i + 1, #words, #paths + 1, paths)
end

local function listed(group)
  local lines = {}
  for i, option in ipairs(group) do
    lines[i] = ("  %-24s %s\n"):format("--" .. option[1] .. " " .. (option[2] or ""), option[3])
  end
  return table.concat(lines)
end

local HELP = [[
Usage: tycho %s %s

%s
Options:
%s%s
A file is .npy, .npz, safetensors or CSV, gzipped or not; - is standard input.
Its form is detected. Where that is ambiguous, a message names one of these:
%s
Examples:
  %s
]]

---@param command tycho.Command
---@return string
function M.help(command)
  local own, examples = listed(command.options), table.concat(command.examples, "\n  ")
  return HELP:format(
    command.name,
    command.usage,
    command.about,
    own,
    listed(GENERAL),
    listed(M.READING),
    examples
  )
end

return M
