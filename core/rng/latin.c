#include "rng/latin.h"

#include "base/whole.h"
#include "rng/engine.h"
#include "rng/latin_kernels.h"

struct latin latin_of(uint64_t length, uint64_t seed)
{
    uint64_t words[RNG_BLOCK];
    /* No stream and no Sobol dimension has this key. */
    rng_hash((struct rng_key){.seed = seed, .variable = UINT64_C(1) << 63}, 1, words);
    return (struct latin){length, words[0]};
}

static void spread_key(uint64_t key, size_t count, uint64_t *words)
{
    for (size_t i = 0; i < count; i++)
        words[i] = rng_splitmix(key, i);
}

static struct latin_batch batch_of(uint64_t key, uint64_t start, uint64_t size)
{
    struct latin_batch batch = {.start = start, .size = size};
    spread_key(key, SOBOL_SCRAMBLING_WORDS, batch.placing);
    spread_key(rng_splitmix(key, SOBOL_SCRAMBLING_WORDS + start), LATIN_SHUFFLING_WORDS,
               batch.shuffling);
    return batch;
}

/* A hypercube with no end grows by batches. Each doubles it, and takes the halves of the strata
 * that are still empty in an order of its own (Qian 2009). */
void latin_fill(const struct latin *latin, struct point_block block, size_t dimension, double *out)
{
    const struct latin_kernels *kernels = SIMD_PICK(latin_kernels);
    uint64_t key = rng_splitmix(rng_splitmix(latin->key, dimension), block.replicate);
    if (latin->length > 0) {
        struct latin_batch whole = batch_of(key, 0, latin->length);
        kernels->fill_whole(&whole, block.first, block.n, out);
        return;
    }
    for (size_t done = 0, n; done < block.n; done += n) {
        uint64_t point = block.first + done;
        uint64_t start = point > 0 ? UINT64_C(1) << (63 - __builtin_clzll(point)) : 0;
        struct latin_batch batch = batch_of(key, start, whole_max(start, 1));
        n = whole_min(block.n - done, batch.size);
        kernels->fill_nested(&batch, point - start, n, out + done);
    }
}
