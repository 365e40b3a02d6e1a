#include "run/job.h"

#include "plugin/callback.h"
#include "plugin/engine.h"
#include "report/sketch.h"
#include "run/cluster.h"
#include "run/record.h"
#include "simd/dispatch.h"

struct plugin_registry *run_plugins(const struct experiment *experiment, struct arena *arena,
                                    struct error *error)
{
    if (!simd_check_environment(error))
        return NULL;
    struct plugin_registry *plugins = plugin_registry_new(arena, error);
    for (size_t i = 0; plugins && i < experiment->plugin_count; i++) {
        if (!plugin_load(plugins, experiment->plugins[i].text, error)) {
            error_locate(error, experiment->plugins[i].where);
            return NULL;
        }
    }
    return plugins;
}

static bool add_function(struct job *job, size_t index, struct error *error)
{
    const variate_function *function = &job->options.functions[index];
    if (formula_is_reserved(function->name))
        return error_input(error, NOWHERE, "%s is built in; give your function another name",
                           function->name);
    if (job->options.checkpoint && !function->noisy &&
        !(job->witnesses[index] = witness_new(function, &job->arena, error)))
        return false;
    struct plugin *plugin = callback_plugin(function, job->witnesses[index], &job->arena, error);
    return plugin && plugin_add(job->plugins, plugin, error);
}

static bool add_functions(struct job *job, struct error *error)
{
    job->witnesses = ARENA_NEW(&job->arena, struct witness *, job->options.function_count, error);
    for (size_t i = 0; job->witnesses && i < job->options.function_count; i++)
        if (!add_function(job, i, error))
            return false;
    return job->witnesses != NULL;
}

static bool find_engine(struct job *job, struct error *error)
{
    struct experiment_text name = job->experiment.engine;
    if (name.text)
        job->experiment.rng.engine =
            engine_find(job->plugins, name.text, ENGINE_FOR_STREAMS, &job->arena, error);
    return job->experiment.rng.engine || error_locate(error, name.where);
}

static bool choose_format(struct job *job, struct error *error)
{
    struct experiment_text output = job->experiment.output;
    if (!output.text)
        job->options.format = NULL;
    else if (!job->options.format && !(job->options.format = output_format_of(output.text, error)))
        return error_locate(error, output.where);
    return true;
}

static bool list_spared(struct job *job, struct error *error)
{
    const char *outputs[] = {job->options.checkpoint, job->options.report, job->options.table};
    job->spared = ARENA_NEW(&job->arena, const char *,
                            job->experiment.input_count + COUNT_OF(outputs), error);
    if (!job->spared)
        return false;
    for (size_t i = 0; i < job->experiment.input_count; i++)
        job->spared[job->spared_count++] = job->experiment.inputs[i];
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        if (outputs[i])
            job->spared[job->spared_count++] = outputs[i];
    return true;
}

size_t job_ranks(const struct job *job)
{
    return job->options.cluster ? job->options.cluster->size : 1;
}

size_t job_threads(const struct job *job)
{
    for (size_t i = 0; i < job->options.function_count; i++)
        if (!job->options.functions[i].thread_safe)
            return 1;
    return job->options.threads;
}

bool job_open(struct job *job, const struct experiment *experiment,
              const struct run_options *options, struct error *error)
{
    *job = (struct job){.experiment = *experiment, .options = *options};
    /* With no estimates, it is the summary that meets a goal, or shows that chains have mixed. */
    job->options.summarise |= experiment->estimate_count == 0 &&
                              (experiment_has_goal(experiment) || experiment->method->runs_chains);

    bool compared = options->checkpoint || job_ranks(job) > 1;
    job->plugins = run_plugins(experiment, &job->arena, error);
    return job->plugins && add_functions(job, error) && find_engine(job, error) &&
           choose_format(job, error) && list_spared(job, error) &&
           (experiment->has_seed || rng_fresh_seed(&job->experiment.rng.seed, error)) &&
           sweep_read(&job->sweep, &job->experiment, job->plugins, &job->arena, error) &&
           (!compared || fingerprint_job(job, CHECKPOINT_FORMAT, &job->fingerprint, error));
}

static bool is_pictured(const struct job *job, size_t point)
{
    /* Pictures of more points would make a long and heavy page. */
    enum { SHORT_SWEEP = 4 };
    size_t last = job->sweep.points - 1;
    return job->options.report &&
           (last < SHORT_SWEEP || point == 0 || point == last / 2 || point == last);
}

struct method *job_plan(const struct job *job, size_t point, struct arena *arena,
                        struct error *error)
{
    double *swept = ARENA_NEW(arena, double, job->experiment.sweep_count, error);
    if (!swept)
        return NULL;
    for (size_t i = 0; i < job->experiment.sweep_count; i++)
        swept[i] = sweep_setting(&job->sweep, point, i).value;

    const struct model *model = model_build(&job->experiment, job->plugins, swept, arena, error);
    struct collect_request request = {job->options.format, job->options.summarise,
                                      is_pictured(job, point) ? &sketch_observer : NULL};
    struct method *method = model ? method_plan(model, request, error) : NULL;
    return method && model_check_factors(model, error) ? method : NULL;
}
