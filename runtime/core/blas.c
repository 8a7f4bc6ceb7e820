#include "blas.h"

#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "library.h"

/* What openblas_get_parallel() returns. The three builds share one file name. */
enum {
    SERIAL,
    PTHREADS,
    OPENMP
};

/* Address space that the library reserves for each thread of its own and for each caller. */
static const size_t buffer_bytes = (size_t)132 << 20;

static struct {
    ty_routines float32, float64;
    int (*get_threads)(void);
    void (*set_threads)(int);
    int build;
    int most_threads;
    int callers; /* the most that have been found room for */
    bool slow;
    char description[256];
} library;

static atomic_bool loaded;

/* Guards loading, and every call that involves state which the whole process shares. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
}

static void unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

/* The library retries for ever when it cannot map a buffer, as under `ulimit -v`. */
static ty_status require_room(ty_context *context, const char *name, long buffers)
{
    const size_t bytes = (size_t)buffers * buffer_bytes;
    void *probe = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (probe == MAP_FAILED)
        return ty_fail(context, TY_OUT_OF_MEMORY,
                       "%s: OpenBLAS needs %zu MiB more address space than the limit allows", name,
                       bytes >> 20);
    munmap(probe, bytes);
    return TY_OK;
}

static ty_status load(ty_context *context, const char *name)
{
    TY_TRY(require_room(context, name, sysconf(_SC_NPROCESSORS_ONLN) + 1));
    const char *path = secure_getenv("TYCHO_BLAS");
    void *handle = ty_open_library(path && *path ? path : "libopenblas.so.0");
    const char *(*configuration)(void) = NULL;
    const char *(*core)(void) = NULL;
    int (*build)(void) = NULL;
    bool found =
        handle && ty_find_function((void *)&configuration, handle, "openblas_get_config") &&
        ty_find_function((void *)&core, handle, "openblas_get_corename") &&
        ty_find_function((void *)&build, handle, "openblas_get_parallel") &&
        ty_find_function((void *)&library.get_threads, handle, "openblas_get_num_threads") &&
        ty_find_function((void *)&library.set_threads, handle, "openblas_set_num_threads");
#define FIND(routine)                                                                       \
    found = found &&                                                                        \
            ty_find_function((void *)&library.float32.routine, handle, "s" #routine "_") && \
            ty_find_function((void *)&library.float64.routine, handle, "d" #routine "_");
    TY_BLAS_ROUTINES(FIND)
    if (!found)
        return ty_fail(context, TY_SYSTEM_ERROR,
                       "%s: cannot load OpenBLAS; install it, or set TYCHO_BLAS to its path (%s)",
                       name, dlerror());
    const char *words = configuration();
    if (strstr(words, "USE64BITINT"))
        return ty_fail(context, TY_SYSTEM_ERROR, "%s: OpenBLAS must have 32-bit integers, not %s",
                       name, words);
    const char *limit = strstr(words, "MAX_THREADS=");
    library.most_threads = limit ? (int)strtol(strchr(limit, '=') + 1, NULL, 10) : 1;
    library.build = build();
    library.slow =
        strcmp(core(), "Prescott") == 0 && ty_get(context, TY_BEST_KERNEL_SET) >= TY_ISA_AVX2;
    (void)snprintf(library.description, sizeof library.description, "%s%s", words,
                   library.slow ? " (slow on this processor: set OPENBLAS_CORETYPE=Haswell)" : "");
    pthread_atfork(lock, unlock, unlock);
    atomic_store(&loaded, true);
    return TY_OK;
}

static ty_status prepare(ty_context *context, const char *name, int threads)
{
    if (!atomic_load(&loaded))
        TY_TRY(load(context, name));
    if (threads > library.callers) {
        TY_TRY(require_room(context, name, threads - library.callers));
        library.callers = threads;
    }
    return TY_OK;
}

/* The OpenMP build follows the calling thread's own setting, and stays on one thread inside a
 * parallel region, so only its threaded calls take turns. The pthread build has one setting for the
 * process. The serial build has no locks of its own. */
ty_status ty_blas_enter(ty_blas *blas, ty_context *context, const char *name, ty_dtype dtype,
                        int threads, bool shared)
{
    lock();
    const ty_status status = prepare(context, name, threads);
    if (status != TY_OK) {
        unlock();
        return status;
    }
    threads = library.build == SERIAL ? 1 : (int)ty_min(threads, library.most_threads);
    const int per_call = shared ? threads : 1;
    *blas = (ty_blas){.routines = dtype == TY_FLOAT32 ? &library.float32 : &library.float64,
                      .workers = shared ? 1 : threads,
                      .locked = library.build != OPENMP || per_call > 1};
    if (!blas->locked)
        unlock();
    if (library.build == OPENMP) {
        blas->threads_before = omp_get_max_threads();
        omp_set_num_threads(per_call);
    } else {
        blas->threads_before = library.get_threads();
        library.set_threads(per_call);
    }
    return TY_OK;
}

void ty_blas_leave(const ty_blas *blas)
{
    if (library.build == OPENMP)
        omp_set_num_threads(blas->threads_before);
    else
        library.set_threads(blas->threads_before);
    if (blas->locked)
        unlock();
}

bool ty_blas_is_slow(void)
{
    return atomic_load(&loaded) && library.slow;
}

const char *ty_blas_info(void)
{
    return atomic_load(&loaded) ? library.description : NULL;
}
