#include "api/evaluation.h"

#include "base/number.h"
#include "base/whole.h"
#include "law/function.h"
#include "method/chunks.h"
#include "simd/array.h"
#include "table/piecewise.h"

#include <math.h>
#include <string.h>

static const char *const NAMES[EVALUATION_FUNCTIONS] = {
    [VARIATE_DENSITY] = "density",   [VARIATE_LOG_DENSITY] = "log_density", [VARIATE_CDF] = "cdf",
    [VARIATE_SURVIVAL] = "survival", [VARIATE_INVERSE_CDF] = "inverse_cdf",
};

/* A tabled law is already polynomials, and a discrete law has a table of its quantile. */
static bool gains_by_fitting(const struct law *law, int function)
{
    bool is_tail = function == VARIATE_CDF || function == VARIATE_SURVIVAL;
    bool is_quantile = function == VARIATE_INVERSE_CDF && !law_may_have_atoms(law);
    return law->shape.rank == 0 && isnan(law->u_error) && (is_tail || is_quantile);
}

bool evaluation_plan(struct evaluation_plan *plan, const struct lone_law *lone, int function,
                     struct arena *arena, struct error *error)
{
    const struct law_function_row *row = law_function_named(NAMES[function]);
    struct law_request request = {lone->scope, .variable = "x", .arena = arena};
    const struct law *law =
        lone->call ? law_function_build(request, row, lone->call, error) : lone->law;
    if (!law)
        return false;
    struct formula_graph *graph = lone->scope->graph;
    const struct formula *at = formula_input(graph, "the point", SIZE_MAX, law->shape, error);
    const struct formula *value =
        law_function_apply(row, (struct law_node){graph, law, law->arguments, arena}, at, error);
    *plan = (struct evaluation_plan){.function = function, .calls_back = !lone->call};
    if (!value || !formula_list_extend(&plan->given, lone->parameters, arena, error) ||
        !formula_list_add(&plan->given, at, arena, error))
        return false;
    plan->program = formula_compile(plan->given, (struct formula_list){1, &value}, arena, error);
    if (!plan->program)
        return false;
    plan->width = shape_width(law->shape);
    plan->result_width = shape_width(formula_shape(value));
    plan->tile =
        chunks_for(formula_list_width(plan->given), formula_program_width(plan->program)).tile;
    plan->steps = law_may_have_atoms(law);
    plan->is_fitted = lone->parameters.count == 0 && plan->tile >= PIECEWISE_POINTS &&
                      gains_by_fitting(law, function);
    return true;
}

struct evaluation {
    struct arena arena;
    const struct evaluation_plan *plan;
    struct argument_tiles tiles;
    const double **column_starts;
    struct piecewise *polynomials; /* or NULL */
    struct evaluation_arrays arrays;
};

/* A NaN may come only of a NaN. */
static bool check_results(const struct evaluation_plan *plan, size_t n, const double *at,
                          const double *results, struct error *error)
{
    size_t size = n * plan->result_width;
    bool joint = plan->result_width < plan->width;
    for (size_t i = array_find_nan(size, results); i < size; i++) {
        bool excused = !isnan(results[i]) || isnan(at[i]);
        for (size_t j = 1; joint && j < plan->width; j++)
            excused |= isnan(at[j * n + i]) != 0;
        if (excused)
            continue;
        if (plan->function == VARIATE_INVERSE_CDF && !(at[i] >= 0 && at[i] <= 1))
            return error_input(error, NOWHERE, "p is %s, but must lie from 0 to 1",
                               number_format(at[i]).text);
        return error_run(error, NOWHERE, "the %s is not a number (NaN) at %s%s",
                         NAMES[plan->function], number_format(at[i]).text, joint ? ", ..." : "");
    }
    return true;
}

/* Gives the tile of results for n rows from `first` on, or NULL. */
static const double *run_program(struct evaluation *self, const double *at, size_t first, size_t n,
                                 struct error *error)
{
    struct argument_tiles *tiles = &self->tiles;
    size_t last = self->plan->given.count - 1;
    for (size_t k = 0; k < last; k++)
        arguments_lay(tiles, k, self->arrays.arguments[k], first, n);
    arguments_lay(tiles, last, (variate_argument){at, self->plan->width}, first, n);
    if (!formula_run(tiles->machine, tile_of(n, tiles->tiles), 0, 1, error))
        return NULL;
    const double *results = formula_outputs(tiles->machine)[0];
    return check_results(self->plan, n, tiles->tiles[last], results, error) ? results : NULL;
}

static bool run_tile(void *context, size_t first, size_t n, struct error *error)
{
    struct evaluation *self = context;
    size_t width = self->plan->result_width;
    const double *results = run_program(self, self->arrays.at, first, n, error);
    if (results)
        arguments_to_rows(n, width, results, self->column_starts, self->arrays.out + first * width);
    return results != NULL;
}

/* A quantile is singular at both ends, so it is fitted in p up to 1/2, and beyond in p - 1. Closer
 * to 1 than this, the points of a cell would round. */
static const double NEAREST_TO_ONE = 0x1p-53 * (1 << PIECEWISE_BITS);

static bool run_on_cell(void *context, const double *x, double *out)
{
    struct evaluation *self = context;
    bool is_upper = self->plan->function == VARIATE_INVERSE_CDF && x[0] < 0;
    if (is_upper && x[0] > -NEAREST_TO_ONE)
        return false;
    double at[PIECEWISE_POINTS];
    struct error unused;
    array_affine(PIECEWISE_POINTS, x, is_upper, 1, at);
    const double *results = run_program(self, at, 0, PIECEWISE_POINTS, &unused);
    if (results)
        memcpy(out, results, sizeof at);
    return results != NULL;
}

static bool fit_tile(void *context, size_t first, size_t n, struct error *error)
{
    struct evaluation *self = context;
    const double *at = self->arrays.at + first;
    double points[TILE_DRAWS];
    double results[TILE_DRAWS];
    bool is_quantile = self->plan->function == VARIATE_INVERSE_CDF;
    for (size_t i = 0; is_quantile && i < n; i++) {
        double signed_tail = at[i] - (at[i] > 0.5 ? 1 : 0);
        points[i] = (at[i] > 0) & (at[i] < 1) ? signed_tail : 0;
    }
    if (!piecewise_evaluate(self->polynomials, n, is_quantile ? points : at, results, error))
        return false;

    size_t lanes[TILE_DRAWS];
    size_t count = 0;
    for (size_t i = 0; (i += array_find_nan(n - i, results + i)) < n; i++) {
        points[count] = at[i];
        lanes[count++] = i;
    }
    const double *rest = count > 0 ? run_program(self, points, 0, count, error) : points;
    if (!rest)
        return false;
    for (size_t k = 0; k < count; k++)
        results[lanes[k]] = rest[k];
    memcpy(self->arrays.out + first, results, n * sizeof *results);
    return true;
}

struct evaluation *evaluation_new(const struct evaluation_plan *plan, struct error *error)
{
    struct evaluation *self = BOUNDARY_NEW_HANDLE(struct evaluation, error);
    if (!self)
        return NULL;
    struct arena *arena = &self->arena;
    self->plan = plan;
    self->column_starts = ARENA_NEW(arena, const double *, plan->result_width, error);
    if (self->column_starts &&
        arguments_start(&self->tiles, plan->given, plan->program, plan->tile, arena, error) &&
        (!plan->is_fitted ||
         (self->polynomials = piecewise_new(run_on_cell, self, plan->steps, arena, error))))
        return self;
    evaluation_free(self);
    return NULL;
}

void evaluation_free(struct evaluation *self)
{
    if (self)
        arena_free(&self->arena);
}

bool evaluation_run(struct evaluation *self, struct evaluation_arrays arrays, struct error *error)
{
    arguments_call *call = self->polynomials ? fit_tile : run_tile;
    self->arrays = arrays;
    for (size_t first = 0; first < arrays.count; first += self->plan->tile) {
        size_t n = whole_min(arrays.count - first, self->plan->tile);
        if (!call(self, first, n, error))
            return !self->plan->calls_back && arguments_blame(call, self, first, n, error);
    }
    return true;
}
