/* Quick tests for the mistakes in an engine that would make results wrong without a sign. The keys
 * are fixed, so an engine gets the same verdict in every run. */
#include "plugin/engine.h"

#include "base/hash.h"
#include "plugin/guard/status.h"

#include <string.h>

enum {
    START = 64,  /* outputs taken from each stream */
    LONG = 2000, /* outputs that outlast the buffer of most engines */
    SIGMAS = 8,  /* by Hoeffding's bound, 5000 counts stay within these but once in 1e9 */
    STREAMS_BEFORE_A_RUN = 128,
};

static void key_stream(struct engine_state *state, uint64_t chunk)
{
    engine_key(state, (struct rng_key){.seed = 1, .chunk = chunk});
}

bool engine_vet_repeatability(struct engine_state *state, struct engine_state *other,
                              struct error *error)
{
    uint64_t first[LONG];
    uint64_t again[LONG];
    key_stream(state, 0);
    engine_outputs(state, LONG, first);
    key_stream(other, 0);
    key_stream(state, 1);
    engine_outputs(state, START, again);
    engine_outputs(other, LONG, again);
    return memcmp(first, again, sizeof first) == 0 ||
           error_run(error, NOWHERE,
                     "gives other outputs from the same key; keep all that changes in its state, "
                     "and none in a global or static variable");
}

bool engine_vet_splitting(struct engine_state *state, struct error *error)
{
    uint64_t whole[LONG];
    uint64_t pieces[LONG];
    key_stream(state, 0);
    engine_outputs(state, LONG, whole);
    key_stream(state, 0);
    size_t done = 0;
    for (size_t n = 1; done + n <= LONG; done += n++)
        engine_outputs(state, n, pieces + done);
    return memcmp(whole, pieces, done * sizeof *whole) == 0 ||
           error_run(error, NOWHERE,
                     "gives other outputs when they are asked for in pieces; keep those that are "
                     "left over in its state");
}

/* Of the outputs that follow when these bits of one word of the key are flipped. */
static uint64_t digest_flipped(struct engine_state *state, size_t word, uint64_t bits)
{
    uint64_t outputs[4 * START];
    size_t n = state->packing.bits < 8 ? COUNT_OF(outputs) : START;
    state->key[word] ^= bits;
    engine_rekey(state);
    state->key[word] ^= bits;
    engine_outputs(state, n, outputs);
    return hash_bytes(HASH_START, outputs, n * sizeof *outputs);
}

/* Bits that are folded together, as by a sum of the words, give one digest and so count once. */
unsigned engine_count_key_bits(struct engine_state *state)
{
    uint64_t seen[1 + ENGINE_AMPLE_BITS];
    unsigned count = 0;
    key_stream(state, 0);
    seen[0] = digest_flipped(state, 0, 0);
    for (size_t word = 0; word < state->key_words && count < ENGINE_AMPLE_BITS; word++) {
        if (digest_flipped(state, word, rng_splitmix(0, word)) == seen[0])
            continue;
        for (unsigned bit = 0; bit < 64 && count < ENGINE_AMPLE_BITS; bit++) {
            seen[count + 1] = digest_flipped(state, word, UINT64_C(1) << bit);
            unsigned first = 0;
            while (seen[first] != seen[count + 1])
                first++;
            count += first > count;
        }
    }
    return count;
}

bool engine_vet_range(struct engine_state *state, size_t streams, struct error *error)
{
    struct rng_extremes seen = RNG_NO_EXTREMES;
    for (size_t stream = 0; stream < streams; stream++) {
        uint64_t outputs[START];
        key_stream(state, stream);
        engine_outputs(state, START, outputs);
        rng_note_extremes(&seen, START, outputs);
    }
    return rng_check_extremes(&state->packing, seen, error);
}

/* How often each bit is set, on the diagonal, and how often two differ. */
struct bit_counts {
    unsigned bits;
    size_t digits;
    uint32_t of[64][64];
};

static void count_bits(struct bit_counts *counts, const uint64_t digits[64])
{
    uint64_t planes[64] = {0};
    for (size_t i = 0; i < 64; i++)
        for (unsigned bit = 0; bit < 64; bit++)
            planes[bit] |= (digits[i] >> bit & 1) << i;
    for (unsigned a = 0; a < counts->bits; a++)
        for (unsigned b = 0; b <= a; b++)
            counts->of[a][b] += (uint32_t)__builtin_popcountll(planes[a] ^ (a > b ? planes[b] : 0));
    counts->digits += 64;
}

static bool is_fair(const struct bit_counts *counts, unsigned a, unsigned b)
{
    double n = (double)counts->digits;
    return fabs(counts->of[a][b] - n / 2) <= SIGMAS * sqrt(n / 4);
}

static bool judge_bits(const struct bit_counts *counts, const char *outputs, struct error *error)
{
    double percent = 100 / (double)counts->digits;
    for (unsigned a = 0; a < counts->bits; a++)
        if (!is_fair(counts, a, a))
            return error_run(error, NOWHERE, "sets bit %u in %.1f%% of %s", a,
                             counts->of[a][a] * percent, outputs);
    for (unsigned a = 0; a < counts->bits; a++)
        for (unsigned b = 0; b < a; b++)
            if (!is_fair(counts, a, b))
                return error_run(error, NOWHERE, "makes bits %u and %u alike in %.1f%% of %s", b, a,
                                 100 - counts->of[a][b] * percent, outputs);
    return true;
}

bool engine_vet_bits(struct engine_state *state, size_t streams, struct error *error)
{
    struct bit_counts all = {.bits = state->packing.bits};
    struct bit_counts first = all;
    uint64_t firsts[64];
    for (size_t stream = 0; stream < streams; stream++) {
        uint64_t digits[START];
        key_stream(state, stream);
        engine_digits(state, START, digits);
        count_bits(&all, digits);
        firsts[stream % 64] = digits[0];
        if (stream % 64 == 63)
            count_bits(&first, firsts);
    }
    if (!judge_bits(&all, "its outputs", error))
        error_append(error, "; return only its good bits, and declare their range");
    else if (!judge_bits(&first, "its streams' first outputs", error))
        error_append(error, "; fill its whole state in .key");
    else
        return true;
    return false;
}

static bool vet_in(struct engine_state *state, struct engine_state *other, unsigned *key_bits,
                   struct error *error)
{
    if (!engine_vet_repeatability(state, other, error) || !engine_vet_splitting(state, error))
        return false;
    *key_bits = engine_count_key_bits(state);
    if (*key_bits < ENGINE_LEAST_BITS)
        return error_run(error, NOWHERE,
                         "uses %u bits of its key, so its streams would be the same; fill its "
                         "whole state in .key",
                         *key_bits);
    return engine_vet_range(state, STREAMS_BEFORE_A_RUN, error) &&
           engine_vet_bits(state, STREAMS_BEFORE_A_RUN, error);
}

bool engine_vet(const struct plugin *plugin, unsigned *key_bits, struct error *error)
{
    struct arena arena = {0};
    struct engine_state *state = engine_state_new(plugin, &arena, error);
    struct engine_state *other = state ? engine_state_new(plugin, &arena, error) : NULL;
    bool sound = other && vet_in(state, other, key_bits, error);
    if (other && !sound) {
        error->kind = ERROR_INPUT;
        error_prepend(error, "the engine %s ", plugin->declared.name);
    }
    arena_free(&arena);
    if (plugin->status->crashed)
        *error = plugin->status->crash;
    return sound && !plugin->status->crashed;
}
