/* What a contender written in C defines. serve.c turns it into a worker. */
#ifndef BENCH_SERVE_H
#define BENCH_SERVE_H

/* Takes the program's arguments, and returns how many answers it saved. Exits on failure. */
int bench_prepare(char **arguments);

/* The work that is timed. */
void bench_call(void);

#endif
