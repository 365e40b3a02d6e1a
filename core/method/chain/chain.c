/* The driver of all chains: it owns the rounds, warm-up's windows and thinning.
 *
 * Chains run in groups. In each round every group makes the same transitions as one task, on a copy
 * of its state that the merge takes back. A round never crosses the end of a window, and its length
 * follows from the model alone, so the draws are the same on any number of threads. */
#include "method/chain/driver.h"

#include "base/whole.h"
#include "formula/noise.h"
#include "method/chain/hamiltonian/hamiltonian.h"
#include "method/chain/rates.h"

#include <math.h>
#include <string.h>

/* A task's kept values take at most 8 MB, and the pilot's 64 MB. */
enum { TASK_VALUES = 1 << 20, PILOT_VALUES = 1 << 23 };

/* A task is short enough that a signal or a checkpoint does not wait long for it. A costly model
 * has a short pilot, so that `stop` can look early, but never too short to show a spread. */
#define TASK_WORK 1e7
#define PILOT_WORK 1e9
#define LEAST_PILOT 1024.0

/* Explaining a proposal of zero density takes 64 evaluations for one chain, so it is done at most
 * once in a task, and once in so many transitions. It is a power of two, since `sample` takes
 * it as the modulus of a difference that wraps. */
enum { EDGE_TEST_PERIOD = 128 };

struct worker {
    struct method_worker base;
    struct chain_work work;
    struct formula_machine *outputs;
    const double **given;
    double *before;
    double *labels;              /* the columns `chain` and `draw` */
    struct chain_visits *visits; /* the task's */
};

struct task {
    struct method_task base;
    double *block;
    struct chain_visits visits;
    size_t rounded; /* as in struct chain_doubts */
};

static uint64_t within(double count, uint64_t most)
{
    return count < 1 ? 1 : count < (double)most ? (uint64_t)count : most;
}

/* The transition after which each chain has this many kept draws. */
static uint64_t time_of(const struct chain_driver *self, uint64_t kept)
{
    const struct chain_warmup *warmup = &self->warmup;
    uint64_t never = UINT64_MAX / 2;
    return kept > never / warmup->thin ? never : warmup->window_end + kept * warmup->thin;
}

static uint64_t kept_by(const struct chain_driver *self, uint64_t transitions)
{
    return (transitions - self->warmup.window_end) / self->warmup.thin;
}

/* How far the next round may go: to the end of the window, or of a task's room for draws. */
static uint64_t longest_span(const struct chain_driver *self)
{
    if (!chain_is_sampling(self))
        return self->warmup.window_end - self->done;
    uint64_t kept = kept_by(self, self->done);
    uint64_t last = whole_min(kept + self->task_length, self->length);
    if (kept < self->pilot_length)
        last =
            whole_min(last, whole_min(whole_max(self->next_check, kept + 1), self->pilot_length));
    return self->method.goal_met || kept == last ? 0 : time_of(self, last) - self->done;
}

static uint64_t next_span(const struct chain_driver *self)
{
    double work = chain_transition_work(&self->plan) * (double)self->groups.lanes;
    uint64_t longest = longest_span(self);
    return longest > 0 ? within(TASK_WORK / work, longest) : 0;
}

static bool look_early(struct chain_driver *self, uint64_t kept, struct error *error)
{
    if (!method_look_early(&self->method, error))
        return false;
    double growth = self->method.shortfall > 0 ? method_growth_to_goal(&self->method) : 1.5;
    self->next_check = within(ceil(growth * (double)kept), self->pilot_length);
    return true;
}

static bool end_round(struct chain_driver *self, struct error *error)
{
    bool was_sampling = chain_is_sampling(self);
    self->done += self->span;
    if (!self->warmup.frozen && self->done == self->warmup.window_end)
        chain_warmup_learn(&self->warmup);
    if (!was_sampling) {
        if (chain_is_sampling(self))
            EACH_GROUP (group, &self->groups)
                chain_group_clear_sums(group);
        return true;
    }
    uint64_t kept = kept_by(self, self->done);
    if (kept < whole_min(self->next_check, self->length))
        return true;
    bool has_goal = experiment_has_goal(self->method.model->experiment);
    if (has_goal && kept < self->pilot_length)
        return look_early(self, kept, error);
    /* With a goal, the run overshoots it by an eighth at most. */
    self->next_check = kept + 1 + (has_goal ? kept / 8 : kept);
    return method_end_round(&self->method, error);
}

static bool next_round(struct method *method, struct method_round *round, struct error *error)
{
    struct chain_driver *self = (struct chain_driver *)method;
    if (method->merged == self->round_end) {
        if (self->span > 0 && !end_round(self, error))
            return false;
        self->span = next_span(self);
        self->round_end += self->span > 0 ? self->groups.count : 0;
    }
    *round = (struct method_round){method->merged, self->round_end};
    return true;
}

bool chain_is_consistent(const struct chain_driver *self)
{
    uint64_t merged = self->method.merged;
    if (merged > self->round_end || self->round_end - merged > self->groups.count ||
        !chain_warmup_is_sound(&self->warmup))
        return false;
    bool under_way = chain_is_sampling(self) ? kept_by(self, self->done) <= self->length
                                             : self->done < self->warmup.window_end;
    /* No transition is less than one unit of work, and each round makes at least one. */
    return under_way && self->span <= whole_min(longest_span(self), (uint64_t)TASK_WORK) &&
           self->round_end / self->groups.count <= self->done + self->span;
}

static struct method_worker *new_worker(const struct method *method, struct arena *arena,
                                        struct error *error)
{
    const struct chain_driver *self = (const struct chain_driver *)method;
    size_t lanes = self->groups.lanes;
    struct worker *worker = ARENA_NEW(arena, struct worker, 1, error);
    if (!worker ||
        !chain_work_start(&worker->work, &self->plan, &self->warmup.tuning, lanes, arena, error))
        return NULL;
    worker->base.method = method;
    worker->work.stream = rng_stream_new(self->family, arena, error);
    worker->outputs = formula_machine_new(self->outputs, lanes, arena, error);
    worker->given = ARENA_NEW(arena, const double *, self->named.count, error);
    worker->before = ARENA_NEW(arena, double, chain_position_size(self->groups.items), error);
    worker->labels = ARENA_NEW(arena, double, 2 * lanes, error);
    bool made =
        worker->work.stream && worker->outputs && worker->given && worker->before && worker->labels;
    return made ? &worker->base : NULL;
}

static struct method_task *new_task(const struct method *method, struct arena *arena,
                                    struct error *error)
{
    const struct chain_driver *self = (const struct chain_driver *)method;
    struct task *task = ARENA_NEW(arena, struct task, 1, error);
    size_t most_draws = whole_min(self->task_length, self->length) * self->groups.lanes;
    if (!task || !collect_part_new(&task->base.part, method->collector, most_draws, arena, error))
        return NULL;
    task->block = ARENA_NEW(arena, double, self->groups.items->size, error);
    return task->block && chain_visits_start(&task->visits, self->visits.width, self->groups.lanes,
                                             arena, error)
               ? &task->base
               : NULL;
}

static bool warm_up(const struct chain_driver *self, struct worker *worker, struct error *error)
{
    const struct chain_warmup *warmup = &self->warmup;
    struct chain_work *work = &worker->work;
    uint64_t middle = warmup->window_start + (warmup->window_end - warmup->window_start) / 2;
    if (chain_can_ascend(&self->plan) && warmup->climbing && self->done == warmup->window_start) {
        const struct chain_move *move = chain_last_joint_move(&self->plan);
        if (!move->kernel->ascend(work, move, error))
            return false;
    }
    memcpy(worker->before, work->group.x, chain_position_size(&work->group) * sizeof(double));
    for (uint64_t time = self->done; time < self->done + self->span; time++)
        if (warmup->frozen
                ? !chain_make_moves(work, 0, self->plan.first_kept, time, error)
                : !chain_record_transition(work, time, time >= middle, worker->before, error))
            return false;
    return true;
}

static bool writes_log_density(const struct chain_driver *self)
{
    return collect_has_rows(self->method.collector) &&
           self->method.model->experiment->writes_log_density;
}

/* Where `samples` is no multiple of the chains, only the first chains keep their last draw. */
static bool keep(const struct chain_driver *self, struct worker *worker, size_t first_chain,
                 uint64_t draw, struct collect_part *part, struct error *error)
{
    size_t n = worker->work.group.n;
    uint64_t before = draw * self->groups.chains + first_chain;
    const double *extras[] = {worker->labels, worker->labels + n, NULL};
    for (size_t i = 0; collect_has_rows(self->method.collector) && i < n; i++) {
        worker->labels[i] = (double)(first_chain + i + 1);
        worker->labels[n + i] = (double)(draw + 1);
    }
    for (size_t i = 0; i < self->named.count; i++)
        worker->given[i] = worker->work.group.x + self->named.items[i]->first * n;
    struct collect_tile tile = {
        .n = n,
        .used = whole_min(n, self->method.samples - whole_min(before, self->method.samples)),
        .machine = worker->outputs,
        .given = worker->given,
        .extras = extras,
    };
    if (!chain_make_moves(&worker->work, self->plan.first_kept, self->plan.count, 0, error) ||
        !chain_visits_note(worker->visits, &worker->work, error))
        return false;
    if (writes_log_density(self)) {
        const double *const *sums = density_run(worker->work.density, self->plan.joint->all.program,
                                                chain_position(&worker->work, true), error);
        if (!sums)
            return false;
        extras[2] = *sums;
    }
    return collect_tile(self->method.collector, part, &tile, error);
}

static bool sample(const struct chain_driver *self, struct worker *worker, uint64_t index,
                   struct collect_part *part, struct error *error)
{
    struct chain_work *work = &worker->work;
    size_t first_chain = index % self->groups.count * self->groups.lanes;
    uint64_t draw = kept_by(self, self->done);
    uint64_t until_test = (self->warmup.window_end - self->done) % EDGE_TEST_PERIOD;
    /* The move whose loss is tested differs from task to task. */
    work->zero.wanted = until_test < self->span ? 1 + index % (self->plan.first_kept + 1) : 0;
    for (uint64_t time = self->done; time < self->done + self->span; time++) {
        if (!chain_make_moves(work, 0, self->plan.first_kept, time, error) ||
            (time + 1 == time_of(self, draw + 1) &&
             !keep(self, worker, first_chain, draw++, part, error)))
            return false;
    }
    /* Points are tested each time the kept draws pass a power of two, so that costs little. */
    uint64_t before = kept_by(self, self->done);
    bool tests_points = (draw ^ before) > before;
    /* Losses follow from a run to the limits of doubles, which is reported as what it is. */
    return !(work->undefined.noted || work->zero.noted || tests_points) ||
           chain_find_strained(&self->plan, &work->group) < self->method.model->variable_count ||
           (chain_judge_losses(work, error) &&
            (!tests_points || chain_judge_points(work, index / self->groups.count, error)));
}

static bool run_task(struct method_worker *base, uint64_t index, struct method_task *common,
                     struct error *error)
{
    const struct chain_driver *self = (const struct chain_driver *)base->method;
    struct worker *worker = (struct worker *)base;
    struct chain_work *work = &worker->work;
    struct task *task = (struct task *)common;
    size_t place = index % self->groups.count;
    const struct chain_group *group = &self->groups.items[place];
    bool sampling = chain_is_sampling(self);

    memcpy(task->block, group->x, chain_live_size(group, sampling) * sizeof *task->block);
    chain_work_begin(work, chain_group_in(&self->plan, group->n, task->block), sampling);
    chain_visits_clear(worker->visits = &task->visits, group->n);
    rng_stream_key(work->stream, 0, 1 + index); /* chunk 0 gave the starts */
    collect_begin(&common->part, (struct estimate_task){index, place * self->groups.lanes,
                                                        sampling ? kept_by(self, self->done) : 0});
    bool moved =
        sampling ? sample(self, worker, index, &common->part, error) : warm_up(self, worker, error);
    common->part.exhausted = rng_stream_exhausted(work->stream);
    task->rounded = work->rounded ? work->rounded->index : self->method.model->variable_count;
    /* Metropolis rejects what overflows, and goes on to a result that is flagged. Gibbs cannot. */
    return (!self->plan.gibbs || chain_check_divergence(self->plan.density, &work->group, error)) &&
           moved;
}

static void merge(struct method *method, const struct method_task *common)
{
    struct chain_driver *self = (struct chain_driver *)method;
    const struct task *task = (const struct task *)common;
    const struct chain_group *group = &self->groups.items[method->merged % self->groups.count];
    memcpy(group->x, task->block, chain_live_size(group, chain_is_sampling(self)) * sizeof(double));
    if (chain_is_sampling(self) && self->doubts.strained == method->model->variable_count)
        self->doubts.strained = chain_find_strained(&self->plan, group);
    self->doubts.rounded = whole_min(self->doubts.rounded, task->rounded);
    chain_visits_merge(&self->visits, &task->visits,
                       (size_t)(group - self->groups.items) * self->groups.lanes);
    chain_describe_doubts(self);
}

static enum method_place place(const struct method *method)
{
    const struct chain_driver *self = (const struct chain_driver *)method;
    return method->merged == self->round_end ? METHOD_REPEATABLE : METHOD_MIDWAY;
}

static void archive_task(const struct method *method, struct method_task *common,
                         struct archive *archive)
{
    struct task *task = (struct task *)common;
    ARCHIVE(archive, task->block, ((const struct chain_driver *)method)->groups.items->size);
    chain_visits_archive(&task->visits, ((const struct chain_driver *)method)->groups.lanes,
                         archive);
    archive_count(archive, &task->rounded, method->model->variable_count);
}

static const struct method_slots slots = {
    .next_round = next_round,
    .new_worker = new_worker,
    .new_task = new_task,
    .run_task = run_task,
    .merge = merge,
    .place = place,
    .describe = chain_describe,
    .seek_unseen = chain_seek_unseen,
    .has_weighed = chain_has_weighed,
    .archive_task = archive_task,
    .archive = chain_archive,
    .archive_version = CHAIN_ARCHIVE_VERSION,
};

static bool refuse_integral(void *context, const struct syntax *call, const struct formula *f,
                            const struct syntax *over, struct estimate_integrand *integrand,
                            struct error *error)
{
    (void)context, (void)f, (void)over, (void)integrand;
    return error_input(error, call->where,
                       "integral needs a normalised density, which chains do not give; use mean, "
                       "or 'method: monte_carlo'");
}

static bool plan_outputs(struct chain_driver *self, struct collect_request request,
                         struct error *error)
{
    const struct model *model = self->method.model;
    const char *const extras[] = {
        "chain", "draw", model->experiment->writes_log_density ? "log_density" : NULL, NULL};
    struct estimate_model *estimand_model =
        ARENA_NEW(model->arena, struct estimate_model, 1, error);
    if (!estimand_model)
        return false;
    *estimand_model = (struct estimate_model){.scope = &model->scope, .integrand = refuse_integral};
    self->method.collector = collect_new(model, request, estimand_model, extras, error);
    if (!self->method.collector ||
        !density_find_named(self->plan.density, self->method.collector->outputs, &self->named,
                            error))
        return false;
    self->outputs =
        density_compile_apart(self->named, self->method.collector->outputs, model->arena, error);
    return self->outputs != NULL;
}

/* What is written or summarised besides the estimates must not change the rounds. */
static double count_columns(const struct model *model, const struct collector *collector)
{
    double estimated = 2;
    double variables = 0;
    for (size_t i = 0; i < collector->estimate_source_count; i++)
        estimated += (double)shape_width(formula_shape(collector->outputs.items[i]));
    for (size_t i = 0; i < model->variable_count; i++)
        if (!model->variables[i].source->observed)
            variables += (double)shape_width(formula_shape(model->variables[i].value));
    return estimated + (collector->estimate_source_count > 0
                            ? fmin(variables, (double)model->width + 1024)
                            : variables);
}

static bool estimates_are_opaque(const struct collector *collector)
{
    bool opaque = false;
    for (size_t i = 0; i < collector->estimate_source_count; i++)
        opaque |= formula_is_opaque(collector->outputs.items[i]);
    return opaque;
}

void chain_size_tasks(struct chain_driver *self)
{
    double columns = count_columns(self->method.model, self->method.collector);
    double pilot = fmin(PILOT_VALUES / columns, CHAIN_MOST_PILOT);
    self->length = (self->method.samples - 1) / self->groups.chains + 1;
    self->task_length =
        within(TASK_VALUES / columns / (double)self->groups.lanes, CHAIN_MOST_TASK_DRAWS);
    self->pilot_length = within(pilot / (double)self->groups.chains, CHAIN_MOST_PILOT);
}

bool chain_start_statistics(struct chain_driver *self, struct error *error)
{
    struct estimate_design design = {.dependence = ESTIMATE_CHAINS,
                                     .sequences = self->groups.chains,
                                     .first_round = self->pilot_length * self->groups.chains};
    struct arena *arena = self->method.model->arena;
    return (self->stuck = chain_stuck_new(arena, error)) &&
           chain_visits_start(&self->visits, self->plan.density->width, self->groups.chains, arena,
                              error) &&
           collect_start(self->method.collector, design, arena, error);
}

struct method *chain_method(const struct model *model, struct collect_request request,
                            const struct point_source *points, struct error *error)
{
    (void)points;
    struct chain_driver *self = ARENA_NEW(model->arena, struct chain_driver, 1, error);
    if (!self)
        return NULL;
    *self = (struct chain_driver){
        .method = {.slots = &slots,
                   .model = model,
                   .samples = model->experiment->samples,
                   .growth = 1},
        .family = rng_family_new(&model->experiment->rng, 1, model->arena, error),
        .doubts = {model->variable_count, model->variable_count},
    };
    struct chain_plan *plan = &self->plan;
    struct chain_groups *groups = &self->groups;
    const char *outer = formula_bar_noise(model->scope.graph, "a chain's proposal");
    bool planned = self->family && chain_plan(plan, model, error);
    formula_bar_noise(model->scope.graph, outer);
    if (!planned || !plan_outputs(self, request, error) || !chain_groups_size(groups, plan, error))
        return NULL;
    chain_size_tasks(self);
    double afforded = fmax(PILOT_WORK / chain_model_work(plan), LEAST_PILOT);
    self->pilot_length = within(afforded / (double)groups->chains, self->pilot_length);
    self->next_check = self->pilot_length;
    /* Each look ends a round, which changes the later draws. That is worth it only to spare calls
     * of a user's function: next to the warm-up, the draws themselves cost little. */
    if (experiment_has_goal(model->experiment) && estimates_are_opaque(self->method.collector))
        self->next_check = within(LEAST_PILOT / (double)groups->chains, self->pilot_length);

    if (!chain_groups_make(groups, plan, error) || !chain_start(plan, groups, self->family, error))
        return NULL;
    if (plan->hamiltonian && !hamiltonian_pays(plan->hamiltonian))
        chain_forgo_gradients(plan, groups);
    bool started = chain_warmup_start(&self->warmup, plan, groups, error) &&
                   chain_start_statistics(self, error);
    return started ? &self->method : NULL;
}
