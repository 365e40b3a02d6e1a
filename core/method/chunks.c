#include "method/chunks.h"

#include "base/shape.h"
#include "base/whole.h"

/* Budgets, in doubles. */
enum {
    TILE_VALUES = 1 << 14, /* past the first-level cache, which costs less than shorter tiles do */
    SECOND_LEVEL_CACHE = 1 << 16,
    THREAD_MEMORY = 1 << 22,
    CHUNK_VALUES = 1 << 18,
    /* A merge costs much for each column, so it must cover many draws. */
    WIDE_CHUNK_VALUES = 1 << 23,
};

/* In draws. */
enum { SMALLEST_CHUNK = 64, WIDE_CHUNK = 2048, LARGEST_CHUNK = 65536, FIRST_ROUND = 16384 };

enum { CHUNKS_PER_DOUBLING = 8 };

/* The largest power of two, from `least` to `most`, of draws that fit in the budget. */
static size_t fit(size_t budget, size_t width, size_t least, size_t most)
{
    size_t draws = most;
    while (draws > least && draws * width > budget)
        draws /= 2;
    return draws;
}

struct chunks chunks_for(size_t width, size_t working_width)
{
    /* Each kernel call must cover enough draws to pay for itself, so tiles go below 128 draws only
     * to stay in the second-level cache. */
    size_t least_tile = fit(SECOND_LEVEL_CACHE, width, 32, 128);
    size_t tile = fit(TILE_VALUES, width, least_tile, TILE_DRAWS);
    tile = fit(THREAD_MEMORY, width + working_width, 8, tile);

    size_t largest =
        fit(CHUNK_VALUES, width, fit(WIDE_CHUNK_VALUES, width, tile, WIDE_CHUNK), LARGEST_CHUNK);
    size_t smallest = whole_min(largest, SMALLEST_CHUNK);
    struct chunks chunks = {.tile = tile,
                            .smallest = smallest,
                            .largest = largest,
                            .per_doubling = CHUNKS_PER_DOUBLING,
                            .first_round = FIRST_ROUND};
    chunks_keep(&chunks, width);
    return chunks;
}

void chunks_keep(struct chunks *chunks, size_t width)
{
    chunks->first_round = fit(WIDE_CHUNK_VALUES, width, 2 * chunks->smallest, chunks->first_round);
}

uint64_t chunks_start(const struct chunks *chunks, uint64_t chunk)
{
    /* Chunk c of size s starts at c s; when the size doubles, the count of them behind halves. */
    uint64_t size = chunks->smallest;
    for (; chunk >= 2 * chunks->per_doubling && size < chunks->largest; size *= 2)
        chunk -= chunks->per_doubling;
    return chunk * size;
}

uint64_t chunks_covering(const struct chunks *chunks, uint64_t draws)
{
    uint64_t size = chunks->smallest;
    uint64_t behind = 0;
    for (; draws > 2 * chunks->per_doubling * size && size < chunks->largest; size *= 2)
        behind += chunks->per_doubling;
    return behind + (draws + size - 1) / size;
}

static void archive_power_of_two(struct archive *archive, size_t *count, size_t most)
{
    size_t value = *count;
    archive_count(archive, &value, most);
    archive->failed |= value == 0 || (value & (value - 1)) != 0;
    if (archive->loading && !archive->failed)
        *count = value;
}

void chunks_archive(struct chunks *chunks, struct archive *archive)
{
    archive_power_of_two(archive, &chunks->smallest, SMALLEST_CHUNK);
    archive_power_of_two(archive, &chunks->largest, LARGEST_CHUNK);
    archive_power_of_two(archive, &chunks->per_doubling, CHUNKS_PER_DOUBLING);
    archive_power_of_two(archive, &chunks->first_round, FIRST_ROUND);
    archive->failed |= chunks->smallest > chunks->largest;
}
