/* A joint law's draws against its density, and the integral of that density. */
#include "check/evidence.h"

#include "law/copula.h"
#include "simd/array.h"
#include "simd/math.h"

/* The difference of two other draws is a step of the right size that stays on a simplex or on the
 * integers (ter Braak 2006). Short ones see the local shape; a few whole ones go between modes. */
static void propose(const struct subject *subject, const double *x, double sign, double *y)
{
    double share = subject->integer ? 1 : 0.7 / sqrt((double)subject->width);
    for (size_t j = 0; j < subject->width; j++, x += TRIAL_BLOCK, y += TRIAL_BLOCK)
        for (size_t i = 0; i < TRIAL_BLOCK; i++) {
            size_t other = i + 2 < TRIAL_BLOCK ? i + 1 : 0;
            y[i] = x[i] + sign * (i % 16 ? share : 1) * (x[other] - x[other + 1]);
        }
}

static bool draw_block(struct trial *trial, struct subject *subject, enum slot slot, double *x,
                       struct error *error)
{
    double *u = slot == SLOT_FROM_UNIFORMS ? trial->room[1] : NULL;
    if (u)
        rng_uniform(subject->stream, trial->width * TRIAL_BLOCK, u);
    return subject_call(subject, slot, TRIAL_BLOCK, u, x, error);
}

static bool balance_block(struct trial *trial, struct balance *balance, const double *x,
                          struct error *error)
{
    double *y = trial->room[1];
    double *at_x = trial->room[2];
    double *log_ratio = trial->room[3];
    if (!subject_call(trial->many, SLOT_DENSITY, TRIAL_BLOCK, x, at_x, error))
        return false;
    balance_start(balance, x);
    for (int sign = -1; sign <= 1; sign += 2) {
        propose(trial->many, x, sign, y);
        if (!subject_call(trial->many, SLOT_DENSITY, TRIAL_BLOCK, y, log_ratio, error))
            return false;
        array_subtract(TRIAL_BLOCK, log_ratio, at_x, log_ratio);
        balance_propose(balance, y, log_ratio);
    }
    balance_end(balance);
    return true;
}

static bool check_source(struct trial *trial, struct subject *subject, enum slot slot,
                         size_t blocks, struct error *error)
{
    struct balance *balance = balance_new(trial, trial->arena, error);
    if (!balance)
        return false;
    for (size_t block = 0; block < blocks; block++)
        if (!draw_block(trial, subject, slot, trial->room[0], error) ||
            !balance_block(trial, balance, trial->room[0], error))
            return false;
    struct evidence evidence = balance_evidence(balance);
    return !evidence_is_significant(&evidence) ||
           error_run(error, NOWHERE, "%zu values from its %s do not follow its density (p < 1e-%d)",
                     blocks * TRIAL_BLOCK, subject_slot_name(slot), evidence_digits(&evidence));
}

bool check_joint_draws(struct trial *trial, struct subject *subject, struct error *error)
{
    return check_source(trial, subject, SLOT_DRAW, balance_blocks(subject), error);
}

/* A map often searches for quantiles, which costs as much as hundreds of draws. */
bool check_joint_map(struct trial *trial, struct subject *subject, struct error *error)
{
    return check_source(trial, subject, SLOT_FROM_UNIFORMS, balance_blocks(subject) / 64 + 1,
                        error);
}

bool check_margins(struct trial *trial, struct subject *subject, struct error *error)
{
    const struct law *law = subject->law;
    if (trial->declared->flags & VARIATE_COPULA_OF_SCORES)
        law = copula_of_scores(law, trial->arena, error);
    return law && copula_check_margins(law, subject->plan.draws, error);
}

/* A uniform law on the middle of the points. Where they all have one sum, the last element follows
 * from the others and is no part of the volume. */
struct box {
    const struct trial *trial;
    size_t free;
    double sum;
    double log_density;
};

static double box_low(const struct box *box, size_t j)
{
    return trial_percentile(box->trial, j, 0.05);
}

/* A count k stands for the interval from k to k + 1. */
static double box_side(const struct box *box, size_t j)
{
    return trial_percentile(box->trial, j, 0.95) - box_low(box, j) + box->trial->few->integer;
}

static struct box box_around(const struct trial *trial)
{
    double sums[TRIAL_POINTS] = {0};
    for (size_t j = 0; j < trial->width; j++)
        array_add(TRIAL_POINTS, sums, trial->points + j * TRIAL_POINTS, sums);
    bool simplex = trial->few->law->constraint == LAW_SIMPLEX;
    bool tied = simplex || array_find_outside(TRIAL_POINTS, sums, sums[0], sums[0]) == TRIAL_POINTS;
    struct box box = {trial, trial->width - tied, simplex ? 1 : sums[0], 0};
    for (size_t j = 0; j < box.free; j++)
        box.log_density -= math_log(box_side(&box, j));
    return box;
}

static void box_draw(const struct box *box, double *x)
{
    double *last = x + box->free * TRIAL_BLOCK;
    array_fill(TRIAL_BLOCK, box->sum, last);
    for (size_t j = 0; j < box->free; j++, x += TRIAL_BLOCK) {
        rng_uniform(box->trial->stream, TRIAL_BLOCK, x);
        array_affine(TRIAL_BLOCK, x, box_low(box, j), box_side(box, j), x);
        if (box->trial->few->integer)
            array_floor(TRIAL_BLOCK, x, x);
        array_subtract(TRIAL_BLOCK, last, x, last);
    }
}

/* Adds up 1 / (1 + (p / q)^sign) over the x that lie in the box. */
static bool add_shares(const struct box *box, const double *x, double sign, double *sum,
                       struct error *error)
{
    double *shares = box->trial->room[1];
    if (!subject_call(box->trial->many, SLOT_DENSITY, TRIAL_BLOCK, x, shares, error))
        return false;
    array_affine(TRIAL_BLOCK, shares, -sign * box->log_density, sign, shares);
    array_exp(TRIAL_BLOCK, shares, shares);
    for (size_t i = 0; i < TRIAL_BLOCK; i++)
        shares[i] = 1 / (1 + shares[i]);
    for (size_t j = 0; j < box->free; j++, x += TRIAL_BLOCK) {
        double low = box_low(box, j);
        double high = low + box_side(box, j);
        for (size_t i = 0; i < TRIAL_BLOCK; i++)
            shares[i] = ((x[i] >= low) & (x[i] < high)) ? shares[i] : 0;
    }
    *sum += array_sum(TRIAL_BLOCK, shares);
    return true;
}

/* Bridge sampling (Meng and Wong 1996): the mean of p / (p + q) under q, over that of q / (p + q)
 * under p, is the integral of p. Terms lie in [0, 1], so a sum's variance is at most its mean. */
bool check_joint_normalisation(struct trial *trial, struct subject *subject, struct error *error)
{
    struct box box = box_around(trial);
    double *x = trial->room[0];
    double under_box = 0;
    double under_law = 0;
    for (size_t block = 0; block < balance_blocks(subject) / 4 + 1; block++) {
        box_draw(&box, x);
        if (!add_shares(&box, x, -1, &under_box, error) ||
            !subject_call(trial->many, SLOT_DRAW, TRIAL_BLOCK, NULL, x, error) ||
            !add_shares(&box, x, 1, &under_law, error))
            return false;
    }
    struct evidence evidence = {0};
    evidence_add_sum(&evidence, under_box - under_law, under_box + under_law);
    return !evidence_is_significant(&evidence) ||
           error_run(error, NOWHERE,
                     "it claims VARIATE_NORMALISED, but if its draws are right its density "
                     "integrates to about %.3g (p < 1e-%d)",
                     under_box / under_law, evidence_digits(&evidence));
}
