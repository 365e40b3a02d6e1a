/* interp(x, xs, ys): straight lines between points. A constant table stays in the function, so that
 * it is not spread out for each tile. */
#include "formula/builtin.h"

#include "base/number.h"
#include "formula/span.h"
#include "simd/array.h"

enum { KNOTS, HEIGHTS, TABLES };

struct interpolation {
    struct formula_function function;
    size_t width; /* of x */
    size_t points;
    struct argument tables[TABLES];
    size_t by; /* in a derivative: the operand that it is for */
};

/* One draw's row of a table. */
struct row {
    const double *values;
    size_t stride;
};

static double at(struct row row, size_t k)
{
    return row.values[k * row.stride];
}

static struct row row_of(const struct argument *table, const double *varying, size_t n, size_t draw)
{
    return table->values ? (struct row){table->values, 1} : (struct row){varying + draw, n};
}

static bool rises(struct row knots, size_t points)
{
    for (size_t k = 1; k < points; k++)
        if (!(at(knots, k) > at(knots, k - 1)))
            return false;
    return isfinite(at(knots, 0)) && isfinite(at(knots, points - 1));
}

/* The last knot at or below x, but never the last of all. */
static size_t find_stretch(struct row knots, size_t points, double x)
{
    size_t k = 0;
    for (size_t count = points - 1; count > 1; count -= count / 2)
        k += at(knots, k + count / 2) <= x ? count / 2 : 0;
    return k;
}

/* It is exact at the knots and where the line is level. Halves keep a difference from overflow. */
static double height_at(struct row knots, struct row heights, size_t k, double x)
{
    double x0 = at(knots, k);
    double x1 = at(knots, k + 1);
    double y0 = at(heights, k);
    double y1 = at(heights, k + 1);
    double t = isinf(x1 - x0) ? (x / 2 - x0 / 2) / (x1 / 2 - x0 / 2) : (x - x0) / (x1 - x0);
    if (x == x0 || x == x1 || y0 == y1)
        return x == x1 ? y1 : y0;
    if (isinf(y1 - y0))
        return (1 - t) * y0 + t * y1;
    /* From the nearer knot, so that a height near 0 keeps its digits. */
    double back = isinf(x1 - x0) ? 1 - t : (x1 - x) / (x1 - x0);
    return t < 0.5 ? y0 + t * (y1 - y0) : y1 - back * (y1 - y0);
}

static bool run(void *work, struct tile tile, double *out, struct error *error)
{
    (void)error;
    const struct interpolation *self = work;
    const struct argument *tables = self->tables;
    for (size_t i = 0; i < tile.n; i++) {
        struct row knots = row_of(&tables[KNOTS], tile.arguments[tables[KNOTS].index], tile.n, i);
        struct row heights =
            row_of(&tables[HEIGHTS], tile.arguments[tables[HEIGHTS].index], tile.n, i);
        bool sound = tables[KNOTS].values || rises(knots, self->points);
        for (size_t j = i; j < self->width * tile.n; j += tile.n) {
            double x = tile.arguments[0][j];
            bool inside = sound && x >= at(knots, 0) && x <= at(knots, self->points - 1);
            out[j] =
                inside ? height_at(knots, heights, find_stretch(knots, self->points, x), x) : NAN;
        }
    }
    return true;
}

/* Adds one element's part to the adjoint of a table, whose row for this draw starts at `out`. */
static void share_between_knots(double *out, size_t n, size_t k, double t, double amount)
{
    out[k * n] += (1 - t) * amount;
    out[(k + 1) * n] += t * amount;
}

/* The call's operands are followed by its adjoint. Moving a knot is moving x the other way. */
static bool run_backwards(void *work, struct tile tile, double *out, struct error *error)
{
    (void)error;
    const struct interpolation *self = work;
    const struct argument *tables = self->tables;
    const double *adjoint = tile.arguments[1 + !tables[KNOTS].values + !tables[HEIGHTS].values];
    size_t n = tile.n;
    array_fill(self->by > 0 ? n * self->points : 0, 0, out);
    for (size_t j = 0; j < self->width * n; j++) {
        struct row knots = row_of(&tables[KNOTS], tile.arguments[tables[KNOTS].index], n, j % n);
        struct row heights =
            row_of(&tables[HEIGHTS], tile.arguments[tables[HEIGHTS].index], n, j % n);
        double x = tile.arguments[0][j];
        size_t k = find_stretch(knots, self->points, x);
        double length = at(knots, k + 1) - at(knots, k);
        double by_x = adjoint[j] * (at(heights, k + 1) - at(heights, k)) / length;
        if (self->by == 0)
            out[j] = by_x;
        else if (adjoint[j] != 0)
            share_between_knots(out + j % n, n, k, (x - at(knots, k)) / length,
                                self->by == tables[KNOTS].index ? -by_x : adjoint[j]);
    }
    return true;
}

static bool pull_back(struct formula_pullback call, const struct formula **adjoints,
                      struct error *error)
{
    struct arena *arena = call.graph->arena;
    struct formula_list operands = {0};
    /* The adjoint of an elementwise call is the number 1. */
    const struct formula *adjoint = call.function->elementwise
                                        ? formula_filled(call.graph, call.value->shape, 1, error)
                                        : call.adjoint;
    if (!formula_list_extend(&operands, call.operands, arena, error) ||
        !formula_list_add(&operands, adjoint, arena, error))
        return false;
    for (size_t k = 0; k < call.operands.count; k++) {
        const struct formula *operand = call.operands.items[k];
        struct interpolation *self = arena_copy(arena, call.function, 1, sizeof *self, error);
        if (!self)
            return false;
        self->by = k;
        self->function = (struct formula_function){
            .work = call.function->work * (double)self->width / (double)node_width(operand),
            .start = formula_start_stateless,
            .run = run_backwards};
        if (!(adjoints[k] =
                  formula_call(call.graph, &self->function, operand->shape, operands, error)))
            return false;
    }
    return true;
}

/* Of the lines over a range of x: the extremes lie at its ends, or at the knots within it. */
static struct span hull_over(struct row knots, struct row heights, size_t points, struct span x)
{
    double low = fmax(x.low, at(knots, 0));
    double high = fmin(x.high, at(knots, points - 1));
    if (isnan(x.low) || low > high)
        return SPAN_EMPTY;
    size_t first = find_stretch(knots, points, low);
    size_t last = find_stretch(knots, points, high);
    struct span hull =
        span_between(height_at(knots, heights, first, low), height_at(knots, heights, last, high));
    for (size_t k = first + 1; k <= last; k++)
        hull = span_hull(hull, (struct span){at(heights, k), at(heights, k)});
    return hull;
}

/* The value rises with each height. Knots that vary leave it unbounded. */
static void bound(void *work, size_t n, const struct formula_range *operands, double *low,
                  double *high)
{
    const struct interpolation *self = work;
    const struct argument *heights = &self->tables[HEIGHTS];
    struct row knots = {self->tables[KNOTS].values, 1};
    for (size_t j = 0; knots.values && j < self->width * n; j++) {
        struct span x = {operands[0].low[j], operands[0].high[j]};
        struct row lows = row_of(heights, operands[heights->index].low, n, j % n);
        struct row highs = row_of(heights, operands[heights->index].high, n, j % n);
        low[j] = hull_over(knots, lows, self->points, x).low;
        high[j] = hull_over(knots, highs, self->points, x).high;
    }
}

static bool check_tables(struct use use)
{
    const struct formula *knots = use.arguments[1];
    struct shape heights = use.arguments[2]->shape;
    struct position where = use.graph->origin.where;
    if (knots->shape.rank != 1 || knots->shape.rows < 2 || !shape_equal(knots->shape, heights))
        return error_input(
            use.error, where,
            "interp(x, xs, ys) needs two vectors of one length, 2 or more, but xs is "
            "%s and ys is %s",
            shape_describe(knots->shape).text, shape_describe(heights).text);
    return !knots->values || rises((struct row){knots->values, 1}, knots->shape.rows) ||
           error_input(use.error, where,
                       "in interp(x, xs, ys), xs must be finite, and each above the last");
}

const struct formula *make_interp(struct use use)
{
    struct arena *arena = use.graph->arena;
    struct interpolation *self = ARENA_NEW(arena, struct interpolation, 1, use.error);
    if (!self || !check_tables(use))
        return NULL;
    const struct formula *operands[1 + TABLES] = {use.arguments[0]};
    size_t count = 1;
    for (size_t k = 0; k < TABLES; k++) {
        const struct formula *table = use.arguments[1 + k];
        self->tables[k] =
            (struct argument){node_width(table), table->values, table->values ? 0 : count};
        operands[count] = table;
        count += !table->values;
    }
    self->width = node_width(operands[0]);
    self->points = node_width(use.arguments[1]);
    const double *knots = use.arguments[1]->values;
    self->function = (struct formula_function){
        .elementwise = count == 1,
        .work = 2 * FUNCTION_WORK,
        .needs = knots ? arena_format(arena, use.error, "x must lie within xs, from %s to %s",
                                      number_format(knots[0]).text,
                                      number_format(knots[self->points - 1]).text)
                       : "xs must rise, and x must lie within them",
        .start = formula_start_stateless,
        .run = run,
        .bound = bound,
        .pull_back = pull_back,
    };
    return self->function.needs ? formula_call(use.graph, &self->function, operands[0]->shape,
                                               (struct formula_list){count, operands}, use.error)
                                : NULL;
}
