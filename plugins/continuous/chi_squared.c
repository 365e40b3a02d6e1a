/* The same law as gamma(df / 2, scale=2). */
#include "../numerics/marsaglia_tsang.h"

enum { DF, SHAPE, SCALE };

static const struct variate_parameter parameters[] = {
    {.name = "df", .help = "the degrees of freedom", .range = VARIATE_ABOVE(0)},
};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; i < tile->n; i++) {
        derived[SHAPE][i] = tile->columns[DF][i] / 2;
        derived[SCALE][i] = 2;
    }
}

static struct variate_call as_gamma(const struct variate_tile *tile)
{
    return (struct variate_call){
        "gamma", tile->n, {tile->columns[SHAPE], NULL, tile->columns[SCALE]}};
}

static void draw(const struct variate_tile *tile, double *x)
{
    struct variate_call law = as_gamma(tile);
    tile->host->draw(tile, &law, x);
}

static double draw_one(struct variate_random *random, const double *p)
{
    return gamma_can_draw_one(p[DF] / 2) ? 2 * gamma_draw_one(random, p[DF] / 2) : NAN;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    struct variate_call law = as_gamma(tile);
    tile->host->log_density(tile, &law, x, out);
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    struct variate_call law = as_gamma(tile);
    tile->host->log_tail(tile, &law, tail, x, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    struct variate_call law = as_gamma(tile);
    tile->host->quantile(tile, &law, tail, p, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = fmax(tile->columns[DF][0] - 2, 0);
}

VARIATE_PLUGIN(.name = "chi_squared", .help = "a sum of squared standard normals",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .uses = {"gamma"}, .support = VARIATE_FROM(0),
               .prepare = {2, prepare}, .draw = draw, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile, .setup = setup,
               .formula = "-df / 2 * log(2) - lgamma(df / 2) + (df / 2 - 1) * log(x) - x / 2",
               .draw_one = draw_one)
