#include "model/density_nodes.h"

#include "formula/call.h"
#include "law/likelihood.h"
#include "simd/array.h"

struct transform_node {
    struct formula_function function;
    const struct model_density *density;
};

static bool run_transform(void *context, struct tile tile, double *out, struct error *error)
{
    (void)error;
    const struct model_density *density = ((const struct transform_node *)context)->density;
    struct coordinates joint = {tile.n, 0, density->joint_width, false};
    double *log_jacobian = out + joint.count * tile.n;
    array_fill(tile.n, 0, log_jacobian);
    transform_constrain(density->transforms, joint, tile.arguments[0], out, log_jacobian);
    return true;
}

const struct formula *density_node_transform(const struct model_density *density,
                                             const struct formula *u, struct error *error)
{
    const struct model *model = density->model;
    struct transform_node *node = ARENA_NEW(model->arena, struct transform_node, 1, error);
    if (!node)
        return NULL;
    *node =
        (struct transform_node){{.start = formula_start_stateless, .run = run_transform}, density};
    return formula_call(model->scope.graph, &node->function, shape_vector(density->joint_width + 1),
                        (struct formula_list){1, &u}, error);
}

struct likelihood_node {
    struct formula_function function;
    const struct density_variable *observed;
};

struct likelihood_work {
    const struct density_variable *observed;
    struct law_work *law;
    double *terms, *data; /* one column and none, if the law has a `log_likelihood` */
};

static void *start_likelihood(const struct formula_function *function, size_t capacity,
                              struct arena *arena, struct error *error)
{
    const struct density_variable *observed = ((const struct likelihood_node *)function)->observed;
    const struct law *law = observed->law;
    size_t spread = law->slots.log_likelihood ? 0 : shape_width(law->shape);
    struct likelihood_work work = {
        .observed = observed,
        .law = law_start(law, capacity, arena, error),
        .terms = ARENA_NEW(arena, double, (spread + 1) * capacity, error),
        .data = ARENA_NEW(arena, double, (spread * capacity), error),
    };
    return work.law && work.terms && work.data ? arena_copy(arena, &work, 1, sizeof work, error)
                                               : NULL;
}

static bool run_likelihood(void *context, struct tile tile, double *out, struct error *error)
{
    const struct likelihood_work *work = context;
    const struct law *law = work->observed->law;
    size_t width = shape_width(law->shape);
    array_fill(tile.n, 0, out);
    for (size_t row = 0; row < work->observed->rows; row++) {
        const double *data = work->observed->data + row * width;
        if (law->slots.log_likelihood) {
            struct row_range all = {0, law_factors(law)};
            array_fill(tile.n, 0, work->terms);
            if (!law->slots.log_likelihood(work->law, tile, data, all, work->terms, error))
                return false;
            density_add_terms(tile.n, 1, NULL, work->terms, out);
        } else {
            array_spread(tile.n, width, (struct column){data, 1, false}, work->data);
            if (!law->slots.log_density(work->law, tile, work->data, work->terms, error))
                return false;
            density_add_terms(tile.n, law_factors(law), NULL, work->terms, out);
        }
    }
    return true;
}

static bool add_likelihood(void *context, struct tile tile, struct row_range rows, double *out,
                           struct error *error)
{
    const struct likelihood_work *work = context;
    return work->law->law->slots.log_likelihood(work->law, tile, work->observed->data, rows, out,
                                                error);
}

static bool is_sum_by_rows(const struct density_variable *observed)
{
    const struct law *law = observed->law;
    for (size_t k = 0; k < law->whole_arguments.count; k++)
        if (shape_width(formula_shape(law->whole_arguments.items[k])) == law_factors(law))
            return false;
    return law->slots.log_likelihood && observed->rows == 1;
}

const struct formula *density_node_likelihood(struct law_node law,
                                              const struct density_variable *observed,
                                              struct error *error)
{
    const struct formula *quicker;
    if (!law_node_likelihood(law, observed->source->value, law_node_log_density, &quicker, error))
        return NULL;
    if (quicker)
        return quicker;
    struct likelihood_node *node = ARENA_NEW(law.arena, struct likelihood_node, 1, error);
    if (!node)
        return NULL;
    *node = (struct likelihood_node){{.start = start_likelihood, .run = run_likelihood}, observed};
    if (is_sum_by_rows(observed)) {
        node->function.rows = law_factors(observed->law);
        node->function.add_rows = add_likelihood;
    }
    return formula_call(law.graph, &node->function, SHAPE_SCALAR, law.arguments, error);
}

struct sum_node {
    struct formula_function function;
    struct density_sum sum;
};

static bool run_sum(void *context, struct tile tile, double *out, struct error *error)
{
    (void)error;
    const struct density_sum *sum = &((const struct sum_node *)context)->sum;
    array_fill(sum->columns * tile.n, 0, out);
    for (size_t k = 0; k < sum->terms.count; k++)
        density_add_terms(tile.n, shape_width(formula_shape(sum->terms.items[k])),
                          sum->owners ? sum->owners[k] : NULL, tile.arguments[k], out);
    return true;
}

const struct formula *density_node_sum(const struct model_density *density, struct density_sum sum,
                                       struct error *error)
{
    const struct model *model = density->model;
    if (sum.terms.count == 1 && shape_width(formula_shape(sum.terms.items[0])) == sum.columns)
        return sum.terms.items[0];
    struct sum_node *node = ARENA_NEW(model->arena, struct sum_node, 1, error);
    if (!node)
        return NULL;
    *node = (struct sum_node){{.start = formula_start_stateless, .run = run_sum}, sum};
    return formula_call(model->scope.graph, &node->function, shape_vector(sum.columns), sum.terms,
                        error);
}
