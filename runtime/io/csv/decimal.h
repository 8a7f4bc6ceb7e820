/* Doubles to and from decimal text: correctly rounded, and the same in every locale. */
#ifndef TY_IO_CSV_DECIMAL_H
#define TY_IO_CSV_DECIMAL_H

#ifdef __cplusplus
extern "C" {
#endif

enum {
    TY_DECIMAL_BYTES = 32 /* holds any double or integer */
};

/* Gives where the number ends, or NULL if there is none. */
const char *ty_parse_double(const char *begin, const char *end, char mark, double *value);

/* Writes the fewest digits that give `value` back, and gives their end. */
char *ty_print_double(char *out, double value);

#ifdef __cplusplus
}
#endif

#endif
