--- What a terminal can show, and how much room text takes on one.
local errors = require("tycho.errors")
local host = require("tycho.host")

local M = {}

local STANDARD_OUTPUT = 1

--- The columns and rows of standard output: the terminal's, or else $COLUMNS or 80, by 24.
---@return integer columns
---@return integer rows
function M.size()
  local columns, rows = host.terminal_size(STANDARD_OUTPUT)
  if columns and columns > 0 and rows > 0 then
    return columns, rows
  end
  return tonumber((os.getenv("COLUMNS") or ""):match("^[1-9]%d*$")) or 80, 24
end

--- Whether to write colours: only to a terminal, and not with NO_COLOR.
---@param descriptor integer? Standard output by default.
---@return boolean
function M.has_color(descriptor)
  return host.terminal_size(descriptor or STANDARD_OUTPUT) ~= nil
    and (os.getenv("NO_COLOR") or "") == ""
    and os.getenv("TERM") ~= "dumb"
end

---@param style string Parameters of the escape sequence, such as "1" for bold.
---@param text string
---@return string
function M.styled(style, text)
  return "\27[" .. style .. "m" .. text .. "\27[0m"
end

--- The code point that a lead byte and its followers stand for, or nil if they are not UTF-8.
local function decode(bytes)
  local lead, length = bytes:byte(), #bytes
  if length == 1 then
    return lead < 0x80 and lead or nil
  elseif length > 4 or math.floor(lead / 2 ^ (7 - length)) ~= 2 ^ (length + 1) - 2 then
    return nil
  end
  local code = lead % 2 ^ (7 - length)
  for i = 2, length do
    code = code * 64 + bytes:byte(i) % 64
  end
  local is_text = code <= 0x10FFFF and (code < 0xD800 or code > 0xDFFF) and code % 0x10000 < 0xFFFE
  return is_text and code >= ({ 0x80, 0x800, 0x10000 })[length - 1] and code or nil
end

local CHARACTER = "[\128-\255][\128-\191]*"

--- Valid UTF-8 that cannot steer a terminal: control characters and stray bytes are spelled out.
---@param text string
---@return string
function M.clean(text)
  return (
    errors.printable(text):gsub(CHARACTER, function(bytes)
      return not decode(bytes)
        and bytes:gsub(".", function(byte)
          return ("\\x%02x"):format(byte:byte())
        end)
    end)
  )
end

--- First and last code points, and the columns that each takes where that is not 1.
local WIDTHS = {
  { 0x0300, 0x036F, 0 },
  { 0x1100, 0x115F, 2 },
  { 0x200B, 0x200F, 0 },
  { 0x2E80, 0xA4CF, 2 },
  { 0xAC00, 0xD7A3, 2 },
  { 0xF900, 0xFAFF, 2 },
  { 0xFE00, 0xFE0F, 0 },
  { 0xFF01, 0xFF60, 2 },
  { 0x1F300, 0x1FAFF, 2 },
  { 0x20000, 0x3FFFD, 2 },
}

--- The columns that clean text takes.
---@param text string
---@return integer
function M.width(text)
  local width = #text
  for bytes in text:gmatch(CHARACTER) do
    local code, columns = decode(bytes) or 0, 1
    for _, range in ipairs(WIDTHS) do
      columns = code >= range[1] and code <= range[2] and range[3] or columns
    end
    width = width - #bytes + columns
  end
  return width
end

--- Clean text, cut short with an ellipsis if it needs more room than there is.
---@param text string
---@param room number
---@param measure (fun(text: string): number)? `width` by default.
---@return string
function M.fit(text, room, measure)
  measure = measure or M.width
  if measure(text) <= room then
    return text
  end
  local kept = ""
  for character in text:gmatch(".[\128-\191]*") do
    if measure(kept .. character .. "…") > room then
      break
    end
    kept = kept .. character
  end
  return kept .. "…"
end

return M
