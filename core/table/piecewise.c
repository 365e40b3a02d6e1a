#include "table/piecewise.h"

#include <math.h>
#include <string.h>

enum {
    TERMS = 12,
    LEVEL_BITS = 3,
    CHILDREN = 1 << LEVEL_BITS,
    DEEPEST_BITS = 4 * LEVEL_BITS,
    FRACTION_BITS = 52,
    /* Points that are spread wider than this would seldom share a cell. */
    OCTAVES = 256,
    LEAST_EXPONENT = 1023 - OCTAVES / 2,
};

/* In 1024ths of a cell: Chebyshev's extreme points, then those at which the polynomial is tested.
 */
static const unsigned PLACES[PIECEWISE_POINTS] = {0,   21,  81,   177,  299, 439, 585, 725,
                                                  847, 943, 1003, 1024, 8,   235, 512, 975};
enum { PLACE_BITS = PIECEWISE_BITS - DEEPEST_BITS };

struct cell {
    unsigned bits; /* of the fraction, which its points share */
    bool is_split;
    union {
        struct {
            double terms[TERMS]; /* in the distance from its start, as a share of its width */
            double least, most;
        };
        struct {
            struct cell *children[CHILDREN]; /* NULL until one is asked for */
            double error;                    /* of the polynomial that failed */
        };
    };
};

struct piecewise {
    piecewise_function *function;
    void *context;
    bool steps;
    struct arena *arena;
    struct cell *unserved;
    struct cell *first[2][OCTAVES * CHILDREN]; /* by sign */
};

static uint64_t bits_of(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

static double double_of(uint64_t bits)
{
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

static double place_in(const struct cell *cell, uint64_t point)
{
    uint64_t fraction = point << (64 - FRACTION_BITS + cell->bits) >> (64 - FRACTION_BITS);
    return double_of(bits_of(1) | fraction) - 1;
}

/* Two terms at a time, in three short chains. Keeping within the cell's ends keeps a probability
 * from passing 1. */
static inline double polynomial(const struct cell *cell, double t)
{
    typedef double pair __attribute__((vector_size(16), aligned(8), may_alias));
    const pair *c = (const pair *)cell->terms;
    double t2 = t * t;
    double t4 = t2 * t2;
    pair sum = (c[0] + t2 * c[1]) + t4 * ((c[2] + t2 * c[3]) + t4 * (c[4] + t2 * c[5]));
    double value = sum[0] + t * sum[1];
    value = cell->least > value ? cell->least : value;
    return cell->most < value ? cell->most : value;
}

/* Newton's divided differences, which are then multiplied out. */
static void interpolate(struct cell *cell, const double *t, const double *values)
{
    double *c = memcpy(cell->terms, values, sizeof cell->terms);
    for (size_t order = 1; order < TERMS; order++)
        for (size_t i = TERMS - 1; i >= order; i--)
            c[i] = (c[i] - c[i - 1]) / (t[i] - t[i - order]);
    for (size_t k = TERMS - 1; k-- > 0;)
        for (size_t i = k; i + 1 < TERMS; i++)
            c[i] -= t[k] * c[i + 1];
    cell->least = fmin(values[0], values[TERMS - 1]);
    cell->most = fmax(values[0], values[TERMS - 1]);
}

/* Returns the polynomial's relative error, or NaN if the function has no values there. */
static double fit(const struct piecewise *self, struct cell *cell, uint64_t point)
{
    unsigned own_bits = FRACTION_BITS - cell->bits;
    uint64_t start = point >> own_bits << own_bits;
    double x[PIECEWISE_POINTS];
    double t[PIECEWISE_POINTS];
    double values[PIECEWISE_POINTS];
    for (size_t i = 0; i < PIECEWISE_POINTS; i++) {
        uint64_t bits = start + ((uint64_t)PLACES[i] << (own_bits - PLACE_BITS)) - (i == TERMS - 1);
        x[i] = double_of(bits);
        t[i] = place_in(cell, bits);
    }
    if (!self->function(self->context, x, values))
        return NAN;
    interpolate(cell, t, values);
    double error = 0;
    for (size_t i = 0; i < PIECEWISE_POINTS; i++) {
        if (!isfinite(values[i]))
            return NAN;
        double miss = fabs(polynomial(cell, t[i]) - values[i]);
        error = miss <= error ? error : miss;
    }
    if (self->steps && cell->least < cell->most)
        return INFINITY;
    double distance_from_zero = fmax(fmax(cell->least, -cell->most), 0);
    return error == 0 ? 0 : error / distance_from_zero;
}

/* A small error that has not fallen steeply with the cell's width is the function's own noise. */
static bool would_gain(const struct cell *parent, double error)
{
    return !isnan(error) && (!parent || parent->error > 1e-9 || error < parent->error / 100);
}

static struct cell *new_cell(struct piecewise *self, const struct cell *parent, uint64_t point,
                             struct error *failure)
{
    struct cell cell = {.bits = (parent ? parent->bits : 0) + LEVEL_BITS};
    double error = fit(self, &cell, point);
    if (!(error <= PIECEWISE_TOLERANCE)) {
        if (cell.bits == DEEPEST_BITS || !would_gain(parent, error))
            return self->unserved;
        cell = (struct cell){cell.bits, .is_split = true, .error = error};
    }
    return arena_copy(self->arena, &cell, 1, sizeof cell, failure);
}

/* Goes down from a first cell, and fits those on the way that are new. */
__attribute__((noinline)) static const struct cell *
descend(struct piecewise *self, struct cell **link, uint64_t point, struct error *error)
{
    struct cell *cell = NULL;
    do {
        if (cell)
            link = &cell->children[point >> (FRACTION_BITS - cell->bits - LEVEL_BITS) &
                                   (CHILDREN - 1)];
        if (!*link)
            *link = new_cell(self, cell, point, error);
        cell = *link;
    } while (cell && cell->is_split);
    return cell;
}

struct piecewise *piecewise_new(piecewise_function *function, void *context, bool steps,
                                struct arena *arena, struct error *error)
{
    struct piecewise *self = ARENA_NEW(arena, struct piecewise, 1, error);
    struct cell unserved = {.terms = {NAN}};
    if (!self || !(self->unserved = arena_copy(arena, &unserved, 1, sizeof unserved, error)))
        return NULL;
    self->function = function;
    self->context = context;
    self->steps = steps;
    self->arena = arena;
    return self;
}

bool piecewise_evaluate(struct piecewise *self, size_t n, const double *x, double *out,
                        struct error *error)
{
    for (size_t i = 0; i < n; i++) {
        uint64_t point = bits_of(x[i]);
        size_t index =
            (point << 1 >> (FRACTION_BITS + 1 - LEVEL_BITS)) - (size_t)LEAST_EXPONENT * CHILDREN;
        struct cell **link =
            index < COUNT_OF(self->first[0]) ? &self->first[point >> 63][index] : &self->unserved;
        const struct cell *cell = *link;
        if ((!cell || cell->is_split) && !(cell = descend(self, link, point, error)))
            return false;
        out[i] = polynomial(cell, place_in(cell, point));
    }
    return true;
}
