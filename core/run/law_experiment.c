#include "run/law_experiment.h"

struct experiment *law_experiment(const char *law, const char *const *plugins, size_t plugin_count,
                                  struct arena *arena, struct error *error)
{
    const struct position start = {1, 1};
    struct experiment *experiment = ARENA_NEW(arena, struct experiment, 1, error);
    struct experiment_variable *x = ARENA_NEW(arena, struct experiment_variable, 1, error);
    struct experiment_text *paths = ARENA_NEW(arena, struct experiment_text, plugin_count, error);
    const char **inputs = arena_copy(arena, plugins, plugin_count, sizeof *plugins, error);
    const char *text = arena_format(arena, error, "%s", law);
    if (!experiment || !x || !paths || !inputs || !text)
        return NULL;

    *x = (struct experiment_variable){.name = {"x", start},
                                      .target = syntax_parse(text, start, arena, error)};
    if (!x->target)
        return NULL;
    if (x->target->kind != SYNTAX_CALL || formula_is_builtin(x->target->name)) {
        error_input(error, start, "'%s' is not a law; write a call, such as normal(0, 1)", law);
        return NULL;
    }
    for (size_t i = 0; i < plugin_count; i++)
        paths[i].text = plugins[i];
    *experiment = (struct experiment){.input_count = plugin_count,
                                      .inputs = inputs,
                                      .plugin_count = plugin_count,
                                      .plugins = paths,
                                      .rng = rng_defaults(),
                                      .method = experiment_methods,
                                      .variable_count = 1,
                                      .variables = x};
    return experiment;
}
