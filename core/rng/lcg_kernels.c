/* The linear congruential generator x = (a x + c) mod m. A word is put together from successive
 * outputs: up to 32 bits of the first, then the high halves of others. Each lane makes one word of
 * a block.
 *
 * The words of one draw lie a tile's length apart, and outputs 2^k apart come from the multiplier
 * a^(2^k), which is very poor when m is a power of two. Gaps of irregular length between the blocks
 * leave no fixed distance between the words of a draw, whatever takes them. */
#include "rng/lcg.h"
#include "simd/vector.h"

struct gaps {
    uint64_t state;
    uint64_t picked; /* the sum of their lengths, each less 1 */
};

struct lcg {
    uint64_t x[RNG_BLOCK]; /* the first output in each of the next words */
    struct rng_key key;
    uint64_t blocks; /* given since it was keyed */
    struct gaps gaps;
    struct rng_settings published;
};

enum modulus_kind { BINARY, NARROW, WIDE };

/* The step from this block to the next. The gaps come from a generator of their own. */
VECTOR_INLINE struct lcg_step next_block(const struct lcg_plan *plan, struct gaps *gaps)
{
    gaps->state *= UINT64_C(6364136223846793005);
    uint64_t pick = gaps->state >> (64 - LCG_GAP_BITS);
    gaps->picked += pick;
    return plan->block_steps[pick];
}

VECTOR_INLINE vword subtract_if_reached(vword x, uint64_t m)
{
    return x - (m & (vword)((vmask)x > (int64_t)(m - 1)));
}

VECTOR_INLINE vword advance(struct lcg_step step, vword x, uint64_t m, enum modulus_kind kind)
{
    if (kind == BINARY)
        return (x * step.map.a + step.map.c) & (m - 1);
    if (kind == NARROW) {
        /* Shoup's multiplication: the quotient is at most 1 too small. */
        vword quotient = vword_multiply_halves(x, vword_of(step.ratio)) >> 32;
        x = vword_multiply_halves(x, vword_of(step.map.a)) -
            vword_multiply_halves(quotient, vword_of(m));
        return subtract_if_reached(subtract_if_reached(x + step.map.c, m), m);
    }
    FOR_LANES (lane)
        x[lane] = modular_apply(step.map, x[lane], m);
    return x;
}

/* x / m as a 64-bit fraction, good to 32 bits. `scale` is 2^64 / m, rounded up. */
VECTOR_INLINE vword fraction(vword x, wide m, uint64_t scale, enum modulus_kind kind)
{
    if (kind == BINARY)
        return x << __builtin_ctzll(scale);
    if (kind == NARROW)
        return x * scale;
    FOR_LANES (lane)
        x[lane] = (uint64_t)(((wide)x[lane] << 64) / m);
    return x;
}

/* Multiplies 32 bits by the golden section. */
VECTOR_INLINE vword hash(vword x)
{
    return vword_multiply_halves(x, vword_of(0x9E3779B9));
}

/* The top of a word is a one-to-one function of one output. Two halves would leave holes near 0,
 * where a small multiplier makes the second small too. Some laws use each bit of a word alone, so
 * the output's poor low bits are masked by a hash of its high half. */
VECTOR_INLINE vword lead_of(vword share, unsigned bits, unsigned lead)
{
    return (share ^ hash(share >> (64 - bits)) << 32 >> bits) & UINT64_MAX << (64 - lead);
}

/* A ziggurat takes its layer from a word's low bits and its place from the top. Under a multiplier
 * such as 2^15 - 2^10 the two would go together, so the rest is masked by a hash of the top. */
VECTOR_INLINE vword mask_after(vword top, unsigned lead)
{
    return hash(top >> 32) >> 20 & UINT64_MAX >> lead;
}

VECTOR_INLINE void generate(struct lcg *state, size_t blocks, uint64_t *out, enum modulus_kind kind)
{
    const struct lcg_plan *plan = state->key.family->shared;
    wide m = plan->modulus;
    unsigned lead = plan->lead;
    unsigned bits = plan->bits;
    struct lcg_step step = plan->step;
    uint64_t scale = (uint64_t)((UINT64_MAX + m) / m);
    uint64_t top = UINT64_MAX << (64 - bits);
    for (size_t block = 0; block < blocks; block++, out += RNG_BLOCK) {
        struct lcg_step block_step = next_block(plan, &state->gaps);
        for (size_t i = 0; i < RNG_BLOCK; i += VECTOR_LANES) {
            vword x = vword_load(state->x + i);
            vword_store(state->x + i, advance(block_step, x, (uint64_t)m, kind));
            vword word = lead_of(fraction(x, m, scale, kind), bits, lead);
            word |= mask_after(word, lead);
            for (unsigned filled = lead; filled < 64; filled += bits) {
                x = advance(step, x, (uint64_t)m, kind);
                word ^= (fraction(x, m, scale, kind) & top) >> filled;
            }
            vword_store(out + i, word);
        }
    }
}

/* The default modulus, 2^64, needs no reduction, and a word is the high halves of two outputs. */
static void generate_full(struct lcg *state, size_t blocks, uint64_t *out)
{
    enum { VECTORS = RNG_BLOCK / VECTOR_LANES };
    const struct lcg_plan *plan = state->key.family->shared;
    struct affine step = plan->step.map;
    struct gaps gaps = state->gaps;
    vword x[VECTORS];
    memcpy(x, state->x, sizeof x);
    for (size_t block = 0; block < blocks; block++) {
        struct affine block_step = next_block(plan, &gaps).map;
        FOR_UNROLLED (size_t v = 0; v < VECTORS; v++, out += VECTOR_LANES) {
            vword_store(out, (x[v] & UINT64_MAX << 32) | (x[v] * step.a + step.c) >> 32);
            x[v] = x[v] * block_step.a + block_step.c;
        }
    }
    memcpy(state->x, x, sizeof x);
    state->gaps = gaps;
}

static void words(void *opaque, size_t blocks, void *out)
{
    struct lcg *state = opaque;
    const struct lcg_plan *plan = state->key.family->shared;
    if (plan->modulus > UINT64_MAX)
        generate_full(state, blocks, out);
    else if (modular_is_binary(plan->modulus))
        generate(state, blocks, out, BINARY);
    else if (plan->modulus <= UINT32_MAX)
        generate(state, blocks, out, NARROW);
    else
        generate(state, blocks, out, WIDE);
    state->blocks += blocks;
}

static void key(void *opaque, struct rng_key name)
{
    struct lcg *state = opaque;
    const struct lcg_plan *plan = name.family->shared;
    state->key = name;
    state->blocks = 0;
    state->x[0] = lcg_stream_start(name);
    state->gaps = (struct gaps){.state = rng_splitmix(state->x[0], 0) | 1};
    for (size_t i = 1; i < RNG_BLOCK; i++)
        state->x[i] = modular_apply(plan->word_step, state->x[i - 1], plan->modulus);
}

static bool exhausted(const void *opaque)
{
    const struct lcg *state = opaque;
    if (state->blocks == 0)
        return false;
    const struct lcg_plan *plan = state->key.family->shared;
    wide passed = (wide)state->blocks * (RNG_BLOCK * plan->parts + 1) + state->gaps.picked;
    return passed > lcg_stream_room(state->key);
}

static void seed(void *opaque, const struct rng_settings *settings)
{
    struct lcg *state = opaque;
    state->published = *settings;
    state->x[0] = settings->seed;
}

static size_t outputs(void *opaque, uint64_t out[RNG_MOST_OUTPUTS])
{
    struct lcg *state = opaque;
    struct affine step = {state->published.a, state->published.c};
    wide m = lcg_modulus(&state->published);
    for (size_t i = 0; i < RNG_MOST_OUTPUTS; i++)
        out[i] = state->x[0] = modular_apply(step, state->x[0], m);
    return RNG_MOST_OUTPUTS;
}

const struct rng_engine SIMD_TABLE(lcg_engine) = {
    .name = "lcg",
    .help = "x = (a x + c) mod m, for teaching; by default Knuth's MMIX, with m = 2^64",
    .state_size = sizeof(struct lcg),
    .key = key,
    .words = words,
    .seed = seed,
    .outputs = outputs,
    .check = lcg_check,
    .prepare = lcg_prepare,
    .exhausted = exhausted,
    .explain = lcg_explain,
};
