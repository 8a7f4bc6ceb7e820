-- What has no gradient. operations_spec.lua fails for a public function that is neither here nor in
-- one of its cases.
return {
  -- Everything in these modules, and in the modules under them.
  modules = [[
    binning dtype_facts external factorize files format graph map plot random repl runtime stats
  ]],
  -- Their results are integers, booleans or Lua values, ignore the values of their arguments, or
  -- are constant between jumps; or they write in place.
  functions = [[
    all allclose any arange argmax argmin argsort argwhere assign bitwise_and bitwise_invert
    bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor broadcast_shapes ceil
    count_nonzero empty empty_like eq eye floor floor_divide ge gt is_tensor isclose isfinite isin
    isinf isnan isneginf isposinf item le lexsort linalg.matrix_rank linspace logical_and
    logical_not logical_or logical_xor lt nanargmax nanargmin ne nonzero ones ones_like put
    put_along_axis round searchsorted sign signbit totable trunc trunc_divide unravel_index zeros
    zeros_like
  ]],
}
