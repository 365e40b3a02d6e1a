#include "support/fit.h"

#include "support/suite.h"

#include <math.h>
#include <stdlib.h>

enum { LANES = TILE_DRAWS / 4, ROUNDS = 24 };

static void require(const struct fit_sweep *sweep, const struct trial *trial, size_t i, bool holds,
                    const char *fault, double value)
{
    if (!holds)
        ck_abort_msg("%s with a=%.17g b=%.17g c=%.17g: %s %.17g", sweep->call, trial->lanes[0][i],
                     trial->lanes[1][i], trial->lanes[2][i], fault, value);
}

static void pick_parameters(const struct fit_sweep *sweep, struct trial *trial, bool moderate)
{
    for (size_t k = 0; k < TRIAL_NAMES; k++) {
        double least = fabs(sweep->sizes[k].least);
        double most = sweep->sizes[k].most;
        if (moderate && least < 1e-3 && most > 1e-3)
            least = 1e-3;
        if (moderate && least < 1e6 && most > 1e6)
            most = 1e6;
        double u[2 * LANES];
        rng_uniform(trial->stream, COUNT_OF(u), u);
        for (size_t i = 0; most > 0 && i < LANES; i++) {
            double size =
                fmin(fmax(exp(log(least) + u[i] * (log(most) - log(least))), least), most);
            trial->lanes[k][i] = sweep->sizes[k].least < 0 && u[LANES + i] < 0.5 ? -size : size;
        }
    }
}

static void check_evaluation(const struct fit_sweep *sweep, struct trial *trial, const double *x)
{
    double out[LANES];
    ASSERT_OK(trial_log_density(trial, LANES, x, out), trial->error);
    for (size_t i = 0; i < LANES; i++)
        require(sweep, trial, i, !isnan(out[i]), "the density is NaN at", x[i]);
    for (enum variate_tail tail = VARIATE_LOWER;
         trial->law->slots.log_tail && tail <= VARIATE_UPPER; tail++) {
        ASSERT_OK(trial_log_tail(trial, tail, LANES, x, out), trial->error);
        for (size_t i = 0; i < LANES; i++)
            require(sweep, trial, i, out[i] <= 1e-12, "a tail is no probability at", x[i]);
    }
}

/* Just to either side of the quantile, the tail must be to either side of p. */
static void check_quantiles(const struct fit_sweep *sweep, struct trial *trial,
                            enum variate_tail tail)
{
    double p[LANES];
    double x[LANES];
    rng_uniform(trial->stream, LANES, p);
    for (size_t i = 0; i < LANES; i += 2)
        p[i] = pow(1e-200, p[i]);
    ASSERT_OK(trial_quantile(trial, tail, LANES, p, x), trial->error);
    for (int side = -1; side <= 1; side += 2) {
        double beside[LANES];
        double log_tail[LANES];
        for (size_t i = 0; i < LANES; i++) {
            double nudged = x[i] * (1 + side * copysign(1e-11, x[i])) + side * 1e-300;
            beside[i] = side < 0 ? fmin(nudged, 1e308) : fmax(nudged, -1e308);
        }
        ASSERT_OK(trial_log_tail(trial, tail, LANES, beside, log_tail), trial->error);
        for (size_t i = 0; i < LANES; i++) {
            double excess = (tail == VARIATE_LOWER ? side : -side) * (log_tail[i] - log(p[i]));
            require(sweep, trial, i, !isnan(x[i]) && excess > -1e-6,
                    tail == VARIATE_LOWER ? "wrong lower quantile of" : "wrong upper quantile of",
                    p[i]);
        }
    }
}

static void check_tile(const struct fit_sweep *sweep, struct trial *trial)
{
    double x[LANES];
    double lower[LANES];
    double upper[LANES];
    ASSERT_OK(trial_draw(trial, LANES, x) && trial_support(trial, LANES, lower, upper),
              trial->error);
    for (size_t i = 0; i < LANES; i++)
        require(sweep, trial, i, lower[i] <= x[i] && x[i] <= upper[i], "the support lacks", x[i]);
    check_evaluation(sweep, trial, x);
    check_evaluation(sweep, trial, lower);
    check_evaluation(sweep, trial, upper);
    rng_uniform(trial->stream, LANES, x);
    for (size_t i = 0; i < LANES; i++)
        x[i] = (i % 4 == 0 ? -1 : 1) * exp(1454 * x[i] - 745);
    check_evaluation(sweep, trial, x);
    for (enum variate_tail tail = VARIATE_LOWER;
         trial->law->slots.quantile && tail <= VARIATE_UPPER; tail++)
        check_quantiles(sweep, trial, tail);
}

static void check_rounds(const struct fit_sweep *sweep, size_t rounds)
{
    const char *effort = getenv("FIT_EFFORT");
    rounds *= effort ? strtoul(effort, NULL, 10) : 1;
    struct trial varying = {0};
    ASSERT_OK(trial_build(&varying, sweep->call), varying.error);
    for (size_t round = 0; round < rounds; round++) {
        pick_parameters(sweep, &varying, round % 2 == 1);
        check_tile(sweep, &varying);

        double constants[TRIAL_NAMES];
        struct trial constant = {.constants = constants};
        for (size_t k = 0; k < TRIAL_NAMES; k++) {
            constants[k] = varying.lanes[k][0];
            for (size_t i = 0; i < LANES; i++)
                constant.lanes[k][i] = constants[k];
        }
        ASSERT_OK(trial_build(&constant, sweep->call), constant.error);
        check_tile(sweep, &constant);
        arena_free(&constant.arena);
    }
    arena_free(&varying.arena);
}

void fit_check_sweep(const struct fit_sweep *sweep)
{
    check_rounds(sweep, ROUNDS);
}

void fit_check_short_sweep(const struct fit_sweep *sweep)
{
    check_rounds(sweep, ROUNDS / 6);
}
