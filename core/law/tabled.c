#include "law/tabled.h"

#include "base/number.h"
#include "base/whole.h"
#include "law/integral.h"
#include "law/smooth.h"
#include "simd/array.h"
#include "simd/math.h"
#include "table/inverse.h"

#include <math.h>

/* Each element that differs needs a table, and each table's search evaluates all the elements. */
enum { MOST_TABLES = 256 };

struct tabled_law {
    struct law law;
    const struct law *inner;
    size_t table_count; /* 1, or one for each element */
    const struct inverse **tables;
    size_t repeats; /* the elements that share each */
};

struct tabled_work {
    struct law_work work;
    struct law_work *inner;
    struct law_integral *integral;

    /* The last that was integrated on each side, as a constant end asks for it in every draw. */
    struct far_tail {
        const struct inverse *table;
        double x, log_tail;
    } far[INVERSE_SIDES];
};

static const struct tabled_law *tabled_of(const struct law_work *work)
{
    return (const struct tabled_law *)work->law;
}

static struct law_work *inner_of(struct law_work *work)
{
    return ((struct tabled_work *)work)->inner;
}

/* How many values in a row of a tile share one table. */
static size_t values_per_table(const struct tabled_law *tabled, struct tile tile)
{
    return tile.n * tabled->repeats;
}

static struct law_work *start(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error)
{
    const struct law *inner = ((const struct tabled_law *)law)->inner;
    struct tabled_work *work = ARENA_NEW(arena, struct tabled_work, 1, error);
    if (!work)
        return NULL;
    work->work.law = law;
    work->inner = law_start(inner, capacity, arena, error);
    work->integral = law_integral_new(inner, arena, error);
    return work->inner && work->integral ? &work->work : NULL;
}

static bool check_counts(const struct law *law, const struct inverse *table, bool quiet, size_t n,
                         double *x, struct error *error)
{
    return !table->passes_counts || law_check_counts(law, quiet, n, x, error);
}

static bool draw(struct law_work *work, struct tile tile, struct rng_stream *stream, double *x,
                 struct error *error)
{
    const struct tabled_law *tabled = tabled_of(work);
    size_t n = values_per_table(tabled, tile);
    for (size_t j = 0; j < tabled->table_count; j++, x += n) {
        for (size_t done = 0; done < n; done += TILE_DRAWS) {
            uint64_t words[TILE_DRAWS];
            size_t count = whole_min(n - done, TILE_DRAWS);
            rng_words(stream, count, words);
            inverse_draw(tabled->tables[j], count, words, x + done);
        }
        if (!check_counts(work->law, tabled->tables[j], false, n, x, error))
            return false;
    }
    return true;
}

static void normalise(const struct tabled_law *tabled, struct tile tile, double *log_density)
{
    size_t n = values_per_table(tabled, tile);
    for (size_t j = 0; j < tabled->table_count; j++, log_density += n)
        array_affine(n, log_density, -tabled->tables[j]->log_normalizer, 1, log_density);
}

static bool log_density(struct law_work *work, struct tile tile, const double *x, double *out,
                        struct error *error)
{
    if (!tabled_of(work)->inner->slots.log_density(inner_of(work), tile, x, out, error))
        return false;
    normalise(tabled_of(work), tile, out);
    return true;
}

static bool bound(struct law_work *work, struct tile tile, const double *x_low,
                  const double *x_high, double *low, double *high, struct error *error)
{
    if (!tabled_of(work)->inner->slots.bound(inner_of(work), tile, x_low, x_high, low, high, error))
        return false;
    normalise(tabled_of(work), tile, low);
    normalise(tabled_of(work), tile, high);
    return true;
}

static bool support(struct law_work *work, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    return tabled_of(work)->inner->slots.support(inner_of(work), tile, lower, upper, error);
}

static bool refuse_far_tail(const struct law *law, struct error *error)
{
    return error_run(error, law->where,
                     "%s is too rough or too noisy to integrate so far into its tail; give it a "
                     "narrower range, or write it so that nothing cancels",
                     law->name);
}

/* Replaces what the table gives for one value. */
static bool integrate_tail(struct law_work *work, struct tile tile, size_t at,
                           enum variate_tail tail, double x, double *out, struct error *error)
{
    const struct tabled_law *tabled = tabled_of(work);
    const struct inverse *table = tabled->tables[at / values_per_table(tabled, tile)];
    struct far_tail *last = &((struct tabled_work *)work)->far[tail];
    struct law_interval beyond = {tile, at, tail == VARIATE_LOWER ? -INFINITY : x,
                                  tail == VARIATE_LOWER ? x : INFINITY};
    if (last->table != table || last->x != x) {
        if (!law_integral_log_mass(((struct tabled_work *)work)->integral, beyond, out, error))
            return false;
        *last = (struct far_tail){table, x, *out - table->log_normalizer};
    }
    *out = last->log_tail;
    return !isnan(*out) || tile.quiet || refuse_far_tail(work->law, error);
}

static bool log_tail(struct law_work *work, struct tile tile, enum variate_tail tail,
                     const double *x, double *out, struct error *error)
{
    const struct tabled_law *tabled = tabled_of(work);
    size_t n = values_per_table(tabled, tile);
    for (size_t i = 0; i < n * tabled->table_count; i++) {
        double point = x[i];
        out[i] = inverse_log_tail(tabled->tables[i / n], tail, point);
        if (out[i] < LAW_LOG_LEAST_TABLED &&
            !integrate_tail(work, tile, i, tail, point, &out[i], error))
            return false;
    }
    return true;
}

/* The quantiles of the values that share table j. `x` may be `p`. */
static bool invert_table(struct law_work *work, struct tile tile, size_t j, enum variate_tail tail,
                         const double *p, double *x, struct error *error)
{
    const struct inverse *table = tabled_of(work)->tables[j];
    size_t n = values_per_table(tabled_of(work), tile);
    for (size_t i = j * n, end = i + n; i < end; i++) {
        size_t near = array_find_outside(end - i, p + i, LAW_LEAST_TABLED_QUANTILE, INFINITY);
        inverse_quantile(table, tail, near, p + i, x + i);
        if ((i += near) == end)
            break;
        if (!(p[i] > 0)) {
            inverse_quantile(table, tail, 1, p + i, x + i);
            continue;
        }
        if (!law_integral_quantile(((struct tabled_work *)work)->integral,
                                   (struct law_interval){tile, i, -INFINITY, INFINITY}, tail,
                                   math_log(p[i]) + table->log_normalizer, &x[i], error) ||
            (isnan(x[i]) && !tile.quiet && !refuse_far_tail(work->law, error)))
            return false;
    }
    return true;
}

static bool quantile(struct law_work *work, struct tile tile, enum variate_tail tail,
                     const double *p, double *x, struct error *error)
{
    const struct tabled_law *tabled = tabled_of(work);
    size_t n = values_per_table(tabled, tile);
    for (size_t j = 0; j < tabled->table_count; j++)
        if (!invert_table(work, tile, j, tail, p, x, error) ||
            !check_counts(work->law, tabled->tables[j], tile.quiet, n, x + j * n, error))
            return false;
    return true;
}

static const struct formula *smooth_log_density(struct law_node node, const struct formula *x,
                                                struct error *error)
{
    const struct tabled_law *tabled = (const struct tabled_law *)node.law;
    double *logs = ARENA_NEW(node.arena, double, tabled->table_count, error);
    if (!logs)
        return NULL;
    for (size_t j = 0; j < tabled->table_count; j++)
        logs[j] = tabled->tables[j]->log_normalizer;
    struct shape shape = tabled->table_count > 1 ? node.law->shape : SHAPE_SCALAR;
    return formula_binary(
        node.graph, law_node_smooth_log_density(law_node_part(node, tabled->inner, 0), x, error),
        "-", formula_constant(node.graph, shape, logs, error), error);
}

static const struct formula *smooth_end(struct law_node node, enum variate_tail end,
                                        struct error *error)
{
    const struct law *inner = ((const struct tabled_law *)node.law)->inner;
    return law_node_smooth_end(law_node_part(node, inner, 0), end, error);
}

static struct tabled_law *wrap(const struct law *inner, const struct inverse **tables,
                               size_t table_count, struct arena *arena, struct error *error)
{
    struct tabled_law *tabled = ARENA_NEW(arena, struct tabled_law, 1, error);
    if (!tabled)
        return NULL;
    size_t repeats = inner->element ? shape_width(inner->shape) : 1;
    *tabled = (struct tabled_law){*inner, inner, table_count, tables, repeats};
    struct law *law = &tabled->law;
    law->slots = (struct law_slots){.start = start,
                                    .draw = draw,
                                    .log_density = log_density,
                                    .support = support,
                                    .log_tail = log_tail,
                                    .quantile = quantile,
                                    .bound = inner->slots.bound ? bound : NULL,
                                    .smooth_log_density = smooth_log_density,
                                    .smooth_end = smooth_end};
    law->normalised = true;
    law->element = law->shape.rank == 0 ? law : NULL;
    law->log_normalizer = 0;
    law->u_error = 0;
    for (size_t j = 0; j < table_count; j++) {
        law->log_normalizer += tables[j]->log_normalizer;
        law->u_error = fmax(law->u_error, tables[j]->u_error);
    }
    law->log_normalizer *= (double)repeats;
    return tabled;
}

/* A law that is known to be normalised shows whether the search found all of it. */
static bool check_total(const struct law *law, const struct inverse *table, struct error *error)
{
    if (!law->normalised || fabs(table->log_normalizer) <= 1e-6 + 10 * table->u_error)
        return true;
    return error_input(error, law->where,
                       "%s claims to be normalised, but the mass that was found is %s; declare the "
                       "points where its mass lies, or mend its normalising constant",
                       law->name, number_format(math_exp(table->log_normalizer)).text);
}

static const struct inverse *table_element(const struct law *law, size_t element,
                                           struct arena *arena, struct error *error)
{
    struct arena scratch = {0};
    struct density density;
    const struct inverse *table = NULL;
    if (law_as_density(law, element, &density, &scratch, error))
        table = inverse_build(&density, arena, error);
    arena_free(&scratch);
    if (table && !check_total(law, table, error))
        table = NULL;
    if (!table && !law->element)
        error_prepend(error, "in element %zu, ", element + 1);
    return table;
}

bool law_can_table(const struct law *law)
{
    return law->elementwise && law->slots.log_density && law_is_fixed(law) && !law->improper &&
           (law->element || shape_width(law->shape) <= MOST_TABLES);
}

size_t law_table_modes(const struct law *law, size_t element, size_t most, double *modes)
{
    const struct tabled_law *tabled = (const struct tabled_law *)law;
    return law->slots.draw == draw
               ? inverse_modes(tabled->tables[element / tabled->repeats], most, modes)
               : 0;
}

const struct law *law_table(const struct law *law, struct arena *arena, struct error *error)
{
    if (law->slots.draw == draw)
        return law;
    size_t count = law->element ? 1 : shape_width(law->shape);
    const struct inverse **tables = ARENA_NEW(arena, const struct inverse *, count, error);
    if (!tables)
        return NULL;
    for (size_t j = 0; j < count; j++) {
        tables[j] = table_element(law, j, arena, error);
        if (!tables[j])
            return NULL;
    }
    struct tabled_law *tabled = wrap(law, tables, count, arena, error);
    if (!tabled)
        return NULL;
    if (law->element && law->element != law) {
        struct tabled_law *element = wrap(law->element, tables, 1, arena, error);
        if (!element)
            return NULL;
        tabled->law.element = &element->law;
    }
    return &tabled->law;
}
