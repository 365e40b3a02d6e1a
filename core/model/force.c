#include "model/force.h"

#include "formula/gradient.h"
#include "formula/structure.h"
#include "formula/substitute.h"
#include "law/node.h"
#include "law/smooth.h"
#include "model/cube.h"
#include "model/noncentred.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

/* -- Building ---------------------------------------------------------------------------------- */

struct builder {
    struct noncentring map;
    struct model_force *force;
    struct density_work *work;
    const double *start;
    struct arena *arena;
    struct formula_list terms, to_u, from_u;
};

static bool is_moved(const struct model_density *density, const struct density_variable *variable)
{
    return variable->width > 0 && variable->first < density->joint_width &&
           !law_is_discrete(variable->law);
}

static bool add_to(struct builder *self, struct formula_list *list, const struct formula *formula)
{
    return formula && formula_list_add(list, formula, self->arena, self->map.error);
}

static const struct transform *find_kinds(const struct builder *self,
                                          const struct density_variable *variable)
{
    if (!variable->law->support_varies)
        return self->map.density->transforms + variable->first;
    struct error *error = self->map.error;
    struct transform *kinds = ARENA_NEW(self->arena, struct transform, variable->width, error);
    double *ends = ARENA_NEW(self->arena, double, 2 * variable->width, error);
    struct density_conditional law;
    if (!kinds || !ends ||
        !density_condition(self->work, variable, variable->law,
                           (struct density_position){1, self->start, false}, &law, error) ||
        !density_support(law, ends, ends + variable->width, error))
        return NULL;
    transform_choose(variable->law, ends, ends + variable->width, kinds);
    return kinds;
}

static bool note_mapped(struct builder *self, const struct density_variable *variable,
                        const struct noncentred *map)
{
    struct density_variables *mapped = &self->force->mapped;
    const struct formula *ones =
        formula_filled(self->map.graph, variable->law->shape, 1, self->map.error);
    mapped->items[mapped->count++] = variable;
    return add_to(self, &self->to_u, map->u) &&
           add_to(self, &self->to_u, BINARY(&self->map, map->slope, "*", ones)) &&
           add_to(self, &self->from_u, map->q);
}

/* Sets *is_factor if the variable's own law has yet to be counted. */
static bool add_value(struct builder *self, const struct density_variable *variable,
                      bool *is_factor)
{
    const struct transform *kinds = find_kinds(self, variable);
    struct noncentred map;
    if (!kinds || !noncentred_make(&self->map, variable, kinds, &map))
        return false;
    for (size_t j = 0; j < variable->width; j++)
        self->force->columns[variable->first + j] = map.has_site ? FORCE_SITED : FORCE_MOVED;
    self->force->moved += variable->width;
    self->force->sited += map.has_site ? variable->width : 0;
    *is_factor = !map.has_own_term;
    return add_to(self, &self->terms, map.terms) && (!map.u || note_mapped(self, variable, &map)) &&
           formula_replace(self->map.from_q, variable->source->value, map.x, self->map.error);
}

static bool add_factor(struct builder *self, const struct density_variable *variable)
{
    const struct noncentring *map = &self->map;
    const struct formula *terms = law_smooth_log_density(variable->law, variable->source->value,
                                                         map->graph, self->arena, map->error);
    return terms && add_to(self, &self->terms, formula_substitute(map->from_q, terms, map->error));
}

/* A trajectory may pass where the variable's own law has no density. As in the density program, a
 * user's plugin below it then reads NaN. */
static bool add_guard(struct builder *self, const struct density_variable *variable)
{
    const struct noncentring *map = &self->map;
    const struct formula *value = variable->source->value;
    struct law_node law = {map->graph, variable->law, variable->law->arguments, self->arena};
    const struct formula *allowed =
        BINARY(map, law_node_log_density(law, value, map->error), ">", NUMBER(map, -INFINITY));
    const struct formula *guarded =
        formula_if(map->graph, allowed, value, NUMBER(map, NAN), map->error);
    return guarded &&
           formula_replace(map->from_q, value, formula_substitute(map->from_q, guarded, map->error),
                           map->error);
}

/* First the values that follow no others, since laws in a circle may name any of them. */
static bool add_variables(struct builder *self)
{
    const struct noncentring *map = &self->map;
    const struct model_density *density = map->density;
    size_t count = density->model->variable_count;
    for (size_t i = 0; i < count; i++) {
        const struct density_variable *variable = &density->variables[i];
        if (variable->width == 0)
            continue;
        const struct formula *x = noncentred_columns(map, MAP_X, variable);
        if (!formula_replace(map->from_x, variable->source->value, x, map->error) ||
            !(is_moved(density, variable)
                  ? noncentred_may_follow(density, variable) ||
                        add_value(self, variable, &(bool){true})
                  : formula_replace(map->from_q, variable->source->value, x, map->error)))
            return false;
    }
    for (size_t place = 0; place < count; place++) {
        const struct density_variable *variable = density_in_order(density, place);
        bool moved = is_moved(density, variable);
        bool is_factor = variable->is_factor;
        if ((moved && noncentred_may_follow(density, variable) &&
             !add_value(self, variable, &is_factor)) ||
            (is_factor && !add_factor(self, variable)) ||
            (moved && is_factor && variable->guarded != variable->value &&
             !add_guard(self, variable)))
            return false;
    }
    return true;
}

static bool compile(struct builder *self)
{
    struct noncentring *map = &self->map;
    struct model_force *force = self->force;
    struct formula_list given = {MAP_INPUTS, map->inputs};
    struct formula_list gradient = {0};
    if (!formula_gradient(map->graph, self->terms, (struct formula_list){1, &map->inputs[MAP_Q]},
                          &gradient, map->error) ||
        !(force->gradient = formula_compile_in_blocks(given, gradient, (struct formula_list){0},
                                                      self->arena, map->error)) ||
        !(force->to_u = formula_compile(given, self->to_u, self->arena, map->error)) ||
        !(force->from_u = formula_compile(given, self->from_u, self->arena, map->error)))
        return false;
    force->work = DENSITY_OPERATION_WORK * formula_program_work(force->gradient);
    return true;
}

const struct model_force *force_new(struct density_work *work, const double *start,
                                    struct error *error)
{
    const struct model_density *density = work->density;
    struct arena *arena = density->model->arena;
    struct formula_graph *graph = density->model->scope.graph;
    struct model_force force = {
        .width = density->joint_width,
        .columns = ARENA_NEW(arena, enum force_column, density->joint_width, error),
        .mapped.items = ARENA_NEW(arena, const struct density_variable *,
                                  density->model->variable_count, error),
    };
    struct builder self = {
        .map = {density, graph, error, .from_q = formula_substitution_new(graph, arena, error),
                .from_x = formula_substitution_new(graph, arena, error)},
        .force = &force,
        .work = work,
        .start = start,
        .arena = arena,
    };
    static const char *const names[MAP_INPUTS] = {"x", "q", "precision", "pull"};
    bool made = force.columns && force.mapped.items && self.map.from_q && self.map.from_x;
    for (size_t k = 0; made && k < MAP_INPUTS; k++) {
        struct shape shape = shape_vector(k == MAP_X ? density->width : force.width);
        made = (self.map.inputs[k] = formula_input(graph, names[k], SIZE_MAX, shape, error));
    }
    return made && add_variables(&self) && compile(&self)
               ? arena_copy(arena, &force, 1, sizeof force, error)
               : NULL;
}

/* -- Running ----------------------------------------------------------------------------------- */

struct force_work {
    const struct model_force *force;
    struct formula_machine *gradient, *to_u, *from_u;
    size_t n;
    const double *given[MAP_INPUTS];
    double *precisions, *pulls, *logs; /* tiles as wide as q */
};

struct force_work *force_start(const struct model_force *force, size_t capacity,
                               struct arena *arena, struct error *error)
{
    size_t room = force->mapped.count > 0 ? force->width * capacity : 0;
    struct force_work work = {
        .force = force,
        .gradient = formula_machine_new(force->gradient, capacity, arena, error),
        .to_u = formula_machine_new(force->to_u, capacity, arena, error),
        .from_u = formula_machine_new(force->from_u, capacity, arena, error),
        .precisions = ARENA_NEW(arena, double, room, error),
        .pulls = ARENA_NEW(arena, double, room, error),
        .logs = ARENA_NEW(arena, double, room, error),
    };
    work.given[MAP_PRECISION] = work.precisions;
    work.given[MAP_PULL] = work.pulls;
    return work.gradient && work.to_u && work.from_u && work.precisions && work.pulls && work.logs
               ? arena_copy(arena, &work, 1, sizeof work, error)
               : NULL;
}

void force_set(struct force_work *work, size_t n, const double *x, struct force_sites sites)
{
    const struct model_force *force = work->force;
    work->n = n;
    work->given[MAP_X] = x;
    if (force->sited == 0)
        return;
    array_spread(n, force->width, (struct column){sites.precisions, 1, false}, work->precisions);
    array_spread(n, force->width, (struct column){sites.pulls, 1, false}, work->pulls);
}

static const double *const *run(struct force_work *work, struct formula_machine *machine,
                                size_t outputs, const double *q, struct error *error)
{
    work->given[MAP_Q] = q;
    return formula_run(machine, tile_quiet(work->n, work->given), 0, outputs, error)
               ? formula_outputs(machine)
               : NULL;
}

const double *force_gradient(struct force_work *work, const double *q, struct error *error)
{
    const double *const *outputs = run(work, work->gradient, 1, q, error);
    return outputs ? *outputs : NULL;
}

/* Puts every `step`th output into the columns of its variable. */
static void scatter(const struct force_work *work, const double *const *outputs, size_t step,
                    double *tile)
{
    struct density_variables mapped = work->force->mapped;
    for (size_t i = 0; i < mapped.count; i++)
        memcpy(tile + mapped.items[i]->first * work->n, outputs[i * step],
               mapped.items[i]->width * work->n * sizeof *tile);
}

bool force_to_u(struct force_work *work, const double *q, double *u, double *slopes,
                double *log_jacobian, struct error *error)
{
    const struct model_force *force = work->force;
    size_t count = force->width * work->n;
    memcpy(u, q, count * sizeof *u);
    array_fill(work->n, 0, log_jacobian);
    if (force->mapped.count == 0)
        return true;
    const double *const *outputs = run(work, work->to_u, 2 * force->mapped.count, q, error);
    if (!outputs)
        return false;
    array_fill(count, 1, slopes);
    scatter(work, outputs, 2, u);
    scatter(work, outputs + 1, 2, slopes);
    array_log(count, slopes, work->logs);
    density_add_terms(work->n, force->width, NULL, work->logs, log_jacobian);
    return true;
}

bool force_from_u(struct force_work *work, const double *u, double *q, struct error *error)
{
    const double *const *outputs = run(work, work->from_u, work->force->mapped.count, u, error);
    memcpy(q, u, work->force->width * work->n * sizeof *q);
    if (outputs)
        scatter(work, outputs, 1, q);
    return outputs != NULL;
}
