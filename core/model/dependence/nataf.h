/* The correlation of two variables as a function of that of their normal scores, and its inverse
 * (Nataf's model; Liu and Der Kiureghian 1986).
 *
 * Each variable is expanded once in the Hermite polynomials of its score. By Mehler's formula the
 * correlation is then the power series sum a[k] b[k] rho^k, so a pair needs no double integral. */
#ifndef MODEL_DEPENDENCE_NATAF_H
#define MODEL_DEPENDENCE_NATAF_H

#include "law/law.h"

struct nataf_margin;

/* Of a fixed scalar law with a quantile, or of its ranks, where tied values share their mean rank.
 * An ERROR_INPUT with no place says what the law lacks, in words that follow its variable's name.
 */
const struct nataf_margin *nataf_expand(const struct law *law, bool of_ranks, struct arena *arena,
                                        struct error *error);

/* The least and the greatest correlation that any joint law gives the two (Hoeffding 1940). */
void nataf_reach(const struct nataf_margin *a, const struct nataf_margin *b, double reach[2]);

/* The correlation of the scores that gives this one; NaN if that is out of reach. */
double nataf_solve(const struct nataf_margin *a, const struct nataf_margin *b, double correlation);

#endif
