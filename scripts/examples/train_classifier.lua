-- Trains a network to tell three spirals apart, to at least 97% on points that it has not seen, and
-- watches its hidden layer meanwhile.
local ty = require("tycho")

local CLASSES, HIDDEN = 3, 32
local rng = ty.random.new(7)

local function spirals(count)
  local labels = rng:integers({ count }, { low = 1, high = CLASSES, endpoint = true })
  local radius = rng:uniform({ count }, { low = 0.1, high = 1 })
  local angle = labels * (2 * math.pi / CLASSES) + 4 * radius + 0.2 * rng:normal({ count })
  return ty.stack({ radius * angle:cos(), radius * angle:sin() }, { axis = 2 }), labels
end

local function scores(net, points)
  local hidden = ty.tag((points:matmul(net.w1) + net.b1):relu(), "hidden")
  return hidden:matmul(net.w2) + net.b2
end

local function loss(net, points, labels)
  return -scores(net, points):log_softmax():take_per_row(labels):mean()
end

local net = {
  w1 = rng:normal({ 2, HIDDEN }),
  b1 = ty.zeros(HIDDEN),
  w2 = rng:normal({ HIDDEN, CLASSES }) / math.sqrt(HIDDEN),
  b2 = ty.zeros(CLASSES),
}

local gradient = ty.trace(ty.grad(loss), net, spirals(64))
local activations = ty.Moments()
gradient:tap("hidden", activations)

local sgd = ty.SGD({ lr = 0.2, momentum = 0.9 })
for _ = 1, 1000 do
  sgd:step(net, gradient(net, spirals(64)))
end

local points, labels = spirals(2000)
local accuracy = scores(net, points):argmax({ axis = 2 }):eq(labels):mean():item()
print(("accuracy %.1f%%"):format(100 * accuracy))
print(("hidden activations: mean %.2f, largest %.2f"):format(activations:mean(), activations:max()))
