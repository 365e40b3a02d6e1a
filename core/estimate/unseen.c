/* Describes the terms of the statistics that have been read to the search for unseen mass, and
 * turns their excess into wider errors or reasons. */
#include "estimate/estimator.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>

/* Errors are calibrated for tails that simply go on, so a term counts as unseen only this many
 * times as far out as any that was drawn. Under Sobol points that tail is most of the error. */
#define TAIL_MARGIN 2.0

/* Draws that are expected in a region that counts as out of reach. A search may put its chance a
 * hundred times too low. */
#define OUT_OF_REACH 0.01

/* In errors: the most that joins the error, for a region that the run might well have reached. Such
 * a region is measured closely, and is often just the tail of a short run. */
#define MOST_NEAR_ERRORS 16.0

/* Shares of a mean below which an excess is rounding. An integral's terms hold exp(log density),
 * and often a table's. */
#define MEAN_ROUNDING 1e-13
#define INTEGRAL_ROUNDING 1e-9

/* Among a thousand sparse bins, some have only small terms by luck. So what has been seen in a bin
 * is judged from this many terms around it. */
#define TERMS_AROUND_A_BIN 1000.0

/* In centred units: the error of terms that were all 0. */
#define LEAST_ERROR 1e-100

/* What is known of each element of a statistic. */
struct unseen_note {
    double error; /* 0 unless it was read; inf if it is in doubt */
    double draws; /* as many independent ones as it rests on; 0 unless it was read */
    double excess;
    const char *reason;
};

bool estimator_start_notes(struct estimator *estimator, const struct unseen_search *search,
                           struct error *error)
{
    estimator->search = search;
    const struct estimands *estimands = estimator->layout->estimands;
    struct unseen_note **notes =
        ARENA_NEW(&estimator->arena, struct unseen_note *, estimands->statistic_count, error);
    for (size_t i = 0; notes && i < estimands->statistic_count; i++) {
        const struct statistic *statistic = &estimands->statistics[i];
        notes[i] = ARENA_NEW(&estimator->arena, struct unseen_note,
                             statistic->elements * statistic->outputs, error);
        if (!notes[i])
            return false;
    }
    estimator->notes = notes;
    return notes != NULL;
}

void estimator_heed_unseen(const struct estimator *estimator, size_t statistic, size_t index,
                           struct linearised *linear)
{
    struct unseen_note *note = &estimator->notes[statistic][index];
    struct result_estimate *estimate = &linear->estimate;
    note->error = estimate->reason ? INFINITY : estimate->error;
    double draws = (double)estimator->sums->draws;
    note->draws = fmin(draws, estimate->ess * (draws / estimator->batches.total_draws));
    if (note->reason) {
        estimate_doubt(estimate, note->reason);
        linear->awaits_unseen = true;
    } else if (note->excess > 1) {
        double unseen = note->excess * estimate->error;
        linear->missed = unseen;
        linear->slack = math_hypot(linear->slack, unseen);
        estimate->error = math_hypot(estimate->error, unseen);
        estimate->interval[0] -= 2 * unseen;
        estimate->interval[1] += 2 * unseen;
    }
    estimate_finish(estimate, linear->bounds);
}

/* One sum of a statistic: the same kind of summand in each element. */
struct sum {
    size_t statistic;
    size_t output;
    int side; /* whose square it is, in a correlation; otherwise -1 */
};

struct terms {
    struct estimator *estimator;
    struct unseen_request request;
    struct sum *sums; /* for each term */
    double most_draws;
    struct error *error;
};

static const struct statistic *statistic_of(const struct terms *self, struct sum sum)
{
    return &self->estimator->layout->estimands->statistics[sum.statistic];
}

static size_t summand_of(const struct terms *self, struct sum sum, size_t element)
{
    const struct layout *layout = self->estimator->layout;
    const struct layout_item *item = &layout->items[sum.statistic][element];
    return sum.side < 0 ? layout_output(layout, item, sum.output)
                        : layout->columns[item->columns[sum.side]].square;
}

static struct unseen_note *note_of(const struct terms *self, struct sum sum, size_t element)
{
    size_t index = element * statistic_of(self, sum)->outputs + sum.output;
    return &self->estimator->notes[sum.statistic][index];
}

/* The statistic's own error may allow for more than its batches show. In centred units. */
static double reported_error(const struct terms *self, struct sum sum, size_t element,
                             const struct summand *summand, double mean)
{
    const struct frame *frame = self->estimator->frame;
    double error = note_of(self, sum, element)->error * frame->centrings[summand->columns[0]].scale;
    double per_weight = summand->plain ? math_exp(-frame->log_shift) : 1;
    switch (statistic_of(self, sum)->kind) {
    case STATISTIC_MEAN:
    case STATISTIC_UNWEIGHTED_MEAN:
        return error * per_weight;
    case STATISTIC_INDEX:
        return error * estimator_index_divisor(self->estimator,
                                               self->estimator->layout->items[sum.statistic]);
    case STATISTIC_HISTOGRAM:
        return note_of(self, sum, element)->error * per_weight;
    case STATISTIC_SHORTFALL:
        return error * per_weight * (1 - summand->level);
    case STATISTIC_COVARIANCE:
        return error * frame->centrings[summand->columns[1]].scale;
    case STATISTIC_SD:
        return error * (error + 2 * sqrt(mean));
    default:
        return 0;
    }
}

/* In centred units: the range that a summand's error accounts for, that error, and what has been
 * taken from each term before it is weighted. */
struct account {
    struct range range;
    double error;
    double shift;
    double mean; /* less the shift */
};

static struct account account_for(const struct terms *self, struct sum sum, size_t element)
{
    const struct estimator *estimator = self->estimator;
    const struct batches *batches = &estimator->batches;
    size_t number = summand_of(self, sum, element);
    const struct summand *summand = &estimator->layout->summands[number];
    bool ratio = summand_is_ratio(summand);
    estimator_enter(self->estimator, summand->columns[0]);
    double deviations[LAYOUT_MOST_CELLS];
    double mean =
        batches_ratio(batches, number, ratio ? batches->weights : batches->draws, deviations);
    struct account account = {
        .range = summand->kind == SUMMAND_BIN
                     ? estimator_terms_near(estimator, number, TERMS_AROUND_A_BIN)
                     : estimator->sums->ranges[number],
        .error = fmax(sqrt(array_dot(batches->count, deviations, deviations)),
                      reported_error(self, sum, element, summand, mean)),
    };

    struct centring centring = estimator->frame->centrings[summand->columns[0]];
    double rounding = summand->weighted || summand->kind != SUMMAND_CENTRED ? 0
                      : statistic_of(self, sum)->kind == STATISTIC_MEAN     ? MEAN_ROUNDING
                                                                            : INTEGRAL_ROUNDING;
    account.error = fmax(account.error, rounding * fabs(centring.centre * centring.scale));
    account.error = fmax(account.error, fmax(INTEGRAL_ROUNDING * fabs(mean), LEAST_ERROR));
    if (ratio) {
        double heaviest = estimator_heaviest(estimator);
        account.error *= batches->total_weight / (double)estimator->sums->draws;
        account.range.low -= fmax(mean, 0) * heaviest;
        account.range.high -= fmin(mean, 0) * heaviest;
        account.shift = mean;
    }
    double middle = mean - account.shift;
    account.mean = middle;
    double harmless = account.error * note_of(self, sum, element)->draws / UNSEEN_MISSED_DRAWS;
    account.range.low = middle - fmax(TAIL_MARGIN * (middle - account.range.low), harmless);
    account.range.high = middle + fmax(TAIL_MARGIN * (account.range.high - middle), harmless);
    return account;
}

/* A constant for each element of the statistic, for the term's formula. */
enum { CENTRE_0, CENTRE_1, SCALE_0, SCALE_1, SHIFT, PROBE_LOW, PROBE_HIGH, CONSTANTS };

/* Whether a term is a deviation, or else its centre is left in. */
static bool is_shifted(const struct summand *summand)
{
    return summand->weighted || summand->cut != LAYOUT_NONE;
}

/* A term of one column stays in the column's own units, since an integral's may not be centred. */
static void fill_element(const struct terms *self, struct sum sum, size_t element,
                         struct unseen_term *term, double *constants)
{
    const struct frame *frame = self->estimator->frame;
    const struct summand *summand =
        &self->estimator->layout->summands[summand_of(self, sum, element)];
    size_t stride = statistic_of(self, sum)->elements;
    const struct unseen_note *note = note_of(self, sum, element);
    term->error[element] = INFINITY;
    if (note->draws == 0 || !isfinite(note->error))
        return;

    struct account account = account_for(self, sum, element);
    bool linear = summand->kind == SUMMAND_CENTRED || summand->kind == SUMMAND_UNCENTRED;
    double unit = linear ? 1 / frame->centrings[summand->columns[0]].scale : 1;
    double centre =
        summand->kind == SUMMAND_CENTRED ? frame->centrings[summand->columns[0]].centre : 0;
    term->low[element] = account.range.low * unit + (is_shifted(summand) ? 0 : centre);
    term->high[element] = account.range.high * unit + (is_shifted(summand) ? 0 : centre);
    term->mean[element] = account.mean * unit + (is_shifted(summand) ? 0 : centre);
    term->error[element] = account.error * unit;

    constants += element;
    constants[SHIFT * stride] = is_shifted(summand) ? account.shift * unit + centre : 0;
    for (size_t i = 0; i < 2; i++) {
        constants[(CENTRE_0 + i) * stride] = frame->centrings[summand->columns[i]].centre;
        constants[(SCALE_0 + i) * stride] = frame->centrings[summand->columns[i]].scale;
    }
    if (summand->kind == SUMMAND_BIN) {
        const double *edges = statistic_of(self, sum)->edges + element;
        constants[PROBE_LOW * stride] = edges[0];
        constants[PROBE_HIGH * stride] = nextafter(edges[1], -INFINITY);
    } else if (summand->kind == SUMMAND_EXCESS) {
        constants[CENTRE_0 * stride] = frame_threshold(frame, summand);
    } else if (summand_is_probe(summand)) {
        constants[PROBE_LOW * stride] = frame->probes[summand->probe].low;
        constants[PROBE_HIGH * stride] = frame->probes[summand->probe].high;
    }
}

static const struct formula *bare_term(const struct terms *self, const struct summand *summand,
                                       const struct formula *const *f,
                                       const struct formula *const *constants)
{
    struct formula_graph *graph = self->request.graph;
    struct error *error = self->error;
    if (summand->kind == SUMMAND_BIN || summand_is_probe(summand))
        return formula_binary(
            graph, formula_binary(graph, f[0], ">=", constants[PROBE_LOW], error), "and",
            formula_binary(graph, f[0], "<=", constants[PROBE_HIGH], error), error);
    if (summand->kind != SUMMAND_PRODUCT && summand->kind != SUMMAND_EXCESS)
        return f[0];
    const struct formula *centred[2];
    for (size_t i = 0; i < 2; i++)
        centred[i] =
            formula_binary(graph, formula_binary(graph, f[i], "-", constants[CENTRE_0 + i], error),
                           "*", constants[SCALE_0 + i], error);
    if (summand->kind == SUMMAND_EXCESS)
        return formula_binary(graph, centred[0], "max", formula_number(graph, 0, error), error);
    if (summand->columns[0] != summand->columns[1])
        return formula_binary(graph, centred[0], "*", centred[1], error);
    return formula_binary(graph, centred[0], "^", formula_number(graph, summand->power, error),
                          error);
}

/* The formula of the summand, less its shift. */
static const struct formula *term_value(const struct terms *self, struct sum sum,
                                        const struct summand *summand, const double *values)
{
    const struct statistic *statistic = statistic_of(self, sum);
    const struct estimands *estimands = self->estimator->layout->estimands;
    const struct formula *const *sources = estimands->sources.items;
    const struct formula *f[2];
    for (size_t i = 0; i < 2; i++)
        f[i] = sources[statistic->sources[sum.side < 0 ? i : (size_t)sum.side]];
    struct shape shape = formula_shape(sources[statistic->sources[0]]);
    shape = shape.rank > 0 ? shape : formula_shape(sources[statistic->sources[1]]);
    shape = statistic->edges ? shape_vector(statistic->elements) : shape;

    struct formula_graph *graph = self->request.graph;
    struct error *error = self->error;
    const struct formula *constants[CONSTANTS];
    for (size_t i = 0; i < CONSTANTS; i++)
        constants[i] = formula_constant(graph, shape, values + i * statistic->elements, error);
    const struct formula *value = bare_term(self, summand, f, constants);
    if (statistic->has_weight)
        value = formula_if(graph, value, f[1], formula_number(graph, 0, error), error);
    if (is_shifted(summand))
        value = formula_binary(graph, value, "-", constants[SHIFT], error);
    size_t cut = estimands->cuts[statistic->sources[0]];
    return cut == SOURCE_NONE
               ? value
               : formula_if(graph, sources[cut], value, formula_number(graph, 0, error), error);
}

static bool add_term(struct terms *self, struct sum sum)
{
    struct arena *arena = self->request.arena;
    const struct statistic *statistic = statistic_of(self, sum);
    size_t elements = statistic->elements;
    double *room = ARENA_NEW(arena, double, (5 + CONSTANTS) * elements, self->error);
    if (!room)
        return false;
    struct unseen_term term = {.is_integral = statistic->kind == STATISTIC_UNWEIGHTED_MEAN,
                               .low = room,
                               .high = room + elements,
                               .error = room + 2 * elements,
                               .excess = room + 3 * elements,
                               .mean = room + 4 * elements};
    for (size_t element = 0; element < elements; element++)
        fill_element(self, sum, element, &term, room + 5 * elements);
    if (array_least(elements, term.error) == INFINITY)
        return true;

    const struct summand *first = &self->estimator->layout->summands[summand_of(self, sum, 0)];
    term.value = term_value(self, sum, first, room + 5 * elements);
    size_t count = self->request.count++;
    self->request.terms = arena_grow(arena, self->request.terms, count, sizeof term, self->error);
    self->sums = arena_grow(arena, self->sums, count, sizeof sum, self->error);
    if (!term.value || !self->request.terms || !self->sums)
        return false;
    self->request.terms[count] = term;
    self->sums[count] = sum;
    return true;
}

/* With no weights, a term of a probability, a bin or a quantile is 0 or 1, which its error allows
 * for. Only chains can miss such terms, by being stuck. */
static bool add_terms(struct terms *self, size_t number, bool of_counts)
{
    const struct layout *layout = self->estimator->layout;
    const struct statistic *statistic = &layout->estimands->statistics[number];
    bool counts =
        statistic->kind >= STATISTIC_QUANTILE || statistic_counts(layout->estimands, statistic);
    if ((counts && !layout_is_weighted(layout)) != of_counts)
        return true;
    for (size_t output = 0; output < statistic->outputs; output++)
        if (!add_term(self, (struct sum){number, output, -1}))
            return false;
    for (int side = 0; statistic->kind == STATISTIC_CORRELATION && side < 2; side++)
        if (!add_term(self, (struct sum){number, 0, side}))
            return false;
    return true;
}

/* The adaptive method would refuse sensitivity indices. */
static const char *mend_for(const struct layout *layout)
{
    if (layout->design.aimed || layout->estimands->has_indices)
        return "raise samples";
    return layout_is_weighted(layout) ? "use 'method: adaptive', or widen the proposal"
                                      : "use 'method: adaptive', or raise samples";
}

static bool note_excess(const struct terms *self, size_t number, struct arena *arena, bool *found)
{
    const struct unseen_term *term = &self->request.terms[number];
    struct sum sum = self->sums[number];
    if (!term->where && !term->reason)
        return true;
    bool near = term->chance * (double)self->request.draws > OUT_OF_REACH;
    double most = near ? MOST_NEAR_ERRORS : UNSEEN_MOST_ERRORS;
    if (array_greatest(statistic_of(self, sum)->elements, term->excess) > most &&
        term->chance * self->most_draws < OUT_OF_REACH)
        return true;
    const char *reason = term->reason ? arena_format(arena, self->error, "%s", term->reason)
                                      : arena_format(arena, self->error, REASON_UNSEEN, term->where,
                                                     mend_for(self->estimator->layout));
    for (size_t element = 0; element < statistic_of(self, sum)->elements; element++) {
        struct unseen_note *note = note_of(self, sum, element);
        note->excess = fmax(note->excess, term->excess[element]);
        if (term->excess[element] > (note->error > 0 ? most : 1))
            note->reason = reason;
    }
    *found = true;
    return reason != NULL;
}

bool estimator_seek_unseen(struct estimator *estimator, const struct unseen_search *search,
                           bool *found, struct arena *reasons, struct error *error)
{
    struct arena arena = {0};
    struct terms self = {.estimator = estimator,
                         .request = {.graph = formula_graph_new(&arena, error),
                                     .arena = &arena,
                                     .draws = estimator->sums->draws,
                                     .log_shift = estimator->frame->log_shift},
                         .most_draws = search->most_draws,
                         .error = error};
    bool going = self.request.graph != NULL;
    size_t statistics = estimator->layout->estimands->statistic_count;
    for (size_t i = 0; going && i < statistics; i++)
        going = add_terms(&self, i, false);
    size_t tailed = self.request.count;
    for (size_t i = 0; going && layout_has_chains(estimator->layout) && i < statistics; i++)
        going = add_terms(&self, i, true);
    size_t count = self.request.count;
    self.request.count = tailed;
    self.request.counts = count - tailed;
    going = going && (count == 0 || search->seek(search->context, &self.request, error));
    *found = false;
    for (size_t i = 0; going && i < count; i++)
        going = note_excess(&self, i, reasons, found);
    arena_free(&arena);
    return going;
}
