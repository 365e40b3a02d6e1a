/* A subject as formulas, which is how chains get its gradient, with a tile to run them on. */
#ifndef CHECK_GRAPH_H
#define CHECK_GRAPH_H

#include "check/trial.h"
#include "formula/program.h"
#include "law/node.h"

/* The odd lanes have the subject's setting, and the even ones its decoy. */
enum { GRAPH_LANES = 64 };

struct check_graph {
    struct trial *trial;
    const struct subject *subject;
    struct formula_graph *formulas;
    struct formula_list inputs; /* the parameters that vary, and then a law's x */
    double *tiles[VARIATE_MOST_PARAMETERS + 1];
    bool is_real[VARIATE_MOST_PARAMETERS + 1];
    struct law_node node;         /* whose law is NULL for a function */
    const struct formula *exact;  /* the plugin's own log density, or its value */
    const struct formula *smooth; /* the same, as law/smooth.h gives it */
};

/* A size other than 0 makes a scalar law a vector, whose elements all have the same x. */
bool check_graph_build(struct check_graph *graph, struct trial *trial,
                       const struct subject *subject, size_t size, struct error *error);

/* These give NULL for NULL, and keep the error. A result lasts until its machine runs again. */
struct formula_machine *check_graph_start(const struct check_graph *graph,
                                          const struct formula *formula, struct error *error);
const double *check_graph_run(const struct check_graph *graph, struct formula_machine *machine,
                              struct error *error);
const double *check_graph_evaluate(const struct check_graph *graph, const struct formula *formula,
                                   struct error *error);

/* False for a decoy, and where an input is subnormal: the plugin's own value has few digits there.
 */
bool check_graph_judges(const struct check_graph *graph, size_t lane);

/* Adds that lane's inputs to the message, and returns false. */
bool check_graph_fail_at(const struct check_graph *graph, size_t lane, struct error *error);

#endif
