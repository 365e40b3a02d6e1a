/* Writes the default engine's words for ever, for a test battery: `make dieharder`.
 *
 * Streams are keyed as in a run, for neighbouring variables, chunks and seeds. They are woven
 * together word by word, which puts side by side the values that meet in one draw, and in turn
 * tile by tile, which does so for the lanes of one stream. */
#include "base/shape.h"
#include "rng/rng.h"

#include <stdio.h>
#include <stdlib.h>

enum { VARIABLES = 4, CHUNKS = 4, SEEDS = 4, STREAMS = VARIABLES * CHUNKS * SEEDS };
enum { TILES_IN_CHUNK = 16 };

static bool write_tiles(struct rng_stream *const streams[STREAMS], bool by_word)
{
    static uint64_t woven[STREAMS * TILE_DRAWS];
    for (size_t s = 0; s < STREAMS; s++) {
        uint64_t tile[TILE_DRAWS];
        rng_words(streams[s], TILE_DRAWS, tile);
        for (size_t i = 0; i < TILE_DRAWS; i++)
            woven[by_word ? i * STREAMS + s : s * TILE_DRAWS + i] = tile[i];
    }
    return fwrite(woven, sizeof woven, 1, stdout) == 1;
}

static bool open_streams(struct rng_stream *streams[STREAMS], struct arena *arena,
                         struct error *error)
{
    struct rng_settings settings = rng_defaults();
    for (size_t s = 0; s < STREAMS; s++) {
        settings.seed = s / VARIABLES / CHUNKS;
        const struct rng_family *family = rng_family_new(&settings, VARIABLES, arena, error);
        streams[s] = family ? rng_stream_new(family, arena, error) : NULL;
        if (!streams[s])
            return false;
    }
    return true;
}

int main(void)
{
    struct arena arena = {0};
    struct error error;
    struct rng_stream *streams[STREAMS];
    if (!open_streams(streams, &arena, &error)) {
        fprintf(stderr, "%s\n", error.message);
        arena_free(&arena);
        return EXIT_FAILURE;
    }
    bool wanted = true;
    for (uint64_t round = 0; wanted; round++) {
        for (size_t s = 0; s < STREAMS; s++)
            rng_stream_key(streams[s], s % VARIABLES, round * CHUNKS + s / VARIABLES % CHUNKS);
        for (size_t tile = 0; wanted && tile < TILES_IN_CHUNK; tile++)
            wanted = write_tiles(streams, round % 2);
    }
    arena_free(&arena);
    return EXIT_SUCCESS;
}
