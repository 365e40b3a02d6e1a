/* A quotient whose divisor is normal has no mean, yet metrologists rightly report one when the
 * divisor lies many standard deviations from 0: the law was never meant to hold out there.
 *
 * Each divisor is followed from the centre along its steepest way down, as in the first-order
 * reliability method. That needs no rule for its form: r^4 and sin(a) are like r and a. */
#include "model/cube.h"

#include "base/whole.h"
#include "formula/structure.h"
#include "simd/array.h"

#include <math.h>

/* Distances along the way, in scores. The condition holds up to the one at CLEAR, which one draw in
 * fifty million passes. A divisor that still falls at FAR has no zero within six. */
static const double distances[] = {0, 1, 2, 3,  4,  5,  5.5, 5.9, 6.1, 6.5,
                                   7, 8, 9, 10, 12, 15, 20,  27,  36};
enum { CLEAR = 6, FAR = 7, POINTS = COUNT_OF(distances) };

/* A divisor that turns back up has touched 0 only if it has fallen to this share on the way. */
#define TOUCHING 0.1

#define DIFFERENCE_STEP 1e-3

/* Elements of the divisors, times dimensions. Past this, every pole counts. */
enum { MOST_SLOPES = 1 << 22 };

struct follower {
    size_t dimensions;
    struct formula_machine *machine; /* its outputs are the divisors */
    struct formula_list divisors;
    double *z;      /* a tile */
    double *slopes; /* for each element of each divisor, one for each dimension */
    struct error *error;
};

static bool evaluate(const struct follower *self, size_t n, size_t end)
{
    const double *given = self->z;
    struct tile tile = tile_quiet(n, &given);
    return formula_run(self->machine, tile, 0, end, self->error);
}

/* The first point of each batch is the centre. */
static bool find_slopes(const struct follower *self)
{
    size_t d = self->dimensions;
    for (size_t first = 0; first < d; first += POINTS - 1) {
        size_t n = 1 + whole_min(d - first, POINTS - 1);
        array_fill(n * d, 0, self->z);
        for (size_t i = 1; i < n; i++)
            self->z[(first + i - 1) * n + i] = DIFFERENCE_STEP;
        if (!evaluate(self, n, self->divisors.count))
            return false;
        double *slopes = self->slopes + first;
        for (size_t k = 0; k < self->divisors.count; k++) {
            const double *values = formula_outputs(self->machine)[k];
            for (size_t j = 0; j < shape_width(formula_shape(self->divisors.items[k]));
                 j++, values += n, slopes += d)
                for (size_t i = 1; i < n; i++)
                    slopes[i - 1] = values[i] / values[0] - 1;
        }
    }
    return true;
}

/* The first point that lies past a zero of the divisor; 0 if there is none. */
static size_t find_zero(const double *values)
{
    size_t turn = 1;
    while (turn < POINTS && values[turn] / values[0] > 0 &&
           fabs(values[turn]) <= fabs(values[turn - 1]))
        turn++;
    if (turn == POINTS)
        return 0;
    return !(values[turn] / values[0] > 0) || values[turn - 1] / values[0] < TOUCHING ? turn : 0;
}

/* Gives an element's value where the condition ends; NaN if it has no far zero. */
static bool find_limit(const struct follower *self, size_t divisor, size_t element,
                       const double *slopes, double *limit)
{
    double length = sqrt(array_dot(self->dimensions, slopes, slopes));
    *limit = NAN;
    if (!isnormal(length))
        return true;
    for (size_t j = 0; j < self->dimensions; j++)
        array_affine(POINTS, distances, 0, -slopes[j] / length, self->z + j * POINTS);
    if (!evaluate(self, POINTS, divisor + 1))
        return false;
    const double *values = formula_outputs(self->machine)[divisor] + element * POINTS;
    size_t zero = find_zero(values);
    /* A law with heavy tails, as a Student t has, reaches far in spreads within a few scores. */
    if (zero > FAR)
        *limit = values[CLEAR];
    else if (zero > 0 && length / DIFFERENCE_STEP < 1 / distances[FAR])
        *limit = values[0] / 2;
    return true;
}

/* Joins to `clear` that each element with a limit stays on the centre's side of it. */
static const struct formula *keep_within(struct formula_graph *graph, const struct formula *clear,
                                         const struct formula *divisor, double *limits,
                                         struct error *error)
{
    struct shape shape = formula_shape(divisor);
    double *signs = limits + shape_width(shape);
    bool any = false;
    for (size_t j = 0; j < shape_width(shape); j++) {
        any |= !isnan(limits[j]);
        signs[j] = limits[j] < 0 ? -1 : 1;
        limits[j] = isnan(limits[j]) ? -INFINITY : fabs(limits[j]);
    }
    if (!any)
        return clear;
    const struct formula *size =
        formula_binary(graph, divisor, "*", formula_constant(graph, shape, signs, error), error);
    const struct formula *within =
        formula_binary(graph, size, ">=", formula_constant(graph, shape, limits, error), error);
    return formula_binary(graph, clear, "and", formula_unary(graph, "min", within, error), error);
}

const struct formula *cube_clear_of_poles(const struct cube *cube, struct formula_list formulas,
                                          struct formula_graph *graph, struct arena *arena,
                                          struct error *error)
{
    struct follower self = {.dimensions = cube->dimensions, .error = error};
    const struct formula *clear = formula_number(graph, 1, error);
    if (!clear || !formula_find_divisors(graph, formulas, &self.divisors, arena, error))
        return NULL;
    size_t elements = formula_list_width(self.divisors);
    if (elements == 0 || elements * self.dimensions > MOST_SLOPES)
        return clear;

    const struct formula *scores = cube->scores;
    const struct formula_program *program =
        formula_compile((struct formula_list){1, &scores}, self.divisors, arena, error);
    self.machine = program ? formula_machine_new(program, POINTS, arena, error) : NULL;
    self.z = ARENA_NEW(arena, double, POINTS *self.dimensions, error);
    self.slopes = ARENA_NEW(arena, double, elements *self.dimensions, error);
    double *limits = ARENA_NEW(arena, double, 2 * elements, error);
    if (!self.machine || !self.z || !self.slopes || !limits || !find_slopes(&self))
        return NULL;

    const double *slopes = self.slopes;
    for (size_t k = 0; clear && k < self.divisors.count; k++) {
        size_t width = shape_width(formula_shape(self.divisors.items[k]));
        for (size_t j = 0; j < width; j++, slopes += self.dimensions)
            if (!find_limit(&self, k, j, slopes, &limits[j]))
                return NULL;
        clear = keep_within(graph, clear, self.divisors.items[k], limits, error);
        limits += 2 * width;
    }
    return clear;
}
