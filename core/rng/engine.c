#include "rng/engine.h"

#include <strings.h>
#include <sys/random.h>

const struct rng_engine *rng_engine_at(size_t index)
{
    const struct rng_engine *engines[] = {
        SIMD_PICK(xoshiro_engine), SIMD_PICK(philox_engine), SIMD_PICK(pcg_engine),
        SIMD_PICK(twister_engine), SIMD_PICK(lcg_engine),
    };
    return index < COUNT_OF(engines) ? engines[index] : NULL;
}

const struct rng_engine *rng_engine_find(const char *name, struct error *error)
{
    for (size_t i = 0; rng_engine_at(i); i++)
        if (strcasecmp(name, rng_engine_at(i)->name) == 0)
            return rng_engine_at(i);
    error_set(error, ERROR_INPUT, NOWHERE, "no engine '%s' is built in", name);
    return NULL;
}

const char *rng_engine_name(const struct rng_engine *engine)
{
    return engine->name;
}

const char *rng_engine_help(const struct rng_engine *engine)
{
    return engine->help;
}

struct rng_settings rng_defaults(void)
{
    return (struct rng_settings){
        .engine = rng_engine_at(0),
        .a = UINT64_C(6364136223846793005),
        .c = UINT64_C(1442695040888963407),
    };
}

bool rng_check(const struct rng_settings *settings, struct error *error)
{
    return !settings->engine->check || settings->engine->check(settings, error);
}

const char *rng_explain_exhaustion(const struct rng_settings *settings, struct arena *arena,
                                   struct error *error)
{
    struct error reason;
    settings->engine->explain(settings, &reason);
    return arena_format(arena, error, "%s", reason.message);
}

bool rng_fresh_seed(uint64_t *seed, struct error *error)
{
    if (getentropy(seed, sizeof *seed) != 0)
        return error_run(error, NOWHERE, "the system gave no seed (%m); give one yourself");
    *seed >>= 11;
    return true;
}

void rng_hash(struct rng_key key, size_t blocks, void *out)
{
    const struct rng_engine *philox = SIMD_PICK(philox_engine);
    struct philox state;
    philox->key(&state, key);
    philox->words(&state, blocks, out);
}
