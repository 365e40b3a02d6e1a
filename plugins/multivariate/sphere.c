/* A vector of standard normals over its length (Muller 1959). The sphere has no volume, so the law
 * has no density. */
#include "joint.h"

/* A lane misses the disc so often with a chance of 1e-67. */
enum { MOST_TRIES = 100 };

static const struct variate_parameter parameters[] = {
    {.name = "dimension",
     .help = "the number of elements, which is 2 for a circle; a constant",
     .type = VARIATE_WHOLE,
     .range = VARIATE_FROM(1)},
};

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    if (tile->columns[0])
        instance->dimension = (size_t)tile->columns[0][0];
    else
        tile->host->refuse(tile, 0, "dimension must be a constant");
}

/* The origin has no direction, and is given that of the first axis. */
static void normalise(const struct variate_tile *tile, double *x)
{
    size_t n = tile->n;
    double lengths[VARIATE_TILE];
    for (size_t i = 0; i < n; i++)
        lengths[i] = x[i] * x[i];
    for (size_t j = 1; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++)
            lengths[i] += x[j * n + i] * x[j * n + i];
    for (size_t i = 0; i < n; i++) {
        double length = sqrt(lengths[i]);
        lengths[i] = length > 0 ? length : 1;
        x[i] = (length > 0 ? x[i] : 1) / lengths[i];
    }
    for (size_t j = 1; j < tile->dimension; j++)
        for (size_t i = 0; i < n; i++)
            x[j * n + i] /= lengths[i];
}

static double within_one(double x)
{
    return lesser(greater(x, -1), 1);
}

/* Gives each lane that is outside the unit disc new points of the square around it, until one is
 * inside. An engine that is stuck would never get there, so in the end the square is shrunk. */
static void retry_outside(const struct variate_tile *tile, double *x, double *y,
                          const double *squares)
{
    size_t lanes[VARIATE_TILE];
    double pairs[2 * VARIATE_TILE];
    size_t left = 0;
    for (size_t i = 0; i < tile->n; i++) {
        lanes[left] = i;
        left += squares[i] >= 1;
    }
    for (size_t tries = 0; left > 0; tries++) {
        size_t count = left;
        double side = tries < MOST_TRIES ? 2 : 1;
        tile->host->uniform(tile, 2 * count, pairs);
        left = 0;
        for (size_t k = 0; k < count; k++) {
            size_t i = lanes[left] = lanes[k];
            double a = x[i] = side * (pairs[k] - 0.5);
            double b = y[i] = side * (pairs[count + k] - 0.5);
            left += a * a + b * b >= 1;
        }
    }
}

/* In space, a point of the unit disc gives the direction sooner (Marsaglia 1972). */
static void draw_in_space(const struct variate_tile *tile, double *x)
{
    size_t n = tile->n;
    double *y = x + n;
    double *z = y + n;
    tile->host->uniform(tile, 2 * n, x);
    for (size_t i = 0; i < n; i++) {
        x[i] = 2 * x[i] - 1;
        y[i] = 2 * y[i] - 1;
        z[i] = x[i] * x[i] + y[i] * y[i];
    }
    retry_outside(tile, x, y, z);
    for (size_t i = 0; i < n; i++) {
        double square = x[i] * x[i] + y[i] * y[i];
        double stretch = 2 * sqrt(1 - square);
        x[i] = within_one(x[i] * stretch);
        y[i] = within_one(y[i] * stretch);
        z[i] = 1 - 2 * square;
    }
}

static void draw(const struct variate_tile *tile, double *x)
{
    if (tile->dimension == 3) {
        draw_in_space(tile, x);
        return;
    }
    tile->host->normal(tile, tile->dimension * tile->n, x);
    normalise(tile, x);
}

static void from_uniforms(const struct variate_tile *tile, const double *u, double *x)
{
    tile->host->normal_quantile(tile->dimension * tile->n, u, x);
    normalise(tile, x);
}

VARIATE_PLUGIN(.name = "sphere", .help = "a vector of length 1 in a uniformly random direction",
               .flags = VARIATE_JOINT | VARIATE_SIGNED_TAILS | VARIATE_SURE_DRAW,
               VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM_TO(-1, 1), .setup = setup,
               .draw = draw, .from_uniforms = from_uniforms)
