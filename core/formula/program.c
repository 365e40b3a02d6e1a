#include "formula/machine.h"

#include "simd/array.h"
#include "simd/lines.h"

#include <math.h>

static bool copy_list(struct formula_list *list, struct arena *arena, struct error *error)
{
    list->items = arena_copy(arena, list->items, list->count, sizeof(struct formula *), error);
    return list->items != NULL;
}

static struct formula_program *new_program(struct formula_list given, struct formula_list outputs,
                                           struct arena *arena, struct error *error)
{
    struct formula_program *program = ARENA_NEW(arena, struct formula_program, 1, error);
    if (!program || !copy_list(&given, arena, error) || !copy_list(&outputs, arena, error))
        return NULL;
    program->given = given;
    program->outputs = outputs;
    return program;
}

const struct formula_program *formula_compile(struct formula_list given,
                                              struct formula_list outputs, struct arena *arena,
                                              struct error *error)
{
    struct formula_program *program = new_program(given, outputs, arena, error);
    return program && formula_plan_make(&program->plan, PLAN_FAST, given, outputs, arena, error)
               ? program
               : NULL;
}

const struct formula_program *formula_compile_in_blocks(struct formula_list given,
                                                        struct formula_list outputs,
                                                        struct formula_list whole,
                                                        struct arena *arena, struct error *error)
{
    struct formula_program *program = new_program(given, outputs, arena, error);
    return program && formula_plan_in_blocks(&program->plan, given, outputs, whole, arena, error)
               ? program
               : NULL;
}

size_t formula_program_width(const struct formula_program *program)
{
    return program->plan.columns > 0 ? program->plan.columns : 1;
}

bool formula_program_is_opaque(const struct formula_program *program)
{
    for (size_t i = 0; i < program->outputs.count; i++)
        if (program->outputs.items[i]->is_opaque)
            return true;
    return false;
}

static bool start_call(struct instruction *instruction, size_t capacity, struct arena *arena,
                       struct error *error)
{
    const struct formula *node = instruction->step->node;
    instruction->work = node->function->start(node->function, capacity, arena, error);
    instruction->arguments = ARENA_NEW(arena, const double *, node->count, error);
    instruction->spread = ARENA_NEW(arena, double *, node->count, error);
    if (!instruction->work || !instruction->arguments || !instruction->spread)
        return false;
    for (size_t k = 0; k < node->count; k++) {
        size_t room = capacity * node_width(node->operands[k]);
        if (!instruction->operands[k]->varies &&
            !(instruction->spread[k] = ARENA_NEW(arena, double, room, error)))
            return false;
    }
    return true;
}

static bool add_instruction(struct formula_machine *machine, size_t index, double *out,
                            size_t capacity, struct arena *arena, struct error *error)
{
    const struct step *step = &machine->plan->steps[index];
    struct instruction *instruction = &machine->instructions[machine->count++];
    *instruction = (struct instruction){step->role == ROLE_NONE ? step->kernel : NULL, step->width,
                                        out, .value = &machine->values[index], .step = step};
    instruction->operands = ARENA_NEW(arena, const struct column *, step->count, error);
    if (!instruction->operands)
        return false;
    for (size_t k = 0; k < step->count; k++)
        instruction->operands[k] = &machine->values[step->operands[k]];
    return step->kind != STEP_CALL || start_call(instruction, capacity, arena, error);
}

static bool add_instructions(struct formula_machine *machine, size_t capacity, struct arena *arena,
                             struct error *error)
{
    const struct formula_plan *plan = machine->plan;
    /* Buffers start on cache lines, except in the tiny tiles of models that need the room. */
    size_t spacing = capacity < LINE_LANES ? capacity : capacity + -capacity % LINE_LANES;
    double *memory = arena_alloc(arena, plan->columns, spacing * sizeof *memory, error);
    if (!memory)
        return false;
    machine->memory = memory;
    size_t index = 0;
    for (size_t output = 0; output < plan->output_count; output++) {
        for (; index < plan->ends[output]; index++) {
            const struct step *step = &plan->steps[index];
            bool constant = step->kind == STEP_CONSTANT;
            double *out = step_is_computed(step) ? memory + step->place * spacing : NULL;
            bool varies =
                step->kind == STEP_WINDOW ? machine->values[step->operands[0]].varies : !constant;
            machine->values[index] =
                node_column(step->node, constant ? step->node->values : out, varies);
            if (step->kind > STEP_CONSTANT &&
                !add_instruction(machine, index, out, capacity, arena, error))
                return false;
        }
        machine->starts[output + 1] = machine->count;
    }
    return true;
}

struct formula_machine *machine_new(const struct formula_plan *plan, size_t capacity,
                                    struct arena *arena, struct error *error)
{
    struct formula_machine *machine = ARENA_NEW(arena, struct formula_machine, 1, error);
    if (!machine)
        return NULL;
    machine->plan = plan;
    machine->values = ARENA_NEW(arena, struct column, plan->count, error);
    machine->instructions = ARENA_NEW(arena, struct instruction, plan->count, error);
    machine->starts = ARENA_NEW(arena, size_t, plan->output_count + 1, error);
    machine->outputs = ARENA_NEW(arena, const double *, plan->output_count, error);
    bool made = machine->values && machine->instructions && machine->starts && machine->outputs;
    return made && add_instructions(machine, capacity, arena, error) ? machine : NULL;
}

struct formula_machine *formula_machine_new(const struct formula_program *program, size_t capacity,
                                            struct arena *arena, struct error *error)
{
    struct formula_machine *machine = machine_new(&program->plan, capacity, arena, error);
    if (!machine || (program->plan.in_blocks && !arena_adopt(arena, &machine->code_arena, error)))
        return NULL;
    machine->program = program;
    return machine;
}

void machine_lay_arguments(const struct instruction *instruction, size_t n)
{
    const struct formula *node = instruction->step->node;
    for (size_t k = 0; k < node->count; k++) {
        double *spread = instruction->spread[k];
        if (spread)
            array_spread(n, node_width(node->operands[k]), *instruction->operands[k], spread);
        instruction->arguments[k] = spread ? spread : instruction->operands[k]->values;
    }
}

static bool call(const struct instruction *instruction, struct tile tile, struct error *error)
{
    const struct formula *node = instruction->step->node;
    machine_lay_arguments(instruction, tile.n);
    tile.arguments = instruction->arguments;
    return node->function->run(instruction->work, tile, instruction->out, error) ||
           error_locate(error, node->origin.where);
}

static bool refuse_index(const struct instruction *instruction, size_t n, struct error *error)
{
    const struct formula *node = instruction->step->node;
    const double *index = instruction->operands[1]->values;
    const double *last = index + n * node_width(node->operands[1]) - 1;
    while (index < last &&
           (isnan(*index) || evaluate_is_index(*index, node->operands[0]->shape.rows)))
        index++;
    return evaluate_refuse_index(ERROR_RUN, node->origin, *index, node->operands[0], error);
}

bool machine_execute(const struct instruction *instruction, struct tile tile, struct error *error)
{
    const struct step *step = instruction->step;
    size_t n = tile.n;
    switch (step->kind) {
    case STEP_GIVEN:
        instruction->value->values = tile.arguments[step->place];
        return true;
    case STEP_SLICE:
        instruction->value->values = instruction->operands[0]->values + step->node->number * n;
        return true;
    case STEP_CALL:
        return call(instruction, tile, error);
    default:
        /* In a branch, a bad index only gives NaN: if(i > 1, v[i - 1], 0) is sound. */
        return evaluate_node(step->node, n, instruction->operands, instruction->out) ||
               step->guarded || tile.quiet || refuse_index(instruction, n, error);
    }
}

/* Of the pass that begins there. */
static struct stretch find_pass(const struct formula_machine *machine, size_t first)
{
    const struct instruction *instructions = machine->instructions;
    size_t end = first + 1;
    while (end < machine->count &&
           step_shares_pass(instructions[first].step, instructions[end].step))
        end++;
    return (struct stretch){(uint32_t)first, (uint32_t)end};
}

bool machine_run(const struct formula_machine *machine, struct stretch stretch, struct tile tile,
                 size_t used, struct error *error)
{
    const struct instruction *next = machine->instructions + stretch.first;
    const struct instruction *stop = machine->instructions + stretch.end;
    for (; next < stop && tile.n > 0; next++) {
        if (!next->kernel && next->step->role != ROLE_NONE) {
            struct stretch pass = find_pass(machine, (size_t)(next - machine->instructions));
            if (!pass_run(machine, 1, &pass, tile, error))
                return false;
            next = &machine->instructions[pass.end - 1];
        } else if (used < tile.n && next->step->node->is_opaque) {
            if (!padding_step(machine, next, tile, used, error))
                return false;
        } else if (tile.jitter ? !jitter_step(machine, next, tile, NO_BLOCK, error)
                               : !machine_step(next, tile, error)) {
            return explain_failure(machine, next, tile, error);
        }
    }
    return true;
}

bool formula_run_used(struct formula_machine *machine, struct tile tile, size_t used, size_t first,
                      size_t end, struct error *error)
{
    struct stretch stages = {(uint32_t)machine->starts[first], (uint32_t)machine->starts[end]};
    bool has_code = machine->plan->in_blocks && stages.first < stages.end && is_few_lines(tile.n) &&
                    used == tile.n && !tile.jitter;
    if (has_code ? !scalar_code_run(machine, tile, error)
                 : !machine_run(machine, stages, tile, used, error))
        return false;
    for (size_t i = first; i < end; i++)
        machine->outputs[i] = machine->values[machine->plan->outputs[i]].values;
    return true;
}

bool formula_run(struct formula_machine *machine, struct tile tile, size_t first, size_t end,
                 struct error *error)
{
    return formula_run_used(machine, tile, tile.n, first, end, error);
}

const double *const *formula_outputs(const struct formula_machine *machine)
{
    return machine->outputs;
}

void *formula_call_work(const struct formula_machine *machine, size_t output)
{
    return machine->instructions[machine->starts[output + 1] - 1].work;
}

void *formula_find_work(const struct formula_machine *machine, const struct formula *call)
{
    for (size_t i = 0; i < machine->count; i++) {
        const struct step *step = machine->instructions[i].step;
        if (step->kind == STEP_CALL && step->node->function == call->function)
            return machine->instructions[i].work;
    }
    return NULL;
}
