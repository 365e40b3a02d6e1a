/* Fits the rows of an inverse table to the cells of a density's mass. Each row interpolates x in
 * the cell's integrated series, and is as wide as its measured error allows. */
#include "base/limits.h"
#include "simd/array.h"
#include "table/inverse.h"
#include "table/mass.h"
#include "table/series.h"

#include <math.h>
#include <stdlib.h>

/* A row's error in the CDF must be below TOLERANCE, which is half of the table's 1e-12, and below
 * TAIL_TOLERANCE times the tail that it lies in. It need never be below LEAST_TOLERANCE, which no
 * 64-bit word can resolve. */
#define TOLERANCE 5e-13
#define TAIL_TOLERANCE 1e-8
#define LEAST_TOLERANCE 0x1p-68

enum { GRID = 2 * INVERSE_TERMS - 1 };

/* sin(pi j / 28)^2. A row passes through the even places, and is tested at the odd ones. */
static const double grid[GRID] = {0.0,
                                  0.012536043909088197,
                                  0.049515566048790434,
                                  0.1090842587659851,
                                  0.18825509907063323,
                                  0.2830581304412209,
                                  0.3887395330218428,
                                  0.5,
                                  0.6112604669781572,
                                  0.716941869558779,
                                  0.8117449009293668,
                                  0.890915741234015,
                                  0.9504844339512095,
                                  0.9874639560909118,
                                  1.0};

struct fitted_row {
    struct inverse_row row;
    double probability;
};

struct row_list {
    struct fitted_row *items; /* from malloc */
    size_t count, capacity;
    double error; /* the greatest that was measured in the CDF */
};

/* A walk through cells from the outside in. Distances are from the cell's outer end. */
struct walk {
    bool discrete;
    double direction;
    double beyond; /* the probability passed so far */
    double stride; /* the width to try next */
    double slack;  /* on the tolerances, where the cells are far from meeting them */

    const struct mass_cell *cell;
    double outer, width;
    struct series cumulative; /* probability, up to a constant */
};

struct trial {
    struct fitted_row fitted;
    double error;
    double excess; /* the error over what is allowed */
};

/* The polynomial y(t) through the even places of the grid, by divided differences. */
static struct inverse_row interpolate(const double t[GRID])
{
    struct inverse_row row;
    double *terms = row.terms;
    for (size_t i = 0; i < INVERSE_TERMS; i++)
        terms[i] = grid[2 * i];
    for (size_t order = 1; order < INVERSE_TERMS; order++)
        for (size_t i = INVERSE_TERMS - 1; i >= order; i--)
            terms[i] = (terms[i] - terms[i - 1]) / (t[2 * i] - t[2 * (i - order)]);
    for (size_t node = INVERSE_TERMS - 2; node > 0; node--)
        for (size_t i = node; i + 1 < INVERSE_TERMS; i++)
            terms[i] -= t[2 * node] * terms[i + 1];
    return row;
}

static double allowed_error(const struct walk *walk, double inside)
{
    double tail = TAIL_TOLERANCE * (walk->beyond + inside);
    double least = walk->cell->error > LEAST_TOLERANCE ? walk->cell->error : LEAST_TOLERANCE;
    double allowed = walk->slack * (tail < TOLERANCE ? tail : TOLERANCE);
    return allowed > least ? allowed : least;
}

static void note_error(const struct walk *walk, double t, double miss, struct trial *trial)
{
    double error = fabs(miss) * trial->fitted.probability;
    double excess = error / allowed_error(walk, t * trial->fitted.probability);
    trial->error = error > trial->error ? error : trial->error;
    trial->excess = excess > trial->excess ? excess : trial->excess;
}

/* The local slope turns a small error in y into one in t. */
static struct trial try_curve(const struct walk *walk, const double t[GRID], double probability)
{
    struct trial trial = {.fitted = {interpolate(t), probability}};
    bool sound = trial.fitted.row.terms[1] > 0;
    for (size_t i = 1; i < GRID; i += 2) {
        double miss =
            (inverse_row_offset(&trial.fitted.row, t[i]) - grid[i]) / (grid[i + 1] - grid[i - 1]);
        sound &= fabs(miss) < 1.0 / 64 && t[i + 1] > t[i - 1];
        note_error(walk, t[i], miss * (t[i + 1] - t[i - 1]), &trial);
    }
    if (!sound)
        trial.excess = INFINITY;
    return trial;
}

static struct trial try_line(const struct walk *walk, const double t[GRID], double probability)
{
    struct trial trial = {.fitted = {{{0, 1}}, probability}};
    for (size_t i = 1; i + 1 < GRID; i++)
        note_error(walk, t[i], t[i] - grid[i], &trial);
    return trial;
}

/* A row from one distance to another, with y from 0 to 1. */
static struct trial try_row(const struct walk *walk, double from, double to)
{
    double at[SERIES_TERMS] = {0};
    double t[SERIES_TERMS];
    for (size_t i = 0; i < GRID; i++)
        at[i] = from / walk->width + grid[i] * ((to - from) / walk->width);
    series_evaluate(&walk->cumulative, at, t);
    double start = t[0];
    double probability = t[GRID - 1] - start;
    if (!(probability > 0))
        return (struct trial){.error = -probability};
    for (size_t i = 0; i < GRID; i++)
        t[i] = (t[i] - start) / probability;

    struct trial curve = try_curve(walk, t, probability);
    for (size_t i = 1; i < INVERSE_TERMS; i++)
        if (!isfinite(64 * (curve.fitted.row.terms[i] * (to - from))))
            curve.excess = INFINITY;
    if (curve.excess <= 1)
        return curve;
    struct trial line = try_line(walk, t, probability);
    return line.excess < curve.excess ? line : curve;
}

static bool add_row(struct walk *walk, struct fitted_row fitted, double from, double to,
                    struct row_list *list, struct error *error)
{
    struct fitted_row *items =
        heap_grow(list->items, list->count, &list->capacity, sizeof *items, error);
    if (!items)
        return false;
    list->items = items;
    fitted.row.terms[0] = walk->outer + walk->direction * from;
    for (size_t i = 1; i < INVERSE_TERMS; i++)
        fitted.row.terms[i] *= walk->direction * (to - from);
    list->items[list->count++] = fitted;
    walk->beyond += fitted.probability;
    return true;
}

/* Where the next row ends: at a value that x can take, with the rest of the cell shared evenly.
 * Tells whether the row is as narrow as one can be. */
static double next_distance(const struct walk *walk, double from, bool *narrowest)
{
    double left = walk->width - from;
    double pieces = ceil(left / walk->stride);
    double to = pieces > 1 ? from + left / pieces : walk->width;
    double least = from + 1;
    if (walk->discrete) {
        to = floor(to);
    } else {
        double x = walk->outer + walk->direction * from;
        least = fabs(nextafter(x, walk->direction * INFINITY) - walk->outer);
        to = pieces > 1 ? fabs((walk->outer + walk->direction * to) - walk->outer) : to;
    }
    least = fmax(least, from + 0x1p-44 * walk->width);
    *narrowest = to <= least;
    return fmin(fmax(to, walk->discrete ? ceil(least) : least), walk->width);
}

static void accumulate_cell(struct walk *walk)
{
    const struct mass_cell *cell = walk->cell;
    struct series shape = walk->direction > 0 ? *cell->shape : series_mirror(cell->shape);
    walk->cumulative = series_accumulate(&shape, walk->discrete ? 1 / walk->width : 0);
    double scale = cell->probability / series_rise(&walk->cumulative);
    for (size_t k = 0; k < SERIES_TERMS; k++)
        walk->cumulative.terms[k] *= scale;
}

static bool fit_cell(struct walk *walk, struct row_list *list, struct error *error)
{
    accumulate_cell(walk);
    walk->stride = fmax(walk->stride, walk->width / 16);
    double from = 0;
    double refused = INFINITY; /* the end of the last row, if that was too wide */
    while (from < walk->width) {
        bool narrowest;
        double to = next_distance(walk, from, &narrowest);
        if (to >= refused) { /* among few doubles, a shorter stride may round to the same end */
            walk->stride /= 2;
            continue;
        }
        struct trial trial = try_row(walk, from, to);
        if (narrowest && trial.excess > 1)
            trial = (struct trial){.fitted = {{{0, 1}}, trial.fitted.probability}};

        /* The error goes as the eighth power of the width. */
        double growth = 0.92 / sqrt(sqrt(sqrt(trial.excess)));
        walk->stride = (to - from) * fmin(fmax(growth, 0.25), 3);
        refused = trial.excess > 1 ? to : INFINITY;
        if (trial.excess > 1)
            continue;
        list->error = fmax(list->error, trial.error);
        if (trial.fitted.probability > 0 && !add_row(walk, trial.fitted, from, to, list, error))
            return false;
        from = to;
    }
    return true;
}

/* Appends rows for the `count` cells that are outermost on one side, from the outside in. */
static bool fit_rows(const struct mass *mass, bool discrete, enum variate_tail side, size_t count,
                     struct row_list *list, struct error *error)
{
    bool lower = side == VARIATE_LOWER;
    struct walk walk = {.discrete = discrete, .direction = lower ? 1 : -1, .stride = INFINITY};
    walk.slack = mass->error > 1e-9 ? fmin(mass->error / (16 * TOLERANCE), 1e4) : 1;
    for (size_t i = 0; i < count; i++) {
        const struct mass_cell *cell = &mass->cells[lower ? i : mass->count - 1 - i];
        walk.cell = cell;
        walk.outer = lower ? cell->low : cell->high;
        walk.width = cell->high - cell->low + (discrete ? 1 : 0);
        struct fitted_row flat = {{{0, 1}}, cell->probability};
        if (cell->shape ? !fit_cell(&walk, list, error)
                        : !add_row(&walk, flat, 0, walk.width, list, error))
            return false;
    }
    return true;
}

/* How many cells go to the lower half: those whose own middle lies in it. */
static size_t count_lower_cells(const struct mass *mass)
{
    size_t count = 0;
    double below = 0;
    while (count < mass->count && below + mass->cells[count].probability / 2 <= 0.5)
        below += mass->cells[count++].probability;
    return count;
}

/* Rows without mass were dropped, so the sum is made 1 again. */
static void add_up_spans(struct inverse *table, const double *weights, struct inverse_span *spans)
{
    double total = array_sum(table->halves[0].count + table->halves[1].count, weights);
    for (size_t side = 0; side < INVERSE_SIDES; side++) {
        struct inverse_half *half = &table->halves[side];
        for (size_t row = half->first; row < half->first + half->count; row++) {
            spans[row].outer = half->probability;
            half->probability += weights[row] / total;
            spans[row].inner = half->probability;
        }
    }
}

static void fill_guide(const struct inverse *table, uint32_t *guide)
{
    double size = (double)table->guide_size;
    for (size_t side = 0; side < INVERSE_SIDES; side++) {
        const struct inverse_half *half = &table->halves[side];
        size_t row = half->first;
        for (size_t slot = 0; slot <= table->guide_size; slot++) {
            while (row + 1 < half->first + half->count &&
                   table->spans[row].inner * size < (double)slot)
                row++;
            *guide++ = (uint32_t)row;
        }
    }
}

static bool store_rows(struct inverse *table, const struct row_list *list, struct arena *scratch,
                       struct arena *arena, struct error *error)
{
    size_t count = list->count;
    table->guide_size = (size_t)4 << ilogb((double)count);
    double *weights = ARENA_NEW(scratch, double, count, error);
    struct inverse_row *rows = ARENA_NEW(arena, struct inverse_row, count, error);
    struct inverse_span *spans = ARENA_NEW(arena, struct inverse_span, count, error);
    uint32_t *guide = ARENA_NEW(arena, uint32_t, INVERSE_SIDES * (table->guide_size + 1), error);
    if (!weights || !rows || !spans || !guide)
        return false;
    for (size_t i = 0; i < count; i++) {
        rows[i] = list->items[i].row;
        weights[i] = list->items[i].probability;
    }
    table->rows = rows;
    table->spans = spans;
    table->guide = guide;
    add_up_spans(table, weights, spans);
    fill_guide(table, guide);
    table->alias = alias_new(count, weights, 0, arena, error);
    return table->alias != NULL;
}

static bool tabulate(struct inverse *table, const struct mass *mass, struct row_list *list,
                     struct error *error)
{
    size_t lower_cells = count_lower_cells(mass);
    if (!fit_rows(mass, table->discrete, VARIATE_LOWER, lower_cells, list, error))
        return false;
    size_t lower_rows = list->count;
    if (!fit_rows(mass, table->discrete, VARIATE_UPPER, mass->count - lower_cells, list, error))
        return false;
    table->halves[VARIATE_LOWER].count = lower_rows;
    table->halves[VARIATE_UPPER].first = lower_rows;
    table->halves[VARIATE_UPPER].count = list->count - lower_rows;

    table->middle = lower_cells < mass->count ? mass->cells[lower_cells].low : INFINITY;
    table->log_normalizer = mass->log_normalizer;
    table->u_error = mass->error + list->error;
    double furthest = fmax(-mass->cells[0].low, mass->cells[mass->count - 1].high);
    table->passes_counts = table->discrete && furthest > LIMIT_COUNT;
    return true;
}

const struct inverse *inverse_build(const struct density *density, struct arena *arena,
                                    struct error *error)
{
    struct inverse *table = ARENA_NEW(arena, struct inverse, 1, error);
    if (!table)
        return NULL;
    table->discrete = density->discrete;

    struct arena scratch = {0};
    struct mass mass;
    struct row_list list = {0};
    bool ok = mass_find(density, &mass, &scratch, error) && tabulate(table, &mass, &list, error) &&
              store_rows(table, &list, &scratch, arena, error);
    free(list.items);
    arena_free(&scratch);
    return ok ? table : NULL;
}
