#include "estimate/sums.h"

#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

#define AS_IT_IS ((struct centring){0, 1})

static size_t bin_count(const struct plan *plan)
{
    return plan->grid_count * grid_bin_count(plan->grid_size);
}

/* The counts, the laps and the cells. The laps get a whole table, so that all are summed alike. */
static size_t table_count(const struct plan *plan)
{
    return 2 + plan->summand_count;
}

static size_t tails_bytes(const struct plan *plan)
{
    return 2 * plan->watch_count * tail_bytes(plan->fineness);
}

size_t sums_bytes(const struct plan *plan)
{
    return table_count(plan) * plan->rows * plan->lanes * sizeof(double) +
           plan->summand_count * sizeof(struct range) + bin_count(plan) * sizeof(struct grid_bin) +
           tails_bytes(plan);
}

struct sums sums_in(const struct plan *plan, void *block)
{
    struct sums sums = {.plan = plan, .counts = block};
    sums.laps = sums.counts + sums_cell_count(&sums);
    sums.cells = sums.laps + sums_cell_count(&sums);
    sums.ranges = (struct range *)sums_cells(&sums, plan->summand_count);
    sums.bins = (struct grid_bin *)(sums.ranges + plan->summand_count);
    sums.tails = (char *)(sums.bins + bin_count(plan));
    return sums;
}

void sums_clear(struct sums *sums)
{
    const struct plan *plan = sums->plan;
    sums->draws = 0;
    sums->row_bits = 0;
    memset(sums->counts, 0, table_count(plan) * sums_cell_count(sums) * sizeof(double));
    for (size_t i = 0; i < plan->summand_count; i++)
        sums->ranges[i] = (struct range){INFINITY, -INFINITY};
    grid_clear(bin_count(plan), sums->bins);
    memset(sums->tails, 0, tails_bytes(plan));
}

bool strip_check(const struct plan *plan, const struct strip *strip, struct estimate_nan *nan)
{
    for (size_t i = 0; i < plan->column_count; i++) {
        const struct column *column = &plan->columns[i];
        const double *x = strip_column(strip, column);
        for (size_t draw = 0; (draw += array_find_nan(strip->n - draw, x + draw)) < strip->n;
             draw++) {
            *nan = (struct estimate_nan){column->source, draw};
            if (!strip->log_weight || strip->log_weight[draw] != -INFINITY ||
                column->unweighted != PLAN_NONE)
                return false;
        }
    }
    return true;
}

/* Makes each row of every table hold twice as many steps. */
static void fold_rows(struct sums *sums)
{
    size_t rows = sums->plan->rows;
    size_t lanes = sums->plan->lanes;
    for (size_t i = 0; i < table_count(sums->plan); i++) {
        double *table = sums->counts + i * rows * lanes;
        for (size_t row = 0; row < rows; row += 2)
            array_add(lanes, table + row * lanes, table + (row + 1) * lanes,
                      table + row / 2 * lanes);
        memset(table + rows / 2 * lanes, 0, rows / 2 * lanes * sizeof(double));
    }
    sums->row_bits++;
}

/* Counts the strip's draws, and says where they go in the first summand's table. */
static struct lanes place(struct sums *sums, const struct strip *strip)
{
    const struct plan *plan = sums->plan;
    size_t row = strip->sequence % plan->rows;
    size_t first = strip->position % plan->lanes;
    if (plan_has_chains(plan)) {
        while (strip->position >> sums->row_bits >= plan->rows)
            fold_rows(sums);
        row = strip->position >> sums->row_bits;
        first = strip->sequence % plan->lanes;
    }
    size_t start = row * plan->lanes;
    size_t laps = strip->n / plan->lanes;
    sums->draws += strip->n;
    sums->laps[start] += (double)laps;
    for (size_t lane = first; lane < first + strip->n % plan->lanes; lane++)
        sums->counts[start + (lane < plan->lanes ? lane : lane - plan->lanes)]++;
    return (struct lanes){sums->cells + start, first, plan->lanes};
}

/* A summand's terms are these values, centred. */
struct terms {
    const double *values;
    struct centring centring;
};

/* What the summands of one strip share. */
struct adder {
    const struct tally_kernels *kernels;
    const struct plan *plan;
    const struct frame *frame;
    const struct strip *strip;
    _Alignas(64) double weights[TILE_DRAWS];
    _Alignas(64) double made[TILE_DRAWS];
    _Alignas(64) double outliers[TILE_DRAWS];
};

static void weights_of(const struct strip *strip, const struct frame *frame, double *weights)
{
    array_affine(strip->n, strip->log_weight, -frame->log_shift, 1, weights);
    array_exp(strip->n, weights, weights);
}

static struct terms terms_of_column(const struct adder *adder, size_t column)
{
    return (struct terms){strip_column(adder->strip, &adder->plan->columns[column]),
                          adder->frame->centrings[column]};
}

static struct terms multiply(struct adder *adder, struct terms a, struct terms b)
{
    adder->kernels->product(adder->strip->n, a.values, a.centring, b.values, b.centring,
                            adder->made);
    return (struct terms){adder->made, AS_IT_IS};
}

static struct terms weighted_terms(struct adder *adder, const struct summand *summand)
{
    size_t n = adder->strip->n;
    if (summand->kind == SUMMAND_ONE)
        return (struct terms){adder->weights, AS_IT_IS};
    struct terms terms = terms_of_column(adder, summand->columns[0]);
    if (summand->kind == SUMMAND_UNCENTRED) {
        terms.centring.centre = 0;
    } else if (summand->kind == SUMMAND_PRODUCT) {
        terms = multiply(adder, terms, terms_of_column(adder, summand->columns[1]));
    } else if (summand->probe != PLAN_NONE) {
        adder->kernels->within(n, terms.values, adder->frame->probes[summand->probe], adder->made);
        terms = (struct terms){adder->made, AS_IT_IS};
    }
    if (!summand->weighted)
        return terms;
    adder->kernels->weigh(n, terms.values, terms.centring, adder->weights, adder->made);
    return (struct terms){adder->made, AS_IT_IS};
}

static void watch(struct adder *adder, struct sums *sums, size_t number, struct terms terms,
                  struct range seen)
{
    unsigned fineness = adder->plan->fineness;
    const uint32_t *floors = adder->frame->floors + 2 * number;
    struct range ordinary = {-tail_threshold(floors[0], fineness),
                             tail_threshold(floors[1], fineness)};
    if (seen.low > ordinary.low && seen.high < ordinary.high)
        return;
    size_t count = adder->kernels->outside(adder->strip->n, terms.values, terms.centring, ordinary,
                                           adder->outliers);
    struct tail *tails[2] = {sums_tail(sums, 2 * number), sums_tail(sums, 2 * number + 1)};
    tail_add(tails, fineness, count, adder->outliers);
}

static void widen(struct range *range, struct range more)
{
    range->low = more.low < range->low ? more.low : range->low;
    range->high = more.high > range->high ? more.high : range->high;
}

bool sums_add(struct sums *sums, const struct frame *frame, const struct strip *strip)
{
    const struct plan *plan = sums->plan;
    struct adder adder; /* an initialiser would clear its arrays */
    adder.kernels = SIMD_PICK(tally_kernels);
    adder.plan = plan;
    adder.frame = frame;
    adder.strip = strip;
    if (strip->log_weight)
        weights_of(strip, frame, adder.weights);

    bool clean = true;
    struct lanes lanes = place(sums, strip);
    struct terms terms = {0};
    for (size_t i = 0; i < plan->summand_count; i++) {
        const struct summand *summand = &plan->summands[i];
        terms = summand->squared ? multiply(&adder, terms, terms) : weighted_terms(&adder, summand);
        bool maybe_nan;
        struct range seen =
            adder.kernels->add(strip->n, terms.values, terms.centring, lanes, &maybe_nan);
        clean &= !maybe_nan;
        widen(&sums->ranges[i], seen);
        if (summand->watch != PLAN_NONE)
            watch(&adder, sums, summand->watch, terms, seen);
        lanes.sums += sums_cell_count(sums);
    }
    return clean;
}

void sums_bin(struct sums *sums, const struct frame *frame, const struct strip *strip)
{
    const struct plan *plan = sums->plan;
    if (plan->grid_count == 0)
        return;
    double weights[TILE_DRAWS];
    if (strip->log_weight)
        weights_of(strip, frame, weights);
    for (size_t i = 0; i < plan->column_count; i++) {
        const struct column *column = &plan->columns[i];
        if (column->grid != PLAN_NONE)
            grid_add(frame->grids + column->grid * plan->grid_size.segments, plan->grid_size,
                     strip->n, strip_column(strip, column), strip->log_weight ? weights : NULL,
                     sums_bins(sums, column->grid));
    }
}

static void merge_tables(struct sums *sums, const struct sums *more)
{
    const struct plan *plan = sums->plan;
    size_t cells = sums_cell_count(sums);
    while (sums->row_bits < more->row_bits)
        fold_rows(sums);
    uint64_t folds = sums->row_bits - more->row_bits;
    if (folds == 0) {
        array_add(table_count(plan) * cells, sums->counts, more->counts, sums->counts);
        return;
    }
    for (size_t table = 0; table < table_count(plan); table++) {
        for (size_t row = 0; row < plan->rows; row++) {
            double *to = sums->counts + table * cells + (row >> folds) * plan->lanes;
            array_add(plan->lanes, to, more->counts + table * cells + row * plan->lanes, to);
        }
    }
}

void sums_merge(struct sums *sums, const struct sums *more)
{
    const struct plan *plan = sums->plan;
    sums->draws += more->draws;
    merge_tables(sums, more);
    for (size_t i = 0; i < plan->summand_count; i++)
        widen(&sums->ranges[i], more->ranges[i]);
    grid_merge(bin_count(plan), sums->bins, more->bins);
    for (size_t i = 0; i < 2 * plan->watch_count; i++)
        tail_merge(sums_tail(sums, i), sums_tail(more, i), plan->fineness);
    sums_raise_floors(sums, sums->draws);
}

void sums_raise_floors(struct sums *sums, uint64_t draws)
{
    for (size_t i = 0; i < 2 * sums->plan->watch_count; i++)
        tail_raise_floor(sums_tail(sums, i), sums->plan->fineness, (double)draws);
}

void sums_publish_floors(const struct sums *sums, struct frame *frame)
{
    for (size_t i = 0; i < 2 * sums->plan->watch_count; i++)
        frame->floors[i] = sums_tail(sums, i)->floor;
}

void sums_archive(struct sums *sums, struct archive *archive)
{
    size_t row_bits = sums->row_bits;
    archive_count(archive, &row_bits, plan_has_chains(sums->plan) ? 60 : 0);
    sums->row_bits = row_bits;
    ARCHIVE(archive, &sums->draws, 1);
    archive_bytes(archive, sums->counts, sums_bytes(sums->plan));
    for (size_t i = 0; i < 2 * sums->plan->watch_count; i++)
        archive->failed |= sums_tail(sums, i)->top > UINT16_MAX;
}
