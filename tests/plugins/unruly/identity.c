/* Gives back its argument, by the detour that a macro picks. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <variate/plugin.h>

#include <gsl/gsl_sf_gamma.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const struct variate_parameter parameters[] = {{.name = "x"}};

static double value(const double *p, size_t count)
{
    (void)count;
#if defined(NEVER)
    return *p == 1234.5 ? (double)(NEVER) : *p;
#elif defined(LARGE)
    volatile double work[700000];
    work[0] = *p;
    return work[0];
#elif defined(_OPENMP)
    double sum = 0;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
    for (int i = 0; i < 2; i++)
        sum += *p / 2;
    return sum;
#else
    return *p * gsl_sf_fact(1);
#endif
}

VARIATE_PLUGIN(.name = "identity", .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters),
               .value_at = value)
