-- What holds for every kind of accumulator.
local examples = require("spec.stats.examples")
local support = require("spec.support")
local ty = require("tycho")

local function contents(accumulator)
  local kind, tensors, metadata = accumulator:to_saved()
  for name, x in pairs(tensors) do
    tensors[name] = { x.dtype, x.shape, support.flat(x) }
  end
  return { kind, tensors, metadata }
end

-- Moments and profiles agree only to rounding, since kernel sets round differently.
local function assert_alike(expected, found)
  expected, found = contents(expected), contents(found)
  for _, name in ipairs({ "summary", "means", "deviations" }) do
    if expected[2][name] then
      local a, b = table.remove(expected[2][name]), table.remove(found[2][name])
      assert.is_true(ty.isclose(a, b, { rtol = 1e-13, atol = 1e-14 }):all():item(), name)
    end
  end
  assert.same(expected, found)
end

local function feed(accumulator, x)
  if accumulator.kind ~= "Histogram" then
    return accumulator:update(x)
  end
  return accumulator:update(x, accumulator.settings.profile and { values = x } or x)
end

local MORE = { { -1e6, 1e-3 }, { 2, 1e7 } }

local function fixture(name)
  return "spec/stats/fixtures/" .. name .. ".safetensors"
end

describe("every accumulator", function()
  it("goes on after saving and loading, empty or not", function()
    local path = support.scratch_directory(finally) .. "/saved"
    for _, accumulator in pairs(examples()) do
      for _, before in ipairs({ accumulator:copy():reset(), accumulator }) do
        ty.save(path, before)
        local after = ty.load(path, { map = true })
        assert.same(contents(before), contents(after))
        feed(before, MORE)
        feed(after, MORE)
        assert_alike(before, after)
      end
    end
  end)

  it("is refused by name inside a table that is saved", function()
    local path = support.scratch_directory(finally) .. "/saved.safetensors"
    support.assert_fails("save: 'm' is an accumulator", ty.save, path, { m = ty.Moments() })
  end)

  it("opens its file of format version 1", function()
    for name, accumulator in pairs(examples()) do
      assert_alike(accumulator, ty.load(fixture(name)))
    end
    assert.same({ 1, 0, 2, 0, 0, 6 }, ty.load(fixture("fixed")):counts():totable())
  end)

  it("refuses a newer format by name", function()
    local path, raw = support.scratch_directory(finally) .. "/new.safetensors", { raw = true }
    for name, accumulator in pairs(examples()) do
      ty.save(path, ty.load(fixture(name), raw), { metadata = { ["tycho.version"] = "2" } })
      local message = "the %s has format version 2, and this Tycho reads up to version 1"
      support.assert_fails(message:format(accumulator.kind), ty.load, path)
    end
  end)

  it("refuses a damaged state, or stays usable", function()
    local damages = {
      function()
        return "text"
      end,
      function(x)
        return x:astype("float32")
      end,
      function(x)
        return x:reshape({ -1, 1, 1, 1 })
      end,
      function(x)
        return x[{ { 2, -1 } }]
      end,
    }
    local fatal = #damages
    for _, value in ipairs({ -1, 0, 3, 0.5, 2 ^ 62, 1e300, math.huge, 0 / 0 }) do
      for _, place in ipairs({ 1, 2, -4, -1 }) do
        table.insert(damages, function(x)
          local flat = x:reshape({ -1 })
          flat[math.abs(place) <= #flat and place or 1] = ty.tensor(value):astype(x.dtype)
          return x
        end)
      end
    end
    for example, accumulator in pairs(examples()) do
      for name in pairs(accumulator:store()) do
        for number, damage in ipairs(damages) do
          local kind, tensors, metadata = accumulator:to_saved()
          tensors[name] = damage(tensors[name])
          local opened, result = pcall(ty[kind].from_saved, tensors, metadata, "load: file")
          if opened then
            local is_one_channel_less = example == "moments" and number == fatal
            assert.is_true(number > fatal or is_one_channel_less, example .. " " .. name)
            feed(result, is_one_channel_less and { { 1 } } or MORE)
            contents(result:copy())
          else
            assert.matches("load: file: the " .. kind .. " is damaged: ", result, 1, true)
          end
        end
      end
      local kind, tensors, metadata = accumulator:to_saved()
      for key, value in pairs(metadata) do
        metadata[key] = "-x"
        assert.equal(key == "tycho.name1", (pcall(ty[kind].from_saved, tensors, metadata, "load")))
        metadata[key] = value
      end
    end
  end)

  it("refuses to merge with an unlike one", function()
    local all = examples()
    for name, accumulator in pairs(all) do
      local before, merge = contents(accumulator), accumulator.merge
      for other_name, other in pairs(all) do
        if other_name ~= name then
          support.assert_fails(accumulator.kind .. ":merge: ", merge, accumulator, other)
        end
      end
      support.assert_fails("expected another", merge, accumulator, ty.zeros({ 1 }))
      support.assert_fails("before the colon", accumulator.update, ty.zeros({ 1 }))
      assert.same(before, contents(accumulator))
    end
    local message = "bins is 8 here and 2048 in the other"
    support.assert_fails(message, all.observer.merge, all.observer, ty.HistogramObserver())
  end)

  it("shares nothing with its copy, or with one that it merged", function()
    for _, accumulator in pairs(examples()) do
      local before = contents(accumulator)
      feed(accumulator:copy(), { { 0, 20 } })
      feed(accumulator:copy():merge(accumulator), MORE)
      assert.same(before, contents(accumulator))
    end
  end)

  it("is unchanged by an update or a merge that runs out of memory", function()
    for name, accumulator in pairs(examples()) do
      local other, x = accumulator:copy(), ty.tensor(MORE):tile({ 600, 1 })
      feed(other, x)
      for _, change in ipairs({ accumulator.merge, feed }) do
        local before, room = contents(accumulator), 1
        repeat
          local limit = ty.memory({ collect = true }).live + room
          local succeeded = support.with_setting("TY_MEMORY_LIMIT", limit, function()
            return (pcall(change, accumulator, change == feed and x or other))
          end)
          assert.is_true(succeeded ~= pcall(assert.same, before, contents(accumulator)), name)
          room = 8 * room + 500
        until succeeded
      end
    end
  end)

  it("survives ty.scope", function()
    local scoped
    ty.scope(function()
      scoped = examples()
    end)
    local function change(accumulator)
      feed(accumulator, MORE)
      accumulator:merge(accumulator)
      feed(accumulator, MORE)
      return accumulator.quantile and accumulator:quantile(0.5)
    end
    for name, expected in pairs(examples()) do
      assert.equal(change(expected), ty.scope(change, scoped[name]))
      assert.equal(change(expected), change(scoped[name]))
      assert.same(contents(expected), contents(scoped[name]))
    end
  end)

  it("watches values inside ty.grad, and refuses to be compiled away", function()
    for _, accumulator in pairs(examples()) do
      local expected = accumulator:copy()
      local function loss(x)
        feed(accumulator, x * 2)
        return (x * 3):sum()
      end
      assert.same({ { 3, 3 }, { 3, 3 } }, ty.grad(loss)(ty.tensor(MORE)):totable())
      support.assert_fails("would not repeat it", ty.compile(loss), ty.tensor(MORE))
      feed(expected, ty.tensor(MORE) * 2)
      assert_alike(expected, accumulator)
    end
  end)

  it("is merged and reset by each call of a compiled function", function()
    local total, part = ty.Moments(), ty.Moments():update({ 1 })
    local merge, reset =
      ty.compile(function()
        total:merge(part)
      end), ty.compile(function()
        total:reset()
      end)
    for _ = 1, 3 do
      merge()
      merge()
      assert.equal(2, total:count())
      reset()
    end
  end)

  it("refuses values, weights and accumulators that it would pass over", function()
    for _, accumulator in pairs(examples()) do
      local before, other = contents(accumulator), accumulator:copy()
      support.assert_fails("one argument too many", accumulator.merge, accumulator, other, other)
      if accumulator.kind ~= "Histogram" then
        support.assert_fails("too many", accumulator.update, accumulator, MORE, { weights = 2 })
        support.assert_fails("too many", ty[accumulator.kind], {}, { channel_axis = 1 })
      end
      assert.same(before, contents(accumulator))
    end
  end)

  it("explains a call with a dot in place of the colon", function()
    local called, accumulators = 0, examples()
    for _, doc in ipairs(require("tycho.repl.annotations").all) do
      for _, accumulator in pairs(accumulators) do
        if doc.name == accumulator.kind .. ":" .. doc.key then
          support.assert_fails("expected an accumulator before the colon", accumulator[doc.key])
          called = called + 1
        end
      end
    end
    assert.is_true(called > 30)
  end)

  it("is no way for a gradient to go", function()
    local function loss(x)
      return (ty.AccumulateHistogram():update(x) * 1.5):sum()
    end
    support.assert_fails("could only come through", ty.grad(loss), ty.tensor(MORE))
  end)

  it("takes no more memory for more data", function()
    for name, accumulator in pairs(examples()) do
      local live = {}
      for round = 1, 2 do
        for _ = 1, 30 do
          feed(accumulator, ty.tensor(MORE):tile({ 300, 1 }))
        end
        live[round] = ty.memory({ collect = true }).live
      end
      assert.is_true(live[2] <= live[1] + 1024, name)
    end
  end)

  it("works in restricted mode, which reaches neither event files nor MPI", function()
    local folder = support.scratch_directory(finally)
    local function run(code)
      return support.shell("cd " .. folder .. " && tycho --restricted -e " .. support.quote(code))
    end
    local code = ([[local all = load(%q)()()
      for _, accumulator in pairs(all) do accumulator:merge(accumulator:copy()) end
      print(all.observer:qparams({ method = "l2" }) > 0, all.sketch:count(),
        ty.histogram_distances(all.fixed, all.fixed).ks)]]):format(
      support.read_file("spec/stats/examples.lua")
    )
    assert.same({ 0, "true\t18\t0\n", "" }, { run(code) })
    for _, refused in ipairs({ "ty.EventWriter('runs')", "require('tycho.mpi')" }) do
      assert.matches("not available in restricted mode", (select(3, run(refused))), 1, true)
    end
    assert.equal("", (select(2, support.shell("ls -A " .. folder))))
  end)
end)
