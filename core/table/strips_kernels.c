#include "table/strips_kernels.h"

#include "simd/vector.h"

enum { GROUP = 64 }; /* values that share one word of miss bits */

VECTOR_INLINE vdouble place_vector(const struct strip *slots, const uint64_t *words)
{
    const double *rows[VECTOR_LANES];
    FOR_LANES (lane)
        rows[lane] = &slots[words[lane] % STRIP_SLOTS].start;
    vdouble columns[2];
    vector_load_pairs(rows, columns);
    vdouble fraction = (vdouble)(vword_load(words) >> 12 | (vword)vector_of(1)) - 1;
    return columns[0] + fraction * columns[1];
}

VECTOR_INLINE uint64_t place_group(const struct strip *slots, const uint64_t *words, double *x)
{
    uint64_t missed = 0;
    FOR_UNROLLED (size_t i = 0; i < GROUP; i += VECTOR_LANES) {
        vdouble values = place_vector(slots, words + i);
        vector_store(x + i, values);
        missed |= (uint64_t)mask_bits(vector_is_nan(values)) << i;
    }
    return missed;
}

/* Writes a few entries whether they are needed or not, since a branch on their number would be
 * mispredicted in most groups. */
VECTOR_INLINE size_t list_bits(uint64_t bits, size_t first, uint16_t *list)
{
    size_t count = 0;
    do {
        FOR_UNROLLED (int k = 0; k < 4; k++) {
            list[count] = (uint16_t)(first + (size_t)__builtin_ctzll(bits | SIGN_BIT));
            count += bits != 0;
            bits &= bits - 1;
        }
    } while (bits);
    return count;
}

static size_t place(const struct strip *slots, size_t n, const uint64_t *words, double *x,
                    uint16_t *misses)
{
    size_t count = 0;
    size_t i = 0;
    for (; i + GROUP <= n; i += GROUP)
        count += list_bits(place_group(slots, words + i, x + i), i, misses + count);
    for (; i < n; i++) {
        const struct strip *strip = &slots[words[i] % STRIP_SLOTS];
        x[i] = strip->start + (double)(int64_t)(words[i] >> 12) * 0x1p-52 * strip->width;
        misses[count] = (uint16_t)i;
        count += isnan(x[i]) != 0;
    }
    return count;
}

const struct strips_kernels SIMD_TABLE(strips_kernels) = {.place = place};
