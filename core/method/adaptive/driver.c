/* A run learns a proposal, and then draws from it in rounds that double. */
#include "method/adaptive/driver.h"

#include "estimate/reasons.h"
#include "formula/structure.h"
#include "model/excess.h"

#include <string.h>

/* Fewer replicates leave more points to each, but tell the error less well. A first look with fewer
 * points than this in each covered the truth too seldom. */
enum { DEFAULT_REPLICATES = 16, FIRST_LOOK = 64 };

/* From one look to the next. An error from few draws may be far too large. */
enum { MOST_GROWTH = 8 };

/* A run that waits for a goal makes no more draws than this for an estimate that is in doubt. */
enum { DRAWS_IN_DOUBT = 1 << 20 };

/* Rounding puts no larger share of the cube on a pole. */
#define MOST_ROUNDED 1e-12

#define REASON_UNBOUNDED                                                                           \
    "it seems to be infinite, or too much of it lies nearer to a pole or farther out than "        \
    "doubles or a density's table reach; if it is finite, move the pole to 0 or change the "       \
    "variable"
#define REASON_MISFIT                                                                              \
    "a few draws hold too much of it: its variance is infinite, or its mass lies along a thin or " \
    "curved region; raise samples, or change the variables to straighten that region"
#define REASON_UNLEARNT "the run ended while it was still learning where to draw; give it more time"
#define REASON_UNFOLLOWED                                                                          \
    "learning did not cover every region that matters; raise samples, or ask for each estimate "   \
    "or each way to fail by itself"

/* The length of a run */

static bool is_in_doubt(const struct adaptive *self)
{
    double goal = self->method.model->experiment->goal.relative_error;
    for (size_t a = 0; a < self->learning.aims.count; a++)
        if (self->learning.omissions[a].unbounded > fmax(goal, 0.01))
            return true;
    return false;
}

/* The points in each replicate. Where stray terms are likelier than the goal, the error is not
 * below one draw's worth. */
static size_t first_look(const struct adaptive *self)
{
    struct estimate_goal goal = self->method.model->experiment->goal;
    const struct aim *aim = self->learning.aims.items;
    bool waits = self->learning.aims.count == 1 && aim->kind <= AIM_INTEGRAL && aim->centre == 0 &&
                 goal.absolute_error == 0 &&
                 self->learning.omissions[0].stray > goal.relative_error && goal.relative_error > 0;
    return waits ? (size_t)fmin(
                       fmax(1 / goal.relative_error / (double)self->replicates, FIRST_LOOK), 1e9)
                 : FIRST_LOOK;
}

/* A block of points is balanced only if its size is a power of two, and small blocks add more error
 * than they take away. So a sequence has at most three. */
static void size_run(struct adaptive *self)
{
    const struct experiment *experiment = self->method.model->experiment;
    uint64_t draws =
        experiment->samples - whole_min(self->learning.evaluations, experiment->samples);
    if (experiment_has_goal(experiment) && is_in_doubt(self))
        draws = whole_min(draws, DRAWS_IN_DOUBT);
    self->unit = proposal_unit(&self->learning.proposal);
    uint64_t round = self->unit * self->replicates;
    self->length = whole_max(draws / round, 1);
    self->length -= self->length % whole_max(power_of_two_within(self->length) / 4, 1);
    self->method.samples = self->length * round;

    self->chunks = (struct chunks){
        .largest = power_of_two_within(self->budget.largest / self->unit),
        .per_doubling = 1,
        .first_round = power_of_two_within(self->method.collector->design.first_round / round)};
    self->chunks.smallest = whole_min(self->chunks.first_round, self->chunks.largest);
    while (experiment_has_goal(experiment) && self->chunks.smallest > 1 &&
           self->chunks.smallest * self->unit >= 2 * first_look(self))
        self->chunks.smallest /= 2;
}

/* Tells the statistics what has been learnt. */
static void apply_learning(struct adaptive *self)
{
    struct collector *collector = self->method.collector;
    size_run(self);
    self->method.growth = 2;
    estimate_set_unit(collector->totals, self->unit);
    for (size_t i = 0; i < collector->source_count; i++) {
        for (size_t j = 0; self->means[i] && j < source_width(self, i); j++) {
            const struct aim *aim = self->means[i] + j;
            struct omission omission = self->learning.omissions[aim - self->learning.aims.items];
            if (aim->kind == AIM_INTEGRAL || !self->learning.aims.is_unnormalised)
                collector->estimands->facts[i].aimed[j] = (struct aimed_mean){
                    aim->kind == AIM_MEAN ? aim->centre : 0, omission.mass, omission.stray};
        }
    }
}

/* If it breaks off, the next round evaluates the points that it wants. */
static bool learn(struct adaptive *self, struct error *error)
{
    uint64_t draws = whole_min(self->method.collector->design.first_round,
                               self->method.model->experiment->samples / 4);
    struct learning_request request = {&self->source, self->formulas, self->budget.tile,
                                       whole_max(draws / self->replicates, 1), self->journal};
    if (self->journal)
        journal_rewind(self->journal);
    self->has_learnt = learn_proposal(&self->learning, &request, error);
    self->first_task = self->method.merged;
    self->round_end = self->first_task + adaptive_journal_tasks(self);
    if (self->has_learnt && self->journal)
        journal_empty(self->journal);
    if (self->has_learnt)
        apply_learning(self);
    return self->has_learnt || self->round_end > self->first_task;
}

/* The error of Sobol points falls as n^-1.5 at best, so a goal cannot be met sooner than this. */
static uint64_t next_length(const struct adaptive *self, uint64_t done)
{
    const struct method *method = &self->method;
    bool has_goal = experiment_has_goal(method->model->experiment);
    if (done == 0)
        return has_goal ? self->chunks.smallest : self->chunks.first_round;
    uint64_t growth = has_goal ? 2 : 4;
    while (has_goal && growth < MOST_GROWTH &&
           method->shortfall > (double)growth * sqrt((double)growth))
        growth *= 2;
    uint64_t length = growth * done;
    return done < self->chunks.first_round ? whole_min(length, self->chunks.first_round) : length;
}

static bool next_round(struct method *method, struct method_round *round, struct error *error)
{
    struct adaptive *self = (struct adaptive *)method;
    if (!self->has_learnt && method->merged == self->round_end && !learn(self, error))
        return false;
    if (method->merged == self->round_end) {
        uint64_t done =
            chunks_start(&self->chunks, (method->merged - self->first_task) / self->replicates);
        bool early = done < whole_min(self->chunks.first_round, self->length);
        if (done > 0 && !(early ? method_look_early : method_end_round)(method, error))
            return false;
        uint64_t length = whole_min(next_length(self, done), self->length);
        if (!method->goal_met)
            self->round_end =
                self->first_task + chunks_covering(&self->chunks, length) * self->replicates;
    }
    *round = (struct method_round){method->merged, self->round_end};
    return true;
}

/* A run may end while it learns, with no estimates. */
static enum method_place place(const struct method *method)
{
    const struct adaptive *self = (const struct adaptive *)method;
    if (!self->has_learnt)
        return METHOD_REPEATABLE;
    if ((method->merged - self->first_task) % self->replicates != 0)
        return METHOD_MIDWAY;
    uint64_t length = method->collector->draws / (self->replicates * self->unit);
    return (length & (length - 1)) != 0 ? METHOD_READABLE : METHOD_REPEATABLE;
}

/* Results */

/* Draws follow the integrand, so the share of them that was lost is about its share of the mass. */
static void doubt_estimates(const struct adaptive *self, size_t aim, struct result *result)
{
    double draws = (double)self->method.collector->draws;
    struct omission omission = self->learning.omissions[aim];
    omission.unbounded += self->lost[aim].draws / draws;
    omission.unbounded += self->lost[aim].weight / draws > MOST_ROUNDED;
    if (!(omission.unbounded + omission.unfollowed > 0))
        return;
    size_t count;
    size_t first = learning_estimates_of(&self->learning, &self->learning.aims.items[aim], &count);
    for (size_t i = first; i < first + count; i++) {
        struct result_estimate *estimate = &result->estimates[i];
        /* A quantile at an atom has no error, and a trace of lost mass does not move it. */
        double allowed = estimate->error == 0 && estimate->value != 0
                             ? MOST_ROUNDED
                             : fmin(estimate->error / fabs(estimate->value), 0.1);
        if (omission.unbounded > allowed)
            result_distrust(estimate, REASON_UNBOUNDED);
        else if (omission.unfollowed > allowed)
            result_distrust(estimate, REASON_UNFOLLOWED);
    }
}

static bool describe(const struct method *method, struct result *result, struct arena *arena,
                     struct error *error)
{
    const struct adaptive *self = (const struct adaptive *)method;
    if (!self->has_learnt) {
        result->evaluations = self->journal->outputs.count;
        for (size_t i = 0; i < result->estimate_count; i++)
            result->estimates[i] = (struct result_estimate){.name = result->estimates[i].name,
                                                            .value = NAN,
                                                            .error = NAN,
                                                            .interval = {NAN, NAN},
                                                            .reason = REASON_UNLEARNT};
        return true;
    }
    result->evaluations = self->learning.evaluations + result->samples;
    result->weights_ess = NAN; /* it says nothing of draws that are aimed */
    for (size_t i = 0; i < result->estimate_count; i++) {
        const char **reason = &result->estimates[i].reason;
        if (*reason &&
            (strcmp(*reason, REASON_HEAVY_WEIGHTS) == 0 || strcmp(*reason, REASON_COLLAPSED) == 0))
            *reason = REASON_MISFIT; /* the user has no proposal to change */
    }
    for (size_t a = 0; a < aim_count(method); a++)
        doubt_estimates(self, a, result);
    return learning_describe_ways(&self->learning, result, arena, error);
}

/* Learning is that search, where there were samples enough to finish it. */
static bool seek_unseen(const struct method *method, const struct unseen_request *request,
                        struct error *error)
{
    const struct adaptive *self = (const struct adaptive *)method;
    return self->learning.searched || unseen_seek(&self->source, request, error);
}

static void archive_run(struct method *method, struct archive *archive)
{
    struct adaptive *self = (struct adaptive *)method;
    archive_flag(archive, &self->has_learnt);
    if (self->has_learnt)
        learning_archive(&self->learning, archive);
    if (archive->loading && self->has_learnt && !archive->failed) {
        apply_learning(self);
        archive->failed |= self->unit * self->replicates > method->collector->design.first_round;
    }
    if (self->journal)
        journal_archive(self->journal, archive);
    ARCHIVE(archive, &self->first_task, 1);
    ARCHIVE(archive, &self->round_end, 1);
    ARCHIVE(archive, self->lost, aim_count(method));
    uint64_t tasks = self->has_learnt
                         ? chunks_covering(&self->chunks, self->length) * self->replicates
                         : adaptive_journal_tasks(self);
    archive->failed |= self->first_task > method->merged || method->merged > self->round_end ||
                       self->round_end - self->first_task > tasks;
}

static const struct method_slots slots = {
    .next_round = next_round,
    .new_worker = adaptive_new_worker,
    .new_task = adaptive_new_task,
    .run_task = adaptive_run_task,
    .merge = adaptive_merge,
    .place = place,
    .describe = describe,
    .seek_unseen = seek_unseen,
    .archive_task = adaptive_archive_task,
    .archive = archive_run,
    .archive_version = 1,
};

/* Planning */

/* A slice of the whole is a node of its own, so no other statistic shares an integral's source. */
static bool own_integrand(void *draws, const struct syntax *call, const struct formula *f,
                          const struct syntax *over, struct estimate_integrand *integrand,
                          struct error *error)
{
    if (!draws_integrand(draws, call, f, over, integrand, error))
        return false;
    const struct formula *summand = integrand->summand;
    integrand->summand = formula_slice(((struct draws *)draws)->model->scope.graph, NULL, summand,
                                       0, formula_shape(summand), error);
    return integrand->summand != NULL;
}

/* Every variable has its place in the cube, so that what is written or pictured changes no draw. */
static bool compile(struct adaptive *self, struct error *error)
{
    const struct model *model = self->method.model;
    struct arena *arena = model->arena;
    struct formula_list wanted = self->method.collector->outputs;
    if (!formula_list_extend(&self->formulas, wanted, arena, error))
        return false;
    for (size_t i = 0; i < model->variable_count; i++)
        if (model->variables[i].has_law &&
            !formula_list_add(&self->formulas, model->variables[i].value, arena, error))
            return false;
    struct cube_request request = {.source = &self->source,
                                   .formulas = self->formulas,
                                   .weighted = true,
                                   .from_tails = true,
                                   .graph = model->scope.graph,
                                   .arena = arena};
    struct cube *cube = &self->cube;
    struct formula_list outputs = {0};
    if (!cube_build(cube, &request, error) ||
        (cube->log_target_ratio &&
         !formula_list_add(&outputs, cube->log_target_ratio, arena, error)))
        return false;
    self->first_output = outputs.count;
    return formula_substitute_all(cube->substitution, wanted, &outputs, error) &&
           (self->program =
                formula_compile((struct formula_list){1, &cube->scores}, outputs, arena, error));
}

static bool plan_learning(struct adaptive *self, struct error *error)
{
    const struct model *model = self->method.model;
    const struct collector *collector = self->method.collector;
    struct learning *learning = &self->learning;
    struct arena *arena = model->arena;
    bool unnormalised = self->draws->weights == ESTIMATE_SELF_NORMALISED;
    if (!aims_plan(&learning->aims, collector->estimands, &self->cube, unnormalised, arena, error))
        return false;
    if (!proposal_start(&learning->proposal, self->cube.dimensions, model->experiment->rng.seed,
                        arena, error))
        return error_locate(error, model->experiment->method_where);
    learning->omissions = ARENA_NEW(arena, struct omission, learning->aims.count, error);
    self->lost = ARENA_NEW(arena, struct lost, learning->aims.count, error);
    self->means = ARENA_NEW(arena, const struct aim *, collector->source_count, error);
    if (!learning->omissions || !self->lost || !self->means)
        return false;
    for (size_t a = learning->aims.count; a-- > 0;) {
        const struct aim *aim = &learning->aims.items[a];
        if (aim->element > 0 || (aim->kind != AIM_MEAN && aim->kind != AIM_INTEGRAL))
            continue;
        self->means[aim->source] = aim;
        struct aimed_mean **aimed = &collector->estimands->facts[aim->source].aimed;
        if (!(*aimed = ARENA_NEW(arena, struct aimed_mean, source_width(self, aim->source), error)))
            return false;
    }
    /* What is drawn at random depends on how the points are cut into tiles. */
    if (!aims_are_opaque(&learning->aims) || self->cube.samplers.count > 0)
        return true;
    self->journal = ARENA_NEW(arena, struct journal, 1, error);
    return self->journal &&
           journal_start(self->journal, self->cube.dimensions, learning->aims.width, arena, error);
}

static bool start_statistics(struct adaptive *self, struct error *error)
{
    const struct experiment *experiment = self->method.model->experiment;
    size_t d = self->cube.dimensions;
    size_t width = whole_max(formula_program_width(self->program),
                             formula_program_width(self->learning.aims.program));
    self->budget = chunks_for(d, width + 2 * d);
    chunks_keep(&self->budget, estimands_width(self->method.collector->estimands));
    self->replicates = experiment->replicates > 0 ? experiment->replicates : DEFAULT_REPLICATES;
    self->replicates = whole_min(self->replicates, (experiment->samples + 1) / 2);
    struct estimate_design design = {
        .dependence = ESTIMATE_REPLICATES,
        .aimed = true,
        .sequences = self->replicates,
        .weights = self->draws->weights,
        .first_round = whole_max(self->budget.first_round, self->replicates),
    };
    return collect_start(self->method.collector, design, self->method.model->arena, error);
}

struct method *adaptive_method(const struct model *model, struct collect_request request,
                               const struct point_source *source, struct error *error)
{
    static const char *const weight_column[] = {"log_weight", NULL};
    (void)source;
    struct adaptive *self = ARENA_NEW(model->arena, struct adaptive, 1, error);
    struct draws *draws = self ? draws_plan_for_cube(model, error) : NULL;
    struct estimate_model integrals = {&model->scope, draws, .integrand = own_integrand};
    struct collector *collector =
        draws ? collect_new(model, request, &integrals, weight_column, error) : NULL;
    if (!collector)
        return NULL;
    *self = (struct adaptive){.method = {.slots = &slots,
                                         .model = model,
                                         .collector = collector,
                                         .samples = model->experiment->samples,
                                         .growth = 1},
                              .draws = draws,
                              .source = {model, draws, {0}},
                              .unit = 1};
    bool planned = draws_check_weights(draws, &self->method.doubt, error) && compile(self, error) &&
                   plan_learning(self, error) && start_statistics(self, error);
    return planned ? &self->method : NULL;
}
