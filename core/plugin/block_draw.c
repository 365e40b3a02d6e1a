/* Draws from a plugin, and the retrying of failed attempts. */
#include "plugin/block.h"

#include "base/number.h"
#include "plugin/plugin_kernels.h"
#include "plugin/standard.h"
#include "simd/array.h"

/* A method that accepts one trial in a hundred fails MOST_ROUNDS with a chance below 1e-21. Where
 * there is a quantile, which is as exact, it takes over from a method that does so badly. */
enum { ROUNDS_BEFORE_INVERSION = 40, MOST_ROUNDS = 5000 };

/* A small block costs as much as a few dozen lanes, so a short list of lanes is tried many times
 * over. Which success a lane keeps does not depend on its value, so nothing is biased. */
static size_t repeat_list(size_t n, size_t count, size_t *waiting)
{
    size_t trials = (count + 7) / 8 * 8;
    if (trials > n)
        trials = n;
    if (trials < BLOCK_SPARE_LANES)
        trials = BLOCK_SPARE_LANES;
    for (size_t i = count; i < trials; i++)
        waiting[i] = waiting[i - count];
    return trials;
}

/* Tries each waiting lane again, and returns how many are left waiting. */
static size_t attempt_again(struct variate_context *block, size_t count, size_t *waiting, double *x)
{
    size_t trials = repeat_list(block->tile.n, count, waiting);
    struct variate_context subset;
    if (!block_select(block, trials, waiting, &subset))
        return 0;
    _Alignas(64) double results[VARIATE_TILE];
    slot_call_placed(&subset, (struct slot_call){CALL_ATTEMPT, .out = results});
    if (block->session->failed)
        return 0;

    /* Each lane keeps its first success. A branch would often be mispredicted. */
    for (size_t i = trials; i-- > count;) {
        const double choices[] = {results[i - count], results[i]};
        results[i - count] = choices[isnan(choices[0]) != 0];
    }
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        x[waiting[i]] = results[i];
        waiting[left] = waiting[i];
        left += isnan(results[i]) != 0;
    }
    return left;
}

static void invert_instead(struct variate_context *block, size_t count, const size_t *waiting,
                           double *x)
{
    struct variate_context subset;
    double u[VARIATE_TILE];
    double results[VARIATE_TILE];
    if (!block_select_anew(block, count, waiting, FOR_DENSITY, &subset))
        return;
    rng_uniform(block->session->stream, count, u);
    block_quantile(&subset, VARIATE_LOWER, u, results);
    for (size_t i = 0; i < count; i++)
        x[waiting[i]] = results[i];
}

static void attempt_until_done(struct variate_context *block, double *x)
{
    struct session *session = block->session;
    slot_call_placed(block, (struct slot_call){CALL_ATTEMPT, .out = x});
    if (session->failed)
        return;
    size_t waiting[VARIATE_TILE];
    size_t count = SIMD_PICK(plugin_kernels)->list_nan(block->tile.n, x, waiting);
    bool invertible = block->plugin->declared.quantile != NULL;
    int rounds = invertible ? ROUNDS_BEFORE_INVERSION : MOST_ROUNDS;
    struct scratch_mark mark = session->scratch.top;
    for (int round = 0; count > 0 && round < rounds; round++) {
        count = attempt_again(block, count, waiting, x);
        scratch_release(&session->scratch, mark);
    }
    if (count > 0 && invertible)
        invert_instead(block, count, waiting, x);
    else if (count > 0)
        block_refuse(block, ERROR_RUN, waiting[0], "the plugin's attempt failed %d times in a row",
                     rounds);
}

static void check_draws(const struct variate_context *block, const double *x)
{
    size_t n = block->tile.n;
    size_t size = n * block->tile.dimension;
    if (block->session->failed)
        return;
    size_t bad =
        block->integer ? parameter_find_outside(ADMITTED_COUNTS, size, x) : array_find_nan(size, x);
    if (bad == size)
        return;
    if (fabs(x[bad]) > VARIATE_LARGEST_COUNT)
        block_refuse(block, ERROR_RUN, bad % n,
                     "a draw is too large: counts are exact only up to 2^53");
    else
        block_refuse(block, ERROR_RUN, bad % n, "the plugin is faulty: it drew %s",
                     isnan(x[bad]) ? "NaN" : number_format(x[bad]).text);
}

void block_draw(struct variate_context *block, double *x)
{
    bool attempts = block->plugin->declared.attempt != NULL;
    if (attempts)
        attempt_until_done(block, x);
    else
        slot_call_placed(block, (struct slot_call){CALL_DRAW, .out = x});
    bool sure = block->plugin->declared.flags & VARIATE_SURE_DRAW;
    if (!sure && (block->integer || !attempts)) /* attempts leave no NaN behind */
        check_draws(block, x);
}

void block_attempt_between(struct variate_context *block, const double *lower, const double *upper,
                           double *x)
{
    slot_call(block, (struct slot_call){CALL_ATTEMPT_BETWEEN, lower, x, .extra.upper = upper});
}

void block_from_uniforms(struct variate_context *block, const double *u, double *x)
{
    slot_call(block, (struct slot_call){CALL_FROM_UNIFORMS, u, .out = x});
    check_draws(block, x);
}
