/* Makes the graph of the density program, and cuts it into sub-programs. */
#include "model/density.h"

#include "base/whole.h"
#include "formula/structure.h"
#include "formula/substitute.h"
#include "law/conditional/conditional.h"
#include "model/density_bound.h"
#include "model/density_nodes.h"
#include "plugin/registry.h"

#include <math.h>

static struct density_program *request(struct model_density *density, struct error *error)
{
    struct density_program *program =
        ARENA_NEW(density->model->arena, struct density_program, 1, error);
    if (program) {
        program->next = density->requests;
        density->requests = program;
    }
    return program;
}

static bool add_output(const struct model_density *density, struct density_program *program,
                       const struct formula *output, struct error *error)
{
    return output && formula_list_add(&program->outputs, output, density->model->arena, error);
}

/* The values in a position are valid, and need no guard, except those that a move proposes. */
static bool guard_anew(const struct model_density *density, struct density_program *program,
                       const struct density_variable *proposed, struct error *error)
{
    return proposed->guarded == proposed->value ||
           formula_list_add(&program->anew, proposed->guarded, density->model->arena, error);
}

const struct density_program *density_formulas(struct model_density *density,
                                               struct formula_list formulas, struct error *error)
{
    struct density_program *program = request(density, error);
    return program &&
                   formula_substitute_all(density->substitution, formulas, &program->outputs, error)
               ? program
               : NULL;
}

/* A full conditional is evaluated only while its parents stand still, and so needs no normaliser.
 */
static struct law_node law_of(const struct model_density *density,
                              const struct density_variable *variable)
{
    const struct model *model = density->model;
    bool alone = model->experiment->method->draws_conditionals;
    const struct law *law = alone ? law_as_written(variable->law) : variable->law;
    struct formula_list arguments = {law->arguments.count, variable->arguments->outputs.items};
    return (struct law_node){model->scope.graph, law, arguments, model->arena};
}

/* A user's plugin may crash on a value that the variable's own law rules out, as on an index past
 * the end of a table. Its children read NaN instead, which the host never passes to a plugin. */
static bool add_guard(struct model_density *density, struct density_variable *variable,
                      struct error *error)
{
    struct formula_graph *graph = density->model->scope.graph;
    const struct formula *allowed =
        formula_binary(graph, variable->terms, ">", formula_number(graph, -INFINITY, error), error);
    variable->guarded =
        formula_if(graph, allowed, variable->value, formula_number(graph, NAN, error), error);
    return formula_replace(density->substitution, variable->source->value, variable->guarded,
                           error);
}

static bool add_factor(struct model_density *density, struct density_variable *variable,
                       struct error *error)
{
    struct law_node law = law_of(density, variable);
    variable->terms = variable->data ? density_node_likelihood(law, variable, error)
                                     : density_node_terms(density, law, variable, error);
    struct density_program *factor = variable->terms ? request(density, error) : NULL;
    struct density_sum sum = {.terms = {1, &variable->terms}, .columns = 1};
    variable->factor = factor;
    return factor && add_output(density, factor, density_node_sum(density, sum, error), error);
}

static bool add_value(struct model_density *density, struct density_variable *variable,
                      struct error *error)
{
    const struct model_variable *source = variable->source;
    variable->value =
        variable->first < density->joint_width
            ? formula_slice(density->model->scope.graph, source->name, density->transformed,
                            variable->first, variable->law->shape, error)
            : source->value;
    variable->guarded = variable->value;
    return formula_replace(density->substitution, source->value, variable->value, error);
}

static bool add_transform(struct model_density *density, struct error *error)
{
    density->u = formula_input(density->model->scope.graph, "u", SIZE_MAX,
                               shape_vector(density->joint_width), error);
    density->transformed = density_node_transform(density, density->u, error);
    return density->transformed != NULL;
}

bool density_build(struct model_density *density, size_t joint_width, struct error *error)
{
    const struct model *model = density->model;
    density->joint_width = joint_width;
    density->substitution = formula_substitution_new(model->scope.graph, model->arena, error);
    if (!density->substitution || (joint_width > 0 && !add_transform(density, error)))
        return false;
    for (size_t i = 0; i < model->variable_count; i++)
        if (density->variables[i].width > 0 && !add_value(density, &density->variables[i], error))
            return false;

    /* A conditional is evaluated alone, so its variable's proposals reach no other law. */
    bool guards = plugin_first_guarded(model->scope.plugins) &&
                  !model->experiment->method->draws_conditionals;
    for (size_t place = 0; place < model->variable_count; place++) {
        struct density_variable *variable = density_in_order(density, place);
        if (!variable->law)
            continue;
        variable->arguments = density_formulas(density, variable->law->arguments, error);
        if (!variable->arguments ||
            (variable->is_factor && !add_factor(density, variable, error)) ||
            (guards && variable->is_factor && !variable->data &&
             !add_guard(density, variable, error)))
            return false;
    }
    return true;
}

/* Which element of the vector each of a child's terms depends on. */
static bool find_owners(const struct density_variable *child, const struct density_variable *vector,
                        struct formula_owners *owners, struct arena *scratch, struct error *error)
{
    const struct law *law = child->law;
    const struct formula *input = vector->source->value;
    *owners = (struct formula_owners){.tangled = !law->elementwise || child->rows > 1};
    for (size_t i = 0; i < law->whole_arguments.count && !owners->tangled; i++) {
        struct formula_owners whole;
        if (!formula_find_owners(law->whole_arguments.items[i], input, &whole, scratch, error))
            return false;
        owners->tangled = whole.tangled || whole.elements;
    }
    for (size_t i = 0; i < law->arguments.count && !owners->tangled; i++) {
        const struct formula *argument = law->arguments.items[i];
        struct formula_owners more;
        if (!formula_find_owners(argument, input, &more, scratch, error) ||
            !formula_join_owners(owners, shape_width(law->shape), more,
                                 shape_width(formula_shape(argument)), scratch, error))
            return false;
    }
    return true;
}

/* Gives the sum of a vector's factors its owners, unless some term depends on several elements. */
static bool separate(struct density_sum *sum, struct density_variables factors, struct arena *arena,
                     struct arena *scratch, struct error *error)
{
    const struct density_variable *vector = factors.items[0];
    const struct formula *input = vector->source->value;
    const int32_t **all = ARENA_NEW(arena, const int32_t *, factors.count, error);
    for (size_t k = 0; all && k < factors.count; k++) {
        struct formula_owners owners;
        if (!(k == 0 ? formula_find_owners(input, input, &owners, scratch, error)
                     : find_owners(factors.items[k], vector, &owners, scratch, error)))
            return false;
        if (!owners.elements)
            return true;
        all[k] = arena_copy(arena, owners.elements, shape_width(factors.items[k]->law->shape),
                            sizeof(int32_t), error);
        if (!all[k])
            return false;
    }
    sum->owners = all;
    sum->columns = vector->width;
    return all != NULL;
}

/* Data are summed as they are evaluated, unless each term is wanted for its owner. */
static const struct formula *terms_of(const struct model_density *density,
                                      const struct density_variable *factor, bool each,
                                      struct error *error)
{
    if (!factor->data || !each)
        return factor->terms;
    return law_node_log_density(law_of(density, factor), factor->source->value, error);
}

const struct density_blanket *density_blanket(struct model_density *density,
                                              const struct density_variable *variable,
                                              bool by_element, struct error *error)
{
    struct arena *arena = density->model->arena;
    struct density_blanket *blanket = ARENA_NEW(arena, struct density_blanket, 1, error);
    struct density_program *program = request(density, error);
    struct density_variables factors = {.items = ARENA_NEW(arena, const struct density_variable *,
                                                           1 + variable->children.count, error)};
    if (!blanket || !program || !factors.items || !guard_anew(density, program, variable, error))
        return NULL;
    factors.items[factors.count++] = variable;
    for (size_t i = 0; i < variable->children.count; i++)
        if (variable->children.items[i]->is_factor)
            factors.items[factors.count++] = variable->children.items[i];

    struct density_sum sum = {.columns = 1};
    struct arena scratch = {0};
    bool made = !by_element || variable->width == 1 || !variable->law->elementwise ||
                separate(&sum, factors, arena, &scratch, error);
    arena_free(&scratch);
    for (size_t k = 0; made && k < factors.count; k++) {
        const struct formula *terms = terms_of(density, factors.items[k], sum.owners, error);
        made = terms && formula_list_add(&sum.terms, terms, arena, error);
        blanket->work += factors.items[k]->work;
    }
    blanket->program = program;
    blanket->columns = sum.columns;
    return made && add_output(density, program, density_node_sum(density, sum, error), error)
               ? blanket
               : NULL;
}

static struct density_program *request_all(struct model_density *density, struct error *error)
{
    struct density_program *program = request(density, error);
    for (size_t i = 0; program && i < density->model->variable_count; i++)
        if (!guard_anew(density, program, &density->variables[i], error))
            return NULL;
    return program;
}

static const struct density_program *
request_unconstrained(struct model_density *density, const struct formula *sum, struct error *error)
{
    const struct model *model = density->model;
    struct density_program *program = request_all(density, error);
    if (!program)
        return NULL;
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct density_variable *variable = &density->variables[i];
        if (variable->width > 0 && variable->first < density->joint_width &&
            !formula_list_add(&program->anew, variable->value, model->arena, error))
            return NULL;
    }
    const struct formula *outputs[] = {
        [DENSITY_JOINT_X] = density->transformed,
        [DENSITY_JOINT_LOG_JACOBIAN] = formula_slice(model->scope.graph, NULL, density->transformed,
                                                     density->joint_width, SHAPE_SCALAR, error),
        [DENSITY_JOINT_LOG_DENSITY] = sum,
    };
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        if (!add_output(density, program, outputs[i], error))
            return NULL;
    return program;
}

const struct density_joint *density_joint(struct model_density *density, struct error *error)
{
    struct arena *arena = density->model->arena;
    struct density_joint *joint = ARENA_NEW(arena, struct density_joint, 1, error);
    struct density_program *program = request_all(density, error);
    struct density_sum sum = {.columns = 1};
    if (!joint || !program)
        return NULL;
    joint->all = (struct density_blanket){program, 1, 0};
    for (size_t place = 0; place < density->model->variable_count; place++) {
        const struct density_variable *variable = density_in_order(density, place);
        if (variable->is_factor && !formula_list_add(&sum.terms, variable->terms, arena, error))
            return NULL;
        joint->all.work += variable->is_factor ? variable->work : 0;
    }
    if (!add_output(density, program, density_node_sum(density, sum, error), error))
        return NULL;
    if (density->joint_width == 0)
        return joint;
    joint->unconstrained = request_unconstrained(density, program->outputs.items[0], error);
    return joint->unconstrained ? joint : NULL;
}

/* The lists that the whole program is compiled from. */
struct ends {
    struct formula_list given, outputs;
};

static bool add_known(struct model_density *density, struct ends *ends, const struct formula *node,
                      bool is_input, size_t column, struct error *error)
{
    struct arena *arena = density->model->arena;
    density->known_columns[density->known.count] = column;
    return formula_list_add(&density->known, node, arena, error) &&
           formula_list_add(is_input ? &ends->given : &ends->outputs, node, arena, error);
}

static bool list_ends(struct model_density *density, struct ends *ends, struct error *error)
{
    const struct model *model = density->model;
    density->known_columns = ARENA_NEW(model->arena, size_t, 2 * model->variable_count + 1, error);
    if (!density->known_columns ||
        (density->u && !add_known(density, ends, density->u, true, density->width, error)))
        return false;
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct density_variable *variable = &density->variables[i];
        bool is_input = variable->value == variable->source->value;
        if ((variable->value &&
             !add_known(density, ends, variable->value, is_input, variable->first, error)) ||
            (variable->guarded != variable->value &&
             !add_known(density, ends, variable->guarded, false, variable->first, error)))
            return false;
    }
    for (const struct density_program *program = density->requests; program;
         program = program->next)
        if (!formula_list_extend(&ends->outputs, program->outputs, model->arena, error))
            return false;
    return true;
}

bool density_compile(struct model_density *density, struct error *error)
{
    struct arena *arena = density->model->arena;
    struct ends ends = {0};
    if (!list_ends(density, &ends, error) ||
        !(density->program =
              formula_compile_in_blocks(ends.given, ends.outputs, density->known, arena, error)) ||
        !(density->cutter = formula_cutter_new(density->program, density->known, arena, error)))
        return false;
    for (struct density_program *program = density->requests; program; program = program->next) {
        program->subprogram = formula_cut(density->cutter, program->anew, program->outputs, error);
        if (!program->subprogram)
            return false;
        density->most_outputs = whole_max(density->most_outputs, program->outputs.count);
    }
    return true;
}
