/* variate bits: an engine's own outputs from its usual seeding, as its authors publish them. */
#include "cli/options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { BATCH = 4096, LONGEST_LINE = 21, TEXT_COUNT = 10 };

struct request {
    const char *engine, *format, *m;
    struct cli_list plugins;
    struct cli_whole seed, count, a, c;
};

static bool read_modulus(const char *text, uint64_t *m, variate_error *error)
{
    if (strcmp(text, "18446744073709551616") == 0)
        *m = 0;
    else if (!variate_read_whole(text, m) || *m == 0)
        return cli_error(error, VARIATE_BAD_INPUT,
                         "--m needs a whole number from 2 to 2^64, not '%s'", text);
    return true;
}

static bool is_lcg(const struct request *request)
{
    return request->engine && strcasecmp(request->engine, "lcg") == 0;
}

/* Comes first, so that no fresh seed is reported for a wrong command line. */
static bool check_engine(const struct request *request, variate_error *error)
{
    if (is_lcg(request))
        return true;
    variate_engine *engine =
        variate_engine_from_plugins(request->engine, request->plugins.items, 1, error);
    bool known = engine != NULL;
    variate_engine_free(engine);
    if (known && (request->a.given || request->c.given || request->m))
        return cli_error(error, VARIATE_BAD_INPUT, "--a, --c and --m need --engine lcg");
    return known;
}

static variate_engine *start_engine(const struct request *request, variate_error *error)
{
    uint64_t m = 0;
    uint64_t seed = request->seed.value;
    if (!check_engine(request, error) || (request->m && !read_modulus(request->m, &m, error)))
        return NULL;
    if (!request->seed.given) {
        if (!variate_fresh_seed(&seed, error))
            return NULL;
        fprintf(stderr, "variate: seed %" PRIu64 "\n", seed);
    }
    if (!is_lcg(request))
        return variate_engine_from_plugins(request->engine, request->plugins.items, seed, error);
    return variate_engine_new_lcg(request->a.given ? &request->a.value : NULL,
                                  request->c.given ? &request->c.value : NULL,
                                  request->m ? &m : NULL, seed, error);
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

static bool write_batch(const uint64_t *words, size_t count, size_t bytes, bool raw)
{
    static char text[BATCH * LONGEST_LINE];
    char *end = text;
    for (size_t i = 0; i < count; i++)
        end = raw ? put_raw(end, words[i], bytes) : put_line(end, words[i]);
    return fwrite(text, (size_t)(end - text), 1, stdout) == 1;
}

static bool write_outputs(variate_engine *engine, bool raw, uint64_t left, variate_error *error)
{
    bool written = true;
    while (written && left > 0) {
        size_t count = left < BATCH ? left : BATCH;
        uint64_t words[BATCH];
        variate_engine_fill(engine, words, count);
        if (!variate_engine_is_sound(engine, error))
            return false;
        written = write_batch(words, count, variate_engine_word_bytes(engine), raw);
        left -= count;
    }
    if ((written && fflush(stdout) == 0) || errno == EPIPE)
        return true;
    return cli_error(error, VARIATE_RUN_FAILED, "cannot write to standard output: %s",
                     strerror(errno));
}

int cli_bits(int argc, char **argv)
{
    struct request request = {.format = "text"};
    const struct cli_option options[] = {
        {"engine", "E", "one of those in 'variate list' (xoshiro256++)", .text = &request.engine},
        {"plugin", "FILE.so", "load a plugin", .list = &request.plugins},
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

    bool raw = strcasecmp(request.format, "raw") == 0;
    if (!raw && strcasecmp(request.format, "text") != 0)
        return cli_refuse("--format is text or raw, not '%s'", request.format);
    uint64_t count = request.count.given ? request.count.value : raw ? UINT64_MAX : TEXT_COUNT;
    variate_error error;
    variate_engine *engine = start_engine(&request, &error);
    bool done = engine && write_outputs(engine, raw, count, &error);
    variate_engine_free(engine);
    return done ? EXIT_SUCCESS : cli_fail(NULL, &error);
}
