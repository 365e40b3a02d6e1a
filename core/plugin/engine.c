/* A plugin's engine as one more row of the table of engines.
 *
 * Its streams start at independent random places. Of n streams, each of l outputs on a cycle of p,
 * some two overlap with a chance of at most n^2 l / p (Vigna 2020), and if only k bits of a key
 * matter, some two are the same with a chance of at most n^2 / 2^(k + 1). A stream is exhausted
 * once those add up to RISK. */
#include "plugin/engine.h"

#include "plugin/guard/status.h"
#include "plugin/parameters.h"

#include <string.h>

static const double RISK = 1e-3;

static bool is_name(const char *text)
{
    char plain[SUGGEST_LONGEST + 1] = "";
    if (!text || strlen(text) > SUGGEST_LONGEST)
        return false;
    for (size_t i = 0; text[i]; i++)
        plain[i] = (char)(i > 0 && text[i] == '+' ? '_' : text[i]);
    return plugin_is_name(plain);
}

static const char *flaw_of(const struct variate_engine_plugin *engine)
{
    struct error unused;
    if (engine->abi == 0 || !engine->repeat_next)
        return "its declaration was not made by VARIATE_ENGINE";
    if (!is_name(engine->name))
        return "an engine needs a .name of letters, digits, _ and + that starts with a letter";
    if (rng_engine_find(engine->name, &unused))
        return "a built-in engine has its name; pick another";
    if (!engine->key || !engine->next == !engine->fill)
        return "an engine needs .key, and one of .next and .fill";
    if (engine->state_size == 0 || engine->state_size > VARIATE_LARGEST_STATE)
        return "an engine needs a .state_size, of at most 65536 bytes";
    if (engine->min >= engine->max)
        return "an engine needs .max, its largest output, which is above .min";
    if (engine->period_bits < ENGINE_LEAST_BITS)
        return "an engine needs .period_bits, the log to base 2 of its period, of at least 24";
    if (engine->period_bits > 8 * engine->state_size)
        return "its .period_bits is more than the bits in its .state_size";
    return NULL;
}

bool engine_read(const struct variate_engine_plugin *exported, struct plugin *plugin,
                 struct arena *arena, struct error *error)
{
    if (exported->abi > VARIATE_ENGINE_ABI || exported->size > sizeof *exported)
        return error_input(error, NOWHERE,
                           "it is for a newer Variate (engine ABI %u, and this one has %d); "
                           "upgrade Variate, or %s",
                           exported->abi, VARIATE_ENGINE_ABI, PLUGIN_REBUILD);
    struct variate_engine_plugin *engine = ARENA_NEW(arena, struct variate_engine_plugin, 1, error);
    if (!engine)
        return false;
    memcpy(engine, exported, exported->size);
    const char *flaw = flaw_of(engine);
    if (flaw)
        return error_input(error, NOWHERE, "%s", flaw);
    plugin->engine = engine;
    plugin->declared =
        (struct variate_plugin){.name = engine->name, .help = engine->help, .kind = PLUGIN_ENGINE};
    return true;
}

struct adapter {
    struct rng_engine row;
    const struct plugin *plugin;
    unsigned key_bits;
};

/* The engine's state follows, on the next cache line. */
struct stream_state {
    _Alignas(64) double room; /* how many outputs it may take */
    uint64_t position;        /* for rng_stir */
};

static const struct adapter *adapter_of(const struct rng_settings *settings)
{
    return (const struct adapter *)settings->engine;
}

static struct engine_state *inner(const void *state)
{
    return (struct engine_state *)((const struct stream_state *)state + 1);
}

/* As for an LCG, a stream that later chunks would crowd is caught in those chunks. */
static double room_for(const struct adapter *adapter, struct rng_key key)
{
    double streams = ((double)key.chunk + 2) * (double)key.family->variables;
    double same_key =
        adapter->key_bits < ENGINE_AMPLE_BITS ? ldexp(0.5, -(int)adapter->key_bits) : 0;
    return ldexp(RISK / (streams * streams) - same_key, (int)adapter->plugin->engine->period_bits);
}

static void key(void *state, struct rng_key name)
{
    const struct adapter *adapter = adapter_of(&name.family->settings);
    *(struct stream_state *)state = (struct stream_state){
        room_for(adapter, name), rng_splitmix(rng_splitmix(name.seed, name.variable), name.chunk)};
    engine_key(engine_state_place(adapter->plugin, inner(state)), name);
}

static void words(void *state, size_t blocks, void *out)
{
    engine_words(inner(state), blocks, out);
    if (!inner(state)->plugin->bundled)
        rng_stir(&((struct stream_state *)state)->position, blocks, out);
}

static void seed(void *state, const struct rng_settings *settings)
{
    ((struct stream_state *)state)->room = INFINITY;
    engine_seed(engine_state_place(adapter_of(settings)->plugin, inner(state)), settings->seed);
}

static size_t outputs(void *state, uint64_t out[RNG_MOST_OUTPUTS])
{
    engine_outputs(inner(state), RNG_MOST_OUTPUTS, out);
    return RNG_MOST_OUTPUTS;
}

static bool exhausted(const void *state)
{
    return inner(state)->failed ||
           (double)inner(state)->taken > ((const struct stream_state *)state)->room;
}

static void explain(const struct rng_settings *settings, struct error *error)
{
    const struct adapter *adapter = adapter_of(settings);
    const struct plugin *plugin = adapter->plugin;
    if (plugin->status && plugin->status->crashed)
        *error = plugin->status->crash;
    else if (adapter->key_bits < ENGINE_AMPLE_BITS &&
             2 * adapter->key_bits <= plugin->engine->period_bits)
        error_run(error, NOWHERE,
                  "the engine uses only %u bits of its key, so two of this many streams may be the "
                  "same; fill its whole state in .key, or draw fewer samples",
                  adapter->key_bits);
    else
        error_run(error, NOWHERE,
                  "the engine's period of 2^%u is too short to keep its streams apart; draw fewer "
                  "samples, or use another engine",
                  plugin->engine->period_bits);
}

const struct rng_engine *engine_adapt(const struct plugin *plugin, unsigned key_bits,
                                      struct arena *arena, struct error *error)
{
    struct adapter adapter = {
        .row = {.name = plugin->engine->name,
                .help = plugin->engine->help,
                .state_size = sizeof(struct stream_state) + engine_state_size(plugin),
                .key = key,
                .words = words,
                .seed = seed,
                .outputs = outputs,
                .output_bytes = plugin->engine->max <= UINT32_MAX ? 4 : 8,
                .exhausted = exhausted,
                .explain = explain},
        .plugin = plugin,
        .key_bits = key_bits,
    };
    return arena_copy(arena, &adapter, 1, sizeof adapter, error);
}
