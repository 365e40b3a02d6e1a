/* A plan with its memory, for this folder alone. */
#ifndef FORMULA_MACHINE_H
#define FORMULA_MACHINE_H

#include "formula/plan.h"
#include "formula/program.h"

/* A step with its addresses filled in. */
struct instruction {
    operation_kernel *kernel; /* NULL in a pass */
    size_t width;
    double *out;
    const struct column **operands;
    struct column *value;
    const struct step *step;
    void *work; /* of a call, with its operands as tiles */
    const double **arguments;
    double **spread; /* for each operand of a call: room if it is constant, else NULL */
};

struct formula_machine {
    const struct formula_program *program;
    const struct formula_plan *plan;
    struct column *values; /* one for each step */
    struct instruction *instructions;
    size_t count;
    size_t *starts; /* the first instruction of each output, then `count` */
    const double **outputs;
    double *memory;

    const struct scalar_code *code; /* for the last tile that could use one; or NULL */
    struct arena code_arena;
};

/* Instructions from `first` up to `end`. */
struct stretch {
    uint32_t first, end;
};

/* Leaves `program` to the caller. */
struct formula_machine *machine_new(const struct formula_plan *plan, size_t capacity,
                                    struct arena *arena, struct error *error);

/* Fills in the arguments of a call. */
void machine_lay_arguments(const struct instruction *instruction, size_t n);

/* For an instruction that has no kernel. */
bool machine_execute(const struct instruction *instruction, struct tile tile, struct error *error);

static inline bool machine_step(const struct instruction *instruction, struct tile tile,
                                struct error *error)
{
    const struct column **operands = instruction->operands;
    if (!instruction->kernel)
        return machine_execute(instruction, tile, error);
    instruction->kernel(tile.n, instruction->width, instruction->out, operands[0], operands[1],
                        operands[2]);
    return true;
}

/* Runs a stretch that cuts no pass, as formula_run_used does. */
bool machine_run(const struct formula_machine *machine, struct stretch stretch, struct tile tile,
                 size_t used, struct error *error);

/* scalar_code.c: runs all the instructions, on a few lines of draws with no jitter or padding. */
bool scalar_code_run(struct formula_machine *machine, struct tile tile, struct error *error);

/* jitter.c: the same, or pass_step, on a tile with `jitter` set. */
bool jitter_step(const struct formula_machine *machine, const struct instruction *instruction,
                 struct tile tile, struct row_range block, struct error *error);
#define NO_BLOCK ((struct row_range){0})

/* padding.c: the same, for an opaque step on a tile whose first `used` draws count. A failure comes
 * explained. */
bool padding_step(const struct formula_machine *machine, const struct instruction *instruction,
                  struct tile tile, size_t used, struct error *error);

/* pass.c */

/* Runs those instructions of one pass, on all of its rows. */
bool pass_run(const struct formula_machine *machine, size_t count, const struct stretch *stretches,
              struct tile tile, struct error *error);

bool pass_step(const struct instruction *instruction, struct tile tile, struct row_range block,
               struct error *error);

/* Where an instruction that makes rows writes those of a block. */
static inline double *pass_rows_out(const struct instruction *instruction, size_t n,
                                    struct row_range block)
{
    return instruction->out + (instruction->step->role == ROLE_STORE ? block.first * n : 0);
}

/* explain.c */

/* A sampler that fails can only say that an argument is NaN. If that is so of this instruction,
 * says instead how the NaN came to be. Returns false. */
bool explain_failure(const struct formula_machine *machine, const struct instruction *instruction,
                     struct tile tile, struct error *error);

#endif
