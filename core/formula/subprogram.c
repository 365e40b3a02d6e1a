#include "formula/subprogram.h"

#include "formula/machine.h"
#include "formula/walk.h"

#include <stdlib.h>

struct formula_subprogram {
    size_t stretch_count, anew_count, output_count;
    struct stretch *stretches; /* each is all in one pass, or all outside any */
    size_t *anew, *outputs;    /* steps */
    const size_t *known_at;    /* the cutter's */
};

struct formula_cutter {
    const struct formula_plan *plan;
    struct arena *arena;
    struct walk ends; /* the program's given nodes and outputs */
    size_t *step_at;  /* for each of those */

    /* For each step. */
    size_t *known_at;       /* its place among the known values, plus one; or 0 */
    uint32_t *instructions; /* if it has one */
    size_t *reached;        /* the last cut that reached it */
    size_t *opened;         /* the last cut that computes it anew */

    size_t cuts;
    uint32_t *queue;
};

static bool note_end(struct formula_cutter *cutter, const struct formula *node, size_t step,
                     struct error *error)
{
    if (!walk_leaf(&cutter->ends, node, error))
        return false;
    cutter->step_at[walk_place(&cutter->ends, node)] = step;
    return true;
}

static bool index_steps(struct formula_cutter *cutter, const struct formula_program *program,
                        struct error *error)
{
    const struct formula_plan *plan = cutter->plan;
    uint32_t instruction = 0;
    for (size_t i = 0; i < plan->count; i++) {
        cutter->instructions[i] = instruction;
        instruction += plan->steps[i].kind > STEP_CONSTANT;
        if (plan->steps[i].kind == STEP_GIVEN && !note_end(cutter, plan->steps[i].node, i, error))
            return false;
    }
    for (size_t i = 0; i < plan->output_count; i++)
        if (!note_end(cutter, program->outputs.items[i], plan->outputs[i], error))
            return false;
    return true;
}

struct formula_cutter *formula_cutter_new(const struct formula_program *program,
                                          struct formula_list known, struct arena *arena,
                                          struct error *error)
{
    const struct formula_plan *plan = &program->plan;
    struct formula_cutter cutter = {
        .plan = plan,
        .arena = arena,
        .ends = {.arena = arena},
        .step_at = ARENA_NEW(arena, size_t, program->given.count + plan->output_count, error),
        .known_at = ARENA_NEW(arena, size_t, plan->count, error),
        .instructions = ARENA_NEW(arena, uint32_t, plan->count, error),
        .reached = ARENA_NEW(arena, size_t, plan->count, error),
        .opened = ARENA_NEW(arena, size_t, plan->count, error),
        .queue = ARENA_NEW(arena, uint32_t, plan->count, error),
    };
    if (!cutter.step_at || !cutter.known_at || !cutter.instructions || !cutter.reached ||
        !cutter.opened || !cutter.queue || !index_steps(&cutter, program, error))
        return NULL;
    for (size_t i = 0; i < known.count; i++) {
        size_t place = walk_place(&cutter.ends, known.items[i]);
        if (place != SIZE_MAX) /* else it is given, and nothing reads it */
            cutter.known_at[cutter.step_at[place]] = i + 1;
    }
    return arena_copy(arena, &cutter, 1, sizeof cutter, error);
}

static size_t *steps_of(const struct formula_cutter *cutter, struct formula_list nodes,
                        struct error *error)
{
    size_t *steps = ARENA_NEW(cutter->arena, size_t, nodes.count, error);
    for (size_t i = 0; steps && i < nodes.count; i++)
        steps[i] = cutter->step_at[walk_place(&cutter->ends, nodes.items[i])];
    return steps;
}

/* Queues the step if it must be computed and is not queued yet. Returns the queue's length. */
static size_t reach(struct formula_cutter *cutter, size_t step, size_t length)
{
    bool is_known = cutter->known_at[step] > 0 && cutter->opened[step] != cutter->cuts;
    if (!is_known && cutter->reached[step] != cutter->cuts &&
        cutter->plan->steps[step].kind != STEP_CONSTANT)
        cutter->queue[length++] = (uint32_t)step;
    cutter->reached[step] = cutter->cuts;
    return length;
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static uint32_t pass_of(const struct formula_cutter *cutter, size_t queued)
{
    return cutter->plan->steps[cutter->queue[queued]].pass.number;
}

/* From the queue's steps. The instructions of one formula mostly lie together. */
static bool join_stretches(const struct formula_cutter *cutter, size_t length,
                           struct formula_subprogram *cut, struct error *error)
{
    qsort(cutter->queue, length, sizeof *cutter->queue, ascending);
    for (size_t i = 0; i < length; i++) {
        uint32_t instruction = cutter->instructions[cutter->queue[i]];
        if (i == 0 || instruction != cut->stretches[cut->stretch_count - 1].end ||
            pass_of(cutter, i) != pass_of(cutter, i - 1)) {
            cut->stretches = arena_grow(cutter->arena, cut->stretches, cut->stretch_count,
                                        sizeof *cut->stretches, error);
            if (!cut->stretches)
                return false;
            cut->stretches[cut->stretch_count++].first = instruction;
        }
        cut->stretches[cut->stretch_count - 1].end = instruction + 1;
    }
    return true;
}

const struct formula_subprogram *formula_cut(struct formula_cutter *cutter,
                                             struct formula_list anew, struct formula_list outputs,
                                             struct error *error)
{
    struct formula_subprogram cut = {.anew_count = anew.count,
                                     .output_count = outputs.count,
                                     .anew = steps_of(cutter, anew, error),
                                     .outputs = steps_of(cutter, outputs, error),
                                     .known_at = cutter->known_at};
    if (!cut.anew || !cut.outputs)
        return NULL;
    cutter->cuts++;
    for (size_t i = 0; i < anew.count; i++)
        cutter->opened[cut.anew[i]] = cutter->cuts;
    size_t length = 0;
    for (size_t i = 0; i < outputs.count; i++)
        length = reach(cutter, cut.outputs[i], length);
    for (size_t next = 0; next < length; next++) {
        const struct step *step = &cutter->plan->steps[cutter->queue[next]];
        for (size_t k = 0; k < step->count; k++)
            length = reach(cutter, step->operands[k], length);
    }
    return join_stretches(cutter, length, &cut, error)
               ? arena_copy(cutter->arena, &cut, 1, sizeof cut, error)
               : NULL;
}

void formula_supply(struct formula_machine *machine, const struct formula_cutter *cutter,
                    const double *const *known)
{
    for (size_t i = 0; i < cutter->plan->count; i++)
        if (cutter->known_at[i] > 0)
            machine->values[i].values = known[cutter->known_at[i] - 1];
}

static bool run_stretch(const struct formula_machine *machine, struct stretch stretch,
                        struct tile tile, struct error *error)
{
    for (size_t i = stretch.first; i < stretch.end; i++) {
        const struct instruction *next = &machine->instructions[i];
        next->value->values = next->out; /* it may have been supplied */
        if (tile.jitter ? !jitter_step(machine, next, tile, NO_BLOCK, error)
                        : !machine_step(next, tile, error))
            return false;
    }
    return true;
}

static const struct step *first_step(const struct formula_machine *machine, struct stretch stretch)
{
    return machine->instructions[stretch.first].step;
}

static bool run_stretches(const struct formula_machine *machine, size_t count,
                          const struct stretch *stretches, struct tile tile, struct error *error)
{
    for (size_t first = 0, end = 1; first < count; first = end++) {
        const struct step *step = first_step(machine, stretches[first]);
        while (end < count && step_shares_pass(step, first_step(machine, stretches[end])))
            end++;
        if (step->role == ROLE_NONE
                ? !run_stretch(machine, stretches[first], tile, error)
                : !pass_run(machine, end - first, stretches + first, tile, error))
            return false;
    }
    return true;
}

bool formula_run_subprogram(struct formula_machine *machine,
                            const struct formula_subprogram *subprogram, struct tile tile,
                            const double **outputs, struct error *error)
{
    bool ran =
        run_stretches(machine, subprogram->stretch_count, subprogram->stretches, tile, error);
    for (size_t i = 0; i < subprogram->output_count; i++)
        outputs[i] = machine->values[subprogram->outputs[i]].values;
    for (size_t i = 0; i < subprogram->anew_count; i++) {
        size_t step = subprogram->anew[i];
        machine->values[step].values = tile.arguments[subprogram->known_at[step] - 1];
    }
    return ran;
}
