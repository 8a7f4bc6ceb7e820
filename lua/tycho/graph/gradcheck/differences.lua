--- Judges one analytic derivative against finite differences.
local abs, max, min, huge = math.abs, math.max, math.min, math.huge

local M = {}

--- A bound on the rounding error of a result, in units of its magnitude.
local ROUNDING = 4 * 2 ^ -53

--- Results `step` above and below a point.
---@alias tycho.Sample { step: number, above: ffi.cdata*, below: ffi.cdata* }

--- The step that balances truncation against rounding for a well-scaled function.
---@param magnitude number
---@return number
function M.first_step(magnitude)
  return 2 ^ (math.ceil(math.log(max(magnitude, 1), 2)) - 17)
end

--- Falling steps, from coarse for a function that is large beside its changes, to fine for one that
--- varies within far less than the point's magnitude. Powers of two keep the points exact.
---@param magnitude number
---@return number[]
function M.steps(magnitude)
  local steps, step = {}, M.first_step(magnitude) * 2 ^ 15
  local finest = magnitude > 0 and magnitude * 2 ^ (magnitude < 1 and -30 or -46) or 2 ^ -46
  while step >= finest and step > 2 ^ -1000 do
    steps[#steps + 1] = step
    step = step < 2 ^ -46
        and min(step / 8, M.first_step(1) * 2 ^ math.ceil(math.log(magnitude, 2) + 12))
      or step / 8
  end
  return steps
end

--- Whether a central difference confirms `analytic`. Its possible rounding error counts against it,
--- unless that is `negligible`.
---@return boolean
function M.confirms(analytic, above, below, step, rtol, atol, negligible)
  local numeric, noise = (above - below) / (2 * step), ROUNDING * (abs(above) + abs(below)) / step
  local allowed = atol + rtol * abs(numeric) + (noise < negligible and noise or -noise)
  return abs(analytic - numeric) <= allowed and allowed < huge
end

local function is_finite(x)
  return x - x == 0
end

--- The sample whose central difference agrees best with the next one's, and a bound on its error.
local function steadiest(samples, j)
  local best, least
  for k = 1, #samples - 1 do
    local coarse, fine = samples[k], samples[k + 1]
    local numeric = (coarse.above[j] - coarse.below[j]) / (2 * coarse.step)
    local doubt = abs(numeric - (fine.above[j] - fine.below[j]) / (2 * fine.step))
      + ROUNDING * (abs(fine.above[j]) + abs(fine.below[j])) / fine.step
    -- Steps that change nothing have fallen below the function's resolution.
    local is_blind = best
      and fine.above[j] == fine.below[j]
      and samples[best].above[j] ~= samples[best].below[j]
    if is_finite(doubt) and not is_blind and (not best or doubt < least) then
      best, least = k, doubt
    end
  end
  return best, least
end

local function slopes(sample, j, centre)
  return (centre - sample.below[j]) / sample.step, (sample.above[j] - centre) / sample.step
end

--- The slopes on either side, if they stay apart as the step falls as far as rounding allows.
local function corner(samples, j, centre)
  local last
  for k = 2, #samples do
    local left, right = slopes(samples[k], j, centre)
    local noise = ROUNDING * (abs(centre) + abs(samples[k].above[j])) / samples[k].step
    last = abs(right - left) > 1e4 * noise and k or last
  end
  if last then
    local left, right = slopes(samples[last], j, centre)
    local coarse_left, coarse_right = slopes(samples[last - 1], j, centre)
    local finer = samples[last + 1]
    local fine_left, fine_right = slopes(finer or samples[last], j, centre)
    local gap = abs(right - left)
    if gap > abs(coarse_right - coarse_left) / 2 and abs(fine_right - fine_left) > gap / 2 then
      return left, right
    end
  end
end

--- Gives "agrees", "kink" (any slope between the two sides' is right there) or "differs", and the
--- best numeric estimate.
---@param analytic number
---@param samples tycho.Sample[] At `M.steps`.
---@param j integer Which result.
---@param centre number That result at the point itself.
---@return "agrees"|"kink"|"differs", number
function M.judge(analytic, samples, j, centre, rtol, atol)
  local best, doubt = steadiest(samples, j)
  local numeric = best
    and (samples[best].above[j] - samples[best].below[j]) / (2 * samples[best].step)
  for _, sample in ipairs(samples) do
    local above, below = sample.above[j], sample.below[j]
    if above ~= below and M.confirms(analytic, above, below, sample.step, rtol, atol, 0) then
      return "agrees", analytic
    end
  end
  local left, right = corner(samples, j, centre)
  if left then
    local slack = atol + 1e-4 * min(abs(left), abs(right))
    local is_between = analytic >= min(left, right) - slack and analytic <= max(left, right) + slack
    if is_between then
      return "kink", numeric or analytic
    end
  end
  if best then
    return abs(analytic - numeric) <= atol + rtol * abs(numeric) + 2 * doubt and "agrees"
      or "differs",
      numeric
  end
  -- The edge of the function's domain, where only one side has a slope, which may be unbounded.
  left, right = slopes(samples[math.ceil(#samples * 0.6)], j, centre)
  numeric = is_finite(left) and left or right
  local is_close = abs(analytic - numeric) <= atol + 1e-4 * max(abs(numeric), 1)
  return (is_close or analytic * numeric == huge) and is_finite(centre) and "kink" or "differs",
    numeric
end

return M
