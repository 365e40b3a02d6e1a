/* p(x) = Gamma(total) prod x_j^(alpha_j - 1) / Gamma(alpha_j), where the x_j sum to 1 and the
 * alpha_j to `total`. A draw is a vector of gamma(alpha_j) draws over its sum. */
#include <variate/plugin.h>

#include <float.h>

enum { ALPHA, TOTAL, GREATEST, LOG_PEAK };

static const struct variate_parameter parameters[] = {
    {.name = "alpha",
     .help = "the weight of each element; the mean is alpha / sum(alpha)",
     .type = VARIATE_VECTOR,
     .range = VARIATE_ABOVE(0)},
};

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->dimension = tile->shapes[ALPHA].rows;
}

static void load_alpha(const struct variate_tile *tile, size_t j, double *alpha)
{
    for (size_t i = 0; i < tile->n; i++)
        alpha[i] = variate_element(tile, ALPHA, j, i);
}

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    double *total = derived[TOTAL];
    double *greatest = derived[GREATEST];
    for (size_t i = 0; i < tile->n; i++)
        total[i] = greatest[i] = 0;
    for (size_t j = 0; j < tile->shapes[ALPHA].rows; j++)
        for (size_t i = 0; i < tile->n; i++) {
            double alpha = variate_element(tile, ALPHA, j, i);
            total[i] += alpha;
            greatest[i] = alpha > greatest[i] ? alpha : greatest[i];
        }
    VARIATE_REQUIRE(tile, i, total[i] < DBL_MAX / 2, "the sum of alpha is too large for a double");
}

/* Where all shapes are small, all the gammas of a draw may underflow. Those lanes draw
 * gamma(alpha + 1) exp(-E / alpha) for an exponential E, with the largest factor divided out. */
static bool is_raised(const struct variate_tile *tile, size_t i)
{
    return tile->columns[GREATEST][i] < 0.25;
}

static void lower_shapes(const struct variate_tile *tile, double *work, double *x)
{
    size_t n = tile->n;
    const double *greatest = tile->columns[GREATEST];
    double least[VARIATE_TILE];
    for (size_t i = 0; i < n; i++)
        least[i] = INFINITY;
    tile->host->exponential(tile, tile->dimension * n, work);
    for (size_t j = 0; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++) {
            work[j * n + i] *= greatest[i] / variate_element(tile, ALPHA, j, i);
            least[i] = work[j * n + i] < least[i] ? work[j * n + i] : least[i];
        }
    for (size_t j = 0; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++)
            work[j * n + i] = is_raised(tile, i) ? (least[i] - work[j * n + i]) / greatest[i] : 0;
    tile->host->exp(tile->dimension * n, work, work);
    for (size_t k = 0; k < tile->dimension * n; k++)
        x[k] *= work[k];
}

static void add_up(const struct variate_tile *tile, const double *x, double *sums)
{
    for (size_t i = 0; i < tile->n; i++)
        sums[i] = 0;
    for (size_t j = 0; j < tile->dimension; j++)
        for (size_t i = 0; i < tile->n; i++)
            sums[i] += x[j * tile->n + i];
}

static void draw(const struct variate_tile *tile, double *x)
{
    size_t n = tile->n;
    double *work = tile->host->allocate(tile, tile->dimension * n, sizeof *work);
    if (!work)
        return;
    size_t raised = 0;
    for (size_t i = 0; i < n; i++)
        raised += is_raised(tile, i);
    for (size_t j = 0; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++)
            work[j * n + i] = variate_element(tile, ALPHA, j, i) + (is_raised(tile, i) ? 1 : 0);
    tile->host->draw(tile, &(struct variate_call){"gamma", tile->dimension * n, {work}}, x);
    if (raised > 0)
        lower_shapes(tile, work, x);

    double sums[VARIATE_TILE];
    add_up(tile, x, sums);
    for (size_t j = 0; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++)
            x[j * n + i] /= sums[i];
}

/* The log odds of beta(a, b) at signed tails: its upper tail is the lower one of beta(b, a).
 * Overwrites a and b. */
static void break_at(const struct variate_tile *tile, const double *u, double *a, double *b,
                     double *log_odds)
{
    double p[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++) {
        double first = a[i];
        a[i] = u[i] < 0 ? b[i] : first;
        b[i] = u[i] < 0 ? first : b[i];
        p[i] = fabs(u[i]);
    }
    tile->host->beta_quantile(tile->n, VARIATE_LOWER, a, b, p, log_odds);
    for (size_t i = 0; i < tile->n; i++)
        log_odds[i] = u[i] < 0 ? -log_odds[i] : log_odds[i];
}

/* Breaks a stick: element j takes a beta(alpha_j, the later alphas) share of what is left. */
static void from_uniforms(const struct variate_tile *tile, const double *u, double *x)
{
    size_t n = tile->n;
    size_t last = tile->dimension - 1;
    double *left = x + last * n;
    double alpha[VARIATE_TILE];
    double log_odds[VARIATE_TILE];
    for (size_t j = last; j-- > 0;)
        for (size_t i = 0; i < n; i++)
            x[j * n + i] =
                variate_element(tile, ALPHA, j + 1, i) + (j + 1 < last ? x[(j + 1) * n + i] : 0);
    for (size_t i = 0; i < n; i++)
        left[i] = 1;
    for (size_t j = 0; j < last; j++) {
        double *share = x + j * n;
        load_alpha(tile, j, alpha);
        break_at(tile, u + j * n, alpha, share, log_odds);
        for (size_t i = 0; i < n; i++)
            share[i] = -fabs(log_odds[i]);
        tile->host->exp(n, share, share);
        for (size_t i = 0; i < n; i++) {
            double larger = left[i] / (1 + share[i]);
            double smaller = larger * share[i];
            share[i] = log_odds[i] > 0 ? larger : smaller;
            left[i] = log_odds[i] > 0 ? smaller : larger;
        }
    }
}

/* Adds sign times the log of shape^shape exp(-shape) / Gamma(shape). */
static void add_log_peak(const struct variate_tile *tile, const double *shape, double sign,
                         double *out)
{
    double log_shape[VARIATE_TILE];
    double errors[VARIATE_TILE];
    tile->host->log(tile->n, shape, log_shape);
    tile->host->stirling_error(tile->n, shape, errors);
    for (size_t i = 0; i < tile->n; i++)
        out[i] += sign * (0.5 * log_shape[i] - errors[i] - VARIATE_LOG_SQRT_2PI);
}

/* log p = log_peak - sum(deviance(alpha_j, total x_j) + log x_j): the form of Loader (2000), in
 * which large shapes do not cancel. */
static void prepare_density(const struct variate_tile *tile, double *const *derived)
{
    double alpha[VARIATE_TILE];
    for (size_t i = 0; i < tile->n; i++)
        derived[LOG_PEAK][i] = 0;
    add_log_peak(tile, tile->columns[TOTAL], -1, derived[LOG_PEAK]);
    for (size_t j = 0; j < tile->shapes[ALPHA].rows; j++) {
        load_alpha(tile, j, alpha);
        add_log_peak(tile, alpha, 1, derived[LOG_PEAK]);
    }
}

/* One term of that sum, where total x underflows. */
static double term_near_zero(const struct variate_tile *tile, size_t i, double alpha, double log_x)
{
    double log_mean =
        variate_at(tile->host->log, alpha) - variate_at(tile->host->log, tile->columns[TOTAL][i]);
    return alpha * (log_mean - 1) + (alpha == 1 ? 0 : (1 - alpha) * log_x);
}

static void subtract_term(const struct variate_tile *tile, size_t j, const double *x, double *out)
{
    const double *total = tile->columns[TOTAL];
    double alpha[VARIATE_TILE];
    double log_x[VARIATE_TILE];
    double terms[VARIATE_TILE];
    size_t underflows = 0;
    load_alpha(tile, j, alpha);
    for (size_t i = 0; i < tile->n; i++) {
        terms[i] = total[i] * x[i];
        underflows += terms[i] < DBL_MIN;
    }
    tile->host->deviance(tile->n, alpha, terms, terms);
    tile->host->log(tile->n, x, log_x);
    for (size_t i = 0; i < tile->n; i++)
        terms[i] += log_x[i];
    for (size_t i = 0; underflows > 0 && i < tile->n; i++)
        if (total[i] * x[i] < DBL_MIN)
            terms[i] = term_near_zero(tile, i, alpha[i], log_x[i]);
    for (size_t i = 0; i < tile->n; i++)
        out[i] -= terms[i];
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    for (size_t i = 0; i < tile->n; i++)
        out[i] = tile->columns[LOG_PEAK][i];
    for (size_t j = 0; j < tile->dimension; j++)
        subtract_term(tile, j, x + j * tile->n, out);
    double sums[VARIATE_TILE];
    add_up(tile, x, sums);
    /* NaN is a corner where a pole meets a zero. */
    for (size_t i = 0; i < tile->n; i++)
        out[i] = fabs(sums[i] - 1) < 1e-8 && !isnan(out[i]) ? out[i] : -INFINITY;
}

VARIATE_PLUGIN(.name = "dirichlet", .help = "a vector of proportions that sum to 1",
               .flags = VARIATE_NORMALISED | VARIATE_JOINT | VARIATE_SIGNED_TAILS,
               VARIATE_PARAMETERS(parameters), .uses = {"gamma"}, .constraint = VARIATE_SIMPLEX,
               .prepare = {2, prepare}, .prepare_density = {1, prepare_density}, .setup = setup,
               .draw = draw, .log_density = log_density, .from_uniforms = from_uniforms,
               .formula = "lgamma(sum(alpha)) - sum(lgamma(alpha)) + sum((alpha - 1) * log(x))")
