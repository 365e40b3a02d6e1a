/* Proposes from + scale z, for a standard normal z. */
#include <variate/plugin.h>

enum { SCALE };

static const struct variate_parameter parameters[] = {
    {.name = "scale", .help = "the standard deviation of a step", .range = VARIATE_ABOVE(0)},
};

/* Rounding up or down at random keeps a step symmetric, and lets a small scale still move. */
static void round_at_random(const struct variate_tile *tile, double *steps)
{
    double u[VARIATE_TILE];
    tile->host->uniform(tile, tile->n, u);
    for (size_t i = 0; i < tile->n; i++)
        steps[i] = floor(steps[i] + u[i]);
}

static void step(const struct variate_tile *tile, const struct variate_move *move)
{
    double *to = move->to;
    tile->host->normal(tile, tile->n, to);
    for (size_t i = 0; i < tile->n; i++)
        to[i] *= tile->columns[SCALE][i];
    if (move->integer)
        round_at_random(tile, to);
    for (size_t i = 0; i < tile->n; i++)
        to[i] += move->from[i];
}

VARIATE_PLUGIN(.name = "random_walk", .help = "adds a normal step, rounded for an integer variable",
               .kind = VARIATE_STEP, .flags = VARIATE_SYMMETRIC, VARIATE_PARAMETERS(parameters),
               .step = step)
