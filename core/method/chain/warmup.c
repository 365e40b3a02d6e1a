#include "method/chain/warmup.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <stdlib.h>

enum {
    SHORTEST_WINDOW = 8,
    LEAST_CLIMB = 32,
    MOST_CLIMB = 1024,
    SHORTEST_LAST_WINDOW = 32,
    PATIENCE = 1000, /* transitions that even the costliest model may take */
    MOST_TRANSITIONS = 1 << 16,
    MOST_THIN = 64,
};

/* Half a window then spans about seven autocorrelation times. */
#define SETTLED_BETWEEN 0.15

#define MOST_COST 2e9
#define LAST_WINDOW_COST 3e8
#define KEPT_DRAW_COST 2000.0
#define KEPT_DRAWS_PER_EFFECTIVE 4.0
#define CLIMBING_LOCAL_SHARE 32.0
#define LONG_JUMP 0.5 /* squared; independent draws make 2 */
#define USEFUL_ACCEPTANCE 0.05
#define THRIFT 0.125

static const struct experiment *experiment_of(const struct chain_warmup *warmup)
{
    return warmup->plan->target->model->experiment;
}

double chain_warmup_cost(const struct chain_warmup *warmup)
{
    double cost = 1;
    for (size_t i = 0; i < warmup->plan->count; i++)
        cost += warmup->tuning.rates[i] * warmup->plan->moves[i].cost;
    return cost;
}

static double cost_of_use(const struct chain_warmup *warmup, enum chain_use use)
{
    double cost = 0;
    for (size_t i = 0; i < warmup->plan->first_kept; i++) {
        const struct chain_move *move = &warmup->plan->moves[i];
        cost += move->use == use ? warmup->thrift[i] * move->rate * move->cost : 0;
    }
    return cost;
}

/* `share` is what the moves of single joint variables may cost, beside those that are always made.
 */
static void set_rates(struct chain_warmup *warmup, double share)
{
    bool helping = warmup->climbing && !experiment_of(warmup)->has_warmup;
    double local = (warmup->climbing ? CLIMBING_LOCAL_SHARE : share) *
                   cost_of_use(warmup, CHAIN_USE_ALWAYS) /
                   (cost_of_use(warmup, CHAIN_USE_LOCALLY) + 1);
    const double factors[] = {
        [CHAIN_USE_ALWAYS] = 1,
        [CHAIN_USE_LOCALLY] = fmin(local, 1),
        [CHAIN_USE_LEAPING] = !warmup->climbing,
        [CHAIN_USE_HELPING] = helping,
        [CHAIN_USE_GIVEN] = !helping,
    };
    for (size_t i = 0; i < warmup->plan->count; i++) {
        const struct chain_move *move = &warmup->plan->moves[i];
        warmup->tuning.rates[i] = factors[move->use] * warmup->thrift[i] * move->rate;
    }
}

/* Compares how far each family moves its slowest column for its cost. Short joint jumps flatter
 * themselves, since they do least where the target is least like a normal law. */
static double choose_share(const struct chain_warmup *warmup, const struct chain_findings *findings)
{
    const struct chain_plan *plan = warmup->plan;
    double costs[2] = {0, 0};
    for (size_t i = 0; i < plan->first_kept; i++)
        if (i >= plan->first_joint || plan->moves[i].use == CHAIN_USE_LOCALLY)
            costs[i >= plan->first_joint] += warmup->tuning.rates[i] * plan->moves[i].cost;
    double local = findings->slowest[0] * costs[1];
    double joint = findings->slowest[1] * costs[0];
    if (findings->slowest[1] > LONG_JUMP || joint > 32 * local)
        return 0.25;
    return joint > 8 * local ? 1 : 8;
}

static void review_optional_moves(struct chain_warmup *warmup)
{
    for (size_t i = 0; i < warmup->plan->count; i++) {
        double accepted = 0;
        double tried = 0;
        for (size_t group = 0; group < warmup->groups->count; group++) {
            accepted += warmup->groups->states[group].accepted[i];
            tried += warmup->groups->states[group].tried[i];
        }
        if (warmup->plan->moves[i].optional && tried > 0)
            warmup->thrift[i] = accepted > USEFUL_ACCEPTANCE * tried ? 1 : THRIFT;
    }
}

static void learn_metric(struct chain_warmup *warmup, const struct chain_findings *findings,
                         double length)
{
    struct chain_metric *metric = &warmup->tuning.metric;
    const struct chain_state *states = warmup->groups->states;
    for (size_t group = 1; group < warmup->groups->count; group++)
        array_add(chain_moment_count(metric->width, metric->dense), states->moments,
                  states[group].moments, states->moments);
    chain_metric_learn(metric, states->moments, findings->leading * length,
                       findings->leading * (1 + length * findings->average / 4));
}

static int descending(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* Stragglers would spoil the metric, so it is learnt from the chains near the top. Nothing is moved
 * by force: a leap brings a straggler over only if its mode holds far less mass. */
static void choose_leaders(struct chain_warmup *warmup)
{
    const struct chain_groups *groups = warmup->groups;
    size_t width = warmup->plan->target->width;
    double *levels = warmup->room;
    for (size_t group = 0, chain = 0; group < groups->count; group++) {
        const struct chain_state *state = &groups->states[group];
        for (size_t i = 0; i < state->n; i++)
            levels[chain++] = fmax(state->u[width * state->n + i], -INFINITY);
    }
    qsort(levels, groups->chains, sizeof *levels, descending);
    double level = levels[groups->chains / 3];
    bool rose = !(level < warmup->level + 1 + sqrt((double)width) / 2);
    warmup->level = level;
    warmup->climbing &= warmup->window_end < (rose ? MOST_CLIMB : LEAST_CLIMB);

    double least = (warmup->climbing ? level : levels[0]) - 12 - 3 * (double)width;
    for (const struct chain_state *state = groups->states; state < groups->states + groups->count;
         state++)
        for (size_t i = 0; i < state->n; i++)
            state->leading[i] = !(state->u[width * state->n + i] < least);
}

/* Each chain's scales reflect where it happened to be, so all take their geometric mean. */
static void pool_scales(const struct chain_warmup *warmup)
{
    const struct chain_groups *groups = warmup->groups;
    const struct chain_state *end = groups->states + groups->count;
    for (size_t j = 0; j <= warmup->plan->target->width; j++) {
        double sum = 0;
        double count = 0;
        for (const struct chain_state *state = groups->states; state < end; state++) {
            array_log(state->n, state->scales + j * state->n, warmup->room);
            sum += array_dot(state->n, warmup->room, state->leading);
            count += array_sum(state->n, state->leading);
        }
        for (const struct chain_state *state = groups->states; state < end; state++)
            array_fill(state->n, math_exp(sum / count), state->scales + j * state->n);
    }
}

/* Only the default moves are thinned unasked: other chains are the user's own, step for step. */
static uint64_t choose_thin(const struct chain_warmup *warmup, double autocorrelation_time)
{
    const struct chain_target *target = warmup->plan->target;
    bool by_default = false;
    for (size_t i = 0; i < target->model->variable_count; i++)
        by_default |=
            target->variables[i].role == CHAIN_JOINT || target->variables[i].role == CHAIN_ALONE;
    if (experiment_of(warmup)->thin > 0)
        return experiment_of(warmup)->thin;
    double wanted = by_default ? autocorrelation_time / KEPT_DRAWS_PER_EFFECTIVE + 0.5 : 1;
    double afforded = fmin(KEPT_DRAW_COST / chain_warmup_cost(warmup), MOST_THIN);
    return (uint64_t)fmax(fmin(wanted, afforded), 1);
}

static void freeze(struct chain_warmup *warmup, double share, double autocorrelation_time)
{
    const struct experiment *experiment = experiment_of(warmup);
    uint64_t length = warmup->window_end - warmup->window_start;
    warmup->frozen = true;
    warmup->climbing = false;
    warmup->tuning.gain = 0;
    pool_scales(warmup);
    set_rates(warmup, share);
    warmup->thin = choose_thin(warmup, autocorrelation_time);
    warmup->window_start = warmup->window_end;
    warmup->window_end =
        experiment->has_warmup ? experiment->warmup : warmup->window_end + length / 4;
}

/* Where learning must end, in a warm-up of the user's length. */
static uint64_t learning_end(const struct chain_warmup *warmup)
{
    const struct experiment *experiment = experiment_of(warmup);
    return experiment->has_warmup ? experiment->warmup - experiment->warmup / 8 : UINT64_MAX;
}

static void open_window(struct chain_warmup *warmup, double share)
{
    uint64_t start = warmup->window_end;
    uint64_t length = warmup->climbing ? start / 8 : start / 2;
    length = whole_max(length, SHORTEST_WINDOW);
    length = (learning_end(warmup) - start) / 2 < length ? learning_end(warmup) - start : length;
    warmup->window_start = start;
    warmup->window_end = start + length;
    warmup->tuning.gain = fmin(16 / (double)length, 2);
    set_rates(warmup, share);
}

/* A covariance takes many draws to learn well, which are worth having where they are cheap. */
static bool is_settled(const struct chain_warmup *warmup, const struct chain_findings *findings,
                       double length)
{
    const struct chain_metric *metric = &warmup->tuning.metric;
    double wanted = 4096 + 8 * (double)(metric->dense * metric->dense) + 16 * (double)metric->width;
    double draws = length * (double)warmup->groups->chains;
    return !warmup->climbing && !findings->changing && findings->between < SETTLED_BETWEEN &&
           length >= SHORTEST_LAST_WINDOW &&
           draws >= fmin(wanted, LAST_WINDOW_COST / chain_warmup_cost(warmup));
}

static bool is_over(struct chain_warmup *warmup, const struct chain_findings *findings,
                    double length)
{
    if (experiment_of(warmup)->has_warmup)
        return warmup->window_end == learning_end(warmup);
    if (is_settled(warmup, findings, length))
        return true;
    warmup->gave_up = warmup->window_end >= MOST_TRANSITIONS ||
                      (warmup->window_end >= PATIENCE && warmup->spent > MOST_COST);
    return warmup->gave_up;
}

void chain_warmup_learn(struct chain_warmup *warmup)
{
    const struct chain_groups *groups = warmup->groups;
    uint64_t transitions = warmup->window_end - warmup->window_start;
    double length = (double)transitions;
    struct chain_findings findings =
        chain_read_window(warmup->plan->target, groups, transitions, &warmup->tuning);
    warmup->spent += length * (double)groups->chains * chain_warmup_cost(warmup);
    double share = choose_share(warmup, &findings);
    bool over = is_over(warmup, &findings, length);

    learn_metric(warmup, &findings, length);
    review_optional_moves(warmup);
    choose_leaders(warmup);
    for (size_t group = 0; group < groups->count; group++)
        chain_state_clear_sums(&groups->states[group]);
    if (over)
        freeze(warmup, share, findings.between * length / 2);
    else
        open_window(warmup, share);
}

/* The first scales are the mean distances from the first chain. */
static void learn_from_starts(struct chain_warmup *warmup)
{
    const struct chain_groups *groups = warmup->groups;
    const struct chain_state *end = groups->states + groups->count;
    struct chain_tuning *tuning = &warmup->tuning;
    for (size_t j = 0; j < warmup->plan->target->width; j++) {
        double centre = groups->states->u[j * groups->states->n];
        double distance = 0;
        for (const struct chain_state *state = groups->states; state < end; state++)
            for (size_t i = 0; i < state->n; i++)
                distance += fabs(state->u[j * state->n + i] - centre) / (double)groups->chains;
        tuning->centres[j] = centre;
        tuning->spreads[j] = distance > 0 ? distance : centre != 0 ? fabs(centre) / 4 : 1;
        for (const struct chain_state *state = groups->states; state < end; state++)
            array_fill(state->n, tuning->spreads[j], state->scales + j * state->n);
    }
    chain_metric_set(&tuning->metric, tuning->centres, tuning->spreads);
    for (const struct chain_state *state = groups->states; state < end; state++) {
        array_fill(state->n, 1, state->scales + warmup->plan->target->width * state->n);
        array_fill(state->n, 1, state->leading);
    }
}

bool chain_warmup_start(struct chain_warmup *warmup, const struct chain_plan *plan,
                        const struct chain_groups *groups, struct error *error)
{
    const struct chain_target *target = plan->target;
    struct arena *arena = target->model->arena;
    *warmup = (struct chain_warmup){
        .plan = plan,
        .groups = groups,
        .tuning = {.centres = ARENA_NEW(arena, double, target->width + 1, error),
                   .spreads = ARENA_NEW(arena, double, target->width + 1, error),
                   .rates = ARENA_NEW(arena, double, plan->count, error)},
        .climbing = true,
        .thin = 1,
        .level = -INFINITY,
        .thrift = ARENA_NEW(arena, double, plan->count, error),
        .room = ARENA_NEW(arena, double, groups->chains, error),
    };
    struct chain_tuning *tuning = &warmup->tuning;
    if (!tuning->centres || !tuning->spreads || !tuning->rates || !warmup->thrift ||
        !warmup->room ||
        !chain_metric_start(&tuning->metric, target->joint_width, target->dense_width, arena,
                            error))
        return false;
    array_fill(plan->count, 1, warmup->thrift);
    learn_from_starts(warmup);
    if (learning_end(warmup) < SHORTEST_WINDOW)
        freeze(warmup, CLIMBING_LOCAL_SHARE, 1);
    else
        open_window(warmup, 1);
    return true;
}

/* Whether all that decides how many moves are made keeps within its limits. */
static bool is_sound(const struct chain_warmup *warmup)
{
    const struct experiment *experiment = experiment_of(warmup);
    for (size_t i = 0; i < warmup->plan->count; i++) {
        double rate = warmup->tuning.rates[i];
        if (!(rate >= 0 && rate <= warmup->plan->moves[i].rate) ||
            !(warmup->thrift[i] >= 0 && warmup->thrift[i] <= 1))
            return false;
    }
    uint64_t last = warmup->frozen ? experiment->warmup : learning_end(warmup);
    return warmup->window_start <= warmup->window_end &&
           warmup->window_end <= (experiment->has_warmup ? last : UINT64_C(2) * MOST_TRANSITIONS) &&
           warmup->thin > 0 && warmup->thin <= whole_max(experiment->thin, MOST_THIN);
}

void chain_warmup_archive(struct chain_warmup *warmup, struct archive *archive)
{
    const struct chain_plan *plan = warmup->plan;
    struct chain_tuning *tuning = &warmup->tuning;
    chain_metric_archive(&tuning->metric, archive);
    ARCHIVE(archive, tuning->centres, plan->target->width + 1);
    ARCHIVE(archive, tuning->spreads, plan->target->width + 1);
    ARCHIVE(archive, tuning->rates, plan->count);
    ARCHIVE(archive, &tuning->gain, 1);
    ARCHIVE(archive, &warmup->window_start, 1);
    ARCHIVE(archive, &warmup->window_end, 1);
    archive_flag(archive, &warmup->climbing);
    archive_flag(archive, &warmup->frozen);
    archive_flag(archive, &warmup->gave_up);
    ARCHIVE(archive, &warmup->thin, 1);
    ARCHIVE(archive, &warmup->level, 1);
    ARCHIVE(archive, &warmup->spent, 1);
    ARCHIVE(archive, warmup->thrift, plan->count);
    archive->failed |= !is_sound(warmup);
}
