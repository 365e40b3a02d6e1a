#include "method/chain/warmup.h"

#include "base/whole.h"
#include "method/chain/leaders.h"
#include "method/chain/rates.h"
#include "simd/array.h"

#include <math.h>

enum {
    SHORTEST_WINDOW = 8,       /* each half needs a few draws to have a variance */
    SHORTEST_LAST_WINDOW = 32, /* in a shorter one, chains that agree may do so by luck */
    ASCENT_WINDOW = 2,         /* the first, where gradients take the chains uphill */
    PATIENCE = 1000,           /* transitions that even the costliest model may take, as in Stan */
    MOST_TRANSITIONS = 1 << 16,
    MOST_THIN = 64,
};

/* Converged chains have less than this share of a column's variance between the means of half
 * chains. Half a window then spans about seven autocorrelation times. */
#define MOST_BETWEEN 0.15

/* Budgets of work over all chains: for a warm-up that does not converge, and for a last window that
 * is longer than it need be for the chains to agree. */
#define MOST_WORK 2e9
#define LAST_WINDOW_WORK 3e8

/* Thinning saves the work of statistics and sample rows on draws that add little. It keeps four for
 * each effective one, which loses a few percent of the effective size at most, and never makes a
 * kept draw cost more than this. */
#define KEPT_DRAWS_PER_EFFECTIVE 4.0
#define KEPT_DRAW_WORK 2000.0

/* The gains of a window add up to this, so that a scale can change by e^7 in any one. */
#define WINDOW_GAIN 16.0

static const struct experiment *experiment_of(const struct chain_warmup *warmup)
{
    return warmup->plan->density->model->experiment;
}

static void adapt_kernels(const struct chain_warmup *warmup, struct chain_window window)
{
    const struct chain_plan *plan = warmup->plan;
    window.groups = warmup->groups;
    window.tuning = &warmup->tuning;
    window.climbing = warmup->climbing;
    window.end = warmup->window_end;
    for (const struct chain_move *move = plan->moves; move < plan->moves + plan->count; move++)
        if (move->kernel->adapt)
            move->kernel->adapt(move, &window);
}

/* Only chains with default moves are thinned by default. A user who chose the moves expects to see
 * every step. */
static uint64_t choose_thin(const struct chain_warmup *warmup, double autocorrelation_time)
{
    const struct chain_plan *plan = warmup->plan;
    if (experiment_of(warmup)->thin > 0)
        return experiment_of(warmup)->thin;
    bool by_default = false;
    for (size_t i = 0; i < plan->density->model->variable_count; i++)
        by_default |= plan->roles[i] == CHAIN_JOINT || plan->roles[i] == CHAIN_ALONE;
    double wanted = by_default ? autocorrelation_time / KEPT_DRAWS_PER_EFFECTIVE + 0.5 : 1;
    double afforded = fmin(KEPT_DRAW_WORK / chain_transition_work(plan), MOST_THIN);
    return (uint64_t)fmax(fmin(wanted, afforded), 1);
}

static void freeze(struct chain_warmup *warmup, double share, double autocorrelation_time)
{
    const struct experiment *experiment = experiment_of(warmup);
    uint64_t length = warmup->window_end - warmup->window_start;
    warmup->frozen = true;
    warmup->climbing = false;
    warmup->tuning.gain = 0;
    chain_set_rates(warmup->plan, false, share, length);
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

/* A window that would leave less than its own length before the end takes all that is left. */
static void open_window(struct chain_warmup *warmup, double share)
{
    uint64_t start = warmup->window_end;
    uint64_t length = whole_max(warmup->climbing ? start / 8 : start / 2, SHORTEST_WINDOW);
    length = start == 0 && chain_can_ascend(warmup->plan) ? ASCENT_WINDOW : length;
    length = (learning_end(warmup) - start) / 2 < length ? learning_end(warmup) - start : length;
    warmup->window_start = start;
    warmup->window_end = start + length;
    warmup->tuning.gain = WINDOW_GAIN / (double)whole_max(length, SHORTEST_WINDOW);
    chain_set_rates(warmup->plan, warmup->climbing, share, length);
    /* An ascent ends at a peak, from which an integer could step into a trap that no typical point
     * would let it enter. */
    if (chain_can_ascend(warmup->plan) && start <= ASCENT_WINDOW)
        chain_pause_integers(warmup->plan);
}

/* The errors in the metric of pCN add up over all its entries, so it wants draws in proportion to
 * their number. Warm-up waits for them if they are cheap, unless trajectories do the work. */
static bool has_converged(const struct chain_warmup *warmup, const struct chain_findings *findings,
                          double length)
{
    const struct chain_plan *plan = warmup->plan;
    double dense = (double)plan->dense_width;
    double wanted = 4096 + 8 * dense * dense + 16 * (double)plan->density->joint_width;
    if (plan->hamiltonian && plan->hamiltonian->rate >= 1)
        wanted = 0;
    double draws = length * (double)warmup->groups->chains;
    return !warmup->climbing && !findings->changing && findings->between < MOST_BETWEEN &&
           length >= SHORTEST_LAST_WINDOW &&
           draws >= fmin(wanted, LAST_WINDOW_WORK / chain_transition_work(plan));
}

static bool is_over(struct chain_warmup *warmup, const struct chain_findings *findings,
                    double length)
{
    if (experiment_of(warmup)->has_warmup)
        return warmup->window_end == learning_end(warmup);
    if (has_converged(warmup, findings, length))
        return true;
    warmup->gave_up = warmup->window_end >= MOST_TRANSITIONS ||
                      (warmup->window_end >= PATIENCE && warmup->spent > MOST_WORK);
    return warmup->gave_up;
}

void chain_warmup_learn(struct chain_warmup *warmup)
{
    struct chain_plan *plan = warmup->plan;
    const struct chain_groups *groups = warmup->groups;
    uint64_t transitions = warmup->window_end - warmup->window_start;
    double length = (double)transitions;
    struct chain_findings findings = chain_read_window(plan, groups, transitions, &warmup->tuning);
    warmup->spent += length * (double)groups->chains * chain_transition_work(plan);
    /* The jumps of an ascent say nothing of the moves. */
    bool ascended = chain_can_ascend(plan) && warmup->climbing;
    double share = ascended ? 0 : chain_choose_share(plan, groups, &findings);

    /* A chain whose squared jumps are j variances has an autocorrelation time of about 4 / j. */
    struct chain_window window = {
        .findings = &findings,
        .last = is_over(warmup, &findings, length),
        .length = length,
        .draws = findings.leading * length,
        .effective_draws = findings.leading * (1 + length * findings.average / 4),
    };
    chain_review_optional_moves(plan, groups);
    chain_choose_leaders(warmup);
    adapt_kernels(warmup, window);
    if (chain_knows_masses(plan) && (window.last || !warmup->climbing))
        chain_restart_stragglers(warmup);
    EACH_GROUP (group, groups)
        chain_group_clear_sums(group);
    if (window.last)
        freeze(warmup, share, findings.autocorrelation_time);
    else
        open_window(warmup, share);
}

/* A column's first spread is the mean distance from the first chain. Where all chains start
 * together, their place is the only hint of a scale. */
static void measure_starts(struct chain_warmup *warmup)
{
    const struct chain_groups *groups = warmup->groups;
    for (size_t j = 0; j < warmup->plan->density->width; j++) {
        double centre = groups->items->u[j * groups->items->n];
        double distance = 0;
        EACH_GROUP (group, groups)
            for (size_t i = 0; i < group->n; i++)
                distance += fabs(group->u[j * group->n + i] - centre) / (double)groups->chains;
        warmup->tuning.centres[j] = centre;
        warmup->tuning.spreads[j] = distance > 0 ? distance : centre != 0 ? fabs(centre) / 4 : 1;
    }
    EACH_GROUP (group, groups)
        array_fill(group->n, 1, group->leading);
}

bool chain_warmup_start(struct chain_warmup *warmup, struct chain_plan *plan,
                        const struct chain_groups *groups, struct error *error)
{
    struct arena *arena = plan->density->model->arena;
    size_t columns = plan->density->width + 1;
    *warmup = (struct chain_warmup){
        .plan = plan,
        .groups = groups,
        .tuning = {.centres = ARENA_NEW(arena, double, columns, error),
                   .spreads = ARENA_NEW(arena, double, columns, error)},
        .climbing = true,
        .thin = 1,
        .level = -INFINITY,
        .levels = ARENA_NEW(arena, double, 2 * groups->chains, error),
    };
    if (!warmup->tuning.centres || !warmup->tuning.spreads || !warmup->levels)
        return false;
    measure_starts(warmup);
    bool no_time = learning_end(warmup) < SHORTEST_WINDOW;
    adapt_kernels(warmup, (struct chain_window){.first = true, .last = no_time});
    if (no_time)
        freeze(warmup, CHAIN_CLIMBING_SHARE, 1);
    else
        open_window(warmup, CHAIN_CLIMBING_SHARE);
    return true;
}

bool chain_warmup_is_sound(const struct chain_warmup *warmup)
{
    const struct experiment *experiment = experiment_of(warmup);
    const struct chain_plan *plan = warmup->plan;
    for (const struct chain_move *move = plan->moves; move < plan->moves + plan->count; move++)
        if (!(move->rate >= 0 && move->rate <= move->most_rate && move->rate_factor >= 0 &&
              move->rate_factor <= 1))
            return false;
    uint64_t last = warmup->frozen ? experiment->warmup : learning_end(warmup);
    return warmup->window_start <= warmup->window_end &&
           warmup->window_end <= (experiment->has_warmup ? last : UINT64_C(2) * MOST_TRANSITIONS) &&
           warmup->thin > 0 && warmup->thin <= whole_max(experiment->thin, MOST_THIN);
}
