#include "law/integral.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/math.h"
#include "table/quadrature.h"

#include <math.h>
#include <string.h>

/* The law is called on a tile of LANES copies of one draw. */
enum { LANES = PANEL_NODES, RESOLUTION = 16 };

/* A quantile further out than this is closed in on, by integrating that share by itself. A double's
 * range takes under MOST_STEPS such steps. */
#define LEAST_SHARE 1e-4
enum { MOST_STEPS = 100 };

/* Of an integral that never settles, as where the formula's own rounding makes it noisy. */
#define MOST_DOUBT 1e-3

struct law_integral {
    const struct law *law;
    struct arena arena; /* of all below, which the first use fills */
    struct law_work *work;
    double **arguments;
    double *in[2], *out[2]; /* tiles */

    size_t element;
    bool met_nan;
    struct density density;
    struct quadrature quadrature;
};

static void free_integral(void *context)
{
    struct law_integral *self = context;
    quadrature_free(&self->quadrature);
    arena_free(&self->arena);
}

struct law_integral *law_integral_new(const struct law *law, struct arena *arena,
                                      struct error *error)
{
    struct law_integral *self = ARENA_NEW(arena, struct law_integral, 1, error);
    if (!self || !arena_defer(arena, free_integral, self, error))
        return NULL;
    self->law = law->element ? law->element : law;
    return self;
}

static size_t argument_width(const struct law *law, size_t k)
{
    return shape_width(formula_shape(law->arguments.items[k]));
}

static bool start(struct law_integral *self, struct error *error)
{
    const struct law *law = self->law;
    size_t room = LANES * shape_width(law->shape);
    double *tiles = ARENA_NEW(&self->arena, double, 4 * room, error);
    self->arguments = ARENA_NEW(&self->arena, double *, law->arguments.count, error);
    if (!tiles || !self->arguments)
        return false;
    for (size_t k = 0; k < law->arguments.count; k++) {
        self->arguments[k] =
            ARENA_NEW(&self->arena, double, (LANES * argument_width(law, k)), error);
        if (!self->arguments[k])
            return false;
    }
    for (size_t k = 0; k < 2; k++) {
        self->in[k] = tiles + k * room;
        self->out[k] = tiles + (2 + k) * room;
    }
    self->work = law_start(law, LANES, &self->arena, error);
    return self->work != NULL;
}

static struct tile own_tile(const struct law_integral *self)
{
    return tile_quiet(LANES, (const double *const *)self->arguments);
}

/* Gives every element the next of n points, and repeats the last to fill the lanes. */
static const double *lay(struct law_integral *self, size_t which, size_t n, const double *x)
{
    for (size_t i = 0; i < LANES * shape_width(self->law->shape); i++)
        self->in[which][i] = x[whole_min(i % LANES, n - 1)];
    return self->in[which];
}

static void pick(const struct law_integral *self, size_t which, size_t n, double *out)
{
    memcpy(out, self->out[which] + self->element * LANES, whole_min(n, LANES) * sizeof *out);
}

static bool log_density(void *context, size_t n, const double *x, double *out, struct error *error)
{
    struct law_integral *self = context;
    for (size_t i = 0; i < n; i += LANES) {
        if (!self->law->slots.log_density(self->work, own_tile(self), lay(self, 0, n - i, x + i),
                                          self->out[0], error))
            return false;
        pick(self, 0, n - i, out + i);
    }
    self->met_nan |= array_find_nan(n, out) < n;
    return true;
}

static bool bound(void *context, size_t n, const double *x_low, const double *x_high, double *low,
                  double *high, struct error *error)
{
    struct law_integral *self = context;
    for (size_t i = 0; i < n; i += LANES) {
        if (!self->law->slots.bound(self->work, own_tile(self), lay(self, 0, n - i, x_low + i),
                                    lay(self, 1, n - i, x_high + i), self->out[0], self->out[1],
                                    error))
            return false;
        pick(self, 0, n - i, low + i);
        pick(self, 1, n - i, high + i);
    }
    return true;
}

static bool take_interval(struct law_integral *self, struct law_interval interval,
                          struct error *error)
{
    const struct law *law = self->law;
    size_t n = interval.tile.n;
    if (!self->work && !start(self, error))
        return false;
    for (size_t k = 0; k < law->arguments.count; k++)
        for (size_t j = 0; j < argument_width(law, k); j++)
            array_fill(LANES, interval.tile.arguments[k][j * n + interval.at % n],
                       self->arguments[k] + j * LANES);
    self->element = law->shape.rank > 0 ? interval.at / n : 0;

    double lower, upper;
    if (!law->slots.support(self->work, own_tile(self), self->out[0], self->out[1], error))
        return false;
    pick(self, 0, 1, &lower);
    pick(self, 1, 1, &upper);
    bool discrete = law_is_discrete(law);
    self->density = (struct density){
        .log_density = log_density,
        .bound = law->slots.bound ? bound : NULL,
        .context = self,
        .lower = fmax(lower, discrete ? floor(interval.after) + 1 : interval.after),
        .upper = fmin(upper, discrete ? floor(interval.last) : interval.last),
        .discrete = discrete,
        .unimodal = law->unimodal,
        .jump_free = law->jump_free,
        .spike_free = law->spike_free,
        .point_count = law->point_count,
        .points = law->points,
    };
    return true;
}

static bool is_too_rough(const struct quadrature *found)
{
    double doubt = 0;
    for (size_t i = 0; found->exhausted && i < found->count; i++) {
        const struct panel *panel = &found->panels[i];
        doubt += panel->unit * (panel->resolved ? panel->error : panel->mean);
    }
    return !(doubt <= MOST_DOUBT * found->total);
}

/* Panels that could not be split any further are as good as doubles allow. */
static bool integrate(struct law_integral *self, double *log_mass, struct error *error)
{
    const struct quadrature *found = &self->quadrature;
    self->met_nan = false;
    if (!quadrature_run(&self->quadrature, &self->density, RESOLUTION, error))
        return false;
    *log_mass = !isnan(found->log_integral)            ? found->log_integral
                : self->met_nan || is_too_rough(found) ? NAN
                                                       : found->log_total;
    return true;
}

bool law_integral_log_mass(struct law_integral *self, struct law_interval interval, double *out,
                           struct error *error)
{
    return take_interval(self, interval, error) && integrate(self, out, error);
}

bool law_integral_quantile(struct law_integral *self, struct law_interval interval,
                           enum variate_tail end, double log_mass, double *x, struct error *error)
{
    struct density *density = &self->density;
    if (!take_interval(self, interval, error))
        return false;
    double *inner = end == VARIATE_LOWER ? &density->upper : &density->lower;
    *x = end == VARIATE_LOWER ? density->lower : density->upper;
    for (int step = 0; step < MOST_STEPS && log_mass > -INFINITY; step++) {
        double log_total;
        if (!integrate(self, &log_total, error))
            return false;
        double share = math_exp(log_mass - log_total);
        if (!(share < 1)) {
            *x = isnan(share) ? NAN : *inner;
            return true;
        }
        *x = quadrature_quantile(&self->quadrature, end, fmax(share, LEAST_SHARE));
        if (share >= LEAST_SHARE)
            return true;
        if (density->discrete && *x == *inner) { /* nearly all of the mass is on that count */
            *inner += end == VARIATE_LOWER ? -1 : 1;
            if (!integrate(self, &log_total, error))
                return false;
            if (end == VARIATE_LOWER ? log_total < log_mass : log_total <= log_mass)
                return true;
        } else {
            *inner = *x;
        }
    }
    return true;
}
