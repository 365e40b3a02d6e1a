/* A thread's memory for moves, their schedule, and what all Metropolis moves share. */
#include "method/chain/move.h"

#include "method/chain/chain_kernels.h"
#include "simd/array.h"

#include <math.h>
#include <string.h>

/* Multiples of it spread the turns of rare moves evenly over the transitions. */
#define GOLDEN_SECTION 0.6180339887498949

struct stretch {
    double **start;
    size_t size;
};

static size_t share_out(const struct stretch *stretches, size_t count, double *block)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        *stretches[i].start = block ? block + size : NULL;
        size += stretches[i].size;
    }
    return size;
}

struct chain_state chain_state_in(const struct chain_plan *plan, size_t n, double *block)
{
    const struct chain_target *target = plan->target;
    size_t tile = (target->width + 1) * n;
    struct chain_state state = {.n = n};
    const struct stretch stretches[] = {
        {&state.x, tile},
        {&state.u, tile},
        {&state.scales, tile},
        {&state.memory, plan->memory * n},
        {&state.leading, n},
        {&state.accepted, plan->count},
        {&state.tried, plan->count},
        {&state.sums[0], tile},
        {&state.sums[1], tile},
        {&state.squares[0], tile},
        {&state.squares[1], tile},
        {&state.jumps[0], target->joint_width * n},
        {&state.jumps[1], target->joint_width * n},
        {&state.moments, chain_moment_count(target->joint_width, target->dense_width)},
    };
    size_t size = share_out(stretches, COUNT_OF(stretches), block);
    state.size = size;
    return state;
}

void chain_state_clear_sums(const struct chain_state *state)
{
    array_fill(state->size - (size_t)(state->accepted - state->x), 0, state->accepted);
}

static bool start_proposer(struct chain_work *work, size_t index, size_t capacity,
                           struct arena *arena, struct error *error)
{
    const struct chain_move *move = &work->plan->moves[index];
    struct chain_proposer *proposer = &work->proposers[index];
    if (!move->step && !move->law)
        return true;
    proposer->step = move->step ? plugin_start(move->step, capacity, arena, error) : NULL;
    proposer->law = move->law ? law_start(move->law, capacity, arena, error) : NULL;
    return (proposer->step || proposer->law) &&
           chain_caller_start(&proposer->arguments, work->plan->target, &move->arguments, capacity,
                              arena, error);
}

static bool make_tiles(struct chain_work *work, size_t capacity, struct arena *arena,
                       struct error *error)
{
    const struct chain_target *target = work->plan->target;
    size_t tile = (target->width + CHAIN_SPARE_COLUMNS) * capacity;
    const struct stretch stretches[] = {
        {&work->saved_x, tile},
        {&work->saved_u, tile},
        {&work->current, tile},
        {&work->proposed, tile},
        {&work->log_ratio, tile},
        {&work->flags, tile},
        {&work->noise, tile},
        {&work->spare, CHAIN_SPARE_COLUMNS * capacity},
        {&work->bracket,
         target->gibbs ? sizeof(struct chain_bracket) / sizeof(double *) * tile : 0},
        {&work->white, target->joint_width * capacity},
        {&work->white_squares, capacity},
        {&work->log_jacobian, capacity},
    };
    double *block =
        ARENA_NEW(arena, double, share_out(stretches, COUNT_OF(stretches), NULL), error);
    share_out(stretches, COUNT_OF(stretches), block);
    return block != NULL;
}

bool chain_work_start(struct chain_work *work, const struct chain_plan *plan,
                      const struct chain_tuning *tuning, size_t capacity, struct arena *arena,
                      struct error *error)
{
    *work = (struct chain_work){
        .plan = plan,
        .tuning = tuning,
        .proposers = ARENA_NEW(arena, struct chain_proposer, plan->count, error),
    };
    if (!work->proposers || !make_tiles(work, capacity, arena, error) ||
        !chain_density_start(&work->density, plan->target, capacity, arena, error))
        return false;
    for (size_t i = 0; i < plan->count; i++)
        if (!start_proposer(work, i, capacity, arena, error))
            return false;
    return true;
}

void chain_work_begin(struct chain_work *work, struct chain_state state, bool sampling)
{
    work->state = state;
    work->weighed = NULL;
    work->whitened = false;
    work->density.sampling = sampling;
    work->density.fault.variable = NULL;
}

bool chain_make_moves(struct chain_work *work, size_t first, size_t end, uint64_t transition,
                      struct error *error)
{
    for (size_t i = first; i < end; i++) {
        const struct chain_move *move = &work->plan->moves[i];
        double rate = work->tuning->rates[i] * (double)move->parts;
        double phase = (double)i * GOLDEN_SECTION;
        phase -= (double)(uint64_t)phase;
        uint64_t turn = (uint64_t)((double)transition * rate + phase);
        for (; turn < (uint64_t)((double)(transition + 1) * rate + phase); turn++)
            if (!move->kernel(work, move, move->parts > 1 ? turn % move->parts : 0, error))
                return false;
    }
    return true;
}

struct chain_columns chain_moved(const struct chain_work *work, const struct chain_move *move,
                                 size_t part)
{
    const struct chain_variable *variable = move->variable;
    return (struct chain_columns){work->state.n, variable->first + part,
                                  move->parts > 1 ? 1 : variable->width,
                                  move->blanket->owners != NULL};
}

struct chain_columns chain_changed(const struct chain_work *work, const struct chain_move *move,
                                   size_t part)
{
    const struct chain_variable *variable = move->variable;
    if (variable->law->constraint != LAW_SIMPLEX)
        return chain_moved(work, move, part);
    return (struct chain_columns){work->state.n, variable->first, variable->width, false};
}

void chain_weigh_current(struct chain_work *work, const struct chain_blanket *blanket)
{
    if (work->weighed == blanket)
        return;
    struct chain_trial trial = {{.n = work->state.n}, work->state.x, work->state.x, false};
    array_fill(blanket->columns * work->state.n, 0, work->current);
    chain_density_add(&work->density, blanket, &trial, work->current);
    work->weighed = blanket;
}

void chain_open_trial(struct chain_work *work, const struct chain_move *move,
                      struct chain_columns changed)
{
    size_t at = changed.first * changed.n;
    size_t bytes = changed.count * changed.n * sizeof(double);
    chain_weigh_current(work, move->blanket);
    memcpy(work->saved_x + at, work->state.x + at, bytes);
    memcpy(work->saved_u + at, work->state.u + at, bytes);
    array_fill(move->blanket->columns * changed.n, 0, work->log_ratio);
    work->whitened = work->whitened && !move->variable;
}

void chain_weigh_trial(struct chain_work *work, const struct chain_move *move,
                       struct chain_columns changed)
{
    /* Times 0, a ratio that is not finite is NaN, which marks the proposal as lost already. */
    array_affine(move->blanket->columns * changed.n, work->log_ratio, 0, 0, work->proposed);
    struct chain_trial trial = {changed, work->state.x, work->saved_x, false};
    chain_density_add(&work->density, move->blanket, &trial, work->proposed);
}

void chain_close_trial(struct chain_work *work, const struct chain_move *move,
                       struct chain_columns changed)
{
    const struct chain_kernels *kernels = SIMD_PICK(chain_kernels);
    size_t count = move->blanket->columns * changed.n;
    rng_exponential(work->stream, count, work->flags);
    kernels->accept(count, work->proposed, work->log_ratio, work->current, work->flags);
    kernels->restore(changed, work->flags, work->saved_x, work->state.x);
    kernels->restore(changed, work->flags, work->saved_u, work->state.u);
    work->state.accepted[move - work->plan->moves] += array_sum(count, work->flags);
    work->state.tried[move - work->plan->moves] += (double)count;
}

void chain_tune(struct chain_work *work, struct chain_columns columns, double acceptance,
                double most)
{
    double gain = work->tuning->gain;
    if (gain > 0)
        SIMD_PICK(chain_kernels)
            ->tune(columns.count * columns.n, work->flags, 1 + gain * (1 - acceptance),
                   1 / (1 + gain * acceptance), most,
                   work->state.scales + columns.first * columns.n);
}
