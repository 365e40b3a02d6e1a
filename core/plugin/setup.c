/* What can be worked out once, when a call is bound. */
#include "plugin/block.h"

#include "plugin/guard/status.h"
#include "plugin/standard.h"
#include "simd/array.h"

/* A block of the elements from `first` on. The columns that vary more than `most` are NULL. */
static void lay_constants(const struct plugin_call *call, enum variation most, size_t first,
                          struct variate_context *block)
{
    size_t n = block->tile.n;
    block->tile.shapes = call->shapes;
    block->tile.constant = call->constant_slots;
    for (size_t k = 0; k < plugin_column_count(&call->plugin->declared); k++) {
        const struct binding *column = &call->columns[k];
        if (!column->used || !column->source.values || (column->variation & ~most))
            continue;
        block->columns[k] = column->source.values + (column->variation == BY_ELEMENT ? first : 0);
        if (column->number && column->variation == CONSTANT && n > 1) {
            double *filled = block_take_values(block, n);
            if (filled)
                array_fill(n, column->source.values[0], filled);
            block->columns[k] = filled;
        }
    }
}

static bool derive(const struct plugin_call *call, enum purpose purpose, size_t count,
                   double *const *derived, struct session *session)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    struct scratch_mark mark = session->scratch.top;
    for (size_t first = 0; first < count && !session->failed; first += VARIATE_TILE) {
        struct variate_context block;
        block_begin(&block, call->plugin, session);
        block.tile.n = count - first < VARIATE_TILE ? count - first : VARIATE_TILE;
        lay_constants(call, call->prepared, first, &block);
        double *room[VARIATE_MOST_COLUMNS];
        for (size_t k = declared->parameter_count; k < plugin_column_count(declared); k++)
            room[k] = derived[k] + first;
        if (!session->failed)
            block_prepare(&block, purpose, room);
        scratch_release(&session->scratch, mark);
    }
    return !session->failed;
}

static bool derive_constants(struct plugin_call *call, struct session *session, struct arena *arena)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    size_t count = call->prepared == BY_ELEMENT ? call->elements : 1;
    double *derived[VARIATE_MOST_COLUMNS];
    for (size_t k = declared->parameter_count; k < plugin_column_count(declared); k++) {
        derived[k] = ARENA_NEW(arena, double, count, session->error);
        if (!derived[k])
            return false;
        call->columns[k].source = (struct argument){.width = count, .values = derived[k]};
    }
    if (!derive(call, FOR_DENSITY, count, derived, session))
        return false;
    if (!declared->prepare_draw.derive || derive(call, FOR_DRAW, count, derived, session))
        return true;

    /* A law whose draws pass 2^53, say, still has a density and can be truncated. */
    session->failed = false;
    call->undrawable = arena_copy(arena, session->error, 1, sizeof *session->error, session->error);
    return call->undrawable != NULL;
}

/* The state may point to the parameters. Its own address is kept where the guard looks, as it may
 * be one from malloc. */
static void watch_state(const struct plugin_call *call, const struct variate_context *block)
{
    if (!plugin_shared(call->plugin) || !call->plugin->declared.setup)
        return;
    block_lend(block, call->shapes, call->plugin->declared.parameter_count * sizeof *call->shapes);
    for (size_t k = 0; k < plugin_column_count(&call->plugin->declared); k++) {
        size_t count = call->columns[k].number ? 1 : call->shapes[k].rows * call->shapes[k].columns;
        if (block->columns[k])
            block_lend(block, block->columns[k], count * sizeof(double));
    }
    const void **kept = block->tile.host->allocate(&block->tile, 1, sizeof *kept);
    if (kept)
        *kept = call->instance.state;
}

static void run_setup(struct plugin_call *call, size_t size, struct variate_context *block,
                      struct arena *arena)
{
    const struct variate_plugin *declared = &call->plugin->declared;
    struct variate_instance *instance = &call->instance;
    *instance = (struct variate_instance){.dimension = declared->dimension,
                                          .point_count = declared->point_count,
                                          .points = declared->points,
                                          .mode = NAN,
                                          .constraint = declared->constraint,
                                          .lower = block->lower,
                                          .upper = block->upper};
    block->tile.dimension = plugin_is_joint(declared) ? size : 1;
    block->session->lasting = arena;
    if (declared->setup)
        slot_call(block, (struct slot_call){CALL_SETUP, .extra.instance = instance});
    watch_state(call, block);
    block->session->lasting = NULL;
    if (plugin_is_standard(declared) && !block->session->failed)
        standard_place_instance(block, call, arena);

    if (!plugin_is_joint(declared))
        instance->dimension = 1;
    else if (instance->dimension == 0)
        instance->dimension = size;
    if (plugin_is_joint(declared) && instance->columns > 0)
        call->shape = shape_matrix(instance->dimension / instance->columns, instance->columns);
    else if (plugin_is_joint(declared))
        call->shape = shape_vector(instance->dimension);
    if (plugin_is_joint(declared) && shape_width(call->shape) != instance->dimension)
        block_fail(block, 0, "its rows are not all full");
}

/* `bounds` may read any column, though it needs only constant ones: the others read as NaN. */
static void fix_support(struct plugin_call *call, struct variate_context *block)
{
    static const double unknown = NAN;
    call->lower = block->lower = call->instance.lower;
    call->upper = block->upper = call->instance.upper;
    if (call->bounds != CONSTANT || call->arrays_vary || plugin_is_joint(&call->plugin->declared)) {
        call->bounds_to_call = block->bounded;
        return;
    }
    for (size_t k = 0; k < plugin_column_count(&call->plugin->declared); k++)
        if (call->columns[k].used && !block->columns[k])
            block->columns[k] = &unknown;
    block->tile.state = call->instance.state;
    block_support(block, &call->lower, &call->upper);
}

static bool set_up(struct plugin_call *call, size_t size, struct session *session,
                   struct arena *arena)
{
    if (!(call->prepared & BY_DRAW) && !derive_constants(call, session, arena))
        return false;
    struct variate_context block;
    block_begin(&block, call->plugin, session);
    block.tile.n = 1;
    lay_constants(call, CONSTANT, 0, &block);
    block.tile.constant &=
        call->prepared == CONSTANT; /* or a scale varies, and nothing is derived */
    run_setup(call, size, &block, arena);
    if (!session->failed)
        fix_support(call, &block);
    return !session->failed;
}

bool plugin_set_up(struct plugin_call *call, size_t size, struct arena *arena, struct error *error)
{
    struct arena passing = {0};
    struct error failure = {0};
    struct session session = {.scratch = {.arena = &passing},
                              .where = call->where,
                              .refusal = ERROR_INPUT,
                              .error = &failure};
    bool done = set_up(call, size, &session, arena);
    arena_free(&passing);
    if (!done)
        *error = failure;
    return done;
}
