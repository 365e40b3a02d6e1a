/* A copula is any joint law with uniform margins. A double near 1 cannot hold a far upper tail, so
 * a plugin may give the law of their normal scores instead (VARIATE_COPULA_OF_SCORES). */
#ifndef LAW_COPULA_H
#define LAW_COPULA_H

#include "law/node.h"

/* The law of the uniforms, from that of their scores; and back, which is NULL for any other law. */
const struct law *copula_of_scores(const struct law *scores, struct arena *arena,
                                   struct error *error);
const struct law *copula_scores(const struct law *law);

/* The normal scores of numbers from 0 to 1, finite at both ends. */
const struct formula *copula_score_of_uniform(struct formula_graph *graph, const struct formula *u,
                                              struct arena *arena, struct error *error);

/* copula_check.c: draws from a fixed joint law that has a draw or a map, and fails unless its
 * margins are uniform. A right law fails at most once in 1e9. */
bool copula_check_margins(const struct law *law, size_t draws, struct error *error);

#endif
