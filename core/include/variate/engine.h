/* Random engines as plugins. This header is their specification.
 *
 *     #include <variate/engine.h>
 *
 *     static void key(void *state, const uint64_t *words)
 *     {
 *         *(uint64_t *)state = words[0];
 *     }
 *
 *     static uint64_t next(void *state)
 *     {
 *         uint64_t z = *(uint64_t *)state += 0x9E3779B97F4A7C15;
 *         z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
 *         z = (z ^ z >> 27) * 0x94D049BB133111EB;
 *         return z ^ z >> 31;
 *     }
 *
 *     VARIATE_ENGINE(.name = "splitmix", .help = "SplitMix64", .period_bits = 64,
 *                    .state_size = sizeof(uint64_t), .max = UINT64_MAX, .key = key, .next = next)
 *
 * In C++, one line wraps any engine with the standard's interface:
 *
 *     VARIATE_STD_ENGINE(std::mt19937_64, .name = "mt64", .help = "MT", .period_bits = 19937)
 *
 * It is built, found and guarded as any plugin is: see plugin.h. The host keeps a state for each
 * stream, keys it, and packs its outputs into 64-bit words. */
#ifndef VARIATE_ENGINE_H
#define VARIATE_ENGINE_H

#include <variate/plugin.h>

enum {
    VARIATE_ENGINE_ABI = 1,
    VARIATE_LEAST_KEY_WORDS = 16,
    VARIATE_LARGEST_STATE = 1 << 16,
};

/* It only ever grows at its end, and VARIATE_ENGINE_ABI with it. */
struct variate_engine_plugin {
    /* The macros below set these three. */
    unsigned abi;
    size_t size;
    void (*repeat_next)(void *state, size_t n, uint64_t *out);

    const char *name; /* letters, digits, _ and + */
    const char *help;

    /* The period's logarithm to base 2, to the nearest whole number. Streams start at random
     * places, and from this the host knows when two of them might overlap. */
    unsigned period_bits;

    /* All that changes must be in the state: never in a global, or in memory that it points to. It
     * is aligned to 64 bytes, arrives at `key` and `seed` as zeros, and is dropped without notice.
     */
    size_t state_size;

    /* Outputs are uniform on these whole numbers, ends included, and all their bits are good. */
    uint64_t min, max;

    /* Starts a stream. The words are random, and independent of every other stream's. They have at
     * least as many bytes as the state, and number at least VARIATE_LEAST_KEY_WORDS. Use as many as
     * the state can take: streams whose states are filled from 32 bits soon coincide. */
    void (*key)(void *state, const uint64_t *words);

    /* One of these two gives the outputs. How they are split between calls must not matter. */
    uint64_t (*next)(void *state);
    void (*fill)(void *state, size_t n, uint64_t *out);

    /* Optional: the published seeding, with which `variate bits` prints the published sequence. No
     * run uses it. */
    void (*seed)(void *state, uint64_t seed);

    unsigned flags; /* 0 or VARIATE_THREAD_SAFE */
};

/* Ends the file, and takes the fields above from `name` on (for C++, in their order). */
#define VARIATE_ENGINE(...)                                                                        \
    static const struct variate_engine_plugin variate_source = {.abi = VARIATE_ENGINE_ABI,         \
                                                                __VA_ARGS__};                      \
    __attribute__((flatten)) static void variate_repeat_next(void *state, size_t n,                \
                                                             uint64_t *__restrict out)             \
    {                                                                                              \
        uint64_t (*variate_next_output)(void *) = variate_source.next;                             \
        for (size_t i = 0; variate_next_output && i < n; i++)                                      \
            out[i] = variate_next_output(state);                                                   \
    }                                                                                              \
    VARIATE_EXPORTED const struct variate_engine_plugin variate_engine_plugin = {                  \
        .abi = VARIATE_ENGINE_ABI,                                                                 \
        .size = sizeof(struct variate_engine_plugin),                                              \
        .repeat_next = variate_repeat_next,                                                        \
        __VA_ARGS__};

#ifdef __cplusplus
#include <new>
#include <type_traits>

/* Takes the engine's type, then `name`, `help` and `period_bits`. */
#define VARIATE_STD_ENGINE(type, ...)                                                              \
    VARIATE_ENGINE(__VA_ARGS__, .state_size = sizeof(type), .min = type::min(),                    \
                   .max = type::max(), .key = variate_std_engine<type>::key,                       \
                   .next = variate_std_engine<type>::next, .seed = variate_std_engine<type>::seed)

template <class Engine> struct variate_std_engine {
    static_assert(std::is_trivially_destructible<Engine>::value && alignof(Engine) <= 64,
                  "an engine must keep all of its state within itself");

    /* The key as a seed sequence, which hands over its words in halves. */
    struct halves {
        typedef uint32_t result_type;
        const uint64_t *words;
        size_t taken;

        template <class Iterator> void generate(Iterator first, Iterator last)
        {
            size_t count = sizeof(Engine) / 8 > VARIATE_LEAST_KEY_WORDS
                               ? sizeof(Engine) / 8
                               : size_t(VARIATE_LEAST_KEY_WORDS);
            for (; first != last; ++first, ++taken)
                *first = uint32_t(words[taken / 2 % count] >> taken % 2 * 32);
        }
    };

    static void key(void *state, const uint64_t *words)
    {
        halves sequence = {words, 0};
        new (state) Engine(sequence);
    }

    static uint64_t next(void *state)
    {
        return (*static_cast<Engine *>(state))();
    }

    static void seed(void *state, uint64_t value)
    {
        new (state) Engine(static_cast<typename Engine::result_type>(value));
    }
};
#endif

#endif
