/* Every law's smooth log density and its gradient, held to its exact density and its differences.
 */
#include "support/suite.h"

#include "formula/program.h"
#include "law/build.h"
#include "law/function.h"
#include "law/smooth.h"
#include "plugin/load.h"

#include <math.h>

enum { NAMES = 4, MOST_VALUES = 6 };

enum trait {
    DATA_ONLY = 1, /* x is never drawn */
    OWN_NODE = 2,  /* its density is a call, and not a formula */
};

/* The law's arguments are written in a, b, c and d. x has `size` values, or 1 if that is 0. */
static const struct example {
    const char *law;
    double names[NAMES];
    size_t size;
    double x[MOST_VALUES];
    unsigned traits;
} EXAMPLES[] = {
    {"arcsine(a, b)", {-1, 2}, 2, .x = {-0.9, 1.3}},
    {"arcsine(a, b)", {1e-8, 3e-8}, 0, .x = {1.1e-8}},
    {"beta(a, b)", {0.3, 2.5}, 2, .x = {0.01, 0.8}},
    {"beta(a, b)", {1e5, 1e-3}, 0, .x = {0.99}},
    {"beta(1, b)", {0, 2}, 0, .x = {0}, DATA_ONLY},
    {"box_muller(a, b)", {1, 2}, 0, .x = {-3}},
    {"cauchy(a, b)", {1, 2}, 2, .x = {-3, 1e6}},
    {"cauchy(a, b)", {1e-9, 1e-10}, 0, .x = {3e-9}},
    {"chi_squared(a)", {3.5}, 2, .x = {0.1, 40}},
    {"chi_squared(a)", {1e6}, 0, .x = {1.01e6}},
    {"exponential(rate=a)", {2}, 2, .x = {0.1, 40}},
    {"exponential(scale=a)", {1e-8}, 0, .x = {1e-6}},
    {"exponential(rate=exp(a))", {-900}, 0, .x = {2}},
    {"exponential(scale=exp(a * [1, 2]))", {3}, 2, .x = {2, 5}},
    {"fisher_f(a, b)", {3, 7}, 2, .x = {0.2, 30}},
    {"fisher_f(a, b)", {1e-2, 1e5}, 0, .x = {1e-5}},
    {"gamma(a, rate=b)", {2.5, 3}, 2, .x = {0.1, 7}},
    {"gamma(a, scale=b)", {1e-3, 1e8}, 0, .x = {1e-30}},
    {"gamma(a, rate=a / exp(b))", {1e5, 2}, 0, .x = {7.3}},
    {"gumbel(a, b)", {1, 2}, 2, .x = {-9, 300}},
    {"gumbel(a, b)", {1e9, 1e8}, 0, .x = {7e8}},
    {"inverse_gamma(a, b)", {2.5, 3}, 2, .x = {0.1, 7}},
    {"inverse_gamma(a, b)", {1e-3, 1e-3}, 0, .x = {1e20}},
    {"inverse_gaussian(a, b)", {2.5, 3}, 2, .x = {0.1, 7}},
    {"inverse_gaussian(a, b)", {1e-6, 1e-2}, 0, .x = {1.02e-6}},
    {"laplace(a, b)", {1, 2}, 2, .x = {-3, 50}},
    {"laplace(a, b)", {1e-8, 1e-12}, 0, .x = {2e-8}},
    {"logistic(a, b)", {1, 2}, 2, .x = {-3, 5}},
    {"logistic(a, b)", {1, 1e-3}, 2, .x = {-3, 5}},
    {"lognormal(a, b)", {1, 2}, 2, .x = {0.01, 50}},
    {"lognormal(a, b)", {-200, 1e-2}, 0, .x = {1e-87}},
    {"lognormal(mean=a, sd=b)", {3, 2}, 2, .x = {0.01, 50}},
    {"lognormal(mean=a, sd=b)", {1e6, 1e3}, 0, .x = {1.002e6}},
    {"normal(a, b)", {1, 2}, 2, .x = {-3, 50}},
    {"normal(a, b)", {1e-100, 1e-101}, 0, .x = {3e-100}},
    {"normal(0, exp([a, b] / 2))", {1, -20}, 2, .x = {-3, 1e-4}},
    {"normal(a, sqrt([b, c]))", {1, 2, 3}, 2, .x = {-3, 4}},
    {"pareto(a, b)", {2.5, 3}, 2, .x = {3.1, 70}},
    {"pareto(a, b)", {1e-4, 1e-9}, 0, .x = {1e100}},
    {"rayleigh(a)", {2}, 2, .x = {0.1, 30}},
    {"rayleigh(a)", {1e-20}, 0, .x = {1e-22}},
    {"student_t(a, b, c)", {3.5, 1, 2}, 2, .x = {-3, 1e5}},
    {"student_t(a, b, c)", {1e4, 1e-8, 1e-9}, 0, .x = {2e-8}},
    {"student_t(a, b, c)", {1e-2, 1, 1e6}, 0, .x = {1e12}},
    {"tabulated([0, a, b, 5], [c, 2, d, 0.5])", {1, 3, 0.3, 4}, 3, .x = {0.4, 2, 4.5}, OWN_NODE},
    {"tabulated([a, b, b, 0], [0, c, d, 1])", {5e-8, 3e-8, 1e9, 4}, 2, .x = {1e-8, 4e-8}, OWN_NODE},
    {"tabulated([0, 1, 3], [1, 2, 0])", {0}, 2, .x = {0.5, 2.9}, OWN_NODE},
    {"triangular(a, b, c)", {-1, 1, 4}, 2, .x = {0, 3}},
    {"triangular(a, b, b)", {1e8, 3e8}, 0, .x = {2e8}},
    {"triangular(a, a, b)", {1e-8, 3e-8}, 0, .x = {2e-8}},
    {"uniform(a, b)", {-1, 4}, 2, .x = {0, 3}},
    {"uniform(0, a)", {1e-30}, 0, .x = {1e-31}},
    {"von_mises(a, b)", {1, 2}, 2, .x = {-1, 3}, OWN_NODE},
    {"von_mises(a, [b, c, d])", {1, 1e-3, 19.9, 1e5}, 3, .x = {-1, 3, 1.01}, OWN_NODE},
    {"von_mises(a, b)", {1, 25}, 2, .x = {-40, 30}, OWN_NODE | DATA_ONLY},
    {"weibull(a, b)", {2.5, 3}, 2, .x = {0.1, 7}},
    {"weibull(a, exp(b))", {1e-2, 300}, 0, .x = {1e-50}},
    {"weibull(1, b)", {0, 3}, 0, .x = {0}, DATA_ONLY},

    {"bernoulli(a)", {0.3}, 3, .x = {0, 1, 1}},
    {"bernoulli(a * [0, 1])", {0.3}, 2, .x = {0, 1}},
    {"bernoulli(1 - a * [0, 1])", {0.3}, 2, .x = {1, 1}},
    {"bernoulli(inv_logit(a + b * [1, 2, 3]))", {0.3, -1}, 3, .x = {0, 1, 1}},
    {"bernoulli(inv_logit([a, -a]))", {900}, 2, .x = {0, 1}},
    {"bernoulli(1 - exp(-exp(a) * [0, 1, 2]))", {-1}, 3, .x = {0, 1, 0}},
    {"bernoulli(b + (1 - b) * inv_logit(a * [1, -9]))", {5, 0.2}, 2, .x = {0, 1}},
    {"bernoulli(cdf(normal(), [a, b]))", {0.5, 30}, 2, .x = {1, 0}},
    {"binomial([5, 9, 0], a)", {0.3}, 3, .x = {0, 9, 0}},
    {"binomial(1e6, inv_logit(a))", {-3}, 0, .x = {47000}},
    {"categorical([a, b, 0, c])", {1, 2, 3}, 3, .x = {1, 4, 4}},
    {"categorical(softmax([a, b, 0]))", {900, 2}, 2, .x = {1, 2}},
    {"empirical([1, 2, 2, 5])", {0}, 2, .x = {2, 5}, OWN_NODE},
    {"geometric(a)", {0.3}, 2, .x = {1, 12}},
    {"geometric(inv_logit(a))", {-15}, 0, .x = {1e6}},
    {"hypergeometric(floor(a), 7, 4)", {5.5}, 2, .x = {0, 3}},
    {"integers(1, floor(a))", {5.5}, 2, .x = {1, 3}},
    {"negative_binomial(a, b)", {2.5, 0.3}, 2, .x = {0, 12}},
    {"negative_binomial(a, inv_logit(b))", {1e-3, -15}, 0, .x = {1e6}},
    {"negative_binomial(mean=a, shape=b)", {2.5, 0.3}, 2, .x = {0, 12}},
    {"negative_binomial(mean=exp(a * [1, -300]), shape=b)", {3, 1e4}, 2, .x = {25, 1}},
    {"ordered_logistic(a, [b, c, d])", {0.5, -1, 1, 1.2}, 5, .x = {1, 2, 3, 4, 3}},
    {"ordered_logistic(a * [1, -1, 1], [b, c])", {900, -1, 1}, 3, .x = {1, 2, 3}},
    {"poisson(a * [0, 1, 2])", {2.5}, 3, .x = {0, 0, 12}},
    {"poisson([0, 1, 2] * exp(a))", {-900}, 3, .x = {0, 0, 12}},
    {"poisson(a)", {1e6}, 0, .x = {1002000}},
    {"zipf(a)", {2.5}, 2, .x = {1, 12}, OWN_NODE},
    {"zipf([1 + a, b])", {1e-3, 40}, 2, .x = {1e9, 2}, OWN_NODE},

    {"dirichlet([a, b, c])", {0.3, 2, 5}, 3, .x = {0.2, 0.3, 0.5}, DATA_ONLY},
    {"dirichlet([a, b])", {1e-3, 1e5}, 2, .x = {1e-9, 1 - 1e-9}, DATA_ONLY},
    {"multinomial(6, [a, b, 1 - a - b])", {0.2, 0.3}, 3, .x = {0, 2, 4}},
    {"multinomial(6, softmax([a, 0, b]))", {900, 1}, 3, .x = {1, 2, 3}},
    {"multivariate_normal([a, 1], [[b, c], [c, d]])", {1, 2, -1, 3}, 2, .x = {0.5, -2}, OWN_NODE},
    {"multivariate_normal([a, 1, 0], [[b, c, 0], [c, d, c], [0, c, 1]])",
     {1e-6, 1e-10, 1e-6, 1e4},
     3,
     .x = {2e-5, -200, 1},
     OWN_NODE},
    {"multivariate_normal([a, b], [[2, 1], [1, 3]])", {1, 2}, 2, .x = {0.5, -2}, OWN_NODE},

    {"pdf(exp(-x^2 / a) * (x > b), normalize=false)", {8, -1}, 0, .x = {2}},
    {"log_pdf(-sum((a + cumsum(x))^2), lower=0, normalize=false)", {1}, 3, .x = {1, 2, 3}},
    {"log_pdf(0)", {0}, 2, .x = {1, 2}},
    {"pmf(a^x / (1 + x)^b, normalize=false)", {0.5, 2}, 0, .x = {3}},
};

struct trial {
    struct arena arena;
    struct error error;
    struct formula_scope scope;
    const struct formula *point; /* a, b, c and d, and then x */
    double at[NAMES + MOST_VALUES];
    const struct law *law;
    const struct formula *x;
};

static bool find_name(void *context, const struct syntax *name, const struct formula **found,
                      struct error *error)
{
    const struct trial *trial = context;
    size_t k = (size_t)(name->name[0] - 'a');
    if (k < NAMES && !name->name[1])
        *found = formula_slice(trial->scope.graph, NULL, trial->point, k, SHAPE_SCALAR, error);
    return true;
}

static bool find_call(void *context, const struct syntax *call, const struct formula **found,
                      struct error *error)
{
    struct trial *trial = context;
    return law_lower_function(&trial->scope, call, found, &trial->arena, error);
}

/* As a chain's model builds it. */
static void build(struct trial *trial, const struct example *example, bool as_data)
{
    *trial = (struct trial){0};
    struct arena *arena = &trial->arena;
    struct error *error = &trial->error;
    struct formula_graph *graph = formula_graph_new(arena, error);
    trial->scope = (struct formula_scope){graph, plugin_registry_new(arena, error), trial,
                                          find_name, .call = find_call};
    trial->point = formula_input(graph, "point", 0, shape_vector(COUNT_OF(trial->at)), error);
    memcpy(trial->at, example->names, sizeof example->names);
    memcpy(trial->at + NAMES, example->x, sizeof example->x);
    struct shape shape = example->size > 0 ? shape_vector(example->size) : SHAPE_SCALAR;
    trial->x = as_data ? formula_constant(graph, shape, example->x, error)
                       : formula_slice(graph, NULL, trial->point, NAMES, shape, error);

    const struct syntax *call = syntax_parse(example->law, (struct position){1, 1}, arena, error);
    struct law_request request = {.scope = &trial->scope,
                                  .variable = "x",
                                  .size = example->size,
                                  .arena = arena,
                                  .may_be_factor = true,
                                  .for_density = true,
                                  .may_be_improper = call,
                                  .may_be_likelihood = as_data ? call : NULL,
                                  .for_data = as_data};
    trial->law = call ? law_build(&request, call, error) : NULL;
    ck_assert_msg(trial->law, "%s: %s", example->law, error->message);
}

static const struct formula *total(struct trial *trial, const struct formula *terms)
{
    const struct formula *sum = formula_unary(trial->scope.graph, "sum", terms, &trial->error);
    ASSERT_OK(sum, trial->error);
    return sum;
}

static struct law_node node_of(struct trial *trial)
{
    return (struct law_node){trial->scope.graph, trial->law, trial->law->arguments, &trial->arena};
}

static const struct formula *exact_at(struct trial *trial, const struct formula *x)
{
    return total(trial, law_node_log_density(node_of(trial), x, &trial->error));
}

static const struct formula *smooth_at(struct trial *trial, const struct formula *x)
{
    return total(trial, law_smooth_log_density(trial->law, x, trial->scope.graph, &trial->arena,
                                               &trial->error));
}

static const double *evaluate(struct trial *trial, const struct formula *formula)
{
    ASSERT_OK(formula, trial->error);
    const struct formula_program *program =
        formula_compile((struct formula_list){1, &trial->point}, (struct formula_list){1, &formula},
                        &trial->arena, &trial->error);
    struct formula_machine *machine =
        program ? formula_machine_new(program, 1, &trial->arena, &trial->error) : NULL;
    const double *at = trial->at;
    ASSERT_OK(machine && formula_run(machine, tile_quiet(1, &at), 0, 1, &trial->error),
              trial->error);
    return formula_outputs(machine)[0];
}

static void assert_same(struct trial *trial, const char *what, const struct formula *smooth,
                        const struct formula *exact)
{
    double got = *evaluate(trial, smooth);
    double wanted = *evaluate(trial, exact);
    ck_assert_msg(fabs(got - wanted) <= 1e-8 * (1 + fabs(wanted)), "%s is %.12g, not %.12g", what,
                  got, wanted);
}

START_TEST(the_smooth_density_is_the_exact_one)
{
    const struct example *example = &EXAMPLES[_i];
    for (int as_data = example->traits & DATA_ONLY; as_data < 2; as_data++) {
        struct trial trial;
        build(&trial, example, as_data);
        const struct formula *smooth = smooth_at(&trial, trial.x);
        assert_same(&trial, example->law, smooth, exact_at(&trial, trial.x));
        ck_assert_msg(!trial.law->slots.smooth_log_density == !!(example->traits & OWN_NODE), "%s",
                      example->law);
        arena_free(&trial.arena);
    }
}

START_TEST(data_may_have_a_value_in_each_row)
{
    enum { ROWS = 3 };
    const struct example *example = &EXAMPLES[_i];
    if (example->size == 0)
        return;
    struct trial trial;
    build(&trial, example, true);
    struct formula_graph *graph = trial.scope.graph;
    const struct formula *rows[ROWS] = {trial.x, trial.x, trial.x};
    const struct formula *data =
        formula_stack(graph, (struct formula_list){ROWS, rows}, &trial.error);
    assert_same(&trial, example->law, smooth_at(&trial, data),
                formula_binary(graph, exact_at(&trial, trial.x), "*",
                               formula_number(graph, ROWS, &trial.error), &trial.error));
    arena_free(&trial.arena);
}

START_TEST(the_smooth_ends_are_the_exact_ones)
{
    struct trial trial;
    build(&trial, &EXAMPLES[_i], false);
    for (enum variate_tail end = VARIATE_LOWER; end <= VARIATE_UPPER; end++) {
        const struct formula *smooth =
            law_smooth_end(trial.law, end, trial.scope.graph, &trial.arena, &trial.error);
        const double *got = evaluate(&trial, smooth);
        const double *wanted = evaluate(&trial, law_node_end(node_of(&trial), end, &trial.error));
        for (size_t j = 0; j < shape_width(trial.law->shape); j++)
            ck_assert_msg(got[formula_shape(smooth).rank > 0 ? j : 0] == wanted[j], "%s",
                          EXAMPLES[_i].law);
    }
    arena_free(&trial.arena);
}

/* The density of z is that of x, times the Jacobian of the placing. */
START_TEST(a_placed_law_is_its_standard_one_moved)
{
    static const char *const PLACED[] = {"box_muller(", "cauchy(",      "gumbel(",
                                         "laplace(",    "logistic(",    "normal(",
                                         "student_t(",  "lognormal(a,", "multivariate_normal("};
    const struct example *example = &EXAMPLES[_i];
    bool is_placed = false;
    for (size_t k = 0; k < COUNT_OF(PLACED); k++)
        is_placed |= strncmp(example->law, PLACED[k], strlen(PLACED[k])) == 0;
    struct trial trial;
    build(&trial, example, false);
    struct formula_graph *graph = trial.scope.graph;
    struct error *error = &trial.error;
    struct law_placing placing;
    ASSERT_OK(law_find_placing(trial.law, &placing, graph, &trial.arena, error), *error);
    ck_assert_msg(is_placed == (placing.location != NULL), "%s", example->law);
    if (is_placed) {
        size_t width = shape_width(trial.law->shape);
        struct shape shape = formula_shape(placing.scale);
        const struct formula *z = formula_filled(graph, trial.law->shape, 0.7, error);
        const struct formula *y = formula_binary(
            graph, placing.location, "+",
            formula_binary(graph, placing.scale, shape.rank == 2 ? "dot" : "*", z, error), error);
        double log_jacobian = 0;
        for (size_t j = 0; j < width; j++)
            log_jacobian +=
                log(evaluate(&trial,
                             placing.scale)[j * (shape.rank == 2 ? width + 1 : shape.rank)]) +
                (placing.of_logarithm ? evaluate(&trial, y)[j] : 0);
        const struct formula *x = placing.of_logarithm ? formula_unary(graph, "exp", y, error) : y;
        assert_same(&trial, example->law,
                    total(&trial, law_smooth_standard(trial.law, z, graph, &trial.arena, error)),
                    formula_binary(graph, exact_at(&trial, x), "+",
                                   formula_number(graph, log_jacobian, error), error));
    }
    arena_free(&trial.arena);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_smooth_density_is_the_exact_one, 0, COUNT_OF(EXAMPLES));
    tcase_add_loop_test(tests, data_may_have_a_value_in_each_row, 0, COUNT_OF(EXAMPLES));
    tcase_add_loop_test(tests, the_smooth_ends_are_the_exact_ones, 0, COUNT_OF(EXAMPLES));
    tcase_add_loop_test(tests, a_placed_law_is_its_standard_one_moved, 0, COUNT_OF(EXAMPLES));
}
