/* The moves of gibbs: an exact draw, or a slice step (Neal 2003).
 *
 * The slice step maps u to a bounded t through a law with Cauchy tails, which warm-up centres and
 * scales, and shrinks a bracket from the whole range of t, as the quantile slice sampler of Heiner
 * et al. (2024) does. It never steps out, so its work is bounded, and it can reach any mode. */
#include "method/chain/move.h"

#include "method/chain/chain_kernels.h"
#include "simd/array.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* By then a bracket is down to rounding. To stay put after so many tries is still reversible. */
enum { MOST_TRIES = 100 };

#define SCALE_PER_SPREAD 2.0

bool chain_draw_anew(struct chain_work *work, const struct chain_move *move, size_t part,
                     struct error *error)
{
    (void)part;
    const struct chain_variable *variable = move->variable;
    const struct chain_state *state = &work->state;
    size_t at = variable->first * state->n;
    /* Through u, which warm-up watches, since the law may still be reading the last values. */
    if (!chain_draw(&work->density, variable, state->n, state->x, work->stream, state->u + at,
                    error))
        return false;
    memcpy(state->x + at, state->u + at, variable->width * state->n * sizeof(double));
    return true;
}

/* Draws the whole vector, and keeps the elements whose turn it is. */
bool chain_draw_turn(struct chain_work *work, const struct chain_move *move, size_t part,
                     struct error *error)
{
    const struct chain_variable *variable = move->variable;
    const struct chain_state *state = &work->state;
    size_t n = state->n;
    double *x = state->x + variable->first * n;
    double *u = state->u + variable->first * n;
    if (!chain_draw(&work->density, variable, n, state->x, work->stream, u, error))
        return false;
    for (size_t j = 0; j < variable->width; j++)
        if (variable->turns[j] == part)
            memcpy(x + j * n, u + j * n, n * sizeof *x);
    if (part + 1 == move->parts)
        memcpy(u, x, variable->width * n * sizeof *u);
    return true;
}

struct slice {
    struct chain_work *work;
    const struct chain_move *move;
    struct chain_columns moved, changed;
    size_t count;
    struct chain_bracket bracket;
};

static double point_inside(double lower, double upper, double spread)
{
    if (isfinite(lower) && isfinite(upper))
        return lower / 2 + upper / 2;
    return isfinite(lower) ? lower + spread : upper - spread;
}

/* The other variables may have moved the support away from the last value. */
static bool enter_support(const struct slice *slice, struct error *error)
{
    struct chain_work *work = slice->work;
    const struct chain_variable *variable = slice->move->variable;
    size_t n = work->state.n;
    double *x = work->state.x + variable->first * n;
    double *u = work->state.u + variable->first * n;
    double *lower = work->proposed;
    double *upper = work->noise;
    if (!chain_support(&work->density, variable, n, work->state.x, lower, upper, error))
        return false;
    for (size_t i = 0; i < variable->width * n; i++) {
        if (x[i] >= lower[i] && x[i] <= upper[i])
            continue;
        u[i] = point_inside(lower[i], upper[i], work->tuning->spreads[variable->first + i / n]);
        x[i] = law_is_discrete(variable->law) ? floor(u[i]) : u[i];
    }
    return true;
}

static void open_brackets(const struct slice *slice)
{
    struct chain_work *work = slice->work;
    size_t n = work->state.n;
    work->weighed = NULL;
    chain_open_trial(work, slice->move, slice->changed);
    for (size_t j = 0; j < slice->moved.count; j++) {
        size_t column = slice->moved.first + j;
        SIMD_PICK(chain_kernels)
            ->slice_open(n, &slice->bracket, j * n, work->tuning->centres[column],
                         SCALE_PER_SPREAD * work->tuning->spreads[column],
                         work->state.u + column * n, work->log_ratio + j * n);
    }
    chain_constrain(work->plan->target->links, slice->changed, work->state.u, work->noise,
                    work->log_ratio);
    double *level = slice->bracket.level;
    rng_exponential(work->stream, slice->count, level);
    for (size_t i = 0; i < slice->count; i++) {
        double below = work->current[i] + work->log_ratio[i] - level[i];
        level[i] = below > -DBL_MAX ? below : -DBL_MAX;
    }
}

/* Returns how many brackets are still open. */
static size_t try_points(const struct slice *slice)
{
    const struct chain_kernels *kernels = SIMD_PICK(chain_kernels);
    struct chain_work *work = slice->work;
    size_t n = work->state.n;
    rng_uniform(work->stream, slice->count, work->noise);
    for (size_t j = 0; j < slice->moved.count; j++) {
        size_t column = slice->moved.first + j;
        kernels->slice_pick(n, &slice->bracket, j * n, work->tuning->centres[column],
                            SCALE_PER_SPREAD * work->tuning->spreads[column], work->noise + j * n,
                            work->state.u + column * n, work->log_ratio + j * n);
    }
    chain_constrain(work->plan->target->links, slice->changed, work->state.u, work->state.x,
                    work->log_ratio);
    array_affine(slice->count, work->log_ratio, 0, 0, work->proposed);
    struct chain_trial trial = {slice->changed, work->state.x, work->saved_x, true};
    chain_density_add(&work->density, slice->move->blanket, &trial, work->proposed);
    return kernels->slice_shrink(slice->count, &slice->bracket, work->proposed, work->log_ratio);
}

static bool stay_put(const struct slice *slice, struct error *error)
{
    struct chain_work *work = slice->work;
    const struct chain_variable *variable = slice->move->variable;
    const struct chain_kernels *kernels = SIMD_PICK(chain_kernels);
    array_affine(slice->count, slice->bracket.pending, 1, -1, work->flags);
    kernels->restore(slice->changed, work->flags, work->saved_x, work->state.x);
    kernels->restore(slice->changed, work->flags, work->saved_u, work->state.u);
    for (size_t i = 0; work->density.sampling && i < slice->count; i++)
        if (work->flags[i] == 0 && work->current[i] == -INFINITY)
            return chain_judge_fault(&work->density, error) &&
                   error_run(error, variable->law->where,
                             "given the other variables, the density of %s is zero wherever it was "
                             "tried; check that the conditionals fit together",
                             variable->source->name);
    return true;
}

bool chain_slice(struct chain_work *work, const struct chain_move *move, size_t part,
                 struct error *error)
{
    size_t count = move->blanket->columns * work->state.n;
    double *room = work->bracket;
    struct slice slice = {
        work,
        move,
        chain_moved(work, move, part),
        chain_changed(work, move, part),
        count,
        {room, room + count, room + 2 * count, room + 3 * count, room + 4 * count,
         room + 5 * count},
    };
    if (part == 0 && move->variable->law->support_varies && !enter_support(&slice, error))
        return false;
    open_brackets(&slice);
    for (size_t tries = 0; tries < MOST_TRIES; tries++)
        if (try_points(&slice) == 0)
            return true;
    return stay_put(&slice, error);
}
