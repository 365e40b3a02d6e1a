/* The least k for a proposal is the greatest ratio of the target to it. */
#include "sampler/rejection.h"

#include "base/number.h"
#include "base/whole.h"
#include "law/element.h"
#include "simd/array.h"
#include "simd/math.h"

#include <float.h>
#include <math.h>

/* In logs: what a found k adds to the greatest ratio seen, since the search ends short of the top.
 */
#define MARGIN 0.02

/* In logs: a change in the ratio that neither that margin nor noise explains. */
#define REAL_CHANGE 0.05

/* In logs: how far a found k is raised above a ratio that broke it. The candidate was seldom at the
 * top, and each raise starts the run again. */
#define RAISE 0.2

/* Logs of the candidates for each draw. 1000 are a sign of a pole. With 10 million, a run of the
 * default length would take days. */
#define LOG_COSTLY 7.0
#define LOG_HOPELESS 16.0

/* Each search of an element computes all the others too. */
enum { MOST_SEARCHED_ELEMENTS = 200, MOST_SEARCHED_WIDTH = 10000 };

/* Five digits, rounded up so that the k shown is large enough, even past the range of doubles. */
static struct pair_text describe_k(double log_k)
{
    double exponent = floor(log_k / M_LN10);
    double digits = ceil(1e4 * math_exp(log_k - exponent * M_LN10));
    struct error line = {0};
    if (fabs(exponent) <= 4)
        error_append(&line, "%s", number_format(digits / round(math_pow(10, 4 - exponent))).text);
    else
        error_append(&line, "%se%s", number_format(digits / 1e4).text,
                     number_format(exponent).text);
    return pair_text_of(line.message);
}

bool rejection_refuse_k(const struct rejection *rejection, const char *point, double log_ratio,
                        enum error_kind kind, struct error *error)
{
    const struct pair *pair = &rejection->pair;
    if (rejection->k_given)
        error_set(error, kind, pair->where,
                  "k = %s is too small: the target breaks the bound k * proposal at %s, so k must "
                  "be at least %s%s",
                  number_format(rejection->sampler.k).text, point, describe_k(log_ratio).text,
                  pair_is_fixed(pair) ? "; leave k out to have it found" : "");
    else
        error_set(error, kind, pair->where,
                  "the bound that was found proved too small at %s, where k must be at least %s; "
                  "give a 'proposal' and a larger 'k'",
                  point, describe_k(log_ratio).text);
    return false;
}

/* Whether the search for mass followed the target smoothly through x, so that however narrow a peak
 * it has there, that is no pole. */
static bool is_resolved(const struct mass *mass, double x)
{
    for (const struct mass_cell *cell = mass->cells; cell < mass->cells + mass->count; cell++)
        if (cell->low <= x && x <= cell->high)
            return cell->shape != NULL;
    return false;
}

/* Whether the ratio falls on both sides of its highest point, along some axis, within `reach`
 * scales. A point at the very edge of zero is compared with one that is still tiny. */
static bool falls_sharply(struct ratio_search *search, double reach, bool *sharp,
                          struct error *error)
{
    double top = search->highest.log_ratio;
    size_t axes = whole_min(search->width, RATIO_BATCH / 2);
    size_t n = 2 * axes;
    array_spread(n, search->width, (struct column){search->highest.x, 1, false}, search->x);
    for (size_t j = 0; j < axes; j++) {
        double *x = search->x + j * n + 2 * j;
        double step = fmax(fabs(*x) * 1e-12, fmin(search->scale[j] * reach, fabs(*x) * 1e60));
        x[0] -= step;
        x[1] += step;
    }
    if (!pair_evaluate(&search->work, law_fixed_tile(n), search->x, error))
        return false;
    bool resolved = is_resolved(&search->mass, *search->highest.x);
    for (size_t i = 0; resolved && i < n; i++)
        if (isfinite(search->work.log_target[i]))
            search->work.log_target[i] = search->highest.log_target;
    for (size_t i = 0; i < n; i += 2) {
        const double *target = search->work.log_target + i;
        const double *proposal = search->work.log_proposal + i;
        double beside = fmax(target[0] - proposal[0], target[1] - proposal[1]);
        *sharp = *sharp || (isfinite(beside) && beside < top - REAL_CHANGE);
    }
    return true;
}

static bool check_for_pole(struct ratio_search *search, struct error *error)
{
    const struct pair *pair = search->work.pair;
    bool costly = search->highest.log_ratio - search->log_normalizer > LOG_COSTLY;
    bool sharp = false;
    if (!law_is_discrete(pair->target) && pair->target->constraint != LAW_SIMPLEX &&
        !falls_sharply(search, costly ? 4 * RATIO_FRINGE : 1e-9, &sharp, error))
        return false;
    return !sharp ||
           error_input(error, pair->where,
                       "no finite k exists: the ratio of the target to the proposal is unbounded "
                       "near %s; use a proposal that rises as steeply there%s",
                       ratio_describe(search, search->highest.x).text,
                       search->width == 1 ? ", or none" : "");
}

bool rejection_bound_ratio(struct ratio_search *search, double *log_k, struct error *error)
{
    const struct pair *pair = search->work.pair;
    if (search->uncovered.log_target > -INFINITY)
        return pair_refuse_uncovered(pair, (struct pair_point){search->uncovered.x, 1, PAIR_WHOLE},
                                     ERROR_INPUT, error);
    if (search->highest.log_ratio == -INFINITY)
        return error_input(error, pair->where,
                           "rejection would accept nothing: the target's density is zero, negative "
                           "or NaN wherever it was tried, as at %s",
                           ratio_describe(search, search->centre).text);
    if (search->highest.log_ratio > search->highest_near.log_ratio + REAL_CHANGE)
        return error_input(
            error, pair->where,
            "no finite k exists: the ratio of the target to the proposal is unbounded in the tail, "
            "and still grows at %s; use a proposal with heavier tails",
            ratio_describe(search, search->highest_near.x).text);
    *log_k = search->highest.log_ratio + MARGIN;
    return check_for_pole(search, error);
}

static bool set_or_check_k(struct rejection *rejection, struct ratio_search *search,
                           struct error *error)
{
    struct sampler *sampler = &rejection->sampler;
    double log_k = NAN;
    if (!rejection_bound_ratio(search, &log_k, error))
        return false;
    struct pair_text point = ratio_describe(search, search->highest.x);
    if (!rejection->k_given)
        sampler_raise_k(sampler, fmax(sampler->log_k, log_k));
    else if (search->highest.log_ratio > sampler->log_k + LOG_K_ROUNDING)
        return rejection_refuse_k(rejection, point.text, search->highest.log_ratio, ERROR_INPUT,
                                  error);

    double log_cost = sampler->log_k - search->log_normalizer;
    bool exact = search->mass.count > 0 || search->work.pair->target->normalised;
    if (log_cost < LOG_HOPELESS || (!exact && log_cost < 2 * LOG_HOPELESS) || isinf(log_cost))
        return true;
    return error_input(error, rejection->pair.where,
                       "rejection would accept only 1 candidate in %s, with k = %s; the ratio of "
                       "the target to the proposal is greatest at %s; use a closer proposal%s",
                       describe_k(log_cost).text, describe_k(sampler->log_k).text, point.text,
                       rejection->k_given ? ", or leave k out" : "");
}

/* Searches a pair that stands for the elements from `first` on. */
static bool search_pair(struct rejection *rejection, const struct pair *pair, size_t first,
                        struct arena *arena, struct error *error)
{
    struct arena scratch = {0};
    struct ratio_search search;
    bool done = ratio_search_start(&search, pair, &scratch, error) &&
                ratio_search_run(&search, error) && set_or_check_k(rejection, &search, error) &&
                ratio_propose(&search, error) &&
                pair_check_support(&search.work, law_fixed_tile(RATIO_BATCH), search.x, error);
    if (done)
        ratio_mark_mass(&search, &rejection->pair, first);
    if (done && pair == &rejection->pair && search.mass.count > 0) {
        if (!pair->target->normalised)
            rejection->sampler.log_normalizer =
                (double)rejection->sampler.tries * search.log_normalizer;
        done = squeeze_build(&rejection->squeeze, &search, rejection->sampler.log_k, arena, error);
    }
    arena_free(&scratch);
    return done;
}

static bool search_element(struct rejection *rejection, size_t element, struct arena *arena,
                           struct error *error)
{
    struct pair pair = rejection->pair;
    pair.factors = 1;
    pair.variable = arena_format(arena, error, "%s[%zu]", pair.variable, element + 1);
    pair.target = law_element(pair.target, element, arena, error);
    pair.proposal = law_element(pair.proposal, element, arena, error);
    return pair.variable && pair.target && pair.proposal &&
           search_pair(rejection, &pair, element, arena, error);
}

bool rejection_find_k(struct rejection *rejection, struct arena *arena, struct error *error)
{
    struct pair *pair = &rejection->pair;
    size_t width = shape_width(pair->target->shape);
    if (pair->factors > MOST_SEARCHED_ELEMENTS || width > MOST_SEARCHED_WIDTH)
        return rejection->k_given ||
               error_input(error, pair->where,
                           "k cannot be searched for over %zu elements that differ; give 'k'",
                           width);
    if (pair->factors == 1)
        return search_pair(rejection, pair, 0, arena, error);
    for (size_t j = 0; j < pair->factors; j++)
        if (!search_element(rejection, j, arena, error))
            return false;
    return true;
}

bool rejection_check_bound(struct sampler_work *work, const struct pair_work *evaluated, size_t n,
                           const double *x, struct error *error)
{
    const struct rejection *rejection = (const struct rejection *)work->sampler;
    const struct pair *pair = &rejection->pair;
    double greatest = rejection->sampler.log_k + LOG_K_ROUNDING;
    size_t worst = SIZE_MAX;
    for (size_t at = 0; at < n * pair->factors; at++) {
        double target = evaluated->log_target[at];
        double ratio = target - evaluated->log_proposal[at] - 32 * DBL_EPSILON * fabs(target);
        worst = ratio > greatest ? at : worst;
        greatest = ratio > greatest ? ratio : greatest;
    }
    if (worst == SIZE_MAX)
        return true;
    if (!rejection->k_given)
        work->larger_log_k = greatest + RAISE;
    struct pair_text point = pair_describe(pair, pair_point_at(pair, x, n, worst));
    return rejection_refuse_k(rejection, point.text, greatest, ERROR_RUN, error);
}
