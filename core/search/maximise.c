#include "search/maximise.h"

#include <math.h>

enum { TRIALS = MAXIMISE_BATCH / MAXIMISE_CLIMBERS };

/* A step keeps its size if three rounds in four gain, as four trials on a slope about do. */
#define GROW 1.3
#define SHRINK 0.45

/* drift = MEMORY * drift + PULL * move. It remembers about five rounds. The two add up to more
 * than 1, so it grows for as long as the moves follow it. */
#define MEMORY 0.8
#define PULL 0.3

/* Scores this close are the same. Callers allow margins that are twenty times as wide. */
#define LEVEL 1e-3

bool maximiser_start(struct maximiser *maximiser, struct arena *arena, struct error *error)
{
    size_t d = maximiser->dimensions;
    maximiser->trials =
        ARENA_NEW(arena, double, (MAXIMISE_BATCH + 2 * MAXIMISE_CLIMBERS) * d, error);
    for (size_t c = 0; maximiser->trials && c < MAXIMISE_CLIMBERS; c++) {
        maximiser->climbers[c].x = maximiser->trials + (MAXIMISE_BATCH + 2 * c) * d;
        maximiser->climbers[c].drift = maximiser->climbers[c].x + d;
    }
    return maximiser->trials != NULL;
}

void maximiser_offer(struct maximiser *maximiser, const double *x, size_t stride, double score,
                     double step)
{
    if (maximiser->count < MAXIMISE_CLIMBERS && score > -INFINITY)
        maximiser->climbers[maximiser->count++].score = -INFINITY;
    struct climber *worst = maximiser->climbers;
    for (size_t c = 1; c < maximiser->count; c++)
        worst = maximiser->climbers[c].score < worst->score ? &maximiser->climbers[c] : worst;
    if (maximiser->count == 0 || !(score > worst->score))
        return;
    for (size_t j = 0; j < maximiser->dimensions; j++) {
        worst->x[j] = x[j * stride];
        worst->drift[j] = 0;
    }
    worst->score = score;
    worst->step = step;
    worst->level_rounds = 0;
}

static void lay_trials(const struct maximiser *maximiser, struct climber *const *climbers,
                       size_t count, size_t round, struct rng_stream *stream)
{
    size_t d = maximiser->dimensions;
    for (size_t j = 0; j < d; j++) {
        double normals[MAXIMISE_CLIMBERS];
        rng_normal(stream, count, normals);
        for (size_t c = 0; c < count; c++) {
            double from = climbers[c]->x[j];
            double step = climbers[c]->step * maximiser->scales[j];
            size_t axis = (round + (size_t)(climbers[c] - maximiser->climbers)) % d;
            double *x = maximiser->trials + (j * count + c) * TRIALS;
            x[0] = from + climbers[c]->drift[j] + step * normals[c];
            x[1] = from + climbers[c]->drift[j] - step * normals[c];
            x[2] = j == axis ? from + step : from;
            x[3] = j == axis ? from - step : from;
        }
    }
}

static void advance(struct climber *climber, size_t dimensions, const double *x, size_t stride,
                    const double *scores)
{
    double before = climber->score;
    bool level = true;
    const double *best = NULL;
    for (size_t i = 0; i < TRIALS; i++) {
        level = level && (scores[i] == before || fabs(scores[i] - before) <= LEVEL);
        best = scores[i] > climber->score ? x + i : best;
        climber->score = scores[i] > climber->score ? scores[i] : climber->score;
    }
    for (size_t j = 0; j < dimensions; j++) {
        double next = best ? best[j * stride] : climber->x[j];
        climber->drift[j] = MEMORY * climber->drift[j] + PULL * (next - climber->x[j]);
        climber->x[j] = next;
    }
    climber->step *= level || climber->score > before ? GROW : SHRINK;
    climber->level_rounds = climber->score > before + LEVEL ? 0 : climber->level_rounds + level;
}

bool maximiser_run(struct maximiser *maximiser, size_t rounds, struct rng_stream *stream,
                   struct error *error)
{
    size_t d = maximiser->dimensions;
    for (size_t round = 0; round < rounds; round++) {
        /* Each axis has had its turn, on average, before a climber is taken to be at the top. */
        struct climber *climbing[MAXIMISE_CLIMBERS];
        size_t count = 0;
        for (size_t c = 0; c < maximiser->count; c++)
            if (maximiser->climbers[c].level_rounds <= d)
                climbing[count++] = &maximiser->climbers[c];
        if (count == 0)
            break;
        size_t n = count * TRIALS;
        double scores[MAXIMISE_BATCH];
        lay_trials(maximiser, climbing, count, round, stream);
        if (!maximiser->score(maximiser->context, n, maximiser->trials, scores, error))
            return false;
        for (size_t c = 0; c < count; c++)
            advance(climbing[c], d, maximiser->trials + c * TRIALS, n, scores + c * TRIALS);
    }
    return true;
}
