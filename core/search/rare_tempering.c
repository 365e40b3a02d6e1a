/* Sequential Monte Carlo (Del Moral, Doucet and Jasra 2006) on the spread of the scores.
 *
 * Draws with their spread inflated reach the far tails at once. The spread s then shrinks to 1 in
 * steps, while particles y follow the density f(s y) phi(y): each step weighs and resamples them,
 * and moves them by pCN steps (Cotter et al. 2013), whose acceptance does not fall with the
 * dimension. The product of the steps' mean weights estimates the mean of f.
 *
 * No spread makes 25 tosses all fall tails. So each series of scores is also shifted as a whole, up
 * and then down, and that shift shrinks to 0 in the same way.
 *
 * A region is lost where it lies inside one that was found and does not touch it along a ray, as a
 * thin shell does. That can only make the estimate too small. */
#include "search/rare.h"

#include "base/column.h"
#include "base/whole.h"
#include "simd/array.h"
#include "simd/math.h"
#include "simd/special.h"

#include <math.h>
#include <string.h>

enum {
    PARTICLES = RARE_BATCH,
    /* A step must leave this many alive, and each is moved until about three in four have parted
     * from their copies. With fewer of either, estimates of 1e-9 are often 1000 times too small.
     */
    FEWEST_ALIVE = PARTICLES / 6,
    MOVES = 3,
    MOVES_FROM_WIDE = 8, /* where a single particle may be all that there is */
    MOST_STEPS = 160,    /* a chance of 1e-50 takes about 100 */
};

/* One draw in 44 lies two of its spreads out: at 6 and at 16 scores. The second is for regions that
 * the first cannot reach, whose chance is so small that only vast values count. */
static const struct start {
    double spread;
    double floor; /* values below it are taken as 0 */
} starts[] = {{3, 0}, {8, 1e8}};

/* With this shift, a thousand scores in a row have the same sign in one draw of four. */
#define FIRST_SHIFT 3.0

/* A step whose weights have this share of their full effective size needs no moves. */
#define EVEN_WEIGHTS 0.8

/* A chance from a few particles may be this many times too small. */
#define CHANCE_MARGIN 3.0

/* In logs: how much of the region a step aims to give up. */
#define STEP_LOSS 1.2

/* The share of pCN steps that should be accepted (Papaioannou et al. 2015), and their first size.
 */
#define BEST_ACCEPTANCE 0.44
#define FIRST_STEP 0.6

/* A particle y stands for the scores spread * y, with the shift added to those of the series. */
struct level {
    double spread, shift;
};

struct tempering {
    const struct rare_function *function;
    struct rare_tempering settings;
    double *y, *proposed, *z; /* tiles */
    double values[PARTICLES];
    struct level level;
    const struct rare_series *series; /* or NULL */
    double floor;
    double mean;       /* of the function up to its ceiling, at this level */
    double log_chance; /* that it is above 0 */
    double step;       /* of pCN */
};

static double capped(const struct tempering *self, double value)
{
    return fmin(value, self->settings.ceiling);
}

static bool is_final(struct level level)
{
    return level.spread == 1 && level.shift == 0;
}

static void shift_series(struct rare_series series, double shift, double *z)
{
    for (size_t j = series.first; j < series.end; j += series.stride) {
        double *part = z + j * PARTICLES;
        array_affine(whole_min(series.width, series.end - j) * PARTICLES, part, shift, 1, part);
    }
}

static bool evaluate(const struct tempering *self, const double *y, struct level level,
                     double *values, struct error *error)
{
    array_affine(PARTICLES * self->function->dimensions, y, 0, level.spread, self->z);
    if (self->series)
        shift_series(*self->series, level.shift, self->z);
    if (!self->function->evaluate(self->function->context, PARTICLES, self->z, values, error))
        return false;
    for (size_t i = 0; i < PARTICLES; i++)
        values[i] = values[i] > self->floor ? values[i] : 0;
    return true;
}

/* Systematic resampling. The particles take the given values, and the mean their mean weight. */
static void resample(struct tempering *self, const double *weights, const double *values)
{
    double total = array_sum(PARTICLES, weights);
    double offset;
    rng_uniform(self->function->stream, 1, &offset);
    size_t picks[PARTICLES];
    size_t last = PARTICLES - 1;
    while (weights[last] == 0)
        last--;
    size_t alive = 0;
    double through = weights[0];
    for (size_t i = 0, pick = 0; i < PARTICLES; i++) {
        while (pick < last && through < total * ((double)i + offset) / PARTICLES)
            through += weights[++pick];
        picks[i] = pick;
        self->values[i] = values[pick];
        alive += weights[i] > 0;
    }
    column_gather(PARTICLES, self->function->dimensions, self->y, PARTICLES, picks, self->proposed);
    memcpy(self->y, self->proposed, PARTICLES * self->function->dimensions * sizeof(double));
    self->mean *= total / PARTICLES;
    self->log_chance += math_log((double)alive / PARTICLES);
}

static bool move(struct tempering *self, struct error *error)
{
    size_t dimensions = self->function->dimensions;
    double kept = sqrt(1 - self->step * self->step);
    rng_normal(self->function->stream, PARTICLES * dimensions, self->proposed);
    for (size_t i = 0; i < PARTICLES * dimensions; i++)
        self->proposed[i] = kept * self->y[i] + self->step * self->proposed[i];
    double values[PARTICLES];
    double u[PARTICLES];
    if (!evaluate(self, self->proposed, self->level, values, error))
        return false;
    rng_uniform(self->function->stream, PARTICLES, u);
    double accepted = 0;
    for (size_t i = 0; i < PARTICLES; i++) {
        if (u[i] * capped(self, self->values[i]) >= capped(self, values[i]))
            continue;
        accepted++;
        self->values[i] = values[i];
        for (size_t j = 0; j < dimensions; j++)
            self->y[j * PARTICLES + i] = self->proposed[j * PARTICLES + i];
    }
    self->step = fmin(self->step * math_exp(accepted / PARTICLES - BEST_ACCEPTANCE), 1);
    return true;
}

/* Leaves the mean at 0 if no draw finds a value. */
static bool draw_wide(struct tempering *self, struct error *error)
{
    double values[PARTICLES];
    double weights[PARTICLES];
    for (size_t i = 0; i < (self->series ? 1 : self->settings.wide_batches); i++) {
        rng_normal(self->function->stream, PARTICLES * self->function->dimensions, self->y);
        if (!evaluate(self, self->y, self->level, values, error))
            return false;
        if (array_greatest(PARTICLES, values) == 0)
            continue;
        for (size_t k = 0; k < PARTICLES; k++)
            weights[k] = capped(self, values[k]);
        self->mean = 1;
        resample(self, weights, values);
        break;
    }
    return true;
}

static bool move_often(struct tempering *self, size_t moves, struct error *error)
{
    for (size_t i = 0; i < moves; i++)
        if (!move(self, error))
            return false;
    return true;
}

/* The log of a normal tail's chance goes as 1 / s^2. How it goes with a shift is not known, so a
 * whole step takes half of the first. */
static struct level next_level(const struct tempering *self, double fraction)
{
    double growth = fraction * STEP_LOSS / fmax(1 - self->log_chance, STEP_LOSS);
    double shift = fmax(fabs(self->level.shift) - fraction * FIRST_SHIFT / 2, 0);
    return (struct level){fmax(self->level.spread / sqrt(1 + growth), 1),
                          copysign(shift, self->level.shift)};
}

/* A longer run is rarer and constrains more scores, so pCN steps are shorter and more are needed.
 * MOVES alone would lose a run of 35 tosses. */
static size_t count_moves(const struct tempering *self, const double *weights)
{
    if (!self->series)
        return MOVES;
    double total = array_sum(PARTICLES, weights);
    double effective = total * total / array_dot(PARTICLES, weights, weights);
    return effective > EVEN_WEIGHTS * PARTICLES ? 0 : (size_t)(MOVES - self->log_chance);
}

/* A step that loses too many particles is tried again at a fraction of its length. So is a shift
 * that loses too much weight, for it may leave the large values behind and keep the small. */
static bool shrink(struct tempering *self, double *fraction, struct error *error)
{
    struct level level = next_level(self, *fraction);
    double values[PARTICLES];
    double weights[PARTICLES];
    if (!evaluate(self, self->y, level, values, error))
        return false;
    size_t alive = 0;
    for (size_t i = 0; i < PARTICLES; i++) {
        weights[i] = capped(self, values[i]) / capped(self, self->values[i]);
        alive += weights[i] > 0;
    }
    double total = array_sum(PARTICLES, weights);
    bool too_long = alive < FEWEST_ALIVE || (self->series && total < FEWEST_ALIVE);
    *fraction = too_long ? *fraction / 2 : fmin(*fraction * 1.2, 1);
    if (too_long)
        return true;
    self->level = level;
    resample(self, weights, values);
    return move_often(self, count_moves(self, weights), error);
}

/* Of regions with the same chance at this spread, a half-space keeps about the most at spread 1.
 * Values in the tails only fall with the spread, or with the shift. */
static double most_at_the_end(const struct tempering *self)
{
    double mean_value = 0;
    for (size_t i = 0; i < PARTICLES; i++)
        mean_value += self->values[i] / capped(self, self->values[i]) / PARTICLES;
    double chance = math_exp(self->log_chance);
    double likely = fmin(CHANCE_MARGIN * chance, 0.5);
    double score;
    special_normal_quantile(1, &likely, &score);
    double at_the_end = math_erfc(-score * self->level.spread * M_SQRT1_2) / 2;
    return mean_value * self->mean / chance * fmin(at_the_end, self->settings.most_chance);
}

/* Stops short of the final level if it gives up. */
static bool temper(struct tempering *self, struct error *error)
{
    if (!draw_wide(self, error))
        return false;
    double fraction = 1;
    for (size_t step = 0; !is_final(self->level) && step < MOST_STEPS; step++) {
        if (!(self->mean > 0) || most_at_the_end(self) < self->function->negligible)
            break;
        bool are_few = step == 0 && (!self->series || self->log_chance < -STEP_LOSS);
        if ((are_few && !move_often(self, MOVES_FROM_WIDE, error)) ||
            !shrink(self, &fraction, error))
            return false;
    }
    return true;
}

/* The spreads come first, and then each series in both directions. */
static void choose_start(struct tempering *self, size_t index)
{
    if (index < COUNT_OF(starts)) {
        self->level.spread = starts[index].spread;
        self->floor = starts[index].floor;
        return;
    }
    index -= COUNT_OF(starts);
    self->series = &self->settings.series[index / 2];
    self->level = (struct level){1, index % 2 ? -FIRST_SHIFT : FIRST_SHIFT};
}

bool rare_by_tempering(const struct rare_function *function, struct rare_tempering settings,
                       struct error *error)
{
    size_t size = PARTICLES * function->dimensions;
    double *room = ARENA_NEW(function->arena, double, 3 * size, error);
    for (size_t i = 0; room && i < COUNT_OF(starts) + 2 * settings.series_count; i++) {
        struct tempering self = {function,    settings,        room,
                                 room + size, room + 2 * size, .step = FIRST_STEP};
        choose_start(&self, i);
        if (!temper(&self, error))
            return false;
        if (!is_final(self.level))
            continue;
        double weights[PARTICLES];
        for (size_t k = 0; k < PARTICLES; k++)
            weights[k] = self.mean / PARTICLES / capped(&self, self.values[k]);
        if (!function->take(function->context, (struct weighted_points){PARTICLES, self.y, weights},
                            error))
            return false;
    }
    return room != NULL;
}
