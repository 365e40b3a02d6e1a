/* x = location + scale z. The plugin's slots know z alone, or log z.
 *
 * With a scale far from 1, z may overflow or underflow where x does not. A tail that still has mass
 * out there is a power of z, so it is measured just inside the doubles and carried on in logs. */
#include "plugin/standard.h"

#include "plugin/plugin_kernels.h"
#include "simd/array.h"
#include "simd/math.h"
#include "simd/special.h"

#include <float.h>

struct placing {
    const double *location;
    const double *scale;
};

static bool is_in_logs(const struct variate_context *block)
{
    return block->plugin->declared.flags & VARIATE_LOG_Z;
}

/* The marked parameter of the way that this call is written, or the number of parameters. */
static size_t find_marked(const struct variate_context *block, unsigned flag)
{
    const struct variate_plugin *declared = &block->plugin->declared;
    size_t k = 0;
    while (k < declared->parameter_count &&
           !(block->columns[k] && (declared->parameters[k].flags & flag)))
        k++;
    return k;
}

static bool is_by_moments(const struct variate_context *block)
{
    return plugin_is_moment(&block->plugin->declared, find_marked(block, VARIATE_SCALE));
}

/* `room` is written only if the call has no such column. */
static const double *scale_of(const struct variate_context *block, double *room)
{
    const struct variate_plugin *declared = &block->plugin->declared;
    size_t k = find_marked(block, VARIATE_SCALE);
    if (k == declared->parameter_count)
        array_fill(block->tile.n, 1, room);
    else if (plugin_is_moment(declared, k))
        array_affine(block->tile.n, block->columns[k], 0, 1 / declared->standard.sd, room);
    else
        return block->columns[k];
    return room;
}

static struct placing placing_of(const struct variate_context *block, double room[2][VARIATE_TILE])
{
    static const double zeros[VARIATE_TILE] = {0};
    const struct variate_plugin *declared = &block->plugin->declared;
    size_t k = find_marked(block, VARIATE_LOCATION);
    struct placing placing = {k < declared->parameter_count ? block->columns[k] : zeros,
                              scale_of(block, room[0])};
    if (declared->standard.mean != 0 && is_by_moments(block)) {
        array_affine(block->tile.n, placing.scale, 0, declared->standard.mean, room[1]);
        array_subtract(block->tile.n, placing.location, room[1], room[1]);
        placing.location = room[1];
    }
    return placing;
}

void standard_log_scale(const struct variate_context *block, double *log_scale)
{
    array_log(block->tile.n, scale_of(block, log_scale), log_scale);
}

/* -- The support ------------------------------------------------------------------------------- */

static void find_ends_of_z(const struct variate_context *block, double *lower, double *upper)
{
    struct variate_range support = plugin_declared_support(&block->plugin->declared);
    array_fill(block->tile.n, support.lower, lower);
    array_fill(block->tile.n, support.upper, upper);
    if (block->plugin->declared.bounds)
        slot_call(block,
                  (struct slot_call){CALL_BOUNDS, .extra.columns = (double *[]){lower, upper}});
}

void standard_support(const struct variate_context *block, double *lower, double *upper)
{
    _Alignas(64) double room[2][VARIATE_TILE];
    struct placing placing = placing_of(block, room);
    find_ends_of_z(block, lower, upper);
    SIMD_PICK(plugin_kernels)->place(block->tile.n, placing.location, placing.scale, lower, lower);
    SIMD_PICK(plugin_kernels)->place(block->tile.n, placing.location, placing.scale, upper, upper);
}

/* Rounding may take the z of an x at the very end of its support beyond the end of z's. */
static void keep_inside(const struct variate_context *block, double *z)
{
    _Alignas(64) double lower[VARIATE_TILE];
    _Alignas(64) double upper[VARIATE_TILE];
    if (!plugin_has_bounds(&block->plugin->declared))
        return;
    find_ends_of_z(block, lower, upper);
    SIMD_PICK(plugin_kernels)->keep_inside(block->tile.n, (struct lane_ends){lower, upper}, z);
}

void standard_place_points(const struct plugin_call *call, const double *const *varying,
                           double *points)
{
    struct variate_context block = {.tile.n = 1, .plugin = call->plugin};
    for (size_t k = 0; k < call->plugin->declared.parameter_count; k++) {
        struct argument source = call->columns[k].source;
        if (call->columns[k].used)
            block.columns[k] = source.values ? source.values : varying[source.index];
    }
    double room[2][VARIATE_TILE];
    struct placing placing = placing_of(&block, room);
    array_affine(call->z_point_count, call->z_points, *placing.location, *placing.scale, points);
}

void standard_place_instance(const struct variate_context *block, struct plugin_call *call,
                             struct arena *arena)
{
    const struct variate_plugin *declared = &block->plugin->declared;
    struct variate_instance *instance = &call->instance;
    if (instance->lower != block->lower || instance->upper != block->upper)
        block_fail(
            block, 0,
            "a VARIATE_STANDARD law gives its ends by 'support' or 'bounds', not in 'setup'");
    if (call->variation != CONSTANT) {
        call->z_points = instance->points;
        call->z_point_count = instance->point_count;
        instance->mode = NAN;
        instance->point_count = 0;
        return;
    }
    double room[2][VARIATE_TILE];
    struct placing placing = placing_of(block, room);
    if ((declared->flags & VARIATE_TABLED) && !declared->setup)
        instance->mode = declared->standard.mode;
    instance->mode = *placing.location + *placing.scale * instance->mode;
    if (instance->point_count == 0)
        return;
    double *points = ARENA_NEW(arena, double, instance->point_count, block->session->error);
    if (points)
        array_affine(instance->point_count, instance->points, *placing.location, *placing.scale,
                     points);
    instance->points = points;
    block->session->failed |= !points;
}

/* -- Where z is beyond the doubles ------------------------------------------------------------- */

/* A log density or a log tail, as a line in log |z|. */
struct power_law {
    double at_edge;
    double slope;
};

/* `edge` is the largest or the least normal double, of either sign. */
static struct power_law measure_power(const struct variate_context *block, size_t lane,
                                      struct slot_call call, double edge)
{
    struct scratch_mark mark = block->session->scratch.top;
    struct variate_context pair;
    double step = fabs(edge) > 1 ? 0x1p-16 : 0x1p16;
    double z[VARIATE_TILE] = {edge, edge * step};
    double values[VARIATE_TILE] = {NAN, NAN};
    if (block_select_anew(block, 2, (size_t[]){lane, lane}, FOR_DENSITY, &pair)) {
        keep_inside(&pair, z);
        slot_call(&pair, (struct slot_call){call.name, z, values, call.extra});
    }
    scratch_release(&block->session->scratch, mark);
    double slope = (values[1] - values[0]) / math_log(step);
    return (struct power_law){values[0], isfinite(slope) ? slope : 0};
}

/* The tail that vanishes as z goes on beyond the edge, away from 1 or -1. */
static enum variate_tail tail_beyond(double edge)
{
    return (edge > 0) == (fabs(edge) > 1) ? VARIATE_UPPER : VARIATE_LOWER;
}

/* The slot's result for a lane whose z was moved to `edge`. */
static double evaluate_beyond(const struct variate_context *block, struct placing placing,
                              const struct slot_call *call, size_t lane, double edge)
{
    double distance = fabs(call->in[lane] - placing.location[lane]);
    double log_z;
    special_log_ratio(1, &distance, &placing.scale[lane], &log_z);
    struct slot_call outer = *call;
    outer.extra.tail = tail_beyond(edge);
    struct power_law power = measure_power(block, lane, outer, edge);
    double value = power.at_edge + power.slope * (log_z - math_log(fabs(edge)));
    if (call->name == CALL_LOG_TAIL && call->extra.tail != outer.extra.tail)
        special_log_complement(1, &value, &value);
    return distance < INFINITY ? value : call->out[lane];
}

/* The x of a lane whose draw or quantile of z is infinite. */
static double place_beyond(const struct variate_context *block, struct placing placing,
                           const struct slot_call *call, size_t lane, double z)
{
    double scale = placing.scale[lane];
    if (scale == 0)
        return placing.location[lane];
    if (scale >= 1 || !block->plugin->declared.log_tail)
        return z;
    double edge = copysign(DBL_MAX, z);
    struct slot_call outer = {CALL_LOG_TAIL, .extra.tail = tail_beyond(edge)};
    struct power_law power = measure_power(block, lane, outer, edge);
    double fall; /* of the log tail, from the edge to the point */
    if (call->name != CALL_QUANTILE)
        rng_exponential(block->session->stream, 1, &fall);
    else if (call->extra.tail == outer.extra.tail)
        fall = power.at_edge - math_log(call->in[lane]);
    else
        fall = power.at_edge - math_log1p(-call->in[lane]);
    double stretch = power.slope < 0 ? fmax(fall, 0) / -power.slope : INFINITY;
    double distance;
    special_scaled_exp(1, &(double){scale * DBL_MAX}, &stretch, &distance);
    return placing.location[lane] + copysign(distance, z);
}

/* -- Slots ------------------------------------------------------------------------------------- */

static bool is_identity(const struct variate_context *block, struct placing placing)
{
    return !block->varying && *placing.location == 0 && *placing.scale == 1;
}

/* A draw, an attempt or a quantile. */
static void produce(const struct variate_context *block, struct placing placing,
                    const struct slot_call *call)
{
    size_t n = block->tile.n;
    if (!is_in_logs(block) && is_identity(block, placing)) {
        slot_call(block, *call);
        return;
    }
    _Alignas(64) double z[VARIATE_TILE];
    slot_call(block, (struct slot_call){call->name, call->in, z, call->extra});
    if (block->session->failed)
        return;
    if (is_in_logs(block)) {
        special_scaled_exp(n, placing.scale, z, call->out);
        return;
    }
    if (SIMD_PICK(plugin_kernels)->place(n, placing.location, placing.scale, z, call->out))
        return;
    for (size_t i = 0; i < n && !block->session->failed; i++)
        if (isinf(z[i]))
            call->out[i] = place_beyond(block, placing, call, i, z[i]);
}

/* Returns whether every z is exact. One that is not is left at an edge of the doubles. */
static bool standardise(const struct variate_context *block, struct placing placing,
                        const double *x, double *z)
{
    size_t n = block->tile.n;
    if (is_in_logs(block)) {
        special_log_ratio(n, x, placing.scale, z);
        return true;
    }
    bool exact = SIMD_PICK(plugin_kernels)->standardise(n, placing.location, placing.scale, x, z);
    for (size_t i = 0; i < n && !exact; i++)
        if (x[i] != placing.location[i] && !isnormal(z[i]))
            z[i] = copysign(isinf(z[i]) ? DBL_MAX : DBL_MIN, z[i]);
    keep_inside(block, z);
    return exact;
}

/* A density or a tail. */
static void evaluate(const struct variate_context *block, struct placing placing,
                     const struct slot_call *call)
{
    size_t n = block->tile.n;
    _Alignas(64) double z[VARIATE_TILE];
    bool exact = standardise(block, placing, call->in, z);
    slot_call(block, (struct slot_call){call->name, z, call->out, call->extra});
    for (size_t i = 0; i < n && !exact && !block->session->failed; i++)
        if (fabs(z[i]) == DBL_MAX || fabs(z[i]) == DBL_MIN)
            call->out[i] = evaluate_beyond(block, placing, call, i, z[i]);
    if (call->name != CALL_LOG_TAIL)
        array_subtract(n, call->out,
                       block->columns[plugin_column_count(&block->plugin->declared) - 1],
                       call->out);
}

/* The chain rule, from the derivative in z or in log z. */
static void differentiate(const struct variate_context *block, struct placing placing,
                          const struct slot_call *call)
{
    const struct variate_plugin *declared = &block->plugin->declared;
    size_t n = block->tile.n;
    _Alignas(64) double z[VARIATE_TILE];
    _Alignas(64) double by_z[VARIATE_TILE];
    standardise(block, placing, call->in, z);
    array_fill(n, 0, by_z);
    slot_call(block, (struct slot_call){CALL_GRADIENT, z, by_z, call->extra});

    size_t location = find_marked(block, VARIATE_LOCATION);
    size_t scale = find_marked(block, VARIATE_SCALE);
    double *by_location =
        location < declared->parameter_count ? call->extra.columns[location] : NULL;
    double *by_scale = scale < declared->parameter_count ? call->extra.columns[scale] : NULL;
    const double *unit = is_in_logs(block) ? call->in : placing.scale;
    double centre = is_by_moments(block) ? declared->standard.mean : 0;
    for (size_t i = 0; call->out && i < n; i++)
        call->out[i] = by_z[i] / unit[i];
    for (size_t i = 0; by_location && i < n; i++)
        by_location[i] = -by_z[i] / unit[i];
    if (is_in_logs(block))
        array_fill(n, 1, z);
    for (size_t i = 0; by_scale && i < n; i++)
        by_scale[i] = -(1 + by_z[i] * (z[i] - centre)) / block->columns[scale][i];
}

void standard_call(const struct variate_context *block, const struct slot_call *call)
{
    _Alignas(64) double room[2][VARIATE_TILE];
    struct placing placing = placing_of(block, room);
    if (call->name == CALL_GRADIENT)
        differentiate(block, placing, call);
    else if (call->name == CALL_DRAW || call->name == CALL_ATTEMPT || call->name == CALL_QUANTILE)
        produce(block, placing, call);
    else
        evaluate(block, placing, call);
}
