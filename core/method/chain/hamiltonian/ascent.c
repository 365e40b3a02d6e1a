/* Each chain climbs its own hill by L-BFGS, in whitened coordinates. A peak may be narrow and hold
 * no mass, as the neck of a funnel does. So, as in Pathfinder (Zhang et al. 2022), a chain ends at
 * the point of its path that has the most mass around it, and not at the highest. A straight tail
 * has no curvature and would seem to hold any mass, so no width counts for more than the metric's.
 */
#include "method/chain/hamiltonian/state.h"

#include "method/chain/hamiltonian/lbfgs.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

/* A climb ends after so many steps that add less than LEAST_GAIN to the log mass, or so many trials
 * in a row that fail. What is left after the most evaluations falls to the next window. */
enum { PATIENCE = 8, MOST_FAILURES = 24, MOST_EVALUATIONS = 200 };
#define LEAST_GAIN 0.5

struct climber {
    struct lbfgs search;
    bool running;
    size_t idle, failures;
    double log_mass;
    double *best, *log_variances;
};

struct ascent {
    struct chain_work *work;
    const struct chain_move *move;
    struct hamiltonian_work *own;
    struct climber climbers[CHAIN_MOST_LANES];
    double levels[CHAIN_MOST_LANES];
    double *vector;
};

static size_t width_of(const struct ascent *ascent)
{
    return ascent->work->plan->density->joint_width;
}

/* Puts each chain at its trial, or at its best point once it has stopped. Leaves the levels, and
 * the whitened gradients in `spare`. */
static bool evaluate(struct ascent *ascent, struct error *error)
{
    const struct hamiltonian *self = ascent->move->state;
    struct chain_work *work = ascent->work;
    struct hamiltonian_work *own = ascent->own;
    size_t n = work->group.n;
    size_t width = width_of(ascent);
    for (size_t i = 0; i < n; i++) {
        const struct climber *climber = &ascent->climbers[i];
        const double *point = climber->running ? climber->search.trial : climber->best;
        for (size_t j = 0; j < width; j++)
            own->spare[j * n + i] = point[j];
    }
    whitening_step_to_q(&self->whitening, n, own->spare, own->tile, own->room);
    array_add(width * n, own->current.q, own->tile, own->proposed.q);
    const double *gradient = force_gradient(own->force, own->proposed.q, error);
    work->evaluated = NULL;
    if (!gradient || !hamiltonian_place(work, own, &own->proposed, error) ||
        !chain_evaluate_current(work, ascent->move->blanket, error))
        return false;
    whitening_gradient_to_w(&self->whitening, n, gradient, own->spare, own->room);
    array_add(n, work->current, own->proposed.log_jacobian, ascent->levels);
    return true;
}

static const double *gradient_of(const struct ascent *ascent, size_t lane)
{
    column_gather(ascent->work->group.n, width_of(ascent), ascent->own->spare, 1, &lane,
                  ascent->vector);
    return ascent->vector;
}

static void observe(struct ascent *ascent, size_t lane)
{
    const struct hamiltonian *self = ascent->move->state;
    struct climber *climber = &ascent->climbers[lane];
    struct lbfgs *search = &climber->search;
    if (!lbfgs_observe(search, ascent->levels[lane], gradient_of(ascent, lane))) {
        climber->running = ++climber->failures < MOST_FAILURES && search->slope > 1e-3;
        return;
    }
    double *log_variances = ascent->vector;
    array_log(search->width, search->variances, log_variances);
    double log_mass = search->level;
    for (size_t j = 0; j < search->width; j++)
        log_mass += self->force->columns[j] == FORCE_HELD ? 0 : fmin(log_variances[j], 0) / 2;
    climber->failures = 0;
    climber->idle = log_mass > climber->log_mass + LEAST_GAIN ? 0 : climber->idle + 1;
    climber->running = climber->idle < PATIENCE;
    /* Until the first pair, the variances are only what they began as. */
    if (log_mass > climber->log_mass || search->pairs <= 1) {
        climber->log_mass = log_mass;
        memcpy(climber->best, search->point, search->width * sizeof(double));
        memcpy(climber->log_variances, log_variances, search->width * sizeof(double));
    }
}

static bool start_climbers(struct ascent *ascent, struct arena *scratch, struct error *error)
{
    const struct hamiltonian *self = ascent->move->state;
    const struct chain_group *group = &ascent->work->group;
    size_t width = width_of(ascent);
    double *room = ARENA_NEW(scratch, double, (2 * group->n + 1) * width, error);
    if (!room)
        return false;
    ascent->vector = room;
    for (size_t i = 0; i < group->n; i++)
        ascent->climbers[i] = (struct climber){.log_mass = -INFINITY,
                                               .best = room + (2 * i + 1) * width,
                                               .log_variances = room + (2 * i + 2) * width};
    if (!evaluate(ascent, error))
        return false;
    for (size_t i = 0; i < group->n; i++) {
        struct climber *climber = &ascent->climbers[i];
        climber->running = isfinite(ascent->levels[i]) &&
                           (self->stage == HAMILTONIAN_UNSCALED || group->leading[i] == 0);
        if (climber->running && !lbfgs_start(&climber->search, width, ascent->levels[i],
                                             gradient_of(ascent, i), scratch, error))
            return false;
    }
    return true;
}

/* A chain that has not climbed is put back, since the way through q may have rounded it. */
static void finish(struct ascent *ascent)
{
    const struct hamiltonian *self = ascent->move->state;
    struct chain_work *work = ascent->work;
    size_t n = work->group.n;
    struct recorded_point found = hamiltonian_slot(&work->group, width_of(ascent), 0);
    for (size_t i = 0; i < n; i++) {
        const struct climber *climber = &ascent->climbers[i];
        work->flags[i] = isfinite(climber->log_mass);
        if (self->stage != HAMILTONIAN_UNSCALED)
            continue;
        found.level[i] = climber->log_mass;
        for (size_t j = 0; j < width_of(ascent); j++)
            found.gradient[j * n + i] = climber->log_variances[j];
    }
    chain_restore(work, chain_joint_columns(work));
    work->evaluated = NULL;
    work->last_trial = NULL;
}

static bool climb(struct ascent *ascent, struct arena *scratch, struct error *error)
{
    size_t n = ascent->work->group.n;
    chain_save(ascent->work, chain_joint_columns(ascent->work));
    if (!start_climbers(ascent, scratch, error))
        return false;
    for (size_t evaluations = 1, running = n; running > 0; evaluations++) {
        if (!evaluate(ascent, error))
            return false;
        running = 0;
        for (size_t i = 0; i < n; i++) {
            struct climber *climber = &ascent->climbers[i];
            running += climber->running;
            if (climber->running)
                observe(ascent, i);
            climber->running &= evaluations < MOST_EVALUATIONS;
        }
    }
    finish(ascent);
    return true;
}

bool hamiltonian_climb(struct chain_work *work, const struct chain_move *move, struct error *error)
{
    const struct hamiltonian *self = move->state;
    if (self->stage != HAMILTONIAN_UNSCALED && array_least(work->group.n, work->group.leading) > 0)
        return true;
    struct ascent ascent = {work, move, .own = hamiltonian_locate(work, move, error)};
    struct arena scratch = {0};
    bool climbed = ascent.own && climb(&ascent, &scratch, error);
    arena_free(&scratch);
    return climbed;
}
