/* A costly monotone function, such as a CDF, as polynomials that are fitted where it is asked for.
 *
 * The cells form a tree over the bits of a double: each octave has eight, and a cell whose
 * polynomial is not good enough has eight of its own. So they crowd towards 0, where such functions
 * are singular. A value depends on its own point alone, and not on what was asked for before. */
#ifndef TABLE_PIECEWISE_H
#define TABLE_PIECEWISE_H

#include "base/arena.h"

/* Of a polynomial, relative to the least value in its cell. */
#define PIECEWISE_TOLERANCE 1e-14

/* The function is given so many points at once, each with at most so many bits in its fraction,
 * but for the last double of a cell. */
enum { PIECEWISE_POINTS = 16, PIECEWISE_BITS = 22 };

/* Returns false where it has no values. */
typedef bool piecewise_function(void *context, const double x[PIECEWISE_POINTS],
                                double out[PIECEWISE_POINTS]);

/* Belongs to one thread, and grows in the arena. */
struct piecewise;

/* A function that `steps` may look smooth at a cell's points, as a CDF of counts does where they
 * are all whole. So only its constant cells serve. */
struct piecewise *piecewise_new(piecewise_function *function, void *context, bool steps,
                                struct arena *arena, struct error *error);

/* Gives NaN where no polynomial serves: by a kink, a jump or a zero, where the function is noisy,
 * and at an x that is not a number or is extremely large or small. */
bool piecewise_evaluate(struct piecewise *self, size_t n, const double *x, double *out,
                        struct error *error);

#endif
