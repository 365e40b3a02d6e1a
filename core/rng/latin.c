#include "rng/latin.h"

#include "base/whole.h"
#include "rng/engine.h"
#include "rng/latin_kernels.h"

struct latin latin_of(uint64_t unit, uint64_t seed)
{
    uint64_t words[RNG_BLOCK];
    /* No stream and no Sobol dimension has this key. */
    rng_hash((struct rng_key){.seed = seed, .variable = UINT64_C(1) << 63}, 1, words);
    return (struct latin){unit, words[0]};
}

static void spread_key(uint64_t key, size_t count, uint64_t *words)
{
    for (size_t i = 0; i < count; i++)
        words[i] = rng_splitmix(key, i);
}

static struct latin_batch batch_of(uint64_t key, uint64_t unit, uint64_t before)
{
    struct latin_batch batch = {.cells = unit, .before = before, .each = whole_max(before, 1)};
    spread_key(key, LATIN_PLACING_WORDS, batch.placing);
    spread_key(rng_splitmix(key, LATIN_PLACING_WORDS + before), LATIN_SHUFFLING_WORDS,
               batch.shuffling);
    return batch;
}

/* A hypercube grows by batches. Each doubles it, and takes the halves of the strata that are still
 * empty in an order of its own (Qian 2009). */
void latin_fill(const struct latin *latin, struct point_block block, size_t dimension, double *out)
{
    uint64_t key = rng_splitmix(rng_splitmix(latin->key, dimension), block.replicate);
    for (size_t done = 0, n; done < block.n; done += n) {
        uint64_t point = block.first + done;
        uint64_t units = point / latin->unit;
        uint64_t before = units > 0 ? UINT64_C(1) << (63 - __builtin_clzll(units)) : 0;
        struct latin_batch batch = batch_of(key, latin->unit, before);
        uint64_t first = point - before * batch.cells;
        n = whole_min(block.n - done, batch.each * batch.cells - first);
        SIMD_PICK(latin_kernels)->fill(&batch, first, n, out + done);
    }
}
