/* The order in which gibbs redraws the variables.
 *
 * A variable that is drawn before one that it names gets that one's last value. In a circle of laws
 * that is unavoidable, and the written order says where. Outside one, it would pair a child with
 * its parent's next draw. */
#include "method/chain/gibbs.h"

#include "model/order.h"

struct scan {
    const struct model_density *density;
    const struct gibbs_variable *planned;
    struct order_node *nodes;
    const struct density_variable **queue;
    const struct density_variable **reached_from; /* of each variable, in the latest search */
    struct arena *arena;
    struct error *error;
};

static bool is_in_circle(const struct scan *scan, const struct density_variable *variable)
{
    size_t end = 0;
    scan->queue[end++] = variable;
    for (size_t next = 0; next < end; next++)
        for (size_t k = 0; k < scan->queue[next]->children.count; k++) {
            const struct density_variable *child = scan->queue[next]->children.items[k];
            const struct density_variable **mark = &scan->reached_from[child->index];
            if (density_is_among(child, variable->parents))
                return true;
            if (*mark != variable)
                scan->queue[end++] = child;
            *mark = variable;
        }
    return density_names_itself(variable);
}

/* A variable whose law only copies a formula, as empirical([formula]) does, to keep its value for
 * the next transition. */
struct delay {
    const struct scan *scan;
    const struct model_variable *variable;
};

/* Formulas have no place in the order, so one written after a delay may already be new. */
static bool check_delayed(void *context, const struct syntax *name)
{
    const struct delay *delay = context;
    const struct model *model = delay->scan->density->model;
    const struct model_variable *named = model_find(model, name->name);
    if (!named || named->has_law || named < delay->variable)
        return true;
    struct formula_list inputs = {0};
    if (!formula_inputs(model->scope.graph, named->value, &inputs, delay->scan->error))
        return false;
    const struct model_variable *first = named;
    for (size_t k = 0; k < inputs.count; k++) {
        const struct model_variable *input = &model->variables[formula_input_id(inputs.items[k])];
        first = input < first ? input : first;
    }
    const char *own = delay->variable->name;
    return first >= delay->variable ||
           error_input(delay->scan->error, delay->variable->where,
                       "%s is written before the formula %s, but after %s, and a formula changes "
                       "as soon as what it names does; for the last value of %s, move %s above %s, "
                       "and for the new one, below %s",
                       own, named->name, first->name, named->name, own, first->name, named->name);
}

static bool refuse_order(const struct scan *scan, const struct density_variable *child,
                         const struct density_variable *parent)
{
    const char *named = parent->source->name;
    error_set(scan->error, ERROR_INPUT, child->source->where,
              "%s is written before %s%s, so it could mean its last value or its new one; for the "
              "new one, change their order, and for the last, begin with ",
              child->source->name, named,
              scan->planned[parent->index].recurs ? ", which is a recursion"
                                                  : " and has no spread");
    if (parent->law->shape.rank == 0)
        error_append(scan->error, "'last: empirical([%s])'", named);
    else
        error_append(scan->error, "'last: {target: normal(%s + 0 * last, 0), size: %zu}'", named,
                     parent->width);
    return false;
}

static bool place(const struct scan *scan, size_t child)
{
    const struct density_variable *variable = &scan->density->variables[child];
    const struct density_variable *const *parents = variable->parents.items;
    size_t count = variable->parents.count;
    bool looks_ahead = count > 0 && parents[count - 1]->index > child;
    bool lags = looks_ahead && (variable->law->copies || is_in_circle(scan, variable));
    struct delay delay = {scan, variable->source};
    bool determined = count > 0 && variable->law->determined;
    if (count > 0 && (variable->law->copies || (determined && density_names_itself(variable))) &&
        !syntax_each_name(variable->source->source->target, check_delayed, &delay))
        return false;
    for (size_t k = 0; k < count; k++) {
        size_t parent = parents[k]->index;
        if (parent > child && !lags && (determined || scan->planned[parent].recurs))
            return refuse_order(scan, variable, &scan->density->variables[parent]);
        bool waits = parent < child || !lags;
        if (parent != child && !order_add_use(&scan->nodes[waits ? child : parent],
                                              waits ? parent : child, scan->arena, scan->error))
            return false;
    }
    return true;
}

static const size_t *sort(const struct scan *scan)
{
    const struct model *model = scan->density->model;
    for (size_t i = 0; i < model->variable_count; i++)
        scan->nodes[i] = (struct order_node){.name = model->variables[i].name,
                                             .where = model->variables[i].where};
    for (size_t i = 0; i < model->variable_count; i++)
        if (!place(scan, i))
            return NULL;
    const size_t *order = order_sort(scan->nodes, model->variable_count, model->arena, scan->error);
    if (!order && scan->error->kind == ERROR_INPUT)
        error_set(scan->error, ERROR_INPUT, scan->error->where,
                  "the variables here mix last values with new ones, and their order leaves open "
                  "which is meant; write each after those whose new values it needs");
    return order;
}

const size_t *gibbs_scan_order(const struct model_density *density,
                               const struct gibbs_variable *planned, struct error *error)
{
    size_t count = density->model->variable_count;
    struct arena scratch = {0};
    struct scan scan = {
        .density = density,
        .planned = planned,
        .nodes = ARENA_NEW(&scratch, struct order_node, count, error),
        .queue = ARENA_NEW(&scratch, const struct density_variable *, count + 1, error),
        .reached_from = ARENA_NEW(&scratch, const struct density_variable *, count, error),
        .arena = &scratch,
        .error = error,
    };
    const size_t *order = scan.nodes && scan.queue && scan.reached_from ? sort(&scan) : NULL;
    arena_free(&scratch);
    return order;
}
