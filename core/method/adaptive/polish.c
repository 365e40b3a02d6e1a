/* Fits a component's VEGAS maps, and shares out the draws. */
#include "method/adaptive/learner.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/math.h"

/* In points. A sample needs so many for each dimension to tell one axis's part from the others'. */
enum { LEAST_POINTS = 256, POINTS_PER_DIMENSION = 48, MOST_VALUES = 1 << 21, MOST_SPENT = 1 << 18 };

/* The share of the run's likely length that polishing may take. */
#define WORTH_SPENDING 0.25

/* The model's own law is the defence, and is left alone unless it holds this share of the mass. */
#define LEAST_WEIGHT 0.02

/* Sobol points take their error from the finest detail, which a map adds to. So maps must cut the
 * variance by this factor to be kept, unless the terms have a long tail. */
#define WORTH_KEEPING 2.0

/* Of the variance, in one term. */
#define OUTLIER_SHARE 0.1

static double least_tolerance(const struct learner *self)
{
    double tolerance = 1;
    for (size_t a = 0; a < self->aims->count; a++)
        tolerance = fmin(tolerance, learner_tolerance(self, a));
    return tolerance;
}

/* Maps are fitted out to where a tail holds a hundredth of the error. */
static size_t depth_of(const struct learner *self)
{
    return (size_t)fmin(math_log2(100 / least_tolerance(self)), 23) | 1;
}

/* A component's own draws would seldom show how large the terms are in its tails. So some points
 * have one axis moved out, by a number of octaves that is uniform; each point then has its own
 * share. */
static bool probe(struct learner *self, size_t k, size_t n)
{
    const double first = 3; /* octaves */
    if (!learner_fill(self, n))
        return false;
    size_t d = self->dimensions;
    size_t each = 3 * n / 8 / d;
    size_t plain = n - each * d;
    double octaves = (double)depth_of(self) - first;
    double *densities = self->sample.shares;
    array_fill(n, (double)plain / (double)n, densities);
    for (size_t j = 0; j < d; j++) {
        double *tails = self->z + j * n;
        double *moved = tails + plain + j * each;
        double *distances = self->sample.spare;
        array_abs(each, moved, distances);
        array_affine(each, distances, -M_LN2 * first, -2 * M_LN2 * octaves, distances);
        array_exp(each, distances, distances);
        for (size_t i = 0; i < each; i++)
            moved[i] = copysign(distances[i], moved[i]);
        double scale = (double)each / ((double)n * 2 * M_LN2 * octaves);
        for (size_t i = 0; i < n; i++)
            densities[i] += fabs(tails[i]) <= 0.125 ? scale / fabs(tails[i]) : 0;
    }
    for (size_t i = 0; i < n; i++)
        densities[i] = 1 / densities[i];
    array_affine(n, densities, 0, (double)n / array_sum(n, densities), self->sample.shares);
    return learner_map(self, k);
}

/* How many draws the goal is likely to need, for terms of this variance. The error of Sobol points
 * falls as about n^-2/3 in a few dimensions, and as n^-1/2 in many; but where it comes of a few
 * terms in a tail, only as 1 / n. */
static double likely_length(const struct learner *self, double variance)
{
    const struct experiment *experiment = self->request->source->model->experiment;
    double tolerance = least_tolerance(self);
    double power = fmin(0.75 + (double)self->dimensions / 200, 1);
    double length = math_pow(variance / (tolerance * tolerance), power);
    return fmin(fmax(length, fmin(100 * sqrt(variance), 2) / tolerance),
                (double)experiment->samples);
}

/* Any power of the terms gives the same maps for a product of functions of one axis, and a low one
 * has less noise. Squares give the best maps for any other, and serve once the terms are even, or
 * where many are 0. */
static double raise_terms(const struct learner *self)
{
    const double most_variance = 2;
    const struct sample sample = self->sample;
    size_t n = sample.n;
    double *terms = self->sample.terms;
    double *weighted = self->sample.spare;
    array_affine(n, terms, 0, (double)n / array_dot(n, terms, sample.shares), terms);
    array_sqrt(n, terms, weighted);
    double root = array_dot(n, weighted, sample.shares) / (double)n;
    double hits = 0;
    for (size_t i = 0; i < n; i++)
        hits += terms[i] > 0 ? sample.shares[i] / (double)n : 0;
    /* For lognormal terms, this is their variance. It is little moved by a few that are vast. */
    double evenness = root * root / hits;
    double variance = 1 / (evenness * evenness * evenness * evenness) - 1;
    double power = variance <= most_variance / 4 || hits <= 0.9 ? 2
                   : variance > most_variance                   ? 0.5
                                                                : 1;
    if (power < 1)
        array_sqrt(n, terms, terms);
    if (power > 1)
        array_multiply(n, terms, terms, terms);
    return power;
}

/* Where the terms have been 0, a curved boundary may still hold a little of a step's mass. */
static double least_density(const struct learner *self)
{
    for (size_t a = 0; a < self->aims->count; a++)
        if (aim_is_step(&self->aims->items[a]))
            return 1.0 / 6;
    return 1.0 / 16;
}

static bool refine(struct learner *self, size_t k)
{
    double power = raise_terms(self);
    size_t n = self->sample.n;
    double *terms = self->sample.terms;
    const double *shares = self->sample.shares;
    array_affine(n, terms, 0, (double)n / array_dot(n, terms, shares), terms);
    array_multiply(n, terms, shares, self->sample.spare);
    struct vegas_sample sample = {n,      terms,
                                  shares, array_dot(n, terms, self->sample.spare) / (double)n - 1,
                                  power,  depth_of(self)};
    for (size_t j = 0; j < self->dimensions; j++) {
        struct vegas_change change = {.least_density = least_density(self)};
        if (!vegas_find_change(sample, self->z + j * sample.n, &change))
            continue;
        struct vegas_map *map =
            proposal_map(self->proposal, &self->proposal->components[k], j, self->error);
        if (!map)
            return false;
        vegas_refine(map, &change);
        if (self->proposal->count > 1)
            vegas_tabulate(map);
    }
    return true;
}

/* A component may spend its share of what the whole run is worth. */
static bool is_worth(const struct learner *self, size_t k, size_t n)
{
    double spreads = 0;
    for (size_t other = 0; other < self->proposal->count; other++)
        spreads += sqrt(learner_variance(self, other));
    double worth = fmin(WORTH_SPENDING * likely_length(self, spreads * spreads), MOST_SPENT);
    return (double)(self->tunings[k].polish.spent + n) * spreads <
               worth * sqrt(learner_variance(self, k)) &&
           learner_can_spare(self, 2 * n) &&
           n * (2 * self->dimensions + self->aims->width) <= (size_t)4 * MOST_VALUES;
}

/* A few terms that hold much of the variance lie where maps may not reach, as in a corner. */
static bool keep_outliers(struct learner *self, struct polish *polish)
{
    enum { MOST_OUTLIERS = 4 };
    const struct sample *sample = &self->sample;
    size_t n = sample->n;
    double mean = array_dot(n, sample->terms, sample->shares) / (double)n;
    double *parts = sample->spare;
    array_affine(n, sample->terms, -mean, 1, parts);
    array_multiply(n, parts, parts, parts);
    array_multiply(n, parts, sample->shares, parts);
    double least = OUTLIER_SHARE * array_sum(n, parts);
    for (size_t i = 0, kept = 0; i < n && kept < MOST_OUTLIERS; i++) {
        if (parts[i] > least && sample->terms[i] > 2 * mean) {
            polish->long_tail = true;
            kept++;
            if (!learner_keep_outlier(self, i))
                return false;
        }
    }
    return true;
}

/* It passes over the small differences that every sample shows. */
static double stray_chance(const struct sample *sample)
{
    size_t n = sample->n;
    double mean = array_dot(n, sample->terms, sample->shares) / (double)n;
    double *parts = sample->spare;
    array_affine(n, sample->terms, -1, mean > 0 ? 1 / mean : 0, parts);
    for (size_t i = 0; i < n; i++)
        parts[i] = fabs(parts[i]) < 0.25 ? 0 : fmin(fabs(parts[i]), 1);
    return array_dot(n, parts, sample->shares) / (double)n;
}

/* Measures the maps, and refines them if another sample can follow. A step that has not halved the
 * variance may be held back by noise, so the next has twice the points. */
static bool take_step(struct learner *self, size_t k)
{
    enum { MOST_IDLE = 2 };
    struct polish *polish = &self->tunings[k].polish;
    size_t n = polish->points;
    if (!probe(self, k, n))
        return false;
    learner_measure(self, k);
    learner_combine(self, self->sample.terms);
    self->tunings[k].stray_chance = stray_chance(&self->sample);
    double variance = learner_variance(self, k);
    bool first = polish->spent == 0;
    polish->idle = !first && variance > polish->last / 1.4 ? polish->idle + 1 : 0;
    polish->points *= !first && variance > polish->last / 2 ? 2 : 1;
    polish->first = first ? variance : polish->first;
    polish->last = variance;
    polish->spent += n;
    /* Terms far above the rest may be the foot of a long tail, which only a large sample shows. */
    polish->uneven = array_greatest(n, self->sample.terms) * (double)n >
                     4 * array_dot(n, self->sample.terms, self->sample.shares);
    while (polish->idle == MOST_IDLE && !polish->long_tail && polish->points < 32 * n &&
           is_worth(self, k, 2 * polish->points))
        polish->points *= 2;
    polish->going =
        polish->idle < (polish->uneven ? MOST_IDLE + 1U : 1) && is_worth(self, k, polish->points);
    return keep_outliers(self, polish) && (!polish->going || refine(self, k));
}

/* A sample soon shows that a tail is too thick, and may never show that it is too thin. So the maps
 * start thick, on each axis where the Gaussian is narrower than the model's own law, unless
 * its terms are equal to a hundredth. */
static bool flare(struct learner *self, size_t k)
{
    const double narrow = 0.7;
    struct component *component = &self->proposal->components[k];
    bool fits = sqrt(learner_variance(self, k)) < 0.01 * component->weight;
    for (size_t j = 0; j < self->dimensions && !fits; j++) {
        if (component->maps[j] || component->gaussian.scales[j] > narrow)
            continue;
        if (!proposal_map(self->proposal, component, j, self->error))
            return false;
        vegas_flare(component->maps[j]);
        vegas_tabulate(component->maps[j]);
    }
    return true;
}

bool learner_polish(struct learner *self)
{
    struct proposal *proposal = self->proposal;
    size_t n = learner_points_for(self, LEAST_POINTS, POINTS_PER_DIMENSION);
    bool defends = proposal->components[0].weight < LEAST_WEIGHT;
    if (defends)
        proposal_drop_maps(proposal, &proposal->components[0]);
    for (size_t k = 0; k < proposal->count; k++) {
        self->tunings[k].polish = (struct polish){.points = n};
        self->tunings[k].polish.going =
            (k > 0 || !defends) && !proposal->components[k].tilts && is_worth(self, k, 2 * n);
        if (self->tunings[k].polish.going && !flare(self, k))
            return false;
    }
    for (bool going = true; going;) {
        going = false;
        for (size_t k = 0; k < proposal->count; k++) {
            if (self->tunings[k].polish.going && !take_step(self, k))
                return false;
            going |= self->tunings[k].polish.going;
        }
        if (proposal->count > 1 && !learner_renew(self, 0))
            return false;
        learner_weigh(self);
    }
    for (size_t j = 0; proposal->count == 1 && j < self->dimensions; j++)
        if (proposal->components[0].maps[j])
            vegas_tabulate(proposal->components[0].maps[j]); /* alone, it has had no use for that */
    const struct polish *own = &self->tunings[0].polish;
    if (proposal->count > 1 || own->spent == 0 || own->long_tail ||
        own->last * WORTH_KEEPING < own->first)
        return true;
    proposal_drop_maps(proposal, &proposal->components[0]);
    self->tunings[0].stray_chance = 0;
    return learner_renew(self, 0);
}

/* For errors that fall as 1 / n, the best shares go as the spreads to the power 2/3. A spread from
 * a few points may be too small, so a little of the weight joins it. */
void learner_allocate(struct learner *self)
{
    enum { MOST_TO_ONE = 16, DEFENCE = 16 };
    struct proposal *proposal = self->proposal;
    double shares[PROPOSAL_MOST_COMPONENTS] = {0};
    for (size_t k = 0; k < proposal->count; k++) {
        double weight = proposal->components[k].weight;
        shares[k] = math_pow(learner_variance(self, k) + 1e-4 * weight * weight, 1.0 / 3);
    }
    shares[0] = fmax(shares[0], array_sum(proposal->count, shares) / DEFENCE);
    double largest = array_greatest(proposal->count, shares);
    double least = fmax(array_least(proposal->count, shares), largest / MOST_TO_ONE);
    for (size_t k = 0; k < proposal->count; k++) {
        size_t *points = &proposal->components[k].points;
        for (*points = 1; (double)*points * M_SQRT2 * least < shares[k];)
            *points *= 2;
    }
    while (proposal_unit(proposal) > whole_max(self->request->longest_unit, proposal->count))
        for (size_t k = 0; k < proposal->count; k++)
            proposal->components[k].points = whole_max(proposal->components[k].points / 2, 1);
}
