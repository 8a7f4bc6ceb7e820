/* Casts to T. Integers wrap. Floats truncate to integers and saturate, and NaN gives 0: C leaves
 * those undefined, and processors disagree. */
#if IS_BOOL
#define FROM_INTEGER (x != 0)
#define FROM_FLOAT(from) (x != 0)
#elif IS_FLOAT
#define FROM_INTEGER (T) x
#define FROM_FLOAT(from) (T) x
#else
#define FROM_INTEGER (T) x
#define FROM_FLOAT(from) \
    (x >= (from)HIGHEST ? HIGHEST : (T)(x > (from)LOWEST ? x : x == x ? (from)LOWEST : 0))
#endif

CAST(NAME(from_i8), T, int8_t, FROM_INTEGER)
CAST(NAME(from_i16), T, int16_t, FROM_INTEGER)
CAST(NAME(from_i32), T, int32_t, FROM_INTEGER)
CAST(NAME(from_i64), T, int64_t, FROM_INTEGER)
CAST(NAME(from_u8), T, uint8_t, FROM_INTEGER)
CAST(NAME(from_u16), T, uint16_t, FROM_INTEGER)
CAST(NAME(from_u32), T, uint32_t, FROM_INTEGER)
CAST(NAME(from_u64), T, uint64_t, FROM_INTEGER)
CAST(NAME(from_f32), T, float, FROM_FLOAT(float))
CAST(NAME(from_f64), T, double, FROM_FLOAT(double))

static const ty_map_kernel NAME(casts_to)[TY_DTYPE_COUNT] = {
    [TY_BOOL] = NAME(from_u8),     [TY_INT8] = NAME(from_i8),      [TY_INT16] = NAME(from_i16),
    [TY_INT32] = NAME(from_i32),   [TY_INT64] = NAME(from_i64),    [TY_UINT8] = NAME(from_u8),
    [TY_UINT16] = NAME(from_u16),  [TY_UINT32] = NAME(from_u32),   [TY_UINT64] = NAME(from_u64),
    [TY_FLOAT32] = NAME(from_f32), [TY_FLOAT64] = NAME(from_f64),
#if IS_FLOAT && BITS == 32
    [TY_FLOAT16] = widen_float16,  [TY_BFLOAT16] = widen_bfloat16,
#endif
};

#undef FROM_INTEGER
#undef FROM_FLOAT
