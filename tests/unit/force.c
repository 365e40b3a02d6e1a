/* The force of trajectories against the density program: at random points and under random sites,
 * the maps undo each other, and the gradient is that of the density with its Jacobians. */
#include "experiment/experiment.h"
#include "method/chain/driver.h"
#include "method/chain/hamiltonian/state.h"
#include "plugin/registry.h"
#include "support/suite.h"

#include <math.h>
#include <string.h>

enum { MOST_WIDTH = 24, POINTS = 8 };

#define MANY(law) "x: {target: '" law "', size: 4}"
#define SEEN(law) ", y: {target: '" law "', observed: [0.3, 1.1, 0.7, 2]}"

static const char *const models[] = {
    "m: 'normal(0, 2)', s: gamma(3), " MANY("normal(m, s)") SEEN("student_t(4, x, 1)"),
    "s: 'uniform(0.5, 2)', " MANY("lognormal(1, s)") SEEN("gamma(x)"),
    "a: gamma(3), " MANY("uniform(-a, 2 * a)") SEEN("normal(x, a)"),
    "a: 'normal(0, 1)', " MANY("truncated(normal(0, 2), lower=a)") SEEN("normal(x, 1)"),
    "a: gamma(3), " MANY("pareto(3, a)") SEEN("normal(x, 5)"),
    "a: 'beta(2, 2)', " MANY("pdf(exp(-x) * (a + x < 1), lower=0, normalize=false)"),
    "a: gamma(3), x: 'dirichlet([a, 2, 3, a + 1])'" SEEN("normal(x, 1)"),
    "s: gamma(3), r: 'uniform(0, 0.9)', x: 'multivariate_normal([r, s], s^2 * [[1, r], [r, "
    "1]])'" SEEN("normal(x[1] * x[2], 9)"),
    "w: 'dirichlet([2, 2])', m: 'normal([0, 2], 1)'" SEEN(
        "mixture(w, normal(m[1], 1), laplace(m[2], 1))"),
    "s: gamma(3), p: 'uniform(0, 1)', "
    "walk: {start: {h: 0}, step: {h: 'normal(p * h, s)'}, steps: 4}" SEEN(
        "normal(history(walk.h), 1)"),
};

struct fixture {
    struct arena arena;
    struct error error;
    struct chain_plan plan;
    struct density_work *density;
    struct force_work *force;
    size_t width;
    double position[2 * MOST_WIDTH]; /* x, then u */
};

/* Warm-up is not run, but the starts set the transforms and make the force. */
static void start(struct fixture *self, const char *variables)
{
    struct arena *arena = &self->arena;
    struct error *error = &self->error;
    const char *yaml =
        arena_format(arena, error, "{method: metropolis, variables: {%s}}", variables);
    struct experiment *experiment = experiment_read_text(
        yaml, strlen(yaml), "test.yaml", (struct experiment_overrides){0}, arena, error);
    ASSERT_OK(experiment, *error);
    experiment->rng.seed = 1;
    const struct model *model =
        model_build(experiment, plugin_registry_new(arena, error), NULL, arena, error);
    struct chain_groups groups = {0};
    ASSERT_OK(model && chain_plan(&self->plan, model, error) &&
                  chain_groups_size(&groups, &self->plan, error) &&
                  chain_groups_make(&groups, &self->plan, error) &&
                  chain_start(&self->plan, &groups,
                              rng_family_new(&experiment->rng, 1, arena, error), error),
              *error);
    const struct hamiltonian *hamiltonian = self->plan.hamiltonian->state;
    self->width = hamiltonian->force->width;
    ck_assert_uint_eq(self->width, self->plan.density->width);
    self->density = density_start(self->plan.density, 1, arena, error);
    self->force = force_start(hamiltonian->force, 1, arena, error);
    ASSERT_OK(self->density && self->force, *error);
}

/* Leaves the position at q. */
static double log_density_at(struct fixture *self, const double *q)
{
    double *u = self->position + self->width;
    double slopes[MOST_WIDTH];
    double sum = 0;
    ASSERT_OK(force_to_u(self->force, q, u, slopes, &sum, &self->error), self->error);
    transform_constrain(self->plan.density->transforms,
                        (struct coordinates){1, 0, self->width, false}, u, self->position, &sum);
    const double *const *outputs =
        density_run(self->density, self->plan.joint->all.program,
                    (struct density_position){1, self->position, false}, &self->error);
    ASSERT_OK(outputs, self->error);
    return sum + **outputs;
}

static double difference_at(struct fixture *self, double *q, size_t j)
{
    const double step = 1e-5;
    double middle = q[j];
    q[j] = middle + step;
    double above = log_density_at(self, q);
    q[j] = middle - step;
    double below = log_density_at(self, q);
    q[j] = middle;
    return (above - below) / (2 * step);
}

/* In (-1, 1), and never the same twice. */
static double scattered(size_t *count)
{
    return sin(1.7 * pow((double)++*count, 1.5));
}

START_TEST(the_force_is_the_gradient_of_the_density)
{
    struct fixture self = {0};
    start(&self, models[_i]);
    size_t count = 0;
    for (size_t point = 0; point < POINTS; point++) {
        double q[MOST_WIDTH] = {0};
        double precisions[MOST_WIDTH];
        double pulls[MOST_WIDTH];
        for (size_t j = 0; j < self.width; j++) {
            q[j] = scattered(&count);
            precisions[j] = point % 2 ? exp(2 * scattered(&count)) : 0;
            pulls[j] = precisions[j] * scattered(&count);
        }
        force_set(self.force, 1, self.position, (struct force_sites){precisions, pulls});
        ck_assert(isfinite(log_density_at(&self, q)));

        double back[MOST_WIDTH];
        ASSERT_OK(force_from_u(self.force, self.position + self.width, back, &self.error),
                  self.error);
        const double *gradient = force_gradient(self.force, q, &self.error);
        ASSERT_OK(gradient, self.error);
        for (size_t j = 0; j < self.width; j++) {
            ck_assert_double_eq_tol(back[j], q[j], 1e-9);
            ck_assert_double_eq_tol(gradient[j], difference_at(&self, q, j),
                                    1e-6 * (1 + fabs(gradient[j])));
        }
    }
    arena_free(&self.arena);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_force_is_the_gradient_of_the_density, 0, COUNT_OF(models));
}
