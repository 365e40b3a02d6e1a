/* Full 64-bit words from a source whose outputs are uniform on any range.
 *
 * Each output gives a digit of `bits` bits, and a block of words is digits laid end to end. Where
 * the range is no power of two, the outputs that would bias a digit are dropped. Nothing is kept
 * between blocks, so the words do not depend on how many are asked for at once. */
#ifndef RNG_PACK_H
#define RNG_PACK_H

#include "rng/engine.h"

struct rng_packing {
    uint64_t min, max; /* of the outputs, inclusive */
    unsigned bits;
    uint64_t divisor; /* outputs for each value of a digit */
};

/* Needs min < max. */
struct rng_packing rng_packing_for(uint64_t min, uint64_t max);

struct rng_extremes {
    uint64_t least, most;
    size_t count;
};

#define RNG_NO_EXTREMES ((struct rng_extremes){.least = UINT64_MAX})
void rng_note_extremes(struct rng_extremes *seen, size_t n, const uint64_t *outputs);

/* Fails unless they lie within the range and near its ends. The message is as those below. */
bool rng_check_extremes(const struct rng_packing *packing, struct rng_extremes seen,
                        struct error *error);

struct rng_source {
    void (*fill)(void *data, size_t n, uint64_t *outputs);
    void *data;
};

/* Both fail on an output outside the range, or on a source that is stuck at outputs which are
 * dropped. The message completes "the engine ...". */
bool rng_pack_digits(const struct rng_packing *packing, struct rng_source source, size_t n,
                     uint64_t *digits, struct error *error);
/* Writes RNG_BLOCK words for each block. After a failure they are still all written, with stand-ins
 * on which no sampler hangs. */
bool rng_pack(const struct rng_packing *packing, struct rng_source source, size_t blocks, void *out,
              struct error *error);

/* For a source of unknown quality: mixes each word with its position, and moves that on. The map is
 * one to one, so sound words stay sound. Weak low bits, which packing may put at the top of a word,
 * and linear relations between words no longer reach a result. */
void rng_stir(uint64_t *position, size_t blocks, void *words);

/* rng_pack's stand-ins, for a source that has failed in some other way. */
void rng_pack_stand_ins(size_t blocks, void *out);

#endif
