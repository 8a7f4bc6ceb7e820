--- Batches of images, with channels second (`order = "NCHW"`, the default) or last ("NHWC"). An
--- image may have any number of spatial axes.
local args = require("tycho.args")
local errors = require("tycho.errors")
local native = require("tycho.native")
local ty = require("tycho")
local views = require("tycho.views")

---@class tycho
local M = {}

local function images(name, x, least)
  x = args.tensor(name, x)
  if x.ndim < least then
    errors.raise("%s: needs at least %d axes, got shape %s", name, least, errors.shape(x.shape))
  end
  return x
end

local function has_channels_last(name, opts)
  return args.choice(name, "order", opts.order, { "NCHW", "NHWC" }) == "NHWC"
end

--- A contiguous copy with the channels moved from the second axis to the last.
---
---     ty.nchw_to_nhwc(ty.zeros({ 1, 3, 4, 5 })).shape
---@param x tycho.Value
---@return tycho.Tensor
function M.nchw_to_nhwc(x)
  return (native.copy(ty.moveaxis(images("nchw_to_nhwc", x, 3), 2, -1)))
end

--- A contiguous copy with the channels moved from the last axis to the second.
---
---     ty.nhwc_to_nchw(ty.zeros({ 1, 4, 5, 3 })).shape
---@param x tycho.Value
---@return tycho.Tensor
function M.nhwc_to_nchw(x)
  return (native.copy(ty.moveaxis(images("nhwc_to_nchw", x, 3), -1, 2)))
end

local ORDER_OPTIONS = args.allow("order")

--- `x * scale + bias`, where `scale` and `bias` have a value for each channel.
---
---     ty.affine_channel(ty.ones({ 1, 2, 1, 3 }), { 2, 3 }, { 0, 10 })
---@param x tycho.Value
---@param scale tycho.Value
---@param bias tycho.Value
---@param opts { order: "NCHW"|"NHWC"? }?
---@return tycho.Tensor
function M.affine_channel(x, scale, bias, opts)
  local name = "affine_channel"
  x = images(name, x, 2)
  local axis = has_channels_last(name, args.options(name, opts, ORDER_OPTIONS)) and x.ndim or 2
  local channels, order = x.shape[axis], {}
  for k = 1, x.ndim do
    order[k] = k == axis and 1 or 0
  end
  local function per_channel(what, values)
    values = args.tensor(name, values)
    if not views.same_shape(values.shape, { channels }) then
      errors.raise("%s: %s is %s for %d channels", name, what, errors.shape(values.shape), channels)
    end
    return (views.arrange(values, order))
  end
  return x * per_channel("scale", scale) + per_channel("bias", bias)
end

--- An option with a value for each spatial axis, from one value or a list.
local function per_axis(name, what, value, count)
  local is_list, list = type(value) == "table", {}
  if is_list and #value ~= count then
    errors.raise("%s: %s has %d entries for %d spatial axes", name, what, #value, count)
  end
  for k = 1, count do
    list[k] = is_list and value[k] or value
  end
  return list
end

local PATCH_OPTIONS = args.allow("stride", "padding", "dilation", "order")

--- How patches lie along one spatial axis.
---@class tycho.PatchAxis
---@field size integer Of the image.
---@field before integer Padding.
---@field after integer
---@field kernel integer
---@field stride integer
---@field dilation integer
---@field count integer Of patches.

---@return tycho.PatchAxis[]
local function patch_axes(name, sizes, kernel, opts)
  local function option(what, value)
    return args.integers(name, what, per_axis(name, what, value, #sizes), 1)
  end
  local kernels, paddings =
    option("kernel", kernel or {}), per_axis(name, "padding", opts.padding or 0, #sizes)
  local strides, dilations =
    option("stride", opts.stride or 1), option("dilation", opts.dilation or 1)
  local axes = {}
  for k, size in ipairs(sizes) do
    local sides = args.integers(name, "padding", paddings[k], 0)
    if #sides ~= 1 and #sides ~= 2 then
      errors.raise("%s: expected { before, after } as padding, got %s", name, errors.shape(sides))
    end
    local padded, reach = size + sides[1] + sides[#sides], (kernels[k] - 1) * dilations[k] + 1
    if reach > padded then
      errors.raise("%s: the kernel spans %d, but the padded image only %d", name, reach, padded)
    end
    axes[k] = {
      size = size,
      before = sides[1],
      after = sides[#sides],
      kernel = kernels[k],
      stride = strides[k],
      dilation = dilations[k],
      count = math.floor((padded - reach) / strides[k]) + 1,
    }
  end
  return axes
end

--- The shape of im2col's result.
local function columns_shape(batch, channels, spatial, last)
  local shape, patch = { batch }, channels
  for k, axis in ipairs(spatial) do
    shape[k + 1], patch = axis.count, patch * axis.kernel
  end
  table.insert(shape, last and #shape + 1 or 2, patch)
  return shape
end

--- Every patch of padded images, as a view whose row-major order is that of im2col's result.
local function patches(padded, spatial, last)
  local sizes, shape, axes, steps = padded.shape, {}, {}, {}
  local function append(size, axis, step)
    shape[#shape + 1], axes[#axes + 1], steps[#steps + 1] = size, axis - 1, step
  end
  local function append_spatial(size, step)
    for k, axis in ipairs(spatial) do
      append(axis[size], k + (last and 1 or 2), axis[step])
    end
  end
  append(sizes[1], 1, 1)
  if last then
    append_spatial("count", "stride")
    append_spatial("kernel", "dilation")
    append(sizes[#sizes], #sizes, 1)
  else
    append(sizes[2], 2, 1)
    append_spatial("kernel", "dilation")
    append_spatial("count", "stride")
  end
  return (native.view(padded, #shape, shape, axes, steps))
end

---@class tycho.PatchOptions
---@field stride tycho.Shape? 1 by default.
---@field dilation tycho.Shape? 1 by default.
---@field padding integer|(integer|integer[])[]? Zeros: for each axis, a width or `{ before, after }`.
---@field order "NCHW"|"NHWC"?

--- Lays out the patches that a convolution would see, so that it becomes a matrix product. Images
--- [N, C, H, W] give [N, C * kh * kw, rows, columns] of patches, and images [N, H, W, C] give
--- [N, rows, columns, kh * kw * C].
---
---     ty.zeros({ 1, 3, 8, 8 }):im2col(3, { padding = 1, stride = 2 })
---@param x tycho.Value
---@param kernel tycho.Shape
---@param opts tycho.PatchOptions?
---@return tycho.Tensor
function M.im2col(x, kernel, opts)
  x, opts = images("im2col", x, 3), args.options("im2col", opts, PATCH_OPTIONS)
  local last, sizes = has_channels_last("im2col", opts), x.shape
  local channels, batch = table.remove(sizes, last and #sizes or 2), table.remove(sizes, 1)
  local spatial, widths, padding = patch_axes("im2col", sizes, kernel, opts), { { 0 } }, 0
  for k, axis in ipairs(spatial) do
    widths[k + 1], padding = { axis.before, axis.after }, padding + axis.before + axis.after
  end
  table.insert(widths, last and #widths + 1 or 2, { 0 })
  local columns = native.copy(patches(padding > 0 and ty.pad(x, widths) or x, spatial, last))
  return (columns:reshape(columns_shape(batch, channels, spatial, last)))
end

--- Adds patches, laid out as by `im2col`, back into images whose spatial axes have the given sizes.
--- It is the transpose of `im2col`: overlapping patches add up, and padding is dropped.
---
---     ty.zeros({ 1, 27, 4, 4 }):col2im({ 8, 8 }, 3, { padding = 1, stride = 2 })
---@param columns tycho.Value
---@param size integer[]
---@param kernel tycho.Shape
---@param opts tycho.PatchOptions?
---@return tycho.Tensor
function M.col2im(columns, size, kernel, opts)
  columns, opts = images("col2im", columns, 3), args.options("col2im", opts, PATCH_OPTIONS)
  local last, given = has_channels_last("col2im", opts), columns.shape
  size = args.shape("col2im", per_axis("col2im", "size", size or {}, #given - 2))
  local spatial = patch_axes("col2im", size, kernel, opts)
  local channel_axis = last and #given or 2
  local patch = columns_shape(1, 1, spatial, last)[channel_axis]
  local batch, channels = given[1], math.ceil(given[channel_axis] / patch)
  local wanted = columns_shape(batch, channels, spatial, last)
  if not views.same_shape(wanted, given) then
    errors.raise("col2im: expected shape %s, got %s", errors.shape(wanted), errors.shape(given))
  end

  -- Each value goes where im2col would have taken it from. Padding is one spare place at the end.
  local pixels, widths, shape = 1, { { 0 } }, { 1 }
  for k, axis in ipairs(spatial) do
    pixels, widths[k + 1], shape[k + 1] = pixels * axis.size, { axis.before, axis.after }, axis.size
  end
  table.insert(widths, channel_axis, { 0 })
  table.insert(shape, channel_axis, 1)
  local places =
    ty.arange(1, pixels + 1):reshape(shape):pad(widths, { constant_values = pixels + 1 })
  local sources = views.flat(patches(places, spatial, last))
  local function by_pixel(count)
    return last and { batch, count, channels } or { batch, channels, count }
  end
  local pixel_axis = last and 2 or 3
  local zeros = ty.zeros({}, columns.dtype):broadcast_to(by_pixel(pixels + 1))
  local sums = ty.scatter_add(zeros, sources, columns:reshape(by_pixel(sources.size)), pixel_axis)
  shape[1], shape[channel_axis] = batch, channels
  return (views.slice(sums, pixel_axis, 0, pixels):reshape(shape))
end

return M
