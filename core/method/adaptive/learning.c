/* The plan of learning.
 *
 * 1. Draw from the model's own law, and fit its maps to the aims that these draws show.
 * 2. Scatter seeds far and wide, climb from them to the peaks, and start a component at each peak
 *    that the proposal does not cover. Fit the components, and then their maps.
 * 3. Repeat that with new seeds until nothing new is found, even by a search of the bounds.
 *
 * None of these points counts in an estimate, so a poor fit costs time and adds no bias. Only mass
 * that is never found can do that, so the search has the first claim on the budget. */
#include "method/adaptive/learner.h"

#include "base/whole.h"
#include "search/rare.h"
#include "simd/array.h"
#include "simd/math.h"
#include "simd/special.h"

enum {
    MOST_PASSES = 24,
    FIRST_BATCH = 4, /* of new components for each aim; it doubles with each pass that fills it */
    SHORTEST_PILOT = 32, /* draws from the model's own law; with fewer, nothing is learnt */
    USUAL_PILOT = 256,
    PILOT_PER_DIMENSION = 12,
    WIDE_SPREADS = 8, /* from sqrt(2) to 16, which reaches a chance of 1e-100 at 1.3 spreads */
    MOST_LOOKS = 1 << 16,
    MOST_OPAQUE_LOOKS = 1 << 20,
};

/* Beyond this, a region that counts as covered may get too few draws to show in the error. */
#define MOST_LENIENCY 16.0

static bool start(struct learner *self, size_t pilot)
{
    const struct learning_request *request = self->request;
    struct arena *arena = &self->arena;
    size_t tile = whole_max(request->tile, RARE_BATCH);
    self->machine = formula_machine_new(self->aims->program, request->tile, arena, self->error);
    self->tile =
        arena_reserve(arena, request->tile * self->dimensions, sizeof(double), self->error);
    self->work = proposal_work_new(self->proposal, tile, arena, self->error);
    self->climber = climb_start(self->dimensions, arena, self->error);
    self->stream = rng_stream_new(request->source->draws->family, arena, self->error);
    self->states = ARENA_NEW(arena, struct aim_state, self->aims->count, self->error);
    self->tunings = arena_grow(arena, NULL, 0, sizeof *self->tunings, self->error);
    struct moments *moments = ARENA_NEW(arena, struct moments, self->aims->count, self->error);
    if (!self->machine || !self->tile || !self->work || !self->climber || !self->stream ||
        !self->states || !self->tunings || !moments)
        return false;
    self->tunings[0] = (struct tuning){SIZE_MAX, moments, .points = pilot, .settled = true};
    rng_stream_key(self->stream, 0, 0);
    cube_key_streams(self->aims->cube, self->machine, 0);
    return true;
}

static bool run_pilot(struct learner *self)
{
    size_t n = self->tunings[0].points;
    if (!learner_draw(self, 0, n) || !learner_centre(self))
        return false;
    learner_measure(self, 0);
    special_normal_score(n * self->dimensions, self->sample.tails, self->z);
    if (!learner_keep_seeds(self, SEEDS_ALL) || !learner_polish(self))
        return false;
    size_t each = whole_min(n / WIDE_SPREADS, 16) * (aims_are_opaque(self->aims) ? 4 : 1);
    double spread = 1;
    for (size_t i = 0; i < WIDE_SPREADS; i++)
        if (!learner_scatter(self, 0, spread *= M_SQRT2, each, SEEDS_ALL))
            return false;
    return learner_walk_axes(self);
}

static void keep_only(struct learner *self, const bool *wanted)
{
    struct proposal *proposal = self->proposal;
    size_t kept = 1;
    for (size_t k = 1; k < proposal->count; k++) {
        self->states[self->tunings[k].aim].components -= !wanted[k];
        proposal->components[kept] = proposal->components[k];
        self->tunings[kept] = self->tunings[k];
        kept += wanted[k];
    }
    proposal->count = kept;
    learner_take_stock(self);
    learner_weigh(self);
}

/* Removes the components whose mass has turned out not to matter. */
static void prune(struct learner *self)
{
    bool matters[PROPOSAL_MOST_COMPONENTS] = {0};
    for (size_t k = 1; k < self->proposal->count; k++)
        for (size_t a = 0; a < self->aims->count; a++)
            matters[k] |= 16 * self->tunings[k].moments[a].mass >
                          learner_tolerance(self, a) * self->states[a].mass;
    keep_only(self, matters);
}

/* A new component takes mass from the others, so their moments are stale. Those of one that has
 * just been fitted are not.
 */
static bool renew_moments(struct learner *self, bool of_all)
{
    for (size_t k = of_all ? 0 : 1; k < self->proposal->count; k++) {
        bool is_fresh = !self->tunings[k].established && self->tunings[k].rounds > 0;
        if ((of_all || !is_fresh) && !learner_renew(self, k))
            return false;
    }
    return true;
}

/* Each component makes every draw dearer. So new ones are dropped, unless they have cut their aim's
 * variance, or hold a region that would add much to it. */
static bool drop_useless_components(struct learner *self)
{
    const double worth_keeping = 1.5;
    const double harmless = 8; /* a region with such terms is drawn often enough */
    bool useful[PROPOSAL_MOST_COMPONENTS];
    size_t count = self->proposal->count;
    for (size_t k = 1; k < count; k++) {
        const struct tuning *tuning = &self->tunings[k];
        const struct aim_state *state = &self->states[tuning->aim];
        double share = tuning->moments[tuning->aim].mass / state->mass;
        useful[k] = tuning->established || state->variance * worth_keeping < state->last_variance ||
                    !(share * (tuning->relief - harmless) < state->variance / 4);
    }
    keep_only(self, useful);
    if (self->proposal->count == count)
        return true;
    if (!renew_moments(self, true))
        return false;
    learner_weigh(self);
    return true;
}

/* Other ways to fail that matter lie about as far out as the nearest. The more have been found, the
 * more seeds it takes to show that none is left. */
static bool scatter_at_its_distance(struct learner *self, size_t k)
{
    const struct aim_state *state = &self->states[self->tunings[k].aim];
    const double *mean = self->proposal->components[k].gaussian.mean;
    double distance = sqrt(array_dot(self->dimensions, mean, mean));
    size_t n = self->aims->items[self->tunings[k].aim].is_opaque ? 256 : 64;
    while (n < 32 * state->components)
        n *= 2;
    return distance < 2 || (learner_scatter(self, 0, fmax(distance / 2.5, 1.2), n, SEEDS_ALL) &&
                            learner_scatter(self, 0, distance / 1.5, n / 2, SEEDS_ALL));
}

/* A way is lost if its component has never hit it, or has left the very point that showed it. */
static void note_lost_ways(struct learner *self)
{
    const double most_term =
        3000; /* over the mean; a sound fit in many dimensions stays far below */
    for (size_t k = 1; k < self->proposal->count; k++) {
        const struct tuning *tuning = &self->tunings[k];
        struct aim_state *state = &self->states[tuning->aim];
        if (tuning->established || tuning->margin == AIM_ANY_MARGIN ||
            !self->aims->items[tuning->aim].is_event)
            continue;
        state->has_lost_a_peak |=
            (tuning->rounds == 0 && tuning->misses > 0) ||
            most_term * state->mass * learner_density_at(self, tuning->start) < 1;
    }
}

static bool fit_new_components(struct learner *self)
{
    enum { AROUND = 32 };
    if (!learner_locate(self))
        return false;
    if (!renew_moments(self, false))
        return false;
    note_lost_ways(self);
    prune(self);
    if (!learner_polish(self) || !drop_useless_components(self))
        return false;
    double spread = fmin(1 + 3 / sqrt((double)self->dimensions), 2.5);
    for (size_t k = 1, last_aim = SIZE_MAX; k < self->proposal->count; k++) {
        if (self->tunings[k].established)
            continue;
        self->tunings[k].established = true;
        if (!learner_scatter(self, k, spread, AROUND, SEEDS_ALL) ||
            (self->tunings[k].aim != last_aim && !scatter_at_its_distance(self, k)))
            return false;
        last_aim = self->tunings[k].aim;
    }
    return true;
}

/* Where no margin or bound leads the way, only more draws can find a small region, and having found
 * one by luck is a reason to look for more. */
static bool keep_looking(struct learner *self, bool *found)
{
    static const double spreads[] = {1, 2, 1, 4};
    size_t seeds = self->seed_count;
    for (size_t n = 1024; self->seed_count == seeds; self->looks += n) {
        size_t most = 0;
        for (size_t a = 0; a < self->aims->count; a++) {
            const struct aim *aim = &self->aims->items[a];
            const struct aim_state *state = &self->states[a];
            bool guided = state->peak_count > 0 && (aim_margins(aim) > 0 || !aim->is_opaque) &&
                          learner_discrete_axes(self) < 2;
            if (aim->twin == a && state->hits < ENOUGH_HITS && !guided && aim->centre < INFINITY &&
                (state->mass == 0 || state->components > 0))
                most = whole_max(most, aim->is_opaque ? MOST_OPAQUE_LOOKS : MOST_LOOKS);
        }
        if (self->looks >= most || !learner_can_spare(self, n))
            break;
        if (!learner_scatter(self, 0, spreads[self->looks / n % COUNT_OF(spreads)], n,
                             SEEDS_OF_THE_UNSEEN))
            return false;
    }
    *found = self->seed_count > seeds;
    return true;
}

/* Climbs by a formula's smooth margins find all of its ways. Any other aim may have more, of which
 * a few seeds would not show one that needs several things at once. */
static bool may_hide_ways(const struct learner *self, size_t aim)
{
    const struct aim_state *state = &self->states[aim];
    bool may_hide = self->aims->items[aim].is_opaque || learner_discrete_axes(self) > 1;
    for (size_t i = 0; i < state->peak_count && aim_is_step(&self->aims->items[aim]); i++)
        may_hide |= state->peaks[i].summit.kind != SUMMIT_BOUNDARY ||
                    state->peak_count > 2 * aim_margins(&self->aims->items[aim]) + 2;
    return may_hide && !state->diverges;
}

/* Wide draws in search of what is uncovered: as many as learning has taken, or with no goal a
 * sixteenth of the samples. They are spread to reach as far as the farthest component. */
static bool sweep(struct learner *self, bool *found)
{
    enum { BATCH = 512, LEAST_FOR_FORMULAS = 1 << 14 };
    static const double reaches[] = {2.5, 1.5, 4, 1};
    const struct experiment *experiment = self->request->source->model->experiment;
    bool wanted = false;
    for (size_t a = 0; a < self->aims->count; a++)
        wanted |= may_hide_ways(self, a);
    double square = 25;
    for (size_t k = 1; k < self->proposal->count; k++) {
        const double *mean = self->proposal->components[k].gaussian.mean;
        square = fmax(square, array_dot(self->dimensions, mean, mean));
    }
    uint64_t most = experiment_has_goal(experiment) ? self->learning->evaluations - self->swept
                                                    : experiment->samples / 16;
    most = whole_min(whole_max(most, aims_are_opaque(self->aims) ? 0 : LEAST_FOR_FORMULAS),
                     MOST_LOOKS);
    size_t seeds = self->seed_count;
    for (; wanted && self->swept < most && self->seed_count < seeds + BATCH &&
           learner_can_afford(self, self->budget / 3);
         self->swept += BATCH) {
        double spread = sqrt(square) / reaches[self->swept / BATCH % COUNT_OF(reaches)];
        if (!learner_scatter(self, 0, spread, BATCH, SEEDS_OF_THE_UNCOVERED))
            return false;
    }
    *found = self->seed_count > seeds;
    return true;
}

/* If none is started, `started` is 0 and nothing has changed. */
static bool run_pass(struct learner *self, size_t batch, size_t *started)
{
    size_t before = self->proposal->count;
    for (size_t a = 0; a < self->aims->count; a++)
        self->states[a].last_variance = self->states[a].variance;
    if (!learner_explore(self, batch) || !learner_follow(self, batch, started) ||
        (*started > 0 && !fit_new_components(self)))
        return false;
    if (*started > 0 && self->proposal->count <= before) /* the next must promise more */
        self->leniency = fmin(2 * self->leniency, MOST_LENIENCY);
    if (!learner_can_spare(self, 0))
        self->leniency = MOST_LENIENCY;
    return true;
}

static bool run_passes(struct learner *self)
{
    size_t batch = FIRST_BATCH;
    bool boxes_searched = false;
    for (size_t passes = 0; passes < MOST_PASSES && !self->exhausted;) {
        size_t started;
        if (!run_pass(self, batch, &started))
            return false;
        if (started > 0) {
            batch *= started >= batch ? 2 : 1;
            self->boxes_paid |= boxes_searched;
            boxes_searched = false;
            passes++;
            continue;
        }
        size_t seeds = self->seed_count;
        if (!boxes_searched && !learner_search_boxes(self))
            return false;
        boxes_searched = true;
        bool found = self->seed_count > seeds;
        if ((!found && !keep_looking(self, &found)) || (!found && !sweep(self, &found)))
            return false;
        if (!found)
            break;
    }
    return true;
}

/* Beyond its trusted range a variable stands still. Where it would have gone on to a pole like
 * x^-0.9, the mass out there is this many times what the draws show. */
#define BEYOND_MARGIN 10.0

/* A divisor that is 0 six or more standard deviations out is no pole, as metrologists expect. */
static bool is_excused(const struct learner *self, size_t aim, const struct peak *pole)
{
    const double *z = pole->summit.z;
    return self->aims->items[aim].kind != AIM_INTEGRAL &&
           array_dot(self->dimensions, z, z) > 35.9 && pole->mass < 1e-6 * self->states[aim].mass;
}

static struct omission omission_of(const struct learner *self, size_t aim)
{
    const struct aim_state *state = &self->states[aim];
    struct omission masses = {.unbounded = state->rounded};
    for (size_t i = 0; i < state->peak_count; i++) {
        const struct peak *peak = &state->peaks[i];
        if (peak->summit.kind == SUMMIT_POLE)
            masses.unbounded += is_excused(self, aim, peak) ? 0 : peak->mass;
        else if (learner_is_owed(self, aim, peak))
            masses.unfollowed += peak->mass;
    }
    for (size_t k = 0; k < self->proposal->count; k++) {
        struct moments moments = self->tunings[k].moments[aim];
        masses.unbounded += BEYOND_MARGIN * moments.mass * moments.beyond;
        masses.stray += moments.mass * self->tunings[k].stray_chance;
    }
    double mass = fmax(state->mass, 1e-300);
    const struct aim *own = &self->aims->items[aim];
    bool is_searched_later = state->mass > 0 && self->proposal->count == 1 && !own->is_opaque;
    if ((self->exhausted || state->has_lost_a_peak) && !is_searched_later &&
        own->kind != AIM_BULK && own->centre < INFINITY)
        masses.unfollowed = mass;
    return (struct omission){state->mass, masses.unbounded / mass, masses.unfollowed / mass,
                             masses.stray / mass};
}

bool learn_proposal(struct learning *learning, const struct learning_request *request,
                    struct error *error)
{
    struct learner self = {.learning = learning,
                           .request = request,
                           .aims = &learning->aims,
                           .proposal = &learning->proposal,
                           .dimensions = learning->proposal.dimensions,
                           .budget = request->source->model->experiment->samples / 4 * 3,
                           .leniency = 1,
                           .error = error};
    learning->evaluations = learning->way_count = 0;
    learning->ways = NULL;
    if (!proposal_reset(&learning->proposal, error))
        return false;
    size_t pilot = learner_points_for(&self, USUAL_PILOT, PILOT_PER_DIMENSION);
    while (12 * pilot > self.budget)
        pilot /= 2;
    learning->searched = pilot >= SHORTEST_PILOT && self.dimensions > 0 && self.aims->count > 0;
    if (!learning->searched)
        return true;
    bool learnt =
        start(&self, pilot) && run_pilot(&self) && run_passes(&self) && learner_weigh_ends(&self);
    for (size_t a = 0; learnt && a < self.aims->count; a++)
        learning->omissions[a] = omission_of(&self, self.aims->items[a].twin);
    /* Under the model's own law, the search that every method has can finish what is left. */
    learning->searched = self.proposal->count > 1 || !(self.exhausted || self.unwalked);
    if (!learning->searched)
        proposal_drop_maps(self.proposal, self.proposal->components);
    if (learnt)
        learner_allocate(&self);
    learnt = learnt && learner_find_ways(&self);
    arena_free(&self.arena);
    arena_free(&self.sample_arena);
    return learnt;
}

void learning_archive(struct learning *learning, struct archive *archive)
{
    size_t d = learning->proposal.dimensions;
    ARCHIVE(archive, &learning->evaluations, 1);
    archive_flag(archive, &learning->searched);
    size_t dimensions = d;
    size_t aims = learning->aims.count;
    archive_count(archive, &dimensions, d);
    archive_count(archive, &aims, learning->aims.count);
    archive->failed |= dimensions != d || aims != learning->aims.count;
    for (size_t a = 0; a < learning->aims.count; a++)
        ARCHIVE(archive, &learning->aims.items[a].centre, 1);
    ARCHIVE(archive, learning->omissions, learning->aims.count);
    proposal_archive(&learning->proposal, archive);

    struct error unused;
    size_t count = learning->way_count;
    archive_count(archive, &count, archive->size - archive->cursor);
    for (size_t i = 0; i < count && !archive->failed; i++) {
        if (i == learning->way_count && !learning_add_way(learning, &unused)) {
            archive->failed = true;
            break;
        }
        archive_count(archive, &learning->ways[i].aim, learning->aims.count - 1);
        archive->failed |= learning->aims.count == 0;
        ARCHIVE(archive, &learning->ways[i].share, 1);
        ARCHIVE(archive, learning->ways[i].z, d);
    }
}
