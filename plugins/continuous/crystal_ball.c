/* p(z) is in proportion to exp(-z^2 / 2) down to -alpha, and a distance d below that to
 * exp(-alpha^2 / 2) (1 + d / width)^-n, with width = n / alpha (Oreglia 1980).
 *
 * Masses are in units of the whole normal's. The power law's is POWER, which is EXCESS more than
 * that of the normal tail that it replaces. */
#include <variate/plugin.h>

#include <float.h>

enum { ALPHA, N, LOC, SCALE, WIDTH, POWER, EXCESS, LOG_EXCESS, LOG_TOTAL, LOG_JOINT };

static const struct variate_parameter parameters[] = {
    {.name = "alpha",
     .help = "the power law begins this many scales below the peak",
     .range = VARIATE_ABOVE(0)},
    {.name = "n", .help = "its density falls as distance^-n", .range = VARIATE_ABOVE(1)},
    VARIATE_LOC_ROW("the peak"),
    VARIATE_SCALE_ROW("the standard deviation of the normal core"),
};

static double log_normal_density(double z)
{
    return -0.5 * z * z - VARIATE_LOG_SQRT_2PI;
}

/* The power law's mass over its density at -alpha. */
static double reach(const struct variate_tile *tile, size_t i, double width)
{
    return width / (tile->columns[N][i] - 1);
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    double *width = derived[WIDTH];
    double *power = derived[POWER];
    for (size_t i = 0; i < tile->n; i++) {
        width[i] = tile->columns[N][i] / tile->columns[ALPHA][i];
        power[i] = log_normal_density(tile->columns[ALPHA][i]);
    }
    VARIATE_REQUIRE(tile, i, reach(tile, i, width[i]) < INFINITY,
                    "alpha is too small for a double");
    tile->host->exp(tile->n, power, power);
    for (size_t i = 0; i < tile->n; i++)
        power[i] *= reach(tile, i, width[i]);
}

/* LOG_JOINT is log P(Z <= -alpha), the odds of which are POWER over the core's mass. */
static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    const double *alpha = tile->columns[ALPHA];
    double *excess = derived[LOG_EXCESS];
    double *joint = derived[LOG_JOINT];
    double log_core[VARIATE_TILE];
    tile->host->mills_ratio(tile->n, alpha, excess);
    for (size_t i = 0; i < tile->n; i++) {
        joint[i] = reach(tile, i, tile->columns[WIDTH][i]);
        excess[i] = joint[i] > excess[i] ? joint[i] - excess[i] : 0;
    }
    tile->host->log(tile->n, excess, excess);
    tile->host->log(tile->n, joint, joint);
    tile->host->normal_log_cdf(tile->n, alpha, log_core);
    for (size_t i = 0; i < tile->n; i++) {
        excess[i] += log_normal_density(alpha[i]);
        joint[i] = log_core[i] - joint[i] - log_normal_density(alpha[i]);
    }
    tile->host->exp(tile->n, excess, derived[EXCESS]);
    tile->host->log1p(tile->n, derived[EXCESS], derived[LOG_TOTAL]);
    tile->host->log1p_exp(tile->n, joint, joint);
    for (size_t i = 0; i < tile->n; i++)
        joint[i] = -joint[i];
}

/* log(1 + d / width), with d = 0 in the core. In the tail, n - 1 times this is an exponential. */
static void log_depth(const struct variate_tile *tile, const double *z, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = z[i] < -tile->columns[ALPHA][i] ? -tile->columns[ALPHA][i] - z[i] : 0;
    tile->host->log1p_ratio(tile->n, out, tile->columns[WIDTH], out);
}

static void from_exponential(const struct variate_tile *tile, double *e)
{
    for (size_t i = 0; i < tile->n; i++)
        e[i] /= tile->columns[N][i] - 1;
    tile->host->scaled_expm1(tile->n, tile->columns[WIDTH], e, e);
    for (size_t i = 0; i < tile->n; i++)
        e[i] = -tile->columns[ALPHA][i] - e[i];
}

/* From the power law or the whole normal, which fails below -alpha. */
static void attempt(const struct variate_tile *tile, double *z)
{
    double u[VARIATE_TILE];
    double far[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    tile->host->normal(tile, tile->n, z);
    tile->host->exponential(tile, tile->n, far);
    from_exponential(tile, far);
    for (size_t i = 0; i < tile->n; i++) {
        double core = z[i] > -tile->columns[ALPHA][i] ? z[i] : NAN;
        z[i] = u[i] < (1 - u[i]) * tile->columns[POWER][i] ? far[i] : core;
    }
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    log_depth(tile, z, out);
    for (size_t i = 0; i < tile->n; i++) {
        double core = z[i] < -tile->columns[ALPHA][i] ? -tile->columns[ALPHA][i] : z[i];
        out[i] =
            log_normal_density(core) - tile->columns[N][i] * out[i] - tile->columns[LOG_TOTAL][i];
    }
}

/* In the core, the lower tail is the normal's and EXCESS. */
static void add_excess(const struct variate_tile *tile, double *log_mass)
{
    const double *log_excess = tile->columns[LOG_EXCESS];
    double gap[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        gap[i] = log_mass[i] == log_excess[i] ? 0 : -fabs(log_mass[i] - log_excess[i]);
    tile->host->log1p_exp(tile->n, gap, gap);
    for (size_t i = 0; i < tile->n; i++)
        log_mass[i] = (log_mass[i] > log_excess[i] ? log_mass[i] : log_excess[i]) + gap[i];
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *z,
                     double *out)
{
    double far[VARIATE_TILE];
    log_depth(tile, z, far);
    for (size_t i = 0; i < tile->n; i++) {
        far[i] = tile->columns[LOG_JOINT][i] - (tile->columns[N][i] - 1) * far[i];
        out[i] = tail == VARIATE_LOWER ? z[i] : -z[i];
    }
    tile->host->normal_log_cdf(tile->n, out, out);
    if (tail == VARIATE_LOWER)
        add_excess(tile, out);
    else
        tile->host->log_complement(tile->n, far, far);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = z[i] < -tile->columns[ALPHA][i] ? far[i] : out[i] - tile->columns[LOG_TOTAL][i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *z)
{
    double far[VARIATE_TILE];
    tile->host->exponential_quantile(tile->n, variate_other_tail(tail), p, far);
    for (size_t i = 0; i < tile->n; i++) {
        double above = tail == VARIATE_UPPER ? p[i] : 1 - p[i];
        double below = tail == VARIATE_LOWER ? p[i] : 1 - p[i];
        double normal_above = above * (1 + tile->columns[EXCESS][i]);
        double normal_below = below - above * tile->columns[EXCESS][i];
        z[i] = normal_above < 0.5            ? -normal_above
               : normal_below > DBL_TRUE_MIN ? normal_below
                                             : DBL_TRUE_MIN;
        far[i] += tile->columns[LOG_JOINT][i];
    }
    tile->host->normal_quantile(tile->n, z, z);
    from_exponential(tile, far);
    for (size_t i = 0; i < tile->n; i++)
        z[i] = far[i] < -tile->columns[ALPHA][i] ? far[i] : z[i];
}

VARIATE_PLUGIN(.name = "crystal_ball", .help = "a normal peak with a power law below it",
               .flags = VARIATE_STANDARD | VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .prepare = {2, prepare},
               .prepare_density = {4, prepare_density}, .attempt = attempt,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .formula = "-max(z, -alpha)^2 / 2 - n * log1p(max(-alpha - z, 0) * alpha / n) - "
                          "log(n / (alpha * (n - 1)) * exp(-alpha^2 / 2) + sqrt(pi / 2) * "
                          "erfc(-alpha / sqrt(2)))")
