/* The quantile and the mode of a continuous law that has no formula for them. */
#ifndef NUMERICS_SOLVE_H
#define NUMERICS_SOLVE_H

#include <variate/plugin.h>

#include <float.h>
#include <string.h>

/* A law's own slots, which read the first `columns` of a tile. */
struct solvable {
    size_t columns;
    void (*log_density)(const struct variate_tile *tile, const double *x, double *out);
    void (*log_tail)(const struct variate_tile *tile, enum variate_tail tail, const double *x,
                     double *out);
    /* On a tile of one lane, for p up to 1/2. It should be near the truth as p goes to 0. */
    double (*guess)(const struct variate_tile *lane, enum variate_tail tail, double p);
    double lower; /* of the support: 0, or -INFINITY */
    /* Optional: whether the spread is 0, where `guess` must give the one value. */
    bool (*is_point)(const struct variate_tile *tile, size_t lane);
};

/* The double halfway between two others by count. */
static inline double halfway_by_count(double a, double b)
{
    int64_t ends[2];
    memcpy(ends, (double[]){a, b}, sizeof ends);
    for (size_t k = 0; k < 2; k++)
        ends[k] = ends[k] < 0 ? INT64_MIN - ends[k] : ends[k];
    int64_t middle = ends[0] + (int64_t)(((uint64_t)ends[1] - (uint64_t)ends[0]) / 2);
    middle = middle < 0 ? INT64_MIN - middle : middle;
    memcpy(&a, &middle, sizeof a);
    return a;
}

/* Newton's method on the log tail. Where its steps leave the bracket or stop shrinking, the bracket
 * is halved instead: by count, which must end, and in turn by length, which is mostly quicker. */
__attribute__((noinline, unused)) static double solve_lane(const struct variate_tile *lane,
                                                           const struct solvable *law,
                                                           enum variate_tail tail, double p)
{
    if (law->is_point && law->is_point(lane, 0))
        return law->guess(lane, tail, p);
    double log_p = variate_at(lane->host->log, p);
    double low = law->lower;
    double high = INFINITY;
    double x = fmin(fmax(law->guess(lane, tail, p), low == 0 ? DBL_TRUE_MIN : -DBL_MAX), DBL_MAX);
    double last_steps[2] = {INFINITY, INFINITY};
    for (unsigned round = 0, halvings = 0;; round++) {
        double log_tail = NAN;
        double log_density = NAN;
        law->log_tail(lane, tail, &x, &log_tail);
        double excess = tail == VARIATE_LOWER ? log_tail - log_p : log_p - log_tail;
        if (fabs(excess) < 2 * DBL_EPSILON)
            return x;
        *(excess < 0 ? &low : &high) = x;
        double middle = halfway_by_count(low, high);
        if (middle == low)
            return low == -INFINITY || low == law->lower ? low : high;

        law->log_density(lane, &x, &log_density);
        double step = -excess * variate_at(lane->host->exp, log_tail - log_density);
        if (fabs(excess) < 1e-8 && fabs(step) < 1e-6 * fabs(x))
            return x + step;
        double next = x + step == x ? nextafter(x, excess < 0 ? high : low) : x + step;
        if (!(low < next && next < high && fabs(step) < 0.6 * last_steps[round % 2] && round < 40))
            next = halvings++ % 2 == 0 && isfinite(high - low) ? low + (high - low) / 2 : middle;
        last_steps[round % 2] = fabs(next - x);
        x = next;
    }
}

static inline void solve_quantiles(const struct variate_tile *tile, const struct solvable *law,
                                   enum variate_tail tail, const double *p, double *x)
{
    const double *columns[VARIATE_MOST_COLUMNS];
    struct variate_tile lane = *tile;
    lane.n = 1;
    lane.columns = columns;
    for (size_t i = 0; i < tile->n; i++) {
        for (size_t k = 0; k < law->columns; k++)
            columns[k] = tile->columns[k] + i;
        x[i] = p[i] <= 0.5 ? solve_lane(&lane, law, tail, p[i])
                           : solve_lane(&lane, law, variate_other_tail(tail), 1 - p[i]);
    }
}

/* Golden-section search, for `setup`. The density has its one peak between the two ends. */
static inline double solve_mode(const struct variate_tile *lane, const struct solvable *law,
                                double low, double high)
{
    const double golden = 0.38196601125010515;
    double best = low + golden * (high - low);
    double height = NAN;
    law->log_density(lane, &best, &height);
    for (int round = 0; round < 40; round++) {
        bool rightwards = high - best > best - low;
        double x = best + golden * ((rightwards ? high : low) - best);
        double value = NAN;
        law->log_density(lane, &x, &value);
        if (value > height) {
            *(rightwards ? &low : &high) = best;
            best = x;
            height = value;
        } else {
            *(rightwards ? &high : &low) = x;
        }
    }
    return best;
}

#endif
