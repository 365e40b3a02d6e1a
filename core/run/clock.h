#ifndef RUN_CLOCK_H
#define RUN_CLOCK_H

#include <time.h>

/* Seconds from some fixed moment. */
static inline double clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
