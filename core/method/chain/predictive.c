/* The search for unseen mass, under chains.
 *
 * A variable with no data, factor or circle below it has just its own law, given its parents and,
 * in a recursion, its own last value. So it can be searched in the cube, while all the others are
 * held at the chains' present states. Those others are not searched: their tails are known only as
 * far as the chains have gone, and stuck/stuck.h answers for the places that they declare. */
#include "method/chain/driver.h"

#include "law/node.h"
#include "model/excess.h"

/* Whether the variable's law is one that it can be drawn from, once its parents have been. */
static bool is_generative(const struct density_variable *variable, const size_t *places)
{
    const struct law *law = variable->law;
    for (size_t i = 0; i < variable->parents.count; i++)
        if (places[variable->parents.items[i]->index] > places[variable->index])
            return false;
    if (density_names_itself(variable) && variable->width > 1)
        return false;
    return !variable->data && (law->normalised || law_is_fixed(law)) && law_has_scores(law);
}

static void hold_with_parents(const struct density_variable *variable, bool *held)
{
    held[variable->index] = true;
    for (size_t i = 0; i < variable->parents.count; i++)
        held[variable->parents.items[i]->index] = true;
}

static bool seek_in_cube(const struct chain_driver *self, const struct unseen_request *request,
                         struct error *error)
{
    const struct method *method = &self->method;
    const struct model_density *density = self->plan.density;
    const struct chain_group *group = self->groups.items;
    size_t count = method->model->variable_count;
    size_t *places = ARENA_NEW(request->arena, size_t, count, error);
    const double **values = ARENA_NEW(request->arena, const double *, count, error);
    bool *held = ARENA_NEW(request->arena, bool, count, error);
    bool *recurs = ARENA_NEW(request->arena, bool, count, error);
    if (!places || !values || !held || !recurs)
        return false;
    for (size_t place = 0; place < count; place++)
        places[method->model->order[place]] = place;
    for (size_t i = 0; i < count; i++) {
        const struct density_variable *variable = &density->variables[i];
        values[i] = group->x + variable->first * group->n;
        recurs[i] = density_names_itself(variable);
        if (variable->law && !is_generative(variable, places))
            hold_with_parents(variable, held);
    }
    for (size_t place = count; place-- > 0;)
        if (held[method->model->order[place]])
            hold_with_parents(density_in_order(density, place), held);
    struct cube_source source = {method->model, NULL, {group->n, values, held, recurs}};
    return unseen_seek(&source, request, error);
}

static bool examine(const struct chain_driver *self, struct error *error)
{
    struct chain_run run = {&self->plan, &self->groups, &self->warmup.tuning, &self->visits,
                            self->family};
    return chain_stuck_examine(
        self->stuck, run, self->warmup.window_end + self->visits.steps * self->warmup.thin, error);
}

bool chain_seek_unseen(const struct method *method, const struct unseen_request *request,
                       struct error *error)
{
    const struct chain_driver *self = (const struct chain_driver *)method;
    return (request->count == 0 || seek_in_cube(self, request, error)) && examine(self, error) &&
           chain_stuck_judge(self->stuck, request, error);
}

bool chain_has_weighed(const struct method *method, const struct formula *source)
{
    const struct chain_driver *self = (const struct chain_driver *)method;
    struct error unused;
    return examine(self, &unused) && chain_stuck_has_weighed(self->stuck, source);
}

/* Each estimate carries its own doubt. A run with no estimates is for its draws, so it gets a
 * warning instead. */
bool chain_warn_if_stuck(const struct chain_driver *self, struct result *result,
                         struct arena *arena, struct error *error)
{
    if (result->estimate_count > 0)
        return true;
    if (!examine(self, error))
        return false;
    const char *warning = chain_stuck_warning(self->stuck);
    result->unsound |= warning != NULL;
    return !warning || method_warn(result, arena_format(arena, error, "%s", warning), arena, error);
}
