/* The draws of a run are `replicates` sequences of Sobol points. A sequence is counted in units,
 * each of which holds a fixed number of points of every component. Task t of the draws makes chunk
 * t / replicates of sequence t % replicates. */
#include "method/adaptive/driver.h"

#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <string.h>

/* The journal's points are cut into so many tasks, or more if they would not fit in a tile. */
enum { JOURNAL_TASKS = 256 };

struct worker {
    struct method_worker base;
    struct formula_machine *machine;
    struct formula_machine *aims_machine; /* with a journal */
    struct proposal_work *work;
    double *tails, *log_weights, *weights;
    double *integrands;     /* tiles, for the sources that are */
    const double **outputs; /* as the collector sees them */

    /* The blocks of the next tile. */
    size_t n, block_count;
    struct point_block *blocks;
    size_t *components;
};

struct task {
    struct method_task base;
    struct lost *lost;
    size_t point_count; /* of the journal's */
    double *outputs;    /* a tile of those */
};

struct method_worker *adaptive_new_worker(const struct method *method, struct arena *arena,
                                          struct error *error)
{
    const struct adaptive *self = (const struct adaptive *)method;
    size_t tile = self->budget.tile;
    size_t width = estimands_width(method->collector->estimands);
    struct worker worker = {
        .base.method = method,
        .machine = formula_machine_new(self->program, tile, arena, error),
        .work = proposal_work_new(&self->learning.proposal, tile, arena, error),
        .tails =
            arena_reserve(arena, (self->cube.dimensions + 2 + width) * tile, sizeof(double), error),
        .outputs = ARENA_NEW(arena, const double *, method->collector->outputs.count, error),
        .blocks = arena_reserve(arena, tile, sizeof(struct point_block), error),
        .components = arena_reserve(arena, tile, sizeof(size_t), error),
    };
    if (!worker.machine || !worker.work || !worker.tails || !worker.outputs || !worker.blocks ||
        !worker.components)
        return NULL;
    if (self->journal && !(worker.aims_machine = formula_machine_new(self->learning.aims.program,
                                                                     tile, arena, error)))
        return NULL;
    worker.log_weights = worker.tails + self->cube.dimensions * tile;
    worker.weights = worker.log_weights + tile;
    worker.integrands = worker.weights + tile;
    return arena_copy(arena, &worker, 1, sizeof worker, error);
}

struct method_task *adaptive_new_task(const struct method *method, struct arena *arena,
                                      struct error *error)
{
    const struct adaptive *self = (const struct adaptive *)method;
    struct task *task = ARENA_NEW(arena, struct task, 1, error);
    size_t longest_unit = method->collector->design.first_round / self->replicates;
    size_t most_draws = whole_min(whole_max(self->budget.largest, longest_unit),
                                  method->model->experiment->samples);
    if (!task || !collect_part_new(&task->base.part, method->collector, most_draws, arena, error))
        return NULL;
    task->lost = ARENA_NEW(arena, struct lost, aim_count(method), error);
    task->outputs =
        arena_reserve(arena, self->journal ? self->budget.tile * self->learning.aims.width : 0,
                      sizeof(double), error);
    return task->lost && task->outputs ? &task->base : NULL;
}

/* A weight of 0 does not hide a NaN, since the integrand is then undefined within its region. */
static void weigh_integrand(const struct worker *worker, const struct aim *aim, const double *f,
                            double *terms, struct lost *lost)
{
    size_t n = worker->n;
    array_affine(n, f, -aim->centre, 1, terms);
    for (size_t i = 0; (i += array_find_outside(n - i, terms + i, -DBL_MAX, DBL_MAX)) < n; i++) {
        if (isinf(terms[i])) {
            *lost = (struct lost){lost->draws + 1, lost->weight + worker->weights[i]};
            terms[i] = 0;
        }
    }
    array_multiply(n, terms, worker->weights, terms);
    if (aim->centre != 0)
        array_affine(n, terms, aim->centre, 1, terms);
}

/* The statistics never weight an integral, so its terms come to them weighted. */
static void weigh_integrands(const struct adaptive *self, struct worker *worker, struct task *task)
{
    const struct collector *collector = self->method.collector;
    const struct aim *aims = self->learning.aims.items;
    double *terms = worker->integrands;
    memcpy(worker->outputs, formula_outputs(worker->machine) + self->first_output,
           collector->outputs.count * sizeof *worker->outputs);
    for (size_t i = 0; i < collector->source_count; i++) {
        if (!self->means[i] || self->means[i]->kind != AIM_INTEGRAL)
            continue;
        if (terms == worker->integrands && proposal_is_plain(&self->learning.proposal))
            array_fill(worker->n, 1, worker->weights);
        else if (terms == worker->integrands)
            array_exp(worker->n, worker->log_weights, worker->weights);
        const double *f = worker->outputs[i];
        worker->outputs[i] = terms;
        for (size_t j = 0; j < source_width(self, i); j++, terms += worker->n)
            weigh_integrand(worker, self->means[i] + j, f + j * worker->n, terms,
                            &task->lost[self->means[i] + j - aims]);
    }
}

static bool run_tile(const struct adaptive *self, struct worker *worker, struct task *task,
                     struct error *error)
{
    const struct collector *collector = self->method.collector;
    const struct proposal *proposal = &self->learning.proposal;
    size_t n = worker->n;
    for (size_t b = 0, at = 0; b < worker->block_count; at += worker->blocks[b++].n) {
        double *log_weights = worker->log_weights + at;
        for (size_t j = 0; j < proposal->dimensions; j++)
            sobol_fill_tails(proposal->sobol, worker->blocks[b], j, worker->tails + j * n + at);
        proposal_draw(worker->work, worker->components[b], worker->blocks[b].n,
                      (struct proposal_points){n, worker->tails + at, log_weights});
        double share =
            (double)proposal->components[worker->components[b]].points / (double)self->unit;
        if (share < 1)
            array_affine(worker->blocks[b].n, log_weights, -math_log(share), 1, log_weights);
    }
    const double *given = worker->tails;
    if (!formula_run(worker->machine, tile_of(n, &given), 0,
                     self->first_output + collector->outputs.count, error))
        return false;
    weigh_integrands(self, worker, task);
    if (self->first_output > 0)
        array_add(n, worker->log_weights, formula_outputs(worker->machine)[0], worker->log_weights);
    struct collect_tile tile = {.n = n,
                                .used = n,
                                .machine = worker->machine,
                                .given = &given,
                                .first_output = self->first_output,
                                .outputs = worker->outputs,
                                .log_weight = worker->log_weights,
                                .extras = &tile.log_weight};
    worker->n = worker->block_count = 0;
    return collect_tile(collector, &task->base.part, &tile, error);
}

/* `units` is a power of two of them. Small blocks share a tile. */
static bool draw_units(const struct adaptive *self, struct worker *worker, struct point_block units,
                       struct task *task, struct error *error)
{
    const struct proposal *proposal = &self->learning.proposal;
    for (size_t k = 0; k < proposal->count; k++) {
        size_t points = proposal->components[k].points;
        struct point_block block = {units.replicate * PROPOSAL_MOST_COMPONENTS + k,
                                    units.first * points,
                                    whole_min(units.n * points, self->budget.tile)};
        for (; block.first < (units.first + units.n) * points; block.first += block.n) {
            if (worker->n + block.n > self->budget.tile && !run_tile(self, worker, task, error))
                return false;
            worker->components[worker->block_count] = k;
            worker->blocks[worker->block_count++] = block;
            worker->n += block.n;
        }
    }
    return true;
}

static bool draw_chunk(const struct adaptive *self, struct worker *worker, uint64_t index,
                       struct task *task, struct error *error)
{
    uint64_t chunk = index / self->replicates;
    uint64_t end = whole_min(chunks_start(&self->chunks, chunk + 1), self->length);
    struct point_block units = {.replicate = index % self->replicates,
                                .first = chunks_start(&self->chunks, chunk)};
    collect_begin(&task->base.part,
                  (struct estimate_task){index, units.replicate, units.first * self->unit});
    cube_key_streams(&self->cube, worker->machine, 1 + index); /* learning has the first */
    worker->n = worker->block_count = 0;
    for (; units.first < end; units.first += units.n) {
        units.n = power_of_two_within(end - units.first);
        if (!draw_units(self, worker, units, task, error))
            return false;
    }
    bool ran = run_tile(self, worker, task, error);
    task->base.part.exhausted = cube_streams_exhausted(&self->cube, worker->machine);
    return ran;
}

static size_t points_per_task(const struct adaptive *self)
{
    return whole_min(self->journal->wanted.count / JOURNAL_TASKS + 1, self->budget.tile);
}

uint64_t adaptive_journal_tasks(const struct adaptive *self)
{
    return self->journal
               ? (self->journal->wanted.count + points_per_task(self) - 1) / points_per_task(self)
               : 0;
}

static bool evaluate_wanted(const struct adaptive *self, struct worker *worker, uint64_t index,
                            struct task *task, struct error *error)
{
    const struct journal_rows *wanted = &self->journal->wanted;
    size_t first = index * points_per_task(self);
    size_t n = task->point_count = whole_min(wanted->count - first, points_per_task(self));
    collect_begin(&task->base.part, (struct estimate_task){0});
    journal_copy(wanted, first, (struct journal_points){n, n, worker->tails});
    return aims_evaluate(&self->learning.aims, worker->aims_machine, n, worker->tails, n,
                         task->outputs, error);
}

bool adaptive_run_task(struct method_worker *base, uint64_t index, struct method_task *common,
                       struct error *error)
{
    const struct adaptive *self = (const struct adaptive *)base->method;
    struct task *task = (struct task *)common;
    task->point_count = 0;
    memset(task->lost, 0, aim_count(base->method) * sizeof *task->lost);
    return (self->has_learnt ? draw_chunk : evaluate_wanted)(self, (struct worker *)base,
                                                             index - self->first_task, task, error);
}

void adaptive_merge(struct method *method, const struct method_task *common)
{
    struct adaptive *self = (struct adaptive *)method;
    const struct task *task = (const struct task *)common;
    for (size_t a = 0; a < aim_count(method); a++) {
        self->lost[a].draws += task->lost[a].draws;
        self->lost[a].weight += task->lost[a].weight;
    }
    size_t n = task->point_count;
    struct error unused; /* the room is there */
    if (n > 0)
        journal_append(&self->journal->outputs, (struct journal_points){n, n, task->outputs},
                       &unused);
}

void adaptive_archive_task(const struct method *method, struct method_task *common,
                           struct archive *archive)
{
    const struct adaptive *self = (const struct adaptive *)method;
    struct task *task = (struct task *)common;
    ARCHIVE(archive, task->lost, aim_count(method));
    archive_count(archive, &task->point_count, self->journal ? self->budget.tile : 0);
    ARCHIVE(archive, task->outputs, task->point_count * self->learning.aims.width);
}
