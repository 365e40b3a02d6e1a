/* Tells whether two processes run the same job: before and after a checkpoint, or on two ranks. */
#include "run/job.h"

#include "base/hash.h"
#include "base/limits.h"
#include "base/names.h"
#include "experiment/contents.h"
#include "law/build.h"
#include "plugin/registry.h"

#include <string.h>
#include <sys/stat.h>

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash;
}

static uint64_t hash_word(uint64_t hash, uint64_t word)
{
    return hash_bytes(hash, &word, sizeof word);
}

static bool hash_file(uint64_t *hash, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_input(
            error, NOWHERE,
            "a run with a checkpoint or several ranks must be able to read %s again; "
            "save it as a file",
            path);
    struct arena arena = {0};
    struct contents contents;
    bool read = contents_read(path, LIMIT_DATA_BYTES, &contents, &arena, error);
    if (read)
        *hash = hash_bytes(*hash, contents.bytes, contents.size);
    arena_free(&arena);
    return read;
}

/* A plugin that cannot be loaded is left for the plan to report. */
static void load_called_plugins(struct plugin_registry *plugins, const struct syntax *syntax)
{
    struct error unused;
    bool is_law;
    if (syntax && syntax->kind == SYNTAX_CALL && !formula_is_reserved(syntax->name))
        law_is_call(plugins, syntax, &is_law, &unused);
    for (size_t i = 0; syntax && i < syntax->count; i++)
        load_called_plugins(plugins, &syntax->children[i]);
}

/* The same for formulas that are kept as text until the plan. */
static void load_plugins_in_texts(struct plugin_registry *plugins, size_t count,
                                  const struct experiment_text *texts)
{
    struct arena arena = {0};
    struct error unused;
    for (size_t i = 0; i < count; i++)
        load_called_plugins(plugins, syntax_parse(texts[i].text, texts[i].where, &arena, &unused));
    arena_free(&arena);
}

/* Those that the experiment calls by name. The bundled ones are left out, so that a later version
 * can resume. */
static bool hash_added_plugins(const struct job *job, uint64_t *hash, struct error *error)
{
    const struct experiment *experiment = &job->experiment;
    for (size_t i = 0; i < experiment->constant_count; i++)
        load_called_plugins(job->plugins, experiment->constants[i].value);
    for (size_t i = 0; i < experiment->estimate_count; i++)
        load_called_plugins(job->plugins, experiment->estimates[i].value);
    load_called_plugins(job->plugins, experiment->where);
    if (experiment->output.text)
        load_plugins_in_texts(job->plugins, experiment->column_count, experiment->columns);
    load_plugins_in_texts(job->plugins, experiment->kept_count, experiment->kept);
    for (size_t i = 0; i < experiment->variable_count; i++) {
        const struct experiment_variable *variable = &experiment->variables[i];
        const struct syntax *parts[] = {variable->target, variable->size,     variable->proposal,
                                        variable->k,      variable->observed, variable->init};
        for (size_t j = 0; j < COUNT_OF(parts); j++)
            load_called_plugins(job->plugins, parts[j]);
    }
    for (size_t i = 0; plugin_name_at(job->plugins, i); i++) {
        const char *path = plugin_added_file_at(job->plugins, i);
        uint64_t own = HASH_START;
        if (path && !hash_file(&own, path, error))
            return false;
        *hash += path ? own : 0; /* a sum, since the names come in no order */
    }
    return true;
}

/* Format 1 hashed a file once for each constant that named it. */
static bool hash_inputs(const struct experiment *experiment, uint64_t format, uint64_t *hash,
                        struct error *error)
{
    struct arena arena = {0};
    struct names seen = {0};
    bool hashed = true;
    for (size_t i = 0; hashed && i < experiment->input_count; i++) {
        const char *path = experiment->inputs[i];
        size_t unused;
        if (format == 1 || !names_find(&seen, path, &unused))
            hashed = hash_file(hash, path, error) && names_put(&seen, path, i, &arena, error);
    }
    arena_free(&arena);
    return hashed;
}

/* Of a function, only what is declared: its code is for the checkpoint's witness to test. */
static uint64_t hash_memory(uint64_t hash, const struct run_options *options)
{
    const struct experiment_overrides *overrides = &options->overrides;
    for (size_t i = 0; i < overrides->array_count; i++) {
        const struct experiment_array *array = &overrides->arrays[i];
        hash = hash_word(hash_text(hash, array->name), array->shape.rank);
        hash = hash_word(hash_word(hash, array->shape.rows), array->shape.columns);
        hash = hash_bytes(hash, array->values, shape_width(array->shape) * sizeof(double));
    }
    for (size_t i = 0; i < options->function_count; i++) {
        const variate_function *function = &options->functions[i];
        hash = hash_text(hash, function->name);
        hash = hash_word(hash_word(hash, function->rows), function->columns);
        hash = hash_word(hash_word(hash, function->elementwise), function->noisy);
    }
    for (size_t i = 0; i < overrides->kept_count; i++)
        hash = hash_text(hash_text(hash, "keep"), overrides->kept[i]);
    return hash;
}

bool fingerprint_job(const struct job *job, uint64_t format, uint64_t *hash, struct error *error)
{
    const struct experiment_overrides *overrides = &job->options.overrides;
    *hash = hash_bytes(HASH_START, &job->options.summarise, sizeof job->options.summarise);
    *hash = hash_text(*hash, job->options.report ? "with pictures" : NULL);
    *hash = hash_text(*hash, job->options.identity);
    *hash = hash_text(*hash, overrides->output);
    for (size_t i = 0; i < overrides->count; i++)
        *hash = hash_text(*hash, overrides->settings[i]);
    *hash = hash_memory(*hash, &job->options);
    return hash_inputs(&job->experiment, format, hash, error) &&
           hash_added_plugins(job, hash, error);
}
