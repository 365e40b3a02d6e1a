/* Calls an engine's slots: under the guard, if it is a user's. */
#include "plugin/engine.h"

#include "plugin/guard/guard.h"
#include "plugin/guard/status.h"

#include <string.h>

/* The memory holds the struct, the key, the plugin's state, and a fence that shows an overrun. */
enum { LINE = 64, HEAD = 2 * LINE, BLOCK_BYTES = 8 * RNG_BLOCK };
static const uint64_t FENCE = UINT64_C(0xC3A5C85C97CB3127);

_Static_assert(sizeof(struct engine_state) <= HEAD, "the key follows it");
_Static_assert((int)RNG_BLOCK >= (int)VARIATE_LEAST_KEY_WORDS, "a key is at least a block");

static size_t key_bytes(const struct plugin *plugin)
{
    return (plugin->engine->state_size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

size_t engine_state_size(const struct plugin *plugin)
{
    return HEAD + 2 * key_bytes(plugin) + LINE;
}

struct engine_state *engine_state_place(const struct plugin *plugin, void *memory)
{
    struct engine_state *state = memory;
    if (state->plugin == plugin)
        return state;
    *state = (struct engine_state){
        .plugin = plugin,
        .packing = rng_packing_for(plugin->engine->min, plugin->engine->max),
        .own = (char *)memory + HEAD + key_bytes(plugin),
        .key_words = key_bytes(plugin) / sizeof(uint64_t),
        .key = (uint64_t *)memory + HEAD / sizeof(uint64_t),
    };
    return state;
}

struct engine_state *engine_state_new(const struct plugin *plugin, struct arena *arena,
                                      struct error *error)
{
    void *memory = arena_alloc(arena, 1, engine_state_size(plugin), error);
    return memory ? engine_state_place(plugin, memory) : NULL;
}

struct call {
    struct engine_state *state;
    bool (*run)(const struct call *call, struct error *error);
    const char *slot;
    uint64_t number; /* a count, or the seed */
    void *out;
};

struct outcome {
    const struct call *call;
    bool succeeded;
    struct error error;
};

static bool fence_stands(const struct engine_state *state, struct error *error)
{
    size_t size = state->plugin->engine->state_size;
    return memcmp((char *)state->own + size, &FENCE, sizeof FENCE) == 0 ||
           error_run(error, NOWHERE, "wrote beyond the %zu bytes of its state; correct .state_size",
                     size);
}

/* Runs once it is the call's turn, by when another thread may have seen the plugin fail. */
static void run_guarded(void *argument)
{
    struct outcome *outcome = argument;
    const struct engine_state *state = outcome->call->state;
    outcome->succeeded = !state->plugin->status->crashed &&
                         outcome->call->run(outcome->call, &outcome->error) &&
                         fence_stands(state, &outcome->error);
}

static bool call_guarded(const struct call *call)
{
    const struct plugin *plugin = call->state->plugin;
    struct plugin_status *status = plugin->status;
    struct guard_task *task = guard_task();
    if (task && task->failed)
        return false;
    struct outcome outcome; /* these two are too large to clear for each call */
    struct guard_call guard;
    outcome.call = call;
    guard_aim(&guard, plugin, run_guarded, &outcome);
    enum guard_end end = guard_call(&guard);
    if (end == GUARD_RETURNED && outcome.succeeded)
        return true;

    struct error *error = &outcome.error;
    if (status->crashed) {
        *error = status->crash;
    } else {
        if (end != GUARD_RETURNED)
            error_run(error, NOWHERE, "%s in .%s", guard.cause, call->slot);
        error_prepend(error, "the engine %s ", plugin->declared.name);
        if (end != GUARD_PUT_OFF)
            status_record_crash(status, guard.hold, error);
    }
    guard_fail_task(error);
    return false;
}

static bool make(struct call call)
{
    struct engine_state *state = call.state;
    struct error unused; /* a bundled engine keeps to its range */
    state->failed =
        state->failed || !(state->plugin->status ? call_guarded(&call) : call.run(&call, &unused));
    return !state->failed;
}

static void clear(struct engine_state *state)
{
    size_t size = state->plugin->engine->state_size;
    memset(state->own, 0, size);
    memcpy((char *)state->own + size, &FENCE, sizeof FENCE);
    state->taken = 0;
    state->failed = false;
}

static bool run_key(const struct call *call, struct error *error)
{
    (void)error;
    call->state->plugin->engine->key(call->state->own, call->state->key);
    return true;
}

void engine_rekey(struct engine_state *state)
{
    clear(state);
    make((struct call){state, run_key, .slot = "key"});
}

void engine_key(struct engine_state *state, struct rng_key key)
{
    rng_hash(key, state->key_words / RNG_BLOCK, state->key);
    engine_rekey(state);
}

static bool run_seed(const struct call *call, struct error *error)
{
    (void)error;
    call->state->plugin->engine->seed(call->state->own, call->number);
    return true;
}

void engine_seed(struct engine_state *state, uint64_t seed)
{
    if (!state->plugin->engine->seed) {
        engine_key(state, (struct rng_key){.seed = seed});
        return;
    }
    clear(state);
    make((struct call){state, run_seed, "seed", .number = seed});
}

static void fill(void *data, size_t n, uint64_t *out)
{
    struct engine_state *state = data;
    const struct variate_engine_plugin *engine = state->plugin->engine;
    (engine->fill ? engine->fill : engine->repeat_next)(state->own, n, out);
    state->taken += n;
}

static bool run_outputs(const struct call *call, struct error *error)
{
    (void)error;
    fill(call->state, call->number, call->out);
    return true;
}

static bool run_digits(const struct call *call, struct error *error)
{
    struct rng_source source = {fill, call->state};
    return rng_pack_digits(&call->state->packing, source, call->number, call->out, error);
}

static bool run_words(const struct call *call, struct error *error)
{
    struct rng_source source = {fill, call->state};
    return rng_pack(&call->state->packing, source, call->number, call->out, error);
}

static const char *output_slot(const struct engine_state *state)
{
    return state->plugin->engine->fill ? "fill" : "next";
}

void engine_outputs(struct engine_state *state, size_t n, uint64_t *out)
{
    if (!make((struct call){state, run_outputs, output_slot(state), n, out}))
        memset(out, 0, n * sizeof *out);
}

void engine_digits(struct engine_state *state, size_t n, uint64_t *out)
{
    if (!make((struct call){state, run_digits, output_slot(state), n, out}))
        memset(out, 0, n * sizeof *out);
}

void engine_words(struct engine_state *state, size_t blocks, void *out)
{
    if (!make((struct call){state, run_words, output_slot(state), blocks, out}))
        rng_pack_stand_ins(blocks, out);
}
