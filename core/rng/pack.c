#include "rng/pack.h"

#include "base/whole.h"
#include "rng/modular.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

enum {
    WIDEST_GAP = 22, /* in mean gaps between outputs: each end has a wider one with chance e^-22 */
    BLOCK_BITS = 64 * RNG_BLOCK,
    MOST_DROPPED = 128, /* in a row; a sound source drops fewer than half of its outputs */
};

/* Narrower digits drop fewer outputs. This takes the width that yields the most bits. */
struct rng_packing rng_packing_for(uint64_t min, uint64_t max)
{
    struct rng_packing best = {.min = min, .max = max};
    wide count = (wide)(max - min) + 1;
    wide best_yield = 0;
    for (unsigned bits = 1; count >> bits > 0; bits++) {
        wide yield = (count >> bits << bits) * bits;
        if (yield > best_yield) {
            best_yield = yield;
            best.bits = bits;
            best.divisor = (uint64_t)(count >> bits);
        }
    }
    return best;
}

void rng_note_extremes(struct rng_extremes *seen, size_t n, const uint64_t *outputs)
{
    for (size_t i = 0; i < n; i++) {
        seen->least = outputs[i] < seen->least ? outputs[i] : seen->least;
        seen->most = outputs[i] > seen->most ? outputs[i] : seen->most;
    }
    seen->count += n;
}

bool rng_check_extremes(const struct rng_packing *packing, struct rng_extremes seen,
                        struct error *error)
{
    uint64_t min = packing->min;
    uint64_t max = packing->max;
    double widest = ((double)(max - min) + 1) * WIDEST_GAP / (double)seen.count;
    return (seen.least >= min && seen.most <= max && (double)(seen.least - min) <= widest &&
            (double)(max - seen.most) <= widest) ||
           error_run(error, NOWHERE,
                     "gives outputs from %" PRIu64 " to %" PRIu64 ", but declares %" PRIu64
                     " to %" PRIu64 "; correct .min and .max",
                     seen.least, seen.most, min, max);
}

static bool refuse_output(const struct rng_packing *packing, const uint64_t *offsets,
                          struct error *error)
{
    while (*offsets <= packing->max - packing->min)
        offsets++;
    return error_run(error, NOWHERE,
                     "gave %" PRIu64 ", outside its range of %" PRIu64 " to %" PRIu64
                     "; declare its true min and max",
                     *offsets + packing->min, packing->min, packing->max);
}

static bool take_whole_range(const struct rng_packing *packing, struct rng_source source, size_t n,
                             uint64_t *digits, struct error *error)
{
    uint64_t min = packing->min;
    uint64_t seen = 0;
    source.fill(source.data, n, digits);
    for (size_t i = 0; i < n; i++) {
        digits[i] -= min;
        seen |= digits[i];
    }
    return seen <= packing->max - min || refuse_output(packing, digits, error);
}

static bool take_by_rejection(const struct rng_packing *packing, struct rng_source source, size_t n,
                              uint64_t *digits, struct error *error)
{
    size_t dropped = 0;
    size_t kept = 0;
    do {
        source.fill(source.data, n - kept, digits + kept);
        for (size_t i = kept; i < n; i++) {
            uint64_t offset = digits[i] - packing->min;
            if (offset > packing->max - packing->min)
                return refuse_output(packing, &offset, error);
            digits[kept] = offset / packing->divisor;
            bool fits = digits[kept] >> packing->bits == 0;
            kept += fits;
            dropped = fits ? 0 : dropped + 1;
            if (dropped == MOST_DROPPED)
                return error_run(error, NOWHERE, "is stuck at the top of its range");
        }
    } while (kept < n);
    return true;
}

bool rng_pack_digits(const struct rng_packing *packing, struct rng_source source, size_t n,
                     uint64_t *digits, struct error *error)
{
    return modular_is_binary((wide)(packing->max - packing->min) + 1)
               ? take_whole_range(packing, source, n, digits, error)
               : take_by_rejection(packing, source, n, digits, error);
}

/* From the low end of the first word. What the last digit has to spare is lost. */
__attribute__((always_inline)) static inline void join(unsigned bits, const uint64_t *digits,
                                                       char *block)
{
#pragma GCC unroll 16
    for (unsigned i = 0; i < RNG_BLOCK; i++) {
        const uint64_t *digit = digits + 64 * i / bits;
        unsigned used = 64 * i % bits;
        uint64_t word = *digit >> used;
#pragma GCC unroll 4
        for (unsigned filled = bits - used; filled < 64; filled += bits)
            word |= *++digit << filled;
        memcpy(block + i * sizeof word, &word, sizeof word);
    }
}

/* With a constant width, every shift is known when compiling. */
static void join_block(unsigned bits, const uint64_t *digits, char *block)
{
    if (bits == 24)
        join(24, digits, block);
    else if (bits == 32)
        join(32, digits, block);
    else if (bits == 48)
        join(48, digits, block);
    else
        join(bits, digits, block);
}

bool rng_pack(const struct rng_packing *packing, struct rng_source source, size_t blocks, void *out,
              struct error *error)
{
    if (packing->bits == 64) {
        source.fill(source.data, blocks * RNG_BLOCK, out);
        return true;
    }
    uint64_t digits[BLOCK_BITS];
    size_t each = (BLOCK_BITS + packing->bits - 1) / packing->bits;
    for (size_t done = 0; done < blocks;) {
        size_t count = whole_min(blocks - done, COUNT_OF(digits) / each);
        if (!rng_pack_digits(packing, source, count * each, digits, error)) {
            rng_pack_stand_ins(blocks, out);
            return false;
        }
        for (size_t i = 0; i < count; i++, done++)
            join_block(packing->bits, digits + i * each, (char *)out + done * (BLOCK_BITS / 8));
    }
    return true;
}

void rng_stir(uint64_t *position, size_t blocks, void *words)
{
    uint64_t first = *position;
    for (size_t i = 0; i < blocks * RNG_BLOCK; i++) {
        uint64_t word;
        memcpy(&word, (char *)words + i * sizeof word, sizeof word);
        word = rng_splitmix(word, first + i);
        memcpy((char *)words + i * sizeof word, &word, sizeof word);
    }
    *position = first + blocks * RNG_BLOCK;
}

/* They differ from call to call, so that a loop which rejects them comes to an end. */
void rng_pack_stand_ins(size_t blocks, void *out)
{
    static atomic_uint_fast64_t calls;
    rng_hash((struct rng_key){.chunk = calls++}, blocks, out);
}
