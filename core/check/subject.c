#include "check/subject.h"

#include "base/number.h"
#include "base/whole.h"
#include "law/law_kernels.h"
#include "law/plugin_law.h"
#include "plugin/call.h"
#include "plugin/single.h"
#include "simd/array.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

/* A step's first tiles count as warm-up, so that it is also tested with what it has learnt. */
enum { WARM_UP_STEPS = 8 };

struct rng_stream *subject_stream(uint64_t key, struct arena *arena, struct error *error)
{
    struct rng_settings settings = rng_defaults();
    settings.seed = key;
    return rng_stream_single(settings, 0, arena, error);
}

/* The lanes that count are the last of each group of this many. */
static size_t stride_of(const struct subject *subject)
{
    return subject->plan.varying ? 2 : 1;
}

void subject_lay_parameter(const struct subject_plan *plan, size_t k, size_t lanes, double *tile)
{
    for (size_t i = 0; i < shape_width(plan->setting->arguments[k].shape) * lanes; i++)
        tile[i] = (i % 2 ? plan->setting : plan->decoy)->arguments[k].values[i / lanes];
}

static bool lay_arguments(struct subject *subject, struct arena *arena, struct error *error)
{
    const struct subject_plan *plan = &subject->plan;
    size_t count = 0;
    for (size_t k = 0; k < VARIATE_MOST_PARAMETERS; k++) {
        if (!(plan->varying >> k & 1))
            continue;
        size_t size = shape_width(plan->setting->arguments[k].shape) * plan->lanes;
        double *tile = ARENA_NEW(arena, double, size, error);
        if (!tile)
            return false;
        subject_lay_parameter(plan, k, plan->lanes, tile);
        subject->arguments[count++] = tile;
    }
    return true;
}

static bool start(struct subject *subject, struct arena *arena, struct error *error)
{
    const struct plugin_call *call = subject->plan.call;
    size_t lanes = subject->plan.lanes;
    if (call->plugin->declared.kind != VARIATE_LAW) {
        subject->work = plugin_start(call, lanes, arena, error);
        return subject->work != NULL;
    }
    subject->law = plugin_law_of(call, (struct formula_list){0}, arena, error);
    subject->law_work = subject->law ? law_start(subject->law, lanes, arena, error) : NULL;
    return subject->law_work != NULL;
}

static bool find_support(struct subject *subject, struct arena *arena, struct error *error)
{
    size_t lanes = subject->plan.lanes;
    double *lower = ARENA_NEW(arena, double, subject->width, error);
    double *upper = ARENA_NEW(arena, double, subject->width, error);
    if (!lower || !upper)
        return false;
    array_fill(lanes * subject->width, subject->plan.call->lower, subject->in);
    array_fill(lanes * subject->width, subject->plan.call->upper, subject->out);
    struct tile tile = tile_of(lanes, subject->arguments);
    if (subject->law &&
        !subject->law->slots.support(subject->law_work, tile, subject->in, subject->out, error))
        return false;
    for (size_t j = 0; j < subject->width; j++) {
        lower[j] = subject->in[j * lanes + 1];
        upper[j] = subject->out[j * lanes + 1];
    }
    subject->lower = lower;
    subject->upper = upper;
    return true;
}

struct subject *subject_new(struct subject_plan plan, uint64_t key, struct arena *arena,
                            struct error *error)
{
    if (!plan.call)
        plan.call = setting_bind(plan.setting, plan.varying, arena, error);
    struct subject *subject = plan.call ? ARENA_NEW(arena, struct subject, 1, error) : NULL;
    if (!subject)
        return NULL;
    size_t width = shape_width(plan.call->shape);
    size_t size = plan.lanes * width;
    size_t remembered = plan.lanes * plugin_step_memory(plan.call);
    *subject = (struct subject){
        .plan = plan,
        .width = width,
        .integer = plan.call->instance.constraint == VARIATE_INTEGER,
        .stream = subject_stream(key, arena, error),
        .in = ARENA_NEW(arena, double, size, error),
        .out = ARENA_NEW(arena, double, size + plan.lanes, error),
        .memory = ARENA_NEW(arena, double, remembered, error),
    };
    bool made = subject->stream && subject->in && subject->out && subject->memory &&
                lay_arguments(subject, arena, error) && start(subject, arena, error) &&
                find_support(subject, arena, error) &&
                (!plan.singly ||
                 plugin_single_new(plan.call, subject->stream, &subject->single, arena, error));
    return made ? subject : NULL;
}

void subject_rewind(struct subject *subject, uint64_t chunk)
{
    rng_stream_key(subject->stream, 0, chunk);
    array_fill(subject->plan.lanes * plugin_step_memory(subject->plan.call), 0, subject->memory);
    subject->steps = 0;
    if (subject->single)
        plugin_single_restart(subject->single, subject->stream);
}

bool subject_has(const struct subject *subject, enum slot slot)
{
    const struct plugin_call *call = subject->plan.call;
    if (!subject->law)
        return slot == (call->plugin->declared.kind == VARIATE_STEP ? SLOT_STEP : SLOT_VALUE);
    const struct law_slots *slots = &subject->law->slots;
    const bool has[SLOTS] = {
        [SLOT_DRAW] = slots->draw,
        [SLOT_DENSITY] = slots->log_density,
        [SLOT_FROM_UNIFORMS] = slots->from_uniforms && !call->undrawable,
        [SLOT_LOWER_TAIL] = slots->log_tail,
        [SLOT_UPPER_TAIL] = slots->log_tail,
        [SLOT_LOWER_QUANTILE] = slots->quantile,
        [SLOT_UPPER_QUANTILE] = slots->quantile,
    };
    return has[slot];
}

size_t subject_columns(const struct subject *subject, enum slot slot)
{
    return slot == SLOT_DENSITY ? 1 : subject->width + (slot == SLOT_STEP);
}

const char *subject_slot_name(enum slot slot)
{
    static const char *const names[SLOTS] = {
        "draw",           "proposal",       "log density",    "value",         "map from uniforms",
        "log lower tail", "log upper tail", "lower quantile", "upper quantile"};
    return names[slot];
}

struct plugin_text subject_lane_text(size_t width, size_t n, const double *x, size_t i)
{
    enum { SHOWN = 4 };
    struct plugin_text out = {""};
    bool vector = width > 1;
    for (size_t j = 0; j < width && j <= SHOWN; j++) {
        size_t used = strlen(out.text);
        bool last = j + 1 == width || j == SHOWN;
        snprintf(out.text + used, sizeof out.text - used, "%s%s%s",
                 j        ? ", "
                 : vector ? "["
                          : "",
                 j == SHOWN ? "..." : number_format(x[j * n + i]).text, vector && last ? "]" : "");
    }
    return out;
}

struct plugin_text subject_case(const struct subject *subject, size_t n, const double *x, size_t i)
{
    return subject_lane_text(subject->width, n, x, i);
}

static bool call_step(struct subject *subject, struct error *error)
{
    size_t n = subject->plan.lanes;
    struct tile tile = tile_of(n, subject->arguments);
    struct plugin_move move = {subject->in, subject->out, subject->out + subject->width * n,
                               subject->memory, subject->integer};
    if (!plugin_step(subject->work, tile, subject->stream, move, error))
        return false;
    if (subject->steps++ >= WARM_UP_STEPS)
        return true;
    double accepted[TILE_DRAWS];
    rng_uniform(subject->stream, n, accepted);
    return plugin_adapt(subject->work, tile, accepted, subject->memory, error);
}

/* A lane that the plugin leaves to a tile keeps the draw that it has. */
static void draw_singly(struct subject *subject)
{
    for (size_t i = 0; i < subject->plan.lanes; i++) {
        double arguments[VARIATE_MOST_PARAMETERS] = {0};
        for (size_t k = 0; k < VARIATE_MOST_PARAMETERS && subject->arguments[k]; k++)
            arguments[k] = subject->arguments[k][i];
        double x = plugin_single_draw(subject->single, arguments);
        subject->out[i] = isnan(x) ? subject->out[i] : x;
    }
}

static bool call_tile(struct subject *subject, enum slot slot, struct error *error)
{
    struct tile tile = tile_of(subject->plan.lanes, subject->arguments);
    struct law_work *work = subject->law_work;
    const double *in = subject->in;
    double *out = subject->out;
    enum variate_tail tail =
        slot == SLOT_UPPER_TAIL || slot == SLOT_UPPER_QUANTILE ? VARIATE_UPPER : VARIATE_LOWER;
    /* So that a lane which the plugin forgets is seen. */
    array_fill(tile.n * subject_columns(subject, slot), NAN, out);
    switch (slot) {
    case SLOT_STEP:
        return call_step(subject, error);
    case SLOT_VALUE:
        return plugin_evaluate(subject->work, tile, out, error);
    case SLOT_DRAW:
        if (!work->law->slots.draw(work, tile, subject->stream, out, error))
            return false;
        if (subject->single)
            draw_singly(subject);
        return true;
    case SLOT_DENSITY:
        return work->law->slots.log_density(work, tile, in, out, error);
    case SLOT_FROM_UNIFORMS:
        return work->law->slots.from_uniforms(work, tile, in, out, error);
    case SLOT_LOWER_TAIL:
    case SLOT_UPPER_TAIL:
        return work->law->slots.log_tail(work, tile, tail, in, out, error);
    default:
        return work->law->slots.quantile(work, tile, tail, in, out, error);
    }
}

/* A decoy gets its neighbour's value, and lanes to spare get the last. */
static void spread(const struct subject *subject, size_t count, const double *values, double *lanes)
{
    if (stride_of(subject) == 1)
        memcpy(lanes, values, count * sizeof *lanes);
    else
        for (size_t i = 0; i < 2 * count; i++)
            lanes[i] = values[i / 2];
    size_t used = count * stride_of(subject);
    array_fill(subject->plan.lanes - used, values[count - 1], lanes + used);
}

static void gather(const struct subject *subject, size_t count, const double *lanes, double *values)
{
    if (stride_of(subject) == 1)
        memcpy(values, lanes, count * sizeof *values);
    else
        for (size_t i = 0; i < count; i++)
            values[i] = lanes[2 * i + 1];
}

static bool check_results(const struct subject *subject, enum slot slot, size_t n, const double *in,
                          const double *out, struct error *error)
{
    size_t size = n * subject_columns(subject, slot);
    size_t bad = array_find_nan(size, out);
    if (bad < size)
        return error_run(error, NOWHERE, "its %s is NaN%s%s", subject_slot_name(slot),
                         in ? " at " : "", in ? subject_case(subject, n, in, bad % n).text : "");
    if (slot != SLOT_DRAW && slot != SLOT_STEP && slot != SLOT_FROM_UNIFORMS)
        return true;
    bool counts = slot == SLOT_DRAW && subject->integer;
    if (counts && (bad = parameter_find_outside(ADMITTED_COUNTS, size, out)) < size)
        return error_run(error, NOWHERE, "it drew %s, which is not an exact count",
                         number_format(out[bad]).text);
    double largest = slot == SLOT_STEP ? INFINITY : DBL_MAX;
    for (size_t j = 0; j < subject->width; j++) {
        double lower = subject->lower[j];
        double upper = subject->upper[j];
        bad = array_find_outside(n, out + j * n, fmax(lower, -largest), fmin(upper, largest));
        if (bad < n)
            return error_run(error, NOWHERE, "its %s gave %s, outside the support from %s to %s",
                             subject_slot_name(slot), subject_case(subject, n, out, bad).text,
                             number_format(lower).text, number_format(upper).text);
    }
    return true;
}

bool subject_call(struct subject *subject, enum slot slot, size_t n, const double *in, double *out,
                  struct error *error)
{
    size_t lanes = subject->plan.lanes;
    size_t most = lanes / stride_of(subject);
    for (size_t done = 0; done < n; done += most) {
        size_t count = whole_min(n - done, most);
        for (size_t j = 0; in && j < subject->width; j++)
            spread(subject, count, in + j * n + done, subject->in + j * lanes);
        if (!call_tile(subject, slot, error))
            return false;
        for (size_t j = 0; j < subject_columns(subject, slot); j++)
            gather(subject, count, subject->out + j * lanes, out + j * n + done);
    }
    return check_results(subject, slot, n, in, out, error);
}

bool subject_attempt_between(struct subject *subject, double lower, double upper, double *out,
                             size_t *kept, struct error *error)
{
    struct tile tile = tile_of(subject->plan.lanes, subject->arguments);
    double uppers[TILE_DRAWS];
    array_fill(tile.n, lower, subject->in);
    array_fill(tile.n, upper, uppers);
    if (!subject->law->slots.attempt_between(subject->law_work, tile, subject->in, uppers,
                                             subject->stream, subject->out, error))
        return false;
    size_t count = tile.n / stride_of(subject);
    gather(subject, count, subject->out, out);
    *kept = SIMD_PICK(law_kernels)->keep_inside(count, out, lower, upper);
    return check_results(subject, SLOT_DRAW, *kept, NULL, out, error);
}
