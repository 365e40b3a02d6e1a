/* How a run shares out the one sequence of a linear congruential generator. */
#ifndef RNG_LCG_H
#define RNG_LCG_H

#include "rng/engine.h"
#include "rng/modular.h"

/* After each block of words a stream skips from 1 to LCG_GAPS outputs, at random. */
enum { LCG_GAP_BITS = 3, LCG_GAPS = 1 << LCG_GAP_BITS };

/* One affine map, with what makes it quick. */
struct lcg_step {
    struct affine map;
    uint64_t ratio; /* floor(2^32 a / m), for a modulus below 2^32 */
};

struct lcg_plan {
    struct lcg_step step;
    wide modulus;
    unsigned lead;  /* bits of a word that come from its first output */
    unsigned bits;  /* taken from the top of each later one: half, since low bits are poor */
    unsigned parts; /* outputs in a word */
    struct affine word_step;
    struct lcg_step block_steps[LCG_GAPS]; /* over a block, and each gap after it */

    wide period;
    bool poor;
    uint64_t origin;         /* where stream 0 starts */
    wide spacing;            /* from the start of a stream to that of the next */
    struct affine leaps[64]; /* over 1, 2, 4, ... streams */
};

wide lcg_modulus(const struct rng_settings *settings);
bool lcg_check(const struct rng_settings *settings, struct error *error);
unsigned lcg_poor_dimension(const struct rng_settings *settings);
void lcg_explain(const struct rng_settings *settings, struct error *error);

/* Returns a struct lcg_plan. */
const void *lcg_prepare(const struct rng_settings *settings, struct arena *arena,
                        struct error *error);

uint64_t lcg_stream_start(struct rng_key key);

/* How many outputs a stream may take before it runs into another. */
wide lcg_stream_room(struct rng_key key);

/* spectral.c */

/* The least number of successive outputs, from 2 to 8, that lie on far fewer planes than they
 * could; 0 if there is none. */
unsigned spectral_poor_dimension(uint64_t a, wide m);

#endif
