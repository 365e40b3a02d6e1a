/* Proposes from * exp(scale z), for a standard normal z. The Hastings ratio is to / from. */
#include <variate/plugin.h>

enum { SCALE };

static const struct variate_parameter parameters[] = {
    {.name = "scale",
     .help = "the standard deviation of a step in the logarithm",
     .range = VARIATE_ABOVE(0)},
};

static void step(const struct variate_tile *tile, const struct variate_move *move)
{
    VARIATE_REQUIRE(tile, i, !move->integer && move->from[i] > 0,
                    "it moves only a positive real variable; use random_walk");
    tile->host->normal(tile, tile->n, move->log_ratio);
    for (size_t i = 0; i < tile->n; i++)
        move->log_ratio[i] *= tile->columns[SCALE][i];
    tile->host->exp(tile->n, move->log_ratio, move->to);
    for (size_t i = 0; i < tile->n; i++)
        move->to[i] *= move->from[i];
}

VARIATE_PLUGIN(.name = "log_walk", .help = "multiplies a positive variable by a lognormal step",
               .kind = VARIATE_STEP, VARIATE_PARAMETERS(parameters), .support = VARIATE_FROM(0),
               .step = step)
