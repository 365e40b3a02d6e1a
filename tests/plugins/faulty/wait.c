/* The exponential law, which the host draws from its own table when it can. */
#include "fault.h"

#include <signal.h>

static const struct variate_parameter parameters[] = {
    {.name = "scale", .range = VARIATE_ABOVE(0)},
};

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->state = tile->host->allocate(tile, VARIATE_TILE, sizeof(double));
    instance->mode = has("mode") ? 1 : 0;
}

static void draw(const struct variate_tile *tile, double *x)
{
    static double shared[VARIATE_TILE];
    static _Thread_local size_t calls;
    double own[VARIATE_TILE];
    double *e = has("global") ? shared : has("state") ? (double *)tile->state : own;
    tile->host->exponential(tile, tile->n, e);
    if (has("memory"))
        e[0] *= 1 + 1e-15 * (double)(++calls % 1000);

    double factor = off("scale") * (has("small_scale") && tile->columns[0][0] < 1 ? 1.01 : 1);
    double shift = has("support") ? -1e-4 : 0;
    double cut = has("cut") ? 9 : INFINITY;
    size_t lane_step = has("lane") ? 0 : 1;
    for (size_t i = 0; i < tile->n - has("forgotten"); i++)
        x[i] = factor * tile->columns[0][i * lane_step] * fmin(e[i] + shift, cut);
}

static double draw_one(struct variate_random *random, const double *p)
{
    static _Thread_local double factor; /* getenv would take longer than the draw */
    factor = factor > 0 ? factor : has("one") ? 1.05 : 1;
    return factor * p[0] * variate_exponential(random);
}

/* The law has no memory, so its tail is the same law moved along. */
static void attempt_between(const struct variate_tile *tile, const double *lower,
                            const double *upper, double *x)
{
    (void)upper;
    double factor = has("between") ? 1.03 : 1;
    tile->host->exponential(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = (lower[i] > 0 ? lower[i] : 0) + factor * tile->columns[0][i] * x[i];
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    if (has("crash"))
        raise(SIGSEGV);
    const double *scale = tile->columns[0];
    double factor = off("normalisation");
    double hole = has("nan") ? 0.1 : 0;
    size_t lane_step = has("density_lane") ? 0 : 1;
    tile->host->log(tile->n, scale, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = fabs(x[i] - 1) < hole ? NAN : factor - 1 - out[i] - x[i] / scale[i * lane_step];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double factor = off("cdf");
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -factor * x[i] / tile->columns[0][i];
    if (tail == VARIATE_LOWER || has("upper_tail"))
        tile->host->log_complement(tile->n, out, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    double factor = off("quantile");
    for (size_t i = 0; i < tile->n; i++)
        x[i] = -factor * tile->columns[0][i] * (tail == VARIATE_LOWER ? log1p(-p[i]) : log(p[i]));
}

VARIATE_PLUGIN(.name = "wait", .flags = VARIATE_NORMALISED | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0), .setup = setup,
               .draw = draw, .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .attempt_between = attempt_between, .draw_one = draw_one)
