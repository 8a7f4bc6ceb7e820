--- Prints the API reference, from the annotations in the running executable:
--- `tycho scripts/write_api.lua > docs/api.md`.
local annotations = require("tycho.repl.annotations")
local reference = require("tycho.repl.reference")

local INTRODUCTION = [[
# API reference

`tycho scripts/write_api.lua > docs/api.md` writes this page from the annotations in `lua/`, which
`help` and editors read too.

A function whose first argument is a tensor is also its method. A `Value` is a tensor, a scalar or
nested lists. A `Shape` or `Axes` is an integer or a list of them, and a `Dtype` is a name such as
`"float32"`. A type that ends in `?` may be left out.]]

local function paragraph(text)
  print("\n" .. text)
end

local function item(indent, name, kind, text)
  return ("%s- %s: `%s`%s"):format(indent, name, kind, text == "" and "" or ". " .. text)
end

local has_fields_listed = {}

local function write_entry(doc)
  paragraph(("### `%s`"):format(reference.signature(doc)))
  paragraph(doc.text)
  local items = {}
  for _, value in ipairs(reference.values(doc)) do
    table.insert(items, item("", value.name, value.type, value.text))
    local kind = value.type:gsub("%?$", "")
    local first = has_fields_listed[kind]
    if first then
      items[#items] = items[#items] .. (" (see `%s`)"):format(first)
    elseif #value.fields > 0 then
      has_fields_listed[kind] = doc.name
      for _, field in ipairs(value.fields) do
        table.insert(items, item("  ", field.name, reference.type(field.type), field.text))
      end
    end
  end
  if doc.example then
    paragraph("    " .. doc.example:gsub("\n", "\n    "))
  end
  if #items > 0 then
    paragraph(table.concat(items, "\n"))
  end
  for _, member in ipairs(doc.members or {}) do
    write_entry(member)
  end
end

print(INTRODUCTION)
for _, topic in ipairs(reference.topics()) do
  paragraph("## " .. topic.title)
  for _, doc in ipairs(topic.docs) do
    write_entry(doc)
  end
end
for _, class in ipairs(annotations.classes) do
  paragraph("## Methods of " .. class.name)
  local parent = annotations.class_of(class.parent or "")
  if class.text ~= "" or parent then
    paragraph(
      (class.text .. (parent and (" It has those of %s too."):format(parent.name) or "")):match(
        "%S.*"
      )
    )
  end
  for _, method in ipairs(class.members) do
    write_entry(method)
  end
end
