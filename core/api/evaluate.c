/* Shares a sampler's functions among the threads that call them, and builds each at its first use.
 */
#include "api/evaluation.h"
#include "api/sampler.h"
#include "plugin/registry.h"

#include <pthread.h>
#include <stdatomic.h>

struct evaluator {
    struct evaluation_plan plan;
    atomic_bool is_built;
    const struct error *refusal; /* why it cannot be */

    /* Left by the last call for the next, with the polynomials that it has fitted. */
    struct evaluation *_Atomic spare;
};

struct evaluators {
    pthread_mutex_t building;
    struct evaluator of[EVALUATION_FUNCTIONS];
};

static void free_spares(void *resource)
{
    struct evaluators *evaluators = resource;
    for (size_t i = 0; i < EVALUATION_FUNCTIONS; i++)
        evaluation_free(evaluators->of[i].spare);
}

struct evaluators *evaluators_new(struct arena *arena, struct error *error)
{
    struct evaluators blank = {.building = PTHREAD_MUTEX_INITIALIZER};
    struct evaluators *evaluators = arena_copy(arena, &blank, 1, sizeof blank, error);
    return evaluators && arena_defer(arena, free_spares, evaluators, error) ? evaluators : NULL;
}

/* Only this writes to a sampler's arena and graph once the sampler has been made. */
static bool build(variate_sampler *sampler, int function, struct error *error)
{
    struct evaluator *self = &sampler->evaluators->of[function];
    pthread_mutex_lock(&sampler->evaluators->building);
    if (self->refusal)
        *error = *self->refusal;
    else if (self->is_built ||
             evaluation_plan(&self->plan, &sampler->lone, function, &sampler->arena, error))
        self->is_built = true;
    else
        self->refusal = arena_copy(&sampler->arena, error, 1, sizeof *error, error);
    pthread_mutex_unlock(&sampler->evaluators->building);
    return self->is_built;
}

static bool evaluate(const variate_sampler *sampler, int function, struct evaluation_arrays arrays,
                     struct error *error)
{
    if (function < 0 || function >= EVALUATION_FUNCTIONS)
        return error_input(error, NOWHERE, "no function has the number %d", function);
    struct evaluator *self = &sampler->evaluators->of[function];
    if (!arguments_check(sampler->lone.parameters, arrays.arguments, error) ||
        (!self->is_built && !build((variate_sampler *)sampler, function, error)))
        return false;
    struct evaluation *work = atomic_exchange(&self->spare, NULL);
    if (!work && !(work = evaluation_new(&self->plan, error)))
        return false;
    bool done = evaluation_run(work, arrays, error);
    evaluation_free(atomic_exchange(&self->spare, work));
    return done;
}

bool variate_evaluate(const variate_sampler *sampler, int function,
                      const variate_argument *arguments, const double *at, double *out,
                      size_t count, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    struct evaluation_arrays arrays = {count, arguments, at, out};
    bool done = evaluate(sampler, function, arrays, &boundary.error);
    done = plugin_none_crashed(sampler->plugins, &boundary.error) && done;
    return boundary_leave(&boundary, done, error);
}
