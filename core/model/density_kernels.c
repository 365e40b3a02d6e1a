#include "model/density_kernels.h"

#include "simd/vector_loop.h"
#include "simd/vector_math.h"

static void softmax(size_t n, size_t count, const double *u, double *x, double *log_jacobian)
{
    double parts = (double)count;
    EACH_VECTOR (i, n) {
        vdouble largest = vector_get(u, i, n);
        vdouble sum = {0};
        vdouble total = {0};
        for (size_t j = 0; j < count; j++) {
            largest = vector_max(largest, vector_get(u + j * n, i, n));
            sum += vector_get(u + j * n, i, n);
        }
        for (size_t j = 0; j < count; j++) {
            vdouble part = vector_exp(vector_get(u + j * n, i, n) - largest);
            vector_put(x + j * n, i, n, part);
            total += part;
        }
        vdouble term = sum - parts * (largest + vector_log(total)) - 0.5 * sum * sum / parts;
        for (size_t j = 0; j < count; j++) {
            vdouble share = vector_get(x + j * n, i, n) / total;
            vector_put(x + j * n, i, n, share);
            term = vector_select(share > 0, term, vector_of(-INFINITY));
        }
        vector_put(log_jacobian, i, n, vector_get(log_jacobian, i, n) + term);
    }
}

static void constrain_bounded(size_t n, struct transform transform, const double *u, double *x,
                              double *log_jacobian)
{
    EACH_VECTOR (i, n) {
        vdouble term = vector_get(u, i, n);
        vdouble log_gap = term;
        vdouble value;
        if (transform.kind == TRANSFORM_BETWEEN) {
            log_gap = -vector_abs(term);
            vdouble odds = vector_exp(log_gap);
            vdouble gap = (transform.upper - transform.lower) * (odds / (1 + odds));
            value = vector_select(term < 0, transform.lower + gap, transform.upper - gap);
            term = log_gap - 2 * vector_log(1 + odds);
        } else {
            vdouble gap = vector_exp(term);
            value =
                transform.kind == TRANSFORM_ABOVE ? transform.lower + gap : transform.upper - gap;
        }
        vmask inside = (value > transform.lower) & (value < transform.upper);
        vdouble log_cell =
            vector_select(value == transform.lower, vector_of(transform.log_cells[0]),
                          vector_select(value == transform.upper, vector_of(transform.log_cells[1]),
                                        vector_of(-INFINITY)));
        term = vector_select(inside, term, log_cell + TRANSFORM_CELL_RATE * log_gap);
        vector_put(x, i, n, value);
        vector_put(log_jacobian, i, n,
                   vector_select(term > -INFINITY, vector_get(log_jacobian, i, n) + term,
                                 vector_of(-INFINITY)));
    }
}

static void constrain(size_t n, const struct transform *transform, const double *u, double *x,
                      double *log_jacobian)
{
    if (transform->kind == TRANSFORM_SOFTMAX) {
        softmax(n, transform->span, u, x, log_jacobian);
    } else if (transform->kind == TRANSFORM_FLOOR) {
        EACH_VECTOR (i, n)
            vector_put(x, i, n, vector_floor(vector_get(u, i, n)));
    } else if (transform->kind == TRANSFORM_IDENTITY) {
        EACH_VECTOR (i, n)
            vector_put(x, i, n, vector_get(u, i, n));
    } else {
        constrain_bounded(n, *transform, u, x, log_jacobian);
    }
}

static void add_terms(size_t n, size_t rows, const int32_t *owners, const double *terms,
                      double *sums)
{
    for (size_t row = 0; row < rows; row++) {
        if (owners && owners[row] < 0)
            continue;
        double *column = owners ? sums + (size_t)owners[row] * n : sums;
        EACH_VECTOR (i, n) {
            vdouble sum = vector_get(column, i, n);
            vector_put(column, i, n,
                       vector_select(vector_abs(sum) < INFINITY,
                                     sum + vector_get(terms + row * n, i, n), sum));
        }
    }
}

const struct density_kernels SIMD_TABLE(density_kernels) = {
    .constrain = constrain,
    .add_terms = add_terms,
};
