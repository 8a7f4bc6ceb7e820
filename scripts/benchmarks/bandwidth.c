/* Moves as many bytes as a case does, on all threads, and computes nothing. Its arguments are the
 * number of bytes to copy and the number only to read. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#if defined(__x86_64__)
#include <emmintrin.h>
#endif

#include "serve.h"

enum {
    PIECE = 64 << 10,
    HUGE_PAGE = 2 << 20
};

static char *copy_from, *copy_to, *read_from;
static size_t copy_pieces, read_pieces;

/* Holds no zero byte, so memchr searches all of it. */
static char *filled_buffer(size_t pieces)
{
    const size_t size = (pieces * PIECE / HUGE_PAGE + 1) * HUGE_PAGE;
    char *buffer = aligned_alloc(HUGE_PAGE, size);
    if (!buffer) {
        perror("bandwidth");
        exit(1);
    }
    madvise(buffer, size, MADV_HUGEPAGE);
    return memset(buffer, 1, size);
}

/* On x86, memcpy may read its destination into the cache first, which costs a third of the rate. */
static void copy_piece(char *out, const char *in)
{
#if defined(__x86_64__)
    for (size_t i = 0; i < PIECE / sizeof(__m128i); i++)
        _mm_stream_si128((__m128i *)out + i, ((const __m128i *)in)[i]);
    _mm_sfence();
#else
    memcpy(out, in, PIECE);
#endif
}

int bench_prepare(char **arguments)
{
    copy_pieces = strtoul(arguments[0], NULL, 10) / PIECE;
    read_pieces = strtoul(arguments[1], NULL, 10) / PIECE;
    copy_from = filled_buffer(copy_pieces);
    copy_to = filled_buffer(copy_pieces);
    read_from = filled_buffer(read_pieces);
    return 0;
}

void bench_call(void)
{
#pragma omp parallel
    {
#pragma omp for nowait
        for (size_t i = 0; i < copy_pieces; i++)
            copy_piece(copy_to + i * PIECE, copy_from + i * PIECE);
#pragma omp for nowait
        for (size_t i = 0; i < read_pieces; i++) {
            if (memchr(read_from + i * PIECE, 0, PIECE))
                abort();
        }
    }
}
