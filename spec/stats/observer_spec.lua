local stats = require("spec.stats.support")
local support = require("spec.support")
local ty = require("tycho")

local function maker(opts)
  return function()
    return ty.HistogramObserver(opts)
  end
end

-- Each channel must have the histogram that an observer of it alone has.
local function assert_channels(observers, x, bins, context)
  for channel = 1, x.shape[2] do
    local alone = ty.HistogramObserver({ bins = bins }):update(x[{ {}, channel }])
    local expected, expected_edges = stats.slots(alone:histogram())
    for _, observer in ipairs(observers) do
      local counts, edges, outside = observer:histogram()
      for key, values in pairs(outside) do
        outside[key] = values[channel]
      end
      counts, edges = stats.slots(counts[channel], edges[channel], outside)
      support.assert_values(expected_edges, edges, nil, context)
      support.assert_values(expected, counts, nil, context)
    end
  end
end

describe("HistogramObserver", function()
  it("loses nothing when its range grows", function()
    local observer = ty.HistogramObserver():update({ 0, 1e-6 }):update({ 0, 1000 })
    local counts, edges = observer:histogram()
    assert.same({ 2048, 3, 1, 4 }, { #counts, counts[1], counts[2001], counts:sum():item() })
    assert.same({ 0, 0.5, 1000 }, { edges[1], edges[2], edges[2001] })
    observer:reset():update({ 0, 0 }):update({ 1, 1 }):update({ 0.5 })
    assert.same({ 5, 0, 1 }, { observer:count(), observer:range() })
  end)

  it("equals one pass for any order, batching and merge tree", function()
    for seed = 1, 30 do
      local batches, bins = stats.batches(seed), ({ 2, 3, 37, 256, 2048 })[seed % 5 + 1]
      local observers = stats.every_way(maker({ bins = bins }), batches, seed)
      stats.assert_exact(observers, stats.whole(batches), "seed " .. seed)
    end
  end)

  it("uses the finest grid that holds the range", function()
    for seed = 1, 30 do
      local observer = ty.HistogramObserver({ bins = 50 }):update(stats.batches(seed)[5])
      local _, edges = observer:histogram()
      local half, low, high = (edges[2] - edges[1]) / 2, observer:range()
      assert.equal(0.5, (math.frexp(half)))
      assert.is_true(low == high or math.floor(high / half) - math.floor(low / half) >= 50)
    end
  end)

  it("gives each channel a grid of its own", function()
    for seed = 1, 12 do
      local batches, bins = stats.batches(seed), seed % 2 == 0 and 5 or 64
      local observers = stats.every_way(maker({ bins = bins, channel_axis = -1 }), batches, seed)
      assert_channels(observers, stats.whole(batches), bins, "seed " .. seed)
    end
  end)

  it("is exact at the limits of float64", function()
    for case, lists in ipairs(stats.EXTREMES) do
      local batches = {}
      for i, list in ipairs(lists) do
        batches[i] = ty.stack({ ty.tensor(list), ty.tensor(list) * 0 }, { axis = 2 })
      end
      local x = stats.whole(batches)
      for _, bins in ipairs({ 2, 3, 16 }) do
        local observers = stats.every_way(maker({ bins = bins }), batches, case)
        stats.assert_exact(observers, x, "case " .. case)
        assert.equal(x:isfinite():sum():item(), observers[1]:count())
        observers = stats.every_way(maker({ bins = bins, channel_axis = 2 }), batches, case)
        assert_channels(observers, x, bins, "case " .. case)
      end
    end
  end)

  it("keeps 64-bit integers on their side of an edge", function()
    local x =
      ty.tensor({ { 0 }, { 2LL ^ 60 - 1 }, { 2LL ^ 60 }, { 2LL ^ 60 * 3 + 5 } }, "int64")
    assert.same({ 2, 1, 0, 1 }, ty.HistogramObserver({ bins = 4 }):update(x):histogram():totable())
    local channels = ty.HistogramObserver({ bins = 4, channel_axis = 2 }):update(x)
    assert.same({ { 2, 1, 0, 1 } }, channels:histogram():totable())
  end)

  it("takes any dtype and layout, on any number of threads", function()
    local values = (ty.random.new(1):uniform({ 40, 3, 300 }) * 100):floor()
    for _, dtype in ipairs(support.DTYPES) do
      local x, observers = values:astype(dtype), {}
      for _, layout in pairs(support.layouts(x)) do
        support.with_setting("TY_THREADS", #observers % 2 + 1, function()
          table.insert(observers, maker({ bins = 16, channel_axis = 2 })():update(layout))
        end)
      end
      assert_channels(observers, x:astype("float64"):swapaxes(2, 3):reshape({ -1, 3 }), 16, dtype)
    end
  end)

  it("refuses another number of channels, and stays as it was", function()
    local observer = ty.HistogramObserver({ channel_axis = 1 }):update({ 1, 2 })
    local message = "HistogramObserver:update: expected 2 channels as before, got 3"
    support.assert_fails(message, observer.update, observer, { 1, 2, 3 })
    support.assert_fails("out of range", observer.update, observer, 5)
    assert.same({ 1, 1 }, observer:count():totable())
    support.assert_fails("bins must be at least 2", ty.HistogramObserver, { bins = 1 })
  end)
end)
