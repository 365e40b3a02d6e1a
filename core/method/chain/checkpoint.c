/* What a checkpoint holds of chains: the sizes that the run began with, its progress, the chains'
 * positions, and a section for each move.
 *
 * The sizes are loaded and not planned again, and a move whose section is missing starts afresh. So
 * a checkpoint outlives a change in how work is counted, or in which kernels a model gets. A run
 * that began without gradients, as all did before version 2, goes on without them. */
#include "method/chain/driver.h"

#include "base/whole.h"
#include "method/chain/rates.h"

void chain_regroup(struct chain_driver *self, size_t chains, size_t lanes, struct archive *archive)
{
    struct chain_groups *groups = &self->groups;
    size_t asked = self->method.model->experiment->chains;
    archive->failed |= (asked > 0 ? chains != asked : chains > CHAIN_MOST_LANES) || lanes == 0 ||
                       lanes < whole_min(chains, CHAIN_LEAST_LANES) || lanes > chains ||
                       lanes > CHAIN_MOST_LANES;
    if (archive->failed || (chains == groups->chains && lanes == groups->lanes))
        return;
    struct error no_memory;
    *groups = (struct chain_groups){.chains = chains, .lanes = lanes};
    archive->failed = !chain_groups_make(groups, &self->plan, &no_memory) ||
                      !chain_warmup_start(&self->warmup, &self->plan, groups, &no_memory);
}

static void archive_sizes(struct chain_driver *self, struct archive *archive)
{
    size_t chains = self->groups.chains;
    size_t lanes = self->groups.lanes;
    size_t task_length = self->task_length;
    size_t pilot_length = self->pilot_length;
    archive_count(archive, &chains, SIZE_MAX);
    archive_count(archive, &lanes, CHAIN_MOST_LANES);
    archive_count(archive, &task_length, CHAIN_MOST_TASK_DRAWS);
    archive_count(archive, &pilot_length, chains > 0 ? CHAIN_MOST_PILOT / chains + 1 : 0);
    if (!archive->loading)
        return;
    archive->failed |= task_length == 0 || pilot_length == 0;
    chain_regroup(self, chains, lanes, archive);
    if (archive->failed)
        return;
    chain_size_tasks(self);
    self->task_length = task_length;
    self->pilot_length = pilot_length;
}

void chain_archive_warmup(struct chain_warmup *warmup, struct archive *archive)
{
    ARCHIVE(archive, &warmup->tuning.gain, 1);
    ARCHIVE(archive, &warmup->window_start, 1);
    ARCHIVE(archive, &warmup->window_end, 1);
    archive_flag(archive, &warmup->climbing);
    archive_flag(archive, &warmup->frozen);
    archive_flag(archive, &warmup->gave_up);
    ARCHIVE(archive, &warmup->thin, 1);
    ARCHIVE(archive, &warmup->level, 1);
    ARCHIVE(archive, &warmup->spent, 1);
}

void chain_archive_progress(struct chain_driver *self, struct archive *archive)
{
    ARCHIVE(archive, &self->next_check, 1);
    ARCHIVE(archive, &self->done, 1);
    ARCHIVE(archive, &self->span, 1);
    ARCHIVE(archive, &self->round_end, 1);
    archive_count(archive, &self->doubts.strained, self->method.model->variable_count);
}

static void archive_positions(struct chain_driver *self, struct archive *archive)
{
    size_t columns = self->plan.density->width + 1;
    ARCHIVE(archive, self->warmup.tuning.centres, columns);
    ARCHIVE(archive, self->warmup.tuning.spreads, columns);
    EACH_GROUP (group, &self->groups) {
        ARCHIVE(archive, group->x, (size_t)(group->columns - group->x));
        ARCHIVE(archive, group->sums[0], (size_t)(group->accepted - group->sums[0]));
    }
}

static void archive_move(struct chain_move *move, const struct chain_groups *groups,
                         struct archive *archive)
{
    if (!archive_has_section(archive, move->tag))
        return;
    struct archive_section section = archive_begin(archive, move->tag, move->kernel->version);
    ARCHIVE(archive, &move->rate, 1);
    ARCHIVE(archive, &move->rate_factor, 1);
    EACH_GROUP (group, groups) {
        ARCHIVE(archive, &group->accepted[move->index], 1);
        ARCHIVE(archive, &group->tried[move->index], 1);
    }
    if (move->kernel->archive)
        move->kernel->archive(move, groups, archive);
    archive_end(archive, section);
}

static void archive_gradients(struct chain_driver *self, struct archive *archive)
{
    bool had_gradients = false;
    if (archive->version >= 2) {
        had_gradients = self->plan.hamiltonian != NULL;
        archive_flag(archive, &had_gradients);
    }
    archive->failed |= had_gradients && !self->plan.hamiltonian;
    if (!had_gradients && self->plan.hamiltonian)
        chain_forgo_gradients(&self->plan, &self->groups);
}

static void archive_all(struct chain_driver *self, struct archive *archive)
{
    archive_sizes(self, archive);
    if (archive->failed)
        return;
    chain_archive_progress(self, archive);
    archive_count(archive, &self->doubts.rounded, self->method.model->variable_count);
    chain_archive_warmup(&self->warmup, archive);
    archive_positions(self, archive);
    if (archive->loading)
        chain_reset_rates(&self->plan, self->warmup.climbing);
    for (size_t i = 0; i < self->plan.count; i++)
        archive_move(&self->plan.moves[i], &self->groups, archive);
}

/* A run from before these were kept is judged by the draws that follow. */
static void archive_visits(struct chain_driver *self, struct archive *archive)
{
    if (archive->failed || !archive_has_section(archive, "visits"))
        return;
    struct archive_section section = archive_begin(archive, "visits", 1);
    chain_visits_archive(&self->visits, self->groups.chains, archive);
    archive->failed |= self->visits.chains != self->groups.chains;
    archive_end(archive, section);
}

void chain_archive(struct method *method, struct archive *archive)
{
    struct chain_driver *self = (struct chain_driver *)method;
    archive_gradients(self, archive);
    if (archive->version == 0)
        chain_migrate(self, archive);
    else
        archive_all(self, archive);
    if (archive->loading && !archive->failed) {
        struct error no_memory;
        archive->failed = !chain_is_consistent(self) || !chain_start_statistics(self, &no_memory);
        chain_describe_doubts(self);
    }
    if (archive->version > 0)
        archive_visits(self, archive);
}
