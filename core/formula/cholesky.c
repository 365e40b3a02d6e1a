/* cholesky(M): the lower triangle L with L L' = M, a row at a time. A singular M has one too, with
 * zeros in the column of each pivot that vanishes. Its bounds take the same steps on intervals. */
#include "formula/builtin.h"

#include "formula/cholesky_kernels.h"
#include "formula/span.h"

#include <string.h>

struct cholesky {
    struct formula_function function;
    size_t order;
};

static bool run(void *work, struct tile tile, double *out, struct error *error)
{
    (void)error;
    size_t order = ((const struct cholesky *)work)->order;
    SIMD_PICK(cholesky_kernels)->factor(tile.n, order, tile.arguments[0], out);
    return true;
}

/* From the factor and its adjoint. */
static bool run_backwards(void *work, struct tile tile, double *out, struct error *error)
{
    (void)error;
    size_t order = ((const struct cholesky *)work)->order;
    memcpy(out, tile.arguments[1], tile.n * order * order * sizeof *out);
    SIMD_PICK(cholesky_kernels)->pull_back(tile.n, order, tile.arguments[0], out);
    return true;
}

static bool pull_back(struct formula_pullback call, const struct formula **adjoints,
                      struct error *error)
{
    struct cholesky self = {
        {.work = 2 * call.function->work, .start = formula_start_stateless, .run = run_backwards},
        call.value->shape.rows};
    const struct cholesky *kept = arena_copy(call.graph->arena, &self, 1, sizeof self, error);
    struct formula_list operands = {2, (const struct formula *[]){call.value, call.adjoint}};
    return kept && (adjoints[0] = formula_call(call.graph, &kept->function, call.value->shape,
                                               operands, error));
}

static struct span span_at(struct formula_range range, size_t place)
{
    return (struct span){range.low[place], range.high[place]};
}

/* Of element (i, j) in one box, from those before it. No element passes the root of its row's
 * diagonal one. */
static struct span bound_element(size_t order, size_t n, struct formula_range m,
                                 struct formula_range l, size_t i, size_t j)
{
    struct span rest = span_at(m, (i * order + j) * n);
    double diagonal = m.high[(i * order + i) * n];
    for (size_t k = 0; k < j; k++) {
        struct span a = span_at(l, (i * order + k) * n);
        struct span term = i == j ? span_product(span_magnitude(a), span_magnitude(a))
                                  : span_product(a, span_at(l, (j * order + k) * n));
        rest = (struct span){rest.low - term.high, rest.high - term.low};
    }
    if (i == j)
        return (struct span){rest.low > VANISHING * diagonal ? sqrt(rest.low) : 0,
                             sqrt(fmax(isnan(rest.high) ? diagonal : rest.high, 0))};
    struct span pivot = span_at(l, (j * order + j) * n);
    struct span quotient = pivot.high > 0 ? span_quotient(rest, pivot) : (struct span){0, 0};
    quotient = pivot.low > 0 ? quotient : span_hull(quotient, (struct span){0, 0});
    double most = sqrt(fmax(diagonal, 0)) * (1 + NEGLIGIBLE);
    return (struct span){fmin(fmax(quotient.low, -most), most),
                         fmax(fmin(quotient.high, most), -most)};
}

static void bound(void *work, size_t n, const struct formula_range *operands, double *low,
                  double *high)
{
    size_t order = ((const struct cholesky *)work)->order;
    for (size_t box = 0; box < n; box++) {
        struct formula_range m = {operands[0].low + box, operands[0].high + box};
        struct formula_range l = {low + box, high + box};
        for (size_t at = 0; at < order * order; at++) {
            size_t i = at / order;
            size_t j = at % order;
            struct span span = j <= i ? bound_element(order, n, m, l, i, j) : (struct span){0, 0};
            low[at * n + box] = span.low;
            high[at * n + box] = span.high;
        }
    }
}

const struct formula *make_cholesky(struct use use)
{
    const struct formula *matrix = use.arguments[0];
    struct shape shape = matrix->shape;
    if (shape.rank != 2 || shape.rows != shape.columns) {
        error_input(use.error, use.graph->origin.where, "cholesky takes a square matrix, not %s",
                    shape_describe(shape).text);
        return NULL;
    }
    struct cholesky self = {
        {.work = FUNCTION_WORK + (double)shape.rows / 3,
         .needs = "the matrix must be finite, symmetric and positive semi-definite",
         .start = formula_start_stateless,
         .run = run,
         .bound = bound,
         .pull_back = pull_back},
        shape.rows};
    const struct cholesky *kept = arena_copy(use.graph->arena, &self, 1, sizeof self, use.error);
    return kept ? formula_call(use.graph, &kept->function, shape, (struct formula_list){1, &matrix},
                               use.error)
                : NULL;
}
