#include "estimate/plan.h"

#include "base/whole.h"

/* After memory has run out, the planner only goes through the motions. */
struct planner {
    struct plan *plan;
    struct arena *arena;
    struct error *error;
    bool failed;
};

static size_t append(struct planner *planner, struct summand summand)
{
    struct plan *plan = planner->plan;
    struct summand *summands = planner->failed
                                   ? NULL
                                   : arena_grow(planner->arena, plan->summands, plan->summand_count,
                                                sizeof summand, planner->error);
    planner->failed = !summands;
    if (!summands)
        return 0;
    plan->summands = summands;
    summands[plan->summand_count] = summand;
    return plan->summand_count++;
}

static size_t add_moment(struct planner *planner, enum summand_kind kind, bool weighted, size_t a,
                         size_t b)
{
    struct plan *plan = planner->plan;
    struct summand summand = {kind, weighted, false, {a, b}, PLAN_NONE, PLAN_NONE, 0};
    /* The tails of a plain square are those of its column, and a plain condition has none. */
    bool watched = weighted ||
                   (kind == SUMMAND_PRODUCT ? a != b : !formula_is_condition(plan_source(plan, a)));
    struct summand square = summand;
    square.squared = true;
    if (watched)
        summand.watch = plan->watch_count++;
    size_t number = append(planner, summand);
    if (kind == SUMMAND_ONE || plan_has_chains(plan))
        append(planner, square);
    return number;
}

static size_t add_probe(struct planner *planner, enum summand_kind kind, size_t column,
                        double level)
{
    struct plan *plan = planner->plan;
    bool weighted = plan_is_weighted(plan);
    size_t watch = weighted ? plan->watch_count++ : PLAN_NONE;
    return append(planner,
                  (struct summand){
                      kind, weighted, false, {column, column}, watch, plan->probe_count++, level});
}

/* Adds a moment of one column, unless `number` says that it is there. */
static size_t need(struct planner *planner, size_t *number, enum summand_kind kind, size_t column)
{
    if (*number == PLAN_NONE)
        *number = add_moment(planner, kind, plan_is_weighted(planner->plan), column, column);
    return *number;
}

static size_t need_centred(struct planner *planner, size_t number)
{
    static const double levels[PLAN_CHECKS] = {0.1, 0.5, 0.9};
    struct plan *plan = planner->plan;
    struct column *column = &plan->columns[number];
    if (plan_has_chains(plan) && column->checks == PLAN_NONE &&
        !formula_is_condition(plan_source(plan, number))) {
        column->checks = plan->summand_count;
        for (size_t i = 0; i < PLAN_CHECKS; i++)
            add_probe(planner, SUMMAND_PROBE, number, levels[i]);
    }
    return need(planner, &column->centred, SUMMAND_CENTRED, number);
}

static size_t plan_mean(struct planner *planner, const struct request *request,
                        const size_t *columns)
{
    struct plan *plan = planner->plan;
    struct column *column = &plan->columns[columns[0]];
    if (request->statistic == STATISTIC_UNWEIGHTED_MEAN && plan_is_weighted(plan)) {
        if (column->unweighted == PLAN_NONE)
            column->unweighted =
                add_moment(planner, SUMMAND_CENTRED, false, columns[0], columns[0]);
        return column->unweighted;
    }
    if (plan->design.weights == ESTIMATE_NORMALISED)
        return need(planner, &column->uncentred, SUMMAND_UNCENTRED, columns[0]);
    return need_centred(planner, columns[0]);
}

static size_t need_square(struct planner *planner, size_t column)
{
    return need(planner, &planner->plan->columns[column].square, SUMMAND_PRODUCT, column);
}

static size_t plan_product(struct planner *planner, const struct request *request,
                           const size_t *columns)
{
    for (size_t i = 0; i < 2; i++) {
        need_centred(planner, columns[i]);
        if (request->statistic == STATISTIC_CORRELATION)
            need_square(planner, columns[i]);
    }
    if (columns[0] == columns[1])
        return need_square(planner, columns[0]);
    return add_moment(planner, SUMMAND_PRODUCT, plan_is_weighted(planner->plan), columns[0],
                      columns[1]);
}

static size_t plan_quantiles(struct planner *planner, const struct request *request,
                             const size_t *columns)
{
    struct plan *plan = planner->plan;
    struct column *column = &plan->columns[columns[0]];
    need_centred(planner, columns[0]); /* it is the one that notices NaN */
    if (column->grid == PLAN_NONE)
        column->grid = plan->grid_count++;
    if (plan_is_plain(plan) && !request->in_formula)
        return PLAN_NONE;

    size_t first = plan->summand_count;
    for (size_t i = 0; i < request->outputs; i++) {
        enum summand_kind end = i == 0 ? SUMMAND_LOWER_PROBE : SUMMAND_UPPER_PROBE;
        add_probe(planner, request->statistic == STATISTIC_SHORTEST ? end : SUMMAND_PROBE,
                  columns[0], request->levels[i]);
    }
    return first;
}

static size_t (*const planners[STATISTICS])(struct planner *, const struct request *,
                                            const size_t *columns) = {
    [STATISTIC_MEAN] = plan_mean,           [STATISTIC_UNWEIGHTED_MEAN] = plan_mean,
    [STATISTIC_COVARIANCE] = plan_product,  [STATISTIC_SD] = plan_product,
    [STATISTIC_CORRELATION] = plan_product, [STATISTIC_QUANTILE] = plan_quantiles,
    [STATISTIC_SHORTEST] = plan_quantiles,
};

/* Returns the number of each source's first column, and then the number of columns. */
static const size_t *list_columns(struct plan *plan, struct arena *arena, struct error *error)
{
    struct formula_list sources = plan->questions->sources;
    size_t *firsts = ARENA_NEW(arena, size_t, sources.count + 1, error);
    if (!firsts)
        return NULL;
    for (size_t i = 0; i < sources.count; i++)
        firsts[i + 1] = firsts[i] + shape_width(formula_shape(sources.items[i]));
    plan->column_count = firsts[sources.count];
    plan->columns = ARENA_NEW(arena, struct column, plan->column_count, error);
    if (!plan->columns)
        return NULL;
    for (size_t i = 0; i < sources.count; i++)
        for (size_t j = firsts[i]; j < firsts[i + 1]; j++)
            plan->columns[j] = (struct column){i,         j - firsts[i], PLAN_NONE, PLAN_NONE,
                                               PLAN_NONE, PLAN_NONE,     PLAN_NONE, PLAN_NONE};
    return firsts;
}

static struct item *plan_request(struct planner *planner, const struct request *request,
                                 const size_t *firsts)
{
    struct item *items = ARENA_NEW(planner->arena, struct item, request->elements, planner->error);
    for (size_t element = 0; items && element < request->elements; element++) {
        struct item *item = &items[element];
        for (size_t i = 0; i < 2; i++) {
            size_t source = request->sources[i];
            item->columns[i] = firsts[source] + element % (firsts[source + 1] - firsts[source]);
        }
        item->summand = planners[request->statistic](planner, request, item->columns);
    }
    return planner->failed ? NULL : items;
}

/* Wide plans get fewer cells, so that a tally stays small. Replicates or chains beyond the table's
 * size share its rows or lanes. */
static void size_cells(struct plan *plan)
{
    enum { CELLS_IN_ALL = 1 << 19, FEWEST_CELLS = 16, STRETCHES = 8, CHAIN_CELLS = 128 };
    size_t cells = PLAN_MOST_CELLS;
    while (cells > FEWEST_CELLS && cells * plan->summand_count > CELLS_IN_ALL)
        cells /= 2;
    size_t sequences = plan->design.sequences > 0 ? plan->design.sequences : 1;
    plan->rows = 1;
    plan->lanes = cells;
    if (plan->design.dependence == ESTIMATE_REPLICATES) {
        plan->rows = whole_min(sequences, cells);
        while (plan->rows * plan->lanes > cells)
            plan->lanes /= 2;
    } else if (plan_has_chains(plan)) {
        plan->lanes = whole_min(sequences, cells > CHAIN_CELLS ? cells / STRETCHES : 16);
        plan->rows = STRETCHES;
        while (plan->rows * plan->lanes < CHAIN_CELLS)
            plan->rows *= 2;
    }
}

bool plan_build(struct plan *plan, const struct estimate_questions *questions,
                struct estimate_design design, struct arena *arena, struct error *error)
{
    enum { MOST_FINE_WATCHES = 1 << 14 };
    *plan = (struct plan){.questions = questions, .design = design};
    struct planner planner = {plan, arena, error, false};
    const size_t *firsts = list_columns(plan, arena, error);
    plan->items = firsts ? ARENA_NEW(arena, struct item *, questions->request_count, error) : NULL;
    if (!plan->items)
        return false;
    if (plan_is_weighted(plan))
        add_moment(&planner, SUMMAND_ONE, true, 0, 0);
    for (size_t i = 0; i < questions->request_count; i++) {
        plan->items[i] = plan_request(&planner, &questions->requests[i], firsts);
        if (!plan->items[i])
            return false;
    }
    size_cells(plan);
    plan->fineness = plan->watch_count <= MOST_FINE_WATCHES ? 2 : 0;
    plan->grid_size = grid_size_for(plan->grid_count);
    return !planner.failed;
}
