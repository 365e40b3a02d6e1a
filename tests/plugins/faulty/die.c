/* Even on the integers from `lower` to `upper`, which only its draw requires to be in order. */
#include "fault.h"

static const struct variate_parameter parameters[] = {
    {.name = "upper", .type = VARIATE_WHOLE},
    {.name = "lower", .type = VARIATE_WHOLE},
};

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    (void)tile;
    if (has("no_density"))
        instance->constraint = VARIATE_ATOMS;
}

static void draw(const struct variate_tile *tile, double *x)
{
    const double *upper = tile->columns[0];
    const double *lower = tile->columns[1];
    VARIATE_REQUIRE(tile, i, lower[i] < upper[i] && !has("refusal"), "lower must be below upper");
    double extra = has("short") ? 0 : has("long") ? 2 : 1;
    tile->host->uniform(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = lower[i] + floor(x[i] * (upper[i] - lower[i] + extra));
    x[0] = has("nan") ? NAN : has("fraction") ? lower[0] + 0.5 : x[0];
}

static void log_density(const struct variate_tile *tile, const double *k, double *out)
{
    double slope = has("flat") ? 0.01 : 0;
    for (size_t i = 0; i < tile->n; i++) {
        bool inside = k[i] >= tile->columns[1][i] && k[i] <= tile->columns[0][i];
        out[i] = inside ? slope * k[i] : -INFINITY;
    }
}

VARIATE_PLUGIN(.name = "die", .flags = VARIATE_FLAT | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .constraint = VARIATE_INTEGER, .setup = setup,
               .draw = draw, .log_density = log_density)
