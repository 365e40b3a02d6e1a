#include "check/graph.h"

#include "formula/call.h"
#include "law/plugin_law.h"
#include "law/smooth.h"

static double *add_input(struct check_graph *graph, const char *name, struct shape shape,
                         bool is_real, struct error *error)
{
    size_t k = graph->inputs.count;
    struct arena *arena = graph->trial->arena;
    const struct formula *input = formula_input(graph->formulas, name, k, shape, error);
    if (!input || !formula_list_add(&graph->inputs, input, arena, error))
        return NULL;
    graph->is_real[k] = is_real;
    return graph->tiles[k] = ARENA_NEW(arena, double, (shape_width(shape) * GRAPH_LANES), error);
}

static bool add_parameters(struct check_graph *graph, struct error *error)
{
    const struct subject_plan *plan = &graph->subject->plan;
    for (size_t k = 0; k < graph->trial->declared->parameter_count; k++) {
        const struct variate_parameter *parameter = &graph->trial->declared->parameters[k];
        struct shape shape = plan->setting->arguments[k].shape;
        if (!(plan->varying >> k & 1))
            continue;
        double *tile =
            add_input(graph, parameter->name, shape, parameter->type != VARIATE_WHOLE, error);
        if (!tile)
            return false;
        subject_lay_parameter(plan, k, GRAPH_LANES, tile);
    }
    return true;
}

bool check_graph_build(struct check_graph *graph, struct trial *trial,
                       const struct subject *subject, size_t size, struct error *error)
{
    struct arena *arena = trial->arena;
    struct setting setting = *subject->plan.setting;
    setting.size = size > 0 ? size : setting.size;
    const struct plugin_call *call = setting_bind(&setting, subject->plan.varying, arena, error);
    *graph = (struct check_graph){trial, subject, .formulas = formula_graph_new(arena, error)};
    if (!call || !graph->formulas || !add_parameters(graph, error))
        return false;
    if (!subject->law) {
        graph->exact = graph->smooth =
            formula_call_bound(graph->formulas, call, graph->inputs, error);
        return graph->exact != NULL;
    }
    const struct law *law = plugin_law_of(call, graph->inputs, arena, error);
    graph->node = (struct law_node){graph->formulas, law, graph->inputs, arena};
    double *tile = law ? add_input(graph, "x", law->shape, !subject->integer, error) : NULL;
    if (!tile)
        return false;
    for (size_t i = 0; i < shape_width(law->shape) * GRAPH_LANES; i++)
        tile[i] = trial->points[i / GRAPH_LANES % trial->width * TRIAL_POINTS + i % GRAPH_LANES];
    const struct formula *x = graph->inputs.items[graph->inputs.count - 1];
    graph->exact = law_node_log_density(graph->node, x, error);
    graph->smooth = law_node_smooth_log_density(graph->node, x, error);
    return graph->exact && graph->smooth;
}

struct formula_machine *check_graph_start(const struct check_graph *graph,
                                          const struct formula *formula, struct error *error)
{
    struct arena *arena = graph->trial->arena;
    const struct formula_program *program =
        formula ? formula_compile(graph->inputs, (struct formula_list){1, &formula}, arena, error)
                : NULL;
    return program ? formula_machine_new(program, GRAPH_LANES, arena, error) : NULL;
}

const double *check_graph_run(const struct check_graph *graph, struct formula_machine *machine,
                              struct error *error)
{
    struct tile tile = tile_quiet(GRAPH_LANES, (const double *const *)graph->tiles);
    return machine && formula_run(machine, tile, 0, 1, error) ? formula_outputs(machine)[0] : NULL;
}

const double *check_graph_evaluate(const struct check_graph *graph, const struct formula *formula,
                                   struct error *error)
{
    return check_graph_run(graph, check_graph_start(graph, formula, error), error);
}

bool check_graph_judges(const struct check_graph *graph, size_t lane)
{
    for (size_t k = 0; k < graph->inputs.count; k++)
        for (size_t j = 0; j < shape_width(formula_shape(graph->inputs.items[k])); j++)
            if (fpclassify(graph->tiles[k][j * GRAPH_LANES + lane]) == FP_SUBNORMAL)
                return false;
    return lane % 2 == 1;
}

bool check_graph_fail_at(const struct check_graph *graph, size_t lane, struct error *error)
{
    for (size_t k = 0; k < graph->inputs.count; k++) {
        const struct formula *input = graph->inputs.items[k];
        size_t width = shape_width(formula_shape(input));
        error_append(error, "%s%s = %s", k > 0 ? ", " : "; here ", formula_name(input),
                     subject_lane_text(width, GRAPH_LANES, graph->tiles[k], lane).text);
    }
    return false;
}
