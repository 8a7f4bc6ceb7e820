#include "parallel.h"

#include <omp.h>
#include <pthread.h>

/* Additions that take about as long as handing work to a thread. */
static const double work_per_worker = 40000;

/* OpenMP's threads do not survive a fork, and a child that waits for them hangs. */
static atomic_bool forked;

static void note_fork(void)
{
    atomic_store(&forked, true);
}

static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

int ty_default_threads(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_for_forks);
    return (int)ty_min(omp_get_max_threads(), TY_MAX_THREADS);
}

int ty_workers_for(const ty_context *context, int64_t elements, int64_t cost)
{
    const double work = (double)elements * (double)cost;
    if (work < 2 * work_per_worker || atomic_load_explicit(&forked, memory_order_relaxed))
        return 1;
    return work >= context->threads * work_per_worker ? context->threads
                                                      : (int)(work / work_per_worker);
}

static void run_share(const atomic_bool *stop, int worker, int workers, int64_t pieces,
                      ty_task task, void *job)
{
    const int64_t end = pieces * (worker + 1) / workers;
    for (int64_t piece = pieces * worker / workers; piece < end; piece++) {
        if (stop && atomic_load_explicit(stop, memory_order_relaxed))
            return;
        task(job, worker, piece);
    }
}

static void run(const atomic_bool *stop, int workers, int64_t pieces, ty_task task, void *job)
{
    if (workers <= 1 || pieces <= 1) {
        run_share(stop, 0, 1, pieces, task, job);
        return;
    }
#pragma omp parallel num_threads((int)ty_min(workers, pieces))
    run_share(stop, omp_get_thread_num(), omp_get_num_threads(), pieces, task, job);
}

ty_status ty_parallel(ty_context *context, int workers, int64_t pieces, ty_task task, void *job)
{
    run(&context->cancelled, workers, pieces, task, job);
    return ty_check_cancelled(context);
}

void ty_parallel_to_end(int workers, int64_t pieces, ty_task task, void *job)
{
    run(NULL, workers, pieces, task, job);
}
