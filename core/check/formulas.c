/* The values of a plugin's formulas, against its `log_density` and its `bounds`. */
#include "check/graph.h"

#include "base/number.h"
#include "law/smooth.h"

/* A formula may lose digits in proportion to its largest term. */
static double largest_input(const struct check_graph *graph, size_t lane)
{
    const struct setting *setting = graph->subject->plan.setting;
    double largest = fabs(graph->tiles[graph->inputs.count - 1][lane]);
    for (size_t k = 0; k < graph->trial->declared->parameter_count; k++)
        for (size_t j = 0;
             setting->arguments[k].values && j < shape_width(setting->arguments[k].shape); j++)
            largest = fmax(largest, fabs(setting->arguments[k].values[j]));
    return largest;
}

static bool compare_values(const struct check_graph *graph, const double *got, const double *wanted,
                           const char *what, const char *reason, struct error *error)
{
    for (size_t i = 0; got && wanted && i < GRAPH_LANES; i++) {
        double tolerance = 1e-7 * (1 + fabs(wanted[i])) + 1e-13 * largest_input(graph, i);
        if (!check_graph_judges(graph, i) || !isfinite(wanted[i]) ||
            fabs(got[i] - wanted[i]) <= tolerance)
            continue;
        error_set(error, ERROR_RUN, NOWHERE, "its %s gives %s in place of %s%s", what,
                  number_format(got[i]).text, number_format(wanted[i]).text, reason);
        return check_graph_fail_at(graph, i, error);
    }
    return got && wanted;
}

bool check_formula(struct trial *trial, struct subject *subject, struct error *error)
{
    enum { SIZE = 7 }; /* unlike that of any vector that a setting picks */
    struct check_graph one, many;
    if (!check_graph_build(&one, trial, subject, 0, error))
        return false;
    const double *values = check_graph_evaluate(&one, one.smooth, error);
    if (subject->law->normalised &&
        !compare_values(&one, values, check_graph_evaluate(&one, one.exact, error), "formula",
                        ", and that of a normalised law needs every constant", error))
        return false;
    return !subject->law->elementwise ||
           (check_graph_build(&many, trial, subject, SIZE, error) &&
            compare_values(&one, check_graph_evaluate(&many, many.smooth, error), values, "formula",
                           " when x is a vector; it must work element by element", error));
}

bool check_end_formulas(struct trial *trial, struct subject *subject, struct error *error)
{
    static const char *const names[] = {".lower_formula", ".upper_formula"};
    struct check_graph graph;
    if (!check_graph_build(&graph, trial, subject, 0, error))
        return false;
    for (enum variate_tail end = VARIATE_LOWER; end <= VARIATE_UPPER; end++) {
        const double *got =
            check_graph_evaluate(&graph, law_node_smooth_end(graph.node, end, error), error);
        const double *wanted =
            got ? check_graph_evaluate(&graph, law_node_end(graph.node, end, error), error) : NULL;
        if (wanted && isinf(wanted[1]) && got[1] != wanted[1])
            return error_run(error, NOWHERE, "its %s gives %s, but .bounds leaves that end open",
                             names[end], number_format(got[1]).text);
        if (!compare_values(&graph, got, wanted, names[end], " from .bounds", error))
            return false;
    }
    return true;
}
