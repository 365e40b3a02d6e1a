#include "sampler/steps.h"

#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>

enum { SAMPLES = 5 };

/* Within a cell, an interval bound this far above the samples, in logs, is merely loose. */
#define LOOSE 0.25

/* A box with no finite bound is cut down to about 1/1000 of the region before samples serve. */
#define LOG_UNBOUNDED_SHARE (-7.0)

/* Interval arithmetic does not round outwards. */
#define ROUNDING 1e-9

/* In logs: the least by which a step lies above its samples, in a cell of a mesh and in any other
 * box. */
#define CELL_MARGIN 0.005
#define BOX_MARGIN 0.5

/* What is known of the log density in one box. */
struct evidence {
    double low, high;       /* bounds; `high` is inf if there are none */
    double least, greatest; /* of the samples; NaN if there are none */
};

/* Of a box whose coordinates lie `stride` apart. The product itself could overflow. */
static double log_volume(const struct branch_problem *problem, size_t stride, const double *low,
                         const double *high)
{
    double fraction = 1;
    int exponents = 0;
    for (size_t at = 0; at < problem->dimensions * stride; at += stride) {
        int exponent;
        fraction = frexp(fraction * (high[at] - low[at] + problem->integers), &exponent);
        exponents += exponent;
    }
    return math_log(fraction) + exponents * M_LN2;
}

static bool find_bounds(struct steps *steps, struct branch_boxes boxes, struct error *error)
{
    const struct law *law = steps->work->pair->target;
    if (!law->slots.bound) {
        array_fill(boxes.n, INFINITY, steps->high);
        return true;
    }
    if (!law->slots.bound(steps->work->target, law_fixed_tile(boxes.n), boxes.low, boxes.high,
                          steps->low, steps->high, error))
        return false;
    law_join_columns(boxes.n, law_factors(law), steps->low);
    law_join_columns(boxes.n, law_factors(law), steps->high);
    return true;
}

/* The points form a Latin square, so in one dimension they are the ends and the quarters. */
static bool take_samples(struct steps *steps, struct branch_boxes boxes, struct evidence *evidence,
                         struct error *error)
{
    size_t n = boxes.n;
    size_t width = steps->branch.problem.dimensions;
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        for (size_t j = 0; j < width; j++) {
            double share = (double)((sample * (1 + j % 4) + j / 4) % SAMPLES) / (SAMPLES - 1);
            for (size_t at = j * n; at < (j + 1) * n; at++)
                steps->x[at] = boxes.low[at] + share * (boxes.high[at] - boxes.low[at]);
        }
        if (steps->branch.problem.integers)
            array_round(n * width, steps->x, steps->x);
        if (!pair_log_target(steps->work, law_fixed_tile(n), steps->x, error))
            return false;
        for (size_t i = 0; i < n; i++) {
            double value = steps->work->log_target[i];
            if (value < INFINITY && !(value >= evidence[i].least))
                evidence[i].least = value;
            if (value < INFINITY && !(value <= evidence[i].greatest))
                evidence[i].greatest = value;
        }
    }
    return true;
}

/* Between samples a quarter of a box apart, a density that the mesh has resolved rises by less than
 * a quarter of their spread. In a box of more dimensions they show little, so the margin is wide. A
 * sampled step that proves too low is caught by the check on each candidate. */
static struct step step_of(const struct steps *steps, struct evidence seen, bool is_point)
{
    const struct law *law = steps->work->pair->target;
    if (steps->in_cells && is_point && isfinite(seen.greatest))
        return (struct step){seen.greatest, seen.greatest, .kind = STEP_FLAT};
    if (seen.high < INFINITY && !(steps->in_cells && seen.high > seen.greatest + LOOSE))
        return (struct step){seen.high + ROUNDING, fmax(seen.low - ROUNDING, -INFINITY),
                             .kind = STEP_BOUNDED};
    if (!(seen.greatest > -INFINITY))
        return (struct step){-INFINITY, -INFINITY, .undefined = isnan(seen.greatest)};
    double spread = fmin(seen.greatest - seen.least, 1);
    double margin = spread / 4 + CELL_MARGIN;
    if (!steps->in_cells)
        return (struct step){seen.greatest + spread + BOX_MARGIN, -INFINITY, .kind = STEP_SAMPLED};
    if ((law->unimodal || law->smooth) && spread < 1)
        return (struct step){seen.greatest + margin, seen.least - margin, .kind = STEP_BOUNDED};
    return (struct step){seen.greatest + margin, seen.least, .kind = STEP_SAMPLED};
}

static bool bound(void *context, struct branch_boxes boxes, double *log_waste, struct error *error)
{
    struct steps *steps = context;
    const struct branch_problem *problem = &steps->branch.problem;
    if (!find_bounds(steps, boxes, error))
        return false;
    struct evidence evidence[BRANCH_BATCH];
    for (size_t i = 0; i < boxes.n; i++)
        evidence[i] = (struct evidence){steps->low[i], steps->high[i], NAN, NAN};
    bool unbounded = array_find_outside(boxes.n, steps->high, -INFINITY, DBL_MAX) < boxes.n;
    if ((steps->in_cells || unbounded) && !take_samples(steps, boxes, evidence, error))
        return false;

    double wasted[BRANCH_BATCH]; /* becomes the log of the share of a step above its floor */
    for (size_t i = 0; i < boxes.n; i++) {
        struct step *step = steps_at(steps, boxes.leaves[i]);
        double log_size = log_volume(problem, boxes.n, boxes.low + i, boxes.high + i);
        if (step->kind != STEP_FLAT) {
            *step = step_of(steps, evidence[i], problem->integers && log_size == 0);
            step->log_mass = step->log_height + log_size;
        }
        bool unknown =
            !steps->in_cells && evidence[i].high == INFINITY && log_size > steps->log_small;
        log_waste[i] = unknown ? INFINITY : step->log_mass;
        wasted[i] = unknown ? -INFINITY : step->log_floor - step->log_height;
    }
    array_expm1(boxes.n, wasted, wasted);
    array_abs(boxes.n, wasted, wasted);
    array_log(boxes.n, wasted, wasted);
    array_add(boxes.n, log_waste, wasted, log_waste);
    return true;
}

bool steps_start(struct steps *steps, struct pair_work *work, const double *low, const double *high,
                 size_t most, struct arena *arena, struct error *error)
{
    const struct law *target = work->pair->target;
    struct branch_problem problem = {.dimensions = shape_width(target->shape),
                                     .low = low,
                                     .high = high,
                                     .integers = law_is_discrete(target),
                                     .context = steps,
                                     .bound = bound,
                                     .most_leaves = most,
                                     .note_size = sizeof(struct step)};
    size_t tile = BRANCH_BATCH * problem.dimensions;
    double *room = ARENA_NEW(arena, double, 3 * tile + most, error);
    if (!room)
        return false;
    *steps = (struct steps){.work = work,
                            .low = room,
                            .high = room + tile,
                            .x = room + 2 * tile,
                            .shares = room + 3 * tile};
    steps->log_small = log_volume(&problem, 1, low, high) + LOG_UNBOUNDED_SHARE;
    return branch_start(&steps->branch, &problem, arena, error);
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

double steps_log_total(struct steps *steps)
{
    for (size_t leaf = 0; leaf < steps->branch.count; leaf++)
        steps->shares[leaf] = steps_at(steps, leaf)->log_mass;
    return log_sum(steps->branch.count, steps->shares, steps->shares);
}

bool steps_refine(struct steps *steps, double waste, struct error *error)
{
    struct branch *branch = &steps->branch;
    bool ok = branch_bound(branch, error);
    while (ok && !branch_is_over(branch)) {
        double log_waste = log_sum(branch->count, branch->open, steps->shares);
        if (log_waste <= steps_log_total(steps) + math_log(waste))
            break;
        ok = branch_step(branch, error);
    }
    return ok;
}

void steps_set_height(struct steps *steps, size_t leaf, double log_height)
{
    branch_corners(&steps->branch, leaf, 1, steps->low, steps->high);
    double log_mass = log_height + log_volume(&steps->branch.problem, 1, steps->low, steps->high);
    *steps_at(steps, leaf) = (struct step){log_height, -INFINITY, log_mass, .kind = STEP_SAMPLED};
}

void steps_middles(const struct steps *steps, size_t first, size_t n, double *x)
{
    for (size_t i = 0; i < n; i++)
        branch_corners(&steps->branch, first + i, n, steps->low + i, steps->high + i);
    for (size_t at = 0; at < n * steps->branch.problem.dimensions; at++)
        x[at] = steps->low[at] / 2 + steps->high[at] / 2;
}
