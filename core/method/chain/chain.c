/* The driver of all chains. They run in groups, one chain to a lane. In each round every group
 * makes the same transitions as one task, on a copy of its state that the merge takes back. */
#include "method/chain/chain.h"

#include "base/whole.h"
#include "method/chain/describe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_TASK_DRAWS = 256, /* of each chain */
    TASK_VALUES = 1 << 20,
    PILOT_VALUES = 1 << 23,
};

#define TASK_COST 1e7
#define PILOT_COST 1e9

struct chains {
    struct method method;
    struct chain_plan plan;
    struct chain_groups groups;
    struct chain_warmup warmup;
    struct chain_call outputs; /* the collector's */
    const struct rng_family *family;

    /* Counts of kept draws of each chain: in a whole run, in a task, and when the statistics next
     * end a round of theirs. */
    uint64_t length, task_length, next_check;
    uint64_t pilot_length;

    uint64_t done, span; /* transitions before this round, and in it */
    uint64_t round_end;
    size_t strained; /* as from chain_find_strained */
    char doubt[256];
};

struct worker {
    struct method_worker base;
    struct chain_work work;
    struct chain_caller outputs;
    double *before;
    double *labels; /* the columns `chain` and `draw` */
};

struct task {
    struct method_task base;
    double *block;
};

static uint64_t within(double count, uint64_t most)
{
    return count < 1 ? 1 : count < (double)most ? (uint64_t)count : most;
}

static bool is_sampling(const struct chains *self)
{
    return self->warmup.frozen && self->done >= self->warmup.window_end;
}

/* The transition after which each chain has this many kept draws. */
static uint64_t time_of(const struct chains *self, uint64_t kept)
{
    const struct chain_warmup *warmup = &self->warmup;
    uint64_t never = UINT64_MAX / 2;
    return kept > never / warmup->thin ? never : warmup->window_end + kept * warmup->thin;
}

static uint64_t kept_by(const struct chains *self, uint64_t transitions)
{
    return (transitions - self->warmup.window_end) / self->warmup.thin;
}

static uint64_t next_span(const struct chains *self)
{
    double cost = chain_warmup_cost(&self->warmup) * (double)self->groups.lanes;
    if (!is_sampling(self))
        return within(TASK_COST / cost, self->warmup.window_end - self->done);
    uint64_t kept = kept_by(self, self->done);
    uint64_t last = whole_min(kept + self->task_length, self->length);
    last = kept < self->pilot_length ? whole_min(last, self->pilot_length) : last;
    if (self->method.goal_met || kept == last)
        return 0;
    return within(TASK_COST / cost, time_of(self, last) - self->done);
}

static bool end_round(struct chains *self, struct error *error)
{
    bool was_sampling = is_sampling(self);
    self->done += self->span;
    if (!self->warmup.frozen && self->done == self->warmup.window_end)
        chain_warmup_learn(&self->warmup);
    if (!was_sampling) {
        for (size_t group = 0; is_sampling(self) && group < self->groups.count; group++)
            chain_state_clear_sums(&self->groups.states[group]);
        return true;
    }
    uint64_t kept = kept_by(self, self->done);
    if (kept < whole_min(self->next_check, self->length))
        return true;
    bool has_goal = experiment_has_goal(self->method.model->experiment);
    self->next_check = kept + 1 + (has_goal ? kept / 8 : kept);
    return method_end_round(&self->method, error);
}

static bool next_round(struct method *method, struct method_round *round, struct error *error)
{
    struct chains *self = (struct chains *)method;
    if (method->merged == self->round_end) {
        if (self->span > 0 && !end_round(self, error))
            return false;
        self->span = next_span(self);
        self->round_end += self->span > 0 ? self->groups.count : 0;
    }
    *round = (struct method_round){method->merged, self->round_end};
    return true;
}

static struct method_worker *new_worker(const struct method *method, struct arena *arena,
                                        struct error *error)
{
    const struct chains *self = (const struct chains *)method;
    const struct chain_target *target = self->plan.target;
    struct worker *worker = ARENA_NEW(arena, struct worker, 1, error);
    if (!worker ||
        !chain_work_start(&worker->work, &self->plan, &self->warmup.tuning, self->groups.lanes,
                          arena, error) ||
        !chain_caller_start(&worker->outputs, target, &self->outputs, self->groups.lanes, arena,
                            error))
        return NULL;
    worker->base.method = method;
    worker->work.stream = rng_stream_new(self->family, arena, error);
    worker->before =
        ARENA_NEW(arena, double, (chain_position_columns(target) * self->groups.lanes), error);
    worker->labels = ARENA_NEW(arena, double, 2 * self->groups.lanes, error);
    return worker->work.stream && worker->before && worker->labels ? &worker->base : NULL;
}

static struct method_task *new_task(const struct method *method, struct arena *arena,
                                    struct error *error)
{
    const struct chains *self = (const struct chains *)method;
    struct task *task = ARENA_NEW(arena, struct task, 1, error);
    size_t most_draws = whole_min(self->task_length, self->length) * self->groups.lanes;
    if (!task || !collect_part_new(&task->base.part, method->collector, most_draws, arena, error))
        return NULL;
    task->block = ARENA_NEW(arena, double, self->groups.states->size, error);
    return task->block ? &task->base : NULL;
}

static bool warm_up(const struct chains *self, struct worker *worker, struct error *error)
{
    const struct chain_warmup *warmup = &self->warmup;
    struct chain_work *work = &worker->work;
    uint64_t middle = warmup->window_start + (warmup->window_end - warmup->window_start) / 2;
    memcpy(worker->before, work->state.x,
           chain_position_columns(self->plan.target) * work->state.n * sizeof(double));
    for (uint64_t time = self->done; time < self->done + self->span; time++)
        if (warmup->frozen ? !chain_make_moves(work, 0, self->plan.first_kept, time, error)
                           : !chain_watch(work, time, time >= middle, worker->before, error))
            return false;
    return true;
}

/* The last draws of a run may be wanted of its first chains alone. */
static bool keep(const struct chains *self, struct worker *worker, size_t first_chain,
                 uint64_t draw, struct collect_part *part, struct error *error)
{
    size_t n = worker->work.state.n;
    uint64_t before = draw * self->groups.chains + first_chain;
    const double *const labels[] = {worker->labels, worker->labels + n};
    for (size_t i = 0; self->method.collector->format && i < n; i++) {
        worker->labels[i] = (double)(first_chain + i + 1);
        worker->labels[n + i] = (double)(draw + 1);
    }
    chain_caller_aim(&worker->outputs, n, worker->work.state.x);
    struct collect_tile tile = {
        .n = n,
        .used = whole_min(n, self->method.samples - whole_min(before, self->method.samples)),
        .machine = worker->outputs.machine,
        .given = worker->outputs.given,
        .extras = labels,
    };
    return chain_make_moves(&worker->work, self->plan.first_kept, self->plan.count, 0, error) &&
           collect_tile(self->method.collector, part, &tile, error);
}

static bool sample(const struct chains *self, struct worker *worker, size_t first_chain,
                   struct collect_part *part, struct error *error)
{
    uint64_t draw = kept_by(self, self->done);
    for (uint64_t time = self->done; time < self->done + self->span; time++) {
        if (!chain_make_moves(&worker->work, 0, self->plan.first_kept, time, error) ||
            (time + 1 == time_of(self, draw + 1) &&
             !keep(self, worker, first_chain, draw++, part, error)))
            return false;
    }
    /* Faults follow from a run to the limits of doubles, which is reported as what it is. */
    struct chain_density *density = &worker->work.density;
    return !density->fault.variable ||
           chain_find_strained(self->plan.target, &worker->work.state) <
               self->method.model->variable_count ||
           chain_judge_fault(density, error);
}

static bool run_task(struct method_worker *base, uint64_t index, struct method_task *task,
                     struct error *error)
{
    const struct chains *self = (const struct chains *)base->method;
    struct worker *worker = (struct worker *)base;
    size_t group = index % self->groups.count;
    const struct chain_state *state = &self->groups.states[group];
    double *block = ((struct task *)task)->block;
    bool sampling = is_sampling(self);
    struct estimate_task draws = {index, group * self->groups.lanes,
                                  sampling ? kept_by(self, self->done) : 0};

    memcpy(block, state->x, state->size * sizeof *block);
    chain_work_begin(&worker->work, chain_state_in(&self->plan, state->n, block), sampling);
    rng_stream_key(worker->work.stream, 0, 1 + index); /* chunk 0 gave the starts */
    collect_begin(&task->part, draws);
    bool moved = sampling ? sample(self, worker, draws.sequence, &task->part, error)
                          : warm_up(self, worker, error);
    task->part.exhausted = rng_stream_exhausted(worker->work.stream);
    /* Metropolis refuses what overflows, and goes on to a result that is flagged. Gibbs cannot. */
    const struct chain_target *target = self->plan.target;
    return (!target->gibbs || chain_check_divergence(target, &worker->work.state, error)) && moved;
}

static void update_doubt(struct chains *self)
{
    const struct model *model = self->method.model;
    self->method.doubt = self->method.collector->draws > 0 ? NULL : "the run ended during warm-up";
    if (self->strained == model->variable_count)
        return;
    snprintf(self->doubt, sizeof self->doubt,
             "%.80s has run to the limits of double precision: the density may be improper, or "
             "have too much of its mass against a bound",
             model->variables[self->strained].name);
    self->method.doubt = self->doubt;
}

static void merge(struct method *method, const struct method_task *task)
{
    struct chains *self = (struct chains *)method;
    const struct chain_state *state = &self->groups.states[method->merged % self->groups.count];
    memcpy(state->x, ((const struct task *)task)->block, state->size * sizeof(double));
    if (is_sampling(self) && self->strained == method->model->variable_count)
        self->strained = chain_find_strained(self->plan.target, state);
    update_doubt(self);
}

static enum method_place place(const struct method *method)
{
    const struct chains *self = (const struct chains *)method;
    return method->merged == self->round_end ? METHOD_REPEATABLE : METHOD_MIDWAY;
}

static bool describe(const struct method *method, struct result *result, struct arena *arena,
                     struct error *error)
{
    const struct chains *self = (const struct chains *)method;
    result->chains = self->groups.chains;
    result->warmup = whole_min(self->done + self->span, self->warmup.window_end);
    result->thin = self->warmup.thin;
    return chain_describe(&self->warmup, result, arena, error);
}

static void archive_task(const struct method *method, struct method_task *task,
                         struct archive *archive)
{
    ARCHIVE(archive, ((struct task *)task)->block,
            ((const struct chains *)method)->groups.states->size);
}

static bool is_consistent(const struct chains *self)
{
    uint64_t merged = self->method.merged;
    if (merged > self->round_end || self->round_end - merged > self->groups.count)
        return false;
    bool under_way = is_sampling(self) ? kept_by(self, self->done) <= self->length
                                       : self->done < self->warmup.window_end;
    /* Each round makes at least one transition. */
    return under_way && self->span <= next_span(self) &&
           self->round_end / self->groups.count <= self->done + self->span;
}

static void archive_run(struct method *method, struct archive *archive)
{
    struct chains *self = (struct chains *)method;
    for (size_t group = 0; group < self->groups.count; group++)
        ARCHIVE(archive, self->groups.states[group].x, self->groups.states[group].size);
    chain_warmup_archive(&self->warmup, archive);
    ARCHIVE(archive, &self->next_check, 1);
    ARCHIVE(archive, &self->done, 1);
    ARCHIVE(archive, &self->span, 1);
    ARCHIVE(archive, &self->round_end, 1);
    archive_count(archive, &self->strained, method->model->variable_count);
    archive->failed = archive->failed || !is_consistent(self);
    update_doubt(self);
}

static const struct method_slots slots = {
    .next_round = next_round,
    .new_worker = new_worker,
    .new_task = new_task,
    .run_task = run_task,
    .merge = merge,
    .place = place,
    .describe = describe,
    .archive_task = archive_task,
    .archive = archive_run,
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

static bool start_collector(struct chains *self, struct collect_request request,
                            struct error *error)
{
    static const char *const labels[] = {"chain", "draw", NULL};
    const struct model *model = self->method.model;
    struct estimate_model *estimand_model =
        ARENA_NEW(model->arena, struct estimate_model, 1, error);
    if (!estimand_model)
        return false;
    *estimand_model = (struct estimate_model){.scope = &model->scope, .integrand = refuse_integral};
    self->method.collector = collect_new(model, request, estimand_model, labels, error);
    return self->method.collector &&
           chain_call_compile(&self->outputs, model, self->method.collector->outputs, error);
}

/* What is written or summarised besides the estimates must not change the rounds. */
static double count_columns(const struct model *model, const struct collector *collector)
{
    double asked = 2;
    double variables = 0;
    for (size_t i = 0; i < collector->estimate_source_count; i++)
        asked += (double)shape_width(formula_shape(collector->outputs.items[i]));
    for (size_t i = 0; i < model->variable_count; i++)
        if (!model->variables[i].source->observed)
            variables += (double)shape_width(formula_shape(model->variables[i].value));
    return asked + (collector->estimate_source_count > 0
                        ? fmin(variables, (double)model->width + 1024)
                        : variables);
}

static void size_rounds(struct chains *self, const struct chain_target *target)
{
    double chains = (double)self->groups.chains;
    double columns = count_columns(target->model, self->method.collector);
    double pilot = fmin(fmax(PILOT_COST / target->cost, 1024), fmin(PILOT_VALUES / columns, 16384));
    self->length = (self->method.samples - 1) / self->groups.chains + 1;
    self->task_length = within(TASK_VALUES / columns / (double)self->groups.lanes, MOST_TASK_DRAWS);
    self->next_check = self->pilot_length = within(pilot / chains, UINT32_MAX);
}

struct method *chain_method(const struct model *model, struct collect_request request,
                            struct error *error)
{
    struct chains *self = ARENA_NEW(model->arena, struct chains, 1, error);
    const struct chain_target *target = self ? chain_target_new(model, error) : NULL;
    if (!target)
        return NULL;
    *self = (struct chains){
        .method = {.slots = &slots,
                   .model = model,
                   .samples = model->experiment->samples,
                   .growth = 1},
        .family = rng_family_new(&model->experiment->rng, 1, model->arena, error),
        .strained = model->variable_count,
    };
    if (!self->family || !start_collector(self, request, error) ||
        !chain_groups_size(&self->groups, target, error))
        return NULL;
    size_rounds(self, target);

    struct estimate_design design = {.dependence = ESTIMATE_CHAINS,
                                     .sequences = self->groups.chains,
                                     .first_round = self->pilot_length * self->groups.chains};
    bool started = chain_groups_start(&self->groups, &self->plan, target, self->family, error) &&
                   chain_warmup_start(&self->warmup, &self->plan, &self->groups, error) &&
                   collect_start(self->method.collector, design, model->arena, error);
    return started ? &self->method : NULL;
}
