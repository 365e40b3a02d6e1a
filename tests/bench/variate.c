/* Times Variate through its shared library. Requests:
 *
 *     fill|next|start|setup  LAW  [ENGINE]  [PLUGIN.so]
 *     one  LAW  A  [B]       whose parameters a and b are new for each draw
 *     run  EXPERIMENT        one line of YAML that has a variable x */
#include "timer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <variate/variate.h>

enum { REPEATS = 3, SHORT_JOB = 10000 };
#define RUN_SECONDS 0.02

static const char *law;
static const char *engine;
static const char *plugins[2];
static variate_stream *stream;
static size_t width;
static variate_error error;

static void require(bool succeeded)
{
    if (succeeded)
        return;
    fprintf(stderr, "variate: %s\n", error.message);
    exit(EXIT_FAILURE);
}

static variate_sampler *new_sampler(void)
{
    variate_sampler *sampler = variate_sampler_new(law, plugins, &error);
    require(sampler != NULL);
    return sampler;
}

static variate_stream *new_stream(const variate_sampler *sampler)
{
    variate_stream *made = variate_stream_new(sampler, engine, 1, 0, &error);
    require(made != NULL);
    return made;
}

static size_t fill(void)
{
    require(variate_fill(stream, block.reals, BLOCK / width * width, &error));
    return BLOCK / width;
}

static size_t next(void)
{
    for (size_t i = 0; i < BLOCK; i++)
        block.reals[i] = variate_next(stream);
    return BLOCK;
}

static size_t setup(void)
{
    variate_sampler_free(new_sampler());
    return 1;
}

static size_t start(void)
{
    static double values[SHORT_JOB];
    variate_sampler *sampler = new_sampler();
    variate_stream *fresh = new_stream(sampler);
    require(variate_fill(fresh, values, SHORT_JOB, &error));
    variate_stream_free(fresh);
    variate_sampler_free(sampler);
    return SHORT_JOB;
}

static void time_law(struct way way)
{
    variate_sampler *sampler = new_sampler();
    stream = new_stream(sampler);
    way.width = width = variate_sampler_dimension(sampler);
    timer_report(engine, &way);
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}

static double parameters[BLOCK][2];

static size_t next_with(void)
{
    for (size_t i = 0; i < BLOCK; i++)
        block.reals[i] = variate_next_with(stream, parameters[i], NULL);
    return BLOCK;
}

static void time_one_at_a_time(const struct request *request)
{
    size_t count = request->fields[3][0] ? 2 : 1;
    for (size_t k = 0; k < count; k++) {
        timer_read_parameter(request->fields[2 + k], block.reals);
        for (size_t i = 0; i < BLOCK; i++)
            parameters[i][k] = block.reals[i];
    }
    const variate_name names[] = {{.name = "a"}, {.name = "b"}};
    variate_sampler *sampler = variate_sampler_with_names(law, names, count, NULL, &error);
    require(sampler != NULL);
    engine = "xoshiro256++";
    stream = new_stream(sampler);
    timer_report(engine, &(struct way){.method = "variate_next_with", .fill = next_with});
    variate_stream_free(stream);
    variate_sampler_free(sampler);
}

/* Returns the seconds for each draw. */
static double run(const char *experiment, size_t samples, const char *estimates,
                  variate_estimate *estimate)
{
    char count[32];
    snprintf(count, sizeof count, "samples=%zu", samples);
    const char *settings[] = {count, estimates, "rng.seed=1", NULL};
    double started = timer_now();
    variate_results *results = variate_run_text(experiment, settings, 1, &error);
    double seconds = timer_now() - started;
    require(results != NULL);
    *estimate = variate_results_at(results, 0)->estimates[0];
    variate_results_free(results);
    return seconds / (double)samples;
}

/* The time includes reading the experiment, setting it up and taking the mean. */
static void time_experiment(const char *experiment)
{
    variate_estimate check;
    variate_estimate unused;
    size_t samples = 1 << 16;
    run(experiment, samples, "estimates.x=mean(atan(x + 1))", &check);

    double best = INFINITY;
    for (int repeats = 0; repeats < REPEATS;) {
        double seconds = run(experiment, samples, "estimates.x=mean(x)", &unused);
        best = fmin(best, seconds);
        if (seconds * (double)samples < RUN_SECONDS)
            samples *= 4;
        else
            repeats++;
    }
    printf("run\t%g\t%.17g\t%g\n", 1e9 * best, check.value, check.error);
}

void timer_answer(const struct request *request)
{
    static const struct way ways[] = {
        {"fill", "variate_fill", fill, REALS, 0},
        {"next", "variate_next", next, REALS, 0},
        {"setup", "variate_sampler_new", setup, NOTHING, 0},
        {"start", "variate_sampler_new", start, NOTHING, 0},
    };
    law = request->fields[1];
    engine = request->fields[2][0] ? request->fields[2] : "xoshiro256++";
    plugins[0] = request->fields[3][0] ? request->fields[3] : NULL;
    if (strcmp(request->fields[0], "run") == 0)
        time_experiment(request->fields[1]);
    if (strcmp(request->fields[0], "one") == 0)
        time_one_at_a_time(request);
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (strcmp(request->fields[0], ways[i].job) == 0)
            time_law(ways[i]);
}
