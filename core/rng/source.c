#include "rng/source.h"

/* Enough to tell 31 bits from 32 with ease. */
enum { TRIAL_OUTPUTS = 1024 };

struct source_engine {
    struct rng_engine row;
    struct rng_source source;
    struct rng_packing packing;
    struct error *failure; /* its kind is ERROR_NONE until the source fails, which is for good */
};

struct source_state {
    const struct source_engine *engine;
    uint64_t position; /* for rng_stir */
};

static void key(void *state, struct rng_key name)
{
    *(struct source_state *)state =
        (struct source_state){.engine = (const struct source_engine *)name.family->settings.engine};
}

static bool exhausted(const void *state)
{
    return ((const struct source_state *)state)->engine->failure->kind != ERROR_NONE;
}

static void words(void *state, size_t blocks, void *out)
{
    struct source_state *self = state;
    if (exhausted(state))
        rng_pack_stand_ins(blocks, out);
    else
        rng_pack(&self->engine->packing, self->engine->source, blocks, out, self->engine->failure);
    rng_stir(&self->position, blocks, out);
}

static void explain(const struct rng_settings *settings, struct error *error)
{
    *error = *((const struct source_engine *)settings->engine)->failure;
    error_prepend(error, "the source ");
}

const struct rng_engine *rng_engine_of_source(struct rng_source source, uint64_t min, uint64_t max,
                                              struct arena *arena, struct error *error)
{
    if (min >= max) {
        error_input(error, NOWHERE, "the source's min must be below its max");
        return NULL;
    }
    struct source_engine engine = {.row = {.name = "the source",
                                           .state_size = sizeof(struct source_state),
                                           .key = key,
                                           .words = words,
                                           .exhausted = exhausted,
                                           .explain = explain},
                                   .source = source,
                                   .packing = rng_packing_for(min, max),
                                   .failure = ARENA_NEW(arena, struct error, 1, error)};
    if (!engine.failure)
        return NULL;
    uint64_t outputs[TRIAL_OUTPUTS];
    struct rng_extremes seen = RNG_NO_EXTREMES;
    source.fill(source.data, TRIAL_OUTPUTS, outputs);
    rng_note_extremes(&seen, TRIAL_OUTPUTS, outputs);
    if (rng_check_extremes(&engine.packing, seen, error))
        return arena_copy(arena, &engine, 1, sizeof engine, error);
    error->kind = ERROR_INPUT;
    error_prepend(error, "the source ");
    return NULL;
}
