#include "decimal.h"

#include <charconv>
#include <fast_float/fast_float.h>

const char *ty_parse_double(const char *begin, const char *end, char mark, double *value)
{
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    const auto result = fast_float::from_chars_advanced(begin, end, *value, options);
    return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

char *ty_print_double(char *out, double value)
{
    return std::to_chars(out, out + TY_DECIMAL_BYTES, value).ptr;
}
