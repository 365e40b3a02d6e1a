/* Sub-programs: the instructions of one program that compute some of its outputs.
 *
 * They all run on one machine of that program, so a thousand that overlap take little more memory
 * than one. This is safe because a value's memory is reused only after its last use in the whole
 * program, and a sub-program keeps the program's order.
 *
 * A sub-program reaches back to the nearest *known* values, which the caller supplies. Those are
 * the program's given values and any of its outputs; of a program in blocks, those kept `whole`. */
#ifndef FORMULA_SUBPROGRAM_H
#define FORMULA_SUBPROGRAM_H

#include "formula/program.h"

/* An index of the program, with which each cut costs only what it keeps. */
struct formula_cutter;
struct formula_cutter *formula_cutter_new(const struct formula_program *program,
                                          struct formula_list known, struct arena *arena,
                                          struct error *error);

/* For some outputs of the program. It computes the nodes in `anew`, though they are known. Const,
 * and shared by threads. */
struct formula_subprogram;
const struct formula_subprogram *formula_cut(struct formula_cutter *cutter,
                                             struct formula_list anew, struct formula_list outputs,
                                             struct error *error);

/* Tells a machine where the tile of each known value is, for all runs until the next call. */
void formula_supply(struct formula_machine *machine, const struct formula_cutter *cutter,
                    const double *const *known);

/* As formula_run. The tile's arguments are what was last supplied. `outputs` receives tiles that
 * are valid until the machine's next run. */
bool formula_run_subprogram(struct formula_machine *machine,
                            const struct formula_subprogram *subprogram, struct tile tile,
                            const double **outputs, struct error *error);

#endif
