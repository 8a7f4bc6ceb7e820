/* libtycho alone, with no Lua: the mean squared error of two arrays. Also valid C++. */
#include <stdio.h>
#include <tycho/tycho.h>

int main(void)
{
    float measured[] = {1, 2, 3, 4};
    float expected[] = {1, 2, 5, 8};
    const int64_t n = 4;
    ty_context *context = NULL;
    ty_tensor *x = NULL;
    ty_tensor *y = NULL;
    ty_tensor *error = NULL;
    ty_tensor *squares = NULL;
    ty_tensor *mean = NULL;
    double value = 0;

    const bool failed = ty_context_new(&context) ||
                        ty_wrap(context, &x, TY_FLOAT32, 1, &n, NULL, measured, true, NULL, NULL) ||
                        ty_wrap(context, &y, TY_FLOAT32, 1, &n, NULL, expected, true, NULL, NULL) ||
                        ty_map(context, &error, TY_SUB, x, y, NULL) ||
                        ty_map(context, &squares, TY_SQUARE, error, NULL, NULL) ||
                        ty_reduce(context, &mean, TY_MEAN, squares, UINT32_MAX, false, 0) ||
                        ty_read(context, &value, TY_FLOAT64, mean);
    if (failed)
        (void)fprintf(stderr, "%s\n", ty_error(context));
    else
        printf("mean squared error %g\n", value);

    ty_release(mean);
    ty_release(squares);
    ty_release(error);
    ty_release(y);
    ty_release(x);
    ty_context_free(context);
    return failed;
}
