/* Rejection without a proposal: the target's mass in one dimension, or its bounded box in more, is
 * covered by a step function. */
#include "sampler/rejection.h"

#include "base/limits.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>

enum { PARTS_OF_CELL = 8, MOST_STEPS = 16384, MOST_BOXES = 4096, MOST_ELEMENTS = 100 };

/* The share of the step function's mass that may lie above the density's floor. */
#define WASTE_ON_LINE 0.06
#define WASTE_IN_BOX 0.2

/* A cell this narrow beside its own place, as next to a pole, has too few doubles to reject in. */
#define NARROW 0x1p-40

static void add_cell(struct partition *partition, const struct mass *mass,
                     const struct mass_cell *cell)
{
    bool discrete = law_is_discrete(partition->work->pair->target);
    double length = cell->high - cell->low + discrete;
    if (!discrete && length <= NARROW * fabs(cell->low) + DBL_MIN) {
        size_t box = partition_add(partition, &cell->low, &cell->high);
        partition_settle(partition, box, 0, BOX_FLAT);
        partition->log_mass[box] = mass->log_normalizer + math_log(cell->probability);
        return;
    }
    /* A few samples do not see all the shape that one cell may have. */
    double parts = cell->probability > 1e-12 ? PARTS_OF_CELL : 2;
    double low = cell->low;
    for (int part = 1; part <= parts; part++) {
        double end = cell->low + length * (part / parts);
        double high = part == parts ? cell->high : discrete ? floor(end) - 1 : end;
        if (discrete ? high < low : high <= low)
            continue;
        partition_add(partition, &low, &high);
        low = high + discrete;
    }
}

static bool is_uncountable(const struct mass *mass)
{
    double beyond = 0;
    for (const struct mass_cell *cell = mass->cells; cell < mass->cells + mass->count; cell++)
        beyond += cell->low < -LIMIT_COUNT || cell->high > LIMIT_COUNT ? cell->probability : 0;
    return beyond > 1e-12;
}

static bool cover_line(struct rejection *rejection, struct partition *partition,
                       struct scout *scout, struct mass mass, struct arena *scratch,
                       struct error *error)
{
    struct pair *pair = &rejection->pair;
    if (!pair_start(&scout->work, pair, PARTITION_BATCH, scratch, error) ||
        !partition_start(partition, &scout->work, PARTS_OF_CELL * mass.count + MOST_STEPS, scratch,
                         error))
        return false;
    if (law_is_discrete(pair->target) && is_uncountable(&mass))
        return error_input(error, pair->where,
                           "this %s has mass beyond 2^53, where counts are not exact; give it an "
                           "upper bound",
                           pair->target->name);
    for (size_t c = 0; c < mass.count; c++) {
        add_cell(partition, &mass, &mass.cells[c]);
        if (mass.cells[c].probability * (double)mass.count >= 0.5)
            pair->log_level = fmax(pair->log_level, mass.cells[c].log_valley);
    }
    partition->resolved = true;
    if (!pair->target->normalised)
        rejection->sampler.log_normalizer = (double)rejection->sampler.tries * mass.log_normalizer;
    return partition_refine(partition, WASTE_ON_LINE, error);
}

static bool check_box(const struct pair *pair, struct arena *scratch, struct error *error)
{
    size_t width = shape_width(pair->target->shape);
    struct pair_work work;
    if (!pair_start(&work, pair, 1, scratch, error) ||
        !pair_supports(&work, law_fixed_tile(1), error))
        return false;
    array_subtract(width, work.upper, work.lower, work.moved);
    if (width <= MOST_ELEMENTS && pair->target->constraint != LAW_SIMPLEX &&
        array_find_outside(width, work.moved, 0, DBL_MAX) == width)
        return true;
    return error_input(error, pair->where,
                       "this %s is drawn by rejection, which in more than one dimension builds its "
                       "own envelope only on a bounded box of up to %d elements; give it a finite "
                       "lower and upper, or a 'proposal', or use 'method: metropolis'",
                       pair->target->name, MOST_ELEMENTS);
}

static bool check_defined(struct partition *partition, double *x, struct error *error)
{
    for (size_t box = 0; box < partition->count; box++) {
        if (!partition->boxes[box].undefined)
            continue;
        for (size_t j = 0, at = box * partition->width; j < partition->width; j++, at++)
            x[j] = partition->low[at] / 2 + partition->high[at] / 2;
        if (!pair_evaluate(partition->work, law_fixed_tile(1), x, error) ||
            !pair_mend(partition->work, law_fixed_tile(1), x, error))
            return false;
    }
    return true;
}

/* Without bounds, a low step could hide a mode for ever; so there is one step, above the search. */
static bool cover_box(struct pair *pair, struct partition *partition, struct scout *scout,
                      struct arena *scratch, struct error *error)
{
    double log_height = NAN;
    if (!scout_start(scout, pair, scratch, error) || !scout_run(scout, error) ||
        !rejection_bound_ratio(scout, &log_height, error) ||
        !partition_start(partition, &scout->work, MOST_BOXES, scratch, error))
        return false;
    scout_tell(scout, pair, 0);
    partition_add(partition, scout->lower, scout->upper);
    if (!pair->target->slots.bound)
        partition_settle(partition, 0, log_height, BOX_SAMPLED);
    if (!partition_refine(partition, WASTE_IN_BOX, error) ||
        !check_defined(partition, scout->x, error))
        return false;

    /* Interval bounds can be far above the density's true peak. */
    for (size_t box = 0; box < partition->count; box++)
        if (partition->boxes[box].log_height > log_height + 2)
            partition_settle(partition, box, log_height + 2, BOX_SAMPLED);
    return true;
}

static double row_of(const struct partition_box *box)
{
    if (box->proof == BOX_FLAT)
        return squeeze_row(1, 1);
    bool proved = box->proof == BOX_BOUNDED && box->log_floor > -INFINITY;
    return squeeze_row(proved ? math_exp(box->log_floor - box->log_height) : 0, INFINITY);
}

static bool keep_steps(struct rejection *rejection, struct partition *partition,
                       struct arena *arena, struct error *error)
{
    size_t count = partition->count;
    size_t values = count * partition->width;
    double log_total = partition_log_total(partition);
    if (!isfinite(log_total))
        return error_input(error, rejection->pair.where,
                           "no envelope can be built for this density; give a 'proposal'");
    double *sides = ARENA_NEW(arena, double, values + 2 * count, error);
    if (!sides)
        return false;
    double *log_proposal = sides + values;
    double *rows = log_proposal + count;
    for (size_t at = 0; at < values; at++)
        sides[at] =
            partition->high[at] - partition->low[at] + law_is_discrete(rejection->pair.target);
    for (size_t box = 0; box < count; box++) {
        log_proposal[box] = partition->boxes[box].log_height - log_total;
        rows[box] = row_of(&partition->boxes[box]);
    }
    sampler_raise_k(&rejection->sampler, log_total);
    rejection->squeeze = (struct squeeze){rows, count, 0, 1, log_total};
    rejection->envelope = (struct envelope){
        .boxes = alias_new(count, partition->shares, 0, arena, error),
        .low = arena_copy(arena, partition->low, values, sizeof(double), error),
        .sides = sides,
        .log_proposal = log_proposal,
    };
    return rejection->envelope.boxes && rejection->envelope.low;
}

bool envelope_build(struct rejection *rejection, struct arena *arena, struct error *error)
{
    struct arena scratch = {0};
    struct scout scout;
    struct partition partition;
    struct pair *pair = &rejection->pair;
    struct mass mass = {0};
    struct error unbounded; /* for a line that is too rough, the roughness is the cause to give */
    bool built = false;
    if (pair->target->shape.rank > 0)
        built = check_box(pair, &scratch, error) &&
                cover_box(pair, &partition, &scout, &scratch, error);
    else if (scout_find_mass(pair->target, &mass, &scratch, error))
        built = cover_line(rejection, &partition, &scout, mass, &scratch, error);
    else if (mass.unresolved && check_box(pair, &scratch, &unbounded))
        built = cover_box(pair, &partition, &scout, &scratch, error);
    built = built && keep_steps(rejection, &partition, arena, error);
    arena_free(&scratch);
    return built;
}

void envelope_draw(const struct envelope *envelope, const struct law *target,
                   struct rng_stream *stream, size_t n, double *boxes, double *x)
{
    size_t width = shape_width(target->shape);
    alias_draw(envelope->boxes, stream, n, boxes);
    rng_uniform(stream, n * width, x);
    for (size_t j = 0; j < width; j++) {
        double *column = x + j * n;
        for (size_t i = 0; i < n; i++) {
            size_t at = (size_t)(int)boxes[i] * width + j;
            double offset = column[i] * envelope->sides[at];
            column[i] = envelope->low[at] + (law_is_discrete(target) ? floor(offset) : offset);
        }
    }
}
