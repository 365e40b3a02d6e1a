/* Tests an engine: the quick tests of every run on more outputs, then a short battery. That finds
 * mistakes and plainly bad generators. It does not stand in for TestU01 or PractRand. */
#include "check/check.h"

#include "check/evidence.h"
#include "plugin/engine.h"
#include "plugin/guard/status.h"
#include "simd/math.h"

#include <stdlib.h>
#include <string.h>

enum {
    STREAMS = 1 << 13, /* for the range and the bits */
    DIGITS = 1 << 21,
    CELL_BITS = 16,
    MOST_DIMENSIONS = 8,
    START = 32,          /* digits from each of many streams */
    BIRTHDAYS = 1 << 20, /* in a year of 2^64 days */
    OVERLAP_STREAMS = 1 << 16,
};

struct battery {
    struct engine_state *state, *other;
    uint64_t *values; /* DIGITS of them */
    uint32_t *cells;
};

static void key_stream(struct engine_state *state, uint64_t variable, uint64_t chunk)
{
    engine_key(state, (struct rng_key){.seed = 2, .variable = variable, .chunk = chunk});
}

static bool check_repeats(const struct battery *battery, struct error *error)
{
    return engine_vet_repeatability(battery->state, battery->other, error);
}

static bool check_splitting(const struct battery *battery, struct error *error)
{
    return engine_vet_splitting(battery->state, error);
}

static bool check_range(const struct battery *battery, struct error *error)
{
    return engine_vet_range(battery->state, STREAMS, error);
}

static bool check_bits(const struct battery *battery, struct error *error)
{
    return engine_vet_bits(battery->state, STREAMS, error);
}

/* An engine may set a few bits itself, as to keep its state odd. */
static bool check_key(const struct battery *battery, struct error *error)
{
    enum { ENOUGH = 64, SET_BY_ENGINE = 4 };
    unsigned period_bits = battery->state->plugin->engine->period_bits;
    unsigned used = engine_count_key_bits(battery->state);
    return used + SET_BY_ENGINE >= (period_bits < ENOUGH ? period_bits : ENOUGH) ||
           error_run(error, NOWHERE,
                     "uses %u bits of its key, so streams would coincide; fill its whole state in "
                     ".key",
                     used);
}

/* The serial test (Knuth, TAOCP 3.3.2), on `width` bits of each digit from bit `low` up. */
static void add_serial(const struct battery *battery, unsigned dimensions, unsigned width,
                       unsigned low, struct evidence *evidence)
{
    size_t cells = (size_t)1 << dimensions * width;
    size_t tuples = DIGITS / dimensions;
    memset(battery->cells, 0, cells * sizeof *battery->cells);
    const uint64_t *digit = battery->values;
    for (size_t i = 0; i < tuples; i++) {
        size_t cell = 0;
        for (unsigned j = 0; j < dimensions; j++)
            cell = cell << width | (*digit++ >> low & ((1U << width) - 1));
        battery->cells[cell]++;
    }
    double mean = (double)tuples / (double)cells;
    double sum = 0;
    for (size_t i = 0; i < cells; i++)
        sum += (battery->cells[i] - mean) * (battery->cells[i] - mean);
    evidence_add_chi_squared(evidence, sum / mean, cells - 1);
}

static bool are_uniform(const struct battery *battery, const char *what, struct error *error)
{
    unsigned bits = battery->state->packing.bits;
    for (unsigned dimensions = 1; dimensions <= MOST_DIMENSIONS; dimensions++) {
        unsigned width = CELL_BITS / dimensions < bits ? CELL_BITS / dimensions : bits;
        for (unsigned end = 0; end < 2; end++) {
            struct evidence evidence = {0};
            add_serial(battery, dimensions, width, end ? 0 : bits - width, &evidence);
            if (evidence_is_significant(&evidence))
                return error_run(error, NOWHERE,
                                 "the %s bits of %s, taken %u at a time, are not uniform "
                                 "(p < 1e-%d)",
                                 end ? "low" : "high", what, dimensions,
                                 evidence_digits(&evidence));
        }
    }
    return true;
}

static bool check_serial(const struct battery *battery, struct error *error)
{
    key_stream(battery->state, 0, 0);
    engine_digits(battery->state, DIGITS, battery->values);
    return are_uniform(battery, "its outputs", error);
}

static bool check_neighbours(const struct battery *battery, struct error *error)
{
    key_stream(battery->state, 0, 0);
    key_stream(battery->other, 1, 0);
    for (size_t i = 0; i < DIGITS; i += (size_t)2 * START) {
        uint64_t digits[2][START];
        engine_digits(battery->state, START, digits[0]);
        engine_digits(battery->other, START, digits[1]);
        for (size_t j = 0; j < (size_t)2 * START; j++)
            battery->values[i + j] = digits[j % 2][j / 2];
    }
    return are_uniform(battery, "two streams woven together", error);
}

/* By Chernoff's bound on a Poisson count. */
static bool is_too_many(size_t count, double mean)
{
    struct evidence evidence = {0};
    double k = (double)count;
    if (k > mean)
        evidence_add(&evidence, k - mean + k * math_log(mean / k));
    return evidence_is_significant(&evidence);
}

static int compare_words(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Marsaglia's birthday spacings, which finds a lattice too fine for the serial test, and words that
 * hold fewer than 64 random bits. */
static bool check_birthdays(const struct battery *battery, struct error *error)
{
    uint64_t *days = battery->values;
    key_stream(battery->state, 0, 1);
    engine_words(battery->state, BIRTHDAYS / RNG_BLOCK, days);
    qsort(days, BIRTHDAYS, sizeof *days, compare_words);
    for (size_t i = BIRTHDAYS; i-- > 1;)
        days[i] -= days[i - 1];
    qsort(days, BIRTHDAYS, sizeof *days, compare_words);
    size_t repeats = 0;
    for (size_t i = 1; i < BIRTHDAYS; i++)
        repeats += days[i] == days[i - 1];
    double mean = ldexp((double)BIRTHDAYS * BIRTHDAYS * BIRTHDAYS / 4, -64);
    return !is_too_many(repeats, mean) ||
           error_run(error, NOWHERE,
                     "%zu spacings between its sorted words repeat, where %.2g should: the words "
                     "lie on a lattice, or have fewer random bits than its range says",
                     repeats, mean);
}

/* Marks each of a stream's first places by a hash of the 64 bits or more that follow. */
static void mark_places(struct engine_state *state, uint64_t chunk, uint64_t marks[START])
{
    uint64_t outputs[START + 64];
    size_t window = (63 + state->packing.bits) / state->packing.bits;
    key_stream(state, 0, chunk);
    engine_outputs(state, START + window, outputs);
    for (size_t i = 0; i < START; i++) {
        marks[i] = 0;
        for (size_t j = 0; j < window; j++)
            marks[i] = rng_splitmix(marks[i] ^ outputs[i + j], 0);
    }
}

/* Counts the streams that run into the start of an earlier one. */
static bool check_overlap(const struct battery *battery, struct error *error)
{
    enum { BUCKETS = 4 * OVERLAP_STREAMS };
    uint64_t *starts = memset(battery->values, 0, BUCKETS * sizeof *battery->values);
    size_t overlaps = 0;
    for (uint64_t chunk = 0; chunk < OVERLAP_STREAMS; chunk++) {
        uint64_t marks[START];
        mark_places(battery->state, chunk, marks);
        bool met = false;
        for (size_t i = START; i-- > 0;) {
            size_t bucket = marks[i] % BUCKETS;
            while (starts[bucket] && starts[bucket] != marks[i])
                bucket = (bucket + 1) % BUCKETS;
            met |= starts[bucket] != 0;
            if (i == 0)
                starts[bucket] = marks[i];
        }
        overlaps += met;
    }
    unsigned period_bits = battery->state->plugin->engine->period_bits;
    double pairs = (double)OVERLAP_STREAMS * OVERLAP_STREAMS / 2;
    /* Doubled, since the period is rounded. */
    double mean = ldexp(2 * pairs * START, -(int)(period_bits < 64 ? period_bits : 64));
    return !is_too_many(overlaps, mean) ||
           error_run(error, NOWHERE,
                     "%zu of %d streams run into another at once, too many for a period of 2^%u; "
                     "correct .period_bits, or fill its whole state in .key",
                     overlaps, OVERLAP_STREAMS, period_bits);
}

static const struct {
    const char *name;
    bool is_foundation; /* the checks after it mean nothing if it fails */
    bool (*run)(const struct battery *battery, struct error *error);
    const char *claim;
} checks[] = {
    {"repeatability", true, check_repeats, "one key gives one sequence"},
    {"splitting", true, check_splitting, "outputs do not depend on how they are asked for"},
    {"key", false, check_key, "enough of its bits matter"},
    {"range", true, check_range, "outputs fill the one declared"},
    {"bits", false, check_bits, "each is fair, and no two are related"},
    {"serial", false, check_serial, "outputs are uniform in 1 to 8 dimensions"},
    {"birthdays", false, check_birthdays, "the spacings between words are random"},
    {"neighbours", false, check_neighbours, "two streams are unrelated"},
    {"overlap", false, check_overlap, "streams meet no more often than the period allows"},
};

bool check_engine(const struct check_request *request, const struct plugin *plugin,
                  struct arena *arena, struct error *error)
{
    if (request->call)
        return error_input(error, NOWHERE, "an engine takes no arguments, so leave out the call");
    struct battery battery = {engine_state_new(plugin, arena, error),
                              engine_state_new(plugin, arena, error),
                              ARENA_NEW(arena, uint64_t, DIGITS, error),
                              ARENA_NEW(arena, uint32_t, 1 << CELL_BITS, error)};
    if (!battery.state || !battery.other || !battery.values || !battery.cells)
        return false;
    check_report(request, VARIATE_CHECK_BEGUN, plugin->declared.name, "");
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        struct error fault;
        bool passed = checks[i].run(&battery, &fault);
        if (plugin->status->crashed)
            break;
        check_report(request, passed ? VARIATE_CHECK_PASSED : VARIATE_CHECK_FAILED, checks[i].name,
                     passed ? checks[i].claim : fault.message);
        if (!passed && checks[i].is_foundation)
            break;
    }
    return true;
}
