/* An exponential wait from some time on. Its formulas and flags get their fault as it is loaded. */
#include "fault.h"

#include <stdio.h>

enum { FROM, WIDTH };

static struct variate_parameter parameters[] = {
    {.name = "from", .flags = VARIATE_LOCATION | VARIATE_BOUNDS},
    {.name = "width", .flags = VARIATE_SCALE, .range = VARIATE_ABOVE(0)},
};

static char formula[100] = "-log(width) - (x - from) / width";
static char lower_formula[100] = "from";

__attribute__((constructor)) static void add_fault(void)
{
    static const char *const faults[][2] = {
        {"sign", "-log(width) + (x - from) / width"},
        {"term", "-(x - from) / width"},
        {"constant", "1 - log(width) - (x - from) / width"},
        {"syntax", "-log(width) - (x - from / width"},
        {"name", "-log(widht) - (x - from) / width"},
        {"shape", "-log(width) - ([x, x] - from) / width"},
        {"coupled", "-log(width) - sum(x - from) / width"},
    };
    for (size_t i = 0; i < VARIATE_COUNT_OF(faults); i++)
        if (has(faults[i][0]))
            snprintf(formula, sizeof formula, "%s", faults[i][1]);
    if (has("end"))
        snprintf(lower_formula, sizeof lower_formula, "from - width");
    if (has("stretch"))
        parameters[FROM].flags = VARIATE_BOUNDS;
    if (has("shift")) {
        parameters[FROM].flags = VARIATE_BOUNDS;
        parameters[WIDTH] = (struct variate_parameter){.name = "width", .flags = VARIATE_LOCATION};
    }
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    (void)derived;
    VARIATE_REQUIRE(tile, i, tile->columns[WIDTH][i] > 0, "width must be above 0");
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    (void)upper;
    for (size_t i = 0; i < tile->n; i++)
        lower[i] = tile->columns[FROM][i];
}

static double log_density(double x, const double *p)
{
    return -log(p[WIDTH]) - (x - p[FROM]) / p[WIDTH];
}

VARIATE_PLUGIN(.name = "delay", .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL,
               VARIATE_PARAMETERS(parameters), .prepare = {0, prepare}, .bounds = bounds,
               .log_density_at = log_density, .formula = formula, .lower_formula = lower_formula)
