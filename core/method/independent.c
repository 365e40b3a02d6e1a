/* A run is `replicates` sequences of draws, each cut into the same chunks; monte_carlo has one.
 * Task t makes chunk t / replicates of sequence t % replicates. */
#include "method/method.h"

#include "base/whole.h"
#include "method/chunks.h"
#include "model/excess.h"
#include "simd/array.h"

#include <math.h>

enum { DEFAULT_REPLICATES = 32, UNIT_BITS = 5, MOST_RESTARTS = 16 };

struct independent {
    struct method method;
    struct draws *draws;
    const struct point_source *source; /* NULL when variables draw from streams */
    const void *points;
    struct chunks chunks;
    uint64_t replicates;
    uint64_t length;               /* of each sequence */
    bool within_samples;           /* a source's points are not rounded up */
    struct sampler_tally *tallies; /* for each variable */
    uint64_t round_end;
    size_t restarts;
};

struct worker {
    struct method_worker base;
    struct drawer drawer;
};

struct task {
    struct method_task base;
    struct sampler_tally *tallies;
    double *larger_log_k;
};

static size_t variable_count(const struct method *method)
{
    return method->model->variable_count;
}

/* A source's points are balanced at this many times a power of two. */
static uint64_t unit_of(const struct independent *self)
{
    return self->source ? self->length >> __builtin_ctzll(self->length) : 1;
}

/* In draws of each sequence, of which a source has a power of two. */
static uint64_t first_look(const struct independent *self, uint64_t first_round)
{
    if (!experiment_has_goal(self->method.model->experiment))
        return first_round;
    uint64_t least = (uint64_t)fmax(METHOD_FIRST_LOOK, draws_least_for_weights(self->draws));
    uint64_t length = self->source ? 1 : least;
    while (length * self->replicates < least)
        length *= 2;
    return whole_min(length, first_round);
}

/* Points are balanced only at powers of two: the least one, from 2 on, that reaches this growth. */
static double doubled_to(const struct independent *self, double growth)
{
    uint64_t power = 2;
    while ((double)power < growth && power < self->length)
        power *= 2;
    return (double)power;
}

/* An early look reads all the draws again, which costs more than a formula takes to make them. So
 * it aims past the goal, and is left out if it would spare less than half of the first round. */
static double next_cheap_look(const struct independent *self, uint64_t done)
{
    double shortfall = self->method.shortfall;
    double growth = shortfall > 0 ? 1.3 * fmax(shortfall * shortfall, 1) : 4;
    double aim = (double)done * (self->source ? doubled_to(self, shortfall) : growth);
    return 2 * aim > (double)self->chunks.first_round ? INFINITY : aim;
}

/* Where the next look at the goal is worth its cost. */
static double next_look(const struct independent *self, uint64_t done, bool early)
{
    double shortfall = self->method.shortfall;
    if (early && !formula_program_is_opaque(self->draws->program))
        return next_cheap_look(self, done);
    /* The error of a source's points falls about as 1 / n, and the aim is short of that. */
    if (self->source)
        return (double)done * doubled_to(self, early ? shortfall / 4 : 2);
    if (shortfall > 0)
        return method_growth_to_goal(&self->method) * (double)done;
    uint64_t work_for_all = whole_min(done / 2, 8 * self->chunks.largest);
    return (double)(done + whole_max(done / 8, work_for_all));
}

/* How many draws each sequence has at the end of the round that follows `done`. Between rounds a
 * goal is tested, and once their own first round is over, the statistics narrow their watch on the
 * tails. */
static uint64_t next_length(const struct independent *self, uint64_t done)
{
    if (done == 0)
        return first_look(self, self->chunks.first_round);
    bool early = done < self->chunks.first_round;
    uint64_t most = early ? self->chunks.first_round : 4 * done;
    if (!experiment_has_goal(self->method.model->experiment))
        return most;
    return (uint64_t)fmin(ceil(next_look(self, done, early)), (double)most);
}

static bool next_round(struct method *method, struct method_round *round, struct error *error)
{
    struct independent *self = (struct independent *)method;
    if (method->merged == self->round_end) {
        uint64_t done = chunks_start(&self->chunks, method->merged / self->replicates);
        bool early = done < whole_min(self->chunks.first_round, self->length);
        if (done > 0 && !(early ? method_look_early : method_end_round)(method, error))
            return false;
        uint64_t length = whole_min(next_length(self, done), self->length);
        if (!method->goal_met)
            self->round_end = chunks_covering(&self->chunks, length) * self->replicates;
    }
    *round = (struct method_round){method->merged, self->round_end};
    return true;
}

static struct method_worker *new_worker(const struct method *method, struct arena *arena,
                                        struct error *error)
{
    const struct independent *self = (const struct independent *)method;
    struct worker *worker = ARENA_NEW(arena, struct worker, 1, error);
    if (!worker || !drawer_start(&worker->drawer, self->draws, self->chunks.tile, arena, error))
        return NULL;
    worker->base.method = method;
    return &worker->base;
}

static struct method_task *new_task(const struct method *method, struct arena *arena,
                                    struct error *error)
{
    const struct independent *self = (const struct independent *)method;
    struct task *task = ARENA_NEW(arena, struct task, 1, error);
    size_t most_draws = whole_min(self->chunks.largest, self->length);
    if (!task || !collect_part_new(&task->base.part, method->collector, most_draws, arena, error))
        return NULL;
    task->tallies = ARENA_NEW(arena, struct sampler_tally, variable_count(method), error);
    task->larger_log_k = ARENA_NEW(arena, double, variable_count(method), error);
    return task->tallies && task->larger_log_k ? &task->base : NULL;
}

/* A twin may raise its variable's k, but is left out of its tally. */
static void read_samplers(const struct drawer *drawer, struct task *task)
{
    size_t count = drawer->draws->model->variable_count;
    array_fill(count, NAN, task->larger_log_k);
    for (size_t i = 0; i < drawer->draws->count; i++) {
        const struct draw_work *work = drawer->works[i];
        if (!work)
            continue;
        size_t own = work->variable->variable->id;
        task->larger_log_k[own] = fmax(task->larger_log_k[own], work->sampler->larger_log_k);
        if (i == own)
            task->tallies[i] = work->sampler->tally;
        if (work->stream)
            task->base.part.exhausted |= rng_stream_exhausted(work->stream);
    }
}

static bool draw_tile(const struct independent *self, const struct drawer *drawer,
                      struct point_block block, struct collect_part *part, struct error *error)
{
    for (size_t j = 0; self->source && j < self->draws->random_width; j++)
        self->source->fill(self->points, block, j, drawer->uniforms + j * block.n);
    struct collect_tile tile = {.n = block.n,
                                .used = whole_min(block.n, self->length - block.first),
                                .machine = drawer->machine,
                                .given = drawer_tile(drawer, block.n).arguments,
                                .first_output = self->draws->first_output,
                                .extras = &tile.log_weight};
    return drawer_run(drawer, tile.n, tile.used, &tile.log_weight, error) &&
           collect_tile(self->method.collector, part, &tile, error);
}

static bool run_task(struct method_worker *worker, uint64_t index, struct method_task *task,
                     struct error *error)
{
    const struct independent *self = (const struct independent *)worker->method;
    const struct drawer *drawer = &((struct worker *)worker)->drawer;
    uint64_t chunk = index / self->replicates;
    uint64_t end = chunks_start(&self->chunks, chunk + 1);
    struct point_block tile = {.replicate = index % self->replicates,
                               .first = chunks_start(&self->chunks, chunk)};
    tile.n = whole_min(self->chunks.tile, end - tile.first);

    collect_begin(
        &task->part,
        (struct estimate_task){.index = index, .sequence = tile.replicate, .first = tile.first});
    drawer_begin_chunk(drawer, chunk);
    bool drawn = true;
    for (; drawn && tile.first < whole_min(end, self->length); tile.first += tile.n)
        drawn = draw_tile(self, drawer, tile, &task->part, error);
    read_samplers(drawer, (struct task *)task);
    return drawn;
}

static void merge(struct method *method, const struct method_task *task)
{
    struct sampler_tally *totals = ((struct independent *)method)->tallies;
    const struct sampler_tally *tallies = ((const struct task *)task)->tallies;
    for (size_t i = 0; i < variable_count(method); i++) {
        totals[i].candidates += tallies[i].candidates;
        totals[i].accepted += tallies[i].accepted;
        totals[i].weights += tallies[i].weights;
        totals[i].squared_weights += tallies[i].squared_weights;
    }
}

static enum method_place place(const struct method *method)
{
    const struct independent *self = (const struct independent *)method;
    if (method->merged % self->replicates != 0)
        return METHOD_MIDWAY;
    uint64_t length = method->collector->draws / self->replicates;
    uint64_t units = length / unit_of(self);
    bool balanced = length % unit_of(self) == 0 && (units & (units - 1)) == 0;
    return self->source && !balanced ? METHOD_READABLE : METHOD_REPEATABLE;
}

/* The significant bits of a sequence's length. A run with a goal doubles. Any other keeps some
 * doublings, unless it asks for an exact size, since they show jumps (estimate/replicates.c). */
static int length_bits(const struct independent *self)
{
    const struct experiment *experiment = self->method.model->experiment;
    return !self->source->takes_unit || experiment->has_stop ? 1
           : experiment->replicates > 0                      ? 64
                                                             : UNIT_BITS;
}

static uint64_t round_length(uint64_t length, int bits, bool up)
{
    int spare = 64 - __builtin_clzll(length) - bits;
    uint64_t step = UINT64_C(1) << (spare > 0 ? spare : 0);
    return (length + (up ? step - 1 : 0)) / step * step;
}

/* A source's sequences are of one length, which is rounded up. Where each point costs a call of a
 * user's function it is rounded down, and further replicates use up what is left. */
static void size_sequences(struct independent *self)
{
    const struct experiment *experiment = self->method.model->experiment;
    uint64_t samples = experiment->samples;
    self->replicates = experiment->replicates > 0 ? experiment->replicates : DEFAULT_REPLICATES;
    self->length = round_length((samples - 1) / self->replicates + 1, length_bits(self), true);
    if (self->within_samples && self->length * self->replicates > samples) {
        self->length = round_length(whole_max(self->length - 1, 1), length_bits(self), false);
        if (experiment->replicates == 0 || samples < self->replicates)
            self->replicates = samples / self->length;
    }
    self->method.samples = self->length * self->replicates;
}

static struct chunks size_chunks(const struct independent *self)
{
    struct chunks chunks = chunks_for(self->draws->random_width, draws_working_width(self->draws));
    chunks_keep(&chunks, estimands_width(self->method.collector->estimands));
    if (!self->source)
        return chunks;

    /* The replicates share the first round, and are tasks enough for every core. */
    size_t first_round = chunks.first_round;
    while (chunks.first_round > 1 && chunks.first_round * self->replicates > first_round)
        chunks.first_round /= 2;
    chunks.smallest = whole_min(chunks.smallest, first_look(self, chunks.first_round));
    chunks.per_doubling = 1;
    return chunks;
}

static bool start_statistics(struct independent *self, struct error *error)
{
    struct estimate_design design = {
        .dependence = self->source ? ESTIMATE_REPLICATES : ESTIMATE_INDEPENDENT,
        .sequences = self->replicates,
        .weights = self->draws->weights,
        .first_round = self->chunks.first_round * self->replicates,
    };
    if (!collect_start(self->method.collector, design, self->method.model->arena, error))
        return false;
    estimate_set_unit(self->method.collector->totals, unit_of(self));
    return true;
}

/* Starts, or starts again, with no draws. */
static bool start(struct independent *self, struct error *error)
{
    struct method *method = &self->method;
    method->merged = method->collector->draws = self->round_end = 0;
    method->collector->exhausted = false;
    self->chunks = size_chunks(self);
    self->tallies =
        ARENA_NEW(method->model->arena, struct sampler_tally, variable_count(method), error);
    return self->tallies && start_statistics(self, error);
}

static bool restart(struct method *method, const struct method_task *failed, struct error *error)
{
    struct independent *self = (struct independent *)method;
    const double *larger_log_k = ((const struct task *)failed)->larger_log_k;
    for (size_t i = 0; i < variable_count(method); i++) {
        if (!isnan(larger_log_k[i]) && self->restarts++ < MOST_RESTARTS) {
            sampler_raise_k(self->draws->variables[i].sampler, larger_log_k[i]);
            return start(self, error);
        }
    }
    return false;
}

static bool describe(const struct method *method, struct result *result, struct arena *arena,
                     struct error *error)
{
    const struct independent *self = (const struct independent *)method;
    struct result_variable *variables =
        ARENA_NEW(arena, struct result_variable, variable_count(method), error);
    if (!variables)
        return false;
    result->variables = variables;
    for (size_t i = 0; i < variable_count(method); i++) {
        const struct draw_variable *drawn = &self->draws->variables[i];
        if (!drawn->sampler)
            continue;
        struct sampler_report report = sampler_report(drawn->sampler, self->tallies[i]);
        variables[result->variable_count++] = (struct result_variable){
            .name = drawn->variable->name,
            .sampler = sampler_name(drawn->sampler->kind),
            .k = report.k,
            .acceptance = report.acceptance,
            .log_normalizer = report.log_normalizer,
            .log_normalizer_error = report.log_normalizer_error,
            .u_error = report.u_error,
        };
    }
    return true;
}

static const struct sampler *sampler_of(const struct method *method, size_t variable)
{
    return ((const struct independent *)method)->draws->variables[variable].sampler;
}

static void archive_task(const struct method *method, struct method_task *base,
                         struct archive *archive)
{
    struct task *task = (struct task *)base;
    ARCHIVE(archive, task->tallies, variable_count(method));
    ARCHIVE(archive, task->larger_log_k, variable_count(method));
}

static void archive_run(struct method *method, struct archive *archive)
{
    struct independent *self = (struct independent *)method;
    struct error unused;
    bool within_samples = archive->version > 1 && self->within_samples;
    if (archive->version > 1)
        archive_flag(archive, &within_samples);
    bool resized = self->source && within_samples != self->within_samples;
    archive->failed |= resized && self->source->takes_unit;
    if (resized) {
        self->within_samples = within_samples;
        size_sequences(self);
    }
    size_t planned_first_round = self->chunks.first_round;
    chunks_archive(&self->chunks, archive);
    if (resized || self->chunks.first_round != planned_first_round)
        archive->failed |= !start_statistics(self, &unused);
    ARCHIVE(archive, &self->round_end, 1);
    archive_count(archive, &self->restarts, MOST_RESTARTS);
    archive->failed |=
        method->merged > self->round_end ||
        self->round_end > chunks_covering(&self->chunks, self->length) * self->replicates;

    for (size_t i = 0; i < variable_count(method); i++) {
        const struct draw_variable *drawn = &self->draws->variables[i];
        if (drawn->sampler)
            sampler_archive(drawn->sampler, drawn->variable->name, &self->tallies[i], archive);
    }
}

static bool seek_unseen(const struct method *method, const struct unseen_request *request,
                        struct error *error)
{
    struct cube_source source = {method->model, ((const struct independent *)method)->draws, {0}};
    return unseen_seek(&source, request, error);
}

static const struct method_slots slots = {
    .next_round = next_round,
    .new_worker = new_worker,
    .new_task = new_task,
    .run_task = run_task,
    .merge = merge,
    .place = place,
    .restart = restart,
    .describe = describe,
    .seek_unseen = seek_unseen,
    .sampler = sampler_of,
    .archive_task = archive_task,
    .archive = archive_run,
    .archive_version = 2, /* version 1 always rounds the points up */
};

static bool use_points(struct independent *self, struct error *error)
{
    const struct model *model = self->method.model;
    const struct experiment *experiment = model->experiment;
    self->within_samples = formula_program_is_opaque(self->draws->program);
    size_sequences(self);
    self->method.growth = 2;
    self->points = self->source->start(self->draws->random_width, unit_of(self),
                                       experiment->rng.seed, model->arena, error);
    return self->points || error_locate(error, experiment->method_where);
}

static struct collector *collect_draws(struct draws *draws, struct collect_request request,
                                       struct error *error)
{
    static const char *const weight_column[] = {"log_weight", NULL};
    static const char *const no_columns[] = {NULL};
    struct estimate_model hooks = {&draws->model->scope, draws, draws_integrand, draws_mix};
    struct collector *collector =
        collect_new(draws->model, request, &hooks,
                    draws->weights == ESTIMATE_UNWEIGHTED ? no_columns : weight_column, error);
    return collector && draws_compile(draws, collector->outputs, collector->estimands, error)
               ? collector
               : NULL;
}

struct method *independent_method(const struct model *model, struct collect_request request,
                                  const struct point_source *source, struct error *error)
{
    struct independent *self = ARENA_NEW(model->arena, struct independent, 1, error);
    struct draws *draws = self ? draws_plan(model, source != NULL, error) : NULL;
    struct collector *collector = draws ? collect_draws(draws, request, error) : NULL;
    if (!collector)
        return NULL;
    *self = (struct independent){
        .method = {.slots = &slots,
                   .model = model,
                   .collector = collector,
                   .samples = model->experiment->samples,
                   .growth = 1},
        .draws = draws,
        .source = source,
        .replicates = 1,
        .length = model->experiment->samples,
    };
    bool started = draws_check_weights(draws, &self->method.doubt, error) &&
                   (!source || use_points(self, error)) && start(self, error);
    return started ? &self->method : NULL;
}
