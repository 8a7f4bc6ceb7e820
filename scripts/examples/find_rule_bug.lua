-- A rule for the Huber loss has a planted bug, which shows only for large negative errors.
-- gradcheck names the element, and passes the corrected rule.
local ty = require("tycho")

local function huber(backward)
  return ty.custom_op({
    name = "huber",
    forward = function(x)
      return ty.where(x:abs():le(1), x ^ 2 / 2, x:abs() - 0.5)
    end,
    backward = backward,
  })
end

local faulty = huber(function(grad, _, x)
  return grad * x:minimum(1)
end)

local corrected = huber(function(grad, _, x)
  return grad * x:clip(-1, 1)
end)

local errors = ty.tensor({ { 0.3, 2.5 }, { -1.75, -0.6 } }, "float32")
for _, op in ipairs({ faulty, corrected }) do
  local _, report = ty.gradcheck(op, { errors })
  print(report)
end
