#include "method/chain/hamiltonian/lbfgs.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/matrix.h"

#include <math.h>
#include <string.h>

/* Armijo's share of the promised rise. */
#define SUFFICIENT_RISE 1e-4

/* Newton's steps down an exponential wall leave 1 / e of the slope, and are far too short. */
#define STILL_STEEP 0.3

static void add_scaled(size_t width, double factor, const double *x, double *y)
{
    matrix_accumulate(width, matrix_of(1, 1, &factor), x, y);
}

/* A step that has gathered speed on one slope can throw a value far down a flat tail, where nothing
 * calls it back. So none moves further than it has come, and one more unit. */
static void set_trial(struct lbfgs *self)
{
    for (size_t j = 0; j < self->width; j++)
        if (self->length * fabs(self->direction[j]) > 1 + fabs(self->point[j]))
            self->length = (1 + fabs(self->point[j])) / fabs(self->direction[j]);
    memcpy(self->trial, self->point, self->width * sizeof *self->trial);
    add_scaled(self->width, self->length, self->direction, self->trial);
}

/* The two loops. */
static void find_direction(struct lbfgs *self)
{
    size_t width = self->width;
    size_t oldest = self->pairs - whole_min(self->pairs, LBFGS_PAIRS);
    double *direction = memcpy(self->direction, self->gradient, width * sizeof *direction);
    double shares[LBFGS_PAIRS];
    for (size_t pair = self->pairs; pair-- > oldest;) {
        size_t k = pair % LBFGS_PAIRS;
        shares[k] = array_dot(width, self->steps[k], direction) / self->curvatures[k];
        add_scaled(width, -shares[k], self->falls[k], direction);
    }
    array_multiply(width, direction, self->variances, direction);
    for (size_t pair = oldest; pair < self->pairs; pair++) {
        size_t k = pair % LBFGS_PAIRS;
        double share = array_dot(width, self->falls[k], direction) / self->curvatures[k];
        add_scaled(width, shares[k] - share, self->steps[k], direction);
    }
    self->slope = array_dot(width, direction, self->gradient);
}

bool lbfgs_start(struct lbfgs *self, size_t width, double level, const double *gradient,
                 struct arena *arena, struct error *error)
{
    double *room = ARENA_NEW(arena, double, (5 + 2 * LBFGS_PAIRS) * width, error);
    if (!room)
        return false;
    *self = (struct lbfgs){width, level, .point = room, .gradient = room + width};
    self->variances = room + 2 * width;
    self->trial = room + 3 * width;
    self->direction = room + 4 * width;
    for (size_t k = 0; k < LBFGS_PAIRS; k++) {
        self->steps[k] = room + (5 + 2 * k) * width;
        self->falls[k] = self->steps[k] + width;
    }
    memcpy(self->gradient, gradient, width * sizeof *gradient);
    array_fill(width, 1, self->variances);
    find_direction(self);
    self->length = fmin(1 / sqrt(self->slope), 1);
    set_trial(self);
    return true;
}

static void update_variances(struct lbfgs *self, const double *s, const double *y, double curvature)
{
    double *variances = self->variances;
    double stiffness = 0;
    double length = 0;
    for (size_t j = 0; j < self->width; j++) {
        stiffness += variances[j] * y[j] * y[j];
        length += s[j] * s[j] / variances[j];
    }
    for (size_t j = 0; j < self->width; j++) {
        double rest = 1 - s[j] * s[j] / variances[j] / length;
        double variance = curvature / (stiffness / variances[j] * rest + y[j] * y[j]);
        variances[j] = variance > 0 && isnormal(variance) ? variance : variances[j];
    }
}

static void keep_pair(struct lbfgs *self, const double *gradient, double curvature)
{
    size_t k = self->pairs++ % LBFGS_PAIRS;
    array_affine(self->width, self->direction, 0, self->length, self->steps[k]);
    array_subtract(self->width, self->gradient, gradient, self->falls[k]);
    self->curvatures[k] = curvature;
    update_variances(self, self->steps[k], self->falls[k], curvature);
}

bool lbfgs_observe(struct lbfgs *self, double level, const double *gradient)
{
    double promised = self->length * self->slope;
    double rise = level - self->level;
    double slope = array_dot(self->width, self->direction, gradient);
    bool moved = rise > SUFFICIENT_RISE * promised && isfinite(rise) && isfinite(slope);
    if (moved) {
        bool steep = slope > STILL_STEEP * self->slope;
        bool curved = slope < self->slope;
        if (curved)
            keep_pair(self, gradient, self->length * (self->slope - slope));
        self->level = level;
        memcpy(self->point, self->trial, self->width * sizeof *self->point);
        memcpy(self->gradient, gradient, self->width * sizeof *gradient);
        find_direction(self);
        self->length = !steep   ? 1
                       : curved ? fmin(2 * fmax(self->length, 0.5), 4)
                                : 4 * self->length;
    } else {
        /* The top of the parabola through what is known, but not too near either end. */
        self->length *= fmin(fmax(promised / (2 * (promised - rise)), 0.1), 0.5);
    }
    set_trial(self);
    return moved;
}
