/* variate bits: an engine's own outputs from its usual seeding, as its authors publish them. */
#include "base/number.h"
#include "base/whole.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "rng/engine.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { BATCH = 4096, LONGEST_LINE = 21, TEXT_COUNT = 10 };

struct request {
    const char *engine, *format, *m;
    struct cli_whole seed, count, a, c;
};

struct listing {
    struct rng_settings settings;
    uint64_t count;
    bool raw;
};

static bool read_modulus(const char *text, uint64_t *m, struct error *error)
{
    if (strcmp(text, "18446744073709551616") == 0)
        *m = 0;
    else if (!number_read_whole(text, m) || *m == 0)
        return error_input(error, NOWHERE, "--m needs a whole number from 2 to 2^64, not '%s'",
                           text);
    return true;
}

static bool read_settings(const struct request *request, struct rng_settings *settings,
                          struct error *error)
{
    *settings = rng_defaults();
    if (request->engine)
        settings->engine = rng_engine_find(request->engine, error);
    if (!settings->engine)
        return false;
    if ((request->a.given || request->c.given || request->m) &&
        strcmp(settings->engine->name, "lcg") != 0)
        return error_input(error, NOWHERE, "--a, --c and --m need --engine lcg");
    settings->a = request->a.given ? request->a.value : settings->a;
    settings->c = request->c.given ? request->c.value : settings->c;
    if (request->m && !read_modulus(request->m, &settings->m, error))
        return false;
    settings->seed = request->seed.value;
    if (!request->seed.given) {
        if (!rng_fresh_seed(&settings->seed, error))
            return false;
        fprintf(stderr, "variate: seed %" PRIu64 "\n", settings->seed);
    }
    return rng_check(settings, error);
}

static bool read_listing(const struct request *request, struct listing *listing,
                         struct error *error)
{
    listing->raw = strcasecmp(request->format, "raw") == 0;
    if (!listing->raw && strcasecmp(request->format, "text") != 0)
        return error_input(error, NOWHERE, "--format is text or raw, not '%s'", request->format);
    listing->count = request->count.given ? request->count.value
                     : listing->raw       ? UINT64_MAX
                                          : TEXT_COUNT;
    return read_settings(request, &listing->settings, error);
}

static size_t output_bytes(const struct rng_settings *settings)
{
    if (settings->engine->output_bytes)
        return settings->engine->output_bytes;
    return settings->m - 1 <= UINT32_MAX ? 4 : 8;
}

static char *put_line(char *out, uint64_t word)
{
    char digits[LONGEST_LINE];
    char *first = digits + sizeof digits;
    *--first = '\n';
    do {
        *--first = (char)('0' + word % 10);
        word /= 10;
    } while (word > 0);
    return mempcpy(out, first, (size_t)(digits + sizeof digits - first));
}

/* Least significant byte first. All eight are written, and the spare ones overwritten next. */
static char *put_raw(char *out, uint64_t word, size_t bytes)
{
    for (size_t i = 0; i < sizeof word; i++)
        out[i] = (char)(word >> 8 * i);
    return out + bytes;
}

static bool write_batch(const struct listing *listing, void *state, size_t count)
{
    static char text[BATCH * LONGEST_LINE];
    uint64_t words[BATCH];
    for (size_t done = 0; done < count;)
        done += listing->settings.engine->outputs(state, words + done);
    size_t bytes = output_bytes(&listing->settings);
    char *end = text;
    for (size_t i = 0; i < count; i++)
        end = listing->raw ? put_raw(end, words[i], bytes) : put_line(end, words[i]);
    return fwrite(text, (size_t)(end - text), 1, stdout) == 1;
}

static bool write_outputs(const struct listing *listing, struct arena *arena, struct error *error)
{
    void *state = arena_alloc(arena, 1, listing->settings.engine->state_size, error);
    if (!state)
        return false;
    listing->settings.engine->seed(state, &listing->settings);
    bool written = true;
    for (uint64_t left = listing->count; written && left > 0;) {
        size_t count = whole_min(left, BATCH);
        written = write_batch(listing, state, count);
        left -= count;
    }
    if ((written && fflush(stdout) == 0) || errno == EPIPE)
        return true;
    return error_run(error, NOWHERE, "cannot write to standard output: %s", strerror(errno));
}

int cli_bits(int argc, char **argv)
{
    struct request request = {.format = "text"};
    const struct cli_option options[] = {
        {"engine", "E", "one of those in 'variate list' (xoshiro256++)", .text = &request.engine},
        {"seed", "S", "the seed (a fresh one, which is reported)", .whole = &request.seed},
        {"count", "N", "how many words (10 as text; without end as raw)", 'n',
         .whole = &request.count},
        {"format", "F", "text, or raw: little-endian words of 4 or 8 bytes",
         .text = &request.format},
        {"a", "A", "an lcg's multiplier", .whole = &request.a},
        {"c", "C", "an lcg's increment", .whole = &request.c},
        {"m", "M", "an lcg's modulus", .text = &request.m},
    };
    const struct cli_syntax syntax = {
        .command = "bits",
        .summary = "Print an engine's own output words, seeded as its authors do.",
        .option_count = COUNT_OF(options),
        .options = options,
    };
    cli_parse(&syntax, argc, argv);

    struct arena arena = {0};
    struct error error;
    struct listing listing;
    bool done = read_listing(&request, &listing, &error) && write_outputs(&listing, &arena, &error);
    arena_free(&arena);
    return done ? EXIT_SUCCESS : cli_fail(NULL, &error);
}
