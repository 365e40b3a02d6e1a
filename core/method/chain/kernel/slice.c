/* A slice step (Neal 2003), for each element in turn of a joint density, and otherwise for all at
 * once. It leaves the law unchanged but is no draw from it, so it serves only among the full
 * conditionals of one joint law, which gibbs_conditionals.c makes sure of. It needs no normaliser.
 *
 * It maps u to a bounded t through a law with Cauchy tails, which warm-up centres and scales, and
 * shrinks a bracket from the whole range of t, as the quantile slice sampler of Heiner et al.
 * (2024) does. It never steps out, so its work is bounded, and it can reach any mode. */
#include "base/tiles.h"
#include "law/conditional/conditional.h"
#include "method/chain/kernel.h"
#include "method/chain/loop_kernels.h"
#include "model/density_bound.h"
#include "simd/array.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* By then a bracket is down to rounding. To stay put after so many tries is still reversible. */
enum { MOST_TRIES = 100 };

/* About how often a step evaluates the density, its start included. */
enum { USUAL_TRIES = 8 };

/* The middle half of t then covers 1.3 standard deviations each way. */
#define SCALE_PER_SPREAD 2.0

struct slice {
    struct chain_work *work;
    const struct chain_move *move;
    struct density_conditional law;
    struct coordinates moved, changed;
    size_t count; /* of brackets */
    struct chain_bracket bracket;
};

static bool plan(struct chain_move *move, const struct chain_plan *whole, struct error *error)
{
    (void)whole, (void)error;
    const struct density_variable *variable = move->variable;
    move->parts = variable->law->elementwise ? 1 : variable->width;
    move->work = CHAIN_VALUE_WORK * (double)variable->width + variable->work +
                 USUAL_TRIES * (double)move->parts * (variable->work + CHAIN_TRIAL_WORK);
    return true;
}

static void *start(const struct chain_move *move, size_t capacity, struct arena *arena,
                   struct error *error)
{
    struct chain_bracket *bracket = ARENA_NEW(arena, struct chain_bracket, 1, error);
    if (!bracket)
        return NULL;
    double **tiles[] = {&bracket->start, &bracket->low,   &bracket->high,
                        &bracket->point, &bracket->level, &bracket->pending};
    size_t length = law_factors(move->variable->law) * capacity;
    return tiles_new(COUNT_OF(tiles), tiles, length, arena, error) ? bracket : NULL;
}

static bool evaluate(const struct slice *slice, double *log_density, struct error *error)
{
    const struct chain_group *group = &slice->work->group;
    size_t first = slice->move->variable->first;
    return density_terms_to_bounds(slice->work->plan->density->transforms + first, slice->law,
                                   group->x + first * group->n, log_density, error);
}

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
    const struct density_variable *variable = slice->move->variable;
    size_t n = work->group.n;
    double *x = work->group.x + variable->first * n;
    double *u = work->group.u + variable->first * n;
    double *lower = work->proposed;
    double *upper = work->noise;
    if (!density_support(slice->law, lower, upper, error))
        return false;
    for (size_t i = 0; i < variable->width * n; i++) {
        if (x[i] >= lower[i] && x[i] <= upper[i])
            continue;
        u[i] = point_inside(lower[i], upper[i], work->tuning->spreads[variable->first + i / n]);
        x[i] = law_is_discrete(variable->law) ? floor(u[i]) : u[i];
    }
    return true;
}

static bool open_brackets(const struct slice *slice, struct error *error)
{
    struct chain_work *work = slice->work;
    size_t n = work->group.n;
    chain_save(work, slice->changed);
    if (!evaluate(slice, work->current, error))
        return false;
    for (size_t j = 0; j < slice->moved.count; j++) {
        size_t column = slice->moved.first + j;
        SIMD_PICK(chain_loops)
            ->slice_open(n, &slice->bracket, j * n, work->tuning->centres[column],
                         SCALE_PER_SPREAD * work->tuning->spreads[column],
                         work->group.u + column * n, work->log_ratio + j * n);
    }
    transform_constrain(work->plan->density->transforms, slice->changed, work->group.u, work->noise,
                        work->log_ratio);
    double *level = slice->bracket.level;
    rng_exponential(work->stream, slice->count, level);
    for (size_t i = 0; i < slice->count; i++) {
        double below = work->current[i] + work->log_ratio[i] - level[i];
        level[i] = isfinite(below) ? below : -DBL_MAX;
    }
    return true;
}

/* Sets *open to the number of brackets that have yet to yield a point. */
static bool try_points(const struct slice *slice, size_t *open, struct error *error)
{
    const struct chain_loops *loops = SIMD_PICK(chain_loops);
    struct chain_work *work = slice->work;
    size_t n = work->group.n;
    rng_uniform(work->stream, slice->count, work->noise);
    for (size_t j = 0; j < slice->moved.count; j++) {
        size_t column = slice->moved.first + j;
        loops->slice_pick(n, &slice->bracket, j * n, work->tuning->centres[column],
                          SCALE_PER_SPREAD * work->tuning->spreads[column], work->noise + j * n,
                          work->group.u + column * n, work->log_ratio + j * n);
    }
    transform_constrain(work->plan->density->transforms, slice->changed, work->group.u,
                        work->group.x, work->log_ratio);
    if (!evaluate(slice, work->proposed, error))
        return false;
    chain_note_losses(work, slice->changed, slice->move->variable);
    *open = loops->slice_shrink(slice->count, &slice->bracket, work->proposed, work->log_ratio);
    return true;
}

static bool stay_put(const struct slice *slice, struct error *error)
{
    struct chain_work *work = slice->work;
    const struct density_variable *variable = slice->move->variable;
    array_affine(slice->count, slice->bracket.pending, 1, -1, work->flags);
    chain_restore(work, slice->changed);
    for (size_t i = 0; work->sampling && i < slice->count; i++)
        if (work->flags[i] == 0 && !isfinite(work->current[i]))
            return chain_judge_losses(work, error) &&
                   error_run(error, variable->law->where,
                             "given the other variables, the density of %s is zero wherever it was "
                             "tried; check that the conditionals fit together",
                             variable->source->name);
    return true;
}

static bool transition(struct chain_work *work, const struct chain_move *move, size_t part,
                       struct error *error)
{
    const struct density_variable *variable = move->variable;
    struct slice slice = {
        .work = work,
        .move = move,
        .moved = chain_moved(work, move, part),
        .changed = chain_changed(work, move, part),
        .count = law_factors(variable->law) * work->group.n,
        .bracket = *(const struct chain_bracket *)work->own[move->index],
    };
    slice.changed.apart = variable->law->elementwise;
    if (!density_condition(work->density, variable, law_as_written(variable->law),
                           chain_position(work, true), &slice.law, error) ||
        (part == 0 && variable->law->support_varies && !enter_support(&slice, error)) ||
        !open_brackets(&slice, error))
        return false;
    size_t open = slice.count;
    for (size_t tries = 0; open > 0 && tries < MOST_TRIES; tries++)
        if (!try_points(&slice, &open, error))
            return false;
    return open == 0 || stay_put(&slice, error);
}

const struct chain_kernel chain_slice = {
    .name = "slice",
    .version = 1,
    .plan = plan,
    .start = start,
    .transition = transition,
};
