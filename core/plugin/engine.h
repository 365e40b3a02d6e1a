/* Engines that come from plugins. */
#ifndef PLUGIN_ENGINE_H
#define PLUGIN_ENGINE_H

#include "plugin/load.h"
#include "rng/pack.h"

#include <variate/engine.h>

/* -- engine_find.c -- */

enum engine_use {
    ENGINE_FOR_STREAMS, /* a user's engine is vetted first */
    ENGINE_AS_IT_IS,    /* to look at its outputs */
};

/* Finds a built-in engine or a plugin's, in any letter case. It lasts as long as the arena and the
 * registry. */
const struct rng_engine *engine_find(struct plugin_registry *registry, const char *name,
                                     enum engine_use use, struct arena *arena, struct error *error);

/* The same for streams, with a registry that other threads may be reading, or NULL. */
const struct rng_engine *engine_find_shared(const struct plugin_registry *registry,
                                            const char *name, struct arena *arena,
                                            struct error *error);

/* -- engine.c -- */

/* Takes over a library's declaration of an engine, and refuses one that breaks the rules. */
bool engine_read(const struct variate_engine_plugin *exported, struct plugin *plugin,
                 struct arena *arena, struct error *error);

/* As a row of the table of engines. `key_bits` of its key are known to matter. */
const struct rng_engine *engine_adapt(const struct plugin *plugin, unsigned key_bits,
                                      struct arena *arena, struct error *error);

/* -- engine_call.c -- */

/* One state of an engine. After a call has failed, later ones do nothing, until it is keyed. */
struct engine_state {
    const struct plugin *plugin;
    struct rng_packing packing;
    uint64_t taken; /* outputs, since it was keyed */
    bool failed;
    void *own; /* the plugin's */
    size_t key_words;
    uint64_t *key;
};

/* The bytes that engine_state_place needs, aligned as an arena aligns them. */
size_t engine_state_size(const struct plugin *plugin);
struct engine_state *engine_state_place(const struct plugin *plugin, void *memory);
struct engine_state *engine_state_new(const struct plugin *plugin, struct arena *arena,
                                      struct error *error);

/* A failure of these is kept as the plugin's crash, and fails the task under way. */
void engine_key(struct engine_state *state, struct rng_key key);
void engine_rekey(struct engine_state *state); /* by state->key as it stands */
void engine_seed(struct engine_state *state, uint64_t seed);
void engine_outputs(struct engine_state *state, size_t n, uint64_t *out);
void engine_digits(struct engine_state *state, size_t n, uint64_t *out);
void engine_words(struct engine_state *state, size_t blocks, void *out);

/* -- engine_vet.c: the tests that take a millisecond or so. A message completes "the engine ...",
 * and means nothing if the plugin has crashed. -- */

enum {
    ENGINE_LEAST_BITS = 24,  /* of a period or a key, for any use */
    ENGINE_AMPLE_BITS = 128, /* of a key, for any run */
};

/* The second state is for the test's own use. */
bool engine_vet_repeatability(struct engine_state *state, struct engine_state *other,
                              struct error *error);
bool engine_vet_splitting(struct engine_state *state, struct error *error);

/* How many bits of the key each have an effect of their own, up to ENGINE_AMPLE_BITS. */
unsigned engine_count_key_bits(struct engine_state *state);

/* On the start of each of so many streams, a multiple of 64. Each fails a sound engine with a
 * chance below 1e-9. */
bool engine_vet_range(struct engine_state *state, size_t streams, struct error *error);
bool engine_vet_bits(struct engine_state *state, size_t streams, struct error *error);

/* All of those, before a run. Its message is whole. */
bool engine_vet(const struct plugin *plugin, unsigned *key_bits, struct error *error);

#endif
