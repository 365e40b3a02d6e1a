/* The sections that say how to run: rng, method, stop and samples. */
#include "experiment/reader.h"

#include "base/limits.h"

#define RANGE(least, most, text) ((struct field_range){least, most, text})
#define COUNT_FROM(least) RANGE(least, (uint64_t)LIMIT_COUNT, #least " to 2^53")

#define SAMPLES_WITH_STOP UINT64_C(10000000000)

enum method_key { NAME, REPLICATES, CHAINS, WARMUP, THIN, METHOD_KEYS };

static const char *const method_keys[METHOD_KEYS] = {"name", "replicates", "chains", "warmup",
                                                     "thin"};

enum { CHAIN_OPTIONS = 1 << CHAINS | 1 << WARMUP | 1 << THIN };

const struct experiment_method experiment_methods[] = {
    {.name = "monte_carlo"},
    {"sobol", 1 << REPLICATES, .from_cube = true},
    {"latin_hypercube", 1 << REPLICATES, .from_cube = true},
    {"adaptive", 1 << REPLICATES, .from_cube = true, .adapts = true},
    {"metropolis", CHAIN_OPTIONS, .runs_chains = true, .joins_densities = true},
    {"gibbs", CHAIN_OPTIONS, .runs_chains = true, .draws_conditionals = true},
};

bool experiment_has_goal(const struct experiment *experiment)
{
    const struct estimate_goal *goal = &experiment->goal;
    return goal->relative_error > 0 || goal->absolute_error > 0 || goal->min_ess > 0;
}

void experiment_name_engine(struct experiment *experiment, struct experiment_text name)
{
    struct error unused;
    const struct rng_engine *built_in = rng_engine_find(name.text, &unused);
    experiment->engine = name;
    experiment->rng.engine = built_in ? built_in : experiment->rng.engine;
}

static bool read_engine(const struct node *node, struct experiment *experiment, struct error *error)
{
    double unused;
    if (!field_expect(node, NODE_TEXT, "engine", error))
        return false;
    if (field_is_number(node->text, &unused))
        return error_input(error, node->where,
                           "an engine has a name; for a seed, write rng: {seed: %.80s}",
                           node->text);
    experiment_name_engine(experiment, (struct experiment_text){node->text, node->where});
    return true;
}

bool reader_take_rng(struct reader *reader, const struct node_entry *section)
{
    enum { ENGINE, SEED, A, C, M, KEYS };
    static const char *const keys[KEYS] = {"engine", "seed", "a", "c", "m"};
    struct rng_settings *rng = &reader->experiment->rng;
    struct error *error = reader->error;
    struct node_entry found[KEYS];
    if (!field_keys_or_first(section->value, FIELD_WORDS("rng", keys), found, error) ||
        (found[ENGINE].value && !read_engine(found[ENGINE].value, reader->experiment, error)))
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

static bool read_method_name(const struct node *node, struct experiment *experiment,
                             struct error *error)
{
    const char *names[COUNT_OF(experiment_methods)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = experiment_methods[i].name;
    size_t index = 0;
    if (!field_choice(node, FIELD_WORDS("method", names), &index, error))
        return false;
    experiment->method = &experiment_methods[index];
    return true;
}

static bool refuse_option(const struct experiment_method *method, enum method_key key,
                          struct position where, struct error *error)
{
    error_input(error, where, "'%s' is an option", method_keys[key]);
    const char *before = "of";
    for (size_t i = 0; i < COUNT_OF(experiment_methods); i++) {
        if (experiment_methods[i].options >> key & 1) {
            error_append(error, " %s %s", before, experiment_methods[i].name);
            before = "and";
        }
    }
    error_append(error, ", not of %s; remove it, or change the method's name", method->name);
    return false;
}

bool reader_take_method(struct reader *reader, const struct node_entry *section)
{
    struct experiment *experiment = reader->experiment;
    struct error *error = reader->error;
    struct node_entry found[METHOD_KEYS];
    if (!field_keys_or_first(section->value, FIELD_WORDS("method", method_keys), found, error) ||
        (found[NAME].value && !read_method_name(found[NAME].value, experiment, error)))
        return false;
    experiment->method_where = (found[NAME].value ? found[NAME].value : section->key)->where;
    experiment->has_warmup = found[WARMUP].value != NULL;

    for (enum method_key key = REPLICATES; key < METHOD_KEYS; key++)
        if (found[key].value && !(experiment->method->options >> key & 1))
            return refuse_option(experiment->method, key, found[key].key->where, error);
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
