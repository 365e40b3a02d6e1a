/* A plugin's law whose density takes its probabilities and rates as logarithms, which are taken
 * through the formulas that give them. So 1 / (1 + exp(-x)) never rounds to 0 or 1 on its way. */
#include "law/plugin_law.h"

#include "formula/logarithm.h"
#include "law/smooth.h"
#include "plugin/in_logs.h"

/* -- One law for the density, and another for the rest ----------------------------------------- */

/* Its arguments are those of the plain law, then those of the density. */
struct joined {
    struct law law;
    const struct law *plain;
    const struct law *density;
};

struct joined_work {
    struct law_work work;
    struct law_work *plain;
    struct law_work *density;
};

static struct law_work *start(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error)
{
    const struct joined *joined = (const struct joined *)law;
    struct joined_work work = {{law},
                               law_start(joined->plain, capacity, arena, error),
                               law_start(joined->density, capacity, arena, error)};
    return work.plain && work.density ? arena_copy(arena, &work, 1, sizeof work, error) : NULL;
}

static struct law_work *plain_of(struct law_work *work)
{
    return ((struct joined_work *)work)->plain;
}

static struct law_work *density_of(struct law_work *work)
{
    return ((struct joined_work *)work)->density;
}

static struct tile density_tile(struct law_work *work, struct tile tile)
{
    return tile_from(tile, plain_of(work)->law->arguments.count);
}

static bool log_density(struct law_work *work, struct tile tile, const double *x, double *out,
                        struct error *error)
{
    struct law_work *density = density_of(work);
    return density->law->slots.log_density(density, density_tile(work, tile), x, out, error);
}

static bool log_likelihood(struct law_work *work, struct tile tile, const double *data,
                           struct row_range factors, double *out, struct error *error)
{
    struct law_work *density = density_of(work);
    return density->law->slots.log_likelihood(density, density_tile(work, tile), data, factors, out,
                                              error);
}

static bool support(struct law_work *work, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    struct law_work *density = density_of(work);
    return density->law->slots.support(density, density_tile(work, tile), lower, upper, error);
}

static bool draw(struct law_work *work, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    return plain_of(work)->law->slots.draw(plain_of(work), tile, stream, x, error);
}

static bool attempt_between(struct law_work *work, struct tile tile, const double *lower,
                            const double *upper, struct rng_stream *stream, double *x,
                            struct error *error)
{
    struct law_work *plain = plain_of(work);
    return plain->law->slots.attempt_between(plain, tile, lower, upper, stream, x, error);
}

static bool log_tail(struct law_work *work, struct tile tile, enum variate_tail tail,
                     const double *x, double *out, struct error *error)
{
    return plain_of(work)->law->slots.log_tail(plain_of(work), tile, tail, x, out, error);
}

static bool quantile(struct law_work *work, struct tile tile, enum variate_tail tail,
                     const double *p, double *x, struct error *error)
{
    return plain_of(work)->law->slots.quantile(plain_of(work), tile, tail, p, x, error);
}

static bool from_uniforms(struct law_work *work, struct tile tile, const double *u, double *x,
                          struct error *error)
{
    return plain_of(work)->law->slots.from_uniforms(plain_of(work), tile, u, x, error);
}

/* The plain law's own says why it cannot be drawn from. */
static const struct law *for_drawing(const struct law *law, struct arena *arena,
                                     struct error *error)
{
    return law_for_drawing(((const struct joined *)law)->plain, arena, error);
}

static struct law_node plain_node(struct law_node node)
{
    return law_node_part(node, ((const struct joined *)node.law)->plain, 0);
}

static const struct formula *smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    return law_node_smooth_log_density(plain_node(node), x, error);
}

static const struct formula *smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error)
{
    return law_node_smooth_end(plain_node(node), end, error);
}

static const struct law *join(const struct law *plain, const struct law *density,
                              struct arena *arena, struct error *error);

static const struct law *of_elements(struct law_node node, const struct formula *picks,
                                     struct error *error)
{
    const struct joined *joined = (const struct joined *)node.law;
    struct law_node logs = law_node_part(node, joined->density, joined->plain->arguments.count);
    const struct law *plain = plugin_law_of_elements(plain_node(node), picks, error);
    const struct law *density = plain ? plugin_law_of_elements(logs, picks, error) : NULL;
    return density ? join(plain, density, node.arena, error) : NULL;
}

static struct law_slots slots_of(const struct law_slots *plain)
{
    return (struct law_slots){
        .start = start,
        .draw = plain->draw ? draw : NULL,
        .attempt_between = plain->attempt_between ? attempt_between : NULL,
        .log_density = log_density,
        .log_likelihood = log_likelihood,
        .support = support,
        .log_tail = plain->log_tail ? log_tail : NULL,
        .quantile = plain->quantile ? quantile : NULL,
        .from_uniforms = plain->from_uniforms ? from_uniforms : NULL,
        .for_drawing = plain->for_drawing ? for_drawing : NULL,
        .smooth_log_density = smooth_log_density,
        .smooth_end = smooth_end,
        .of_elements = plain->of_elements ? of_elements : NULL,
    };
}

static bool concatenate(struct formula_list *list, struct formula_list more, struct arena *arena,
                        struct error *error)
{
    struct formula_list first = *list;
    *list = (struct formula_list){0};
    return formula_list_extend(list, first, arena, error) &&
           formula_list_extend(list, more, arena, error);
}

static const struct law *join(const struct law *plain, const struct law *density,
                              struct arena *arena, struct error *error)
{
    struct joined *joined = ARENA_NEW(arena, struct joined, 1, error);
    if (!joined)
        return NULL;
    *joined = (struct joined){*plain, plain, density};
    struct law *law = &joined->law;
    law->slots = slots_of(&plain->slots);
    if (!concatenate(&law->arguments, density->arguments, arena, error) ||
        !concatenate(&law->whole_arguments, density->whole_arguments, arena, error))
        return NULL;
    if (!plain->element)
        return law;
    law->element =
        plain->element == plain ? law : join(plain->element, density->element, arena, error);
    return law->element ? law : NULL;
}

/* -- The density's arguments ------------------------------------------------------------------- */

struct log_arguments {
    struct plugin_argument columns[VARIATE_MOST_PARAMETERS];
    struct formula_list varying;
    bool gains;
};

static bool add_argument(const struct law_request *request, const struct law *plain,
                         const struct plugin_in_logs *in_logs, size_t column,
                         struct log_arguments *arguments, struct error *error)
{
    struct formula_graph *graph = request->scope->graph;
    struct plugin_argument *argument = &arguments->columns[column];
    *argument = plugin_in_logs_source(in_logs, column);
    if (!argument->label)
        return true;
    size_t index = in_logs->call->columns[in_logs->sources[column].parameter].source.index;
    const struct formula *formula =
        argument->values ? formula_constant(graph, argument->shape, argument->values, error)
                         : plain->arguments.items[index];
    enum column_form form = in_logs->sources[column].form;
    if (form != AS_GIVEN)
        formula =
            formula_log_parameter(graph, formula, form == AS_LOG_COMPLEMENT,
                                  argument->values ? &(bool){false} : &arguments->gains, error);
    if (!formula)
        return false;
    argument->values = formula_values(formula);
    return argument->values ||
           formula_list_add(&arguments->varying, formula, request->arena, error);
}

const struct law *law_in_logs(const struct law_request *request, const struct law *plain,
                              const struct plugin_call *call, struct error *error)
{
    if (!request->for_density || !plugin_takes_logs(call) || !plain->slots.log_density ||
        law_is_fixed(plain))
        return plain;
    const struct plugin_in_logs *in_logs = plugin_in_logs(call, request->arena, error);
    if (!in_logs)
        return NULL;
    struct log_arguments arguments = {0};
    for (size_t k = 0; k < in_logs->plugin.declared.parameter_count; k++)
        if (!add_argument(request, plain, in_logs, k, &arguments, error))
            return NULL;
    if (!arguments.gains)
        return plain;
    const struct plugin_call *bound =
        plugin_in_logs_bind(in_logs, arguments.columns, request->arena, error);
    const struct law *density =
        bound ? plugin_law_of(bound, arguments.varying, request->arena, error) : NULL;
    bool only_weighs = request->for_data && !request->for_tails;
    return density && !only_weighs ? join(plain, density, request->arena, error) : density;
}
