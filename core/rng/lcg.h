/* How a run shares out the one sequence of a linear congruential generator. */
#ifndef RNG_LCG_H
#define RNG_LCG_H

#include "rng/engine.h"
#include "rng/modular.h"

struct lcg_plan {
    struct affine step;
    wide modulus;
    unsigned bits;  /* taken from the top of each output: half of them, since low bits are poor */
    unsigned parts; /* outputs in a word */
    struct affine word_step, block_step;

    wide period;
    bool degenerate;
    uint64_t origin;         /* where stream 0 starts */
    wide spacing;            /* from the start of a stream to that of the next */
    struct affine leaps[64]; /* over 1, 2, 4, ... streams */
};

wide lcg_modulus(const struct rng_settings *settings);
bool lcg_check(const struct rng_settings *settings, struct error *error);

/* Returns a struct lcg_plan. */
const void *lcg_prepare(const struct rng_settings *settings, struct arena *arena,
                        struct error *error);

uint64_t lcg_stream_start(struct rng_key key);

/* How many outputs a stream may take before it runs into another. */
wide lcg_stream_room(struct rng_key key);

#endif
