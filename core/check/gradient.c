/* The derivatives that a plugin's `formula` or `gradient` gives, against finite differences. */
#include "check/graph.h"

#include "formula/gradient.h"

#include <float.h>
#include <string.h>

enum { MOST_ELEMENTS = 12 }; /* of an input, that are tried */

/* A step is a power of 2, so that it moves a value exactly. The longest is about 2^-14 of the
 * value, which is enough for a density in single precision to change. */
enum { LONGEST_STEP = -14, SHORTENING = 32, MOST_SHORTENINGS = 4, STEPS_TRIED = 3 };

/* An element of an input, and another that moves with it (sign 1), against it (-1) or not (0). */
struct direction {
    size_t input, element, partner;
    double partner_sign;
};

/* The plugin's own values at a step to each side. */
struct stencil {
    double steps[GRAPH_LANES];
    double left[GRAPH_LANES], here[GRAPH_LANES], right[GRAPH_LANES];
};

static double *column_of(const struct check_graph *graph, size_t input, size_t element)
{
    return graph->tiles[input] + element * GRAPH_LANES;
}

static double scale_of(double value)
{
    return value != 0 ? fabs(value) : 1;
}

static bool run_moved(const struct check_graph *graph, struct formula_machine *exact,
                      const struct direction *direction, double sign, const double *steps,
                      double *out, struct error *error)
{
    double kept[2][GRAPH_LANES];
    double *partner = column_of(graph, direction->input, direction->partner);
    double *columns[] = {column_of(graph, direction->input, direction->element),
                         direction->partner_sign != 0 ? partner : NULL};
    for (size_t c = 0; c < 2 && columns[c]; c++) {
        memcpy(kept[c], columns[c], sizeof kept[c]);
        for (size_t i = 0; i < GRAPH_LANES; i++)
            columns[c][i] += (c ? direction->partner_sign : 1) * sign * steps[i];
    }
    const double *values = check_graph_run(graph, exact, error);
    if (values)
        memcpy(out, values, GRAPH_LANES * sizeof *out);
    for (size_t c = 0; c < 2 && columns[c]; c++)
        memcpy(columns[c], kept[c], sizeof kept[c]);
    return values != NULL;
}

static bool fill_stencil(const struct check_graph *graph, struct formula_machine *exact,
                         const struct direction *direction, struct stencil *at, struct error *error)
{
    return run_moved(graph, exact, direction, -1, at->steps, at->left, error) &&
           run_moved(graph, exact, direction, 0, at->steps, at->here, error) &&
           run_moved(graph, exact, direction, 1, at->steps, at->right, error);
}

static double second_difference(const struct stencil *at, size_t lane)
{
    return fabs(at->right[lane] - 2 * at->here[lane] + at->left[lane]);
}

/* Shortens a step that spans a whole peak, as it may where a narrow law lies far from 0. */
static bool choose_steps(const struct check_graph *graph, struct formula_machine *exact,
                         const struct direction *direction, struct stencil *at, struct error *error)
{
    const double *moved = column_of(graph, direction->input, direction->element);
    for (size_t i = 0; i < GRAPH_LANES; i++)
        at->steps[i] = ldexp(1, ilogb(scale_of(moved[i])) + LONGEST_STEP);
    for (size_t round = 0; round < MOST_SHORTENINGS; round++) {
        if (!fill_stencil(graph, exact, direction, at, error))
            return false;
        for (size_t i = 0; i < GRAPH_LANES; i++)
            if (second_difference(at, i) > 0.01 * (1 + fabs(at->here[i])))
                at->steps[i] /= SHORTENING;
    }
    return true;
}

/* The slopes to the left and right enclose the derivative, even at a kink. A lane passes if they
 * do for any step, and then gets NaN in `wanted`. One that fails gets a central difference. */
static bool compare_slopes(const struct check_graph *graph, struct formula_machine *exact,
                           const struct direction *direction, const double *got, double *wanted,
                           struct error *error)
{
    const double cancellation = 1e-13; /* what a derivative may lose in a difference of terms */
    const double *moved = column_of(graph, direction->input, direction->element);
    struct stencil at;
    if (!choose_steps(graph, exact, direction, &at, error))
        return false;
    for (size_t tried = 0; tried < STEPS_TRIED; tried++) {
        if (!fill_stencil(graph, exact, direction, &at, error))
            return false;
        for (size_t i = 0; i < GRAPH_LANES; i++) {
            double slope = (at.right[i] - at.left[i]) / (2 * at.steps[i]);
            double rounding = DBL_EPSILON * fabs(at.here[i]);
            double doubt = (second_difference(&at, i) + rounding) / at.steps[i] +
                           1e-5 * (fabs(slope) + 1 / scale_of(moved[i])) + cancellation;
            if (!isfinite(doubt) || fabs(got[i] - slope) <= doubt)
                wanted[i] = NAN;
            else if (tried == 0)
                wanted[i] = slope;
            at.steps[i] /= SHORTENING;
        }
    }
    return true;
}

static bool check_direction(const struct check_graph *graph, struct formula_machine *exact,
                            struct direction direction, const double *slopes, struct error *error)
{
    double got[GRAPH_LANES], wanted[GRAPH_LANES];
    for (size_t i = 0; i < GRAPH_LANES; i++) {
        got[i] = slopes[direction.element * GRAPH_LANES + i];
        if (direction.partner_sign != 0)
            got[i] += direction.partner_sign * slopes[direction.partner * GRAPH_LANES + i];
    }
    if (!compare_slopes(graph, exact, &direction, got, wanted, error))
        return false;
    size_t i = 0;
    while (i < GRAPH_LANES && (isnan(wanted[i]) || !check_graph_judges(graph, i)))
        i++;
    if (i == GRAPH_LANES)
        return true;

    const struct formula *input = graph->inputs.items[direction.input];
    const char *name = formula_name(input);
    error_set(error, ERROR_RUN, NOWHERE, "its derivative in %s%s", name,
              shape_subscript(formula_shape(input), direction.element).text);
    if (direction.partner_sign != 0)
        error_append(error, " %s that in %s%s", direction.partner_sign > 0 ? "plus" : "minus", name,
                     shape_subscript(formula_shape(input), direction.partner).text);
    bool is_reversed = fabs(got[i] + wanted[i]) < 1e-3 * fabs(wanted[i]);
    error_append(error, " %s %.6g by its %s, but %.6g by differences of its %s",
                 is_reversed ? "has the wrong sign:" : "is", got[i],
                 plugin_has_gradient(graph->subject->plan.call) ? ".gradient" : ".formula",
                 wanted[i], graph->node.law ? "log density" : "value");
    return check_graph_fail_at(graph, i, error);
}

/* On a simplex the next element keeps the sum. An element of a square matrix also moves with its
 * mirror image, since a plugin may refuse a matrix that is not symmetric. */
static bool check_input(const struct check_graph *graph, size_t k, struct formula_machine *exact,
                        const double *slopes, struct error *error)
{
    struct shape shape = formula_shape(graph->inputs.items[k]);
    size_t width = shape_width(shape);
    bool is_square = shape.rank == 2 && shape.rows == shape.columns;
    bool on_simplex = graph->node.law && k + 1 == graph->inputs.count &&
                      graph->node.law->constraint == LAW_SIMPLEX;
    for (size_t j = 0; j < width - on_simplex; j += 1 + width / MOST_ELEMENTS) {
        struct direction plain = {k, j, j + on_simplex, on_simplex ? -1 : 0};
        struct direction mirrored = {
            k, j, is_square ? j % shape.rows * shape.rows + j / shape.rows : j, 1};
        if (!check_direction(graph, exact, plain, slopes, error) ||
            (mirrored.partner != j && !check_direction(graph, exact, mirrored, slopes, error)))
            return false;
    }
    return true;
}

bool check_gradient(struct trial *trial, struct subject *subject, struct error *error)
{
    struct check_graph graph;
    struct formula_list by = {0};
    struct formula_list gradients = {0};
    if (!check_graph_build(&graph, trial, subject, 0, error))
        return false;
    for (size_t k = 0; k < graph.inputs.count; k++)
        if (graph.is_real[k] && !formula_list_add(&by, graph.inputs.items[k], trial->arena, error))
            return false;
    struct formula_machine *exact = check_graph_start(&graph, graph.exact, error);
    if (!exact || !formula_gradient(graph.formulas, (struct formula_list){1, &graph.smooth}, by,
                                    &gradients, error))
        return false;
    for (size_t k = 0, next = 0; k < graph.inputs.count; k++) {
        if (!graph.is_real[k])
            continue;
        const double *slopes = check_graph_evaluate(&graph, gradients.items[next++], error);
        if (!slopes || !check_input(&graph, k, exact, slopes, error))
            return false;
    }
    return true;
}
