/* p(x) = exp(-|x - loc| / scale) / (2 scale). */
#include <variate/plugin.h>

enum { LOC, SCALE, MEAN, SD, MATCHED_SCALE, LOG_SCALE };

static const struct variate_parameter parameters[] = {
    VARIATE_LOC_ROW("the centre"),
    VARIATE_SCALE_ROW("the mean distance from the centre"),
    VARIATE_MEAN_AND_SD_ROWS,
};

static const double *loc_of(const struct variate_tile *tile)
{
    return variate_either(tile, LOC, MEAN);
}

static const double *scale_of(const struct variate_tile *tile)
{
    return variate_either(tile, SCALE, MATCHED_SCALE);
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    for (size_t i = 0; tile->columns[SD] && i < tile->n; i++)
        derived[MATCHED_SCALE][i] = tile->columns[SD][i] * sqrt(0.5);
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    tile->host->log(tile->n, scale_of(tile), derived[LOG_SCALE]);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(x[i] - loc_of(tile)[i]) / scale_of(tile)[i] - tile->columns[LOG_SCALE][i] -
                 VARIATE_LOG_2;
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    double sign = tail == VARIATE_LOWER ? -1 : 1;
    double rest[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        out[i] = -fabs(x[i] - loc_of(tile)[i]) / scale_of(tile)[i] - VARIATE_LOG_2;
    tile->host->log_complement(tile->n, out, rest);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = sign * (x[i] - loc_of(tile)[i]) > 0 ? out[i] : rest[i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    for (size_t i = 0; i < tile->n; i++)
        x[i] = 2 * (p[i] < 0.5 ? p[i] : 1 - p[i]);
    tile->host->log(tile->n, x, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = loc_of(tile)[i] + sign * scale_of(tile)[i] * (p[i] < 0.5 ? x[i] : -x[i]);
}

static void draw(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    quantile(tile, VARIATE_LOWER, u, x);
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->constant)
        instance->mode = loc_of(tile)[0];
}

VARIATE_PLUGIN(.name = "laplace", .help = "two exponential tails, back to back",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .prepare = {1, prepare},
               .prepare_density = {1, prepare_density}, .setup = setup, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "-log(2) - log(scale) - abs(x - loc) / scale",
               .second_formula = "-log(2) / 2 - log(sd) - sqrt(2) * abs(x - mean) / sd")
