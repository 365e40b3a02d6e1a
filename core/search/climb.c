/* Both climbs take central differences on a stencil that is as wide as the function's own features,
 * as implicit filtering does (Kelley 2011). So they see the trend across the steps of a discrete
 * variable, and are not misled by a kink. */
#include "search/climb.h"

#include "base/whole.h"
#include "simd/array.h"

#include <math.h>
#include <string.h>

enum { LINE_POINTS = 10, MOST_CUTS = 8, MOST_MODE_STEPS = 100, MOST_DESIGN_STEPS = 50 };

/* In scores. Beyond it a tail's probability underflows. */
#define REACH 37.0

struct climber_work {
    struct climb_function function;
    bool adds_density; /* of the scores, in logs, to each value */
    bool met_infinity; /* in the last stencil */
    double *tile;
    double *steps, *up, *down; /* the stencil */
    double *direction, *past[2];
    double *cuts; /* a unit normal for each */
    struct error *error;
};

struct climber_work *climb_start(size_t dimensions, struct arena *arena, struct error *error)
{
    size_t d = dimensions;
    size_t batch = whole_min(whole_max(2 * d, LINE_POINTS), CLIMB_BATCH);
    struct climber_work *self = ARENA_NEW(arena, struct climber_work, 1, error);
    double *room = ARENA_NEW(arena, double, (6 + MOST_CUTS + batch) * d, error);
    if (!self || !room)
        return NULL;
    *self = (struct climber_work){.steps = room,
                                  .up = room + d,
                                  .down = room + 2 * d,
                                  .direction = room + 3 * d,
                                  .past = {room + 4 * d, room + 5 * d},
                                  .cuts = room + 6 * d,
                                  .tile = room + (6 + MOST_CUTS) * d};
    return self;
}

static double clamp(double x, double least, double most)
{
    return fmin(fmax(x, least), most);
}

static double square_of_point(const struct climber_work *self, size_t n, size_t i)
{
    double square = 0;
    for (size_t j = 0; j < self->function.dimensions; j++)
        square += self->tile[j * n + i] * self->tile[j * n + i];
    return square;
}

/* A value that is not finite becomes -inf. */
static bool evaluate(struct climber_work *self, size_t n, double *values)
{
    if (!self->function.evaluate(self->function.context, n, self->tile, values, self->error))
        return false;
    for (size_t i = 0; i < n; i++) {
        self->met_infinity |= values[i] == INFINITY;
        values[i] = isfinite(values[i]) ? values[i] : -INFINITY;
        if (self->adds_density)
            values[i] -= square_of_point(self, n, i) / 2;
    }
    return true;
}

static bool evaluate_at(struct climber_work *self, const double *z, double *value)
{
    memcpy(self->tile, z, self->function.dimensions * sizeof *z);
    return evaluate(self, 1, value);
}

static bool take_stencil(struct climber_work *self, const double *z)
{
    size_t d = self->function.dimensions;
    self->met_infinity = false;
    for (size_t first = 0; first < d; first += CLIMB_BATCH / 2) {
        size_t count = whole_min(d - first, CLIMB_BATCH / 2);
        for (size_t j = 0; j < d; j++)
            array_fill(2 * count, z[j], self->tile + j * 2 * count);
        for (size_t i = 0, j = first; i < count; i++, j++) {
            self->tile[j * 2 * count + i] += self->steps[j];
            self->tile[j * 2 * count + count + i] -= self->steps[j];
        }
        double values[CLIMB_BATCH];
        if (!evaluate(self, 2 * count, values))
            return false;
        memcpy(self->up + first, values, count * sizeof *values);
        memcpy(self->down + first, values + count, count * sizeof *values);
    }
    return true;
}

/* Leaves in the tile the points at `longest` times the direction from z, half that, and so on. */
static bool take_line(struct climber_work *self, const double *z, double longest,
                      double values[LINE_POINTS])
{
    for (size_t j = 0; j < self->function.dimensions; j++) {
        double step = longest * self->direction[j];
        for (size_t i = 0; i < LINE_POINTS; i++, step /= 2)
            self->tile[j * LINE_POINTS + i] = clamp(z[j] + step, -REACH, REACH);
    }
    return evaluate(self, LINE_POINTS, values);
}

static void go_to(const struct climber_work *self, size_t point, double *z)
{
    column_gather(LINE_POINTS, self->function.dimensions, self->tile, 1, &point, z);
}

static size_t greatest_of(const double values[LINE_POINTS])
{
    size_t best = 0;
    for (size_t i = 1; i < LINE_POINTS; i++)
        best = values[i] >= values[best] ? i : best;
    return best;
}

/* The mode: Newton's method on each axis, and then a step along the last two moves together, which
 * follows a ridge as conjugate gradients do (Shah, Buehler and Kempthorne 1964). */

/* The stencil's arms are half a standard deviation long, so the logarithm falls by this much. */
#define STENCIL_FALL 0.125

/* In logs. A smaller gain does not count as progress. */
#define LEAST_GAIN 0.02

/* In logs. A line ends at such a fall, since what lies beyond it is another hill. */
#define CLIFF 2.0

/* In scores. A climb that is still rising on so fine a scale is at a pole. */
#define FINEST_STEP 1e-11

/* A pole rises by more than this, in logs, on scales below the coarse one. A corner or a sliver
 * does not. */
#define POLE_RISE 1.0
#define COARSE_STEP 1e-3

static bool search_line(struct climber_work *self, double *z, double *top)
{
    double values[LINE_POINTS];
    if (!take_line(self, z, 4, values))
        return false;
    for (size_t i = LINE_POINTS; i-- > 0 && values[i] > *top - CLIFF;) {
        if (values[i] > *top) {
            *top = values[i];
            go_to(self, i, z);
        }
    }
    return true;
}

static void aim_at_vertices(const struct climber_work *self, double top)
{
    for (size_t j = 0; j < self->function.dimensions; j++) {
        double curvature = 2 * top - self->up[j] - self->down[j];
        double slope = self->up[j] - self->down[j];
        double arms = 0;
        if (curvature > 0 && isfinite(curvature))
            arms = clamp(slope / (2 * curvature), -16, 16);
        else if (fmax(self->up[j], self->down[j]) > top)
            arms = copysign(2, slope);
        self->direction[j] = arms * self->steps[j];
    }
}

/* Beside a jump, only the gentle side tells the scale. The slope of the scores' density is taken
 * off its fall, since the mass can still spread along a jump that is oblique to the axes. */
static double fall_on_axis(const struct climber_work *self, size_t j, double z, double top,
                           bool *jumps)
{
    double step = self->up[j] > self->down[j] ? self->steps[j] : -self->steps[j];
    double gentle = top - fmax(self->up[j], self->down[j]);
    double steep = top - fmin(self->up[j], self->down[j]);
    if (steep <= 4 * fabs(gentle) + 2 * STENCIL_FALL)
        return (gentle + steep) / 2;
    *jumps = true;
    return fmax(gentle - z * step, step * step / 2);
}

/* Returns whether any arm changed much. */
static bool fit_stencil(const struct climber_work *self, const double *z, double top, bool moved,
                        bool *jumps)
{
    bool changed = false;
    *jumps = false;
    for (size_t j = 0; j < self->function.dimensions; j++) {
        double fall = top - (self->up[j] + self->down[j]) / 2;
        if (!moved)
            fall = fall_on_axis(self, j, z[j], top, jumps);
        else if (fmax(self->up[j], self->down[j]) > top)
            fall = fmin(fall, STENCIL_FALL); /* a jump behind the climb says nothing of the top */
        double factor = fall > 0 ? clamp(sqrt(STENCIL_FALL / fall), 1.0 / 16, 2) : 2;
        double step = fmin(self->steps[j] * factor, 2);
        changed |= step > 1.5 * self->steps[j] || step < self->steps[j] / 1.5;
        self->steps[j] = step;
    }
    return changed;
}

static bool step_to_mode(struct climber_work *self, double *z, size_t round, double *top)
{
    size_t d = self->function.dimensions;
    memcpy(self->past[round % 2], z, d * sizeof *z);
    if (!take_stencil(self, z))
        return false;
    double before = *top;
    aim_at_vertices(self, before);
    bool met_infinity = self->met_infinity;
    if (!search_line(self, z, top))
        return false;
    array_subtract(d, z, self->past[(round + 1) % 2], self->direction);
    if (round > 0 && d > 1 && *top > before + LEAST_GAIN && !search_line(self, z, top))
        return false;
    self->met_infinity = met_infinity;
    return true;
}

/* In a corner the stencil shrinks to nothing, though the mass extends along one side of an axis,
 * or between two axes. This widens the scales again, unless just one is thin, as in a sliver. */
static bool reopen_axes(struct climber_work *self, struct summit *summit, double top)
{
    const double step = 0.1;
    size_t d = self->function.dimensions;
    array_fill(d, step, self->steps);
    if (!take_stencil(self, summit->z))
        return false;
    size_t thin = 0;
    for (size_t j = 0; j < d; j++) {
        if (fmax(self->up[j], self->down[j]) > top - step * fabs(summit->z[j]) - STENCIL_FALL)
            summit->scales[j] = 1;
        thin += summit->scales[j] < COARSE_STEP;
    }
    for (size_t j = 0; thin > 1 && j < d; j++)
        summit->scales[j] = fmax(summit->scales[j], step);
    return true;
}

bool climb_to_mode(struct climber_work *self, const struct climb_function *function,
                   struct summit *summit, struct error *error)
{
    size_t d = function->dimensions;
    self->function = *function;
    self->adds_density = true;
    self->error = error;
    array_fill(d, 0.5, self->steps);
    double top;
    if (!evaluate_at(self, summit->z, &top))
        return false;
    bool going = top > -INFINITY;
    bool jumps = false;
    double coarse_top = top; /* before the stencil became fine */
    for (size_t round = 0; going && round < MOST_MODE_STEPS; round++) {
        double before = top;
        if (!step_to_mode(self, summit->z, round, &top))
            return false;
        bool moved = top > before + LEAST_GAIN;
        going = fit_stencil(self, summit->z, before, moved, &jumps) || moved;
        coarse_top = array_least(d, self->steps) > COARSE_STEP ? top : coarse_top;
        if (array_least(d, self->steps) < FINEST_STEP)
            break;
    }
    array_affine(d, self->steps, 0, 2, summit->scales);
    double farthest = fmax(array_greatest(d, summit->z), -array_least(d, summit->z));
    bool collapsed = going && array_least(d, self->steps) < sqrt(FINEST_STEP);
    bool endless = self->met_infinity || farthest > REACH - 1 ||
                   (collapsed && !function->is_bounded && top > coarse_top + POLE_RISE);
    if (collapsed && !endless && !reopen_axes(self, summit, top))
        return false;
    summit->kind = top == -INFINITY ? SUMMIT_NONE
                   : endless        ? SUMMIT_POLE
                   : going || jumps ? SUMMIT_ROUGH
                                    : SUMMIT_SMOOTH;
    return true;
}

/* The design point: up the margin's gradient until it is positive, and then the steps of Hasofer,
 * Lind, Rackwitz and Fiessler with the line search of Zhang and Der Kiureghian (1995). Earlier
 * tangent planes are kept while they fit a convex region, which finds the tip of a wedge. */

/* In scores: how far inside the boundary a step aims. A climb ends this close to the boundary, once
 * a step changes the squared distance by less than that too. */
#define INSIDE 1e-4
#define CLOSE_ENOUGH 5e-3

struct design {
    double *z, *nearest;
    double margin, slope; /* at z */
    double least_square;  /* of `nearest`; inf until a point has been inside */
    size_t cut_count;
    double offsets[MOST_CUTS]; /* a cut holds where its normal times the point is at least this */
    double slopes[MOST_CUTS];
};

/* Leaves the gradient in `direction`. */
static bool take_gradient(struct climber_work *self, struct design *design, double step)
{
    size_t d = self->function.dimensions;
    array_fill(d, step, self->steps);
    if (!take_stencil(self, design->z))
        return false;
    double largest = 0;
    for (size_t j = 0; j < d; j++) {
        double rise = self->up[j] - self->down[j];
        self->direction[j] = isfinite(rise) ? rise / (2 * step) : 0;
        largest = fmax(largest, fabs(self->direction[j]));
    }
    design->slope = 0;
    if (!isnormal(largest))
        return true;
    array_affine(d, self->direction, 0, 1 / largest, self->direction);
    double length = sqrt(array_dot(d, self->direction, self->direction));
    array_affine(d, self->direction, 0, 1 / length, self->direction);
    design->slope = largest * length;
    return true;
}

static void add_cut(const struct climber_work *self, struct design *design)
{
    size_t d = self->function.dimensions;
    size_t kept = 0;
    for (size_t k = design->cut_count == MOST_CUTS; k < design->cut_count; k++) {
        const double *normal = self->cuts + k * d;
        double depth = array_dot(d, normal, design->z) - design->offsets[k];
        if (depth + 2 * INSIDE < design->margin / design->slopes[k] ||
            array_dot(d, normal, self->direction) > 0.99)
            continue;
        memmove(self->cuts + kept * d, normal, d * sizeof *normal);
        design->offsets[kept] = design->offsets[k];
        design->slopes[kept++] = design->slopes[k];
    }
    memcpy(self->cuts + kept * d, self->direction, d * sizeof(double));
    design->offsets[kept] =
        array_dot(d, self->direction, design->z) - design->margin / design->slope + INSIDE;
    design->slopes[kept] = design->slope;
    design->cut_count = kept + 1;
}

/* Leaves in `direction` the point nearest to the origin that all the cuts allow (Hildreth 1957). */
static void project(const struct climber_work *self, const struct design *design)
{
    enum { SWEEPS = 200 };
    size_t d = self->function.dimensions;
    double multipliers[MOST_CUTS] = {0};
    array_fill(d, 0, self->direction);
    for (size_t sweep = 0, moves = 1; sweep < SWEEPS && moves > 0; sweep++) {
        moves = 0;
        for (size_t k = 0; k < design->cut_count; k++) {
            const double *normal = self->cuts + k * d;
            double shortfall = design->offsets[k] - array_dot(d, normal, self->direction);
            double move = fmax(fmin(shortfall, 2 * REACH), -multipliers[k]);
            multipliers[k] += move;
            moves += fabs(move) > INSIDE / 10;
            for (size_t j = 0; j < d; j++)
                self->direction[j] += move * normal[j];
        }
    }
}

/* Gives the length of the step, which is 0 if none helped. */
static bool step_to_design_point(struct climber_work *self, struct design *design, bool outside,
                                 double *length)
{
    size_t d = self->function.dimensions;
    if (outside) {
        array_affine(d, self->direction, 0, clamp(-design->margin / design->slope, 0, 4) + INSIDE,
                     self->direction);
    } else {
        add_cut(self, design);
        project(self, design);
        array_subtract(d, self->direction, design->z, self->direction);
    }
    double margins[LINE_POINTS];
    if (!take_line(self, design->z, outside ? 16 : 1, margins))
        return false;

    double square = array_dot(d, design->z, design->z);
    double penalty = (4 * sqrt(square) + 4) / design->slope;
    double merits[LINE_POINTS];
    for (size_t i = 0; i < LINE_POINTS; i++) {
        double own = square_of_point(self, LINE_POINTS, i);
        merits[i] = outside ? fmin(margins[i], 0) : penalty * fmin(margins[i], 0) - own;
        if (margins[i] >= 0 && own < design->least_square) {
            design->least_square = own;
            go_to(self, i, design->nearest);
        }
    }
    size_t best = greatest_of(merits);
    *length = 0;
    if (merits[best] > (outside ? design->margin : penalty * fmin(design->margin, 0) - square)) {
        *length = ldexp(sqrt(array_dot(d, self->direction, self->direction)),
                        (outside ? 4 : 0) - (int)best);
        design->margin = margins[best];
        go_to(self, best, design->z);
    }
    return true;
}

bool climb_to_design_point(struct climber_work *self, const struct climb_function *function,
                           struct summit *summit, struct error *error)
{
    size_t d = function->dimensions;
    self->function = *function;
    self->adds_density = false;
    self->error = error;
    struct design design = {.z = self->past[0], .nearest = summit->z};
    memcpy(design.z, summit->z, d * sizeof(double));
    if (!evaluate_at(self, design.z, &design.margin))
        return false;
    design.least_square = design.margin >= 0 ? array_dot(d, design.z, design.z) : INFINITY;

    summit->kind = SUMMIT_ROUGH;
    double step = 0.25;
    double flat = 0; /* the widest stencil at this point that saw no slope */
    for (size_t round = 0; round < MOST_DESIGN_STEPS && design.margin > -INFINITY; round++) {
        double length = 0;
        double square = array_dot(d, design.z, design.z);
        bool outside = design.least_square == INFINITY || summit->kind == SUMMIT_BOUNDARY;
        if (!take_gradient(self, &design, step) ||
            (design.slope > 0 && !step_to_design_point(self, &design, outside, &length)))
            return false;
        bool near = design.slope > 0 && design.cut_count > 0 &&
                    fabs(design.margin) < CLOSE_ENOUGH * design.slope &&
                    fabs(array_dot(d, design.z, design.z) - square) < CLOSE_ENOUGH &&
                    (length > 0 || array_dot(d, self->direction, self->direction) < CLOSE_ENOUGH);
        /* A climb that ends just outside takes one more step, straight in. */
        if (summit->kind == SUMMIT_BOUNDARY || (near && design.margin >= 0)) {
            summit->kind = SUMMIT_BOUNDARY;
            break;
        }
        summit->kind = near ? SUMMIT_BOUNDARY : SUMMIT_ROUGH;
        flat = design.slope == 0 ? step : length > 0 ? 0 : flat;
        step = design.slope == 0 ? 4 * step
               : length > 0      ? clamp(length / 4, INSIDE, 0.25)
                                 : step / 8;
        if (step > 4 || step <= flat || step < INSIDE / 100)
            break;
    }
    array_fill(d, 1, summit->scales);
    summit->kind = design.least_square == INFINITY ? SUMMIT_NONE : summit->kind;
    return true;
}
