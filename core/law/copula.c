#include "law/copula.h"

#include "formula/call.h"
#include "law/smooth.h"
#include "simd/array.h"
#include "simd/special.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define GREATEST_UNIFORM (1 - DBL_EPSILON / 2)

/* -- Scores ------------------------------------------------------------------------------------ */

static void find_scores(size_t n, const double *u, double *z)
{
    for (size_t i = 0; i < n; i++)
        z[i] = u[i] == 0 ? DBL_MIN : u[i] == 1 ? GREATEST_UNIFORM : u[i] < 0 ? NAN : u[i];
    special_normal_quantile(n, z, z);
}

struct score_function {
    struct formula_function function;
    size_t width;
};

static bool run_score(void *work, struct tile tile, double *out, struct error *error)
{
    (void)error;
    find_scores(tile.n * ((const struct score_function *)work)->width, tile.arguments[0], out);
    return true;
}

static void bound_score(void *work, size_t n, const struct formula_range *operands, double *low,
                        double *high)
{
    size_t count = n * ((const struct score_function *)work)->width;
    for (size_t i = 0; i < count; i++) {
        low[i] = fmax(0, fmin(operands[0].low[i], 1));
        high[i] = fmax(0, fmin(operands[0].high[i], 1));
    }
    find_scores(count, low, low);
    find_scores(count, high, high);
}

static bool pull_back_score(struct formula_pullback call, const struct formula **adjoints,
                            struct error *error)
{
    const struct formula *log_slope = formula_unary(
        call.graph, "-", law_node_normal_log_density(call.graph, call.value, error), error);
    adjoints[0] = formula_unary(call.graph, "exp", log_slope, error);
    return adjoints[0] != NULL;
}

const struct formula *copula_score_of_uniform(struct formula_graph *graph, const struct formula *u,
                                              struct arena *arena, struct error *error)
{
    struct score_function *self = u ? ARENA_NEW(arena, struct score_function, 1, error) : NULL;
    if (!self)
        return NULL;
    *self = (struct score_function){{.elementwise = true,
                                     .work = 16,
                                     .needs = "a copula's values lie from 0 to 1",
                                     .start = formula_start_stateless,
                                     .run = run_score,
                                     .bound = bound_score,
                                     .pull_back = pull_back_score},
                                    shape_width(formula_shape(u))};
    return formula_call(graph, &self->function, formula_shape(u), (struct formula_list){1, &u},
                        error);
}

/* -- The law of the uniforms ------------------------------------------------------------------- */

struct copula {
    struct law law;
    const struct law *scores;
};

struct copula_work {
    struct law_work work;
    struct law_work *scores;
    double *z;
};

static struct law_work *start(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error)
{
    struct copula_work *self = ARENA_NEW(arena, struct copula_work, 1, error);
    if (!self)
        return NULL;
    *self = (struct copula_work){
        {law},
        law_start(copula_scores(law), capacity, arena, error),
        arena_reserve(arena, capacity * shape_width(law->shape), sizeof(double), error)};
    return self->scores && self->z ? &self->work : NULL;
}

/* In place. It never gives 0 or 1. */
static void find_uniforms(const struct law *law, struct tile tile, double *x)
{
    size_t count = tile.n * shape_width(law->shape);
    special_normal_tail(count, x, x);
    for (size_t i = 0; i < count; i++) {
        double upper = x[i] > GREATEST_UNIFORM - 1 ? GREATEST_UNIFORM : 1 + x[i];
        x[i] = x[i] < 0 ? upper : x[i];
    }
}

static bool draw(struct law_work *work, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    struct law_work *scores = ((struct copula_work *)work)->scores;
    if (!scores->law->slots.draw(scores, tile, stream, x, error))
        return false;
    find_uniforms(work->law, tile, x);
    return true;
}

static bool from_uniforms(struct law_work *work, struct tile tile, const double *u, double *x,
                          struct error *error)
{
    const struct copula_work *self = (struct copula_work *)work;
    size_t count = tile.n * shape_width(work->law->shape);
    if (!self->scores->law->slots.from_uniforms(self->scores, tile, u, self->z, error))
        return false;
    memcpy(x, self->z, count * sizeof *x);
    find_uniforms(work->law, tile, x);
    law_pass_nan(tile, count, self->z, x);
    return true;
}

static bool log_density(struct law_work *work, struct tile tile, const double *x, double *out,
                        struct error *error)
{
    const struct copula_work *self = (struct copula_work *)work;
    size_t count = tile.n * shape_width(work->law->shape);
    for (size_t at = 0; at < count; at++)
        self->z[at] = x[at] < 0 || x[at] > 1 ? 0.5 : x[at];
    find_scores(count, self->z, self->z);
    if (!self->scores->law->slots.log_density(self->scores, tile, self->z, out, error))
        return false;
    for (size_t first = 0; first < count; first += tile.n)
        for (size_t i = 0, at = first; i < tile.n; i++, at++)
            out[i] += x[at] < 0 || x[at] > 1 ? -INFINITY
                                             : self->z[at] * self->z[at] / 2 + VARIATE_LOG_SQRT_2PI;
    return true;
}

static bool support(struct law_work *work, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    (void)error;
    array_fill(tile.n * shape_width(work->law->shape), 0, lower);
    array_fill(tile.n * shape_width(work->law->shape), 1, upper);
    return true;
}

static const struct formula *smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    const struct formula *z = copula_score_of_uniform(node.graph, x, node.arena, error);
    const struct formula *joint =
        law_node_smooth_log_density(law_node_part(node, copula_scores(node.law), 0), z, error);
    const struct formula *margins = law_node_normal_log_density(node.graph, z, error);
    return formula_binary(node.graph, joint, "-", formula_unary(node.graph, "sum", margins, error),
                          error);
}

static const struct formula *smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error)
{
    return formula_number(node.graph, end == VARIATE_UPPER, error);
}

const struct law *copula_of_scores(const struct law *scores, struct arena *arena,
                                   struct error *error)
{
    struct copula self = {*scores, scores};
    const struct law_slots *has = &scores->slots;
    self.law.slots = (struct law_slots){
        .start = start,
        .draw = has->draw ? draw : NULL,
        .log_density = has->log_density ? log_density : NULL,
        .support = support,
        .from_uniforms = has->from_uniforms ? from_uniforms : NULL,
        .smooth_log_density = has->log_density ? smooth_log_density : NULL,
        .smooth_end = smooth_end,
    };
    return arena_copy(arena, &self, 1, sizeof self, error);
}

const struct law *copula_scores(const struct law *law)
{
    return law->slots.start == start ? ((const struct copula *)law)->scores : NULL;
}
