#include "plugin/batch.h"

#include "simd/array.h"

#include <float.h>
#include <math.h>

#define SINGLE_ROUNDING 1e-5

bool batch_call(const variate_function *function, const variate_batch *batch, struct error *error)
{
    variate_error failure;
    failure.message[0] = '\0';
    /* A value that the callback forgets is then as loud as any NaN. */
    array_fill(batch->n * batch_width(function->rows, function->columns), NAN, batch->values);
    return function->call(batch, function->data, &failure) ||
           error_run(error, NOWHERE, "%s failed%s%.*s", function->name,
                     failure.message[0] ? ": " : "", (int)sizeof failure.message - 1,
                     failure.message);
}

const double *batch_repeat(const variate_function *function, const variate_batch *batch,
                           size_t index, size_t copies, struct arena *arena, struct error *error)
{
    variate_batch_argument *arguments =
        arena_copy(arena, batch->arguments, batch->argument_count, sizeof *arguments, error);
    if (!arguments)
        return NULL;
    for (size_t k = 0; k < batch->argument_count; k++) {
        if (!arguments[k].varies)
            continue;
        size_t width = batch_width(arguments[k].rows, arguments[k].columns);
        double *values = arena_alloc(arena, width, copies * sizeof *values, error);
        if (!values)
            return NULL;
        for (size_t j = 0; j < width; j++)
            array_fill(copies, arguments[k].values[j * batch->n + index], values + j * copies);
        arguments[k].values = values;
    }
    size_t width = batch_width(function->rows, function->columns);
    variate_batch again = {copies, batch->argument_count, arguments,
                           arena_alloc(arena, width, copies * sizeof(double), error)};
    return again.values && batch_call(function, &again, error) ? again.values : NULL;
}

/* The weights differ, since the plain sum of shares or of centred values never does. */
double batch_digest(size_t n, size_t width, const double *values, size_t index)
{
    double sum = 0;
    for (size_t j = 0; j < width; j++)
        sum += (double)(j + 1) * values[j * n + index];
    return sum;
}

/* Whether it seems to have been computed in single precision, and not counted. */
static bool is_single(double x)
{
    return fabs(x) <= FLT_MAX && x == (float)x && (x != floor(x) || fabs(x) > 1 / FLT_EPSILON);
}

bool batch_agree(double a, double b, double share, double scale)
{
    if (is_single(a) && is_single(b))
        share = fmax(share, SINGLE_ROUNDING);
    return a == b || (isnan(a) && isnan(b)) ||
           (isfinite(a - b) && fabs(a - b) <= share * fmax(fmin(fabs(a), fabs(b)), scale));
}
