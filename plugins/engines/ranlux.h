/* RANLUX (Lüscher 1994): subtract with borrow, x[n] = x[n-10] - x[n-24] - borrow mod 2^24, of which
 * a few outputs are used and many are skipped. With lags 5 and 12 on 48 bits it is the same
 * sequence of bits.
 *
 * That sequence is the expansion in base 2 of -z / m, from its low end, for the prime
 * m = 2^576 - 2^240 + 1 and a state z below it (Tezuka, L'Ecuyer and Couture 1993). So to skip k
 * bits is to multiply z by 2^-k mod m, at one cost for any k (Sibidanov 2017).
 *
 * The file that includes this defines BITS, the width of an output, and uses the first USED of
 * every STRIDE outputs. */
#include <variate/engine.h>

#include <string.h>

enum { LIMBS = 9, DIGITS = 64 * LIMBS / BITS };

#define LARGEST ((UINT64_C(1) << BITS) - 1)
/* A step of 24 bits has order (m - 1) / 48. */
#define PERIOD_BITS 570
#define UNROLLED _Pragma("GCC unroll 24")

__extension__ typedef unsigned __int128 wide;
__extension__ typedef __int128 signed_wide;

/* Below m, from its low end. */
struct residue {
    uint64_t limb[LIMBS];
};

/* A factor times each limb's weight, mod m. A product is then a sum that is hardly longer than m.
 */
struct factor {
    struct residue times[LIMBS];
};

/* Adds (2^240 - 1) high, which is what 2^576 high is mod m. Returns the carry. */
static inline bool add_folded(struct residue *z, wide high)
{
    const uint64_t plus[LIMBS] = {
        [3] = (uint64_t)high << 48, (uint64_t)(high >> 16), (uint64_t)(high >> 80)};
    const uint64_t minus[LIMBS] = {(uint64_t)high, (uint64_t)(high >> 64)};
    signed_wide sum = 0;
    UNROLLED for (int i = 0; i < LIMBS; i++)
    {
        sum += (signed_wide)z->limb[i] + plus[i] - minus[i];
        z->limb[i] = (uint64_t)sum;
        sum >>= 64;
    }
    return sum != 0;
}

/* z + 2^576 high mod m, for any z of 576 bits. One fold leaves less than 2 m. */
static inline struct residue reduce(struct residue z, wide high)
{
    bool carried = add_folded(&z, high);
    if (__builtin_expect(!carried && z.limb[LIMBS - 1] != UINT64_MAX, 1))
        return z;
    struct residue less_m = z;
    return add_folded(&less_m, 1) || carried ? less_m : z;
}

static struct factor factor_of(struct residue z)
{
    struct factor factor = {{z}};
    for (int i = 1; i < LIMBS; i++) {
        const uint64_t *last = factor.times[i - 1].limb;
        struct residue shifted = {{0}};
        memcpy(shifted.limb + 1, last, (LIMBS - 1) * sizeof *last);
        factor.times[i] = reduce(shifted, last[LIMBS - 1]);
    }
    return factor;
}

static void multiply(struct residue *z, const struct factor *factor)
{
    struct residue product;
    wide sum = 0;
    UNROLLED for (int j = 0; j < LIMBS; j++)
    {
        uint64_t carries = 0;
        UNROLLED for (int i = 0; i < LIMBS; i++) carries +=
            __builtin_add_overflow(sum, (wide)z->limb[i] * factor->times[i].limb[j], &sum);
        product.limb[j] = (uint64_t)sum;
        sum = sum >> 64 | (wide)carries << 64;
    }
    *z = reduce(product, sum);
}

static struct residue power(struct residue base, uint64_t exponent)
{
    struct residue result = {{1}};
    for (; exponent > 0; exponent /= 2) {
        struct factor factor = factor_of(base);
        if (exponent % 2)
            multiply(&result, &factor);
        multiply(&base, &factor);
    }
    return result;
}

/* What skips so many outputs. */
static struct residue leap(uint64_t outputs)
{
    const uint64_t ones = UINT64_MAX;
    struct residue half = {
        {1, 0, 0, ones << 47, ones, ones, ones, ones, ones >> 1}}; /* (m + 1) / 2 */
    return power(half, BITS * outputs);
}

static struct factor stride;

__attribute__((constructor)) static void find_stride(void)
{
    stride = factor_of(leap(STRIDE));
}

/* Bits from `first` to 63 after it, with zeros beyond either end. */
static inline uint64_t bits_at(const struct residue *z, int first)
{
    int i = (first + 64 * LIMBS) / 64 - LIMBS;
    int shift = first - 64 * i;
    uint64_t low = i >= 0 && i < LIMBS ? z->limb[i] : 0;
    uint64_t high = i + 1 >= 0 && i + 1 < LIMBS ? z->limb[i + 1] : 0;
    return shift ? low >> shift | high << (64 - shift) : low;
}

/* Writes USED outputs and skips the rest. Mod 2^576, 1 / m is 1 + 2^240 + 2^480. */
static inline void run_stride(struct residue *z, uint64_t *out)
{
    struct residue next;
    signed_wide sum = 0;
    UNROLLED for (int i = 0; i < LIMBS; i++)
    {
        sum -= (signed_wide)z->limb[i] + bits_at(z, 64 * i - 240) + bits_at(z, 64 * i - 480);
        next.limb[i] = (uint64_t)sum;
        sum >>= 64;
    }
    UNROLLED for (int i = 0; i < USED; i++) out[i] = bits_at(&next, BITS * i) & LARGEST;
    multiply(z, &stride);
}

struct ranlux {
    struct residue z;
    size_t left; /* at the end of `spare` */
    uint64_t spare[USED];
};

static void fill(void *state, size_t n, uint64_t *out)
{
    struct ranlux *self = state;
    for (size_t done = 0; done < n;) {
        if (self->left > 0) {
            out[done++] = self->spare[USED - self->left--];
        } else {
            bool whole = n - done >= USED;
            run_stride(&self->z, whole ? out + done : self->spare);
            done += whole ? USED : 0;
            self->left = whole ? 0 : USED;
        }
    }
}

/* Every state but 0 is on a cycle of full length. */
static void key(void *state, const uint64_t *words)
{
    struct residue z;
    memcpy(z.limb, words, sizeof z.limb);
    z.limb[LIMBS - 1] |= 1;
    ((struct ranlux *)state)->z = reduce(z, 0);
}

/* The state that follows these outputs, oldest first, and this borrow: x - (x >> 336) + borrow. */
static inline struct residue state_after(const uint64_t outputs[DIGITS], bool borrow)
{
    struct residue x = {{0}};
    for (int bit = 0; bit < 64 * LIMBS; bit++)
        x.limb[bit / 64] |= (outputs[bit / BITS] >> bit % BITS & 1) << bit % 64;
    struct residue z;
    signed_wide sum = borrow;
    for (int i = 0; i < LIMBS; i++) {
        sum += (signed_wide)x.limb[i] - bits_at(&x, 64 * i + 336);
        z.limb[i] = (uint64_t)sum;
        sum >>= 64;
    }
    return reduce(z, 0);
}

/* The generator of L'Ecuyer's by which James (1994) and C++ fill the first outputs. */
static inline uint64_t next_seed(uint64_t *seed)
{
    enum { MULTIPLIER = 40014, MODULUS = 2147483563 };
    uint64_t last = *seed % MODULUS;
    return *seed = (last ? last : 1) * MULTIPLIER % MODULUS;
}

#define RANLUX_SLOTS                                                                               \
    .period_bits = PERIOD_BITS, .state_size = sizeof(struct ranlux), .max = LARGEST, .key = key,   \
    .fill = fill, .seed = seed
