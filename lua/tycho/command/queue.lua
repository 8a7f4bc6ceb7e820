--- Flat chunks that wait to be taken in other portions: tensors, or lists of strings.
local ty = require("tycho")

---@class tycho.Queue
---@field size integer How many values wait.
---@field package is_text boolean
---@field package parts any[]
local Queue = {}
Queue.__index = Queue

---@param entry tycho.Entry
---@return tycho.Queue
function Queue.new(entry)
  return setmetatable({ size = 0, is_text = entry.dtype == "text", parts = {} }, Queue)
end

--- The queue takes the values over, out of reach of `ty.scope`.
---@param values any
function Queue:push(values)
  self.size = self.size + #values
  table.insert(self.parts, self.is_text and values or ty.keep(values))
end

--- Takes all that was pushed, as one chunk.
---@return any
function Queue:take_all()
  local parts, all = self.parts, self.parts[1]
  self.size, self.parts = 0, {}
  if self.is_text then
    for i = 2, #parts do
      table.move(parts[i], 1, #parts[i], #all + 1, all)
    end
    return all
  end
  all = #parts > 1 and ty.concatenate(parts) or all:reshape({ -1 })
  for _, part in ipairs(parts) do
    part:free()
  end
  return all
end

---@param count integer From 1 to `size`.
---@return any
function Queue:take(count)
  local all = self:take_all()
  if count == #all then
    return all
  elseif self.is_text then
    self:push(table.move(all, count + 1, #all, 1, {}))
    return table.move(all, 1, count, 1, {})
  end
  self:push(all[{ { count + 1, -1 } }])
  return all[{ { 1, count } }]
end

return Queue
