/* 1 + 2 + ... + 64 = 127 times x, from helpers that have the names of the C library's symbols. The
 * last two are in helper.c, which may be a library of its own. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <variate/plugin.h>

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(clang-diagnostic-incompatible-library-redeclaration) */
double advance(double x);
double getdate(double x);

double optind = 1; /* which a program may hold a copy of */
double time;       /* set by a constructor */

double step(double x)
{
    return 4 * x;
}

double signal(double x)
{
    return 8 * x;
}

double error(double x)
{
    return 16 * x;
}
/* NOLINTEND(clang-diagnostic-incompatible-library-redeclaration) */

double (*volatile through_a_pointer)(double) = error;

__attribute__((constructor)) static void start(void)
{
    time = step(0.5);
}

static const struct variate_parameter parameters[] = {{.name = "x"}};

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    (void)instance;
    Dl_info info;
    VARIATE_REQUIRE(tile, i, dladdr(parameters, &info) && strstr(info.dli_fname, ".so"),
                    "it cannot find its own file");
}

static double value(const double *p, size_t count)
{
    (void)count;
    double x = *p * (fileno(stderr) == 2); /* the C library's own variables still work */
    return (optind + time) * x + step(x) + signal(x) + through_a_pointer(x) + advance(x) +
           getdate(x);
}

VARIATE_PLUGIN(.name = "names", .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters),
               .setup = setup, .value_at = value)
