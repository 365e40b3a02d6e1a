/* Formulas compiled to a list of array operations, and their evaluation on tiles. */
#ifndef FORMULA_PROGRAM_H
#define FORMULA_PROGRAM_H

#include "base/column.h"
#include "formula/graph.h"

/* Const and shared by threads. Computes `outputs` from `given`, which may be any nodes and must
 * cover every input that the outputs need. Compiling costs what the outputs use, not the graph. */
struct formula_program;
const struct formula_program *formula_compile(struct formula_list given,
                                              struct formula_list outputs, struct arena *arena,
                                              struct error *error);

/* The same for a program over many rows of data, which it takes block by block: only its outputs,
 * the nodes in `whole`, and values that it must read other than row by row are ever tiles. It
 * cannot be run in stages. */
const struct formula_program *formula_compile_in_blocks(struct formula_list given,
                                                        struct formula_list outputs,
                                                        struct formula_list whole,
                                                        struct arena *arena, struct error *error);

/* How many doubles a machine holds for each draw: what a caller sizes its tiles by. */
size_t formula_program_width(const struct formula_program *program);

/* Whether any output is opaque, as formula_is_opaque says. */
bool formula_program_is_opaque(const struct formula_program *program);

/* One thread's memory for a program, for tiles of up to `capacity` draws. */
struct formula_machine;
struct formula_machine *formula_machine_new(const struct formula_program *program, size_t capacity,
                                            struct arena *arena, struct error *error);

/* Computes the outputs from `first` up to but not including `end`, for a tile whose arguments are
 * the given values. It may be run in stages, in order from output 0, so that a later given value
 * can be drawn from an earlier output; a stage reads only the given values that it needs. Fails on
 * an index out of range or a fault in a function plugin, not on NaN. Inside a branch or on a quiet
 * tile, a bad index gives NaN. */
bool formula_run(struct formula_machine *machine, struct tile tile, size_t first, size_t end,
                 struct error *error);

/* The same, for a tile of which only the first `used` draws count, and at least one does. A
 * function plugin is not given the rest, where what depends on it has no meaning. */
bool formula_run_used(struct formula_machine *machine, struct tile tile, size_t used, size_t first,
                      size_t end, struct error *error);

/* The outputs' tiles, in order, valid until the next tile begins. */
const double *const *formula_outputs(const struct formula_machine *machine);

/* What the function's `start` gave, for an output that is a call which no earlier output uses. */
void *formula_call_work(const struct formula_machine *machine, size_t output);

/* The same for any call; NULL if no output needs it. This searches the program. */
void *formula_find_work(const struct formula_machine *machine, const struct formula *call);

/* After an output held NaN in some draw: says which operation first made one, as written and at
 * its place, and the values of the inputs it came from. Returns false. */
bool formula_explain_nan(struct formula_machine *machine, size_t n, const double *const *given,
                         size_t output, size_t draw, struct error *error);

/* Fails in that way if an output holds NaN in one of the first `used` draws of the last tile. */
bool formula_refuse_nan(struct formula_machine *machine, struct tile tile, size_t output,
                        size_t used, struct error *error);

#endif
