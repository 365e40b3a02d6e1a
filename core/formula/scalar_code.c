/* A process that is written out step by step is thousands of instructions on one element of a few
 * draws. Each spends most of its time finding its operands, and together they overflow the cache.
 * So for one size of tile they are translated to scalar operations (formula_kernels.h), which name
 * their operands by offsets and all run in one loop. Slices vanish into those offsets, and joins
 * and scatters become copies and additions. The other instructions run as ever, in their turn. */
#include "formula/machine.h"

#include "base/whole.h"
#include "formula/formula_kernels.h"
#include "simd/array.h"

/* A kernel's own loop is quicker for more elements than this. */
enum { MOST_ELEMENTS = 4 };

/* What offsets count from. The given values follow. */
enum { BASE_MEMORY, BASE_CONSTANTS, BASE_GIVEN, BASES = UINT8_MAX + 1 };

struct scalar_code {
    size_t n;
    size_t count;
    struct scalar_op *ops;
    double *constants; /* as tiles; the first is 0 */
};

/* Where a step's value lies, if operations can read it. */
struct location {
    bool known;
    uint8_t base;
    size_t offset;
};

struct translator {
    const struct formula_machine *machine;
    const struct step *steps;
    struct scalar_code *code;
    struct location *locations;
    bool *translated;
    bool *needed; /* something other than an operation reads it, so a slice must be run */
    struct arena *arena;
    struct error *error;
};

/* -- Which steps are translated ---------------------------------------------------------------- */

static bool is_narrow_constant(const struct step *step)
{
    return step->kind == STEP_CONSTANT && node_width(step->node) <= MOST_ELEMENTS;
}

static struct location locate(const struct translator *self, const struct step *step)
{
    size_t n = self->code->n;
    struct location location = {is_narrow_constant(step), BASE_CONSTANTS, 0};
    if (step->kind == STEP_GIVEN) {
        location = (struct location){BASE_GIVEN + step->place < BASES,
                                     (uint8_t)(BASE_GIVEN + step->place), 0};
    } else if (step->kind == STEP_SLICE) {
        location = self->locations[step->operands[0]];
        location.offset += step->node->number * n;
    } else if (step_is_computed(step)) {
        const double *values = self->machine->values[step - self->steps].values;
        location = (struct location){true, BASE_MEMORY, (size_t)(values - self->machine->memory)};
    }
    location.known &= location.offset + node_width(step->node) * n <= UINT32_MAX;
    return location;
}

/* SCALAR_END if the map has none. */
static uint8_t opcode_of(const struct step *step)
{
    if (step->kind == STEP_NODE)
        return operations[step->node->operation].function ? SCALAR_FUNCTION : SCALAR_END;
    return SIMD_PICK(formula_kernels)->scalar_opcode(step->kernel);
}

static bool is_starts(const struct step *step, size_t k)
{
    return step->node->kind == NODE_SCATTER && k % 2 == 1;
}

static bool can_translate(const struct translator *self, size_t index)
{
    const struct step *step = &self->steps[index];
    const struct formula *node = step->node;
    if (!step_is_computed(step) || step->role != ROLE_NONE || node->values ||
        !self->locations[index].known)
        return false;
    size_t elements = 0;
    for (size_t k = 0; k < step->count; k++) {
        const struct step *operand = &self->steps[step->operands[k]];
        if (is_starts(step, k) ? operand->kind != STEP_CONSTANT
                               : !self->locations[step->operands[k]].known)
            return false;
        elements += node_width(operand->node);
    }
    if (node->kind == NODE_MAP)
        return node_width(node) <= MOST_ELEMENTS && opcode_of(step) != SCALAR_END;
    return (node->kind == NODE_JOIN || node->kind == NODE_SCATTER) &&
           whole_max(elements, node_width(node)) <= MOST_ELEMENTS * step->count;
}

static void choose_steps(const struct translator *self)
{
    const struct formula_plan *plan = self->machine->plan;
    for (size_t i = 0; i < plan->count; i++) {
        self->locations[i] = locate(self, &plan->steps[i]);
        self->translated[i] = can_translate(self, i);
    }
    for (size_t i = 0; i < plan->output_count; i++)
        self->needed[plan->outputs[i]] = true;
    for (size_t i = plan->count; i-- > 0;) {
        const struct step *step = &plan->steps[i];
        self->needed[i] |= step->kind != STEP_SLICE || step->node->name;
        for (size_t k = 0; k < step->count; k++)
            self->needed[step->operands[k]] |= self->needed[i] && !self->translated[i];
    }
}

/* Gives a tile to each constant that an operation reads. */
static bool spread_constants(const struct translator *self)
{
    size_t count = self->machine->plan->count;
    size_t n = self->code->n;
    size_t size = n;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = 0; self->translated[i] && k < self->steps[i].count; k++) {
            size_t operand = self->steps[i].operands[k];
            if (self->steps[operand].kind != STEP_CONSTANT || is_starts(&self->steps[i], k) ||
                self->locations[operand].offset > 0)
                continue;
            self->locations[operand].offset = size;
            size += node_width(self->steps[operand].node) * n;
        }
    }
    double *constants = self->code->constants = ARENA_NEW(self->arena, double, size, self->error);
    for (size_t i = 0; constants && i < count; i++)
        if (self->steps[i].kind == STEP_CONSTANT && self->locations[i].offset > 0)
            array_spread(n, node_width(self->steps[i].node), self->machine->values[i],
                         constants + self->locations[i].offset);
    return constants != NULL;
}

/* -- Translating ------------------------------------------------------------------------------- */

static bool append(const struct translator *self, struct scalar_op op)
{
    struct scalar_code *code = self->code;
    code->ops = arena_grow(self->arena, code->ops, code->count, sizeof op, self->error);
    if (code->ops)
        code->ops[code->count++] = op;
    return code->ops != NULL;
}

/* A number stands for every element. */
static struct location element(const struct translator *self, size_t step, size_t j)
{
    struct location location = self->locations[step];
    location.offset += node_width(self->steps[step].node) > 1 ? j * self->code->n : 0;
    return location;
}

static struct scalar_op operation(uint8_t opcode, struct location out, struct location a,
                                  struct location b, struct location c)
{
    return (struct scalar_op){opcode,
                              {a.base, b.base, c.base},
                              (uint32_t)out.offset,
                              {(uint32_t)a.offset, (uint32_t)b.offset, (uint32_t)c.offset}};
}

static bool append_copy(const struct translator *self, struct location out, struct location from)
{
    return append(self, operation(SCALAR_COPY, out, from, from, from));
}

static bool translate_map(const struct translator *self, size_t index)
{
    const struct step *step = &self->steps[index];
    for (size_t j = 0; j < node_width(step->node); j++) {
        struct location operands[MOST_OPERANDS];
        for (size_t k = 0; k < MOST_OPERANDS; k++)
            operands[k] = element(self, step->operands[k < step->count ? k : 0], j);
        struct scalar_op op = operation(opcode_of(step), element(self, index, j), operands[0],
                                        operands[1], operands[2]);
        if (op.opcode == SCALAR_FUNCTION)
            op.offsets[1] = step->node->operation;
        if (!append(self, op))
            return false;
    }
    return true;
}

static bool translate_join(const struct translator *self, size_t index)
{
    const struct step *step = &self->steps[index];
    for (size_t k = 0, at = 0; k < step->count; k++)
        for (size_t j = 0; j < node_width(step->node->operands[k]); j++)
            if (!append_copy(self, element(self, index, at++), element(self, step->operands[k], j)))
                return false;
    return true;
}

static bool translate_scatter(const struct translator *self, size_t index)
{
    const struct step *step = &self->steps[index];
    for (size_t j = 0; j < node_width(step->node); j++)
        if (!append_copy(self, element(self, index, j), (struct location){true, BASE_CONSTANTS, 0}))
            return false;
    for (size_t k = 0; k < step->count; k += 2) {
        const struct formula *starts = step->node->operands[k + 1];
        size_t width = node_width(step->node->operands[k]);
        size_t length = width / node_width(starts);
        for (size_t j = 0; j < width; j++) {
            struct location sum =
                element(self, index, (size_t)starts->values[j / length] - 1 + j % length);
            struct location term = element(self, step->operands[k], j);
            if (!append(self, operation(SCALAR_ADD, sum, sum, term, term)))
                return false;
        }
    }
    return true;
}

/* Neighbouring instructions share one operation. */
static bool keep_instruction(const struct translator *self, uint32_t index)
{
    struct scalar_code *code = self->code;
    struct scalar_op *last = code->count > 0 ? &code->ops[code->count - 1] : NULL;
    if (!last || last->opcode != SCALAR_INSTRUCTIONS || last->offsets[1] != index)
        return append(self, (struct scalar_op){SCALAR_INSTRUCTIONS, .offsets = {index, index + 1}});
    last->offsets[1]++;
    return true;
}

static bool translate(const struct translator *self)
{
    choose_steps(self);
    bool made = spread_constants(self);
    for (uint32_t i = 0; made && i < self->machine->count; i++) {
        const struct step *step = self->machine->instructions[i].step;
        size_t index = (size_t)(step - self->steps);
        if (!self->translated[index])
            made = !self->needed[index] || keep_instruction(self, i);
        else if (step->node->kind == NODE_MAP)
            made = translate_map(self, index);
        else if (step->node->kind == NODE_JOIN)
            made = translate_join(self, index);
        else
            made = translate_scatter(self, index);
    }
    return made && append(self, (struct scalar_op){.opcode = SCALAR_END});
}

static const struct scalar_code *make_code(struct formula_machine *machine, size_t n,
                                           struct error *error)
{
    struct arena scratch = {0};
    size_t count = machine->plan->count;
    struct translator self = {
        .machine = machine,
        .steps = machine->plan->steps,
        .code = arena_copy(&machine->code_arena, &(struct scalar_code){.n = n}, 1,
                           sizeof *self.code, error),
        .locations = ARENA_NEW(&scratch, struct location, count, error),
        .translated = ARENA_NEW(&scratch, bool, count, error),
        .needed = ARENA_NEW(&scratch, bool, count, error),
        .arena = &machine->code_arena,
        .error = error,
    };
    bool made = self.code && self.locations && self.translated && self.needed && translate(&self);
    arena_free(&scratch);
    return made ? self.code : NULL;
}

/* -- Running ----------------------------------------------------------------------------------- */

bool scalar_code_run(struct formula_machine *machine, struct tile tile, struct error *error)
{
    if (!machine->code || machine->code->n != tile.n) {
        arena_free(&machine->code_arena);
        if (!(machine->code = make_code(machine, tile.n, error)))
            return false;
    }
    const double *bases[BASES];
    bases[BASE_CONSTANTS] = machine->code->constants;
    bases[BASE_MEMORY] = machine->memory;
    for (size_t i = 0; i < machine->program->given.count && BASE_GIVEN + i < BASES; i++)
        bases[BASE_GIVEN + i] = tile.arguments[i];
    const struct formula_kernels *kernels = SIMD_PICK(formula_kernels);
    for (const struct scalar_op *op = machine->code->ops;; op++) {
        op = kernels->run_scalars(tile.n, op, bases, machine->memory);
        if (op->opcode == SCALAR_END)
            return true;
        if (!machine_run(machine, (struct stretch){op->offsets[0], op->offsets[1]}, tile, tile.n,
                         error))
            return false;
    }
}
