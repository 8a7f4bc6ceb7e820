--- tycho calibrate: quantisation parameters for each tensor, and the error that they cause. One pass
--- chooses the parameters, and a second measures the error on the values themselves.
local Extent = require("tycho.command.extent")
local accumulator = require("tycho.stats.accumulator")
local command = require("tycho.command")
local options = require("tycho.command.options")
local output = require("tycho.command.output")
local sheet = require("tycho.command.sheet")
local spell = require("tycho.command.spell")
local ty = require("tycho")

local MOST_OBSERVERS_READY = 128

local function observe(input)
  return {
    observer = ty.HistogramObserver(),
    moments = ty.Moments(),
    update = function(self, x)
      self.observer:update(x)
      self.moments:update(x)
      if input.side_by_side > MOST_OBSERVERS_READY then
        accumulator.rest(self.observer)
      end
    end,
  }
end

local function choose(seen, entry, opts)
  local moments = seen.moments
  local record =
    command.record(entry, { finite = moments:count(), min = moments:min(), max = moments:max() })
  record.method, record.bits, record.symmetric = opts.method, opts.bits, opts.symmetric
  record.left_out, record.rms = entry.size - record.finite, Extent.rms(moments)
  if record.finite > 0 then
    record.scale, record.zero_point = seen.observer:qparams({
      method = opts.method,
      bits = opts.bits,
      symmetric = opts.symmetric,
      percentile = opts.percentile,
    })
  end
  accumulator.rest(seen.observer)
  return record
end

--- Adds up the errors of a record's parameters.
local function measure(record)
  local levels, mean_square = { bits = record.bits, symmetric = record.symmetric }, 0
  record.max_error, record.clipped = 0, 0
  return {
    update = function(_, x)
      local finite = record.left_out > 0 and x:isfinite():sum():item() or x.size
      if finite > 0 then
        local found = x:quantization_error(record.scale, record.zero_point, levels)
        mean_square = mean_square + found.mse * (finite / record.finite)
        record.max_error = math.max(record.max_error, found.max)
        record.clipped, record.rmse = record.clipped + found.clipped, math.sqrt(mean_square)
        record.snr = record.rmse > 0 and 20 * math.log10(record.rms / record.rmse) or math.huge
      end
    end,
  }
end

local function study(input, opts)
  local entries, records, measurable = input:readable(true), {}, {}
  local chosen = input:scan(entries, function()
    return observe(input)
  end, function(seen, entry)
    return choose(seen, entry, opts)
  end)
  for i, entry in ipairs(entries) do
    records[i] = chosen[entry]
    measurable[#measurable + 1] = chosen[entry].scale and entry
  end
  input:scan(measurable, function(entry)
    return measure(chosen[entry])
  end)
  return records
end

local function figure(title, key, digits, spare)
  local function cell(record)
    return record.scale and spell.number(record[key], digits)
  end
  return { title, cell, spare = spare }
end

local function show(records, input, opts)
  local facts, worst, left_out = input:facts(), nil, 0
  table.insert(facts, ("%d bits"):format(opts.bits))
  table.insert(facts, opts.symmetric and "symmetric" or "affine")
  table.insert(facts, opts.method .. (opts.percentile and " " .. opts.percentile or ""))
  output.heading(input.label, facts)
  for _, record in ipairs(records) do
    worst = (record.snr or math.huge) < (worst and worst.snr or math.huge) and record or worst
    left_out = left_out + record.left_out
  end
  local _, notes = input:readable(true)
  if left_out > 0 then
    table.insert(
      notes,
      ("Left out: %s that are NaN or infinite."):format(spell.counted(left_out, "value"))
    )
  end
  worst = #records > 1 and worst or nil
  if worst then
    table.insert(
      notes,
      ("%s loses most, with an SNR of %.1f dB."):format(spell.text(worst.name), worst.snr)
    )
  end

  local function snr(record)
    local text = record.snr and (record.rmse > 0 and ("%.1f"):format(record.snr) or "exact")
    return text, record == worst and "notable" or nil
  end
  local function clipped(record)
    return spell.if_any(record.clipped)
  end
  local columns = {
    sheet.NAME,
    figure("min", "min", 4, 2),
    figure("max", "max", 4, 2),
    figure("scale", "scale", 6),
    figure("zero point", "zero_point", 6),
    figure("RMS error", "rmse", 3),
    figure("max error", "max_error", 3, 1),
    { "SNR dB", snr },
    { "clipped", clipped },
  }
  sheet.print(opts, columns, records, notes, function(record)
    return not record.scale and "no finite values" or nil
  end)
end

command.run({
  name = "calibrate",
  usage = "[OPTIONS] FILE...",
  about = [[
Chooses a scale and a zero point with which to quantise each tensor or column,
and measures the error of q = clip(round(x / scale) + zero_point) on its values.
]],
  options = {
    {
      "method",
      "NAME",
      "minmax (the default), percentile, l2 or kl",
      read = options.choice("minmax", "percentile", "l2", "kl"),
    },
    { "percentile", "P", "the share that is not clipped (99.99)", read = options.number(50, 100) },
    { "bits", "N", "the width of a level (8)", read = options.number(2, 16, true) },
    { "symmetric", false, "signed levels, with zero point 0" },
  },
  examples = {
    "tycho calibrate model.safetensors --only '*.weight' --symmetric",
    "tycho calibrate activations.npy --method l2 --bits 4 --json",
  },
  main = function(opts, paths)
    opts.method = opts.method or opts.percentile and "percentile" or "minmax"
    if opts.percentile and opts.method ~= "percentile" then
      command.misuse("--percentile does not go with --method %s", opts.method)
    end
    opts.bits, opts.symmetric, opts.rereads = opts.bits or 8, opts.symmetric or false, true
    command.each_file(opts, paths, function(input)
      return study(input, opts)
    end, function(records, input)
      show(records, input, opts)
    end)
  end,
}, ...)
