--- The bytes of TensorBoard's files: protocol buffer fields, inside records with checksums.
local bit = require("bit")
local ffi = require("ffi")

local band, bxor, rshift = bit.band, bit.bxor, bit.rshift

local M = {}

local VARINT, FIXED64, BYTES, FIXED32 = 0, 1, 2, 5
local Doubles, Float = ffi.typeof("double[?]"), ffi.typeof("float[1]")
local Word, Length = ffi.typeof("int32_t[1]"), ffi.typeof("uint64_t[1]")

local function bytes_of(array)
  return ffi.string(array, ffi.sizeof(array))
end

local function varint(value)
  local rest, digits = ffi.cast("uint64_t", ffi.cast("int64_t", value)), {}
  while rest >= 128 do
    digits[#digits + 1], rest = tonumber(rest % 128) + 128, rest / 128
  end
  digits[#digits + 1] = tonumber(rest)
  return string.char(unpack(digits))
end

---@param field integer
---@param value integer
---@return string
function M.integer(field, value)
  return varint(8 * field + VARINT) .. varint(value)
end

---@param field integer
---@param value number
---@return string
function M.double(field, value)
  return varint(8 * field + FIXED64) .. bytes_of(Doubles(1, value))
end

---@param field integer
---@param value number
---@return string
function M.float(field, value)
  return varint(8 * field + FIXED32) .. bytes_of(Float(value))
end

--- A string or a nested message.
---@param field integer
---@param value string
---@return string
function M.bytes(field, value)
  return varint(8 * field + BYTES) .. varint(#value) .. value
end

---@param field integer
---@param values number[]
---@return string
function M.doubles(field, values)
  return M.bytes(field, bytes_of(Doubles(#values, values)))
end

local CASTAGNOLI = 0x82f63b78
local remainders = {}
for byte = 0, 255 do
  local remainder = byte
  for _ = 1, 8 do
    remainder = bxor(rshift(remainder, 1), band(remainder, 1) * CASTAGNOLI)
  end
  remainders[byte] = remainder
end

local function masked_checksum(text)
  local crc = -1
  for i = 1, #text do
    crc = bxor(remainders[band(bxor(crc, text:byte(i)), 255)], rshift(crc, 8))
  end
  return bytes_of(Word(bit.tobit(bit.ror(bit.bnot(crc), 15) + 0xa282ead8)))
end

--- A message as it lies in a file.
---@param message string
---@return string
function M.record(message)
  local length = bytes_of(Length(#message))
  return length .. masked_checksum(length) .. message .. masked_checksum(message)
end

return M
