--- What a gradient check found.
local errors = require("tycho.errors")

--- One entry of a Jacobian.
---@class tycho.GradcheckEntry
---@field input string Such as "input 2.weights".
---@field element integer[] The position in that input.
---@field value number The input's element there.
---@field output string
---@field output_element integer[]
---@field analytic number From the derivative rules.
---@field numeric number From finite differences.

--- The outcome of `ty.gradcheck`; `tostring` puts it in words.
---@class tycho.GradcheckReport
---@field ok boolean
---@field order integer The last order that was checked.
---@field fast boolean
---@field checked integer Entries of the Jacobian, or projections.
---@field failures integer
---@field worst tycho.GradcheckEntry?
---@field kinks integer
---@field kink tycho.GradcheckEntry? The first one.
local Report = {}
Report.__index = Report

function Report.new(fast)
  return setmetatable(
    { ok = true, order = 1, fast = fast, checked = 0, failures = 0, kinks = 0 },
    Report
  )
end

--- The position of an element, which is counted from 0 in row-major order.
function Report.position(element, shape)
  local position = {}
  for axis = #shape, 1, -1 do
    position[axis], element = element % shape[axis] + 1, math.floor(element / shape[axis])
  end
  return position
end

local function distance(entry)
  local difference = math.abs(entry.analytic - entry.numeric)
  return difference == difference and difference or math.huge
end

function Report:note(verdict, entry)
  if verdict == "kink" then
    self.kinks, self.kink = self.kinks + 1, self.kink or entry
  elseif verdict == "differs" then
    self.ok, self.failures = false, self.failures + 1
    self.worst = self.worst and distance(self.worst) >= distance(entry) and self.worst or entry
  end
end

local function located(label, position)
  return #position > 0 and label .. " at " .. errors.shape(position) or label
end

local function hint(entry)
  local analytic, numeric = entry.analytic, entry.numeric
  if numeric - numeric ~= 0 then
    return "the function is not finite here"
  elseif analytic - analytic ~= 0 then
    return "a rule overflows or divides by zero"
  elseif analytic == 0 then
    return "a dependence is missing: look for item(), stop_gradient or a rule that gives nil"
  elseif numeric == 0 then
    return "this output does not depend on this element: look for a rule that moves its gradient"
  end
  return ("the rules give %.7g times the true value"):format(analytic / numeric)
end

function Report:__tostring()
  local what = self.fast and "random projections" or "Jacobian entries"
  local lines =
    { ("gradcheck passed: %d %s agree, to order %d"):format(self.checked, what, self.order) }
  local worst, kink = self.worst, self.kink
  if worst then
    local count = self.fast and "a random projection differs"
      or ("%d of %d %s differ"):format(self.failures, self.checked, what)
    lines = {
      ("gradcheck failed at order %d: %s"):format(self.order, count),
      ("  worst:    %s, by %s"):format(
        located(worst.output, worst.output_element),
        located(worst.input, worst.element)
      ),
      ("  value:    %.10g"):format(worst.value),
      ("  analytic: %.10g"):format(worst.analytic),
      ("  numeric:  %.10g"):format(worst.numeric),
      "  " .. hint(worst),
    }
  end
  if kink then
    local note = "  %d at a kink, where the rule is between the two slopes; the first is %s"
    lines[#lines + 1] = note:format(self.kinks, located(kink.input, kink.element))
  end
  return table.concat(lines, "\n")
end

return Report
