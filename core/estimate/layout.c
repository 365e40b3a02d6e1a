#include "estimate/layout.h"

#include "base/whole.h"

#include <math.h>
#include <string.h>

/* After memory has run out, the builder only goes through the motions. */
struct builder {
    struct layout *layout;
    struct arena *arena;
    struct error *error;
    bool failed;
};

static size_t append(struct builder *builder, struct summand summand)
{
    struct layout *layout = builder->layout;
    struct summand *summands =
        builder->failed ? NULL
                        : arena_grow(builder->arena, layout->summands, layout->summand_count,
                                     sizeof summand, builder->error);
    builder->failed = !summands;
    if (!summands)
        return 0;
    layout->summands = summands;
    summands[layout->summand_count] = summand;
    return layout->summand_count++;
}

/* A summand of two columns, or of one twice, with nothing to watch or to place. */
static struct summand summand_of(const struct layout *layout, enum summand_kind kind, size_t a,
                                 size_t b)
{
    return (struct summand){.kind = kind,
                            .weighted = layout_is_weighted(layout),
                            .plain = kind == SUMMAND_UNCENTRED,
                            .power = 2,
                            .columns = {a, b},
                            .cut = kind == SUMMAND_ONE ? LAYOUT_NONE : layout->columns[a].cut,
                            .watch = LAYOUT_NONE,
                            .probe = LAYOUT_NONE};
}

static size_t add_moment(struct builder *builder, struct summand summand)
{
    struct layout *layout = builder->layout;
    const size_t *columns = summand.columns;
    /* The tails of a plain power are those of its column, and a plain condition has none. */
    bool watched = summand.weighted || summand.kind == SUMMAND_EXCESS ||
                   (summand.kind == SUMMAND_PRODUCT
                        ? columns[0] != columns[1]
                        : !formula_is_condition(layout_source(layout, columns[0])));
    struct summand square = summand;
    square.squared = true;
    if (watched)
        summand.watch = layout->watch_count++;
    size_t number = append(builder, summand);
    if (summand.kind == SUMMAND_ONE || layout_has_chains(layout))
        append(builder, square);
    return number;
}

static size_t add_probe(struct builder *builder, enum summand_kind kind, size_t column,
                        double level)
{
    struct layout *layout = builder->layout;
    struct summand probe = summand_of(layout, kind, column, column);
    double tail = kind == SUMMAND_EXCESS  ? 1 - level
                  : kind == SUMMAND_PROBE ? fmin(level, 1 - level)
                                          : 1;
    probe.plain = layout_may_be_plain(layout, column) && tail < ESTIMATE_FAR_TAIL;
    probe.probe = layout->probe_count++;
    probe.level = level;
    if (kind == SUMMAND_EXCESS)
        return add_moment(builder, probe);
    if (probe.weighted)
        probe.watch = layout->watch_count++;
    return append(builder, probe);
}

/* Adds a moment of one column, unless `number` says that it is there. */
static size_t need(struct builder *builder, size_t *number, enum summand_kind kind, size_t column)
{
    if (*number == LAYOUT_NONE)
        *number = add_moment(builder, summand_of(builder->layout, kind, column, column));
    return *number;
}

static void need_cut(struct builder *builder, size_t cut)
{
    struct layout *layout = builder->layout;
    if (cut == LAYOUT_NONE || layout->columns[cut].passed != LAYOUT_NONE)
        return;
    struct summand one = summand_of(layout, SUMMAND_ONE, cut, cut);
    one.cut = cut;
    if (one.weighted)
        layout->columns[cut].passed_weight = add_moment(builder, one);
    one.weighted = false;
    layout->columns[cut].passed = append(builder, one);
}

static size_t need_centred(struct builder *builder, size_t number)
{
    static const double levels[LAYOUT_CHECKS] = {0.1, 0.5, 0.9};
    struct layout *layout = builder->layout;
    struct layout_column *column = &layout->columns[number];
    if (layout_has_chains(layout) && column->checks == LAYOUT_NONE &&
        !formula_is_condition(layout_source(layout, number))) {
        column->checks = layout->summand_count;
        for (size_t i = 0; i < LAYOUT_CHECKS; i++)
            add_probe(builder, SUMMAND_PROBE, number, levels[i]);
    }
    return need(builder, &column->centred, SUMMAND_CENTRED, number);
}

static size_t lay_mean(struct builder *builder, const struct statistic *statistic,
                       const size_t *columns)
{
    struct layout *layout = builder->layout;
    struct layout_column *column = &layout->columns[columns[0]];
    if (statistic->kind == STATISTIC_UNWEIGHTED_MEAN && layout_is_weighted(layout)) {
        struct summand summand = summand_of(layout, SUMMAND_CENTRED, columns[0], columns[0]);
        summand.weighted = false;
        if (column->unweighted == LAYOUT_NONE)
            column->unweighted = add_moment(builder, summand);
        return column->unweighted;
    }
    if (layout_may_be_plain(layout, columns[0]))
        return need(builder, &column->uncentred, SUMMAND_UNCENTRED, columns[0]);
    return need_centred(builder, columns[0]);
}

static size_t lay_index(struct builder *builder, const struct statistic *statistic,
                        const size_t *columns)
{
    (void)statistic;
    need_centred(builder, columns[1]);
    return need_centred(builder, columns[0]);
}

static size_t need_square(struct builder *builder, size_t column)
{
    return need(builder, &builder->layout->columns[column].square, SUMMAND_PRODUCT, column);
}

static size_t lay_product(struct builder *builder, const struct statistic *statistic,
                          const size_t *columns)
{
    for (size_t i = 0; i < 2; i++) {
        need_centred(builder, columns[i]);
        if (statistic->kind == STATISTIC_CORRELATION)
            need_square(builder, columns[i]);
    }
    if (columns[0] == columns[1])
        return need_square(builder, columns[0]);
    return add_moment(builder,
                      summand_of(builder->layout, SUMMAND_PRODUCT, columns[0], columns[1]));
}

static size_t need_power(struct builder *builder, size_t *number, size_t column, unsigned power)
{
    struct summand summand = summand_of(builder->layout, SUMMAND_PRODUCT, column, column);
    summand.power = power;
    if (*number == LAYOUT_NONE)
        *number = add_moment(builder, summand);
    return *number;
}

static size_t lay_powers(struct builder *builder, const struct statistic *statistic,
                         const size_t *columns)
{
    struct layout_column *column = &builder->layout->columns[columns[0]];
    lay_product(builder, statistic, columns);
    size_t cube = need_power(builder, &column->cube, columns[0], 3);
    return statistic->kind == STATISTIC_SKEWNESS
               ? cube
               : need_power(builder, &column->fourth, columns[0], 4);
}

/* The bins themselves are laid last. */
static size_t lay_histogram(struct builder *builder, const struct statistic *statistic,
                            const size_t *columns)
{
    (void)statistic;
    need_centred(builder, columns[0]); /* it notices NaN, and shows how chains mix */
    return LAYOUT_NONE;
}

static size_t lay_quantiles(struct builder *builder, const struct statistic *statistic,
                            const size_t *columns)
{
    struct layout *layout = builder->layout;
    struct layout_column *column = &layout->columns[columns[0]];
    need_centred(builder, columns[0]); /* it is the one that notices NaN */
    if (column->grid == LAYOUT_NONE)
        column->grid = layout->grid_count++;
    bool shortfall = statistic->kind == STATISTIC_SHORTFALL;
    if (layout_is_plain(layout) && !statistic->in_formula && !shortfall)
        return LAYOUT_NONE;

    size_t first = layout->summand_count;
    for (size_t i = 0; i < statistic->outputs; i++) {
        enum summand_kind end = i == 0 ? SUMMAND_LOWER_PROBE : SUMMAND_UPPER_PROBE;
        enum summand_kind kind = statistic->kind == STATISTIC_SHORTEST ? end : SUMMAND_PROBE;
        add_probe(builder, shortfall ? SUMMAND_EXCESS : kind, columns[0], statistic->levels[i]);
    }
    return first;
}

static size_t (*const lay_element[STATISTIC_KINDS])(struct builder *, const struct statistic *,
                                                    const size_t *columns) = {
    [STATISTIC_MEAN] = lay_mean,           [STATISTIC_UNWEIGHTED_MEAN] = lay_mean,
    [STATISTIC_COVARIANCE] = lay_product,  [STATISTIC_SD] = lay_product,
    [STATISTIC_CORRELATION] = lay_product, [STATISTIC_QUANTILE] = lay_quantiles,
    [STATISTIC_SHORTEST] = lay_quantiles,  [STATISTIC_SHORTFALL] = lay_quantiles,
    [STATISTIC_SKEWNESS] = lay_powers,     [STATISTIC_KURTOSIS] = lay_powers,
    [STATISTIC_HISTOGRAM] = lay_histogram, [STATISTIC_INDEX] = lay_index,
};

/* A source that is one number serves every element. */
static size_t column_of(const size_t *firsts, size_t source, size_t element)
{
    return source == SOURCE_NONE ? LAYOUT_NONE
                                 : firsts[source] + element % (firsts[source + 1] - firsts[source]);
}

/* Returns the number of each source's first column, and then the number of columns. */
static const size_t *list_columns(struct layout *layout, struct arena *arena, struct error *error)
{
    struct formula_list sources = layout->estimands->sources;
    size_t *firsts = ARENA_NEW(arena, size_t, sources.count + 1, error);
    if (!firsts)
        return NULL;
    for (size_t i = 0; i < sources.count; i++)
        firsts[i + 1] = firsts[i] + shape_width(formula_shape(sources.items[i]));
    layout->column_count = firsts[sources.count];
    layout->columns = ARENA_NEW(arena, struct layout_column, layout->column_count, error);
    if (!layout->columns)
        return NULL;
    memset(layout->columns, 0xff, layout->column_count * sizeof *layout->columns); /* LAYOUT_NONE */
    for (size_t i = 0; i < sources.count; i++) {
        for (size_t j = 0; j < firsts[i + 1] - firsts[i]; j++) {
            struct layout_column *column = &layout->columns[firsts[i] + j];
            column->source = i;
            column->element = j;
            column->cut = column_of(firsts, layout->estimands->cuts[i], j);
        }
    }
    return firsts;
}

static struct layout_item *lay_statistic(struct builder *builder, const struct statistic *statistic,
                                         const size_t *firsts)
{
    struct layout_item *items =
        ARENA_NEW(builder->arena, struct layout_item, statistic->elements, builder->error);
    for (size_t element = 0; items && element < statistic->elements; element++) {
        struct layout_item *item = &items[element];
        for (size_t i = 0; i < 2; i++)
            item->columns[i] = column_of(firsts, statistic->sources[i], element);
        need_cut(builder, builder->layout->columns[item->columns[0]].cut);
        item->summand = lay_element[statistic->kind](builder, statistic, item->columns);
    }
    return builder->failed ? NULL : items;
}

/* Unweighted counts have no tails, and so their total is never summed. */
static bool add_histogram(struct builder *builder, const struct statistic *statistic,
                          const size_t *columns)
{
    struct layout *layout = builder->layout;
    layout->histograms = arena_grow(builder->arena, layout->histograms, layout->histogram_count,
                                    sizeof *layout->histograms, builder->error);
    if (!layout->histograms)
        return false;
    struct summand total = summand_of(layout, SUMMAND_HISTOGRAM, columns[0], columns[1]);
    total.plain = layout_may_be_plain(layout, columns[0]);
    total.histogram = layout->histogram_count++;
    if (total.weighted || statistic->has_weight)
        total.watch = layout->watch_count++;
    struct layout_histogram *histogram = &layout->histograms[total.histogram];
    *histogram = (struct layout_histogram){.has_weight = statistic->has_weight,
                                           .total = append(builder, total)};
    return !builder->failed && binning_plan(&histogram->binning, statistic->elements,
                                            statistic->edges, builder->arena, builder->error);
}

static bool lay_histograms(struct builder *builder)
{
    struct layout *layout = builder->layout;
    const struct estimands *estimands = layout->estimands;
    for (size_t i = 0; i < estimands->statistic_count; i++)
        if (estimands->statistics[i].kind == STATISTIC_HISTOGRAM &&
            !add_histogram(builder, &estimands->statistics[i], layout->items[i]->columns))
            return false;
    layout->first_bin = layout->summand_count;
    struct layout_histogram *histogram = layout->histograms;
    for (size_t i = 0; i < estimands->statistic_count; i++) {
        if (estimands->statistics[i].kind != STATISTIC_HISTOGRAM)
            continue;
        struct summand bin = layout->summands[histogram->total];
        bin.kind = SUMMAND_BIN;
        bin.watch = LAYOUT_NONE;
        histogram++->first_bin = layout->summand_count;
        for (size_t j = 0; j < estimands->statistics[i].elements; j++)
            layout->items[i][j].summand = append(builder, bin);
    }
    return !builder->failed;
}

/* Every task clears and merges every bin's cells, so they are as few as the batches allow. The
 * skewness of a sparse bin takes 32. */
static void size_bins(struct layout *layout)
{
    enum { BIN_CELLS_IN_ALL = 1 << 14, FEWEST_BIN_LANES = 32 };
    bool whole_chains = layout_has_chains(layout) && layout->lanes >= LAYOUT_FEWEST_CHAIN_BATCHES;
    layout->bin_rows = whole_chains ? 1 : layout->rows;
    layout->bin_lanes = layout->design.dependence == ESTIMATE_REPLICATES ? 1 : layout->lanes;
    size_t bins = layout->summand_count - layout->first_bin;
    while (layout->design.dependence == ESTIMATE_INDEPENDENT &&
           layout->bin_lanes > FEWEST_BIN_LANES && layout->bin_lanes * bins > BIN_CELLS_IN_ALL)
        layout->bin_lanes /= 2;
}

/* Wide layouts get fewer cells, so that a tally stays small. Replicates or chains beyond the
 * table's size share its rows or lanes. */
static void size_cells(struct layout *layout)
{
    enum { CELLS_IN_ALL = 1 << 19, FEWEST_CELLS = 16, STRETCHES = 8, CHAIN_CELLS = 128 };
    size_t cells = LAYOUT_MOST_CELLS;
    while (cells > FEWEST_CELLS && cells * layout->first_bin > CELLS_IN_ALL)
        cells /= 2;
    size_t sequences = whole_max(layout->design.sequences, 1);
    layout->rows = 1;
    layout->lanes = cells;
    if (layout->design.dependence == ESTIMATE_REPLICATES) {
        layout->rows = whole_min(sequences, cells);
        while (layout->rows * layout->lanes > cells)
            layout->lanes /= 2;
    } else if (layout_has_chains(layout)) {
        layout->lanes = whole_min(sequences, cells > CHAIN_CELLS ? cells / STRETCHES : 16);
        layout->rows = STRETCHES;
        while (layout->rows * layout->lanes < CHAIN_CELLS)
            layout->rows *= 2;
    }
}

bool layout_build(struct layout *layout, const struct estimands *estimands,
                  struct estimate_design design, struct arena *arena, struct error *error)
{
    enum { MOST_FINE_WATCHES = 1 << 14 };
    *layout = (struct layout){.estimands = estimands, .design = design, .unit = 1};
    struct builder builder = {layout, arena, error, false};
    const size_t *firsts = list_columns(layout, arena, error);
    layout->items =
        firsts ? ARENA_NEW(arena, struct layout_item *, estimands->statistic_count, error) : NULL;
    if (!layout->items)
        return false;
    if (layout_is_weighted(layout))
        add_moment(&builder, summand_of(layout, SUMMAND_ONE, 0, 0));
    for (size_t i = 0; i < estimands->statistic_count; i++) {
        layout->items[i] = lay_statistic(&builder, &estimands->statistics[i], firsts);
        if (!layout->items[i])
            return false;
    }
    if (!lay_histograms(&builder))
        return false;
    size_cells(layout);
    size_bins(layout);
    layout->fineness = layout->watch_count <= MOST_FINE_WATCHES ? 2 : 0;
    layout->grid_size = grid_size_for(layout->grid_count);
    return !builder.failed;
}
