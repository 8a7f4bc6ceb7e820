--- The parts of a function's documentation as text, which help and docs/api.md arrange.
local annotations = require("tycho.repl.annotations")

local M = {}

--- The topics of the overview, each with the starts of its modules' names. The last takes the rest.
local TOPICS = {
  { "Creating and converting", "create convert format dtype_facts" },
  { "Elementwise", "elementwise transcendental composite map" },
  { "Reductions and statistics", "reduce nan_skipping moments quantile cumulative softmax groups" },
  { "Sorting and searching", "sorting unique lookup factorize" },
  { "Shapes and indexing", "shape join rearrange pad diagonal take image" },
  { "Algebra", "products linalg" },
  { "Random numbers", "random" },
  { "Binning and accumulators", "binning stats" },
  { "Derivatives and graphs", "graph" },
  { "Files and plots", "files plot" },
  { "Runtime and memory", "" },
}

local function topic_number(doc)
  local area = " " .. doc.module:match("^tycho%.([%w_]+)") .. " "
  for number, topic in ipairs(TOPICS) do
    if (" " .. topic[2] .. " "):find(area, 1, true) then
      return number
    end
  end
  return #TOPICS
end

--- The fields of `ty` by topic, each sorted by name.
---@return { title: string, docs: tycho.repl.Doc[] }[]
function M.topics()
  local topics = {}
  for number, topic in ipairs(TOPICS) do
    local docs = {}
    for _, doc in ipairs(annotations.ty.members) do
      docs[#docs + 1] = topic_number(doc) == number and doc or nil
    end
    table.sort(docs, function(a, b)
      return a.name < b.name
    end)
    topics[#topics + 1] = #docs > 0 and { title = topic[1], docs = docs } or nil
  end
  return topics
end

--- A type without its prefix. An alias for a few strings is spelled out.
---@param kind string
---@return string
function M.type(kind)
  return (
    kind:gsub("tycho%.([%w_.]+)", function(name)
      local alias = annotations.aliases["tycho." .. name]
      return alias and alias.type:find('^"') and name ~= "Dtype" and alias.type or name
    end)
  )
end

--- Such as "ty.mean(x, opts)" or "Plot:save(path, opts)".
---@param doc tycho.repl.Doc
---@return string
function M.signature(doc)
  local names = {}
  for i, parameter in ipairs(doc.parameters or {}) do
    names[i] = parameter.name
  end
  local name = doc.name:find(":") and doc.name or "ty." .. doc.name
  return doc.parameters and name .. "(" .. table.concat(names, ", ") .. ")" or name
end

--- The parameters and then the results, each with the fields of its table.
---@param doc tycho.repl.Doc
---@return { name: string, type: string, text: string, fields: tycho.repl.Typed[] }[]
function M.values(doc)
  local values = {}
  local function add(name, value)
    local kind = value.type == "T" and doc.class.name or M.type(value.type)
    local fields = annotations.fields(value.type)
    table.insert(values, { name = name, type = kind, text = value.text, fields = fields })
  end
  for _, parameter in ipairs(doc.parameters or {}) do
    add(parameter.name, parameter)
  end
  for _, result in ipairs(doc.returns) do
    add(result.name == "" and "returns" or "returns " .. result.name, result)
  end
  return values
end

return M
