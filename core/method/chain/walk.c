/* A random walk of one variable in u. Each column has its own scale, and each step a lognormal
 * factor, so that a chain also moves where the target is much narrower or wider than usual. */
#include "method/chain/move.h"

#include "method/chain/chain_kernels.h"
#include "simd/array.h"
#include "simd/math.h"

#define ACCEPTANCE 0.42
#define STRETCH_SD 0.8

void chain_walk_from(struct chain_work *work, const struct chain_move *move, size_t part)
{
    chain_constrain(work->plan->target->links, chain_changed(work, move, part), work->state.u,
                    work->noise, work->log_ratio);
    array_affine(move->blanket->columns * work->state.n, work->log_ratio, 0, -1, work->log_ratio);
}

void chain_walk_to(struct chain_work *work, const struct chain_move *move, size_t part,
                   const double *scales)
{
    const struct chain_state *state = &work->state;
    struct chain_columns moved = chain_moved(work, move, part);
    size_t n = state->n;
    double *stretch = work->spare;
    rng_normal(work->stream, n, stretch);
    array_affine(n, stretch, 0, STRETCH_SD, stretch);
    array_exp(n, stretch, stretch);
    rng_normal(work->stream, moved.count * n, work->noise);
    SIMD_PICK(chain_kernels)
        ->walk(n, moved.count, stretch, scales, work->noise, state->u + moved.first * n);
    chain_constrain(work->plan->target->links, chain_changed(work, move, part), state->u, state->x,
                    work->log_ratio);
}

bool chain_walk(struct chain_work *work, const struct chain_move *move, size_t part,
                struct error *error)
{
    (void)error;
    struct chain_columns moved = chain_moved(work, move, part);
    struct chain_columns changed = chain_changed(work, move, part);
    chain_open_trial(work, move, changed);
    chain_walk_from(work, move, part);
    chain_walk_to(work, move, part, work->state.scales + moved.first * moved.n);
    chain_weigh_trial(work, move, changed);
    chain_close_trial(work, move, changed);
    chain_tune(work, moved, ACCEPTANCE, CHAIN_VAST);
    return true;
}
