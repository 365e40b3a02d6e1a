#include "method/chain/stuck/relax.h"

#include "base/whole.h"
#include "method/chain/kernel.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

/* Sweeps in each stage. At the high gain a scale can change by e^19 within one, and at the low gain
 * it is known to about a fifth. */
enum { SWEEPS = 32, STAGES = 3 };
#define HIGH_GAIN 2.0
#define LOW_GAIN 0.3

/* A long vector whose elements move in turn spreads them over sweeps, as the walk itself does. */
enum { MOST_TURNS = 64 };

/* Thousands of draws come this near to the top of any component that they visit. */
#define PEAK_MARGIN 1.0

struct relaxer {
    struct chain_run run;
    const struct chain_trip *trips;
    struct chain_work work;
    struct chain_tuning tuning;
    struct chain_lane *lanes;
    struct error *error;
};

#define EACH_WALK(move, plan)                                                                      \
    for (const struct chain_move *(move) = (plan)->moves;                                          \
         (move) < (plan)->moves + (plan)->first_joint; (move)++)                                   \
        if ((move)->kernel == &chain_walk)

double chain_relax_work(const struct chain_plan *plan)
{
    double work = plan->joint->all.work;
    EACH_WALK (move, plan)
        work += move->work * fmin(MOST_TURNS / (double)move->parts, 1);
    return STAGES * SWEEPS * work;
}

bool chain_has_visited(struct chain_run run, const struct chain_trip *trip, const double *values,
                       size_t stride, double term)
{
    const struct chain_visits *visits = run.visits;
    size_t n = visits->chains;
    for (size_t j = trip->first; j < trip->first + trip->count; j++, values += stride)
        if (*values < array_least(n, visits->low + j * n) ||
            *values > array_greatest(n, visits->high + j * n) ||
            chain_bit_of(&run.plan->density->transforms[j], *values) & ~visits->taken[j])
            return false;
    return !(term > array_greatest(n, visits->peak + trip->first * n) + PEAK_MARGIN);
}

/* Gives a lane its chain's scales, but if `holding`, none in the columns of its trip. */
static void set_scales(const struct relaxer *self, size_t lane, bool holding)
{
    const struct chain_trip *trip = &self->trips[lane];
    const struct chain_groups *groups = self->run.groups;
    const struct chain_group *home = &groups->items[trip->chain / groups->lanes];
    const struct chain_group *group = &self->work.group;
    EACH_WALK (move, self->run.plan)
        for (size_t j = 0; j < move->columns; j++) {
            bool own = move->variable->first + j - trip->first < trip->count;
            if (own || holding)
                chain_columns_of(group, move)[j * group->n + lane] =
                    own && holding
                        ? 0
                        : chain_columns_of(home, move)[j * home->n + trip->chain % groups->lanes];
        }
}

/* `point` has room for one x and its u. */
static void place(const struct relaxer *self, size_t lane, bool displaced, double *point)
{
    const struct chain_plan *plan = self->run.plan;
    const struct chain_trip *trip = &self->trips[lane];
    size_t width = plan->density->width;
    for (size_t j = 0; j < 2 * width; j++)
        point[j] = chain_value(self->run.groups, trip->chain, j);
    if (displaced && trip->variable)
        memcpy(point + trip->first, trip->values, trip->count * sizeof *point);
    EACH_WALK (move, plan) {
        const struct density_variable *variable = move->variable;
        struct coordinates stale = {1, variable->first, variable->width, false};
        if (plan->roles[variable->index] != CHAIN_PROPOSED)
            stale = (struct coordinates){1, trip->first,
                                         variable == trip->variable ? trip->count : 0, false};
        transform_unconstrain(plan->density->transforms, stale, point, self->work.stream,
                              point + width);
    }
    for (size_t j = 0; j < 2 * width; j++)
        self->work.group.x[j * self->work.group.n + lane] = point[j];
}

/* Into `current`. */
static bool evaluate(struct relaxer *self)
{
    self->work.evaluated = NULL;
    return chain_evaluate_current(&self->work, &self->run.plan->joint->all, self->error);
}

/* Laws are given valid points alone, so a trip with no density goes back to its chain's. */
static bool place_all(struct relaxer *self, bool displaced, double *point)
{
    size_t n = self->work.group.n;
    for (size_t lane = 0; lane < n; lane++) {
        place(self, lane, displaced, point);
        set_scales(self, lane, true);
    }
    if (!evaluate(self))
        return false;
    for (size_t lane = 0; lane < n; lane++)
        if ((self->lanes[lane].lost = !isfinite(self->work.current[lane])))
            place(self, lane, false, point);
    self->work.evaluated = NULL;
    return true;
}

static bool sweep(struct relaxer *self, size_t count)
{
    EACH_WALK (move, self->run.plan) {
        size_t turns = whole_min(move->parts, MOST_TURNS);
        for (size_t turn = count * turns; turn < (count + 1) * turns; turn++)
            if (!chain_walk.transition(&self->work, move, turn % move->parts, self->error))
                return false;
    }
    return true;
}

static void add_masses(struct relaxer *self)
{
    struct chain_work *work = &self->work;
    size_t n = work->group.n;
    double *mass = memcpy(work->proposed, work->current, n * sizeof *mass);
    EACH_WALK (move, self->run.plan) {
        struct coordinates own = {n, move->variable->first, move->variable->width, false};
        transform_constrain(work->plan->density->transforms, own, work->group.u, work->noise, mass);
        array_log(own.count * n, chain_columns_of(&work->group, move), work->noise);
        for (size_t i = 0; i < own.count * n; i++)
            mass[i % n] += work->noise[i] > -INFINITY ? work->noise[i] : 0;
    }
    for (size_t lane = 0; lane < n; lane++)
        self->lanes[lane].log_mass += mass[lane] / SWEEPS;
}

static bool try_going_back(struct relaxer *self)
{
    struct chain_work *work = &self->work;
    size_t n = work->group.n;
    double there[CHAIN_MOST_LANES];
    memcpy(there, work->current, n * sizeof *there);
    for (size_t lane = 0; lane < n; lane++)
        if (self->trips[lane].held)
            work->group.x[self->trips[lane].first * n + lane] =
                chain_value(self->run.groups, self->trips[lane].chain, self->trips[lane].first);
    if (!evaluate(self))
        return false;
    work->evaluated = NULL;
    for (size_t lane = 0; lane < n; lane++) {
        size_t at = self->trips[lane].first * n + lane;
        double odds = fmax(math_exp(work->current[lane] - there[lane]), 0);
        self->lanes[lane].acceptance += fmin(odds, 1) / SWEEPS;
        self->lanes[lane].odds += odds / SWEEPS;
        if (self->trips[lane].held)
            work->group.x[at] = floor(work->group.u[at]);
    }
    return true;
}

static bool note_returns(struct relaxer *self)
{
    size_t n = self->work.group.n;
    const struct density_variable *known = NULL;
    const double *terms = NULL;
    for (size_t lane = 0; lane < n; lane++) {
        const struct chain_trip *trip = &self->trips[lane];
        if (trip->held || !trip->variable || self->lanes[lane].lost)
            continue;
        bool peaked = chain_has_peaks(self->run.plan, trip->variable);
        if (peaked && trip->variable != known &&
            !(terms = chain_own_terms(&self->work, known = trip->variable, self->error)))
            return false;
        double term = peaked ? terms[(trip->first - trip->variable->first) * n + lane] : NAN;
        self->lanes[lane].lost = chain_has_visited(
            self->run, trip, self->work.group.x + trip->first * n + lane, n, term);
    }
    return true;
}

static bool run_stages(struct relaxer *self, bool displaced)
{
    for (size_t count = 0; count < STAGES * (size_t)SWEEPS; count++) {
        bool measures = count >= (STAGES - 1) * (size_t)SWEEPS;
        self->tuning.gain = measures ? LOW_GAIN : HIGH_GAIN;
        for (size_t lane = 0; count == SWEEPS && lane < self->work.group.n; lane++)
            if (!self->trips[lane].held)
                set_scales(self, lane, false);
        if (!sweep(self, count) || (measures && !evaluate(self)))
            return false;
        if (measures)
            add_masses(self);
        if (measures && displaced && !(try_going_back(self) && note_returns(self)))
            return false;
    }
    /* A place may be too strange for some prediction, which then keeps its chain's value. */
    struct error cannot_draw;
    chain_make_moves(&self->work, self->run.plan->first_kept, self->run.plan->count, 0,
                     &cannot_draw);
    return true;
}

bool chain_relax(struct chain_run run, size_t n, const struct chain_trip *trips, bool displaced,
                 struct chain_relaxed *relaxed, struct arena *arena, struct error *error)
{
    size_t width = run.plan->density->width;
    *relaxed = (struct chain_relaxed){0};
    struct arena scratch = {0};
    struct relaxer self = {run, trips, .tuning = *run.tuning, relaxed->lanes, error};
    double *block = ARENA_NEW(&scratch, double, chain_group_in(run.plan, n, NULL).size, error);
    double *point = ARENA_NEW(&scratch, double, 2 * width, error);
    if (block && point &&
        chain_work_start(&self.work, run.plan, &self.tuning, n, &scratch, error) &&
        (self.work.stream = rng_stream_new(run.family, &scratch, error))) {
        chain_work_begin(&self.work, chain_group_in(run.plan, n, block), false);
        rng_stream_key(self.work.stream, 0, 0);
        if (place_all(&self, displaced, point) && run_stages(&self, displaced))
            relaxed->x = arena_copy(arena, block, width * n, sizeof *block, error);
    }
    arena_free(&scratch);
    return relaxed->x != NULL;
}
