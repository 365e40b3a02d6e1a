/* Laws as functions of signed tails and of scores. */
#include "law/mapper.h"

#include "simd/array.h"
#include "simd/special.h"
#include "support/law.h"
#include "support/suite.h"

#include <math.h>

enum { N = 301, MOST_AXES = 8 };

struct fixture {
    struct trial trial;
    struct law_mapper *mapper;
    struct tile tile;
    size_t width, axes;
    double z[N * MOST_AXES], t[N * MOST_AXES], x[N * MOST_AXES];
};

/* In each column the scores cover -reach to reach, in an order of its own. */
static void set_up(struct fixture *self, const char *text, size_t size, double reach)
{
    *self = (struct fixture){.trial.size = size};
    struct trial *trial = &self->trial;
    for (size_t i = 0; i < N; i++)
        trial->lanes[0][i] = 1 + (double)(i % 7);
    ASSERT_OK(trial_build(trial, text) && trial_tile(trial, N, &self->tile), trial->error);
    ASSERT_OK(self->mapper = law_mapper_new(trial->law, N, &trial->arena, &trial->error),
              trial->error);
    self->width = shape_width(trial->law->shape);
    self->axes = law_axes(trial->law);
    for (size_t i = 0; i < N * self->axes; i++)
        self->z[i] = reach * (2 * (double)(i * (11 + 6 * (i / N)) % N) / (N - 1) - 1);
    special_normal_tail(N * self->axes, self->z, self->t);
    ASSERT_OK(law_at_tails(self->mapper, self->tile, self->t, self->x, &trial->error),
              trial->error);
}

START_TEST(scores_and_tails_keep_their_digits)
{
    enum { COUNT = 7401 };
    static double z[COUNT], t[COUNT], back[COUNT];
    for (int i = 0; i < COUNT; i++)
        z[i] = t[i] = (i - 3700) / 100.0;
    special_normal_tail(COUNT, t, t);
    special_normal_score(COUNT, t, back);
    for (int i = 0; i < COUNT; i++) {
        long double exact = erfcl(fabsl(z[i]) / sqrtl(2)) / (z[i] > 0 ? -2 : 2);
        ck_assert_msg(fabsl(t[i] / exact - 1) < 2e-15, "at %g: %.17g", z[i], t[i]);
        ck_assert_double_eq_tol(back[i], z[i], 2e-15 * (1 + fabs(z[i])));
    }
    double odd[] = {-INFINITY, INFINITY, NAN};
    special_normal_tail(3, odd, odd);
    ck_assert(odd[0] > 0 && odd[0] < 1e-300 && odd[1] == -odd[0] && isnan(odd[2]));
}
END_TEST

/* Each reach stops short of where the value itself is rounded into an end. */
static const struct scalar {
    const char *text;
    size_t size;
    double reach;
} scalars[] = {
    {"normal(3, 2)", 0, 37},
    {"normal(a, [1, 2, 3])", 3, 37},
    {"uniform(2, 5)", 3, 5},
    {"uniform(0, a)", 0, 5},
    {"exponential()", 5, 36},
    {"gamma(2.5)", 2, 36},
    {"gamma(1e6)", 0, 36},
    {"gamma(a + 1)", 0, 36},
    {"beta(3, 200)", 0, 36},
    {"student_t(4)", 0, 36},
    {"landau()", 0, 36},
    {"voigt(1, 1)", 0, 36},
    {"truncated(normal(100, 2), 0, inf)", 0, 36},
    {"truncated(normal(-100, 2), -inf, 0)", 0, 36},
    {"truncated(laplace(), -300, 400)", 0, 20},
    {"poisson(1000)", 2, 36},
    {"poisson(1000 * a)", 0, 36},
};

START_TEST(the_tail_beyond_a_value_is_the_one_asked_for)
{
    static struct fixture self;
    set_up(&self, scalars[_i].text, scalars[_i].size, scalars[_i].reach);
    struct trial *trial = &self.trial;
    static double tails[2][N * MOST_AXES], before[2][N * MOST_AXES], less[N * MOST_AXES];
    size_t count = N * self.width;
    array_affine(count, self.x, -(double)law_is_discrete(trial->law), 1, less);
    for (enum variate_tail tail = 0; tail < 2; tail++)
        ck_assert(trial_log_tail(trial, tail, N, self.x, tails[tail]) &&
                  trial_log_tail(trial, tail, N, less, before[tail]));
    for (size_t i = 0; i < count; i++) {
        bool upper = self.t[i] < 0;
        double asked = log(fabs(self.t[i]));
        double a = tails[upper][i];
        double b = before[upper][i];
        ck_assert_msg(fmin(a, b) - 3e-8 < asked && asked < fmax(a, b) + 3e-8,
                      "%s at %g: x = %.17g has a log tail of %.12g, not %.12g", scalars[_i].text,
                      self.z[i], self.x[i], a, asked);
    }
    arena_free(&trial->arena);
}
END_TEST

static const struct scalar all_kinds[] = {
    {"gamma(2.5)", 3, 6},
    {"beta(0.5, 0.5)", 0, 9},
    {"normal(a, [1, 2])", 2, 6},
    {"binomial(50, 0.3)", 0, 6},
    {"multivariate_normal([1, 2], [[1, 0.5], [0.5, 2]])", 0, 30},
    {"mixture([1, a, 2], normal(a, 1), gamma(3), uniform(-a, 0))", 2, 3},
    {"mixture([1, 3], normal(-a, 1), mixture([2, a], normal(a, 1), exponential(rate=a)))", 0, 3},
};

START_TEST(a_value_depends_on_its_own_draw_alone_and_lies_within_its_bounds)
{
    static struct fixture self;
    set_up(&self, all_kinds[_i].text, all_kinds[_i].size, all_kinds[_i].reach);
    struct trial *trial = &self.trial;
    struct law_mapper *fresh = law_mapper_new(trial->law, 1, &trial->arena, &trial->error);
    for (size_t i = N; i-- > 0;) {
        double t[MOST_AXES], z[MOST_AXES], x[MOST_AXES], at_scores[MOST_AXES];
        double box[2][MOST_AXES], low[MOST_AXES], high[MOST_AXES];
        struct tile one;
        trial->lanes[0][0] = 1 + (double)(i % 7);
        column_gather(N, self.axes, self.t, 1, &i, t);
        column_gather(N, self.axes, self.z, 1, &i, z);
        ck_assert(trial_tile(trial, 1, &one) && law_at_tails(fresh, one, t, x, &trial->error) &&
                  law_at_scores(fresh, one, z, at_scores, &trial->error));
        array_affine(self.axes, z, -0.3, 1, box[0]);
        array_affine(self.axes, z, 0.1, 1, box[1]);
        one.quiet = true;
        ck_assert(
            law_bound_at_scores(fresh, one, (struct formula_range){box[0], box[1]}, low, high));
        for (size_t j = 0; j < self.width; j++) {
            ck_assert_double_eq(x[j], self.x[j * N + i]);
            ck_assert_double_eq_tol(at_scores[j], x[j], 1e-9 * fabs(x[j]) + 1e-300);
            ck_assert(low[j] <= at_scores[j] && at_scores[j] <= high[j]);
        }
    }
    arena_free(&trial->arena);
}
END_TEST

START_TEST(a_multivariate_normal_keeps_its_upper_tails)
{
    static struct fixture self;
    set_up(&self, "multivariate_normal([1, 2], [[4, 0], [0, 1]])", 0, 37);
    for (size_t i = 0; i < N; i++) {
        ck_assert_double_eq_tol(self.x[i], 1 + 2 * self.z[i], 1e-12);
        ck_assert_double_eq_tol(self.x[N + i], 2 + self.z[N + i], 1e-12);
    }
    arena_free(&self.trial.arena);
}
END_TEST

/* The first element of each has a scalar law. */
START_TEST(a_dirichlet_and_a_multinomial_keep_their_upper_tails)
{
    static const char *const pairs[][2] = {
        {"dirichlet([30, 100, 400])", "beta(30, 500)"},
        {"multinomial(10001, [0.1, 0.9])", "binomial(10001, 0.1)"},
    };
    static struct fixture joint, first;
    set_up(&joint, pairs[_i][0], 0, 30);
    set_up(&first, pairs[_i][1], 0, 30);
    for (size_t i = 0; i < N; i++)
        ck_assert_double_eq_tol(joint.x[i], first.x[i], 1e-9 * first.x[i]);
    arena_free(&joint.trial.arena);
    arena_free(&first.trial.arena);
}
END_TEST

START_TEST(a_mixture_keeps_both_tails_of_each_component_and_its_tiny_weights)
{
    static struct fixture self;
    set_up(&self,
           "mixture([1e-50, 1, 3, 0, 4e-80], normal(0, 1), normal(100, 1), normal(200, 1), "
           "normal(300, 1), normal(400, 1))",
           0, 37);
    for (size_t i = 0; i < N; i++) {
        double t = self.t[N + i];
        double mean = t > 0 || t < -0.25 ? 200 : t < -0.25e-50 ? 100 : t < -1e-80 ? 0 : 400;
        ck_assert_double_eq_tol(self.x[i], mean + self.z[i], 1e-12);
    }
    arena_free(&self.trial.arena);
}
END_TEST

START_TEST(no_value_is_an_end_of_the_support)
{
    static const char *const laws[] = {"uniform(0, 1)", "uniform(0, a / a)", "beta(0.1, 0.1)"};
    static struct fixture self;
    set_up(&self, laws[_i], 0, 37);
    ck_assert(array_least(N, self.x) > 0 && array_least(N, self.x) < 1e-290);
    ck_assert_double_eq(array_greatest(N, self.x), nextafter(1, 0));
    arena_free(&self.trial.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, scores_and_tails_keep_their_digits);
    tcase_add_loop_test(tests, the_tail_beyond_a_value_is_the_one_asked_for, 0, COUNT_OF(scalars));
    tcase_add_loop_test(tests, a_value_depends_on_its_own_draw_alone_and_lies_within_its_bounds, 0,
                        COUNT_OF(all_kinds));
    tcase_add_test(tests, a_multivariate_normal_keeps_its_upper_tails);
    tcase_add_loop_test(tests, a_dirichlet_and_a_multinomial_keep_their_upper_tails, 0, 2);
    tcase_add_test(tests, a_mixture_keeps_both_tails_of_each_component_and_its_tiny_weights);
    tcase_add_loop_test(tests, no_value_is_an_end_of_the_support, 0, 3);
}
