/* A frame loop: 10,000 particles in the host's memory, which a script updates and counts.
 *
 *     example_particles particles.lua [FRAMES]
 *
 * Prints the peak resident memory after each tenth of the frames. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <tycho/host.h>

enum {
    PARTICLES = 10000,
    BINS = 64
};

static float position[PARTICLES], velocity[PARTICLES];

/* Gives NULL, or what went wrong. */
static const char *run_frames(ty_state *state, ty_tensor *positions, ty_tensor *velocities,
                              long frames)
{
    ty_context *context = ty_state_context(state);
    const ty_lua_value arguments[] = {ty_lua_tensor(positions), ty_lua_tensor(velocities),
                                      ty_lua_number(1.0 / 64)};
    for (long frame = 1; frame <= frames; frame++) {
        if (ty_call(state, "frame", 3, arguments) != TY_OK)
            return ty_state_error(state);
        ty_tensor *result = ty_result(state, 0).tensor;
        int64_t counts[BINS];
        if (ty_size(result) != BINS)
            return "frame must return a tensor of 64 counts";
        if (ty_read(context, counts, TY_INT64, result) != TY_OK)
            return ty_error(context);
        struct rusage usage;
        if (10 * frame % frames < 10 && getrusage(RUSAGE_SELF, &usage) == 0)
            printf("frame %ld: %ld in the middle, %ld KiB\n", frame, (long)counts[BINS / 2],
                   usage.ru_maxrss);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        (void)fputs("usage: example_particles SCRIPT [FRAMES]\n", stderr);
        return 2;
    }
    for (int i = 0; i < PARTICLES; i++) {
        position[i] = (float)(i % 101 - 50) / 64;
        velocity[i] = (float)(i % 257 - 128) / 128;
    }
    const ty_state_options options = {
        .threads = 1, .time_limit = 5, .memory_limit = 64 << 20, .restricted = true};
    const int64_t n = PARTICLES;
    ty_state *state = NULL;
    ty_tensor *positions = NULL;
    ty_tensor *velocities = NULL;
    const char *problem = NULL;
    if (ty_state_new(&state, &options) || ty_run_file(state, argv[1]))
        problem = ty_state_error(state);
    ty_context *context = ty_state_context(state);
    if (!problem &&
        (ty_wrap(context, &positions, TY_FLOAT32, 1, &n, NULL, position, false, NULL, NULL) ||
         ty_wrap(context, &velocities, TY_FLOAT32, 1, &n, NULL, velocity, false, NULL, NULL)))
        problem = ty_error(context);
    if (!problem)
        problem = run_frames(state, positions, velocities,
                             argc > 2 ? strtol(argv[2], NULL, 10) : 1000000);
    if (problem)
        (void)fprintf(stderr, "%s\n", problem);
    ty_release(velocities);
    ty_release(positions);
    ty_state_free(state);
    return problem != NULL;
}
