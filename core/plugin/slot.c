#include "plugin/slot.h"

#include "plugin/guard.h"
#include "plugin/status.h"
#include "simd/array.h"

#include <string.h>

static const struct {
    const char *name;
    const char *input;
} SLOTS[] = {
    [CALL_SETUP] = {"setup", NULL},
    [CALL_PREPARE] = {"prepare", NULL},
    [CALL_PREPARE_DRAW] = {"prepare_draw", NULL},
    [CALL_PREPARE_DENSITY] = {"prepare_density", NULL},
    [CALL_BOUNDS] = {"bounds", NULL},
    [CALL_DRAW] = {"draw", NULL},
    [CALL_ATTEMPT] = {"attempt", NULL},
    [CALL_ATTEMPT_BETWEEN] = {"attempt_between", "lower"},
    [CALL_FROM_UNIFORMS] = {"from_uniforms", "u"},
    [CALL_LOG_DENSITY] = {"log_density", "x"},
    [CALL_LOG_DENSITY_AT] = {"log_density_at", "x"},
    [CALL_LOG_TAIL] = {"log_tail", "x"},
    [CALL_QUANTILE] = {"quantile", "p"},
    [CALL_STEP] = {"step", "from"},
    [CALL_ADAPT] = {"adapt", "accepted"},
    [CALL_VALUE] = {"value", NULL},
    [CALL_VALUE_AT] = {"value_at", NULL},
};

/* A NaN that no arithmetic gives. The first result that still holds it shows how far a loop got. */
static const union {
    uint64_t bits;
    double value;
} UNWRITTEN = {UINT64_C(0x7ffc0de0c0de0c0d)};

static bool lanes_differ(const struct variate_context *block, const struct slot_call *call)
{
    return call->in || block->varying;
}

static struct lanes find_suspects(const struct variate_context *block, const struct slot_call *call)
{
    size_t n = block->tile.n;
    if (!call->out || !lanes_differ(block, call))
        return (struct lanes){0, n};
    size_t lane = 0;
    for (uint64_t bits; lane < n; lane++) {
        memcpy(&bits, &call->out[lane], sizeof bits);
        if (bits == UNWRITTEN.bits)
            break;
    }
    /* A slot for a whole tile may fail before or after the loop that writes its results. */
    bool by_points = call->name == CALL_LOG_DENSITY_AT || call->name == CALL_VALUE_AT;
    bool known = lane < n && (lane > 0 || by_points);
    return known ? (struct lanes){lane, lane + 1} : (struct lanes){0, n};
}

static void append_mend(const struct slot_call *call, enum guard_end end, struct error *error)
{
    bool is_density = call->name == CALL_LOG_DENSITY || call->name == CALL_LOG_DENSITY_AT;
    if (is_density)
        error_append(error, "; a density is tried all over its support, far beyond its mass, so "
                            "declare the .support or return -INFINITY there");
    if (end == GUARD_ABORTED)
        error_append(error, "; if GSL aborted, call gsl_set_error_handler_off() in .setup");
    if (end == GUARD_BAD_ACCESS && call->name == CALL_SETUP)
        error_append(error, "; in .setup, a column that varies is NULL");
}

static void report_crash(const struct variate_context *block, const struct slot_call *call,
                         const struct guard_call *guarded, struct error *error)
{
    struct plugin_status *status = block->plugin->status;
    error_run(error, block->session->where, "%s: the plugin %s in .%s",
              block->plugin->declared.name, guarded->cause, SLOTS[call->name].name);
    size_t length = call->name == CALL_ADAPT ? 1 : block->tile.dimension;
    struct block_values input = {SLOTS[call->name].input, call->in, {length, 1, true}, length > 1};
    block_append_point(block, input, find_suspects(block, call), error);
    append_mend(call, guarded->end, error);
    guard_note_failure(error);
    module_retire(status->module);
    if (!atomic_exchange(&status->crashing, true)) {
        status->crash = *error;
        status->crashed = true;
    }
    if (guarded->could_write)
        status->unusable = true;
}

static void fail(struct session *session, const struct error *error)
{
    struct guard_task *task = guard_task();
    if (task && !task->failed) {
        task->failed = true;
        *task->error = *error;
    }
    if (!session->failed)
        *session->error = *error;
    session->failed = true;
}

struct errand {
    const struct variate_context *block;
    const struct slot_call *call;
};

/* Runs once it is the call's turn, by when another thread may have seen the plugin fail. */
static void run_errand(void *argument)
{
    const struct errand *errand = argument;
    const struct plugin_status *status = errand->block->plugin->status;
    const struct guard_task *task = guard_task();
    if (task && task->failed)
        fail(errand->block->session, task->error);
    else if (status->unusable && status->crashed)
        fail(errand->block->session, &status->crash);
    else
        slot_dispatch(errand->block, errand->call);
}

void slot_call_guarded(const struct variate_context *block, struct slot_call call)
{
    if (call.out && lanes_differ(block, &call))
        array_fill(block->tile.n, UNWRITTEN.value, call.out);

    struct errand errand = {block, &call};
    struct guard_call guarded; /* too large to clear for each call */
    guarded.function = run_errand;
    guarded.argument = &errand;
    guarded.name = block->plugin->declared.name;
    guarded.library = block->plugin->status->module->library;
    guarded.shared = block->plugin->status->shared;
    guarded.alone = call.name == CALL_SETUP;
    if (guard_call(&guarded) == GUARD_RETURNED)
        return;

    struct error error;
    if (guarded.end == GUARD_PUT_OFF)
        error_run(&error, NOWHERE, "%s %s", block->plugin->declared.name, guarded.cause);
    else
        report_crash(block, &call, &guarded, &error);
    fail(block->session, &error);
}
