#include "plugin/block.h"

#include "base/number.h"
#include "plugin/in_logs.h"
#include "plugin/standard.h"

#include <stdarg.h>
#include <stdio.h>

enum { CACHE_LINE = 64 };

void block_begin(struct variate_context *block, const struct plugin *plugin,
                 struct session *session)
{
    struct variate_range support = plugin_support(&plugin->declared);
    *block = (struct variate_context){
        .tile = {&plugin_services, .dimension = 1, .columns = block->columns, .context = block},
        .plugin = plugin,
        .session = session,
        .lower = support.lower,
        .upper = support.upper,
        .integer = plugin->declared.constraint == VARIATE_INTEGER,
        .bounded = plugin_has_bounds(&plugin->declared),
    };
}

static void append_values(struct block_values shown, size_t n, struct lane_range lanes,
                          struct error *error)
{
    enum { SHOWN = 6 };
    size_t length = shown.shape.rows * shown.shape.columns;
    bool varies = shown.shape.varies;
    error_append(error, "%s = %s", shown.name, shown.is_array ? "[" : "");
    for (size_t j = 0; j < length && j < SHOWN; j++) {
        const double *first = shown.values + (varies ? j * n + lanes.first : j);
        double least = *first;
        double most = *first;
        for (size_t i = 1; varies && i < lanes.end - lanes.first; i++) {
            least = fmin(least, first[i]);
            most = fmax(most, first[i]);
        }
        error_append(error, "%s%s", j > 0 ? ", " : "", number_format(least).text);
        if (most > least)
            error_append(error, " to %s", number_format(most).text);
    }
    if (shown.is_array)
        error_append(error, "%s", length > SHOWN ? ", ...]" : "]");
}

void block_append_point(const struct variate_context *block, struct block_values input,
                        struct lane_range lanes, struct error *error)
{
    const struct variate_plugin *declared = &block->plugin->declared;
    const char *separator = "; here ";
    for (size_t k = 0; k <= declared->parameter_count; k++) {
        struct block_values shown = input;
        if (k > 0)
            shown = (struct block_values){declared->parameters[k - 1].name, block->columns[k - 1],
                                          block->tile.shapes[k - 1],
                                          !parameter_is_number(&declared->parameters[k - 1])};
        if (!shown.values || !shown.name)
            continue;
        error_append(error, "%s", separator);
        append_values(shown, block->tile.n, lanes, error);
        separator = ", ";
    }
}

/* Notes a failure, and returns whether it needs a message. */
static bool note_failure(struct session *session, bool of_lane)
{
    if (session->failed)
        return false;
    session->failed = true;
    session->refused_quietly = of_lane && session->quiet;
    return !session->refused_quietly;
}

PRINTF_LIKE(5, 0)
static void describe(const struct variate_context *block, enum error_kind kind, size_t lane,
                     const char *preface, const char *format, va_list arguments)
{
    struct session *session = block->session;
    char cause[sizeof session->error->message];
    vsnprintf(cause, sizeof cause, format, arguments);
    error_set(session->error, kind, session->where, "%s: %s%s", block->plugin->declared.name,
              preface, cause);
    if (lane < block->tile.n)
        block_append_point(block, (struct block_values){0}, (struct lane_range){lane, lane + 1},
                           session->error);
}

void block_fail(const struct variate_context *block, size_t lane, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (note_failure(block->session, false))
        describe(block, ERROR_RUN, lane, "the plugin is faulty: ", format, arguments);
    va_end(arguments);
}

void block_refuse(const struct variate_context *block, enum error_kind kind, size_t lane,
                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (note_failure(block->session, true))
        describe(block, kind, lane, "", format, arguments);
    va_end(arguments);
}

void block_refuse_value(const struct variate_context *block, size_t parameter, double value,
                        struct position where)
{
    struct session *session = block->session;
    if (!note_failure(session, true))
        return;
    if (block->plugin->in_logs)
        plugin_in_logs_refuse(block->plugin->in_logs, parameter, value, where, session->error);
    else
        parameter_refuse(&block->plugin->declared, parameter, number_format(value).text,
                         session->refusal, where, session->error);
}

static void *scratch_take(struct scratch *scratch, size_t count, size_t size, struct error *error)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 8) {
        error_memory(error);
        return NULL;
    }
    bytes = (bytes / CACHE_LINE + 1) * CACHE_LINE;

    /* The outgrown memory stays in the arena, for what is still in use there. */
    if (bytes > scratch->size - scratch->top.used) {
        size_t larger = 2 * scratch->size + bytes;
        char *base = arena_alloc(scratch->arena, larger, 1, error);
        if (!base)
            return NULL;
        scratch->top = (struct scratch_mark){base, 0};
        scratch->size = larger;
    }
    char *memory = scratch->top.base + scratch->top.used;
    scratch->top.used += bytes;
    return memory;
}

void *block_take(const struct variate_context *block, size_t count, size_t size)
{
    struct session *session = block->session;
    if (session->failed)
        return NULL;
    void *memory = scratch_take(&session->scratch, count, size, session->error);
    session->failed = !memory;
    return memory;
}

static uint64_t bits(size_t first, size_t count)
{
    return ((UINT64_C(1) << count) - 1) << first;
}

uint64_t block_derived_columns(const struct variate_plugin *declared, enum purpose purpose)
{
    size_t draw = declared->parameter_count + declared->prepare.columns;
    size_t density = draw + declared->prepare_draw.columns;
    return bits(declared->parameter_count, declared->prepare.columns) |
           (purpose == FOR_DRAW ? bits(draw, declared->prepare_draw.columns) : 0) |
           (purpose == FOR_DENSITY ? bits(density, plugin_density_columns(declared)) : 0);
}

void block_prepare(struct variate_context *block, enum purpose purpose, double *const *room)
{
    const struct variate_plugin *declared = &block->plugin->declared;
    for (uint64_t left = block_derived_columns(declared, purpose); left; left &= left - 1)
        block->columns[__builtin_ctzll(left)] = room[__builtin_ctzll(left)];

    if (declared->prepare.derive)
        slot_call(block, (struct slot_call){CALL_PREPARE, .extra.columns = room});
    if (block->session->failed)
        return;
    if (purpose == FOR_DRAW && declared->prepare_draw.derive)
        slot_call(block, (struct slot_call){CALL_PREPARE_DRAW, .extra.columns = room});
    if (purpose == FOR_DENSITY && plugin_is_standard(declared))
        standard_log_scale(block, room[plugin_column_count(declared) - 1]);
    if (purpose == FOR_DENSITY && declared->prepare_density.derive)
        slot_call(block, (struct slot_call){CALL_PREPARE_DENSITY, .extra.columns = room});
}

bool block_prepare_anew(struct variate_context *block, enum purpose purpose)
{
    uint64_t derived = block_derived_columns(&block->plugin->declared, purpose);
    double *room[VARIATE_MOST_COLUMNS];
    for (uint64_t left = derived; left; left &= left - 1)
        room[__builtin_ctzll(left)] = block_take_values(block, block->tile.n);
    block->varying |= derived;
    if (!block->session->failed)
        block_prepare(block, purpose, room);
    return !block->session->failed;
}

static const double *gather(const struct variate_context *block, size_t n, size_t width,
                            const double *values, size_t count, const size_t *picks)
{
    double *picked = block_take_values(block, width * count);
    if (picked)
        column_gather(n, width, values, count, picks, picked);
    return picked;
}

static bool select_columns(const struct variate_context *block, uint64_t columns, size_t count,
                           const size_t *picks, struct variate_context *subset)
{
    const struct variate_tile *tile = &block->tile;
    *subset = *block;
    subset->varying = columns;
    subset->tile.n = count;
    subset->tile.columns = subset->columns;
    subset->tile.context = subset;
    for (uint64_t left = columns; left; left &= left - 1) {
        size_t k = (size_t)__builtin_ctzll(left);
        bool derived = k >= block->plugin->declared.parameter_count;
        size_t length = derived ? 1 : tile->shapes[k].rows * tile->shapes[k].columns;
        subset->columns[k] = gather(block, tile->n, length, block->columns[k], count, picks);
    }
    return !block->session->failed;
}

bool block_select(const struct variate_context *block, size_t count, const size_t *picks,
                  struct variate_context *subset)
{
    return select_columns(block, block->varying, count, picks, subset);
}

bool block_select_anew(const struct variate_context *block, size_t count, const size_t *picks,
                       enum purpose purpose, struct variate_context *subset)
{
    uint64_t parameters = bits(0, block->plugin->declared.parameter_count);
    return select_columns(block, block->varying & parameters, count, picks, subset) &&
           block_prepare_anew(subset, purpose);
}

void block_run_subset(struct variate_context *subset, const size_t *picks, size_t n,
                      const struct plugin_job *job)
{
    size_t count = subset->tile.n;
    size_t width = block_result_width(subset, job);
    struct plugin_job part = *job;
    for (size_t k = 0; k < COUNT_OF(job->out); k++) {
        if (job->in[k])
            part.in[k] = gather(subset, n, subset->tile.dimension, job->in[k], count, picks);
        if (job->out[k])
            part.out[k] = block_take_values(subset, width * count);
    }
    if (!subset->session->failed)
        block_run(subset, &part, 0);
    for (size_t k = 0;
         k < COUNT_OF(job->out) && job->out[k] && part.out[k] && !subset->session->failed; k++)
        for (size_t j = 0; j < width; j++)
            for (size_t i = 0; i < count; i++)
                job->out[k][j * n + picks[i]] = part.out[k][j * count + i];
}

void block_value(struct variate_context *block, double *out)
{
    enum slot_name name = block->plugin->declared.value ? CALL_VALUE : CALL_VALUE_AT;
    slot_call(block, (struct slot_call){name, .out = out});
}
