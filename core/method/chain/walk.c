/* A random walk of one variable in u. Each column has its own scale, and each step a lognormal
 * factor, so that a chain also moves where the target is much narrower or wider than usual. */
#include "method/chain/move.h"

#include "method/chain/chain_kernels.h"
#include "simd/array.h"
#include "simd/math.h"

#define ACCEPTANCE 0.42
#define STRETCH_SD 0.8

bool chain_walk(struct chain_work *work, const struct chain_move *move, size_t part,
                struct error *error)
{
    (void)error;
    const struct chain_link *links = work->plan->target->links;
    const struct chain_state *state = &work->state;
    struct chain_columns moved = chain_moved(work, move, part);
    struct chain_columns changed = chain_changed(work, move, part);
    size_t n = state->n;
    chain_open_trial(work, move, changed);
    chain_constrain(links, changed, state->u, work->noise, work->log_ratio);
    array_affine(move->blanket->columns * n, work->log_ratio, 0, -1, work->log_ratio);

    double *stretch = work->spare;
    rng_normal(work->stream, n, stretch);
    array_affine(n, stretch, 0, STRETCH_SD, stretch);
    array_exp(n, stretch, stretch);
    rng_normal(work->stream, moved.count * n, work->noise);
    SIMD_PICK(chain_kernels)
        ->walk(n, moved.count, stretch, state->scales + moved.first * n, work->noise,
               state->u + moved.first * n);
    chain_constrain(links, changed, state->u, state->x, work->log_ratio);

    chain_weigh_trial(work, move, changed);
    chain_close_trial(work, move, changed);
    chain_tune(work, moved, ACCEPTANCE, CHAIN_VAST);
    return true;
}
