#include "method/chain/stuck/stuck.h"

#include "base/disjoint_sets.h"
#include "base/number.h"
#include "base/whole.h"
#include "estimate/batches.h"
#include "method/chain/rates.h"
#include "method/chain/stuck/trips.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>

/* With this share of the mass unvisited, nothing that depends on it is known to an error bar. */
#define LARGE_SHARE 0.05

/* A walk that is taken this often comes back within a few dozen steps. Its place is then no trap.
 */
#define EASY_RETURN 0.02

/* Chains that have kept apart for so many draws are not waited for. */
enum { PATIENCE = 2048 };

/* Auxiliary chains may take a quarter of the run's work, or this much if that is more: some tens of
 * milliseconds. One tile of them is always sent. */
#define LEAST_WORK 1e7

struct finding {
    const struct density_variable *variable;
    const char *reason;
    double share;    /* of the mass that is unvisited; 1 for chains that keep apart */
    bool harmless;   /* they keep apart in modes of one mass, as those of a mixture's labels are */
    bool hopeful;    /* a longer run may mend it */
    const double *x; /* a point of the place, with a stride; or NULL */
    size_t stride;
};

struct chain_stuck {
    struct arena arena;
    struct chain_run run;
    uint64_t steps; /* of the visits, when they were examined */
    size_t count;
    struct finding *findings;
    bool *split;     /* for each column */
    bool *unweighed; /* for each variable: some trip of its was not afforded */
};

struct chain_stuck *chain_stuck_new(struct arena *arena, struct error *error)
{
    struct chain_stuck *stuck = ARENA_NEW(arena, struct chain_stuck, 1, error);
    return stuck && arena_adopt(arena, &stuck->arena, error) ? stuck : NULL;
}

static bool add(struct chain_stuck *self, struct finding finding, struct error *error)
{
    self->findings = arena_grow(&self->arena, self->findings, self->count, sizeof finding, error);
    if (self->findings && finding.reason)
        self->findings[self->count++] = finding;
    return self->findings && finding.reason;
}

static bool is_prediction(const struct chain_plan *plan, const struct density_variable *variable)
{
    return !plan->gibbs && plan->roles[variable->index] == CHAIN_DRAWN;
}

/* -- Chains that keep apart -------------------------------------------------------------------- */

/* Whether the first chains show modes of one mass on the two sides, each with a fair share of them.
 * The weights are then right but for chance, which the spread between chains allows for. */
static bool sides_match(const struct chain_visits *visits, size_t column, double level, size_t n,
                        const struct chain_relaxed *homes)
{
    double counts[2] = {0};
    double sums[2] = {0};
    double squares = 0;
    for (size_t chain = 0; chain < n; chain++) {
        bool above = visits->low[column * visits->chains + chain] > level;
        double mass = homes->lanes[chain].log_mass - homes->lanes->log_mass;
        counts[above]++;
        sums[above] += mass;
        squares += mass * mass;
    }
    double means[] = {sums[0] / counts[0], sums[1] / counts[1]};
    double variance = (squares - sums[0] * means[0] - sums[1] * means[1]) / ((double)n - 2);
    double error = sqrt(variance * (1 / counts[0] + 1 / counts[1]));
    return 8 * fmin(counts[0], counts[1]) >= (double)n && fabs(means[1] - means[0]) < 4 * error;
}

static bool add_split(struct chain_stuck *self, const struct density_variable *variable,
                      size_t column, struct chain_split split, struct chain_relaxed *homes,
                      struct error *error)
{
    const struct chain_visits *visits = self->run.visits;
    size_t n = whole_min(visits->chains, CHAIN_MOST_LANES);
    struct chain_trip trips[CHAIN_MOST_LANES];
    for (size_t chain = 0; chain < n; chain++)
        trips[chain] = (struct chain_trip){.chain = chain};
    if (!homes->x && !self->run.plan->gibbs &&
        !chain_relax(self->run, n, trips, false, homes, &self->arena, error))
        return false;
    self->split[column] = true;
    struct finding finding = {
        variable,
        arena_format(&self->arena, error,
                     "%s%s is stuck: %zu chains stay above %.3g and %zu do not pass it, so their "
                     "weights are unknown; %s",
                     variable->source->name,
                     shape_subscript(variable->law->shape, column - variable->first).text,
                     split.above, split.level, split.below,
                     split.crossed > 0 ? "raise samples" : "run each side as a model of its own"),
        .share = 1,
        .harmless = homes->x && sides_match(visits, column, split.level, n, homes),
        .hopeful = split.crossed > 0 || visits->steps < PATIENCE,
    };
    return add(self, finding, error);
}

static bool find_splits(struct chain_stuck *self, struct error *error)
{
    const struct model_density *density = self->run.plan->density;
    double *room = ARENA_NEW(&self->arena, double, 3 * self->run.visits->chains, error);
    struct chain_relaxed homes = {0};
    for (size_t i = 0; room && i < density->model->variable_count; i++) {
        const struct density_variable *variable = &density->variables[i];
        size_t width = is_prediction(self->run.plan, variable) ? 0 : variable->width;
        for (size_t j = 0; j < width; j++) {
            struct chain_split split =
                chain_find_split(self->run.visits, variable->first + j, room);
            if (split.below > 0 &&
                !add_split(self, variable, variable->first + j, split, &homes, error))
                return false;
        }
    }
    return room != NULL;
}

/* -- Places that no chain has reached ---------------------------------------------------------- */

static bool is_trapped(const struct chain_trip *trip, const struct chain_lane *lane)
{
    return !lane->lost && !(trip->held && lane->acceptance > EASY_RETURN);
}

/* The place's mass over that of the chains: the lesser of Laplace's estimate and, for an integer,
 * one over the mean odds of going back. That is too low by a factor k only once in k runs, but is
 * often far too high, since rare steps make most of the mean. */
static double odds_of(const struct chain_trip *trip, const struct chain_lane *lane,
                      const struct chain_lane *home)
{
    return trip->home_share *
           fmin(trip->held ? 1 / lane->odds : INFINITY, math_exp(lane->log_mass - home->log_mass));
}

static bool add_place(struct chain_stuck *self, const struct chain_trip *trip,
                      const struct chain_lane *lane, struct finding finding, struct error *error)
{
    const struct density_variable *variable = trip->variable;
    finding.variable = variable;
    finding.hopeful = trip->held && chain_has_visited(self->run, trip, trip->values, 1, NAN);
    /* Chains that come and go freely have given the place its weight already. */
    if (lane->lost || !(finding.share > 0) || (finding.hopeful && !is_trapped(trip, lane)))
        return true;
    finding.reason = arena_format(
        &self->arena, error,
        "%s chain has been %s %s%s = %.6g, which seems to hold %.2g of the mass; %s",
        finding.hopeful ? "hardly any" : "no", trip->held ? "at" : "near", variable->source->name,
        shape_subscript(variable->law->shape, trip->first - variable->first).text,
        finding.x[trip->first * finding.stride], finding.share,
        finding.hopeful ? "raise samples" : "run that case as a model of its own");
    return add(self, finding, error);
}

static bool weigh_places(struct chain_stuck *self, size_t n, const struct chain_trip *trips,
                         struct error *error)
{
    struct chain_relaxed places;
    struct chain_relaxed homes = {0};
    if (!chain_relax(self->run, n, trips, true, &places, &self->arena, error))
        return false;
    for (size_t i = 0; i < n; i++) {
        const struct chain_lane *lane = &places.lanes[i];
        if (!homes.x && !lane->lost &&
            !chain_relax(self->run, n, trips, false, &homes, &self->arena, error))
            return false;
        double odds = odds_of(&trips[i], lane, &homes.lanes[i]);
        struct finding finding = {.share = 1 / (1 + 1 / odds), .x = places.x + i, .stride = n};
        if (!add_place(self, &trips[i], lane, finding, error))
            return false;
    }
    return true;
}

static bool find_places(struct chain_stuck *self, uint64_t transitions, struct error *error)
{
    const struct chain_plan *plan = self->run.plan;
    struct chain_trips trips;
    if (!chain_list_trips(self->run, self->split, &trips, &self->arena, error))
        return false;
    double spent =
        (double)transitions * (double)self->run.groups->chains * chain_transition_work(plan);
    double afforded = fmax(spent / 4, LEAST_WORK) / chain_relax_work(plan);
    size_t lanes =
        self->run.groups->lanes < CHAIN_LEAST_LANES ? CHAIN_LEAST_LANES : self->run.groups->lanes;
    size_t count = (size_t)fmin((double)trips.count, fmax(afforded, (double)lanes));
    for (size_t first = 0; first < count; first += lanes)
        if (!weigh_places(self, whole_min(lanes, count - first), trips.items + first, error))
            return false;
    for (size_t i = count; i < trips.count; i++)
        self->unweighed[trips.items[i].variable->index] = true;
    return true;
}

bool chain_stuck_examine(struct chain_stuck *self, struct chain_run run, uint64_t transitions,
                         struct error *error)
{
    const struct model_density *density = run.plan->density;
    if (self->steps == run.visits->steps)
        return true;
    arena_free(&self->arena);
    *self = (struct chain_stuck){.run = run};
    self->split = ARENA_NEW(&self->arena, bool, density->width, error);
    self->unweighed = ARENA_NEW(&self->arena, bool, density->model->variable_count, error);
    bool examined = self->split && self->unweighed &&
                    (run.visits->steps < MIXING_SHORT_CHAIN || find_splits(self, error)) &&
                    (run.plan->gibbs || find_places(self, transitions, error));
    self->steps = examined ? run.visits->steps : 0;
    return examined;
}

const char *chain_stuck_warning(const struct chain_stuck *self)
{
    for (size_t i = 0; i < self->count; i++)
        if (self->findings[i].share > LARGE_SHARE)
            return self->findings[i].reason;
    return NULL;
}

static bool has_constant_column(const struct chain_visits *visits,
                                const struct density_variable *variable)
{
    size_t n = visits->chains;
    for (size_t j = variable->first; j < variable->first + variable->width; j++)
        if (array_least(n, visits->low + j * n) == array_greatest(n, visits->high + j * n))
            return true;
    return false;
}

bool chain_stuck_has_weighed(const struct chain_stuck *self, const struct formula *formula)
{
    struct error unused;
    struct formula_list inputs = {0};
    const struct model_density *density = self->steps > 0 ? self->run.plan->density : NULL;
    if (!density || self->run.plan->gibbs || self->steps < MIXING_SHORT_CHAIN ||
        !formula_inputs(density->model->scope.graph, formula, &inputs, &unused))
        return false;
    for (size_t i = 0; i < inputs.count; i++) {
        const struct density_variable *variable =
            &density->variables[formula_input_id(inputs.items[i])];
        if (!law_is_discrete(variable->law) || !variable->law->elementwise ||
            !variable->is_factor || self->unweighed[variable->index] ||
            !has_constant_column(self->run.visits, variable))
            return false;
    }
    return true;
}

/* -- The estimates ----------------------------------------------------------------------------- */

/* The sets of variables that factors link. A prediction links nothing. */
static size_t *link_variables(const struct chain_plan *plan, struct arena *arena,
                              struct error *error)
{
    const struct model_density *density = plan->density;
    size_t *links = disjoint_sets_new(density->model->variable_count, arena, error);
    for (size_t i = 0; links && i < density->model->variable_count; i++) {
        const struct density_variable *variable = &density->variables[i];
        for (size_t k = 0; !is_prediction(plan, variable) && k < variable->parents.count; k++)
            disjoint_sets_join(links, variable->parents.items[k]->index, i);
    }
    return links;
}

/* Marks the root of each set that the inputs depend on. */
static void mark_linked(const struct chain_plan *plan, struct formula_list inputs, size_t *links,
                        bool *linked)
{
    const struct model_density *density = plan->density;
    for (size_t i = 0; i < inputs.count; i++)
        linked[disjoint_sets_find(links, formula_input_id(inputs.items[i]))] = true;
    for (size_t place = density->model->variable_count; place-- > 0;) {
        const struct density_variable *variable = density_in_order(density, place);
        bool passes = is_prediction(plan, variable) && linked[variable->index];
        for (size_t k = 0; passes && k < variable->parents.count; k++)
            linked[disjoint_sets_find(links, variable->parents.items[k]->index)] = true;
    }
}

struct term_work {
    struct formula_list inputs;
    struct formula_machine *machine; /* NULL for a user's function, which is spared these points */
    double *point;
    const double **given;
};

static bool judge_place(const struct chain_stuck *self, const struct finding *finding,
                        struct term_work work, const struct unseen_request *request,
                        struct unseen_term *term, struct error *error)
{
    const double *values = NULL;
    if (work.machine && finding->share <= LARGE_SHARE) {
        for (size_t j = 0; j < self->run.plan->density->width; j++)
            work.point[j] = finding->x[j * finding->stride];
        if (!formula_run(work.machine, tile_quiet(1, work.given), 0, 1, error))
            return false;
        values = *formula_outputs(work.machine);
    }
    for (size_t i = 0; i < shape_width(formula_shape(term->value)); i++) {
        /* Failing its value, a term there is taken to be one standard deviation off. */
        double errors = values ? fabs(values[i] - term->mean[i]) / term->error[i]
                               : sqrt((double)request->draws);
        double excess = finding->share > LARGE_SHARE ? INFINITY : finding->share * errors;
        if (term->error[i] == INFINITY || !(excess > fmax(term->excess[i], 1)))
            continue;
        if (excess > array_greatest(shape_width(formula_shape(term->value)), term->excess)) {
            term->reason = finding->reason;
            term->chance = finding->hopeful;
        }
        term->excess[i] = excess;
    }
    return true;
}

static bool judge_term(const struct chain_stuck *self, const struct unseen_request *request,
                       struct unseen_term *term, size_t *links, struct arena *arena,
                       struct error *error)
{
    const struct model_density *density = self->run.plan->density;
    bool *linked = ARENA_NEW(arena, bool, density->model->variable_count, error);
    struct term_work work = {.point = ARENA_NEW(arena, double, density->width, error)};
    if (!linked || !work.point ||
        !formula_inputs(request->graph, term->value, &work.inputs, error) ||
        !(work.given = ARENA_NEW(arena, const double *, work.inputs.count, error)))
        return false;
    for (size_t i = 0; i < work.inputs.count; i++)
        work.given[i] =
            work.point + density->variables[formula_input_id(work.inputs.items[i])].first;
    if (!formula_is_opaque(term->value)) {
        const struct formula_program *program =
            formula_compile(work.inputs, (struct formula_list){1, &term->value}, arena, error);
        if (!program || !(work.machine = formula_machine_new(program, 1, arena, error)))
            return false;
    }
    mark_linked(self->run.plan, work.inputs, links, linked);
    for (const struct finding *finding = self->findings; finding < self->findings + self->count;
         finding++)
        if (!finding->harmless && linked[disjoint_sets_find(links, finding->variable->index)] &&
            !judge_place(self, finding, work, request, term, error))
            return false;
    return true;
}

bool chain_stuck_judge(const struct chain_stuck *self, const struct unseen_request *request,
                       struct error *error)
{
    if (self->count == 0)
        return true;
    size_t *links = link_variables(self->run.plan, request->arena, error);
    bool judged = links != NULL;
    for (size_t i = 0; judged && i < request->count + request->counts; i++) {
        struct arena scratch = {0};
        judged = judge_term(self, request, &request->terms[i], links, &scratch, error);
        arena_free(&scratch);
    }
    return judged;
}
