/* Moves the Gaussians to the mass, by expectation-maximisation on fresh draws: each is fitted to
 * its own part of the aims' sum (Cappé et al. 2008). One that seldom hits its aim follows the
 * margin instead, as in the multilevel cross-entropy method. */
#include "method/adaptive/learner.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/math.h"
#include "simd/special.h"

#include <string.h>

enum {
    MOST_ROUNDS = 80,
    PATIENCE = 20, /* rounds, after which a Gaussian that is still moving is taken to wander */
    MOST_MISSES = 40,
    MOST_DOUBLINGS = 3,
    LEAST_POINTS = 128,
    POINTS_PER_DIMENSION = 12,
    MOST_FINE_POINTS = 4096,
    MOST_RANKED_POINTS = 1024, /* of a component that has settled */
};

/* A Gaussian with a smaller share of hits follows twice this share of the best margins. */
#define ELITE 0.1

/* Tilts set out so wide that a few hits are a better guide than the margins. */
#define FEWEST_TILT_HITS 16.0

/* A boundary is flat if no more than this share of the points lie on the wrong side of its tangent.
 */
#define MOST_ASTRAY 0.02

/* Leaves weights for the points with the best margins. Their own weights would hold the Gaussian
 * back, so only the root is taken. False if the margins do not differ. */
static bool weigh_by_margins(const struct learner *self, const struct tuning *tuning,
                             double *weights)
{
    const struct aim *aim = &self->aims->items[tuning->aim];
    const struct sample *sample = &self->sample;
    size_t n = sample->n;
    if (aim_margins(aim) == 0)
        return false;
    double *margins = sample->beyond;
    for (size_t i = 0; i < n; i++)
        margins[i] = fmax(aim_margin(aim, tuning->margin, sample->outputs + i, n), -INFINITY);
    memcpy(sample->spare, margins, n * sizeof(double));
    sort_points(n, (struct points){sample->spare, NULL}, (struct points){weights, NULL});
    double least = sample->spare[n - 1 - (size_t)(2 * ELITE * (double)n)];
    bool strict = least == sample->spare[0];
    for (size_t i = 0; i < n; i++) {
        bool chosen = margins[i] > least || (margins[i] == least && !strict);
        weights[i] = chosen ? sqrt(fmax(sample->weights[i], 1e-300)) : 0;
    }
    return array_greatest(n, weights) > 0;
}

/* A component that follows one margin would otherwise leave a thin way for an easier one. */
static bool is_on_its_way(const struct learner *self, const struct tuning *tuning, size_t point)
{
    return tuning->margin == AIM_ANY_MARGIN ||
           aim_margin(&self->aims->items[tuning->aim], tuning->margin, self->sample.outputs + point,
                      self->sample.n) >= 0;
}

static double share_of_hits(const struct learner *self, const struct tuning *tuning)
{
    const struct sample *sample = &self->sample;
    const struct aim *aim = &self->aims->items[tuning->aim];
    double hits = 0;
    for (size_t i = 0; i < sample->n; i++)
        hits += fabs(aim_value(self->aims, aim, sample->outputs + i, sample->n)) > 0 &&
                is_on_its_way(self, tuning, i);
    return hits / (double)sample->n;
}

static void weigh_by_terms(const struct learner *self, const struct tuning *tuning, double *weights)
{
    learner_combine(self, weights);
    for (size_t i = 0; i < self->sample.n; i++)
        weights[i] = is_on_its_way(self, tuning, i) ? weights[i] : 0;
}

/* For a Gaussian that still stands on a design point, with its points in self->z. */
static bool lies_on_a_plane(const struct learner *self, const struct aim *aim,
                            const struct gaussian *gaussian)
{
    const struct sample *sample = &self->sample;
    size_t n = sample->n;
    double square = array_dot(self->dimensions, gaussian->mean, gaussian->mean);
    double astray = 0;
    for (size_t i = 0; i < n; i++) {
        double height = 0;
        for (size_t j = 0; j < self->dimensions; j++)
            height += gaussian->mean[j] * self->z[j * n + i];
        astray += (height > square) != (aim_value(self->aims, aim, sample->outputs + i, n) != 0);
    }
    return square > 1 && astray <= MOST_ASTRAY * (double)n;
}

/* A Gaussian that fits badly needs more points to be placed well, and a precise run repays them. */
static void judge_step(const struct learner *self, struct tuning *tuning, enum gaussian_step step)
{
    if (step == GAUSSIAN_MOVING && tuning->rounds < PATIENCE)
        return;
    double misfit = tuning->moments[tuning->aim].square - 1;
    double worth = fmin(misfit / (4 * learner_tolerance(self, tuning->aim)), MOST_FINE_POINTS);
    if (step == GAUSSIAN_SETTLED)
        tuning->settled = (double)tuning->points > worth;
    else
        tuning->settled = ++tuning->doublings > MOST_DOUBLINGS ||
                          tuning->points >= whole_max(MOST_FINE_POINTS, 64 * self->dimensions);
    tuning->settled |= !learner_can_spare(self, 4 * tuning->points);
    tuning->points *= tuning->settled ? 1 : 2;
}

static void step_tilts(struct learner *self, size_t k, bool seldom, bool moving)
{
    enum { GOOD_ROUNDS = 3, MISSES_PER_DOUBLING = 4 };
    struct tuning *tuning = &self->tunings[k];
    for (size_t i = 0; seldom && i < self->sample.n; i++)
        self->sample.terms[i] = self->sample.terms[i] > 0;
    bool partial = learner_fit_tilts(self, k);
    if (seldom || moving)
        return;
    tuning->rounds += !partial;
    tuning->settled = tuning->rounds >= GOOD_ROUNDS || !learner_can_spare(self, tuning->points);
    if (partial && ++tuning->misses % MISSES_PER_DOUBLING == 0 &&
        tuning->doublings++ < MOST_DOUBLINGS)
        tuning->points *= 2;
}

/* A histogram may well have a bin that nothing falls in, and a cut may well keep everything. Either
 * has a sound error as it is, so trying to hit the region must leave the search its budget. */
static bool may_be_empty(const struct learner *self, size_t number)
{
    const struct aim *aim = &self->aims->items[number];
    const struct estimands *estimands = self->aims->estimands;
    if (aim->kind != AIM_MEAN || self->states[number].peak_count > 0)
        return false;
    for (size_t i = 0; aim->centre != 0 && i < estimands->sources.count; i++)
        if (estimands->cuts[i] == aim->source)
            return true;
    const struct statistic *statistic = &estimands->statistics[aim->statistic];
    return statistic->kind == STATISTIC_HISTOGRAM && aim->source == statistic->guide;
}

static void step_gaussian(struct learner *self, size_t k, bool seldom, bool moving)
{
    const struct sample *sample = &self->sample;
    struct gaussian *gaussian = &self->proposal->components[k].gaussian;
    gaussian_whiten(gaussian, sample->n, self->z, self->z, sample->spare);
    enum gaussian_step step =
        gaussian_fit(gaussian, (struct gaussian_sample){sample->n, self->z, sample->terms,
                                                        sample->spare, moving});
    if (seldom || moving)
        return;
    self->tunings[k].rounds++;
    judge_step(self, &self->tunings[k], step);
}

/* A flat boundary needs no fit to draws. Any other gets as many points as a fit needs. */
static void leave_design_point(struct learner *self, size_t k, bool moving)
{
    struct tuning *tuning = &self->tunings[k];
    struct gaussian *gaussian = &self->proposal->components[k].gaussian;
    tuning->on_design_point = false;
    tuning->settled = !moving && lies_on_a_plane(self, &self->aims->items[tuning->aim], gaussian);
    if (tuning->settled)
        gaussian_fit_half_space(gaussian);
    else
        tuning->points = learner_points_for(self, tuning->points, POINTS_PER_DIMENSION);
}

static void fit(struct learner *self, size_t k)
{
    const struct sample *sample = &self->sample;
    struct tuning *tuning = &self->tunings[k];
    bool moving = self->states[tuning->aim].moving;
    bool tilts = self->proposal->components[k].tilts != NULL;
    double hits = share_of_hits(self, tuning);
    bool seldom = hits < (tilts ? FEWEST_TILT_HITS / (double)sample->n : ELITE);
    tuning->misses += seldom;
    bool may_stop =
        (tuning->rounds > 0 && !moving) || (hits == 0 && may_be_empty(self, tuning->aim));
    tuning->settled =
        tuning->misses > MOST_MISSES || (may_stop && !learner_can_spare(self, sample->n));
    if (!seldom || tuning->settled)
        learner_measure(self, k);

    if (!seldom || !weigh_by_margins(self, tuning, sample->terms))
        weigh_by_terms(self, tuning, sample->terms);
    special_normal_score(sample->n * self->dimensions, sample->tails, self->z);
    if (tuning->on_design_point)
        leave_design_point(self, k, moving);
    if (tuning->settled || tuning->points > sample->n)
        return;
    double largest = array_greatest(sample->n, sample->terms);
    bool has_weights = largest > 0 && largest < INFINITY;
    if (has_weights)
        (tilts ? step_tilts : step_gaussian)(self, k, seldom, moving);
    else if (tilts)
        tuning->settled = true;
    else
        gaussian_shrink(&self->proposal->components[k].gaussian, 0.5);
}

struct tuning learner_new_tuning(struct learner *self, size_t aim, enum summit_kind kind)
{
    struct tuning tuning = {
        aim, ARENA_NEW(&self->arena, struct moments, self->aims->count, self->error),
        .points = LEAST_POINTS, .settled = kind == SUMMIT_POLE,
        .on_design_point = kind == SUMMIT_BOUNDARY && aim_is_step(&self->aims->items[aim])};
    if (!tuning.on_design_point)
        tuning.points = learner_points_for(self, LEAST_POINTS, POINTS_PER_DIMENSION);
    return tuning;
}

/* Thresholds need the draws of every component. */
static bool run_round(struct learner *self, struct ranking *rankings, struct arena *arena)
{
    const struct aims *aims = self->aims;
    size_t points = 1;
    bool ranks = false;
    for (size_t k = 0; k < self->proposal->count; k++)
        points += self->tunings[k].points;
    for (size_t a = 0; a < aims->count; a++) {
        ranks |= aims->items[a].kind == AIM_TAIL;
        if (aims->items[a].kind == AIM_TAIL &&
            !ranking_start(&rankings[a], points, arena, self->error))
            return false;
    }
    for (size_t k = self->proposal->count; k-- > 0 && !self->exhausted;) {
        struct tuning *tuning = &self->tunings[k];
        if (k > 0 && tuning->settled && !ranks)
            continue;
        size_t n = tuning->settled ? whole_min(tuning->points, MOST_RANKED_POINTS) : tuning->points;
        if (!learner_draw(self, k, n))
            return false;
        for (size_t a = 0; ranks && a < aims->count; a++)
            if (aims->items[a].kind == AIM_TAIL)
                learner_rank(self, &aims->items[a], &rankings[a]);
        if (tuning->settled)
            learner_measure(self, k);
        else if (!self->exhausted)
            fit(self, k);
    }
    return true;
}

bool learner_locate(struct learner *self)
{
    bool going = true;
    for (size_t round = 1; going && round <= MOST_ROUNDS && !self->exhausted; round++) {
        struct arena arena = {0};
        struct ranking *rankings =
            ARENA_NEW(&arena, struct ranking, self->aims->count, self->error);
        bool ran = rankings && run_round(self, rankings, &arena);
        for (size_t a = 0; ran && a < self->aims->count && !self->exhausted; a++)
            if (self->aims->items[a].kind == AIM_TAIL)
                learner_move_threshold(self, a, &rankings[a]);
        arena_free(&arena);
        if (!ran)
            return false;
        learner_take_stock(self);
        learner_weigh(self);
        going = false;
        for (size_t k = 1; k < self->proposal->count; k++)
            going |= !self->tunings[k].settled;
    }
    return true;
}
