/* A worker: reads numbers of calls, and answers each with the seconds taken. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "serve.h"

int main(int argc, char **argv)
{
    (void)argc;
    setvbuf(stdout, NULL, _IOLBF, 0);
    printf("%d\n", bench_prepare(argv + 1));

    char line[32];
    while (fgets(line, sizeof line, stdin)) {
        const long calls = strtol(line, NULL, 10);
        const double start = omp_get_wtime();
        for (long i = 0; i < calls; i++)
            bench_call();
        printf("%.9f\n", omp_get_wtime() - start);
    }
    return 0;
}
