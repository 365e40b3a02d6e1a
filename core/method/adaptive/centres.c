/* The aims' centres. A quantile's is a threshold, which moves out with the Gaussians that follow
 * it, as in the multilevel cross-entropy method. */
#include "method/adaptive/learner.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/math.h"

enum { MEDIAN_POINTS = 64 };

/* A mean is centred if that leaves no more than this share of its terms' size. Otherwise a function
 * of one sign is best left so, since a proposal can then make all its terms equal. */
#define WORTH_CENTRING 0.1

/* A threshold aims to leave twice the quantile's tail, so that the quantile's interval lies within
 * it, and stays where it leaves from 1.3 to 4 times. It moves no farther than so many points
 * have been. */
#define TAIL_AIM 2.0
#define TAIL_LEAST 1.3
#define TAIL_MOST 4.0
enum { FEWEST_BEYOND = 8 };

bool ranking_start(struct ranking *ranking, size_t most, struct arena *arena, struct error *error)
{
    double *room = ARENA_NEW(arena, double, 4 * most, error);
    *ranking = (struct ranking){0, {room, room + most}, {room + 2 * most, room + 3 * most}};
    return room != NULL;
}

void learner_rank(const struct learner *self, const struct aim *aim, struct ranking *ranking)
{
    const struct sample *sample = &self->sample;
    for (size_t i = 0; i < sample->n; i++) {
        double f = aim->sign * sample->outputs[aim->column * sample->n + i];
        double ratio = aim_ratio(self->aims, aim, sample->outputs + i, sample->n);
        ranking->points.values[ranking->n] = f;
        ranking->points.weights[ranking->n] = sample->weights[i] * ratio / (double)sample->n;
        ranking->n += isfinite(f) && ranking->points.weights[ranking->n] > 0;
    }
}

static void forget_peaks(struct aim_state *state)
{
    state->peak_count = 0;
    state->margins_climbed = false;
}

/* The components of an aim whose threshold has moved must follow it, and hold its new mass. */
static void send_after(struct learner *self, size_t a, double mass)
{
    struct aim_state *state = &self->states[a];
    for (size_t k = 0; k < self->proposal->count; k++) {
        struct tuning *tuning = &self->tunings[k];
        tuning->moments[a].mass *= state->mass > 0 ? mass / state->mass : 0;
        if (tuning->aim == a + 1) {
            tuning->aim = a;
            state[0].components++;
            state[1].components--;
        }
        if (tuning->aim == a) {
            tuning->settled = tuning->established = false;
            tuning->rounds = 0;
            proposal_drop_maps(self->proposal, &self->proposal->components[k]);
        }
        tuning->moments[a + 1].mass = 0;
    }
    forget_peaks(state);
    state->seen = false;
}

/* The place from which the ranked points hold the mass. A point that outweighs that lies across a
 * gap which no Gaussian has drawn from. */
static size_t find_crossing(struct points points, size_t n, double tail)
{
    size_t place = n - 1;
    double sum = points.weights[place];
    while (place > 0 && sum < TAIL_AIM * tail && points.weights[place - 1] < TAIL_MOST * tail)
        sum += points.weights[--place];
    return place;
}

void learner_move_threshold(struct learner *self, size_t a, const struct ranking *ranking)
{
    struct aim *aim = &self->aims->items[a];
    struct points points = ranking->points;
    size_t n = ranking->n;
    self->states[a].moving = false;
    if (n <= FEWEST_BEYOND)
        return;
    sort_points(n, points, ranking->spare);
    double tail =
        aim->tail *
        (self->aims->is_unnormalised || aim->cut != AIM_NO_CUT ? array_sum(n, points.weights) : 1);
    size_t first = sort_count_below(n, points.values, aim->centre);
    double held = array_sum(n - first, points.weights + first);
    self->states[a].excess =
        array_dot(n - first, points.values + first, points.weights + first) / held - aim->centre;
    if (held >= TAIL_LEAST * tail && held <= TAIL_MOST * tail)
        return;

    size_t above = sort_count_below(n, points.values, nextafter(aim->centre, INFINITY));
    size_t place = whole_min(find_crossing(points, n, tail), whole_max(n - FEWEST_BEYOND, above));
    double threshold = points.values[place];
    bool moves = threshold != aim->centre;
    /* What lies beyond an atom may be far rarer than the atom, and is an aim of its own. */
    double beyond = (place > 0 && points.values[place - 1] == threshold) ? threshold : INFINITY;
    if (beyond != aim[1].centre)
        forget_peaks(&self->states[a + 1]);
    aim[1].centre = beyond;
    aim->centre = threshold;
    first = sort_count_below(n, points.values, threshold);
    held = array_sum(n - first, points.weights + first);
    self->states[a].moving = moves && (first > 0 || threshold < points.values[n - 1]);
    if (moves)
        send_after(self, a, held);
}

static double median_of(size_t n, const double *f)
{
    double values[2 * MEDIAN_POINTS];
    size_t count = 0;
    for (size_t i = 0; i < n && count < MEDIAN_POINTS; i++)
        if (isfinite(f[i]))
            values[count++] = f[i];
    sort_points(count, (struct points){values, NULL}, (struct points){values + count, NULL});
    return count > 0 ? values[count / 2] : 0;
}

static double size_at_centre(const struct learner *self, size_t a, double centre)
{
    self->aims->items[a].centre = centre;
    learner_terms(self, a, self->sample.terms);
    array_abs(self->sample.n, self->sample.terms, self->sample.terms);
    return array_sum(self->sample.n, self->sample.terms);
}

bool learner_centre(struct learner *self)
{
    size_t n = self->sample.n;
    struct ranking ranking;
    if (!ranking_start(&ranking, n + 1, &self->arena, self->error))
        return false;
    for (size_t a = 0; a < self->aims->count; a++) {
        struct aim *aim = &self->aims->items[a];
        if (aim->kind == AIM_TAIL) {
            ranking.n = 0;
            aim[0].centre = -INFINITY;
            aim[1].centre = INFINITY;
            learner_rank(self, aim, &ranking);
            learner_move_threshold(self, a, &ranking);
        } else if (aim->kind != AIM_BULK && aim->kind != AIM_BEYOND) {
            double median = median_of(n, self->sample.outputs + aim->column * n);
            bool is_ratio =
                aim->kind == AIM_SQUARE || (aim->kind == AIM_MEAN && self->aims->is_unnormalised);
            double uncentred = is_ratio ? INFINITY : size_at_centre(self, a, 0);
            if (!(size_at_centre(self, a, median) < WORTH_CENTRING * uncentred))
                aim->centre = 0;
        }
    }
    return true;
}
