/* Whether a joint law has the uniform margins of a copula. */
#include "law/copula.h"

#include "base/whole.h"
#include "simd/math.h"

#include <math.h>

enum { BINS = 64 };

#define FALSE_ALARM 1e-9

/* A value outside the unit interval is counted in no bin. */
static bool count_draws(const struct law *law, size_t tiles, double *counts, struct arena *arena,
                        struct error *error)
{
    size_t size = TILE_DRAWS * shape_width(law->shape);
    double *x = ARENA_NEW(arena, double, 2 * size, error);
    struct law_work *work = x ? law_start(law, TILE_DRAWS, arena, error) : NULL;
    struct rng_stream *stream = work ? rng_stream_single(rng_defaults(), 0, arena, error) : NULL;
    struct tile tile = law_fixed_tile(TILE_DRAWS);
    for (size_t done = 0; stream && done < tiles; done++) {
        if (!law->slots.draw)
            rng_uniform(stream, size, x + size);
        if (!(law->slots.draw ? law->slots.draw(work, tile, stream, x, error)
                              : law_map(work, tile, x + size, x, error)))
            return false;
        for (size_t i = 0; i < size; i++)
            if (x[i] >= 0 && x[i] <= 1)
                counts[i / TILE_DRAWS * BINS + whole_min((size_t)(x[i] * BINS), BINS - 1)]++;
    }
    return stream != NULL;
}

/* By the inequality of Dvoretzky, Kiefer and Wolfowitz, with Massart's (1990) constant. */
static bool check_counts(const struct law *law, const double *counts, double draws,
                         struct error *error)
{
    size_t width = shape_width(law->shape);
    double allowed = sqrt(math_log(2 * (double)width / FALSE_ALARM) / (2 * draws));
    for (size_t j = 0; j < width; j++) {
        double share = 0;
        for (size_t bin = 0; bin < BINS; bin++) {
            double edge = (double)(bin + 1) / BINS;
            share += counts[j * BINS + bin] / draws;
            if (fabs(share - edge) > allowed)
                return error_input(error, law->where,
                                   "%s is not a copula, since its margins are not uniform: "
                                   "element %zu lies from 0 to %.3g in %.3g of its draws",
                                   law->name, j + 1, edge, share);
        }
    }
    return true;
}

bool copula_check_margins(const struct law *law, size_t draws, struct error *error)
{
    struct arena arena = {0};
    size_t tiles = draws / TILE_DRAWS + 1;
    double *counts = ARENA_NEW(&arena, double, BINS *shape_width(law->shape), error);
    bool uniform = counts && count_draws(law, tiles, counts, &arena, error) &&
                   check_counts(law, counts, (double)(tiles * TILE_DRAWS), error);
    arena_free(&arena);
    return uniform;
}
