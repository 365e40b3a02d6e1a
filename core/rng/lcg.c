/* Stream k starts k times the golden section of the period along the cycle. However many streams
 * a run turns out to need, they are then spread almost evenly, so each has a fair share of the
 * period without the length of the run being known. No two are a large power of two apart, which
 * would give them the same low bits. */
#include "rng/lcg.h"

#include <inttypes.h>

wide lcg_modulus(const struct rng_settings *settings)
{
    return settings->m ? settings->m : (wide)1 << 64;
}

bool lcg_check(const struct rng_settings *settings, struct error *error)
{
    wide m = lcg_modulus(settings);
    if (m < 2)
        return error_input(error, NOWHERE, "an lcg's modulus m must be at least 2");
    if (settings->a == 0)
        return error_input(error, NOWHERE, "an lcg's multiplier a must be at least 1");
    if (settings->a >= m || settings->c >= m) {
        bool multiplier = settings->a >= m;
        return error_input(
            error, NOWHERE,
            "the lcg's %s = %" PRIu64 " is not below m = %" PRIu64 "; give a, c and m together",
            multiplier ? "a" : "c", multiplier ? settings->a : settings->c, settings->m);
    }
    uint64_t start = (uint64_t)(settings->seed % m);
    if (modular_apply((struct affine){settings->a, settings->c}, start, m) == start)
        return error_input(error, NOWHERE,
                           "from seed %" PRIu64 " this lcg gives %" PRIu64
                           " for ever; choose another seed, or another a or c",
                           settings->seed, start);
    return true;
}

/* The period times 1 - 1 / phi, raised until its multiples reach every place on the cycle. */
static wide golden_spacing(wide period)
{
    wide spacing = period * UINT64_C(0x61C8864680B583EB) >> 64;
    while (modular_gcd(period, spacing) != 1)
        spacing++;
    return spacing;
}

/* Without an increment, a binary modulus has two low bits that say nothing. */
unsigned lcg_poor_dimension(const struct rng_settings *settings)
{
    wide m = lcg_modulus(settings);
    bool quartered = settings->c == 0 && modular_is_binary(m) && m >= 8;
    return spectral_poor_dimension(settings->a, quartered ? m / 4 : m);
}

void lcg_explain(const struct rng_settings *settings, struct error *error)
{
    unsigned dimension = lcg_poor_dimension(settings);
    if (dimension == 0)
        error_run(
            error, NOWHERE,
            "the engine's period is used up; draw fewer samples, or use another a, m or engine");
    else
        error_run(error, NOWHERE,
                  "the engine's multiplier is very poor: any %u outputs in a row lie on a few "
                  "%s; use another a, m or engine",
                  dimension, dimension == 2 ? "lines" : "planes");
}

static struct lcg_step step_of(struct affine map, wide m)
{
    return (struct lcg_step){map, (uint64_t)(((wide)map.a << 32) / m)};
}

/* Seeds 1 and 2 would give x and 2 x, so the run starts a hashed way along from its seed. */
static uint64_t find_origin(const struct lcg_plan *plan, uint64_t seed)
{
    uint64_t hash[RNG_BLOCK];
    rng_hash((struct rng_key){.seed = seed}, 1, hash);
    struct affine leap = modular_repeat(plan->step.map, (wide)hash[0] + 64, plan->modulus);
    return modular_apply(leap, seed, plan->modulus);
}

const void *lcg_prepare(const struct rng_settings *settings, struct arena *arena,
                        struct error *error)
{
    struct lcg_plan *plan = ARENA_NEW(arena, struct lcg_plan, 1, error);
    if (!plan)
        return NULL;
    wide m = lcg_modulus(settings);
    struct affine step = {settings->a, settings->c};
    plan->step = step_of(step, m);
    plan->modulus = m;
    plan->bits = (unsigned)(65 - __builtin_clzll((uint64_t)(m - 1))) / 2;
    plan->lead = m >> 32 ? 32 : 63 - (unsigned)__builtin_clzll((uint64_t)m);
    plan->parts = 1 + (63 - plan->lead + plan->bits) / plan->bits;
    plan->word_step = modular_repeat(step, plan->parts, m);
    for (unsigned i = 0; i < LCG_GAPS; i++)
        plan->block_steps[i] = step_of(modular_repeat(step, RNG_BLOCK * plan->parts + 1 + i, m), m);
    plan->period = modular_period(step, settings->seed, m);
    plan->poor = lcg_poor_dimension(settings) > 0;
    plan->origin = find_origin(plan, settings->seed);
    plan->spacing = golden_spacing(plan->period);
    plan->leaps[0] = modular_repeat(step, plan->spacing, m);
    for (size_t i = 1; i < COUNT_OF(plan->leaps); i++)
        plan->leaps[i] = modular_repeat(plan->leaps[i - 1], 2, m);
    return plan;
}

uint64_t lcg_stream_start(struct rng_key key)
{
    const struct lcg_plan *plan = key.family->shared;
    uint64_t x = plan->origin;
    for (uint64_t k = key.chunk * key.family->variables + key.variable; k > 0; k &= k - 1)
        x = modular_apply(plan->leaps[__builtin_ctzll(k)], x, plan->modulus);
    return x;
}

/* Later chunks crowd this one, but the same variable is then as busy in them, and is caught there.
 * Counting the next chunk too covers a last one that is cut short. */
wide lcg_stream_room(struct rng_key key)
{
    const struct lcg_plan *plan = key.family->shared;
    wide streams = ((wide)key.chunk + 2) * key.family->variables;
    return plan->poor ? 0 : modular_least_gap(plan->spacing, streams, plan->period);
}
