/* A host that lends its buffer to a script, within limits. */
#include <stdio.h>
#include <tycho/host.h>

int main(void)
{
    const char *script =
        "function centre(x) x:sub(x:mean(), { out = x }) return x:max():item() end";
    const ty_state_options options = {
        .time_limit = 5, .memory_limit = 64 << 20, .restricted = true};
    double samples[] = {1, 2, 3, 10};
    ty_state *state = NULL;
    ty_tensor *x = NULL;

    const bool failed = ty_state_new(&state, &options) || ty_run_string(state, script, "centre") ||
                        ty_wrap(ty_state_context(state), &x, TY_FLOAT64, 1, (int64_t[]){4}, NULL,
                                samples, false, NULL, NULL) ||
                        ty_call(state, "centre", 1, (ty_lua_value[]){ty_lua_tensor(x)});
    if (failed)
        (void)fprintf(stderr, "%s\n", ty_state_error(state));
    else
        printf("first %g, largest %g\n", samples[0], ty_result(state, 0).number);

    ty_release(x);
    ty_state_free(state);
    return failed;
}
