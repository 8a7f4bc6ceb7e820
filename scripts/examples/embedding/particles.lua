--- The script that particles.c calls each frame, on arrays in the host's memory.
local ty = require("tycho")

local BINS = { bins = 64, range = { -1, 1 } }

local function step(position, velocity, dt)
  position:add(velocity * dt, { out = position })
  velocity:assign(ty.where(position:abs():gt(1), -velocity, velocity))
  return (ty.histogram(position, BINS))
end

--- Moves the particles, turns them back at the walls, and counts them by place.
function _G.frame(position, velocity, dt)
  return ty.scope(step, position, velocity, dt)
end
