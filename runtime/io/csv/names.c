#include "names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SUFFIX_BYTES = 24
};

static int by_name_then_position(const void *first, const void *second)
{
    const ty_column *a = *(ty_column *const *)first, *b = *(ty_column *const *)second;
    const int order = strcmp(a->name, b->name);
    return order ? order : a < b ? -1 : 1;
}

static ty_status add_position(const ty_table *table, ty_column *column, const char *stem)
{
    const size_t room = strlen(stem) + SUFFIX_BYTES;
    char *name = ty_place_alloc(table->place, 1, room);
    if (!name)
        return TY_OUT_OF_MEMORY;
    (void)snprintf(name, room, "%s_%td", stem, column - table->columns + 1);
    column->name = name;
    return TY_OK;
}

static ty_status rename_repeated(ty_table *table)
{
    ty_column **sorted = ty_place_alloc(table->place, table->width, sizeof(ty_column *));
    if (!sorted)
        return TY_OUT_OF_MEMORY;
    for (int64_t i = 0; i < table->width; i++)
        sorted[i] = &table->columns[i];
    qsort((void *)sorted, (size_t)table->width, sizeof(ty_column *), by_name_then_position);
    for (int64_t i = table->width - 1; i > 0; i--) {
        if (strcmp(sorted[i]->name, sorted[i - 1]->name) == 0)
            TY_TRY(add_position(table, sorted[i], sorted[i]->name));
    }
    const char *repeated;
    TY_TRY(ty_find_repeated(table->place, (const void *)&table->columns->name, table->width,
                            sizeof(ty_column), &repeated));
    if (repeated)
        return ty_bad_file(table->place,
                           "two columns would be named '%.100s'; see the options "
                           "header and skip",
                           repeated);
    return TY_OK;
}

ty_status ty_name_columns(ty_table *table, const char *header)
{
    for (ty_column *column = table->columns; column < table->columns + table->width; column++) {
        ty_cell cell = {0};
        if (header)
            header = ty_scan_cell(&table->syntax, header, table->text + table->end, &cell);
        if (cell.begin == cell.end) {
            TY_TRY(add_position(table, column, "column"));
            continue;
        }
        char *name = ty_place_alloc(table->place, 1, (size_t)(cell.end - cell.begin) + 1);
        if (!name)
            return TY_OUT_OF_MEMORY;
        ty_copy_cell(name, &cell);
        column->name = name;
    }
    return rename_repeated(table);
}
