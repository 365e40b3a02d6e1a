/* A library that other test plugins link. */
#include <stdlib.h>

#ifndef VERSION
#define VERSION 1
#endif

double advance(double x)
{
    return 32 * x;
}

double getdate(double x)
{
    return 2 * advance(x);
}

double helper_version(void)
{
    return VERSION;
}

double helper_count(void)
{
    static double calls;
    return ++calls;
}

static double *scratch;

double *helper_scratch(size_t count)
{
    if (!scratch)
        scratch = malloc(count * sizeof *scratch);
    return scratch;
}

__attribute__((destructor)) static void finish(void)
{
    free(scratch);
}

/* As Fortran's STOP does. */
void helper_stop(void)
{
    exit(0);
}
