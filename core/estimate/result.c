#include "estimate/result.h"

#include <math.h>
#include <string.h>

/* A coordinate with a smaller score is within half a percent of its median, in probability, and
 * plays no part in a way. */
#define CENTRAL_SCORE 0.01

const double result_quantile_levels[] = {0.025, 0.25, 0.5, 0.75, 0.975};

void result_distrust(struct result_estimate *estimate, const char *reason)
{
    estimate->reason = reason;
    estimate->error = estimate->interval[0] = estimate->interval[1] = NAN;
}

bool result_is_reliable(const struct result *result)
{
    for (size_t i = 0; i < result->estimate_count; i++)
        if (result->estimates[i].reason)
            return false;
    return !result->unsound && result->end != RESULT_CAPPED;
}

size_t result_bins_from(const struct result *result, size_t first)
{
    const struct result_estimate *bins = result->estimates + first;
    if (!result_is_bin(bins))
        return 0;
    /* The next histogram's first bin may begin where this one's last ends. */
    size_t count = 1;
    while (first + count < result->estimate_count && result_is_bin(&bins[count]) &&
           strcmp(strrchr(bins[count].name, '['), "[1]") != 0)
        count++;
    return count;
}

size_t result_indices_from(const struct result *result, size_t first)
{
    const struct result_estimate *indices = result->estimates + first;
    size_t at = indices->input_at;
    size_t count = 0;
    while (at > 0 && first + count < result->estimate_count && indices[count].input_at == at &&
           memcmp(indices[count].name, indices->name, at) == 0)
        count++;
    return count;
}

/* Ties keep their order, and NaN comes last. */
static bool outranks(const struct result_estimate *a, const struct result_estimate *b)
{
    double first = fmax(a->value, -INFINITY);
    double second = fmax(b->value, -INFINITY);
    return first > second || (first == second && a < b);
}

const struct result_estimate *result_next_index(const struct result_estimate *indices, size_t count,
                                                const struct result_estimate *last)
{
    const struct result_estimate *next = NULL;
    for (const struct result_estimate *index = indices; index < indices + count; index++)
        if ((!last || outranks(last, index)) && (!next || outranks(index, next)))
            next = index;
    return next;
}

const struct result_way *result_ways_of(const struct result *result, const char *estimate,
                                        size_t *count)
{
    const struct result_way *first = NULL;
    *count = 0;
    for (size_t i = 0; i < result->way_count; i++)
        if (strcmp(result->ways[i].estimate, estimate) == 0 && (*count)++ == 0)
            first = &result->ways[i];
    return first;
}

/* Whether coordinate i comes before j, when the farthest come first and ties keep their order. */
static bool precedes(const struct result_way *way, size_t i, size_t j)
{
    double lead = fabs(way->point[i].score) - fabs(way->point[j].score);
    return lead > 0 || (lead == 0 && i < j);
}

size_t result_way_outline(const struct result_way *way, size_t most, size_t *shown)
{
    if (way->count <= most) {
        for (size_t i = 0; i < way->count; i++)
            shown[i] = i;
        return way->count;
    }
    for (size_t found = 0; found < most; found++) {
        size_t next = SIZE_MAX;
        for (size_t i = 0; i < way->count; i++)
            if (fabs(way->point[i].score) >= CENTRAL_SCORE &&
                (found == 0 || precedes(way, shown[found - 1], i)) &&
                (next == SIZE_MAX || precedes(way, i, next)))
                next = i;
        if (next == SIZE_MAX)
            return found;
        shown[found] = next;
    }
    return most;
}

/* One description of the fields serves both directions. */
struct record {
    struct archive *archive;
    struct arena *arena;
};

static void *record_items(struct record record, const void *items, size_t *count, size_t size)
{
    struct archive *archive = record.archive;
    archive_count(archive, count, archive->size - archive->cursor);
    if (!archive->loading)
        return (void *)items;

    struct error unused;
    void *loaded = arena_alloc(record.arena, *count, size, &unused);
    if (!loaded) {
        archive->failed = true;
        *count = 0;
    }
    return loaded;
}

/* The length includes the terminator, which leaves 0 for NULL. */
static void record_optional_text(struct record record, const char **text)
{
    size_t size = *text ? strlen(*text) + 1 : 0;
    char *bytes = record_items(record, *text, &size, 1);
    if (size > 0)
        ARCHIVE(record.archive, bytes, size - 1);
    if (record.archive->loading)
        *text = size > 0 ? bytes : NULL;
}

static void record_text(struct record record, const char **text)
{
    record_optional_text(record, text);
    record.archive->failed |= *text == NULL;
}

static void record_figures(struct record record, struct result_estimate *estimate, const char *name)
{
    if (record.archive->loading)
        estimate->name = name;
    ARCHIVE(record.archive, &estimate->value, 1);
    ARCHIVE(record.archive, &estimate->error, 1);
    ARCHIVE(record.archive, estimate->interval, 2);
    ARCHIVE(record.archive, &estimate->ess, 1);
    ARCHIVE(record.archive, &estimate->rhat, 1);
    if (record.archive->version >= 5)
        ARCHIVE(record.archive, &estimate->tail_ess, 1);
    record_optional_text(record, &estimate->reason);
}

static void record_estimate(struct record record, struct result_estimate *estimate)
{
    record_text(record, &estimate->name);
    record_figures(record, estimate, estimate->name);
    if (record.archive->version >= 4)
        ARCHIVE(record.archive, estimate->bin, 2);
    record.archive->failed |=
        estimate->name && result_is_bin(estimate) && !strchr(estimate->name, '[');
    if (record.archive->version >= 5 && estimate->name && *estimate->name)
        archive_count(record.archive, &estimate->input_at, strlen(estimate->name) - 1);
}

static void record_summary(struct record record, struct result_summary *summary)
{
    record_text(record, &summary->name);
    record_figures(record, &summary->mean, summary->name);
    record_figures(record, &summary->sd, summary->name);
    for (size_t i = 0; i < RESULT_QUANTILES; i++)
        record_figures(record, &summary->quantiles[i], summary->name);
    ARCHIVE(record.archive, &summary->low, 1);
    ARCHIVE(record.archive, &summary->high, 1);
    archive_count(record.archive, &summary->bins, RESULT_BINS);
    ARCHIVE(record.archive, summary->mass, summary->bins);
}

static void record_variable(struct record record, struct result_variable *variable)
{
    record_text(record, &variable->name);
    record_text(record, &variable->sampler);
    ARCHIVE(record.archive, &variable->k, 1);
    ARCHIVE(record.archive, &variable->acceptance, 1);
    ARCHIVE(record.archive, &variable->log_normalizer, 1);
    ARCHIVE(record.archive, &variable->u_error, 1);
    if (record.archive->version != 1)
        ARCHIVE(record.archive, &variable->log_normalizer_error, 1);
    else
        variable->log_normalizer_error = NAN;
}

static void record_move(struct record record, struct result_move *move)
{
    record_text(record, &move->name);
    ARCHIVE(record.archive, &move->share, 1);
    ARCHIVE(record.archive, &move->acceptance, 1);
    record_optional_text(record, &move->metric);
    ARCHIVE(record.archive, &move->steps, 1);
    ARCHIVE(record.archive, &move->divergences, 1);
}

static void record_setting(struct record record, struct result_setting *setting)
{
    record_text(record, &setting->name);
    ARCHIVE(record.archive, &setting->value, 1);
}

#define RECORD_LIST(record, type, items, count, record_item)                                       \
    do {                                                                                           \
        __typeof__(type) *list = record_items(record, items, &(count), sizeof(type));              \
        if ((record).archive->loading)                                                             \
            (items) = list;                                                                        \
        for (size_t i = 0; i < (count) && !(record).archive->failed; i++)                          \
            record_item(record, &list[i]);                                                         \
    } while (0)

static void record_coordinate(struct record record, struct result_coordinate *coordinate)
{
    record_text(record, &coordinate->name);
    ARCHIVE(record.archive, &coordinate->value, 1);
    ARCHIVE(record.archive, &coordinate->score, 1);
}

static void record_way(struct record record, struct result_way *way)
{
    record_text(record, &way->estimate);
    ARCHIVE(record.archive, &way->share, 1);
    ARCHIVE(record.archive, &way->distance, 1);
    RECORD_LIST(record, struct result_coordinate, way->point, way->count, record_coordinate);
}

void result_archive_text(const char **text, struct archive *archive, struct arena *arena)
{
    record_text((struct record){archive, arena}, text);
}

void result_archive_summary(struct result_summary *summary, struct archive *archive,
                            struct arena *arena)
{
    record_summary((struct record){archive, arena}, summary);
}

void result_archive(struct result *result, struct archive *archive, struct arena *arena)
{
    struct record record = {archive, arena};
    record_text(record, &result->method);
    record_text(record, &result->engine);
    ARCHIVE(archive, &result->seed, 1);
    ARCHIVE(archive, &result->samples, 1);
    ARCHIVE(archive, &result->chains, 1);
    ARCHIVE(archive, &result->warmup, 1);
    if (result->chains > 0)
        ARCHIVE(archive, &result->thin, 1);
    ARCHIVE(archive, &result->seconds, 1);
    ARCHIVE(archive, &result->weights_ess, 1);
    archive_flag(archive, &result->unsound);
    size_t end = result->end;
    archive_count(archive, &end, RESULT_INTERRUPTED);
    result->end = (enum result_end)end;

    RECORD_LIST(record, struct result_setting, result->sweep, result->sweep_count, record_setting);
    RECORD_LIST(record, struct result_variable, result->variables, result->variable_count,
                record_variable);
    RECORD_LIST(record, struct result_estimate, result->estimates, result->estimate_count,
                record_estimate);
    RECORD_LIST(record, struct result_summary, result->summaries, result->summary_count,
                record_summary);
    RECORD_LIST(record, const char *, result->warnings, result->warning_count, record_text);
    if (archive->version >= 3) {
        ARCHIVE(archive, &result->evaluations, 1);
        RECORD_LIST(record, struct result_way, result->ways, result->way_count, record_way);
    }
    if (archive->version >= 4)
        record_optional_text(record, &result->efficiency.name);
    if (result->efficiency.name)
        record_figures(record, &result->efficiency, result->efficiency.name);
    if (archive->version >= 5)
        RECORD_LIST(record, struct result_move, result->moves, result->move_count, record_move);
}
