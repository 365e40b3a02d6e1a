#include "law/plugin_law.h"

#include "law/angle.h"
#include "law/bulk.h"
#include "law/conditional/conditional.h"
#include "law/copula.h"
#include "simd/array.h"
#include "table/strips.h"

struct plugin_law {
    struct law law;
    const struct plugin_call *call;
    bool tabled; /* calls for many values go to a table */
};

/* Tables are built by each thread when it first needs them, so that a law which is never drawn
 * from in bulk, as in a chain or a very wide model, costs nothing. */
struct plugin_law_work {
    struct law_work work;
    struct plugin_work *plugin;
    bool tables_tried;
    struct strips *strips;
    struct bulk *bulk;
};

static struct law_work *start(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error)
{
    struct plugin_law_work *own = ARENA_NEW(arena, struct plugin_law_work, 1, error);
    if (!own)
        return NULL;
    own->work.law = law;
    own->plugin = plugin_start(((const struct plugin_law *)law)->call, capacity, arena, error);
    return own->plugin ? &own->work : NULL;
}

const struct plugin_call *law_as_plugin(const struct law *law)
{
    return law->slots.start == start ? ((const struct plugin_law *)law)->call : NULL;
}

static bool run(struct law_work *work, struct tile tile, const struct plugin_job *job,
                struct error *error)
{
    return plugin_run(((struct plugin_law_work *)work)->plugin, tile, job, error);
}

static bool build_tables(struct plugin_law_work *own, struct error *error)
{
    struct arena *arena = plugin_arena(own->plugin);
    struct plugin_law *direct = arena_copy(arena, own->work.law->element, 1, sizeof *direct, error);
    if (!direct)
        return false;
    direct->tabled = false;
    struct law_work *scalar = start(&direct->law, TILE_DRAWS, arena, error);
    if (!scalar)
        return false;
    const struct plugin_call *call = direct->call;
    struct strips_density density = {law_fixed_log_density, scalar, call->lower,
                                     call->instance.mode, call->upper};
    own->tables_tried = direct->law.constraint == LAW_INTEGER
                            ? bulk_build(scalar, &own->bulk, arena, error)
                            : strips_build(&density, &own->strips, arena, error);
    return own->tables_tried;
}

/* Depends on the call alone, and not on which calls this thread happened to get before. */
static bool repays_table(const struct law *law, size_t values)
{
    return ((const struct plugin_law *)law)->tabled && values >= STRIPS_BATCH;
}

static bool draw(struct law_work *work, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    struct plugin_law_work *own = (struct plugin_law_work *)work;
    size_t values = tile.n * shape_width(work->law->shape);
    if (repays_table(work->law, values)) {
        if (!own->tables_tried && !build_tables(own, error))
            return false;
        if (own->strips)
            return strips_draw(own->strips, stream, values, x, error);
        if (own->bulk)
            return bulk_draw(own->bulk, stream, values, x, error);
    }
    return plugin_draw(own->plugin, tile, stream, x, error);
}

static bool attempt_between(struct law_work *work, struct tile tile, const double *lower,
                            const double *upper, struct rng_stream *stream, double *x,
                            struct error *error)
{
    struct plugin_job job = {PLUGIN_ATTEMPT_BETWEEN, .in = {lower, upper}, .out = {x}, stream};
    return run(work, tile, &job, error);
}

static bool quantile(struct law_work *work, struct tile tile, enum variate_tail tail,
                     const double *p, double *x, struct error *error)
{
    struct plugin_law_work *own = (struct plugin_law_work *)work;
    size_t values = tile.n * shape_width(work->law->shape);
    if (work->law->constraint == LAW_INTEGER && repays_table(work->law, values)) {
        if (!own->tables_tried && !build_tables(own, error))
            return false;
        if (own->bulk)
            return bulk_quantile(own->bulk, tile_like(tile, values, NULL), tail, p, x, error);
    }
    return run(work, tile, &(struct plugin_job){PLUGIN_QUANTILE, tail, {p}, .out = {x}}, error);
}

static bool log_density(struct law_work *work, struct tile tile, const double *x, double *out,
                        struct error *error)
{
    return run(work, tile, &(struct plugin_job){PLUGIN_LOG_DENSITY, .in = {x}, {out}}, error);
}

static bool log_likelihood(struct law_work *work, struct tile tile, const double *data,
                           struct row_range factors, double *out, struct error *error)
{
    return plugin_log_likelihood(((struct plugin_law_work *)work)->plugin, tile, data, factors, out,
                                 error);
}

static bool support(struct law_work *work, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    const struct plugin_call *call = ((const struct plugin_law *)work->law)->call;
    if (!call->bounds_to_call) {
        array_fill(tile.n * shape_width(call->shape), call->lower, lower);
        array_fill(tile.n * shape_width(call->shape), call->upper, upper);
        return true;
    }
    return run(work, tile, &(struct plugin_job){PLUGIN_SUPPORT, .out = {lower, upper}}, error);
}

static bool log_tail(struct law_work *work, struct tile tile, enum variate_tail tail,
                     const double *x, double *out, struct error *error)
{
    return run(work, tile, &(struct plugin_job){PLUGIN_LOG_TAIL, tail, {x}, .out = {out}}, error);
}

static bool from_uniforms(struct law_work *work, struct tile tile, const double *u, double *x,
                          struct error *error)
{
    return run(work, tile, &(struct plugin_job){PLUGIN_FROM_UNIFORMS, .in = {u}, {x}}, error);
}

/* Such a law can still be truncated, so it is refused only when a sampler wants its draws. */
static const struct law *refuse_drawing(const struct law *law, struct arena *arena,
                                        struct error *error)
{
    (void)arena;
    *error = *((const struct plugin_law *)law)->call->undrawable;
    return NULL;
}

static struct law_slots slots_of(const struct plugin_call *call, enum law_spread spread)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    bool has_density = plugin_has_density(declared) && call->instance.constraint != VARIATE_ATOMS &&
                       spread != LAW_SPREAD_ZERO;
    /* An angle's call may have been made periodic, which binding it again would undo. */
    bool is_plain_scalar = !plugin_is_joint(declared) && !(declared->flags & VARIATE_ANGLE);
    return (struct law_slots){
        .start = start,
        .draw = plugin_has_draw(declared) && !call->undrawable ? draw : NULL,
        .attempt_between = declared->attempt_between ? attempt_between : NULL,
        .log_density = has_density ? log_density : NULL,
        .log_likelihood = has_density ? log_likelihood : NULL,
        .support = support,
        .log_tail = declared->log_tail ? log_tail : NULL,
        .quantile = declared->quantile ? quantile : NULL,
        .from_uniforms = declared->from_uniforms ? from_uniforms : NULL,
        .for_drawing = call->undrawable ? refuse_drawing : NULL,
        .smooth_log_density = plugin_law_is_smooth(call) ? plugin_smooth_log_density : NULL,
        .smooth_end = plugin_smooth_end,
        .of_elements = is_plain_scalar ? plugin_law_of_elements : NULL,
    };
}

static enum law_spread spread_of(const struct plugin_call *call)
{
    if (call->spread.variation & BY_DRAW)
        return LAW_SPREAD_VARIES;
    return call->spread.points > 0 ? LAW_SPREAD_ZERO : LAW_SPREAD_POSITIVE;
}

/* How many parameters enclose the draws, if they are all one and the same varying value; else 0. */
static size_t count_coinciding(const struct plugin_call *call, struct formula_list arguments)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    const struct formula *common = NULL;
    size_t count = 0;
    for (size_t k = 0; k < declared->parameter_count; k++) {
        const struct binding *column = &call->columns[k];
        if (!column->used || !(declared->parameters[k].flags & VARIATE_ENCLOSES))
            continue;
        bool is_one_value = column->number || column->source.width == 1;
        if (column->source.values || !is_one_value || column->source.index >= arguments.count ||
            (common && common != arguments.items[column->source.index]))
            return 0;
        common = arguments.items[column->source.index];
        count++;
    }
    return count;
}

static struct plugin_law *law_of(const struct plugin_call *call, struct formula_list arguments,
                                 struct arena *arena, struct error *error)
{
    static const enum law_constraint constraints[] = {
        [VARIATE_INTERVAL] = LAW_INTERVAL,
        [VARIATE_INTEGER] = LAW_INTEGER,
        [VARIATE_SIMPLEX] = LAW_SIMPLEX,
        [VARIATE_ATOMS] = LAW_INTERVAL,
    };
    const struct variate_plugin *declared = &call->plugin->declared;
    const struct variate_instance *instance = &call->instance;
    bool has_mode = call->variation == CONSTANT && !isnan(instance->mode);
    bool only_mode = has_mode && instance->point_count == 0;
    size_t coinciding = count_coinciding(call, arguments);
    struct law law = {
        .name = declared->name,
        .where = call->where,
        .shape = call->shape,
        .constraint = constraints[instance->constraint],
        .arguments = arguments,
        .spread = spread_of(call),
        .copies = coinciding == 1,
        .determined = coinciding > 1 || call->spread.points > 0,
        .constant = call->spread.points == call->elements && arguments.count == 0,
        .circular = (declared->flags & VARIATE_ANGLE) && !plugin_is_joint(declared),
        .elementwise = !plugin_is_joint(declared),
        .normalised = declared->flags & VARIATE_NORMALISED,
        .flat = declared->flags & VARIATE_FLAT,
        .unimodal = (declared->flags & VARIATE_UNIMODAL) || has_mode,
        .smooth = declared->flags & VARIATE_SMOOTH,
        .spike_free = call->plugin->bundled || has_mode ||
                      (declared->flags & (VARIATE_FLAT | VARIATE_UNIMODAL | VARIATE_SMOOTH)),
        .slow_quantile = declared->flags & VARIATE_SLOW_QUANTILE,
        .signed_tails = declared->flags & VARIATE_SIGNED_TAILS,
        .support_varies = call->bounds & BY_DRAW,
        .point_count = only_mode ? 1 : instance->point_count,
        .points = only_mode ? &instance->mode : instance->points,
        .log_normalizer = NAN,
        .u_error = NAN,
    };
    law.has_angle = law.circular;
    law.slots = slots_of(call, law.spread);
    bool tabled = (declared->flags & VARIATE_TABLED) && call->variation == CONSTANT &&
                  !law.constant && !call->undrawable && (has_mode || law.constraint == LAW_INTEGER);
    return arena_copy(arena, &(struct plugin_law){law, call, tabled}, 1, sizeof(struct plugin_law),
                      error);
}

static bool add_element(struct plugin_law *own, struct arena *arena, struct error *error)
{
    if (!own->law.elementwise || (own->call->variation & BY_ELEMENT))
        return true;
    struct plugin_law *element = own;
    if (own->law.shape.rank > 0) {
        const struct plugin_call *call = plugin_call_element(own->call, arena, error);
        element = call ? law_of(call, own->law.arguments, arena, error) : NULL;
    }
    if (!element)
        return false;
    element->law.element = &element->law;
    own->law.element = &element->law;
    return true;
}

static bool list_whole_arguments(struct plugin_law *own, struct arena *arena, struct error *error)
{
    if (law_is_fixed(&own->law)) /* a self-test supplies its arguments without formulas */
        return true;
    for (size_t k = 0; k < own->call->plugin->declared.parameter_count; k++) {
        const struct binding *column = &own->call->columns[k];
        if (!column->number && column->variation == BY_DRAW &&
            !formula_list_add(&own->law.whole_arguments,
                              own->law.arguments.items[column->source.index], arena, error))
            return false;
    }
    return true;
}

const struct law *plugin_law_of(const struct plugin_call *call, struct formula_list varying,
                                struct arena *arena, struct error *error)
{
    struct plugin_law *own = law_of(call, varying, arena, error);
    bool built = own && list_whole_arguments(own, arena, error) && add_element(own, arena, error);
    return built ? &own->law : NULL;
}

const struct plugin_call *plugin_bind_syntax(const struct law_request *request,
                                             const struct plugin *plugin, const struct syntax *call,
                                             struct formula_list *varying, struct error *error)
{
    struct arena *arena = request->arena;
    struct plugin_argument *arguments =
        ARENA_NEW(arena, struct plugin_argument, call->count, error);
    if (!arguments)
        return NULL;
    for (size_t i = 0; i < call->count; i++) {
        const struct syntax *syntax = &call->children[i];
        const struct formula *formula = formula_lower(request->scope, syntax, error);
        if (!formula)
            return NULL;
        arguments[i] = (struct plugin_argument){syntax->label, syntax->where,
                                                formula_shape(formula), formula_values(formula)};
        if (!arguments[i].values && !formula_list_add(varying, formula, arena, error))
            return NULL;
    }
    struct plugin_request binding = {plugin, call->where, call->count, arguments, request->size};
    return plugin_bind(&binding, arena, error);
}

const struct law *plugin_law_build(const struct law_request *request, const struct plugin *plugin,
                                   const struct syntax *call, struct error *error)
{
    struct formula_list varying = {0};
    const struct plugin_call *bound = plugin_bind_syntax(request, plugin, call, &varying, error);
    const struct law *law = bound ? plugin_law_of(bound, varying, request->arena, error) : NULL;
    law = law ? conditional_of_plugin(request, law, bound, error) : NULL;
    if (!law)
        return NULL;
    if (plugin->declared.flags & VARIATE_COPULA_OF_SCORES)
        return copula_of_scores(law, request->arena, error);
    if (law->circular)
        return angle_law(request, law, bound, error);
    return law_is_conditional(law) ? law : law_in_logs(request, law, bound, error);
}
