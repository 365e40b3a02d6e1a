/* The sections that say how to run: rng, method, stop and samples. */
#include "experiment/reader.h"

#include "base/limits.h"

#define RANGE(least, most, text) ((struct field_range){least, most, text})
#define COUNT_FROM(least) RANGE(least, (uint64_t)LIMIT_COUNT, #least " to 2^53")

#define SAMPLES_WITH_STOP UINT64_C(10000000000)

static const char *const method_names[EXPERIMENT_METHODS] = {
    [EXPERIMENT_MONTE_CARLO] = "monte_carlo",
    [EXPERIMENT_SOBOL] = "sobol",
    [EXPERIMENT_METROPOLIS] = "metropolis",
    [EXPERIMENT_GIBBS] = "gibbs",
};

const char *experiment_method_name(enum experiment_method method)
{
    return method_names[method];
}

bool experiment_runs_chains(enum experiment_method method)
{
    return method == EXPERIMENT_METROPOLIS || method == EXPERIMENT_GIBBS;
}

bool experiment_has_goal(const struct experiment *experiment)
{
    const struct estimate_goal *goal = &experiment->goal;
    return goal->relative_error > 0 || goal->absolute_error > 0 || goal->min_ess > 0;
}

static bool read_engine(const struct node *node, struct rng_settings *rng, struct error *error)
{
    double unused;
    if (!field_expect(node, NODE_TEXT, "engine", error))
        return false;
    if (field_is_number(node->text, &unused))
        return error_input(error, node->where,
                           "an engine has a name; for a seed, write rng: {seed: %.80s}",
                           node->text);
    rng->engine = rng_engine_find(node->text, error);
    return rng->engine || error_locate(error, node->where);
}

bool reader_take_rng(struct reader *reader, const struct node_entry *section)
{
    enum { ENGINE, SEED, A, C, M, KEYS };
    static const char *const keys[KEYS] = {"engine", "seed", "a", "c", "m"};
    struct rng_settings *rng = &reader->experiment->rng;
    struct error *error = reader->error;
    struct node_entry found[KEYS];
    if (!field_keys_or_first(section->value, FIELD_WORDS("rng", keys), found, error) ||
        (found[ENGINE].value && !read_engine(found[ENGINE].value, rng, error)))
        return false;
    for (size_t i = A; i <= M; i++)
        if (found[i].value && rng->engine != rng_engine_find("lcg", error))
            return error_input(error, found[i].key->where,
                               "'%s' belongs to the lcg engine; remove it, or write 'engine: lcg'",
                               keys[i]);
    if (!field_whole(&found[SEED], RANGE(0, INT64_MAX, "0 to 2^63-1"), &rng->seed, error) ||
        !field_whole(&found[A], RANGE(0, UINT64_MAX, "0 to 2^64-1"), &rng->a, error) ||
        !field_whole(&found[C], RANGE(0, UINT64_MAX, "0 to 2^64-1"), &rng->c, error) ||
        !field_whole(&found[M], RANGE(2, (__uint128_t)1 << 64, "2 to 2^64"), &rng->m, error))
        return false;

    reader->experiment->has_seed = found[SEED].value != NULL;
    struct rng_settings seeded = *rng;
    seeded.seed = found[SEED].value ? rng->seed : 1;
    return rng_check(&seeded, error) || error_locate(error, section->key->where);
}

bool reader_take_method(struct reader *reader, const struct node_entry *section)
{
    enum { NAME, REPLICATES, CHAINS, WARMUP, THIN, KEYS };
    static const char *const keys[KEYS] = {"name", "replicates", "chains", "warmup", "thin"};
    struct experiment *experiment = reader->experiment;
    struct error *error = reader->error;
    struct node_entry found[KEYS];
    size_t method = EXPERIMENT_MONTE_CARLO;
    if (!field_keys_or_first(section->value, FIELD_WORDS("method", keys), found, error) ||
        (found[NAME].value &&
         !field_choice(found[NAME].value, FIELD_WORDS("method", method_names), &method, error)))
        return false;
    experiment->method = (enum experiment_method)method;
    experiment->method_where = (found[NAME].value ? found[NAME].value : section->key)->where;
    experiment->has_warmup = found[WARMUP].value != NULL;

    for (size_t i = REPLICATES; i < KEYS; i++) {
        bool applies = i == REPLICATES ? method == EXPERIMENT_SOBOL
                                       : experiment_runs_chains(experiment->method);
        if (found[i].value && !applies)
            return error_input(error, found[i].key->where,
                               "'%s' is an option of %s, not of %s; remove it, or change the "
                               "method's name",
                               keys[i], i == REPLICATES ? "sobol" : "metropolis and gibbs",
                               method_names[method]);
    }
    return field_whole(&found[REPLICATES], COUNT_FROM(2), &experiment->replicates, error) &&
           field_whole(&found[CHAINS], COUNT_FROM(1), &experiment->chains, error) &&
           field_whole(&found[WARMUP], COUNT_FROM(0), &experiment->warmup, error) &&
           field_whole(&found[THIN], COUNT_FROM(1), &experiment->thin, error);
}

bool reader_take_stop(struct reader *reader, const struct node_entry *section)
{
    static const char *const keys[] = {"relative_error", "absolute_error", "min_ess",
                                       "max_seconds"};
    struct experiment *experiment = reader->experiment;
    double *values[] = {&experiment->goal.relative_error, &experiment->goal.absolute_error,
                        &experiment->goal.min_ess, &experiment->max_seconds};
    struct node_entry found[COUNT_OF(keys)];
    if (!field_keys(section->value, FIELD_WORDS("stop", keys), found, reader->error))
        return false;
    if (section->value->count == 0)
        return error_input(reader->error, section->key->where,
                           "'stop' is empty; give it a goal such as 'relative_error: 0.01', or "
                           "remove it");
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!field_positive(&found[i], values[i], reader->error))
            return false;
    experiment->has_stop = true;
    experiment->samples = SAMPLES_WITH_STOP;
    return true;
}

bool reader_take_samples(struct reader *reader, const struct node_entry *section)
{
    return field_whole(section, COUNT_FROM(1), &reader->experiment->samples, reader->error);
}
