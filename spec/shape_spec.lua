local support = require("spec.support")
local ty = require("tycho")

local flat, fails = support.flat, support.assert_fails

local function counting(shape, dtype)
  return support.generate(shape, dtype or "float64", function(i)
    return i
  end)
end

describe("joining", function()
  it("puts each part in its place, on any number of threads", function()
    local cases = {
      { 1, 70001, 3, 50000 },
      { 2, 0, 60000, 1 },
      { 30001, 1, 1, 1 },
      { 5000, 1, 1, 1, 1 },
      { 9000, 3, 0, 17 },
    }
    for _, case in ipairs(cases) do
      local rows, width, ends = case[1], 0, {}
      for i = 2, #case do
        ends[i - 2], width = i > 2 and width or nil, width + case[i]
      end
      for _, dtype in ipairs({ "uint8", "int16", "float32", "float64" }) do
        local whole = ty.arange(rows * width):astype(dtype):reshape({ rows, width })
        local views, copies = whole:split(ends, { axis = 2 }), {}
        for i, view in ipairs(views) do
          copies[i] = view:copy()
        end
        for _, threads in ipairs({ 1, 3 }) do
          support.with_setting("TY_THREADS", threads, function()
            assert.is_true(ty.concatenate(views, { axis = 2 }):eq(whole):all():item())
            assert.is_true(ty.concatenate(copies, { axis = 2 }):eq(whole):all():item())
          end)
        end
      end
    end
  end)

  it("takes thousands of parts", function()
    local x = counting({ 5000, 2 })
    support.assert_values(flat(x), flat(ty.stack(x:unstack())))
  end)
end)

describe("a function that gives a copy", function()
  it("gives a writable one even when nothing moves", function()
    local x = ty.ones({ 1, 1 })
    for _, copy in ipairs({
      x:tile(1),
      x:tile(2),
      ty["repeat"](x, 1),
      x:roll(0),
      x:pad(0),
      x:flatten(),
      x:tril(),
      x:diagonal(),
      ty.concatenate({ x }),
      ty.stack({ x }),
    }) do
      copy:assign(0)
    end
    assert.equal(1, x:item())
  end)
end)

describe("im2col and col2im", function()
  local batch, channels, height, width, kh, kw = 2, 3, 5, 6, 2, 3
  local opts = { stride = { 2, 1 }, dilation = { 1, 2 }, padding = { { 1, 2 }, 1 } }
  local rows, columns = 4, 4

  -- For each value of the NCHW result, the element of the images that it comes from, or 0.
  local sources = {}
  for plane = 0, batch * channels - 1 do
    for tap = 0, kh * kw - 1 do
      for patch = 0, rows * columns - 1 do
        local y = math.floor(patch / columns) * 2 + math.floor(tap / kw) - 1
        local x = patch % columns + tap % kw * 2 - 1
        local inside = y >= 0 and y < height and x >= 0 and x < width
        table.insert(sources, inside and (plane * height + y) * width + x + 1 or 0)
      end
    end
  end
  local sums = flat(ty.zeros(batch * channels * height * width))
  for i, source in ipairs(sources) do
    sums[source] = source > 0 and sums[source] + i or nil
  end

  local images = counting({ batch, channels, height, width })
  local values = counting({ batch, channels * kh * kw, rows, columns })

  it("agree with plain loops", function()
    local patches = images:im2col({ kh, kw }, opts)
    assert.same(values.shape, patches.shape)
    assert.same(sources, flat(patches))
    local added = values:col2im({ height, width }, { kh, kw }, opts)
    assert.same(images.shape, added.shape)
    assert.same(sums, flat(added))
  end)

  it("agree with them when the channels are last", function()
    local last =
      { stride = opts.stride, dilation = opts.dilation, padding = opts.padding, order = "NHWC" }
    local function reorder(x)
      local split = x:reshape({ batch, channels, kh * kw, rows, columns })
      return split:transpose({ 1, 4, 5, 3, 2 }):reshape({ batch, rows, columns, -1 })
    end
    assert.same(
      reorder(ty.tensor(sources)):totable(),
      images:nchw_to_nhwc():im2col({ kh, kw }, last):totable()
    )
    assert.same(
      sums,
      flat(reorder(values):col2im({ height, width }, { kh, kw }, last):nhwc_to_nchw())
    )
  end)

  it("work with one spatial axis", function()
    local patches = counting({ 1, 1, 4 }):im2col(2)
    assert.same({ { { 1, 2, 3 }, { 2, 3, 4 } } }, patches:totable())
    assert.same({ 1, 4, 6, 4 }, flat(patches:col2im({ 4 }, 2)))
  end)
end)

describe("bfloat16", function()
  it("has float32's range at 8 bits of precision", function()
    local info = ty.finfo("bfloat16")
    assert.same({ 2 ^ -7, 2 ^ -126, 255 * 2 ^ 120 }, { info.eps, info.smallest_normal, info.max })
    assert.equal("float32", ty.result_type("bfloat16", "float16"))
  end)
end)

describe("a bad argument", function()
  it("is named in the error", function()
    local x, images = ty.zeros({ 2, 3 }), ty.zeros({ 1, 2, 3, 3 })
    fails("concatenate: needs at least one tensor", ty.concatenate, {})
    fails("concatenate: expected a list of tensors, got a tensor", ty.concatenate, x)
    fails("shapes [2, 3] and [3, 2] differ", ty.concatenate, { x, x:transpose() })
    fails("stack: tensor 1 is [2, 3], but tensor 2 is [3]", ty.stack, { x, x[1] })
    fails("split: size 2 does not divide into 3 equal parts", ty.split, x, 3)
    fails("split: position 5 is out of range", ty.split, x, { 5 })
    fails("squeeze: axis 2 has size 3, not 1", ty.squeeze, x, { axis = 2 })
    fails("flip: unknown option 'axes'", ty.flip, x, { axes = 1 })
    fails("expand_dims: axis 4 is out of range", ty.expand_dims, x, 4)
    fails("pad: a width must be at least 0, got -1", ty.pad, x, -1)
    fails("pad: 3 pairs of widths for shape [2, 3]", ty.pad, x, { { 1 }, { 1 }, { 1 } })
    fails("repeat: a count must be an integer from 0", ty["repeat"], x, { 1, 0.5 }, { axis = 1 })
    fails("unravel_index: position 7 is out of range", ty.unravel_index, 7, { 2, 3 })
    fails("take: expected positions, got bool", ty.take, x, { true })
    fails("take_per_row: shape [2, 3] needs a position a row, got [3]", ty.take_per_row, x, x[1])
    fails("positions of shape [3] do not fit shape [2, 3]", ty.take_along_axis, x, x[1])
    fails("window 4 exceeds axis 2 of size 3", ty.sliding_window_view, x, { 1, 4 })
    fails("im2col: the kernel spans 4, but the padded image only 3", ty.im2col, images, 4)
    fails("col2im: expected shape [1, 4, 2, 2], got [1, 2, 3, 3]", ty.col2im, images, { 3, 3 }, 2)
    fails("affine_channel: scale is [3] for 2 channels", ty.affine_channel, images, x[1], x[1])
  end)
end)
