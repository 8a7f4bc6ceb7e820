local support = require("spec.support")
local ty = require("tycho")

describe("EventWriter", function()
  it("writes what TensorBoard's own reader reads back", function()
    local directory, start = support.scratch_directory(finally) .. "/runs/first", os.time()
    local writer = ty.EventWriter(directory)
    writer:scalar("loss/größe", 0.5, 0)
    writer:scalar("loss/größe", ty.tensor(-3), 2 ^ 40)
    writer:histogram("values", { 0.5, 0.5, 300, 0 / 0 }, 7)
    local opts = { bins = { 0, 1, 2, 4 } }
    writer:histogram("counted", { ty.histogram({ 1, 3, 3, 9 }, opts) }, -1)
    writer:close()
    writer = ty.EventWriter(directory) -- a second file, probably within the same second
    local observer = ty.HistogramObserver({ bins = 2, channel_axis = 1 })
    writer:histogram("rows", observer:update({ { 0, 1.5 }, { -8, 7 } }), 2 ^ 41)

    local reader = '"${TYCHO_PYTHON:-python3}" spec/stats/read_events.py '
    local status, output, complaint = support.shell(reader .. support.quote(directory))
    assert.equal(0, status, complaint)
    local found, version, time = unpack(assert(load(output))())
    assert.same({
      ["loss/größe"] = { { 0, 0.5 }, { 2 ^ 40, -3 } },
      ["values"] = { { 7, 0.5, 300, 3, { 1, 300, 301 }, { 2, 0, 1 } } },
      ["values/nan"] = { { 7, 1 } },
      ["counted"] = { { -1, 1, 4, 3, { 2, 4 }, { 1, 2 } } },
      ["counted/over"] = { { -1, 1 } },
      ["rows/1"] = { { 2 ^ 41, 0, 1.5, 2, { 1, 2 }, { 1, 1 } } },
      ["rows/2"] = { { 2 ^ 41, -8, 7, 2, { 0, 8 }, { 1, 1 } } },
    }, found)
    assert.equal(2, version)
    assert.is_true(time >= start and time < os.time() + 2)
  end)

  it("refuses what it cannot record, and leaves the file as it was", function()
    local directory = support.scratch_directory(finally)
    local writer = ty.EventWriter(directory)
    local before = support.read_file(writer.path)
    support.assert_fails("step must be a number, got nil", writer.scalar, writer, "a", 1)
    support.assert_fails("must be UTF-8, got 'gr?n'", writer.scalar, writer, "gr\252n", 1, 1)
    support.assert_fails("got Moments", writer.histogram, writer, "a", ty.Moments(), 1)
    writer:close()
    support.assert_fails("the writer is closed", writer.scalar, writer, "a", 1, 1)
    assert.equal(before, support.read_file(writer.path))
    support.assert_fails("EventWriter: cannot create", ty.EventWriter, writer.path .. "/below")
  end)
end)
