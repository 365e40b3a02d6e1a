#include "model/dependence/nataf.h"

#include "base/whole.h"
#include "law/mapper.h"
#include "simd/array.h"
#include "simd/math.h"
#include "simd/special.h"

#include <math.h>
#include <string.h>

enum { CELLS_PER_SCORE = 128, BISECTIONS = 16, MOST_TERMS = 1024 };

/* Beyond this score, a jump has too little mass for its exact place to matter. */
#define FARTHEST_JUMP 10.0

/* Shares of the variance: what the series may leave out, and what the last score may hold. */
#define NEGLIGIBLE 1e-13
#define MOST_IN_LAST_SCORE 1e-6

/* A correlation that is past its reach by less than the quadrature's error is taken as that end. */
#define REACH_TOLERANCE 1e-5

/* The midpoint rule on cells of scores. Where the law is smooth they are equal, and its error falls
 * faster than any power of their width. Elsewhere their edges are moved onto the jumps. */
struct nataf_margin {
    size_t cells;
    double *edges;  /* one more than the cells */
    double *roots;  /* of the cells' masses */
    double *values; /* standardised, and times the roots, which keeps them from overflow */
    size_t count;
    double terms[MOST_TERMS]; /* of the polynomials from the first degree on */
};

struct expander {
    struct nataf_margin *margin;
    struct law_mapper *mapper;
    double *scores; /* at the middles of the cells */
    double *spare[2];
    struct error *error;
};

static bool find_values(const struct expander *self, size_t count, const double *z, double *x)
{
    double tails[TILE_DRAWS];
    for (size_t done = 0; done < count; done += TILE_DRAWS) {
        size_t n = whole_min(count - done, TILE_DRAWS);
        special_normal_tail(n, z + done, tails);
        if (!law_at_tails(self->mapper, law_fixed_tile(n), tails, x + done, self->error))
            return false;
    }
    return true;
}

static bool fill_cells(const struct expander *self)
{
    struct nataf_margin *margin = self->margin;
    for (size_t i = 0; i < margin->cells; i++)
        self->scores[i] = (margin->edges[i] + margin->edges[i + 1]) / 2;
    return find_values(self, margin->cells, self->scores, margin->values);
}

/* Moves each edge to where the value is halfway between those of its two cells. */
static bool find_jumps(const struct expander *self)
{
    const double *values = self->margin->values;
    double *edges = self->margin->edges;
    double *z = self->spare[0];
    double *x = self->spare[1];
    double step = 0.25 / CELLS_PER_SCORE;
    for (int round = 0; round < BISECTIONS; round++) {
        size_t count = 0;
        for (size_t i = 1; i < self->margin->cells; i++)
            if (values[i - 1] < values[i] && fabs(self->scores[i]) < FARTHEST_JUMP)
                z[count++] = edges[i];
        if (!find_values(self, count, z, x))
            return false;
        count = 0;
        for (size_t i = 1; i < self->margin->cells; i++)
            if (values[i - 1] < values[i] && fabs(self->scores[i]) < FARTHEST_JUMP)
                edges[i] +=
                    x[count++] - values[i - 1] < (values[i] - values[i - 1]) / 2 ? step : -step;
        step /= 2;
    }
    return true;
}

static void weigh_cells(const struct expander *self, double *masses)
{
    const struct nataf_margin *margin = self->margin;
    for (size_t i = 0; i < margin->cells; i++)
        masses[i] = -self->scores[i] * self->scores[i] / 2;
    array_exp(margin->cells, masses, masses);
    for (size_t i = 0; i < margin->cells; i++)
        masses[i] *= margin->edges[i + 1] - margin->edges[i];
    array_affine(margin->cells, masses, 0, 1 / array_sum(margin->cells, masses), masses);
    array_sqrt(margin->cells, masses, margin->roots);
}

static void take_ranks(size_t cells, const double *masses, double *values)
{
    double below = 0;
    for (size_t first = 0, end = 0; first < cells; first = end) {
        while (end < cells && (end == first || values[end] == values[first]))
            end++;
        double tied = array_sum(end - first, masses + first);
        array_fill(end - first, below + tied / 2, values + first);
        below += tied;
    }
}

static bool standardise(const struct expander *self, const double *masses)
{
    size_t cells = self->margin->cells;
    double *values = self->margin->values;
    array_affine(cells, values, -values[cells / 2], 1, values);
    array_affine(cells, values, -array_dot(cells, masses, values), 1, values);
    array_multiply(cells, values, self->margin->roots, values);
    double largest = fmax(array_greatest(cells, values), -array_least(cells, values));
    if (largest == 0)
        return error_input(self->error, NOWHERE, "takes only one value");
    array_affine(cells, values, 0, 1 / largest, values);
    array_affine(cells, values, 0, 1 / sqrt(array_dot(cells, values, values)), values);
    const double *last = values + cells - CELLS_PER_SCORE;
    double outer =
        array_dot(CELLS_PER_SCORE, values, values) + array_dot(CELLS_PER_SCORE, last, last);
    return outer < MOST_IN_LAST_SCORE ||
           error_input(self->error, NOWHERE,
                       "has no finite variance, or has it too far out in its tails to be found");
}

/* The polynomials are orthonormal, and are carried times the roots of the masses. */
static void find_terms(const struct expander *self)
{
    struct nataf_margin *margin = self->margin;
    double *before = self->spare[0];
    double *latest = self->spare[1];
    array_fill(margin->cells, 0, before);
    memcpy(latest, margin->roots, margin->cells * sizeof *latest);
    for (double left = 1; left > NEGLIGIBLE && margin->count < MOST_TERMS; margin->count++) {
        double degree = (double)margin->count;
        double fall = sqrt(degree);
        double scale = 1 / sqrt(degree + 1);
        double *next = before;
        for (size_t i = 0; i < margin->cells; i++)
            next[i] = (self->scores[i] * latest[i] - fall * next[i]) * scale;
        before = latest;
        latest = next;
        double term = margin->terms[margin->count] = array_dot(margin->cells, margin->values, next);
        left -= term * term;
    }
}

const struct nataf_margin *nataf_expand(const struct law *law, bool of_ranks, struct arena *arena,
                                        struct error *error)
{
    double reach[] = {law_least_tail(law, VARIATE_LOWER), law_least_tail(law, VARIATE_UPPER)};
    special_normal_quantile(2, reach, reach);
    size_t side = (size_t)(-fmax(fmax(reach[0], reach[1]), -LAW_FARTHEST_SCORE) * CELLS_PER_SCORE);
    size_t cells = 2 * side;
    struct nataf_margin *margin = ARENA_NEW(arena, struct nataf_margin, 1, error);
    double *room = ARENA_NEW(arena, double, 6 * cells + 1, error);
    struct law_mapper *mapper = law_mapper_new(law, TILE_DRAWS, arena, error);
    if (!margin || !room || !mapper)
        return NULL;
    *margin = (struct nataf_margin){
        .cells = cells, .roots = room, .values = room + cells, .edges = room + 5 * cells};
    struct expander self = {
        margin, mapper, room + 2 * cells, {room + 3 * cells, room + 4 * cells}, error};
    for (size_t i = 0; i <= cells; i++)
        margin->edges[i] = ((double)i - (double)side) / CELLS_PER_SCORE;
    bool may_jump = law_may_have_atoms(law) || !law->unimodal;
    if (!fill_cells(&self) || (may_jump && !(find_jumps(&self) && fill_cells(&self))))
        return NULL;
    double *masses = self.spare[0];
    weigh_cells(&self, masses);
    if (of_ranks)
        take_ranks(cells, masses, margin->values);
    if (!standardise(&self, masses))
        return NULL;
    find_terms(&self);
    return margin;
}

/* The correlation where the second's score is the first's, or else minus that. Two cells share the
 * part of their masses in which they overlap. */
static double at_end(const struct nataf_margin *a, const struct nataf_margin *b, bool rising)
{
    double sum = 0;
    for (size_t i = 0, j = 0; i < a->cells && j < b->cells;) {
        size_t cell = rising ? j : b->cells - 1 - j;
        double low = rising ? b->edges[cell] : -b->edges[cell + 1];
        double high = rising ? b->edges[cell + 1] : -b->edges[cell];
        double overlap = fmin(a->edges[i + 1], high) - fmax(a->edges[i], low);
        if (overlap > 0)
            sum += a->values[i] * b->values[cell] * overlap /
                   sqrt((a->edges[i + 1] - a->edges[i]) * (high - low));
        if (a->edges[i + 1] < high)
            i++;
        else
            j++;
    }
    return sum;
}

void nataf_reach(const struct nataf_margin *a, const struct nataf_margin *b, double reach[2])
{
    reach[0] = at_end(a, b, false);
    reach[1] = at_end(a, b, true);
}

static double sum_series(const struct nataf_margin *a, const struct nataf_margin *b, double rho)
{
    double sum = 0;
    for (size_t k = whole_min(a->count, b->count); k-- > 0;)
        sum = (sum + a->terms[k] * b->terms[k]) * rho;
    return sum;
}

/* Where both laws jump, terms fall only as k^(-3/2). This is the share of those left out that
 * remains at rho. */
static double share_left(double rho)
{
    double x = -MOST_TERMS * math_log(fabs(rho));
    return x < 40 ? math_exp(-x) - sqrt(M_PI * x) * math_erfc(sqrt(x)) : 0;
}

double nataf_solve(const struct nataf_margin *a, const struct nataf_margin *b, double correlation)
{
    if (correlation == 0)
        return 0;
    double sign = correlation > 0 ? 1 : -1;
    double end = at_end(a, b, correlation > 0);
    if (fabs(correlation) >= fabs(end))
        return fabs(correlation) - fabs(end) <= REACH_TOLERANCE * fabs(end) ? sign : NAN;
    double left_out = end - sum_series(a, b, sign);
    double rho = sign / 2;
    for (int digit = 2; digit <= 52; digit++) {
        double found = sum_series(a, b, rho) + left_out * share_left(rho);
        rho += ldexp(found < correlation ? 1 : -1, -digit);
    }
    return rho;
}
