--- Turns users' options for files into the C API's structs.
local args = require("tycho.args")
local c = require("tycho.c")
local errors = require("tycho.errors")
local ffi = require("ffi")

local C, raise, show = c.enums, errors.raise, errors.show

local M = {}

--- In the order of `ty_format`.
M.FORMATS = { "npy", "npz", "safetensors", "csv" }

---@class tycho.ReadOptions
---@field format "npy"|"npz"|"safetensors"|"csv"? By default, told from the contents and the name.
---@field names string[]? The tensors or columns to read.
---@field separator string? CSV: one character; " " means any run of blanks.
---@field decimal "."|","? CSV: the decimal mark.
---@field header boolean? CSV: whether the first row names the columns.
---@field units boolean? CSV: whether a row of units, to be left out, follows the header.
---@field totals boolean? CSV: whether rows that start with "Total" are sums, to be left out.
---@field skip integer? CSV: how many lines precede the table.
---@field missing string[]? CSV: more spellings of a missing number.
---@field ragged "error"|"fill"|"skip"? CSV: what to do with a row of another width.
---@field dtypes string|table<string, string>? CSV: a dtype or "text", for all columns or by name.

--- The set of a reading function's options.
---@param ... string Those beyond tycho.ReadOptions.
---@return table<string, true>
function M.allow(...)
  -- stylua: ignore
  return args.allow("format", "names", "separator", "decimal", "header", "skip", "missing",
    "units", "totals", "ragged", "dtypes", ...)
end

--- A string that C can take.
---@param name string
---@param what string
---@param value any
---@return string
function M.text(name, what, value)
  if type(value) ~= "string" then
    raise("%s: %s must be a string, got %s", name, what, show(value))
  elseif value:find("\0", 1, true) then
    raise("%s: %s holds a zero byte: %s", name, what, show(value))
  end
  return value
end

--- A C array of a list's strings. The list has to outlive it.
---@param name string
---@param what string
---@param list any
---@return ffi.cdata*
function M.texts(name, what, list)
  if type(list) ~= "table" or (#list == 0 and next(list)) then
    raise("%s: %s must be a list of strings, got %s", name, what, show(list))
  end
  local array = ffi.new("const char *[?]", #list)
  for i = 1, #list do
    array[i - 1] = M.text(name, "each of " .. what, list[i])
  end
  return array
end

--- The position of an option's value among `choices`, or 0 without one.
local function position(name, what, value, choices)
  for i, choice in ipairs(type(value) == "nil" and {} or choices) do
    if choice == args.choice(name, what, value, choices) then
      return i
    end
  end
  return 0
end

---@param name string
---@param opts table
---@return integer
function M.format(name, opts)
  return position(name, "format", opts.format, M.FORMATS)
end

--- The bytes of the CSV separator and decimal mark, or zeros.
---@param name string
---@param opts table
---@return integer
---@return integer
function M.marks(name, opts)
  local separator, decimal = opts.separator, opts.decimal
  if type(separator) ~= "nil" and #M.text(name, "separator", separator) ~= 1 then
    raise("%s: separator must be one character, got %s", name, show(separator))
  end
  return separator and separator:byte() or 0,
    type(decimal) == "nil" and 0 or args.choice(name, "decimal", decimal, { ".", "," }):byte()
end

local function column_types(name, dtypes)
  local function code(dtype)
    return dtype == "text" and C.TY_TEXT or args.dtype(name, dtype)
  end
  local list = type(dtypes) == "table" and {} or { { dtype = code(dtypes) } }
  for column, dtype in pairs(type(dtypes) == "table" and dtypes or {}) do
    table.insert(list, { M.text(name, "each key of dtypes", column), code(dtype) })
  end
  return ffi.new("ty_column_type[?]", #list, list), #list
end

--- A `ty_open_options`, and what it points to.
---@param name string
---@param opts table
---@return any
---@return table
function M.for_open(name, opts)
  local out = ffi.new("ty_open_options") --[[@as any]]
  local kept = { opts }
  out.operation = name
  if not next(opts) then
    return out, kept
  end
  out.format, out.map = M.format(name, opts), args.boolean(name, "map", opts.map)
  if type(opts.names) ~= "nil" then
    kept.names = M.texts(name, "names", opts.names)
    out.names, out.name_count = kept.names, #opts.names
  end
  local csv = out.csv
  csv.separator, csv.decimal = M.marks(name, opts)
  for _, kind in ipairs({ "header", "units", "totals" }) do
    if type(opts[kind]) ~= "nil" then
      csv[kind] = args.boolean(name, kind, opts[kind]) and C.TY_PRESENT or C.TY_ABSENT
    end
  end
  csv.first_line = type(opts.skip) == "nil" and 0 or args.integer(name, "skip", opts.skip, 0, 0) + 1
  csv.ragged = position(name, "ragged", opts.ragged or "error", { "error", "fill", "skip" }) - 1
  if type(opts.missing) ~= "nil" then
    kept.missing = M.texts(name, "missing", opts.missing)
    csv.missing, csv.missing_count = kept.missing, #opts.missing
  end
  if type(opts.dtypes) ~= "nil" then
    kept.types, csv.type_count = column_types(name, opts.dtypes)
    csv.types = kept.types
  end
  return out, kept
end

return M
