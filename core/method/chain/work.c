#include "method/chain/work.h"

#include "base/tiles.h"
#include "base/whole.h"
#include "method/chain/kernel.h"
#include "method/chain/loop_kernels.h"
#include "simd/array.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Multiples of it spread the turns of rare moves evenly over the transitions. */
#define GOLDEN_SECTION 0.6180339887498949

/* The work, as chain_model_work counts it, of the points that one test of rounding takes. */
#define ROUNDING_TEST_WORK 2e4

static bool start_loss(struct chain_loss *loss, size_t width, struct arena *arena,
                       struct error *error)
{
    loss->crossing.from = ARENA_NEW(arena, double, width, error);
    loss->crossing.to = ARENA_NEW(arena, double, width, error);
    return loss->crossing.from && loss->crossing.to;
}

bool chain_work_start(struct chain_work *work, const struct chain_plan *plan,
                      const struct chain_tuning *tuning, size_t capacity, struct arena *arena,
                      struct error *error)
{
    size_t width = plan->density->width;
    *work = (struct chain_work){
        .plan = plan,
        .tuning = tuning,
        .density =
            density_start(plan->density, whole_max(capacity, DENSITY_JITTER_LANES), arena, error),
        .own = ARENA_NEW(arena, void *, plan->count, error),
    };
    if (!work->density || !work->own || !start_loss(&work->undefined, width, arena, error) ||
        !start_loss(&work->zero, width, arena, error))
        return false;
    double **tiles[] = {&work->saved_x,   &work->saved_u, &work->current, &work->proposed,
                        &work->log_ratio, &work->flags,   &work->noise,   &work->spare};
    if (!tiles_new(COUNT_OF(tiles), tiles, (width + 1) * capacity, arena, error))
        return false;
    for (const struct chain_move *move = plan->moves; move < plan->moves + plan->count; move++)
        if (move->kernel->start &&
            !(work->own[move->index] = move->kernel->start(move, capacity, arena, error)))
            return false;
    return true;
}

void chain_work_begin(struct chain_work *work, struct chain_group group, bool sampling)
{
    work->group = group;
    work->evaluated = NULL;
    work->last_trial = NULL;
    work->sampling = sampling;
    work->rounded = NULL;
    work->undefined = (struct chain_loss){.wanted = sampling, .crossing = work->undefined.crossing};
    work->zero = (struct chain_loss){.crossing = work->zero.crossing};
}

bool chain_make_moves(struct chain_work *work, size_t first, size_t end, uint64_t transition,
                      struct error *error)
{
    for (size_t i = first; i < end; i++) {
        const struct chain_move *move = &work->plan->moves[i];
        if (move->rate == 0)
            continue;
        double rate = move->rate * (double)move->parts;
        double phase = (double)i * GOLDEN_SECTION;
        phase -= (double)(uint64_t)phase;
        uint64_t turn = (uint64_t)((double)transition * rate + phase);
        for (; turn < (uint64_t)((double)(transition + 1) * rate + phase); turn++)
            if (!move->kernel->transition(work, move, move->parts > 1 ? turn % move->parts : 0,
                                          error))
                return false;
    }
    return true;
}

struct coordinates chain_moved(const struct chain_work *work, const struct chain_move *move,
                               size_t part)
{
    const struct density_variable *variable = move->variable;
    return (struct coordinates){work->group.n, variable->first + part,
                                move->parts > 1 ? 1 : variable->width,
                                move->blanket && move->blanket->columns > 1};
}

struct coordinates chain_changed(const struct chain_work *work, const struct chain_move *move,
                                 size_t part)
{
    const struct density_variable *variable = move->variable;
    if (variable->law->constraint != LAW_SIMPLEX)
        return chain_moved(work, move, part);
    return (struct coordinates){work->group.n, variable->first, variable->width, false};
}

/* How many log densities decide the fate of a change. */
static size_t count_trials(struct coordinates changed)
{
    return (changed.apart ? changed.count : 1) * changed.n;
}

static bool evaluate(const struct chain_work *work, const struct density_blanket *blanket,
                     double *out, struct error *error)
{
    const double *const *sums =
        density_run(work->density, blanket->program, chain_position(work, true), error);
    if (sums)
        memcpy(out, *sums, blanket->columns * work->group.n * sizeof *out);
    return sums != NULL;
}

bool chain_evaluate_current(struct chain_work *work, const struct density_blanket *blanket,
                            struct error *error)
{
    if (work->evaluated != blanket && !evaluate(work, blanket, work->current, error))
        return false;
    work->evaluated = blanket;
    return true;
}

void chain_save(struct chain_work *work, struct coordinates changed)
{
    size_t at = changed.first * changed.n;
    size_t bytes = changed.count * changed.n * sizeof(double);
    memcpy(work->saved_x + at, work->group.x + at, bytes);
    memcpy(work->saved_u + at, work->group.u + at, bytes);
}

void chain_restore(struct chain_work *work, struct coordinates changed)
{
    const struct chain_loops *loops = SIMD_PICK(chain_loops);
    loops->restore(changed, work->flags, work->saved_x, work->group.x);
    loops->restore(changed, work->flags, work->saved_u, work->group.u);
}

bool chain_begin_trial(struct chain_work *work, const struct chain_move *move,
                       struct coordinates changed, struct error *error)
{
    chain_save(work, changed);
    array_fill(count_trials(changed), 0, work->log_ratio);
    work->last_trial = move;
    return chain_evaluate_current(work, move->blanket, error);
}

/* `at` is the place of the lost proposal among the log densities. */
static void note(const struct chain_work *work, struct chain_loss *loss, struct coordinates changed,
                 size_t at)
{
    size_t n = changed.n;
    size_t lane = at % n;
    for (size_t j = 0; j < work->plan->density->width; j++) {
        bool was_saved = j >= changed.first && j < changed.first + changed.count;
        bool moved = changed.apart ? j == changed.first + at / n : was_saved;
        loss->crossing.from[j] = (was_saved ? work->saved_x : work->group.x)[j * n + lane];
        loss->crossing.to[j] = moved ? work->group.x[j * n + lane] : loss->crossing.from[j];
    }
    loss->noted = true;
    loss->wanted--;
}

void chain_note_losses(struct chain_work *work, struct coordinates changed,
                       const struct density_variable *only)
{
    size_t count = count_trials(changed);
    const double *proposed = work->proposed;
    struct chain_loss *losses[] = {&work->undefined, &work->zero};
    for (size_t kind = 0; kind < COUNT_OF(losses); kind++) {
        struct chain_loss *loss = losses[kind];
        bool zero = loss == &work->zero;
        if (loss->wanted == 0)
            continue;
        size_t at = array_find_outside(count, proposed, zero ? -DBL_MAX : -INFINITY, INFINITY);
        /* A proposal whose ratio is not finite was lost before the density was asked. */
        while (at < count && !(isfinite(work->log_ratio[at]) &&
                               (zero ? proposed[at] == -INFINITY : isnan(proposed[at]))))
            at++;
        if (at < count) {
            note(work, loss, changed, at);
            loss->crossing.only = only;
        }
    }
}

bool chain_judge_losses(struct chain_work *work, struct error *error)
{
    const struct chain_loss *losses[] = {&work->undefined, &work->zero};
    for (size_t i = 0; i < COUNT_OF(losses); i++)
        if (losses[i]->noted &&
            !density_judge_crossing(work->density, losses[i]->crossing, &work->rounded, error))
            return false;
    return true;
}

bool chain_judge_points(struct chain_work *work, uint64_t turn, struct error *error)
{
    size_t n = work->group.n;
    size_t count = (size_t)fmin(1 + ROUNDING_TEST_WORK / chain_model_work(work->plan), (double)n);
    for (size_t i = 0; i < count && !work->rounded; i++)
        if (!density_judge_point(work->density, chain_position(work, true), (turn + i) % n,
                                 &work->rounded, error))
            return false;
    return true;
}

bool chain_evaluate_trial(struct chain_work *work, const struct chain_move *move,
                          struct coordinates changed, struct error *error)
{
    if (!evaluate(work, move->blanket, work->proposed, error))
        return false;
    chain_note_losses(work, changed, NULL);
    return true;
}

void chain_end_trial(struct chain_work *work, const struct chain_move *move,
                     struct coordinates changed)
{
    size_t count = count_trials(changed);
    rng_exponential(work->stream, count, work->flags);
    SIMD_PICK(chain_loops)
        ->accept(count, work->proposed, work->log_ratio, work->current, work->flags);
    chain_restore(work, changed);
    work->group.accepted[move->index] += array_sum(count, work->flags);
    work->group.tried[move->index] += (double)count;
}

bool chain_add_to_ratio(struct chain_work *work, struct density_conditional law, bool apart,
                        const double *values, double sign, struct error *error)
{
    size_t n = work->group.n;
    size_t rows = law_factors(law.work->law);
    double *terms = work->flags;
    if (!density_log_terms(law, values, terms, error))
        return false;
    array_affine(rows * n, terms, 0, sign, terms);
    density_add_terms(apart ? rows * n : n, apart ? 1 : rows, NULL, terms, work->log_ratio);
    return true;
}

void chain_find_coordinates(struct chain_work *work, struct coordinates changed)
{
    const struct transform *transforms = work->plan->density->transforms;
    size_t count = count_trials(changed);
    double *log_jacobian = work->flags;
    transform_unconstrain(transforms, changed, work->group.x, work->stream, work->group.u);
    array_fill(count, 0, log_jacobian);
    transform_constrain(transforms, changed, work->group.u, work->noise, log_jacobian);
    /* Times 0, it adds nothing where it is finite, and NaN elsewhere. */
    array_affine(count, log_jacobian, 0, 0, log_jacobian);
    array_add(count, work->log_ratio, log_jacobian, work->log_ratio);
}

void chain_archive_columns(const struct chain_move *move, const struct chain_groups *groups,
                           struct archive *archive)
{
    EACH_GROUP (group, groups) {
        ARCHIVE(archive, chain_columns_of(group, move), move->columns * group->n);
        ARCHIVE(archive, group->move_sums + move->first_sum, move->sums);
    }
}
