/* Gather and scatter for elements of T's width. */
#if IS_INTEGER && !IS_SIGNED

/* A tile is square, and its rows are the widest vectors that interleave in one instruction. */
#if BITS == 8 || (BITS == 32 && VECTOR_BYTES == 64)
#define HALF_TILE 8
#elif BITS == 16 || VECTOR_BYTES == 64
#define HALF_TILE 4
#elif BITS == 32
#define HALF_TILE 2
#else
#define HALF_TILE 1
#endif
#define TILE ((int64_t)2 * HALF_TILE)
#define ZIP(a, b, at) __builtin_shufflevector(a, b, PASTE(ZIP_, HALF_TILE)(at, TILE))

typedef T NAME(tile_row) __attribute__((vector_size(TILE * sizeof(T))));

ALWAYS_INLINE void NAME(transpose_tile)(T *out, int64_t out_stride, const T *in, int64_t in_stride)
{
    NAME(tile_row) rows[TILE];
    NAME(tile_row) zipped[TILE];
#pragma GCC unroll 16
    for (int64_t i = 0; i < TILE; i++)
        memcpy(&rows[i], in + i * in_stride, sizeof rows[i]);
#pragma GCC unroll 4
    for (int64_t round = 1; round < TILE; round *= 2) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < HALF_TILE; i++) {
            zipped[2 * i] = ZIP(rows[i], rows[i + HALF_TILE], 0);
            zipped[2 * i + 1] = ZIP(rows[i], rows[i + HALF_TILE], HALF_TILE);
        }
#pragma GCC unroll 16
        for (int64_t i = 0; i < TILE; i++)
            rows[i] = zipped[i];
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < TILE; i++)
        memcpy(out + i * out_stride, &rows[i], sizeof rows[i]);
}

/* Needs a tile's worth of rows and columns. The last tile each way overlaps its neighbour. */
static void NAME(transpose)(T *out, const T *in, int64_t rows, int64_t columns, int64_t stride)
{
    const int64_t band = 128 / sizeof(T); /* rows that use up two cache lines of each column */
    for (int64_t top = 0; top < rows; top += band) {
        for (int64_t left = 0; left < columns; left += TILE) {
            const int64_t c = left + TILE <= columns ? left : columns - TILE;
            for (int64_t row = top; row < top + band && row < rows; row += TILE) {
                const int64_t r = row + TILE <= rows ? row : rows - TILE;
                NAME(transpose_tile)(out + r * columns + c, columns, in + c * stride + r, stride);
            }
        }
    }
}

/* Inlined with constant arguments, this becomes vector shuffles. */
ALWAYS_INLINE void NAME(gather_plainly)(T *restrict out, const T *restrict in, int64_t rows,
                                        int64_t columns, int64_t row_stride, int64_t column_stride)
{
    for (int64_t r = 0; r < rows; r++)
        for (int64_t c = 0; c < columns; c++)
            out[r * columns + c] = in[r * row_stride + c * column_stride];
}

/* Repeats each value along its row. Stores run over into the next row, which is written later. */
static void NAME(repeat)(T *out, const T *in, int64_t rows, int64_t columns, int64_t row_stride)
{
    typedef T vector __attribute__((vector_size(VECTOR_BYTES)));
    const int64_t lanes = VECTOR_BYTES / sizeof(T);
    const T *end = out + rows * columns;
    for (int64_t r = 0; r < rows; r++, out += columns) {
        const T value = in[r * row_stride];
        const vector values = (vector){0} + value;
        const int64_t room = end - out - lanes;
        int64_t c = 0;
        for (; c < columns && c <= room; c += lanes)
            memcpy(out + c, &values, sizeof values);
        for (; c < columns; c++)
            out[c] = value;
    }
}

/* Repeats one row, doubling what is already written. */
static void NAME(tile)(T *out, const T *in, int64_t rows, int64_t columns, int64_t column_stride)
{
    NAME(gather_plainly)(out, in, 1, columns, 0, column_stride);
    for (int64_t done = columns, size = rows * columns; done < size; done *= 2)
        memcpy(out + done, out, (size_t)(done < size - done ? done : size - done) * sizeof(T));
}

/* Copies contiguous rows in moves of a constant size, the last of which overlaps its neighbour. */
ALWAYS_INLINE void NAME(move_rows)(T *out, const T *in, int64_t rows, int64_t columns,
                                   int64_t row_stride, size_t bytes)
{
    const int64_t step = (int64_t)(bytes / sizeof(T));
    for (int64_t r = 0; r < rows; r++, out += columns, in += row_stride) {
        for (int64_t c = 0; c + step < columns; c += step) {
            memcpy(out + c, in + c, bytes);
            __asm__ volatile(""); /* or the loop becomes a call of memcpy */
        }
        memcpy(out + columns - step, in + columns - step, bytes);
    }
}

static void NAME(gather)(void *to, const void *from, int64_t rows, int64_t columns,
                         int64_t row_stride, int64_t column_stride)
{
    const bool down_columns = row_stride == 1 && rows > 1;
    const int64_t row_bytes = columns * (int64_t)sizeof(T);
    const bool short_rows = column_stride == 1 && row_bytes <= 1024;
    if (down_columns && columns == 2)
        NAME(gather_plainly)(to, from, rows, 2, 1, column_stride);
    else if (down_columns && columns == 3)
        NAME(gather_plainly)(to, from, rows, 3, 1, column_stride);
    else if (down_columns && columns == 4)
        NAME(gather_plainly)(to, from, rows, 4, 1, column_stride);
    else if (column_stride == 0)
        NAME(repeat)(to, from, rows, columns, row_stride);
    else if (short_rows && row_bytes >= VECTOR_BYTES)
        NAME(move_rows)(to, from, rows, columns, row_stride, VECTOR_BYTES);
    else if (short_rows && row_bytes >= 16)
        NAME(move_rows)(to, from, rows, columns, row_stride, 16);
    else if (row_stride == 0 && rows > 1)
        NAME(tile)(to, from, rows, columns, column_stride);
    else if (column_stride == 1 && columns >= 16)
        NAME(gather_plainly)(to, from, rows, columns, row_stride, 1);
    else if (down_columns && rows >= TILE && columns >= TILE)
        NAME(transpose)(to, from, rows, columns, column_stride);
    else if (column_stride == -1)
        NAME(gather_plainly)(to, from, rows, columns, row_stride, -1);
    else if (column_stride == 2)
        NAME(gather_plainly)(to, from, rows, columns, row_stride, 2);
    else if (column_stride == 3)
        NAME(gather_plainly)(to, from, rows, columns, row_stride, 3);
    else
        NAME(gather_plainly)(to, from, rows, columns, row_stride, column_stride);
}

static void NAME(fill)(void *to, const void *value, int64_t n)
{
    NAME(repeat)(to, value, 1, n, 0);
}

static void NAME(scatter)(void *to, const void *from, int64_t rows, int64_t columns,
                          int64_t row_stride, int64_t column_stride)
{
    T *out = to;
    const T *in = from;
    for (int64_t r = 0; r < rows; r++, out += row_stride, in += columns) {
        if (column_stride == 1 && columns >= 16)
            memmove(out, in, (size_t)columns * sizeof(T));
        else
            for (int64_t c = 0; c < columns; c++)
                out[c * column_stride] = in[c];
    }
}

#undef HALF_TILE
#endif
