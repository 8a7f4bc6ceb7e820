--- Which tensors or columns --only and --exclude leave.
local errors = require("tycho.errors")
local ffi = require("ffi")

ffi.cdef("int fnmatch(const char *pattern, const char *name, int flags);")

---@class tycho.Selection
---@field only string[]?
---@field exclude string[]?
---@field matched table<string, boolean> By pattern of --only.
---@field seen string[] Some of the names that were on offer.
local Selection = {}
Selection.__index = Selection

local MOST_NAMES_SHOWN = 8

---@param opts table
---@return tycho.Selection
function Selection.new(opts)
  return setmetatable(
    { only = opts.only, exclude = opts.exclude, matched = {}, seen = {} },
    Selection
  )
end

--- The set of the names that the words match. A word is a name, or else patterns between commas.
local function matching(words, names, matched)
  local found = {}
  for _, word in ipairs(words) do
    for part in (names[word] and word or word:gsub(",", "\0")):gmatch("%Z+") do
      local pattern = names[part] and part or part:match("^ *(.-) *$")
      matched[pattern] = matched[pattern] or false
      for name in pairs(names[pattern] and { [pattern] = true } or names) do
        if name == pattern or ffi.C.fnmatch(pattern, name, 0) == 0 then
          found[name], matched[pattern] = true, true
        end
      end
    end
  end
  return found
end

--- The chosen entries, in their order.
---@param entries tycho.Entry[]
---@return tycho.Entry[]
function Selection:filter(entries)
  local names, chosen = {}, {}
  for _, entry in ipairs(entries) do
    names[entry.name] = true
    if #self.seen <= MOST_NAMES_SHOWN and entry.name ~= "" then
      table.insert(self.seen, #self.seen < MOST_NAMES_SHOWN and errors.show(entry.name) or "...")
    end
  end
  local wanted = self.only and matching(self.only, names, self.matched) or names
  local unwanted = matching(self.exclude or {}, names, {})
  for _, entry in ipairs(entries) do
    chosen[#chosen + 1] = wanted[entry.name] and not unwanted[entry.name] and entry or nil
  end
  return chosen
end

--- Fails if a pattern of --only has matched nothing in any file.
function Selection:check()
  local unmatched = {}
  for pattern, has_matched in pairs(self.matched) do
    unmatched[#unmatched + 1] = not has_matched and errors.show(pattern) or nil
  end
  table.sort(unmatched)
  if #unmatched > 0 or self.only and not next(self.matched) then
    local offer = #self.seen > 0 and "the names are " .. table.concat(self.seen, ", ")
    local patterns = #unmatched > 0 and table.concat(unmatched, " or ") or "''"
    error(("no name matches %s; %s"):format(patterns, offer or "there are no names"), 0)
  end
end

return Selection
