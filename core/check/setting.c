#include "check/setting.h"

#include "base/number.h"
#include "formula/lower.h"
#include "plugin/call.h"
#include "simd/array.h"

enum { SIZE_IF_FREE = 3, MOST_WIDTH = 1000 };

const struct plugin_call *setting_bind(const struct setting *setting, uint32_t varying,
                                       struct arena *arena, struct error *error)
{
    const struct variate_plugin *declared = &setting->plugin->declared;
    struct plugin_argument arguments[VARIATE_MOST_PARAMETERS];
    struct plugin_request request = {
        .plugin = setting->plugin, .arguments = arguments, .size = setting->size};
    for (size_t k = 0; k < declared->parameter_count; k++) {
        const struct plugin_argument *given = &setting->arguments[k];
        if (given->values)
            arguments[request.count++] =
                (struct plugin_argument){declared->parameters[k].name, NOWHERE, given->shape,
                                         varying >> k & 1 ? NULL : given->values};
    }
    return plugin_bind(&request, arena, error);
}

static const struct plugin_call *bind_and_measure(struct setting *setting, struct arena *arena,
                                                  struct error *error)
{
    bool joint = plugin_is_joint(&setting->plugin->declared);
    /* A copula may take two elements unless it is told, and more put more of it to the test. */
    setting->size = is_copula(&setting->plugin->declared) ? SIZE_IF_FREE : 0;
    const struct plugin_call *call = setting_bind(setting, 0, arena, error);
    if (!call && joint) {
        setting->size = setting->size > 0 ? 0 : SIZE_IF_FREE;
        call = setting_bind(setting, 0, arena, error);
    }
    if (!call)
        return NULL;
    setting->width = shape_width(call->shape);
    if (setting->width <= (joint ? MOST_WIDTH : 1))
        return call;
    if (joint)
        error_input(error, NOWHERE, "a check takes at most %d elements", MOST_WIDTH);
    else
        error_input(error, NOWHERE, "give a number for each parameter that is one, not a vector");
    return NULL;
}

/* A plugin may also refuse from within a slot, and a function by giving NaN. */
static bool survives_use(const struct plugin_call *call, struct rng_stream *stream,
                         struct arena *arena, struct error *error)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    size_t width = shape_width(call->shape);
    struct plugin_work *work = plugin_start(call, 1, arena, error);
    double *out = ARENA_NEW(arena, double, width, error);
    if (!work || !out)
        return false;
    struct tile tile = tile_of(1, NULL);
    plugin_blame_input(work);
    if (declared->kind == VARIATE_FUNCTION) {
        array_fill(width, NAN, out);
        return plugin_evaluate(work, tile, out, error) &&
               (array_find_nan(width, out) == width ||
                error_input(error, NOWHERE, "its value is NaN"));
    }
    if (!plugin_has_draw(declared))
        return true;
    return plugin_draw(work, tile, stream, out, error) || error->kind != ERROR_INPUT;
}

bool setting_try(struct setting *setting, struct rng_stream *stream, struct error *error)
{
    struct arena arena = {0};
    const struct plugin_call *call = bind_and_measure(setting, &arena, error);
    bool taken = call && survives_use(call, stream, &arena, error);
    arena_free(&arena);
    return taken;
}

static bool know_no_name(void *context, const struct syntax *name, const struct formula **found,
                         struct error *error)
{
    (void)context;
    (void)name;
    (void)error;
    *found = NULL;
    return true;
}

static struct plugin_argument *read_arguments(const struct syntax *call, struct arena *arena,
                                              struct error *error)
{
    struct formula_scope scope = {formula_graph_new(arena, error), .name = know_no_name};
    struct plugin_argument *arguments =
        scope.graph ? ARENA_NEW(arena, struct plugin_argument, call->count, error) : NULL;
    for (size_t i = 0; arguments && i < call->count; i++) {
        const struct formula *formula = formula_lower(&scope, &call->children[i], error);
        if (!formula)
            return NULL;
        arguments[i] = (struct plugin_argument){call->children[i].label, NOWHERE,
                                                formula_shape(formula), formula_values(formula)};
    }
    return arguments;
}

bool setting_read(const struct plugin *plugin, const char *call, struct setting *setting,
                  struct arena *arena, struct error *error)
{
    const struct variate_plugin *declared = &plugin->declared;
    const struct syntax *syntax = syntax_parse(call, (struct position){1, 1}, arena, error);
    if (!syntax)
        return false;
    if (syntax->kind != SYNTAX_CALL || !plugin_same_name(syntax->name, declared->name))
        return error_input(error, NOWHERE, "'%s' is not a call of this plugin, which is %s", call,
                           plugin_form(declared).text);
    struct plugin_request request = {.plugin = plugin,
                                     .count = syntax->count,
                                     .arguments = read_arguments(syntax, arena, error)};
    struct match match;
    if (!request.arguments || !plugin_match(&request, &match, error))
        return false;

    *setting = (struct setting){.plugin = plugin};
    for (size_t k = 0; k < declared->parameter_count; k++)
        if (match.given[k])
            setting->arguments[k] = *match.given[k];
        else if (parameter_in_form(declared, k, match.form))
            setting->arguments[k] = (struct plugin_argument){
                .shape = SHAPE_SCALAR, .values = &declared->parameters[k].fallback};
    return bind_and_measure(setting, arena, error) != NULL;
}

static const char *append_value(const char *text, const struct plugin_argument *argument,
                                struct arena *arena, struct error *error)
{
    struct shape shape = argument->shape;
    int rank = (int)shape.rank;
    for (size_t j = 0; text && j < shape_width(shape); j++) {
        bool new_row = rank == 2 && j % shape.columns == 0;
        const char *before = j == 0 ? &"[["[2 - rank] : new_row ? "], [" : ", ";
        text = arena_format(arena, error, "%s%s%s", text, before,
                            number_format(argument->values[j]).text);
    }
    return text ? arena_format(arena, error, "%s%.*s", text, rank, "]]") : NULL;
}

const char *setting_text(const struct setting *setting, struct arena *arena, struct error *error)
{
    const struct variate_plugin *declared = &setting->plugin->declared;
    const char *text = "";
    for (size_t k = 0; text && k < declared->parameter_count; k++) {
        if (!setting->arguments[k].values)
            continue;
        text = arena_format(arena, error, "%s%s%s=", text, *text ? ", " : "",
                            declared->parameters[k].name);
        text = append_value(text, &setting->arguments[k], arena, error);
    }
    return text ? arena_format(arena, error, "%s(%s)", declared->name, text) : NULL;
}
