/* x = (shift + scale y) / divisor, for y from another law and three constants.
 *
 * Each operator that the user wrote is one such law around the last, so x is rounded exactly as the
 * same formula of a variable y would be: binomial(10, p) / 10 takes the value 0.3. */
#include "law/affine.h"

#include "base/limits.h"
#include "formula/token.h"
#include "law/smooth.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>
#include <string.h>

struct line {
    double shift, scale, divisor;
};

enum { SHIFT, SCALE, DIVISOR, COEFFICIENTS };

/* Its arguments are the base law's. */
struct affine {
    struct law law;
    const struct law *base;
    const struct formula *coefficients[COEFFICIENTS]; /* each a number, or one for each element */
    bool rises, falls;                                /* in some element */
    bool collapses;                                   /* some scale is 0 */
    bool whole;                                       /* it takes whole numbers to whole numbers */
    bool stretches;                                   /* some slope is not 1 or -1 */
};

struct affine_work {
    struct law_work work;
    struct law_work *base;
    double *tiles[3];
};

static struct law_work *start(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error)
{
    size_t room = capacity * shape_width(law->shape);
    struct affine_work *work = ARENA_NEW(arena, struct affine_work, 1, error);
    double *tiles = arena_reserve(arena, 3 * room, sizeof *tiles, error);
    struct law_work *base = law_start(affine_base(law), capacity, arena, error);
    if (!work || !tiles || !base)
        return NULL;
    *work = (struct affine_work){{law}, base, {tiles, tiles + room, tiles + 2 * room}};
    return &work->work;
}

const struct law *affine_base(const struct law *law)
{
    return law->slots.start == start ? ((const struct affine *)law)->base : NULL;
}

/* -- One element ------------------------------------------------------------------------------- */

static struct line line_of(const struct law *law, size_t element)
{
    const struct formula *const *all = ((const struct affine *)law)->coefficients;
    double own[COEFFICIENTS];
    for (size_t k = 0; k < COEFFICIENTS; k++)
        own[k] = formula_values(all[k])[formula_shape(all[k]).rank > 0 ? element : 0];
    return (struct line){own[SHIFT], own[SCALE], own[DIVISOR]};
}

static bool falls(struct line line)
{
    return line.scale * line.divisor < 0;
}

static double log_slope(struct line line)
{
    return math_log(fabs(line.scale)) - math_log(fabs(line.divisor));
}

static double place(struct line line, double y)
{
    double x = line.shift + (line.scale == 0 ? 0 : line.scale * y);
    return line.divisor == 1 ? x : x / line.divisor;
}

static double unplace(struct line line, double x)
{
    return (x * line.divisor - line.shift) / line.scale;
}

double affine_place(const struct law *law, size_t element, double value)
{
    return isnan(value) ? value : place(line_of(law, element), value);
}

/* The greatest y whose place is at most x, or is above x if the line falls. Rounding in `unplace`
 * could put an atom on the wrong side. */
static double last_before(struct line line, double x, bool counts)
{
    bool wanted = !falls(line);
    if (isnan(x))
        return x;
    if (counts && line.scale != 0) {
        double k = rint(unplace(line, x));
        return k - ((place(line, k) <= x) != wanted);
    }
    double low = -INFINITY;
    double high = INFINITY;
    if ((place(line, high) <= x) == wanted)
        return high;
    for (int step = 0; step < 64; step++) {
        double middle = law_midpoint(low, high);
        *((place(line, middle) <= x) == wanted ? &low : &high) = middle;
    }
    return low;
}

/* -- Slots ------------------------------------------------------------------------------------- */

static bool has_atoms(const struct law *law)
{
    return law_is_discrete(law) || !law->slots.log_density || law->spread != LAW_SPREAD_POSITIVE;
}

static bool place_all(const struct law *law, size_t n, double *x)
{
    for (size_t j = 0; j < shape_width(law->shape); j++, x += n) {
        struct line line = line_of(law, j);
        for (size_t i = 0; i < n; i++)
            x[i] = isnan(x[i]) ? x[i] : place(line, x[i]);
    }
    return true;
}

/* Copies the columns of the elements whose lines fall. */
static void take_falling(const struct law *law, size_t n, const double *from, double *to)
{
    for (size_t j = 0; j < shape_width(law->shape); j++)
        if (falls(line_of(law, j)))
            memcpy(to + j * n, from + j * n, n * sizeof *to);
}

static enum variate_tail other(enum variate_tail tail)
{
    return tail == VARIATE_LOWER ? VARIATE_UPPER : VARIATE_LOWER;
}

static bool draw(struct law_work *common, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    struct law_work *base = ((struct affine_work *)common)->base;
    const struct law *law = common->law;
    return base->law->slots.draw(base, tile, stream, x, error) && place_all(law, tile.n, x) &&
           (!law_is_discrete(law) ||
            law_check_counts(law, false, tile.n * shape_width(law->shape), x, error));
}

static bool from_uniforms(struct law_work *common, struct tile tile, const double *u, double *x,
                          struct error *error)
{
    struct law_work *base = ((struct affine_work *)common)->base;
    return base->law->slots.from_uniforms(base, tile, u, x, error) &&
           place_all(common->law, tile.n, x);
}

static bool support(struct law_work *common, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    struct affine_work *work = (struct affine_work *)common;
    if (!work->base->law->slots.support(work->base, tile, lower, upper, error))
        return false;
    take_falling(common->law, tile.n, lower, work->tiles[0]);
    take_falling(common->law, tile.n, upper, lower);
    take_falling(common->law, tile.n, work->tiles[0], upper);
    return place_all(common->law, tile.n, lower) && place_all(common->law, tile.n, upper);
}

/* Takes the Jacobian from each of law_factors. */
static bool rescale_densities(const struct law *law, size_t n, double *out)
{
    bool needed = ((const struct affine *)law)->stretches && !law_is_discrete(law);
    for (size_t j = 0; needed && j < shape_width(law->shape); j++) {
        double *column = out + (law->elementwise ? j * n : 0);
        array_affine(n, column, -log_slope(line_of(law, j)), 1, column);
    }
    return true;
}

/* An x within the support keeps a y within the base law's, however that rounds. */
static bool log_density(struct law_work *common, struct tile tile, const double *x, double *out,
                        struct error *error)
{
    struct affine_work *work = (struct affine_work *)common;
    const struct law_slots *base = &work->base->law->slots;
    double *y = work->tiles[0];
    double *lower = work->tiles[1];
    double *upper = work->tiles[2];
    if (!base->support(work->base, tile, lower, upper, error))
        return false;
    for (size_t j = 0; j < shape_width(common->law->shape); j++) {
        struct line line = line_of(common->law, j);
        for (size_t i = j * tile.n; i < (j + 1) * tile.n; i++) {
            double inner = place(line, upper[i]) == x[i] ? upper[i] : unplace(line, x[i]);
            y[i] = place(line, lower[i]) == x[i] ? lower[i] : inner;
        }
    }
    return base->log_density(work->base, tile, y, out, error) &&
           rescale_densities(common->law, tile.n, out);
}

static bool bound(struct law_work *common, struct tile tile, const double *x_low,
                  const double *x_high, double *low, double *high, struct error *error)
{
    struct affine_work *work = (struct affine_work *)common;
    const struct law *law = common->law;
    double **y = work->tiles;
    for (size_t j = 0; j < shape_width(law->shape); j++) {
        struct line line = line_of(law, j);
        for (size_t i = j * tile.n; i < (j + 1) * tile.n; i++) {
            y[falls(line)][i] = unplace(line, x_low[i]);
            y[!falls(line)][i] = unplace(line, x_high[i]);
        }
    }
    return work->base->law->slots.bound(work->base, tile, y[0], y[1], low, high, error) &&
           rescale_densities(law, tile.n, low) && rescale_densities(law, tile.n, high);
}

static bool log_tail(struct law_work *common, struct tile tile, enum variate_tail tail,
                     const double *x, double *out, struct error *error)
{
    struct affine_work *work = (struct affine_work *)common;
    const struct affine *self = (const struct affine *)common->law;
    const struct law_slots *base = &self->base->slots;
    double *y = work->tiles[0];
    bool atoms = has_atoms(&self->law);
    for (size_t j = 0; j < shape_width(self->law.shape); j++) {
        struct line line = line_of(&self->law, j);
        for (size_t i = j * tile.n; i < (j + 1) * tile.n; i++)
            y[i] =
                atoms ? last_before(line, x[i], law_is_discrete(self->base)) : unplace(line, x[i]);
    }
    if ((self->rises && !base->log_tail(work->base, tile, tail, y, out, error)) ||
        (self->falls && !base->log_tail(work->base, tile, other(tail), y, work->tiles[1], error)))
        return false;
    take_falling(&self->law, tile.n, work->tiles[1], out);
    return true;
}

/* Where p is exactly the tail at an atom, the least x is the greatest y, which a nudge picks. */
static bool quantile(struct law_work *common, struct tile tile, enum variate_tail tail,
                     const double *p, double *x, struct error *error)
{
    struct affine_work *work = (struct affine_work *)common;
    const struct affine *self = (const struct affine *)common->law;
    const struct law_slots *base = &self->base->slots;
    double *nudged = work->tiles[0];
    double nudge = !has_atoms(self->base) ? 0 : tail == VARIATE_LOWER ? -0x1p-46 : 0x1p-46;
    for (size_t i = 0; self->falls && i < tile.n * shape_width(self->law.shape); i++)
        nudged[i] = p[i] + nudge * p[i] * (1 - p[i]);
    if ((self->rises && !base->quantile(work->base, tile, tail, p, x, error)) ||
        (self->falls &&
         !base->quantile(work->base, tile, other(tail), nudged, work->tiles[1], error)))
        return false;
    take_falling(&self->law, tile.n, work->tiles[1], x);
    return place_all(&self->law, tile.n, x);
}

/* -- As formulas ------------------------------------------------------------------------------- */

static const struct formula *place_formula(struct formula_graph *graph, const struct law *law,
                                           const struct formula *y, struct error *error)
{
    const struct formula *const *own = ((const struct affine *)law)->coefficients;
    y = formula_binary(graph, own[SCALE], "*", y, error);
    y = formula_binary(graph, own[SHIFT], "+", y, error);
    return formula_binary(graph, y, "/", own[DIVISOR], error);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the law is written */
const struct formula *affine_apply(struct formula_graph *graph, const struct law *law,
                                   const struct formula *value, struct error *error)
{
    const struct law *base = affine_base(law);
    return base ? place_formula(graph, law, affine_apply(graph, base, value, error), error) : value;
}

static const struct formula *slope_formula(struct law_node node, struct error *error)
{
    const struct formula *const *own = ((const struct affine *)node.law)->coefficients;
    return formula_binary(node.graph, own[SCALE], "/", own[DIVISOR], error);
}

static const struct formula *smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    const struct affine *self = (const struct affine *)node.law;
    struct formula_graph *graph = node.graph;
    x = formula_binary(graph, x, "*", self->coefficients[DIVISOR], error);
    x = formula_binary(graph, x, "-", self->coefficients[SHIFT], error);
    x = formula_binary(graph, x, "/", self->coefficients[SCALE], error);
    const struct formula *logs = formula_unary(
        graph, "log", formula_unary(graph, "abs", slope_formula(node, error), error), error);
    logs =
        formula_binary(graph, logs, "+", formula_filled(graph, node.law->shape, 0, error), error);
    return formula_binary(
        graph, law_node_smooth_log_density(law_node_part(node, self->base, 0), x, error), "-",
        node.law->elementwise ? logs : formula_unary(graph, "sum", logs, error), error);
}

static const struct formula *smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error)
{
    const struct affine *self = (const struct affine *)node.law;
    struct law_node base = law_node_part(node, self->base, 0);
    const struct formula *y = law_node_smooth_end(base, self->rises ? end : other(end), error);
    if (self->rises && self->falls) {
        const struct formula *rises = formula_binary(node.graph, slope_formula(node, error), ">",
                                                     formula_number(node.graph, 0, error), error);
        y = formula_if(node.graph, rises, y, law_node_smooth_end(base, other(end), error), error);
    }
    return place_formula(node.graph, node.law, y, error);
}

const struct law *affine_scaled_count(const struct law *law)
{
    bool has_gaps = false;
    for (; affine_base(law); law = affine_base(law))
        has_gaps |= ((const struct affine *)law)->stretches || !law_is_discrete(law);
    return has_gaps && law_is_discrete(law) && law->slots.log_density ? law : NULL;
}

/* -- Building ---------------------------------------------------------------------------------- */

static const struct law *for_drawing(const struct law *law, struct arena *arena,
                                     struct error *error);

static void survey(struct affine *self)
{
    self->whole = true;
    for (size_t j = 0; j < shape_width(self->law.shape); j++) {
        struct line line = line_of(&self->law, j);
        *(falls(line) ? &self->falls : &self->rises) = true;
        self->collapses |= line.scale == 0;
        self->stretches |= fabs(line.scale) != fabs(line.divisor);
        self->whole &= line.shift == floor(line.shift) && line.scale == floor(line.scale) &&
                       fabs(line.divisor) == 1;
    }
}

static struct law_slots slots_of(const struct affine *self, bool has_gaps)
{
    const struct law_slots *own = &self->base->slots;
    bool weighs =
        own->log_density && !self->collapses && self->law.constraint == self->base->constraint;
    return (struct law_slots){
        .start = start,
        .draw = own->draw ? draw : NULL,
        .log_density = weighs ? log_density : NULL,
        .support = support,
        .log_tail = own->log_tail ? log_tail : NULL,
        .quantile = own->quantile ? quantile : NULL,
        .from_uniforms = own->from_uniforms ? from_uniforms : NULL,
        .bound = weighs && own->bound && !has_gaps ? bound : NULL,
        .for_drawing = own->for_drawing || !own->draw ? for_drawing : NULL,
        .smooth_log_density = weighs && !has_gaps ? smooth_log_density : NULL,
        .smooth_end = self->collapses ? NULL : smooth_end,
    };
}

/* The base law's origin is one too, since a search for a pdf's mass begins there. */
static bool place_points(struct affine *self, struct arena *arena, struct error *error)
{
    struct law *law = &self->law;
    size_t count = law->shape.rank > 0 && !self->base->element ? 0 : self->base->point_count + 1;
    double *points = ARENA_NEW(arena, double, count + 1, error);
    for (size_t i = 0; points && i < count; i++) {
        points[law->point_count] = affine_place(law, 0, i > 0 ? self->base->points[i - 1] : 0);
        law->point_count += isfinite(points[law->point_count]) != 0;
    }
    law->points = points;
    return points != NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): once more, for the law of one element */
static const struct law *wrap(const struct law *base, const struct formula *const *coefficients,
                              struct arena *arena, struct error *error)
{
    struct affine *self = base ? ARENA_NEW(arena, struct affine, 1, error) : NULL;
    if (!self)
        return NULL;
    *self = (struct affine){.law = *base, .base = base};
    bool alike = base->element != NULL;
    for (size_t k = 0; k < COEFFICIENTS; k++) {
        self->coefficients[k] = coefficients[k];
        alike = alike && formula_shape(coefficients[k]).rank == 0;
    }
    survey(self);

    struct law *law = &self->law;
    law->constraint = law_is_discrete(base) && self->whole ? LAW_INTEGER : LAW_INTERVAL;
    bool has_gaps = law_is_discrete(law) && self->stretches;
    law->slots = slots_of(self, has_gaps);
    law->spread = self->collapses ? LAW_SPREAD_ZERO : base->spread;
    law->constant |= self->collapses && alike && law_is_fixed(law) && law->slots.quantile;
    law->copies = law->circular = law->has_angle = false;
    law->flat &= law->slots.log_density && !has_gaps;
    law->unimodal &= law->slots.log_density && !has_gaps;
    law->smooth &= !has_gaps;
    law->point_count = 0;
    law->element = law->shape.rank == 0 ? law : NULL;
    if (alike && law->shape.rank > 0 &&
        !(law->element = wrap(base->element, coefficients, arena, error)))
        return NULL;
    return place_points(self, arena, error) ? law : NULL;
}

static const struct law *for_drawing(const struct law *law, struct arena *arena,
                                     struct error *error)
{
    const struct affine *self = (const struct affine *)law;
    return wrap(law_for_drawing(self->base, arena, error), self->coefficients, arena, error);
}

bool affine_admits(const struct syntax *syntax, size_t operand)
{
    if (syntax->kind == SYNTAX_PREFIX)
        return strcmp(syntax->name, "-") == 0;
    bool linear = syntax->kind == SYNTAX_INFIX && syntax->count <= LIMIT_NESTING;
    for (size_t i = operand > 0 ? operand : 1; linear && i < syntax->count; i++) {
        const char *infix = syntax->children[i].infix;
        linear = !infix[1] && strchr(i == operand ? "+-*" : "+-*/", infix[0]);
    }
    return linear;
}

/* The operands from `first` to `last` of a chain, which must be constant. */
static const struct formula *read_constant(const struct law_request *request,
                                           const struct syntax *chain, size_t first, size_t last,
                                           size_t *size, struct error *error)
{
    struct syntax part = chain->children[first];
    if (last > first) {
        const struct syntax *end = &chain->children[last];
        part = *chain;
        part.count = last + 1;
        part.length = (size_t)(end->text - part.text) + end->length;
    }
    const struct formula *constant = formula_lower(request->scope, &part, error);
    if (!constant ||
        !law_agree_on_size(size, formula_shape(constant), part.where, "this constant", error))
        return NULL;
    const double *values = formula_values(constant);
    size_t width = shape_width(formula_shape(constant));
    bool divides = first > 0 && part.infix[0] == '/';
    bool sound = values && array_find_outside(width, values, -DBL_MAX, DBL_MAX) == width;
    for (size_t j = 0; sound && divides && j < width; j++)
        sound = values[j] != 0;
    if (sound)
        return constant;
    error_input(error, part.where,
                values ? "a law cannot be shifted or scaled by '%.*s%s', which makes it infinite"
                       : "a law can be shifted or scaled only by a constant, and '%.*s%s' differs "
                         "between draws; put it among the law's arguments, or give the law a "
                         "variable of its own and use that name here",
                QUOTED(&part));
    return NULL;
}

/* `base infix constant`, or with `reversed`, `constant infix base`. */
static const struct law *operate(const struct law_request *request, const struct law *base,
                                 char infix, bool reversed, const struct formula *constant,
                                 struct error *error)
{
    struct formula_graph *graph = request->scope->graph;
    const struct formula *own[COEFFICIENTS] = {
        formula_number(graph, 0, error),
        formula_number(graph, infix == '-' && reversed ? -1 : 1, error),
        formula_number(graph, 1, error)};
    own[infix == '*'   ? SCALE
        : infix == '/' ? DIVISOR
                       : SHIFT] =
        infix == '-' && !reversed ? formula_unary(graph, "-", constant, error) : constant;
    const struct law *law =
        own[SHIFT] && own[SCALE] && own[DIVISOR] ? wrap(base, own, request->arena, error) : NULL;
    /* Half a count has no density to make a table from later, so the count gets its table now. */
    if (law && !law->slots.log_density && !law->slots.quantile)
        return wrap(law_table_if_better(base, request->arena, error), own, request->arena, error);
    return law;
}

const struct law *affine_build(const struct law_request *request, const struct syntax *syntax,
                               size_t operand, struct error *error)
{
    /* By the place of its operator; the law's own place holds all that comes before it. */
    const struct formula *constants[LIMIT_NESTING];
    struct law_request inner = *request;
    inner.may_be_factor = false;
    inner.arc = NULL;
    inner.target = NULL;
    for (size_t i = operand > 0 ? operand : 1; i < syntax->count; i++) {
        constants[i] = i == operand ? read_constant(request, syntax, 0, i - 1, &inner.size, error)
                                    : read_constant(request, syntax, i, i, &inner.size, error);
        if (!constants[i])
            return NULL;
    }
    const struct law *law = law_build(&inner, &syntax->children[operand], error);
    if (law && syntax->kind == SYNTAX_PREFIX)
        return operate(request, law, '*', false, formula_number(request->scope->graph, -1, error),
                       error);
    for (size_t i = operand > 0 ? operand : 1; law && i < syntax->count; i++)
        law =
            operate(request, law, syntax->children[i].infix[0], i == operand, constants[i], error);
    return law;
}
