/* A Metropolis step: normal, with an sd of scale (1 + |from|), so that it lengthens in the tails.
 * The way back has another sd, so the step is not symmetric and owes its Hastings ratio. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    {.name = "scale", .help = "the sd at 0", .range = VARIATE_ABOVE(0), VARIATE_DEFAULT(1)},
};

/* log q(to | from), up to a constant. */
static double log_proposal(double to, double from, double scale)
{
    double sd = scale * (1 + fabs(from));
    double z = (to - from) / sd;
    return -z * z / 2 - log(sd);
}

static void step(const struct variate_tile *tile, const struct variate_move *move)
{
    VARIATE_REQUIRE(tile, i, !move->integer, "it moves only a real variable");
    const double *scale = tile->columns[0];
    const double *from = move->from;
    double *to = move->to;
    tile->host->normal(tile, tile->n, to);
    for (size_t i = 0; i < tile->n; i++) {
        to[i] = from[i] + scale[i] * (1 + fabs(from[i])) * to[i];
        move->log_ratio[i] =
            log_proposal(from[i], to[i], scale[i]) - log_proposal(to[i], from[i], scale[i]);
    }
}

VARIATE_PLUGIN(.name = "stride", .help = "a normal step that lengthens away from 0",
               .kind = VARIATE_STEP, VARIATE_PARAMETERS(parameters), .step = step)
