#include "sampler/partition.h"

#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

enum { SAMPLES = 5, TILES = 5 };

/* Boxes within this of the most wasteful, in logs, are split in the same round. */
#define SAME_ROUND 1.4

/* Interval bounds this far above what samples show in one dimension are loose, not informative. */
#define LOOSE 0.25

/* A box with no finite bound is split down to about 1/1000 of the region before samples serve. */
#define LOG_UNBOUNDED_SHARE (-7.0)

#define ROUNDING 1e-9

bool partition_start(struct partition *partition, struct pair_work *work, size_t most,
                     struct arena *arena, struct error *error)
{
    size_t width = shape_width(work->pair->target->shape);
    size_t batch = PARTITION_BATCH * width;
    double *numbers =
        ARENA_NEW(arena, double, (2 * width + 3) * most + width + TILES * batch, error);
    struct partition_box *boxes = ARENA_NEW(arena, struct partition_box, most, error);
    if (!numbers || !boxes)
        return false;
    *partition = (struct partition){.work = work, .width = width, .most = most, .boxes = boxes};
    partition->tiles = numbers;
    partition->extent = partition->tiles + TILES * batch;
    partition->log_mass = partition->extent + width;
    partition->log_waste = partition->log_mass + most;
    partition->shares = partition->log_waste + most;
    partition->low = partition->shares + most;
    partition->high = partition->low + width * most;
    return true;
}

static bool is_discrete(const struct partition *partition)
{
    return law_is_discrete(partition->work->pair->target);
}

static double side(const struct partition *partition, size_t box, size_t axis)
{
    size_t at = box * partition->width + axis;
    return partition->high[at] - partition->low[at] + is_discrete(partition);
}

size_t partition_add(struct partition *partition, const double *low, const double *high)
{
    size_t box = partition->count++;
    size_t width = partition->width;
    memcpy(partition->low + box * width, low, width * sizeof *low);
    memcpy(partition->high + box * width, high, width * sizeof *high);
    for (size_t j = 0; box == 0 && j < width; j++)
        partition->extent[j] = side(partition, 0, j);
    partition->log_waste[box] = NAN;
    return box;
}

double partition_log_volume(const struct partition *partition, size_t box)
{
    double fraction = 1;
    int exponents = 0;
    for (size_t j = 0; j < partition->width; j++) {
        int exponent;
        fraction = frexp(fraction * side(partition, box, j), &exponent);
        exponents += exponent;
    }
    return math_log(fraction) + exponents * M_LN2;
}

void partition_settle(struct partition *partition, size_t box, double log_height,
                      enum box_proof proof)
{
    partition->boxes[box] = (struct partition_box){log_height, -INFINITY, proof, false};
    partition->log_mass[box] = log_height + partition_log_volume(partition, box);
    partition->log_waste[box] = -INFINITY;
}

/* What is known of a batch of boxes. */
struct evidence {
    size_t n;
    size_t boxes[PARTITION_BATCH];
    double *x_low, *x_high;
    double *low, *high; /* bounds; `high` is inf if there are none */
    double least[PARTITION_BATCH], greatest[PARTITION_BATCH]; /* of samples; NaN if none */
};

static bool find_bounds(struct partition *partition, struct evidence *evidence, struct error *error)
{
    const struct law *law = partition->work->pair->target;
    size_t n = evidence->n;
    if (!law->slots.bound) {
        array_fill(n, INFINITY, evidence->high);
        return true;
    }
    if (!law->slots.bound(partition->work->target, law_fixed_tile(n), evidence->x_low,
                          evidence->x_high, evidence->low, evidence->high, error))
        return false;
    law_join_columns(n, law_factors(law), evidence->low);
    law_join_columns(n, law_factors(law), evidence->high);
    return true;
}

/* The points form a Latin square, so in one dimension they are the ends and the quarters. */
static bool take_samples(struct partition *partition, struct evidence *evidence,
                         struct error *error)
{
    size_t n = evidence->n;
    double *x = partition->tiles + (size_t)(TILES - 1) * PARTITION_BATCH * partition->width;
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        for (size_t j = 0; j < partition->width; j++) {
            double share = (double)((sample * (1 + j % 4) + j / 4) % SAMPLES) / (SAMPLES - 1);
            for (size_t at = j * n; at < (j + 1) * n; at++)
                x[at] = evidence->x_low[at] + share * (evidence->x_high[at] - evidence->x_low[at]);
        }
        if (is_discrete(partition))
            array_round(n * partition->width, x, x);
        if (!pair_log_target(partition->work, law_fixed_tile(n), x, error))
            return false;
        for (size_t i = 0; i < n; i++) {
            double value = partition->work->log_target[i];
            if (value < INFINITY && !(value >= evidence->least[i]))
                evidence->least[i] = value;
            if (value < INFINITY && !(value <= evidence->greatest[i]))
                evidence->greatest[i] = value;
        }
    }
    return true;
}

static struct partition_box judge(const struct partition *partition,
                                  const struct evidence *evidence, size_t i)
{
    double high = evidence->high[i];
    double greatest = evidence->greatest[i];
    bool line = partition->resolved;
    if (line && is_discrete(partition) && side(partition, evidence->boxes[i], 0) == 1 &&
        isfinite(greatest))
        return (struct partition_box){greatest, greatest, BOX_FLAT, false};
    if (high < INFINITY && !(line && high > greatest + LOOSE))
        return (struct partition_box){high + ROUNDING, fmax(evidence->low[i] - ROUNDING, -INFINITY),
                                      BOX_BOUNDED, false};
    if (!(greatest > -INFINITY))
        return (struct partition_box){-INFINITY, -INFINITY, BOX_SAMPLED, isnan(greatest)};
    double spread = fmin(greatest - evidence->least[i], 1);
    const struct law *law = partition->work->pair->target;
    double margin = spread / 4 + 0.005;
    if (line && (law->unimodal || law->smooth) && spread < 1)
        return (struct partition_box){greatest + margin, evidence->least[i] - margin, BOX_BOUNDED,
                                      false};
    if (line)
        return (struct partition_box){greatest + margin, evidence->least[i], BOX_SAMPLED, false};
    return (struct partition_box){greatest + spread + 0.5, -INFINITY, BOX_SAMPLED, false};
}

static void record(struct partition *partition, const struct evidence *evidence, size_t i)
{
    size_t index = evidence->boxes[i];
    struct partition_box box = partition->boxes[index] = judge(partition, evidence, i);
    double log_mass = box.log_height + partition_log_volume(partition, index);
    partition->log_mass[index] = log_mass;
    partition->log_waste[index] =
        log_mass > -INFINITY ? log_mass + math_log(-math_expm1(box.log_floor - box.log_height))
                             : -INFINITY;
    if (partition->resolved || evidence->high[i] != INFINITY)
        return;
    double share = 1;
    for (size_t j = 0; j < partition->width; j++)
        share *= side(partition, index, j) / partition->extent[j];
    if (math_log(share) > LOG_UNBOUNDED_SHARE)
        partition->log_waste[index] = INFINITY;
}

static bool measure(struct partition *partition, struct evidence *evidence, struct error *error)
{
    size_t n = evidence->n;
    size_t width = partition->width;
    size_t room = PARTITION_BATCH * width;
    evidence->x_low = partition->tiles;
    evidence->x_high = partition->tiles + room;
    evidence->low = partition->tiles + 2 * room;
    evidence->high = partition->tiles + 3 * room;
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < width; j++) {
            evidence->x_low[j * n + i] = partition->low[evidence->boxes[i] * width + j];
            evidence->x_high[j * n + i] = partition->high[evidence->boxes[i] * width + j];
        }
    array_fill(n, NAN, evidence->least);
    array_fill(n, NAN, evidence->greatest);
    if (!find_bounds(partition, evidence, error))
        return false;
    bool wanted = partition->resolved || array_greatest(n, evidence->high) == INFINITY;
    if (wanted && !take_samples(partition, evidence, error))
        return false;
    for (size_t i = 0; i < n; i++)
        record(partition, evidence, i);
    evidence->n = 0;
    return true;
}

static bool measure_new(struct partition *partition, struct error *error)
{
    struct evidence evidence;
    evidence.n = 0;
    for (size_t box = 0; box < partition->count; box++) {
        if (isnan(partition->log_waste[box]))
            evidence.boxes[evidence.n++] = box;
        bool full = evidence.n == PARTITION_BATCH || box + 1 == partition->count;
        if (full && evidence.n > 0 && !measure(partition, &evidence, error))
            return false;
    }
    return true;
}

static void split(struct partition *partition, size_t box)
{
    size_t width = partition->width;
    double *low = partition->low + box * width;
    double *high = partition->high + box * width;
    size_t axis = 0;
    double longest = -1;
    for (size_t j = 0; j < width; j++) {
        double length = (high[j] - low[j]) / partition->extent[j];
        axis = length > longest ? j : axis;
        longest = fmax(longest, length);
    }
    bool discrete = is_discrete(partition);
    double middle = low[axis] + (high[axis] - low[axis]) / 2;
    middle = discrete ? floor(middle) : middle;
    if (!(middle < high[axis] && (discrete || middle > low[axis]))) {
        partition->log_waste[box] = -INFINITY;
        return;
    }
    size_t sibling = partition_add(partition, low, high);
    partition->low[sibling * width + axis] = middle + discrete;
    high[axis] = middle;
    partition->log_waste[box] = NAN;
}

static double log_sum(size_t n, const double *logs, double *shares)
{
    double greatest = array_greatest(n, logs);
    if (isinf(greatest))
        return greatest;
    array_affine(n, logs, -greatest, 1, shares);
    array_exp(n, shares, shares);
    return greatest + math_log(array_sum(n, shares));
}

double partition_log_total(struct partition *partition)
{
    return log_sum(partition->count, partition->log_mass, partition->shares);
}

bool partition_refine(struct partition *partition, double waste, struct error *error)
{
    while (measure_new(partition, error)) {
        size_t count = partition->count;
        double worst = array_greatest(count, partition->log_waste);
        if (count == partition->most || worst == -INFINITY ||
            (waste > 0 && log_sum(count, partition->log_waste, partition->shares) <=
                              partition_log_total(partition) + math_log(waste)))
            return true;
        for (size_t box = 0; box < count && partition->count < partition->most; box++)
            if (partition->log_waste[box] >= worst - SAME_ROUND)
                split(partition, box);
    }
    return false;
}
