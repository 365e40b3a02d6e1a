/* flat(lower, upper): a range in which no value is preferred. With two finite ends that is the
 * uniform law. Otherwise it is a measure of infinite mass, with a density of 1 and nothing else. */
#include "law/builtin.h"

#include "law/plugin_law.h"
#include "law/smooth.h"
#include "plugin/registry.h"
#include "simd/array.h"

#include <float.h>
#include <math.h>
#include <strings.h>

struct flat {
    struct law law;
    struct law_range range;
};

struct flat_work {
    struct law_work work;
    double *lower, *upper;
};

static struct law_work *start(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error)
{
    size_t room = capacity * shape_width(law->shape);
    struct flat_work *work = ARENA_NEW(arena, struct flat_work, 1, error);
    double *ends = ARENA_NEW(arena, double, 2 * room, error);
    if (!work || !ends)
        return NULL;
    *work = (struct flat_work){{law}, ends, ends + room};
    return &work->work;
}

static bool support(struct law_work *work, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    const struct flat *flat = (const struct flat *)work->law;
    return law_range_spread(&flat->range, &flat->law, tile, lower, upper, error);
}

static bool log_density(struct law_work *base, struct tile tile, const double *x, double *out,
                        struct error *error)
{
    struct flat_work *work = (struct flat_work *)base;
    size_t count = tile.n * shape_width(base->law->shape);
    if (!support(base, tile, work->lower, work->upper, error))
        return false;
    for (size_t i = 0; i < count; i++)
        out[i] = isnan(x[i])                                        ? NAN
                 : work->lower[i] <= x[i] && x[i] <= work->upper[i] ? 0
                                                                    : -INFINITY;
    law_pass_nan(tile, count, work->lower, out);
    return true;
}

static const struct formula *smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    (void)x;
    return formula_number(node.graph, 0, error);
}

static const struct formula *smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error)
{
    return law_range_end(&((const struct flat *)node.law)->range, node, end, error);
}

static bool is_infinite(const struct formula *end)
{
    size_t width = shape_width(formula_shape(end));
    return formula_values(end) &&
           array_find_outside(width, formula_values(end), -DBL_MAX, DBL_MAX) < width;
}

static struct law *refuse(const struct syntax *call, struct error *error)
{
    error_set(error, ERROR_INPUT, call->where,
              "a flat range with an infinite end has no draws; make it a variable's whole target, "
              "to integrate over with 'method: adaptive' or as a prior for 'method: metropolis', "
              "or give it two finite ends");
    return NULL;
}

static bool read_ends(const struct syntax *call, struct law_call *parts, struct error *error)
{
    *parts = (struct law_call){0};
    for (size_t i = 0; i < call->count; i++) {
        const struct syntax *argument = &call->children[i];
        const char *name = argument->label ? argument->label : i == 0 ? "lower" : "upper";
        const struct syntax **end = strcasecmp(name, "lower") == 0   ? &parts->lower
                                    : strcasecmp(name, "upper") == 0 ? &parts->upper
                                                                     : NULL;
        if (!end || *end)
            return error_input(error, argument->where,
                               "flat takes 'lower' and 'upper', each at most once");
        *end = argument;
    }
    return true;
}

struct law *flat_build(const struct law_request *request, const struct law_builtin *builtin,
                       const struct syntax *call, struct error *error)
{
    (void)builtin;
    struct flat *flat = ARENA_NEW(request->arena, struct flat, 1, error);
    struct law_call parts;
    size_t size = request->size;
    if (!flat || !read_ends(call, &parts, error) ||
        !law_range_read(&flat->range, request, parts, -INFINITY, &size, error))
        return NULL;
    if (!is_infinite(flat->range.formulas[0]) && !is_infinite(flat->range.formulas[1])) {
        const struct plugin *uniform = plugin_installed(request->scope->plugins, "uniform", error);
        return uniform ? (struct law *)plugin_law_build(request, uniform, call, error) : NULL;
    }
    if (call != request->may_be_improper)
        return refuse(call, error);

    struct law *law = &flat->law;
    *law = law_blank(request, call, size > 0 ? shape_vector(size) : SHAPE_SCALAR);
    law->slots = (struct law_slots){.start = start,
                                    .log_density = log_density,
                                    .support = support,
                                    .smooth_log_density = smooth_log_density,
                                    .smooth_end = smooth_end};
    law->improper = law->normalised = law->elementwise = law->flat = law->unimodal = true;
    return law_range_attach(&flat->range, law, request->arena, error) ? law : NULL;
}
