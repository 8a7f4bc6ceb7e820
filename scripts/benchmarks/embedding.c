/* Times what a host pays, and prints a line for each case: its name, then the median and the 99.9th
 * percentile in seconds, separated by tabs. Its argument is the example particles.lua. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <tycho/host.h>

enum {
    PARTICLES = 10000,
    BINS = 64,
    FRAMES = 20000,
    BATCH = 100 /* calls that are too quick to time singly */
};

typedef struct {
    float position[PARTICLES], velocity[PARTICLES];
    int64_t counts[BINS];
} world;

static const float dt = 1.0F / 64;
static world ours, theirs;
static ty_state *state;
static ty_lua_value arguments[3];

static void require(bool holds, const char *problem)
{
    if (holds)
        return;
    (void)fprintf(stderr, "%s\n", problem ? problem : ty_state_error(state));
    exit(1);
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The first tenth of the samples warms up. A sample of several calls has no percentile. */
static void measure(const char *name, const char *variant, void (*work)(void), int samples,
                    int calls)
{
    static double seconds[FRAMES];
    for (int i = -samples / 10; i < samples; i++) {
        const double start = omp_get_wtime();
        for (int call = 0; call < calls; call++)
            work();
        seconds[i < 0 ? 0 : i] = (omp_get_wtime() - start) / calls;
    }
    qsort(seconds, (size_t)samples, sizeof *seconds, compare);
    printf("%s, %s\t%g\t%g\n", name, variant, seconds[samples / 2],
           calls == 1 && samples >= 1000 ? seconds[samples - samples / 1000 - 1] : 0);
}

static void reset(world *w)
{
    for (int i = 0; i < PARTICLES; i++) {
        w->position[i] = (float)(i % 101 - 50) / 64;
        w->velocity[i] = (float)(i % 257 - 128) / 128;
    }
}

static void frame_in_c(void)
{
    for (int i = 0; i < PARTICLES; i++) {
        theirs.position[i] += theirs.velocity[i] * dt;
        theirs.velocity[i] *= fabsf(theirs.position[i]) > 1 ? -1.0F : 1.0F;
    }
    memset(theirs.counts, 0, sizeof theirs.counts);
    for (int i = 0; i < PARTICLES; i++) {
        const int bin = (int)((theirs.position[i] + 1) * (BINS / 2.0F));
        if (fabsf(theirs.position[i]) <= 1)
            theirs.counts[bin < BINS ? bin : BINS - 1]++;
    }
}

static void frame_in_script(void)
{
    require(ty_call(state, "frame", 3, arguments) == TY_OK, NULL);
    require(ty_read(ty_state_context(state), ours.counts, TY_INT64, ty_result(state, 0).tensor) ==
                TY_OK,
            "the frame gave no counts");
}

static void call_with_a_number(void)
{
    require(ty_call(state, "echo", 1, &arguments[2]) == TY_OK, NULL);
}

static void call_with_a_tensor(void)
{
    require(ty_call(state, "echo", 1, arguments) == TY_OK, NULL);
}

static const ty_state_options *options;

static void new_state(void)
{
    require(ty_state_new(&state, options) == TY_OK, NULL);
    require(ty_run_string(state, "return require('tycho').ones({ 3 }):sum()", NULL) == TY_OK, NULL);
    ty_state_free(state);
}

static void measure_state(const char *variant, ty_state_options wanted, const char *script)
{
    options = &wanted;
    measure("new state, one sum, free", variant, new_state, 200, 1);

    require(ty_state_new(&state, options) == TY_OK && ty_run_file(state, script) == TY_OK &&
                ty_run_string(state, "function echo(x) return x end", NULL) == TY_OK,
            NULL);
    float *const arrays[] = {ours.position, ours.velocity};
    for (int i = 0; i < 2; i++) {
        arguments[i].type = TY_LUA_TENSOR;
        require(ty_wrap(ty_state_context(state), &arguments[i].tensor, TY_FLOAT32, 1,
                        (int64_t[]){PARTICLES}, NULL, arrays[i], false, NULL, NULL) == TY_OK,
                "cannot wrap the particles");
    }
    arguments[2] = ty_lua_number(dt);
    reset(&ours);
    measure("frame of 10,000 particles", variant, frame_in_script, FRAMES, 1);
    require(memcmp(ours.counts, theirs.counts, sizeof ours.counts) == 0, "the counts differ");
    measure("call, a number in and out", variant, call_with_a_number, 1000, BATCH);
    measure("call, a tensor in and out", variant, call_with_a_tensor, 1000, BATCH);
    ty_release(arguments[0].tensor);
    ty_release(arguments[1].tensor);
    ty_state_free(state);
    options = NULL;
}

int main(int argc, char **argv)
{
    require(argc == 2, "expected the path of particles.lua");
    reset(&theirs);
    measure("frame of 10,000 particles", "plain C", frame_in_c, FRAMES, 1);
    measure_state("compile_scripts", (ty_state_options){.compile_scripts = true}, argv[1]);
    measure_state("default", (ty_state_options){0}, argv[1]);
    measure_state("restricted with limits",
                  (ty_state_options){.time_limit = 5, .memory_limit = 64 << 20, .restricted = true},
                  argv[1]);
    return 0;
}
