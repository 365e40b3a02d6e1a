/* Loads the chains of checkpoint formats 1 and 2, which were a run of words with no sizes in it.
 * With w columns, of which j are joint and d dense, and m moves, they were:
 *
 *     for each group of n chains:
 *         x, u and the scales            each (w + 1) n; the last scales are those of pCN
 *         the steps' memory, `leading`   n for each of their columns
 *         accepted, tried                m each
 *         sums and squares, jumps        4 (w + 1) n and 2 j n
 *         the metric's moments           2 j + d^2
 *     the metric                         2 j + d^2
 *     centres, spreads                   w + 1 each
 *     rates                              m
 *     the course of warm-up              9
 *     rate factors                       m
 *     the progress                       5
 *
 * The number of moves and the size of the groups followed from that release's guesses of cost, so
 * both are read off the bytes. */
#include "method/chain/driver.h"

#include "base/whole.h"
#include "method/chain/metric.h"
#include "method/chain/rates.h"

#include <string.h>

enum { WORD = sizeof(double), COURSE_WORDS = 9, PROGRESS_WORDS = 5 };

struct old {
    struct chain_driver *driver;
    struct archive *archive;
    size_t moves;
    size_t columns; /* w + 1 */
    size_t memory;  /* columns of all steps */
    size_t metric;  /* 2 j + d^2 */
};

/* A rate factor is 1 or 1/8, and the work spent, which comes before the first, is neither. */
static size_t count_moves(const struct archive *archive)
{
    size_t words = (archive->size - archive->cursor) / WORD;
    size_t moves = 0;
    for (; PROGRESS_WORDS + moves < words; moves++) {
        double rate_factor;
        memcpy(&rate_factor, archive->bytes + archive->size - (PROGRESS_WORDS + moves + 1) * WORD,
               WORD);
        if (rate_factor != 1 && rate_factor != 0.125)
            break;
    }
    return moves;
}

static size_t count_words(const struct old *old, size_t chains, size_t lanes)
{
    size_t joint = old->driver->plan.density->joint_width;
    size_t groups = (chains + lanes - 1) / lanes;
    return chains * (7 * old->columns + old->memory + 1 + 2 * joint) +
           (groups + 1) * (2 * old->moves + old->metric) + 2 * old->columns + COURSE_WORDS +
           PROGRESS_WORDS;
}

static void find_groups(const struct old *old)
{
    static const struct {
        size_t chains, lanes;
    } sizes[] = {{64, 64}, {64, 32}, {64, 16}, {16, 8}};
    size_t asked = old->driver->method.model->experiment->chains;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t chains = asked > 0 ? asked : sizes[i].chains;
        size_t lanes = whole_min(sizes[i].lanes, chains);
        /* Two sizes have the same length only where both make one group. */
        if (count_words(old, chains, lanes) * WORD == old->archive->size - old->archive->cursor) {
            chain_regroup(old->driver, chains, lanes, old->archive);
            return;
        }
    }
    old->archive->failed = true;
}

/* The length of the whole has been checked, so there is room. */
static void skip(struct archive *archive, size_t words)
{
    archive->cursor += words * WORD;
}

/* Loads from some words further on, and stays where it is. */
static void peek(const struct archive *archive, size_t offset, double *values, size_t count)
{
    memcpy(values, archive->bytes + archive->cursor + offset * WORD, count * WORD);
}

static void load_scales_and_memory(const struct old *old, const struct chain_group *group)
{
    const struct chain_plan *plan = &old->driver->plan;
    size_t memory = old->columns;
    for (const struct chain_move *move = plan->moves; move < plan->moves + plan->count; move++) {
        double *own = chain_columns_of(group, move);
        size_t count = move->columns * group->n;
        if (move->kernel == &chain_walk) {
            peek(old->archive, move->variable->first * group->n, own, count);
        } else if (move->kernel == &chain_pcn) {
            peek(old->archive, (old->columns - 1) * group->n, own, count);
        } else if (move->kernel == &chain_proposal) {
            peek(old->archive, memory * group->n, own, count);
            memory += move->columns;
        }
    }
    skip(old->archive, memory * group->n);
}

static void load_group(const struct old *old, const struct chain_group *group)
{
    const struct chain_plan *plan = &old->driver->plan;
    const struct chain_move *pcn = plan->pcn;
    struct archive *archive = old->archive;
    size_t n = group->n;
    ARCHIVE(archive, group->x, (old->columns - 1) * n);
    skip(archive, n);
    ARCHIVE(archive, group->u, old->columns * n);
    load_scales_and_memory(old, group);
    ARCHIVE(archive, group->leading, n);
    if (old->moves == plan->count) {
        peek(archive, 0, group->accepted, plan->count);
        peek(archive, plan->count, group->tried, plan->count);
    }
    skip(archive, 2 * old->moves);
    ARCHIVE(archive, group->sums[0], (4 * old->columns + 2 * plan->density->joint_width) * n);
    if (pcn)
        ARCHIVE(archive, group->move_sums + pcn->first_sum, old->metric);
}

/* If today's moves are not as many, they take the rates that warm-up starts from. Under gibbs a
 * slice step was once made 32 times, where there is now one draw. */
static void load_warmup(const struct old *old)
{
    struct chain_warmup *warmup = &old->driver->warmup;
    struct chain_plan *plan = warmup->plan;
    struct archive *archive = old->archive;
    if (plan->pcn)
        chain_metric_archive(chain_pcn_metric(plan->pcn), archive);
    ARCHIVE(archive, warmup->tuning.centres, old->columns);
    ARCHIVE(archive, warmup->tuning.spreads, old->columns);
    bool same_moves = old->moves == plan->count && !plan->gibbs;
    for (size_t i = 0; same_moves && i < plan->count; i++) {
        peek(archive, i, &plan->moves[i].rate, 1);
        peek(archive, old->moves + COURSE_WORDS + i, &plan->moves[i].rate_factor, 1);
    }
    skip(archive, old->moves);
    chain_archive_warmup(warmup, archive);
    skip(archive, old->moves);
    if (!same_moves)
        chain_reset_rates(plan, warmup->climbing);
}

void chain_migrate(struct chain_driver *self, struct archive *archive)
{
    const struct chain_plan *plan = &self->plan;
    struct old old = {
        .driver = self,
        .archive = archive,
        .moves = count_moves(archive),
        .columns = plan->density->width + 1,
        .metric = chain_moment_count(plan->density->joint_width, plan->dense_width),
    };
    for (size_t i = 0; i < plan->count; i++)
        old.memory += plan->moves[i].kernel == &chain_proposal ? plan->moves[i].columns : 0;
    find_groups(&old);
    if (archive->failed)
        return;
    EACH_GROUP (group, &self->groups)
        load_group(&old, group);
    load_warmup(&old);
    chain_archive_progress(self, archive);

    /* The first check came at the end of the pilot. If that is past, its length no longer matters.
     */
    chain_size_tasks(self);
    self->pilot_length = whole_max(whole_min(self->next_check, self->pilot_length), 1);
}
