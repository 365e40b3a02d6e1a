/* Each score is that of an element t of a multivariate t, under its own law student_t(df). */
#include "elliptical.h"

#include "../multivariate/student.h"

enum { DF = CORRELATION + 1 };

static const struct variate_parameter parameters[] = {
    CORRELATION_PARAMETER,
    {.name = "df",
     .help = "the degrees of freedom; the fewer, the more often extremes come together",
     .range = VARIATE_FROM(0.001)},
};

/* Turns y into the scores. */
static void find_scores(const struct variate_tile *tile, const struct student *t)
{
    size_t n = tile->n;
    double shapes[VARIATE_TILE];
    double halves[VARIATE_TILE];
    double log_df[VARIATE_TILE];
    double work[VARIATE_TILE];
    for (size_t i = 0; i < n; i++) {
        shapes[i] = t->df[i] / 2;
        halves[i] = 0.5;
    }
    tile->host->log(n, t->df, log_df);
    for (double *y = t->y; y < t->y + tile->dimension * n; y += n) {
        for (size_t i = 0; i < n; i++)
            work[i] = greater(fabs(y[i]), DBL_MIN);
        tile->host->log(n, work, work);
        for (size_t i = 0; i < n; i++)
            work[i] = log_df[i] - 2 * (work[i] + t->log_size[i]);
        tile->host->beta_log_tail(n, VARIATE_LOWER, shapes, halves, work, work);
        tile->host->exp(n, work, work);
        for (size_t i = 0; i < n; i++)
            work[i] = greater(work[i] / 2, DBL_MIN);
        tile->host->normal_quantile(n, work, work);
        for (size_t i = 0; i < n; i++)
            y[i] = copysign(work[i], y[i]);
    }
}

static void draw(const struct variate_tile *tile, double *z)
{
    struct centred normal;
    struct student t = {.df = tile->columns[DF], .y = z};
    if (!centre(tile, tile->dimension, &normal))
        return;
    student_draw(&normal.tile, &t);
    find_scores(tile, &t);
}

static void from_uniforms(const struct variate_tile *tile, const double *u, double *z)
{
    struct centred normal;
    struct student t = {.df = tile->columns[DF], .y = z};
    if (!centre(tile, tile->dimension, &normal))
        return;
    student_from_uniforms(&normal.tile, u, &t);
    find_scores(tile, &t);
}

/* The t at given scores, and for each element what the change of variable needs. */
struct point {
    struct centred normal;
    struct student t;
    double *log_slopes; /* log dt/dz */
    double *log_pulls;  /* log(|t| / (df + t^2)) */
};

static bool find_point(const struct variate_tile *tile, const double *z, struct point *point)
{
    size_t n = tile->n;
    size_t count = tile->dimension * n;
    struct student *t = &point->t;
    t->y = tile->host->allocate(tile, 3 * count, sizeof *t->y);
    if (!t->y || !centre(tile, tile->dimension, &point->normal))
        return false;
    point->log_slopes = t->y + count;
    point->log_pulls = t->y + 2 * count;
    for (size_t at = 0; at < count; at++)
        t->y[at] = -fabs(z[at]);
    tile->host->normal_log_cdf(count, t->y, t->y);
    tile->host->exp(count, t->y, t->y);

    double log_df[VARIATE_TILE];
    double log_peak[VARIATE_TILE];
    double fall[VARIATE_TILE];
    tile->host->log(n, t->df, log_df);
    student_log_peak(tile, t->df, 1, log_peak);
    for (size_t first = 0; first < count; first += n) {
        double *log_t = t->y + first;
        student_log_odds(tile, t->df, 0, log_t, fall);
        for (size_t i = 0; i < n; i++) {
            fall[i] = -fall[i];
            log_t[i] = (log_df[i] + fall[i]) / 2;
            t->log_size[i] = greater(t->log_size[i], log_t[i]);
        }
        tile->host->log1p_exp(tile->n, fall, fall);
        for (size_t i = 0; i < n; i++) {
            point->log_slopes[first + i] =
                (t->df[i] + 1) / 2 * fall[i] - log_peak[i] - z[first + i] * z[first + i] / 2;
            point->log_pulls[first + i] = log_t[i] - log_df[i] - fall[i];
        }
    }
    for (size_t first = 0; first < count; first += n)
        for (size_t i = 0; i < n; i++)
            t->y[first + i] -= t->log_size[i];
    tile->host->exp(count, t->y, t->y);
    for (size_t at = 0; at < count; at++)
        t->y[at] = copysign(t->y[at], z[at]);
    return true;
}

static void log_density_with(const struct variate_tile *tile, const double *df, const double *z,
                             double *out)
{
    struct point point = {.t.df = df};
    if (!find_point(tile, z, &point))
        return;
    student_log_density(&point.normal.tile, &point.t, out);
    for (size_t j = 0; j < tile->dimension; j++)
        for (size_t i = 0; i < tile->n; i++)
            out[i] += point.log_slopes[j * tile->n + i];
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    log_density_with(tile, tile->columns[DF], z, out);
}

static void gradient(const struct variate_tile *tile, const double *z, double *by_z,
                     double *const *by_parameter)
{
    size_t n = tile->n;
    struct point point = {.t.df = tile->columns[DF]};
    double log_shrink[VARIATE_TILE];
    double *by_matrix = matrix_slopes(tile, by_parameter[CORRELATION]);
    if (by_parameter[DF])
        differentiate(tile, log_density_with, point.t.df, 0, z, by_parameter[DF]);
    if (!find_point(tile, z, &point))
        return;
    student_gradient(&point.normal.tile, &point.t, by_z, by_matrix, log_shrink);
    gather_slopes(tile, by_matrix, by_parameter[CORRELATION]);
    for (size_t first = 0; by_z && first < tile->dimension * n; first += n) {
        double *joint = point.log_slopes + first;
        double *own = point.log_pulls + first;
        for (size_t i = 0; i < n; i++) {
            own[i] += joint[i];
            joint[i] = lesser(joint[i] + log_shrink[i], 709);
        }
        tile->host->exp(n, joint, joint);
        tile->host->exp(n, own, own);
        for (size_t i = 0; i < n; i++)
            by_z[first + i] = by_z[first + i] * joint[i] - z[first + i] +
                              copysign((point.t.df[i] + 1) * own[i], z[first + i]);
    }
}

VARIATE_PLUGIN(.name = "t_copula",
               .help = "the dependence of a multivariate t, which lasts in both tails",
               .flags = COPULA_FLAGS | VARIATE_SLOW_QUANTILE, VARIATE_PARAMETERS(parameters),
               .uses = {"gamma"}, .prepare = {0, check_diagonal}, .setup = setup, .draw = draw,
               .log_density = log_density, .from_uniforms = from_uniforms, .gradient = gradient)
