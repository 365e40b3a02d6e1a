/* Samplers from the caller's own density. */
#include "api/sampler.h"
#include "base/number.h"
#include "law/tabled.h"
#include "simd/array.h"

#include <math.h>

struct callback_law {
    struct law law;
    variate_density given; /* with whole ends, if it is a mass */

    /* The search for mass passes over some failures, so they are noted here. NULL after it. */
    struct error *first_failure;
};

static struct law_work *start(const struct law *law, size_t capacity, struct arena *arena,
                              struct error *error)
{
    (void)capacity;
    return arena_copy(arena, &(struct law_work){law}, 1, sizeof(struct law_work), error);
}

static bool is_inside(const struct callback_law *law, double x)
{
    return x >= law->given.lower && x <= law->given.upper && isfinite(x) &&
           (!law->given.integer || x == floor(x));
}

static bool call_back(const struct callback_law *law, size_t n, const double *x, double *out,
                      struct error *error)
{
    if (law->first_failure && law->first_failure->kind != ERROR_NONE) {
        *error = *law->first_failure;
        return false;
    }
    variate_batch batch = {n, 1, &(variate_batch_argument){.varies = true, .values = x}, out};
    variate_error failure = {VARIATE_RUN_FAILED, .message = "the density's function failed"};
    if (law->given.log_density(&batch, law->given.data, &failure))
        return true;
    boundary_import(&failure, error);
    if (law->first_failure)
        *law->first_failure = *error;
    return false;
}

static bool evaluate(struct law_work *work, struct tile tile, const double *x, double *out,
                     struct error *error)
{
    const struct callback_law *law = (const struct callback_law *)work->law;
    double inside[TILE_DRAWS];
    double results[TILE_DRAWS];
    size_t lanes[TILE_DRAWS];
    size_t count = 0;
    for (size_t i = 0; i < tile.n; i++)
        if (is_inside(law, x[i])) {
            inside[count] = x[i];
            lanes[count++] = i;
        }
    if (count > 0 && !call_back(law, count, inside, results, error))
        return false;
    array_fill(tile.n, -INFINITY, out);
    for (size_t k = 0; k < count; k++)
        out[lanes[k]] = results[k];
    return true;
}

static bool support(struct law_work *work, struct tile tile, double *lower, double *upper,
                    struct error *error)
{
    (void)error;
    const struct callback_law *law = (const struct callback_law *)work->law;
    array_fill(tile.n, law->given.lower, lower);
    array_fill(tile.n, law->given.upper, upper);
    return true;
}

static bool check_density(const variate_density *given, struct error *error)
{
    if (!given->log_density)
        return error_input(error, NOWHERE, "log_density is NULL");
    if (given->integer && !(ceil(given->lower) <= floor(given->upper)))
        return error_input(error, NOWHERE, "no whole number lies from lower (%s) to upper (%s)",
                           number_format(given->lower).text, number_format(given->upper).text);
    if (!given->integer && !(given->lower < given->upper))
        return error_input(error, NOWHERE, "lower (%s) must be below upper (%s)",
                           number_format(given->lower).text, number_format(given->upper).text);
    return array_find_nan(given->point_count, given->points) == given->point_count ||
           error_input(error, NOWHERE, "one of the points is not a number (NaN)");
}

static struct callback_law *new_law(const variate_density *given, struct arena *arena,
                                    struct error *error)
{
    struct callback_law *law = ARENA_NEW(arena, struct callback_law, 1, error);
    const double *points =
        arena_copy(arena, given->points, given->point_count, sizeof *points, error);
    if (!law || !points)
        return NULL;
    *law = (struct callback_law){
        .law = {.slots = {.start = start, .log_density = evaluate, .support = support},
                .name = "the density",
                .shape = SHAPE_SCALAR,
                .constraint = given->integer ? LAW_INTEGER : LAW_INTERVAL,
                .elementwise = true,
                .element = &law->law,
                .point_count = given->point_count,
                .points = points,
                .log_normalizer = NAN,
                .u_error = NAN},
        .given = *given};
    if (given->integer) {
        law->given.lower = ceil(given->lower);
        law->given.upper = floor(given->upper);
    }
    return law;
}

static bool table_density(variate_sampler *self, const variate_density *given, struct error *error)
{
    struct arena *arena = &self->arena;
    struct formula_scope scope = {.graph = formula_graph_new(arena, error)};
    self->lone.scope = arena_copy(arena, &scope, 1, sizeof scope, error);
    struct callback_law *law = check_density(given, error) ? new_law(given, arena, error) : NULL;
    if (!scope.graph || !self->lone.scope || !law)
        return false;
    struct error failure = {ERROR_NONE};
    law->first_failure = &failure;
    const struct law *tabled = law_table(&law->law, arena, error);
    law->first_failure = NULL;
    if (failure.kind != ERROR_NONE) {
        *error = failure;
        return false;
    }
    self->lone.law = tabled;
    return tabled != NULL;
}

variate_sampler *variate_sampler_from_array_density(const variate_density *density,
                                                    variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    variate_sampler *self = BOUNDARY_NEW_HANDLE(variate_sampler, &boundary.error);
    if (self)
        table_density(self, density, &boundary.error);
    return sampler_finish(self, &boundary, error);
}

struct point_density {
    variate_log_density *log_density;
    void *data;
};

static bool at_each_point(const variate_batch *batch, void *data, variate_error *error)
{
    (void)error;
    const struct point_density *density = data;
    for (size_t i = 0; i < batch->n; i++)
        batch->values[i] = density->log_density(batch->arguments[0].values[i], density->data);
    return true;
}

variate_sampler *variate_sampler_from_density(variate_log_density *log_density, void *data,
                                              double lower, double upper, const double *points,
                                              size_t point_count, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    variate_sampler *self = BOUNDARY_NEW_HANDLE(variate_sampler, &boundary.error);
    struct point_density given = {log_density, data};
    void *kept = self ? arena_copy(&self->arena, &given, 1, sizeof given, &boundary.error) : NULL;
    variate_density density = {
        log_density ? at_each_point : NULL, kept, lower, upper, points, point_count, false};
    if (kept)
        table_density(self, &density, &boundary.error);
    return sampler_finish(self, &boundary, error);
}
