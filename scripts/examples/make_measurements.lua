--- Writes the made-up sample measurements.csv:
---
---     tycho scripts/examples/make_measurements.lua > scripts/examples/measurements.csv
local ty = require("tycho")

local DAYS = 120
local STATIONS = { { "coast", 11, 1.8 }, { "hill", 6, 2.1 }, { "valley", 9, 1.2 } }

local random = ty.random.new(7)

local function normal()
  return random:normal({}):item()
end

print("# Made-up weather measurements, for trying Tycho. No instrument recorded them.")
print("date,station,celsius,hpa,wind,rain")
for day = 1, DAYS do
  local date = os.date("!%Y-%m-%d", 1709251200 + (day - 1) * 86400)
  local pressure = 1013 + 8 * normal()
  for _, station in ipairs(STATIONS) do
    local name, warmth, windiness = unpack(station)
    local celsius = ("%.1f"):format(warmth + day / 12 + 2.5 * normal())
    local wind = math.exp(windiness + 0.45 * normal())
    local rain = math.max((1011 - pressure) / 2 + 2 * normal(), 0)
    local is_missing = normal() > 2.1
    local row = "%s,%s,%s,%.0f,%.1f,%.1f"
    print(row:format(date, name, is_missing and "NA" or celsius, pressure + normal(), wind, rain))
  end
end
