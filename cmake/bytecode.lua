--- luajit bytecode.lua ROOT FILE...: prints the entries of ty_embedded_bytecode for these modules,
--- whose paths are relative to ROOT. Line numbers are kept.
local root = ...

local function literal(bytes)
  local escaped = bytes:gsub("[^%w ]", function(byte)
    return ("\\%03o"):format(byte:byte())
  end)
  return '"' .. escaped .. '"'
end

for i = 2, #arg do
  local file = assert(io.open(root .. "/" .. arg[i], "rb"))
  local name = arg[i]:gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
  local bytecode = string.dump(assert(load(file:read("*a"), "=[" .. name .. "]")))
  file:close()
  print(("{%s, %d},"):format(literal(bytecode), #bytecode))
end
