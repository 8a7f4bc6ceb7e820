--- How often each text occurs in a column, in bounded memory. Counts are exact until the distinct
--- texts outgrow it. From then on the rarest make room (Misra and Gries), so the common ones stay,
--- with counts that may be too low.
---@class tycho.Categories
---@field counts table<string, integer>
---@field size integer How many cells there were.
---@field empty integer
---@field distinct integer With `approximate`, there were at least so many.
---@field approximate boolean
---@field least string? In the order of bytes, apart from empty cells.
---@field greatest string?
---@field package numerals integer How many of the texts that were admitted are numbers.
---@field package words string[] The first few of the others.
---@field package held integer
---@field package bytes integer
---@field package room integer
local Categories = {}
Categories.__index = Categories

local ALL_ROOM, LEAST_ROOM, BYTES_PER_TEXT = 2 ^ 23, 2 ^ 13, 64
local MOST_STRAYS = 5

---@param side_by_side integer How many share the memory.
---@return tycho.Categories
function Categories.new(side_by_side)
  local self = { counts = {}, size = 0, empty = 0, distinct = 0, approximate = false }
  self.numerals, self.words = 0, {}
  self.held, self.bytes, self.room = 0, 0, math.max(ALL_ROOM / side_by_side, LEAST_ROOM)
  return setmetatable(self, Categories)
end

local function make_room(self)
  local counts = {}
  self.held, self.bytes, self.approximate = 0, 0, true
  for text, count in pairs(self.counts) do
    if count > 1 then
      counts[text], self.held = count - 1, self.held + 1
      self.bytes = self.bytes + #text + BYTES_PER_TEXT
    end
  end
  self.counts = counts
end

local function sort_out(self, text)
  if tonumber((text:gsub(",", "."))) then
    self.numerals = self.numerals + 1
  else
    table.insert(self.words, text)
  end
end

local function admit(self, text)
  if #self.words <= MOST_STRAYS then
    sort_out(self, text)
  end
  self.least = (not self.least or text < self.least) and text or self.least
  self.greatest = (not self.greatest or text > self.greatest) and text or self.greatest
  self.counts[text], self.held = 1, self.held + 1
  self.distinct, self.bytes =
    math.max(self.distinct, self.held), self.bytes + #text + BYTES_PER_TEXT
  if self.bytes > self.room then
    make_room(self)
  end
end

---@param cells string[]
function Categories:update(cells)
  for i = 1, #cells do
    local text = cells[i]
    local count = self.counts[text]
    if count then
      self.counts[text] = count + 1
    elseif text == "" then
      self.empty = self.empty + 1
    else
      admit(self, text)
    end
  end
  self.size = self.size + #cells
end

--- The few texts that keep a column from being one of numbers, if that is what it looks like.
---@return string[]?
function Categories:strays()
  local count = #self.words
  return count > 0 and count <= MOST_STRAYS and self.numerals > 2 * count and self.words or nil
end

--- The most common texts, and among equals the first in the order of bytes.
---@param most integer
---@return { value: string, count: integer }[]
function Categories:common(most)
  local counts, texts, common = self.counts, {}, {}
  for text, count in pairs(counts) do
    texts[#texts + 1] = (count > 1 or not self.approximate) and text or nil
  end
  table.sort(texts, function(a, b)
    return counts[a] > counts[b] or counts[a] == counts[b] and a < b
  end)
  for i = 1, math.min(most, #texts) do
    common[i] = { value = texts[i], count = counts[texts[i]] }
  end
  return common
end

return Categories
