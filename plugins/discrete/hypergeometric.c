/* P(k) = C(good, k) C(bad, draws - k) / C(good + bad, draws).
 *
 * The items fall into four cells: good or bad, and drawn or left. Given their margins, four Poisson
 * counts have this law. Written so, its log has no cancellation at any size. */
#include <variate/plugin.h>

enum { GOOD, BAD, DRAWS, MEAN, VARIANCE, LOG_PEAK, LOG_NORMALISER };
enum { CELLS = 4, NODES = 64 };

static const struct variate_parameter parameters[] = {
    {.name = "good",
     .help = "the items that count",
     .type = VARIATE_WHOLE,
     .range = VARIATE_FROM(0)},
    {.name = "bad", .help = "the other items", .type = VARIATE_WHOLE, .range = VARIATE_FROM(0)},
    {.name = "draws",
     .help = "how many are taken, without replacement",
     .type = VARIATE_WHOLE,
     .range = VARIATE_FROM(0)},
};

struct urn {
    double good, bad, drawn, left;
};

static struct urn urn_of(const struct variate_tile *tile, size_t i)
{
    double good = tile->columns[GOOD][i];
    double bad = tile->columns[BAD][i];
    double drawn = tile->columns[DRAWS][i];
    return (struct urn){good, bad, drawn, good + bad - drawn};
}

/* At least 1, so that an empty urn can be divided by. */
static double items(struct urn urn)
{
    return urn.good + urn.bad > 1 ? urn.good + urn.bad : 1;
}

static double least(struct urn urn)
{
    return urn.drawn > urn.bad ? urn.drawn - urn.bad : 0;
}

static double most(struct urn urn)
{
    return urn.drawn < urn.good ? urn.drawn : urn.good;
}

/* The log of the four Poisson masses at each origin + k[j], in lane `first + j * step`. A huge
 * origin is kept apart, so that it does not round a fractional k in the cells that are small. */
static void log_cells(const struct variate_tile *tile, size_t first, size_t step, size_t n,
                      double origin, const double *k, double *out)
{
    double counts[CELLS][VARIATE_TILE];
    double means[CELLS][VARIATE_TILE];
    for (size_t j = 0; j < n; j++) {
        struct urn urn = urn_of(tile, first + j * step);
        counts[0][j] = origin + k[j];
        counts[1][j] = urn.good - origin - k[j];
        counts[2][j] = urn.drawn - origin - k[j];
        counts[3][j] = urn.bad - urn.drawn + origin + k[j];
        means[0][j] = urn.good * (urn.drawn / items(urn));
        means[1][j] = urn.good * (urn.left / items(urn));
        means[2][j] = urn.bad * (urn.drawn / items(urn));
        means[3][j] = urn.bad * (urn.left / items(urn));
    }
    for (size_t cell = 0; cell < CELLS; cell++)
        tile->host->log_poisson(n, counts[cell], means[cell], means[cell]);
    for (size_t j = 0; j < n; j++)
        out[j] = (means[0][j] + means[1][j]) + (means[2][j] + means[3][j]);
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    VARIATE_REQUIRE(tile, i, urn_of(tile, i).good <= VARIATE_LARGEST_COUNT - urn_of(tile, i).bad,
                    "good + bad is too large: counts are exact only up to 2^53");
    VARIATE_REQUIRE(tile, i, urn_of(tile, i).left >= 0, "draws must not be above good + bad");
    for (size_t i = 0; i < tile->n; i++) {
        struct urn urn = urn_of(tile, i);
        double mean = urn.good * (urn.drawn / items(urn));
        double others = items(urn) > 1 ? items(urn) - 1 : 1;
        derived[MEAN][i] = mean;
        derived[VARIANCE][i] = mean * (urn.bad / items(urn)) * (urn.left / others);
    }
}

/* The mode is counted from the least value, which keeps it exact when a huge urn has few choices.
 */
static void prepare_draw(const struct variate_tile *tile, double *const *derived)
{
    double *mode = derived[LOG_PEAK];
    for (size_t i = 0; i < tile->n; i++) {
        struct urn urn = urn_of(tile, i);
        double from_zero = (urn.good + 1) * (urn.drawn + 1) / (items(urn) + 2);
        double from_least = (urn.bad + 1) * (urn.left + 1) / (items(urn) + 2);
        double k = least(urn) + floor(urn.drawn > urn.bad ? from_least : from_zero);
        mode[i] = k < most(urn) ? k : most(urn);
    }
    log_cells(tile, 0, 1, tile->n, 0, mode, derived[LOG_PEAK]);
}

static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    double margins[CELLS + 1][VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        struct urn urn = urn_of(tile, i);
        margins[0][i] = urn.good;
        margins[1][i] = urn.bad;
        margins[2][i] = urn.drawn;
        margins[3][i] = urn.left;
        margins[CELLS][i] = urn.good + urn.bad;
    }
    for (size_t m = 0; m <= CELLS; m++)
        tile->host->log_poisson(tile->n, margins[m], margins[m], margins[m]);
    for (size_t i = 0; i < tile->n; i++)
        derived[LOG_NORMALISER][i] =
            margins[0][i] + margins[1][i] + margins[2][i] + margins[3][i] - margins[CELLS][i];
}

static void bounds(const struct variate_tile *tile, double *lower, double *upper)
{
    for (size_t i = 0; i < tile->n; i++) {
        lower[i] = least(urn_of(tile, i));
        upper[i] = most(urn_of(tile, i));
    }
}

/* The ratio of uniforms (Stadlober 1990), about a centre that is also counted from the least. */
static void attempt(const struct variate_tile *tile, double *x)
{
    double u[VARIATE_TILE];
    double log_mass[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    tile->host->uniform(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++) {
        struct urn urn = urn_of(tile, i);
        double mean =
            (urn.drawn > urn.bad ? urn.bad * urn.left : urn.good * urn.drawn) / items(urn);
        double width =
            1.7155277699214135 * sqrt(tile->columns[VARIANCE][i] + 0.5) + 0.8989161620588988;
        double offset = floor(mean - floor(mean) + 0.5 + width * (x[i] - 0.5) / u[i]);
        double lower = least(urn);
        double upper = most(urn);
        double k = lower + floor(mean) + offset;
        bool possible = (k >= lower) & (k <= upper);
        x[i] = possible ? k : lower + floor(mean);
        u[i] = possible ? u[i] : 2;
    }
    tile->host->log(tile->n, u, u);
    log_cells(tile, 0, 1, tile->n, 0, x, log_mass);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = 2 * u[i] <= log_mass[i] - tile->columns[LOG_PEAK][i] ? x[i] : NAN;
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    log_cells(tile, 0, 1, tile->n, 0, x, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] -= tile->columns[LOG_NORMALISER][i];
}

/* P(k + step) / P(k), for a step of 1 or -1. */
static double mass_ratio(struct urn urn, double k, double step)
{
    double gaining = (k + (step > 0)) * (urn.bad - urn.drawn + k + (step > 0));
    double losing = (urn.good - k + (step < 0)) * (urn.drawn - k + (step < 0));
    return step > 0 ? losing / gaining : gaining / losing;
}

/* Masses that fall off over `reach` values add up to an integral (Euler-Maclaurin), which is taken
 * by a double-exponential rule (Takahasi and Mori 1974). */
static double integrate_outwards(const struct variate_tile *tile, size_t lane, double start,
                                 double step, double reach)
{
    double k[NODES + 1];
    double weights[NODES];
    for (int j = 0; j < NODES; j++)
        weights[j] = 4 - j / 8.0;
    tile->host->exp(NODES, weights, weights);
    for (int j = 0; j < NODES; j++)
        k[j] = j / 8.0 - 4 - weights[j];
    tile->host->exp(NODES, k, k);
    for (int j = 0; j < NODES; j++) {
        weights[j] = reach * k[j] * (1 + weights[j]) / 8;
        k[j] = step * (reach * k[j] - 0.5);
    }
    k[NODES] = 0;
    log_cells(tile, lane, 0, NODES + 1, start, k, k);
    for (int j = 0; j < NODES; j++)
        k[j] -= k[NODES];
    tile->host->exp(NODES, k, k);
    double sum = (1 - mass_ratio(urn_of(tile, lane), start, -step)) / 24;
    for (int j = 0; j < NODES; j++)
        sum += weights[j] * k[j];
    return sum;
}

/* The masses from `start` to the end of the support, over the first of them. */
static double add_outwards(const struct variate_tile *tile, size_t lane, double start, double step)
{
    struct urn urn = urn_of(tile, lane);
    double slope = fabs(1 - mass_ratio(urn, start, step));
    double reach = 1 / (slope + 1 / sqrt(tile->columns[VARIANCE][lane]));
    if (reach > 200)
        return integrate_outwards(tile, lane, start, step, reach);
    double sum = 1;
    double term = 1;
    for (int taken = 0; term > 0x1p-60 * sum; taken++) {
        term *= mass_ratio(urn, start + taken * step, step);
        sum += term;
    }
    return sum;
}

/* Adds up the tail that lies away from the mode, and takes the other as its complement. */
static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out)
{
    bool above[VARIATE_TILE];
    double start[VARIATE_TILE];
    double other[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        struct urn urn = urn_of(tile, i);
        above[i] = x[i] == most(urn) || mass_ratio(urn, x[i], 1) < 1;
        start[i] = fmin(x[i] + above[i], most(urn));
        other[i] = add_outwards(tile, i, start[i], above[i] ? 1 : -1);
    }
    tile->host->log(tile->n, other, other);
    log_density(tile, start, out);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += other[i];
    tile->host->log_complement(tile->n, out, other);
    for (size_t i = 0; i < tile->n; i++)
        out[i] = above[i] == (tail == VARIATE_UPPER) ? out[i] : other[i];
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *x)
{
    double sign = tail == VARIATE_LOWER ? 1 : -1;
    tile->host->normal_quantile(tile->n, p, x);
    for (size_t i = 0; i < tile->n; i++)
        x[i] = tile->columns[MEAN][i] + sign * sqrt(tile->columns[VARIANCE][i]) * x[i] + 0.5;
    tile->host->search_quantile(tile, tail, p, x);
}

VARIATE_PLUGIN(.name = "hypergeometric", .help = "the good items among those drawn from an urn",
               .flags = VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED,
               VARIATE_PARAMETERS(parameters), .constraint = VARIATE_INTEGER,
               .support = VARIATE_FROM(0), .prepare = {2, prepare},
               .prepare_draw = {1, prepare_draw}, .prepare_density = {1, prepare_density},
               .bounds = bounds, .attempt = attempt, .log_density = log_density,
               .log_tail = log_tail, .quantile = quantile,
               .formula = "lgamma(good + 1) - lgamma(x + 1) - lgamma(good - x + 1) + "
                          "lgamma(bad + 1) - lgamma(draws - x + 1) - lgamma(bad - draws + x + 1) - "
                          "lgamma(good + bad + 1) + lgamma(draws + 1) + "
                          "lgamma(good + bad - draws + 1)")
