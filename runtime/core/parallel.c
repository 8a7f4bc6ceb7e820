#include "parallel.h"

#include <math.h>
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

static void run_share(const ty_context *watched, int worker, int workers, int64_t pieces,
                      ty_task task, void *job)
{
    const int64_t end = pieces * (worker + 1) / workers;
    for (int64_t piece = pieces * worker / workers; piece < end; piece++) {
        if (watched && ty_is_cancelled(watched))
            return;
        task(job, worker, piece);
    }
}

/* A region ends only when every thread has had a turn on a core, which takes milliseconds if other
 * processes want the cores. So the seconds that threads save and lose are kept as a balance, and
 * when it runs out, work stays on the caller's thread for a multiple of the loss. The cores are
 * shared by all contexts, so this is too. */
static const double full_balance = 0.02;
static const double trial_balance = 0.001;
static const double alone_per_second_lost = 30;
static const double longest_alone = 1;
static _Atomic double spent; /* of the full balance */
static _Atomic double alone_until;

static void account(double saved, double now)
{
    double balance = full_balance - atomic_load_explicit(&spent, memory_order_relaxed) + saved;
    if (balance < 0) {
        const double pause = fmin((trial_balance - balance) * alone_per_second_lost, longest_alone);
        atomic_store_explicit(&alone_until, now + pause, memory_order_relaxed);
        balance = trial_balance;
    }
    atomic_store_explicit(&spent, fmax(full_balance - balance, 0), memory_order_relaxed);
}

static void run(const ty_context *watched, int workers, int64_t pieces, ty_task task, void *job)
{
    workers = (int)ty_min(workers, pieces);
    const double start = workers > 1 ? omp_get_wtime() : 0;
    if (workers <= 1 || start < atomic_load_explicit(&alone_until, memory_order_relaxed)) {
        run_share(watched, 0, 1, pieces, task, job);
        return;
    }
    double own_share = 0;
#pragma omp parallel num_threads(workers)
    {
        const int worker = omp_get_thread_num();
        const double begun = worker == 0 ? omp_get_wtime() : 0;
        run_share(watched, worker, omp_get_num_threads(), pieces, task, job);
        if (worker == 0)
            own_share = omp_get_wtime() - begun;
    }
    const double end = omp_get_wtime();
    account(own_share * workers - (end - start), end);
}

ty_status ty_parallel(ty_context *context, int workers, int64_t pieces, ty_task task, void *job)
{
    run(context, workers, pieces, task, job);
    return ty_check_cancelled(context);
}

void ty_parallel_to_end(int workers, int64_t pieces, ty_task task, void *job)
{
    run(NULL, workers, pieces, task, job);
}
