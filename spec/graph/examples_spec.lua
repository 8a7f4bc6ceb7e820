local support = require("spec.support")

local function output_of(example)
  local status, output, complaint = support.shell("tycho scripts/examples/" .. example .. ".lua")
  assert.equal(0, status, complaint)
  return output
end

describe("the example", function()
  it("fit_curve recovers the curve and the noise", function()
    assert.equal("height 2.0, decay 0.5, frequency 3.0\nnoise 0.02\n", output_of("fit_curve"))
  end)

  it("train_classifier reaches 97%", function()
    assert.is_true(tonumber(output_of("train_classifier"):match("accuracy ([%d.]+)%%")) >= 97)
  end)

  it("find_rule_bug names the element and both values", function()
    local output = output_of("find_rule_bug")
    assert.matches(
      "by input 1 at %[2, 1%].*analytic: %-1.75\n  numeric:  %-1\n.*gradcheck passed",
      output
    )
  end)
end)
