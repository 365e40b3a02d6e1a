/* Finds the target's mass that an importance proposal misses. Weights that were never drawn leave
 * no trace in those that were, so only a search can tell.
 *
 * Points stand for the target's mass: from its cells if it is a scalar, else from its draws, else
 * the densest that the proposal does not cover. Their mass is added up by the size of their weight.
 */
#include "sampler/importance.h"

#include "base/whole.h"
#include "law/tabled.h"
#include "sampler/ratio.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

enum {
    BATCH = RATIO_BATCH,
    POINTS_IN_CELL = 8,
    DRAWN_BATCHES = 32,        /* 4096 draws seldom miss a mode with 0.1% of the mass */
    DRAWN_VALUES = 1 << 20,    /* at most, unless one batch has more */
    MOST_STRETCHED_WIDTH = 50, /* beyond it, stretched draws stand for next to no mass */
    MOST_SEARCHED_WIDTH = 10000,
};

/* Mass always counts as missed where weights are e^11.5 = 100,000 times their mean. Down to e^2 it
 * does if a run would have few draws there, and it outweighs the error that the others show. */
#define LOG_MISSED 11.5
#define LOG_SUSPECT 2.0
#define LOG_BIN 0.25
enum { BINS = 38 }; /* of width LOG_BIN, from LOG_SUSPECT to LOG_MISSED */
#define FEW_DRAWS 5.0
#define OUTWEIGHS 3.0

/* Less missed mass than this is below the error of any run. */
#define NEGLIGIBLE 1e-7

/* In logs: a dip in the density that sets a missed mode apart. */
#define VALLEY 2.0

struct histogram {
    double masses[BINS + 1]; /* as shares of the target's; the last is above LOG_MISSED */

    /* The heaviest point in each bin, or the first of equals. */
    struct sample {
        double mass, log_weight;
        size_t number;
    } heaviest[BINS + 1];
    double *points;
    size_t count; /* of the points so far */
};

/* Counts point i of the n just tried. */
static void add_point(struct histogram *histogram, const struct ratio_search *search, size_t n,
                      size_t i, double mass)
{
    double log_weight = search->log_ratios[i] - search->log_normalizer;
    if (!(log_weight > LOG_SUSPECT && mass > 0))
        return;
    size_t bin = (size_t)fmin((log_weight - LOG_SUSPECT) / LOG_BIN, BINS);
    histogram->masses[bin] += mass;
    if (mass <= histogram->heaviest[bin].mass)
        return;
    histogram->heaviest[bin] = (struct sample){mass, log_weight, histogram->count++};
    column_gather(n, search->width, search->x, 1, &i, histogram->points + bin * search->width);
}

static bool add_cells(struct histogram *histogram, struct ratio_search *search, struct error *error)
{
    enum { N = POINTS_IN_CELL };
    for (size_t c = 0; c < search->mass.count; c++) {
        const struct mass_cell *cell = &search->mass.cells[c];
        for (size_t i = 0; i < N; i++)
            search->x[i] = cell->low + ((double)i + 0.5) / N * (cell->high - cell->low);
        if (!ratio_try(search, N, RATIO_AS_GIVEN, error))
            return false;
        const double *logs = search->work.log_target;
        double shares[N];
        array_affine(N, logs, -array_greatest(N, logs), 1, shares);
        array_exp(N, shares, shares);
        double unit = cell->probability / array_sum(N, shares);
        for (size_t i = 0; i < N; i++)
            add_point(histogram, search, N, i, unit * shares[i]);
    }
    return true;
}

/* Stretched to twice their distance from their middle, the draws just tried reach far rarer mass.
 * Each then stands for less than a draw, and counts only if that is far less, since plain draws
 * cover the rest. */
static bool add_stretched(struct histogram *histogram, struct ratio_search *search,
                          double draw_mass, struct error *error)
{
    double log_shares[BATCH];
    array_affine(BATCH, search->work.log_target, (double)search->width * M_LN2, -1, log_shares);
    for (size_t j = 0; j < search->width; j++) {
        double *x = search->x + j * BATCH;
        array_affine(BATCH, x, -array_sum(BATCH, x) / BATCH, 2, x);
        for (size_t i = 0; i < BATCH; i++)
            if (!(x[i] > search->lower[j] && x[i] < search->upper[j]))
                log_shares[i] = -INFINITY;
    }
    if (!ratio_try(search, BATCH, RATIO_AS_GIVEN, error))
        return false;
    for (size_t i = 0; i < BATCH; i++) {
        double share = math_exp(log_shares[i] + search->work.log_target[i]);
        if (share < 0.01)
            add_point(histogram, search, BATCH, i, share * draw_mass);
    }
    return true;
}

static bool add_draws(struct histogram *histogram, struct ratio_search *search, struct error *error)
{
    const struct law *target = search->work.pair->target;
    const struct law *law = law_for_drawing(target, search->arena, error);
    struct law_work *work = law ? law_start(law, BATCH, search->arena, error) : NULL;
    if (!work)
        return false;
    size_t batches = whole_min(DRAWN_VALUES / (BATCH * search->width) + 1, DRAWN_BATCHES);
    double mass = 1 / (double)(batches * BATCH);
    bool stretch = target->normalised && target->constraint == LAW_INTERVAL &&
                   search->width <= MOST_STRETCHED_WIDTH;
    for (size_t batch = 0; batch < batches; batch++) {
        if (!law->slots.draw(work, law_fixed_tile(BATCH), search->stream, search->x, error) ||
            !ratio_try(search, BATCH, RATIO_AS_GIVEN, error))
            return false;
        for (size_t i = 0; i < BATCH; i++)
            add_point(histogram, search, BATCH, i, mass);
        if (stretch && !add_stretched(histogram, search, mass, error))
            return false;
    }
    return true;
}

/* How far the missed mass reaches along an axis before its density falls by a factor of e.
 * Distances double, so the true one is some 1.4 times the last that passed. */
static bool measure_side(struct ratio_search *search, struct ratio_point point, size_t j,
                         double *side, struct error *error)
{
    array_spread(BATCH, search->width, (struct column){point.x, 1, false}, search->x);
    double *x = search->x + j * BATCH;
    for (size_t i = 0; i < BATCH; i++)
        x[i] += ldexp(i % 2 ? search->scale[j] : -search->scale[j], (int)(i / 2) - 32);
    if (!ratio_try(search, BATCH, RATIO_AS_GIVEN, error))
        return false;
    double reach[2] = {0, 0};
    for (size_t way = 0; way < 2; way++)
        for (size_t i = way; i < BATCH && search->work.log_target[i] > point.log_target - 1 &&
                             search->log_ratios[i] > search->log_uncovered - 1;
             i += 2)
            reach[way] = fabs(x[i] - point.x[j]);
    *side = 1.4 * (reach[0] + reach[1]) + law_is_discrete(search->work.pair->target);
    return true;
}

/* The densest point that is missed stands for a box around it. */
static bool add_densest(struct histogram *histogram, struct ratio_search *search,
                        struct error *error)
{
    search->log_uncovered = search->log_normalizer + LOG_MISSED;
    if (!ratio_search_run(search, error))
        return false;
    struct ratio_point point = search->uncovered;
    if (point.log_target == -INFINITY)
        return true;
    point.x = histogram->points + BINS * search->width;
    memcpy(point.x, search->uncovered.x, search->width * sizeof(double));
    double log_mass = point.log_target - search->log_normalizer;
    for (size_t j = 0; j < search->width; j++) {
        double side;
        if (!measure_side(search, point, j, &side, error))
            return false;
        log_mass += math_log(side);
    }
    /* An estimated normaliser lacks this mass. */
    histogram->masses[BINS] = histogram->heaviest[BINS].mass = search->work.pair->target->normalised
                                                                   ? fmin(math_exp(log_mass), 1)
                                                                   : 1 / (1 + math_exp(-log_mass));
    histogram->heaviest[BINS].log_weight = point.log_ratio - search->log_normalizer;
    return true;
}

static bool fill(struct histogram *histogram, struct ratio_search *search, struct error *error)
{
    const struct law *target = search->work.pair->target;
    bool drawable = target->slots.draw || target->slots.for_drawing || law_can_table(target);
    histogram->points = ARENA_NEW(search->arena, double, (BINS + 1) * search->width, error);
    return histogram->points && (search->mass.count > 0 ? add_cells
                                 : drawable             ? add_draws
                                                        : add_densest)(histogram, search, error);
}

/* The first bin that counts as missed in a run of this length. */
static size_t first_missed(const double *masses, double samples)
{
    size_t first = BINS;
    double draws = 0;
    double variance = 1; /* of the weights below that bin */
    for (size_t bin = BINS; bin-- > 0;) {
        double weight = math_exp(LOG_SUSPECT + ((double)bin + 0.5) * LOG_BIN);
        draws += samples * masses[bin] / weight;
        first = draws < FEW_DRAWS ? bin : first;
        variance += draws < FEW_DRAWS ? 0 : masses[bin] * weight;
    }
    double unseen = array_sum(BINS - first, masses + first);
    return unseen * sqrt(samples) > OUTWEIGHS * sqrt(variance) ? first : BINS;
}

/* Halves the run for as long as it misses nothing. */
static double least_draws(const double *masses, double samples)
{
    while (samples > 1) {
        size_t first = first_missed(masses, samples / 2);
        if (array_sum(BINS + 1 - first, masses + first) >= NEGLIGIBLE)
            break;
        samples /= 2;
    }
    return samples;
}

/* Weights grow steadily towards mass that adjoins the proposal's, and a longer run may reach it.
 * They give no sign of mass across a valley, or where the proposal never goes. */
static bool classify(struct importance *importance, const struct histogram *histogram,
                     struct ratio_search *search, double samples, struct error *error)
{
    size_t first = first_missed(histogram->masses, samples);
    importance->missed = array_sum(BINS + 1 - first, histogram->masses + first);
    importance->least_draws = least_draws(histogram->masses, samples);
    if (!(importance->missed >= NEGLIGIBLE))
        return true;
    size_t worst = first;
    for (size_t bin = first; bin <= BINS; bin++) {
        struct sample a = histogram->heaviest[bin];
        struct sample b = histogram->heaviest[worst];
        worst = a.mass > b.mass || (a.mass == b.mass && a.number < b.number) ? bin : worst;
    }
    const double *point = histogram->points + worst * search->width;
    importance->missed_at = ratio_describe(search, point);

    for (size_t j = 0; j < search->width; j++)
        for (size_t i = 0; i < BATCH; i++)
            search->x[j * BATCH + i] =
                point[j] + (search->centre[j] - point[j]) * (double)i / (BATCH - 1);
    if (!ratio_try(search, BATCH, RATIO_AS_GIVEN, error))
        return false;
    const double *path = search->work.log_target;
    bool apart = array_least(BATCH, path) < fmin(path[0], path[BATCH - 1]) - VALLEY;
    bool unseen = worst == BINS && (apart || histogram->heaviest[BINS].log_weight == INFINITY);
    importance->sampler.coverage = unseen ? SAMPLER_MISSES_UNSEEN : SAMPLER_FALLS_SHORT;
    return true;
}

static bool keep_findings(struct importance *importance, const struct ratio_search *search,
                          struct arena *arena, struct error *error)
{
    if (search->densest.log_target == -INFINITY)
        return error_input(error, importance->pair.where,
                           "the target's density is zero, negative or NaN wherever it was tried, "
                           "as at %s",
                           ratio_describe(search, search->centre).text);
    struct sampler *sampler = &importance->sampler;
    if (!sampler->target->normalised)
        *(search->mass.count > 0 ? &sampler->log_normalizer : &sampler->log_unit) =
            search->log_normalizer;
    ratio_mark_mass(search, &importance->pair, 0);
    importance->anchor = arena_copy(arena, search->densest.x, search->width, sizeof(double), error);
    return importance->anchor != NULL;
}

bool importance_check_coverage(struct importance *importance, double samples, struct arena *arena,
                               struct error *error)
{
    if (shape_width(importance->pair.target->shape) > MOST_SEARCHED_WIDTH)
        return true;
    struct arena scratch = {0};
    struct ratio_search search;
    struct histogram histogram = {0};
    bool checked = ratio_search_start(&search, &importance->pair, &scratch, error) &&
                   fill(&histogram, &search, error) &&
                   classify(importance, &histogram, &search, samples, error) &&
                   keep_findings(importance, &search, arena, error);
    arena_free(&scratch);
    return checked;
}
