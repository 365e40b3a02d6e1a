/* Starts components where an aim's mass is not covered: at its peaks, around its poles, and then at
 * seeds on the slope of a known peak, as along a curved boundary. */
#include "method/adaptive/learner.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/math.h"

/* For each aim that shares the draws: a variance above this calls for a Gaussian. */
#define POOR_VARIANCE 4.0

/* Laplace's approximation may be so many times too small, as beside a curved boundary. */
#define LAPLACE_MARGIN 100.0

bool learner_is_poor(const struct learner *self, size_t aim)
{
    const struct aim_state *state = &self->states[aim];
    return state->mass == 0 || state->variance > POOR_VARIANCE * (double)self->aims->count;
}

static bool has_room(const struct learner *self)
{
    return self->proposal->count <
               whole_min(PROPOSAL_MOST_COMPONENTS, self->request->longest_unit) &&
           !self->exhausted;
}

/* Where a third of the axes are, tilts serve better than Gaussians. */
static bool is_discrete(const struct learner *self)
{
    return 3 * learner_discrete_axes(self) >= self->dimensions;
}

/* At a jump in a tail. */
static bool is_on_far_cliff(size_t d, struct summit summit)
{
    return summit.kind == SUMMIT_ROUGH && summit.z && array_dot(d, summit.z, summit.z) > 9 &&
           array_least(d, summit.scales) > 0.5;
}

static bool start_component(struct learner *self, size_t aim, struct peak peak)
{
    struct summit summit = peak.summit;
    double mass = peak.mass;
    /* A way through the centre is a band or a ball: it has no tail, and need not follow the axes.
     */
    bool is_central = summit.z && array_dot(self->dimensions, summit.z, summit.z) < 0.25;
    bool tilts = is_discrete(self) && !is_central && summit.kind != SUMMIT_POLE &&
                 (!summit.z || (aim_is_step(&self->aims->items[aim]) && !self->has_coarse_cells));
    struct tuning tuning = learner_new_tuning(self, aim, tilts ? SUMMIT_ROUGH : summit.kind);

    tuning.margin = peak.margin;
    tuning.start = summit.z;
    tuning.relief = summit.z
                        ? peak.value / (self->states[aim].mass * learner_density_at(self, summit.z))
                        : INFINITY;
    size_t k = self->proposal->count;
    self->tunings = arena_grow(&self->arena, self->tunings, k, sizeof tuning, self->error);
    struct component *component =
        tuning.moments && self->tunings
            ? proposal_add(self->proposal, tilts ? NULL : summit.z, summit.scales, self->error)
            : NULL;
    if (!component)
        return false;
    component->gaussian.is_cut = is_on_far_cliff(self->dimensions, summit);
    if (!is_central &&
        (aim_margins(&self->aims->items[aim]) > 0 || aim_is_step(&self->aims->items[aim])))
        gaussian_face_origin(&component->gaussian);
    /* What a few points showed of the aim may be far off, and this takes its place. */
    for (size_t other = 0; self->states[aim].mass == 0 && other < k; other++)
        self->tunings[other].moments[aim].mass = 0;
    tuning.moments[aim] = (struct moments){mass, 1, 2, .points = (double)tuning.points};
    self->tunings[k] = tuning;
    self->states[aim].components++;
    learner_take_stock(self);
    learner_weigh(self);
    return !tilts || learner_start_tilts(self, k);
}

/* Whether the aim is other than 0 midway between two peaks, just beyond the farther one's distance.
 */
static bool share_a_shell(struct learner *self, size_t aim, const double *a, const double *b,
                          bool *shared)
{
    size_t d = self->dimensions;
    double *z = self->tile;
    array_add(d, a, b, z);
    double square = fmax(array_dot(d, a, a), array_dot(d, b, b)) + 2;
    array_affine(d, z, 0, sqrt(square / array_dot(d, z, z)), z);
    if (!learner_evaluate_scores(self, 1, z))
        return false;
    *shared = aim_value(self->aims, &self->aims->items[aim], self->sample.outputs, 1) != 0;
    return true;
}

/* Many peaks of a step may lie on one shell, and ones that no climb could reach are often the
 * corners of one region. A single Gaussian that sets out from the origin then covers them all.
 * So do tilts. */
static bool start_broadly(struct learner *self, size_t aim, bool *started)
{
    enum { MANY_PEAKS = 5 };
    struct aim_state *state = &self->states[aim];
    const struct peak *peaks = state->peaks;
    size_t margins = aim_margins(&self->aims->items[aim]);
    *started = false;
    bool tilts = is_discrete(self);
    bool is_wanting = learner_is_poor(self, aim);
    for (size_t i = 0; tilts && i < state->peak_count; i++)
        is_wanting |= learner_is_owed(self, aim, &peaks[i]);
    if (state->tried_broadly || state->components > 0 || !is_wanting || !has_room(self) ||
        self->aims->items[aim].centre == INFINITY)
        return true;
    size_t rough = 0;
    double mass = 1e-300;
    for (size_t i = 0; i < state->peak_count; i++) {
        rough += peaks[i].summit.kind != SUMMIT_BOUNDARY;
        mass = fmax(mass, peaks[i].mass);
    }
    bool has_boundary = margins > 0 && aim_is_step(&self->aims->items[aim]);
    *started = tilts || (has_boundary && rough == state->peak_count);
    if (!*started && has_boundary && state->peak_count >= margins + MANY_PEAKS - 1 &&
        !share_a_shell(self, aim, peaks[0].summit.z, peaks[state->peak_count - 1].summit.z,
                       started))
        return false;
    state->tried_broadly = *started;
    return !*started ||
           start_component(
               self, aim,
               (struct peak){{.kind = SUMMIT_ROUGH}, .mass = mass, .margin = AIM_ANY_MARGIN});
}

bool learner_is_owed(const struct learner *self, size_t aim, const struct peak *peak)
{
    const struct aim_state *state = &self->states[aim];
    if (peak->followed || peak->summit.kind == SUMMIT_POLE ||
        (peak->summit.kind != SUMMIT_ROUGH &&
         LAPLACE_MARGIN * peak->mass < learner_tolerance(self, aim) * state->mass))
        return false;
    return (state->components == 0 && learner_is_poor(self, aim)) ||
           learner_is_uncovered(self, aim, peak->value, learner_density_at(self, peak->summit.z));
}

/* The mass within about `scale` of a point. */
static bool mass_near(struct learner *self, size_t aim, const double *centre, double scale,
                      double *mass)
{
    enum { POINTS = 8 };
    size_t d = self->dimensions;
    if (!learner_resize(self, POINTS))
        return false;
    rng_normal(self->stream, POINTS * d, self->z);
    for (size_t j = 0; j < d; j++)
        array_affine(POINTS, self->z + j * POINTS, centre[j], scale, self->z + j * POINTS);
    if (!learner_evaluate_scores(self, POINTS, self->z))
        return false;
    array_fill(POINTS,
               math_exp((double)d * math_log(scale) - array_dot(d, centre, centre) / 2) / POINTS,
               self->sample.weights);
    learner_terms(self, aim, self->sample.terms);
    array_abs(POINTS, self->sample.terms, self->sample.terms);
    *mass = array_sum(POINTS, self->sample.terms);
    return true;
}

/* Gaussians about one point, whose scales fall in a fixed ratio, add up to any power of the
 * distance from it. The ratio lets each overlap the next. */
static bool surround_pole(struct learner *self, size_t aim, struct peak *pole, size_t *started)
{
    const double finest = 1e-11;
    size_t d = self->dimensions;
    double ratio = math_exp(-1.8 / sqrt((double)d));
    double total = self->states[aim].mass;
    double *scales = ARENA_NEW(&self->arena, double, d, self->error);
    pole->followed = true;
    for (double scale = ratio; scales && scale > finest && has_room(self); scale *= ratio) {
        struct peak ring = {
            {SUMMIT_POLE, pole->summit.z, scales}, .value = INFINITY, .margin = AIM_ANY_MARGIN};
        if (!mass_near(self, aim, pole->summit.z, scale, &ring.mass))
            return false;
        total = fmax(total, ring.mass);
        self->states[aim].diverges = 100 * ring.mass > total;
        if (!(64 * ring.mass > learner_tolerance(self, aim) * total))
            continue;
        array_fill(d, scale, scales);
        if (!start_component(self, aim, ring))
            return false;
        ++*started;
    }
    return scales != NULL;
}

static bool follow_peaks(struct learner *self, size_t aim, size_t most, size_t *started)
{
    const struct aim_state *state = &self->states[aim];
    bool broadly;
    if (!start_broadly(self, aim, &broadly))
        return false;
    *started += broadly;
    for (size_t i = 0; i < state->peak_count; i++) {
        struct peak *peak = &state->peaks[i];
        bool is_at_a_point = array_least(self->dimensions, peak->summit.scales) < 1e-4;
        if (peak->summit.kind == SUMMIT_POLE && is_at_a_point && !peak->followed &&
            !surround_pole(self, aim, peak, started))
            return false;
    }
    for (; !broadly && most > 0 && has_room(self); most--, ++*started) {
        struct peak *best = NULL;
        for (size_t i = 0; i < state->peak_count; i++) {
            struct peak *peak = &state->peaks[i];
            if ((!best || peak->mass > best->mass) && learner_is_owed(self, aim, peak))
                best = peak;
        }
        if (!best)
            break;
        best->followed = true;
        if (!start_component(self, aim, *best))
            return false;
    }
    return true;
}

/* Around a pole, the mass spreads as far as the seed is from it. */
static bool follow_seed(struct learner *self, size_t aim, struct seed *seed, double mass)
{
    size_t d = self->dimensions;
    const struct peak *peak = learner_nearest_peak(self, aim, seed->z, 1);
    if (!learner_resize(self, 1))
        return false;
    struct summit summit = {SUMMIT_ROUGH, seed->z, self->z};
    array_fill(d, 1, summit.scales);
    if (peak && peak->summit.kind == SUMMIT_POLE)
        array_fill(d, fmin(sqrt(square_between(d, seed->z, peak->summit.z, 1)), 1), summit.scales);
    else if (peak)
        summit.scales = peak->summit.scales;
    seed->stages[aim] = SEED_SPENT;
    return start_component(self, aim,
                           (struct peak){summit, learner_size_at(self, aim, seed), .mass = mass,
                                         .margin = AIM_ANY_MARGIN});
}

/* Whether the region that the seed stands for holds a good part of the variance. */
static bool adds_much_variance(const struct learner *self, size_t aim, struct seed *seed,
                               double size)
{
    const struct aim_state *state = &self->states[aim];
    if (!learner_is_uncovered(self, aim, size, seed->density)) /* new components only add to it */
        return false;
    double density = seed->density = learner_density_at(self, seed->z);
    double term = size / state->mass;
    return learner_is_uncovered(self, aim, size, density) &&
           !(seed->weight * term * (term / density) < state->variance / 32);
}

static bool follow_slopes(struct learner *self, size_t aim, size_t most, size_t *started)
{
    for (; most > 0 && has_room(self); most--, ++*started) {
        struct seed *best = NULL;
        double mass = learner_tolerance(self, aim) * self->states[aim].mass;
        for (size_t i = 0; i < self->seed_count; i++) {
            struct seed *seed = &self->seeds[i];
            double size = seed->stages[aim] != SEED_SPENT ? learner_size_at(self, aim, seed) : 0;
            if (size * seed->weight > mass && adds_much_variance(self, aim, seed, size)) {
                best = seed;
                mass = size * seed->weight;
            }
        }
        if (!best)
            break;
        if (!follow_seed(self, aim, best, mass))
            return false;
    }
    return true;
}

/* What is under a cut waits for the cut's new components, which may well cover it. */
static bool is_due(const struct learner *self, size_t aim)
{
    const struct aim *own = &self->aims->items[aim];
    const struct tuning *last = &self->tunings[self->proposal->count - 1];
    bool waits = own->cut != AIM_NO_CUT && !last->established &&
                 last->aim == self->aims->items[own->cut].twin;
    return own->twin == aim && !waits;
}

bool learner_follow(struct learner *self, size_t most, size_t *started)
{
    *started = 0;
    for (size_t a = 0; a < self->aims->count; a++)
        if (is_due(self, a) && !follow_peaks(self, a, most, started))
            return false;
    for (size_t a = 0, at_peaks = *started; at_peaks == 0 && a < self->aims->count; a++)
        if (is_due(self, a) && !follow_slopes(self, a, most, started))
            return false;
    return true;
}
