#include "method/chain/window.h"

#include "method/chain/loop_kernels.h"
#include "method/chain/metric.h"

#include <math.h>
#include <string.h>

/* Added to the variance of an integer, or of the log density, so that one which seldom changes does
 * not look stuck. It is that of an indicator that is 1 once in twenty. */
#define INTEGER_VARIANCE 0.05

/* A spread that changes fourfold within a window is still on its way. */
#define MOST_VARIANCE_RATIO 16.0

/* The chance that a chain skips a transition. Any that is not near 0 or 1 breaks a period. */
#define HOLDING_BACK 0.25

/* The log density in u. Unlike that in x, it stays finite at a pole on a bound. */
static bool find_level(struct chain_work *work, double *level, struct error *error)
{
    if (!chain_evaluate_current(work, &work->plan->joint->all, error))
        return false;
    memcpy(level, work->current, work->group.n * sizeof *level);
    transform_constrain(work->plan->density->transforms, chain_joint_columns(work), work->group.u,
                        work->noise, level);
    return true;
}

/* Chains that skip transitions at random fall out of step. If they are periodic, their spread then
 * shows the whole cycle. */
static void hold_some_back(struct chain_work *work, double *before)
{
    const struct chain_group *group = &work->group;
    struct coordinates both = {group->n, 0, chain_position_size(group) / group->n, false};
    rng_uniform(work->stream, group->n, work->flags);
    for (size_t i = 0; i < group->n; i++)
        work->flags[i] = work->flags[i] > HOLDING_BACK;
    SIMD_PICK(chain_loops)->restore(both, work->flags, before, group->x);
    memcpy(before, group->x, chain_position_size(group) * sizeof *before);
}

bool chain_record_transition(struct chain_work *work, uint64_t transition, size_t half,
                             double *before, struct error *error)
{
    const struct chain_loops *loops = SIMD_PICK(chain_loops);
    const struct chain_plan *plan = work->plan;
    const struct model_density *density = plan->density;
    const struct chain_group *group = &work->group;
    const size_t ends[] = {0, chain_first_main_move(plan), plan->first_kept};
    for (size_t family = 0; family < 2; family++) {
        if (!chain_make_moves(work, ends[family], ends[family + 1], transition, error))
            return false;
        loops->add_jumps(density->joint_width * group->n, group->u, before + (group->u - group->x),
                         group->jumps[family]);
    }
    if (plan->may_cycle && !density->model->experiment->has_warmup)
        hold_some_back(work, before);
    if (plan->joint && !find_level(work, group->u + density->width * group->n, error))
        return false;
    loops->add_moments(group->n, density->width + 1, group->u, work->tuning->centres,
                       group->sums[half], group->squares[half]);
    return true;
}

struct moments {
    double draws, sum, squares;
};

static void add_to(struct moments *moments, double draws, double sum, double squares)
{
    *moments =
        (struct moments){moments->draws + draws, moments->sum + sum, moments->squares + squares};
}

static double variance_of(struct moments moments)
{
    double mean = moments.sum / moments.draws;
    double square = moments.squares / moments.draws;
    return fmax(square - mean * mean, CHAIN_LEAST_VARIANCE * square);
}

struct column_sums {
    struct moments all, halves[2];
    struct moments means; /* each draw replaced by the mean of its half chain */
    struct moments leading;
    double jumps[2];
};

static void add_chain(struct column_sums *column, const struct chain_group *group, size_t at,
                      bool joint, uint64_t length)
{
    const uint64_t lengths[] = {length / 2, length - length / 2};
    bool leads = group->leading[at % group->n] != 0;
    for (size_t k = 0; k < 2; k++) {
        double draws = (double)lengths[k];
        double sum = group->sums[k][at];
        add_to(&column->all, draws, sum, group->squares[k][at]);
        add_to(&column->halves[k], draws, sum, group->squares[k][at]);
        add_to(&column->means, draws, sum, sum * sum / draws);
        if (leads)
            add_to(&column->leading, draws, sum, group->squares[k][at]);
        if (leads && joint)
            column->jumps[k] += group->jumps[k][at];
    }
}

static void judge(const struct column_sums *column, double least, struct chain_findings *findings)
{
    double variance = variance_of(column->all) + least;
    if (variance == 0)
        return;
    double between = variance_of(column->means) / variance;
    double ratio =
        (variance_of(column->halves[0]) + least) / (variance_of(column->halves[1]) + least);
    findings->between = between <= 1 ? fmax(findings->between, between) : 1;
    findings->changing |= !(ratio < MOST_VARIANCE_RATIO && 1 / ratio < MOST_VARIANCE_RATIO);
}

static void note_jumps(const struct column_sums *column, size_t j, struct chain_findings *findings)
{
    double scatter = variance_of(column->leading) * column->leading.draws;
    findings->changing |= !(scatter > 0);
    if (column->jumps[1] / scatter < findings->slowest[1])
        findings->slowest_column = j;
    for (size_t k = 0; k < 2 && scatter > 0; k++) {
        findings->slowest[k] = fmin(findings->slowest[k], column->jumps[k] / scatter);
        findings->average += fmin(column->jumps[k] / scatter, 2);
    }
}

static void recentre(struct moments leading, double least, double *centre, double *spread)
{
    double variance = variance_of(leading) + least;
    if (!isfinite(variance))
        return;
    *centre += leading.sum / leading.draws;
    *spread = variance > 0 ? sqrt(variance) : *spread;
}

struct window_reader {
    const struct chain_groups *groups;
    uint64_t length;
    struct chain_tuning *tuning;
    struct chain_findings findings;
};

/* The jumps of a `joint` column show how well the main moves do. */
static void read_column(struct window_reader *reader, size_t j, bool joint, double least)
{
    struct column_sums column = {0};
    EACH_GROUP (group, reader->groups)
        for (size_t at = j * group->n; at < (j + 1) * group->n; at++)
            add_chain(&column, group, at, joint, reader->length);
    judge(&column, least, &reader->findings);
    if (joint)
        note_jumps(&column, j, &reader->findings);
    recentre(column.leading, least, &reader->tuning->centres[j], &reader->tuning->spreads[j]);
    reader->findings.leading = column.leading.draws / (double)reader->length;
}

struct chain_findings chain_read_window(const struct chain_plan *plan,
                                        const struct chain_groups *groups, uint64_t length,
                                        struct chain_tuning *tuning)
{
    const struct model_density *density = plan->density;
    struct window_reader reader = {groups, length, tuning, {.slowest = {INFINITY, INFINITY}}};
    for (size_t i = 0; i < density->model->variable_count; i++) {
        const struct density_variable *variable = &density->variables[i];
        if (plan->roles[i] == CHAIN_DRAWN && !plan->gibbs)
            continue;
        bool whole = variable->width > 0 && law_is_discrete(variable->law);

        for (size_t j = variable->first; j < variable->first + variable->width; j++)
            read_column(&reader, j, chain_moves_mainly(plan, variable),
                        whole ? INTEGER_VARIANCE : 0);
    }
    read_column(&reader, density->width, false, INTEGER_VARIANCE);
    reader.findings.average /= fmax((double)density->joint_width, 1);
    reader.findings.autocorrelation_time = reader.findings.between * (double)length / 2;
    return reader.findings;
}
