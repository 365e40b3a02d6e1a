/* compound(n, law): the sum of n independent draws of a law, where n is a law or a formula.
 *
 * The terms of all the sums in a tile are drawn as one sequence, in full blocks, and each sum takes
 * its own run of them. So no term is drawn in vain, however the counts differ. */
#include "law/builtin.h"

#include "base/number.h"
#include "base/whole.h"
#include "law/subset.h"
#include "simd/array.h"

#include <math.h>
#include <strings.h>

/* More would keep a tile busy for minutes. */
enum { MOST_TERMS = 10000000 };

/* A block of terms and their arguments holds about this many values at the most. */
enum { MOST_BLOCK_VALUES = 1 << 16 };

/* A shorter run is added quicker than array_sum is called. */
enum { LEAST_LONG_RUN = 12 };

/* Its arguments are the terms' law's, and then the count's. */
struct compound {
    struct law law;
    const struct law *term;
    const struct law *count; /* NULL if it is a formula, which is then `given` */
    struct argument given;
};

struct compound_work {
    struct law_work work;
    struct law_work *count;
    struct law_work *whole_term; /* for the support */
    struct law_work *term;       /* of the one law of all the elements, if there is one */
    size_t block;                /* the most terms in one call */
    struct law_subset owners;    /* the draw that each term of a block belongs to */
    double *terms;
    double *counts, *most_counts;
};

static size_t block_size(const struct law *term)
{
    size_t values = shape_width(term->shape) + formula_list_width(term->arguments);
    return whole_min(TILE_DRAWS, whole_max(MOST_BLOCK_VALUES / values, 1));
}

static struct law_work *start(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error)
{
    const struct compound *self = (const struct compound *)law;
    const struct law *term = self->term->element ? self->term->element : self->term;
    size_t room = capacity * shape_width(law->shape);
    struct compound_work *work = ARENA_NEW(arena, struct compound_work, 1, error);
    if (!work || (self->count && !(work->count = law_start(self->count, capacity, arena, error))))
        return NULL;
    work->work.law = law;
    work->block = block_size(term);
    work->whole_term = law_start(self->term, capacity, arena, error);
    work->term = law_start(term, work->block, arena, error);
    work->terms = ARENA_NEW(arena, double, (work->block * shape_width(term->shape)), error);
    work->counts = ARENA_NEW(arena, double, room, error);
    work->most_counts = ARENA_NEW(arena, double, room, error);
    bool started = work->whole_term && work->term && work->terms && work->counts &&
                   work->most_counts &&
                   law_subset_start(&work->owners, term->arguments, work->block, arena, error);
    return started ? &work->work : NULL;
}

static bool check_counts(const struct law *law, enum error_kind kind, size_t n,
                         const double *counts, struct error *error)
{
    for (size_t i = 0; i < n; i++) {
        double count = counts[i];
        if (count >= 0 && count <= MOST_TERMS && count == (double)(int)count)
            continue;
        error_set(error, kind, law->where,
                  "compound: n is %s, but must be a whole number from 0 to the limit of %d%s",
                  number_format(count).text, MOST_TERMS,
                  count > MOST_TERMS
                      ? "; sum the many small terms as one normal or gamma law, or truncate n"
                      : "");
        return false;
    }
    return true;
}

static bool draw_counts(struct compound_work *work, struct tile tile, struct rng_stream *stream,
                        struct error *error)
{
    const struct compound *self = (const struct compound *)work->work.law;
    size_t width = shape_width(self->law.shape);
    if (!self->count)
        array_spread(tile.n, width, tile_column(tile, self->given), work->counts);
    else if (!self->count->slots.draw(work->count, tile_from(tile, self->term->arguments.count),
                                      stream, work->counts, error))
        return false;
    return check_counts(&self->law, ERROR_RUN, tile.n * width, work->counts, error);
}

static double sum_run(size_t n, const double *terms)
{
    if (n >= LEAST_LONG_RUN)
        return array_sum(n, terms);
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += terms[i];
    return sum;
}

/* A place in the sequence of terms: so many into the run of one sum. */
struct cursor {
    size_t sum, taken;
};

/* Passes at most `room` terms of the next run that has any, and returns how many. */
static size_t advance(struct cursor *cursor, const double *lengths, size_t room)
{
    for (; cursor->taken == (size_t)(int)lengths[cursor->sum]; cursor->sum++)
        cursor->taken = 0;
    size_t run = whole_min((size_t)(int)lengths[cursor->sum] - cursor->taken, room);
    cursor->taken += run;
    return run;
}

/* The n terms from the cursor on, each with the arguments of the draw that it belongs to. */
static bool draw_terms(struct compound_work *work, struct tile tile, struct cursor cursor,
                       const double *lengths, size_t n, struct rng_stream *stream,
                       struct error *error)
{
    struct law_subset *owners = &work->owners;
    for (owners->n = 0; owners->arguments.count > 0 && owners->n < n;) {
        size_t run = advance(&cursor, lengths, n - owners->n);
        for (size_t draw = cursor.sum % tile.n; run > 0; run--)
            owners->draws[owners->n++] = draw;
    }
    for (size_t k = 0; k < owners->arguments.count; k++)
        law_subset_gather(owners, tile.n, shape_width(formula_shape(owners->arguments.items[k])),
                          tile.arguments[k], owners->gathered[k]);
    return work->term->law->slots.draw(work->term,
                                       tile_of(n, (const double *const *)owners->gathered), stream,
                                       work->terms, error);
}

/* Elements with laws of their own are drawn together, as often as the greatest count needs. */
static const double *run_lengths(struct compound_work *work, size_t sums, size_t columns)
{
    if (columns == 1)
        return work->counts;
    array_fill(sums, 0, work->most_counts);
    for (size_t j = 0; j < columns; j++)
        for (size_t i = 0; i < sums; i++)
            work->most_counts[i] = fmax(work->most_counts[i], work->counts[j * sums + i]);
    return work->most_counts;
}

static bool draw(struct law_work *common, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    struct compound_work *work = (struct compound_work *)common;
    size_t values = tile.n * shape_width(common->law->shape);
    size_t columns = shape_width(work->term->law->shape);
    size_t sums = values / columns;
    tile.quiet = false;
    if (!draw_counts(work, tile, stream, error))
        return false;
    const double *lengths = run_lengths(work, sums, columns);
    array_fill(values, 0, x);
    struct cursor cursor = {0};
    for (size_t left = (size_t)array_sum(sums, lengths), n; left > 0; left -= n) {
        n = whole_min(left, work->block);
        if (!draw_terms(work, tile, cursor, lengths, n, stream, error))
            return false;
        for (size_t used = 0, run; used < n; used += run) {
            run = advance(&cursor, lengths, n - used);
            size_t before = cursor.taken - run;
            for (size_t j = 0, at = cursor.sum; j < columns; j++, at += sums) {
                size_t wanted = whole_max((size_t)(int)work->counts[at], before) - before;
                x[at] += sum_run(whole_min(run, wanted), work->terms + j * n + used);
            }
        }
    }
    if (array_find_nan(values, x) < values)
        return error_run(error, common->law->where,
                         "compound: terms of %s overflow in both directions; truncate that law",
                         work->term->law->name);
    return !law_is_discrete(common->law) || law_check_counts(common->law, false, values, x, error);
}

static double times(double count, double term)
{
    return count <= 0 || term == 0 ? 0 : count * term;
}

static bool support(struct law_work *common, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    struct compound_work *work = (struct compound_work *)common;
    const struct compound *self = (const struct compound *)common->law;
    size_t width = shape_width(self->law.shape);
    const double *least = work->counts;
    const double *most = self->count ? work->most_counts : least;
    if (!self->count)
        array_spread(tile.n, width, tile_column(tile, self->given), work->counts);
    else if (!self->count->slots.support(work->count, tile_from(tile, self->term->arguments.count),
                                         work->counts, work->most_counts, error))
        return false;
    if (!self->term->slots.support(work->whole_term, tile, lower, upper, error))
        return false;
    for (size_t i = 0; i < tile.n * width; i++) {
        lower[i] = times(lower[i] < 0 ? most[i] : least[i], lower[i]);
        upper[i] = times(upper[i] > 0 ? most[i] : least[i], upper[i]);
    }
    return true;
}

/* -- Building ---------------------------------------------------------------------------------- */

static bool read_call(const struct syntax *call, const struct syntax **parts, struct error *error)
{
    for (size_t i = 0; call->count == 2 && i < 2; i++) {
        const char *label = call->children[i].label;
        if (!label || strcasecmp(label, "n") == 0 || strcasecmp(label, "law") == 0)
            parts[label ? strcasecmp(label, "law") == 0 : i] = &call->children[i];
    }
    if (parts[0] && parts[1])
        return true;
    error_input(error, call->where,
                "compound takes a count n and a law, as in compound(poisson(3), lognormal(0, 1))");
    return false;
}

/* Nothing but draws is asked of either law. */
static const struct law *build_part(const struct law_request *whole, size_t size,
                                    const struct syntax *call, struct error *error)
{
    struct law_request request = {whole->scope, whole->variable, size, whole->arena,
                                  .for_data = false};
    const struct law *law = law_build(&request, call, error);
    if (law && !law->elementwise) {
        error_input(error, call->where, "compound takes scalar laws, and this %s is a joint law",
                    law->name);
        return NULL;
    }
    return law ? law_for_drawing(law, whole->arena, error) : NULL;
}

/* A scalar law beside a vector is built again, at the vector's size. */
static bool build_parts(struct compound *self, const struct law_request *request,
                        const struct syntax *const *parts, const struct formula **given,
                        struct error *error)
{
    size_t size = request->size;
    bool is_law = false;
    if (!law_is_call(request->scope->plugins, parts[0], &is_law, error))
        return false;
    if (is_law ? !(self->count = build_part(request, size, parts[0], error))
               : !(*given = formula_lower(request->scope, parts[0], error)))
        return false;
    struct shape shape = is_law ? self->count->shape : formula_shape(*given);
    if (!law_agree_on_size(&size, shape, parts[0]->where, "n", error) ||
        !(self->term = build_part(request, size, parts[1], error)))
        return false;
    if (!is_law)
        return true;
    if (self->count->slots.log_density && !law_is_discrete(self->count))
        return error_input(error, parts[0]->where,
                           "compound: n must be a whole number, and this %s is continuous; the "
                           "count comes first, as in compound(poisson(3), lognormal(0, 1))",
                           self->count->name);
    if (self->term->shape.rank > shape.rank)
        self->count = build_part(request, self->term->shape.rows, parts[0], error);
    return self->count != NULL;
}

struct law *compound_build(const struct law_request *request, const struct law_builtin *builtin,
                           const struct syntax *call, struct error *error)
{
    (void)builtin;
    struct arena *arena = request->arena;
    struct compound *self = ARENA_NEW(arena, struct compound, 1, error);
    const struct syntax *parts[2] = {NULL};
    const struct formula *given = NULL;
    if (!self || !read_call(call, parts, error) ||
        !build_parts(self, request, parts, &given, error))
        return NULL;
    struct law *law = &self->law;
    *law = law_blank(request, call, self->term->shape);
    law->slots = (struct law_slots){.start = start, .draw = draw, .support = support};
    law->constraint = self->term->constraint;
    law->elementwise = law->normalised = true;
    if (!law_add_part(law, self->term, arena, error) ||
        !(given ? law_add_argument(law, given, &self->given, arena, error)
                : law_add_part(law, self->count, arena, error)))
        return NULL;
    law->support_varies |= given && !self->given.values;
    law->spread = LAW_SPREAD_POSITIVE;
    law->has_angle = false;
    law->point_count = 0;
    bool sound = !self->given.values ||
                 check_counts(law, ERROR_INPUT, self->given.width, self->given.values, error);
    return sound ? law : NULL;
}

const struct law *compound_count(const struct law *sum)
{
    return ((const struct compound *)sum)->count;
}
