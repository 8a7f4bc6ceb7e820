/* Writes cells that read back as they were, and in which no text is a formula. Each function gives
 * the end of what it wrote. */
#ifndef TY_IO_CSV_PRINT_H
#define TY_IO_CSV_PRINT_H

#include "value.h"

enum {
    TY_CELL_BYTES = 40 /* holds a number and a separator; text takes twice its length besides */
};

typedef struct {
    char separator, decimal;
    bool one_column;
    bool needs_quotes[256];
} ty_dialect;

void ty_dialect_init(ty_dialect *dialect, char separator, char decimal, bool one_column);

/* The text ends in a zero. It gets an apostrophe or quotes if it needs them, or if asked. */
char *ty_print_text(const ty_dialect *dialect, char *out, const ty_cell *text, bool guarded,
                    bool quoted);

char *ty_print_integer(char *out, uint64_t bits, bool is_signed);

char *ty_print_float(const ty_dialect *dialect, char *out, double value);

#endif
