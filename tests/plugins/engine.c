/* An engine with the fault that FAULT names, or with none. BITS is its declared width. */
#include <variate/engine.h>

#include <stdlib.h>
#include <string.h>

#ifndef FAULT
#define FAULT "none"
#endif
#ifndef BITS
#define BITS 64
#endif
#define HAS(fault) (strcmp(FAULT, fault) == 0)

struct state {
    uint64_t counter, mask, taken;
};

static uint64_t global;

static uint64_t mix(uint64_t z)
{
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

static void key(void *state, const uint64_t *words)
{
    struct state *s = state;
    s->counter = HAS("no_key") || HAS("masked") ? 0
                 : HAS("short_key")             ? (uint32_t)words[0]
                 : HAS("folded_key")            ? (uint32_t)(words[0] ^ words[0] >> 32)
                 : HAS("hashed_key")            ? (uint32_t)mix(words[0]) >> 4
                                                : words[0];
    s->mask = HAS("masked") ? words[1] : 0;
    if (HAS("global"))
        global = words[0];
    if (HAS("overrun"))
        memset(state, 1, sizeof *s + 1);
}

static uint64_t next(struct state *s)
{
    if (HAS("randu"))
        return (s->counter = (s->counter | 1) * 65539) << 33 >> (64 - BITS);
    if (HAS("lattice"))
        return (s->counter = s->counter * 0x5DEECE66D + 11) >> 16 & UINT32_MAX;
    uint64_t word = mix(*(HAS("global") ? &global : &s->counter) += 0x9E3779B97F4A7C15) ^ s->mask;
    bool late = ++s->taken > 3000;
    if (HAS("scratch") && late && word % 100000 == 0)
        *(volatile uint64_t *)&global = word;
    if (HAS("crash") && late)
        abort();
    if (HAS("narrow") || (HAS("cold") && s->taken == 1))
        return (uint32_t)word;
    if (HAS("signed"))
        return (uint64_t)(int32_t)word;
    if (HAS("spread"))
        return mix((uint32_t)word);
    if (HAS("dropout") && word % 4096 == 0)
        return 0;
    if (HAS("stuck"))
        return word | 8;
    return HAS("stray") && late ? word : word >> (64 - BITS);
}

static void fill(void *state, size_t n, uint64_t *out)
{
    for (size_t i = 0; i < n; i++)
        out[i] = next(state);
    if (HAS("wasteful") && n % 2)
        next(state);
}

VARIATE_ENGINE(.name = "mine", .period_bits = 64, .state_size = sizeof(struct state),
               .max = UINT64_MAX >> (64 - BITS), .key = key, .fill = fill)
