/* OpenBLAS, loaded on first use and never unloaded. It costs address space and start-up time that
 * most programs need not pay. Its sizes are 32-bit, and it prints if one is invalid, so callers
 * check them first. */
#ifndef TY_CORE_BLAS_H
#define TY_CORE_BLAS_H

#include "context.h"

/* The routines in use, without the letter that gives their precision. */
#define TY_BLAS_ROUTINES(X) X(gemm) X(getrf) X(getrs) X(potrf) X(geqrf) X(orgqr) X(gesdd) X(syevd)

/* Fortran takes pointers, and then the length of each string. Matrices are column-major. */
typedef struct {
    void (*gemm)(const char *transa, const char *transb, const int *m, const int *n, const int *k,
                 const void *alpha, const void *a, const int *lda, const void *b, const int *ldb,
                 const void *beta, void *c, const int *ldc, size_t, size_t);
    void (*getrf)(const int *m, const int *n, void *a, const int *lda, int *pivots, int *info);
    void (*getrs)(const char *trans, const int *n, const int *nrhs, const void *a, const int *lda,
                  const int *pivots, void *b, const int *ldb, int *info, size_t);
    void (*potrf)(const char *uplo, const int *n, void *a, const int *lda, int *info, size_t);
    void (*geqrf)(const int *m, const int *n, void *a, const int *lda, void *tau, void *work,
                  const int *lwork, int *info);
    void (*orgqr)(const int *m, const int *n, const int *k, void *a, const int *lda,
                  const void *tau, void *work, const int *lwork, int *info);
    void (*gesdd)(const char *job, const int *m, const int *n, void *a, const int *lda, void *s,
                  void *u, const int *ldu, void *vt, const int *ldvt, void *work, const int *lwork,
                  int *iwork, int *info, size_t);
    void (*syevd)(const char *job, const char *uplo, const int *n, void *a, const int *lda, void *w,
                  void *work, const int *lwork, int *iwork, const int *liwork, int *info, size_t,
                  size_t);
} ty_routines;

/* The right to call the library, from ty_blas_enter until ty_blas_leave. */
typedef struct {
    const ty_routines *routines;
    int workers; /* how many tasks may call it at once */
    int threads_before;
    bool locked;
} ty_blas;

/* Offers the routines for float32 or float64. With `shared`, the library spreads each call over
 * `threads` of its own; otherwise calls run on one thread, and up to `threads` tasks make them. */
ty_status ty_blas_enter(ty_blas *blas, ty_context *context, const char *name, ty_dtype dtype,
                        int threads, bool shared);

void ty_blas_leave(const ty_blas *blas);

/* Whether the library, once loaded, failed to recognise a processor that has AVX2. */
bool ty_blas_is_slow(void);

#endif
