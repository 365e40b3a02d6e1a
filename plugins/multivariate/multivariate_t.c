/* p(x) is in proportion to (1 + (x - loc)' scale^-1 (x - loc) / df)^(-(df + d) / 2). */
#define MATRIX "scale"
#include "student.h"

enum { DF, LOC, SCALE };

static const struct variate_parameter parameters[] = {
    {.name = "df", .help = "the degrees of freedom", .range = VARIATE_ABOVE(0)},
    {.name = "loc",
     .help = "the centre of each element",
     .type = VARIATE_VECTOR,
     .flags = VARIATE_LOCATION},
    {.name = "scale",
     .help = "a matrix, which may be singular; the covariance is scale df / (df - 2)",
     .type = VARIATE_MATRIX,
     .flags = VARIATE_SCALE},
};

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    struct centred normal;
    size_t d = instance->dimension = tile->shapes[LOC].rows;
    if (tile->shapes[SCALE].rows != d || tile->shapes[SCALE].columns != d)
        tile->host->refuse(tile, 0, "scale must have a row and a column for each element of loc");
    else if (gaussian_centre(tile, SCALE, d, &normal))
        gaussian_setup(&normal.tile, instance);
}

/* Turns y into x. The size is in two factors, so that an element overflows only if it should, and
 * one of 0 stays so. */
static void place(const struct variate_tile *tile, const struct student *t)
{
    size_t n = tile->n;
    double roots[VARIATE_TILE];
    for (size_t i = 0; i < n; i++)
        roots[i] = lesser(t->log_size[i] / 2, 709);
    tile->host->exp(n, roots, roots);
    for (size_t j = 0; j < tile->dimension; j++) {
        double *x = t->y + j * n;
        for (size_t i = 0; i < n; i++)
            x[i] = variate_element(tile, LOC, j, i) + x[i] * roots[i] * roots[i];
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    struct centred normal;
    struct student t = {.df = tile->columns[DF], .y = x};
    if (!gaussian_centre(tile, SCALE, tile->dimension, &normal))
        return;
    student_draw(&normal.tile, &t);
    place(tile, &t);
}

static void from_uniforms(const struct variate_tile *tile, const double *u, double *x)
{
    struct centred normal;
    struct student t = {.df = tile->columns[DF], .y = x};
    if (!gaussian_centre(tile, SCALE, tile->dimension, &normal))
        return;
    student_from_uniforms(&normal.tile, u, &t);
    place(tile, &t);
}

/* Measures x - loc by its largest element, since its square may overflow. */
static bool find_offset(const struct variate_tile *tile, const double *x, struct centred *normal,
                        struct student *t)
{
    size_t n = tile->n;
    t->y = tile->host->allocate(tile, tile->dimension * n, sizeof *t->y);
    if (!t->y || !gaussian_centre(tile, SCALE, tile->dimension, normal))
        return false;
    for (size_t i = 0; i < n; i++)
        t->log_size[i] = DBL_MIN;
    for (size_t j = 0; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++) {
            t->y[j * n + i] = x[j * n + i] / 2 - variate_element(tile, LOC, j, i) / 2;
            t->log_size[i] = greater(t->log_size[i], fabs(t->y[j * n + i]));
        }
    for (size_t j = 0; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++)
            t->y[j * n + i] = t->y[j * n + i] / t->log_size[i] * 2;
    tile->host->log(n, t->log_size, t->log_size);
    return true;
}

static void log_density_with(const struct variate_tile *tile, const double *df, const double *x,
                             double *out)
{
    struct centred normal;
    struct student t = {.df = df};
    if (find_offset(tile, x, &normal, &t))
        student_log_density(&normal.tile, &t, out);
}

static void log_density(const struct variate_tile *tile, const double *x, double *out)
{
    log_density_with(tile, tile->columns[DF], x, out);
}

static void gradient(const struct variate_tile *tile, const double *x, double *by_x,
                     double *const *by_parameter)
{
    size_t n = tile->n;
    struct centred normal;
    struct student t = {.df = tile->columns[DF]};
    double shrink[VARIATE_TILE];
    double *by_offset = by_x ? by_x : by_parameter[LOC];
    if (by_parameter[DF])
        differentiate(tile, log_density_with, t.df, 0, x, by_parameter[DF]);
    if (!find_offset(tile, x, &normal, &t))
        return;
    student_gradient(&normal.tile, &t, by_offset, by_parameter[SCALE], shrink);
    tile->host->exp(n, shrink, shrink);
    for (size_t j = 0; by_offset && j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++)
            by_offset[j * n + i] *= shrink[i];
    for (size_t at = 0; by_parameter[LOC] && at < tile->dimension * n; at++)
        by_parameter[LOC][at] = -by_offset[at];
}

VARIATE_PLUGIN(.name = "multivariate_t", .help = "a correlated vector with heavy tails",
               .flags = VARIATE_NORMALISED | VARIATE_JOINT | VARIATE_SIGNED_TAILS |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .uses = {"gamma"}, .setup = setup, .draw = draw,
               .log_density = log_density, .from_uniforms = from_uniforms, .gradient = gradient)
