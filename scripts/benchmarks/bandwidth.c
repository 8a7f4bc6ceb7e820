/* Prints the best rates, in bytes moved per second on all threads, of reading and of copying a
 * buffer far larger than any cache. */
#define _GNU_SOURCE
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#if defined(__x86_64__)
#include <emmintrin.h>
#endif

enum { PIECE = 2 << 20, PIECES = 256, TRIES = 8 };

typedef void move_piece(char *out, const char *in);

/* The input holds no zero byte, so all of it is searched. */
static void read_piece(char *out, const char *in)
{
    *out = (char)(memchr(in, 0, PIECE) != NULL);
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

static double best_rate(move_piece *move, char *out, const char *in)
{
    double best = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        const double start = omp_get_wtime();
#pragma omp parallel for
        for (size_t i = 0; i < PIECES; i++)
            move(out + i * PIECE, in + i * PIECE);
        const double rate = (double)PIECE * PIECES / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    return best;
}

int main(void)
{
    const size_t size = (size_t)PIECE * PIECES;
    char *buffer = aligned_alloc(PIECE, 2 * size);
    if (!buffer) {
        perror("bandwidth");
        return 1;
    }
    madvise(buffer, 2 * size, MADV_HUGEPAGE);
    memset(buffer, 1, 2 * size);
    const double read = best_rate(read_piece, buffer + size, buffer);
    const double copy = 2 * best_rate(copy_piece, buffer + size, buffer);
    printf("%.0f %.0f\n", read, copy);
    free(buffer);
    return 0;
}
