/* Bounds here serve a search that confirms what it finds at points, so they are taken at corners:
 * a quantile of the classic laws is monotone in each parameter while the others stay fixed. */
#include "law/node.h"

#include "formula/call.h"
#include "formula/plugin_gradient.h"
#include "law/conditional/conditional.h"
#include "law/density_bounds.h"
#include "law/inverse_cdf.h"
#include "law/plugin_law.h"
#include "law/smooth.h"
#include "law/tabled.h"
#include "simd/array.h"
#include "simd/special.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Each corner takes two calls. */
enum { MOST_CORNERS = 16 };

/* A range that is narrower, as a share of its size, comes of rounding. */
#define ROUNDED_SHARE 1e-9

/* For each element, in arithmetic operations. A slow quantile is found by iteration, and that of a
 * conditional law by quadrature. */
enum { DENSITY_WORK = 16, QUANTILE_WORK = 60, SLOW_QUANTILE_WORK = 5000, QUADRATURE_WORK = 200000 };

struct node_work;

/* Sets `least` and `most` for the arguments of one corner. False if the law cannot be bounded. */
typedef bool corner_bound(const struct node_work *work, struct tile tile,
                          struct formula_range last);

struct law_function {
    struct formula_function function;
    const struct law *law;
    struct arena *arena;
    bool maps;
    size_t spares; /* tiles */
    enum variate_tail tail;
};

struct node_work {
    const struct law *law;
    struct law_mapper *mapper; /* or NULL */
    struct law_work *work;     /* the rest are not for a map of tails, which has no bounds */
    const double **corner;     /* a tile for each argument */
    double *weights;           /* room for those arguments that are mixed of two ends */
    double *least, *most;      /* tiles */
    double *spare;
    enum variate_tail tail;
};

static void *start(const struct formula_function *function, size_t capacity, struct arena *arena,
                   struct error *error)
{
    const struct law_function *self = (const struct law_function *)function;
    const struct law *law = self->law;
    struct node_work *work = ARENA_NEW(arena, struct node_work, 1, error);
    if (!work || (self->maps && !(work->mapper = law_mapper_new(law, capacity, arena, error))))
        return NULL;
    work->law = law;
    work->tail = self->tail;
    if (!function->bound)
        return work;
    size_t room = capacity * shape_width(law->shape);
    size_t weights = law->whole_arguments.count > 0 ? MOST_CORNERS * capacity : 0;
    work->work = law_start(law, capacity, arena, error);
    work->corner = ARENA_NEW(arena, const double *, law->arguments.count, error);
    work->least = ARENA_NEW(arena, double, (2 + self->spares) * room + weights, error);
    if (!work->work || !work->corner || !work->least)
        return NULL;
    work->most = work->least + room;
    work->spare = work->most + room;
    work->weights = work->spare + self->spares * room;
    return work;
}

/* A pdf also lists the variables that it names, of any shape, for its messages. */
static bool reads_by_element(const struct law *law)
{
    for (size_t k = 0; k < law->arguments.count; k++) {
        size_t width = shape_width(formula_shape(law->arguments.items[k]));
        if (width > 1 && width != shape_width(law->shape))
            return false;
    }
    return law->elementwise && law->whole_arguments.count == 0;
}

static const struct law_function *keep(struct law_node node, struct law_function self,
                                       struct shape shape, struct error *error)
{
    self.law = node.law;
    self.arena = node.arena;
    self.function.start = start;
    self.function.elementwise =
        reads_by_element(node.law) && !(self.maps && law_axes(node.law) > shape_width(shape));
    return arena_copy(node.arena, &self, 1, sizeof self, error);
}

static const struct formula *add_node(struct law_node node, struct law_function self,
                                      struct shape shape, const struct formula *last,
                                      struct error *error)
{
    const struct law_function *kept = keep(node, self, shape, error);
    struct formula_list operands = {0};
    if (!last || !kept || !formula_list_extend(&operands, node.arguments, node.arena, error) ||
        !formula_list_add(&operands, last, node.arena, error))
        return NULL;
    return formula_call(node.graph, &kept->function, shape, operands, error);
}

/* The node that a call was made from, but with the operands that it has now. */
static struct law_node node_of(const struct formula_function *function, struct formula_graph *graph,
                               struct formula_list operands)
{
    const struct law_function *self = (const struct law_function *)function;
    operands.count--;
    return (struct law_node){graph, self->law, operands, self->arena};
}

static bool log_density(void *context, struct tile tile, double *out, struct error *error)
{
    const struct node_work *work = context;
    const double *x = tile.arguments[work->law->arguments.count];
    return work->law->slots.log_density(work->work, tile, x, out, error);
}

static void bound_log_density(void *context, size_t n, const struct formula_range *operands,
                              double *low, double *high)
{
    const struct node_work *work = context;
    if (law_is_fixed(work->law))
        law_bound_density(work->work, n, operands[0].low, operands[0].high,
                          (struct density_bounds){low, high, {work->least, work->most}});
}

static const struct formula *expand_density(const struct formula_function *function,
                                            struct formula_graph *graph,
                                            struct formula_list operands, struct error *error)
{
    return law_node_smooth_anywhere(node_of(function, graph, operands),
                                    operands.items[operands.count - 1], error);
}

static bool pull_back_density(struct formula_pullback call, const struct formula **adjoints,
                              struct error *error)
{
    const struct law *law = ((const struct law_function *)call.function)->law;
    return formula_pull_back_plugin(call, law_as_plugin(law), adjoints, error);
}

const struct formula *law_node_log_density(struct law_node node, const struct formula *x,
                                           struct error *error)
{
    const struct plugin_call *plugin = law_as_plugin(node.law);
    struct formula_function function = {
        .work = DENSITY_WORK,
        .run = log_density,
        .bound = bound_log_density,
        .expand = node.law->slots.smooth_log_density ? expand_density : NULL,
        .pull_back = plugin && plugin_has_gradient(plugin) ? pull_back_density : NULL};
    struct shape shape = node.law->elementwise ? node.law->shape : SHAPE_SCALAR;
    return add_node(node, (struct law_function){function, .maps = false}, shape, x, error);
}

bool law_has_scores(const struct law *law)
{
    return law_has_map(law) || law_can_table(law);
}

static bool is_whole(const struct law *law, size_t k)
{
    for (size_t w = 0; w < law->whole_arguments.count; w++)
        if (law->whole_arguments.items[w] == law->arguments.items[k])
            return true;
    return false;
}

/* A number has two ends. Weights move a quantile most when those up to some place are at one end
 * and the rest at the other. */
static size_t count_ends(const struct law *law, size_t k)
{
    size_t width = shape_width(formula_shape(law->arguments.items[k]));
    return is_whole(law, k) && width > 1 ? 2 * (width - 1) : 2;
}

/* More than MOST_CORNERS stands for any larger number. */
static size_t count_corners(const struct law *law)
{
    size_t corners = 1;
    for (size_t k = 0; k < law->arguments.count && corners <= MOST_CORNERS; k++)
        corners *= count_ends(law, k);
    return corners;
}

static void go_to_corner(const struct node_work *work, size_t n,
                         const struct formula_range *operands, size_t corner)
{
    const struct law *law = work->law;
    double *weights = work->weights;
    for (size_t k = 0; k < law->arguments.count; corner /= count_ends(law, k++)) {
        size_t end = corner % count_ends(law, k);
        work->corner[k] = end % 2 ? operands[k].high : operands[k].low;
        size_t count = n * shape_width(formula_shape(law->arguments.items[k]));
        if (!is_whole(law, k) || count == n)
            continue;
        memcpy(weights, work->corner[k], count * sizeof *weights);
        memcpy(weights, end % 2 ? operands[k].low : operands[k].high,
               (end / 2 + 1) * n * sizeof *weights);
        work->corner[k] = weights;
        weights += count;
    }
}

/* The hull over the corners, with NaN where the law refuses one. */
static bool bound_at_corners(const struct node_work *work, size_t n,
                             const struct formula_range *operands, corner_bound *bound_at_corner,
                             double *low, double *high)
{
    size_t count = n * shape_width(work->law->shape);
    size_t corners = count_corners(work->law);
    struct tile tile = tile_quiet(n, work->corner);
    for (size_t corner = 0; corner < corners && corners <= MOST_CORNERS; corner++) {
        go_to_corner(work, n, operands, corner);
        if (!bound_at_corner(work, tile, operands[work->law->arguments.count]))
            return false;
        for (size_t i = 0; i < count; i++) {
            double least = work->least[i];
            double most = work->most[i];
            low[i] = corner == 0 || isnan(least) || least < low[i] ? least : low[i];
            high[i] = corner == 0 || isnan(most) || most > high[i] ? most : high[i];
        }
    }
    return corners <= MOST_CORNERS;
}

/* Where corners tell nothing, the support does, unless it varies. */
static void bound_value(const struct node_work *work, size_t n,
                        const struct formula_range *operands, corner_bound *bound_at_corner,
                        double *low, double *high)
{
    const struct law *law = work->law;
    size_t count = n * shape_width(law->shape);
    if (!bound_at_corners(work, n, operands, bound_at_corner, low, high)) {
        array_fill(count, NAN, low);
        array_fill(count, NAN, high);
    }
    if (array_find_nan(count, low) == count && array_find_nan(count, high) == count)
        return;
    for (size_t k = 0; k < law->arguments.count; k++)
        work->corner[k] = operands[k].high;
    struct tile tile = tile_quiet(n, work->corner);
    struct error fault;
    bool known = !law->support_varies &&
                 law->slots.support(work->work, tile, work->least, work->most, &fault);
    for (size_t i = 0; i < count; i++) {
        if (isnan(low[i]))
            low[i] = known && !isnan(work->least[i]) ? work->least[i] : -INFINITY;
        if (isnan(high[i]))
            high[i] = known && !isnan(work->most[i]) ? work->most[i] : INFINITY;
    }
}

static bool at_score(void *context, struct tile tile, double *out, struct error *error)
{
    const struct node_work *work = context;
    return law_at_scores(work->mapper, tile, tile.arguments[work->law->arguments.count], out,
                         error);
}

static bool at_tail(void *context, struct tile tile, double *out, struct error *error)
{
    const struct node_work *work = context;
    return law_at_tails(work->mapper, tile, tile.arguments[work->law->arguments.count], out, error);
}

static bool scores_at_corner(const struct node_work *work, struct tile tile, struct formula_range z)
{
    return law_bound_at_scores(work->mapper, tile, z, work->least, work->most);
}

static bool is_only_rounded(size_t count, struct formula_range range)
{
    for (size_t i = 0; i < count; i++)
        if (!(range.high[i] - range.low[i] < ROUNDED_SHARE * fabs(range.low[i]) + DBL_MIN))
            return false;
    return true;
}

/* Boxes that are points but for rounding ask how far that moves the value. The support would be a
 * false answer, so any map is taken at their two ends. */
static bool bound_rounding(const struct node_work *work, size_t n,
                           const struct formula_range *operands, double *low, double *high)
{
    const struct law *law = work->law;
    size_t last = law->arguments.count;
    size_t count = n * shape_width(law->shape);
    struct error fault;
    for (size_t k = 0; k <= last; k++) {
        size_t width =
            k < last ? shape_width(formula_shape(law->arguments.items[k])) : law_axes(law);
        if (!is_only_rounded(n * width, operands[k]))
            return false;
    }
    for (size_t end = 0; end < 2; end++) {
        for (size_t k = 0; k < last; k++)
            work->corner[k] = end ? operands[k].high : operands[k].low;
        double *x = end ? work->most : work->least;
        if (!law_at_scores(work->mapper, tile_quiet(n, work->corner),
                           end ? operands[last].high : operands[last].low, x, &fault) ||
            array_find_nan(count, x) < count)
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        low[i] = fmin(work->least[i], work->most[i]);
        high[i] = fmax(work->least[i], work->most[i]);
    }
    return true;
}

static void bound_at_score(void *context, size_t n, const struct formula_range *operands,
                           double *low, double *high)
{
    if (!bound_rounding(context, n, operands, low, high))
        bound_value(context, n, operands, scores_at_corner, low, high);
}

static double quantile_work(const struct law *law)
{
    if (law_is_program(law))
        return law->program.map_work / (double)shape_width(law->shape);
    return law_is_conditional(law) ? QUADRATURE_WORK
           : law->slow_quantile    ? SLOW_QUANTILE_WORK
                                   : QUANTILE_WORK;
}

const struct formula *law_node_at_score(struct law_node node, const struct formula *z,
                                        struct error *error)
{
    struct formula_function function = {
        .work = quantile_work(node.law), .run = at_score, .bound = bound_at_score};
    return add_node(node, (struct law_function){function, .maps = true}, node.law->shape, z, error);
}

static double tail_work(const struct law *law)
{
    bool interpolated = law_is_fixed(law) && law->element && !law_is_discrete(law);
    return interpolated ? QUANTILE_WORK : quantile_work(law);
}

const struct formula *law_node_at_tail(struct law_node node, const struct formula *t,
                                       struct error *error)
{
    struct formula_function function = {.work = tail_work(node.law), .run = at_tail};
    return add_node(node, (struct law_function){function, .maps = true}, node.law->shape, t, error);
}

static bool at_many_scores(void *context, struct tile tile, double *out, struct error *error)
{
    const struct node_work *work = context;
    const double *z = tile.arguments[work->law->arguments.count];
    for (size_t i = 0; i < tile.n; i++)
        work->spare[i] = isnan(z[i]) ? 0 : z[i];
    special_normal_tail(tile.n, work->spare, work->spare);
    if (!law_at_tails(work->mapper, tile, work->spare, out, error))
        return false;
    for (size_t i = array_find_nan(tile.n, z); i < tile.n; i++)
        out[i] = isnan(z[i]) ? NAN : out[i];
    return true;
}

const struct formula *law_node_normal_log_density(struct formula_graph *graph,
                                                  const struct formula *z, struct error *error)
{
    const struct formula *fall = formula_binary(graph, formula_number(graph, -0.5, error), "*",
                                                formula_binary(graph, z, "*", z, error), error);
    return formula_binary(graph, fall, "-", formula_number(graph, VARIATE_LOG_SQRT_2PI, error),
                          error);
}

/* A value moves with its score by the ratio of their densities, and with a location or a scale as
 * the whole law does. */
static bool pull_back_value(struct formula_pullback call, const struct formula **adjoints,
                            struct error *error)
{
    struct formula_graph *graph = call.graph;
    struct law_node node = node_of(call.function, graph, call.operands);
    size_t last = node.arguments.count;
    for (size_t k = 0; k < last; k++) {
        const struct formula *motion = NULL;
        if (call.wanted[k] && !plugin_law_motion(node, k, call.value, &motion, error))
            return false;
        if (motion && !(adjoints[k] = formula_unary(graph, "-", motion, error)))
            return false;
    }
    if (!call.wanted[last])
        return true;
    const struct formula *log_slope =
        formula_binary(graph, law_node_normal_log_density(graph, call.operands.items[last], error),
                       "-", law_node_log_density(node, call.value, error), error);
    adjoints[last] = formula_unary(graph, "exp", log_slope, error);
    return adjoints[last] != NULL;
}

const struct formula *law_node_at_many_scores(struct law_node node, const struct formula *z,
                                              struct error *error)
{
    const struct law *law = node.law;
    bool smooth = law->slots.log_density && law->normalised && !law_is_discrete(law);
    struct formula_function function = {.work = tail_work(law),
                                        .run = at_many_scores,
                                        .bound = bound_at_score,
                                        .pull_back = smooth ? pull_back_value : NULL};
    return add_node(node, (struct law_function){function, .maps = true, .spares = 1}, law->shape, z,
                    error);
}

/* The last operand says which end. */
static bool find_end(const struct node_work *work, struct tile tile, const double *which,
                     double *out, struct error *error)
{
    bool upper = *which == VARIATE_UPPER;
    return work->law->slots.support(work->work, tile, upper ? work->most : out,
                                    upper ? out : work->most, error);
}

static bool at_end(void *context, struct tile tile, double *out, struct error *error)
{
    const struct node_work *work = context;
    return find_end(work, tile, tile.arguments[work->law->arguments.count], out, error);
}

static bool end_at_corner(const struct node_work *work, struct tile tile,
                          struct formula_range which)
{
    struct error fault;
    if (!find_end(work, tile, which.low, work->least, &fault))
        return false;
    memcpy(work->most, work->least, tile.n * shape_width(work->law->shape) * sizeof *work->most);
    return true;
}

static void bound_end(void *context, size_t n, const struct formula_range *operands, double *low,
                      double *high)
{
    bound_value(context, n, operands, end_at_corner, low, high);
}

const struct formula *law_node_end(struct law_node node, enum variate_tail end, struct error *error)
{
    struct formula_function function = {.work = 1, .run = at_end, .bound = bound_end};
    return add_node(node, (struct law_function){function, .maps = false}, node.law->shape,
                    formula_number(node.graph, end, error), error);
}

static bool find_log_tail(const struct node_work *work, struct tile tile, enum variate_tail tail,
                          const double *x, double *out, struct error *error)
{
    size_t count = tile.n * shape_width(work->law->shape);
    for (size_t i = 0; i < count; i++)
        work->spare[i] = isfinite(x[i]) ? x[i] : 0;
    if (!work->law->slots.log_tail(work->work, tile, tail, work->spare, out, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        bool whole = (x[i] > 0) == (tail == VARIATE_LOWER);
        if (!isfinite(x[i]) && !isnan(out[i]))
            out[i] = isnan(x[i]) ? NAN : whole ? 0 : -INFINITY;
    }
    return true;
}

static bool log_tail(void *context, struct tile tile, double *out, struct error *error)
{
    const struct node_work *work = context;
    const double *x = tile.arguments[work->law->arguments.count];
    return find_log_tail(work, tile, work->tail, x, out, error);
}

static bool tail_at_corner(const struct node_work *work, struct tile tile, struct formula_range x)
{
    struct error fault;
    bool rises = work->tail == VARIATE_LOWER;
    return find_log_tail(work, tile, work->tail, rises ? x.low : x.high, work->least, &fault) &&
           find_log_tail(work, tile, work->tail, rises ? x.high : x.low, work->most, &fault);
}

static void bound_log_tail(void *context, size_t n, const struct formula_range *operands,
                           double *low, double *high)
{
    const struct node_work *work = context;
    bool known = bound_at_corners(work, n, operands, tail_at_corner, low, high);
    for (size_t i = 0; i < n * shape_width(work->law->shape); i++) {
        low[i] = known && !isnan(low[i]) ? low[i] : -INFINITY;
        high[i] = known && !isnan(high[i]) ? high[i] : 0;
    }
}

/* A tail rises by the density as x moves, and by as much as the law moves the other way. */
static bool pull_back_tail(struct formula_pullback call, const struct formula **adjoints,
                           struct error *error)
{
    struct formula_graph *graph = call.graph;
    struct law_node node = node_of(call.function, graph, call.operands);
    size_t last = node.arguments.count;
    const struct formula *x = call.operands.items[last];
    const struct formula *log_density = law_node_smooth_log_density(node, x, error);
    const struct formula *slope = formula_unary(
        graph, "exp", formula_binary(graph, log_density, "-", call.value, error), error);
    if (((const struct law_function *)call.function)->tail == VARIATE_UPPER)
        slope = formula_unary(graph, "-", slope, error);
    for (size_t k = 0; k <= last; k++) {
        const struct formula *motion = k == last ? formula_number(graph, 1, error) : NULL;
        if (call.wanted[k] && k < last && !plugin_law_motion(node, k, x, &motion, error))
            return false;
        if (!call.wanted[k] || !motion)
            continue;
        const struct formula *partial = formula_binary(graph, slope, "*", motion, error);
        if (!(adjoints[k] = law_node_if_inside(node, x, false, partial, 0, error)))
            return false;
    }
    return true;
}

const struct formula *law_node_log_tail(struct law_node node, enum variate_tail tail,
                                        const struct formula *x, struct error *error)
{
    struct formula_function function = {
        .work = quantile_work(node.law) / 4, .run = log_tail, .bound = bound_log_tail};
    const struct law *law = node.law;
    if (law->slots.smooth_log_density && law->slots.log_density && law->normalised &&
        !law_is_discrete(law) && reads_by_element(law))
        function.pull_back = pull_back_tail;
    enum variate_tail other = tail == VARIATE_LOWER ? VARIATE_UPPER : VARIATE_LOWER;
    const struct law_function *complement = keep(
        node, (struct law_function){function, .spares = 1, .tail = other}, node.law->shape, error);
    if (!complement)
        return NULL;
    function.complement = &complement->function;
    return add_node(node, (struct law_function){function, .spares = 1, .tail = tail},
                    node.law->shape, x, error);
}

static bool quantile(void *context, struct tile tile, double *out, struct error *error)
{
    const struct node_work *work = context;
    const double *p = tile.arguments[work->law->arguments.count];
    return law_inverse_cdf(work->work, tile, p, out, work->spare, error);
}

static bool quantile_at_corner(const struct node_work *work, struct tile tile,
                               struct formula_range p)
{
    struct error fault;
    return law_inverse_cdf(work->work, tile, p.low, work->least, work->spare, &fault) &&
           law_inverse_cdf(work->work, tile, p.high, work->most, work->spare, &fault);
}

static void bound_quantile(void *context, size_t n, const struct formula_range *operands,
                           double *low, double *high)
{
    bound_value(context, n, operands, quantile_at_corner, low, high);
}

const struct formula *law_node_quantile(struct law_node node, const struct formula *p,
                                        struct error *error)
{
    struct formula_function function = {.work = quantile_work(node.law),
                                        .needs = "p must lie from 0 to 1",
                                        .run = quantile,
                                        .bound = bound_quantile};
    return add_node(node, (struct law_function){function, .spares = INVERSE_CDF_SPARES},
                    node.law->shape, p, error);
}
