#include "model/draws.h"

#include "base/number.h"
#include "formula/call.h"
#include "law/mapper.h"
#include "law/tabled.h"
#include "sampler/importance.h"
#include "simd/array.h"

#include <math.h>

/* The run that a proposal must serve under `stop`; see draws_least_for_weights for shorter ones. */
enum { EARLY_STOP = 65536 };

static bool read_k(const struct model *model, const struct syntax *syntax, double *k,
                   struct error *error)
{
    if (!formula_lower_number(&model->scope, syntax, "k", k, error))
        return false;
    return (*k > 0 && isfinite(*k)) ||
           error_input(error, syntax->where,
                       "k is %s, but must be positive and finite; leave it out to have it found",
                       number_format(*k).text);
}

struct sampler *draws_sampler(const struct model *model, const struct model_variable *variable,
                              bool from_uniforms, struct error *error)
{
    const struct experiment_variable *source = variable->source;
    struct sampler_request request = {
        .variable = variable->name,
        .where = source->target->where,
        .kind = source->sampler,
        .target = variable->law,
        .k = NAN,
        .samples = model->experiment->has_stop ? EARLY_STOP : (double)model->experiment->samples,
        .from_uniforms = from_uniforms};
    if (source->k && !read_k(model, source->k, &request.k, error))
        return NULL;
    if (source->proposal) {
        struct shape shape = variable->law->shape;
        size_t size = shape.rank == 1 ? shape.rows : 0;
        request.proposal = model_law(model, variable, source->proposal, size, error);
        if (!request.proposal)
            return NULL;
    }
    return sampler_build(&request, model->arena, error);
}

const struct formula *draws_need(struct draws *draws, struct draw_variable *variable,
                                 enum draw_product product, struct error *error)
{
    static const char *const names[DRAW_PRODUCTS] = {[DRAW_LOG_WEIGHT] = "log weight",
                                                     [DRAW_LOG_DENSITY] = "log density",
                                                     [DRAW_TRIES] = "candidates"};
    const struct model *model = draws->model;
    if (variable->products[product])
        return variable->products[product];
    size_t id = (size_t)(variable - draws->variables) + product * model->variable_count;
    struct shape shape =
        product == DRAW_TRIES ? shape_vector(variable->sampler->tries) : SHAPE_SCALAR;
    const char *name =
        arena_format(model->arena, error, "the %s of %s", names[product], variable->variable->name);
    if (name)
        variable->products[product] = formula_input(model->scope.graph, name, id, shape, error);
    return variable->products[product];
}

/* A table that is refused leaves the law to its sampler, which may yet draw it, or says why not. */
static struct sampler *build_for_cube(const struct model *model,
                                      const struct model_variable *variable, struct error *error)
{
    const struct law *law = variable->law;
    if (!(law_has_map(law) && law->normalised) && law_can_table(law)) {
        const struct law *tabled = law_table(law, model->arena, error);
        if (!tabled && error->kind != ERROR_INPUT)
            return NULL;
        law = tabled ? tabled : law;
    }
    return law_has_map(law) || law->improper ? sampler_of_map(law, model->arena, error)
                                             : draws_sampler(model, variable, false, error);
}

static bool plan_variable(struct draws *draws, struct draw_variable *variable, bool from_uniforms,
                          struct error *error)
{
    variable->products[DRAW_VALUE] = variable->variable->value;
    variable->sampler = draws->for_cube
                            ? build_for_cube(draws->model, variable->variable, error)
                            : draws_sampler(draws->model, variable->variable, from_uniforms, error);
    const struct sampler *sampler = variable->sampler;
    if (!sampler)
        return false;
    variable->arguments = sampler->arguments;
    draws->has_improper |= sampler->target->improper;
    draws->random_width +=
        from_uniforms ? law_uniforms(sampler->target) : shape_width(sampler->target->shape);
    if (sampler->kind != SAMPLER_IMPORTANCE)
        return true;
    if (draws->weights != ESTIMATE_SELF_NORMALISED)
        draws->weights =
            sampler->target->normalised ? ESTIMATE_NORMALISED : ESTIMATE_SELF_NORMALISED;
    return draws_need(draws, variable, DRAW_LOG_WEIGHT, error) != NULL;
}

static struct draws *plan(struct draws blank, bool from_uniforms, struct error *error)
{
    const struct model *model = blank.model;
    struct draws *draws = arena_copy(model->arena, &blank, 1, sizeof blank, error);
    struct draw_variable *variables =
        ARENA_NEW(model->arena, struct draw_variable, 2 * model->variable_count, error);
    if (!draws || !variables)
        return NULL;
    draws->variables = variables;
    draws->count = model->variable_count;
    draws->stream_count = draws->for_cube ? DRAWS_SPARE_STREAMS : 0;
    for (size_t i = 0; i < model->variable_count; i++) {
        variables[i].variable = &model->variables[i];
        variables[i].stream = draws->stream_count;
        draws->stream_count += model->variables[i].has_law;
        if (model->variables[i].has_law &&
            !plan_variable(draws, &variables[i], from_uniforms, error))
            return NULL;
    }
    if (!from_uniforms)
        draws->family =
            rng_family_new(&model->experiment->rng, draws->stream_count, model->arena, error);
    return from_uniforms || draws->family ? draws : NULL;
}

struct draws *draws_plan(const struct model *model, bool from_uniforms, struct error *error)
{
    return plan((struct draws){.model = model}, from_uniforms, error);
}

struct draws *draws_plan_for_cube(const struct model *model, struct error *error)
{
    return plan((struct draws){.model = model, .weights = ESTIMATE_NORMALISED, .for_cube = true},
                false, error);
}

static bool needs_coverage(const struct draws *draws)
{
    return draws->weights != ESTIMATE_NORMALISED || draws->model->experiment->estimate_count == 0;
}

double draws_least_for_weights(const struct draws *draws)
{
    double least = 0;
    for (size_t i = 0; needs_coverage(draws) && i < draws->model->variable_count; i++) {
        const struct sampler *sampler = draws->variables[i].sampler;
        if (sampler && sampler->kind == SAMPLER_IMPORTANCE)
            least = fmax(least, ((const struct importance *)sampler)->least_draws);
    }
    return least;
}

bool draws_check_weights(const struct draws *draws, const char **doubt, struct error *error)
{
    const struct model *model = draws->model;
    if (!needs_coverage(draws))
        return true;
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct sampler *sampler = draws->variables[i].sampler;
        if (!sampler || sampler->coverage == SAMPLER_COVERS)
            continue;
        sampler_explain_coverage(sampler, error);
        if (sampler->coverage == SAMPLER_MISSES_UNSEEN)
            return error_locate(error, model->variables[i].source->proposal->where);
        *doubt = arena_format(model->arena, error, "%s", error->message);
        if (!*doubt)
            return false;
    }
    return true;
}

/* A sampler as a node. Its operands are the sampler's arguments, then any uniforms. Its value is
 * the products that are needed, one after another. */
struct sampler_function {
    struct formula_function function;
    const struct draw_variable *variable;
    const struct rng_family *family;
};

static size_t product_width(const struct draw_variable *variable, size_t product)
{
    const struct formula *input = variable->products[product];
    return input ? shape_width(formula_shape(input)) : 0;
}

static void *start_sampler(const struct formula_function *function, size_t capacity,
                           struct arena *arena, struct error *error)
{
    const struct sampler_function *self = (const struct sampler_function *)function;
    struct draw_work work = {
        .variable = self->variable,
        .sampler = sampler_start(self->variable->sampler, capacity, arena, error),
        .stream = self->family ? rng_stream_new(self->family, arena, error) : NULL,
    };
    if (!work.sampler || (self->family && !work.stream))
        return NULL;
    for (size_t i = 0; i < DRAW_PRODUCTS; i++)
        work.widths[i] = product_width(self->variable, i);
    if (work.stream)
        rng_stream_key(work.stream, 0, 0);
    return arena_copy(arena, &work, 1, sizeof work, error);
}

/* The place of a product in the node's tile, or NULL; moves *next past it. */
static double *place_product(const struct draw_work *work, enum draw_product product, size_t n,
                             double **next)
{
    double *place = work->widths[product] > 0 ? *next : NULL;
    *next += work->widths[product] * n;
    return place;
}

static bool run_sampler(void *context, struct tile tile, double *out, struct error *error)
{
    const struct draw_work *work = context;
    const struct draw_variable *variable = work->variable;
    double *end = out;
    struct sampler_draws draws;
    draws.x = place_product(work, DRAW_VALUE, tile.n, &end);
    draws.log_weight = place_product(work, DRAW_LOG_WEIGHT, tile.n, &end);
    draws.log_density = place_product(work, DRAW_LOG_DENSITY, tile.n, &end);
    draws.tries = place_product(work, DRAW_TRIES, tile.n, &end);
    if (work->stream
            ? sampler_draw(work->sampler, tile, work->stream, &draws, error)
            : sampler_map(work->sampler, tile, tile.arguments[variable->sampler->arguments.count],
                          &draws, error))
        return true;
    /* A sampler cannot fail one draw alone. */
    array_fill((size_t)(end - out), NAN, out);
    return tile.quiet || error_locate(error, variable->variable->source->target->where);
}

static const struct formula *add_sampler(const struct draw_variable *variable,
                                         struct draw_source source, struct formula_graph *graph,
                                         struct formula_list operands, struct arena *arena,
                                         struct error *error)
{
    struct sampler_function *self = ARENA_NEW(arena, struct sampler_function, 1, error);
    if (!self || (!source.family && !formula_list_add(&operands, source.uniforms, arena, error)))
        return NULL;
    const struct law *law = variable->sampler->target;
    double work = fmax(law->program.draw_work / (double)shape_width(law->shape), DRAW_WORK);
    *self = (struct sampler_function){{.random = true,
                                       .opaque = law->program.opaque,
                                       .work = work,
                                       .start = start_sampler,
                                       .run = run_sampler},
                                      variable,
                                      source.family};
    size_t width = 0;
    for (size_t i = 0; i < DRAW_PRODUCTS; i++)
        width += product_width(variable, i);
    return formula_call(graph, &self->function, shape_vector(width), operands, error);
}

const struct formula *draws_define(const struct draw_variable *variable, struct draw_source source,
                                   struct formula_graph *graph,
                                   struct formula_substitution *substitution, struct arena *arena,
                                   struct error *error)
{
    struct formula_list arguments = {0};
    if (!formula_substitute_all(substitution, variable->arguments, &arguments, error))
        return NULL;
    const struct formula *node = add_sampler(variable, source, graph, arguments, arena, error);
    for (size_t i = 0, first = 0; i < DRAW_PRODUCTS; first += product_width(variable, i++)) {
        const struct formula *input = variable->products[i];
        if (input && !formula_replace(substitution, input,
                                      formula_slice(graph, formula_name(input), node, first,
                                                    formula_shape(input), error),
                                      error))
            return NULL;
    }
    return node;
}

/* The weights of the variables multiply. */
static const struct formula *total_log_weight(const struct draws *draws, struct error *error)
{
    const struct model *model = draws->model;
    const struct formula *total = NULL;
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct formula *own = draws->variables[model->order[i]].products[DRAW_LOG_WEIGHT];
        if (!own)
            continue;
        total = total ? formula_binary(model->scope.graph, total, "+", own, error) : own;
        if (!total)
            return NULL;
    }
    return total;
}

/* Every variable is an output, so that each is drawn, and checked, whether or not it is used. */
static bool define_variables(struct draws *draws, const struct formula *uniforms,
                             struct formula_substitution *substitution,
                             struct formula_list *outputs, struct error *error)
{
    const struct model *model = draws->model;
    struct formula_graph *graph = model->scope.graph;
    size_t first_uniform = 0;
    for (size_t i = 0; i < draws->count; i++) {
        struct draw_variable *variable = &draws->variables[draws_order(model, i)];
        const struct formula *node = variable->variable ? variable->variable->value : NULL;
        struct draw_source source = {draws->family, NULL};
        if (!node || formula_values(node))
            continue;
        if (variable->sampler && uniforms) {
            struct shape shape = shape_vector(law_uniforms(variable->sampler->target));
            source.uniforms = formula_slice(graph, NULL, uniforms, first_uniform, shape, error);
            first_uniform += shape_width(shape);
        }
        node = variable->sampler
                   ? draws_define(variable, source, graph, substitution, model->arena, error)
                   : formula_substitute(substitution, node, error);
        variable->output = outputs->count;
        if (!node || !formula_list_add(outputs, node, model->arena, error))
            return false;
    }
    return true;
}

/* A formula need have a value only in the draws that `where` keeps. */
static bool plan_checks(struct draws *draws, const struct estimands *estimands,
                        struct formula_substitution *substitution, struct formula_list *outputs,
                        struct error *error)
{
    const struct model *model = draws->model;
    struct formula_graph *graph = model->scope.graph;
    size_t where = estimands_where(estimands);
    for (size_t i = 0; i < model->variable_count; i++) {
        struct draw_variable *variable = &draws->variables[i];
        const struct formula *value = model->variables[i].value;
        bool noticed =
            draws->weights == ESTIMATE_UNWEIGHTED && estimands_has_source(estimands, value);
        variable->needs_check = !formula_values(value) && !formula_name(value) && !noticed;
        if (!variable->needs_check || where == SIZE_MAX)
            continue;
        const struct formula *kept = formula_if(graph, estimands_sources(estimands).items[where],
                                                value, formula_number(graph, 0, error), error);
        variable->output = outputs->count;
        if (!kept ||
            !formula_substitute_all(substitution, (struct formula_list){1, &kept}, outputs, error))
            return false;
    }
    return true;
}

bool draws_compile(struct draws *draws, struct formula_list wanted,
                   const struct estimands *estimands, struct error *error)
{
    const struct model *model = draws->model;
    struct arena *arena = model->arena;
    const struct formula *uniforms = NULL;
    if (!draws->family && !(uniforms = formula_input(model->scope.graph, "uniforms", 0,
                                                     shape_vector(draws->random_width), error)))
        return false;
    struct formula_substitution *substitution =
        formula_substitution_new(model->scope.graph, arena, error);
    struct formula_list outputs = {0};
    if (!substitution || !define_variables(draws, uniforms, substitution, &outputs, error) ||
        !plan_checks(draws, estimands, substitution, &outputs, error))
        return false;
    if (draws->weights != ESTIMATE_UNWEIGHTED) {
        const struct formula *log_weight = total_log_weight(draws, error);
        if (!log_weight ||
            !formula_substitute_all(substitution, (struct formula_list){1, &log_weight}, &outputs,
                                    error))
            return false;
    }
    draws->first_output = outputs.count;
    if (!formula_substitute_all(substitution, wanted, &outputs, error))
        return false;
    draws->program =
        formula_compile((struct formula_list){uniforms != NULL, &uniforms}, outputs, arena, error);
    return draws->program != NULL;
}

size_t draws_working_width(const struct draws *draws)
{
    return formula_program_width(draws->program) - draws->random_width;
}

bool drawer_start(struct drawer *drawer, const struct draws *draws, size_t capacity,
                  struct arena *arena, struct error *error)
{
    size_t count = draws->count;
    *drawer = (struct drawer){
        .draws = draws,
        .machine = formula_machine_new(draws->program, capacity, arena, error),
        .works = ARENA_NEW(arena, struct draw_work *, count, error),
    };
    if (!drawer->machine || !drawer->works)
        return false;
    for (size_t i = 0; i < count; i++)
        if (draws->variables[i].sampler)
            drawer->works[i] = formula_call_work(drawer->machine, draws->variables[i].output);
    if (!draws->family)
        drawer->uniforms = ARENA_NEW(arena, double, capacity * draws->random_width, error);
    return draws->family || drawer->uniforms;
}

/* Streams are numbered among the random variables, so adding a formula changes none of them. */
void drawer_begin_chunk(const struct drawer *drawer, uint64_t chunk)
{
    for (size_t i = 0; i < drawer->draws->count; i++) {
        const struct draw_work *work = drawer->works[i];
        if (work)
            sampler_begin_chunk(work->sampler);
        if (work && work->stream)
            rng_stream_key(work->stream, work->variable->stream, chunk);
    }
}

struct tile drawer_tile(const struct drawer *drawer, size_t n)
{
    return tile_of(n, (const double *const *)&drawer->uniforms);
}

bool drawer_run(const struct drawer *drawer, size_t n, size_t used, const double **log_weight,
                struct error *error)
{
    const struct draws *draws = drawer->draws;
    struct tile tile = drawer_tile(drawer, n);
    if (!formula_run_used(drawer->machine, tile, used, 0, draws->first_output, error))
        return false;
    *log_weight = draws->weights == ESTIMATE_UNWEIGHTED
                      ? NULL
                      : formula_outputs(drawer->machine)[draws->first_output - 1];
    for (size_t i = 0; i < draws->model->variable_count; i++) {
        const struct draw_variable *variable = &draws->variables[draws->model->order[i]];
        if (variable->needs_check &&
            !formula_refuse_nan(drawer->machine, tile, variable->output, used, error))
            return false;
    }
    return true;
}
