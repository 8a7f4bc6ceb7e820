--- Tensors that share memory with FFI arrays and with other libraries.
local args = require("tycho.args")
local c = require("tycho.c")
local dtypes = require("tycho.dtypes")
local errors = require("tycho.errors")
local ffi = require("ffi")
local handles = require("tycho.handles")
local host = require("tycho.host")
local native = require("tycho.native")

local raise, show = errors.raise, errors.show

---@class tycho
local M = {}

--- The element types as LuaJIT prints them.
local CTYPES = {
  bool = "bool",
  int8 = "signed char",
  int16 = "short",
  int32 = "int",
  int64 = "int64_t",
  uint8 = "unsigned char",
  uint16 = "unsigned short",
  uint32 = "unsigned int",
  uint64 = "uint64_t",
  float32 = "float",
  float64 = "double",
}
--- It prints "char" for whichever of the two the platform's char is: uint8_t on Arm.
local dtype_of_ctype = { char = ffi.new("char[1]", -1)[0] < 0 and "int8" or "uint8" }
for dtype, ctype in pairs(CTYPES) do
  dtype_of_ctype[ctype] = dtype
end

local WRAP_OPTIONS = args.allow("shape", "strides", "dtype", "read_only")
local DLPACK_OPTIONS = args.allow("versioned")

local address = ffi.new("void *[1]")

local function ctype_name(value)
  return type(value) == "cdata" and tostring(ffi.typeof(value)):match("<(.*)>") or ""
end

--- The element type of an array or pointer, whether it is const, an array's bytes, and the sizes of
--- all its axes but the first.
local function describe(memory)
  local element, form = ctype_name(memory):match("^(.-) ?([[*(].*)$")
  if not form or form:find("^%*.*[*[]") then -- the elements would be pointers
    raise("wrap: expected an FFI array or pointer of numbers, got %s", show(memory))
  end
  local inner = {}
  for size in (form:match("%](.*)") or ""):gmatch("%d+") do
    table.insert(inner, tonumber(size))
  end
  local plain, consts = element:gsub("^const ", "")
  return plain, consts > 0, not form:find("%*") and ffi.sizeof(memory) or nil, inner
end

local function product(sizes)
  local size = 1
  for _, n in ipairs(sizes) do
    size = size * n
  end
  return size
end

local function check_within(elements, shape, strides)
  local first, last = 0, strides and 0 or product(shape) - 1
  for axis, stride in ipairs(strides or {}) do
    local reach = stride * (shape[axis] - 1)
    first, last = first + math.min(reach, 0), last + math.max(reach, 0)
  end
  if product(shape) > 0 and (first < 0 or last >= elements) then
    raise("wrap: shape %s reaches outside an array of %d elements", errors.shape(shape), elements)
  end
end

--- A tensor over a LuaJIT FFI array or pointer, without a copy. The tensor and its views keep that
--- value alive. The dtype, and an array's shape, follow from its C type unless given; a pointer
--- needs `shape`. Strides count elements. A const type is read-only.
---
---     local array = require("ffi").new("float[4]", 1, 2, 3, 4)
---     local x = ty.wrap(array, { shape = { 2, 2 } })
---@param memory ffi.cdata*
---@param opts { shape: tycho.Shape?, strides: integer[]?, dtype: tycho.Dtype?, read_only: boolean? }?
---@return tycho.Tensor
function M.wrap(memory, opts)
  opts = args.options("wrap", opts, WRAP_OPTIONS)
  local element, const, bytes, inner = describe(memory)
  local dtype = opts.dtype
    or dtype_of_ctype[element]
    or raise("wrap: no dtype matches the C type '%s'; give the option dtype", element)
  local code, width = args.dtype("wrap", dtype), dtypes.bytes[dtype]
  if not opts.shape and not bytes then
    raise("wrap: a pointer needs the option shape")
  end
  local shape = opts.shape and args.shape("wrap", opts.shape)
    or { math.floor(bytes / width / math.max(product(inner), 1)), unpack(inner) }
  local strides = opts.strides and args.integers("wrap", "a stride", opts.strides)
  if strides and #strides ~= #shape then
    raise("wrap: %d strides for shape %s", #strides, errors.shape(shape))
  elseif bytes then
    check_within(math.floor(bytes / width), shape, strides)
  end
  local read_only = args.boolean("wrap", "read_only", opts.read_only) or const

  local data = ffi.cast("void *", memory)
  local release, owner = host.anchor(memory, product(shape) * width)
  release = ffi.cast("ty_deleter", release)
  local wrapped, x =
    pcall(native.wrap, code, #shape, shape, strides, data, read_only, release, owner)
  if not wrapped then
    release(owner)
    error(x, 0)
  end
  return x
end

local function stored_tensor(name, x)
  if not handles.is_tensor(x) then
    raise("%s: expected a tensor, got %s", name, show(x))
  end
  return args.tensor(name, x)
end

local function is_row_major(x)
  local shape, strides, expected = x.shape, c.functions.strides(handles.of(x)), 1
  for axis = #shape, 1, -1 do
    if strides[axis - 1] ~= expected and x.size > 0 then
      return false
    end
    expected = expected * shape[axis]
  end
  return true
end

--- A view for each pointer, which keeps the memory alive as long as the pointer is.
local views = setmetatable({}, { __mode = "k" })

--- A typed FFI pointer to the elements of a contiguous tensor, for hand-written loops. It counts from
--- 0, checks no bounds, and is const if the tensor is read-only; float16 and bfloat16 appear as
--- uint16_t. The memory lives as long as this pointer is in use, but not for one derived from it.
---
---     local x = ty.zeros({ 3 })
---     local p = x:pointer()
---     for i = 0, x.size - 1 do p[i] = i * i end
---@param x tycho.Tensor
---@return ffi.cdata*
function M.pointer(x)
  if not is_row_major(stored_tensor("pointer", x)) then
    raise("pointer: the tensor is not contiguous; copy it first")
  end
  native.expose(address, x, false)
  local writable = c.functions.expose(c.context, address, handles.of(x), true) == c.enums.TY_OK
  local element = CTYPES[x.dtype] or "uint16_t"
  local pointer = ffi.cast((writable and "" or "const ") .. element .. " *", address[0])
  views[pointer] = native.reshape(x, 1, { -1 })
  handles.keep(views[pointer])
  return pointer
end

--- A tensor over the memory of a DLPack `DLManagedTensor *`, or with `versioned` of a
--- `DLManagedTensorVersioned *`. Tycho owns it from then on, and will call its deleter.
---
---     ty.from_dlpack(ty.to_dlpack(ty.arange(3)))
---@param managed ffi.cdata*|lightuserdata
---@param opts { versioned: boolean? }?
---@return tycho.Tensor
function M.from_dlpack(managed, opts)
  opts = args.options("from_dlpack", opts, DLPACK_OPTIONS)
  local is_light = type(managed) == "userdata" and not getmetatable(managed)
  if not is_light and not ctype_name(managed):find("%*$") then
    raise("from_dlpack: expected a pointer, got %s", show(managed))
  end
  return native.from_dlpack(managed, args.boolean("from_dlpack", "versioned", opts.versioned))
end

--- A pointer to a DLPack `DLManagedTensor`, or with `versioned` a `DLManagedTensorVersioned`, that
--- shares the tensor's memory. Whoever receives it must call its deleter, from any thread.
---
---     local managed = ty.to_dlpack(ty.arange(3))
---     ty.from_dlpack(managed)
---@param x tycho.Tensor
---@param opts { versioned: boolean? }?
---@return ffi.cdata*
function M.to_dlpack(x, opts)
  opts = args.options("to_dlpack", opts, DLPACK_OPTIONS)
  local versioned = args.boolean("to_dlpack", "versioned", opts.versioned)
  native.to_dlpack(address, stored_tensor("to_dlpack", x), versioned)
  return address[0]
end

return M
