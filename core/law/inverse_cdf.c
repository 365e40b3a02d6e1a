/* A law's quantile is made for drawing. Where p is a level at which the cdf rests, as between two
 * atoms, rounding decides where it lands, and a large tile may round otherwise than a small one.
 * So here it only brackets the answer, from a margin around p, and the cdf itself decides.
 *
 * For a law on the integers, the inverse of cdf(k) is then the least value with that cdf. A level
 * that misses p only by rounding counts as reaching it, so that 1 / 8 is cdf(binomial(3, 0.5), 0).
 */
#include "law/inverse_cdf.h"

#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>

struct inversion {
    struct law_work *work;
    struct tile tile;
    size_t count;
    bool discrete;
    struct error *error;

    /* Tiles. */
    double *asked, *found; /* of one call to the law */
    double *low, *high;    /* the answer lies between them, both included */
    double *goal, *probe, *level;
};

static double smaller_tail(double p)
{
    return p < 0.5 ? p : 1 - p;
}

/* How far the rounding of a law's tails, and of p itself, may part two equal levels. */
static double rounding(double p)
{
    double usual = 0x1p-44 * smaller_tail(p) + 2 * DBL_EPSILON * p;
    double most = 0x1p-10 * smaller_tail(p);
    return usual < most ? usual : most;
}

/* Far more than that, and than the error of a table of masses, but seldom enough to hold a jump. */
static double margin(double p)
{
    double table_end = p < 2e-20 ? p / 2 : 1e-20;
    return p > 0 && p < 1 ? 1e-7 * smaller_tail(p) + 64 * DBL_EPSILON * p + table_end : 0;
}

/* Fills the quantiles that are best taken from this tail. */
static bool find_quantiles_in(const struct inversion *self, enum variate_tail tail, const double *p,
                              double *x)
{
    /* Up to here a law's lower tail loses at most ten bits of the upper. */
    const double turn = 1 - 0x1p-10;
    double from = tail == VARIATE_LOWER ? 0 : turn;
    double to = tail == VARIATE_LOWER ? turn : nextafter(1, 0);
    bool any = tail == VARIATE_LOWER; /* which checks the law's arguments */
    for (size_t i = 0; i < self->count; i++) {
        bool own = p[i] > from && p[i] <= to;
        self->asked[i] = !own ? 0.5 : tail == VARIATE_LOWER ? p[i] : 1 - p[i];
        any |= own;
    }
    if (any && !self->work->law->slots.quantile(self->work, self->tile, tail, self->asked,
                                                self->found, self->error))
        return false;
    for (size_t i = 0; any && i < self->count; i++)
        x[i] = p[i] > from && p[i] <= to ? self->found[i] : x[i];
    return true;
}

/* The support that a law declares may be wider than its values, as that of normal(1, 0) is. So an
 * end moves in to a far quantile if no mass at all lies beyond that. Uses `level`. */
static bool move_end_to_atom(const struct inversion *self, enum variate_tail end, const double *p,
                             double *x)
{
    const struct law_slots *slots = &self->work->law->slots;
    struct tile quiet = tile_quiet(self->tile.n, self->tile.arguments);
    double *far = self->found;
    double *log_beyond = self->level;
    array_fill(self->count, 1e-18, self->asked);
    if (!slots->quantile(self->work, quiet, end, self->asked, far, self->error))
        return false;
    for (size_t i = 0; i < self->count; i++) {
        double edge = end == VARIATE_LOWER ? nextafter(far[i], -INFINITY) : far[i];
        self->asked[i] = isfinite(edge) ? edge : 0;
    }
    if (!slots->log_tail(self->work, quiet, end, self->asked, log_beyond, self->error))
        return false;
    for (size_t i = 0; i < self->count; i++)
        if (p[i] == (end == VARIATE_UPPER) && isinf(x[i]) && isfinite(far[i]) &&
            log_beyond[i] == -INFINITY)
            x[i] = far[i];
    return true;
}

static bool find_quantiles(const struct inversion *self, const double *p, double *x)
{
    double *lower = self->asked;
    double *upper = self->found;
    array_fill(self->count, NAN, x);
    if (!find_quantiles_in(self, VARIATE_LOWER, p, x) ||
        !find_quantiles_in(self, VARIATE_UPPER, p, x))
        return false;
    if (array_find_nan(self->count, x) == self->count)
        return true;
    if (!self->work->law->slots.support(self->work, self->tile, lower, upper, self->error))
        return false;
    for (size_t i = 0; i < self->count; i++)
        x[i] = p[i] == 0 ? lower[i] : p[i] == 1 ? upper[i] : x[i];
    const struct law *law = self->work->law;
    bool has_atoms = law_may_have_atoms(law) || law->spread != LAW_SPREAD_POSITIVE;
    return !has_atoms || !law->slots.log_tail ||
           (move_end_to_atom(self, VARIATE_LOWER, p, x) &&
            move_end_to_atom(self, VARIATE_UPPER, p, x));
}

static bool find_cdf(const struct inversion *self, const double *x, double *out)
{
    for (size_t i = 0; i < self->count; i++)
        self->asked[i] = isfinite(x[i]) ? x[i] : 0;
    if (!self->work->law->slots.log_tail(self->work, self->tile, VARIATE_LOWER, self->asked, out,
                                         self->error))
        return false;
    array_exp(self->count, out, out);
    return true;
}

/* Bisection: lowers `high` to the least value from `low` on whose cdf reaches the goal. It leaves
 * `low` alone, and the lanes whose goal is NaN. */
static bool descend(const struct inversion *self)
{
    double *from = self->level;
    double *high = self->high;
    for (size_t i = 0; i < self->count; i++)
        from[i] = isnan(self->goal[i]) ? NAN : self->low[i];
    for (;;) {
        bool open = false;
        for (size_t i = 0; i < self->count; i++) {
            double middle = from[i] < high[i] ? law_midpoint(from[i], high[i]) : NAN;
            middle = self->discrete ? floor(middle) : middle;
            self->probe[i] = middle == high[i] ? from[i] : middle;
            open |= !isnan(middle);
        }
        if (!open)
            return true;
        if (!find_cdf(self, self->probe, self->found))
            return false;
        for (size_t i = 0; i < self->count; i++) {
            double probe = self->probe[i];
            if (!isnan(probe) && self->found[i] >= self->goal[i])
                high[i] = probe;
            else
                from[i] = fmax(nextafter(probe, INFINITY), self->discrete ? probe + 1 : probe);
        }
    }
}

/* Where the cdf rests at p below `high`, goes to where it came to rest. */
static bool descend_from_rest(const struct inversion *self, const double *p)
{
    double *low = self->low;
    double *high = self->high;
    for (size_t i = 0; i < self->count; i++)
        self->probe[i] = self->discrete ? high[i] - 1 : low[i] / 2 + high[i] / 2;
    if (!find_cdf(self, self->probe, self->level) ||
        (self->discrete && !find_cdf(self, high, self->found)))
        return false;
    for (size_t i = 0; i < self->count; i++) {
        bool exact = self->discrete && self->found[i] == p[i];
        bool rests = low[i] < high[i] && isfinite(self->probe[i]) && !exact &&
                     p[i] - self->level[i] <= rounding(p[i]);
        self->goal[i] = rests ? fmin(self->level[i], p[i]) : NAN;
    }
    return descend(self);
}

bool law_inverse_cdf(struct law_work *work, struct tile tile, const double *p, double *x,
                     double *spare, struct error *error)
{
    const struct law *law = work->law;
    size_t count = tile.n * shape_width(law->shape);
    struct inversion self = {work,
                             tile,
                             count,
                             law_is_discrete(law),
                             error,
                             .asked = spare,
                             .found = spare + count,
                             .low = spare + 2 * count,
                             .high = x,
                             .goal = spare + 3 * count,
                             .probe = spare + 4 * count,
                             .level = spare + 5 * count};
    if (!law->slots.log_tail || (law->unimodal && !self.discrete))
        return find_quantiles(&self, p, x);

    for (size_t i = 0; i < count; i++) {
        self.probe[i] = p[i] - margin(p[i]);
        double above = self.discrete ? p[i] + margin(p[i]) : p[i];
        self.goal[i] = above > 1 && p[i] < 1 ? 1 : above;
    }
    if (!find_quantiles(&self, self.probe, self.low) || !find_quantiles(&self, self.goal, x))
        return false;
    bool open = false;
    for (size_t i = 0; i < count; i++) {
        self.goal[i] = p[i];
        open |= self.low[i] < x[i];
    }
    return !open || ((!self.discrete || descend(&self)) && descend_from_rest(&self, p));
}
