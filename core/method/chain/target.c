/* Gives each variable its role and its columns, and refuses what chains cannot do. */
#include "method/chain/target.h"

#include "formula/structure.h"
#include "law/formula_law.h"
#include "law/tabled.h"
#include "method/chain/link.h"
#include "method/chain/turns.h"

enum {
    MOST_DENSE = 200,        /* beyond it, a covariance costs more to learn and use than it gives */
    MOST_JOINT_INTEGERS = 4, /* in one vector: a long one would spoil the joint moves */
    MOST_OPTIONAL_TABLES = 64,
};

static struct position place_of(const struct chain_variable *variable)
{
    return variable->source->source->target->where;
}

static bool check_keys(const struct chain_target *target, const struct model_variable *variable,
                       struct error *error)
{
    const struct experiment_variable *source = variable->source;
    return !target->gibbs || (source->sampler == SAMPLER_AUTO && !source->proposal) ||
           error_input(error, variable->where,
                       "gibbs draws from each law itself, or by a slice step; remove the sampler "
                       "and proposal of %s",
                       variable->name);
}

static bool read_data(const struct model *model, struct chain_variable *variable,
                      struct error *error)
{
    const struct model_variable *source = variable->source;
    struct shape data = formula_shape(source->value);
    variable->data = formula_values(source->value);
    variable->rows = 1;
    if (data.rank == 2 && variable->law->shape.rank == 0) {
        variable->law = model_law(model, source, source->source->target, shape_width(data), error);
        return variable->law != NULL;
    }
    if (data.rank == 2 && shape_equal(variable->law->shape, shape_vector(data.columns)))
        variable->rows = data.rows;
    else if (!shape_equal(variable->law->shape, data))
        return error_input(error, source->source->observed->where,
                           "the data of %s are %s, but its law gives %s; give one such value, or "
                           "a matrix with one in each row",
                           source->name, shape_describe(data).text,
                           shape_describe(variable->law->shape).text);
    return true;
}

static double cost_of(const struct chain_variable *variable)
{
    const struct law *law = variable->law;
    double width = (double)shape_width(law->shape);
    double cost = law_is_discrete(law) || !law->slots.log_likelihood ? 2 * width : width;
    if (law_is_density_call(variable->source->source->target))
        cost = CHAIN_OPERATION_COST *
               (width + formula_program_work(((const struct formula_law *)law)->log_density));
    else if (!law->elementwise)
        cost += 0.04 * width * width;
    return variable->arguments.cost + (2 + cost) * (double)(variable->data ? variable->rows : 1);
}

static bool note_dependence(struct chain_target *target, struct chain_variable *variable,
                            struct error *error)
{
    struct formula_list inputs = variable->arguments.inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        struct chain_variable *named = &target->variables[formula_input_id(inputs.items[i])];
        variable->names_itself |= named == variable;
        if (named == variable)
            continue;
        named->dependents = arena_grow(target->model->arena, named->dependents,
                                       named->dependent_count, sizeof(void *), error);
        if (!named->dependents)
            return false;
        named->dependents[named->dependent_count++] = variable;
    }
    return true;
}

static bool read_variable(struct chain_target *target, struct chain_variable *variable,
                          struct error *error)
{
    const struct model_variable *source = variable->source;
    if (!source->has_law)
        return true;
    variable->law = source->law;
    if (model_is_random(source))
        variable->width = shape_width(source->law->shape);
    else if (!read_data(target->model, variable, error))
        return false;
    if (!check_keys(target, source, error) ||
        !chain_call_compile(&variable->arguments, target->model, variable->law->arguments, error))
        return false;
    variable->cost = cost_of(variable);
    target->cost += variable->cost;
    target->has_data |= variable->data != NULL;
    return note_dependence(target, variable, error);
}

static bool assign_conditional(const struct chain_target *target, struct chain_variable *variable,
                               struct error *error)
{
    const struct law *law = variable->law;
    if (law_is_density_call(variable->source->source->target) &&
        ((const struct formula_law *)law)->coupled)
        return error_input(error, place_of(variable),
                           "this formula gives a value for each element of %s and reads the "
                           "others, so it could be their conditionals or the factors of their "
                           "joint density; for a joint density, write one number, with prod(...) "
                           "or for a log sum(...); for conditionals, use a named law with 'update: "
                           "each'",
                           variable->source->name);
    if (law->slots.draw || law_can_table(law) || !law->slots.log_density) {
        variable->role = CHAIN_DRAWN;
        variable->drawn = law_for_drawing(law, target->model->arena, error);
        return variable->drawn || error_locate(error, place_of(variable));
    }
    variable->role = CHAIN_SLICED;
    return !variable->names_itself ||
           error_input(error, place_of(variable),
                       "%s names its own last value, so its law must be one that can be drawn "
                       "from, not only a density",
                       variable->source->name);
}

/* A table finds every mode of a pdf, for starts and for jumps. An improper prior has none. */
static void find_draw(const struct chain_target *target, struct chain_variable *variable,
                      size_t *tables)
{
    const struct law *law = variable->law;
    struct error ignored;
    if (law->slots.draw)
        variable->drawn = law;
    else if (!law->flat && (*tables)++ < MOST_OPTIONAL_TABLES)
        variable->drawn = law_for_drawing(law, target->model->arena, &ignored);
}

/* Such a variable, a prediction for instance, integrates out of the joint density. */
static bool is_only_drawn(const struct chain_variable *variable)
{
    const struct experiment_variable *source = variable->source->source;
    for (size_t i = 0; i < variable->dependent_count; i++)
        if (variable->dependents[i]->role != CHAIN_DRAWN)
            return false;
    return variable->drawn && !source->init && !source->proposal &&
           (variable->law->normalised || !variable->law->slots.log_density);
}

static enum chain_role role_under_metropolis(const struct chain_variable *variable, bool predicts)
{
    const struct law *law = variable->law;
    if (variable->data)
        return CHAIN_OBSERVED;
    if ((predicts || !law->slots.log_density) && is_only_drawn(variable))
        return CHAIN_DRAWN;
    if (variable->source->source->proposal)
        return CHAIN_PROPOSED;
    bool unfit = variable->width > MOST_JOINT_INTEGERS || (!law->elementwise && variable->drawn);
    return law_is_discrete(law) && unfit ? CHAIN_ALONE : CHAIN_JOINT;
}

/* With no data, the user wants chains on the laws themselves; and a proposal may name anything. */
static bool may_predict(const struct chain_target *target)
{
    for (size_t i = 0; i < target->model->variable_count; i++)
        if (target->model->variables[i].source->proposal)
            return false;
    return target->has_data;
}

static bool refuse_without_density(const struct chain_variable *variable, struct error *error)
{
    return error_input(error, place_of(variable),
                       "metropolis needs the density of %s, and this %s has none%s",
                       variable->source->name, variable->law->name,
                       variable->law->spread == LAW_SPREAD_ZERO
                           ? " where its spread is 0; give it a spread above 0, or write an exact "
                             "value as a formula"
                           : ", or none that can be normalised; write it as a pdf, or use another "
                             "law");
}

static bool assign_roles(struct chain_target *target, struct error *error)
{
    bool predicts = may_predict(target);
    size_t tables = 0;
    for (size_t place = target->model->variable_count; place-- > 0;) {
        struct chain_variable *variable = chain_in_order(target, place);
        if (variable->law && target->gibbs &&
            !(assign_conditional(target, variable, error) &&
              chain_plan_turns(variable, target->model->arena, error)))
            return false;
        if (!variable->law || target->gibbs)
            continue;
        if (!variable->data)
            find_draw(target, variable, &tables);
        variable->role = role_under_metropolis(variable, predicts);
        if (variable->role != CHAIN_DRAWN && !variable->law->slots.log_density)
            return refuse_without_density(variable, error);
    }
    return true;
}

/* Gives columns to the variables that have none yet and fit below the limit. */
static void place_variables(struct chain_target *target, bool only_joint, size_t widest,
                            size_t limit)
{
    for (size_t i = 0; i < target->model->variable_count; i++) {
        struct chain_variable *variable = &target->variables[i];
        if (variable->first == SIZE_MAX && (variable->role == CHAIN_JOINT || !only_joint) &&
            variable->width <= widest && target->width + variable->width <= limit) {
            variable->first = target->width;
            target->width += variable->width;
        }
    }
}

/* Short variables, which tend to be the correlated ones, have the first claim on the covariance. */
static void lay_out(struct chain_target *target)
{
    for (size_t widest = 1; widest < 4 * (size_t)MOST_DENSE; widest *= 4)
        place_variables(target, true, widest, MOST_DENSE);
    target->dense_width = target->width;
    place_variables(target, true, SIZE_MAX, SIZE_MAX);
    target->joint_width = target->width;
    place_variables(target, false, SIZE_MAX, SIZE_MAX);
}

struct chain_target *chain_target_new(const struct model *model, struct error *error)
{
    struct chain_target *target = ARENA_NEW(model->arena, struct chain_target, 1, error);
    if (!target)
        return NULL;
    *target = (struct chain_target){
        .model = model,
        .gibbs = model->experiment->method->draws_conditionals,
        .variables = ARENA_NEW(model->arena, struct chain_variable, model->variable_count, error),
        .links = ARENA_NEW(model->arena, struct chain_link, model->width, error),
        .cost = 1,
    };
    if (!target->variables || !target->links)
        return NULL;
    for (size_t i = 0; i < model->variable_count; i++)
        target->variables[i] =
            (struct chain_variable){.source = &model->variables[i], .first = SIZE_MAX};
    for (size_t place = 0; place < model->variable_count; place++)
        if (!read_variable(target, chain_in_order(target, place), error))
            return NULL;
    if (!assign_roles(target, error))
        return NULL;
    lay_out(target);
    return target;
}
