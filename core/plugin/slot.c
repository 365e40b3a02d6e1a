#include "plugin/slot.h"

#include "plugin/callback.h"
#include "plugin/guard/guard.h"
#include "plugin/guard/status.h"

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
    [CALL_GRADIENT] = {"gradient", "x"},
    [CALL_DRAW_ONE] = {"draw_one", NULL},
};

/* One call of a slot. To learn the lane at which it fails, its results are first marked with a NaN
 * that no arithmetic gives: the first that is left shows how far the plugin's loop got. */
struct guarded_call {
    const struct variate_context *block;
    const struct slot_call *call;
    bool repeated;
    bool marked;
    struct guard_call guard;
};

static bool can_mark(const struct guarded_call *guarded)
{
    const struct slot_call *call = guarded->call;
    bool arrives_as_zeros = call->name == CALL_GRADIENT;
    return call->out && !arrives_as_zeros && (call->in || guarded->block->varying);
}

static void mark_results(struct guarded_call *guarded)
{
    memset(guarded->call->out, 0xff, guarded->block->tile.n * sizeof(double));
    guarded->marked = true;
}

static struct lane_range find_suspects(const struct guarded_call *guarded)
{
    const struct slot_call *call = guarded->call;
    size_t n = guarded->block->tile.n;
    size_t lane = guarded->marked ? 0 : n;
    for (uint64_t bits; lane < n; lane++) {
        memcpy(&bits, &call->out[lane], sizeof bits);
        if (bits == UINT64_MAX)
            break;
    }
    /* A slot for a whole tile may fail before or after the loop that writes its results. */
    bool by_points = call->name == CALL_LOG_DENSITY_AT || call->name == CALL_VALUE_AT;
    bool known = lane < n && (lane > 0 || by_points);
    return known ? (struct lane_range){lane, lane + 1} : (struct lane_range){0, n};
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

static void fail(struct session *session, const struct error *error)
{
    guard_fail_task(error);
    if (!session->failed || session->refused_quietly)
        *session->error = *error;
    session->failed = true;
    session->refused_quietly = false;
}

/* Runs once it is the call's turn, by when another thread may have seen the plugin fail. */
static void run_guarded(void *argument)
{
    struct guarded_call *guarded = argument;
    const struct plugin_status *status = guarded->block->plugin->status;
    const struct guard_task *task = guard_task();
    if (task && task->failed) {
        fail(guarded->block->session, task->error);
    } else if (status->unusable && status->crashed) {
        fail(guarded->block->session, &status->crash);
    } else {
        /* Marks cost as much as a cheap slot does. A call that cannot change the plugin's memory
         * goes without, and is made again if it fails. */
        if ((guarded->guard.hold != SHARED_READING || guarded->repeated) && can_mark(guarded))
            mark_results(guarded);
        slot_dispatch(guarded->block, guarded->call);
    }
}

static void describe_crash(struct guarded_call *guarded, struct error *error)
{
    const struct variate_context *block = guarded->block;
    const struct slot_call *call = guarded->call;
    enum guard_end end = guarded->guard.end;
    error_run(error, block->session->where, "%s: the plugin %s in .%s",
              block->plugin->declared.name, guarded->guard.cause, SLOTS[call->name].name);
    if (guarded->guard.hold == SHARED_READING && can_mark(guarded)) {
        guarded->repeated = true;
        if (guard_call(&guarded->guard) != end)
            guarded->marked = false;
    }
    size_t length = call->name == CALL_ADAPT ? 1 : block->tile.dimension;
    struct block_values input = {SLOTS[call->name].input, call->in, {length, 1, true}, length > 1};
    block_append_point(block, input, find_suspects(guarded), error);
    append_mend(call, end, error);
}

/* The program's own code needs no guard. Its failure is kept as a crash is, since a search or a
 * chain may pass over an error. */
static void call_back(const struct variate_context *block, double *out)
{
    struct plugin_status *status = block->plugin->status;
    struct guard_task *task = guard_task();
    if (task ? task->failed : status->crashed) {
        fail(block->session, task ? task->error : &status->crash);
        return;
    }
    struct error error;
    guard_set_task(NULL); /* it may run a job of its own */
    bool succeeded = callback_value(block, out, &error);
    guard_set_task(task);
    if (!succeeded) {
        status_record_failure(status, &error);
        fail(block->session, &error);
    }
}

void slot_call_guarded(const struct variate_context *block, enum slot_name name, const double *in,
                       double *out, union slot_extra extra)
{
    struct slot_call call = {name, in, out, extra};
    const struct plugin *plugin = block->plugin;
    if (plugin->callback) {
        if (name == CALL_SETUP)
            slot_dispatch(block, &call);
        else
            call_back(block, out);
        return;
    }
    struct guarded_call guarded; /* too large to clear for each call */
    guarded.block = block;
    guarded.call = &call;
    guarded.repeated = guarded.marked = false;
    guard_aim(&guarded.guard, plugin, run_guarded, &guarded);
    guarded.guard.alone = name == CALL_SETUP;
    if (guard_call(&guarded.guard) == GUARD_RETURNED)
        return;

    struct error error;
    if (guarded.guard.end == GUARD_PUT_OFF) {
        error_run(&error, NOWHERE, "%s %s", plugin->declared.name, guarded.guard.cause);
    } else {
        describe_crash(&guarded, &error);
        status_record_crash(plugin->status, guarded.guard.hold, &error);
    }
    fail(block->session, &error);
}
