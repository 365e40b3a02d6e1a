#include "plugin/block.h"

#include "base/number.h"
#include "plugin/parameters.h"

#include <stdarg.h>
#include <stdio.h>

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
        .bounded = plugin->declared.bounds != NULL,
    };
}

static void append_parameter(const struct variate_tile *tile, size_t index, size_t lane,
                             bool number, struct error *error)
{
    enum { SHOWN = 6 };
    size_t length = tile->shapes[index].rows * tile->shapes[index].columns;
    if (number) {
        error_append(error, "%s", number_format(tile->columns[index][lane]).text);
        return;
    }
    for (size_t j = 0; j < length && j < SHOWN; j++)
        error_append(error, "%s%s", j == 0 ? "[" : ", ",
                     number_format(variate_element(tile, index, j, lane)).text);
    error_append(error, "%s", length > SHOWN ? ", ...]" : "]");
}

void block_fail(const struct variate_context *block, enum error_kind kind, size_t lane,
                const char *format, ...)
{
    struct session *session = block->session;
    if (session->failed)
        return;
    session->failed = true;

    char cause[sizeof session->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    const struct variate_plugin *declared = &block->plugin->declared;
    const char *separator = "; here ";
    error_set(session->error, kind, session->where, "%s: %s", declared->name, cause);
    for (size_t k = 0; k < declared->parameter_count && lane < block->tile.n; k++) {
        if (!block->columns[k])
            continue;
        error_append(session->error, "%s%s = ", separator, declared->parameters[k].name);
        append_parameter(&block->tile, k, lane, parameter_is_number(&declared->parameters[k]),
                         session->error);
        separator = ", ";
    }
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
           (purpose == FOR_DENSITY ? bits(density, declared->prepare_density.columns) : 0);
}

void block_prepare(struct variate_context *block, enum purpose purpose, double *const *room)
{
    const struct variate_plugin *declared = &block->plugin->declared;
    const struct variate_compiled *code = block->plugin->code;
    for (uint64_t left = block_derived_columns(declared, purpose); left; left &= left - 1)
        block->columns[__builtin_ctzll(left)] = room[__builtin_ctzll(left)];

    if (declared->prepare.derive)
        code->prepare(&block->tile, room);
    if (block->session->failed)
        return;
    if (purpose == FOR_DRAW && declared->prepare_draw.derive)
        code->prepare_draw(&block->tile, room);
    if (purpose == FOR_DENSITY && declared->prepare_density.derive)
        code->prepare_density(&block->tile, room);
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

bool block_select(const struct variate_context *block, size_t count, const uint16_t *picks,
                  struct variate_context *subset)
{
    const struct variate_tile *tile = &block->tile;
    *subset = *block;
    subset->tile.n = count;
    subset->tile.columns = subset->columns;
    subset->tile.context = subset;
    for (uint64_t left = block->varying; left; left &= left - 1) {
        size_t k = (size_t)__builtin_ctzll(left);
        bool derived = k >= block->plugin->declared.parameter_count;
        size_t length = derived ? 1 : tile->shapes[k].rows * tile->shapes[k].columns;
        double *picked = block_take_values(block, length * count);
        if (!picked)
            return false;
        for (size_t j = 0; j < length; j++)
            for (size_t i = 0; i < count; i++)
                picked[j * count + i] = block->columns[k][j * tile->n + picks[i]];
        subset->columns[k] = picked;
    }
    return true;
}
