/* Estimates the mean of the terms' excess (excess.h) over the cube, by both ways of search/rare.h.
 *
 * Most sound models pass at once, by one bound over the whole cube. The others get a rough round
 * within a budget, and only if that finds something, strict rounds, which alone may answer. Each of
 * those sets aside the elements that it has found, so that others may show. */

#include "formula/structure.h"
#include "law/node.h"
#include "model/excess.h"
#include "model/process/process.h"
#include "search/rare.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

enum {
    GROUP_WIDTH = 1024,   /* elements of terms that are sought together */
    MOST_WIDTH = 1 << 15, /* doubles for each point: a batch of bounds then takes about 100 MB */
    MOST_ROUNDS = 24,
    MOST_WIDE_BATCHES = 8,
    MOST_SERIES = 16, /* rows of processes: each costs some ten batches of whole paths */
    MOST_NAMED = 3,   /* variables in a message */
};

/* In arithmetic operations: the budget of a short run, which takes about half a millisecond. From
 * where that is a fiftieth of a run's work, it grows as the root of that work. */
#define LEAST_BUDGET 1.5e6
#define SHORT_RUN (50 * LEAST_BUDGET)

/* Tempering cannot be cut short. If its first draws would take so many budgets, the search tries
 * again without the slow quantiles, and then gives up. */
#define MOST_OVERRUN 8.0

/* In scores: about one draw in 1e10 lies beyond it. */
#define BULK_REACH 6.5

/* What one search has found of one term. */
struct finding {
    double *excess;  /* for each element */
    bool *suspected; /* some point lay beyond its range */
    double chance;   /* under q, of such a point */
    double heaviest; /* the largest part of an excess that one point gave */
    double *witness; /* that point */
};

/* How much of a round's findings is new. */
enum news { NO_NEWS, WIDER_ERRORS, NEW_DOUBTS };

/* The batch of points that gave the most, kept from one round for the next. */
struct lead {
    double worth;
    size_t n;
    double *z;
    double weights[RARE_BATCH];
};

struct search {
    struct excess_request *request;
    struct excess excess;
    size_t dimensions;
    struct formula_machine *machine;
    struct formula_bounder *bounder;
    struct finding *findings;
    struct lead *lead;
    enum news news;
    struct arena *arena;
    struct error *error;
};

static size_t width_of(const struct unseen_term *term)
{
    return shape_width(formula_shape(term->value));
}

/* An overflow in a far tail is no evidence: -log(1 - u) has one wherever u rounds to 1. */
static double evidence(double excess)
{
    return isfinite(excess) ? excess : 0;
}

static bool run_points(const struct search *self, size_t n, const double *z, struct error *error)
{
    struct tile tile = tile_quiet(n, &z);
    return formula_run(self->machine, tile, 0, self->request->count + 1, error);
}

static bool greatest_at(void *context, size_t n, const double *z, double *greatest,
                        struct error *error)
{
    const struct search *self = context;
    if (!run_points(self, n, z, error))
        return false;
    array_fill(n, 0, greatest);
    for (size_t t = 0; t < self->request->count; t++) {
        const double *values = formula_outputs(self->machine)[t];
        for (size_t j = 0; j < width_of(self->request->terms[t]); j++, values += n) {
            bool any = false;
            for (size_t i = 0; i < n; i++) {
                double value = evidence(values[i]);
                greatest[i] = value > greatest[i] ? value : greatest[i];
                any |= value > 0;
            }
            self->findings[t].suspected[j] |= any;
        }
    }
    return true;
}

static bool keep_lead(const struct search *self, struct weighted_points points, double worth)
{
    struct lead *lead = self->lead;
    if (self->request->strict || worth <= fmax(lead->worth, 1))
        return true;
    *lead =
        (struct lead){worth, points.n,
                      .z = arena_copy(self->request->unseen->arena, points.z,
                                      points.n * self->dimensions, sizeof(double), self->error)};
    memcpy(lead->weights, points.weights, points.n * sizeof(double));
    return lead->z != NULL;
}

/* Adds the points' weighted values to each element's excess. */
static bool add_points(const struct search *self, struct weighted_points points)
{
    if (!run_points(self, points.n, points.z, self->error))
        return false;
    const double *drawn_ratios = formula_outputs(self->machine)[self->request->count];
    double worth = 0;
    for (size_t t = 0; t < self->request->count; t++) {
        struct finding *finding = &self->findings[t];
        const double *values = formula_outputs(self->machine)[t];
        for (size_t at = 0; at < width_of(self->request->terms[t]) * points.n; at++) {
            size_t i = at % points.n;
            double part = evidence(values[at]) * points.weights[i];
            worth += part;
            finding->chance += part > 0 ? points.weights[i] * drawn_ratios[i] : 0;
            finding->excess[at / points.n] += part;
            finding->suspected[at / points.n] |= part > 0;
            if (part > finding->heaviest) {
                finding->heaviest = part;
                column_gather(points.n, self->dimensions, points.z, 1, &i, finding->witness);
            }
        }
    }
    return keep_lead(self, points, worth);
}

/* Answers */

static const char *name_value(const struct search *self, const char *before,
                              const struct cube_axes *axes, size_t axis, const double *values)
{
    struct arena *arena = self->request->unseen->arena;
    const struct model_variable *variable = axes->variable;
    const char *comma = *before ? ", " : "";
    if (law_is_program(variable->law))
        return arena_format(arena, self->error, "%s%s%s", before, comma,
                            process_name_place(variable->law, axis).text);
    size_t element = axis % shape_width(formula_shape(axes->value));
    const char *name = cube_name_element(axes, element, arena, self->error);
    return name ? arena_format(arena, self->error, "%s%s%s = %.4g", before, comma, name,
                               values[element])
                : NULL;
}

/* Names the values whose scores are farthest out. */
static const char *describe(const struct search *self, double *z)
{
    const struct cube *cube = &self->excess.cube;
    struct formula_list values = {0};
    for (size_t i = 0; i < cube->axes_count; i++)
        if (!formula_list_add(&values, cube->axes[i].value, self->arena, self->error))
            return NULL;
    const struct formula *scores = cube->scores;
    const struct formula_program *program =
        formula_compile((struct formula_list){1, &scores}, values, self->arena, self->error);
    struct formula_machine *machine =
        program ? formula_machine_new(program, 1, self->arena, self->error) : NULL;
    const double *given = z;
    struct tile tile = tile_quiet(1, &given);
    if (!machine || !formula_run(machine, tile, 0, values.count, self->error))
        return NULL;

    array_abs(self->dimensions, z, z);
    double least = array_greatest(self->dimensions, z) / 2 - 1;
    const char *text = "";
    for (size_t named = 0; text && named < MOST_NAMED; named++) {
        size_t score = 0;
        for (size_t j = 1; j < self->dimensions; j++)
            score = z[j] > z[score] ? j : score;
        size_t i = cube->axes_count - 1;
        while (cube->axes[i].first > score)
            i--;
        const struct model_variable *variable = cube->axes[i].variable;
        size_t axis = score - cube->axes[i].first;
        if (variable && z[score] >= least)
            text = name_value(self, text, &cube->axes[i], axis, formula_outputs(machine)[i]);
        /* A mixture has two scores for each element, and a loop has some for steps not taken. */
        size_t stride = variable && law_is_program(variable->law)
                            ? 1
                            : shape_width(formula_shape(cube->axes[i].value));
        size_t end = i + 1 < cube->axes_count ? cube->axes[i + 1].first : self->dimensions;
        for (score = cube->axes[i].first + axis % stride; score < end; score += stride)
            z[score] = -INFINITY;
    }
    return text;
}

/* Moves the findings into the terms. Only a strict search may answer: another says whether to. */
static bool report(struct search *self)
{
    for (size_t t = 0; t < self->request->count; t++) {
        struct unseen_term *term = self->request->terms[t];
        struct finding *finding = &self->findings[t];
        size_t width = width_of(term);
        double found = array_greatest(width, finding->excess);
        enum news own = found > UNSEEN_MOST_ERRORS ? NEW_DOUBTS
                        : found > 1                ? WIDER_ERRORS
                                                   : NO_NEWS;
        self->news = own > self->news ? own : self->news;
        if (own != NO_NEWS && self->request->strict) {
            if (found > array_greatest(width, term->excess) &&
                !(term->where = describe(self, finding->witness)))
                return false;
            term->chance = fmax(term->chance, finding->chance);
            for (size_t j = 0; j < width; j++)
                term->excess[j] = fmax(term->excess[j], finding->excess[j]);
        }
        array_fill(width, 0, finding->excess);
        finding->heaviest = finding->chance = 0;
    }
    return true;
}

static bool take(void *context, struct weighted_points points, struct error *error)
{
    (void)error;
    return add_points(context, points) && report(context);
}

/* One round */

static void bound(void *context, struct branch_boxes boxes, double *least, double *most)
{
    const struct search *self = context;
    struct formula_range range =
        formula_bound(self->bounder, boxes.n, &(struct formula_range){boxes.low, boxes.high});
    memcpy(least, range.low, boxes.n * sizeof *least);
    memcpy(most, range.high, boxes.n * sizeof *most);
}

/* With a bounder for one box, so that a model that passes pays for no more. */
static bool bound_whole_cube(struct search *self, double *most)
{
    size_t d = self->dimensions;
    double *ends = ARENA_NEW(self->arena, double, 2 * d, self->error);
    self->bounder = formula_bounder_new(self->excess.total, 1, self->arena, self->error);
    if (!ends || !self->bounder)
        return false;
    array_fill(d, -LAW_FARTHEST_SCORE, ends);
    array_fill(d, LAW_FARTHEST_SCORE, ends + d);
    double least;
    bound(self, (struct branch_boxes){1, ends, ends + d, NULL}, &least, most);
    return true;
}

static bool start_findings(struct search *self)
{
    self->machine = formula_machine_new(self->excess.points, RARE_BATCH, self->arena, self->error);
    for (size_t t = 0; self->machine && t < self->request->count; t++) {
        struct finding *finding = &self->findings[t];
        size_t width = width_of(self->request->terms[t]);
        finding->excess = ARENA_NEW(self->arena, double, width + self->dimensions, self->error);
        if (!finding->excess)
            return false;
        finding->witness = finding->excess + width;
    }
    return self->machine != NULL;
}

/* The first strict round begins with the points that led to it. */
static bool follow_lead(struct search *self)
{
    struct weighted_points points = {self->lead->n, self->lead->z, self->lead->weights};
    self->lead->n = 0;
    return points.n == 0 || take(self, points, self->error);
}

/* Far tails make bounds loose, and tempering finds what they hold. But an integral may have a lone
 * peak out there. */
static bool search_boxes(struct search *self, const struct rare_function *function, double budget,
                         double work)
{
    double steps = rare_slicings(budget, work);
    if (2 * steps < (double)self->dimensions) /* far too few for one pass over the axes */
        return true;
    self->bounder =
        formula_bounder_new(self->excess.total, BRANCH_SLICES, self->arena, self->error);
    double reach = self->request->terms[0]->is_integral ? LAW_FARTHEST_SCORE : BULK_REACH;
    return self->bounder && rare_by_boxes(function, reach, (size_t)steps, self->error);
}

static size_t list_series(const struct cube *cube, struct rare_series *series)
{
    size_t count = 0;
    for (const struct cube_axes *axes = cube->axes; axes < cube->axes + cube->axes_count; axes++)
        if (axes->variable && law_is_program(axes->variable->law))
            count += process_list_series(axes->variable->law, axes->first, MOST_SERIES - count,
                                         series + count);
    return count;
}

/* Wide draws get a sixteenth of the budget. The ceiling lets a region count that is a thousand
 * times rarer than one draw of the run. */
static bool search_tails(struct search *self, const struct rare_function *function, double budget,
                         double work)
{
    double draws = (double)self->request->unseen->draws;
    const struct cube *cube = &self->excess.cube;
    bool as_drawn = !cube->log_drawn_ratio && self->request->source->draws;
    struct rare_series series[MOST_SERIES];
    struct rare_tempering settings = {
        .wide_batches = (size_t)fmin(1 + budget / (32 * RARE_BATCH * work), MOST_WIDE_BATCHES),
        .ceiling = 1e3 * draws,
        .most_chance = as_drawn ? UNSEEN_MISSED_DRAWS / draws : 1,
        .series_count = list_series(cube, series),
        .series = series,
    };
    return rare_by_tempering(function, settings, self->error);
}

/* `share` scales the budget. */
static bool run_round(struct search *self, double share)
{
    if (!excess_build(&self->excess, self->request, self->arena, self->error))
        return false;
    self->dimensions = self->excess.cube.dimensions;
    if (self->dimensions == 0 || formula_program_width(self->excess.total) > MOST_WIDTH)
        return true;
    double most = 0;
    if (!bound_whole_cube(self, &most))
        return false;
    if (most < 1)
        return true;

    double work = formula_program_work(self->excess.total);
    const struct draws *draws = self->request->source->draws;
    double run = (double)self->request->unseen->draws *
                 (draws && draws->program ? formula_program_work(draws->program) : work);
    double budget = share * LEAST_BUDGET * sqrt(fmax(run / SHORT_RUN, 1));
    if (2 * RARE_BATCH * work > MOST_OVERRUN * budget && !self->request->strict) {
        bool was_frugal = self->request->frugal;
        self->request->frugal = true;
        return was_frugal || run_round(self, share);
    }
    struct rare_function function = {
        .dimensions = self->dimensions,
        .context = self,
        .evaluate = greatest_at,
        .bound = bound,
        .take = take,
        .negligible = 1, /* error */
        .stream = rng_stream_single(rng_defaults(), 0, self->arena, self->error),
        .arena = self->arena,
    };
    return function.stream && start_findings(self) && follow_lead(self) &&
           search_boxes(self, &function, budget, work) &&
           ((self->news == NEW_DOUBTS && !self->request->strict) ||
            search_tails(self, &function, budget, work));
}

/* Past the last round, whatever has ever shown an excess is doubted with the rest. */
static void doubt_the_suspected(const struct excess_request *request,
                                const struct finding *findings)
{
    const char *where = NULL;
    for (size_t t = 0; t < request->count && !where; t++)
        where = request->terms[t]->where;
    for (size_t t = 0; t < request->count; t++) {
        struct unseen_term *term = request->terms[t];
        for (size_t j = 0; j < width_of(term); j++)
            if (findings[t].suspected[j]) {
                term->excess[j] = INFINITY;
                term->where = term->where ? term->where : where;
            }
    }
}

/* A model that needs strict rounds is in doubt, so they have more to spend. */
static bool seek_in_group(struct excess_request request, double share, struct error *error)
{
    struct arena *lasting = request.unseen->arena;
    struct finding *findings = ARENA_NEW(lasting, struct finding, request.count, error);
    for (size_t t = 0; findings && t < request.count; t++)
        if (!(findings[t].suspected = ARENA_NEW(lasting, bool, width_of(request.terms[t]), error)))
            return false;
    struct lead lead = {0};
    for (size_t round = 0; findings && round < MOST_ROUNDS; round++) {
        struct arena arena = {0};
        struct search search = {&request, .findings = findings, .lead = &lead, .arena = &arena,
                                .error = error};
        request.strict = round > 0;
        bool ran = run_round(&search, request.strict ? 4 : share);
        arena_free(&arena);
        if (!ran || search.news == NO_NEWS || (request.strict && search.news == WIDER_ERRORS))
            return ran;
    }
    if (findings)
        doubt_the_suspected(&request, findings);
    return findings != NULL;
}

/* How many of the terms, from the first, are sought together. */
static size_t group_size(size_t count, struct unseen_term *const *terms)
{
    size_t size = 1;
    for (size_t width = width_of(terms[0]); size < count && !terms[0]->is_integral; size++) {
        width += width_of(terms[size]);
        if (terms[size]->is_integral || width > GROUP_WIDTH)
            break;
    }
    return size;
}

bool unseen_seek(const struct cube_source *source, const struct unseen_request *request,
                 struct error *error)
{
    /* Integrals go last. A user's function is not called beyond what the run needs. */
    struct unseen_term **terms =
        ARENA_NEW(request->arena, struct unseen_term *, request->count, error);
    size_t count = 0;
    for (int integrals = 0; terms && integrals < 2; integrals++) {
        for (size_t i = 0; i < request->count; i++) {
            struct unseen_term *term = &request->terms[i];
            if (term->is_integral == integrals && !formula_values(term->value) &&
                !formula_is_opaque(term->value))
                terms[count++] = term;
        }
    }
    size_t groups = 0;
    for (size_t first = 0; first < count; groups++)
        first += group_size(count - first, terms + first);
    for (size_t first = 0; first < count;) {
        struct excess_request group = {source, request, group_size(count - first, terms + first),
                                       terms + first, .strict = false};
        if (!seek_in_group(group, 1 / sqrt((double)groups), error))
            return false;
        first += group.count;
    }
    return terms != NULL;
}
