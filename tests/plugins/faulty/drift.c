/* A step with a drift: normal for real numbers, and one up or down for whole ones. */
#include "fault.h"

static void step(const struct variate_tile *tile, const struct variate_move *move)
{
    const double drift = 0.5;
    const double up = 0.6;
    double factor = has("no_ratio") ? 0 : has("sign") ? -1 : has("slightly") ? 1.05 : 1;
    double log_odds = has("whole") ? 0 : log(up / (1 - up));
    (move->integer ? tile->host->uniform : tile->host->normal)(tile, tile->n, move->to);
    for (size_t i = 0; i < tile->n; i++) {
        double jump = !move->integer ? drift + move->to[i] : move->to[i] < up ? 1 : -1;
        move->to[i] = move->from[i] + jump;
        move->log_ratio[i] = -jump * (move->integer ? log_odds : 2 * drift * factor);
    }
}

VARIATE_PLUGIN(.name = "drift", .kind = VARIATE_STEP, .step = step)
