-- Makes one accumulator of each kind, with the values that the files in fixtures/ hold.
local ty = require("tycho")

return function()
  local x = ty.tensor({ { -2.5, 10 }, { 0, 20 }, { 0.75, 0 / 0 }, { 3, math.huge }, { 3, 45 } })
  local a, b = x[{ {}, 1 }], x[{ {}, 2 }]
  local fixed = ty.AccumulateHistogram({ lower_bound = -1, upper_bound = 3, num_buckets = 4 })
  fixed:update(x)
  local axes = { { bins = 2, range = { 0, 4 }, name = "a" }, { edges = { 10, 15, 50 } } }
  return {
    fixed = fixed,
    observer = ty.HistogramObserver({ bins = 8 }):update(x),
    channel_observer = ty.HistogramObserver({ bins = 8, channel_axis = -1 }):update(x),
    sketch = ty.QuantileSketch({ relative_error = 0.1 }):update(x),
    moments = ty.Moments({ channel_axis = 2 }):update(x),
    histogram = ty.Histogram(axes):update(a, b),
    profile = ty.Histogram({ axes[1] }, { profile = true })
      :update(a, { weights = { 1, 3, 1, 1, 3 }, values = { 1, 2, 7, 4, 8 } }),
  }
end
