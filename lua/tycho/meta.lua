---@meta tycho.host
--- Types for editors and the type checker, and the module that runtime/host/binding.c provides.

---@alias tycho.Dtype
---| "bool"
---| "int8"
---| "int16"
---| "int32"
---| "int64"
---| "uint8"
---| "uint16"
---| "uint32"
---| "uint64"
---| "float16"
---| "bfloat16"
---| "float32"
---| "float64"

--- One element. It is a 64-bit cdata only where a Lua number cannot hold it.
---@alias tycho.Scalar number|boolean|ffi.cdata*

--- What a function takes for a tensor: a tensor, a scalar or nested lists.
---@alias tycho.Value tycho.Tensor|tycho.Scalar|table

---@alias tycho.Shape integer[]|integer
---@alias tycho.Axes integer|integer[]

--- A strided array. Every function of `ty` whose first argument is a tensor is also its method.
---@class tycho.Tensor: tycho
---@field shape integer[] A new list each time.
---@field dtype tycho.Dtype
---@field ndim integer
---@field size integer
---@field T tycho.Tensor A view with the axes reversed.
---@field mT tycho.Tensor A view with the last two axes exchanged.
---@field [any] any
---@operator add(tycho.Value): tycho.Tensor
---@operator sub(tycho.Value): tycho.Tensor
---@operator mul(tycho.Value): tycho.Tensor
---@operator div(tycho.Value): tycho.Tensor
---@operator mod(tycho.Value): tycho.Tensor
---@operator pow(tycho.Value): tycho.Tensor
---@operator unm: tycho.Tensor
---@operator len: integer

---@class tycho.Host
---@field binding userdata
---@field claim_slot lightuserdata The address of a function of runtime/host/slots.h.
---@field claim_result lightuserdata The same.
---@field empty_slot lightuserdata The same.
---@field take_unclaimed lightuserdata The same.
---@field handle_arrays ffi.cdata*[] Kept alive for tycho.handles.
---@field most_threads integer? The host's limit, if it set one.
---@field types string The C API's types and enums.
---@field find_function fun(name: string): lightuserdata?, string, string, boolean Address, result, parameters, and whether it is confined to tensors.
---@field anchor fun(value: any, bytes: number): any, lightuserdata See runtime/host/anchors.h.
---@field seconds fun(): number A monotonic clock.
---@field terminal_size fun(descriptor: integer): integer?, integer Columns and rows, if a terminal.
---@field module_source fun(name: string?): any A module's source; without a name, all their names.
---@field command_source fun(name: string?): any The same for the commands.
---@field exporter fun(name: string?): any The module that defines `ty[name]`; without, all names.
local host = {}

return host
