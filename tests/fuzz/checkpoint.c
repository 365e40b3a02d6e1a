/* A real checkpoint, patched behind its checksum, is loaded, read and run on. The first byte picks
 * the experiment; then every three bytes of place are followed by one to put there. */
#include "base/hash.h"
#include "fuzz/fuzz.h"
#include "run/job.h"
#include "run/record.h"
#include "run/saved.h"
#include "run/verdict.h"

#include <string.h>

static const struct subject {
    const char *yaml;
    uint64_t tasks; /* merged before it is saved */
} subjects[] = {
    {"{variables: {x: normal()}, estimates: {m: mean(x), q: median(x)}}", 3},
    {"{variables: {x: normal()}, estimates: {m: sd(x), q: 'shortest_interval(x, 0.9)'}}", 42},
    {"{variables: {x: {target: normal(), sampler: importance, proposal: cauchy()}}}", 42},
    {"{method: {name: sobol, replicates: 4}, variables: {x: poisson(2)}}", 33},
    {"{method: metropolis, variables: {x: normal(), y: gamma(2)}, estimates: {m: mean(x)}}", 2},
    {"{method: {name: gibbs, warmup: 5}, variables: {x: 'normal(x / 2, 1)'}}", 6},
};

static struct fixture {
    struct job job;
    struct archive file;
} fixtures[COUNT_OF(subjects)];

static void advance(struct method *method, uint64_t tasks, struct arena *arena)
{
    struct error error;
    struct method_round round;
    struct method_worker *worker = method->slots->new_worker(method, arena, &error);
    struct method_task *task = method->slots->new_task(method, arena, &error);
    for (uint64_t i = 0; i < tasks; i++) {
        if (!method->slots->next_round(method, &round, &error) || round.first == round.end ||
            !method->slots->run_task(worker, round.first, task, &error))
            return;
        method_merge(method, task);
    }
}

static void prepare(struct fixture *fixture, const struct subject *subject)
{
    static struct arena lasting;
    struct error error;
    struct experiment_overrides seed = {.count = 1, .settings = (const char *[]){"rng.seed=1"}};
    const struct experiment *experiment = experiment_read_text(subject->yaml, strlen(subject->yaml),
                                                               "fuzz.yaml", seed, &lasting, &error);
    require(experiment &&
            job_open(&fixture->job, experiment, &(struct run_options){.summarise = true}, &error));
    struct method *method = job_plan(&fixture->job, 0, &lasting, &error);
    require(method);
    advance(method, subject->tasks, &lasting);

    struct result result;
    struct saved saved = {.finished = 1};
    require(verdict_read(method, &result, &lasting, &error));
    record_save(&result, &saved.results);
    method_archive(method, &saved.point.method);
    saved_encode(&saved, &fixture->file);
    free(saved.results.bytes);
    free(saved.point.method.bytes);
}

static void resume(const struct job *job, struct saved *saved, struct arena *arena)
{
    struct error error;
    struct result result;
    record_load(&result, &saved->results, arena);
    struct method *method = job_plan(job, 0, arena, &error);
    require(method);
    method_archive(method, &saved->point.method);
    if (!saved->point.method.failed) {
        advance(method, 1, arena);
        verdict_read(method, &result, arena, &error);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct saved saved;
    struct error error = {0};
    if (!saved_decode(&saved, (const char *)bytes, size, &error))
        require_refusal(&error);
    if (size == 0)
        return 0;

    size_t which = bytes[0] % COUNT_OF(subjects);
    struct fixture *fixture = &fixtures[which];
    if (!fixture->file.bytes)
        prepare(fixture, &subjects[which]);

    struct arena arena = {0};
    size_t body = fixture->file.size - sizeof(uint64_t);
    char *file = arena_copy(&arena, fixture->file.bytes, fixture->file.size, 1, &error);
    for (const uint8_t *patch = bytes + 1; patch + 4 <= bytes + size; patch += 4)
        file[(size_t)(patch[0] | patch[1] << 8 | patch[2] << 16) % body] = (char)patch[3];
    uint64_t checksum = hash_bytes(HASH_START, file, body);
    memcpy(file + body, &checksum, sizeof checksum);

    if (saved_decode(&saved, file, fixture->file.size, &error))
        resume(&fixture->job, &saved, &arena);
    arena_free(&arena);
    return 0;
}
