/* Each chain is split in two, and a series has a row for each step with a place for each half. So
 * the autocovariances of all the halves at one lag are a single dot product. Chains that mix need
 * only a few lags, which is less work than a Fourier transform.
 *
 * One sort of a column gives its ranks, its folded ranks and its quantiles. */
#include "estimate/ranks.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/math.h"
#include "simd/special.h"

#include <math.h>

enum { FEWEST_STEPS = 4 };

/* The level of the tails' quantiles. */
#define TAIL 0.05

struct ranks {
    const struct pilot *pilot;
    size_t halves, length; /* of the series */
    size_t size;           /* their product */

    /* For each draw of the pilot: its place in the series; `size` for the middle of a chain of odd
     * length, which only the quantiles count. `counted` is 0 past the shortest chain's end. */
    double *places, *counted;

    double *scores; /* the normal score of each rank from 1 on, in steps of a half */
    struct points sorted, spare;
    double *series, *means;
    struct rank_figures *figures;
    bool *known;
};

/* The length of the shortest chain, or 0 if the pieces do not continue each other. */
static size_t find_length(const struct pilot *pilot, size_t chains, size_t *lengths)
{
    for (const struct piece *piece = pilot->pieces; piece < pilot->pieces + pilot->piece_count;
         piece++) {
        if (piece->chains == 0 || piece->chains > chains ||
            piece->sequence > chains - piece->chains)
            return 0;
        for (size_t lane = 0; lane < piece->chains; lane++) {
            if (lengths[piece->sequence + lane] != piece->position)
                return 0;
            lengths[piece->sequence + lane] +=
                (piece->draws + piece->chains - 1 - lane) / piece->chains;
        }
    }
    size_t shortest = SIZE_MAX;
    for (size_t chain = 0; chain < chains; chain++)
        shortest = whole_min(shortest, lengths[chain]);
    return shortest;
}

static void find_places(const struct ranks *self, size_t steps)
{
    const struct piece *piece = self->pilot->pieces;
    size_t second = steps - self->length; /* the step at which the second half begins */
    for (size_t draw = 0; draw < self->pilot->draws; piece++) {
        size_t end = draw + piece->draws;
        for (size_t step = piece->position; draw < end; step++) {
            size_t first = piece->sequence +
                           (step < second ? step * self->halves
                                          : (step - second) * self->halves + self->halves / 2);
            bool in_middle = step >= self->length && step < second;
            for (size_t lane = 0; lane < piece->chains && draw < end; lane++, draw++) {
                self->places[draw] = (double)(in_middle ? self->size : first + lane);
                self->counted[draw] = step < steps;
            }
        }
    }
}

/* Blom's offsets. The upper half mirrors the lower. */
static void find_scores(size_t size, double *scores)
{
    for (size_t i = 0; i < size; i++)
        scores[i] = (0.5 * (double)i + 0.625) / ((double)size + 0.25);
    special_normal_quantile(size, scores, scores);
    for (size_t i = 0; i + 1 < size; i++)
        scores[2 * size - 2 - i] = -scores[i];
}

bool ranks_start(struct ranks **ranks, const struct pilot *pilot, struct arena *arena,
                 struct error *error)
{
    size_t chains = pilot->layout->design.sequences;
    size_t n = pilot->draws;
    *ranks = NULL;
    if (!layout_has_chains(pilot->layout) || n / FEWEST_STEPS < chains)
        return true;
    size_t *lengths = ARENA_NEW(arena, size_t, chains, error);
    size_t steps = lengths ? find_length(pilot, chains, lengths) : 0;
    if (steps < FEWEST_STEPS)
        return lengths != NULL;

    struct ranks self = {
        .pilot = pilot,
        .halves = 2 * chains,
        .length = steps / 2,
        .size = 2 * chains * (steps / 2),
        .scores = arena_reserve(arena, 2 * n, sizeof(double), error),
        .means = ARENA_NEW(arena, double, 2 * chains, error),
        .figures = ARENA_NEW(arena, struct rank_figures, pilot->layout->column_count, error),
        .known = ARENA_NEW(arena, bool, pilot->layout->column_count, error),
    };
    double **arrays[] = {&self.places,       &self.counted,        &self.sorted.values,
                         &self.spare.values, &self.sorted.weights, &self.spare.weights,
                         &self.series};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        if (!(*arrays[i] = arena_reserve(arena, n + 1, sizeof(double), error)))
            return false;
    if (!self.scores || !self.means || !self.figures || !self.known)
        return false;
    find_places(&self, steps);
    find_scores(self.size, self.scores);
    *ranks = arena_copy(arena, &self, 1, sizeof self, error);
    return *ranks != NULL;
}

struct variances {
    double within; /* the mean of the halves' own */
    double whole;  /* the estimate that allows for their differences too */
};

/* Takes each half's mean from the series. */
static struct variances centre(const struct ranks *self)
{
    double length = (double)self->length;
    double *means = self->means;
    double *end = self->series + self->size;
    array_fill(self->halves, 0, means);
    for (const double *row = self->series; row < end; row += self->halves)
        array_add(self->halves, means, row, means);
    array_affine(self->halves, means, 0, 1 / length, means);
    for (double *row = self->series; row < end; row += self->halves)
        array_subtract(self->halves, row, means, row);

    double halves = (double)self->halves;
    array_affine(self->halves, means, -array_sum(self->halves, means) / halves, 1, means);
    double scatter = array_dot(self->size, self->series, self->series) / (double)self->size;
    return (struct variances){scatter * length / (length - 1),
                              scatter + array_dot(self->halves, means, means) / (halves - 1)};
}

static double correlation_at(const struct ranks *self, struct variances variances, size_t lag)
{
    size_t shift = lag * self->halves;
    double sum = array_dot(self->size - shift, self->series, self->series + shift);
    return 1 - (variances.within - sum / (double)self->size) / variances.whole;
}

/* Geyer's initial monotone sequence, of a centred series. The first even lag that is left out is
 * counted once, which steadies the sum for antithetic chains. */
static double effective_size(const struct ranks *self, struct variances variances)
{
    double size = (double)self->size;
    if (!(variances.whole > 0))
        return size;
    double even = 1;
    double pair = even + correlation_at(self, variances, 1);
    double least = INFINITY;
    double sum = 0;
    for (size_t lag = 2; lag + 2 < self->length && pair > 0; lag += 2) {
        least = fmin(least, pair);
        sum += least;
        even = correlation_at(self, variances, lag);
        pair = even + correlation_at(self, variances, lag + 1);
    }
    double time = 2 * sum - 1 + (even > 0 || pair >= 0 ? even : 0);
    return size / fmax(time, 1 / math_log10(size));
}

/* Of the event that a draw is at most the quantile, among n sorted draws. */
static double quantile_ess(const struct ranks *self, size_t n, double level)
{
    const double *values = self->sorted.values;
    double quantile = values[(size_t)((double)(n - 1) * level)];
    size_t below = sort_count_below(n, values, nextafter(quantile, INFINITY));
    /* An event and its opposite have one size, so the rarer is marked. */
    array_fill(self->size, 0, self->series);
    for (size_t i = level < 0.5 ? 0 : below; i < (level < 0.5 ? below : n); i++)
        self->series[(int64_t)self->sorted.weights[i]] = 1;
    return effective_size(self, centre(self));
}

/* Fills the series from points that rise, with their places as weights. Ties share a rank. */
static void score(const struct ranks *self, struct points points)
{
    for (size_t first = 0, end; first < self->size; first = end) {
        for (end = first + 1; end < self->size && points.values[end] == points.values[first];)
            end++;
        for (size_t i = first; i < end; i++)
            self->series[(int64_t)points.weights[i]] = self->scores[first + end - 1];
    }
}

/* Merges the distances from the median on its two sides, into `spare`. */
static void fold(const struct ranks *self)
{
    const double *values = self->sorted.values;
    ptrdiff_t size = (ptrdiff_t)self->size;
    ptrdiff_t up = size / 2;
    ptrdiff_t down = up - 1;
    double median = (values[down] + values[up]) / 2;
    for (ptrdiff_t i = 0; i < size; i++) {
        bool rises = down < 0 || (up < size && values[up] - median < median - values[down]);
        ptrdiff_t next = rises ? up : down;
        self->spare.values[i] = fabs(values[next] - median);
        self->spare.weights[i] = self->sorted.weights[next];
        up += rises;
        down -= !rises;
    }
}

static void drop_middles(const struct ranks *self, size_t n)
{
    double *kept = self->spare.values;
    array_affine(n, self->sorted.weights, -(double)self->size, 1, kept);
    array_compress(n, self->sorted.values, kept, self->sorted.values);
    array_compress(n, self->sorted.weights, kept, self->sorted.weights);
}

static struct rank_figures find_figures(const struct ranks *self, size_t column)
{
    const struct pilot *pilot = self->pilot;
    size_t n = array_compress(pilot->draws, pilot_column(pilot, column), self->counted,
                              self->sorted.values);
    array_compress(pilot->draws, self->places, self->counted, self->sorted.weights);
    sort_points(n, self->sorted, self->spare);
    if (self->sorted.values[0] == self->sorted.values[n - 1])
        return (struct rank_figures){NAN, NAN, NAN};

    struct rank_figures figures = {.tail_ess = quantile_ess(self, n, TAIL)};
    figures.tail_ess = fmin(figures.tail_ess, quantile_ess(self, n, 1 - TAIL));
    if (n > self->size)
        drop_middles(self, n);
    score(self, self->sorted);
    struct variances bulk = centre(self);
    figures.bulk_ess = effective_size(self, bulk);
    fold(self);
    score(self, self->spare);
    struct variances folded = centre(self);
    figures.rhat = sqrt(fmax(bulk.whole / bulk.within, folded.whole / folded.within));
    return figures;
}

struct rank_figures ranks_of(struct ranks *ranks, size_t column)
{
    if (ranks->pilot->layout->columns[column].cut != LAYOUT_NONE)
        return (struct rank_figures){0};
    if (!ranks->known[column])
        ranks->figures[column] = find_figures(ranks, column);
    ranks->known[column] = true;
    return ranks->figures[column];
}
