/* Random engines, and the keyed streams that a run draws from. */
#ifndef RNG_RNG_H
#define RNG_RNG_H

#include "base/arena.h"

struct rng_engine;

/* A built-in engine, in any letter case. plugin/engine.h finds those of plugins too. */
const struct rng_engine *rng_engine_find(const char *name, struct error *error);
/* For listing; NULL past the last. The first is the default. */
const struct rng_engine *rng_engine_at(size_t index);
const char *rng_engine_name(const struct rng_engine *engine);
const char *rng_engine_help(const struct rng_engine *engine);

struct rng_settings {
    const struct rng_engine *engine;
    uint64_t seed;
    uint64_t a, c, m; /* lcg only; m = 0 stands for 2^64 */
};

/* The default engine and LCG parameters, with seed 0. */
struct rng_settings rng_defaults(void);
/* Refuses LCG parameters, or a seed for them, that give no usable sequence. */
bool rng_check(const struct rng_settings *settings, struct error *error);
/* A seed below 2^53 from the system. */
bool rng_fresh_seed(uint64_t *seed, struct error *error);

/* All the streams of one run, const and shared by threads. Each chunk has `variables` streams.
 * Count chunks from 0 without gaps: an LCG's period is shared among all up to the highest. */
struct rng_family;
const struct rng_family *rng_family_new(const struct rng_settings *settings, uint64_t variables,
                                        struct arena *arena, struct error *error);

/* Belongs to one thread. Key it before the first draw. */
struct rng_stream;
struct rng_stream *rng_stream_new(const struct rng_family *family, struct arena *arena,
                                  struct error *error);
void rng_stream_key(struct rng_stream *stream, uint64_t variable, uint64_t chunk);

/* A stream outside any run: the one variable of a family of its own, keyed to this chunk. */
struct rng_stream *rng_stream_single(struct rng_settings settings, uint64_t chunk,
                                     struct arena *arena, struct error *error);

/* Whether, since it was keyed, the stream gave numbers that another stream gives too, or that it
 * gave before. A plugin's is exhausted once that is a risk, and a poor LCG's at once. */
bool rng_stream_exhausted(const struct rng_stream *stream);

/* Why a stream with these settings is exhausted, and the mend. NULL only with an error. */
const char *rng_explain_exhaustion(const struct rng_settings *settings, struct arena *arena,
                                   struct error *error);

/* What a stream gives depends on its key and on the sequence of calls alone. Any n will do. */
void rng_words(struct rng_stream *stream, size_t n, uint64_t *out);
void rng_uniform(struct rng_stream *stream, size_t n, double *out); /* never 0 or 1 */
void rng_normal(struct rng_stream *stream, size_t n, double *out);
void rng_exponential(struct rng_stream *stream, size_t n, double *out);

#endif
