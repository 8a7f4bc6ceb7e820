--- Tables for people. On a terminal they give up their least important parts until they fit.
local host = require("tycho.host")
local output = require("tycho.command.output")
local terminal = require("tycho.terminal")

local width_of = terminal.width

local M = {}

--- `{ title, cell }`. `cell(record)` gives clean text and perhaps a style. A column that has no
--- text for any record is left out.
---@class tycho.Column
---@field [1] string
---@field [2] fun(record: any): string?, string?
---@field left boolean? Aligned left instead of right.
---@field spare integer? It may be hidden for lack of room; the highest number goes first.

local GAP, LEAST_REMARK = "  ", 12

local function fill(columns, records)
  local filled = {}
  for _, column in ipairs(columns) do
    local own = setmetatable(
      { texts = {}, styles = {}, width = width_of(column[1]) },
      { __index = column }
    )
    for row, record in ipairs(records) do
      own.texts[row], own.styles[row] = column[2](record)
      own.width = math.max(own.width, width_of(own.texts[row] or ""))
    end
    filled[#filled + 1] = next(own.texts) and own or nil
  end
  return filled
end

local function excess(columns, room)
  local width = -#GAP
  for _, column in ipairs(columns) do
    width = width + #GAP + column.width
  end
  return width - room
end

local function without_spares(columns, room)
  local shown, hidden, highest = { unpack(columns) }, {}, 0
  for _, column in ipairs(columns) do
    highest = math.max(highest, column.spare or 0)
  end
  while highest > 0 and excess(shown, room) > 0 do
    shown, hidden = {}, {}
    for _, column in ipairs(columns) do
      local is_hidden = (column.spare or 0) >= highest
      table.insert(is_hidden and hidden or shown, is_hidden and column[1] or column)
    end
    highest = highest - 1
  end
  return shown, hidden
end

--- The columns that there is room for, and the titles of the others. Names are never cut: if they
--- leave too little room, they get lines of their own.
local function fit(columns, room)
  local shown, hidden = without_spares(columns, room)
  if excess(shown, room) > 0 and columns[1][1] == M.NAME[1] then
    columns[1].width = #M.NAME[1]
    return without_spares(columns, room)
  end
  return shown, hidden
end

local function padded(column, text, style)
  local painted, spare = output.paint(style, text), column.width - width_of(text)
  if spare < 0 then
    return painted .. "\n" .. (" "):rep(column.width)
  end
  return column.left and painted .. (" "):rep(spare) or (" "):rep(spare) .. painted
end

local function line(columns, row, remark, room)
  local cells, used, last = {}, 0, #columns
  while remark and last > 0 and not columns[last].texts[row] do
    last = last - 1
  end
  for i = 1, last do
    cells[i] = padded(columns[i], columns[i].texts[row] or "", columns[i].styles[row])
    used = used + columns[i].width + #GAP
  end
  cells[#cells + 1] = remark and terminal.fit(remark, math.max(room - used, LEAST_REMARK))
  return (table.concat(cells, GAP):gsub("%f[ \n][ \n]+$", ""))
end

local function has_estimate(columns)
  for _, column in ipairs(columns) do
    for _, text in pairs(column.left and {} or column.texts) do
      if text:find("^~") then
        return true
      end
    end
  end
  return false
end

--- Prints a row for each record, after an empty line, and then the notes. A figure that starts with
--- "~" gets a note of its own.
---@param opts table The command's options.
---@param columns tycho.Column[]
---@param records any[]
---@param notes string[]?
---@param remark (fun(record: any): string?)? Clean text that runs on after a row's last cell.
function M.print(opts, columns, records, notes, remark)
  local room = not opts.wide and host.terminal_size(1) and terminal.size() or math.huge
  local shown, hidden = fit(fill(columns, records), room)
  local titles = {}
  for i, column in ipairs(shown) do
    titles[i] = padded(column, column[1], "strong")
  end
  local lines = { "", (table.concat(titles, GAP):gsub(" +$", "")) }
  for row, record in ipairs(records) do
    lines[row + 2] = line(shown, row, remark and remark(record), room)
  end
  if #records > 0 then
    output.write(table.concat(lines, "\n"), "\n")
  end
  notes = notes or {}
  if has_estimate(shown) then
    table.insert(notes, "~ marks an estimate; the other figures are exact.")
  end
  if #hidden > 0 then
    table.insert(notes, "No room for " .. table.concat(hidden, ", ") .. "; --wide shows all.")
  end
  output.notes(notes)
end

--- The column of names, which a .npy file does not have.
---@type tycho.Column
M.NAME = {
  "name",
  function(record)
    return record.name ~= "" and terminal.clean(record.name) or nil
  end,
  left = true,
}

local EIGHTHS = { "▏", "▎", "▍", "▌", "▋", "▊", "▉" }
local BAR_WIDTH = 32

--- Prints rows that have a `count`, with each one's share of the total, and a bar.
---@param opts table
---@param labels tycho.Column[] The columns that say what is counted.
---@param rows { count: number, is_aside: boolean?, approximate: boolean? }[] One aside has no bar.
---@param notes string[]?
function M.print_counts(opts, labels, rows, notes)
  local spell, total, most = require("tycho.command.spell"), 0, 0
  for _, row in ipairs(rows) do
    total, most = total + row.count, math.max(most, row.is_aside and 0 or row.count)
  end
  local function length(count)
    return opts.log_counts and math.log(1 + count) or count
  end
  local function count(row)
    return (row.approximate and "~" or "") .. spell.count(row.count),
      row.is_aside and "notable" or nil
  end
  local function share(row)
    return spell.share(row.count, total)
  end
  local function bar(row)
    if row.count > 0 and not row.is_aside then
      local eighths = math.ceil(8 * BAR_WIDTH * length(row.count) / length(most))
      return ("█"):rep(math.floor(eighths / 8)) .. (EIGHTHS[eighths % 8] or ""), "bar"
    end
  end
  local columns = { unpack(labels) }
  table.insert(columns, { "count", count })
  table.insert(columns, { "share", share, spare = 2 })
  table.insert(columns, { opts.log_counts and "logarithm" or "", bar, left = true })
  M.print(opts, columns, rows, notes)
end

return M
