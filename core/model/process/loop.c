/* Builds the law of a process: lowers its rows once, and lays out the slots. */
#include "model/process/builder.h"

#include "base/whole.h"
#include "formula/structure.h"
#include "law/mapper.h"
#include "model/process/process.h"
#include "rng/sobol.h"

#include <math.h>
#include <stdio.h>

enum {
    /* Places that a map takes from its point. The first leaves most of Sobol's dimensions to other
     * variables. The second is for a loop of unknown length, which may well use but few. */
    MOST_AXES = 1024,
    OPEN_AXES = 64,
    OPEN_STEPS = 32, /* what such a loop is taken to cost */

    /* A batch ends with a few short steps for its longest draws. Over so many that cost is slight,
     * and their values stay in the second-level cache. */
    MOST_BATCH = 8192,
    BATCH_VALUES = 1 << 16,
};

/* -- The rows ---------------------------------------------------------------------------------- */

static bool lower_phase(struct builder *self, enum loop_phase which, size_t first, size_t end)
{
    struct rows *rows = self->rows;
    struct phase *phase = &self->loop->phases[which];
    phase->row_count = end - first;
    phase->rows = ARENA_NEW(self->arena, struct loop_row, end - first, self->error);
    for (size_t i = 0; phase->rows && i < phase->row_count; i++) {
        const struct experiment_row *source = &rows->source->rows[first + i];
        struct loop_row *row = &phase->rows[i];
        row->variable =
            (struct model_variable){.name = source->variable.name.text, .id = SLOT_DRAW};
        if (!rows_lower(rows, source, &row->variable, self->error) ||
            (row->variable.has_law && !phase_prepare_row(rows->model, row, self->error)))
            return false;
        phase->axes += row->mapped ? law_axes(row->mapped) : 0;
    }
    for (size_t i = 0; i < rows->source->members.count; i++)
        self->slots[SLOT_MEMBERS + i].after[which] = rows->values[i];
    return phase->rows != NULL;
}

static const struct formula *carry(struct builder *self, size_t slot, const char *name,
                                   struct shape shape)
{
    struct slot_formulas *formulas = &self->slots[slot];
    formulas->input = formula_input(self->graph, name, slot, shape, self->error);
    return formulas->after[LOOP_STEP] = formulas->input;
}

/* A row that starts as a constant, and that no step assigns, stays that constant. */
static bool carry_members(struct builder *self)
{
    struct rows *rows = self->rows;
    const struct experiment_process *source = rows->source;
    bool *assigned = ARENA_NEW(self->arena, bool, source->member_count + 1, self->error);
    for (size_t i = source->first_of_step; assigned && i < source->row_count; i++)
        assigned[source->rows[i].member] = true;
    for (size_t i = 0; assigned && i < source->first_of_step; i++) {
        size_t member = source->rows[i].member;
        const struct formula **value = &rows->values[member];
        if (member < source->members.count && (assigned[member] || !formula_values(*value)) &&
            !(*value = carry(self, SLOT_MEMBERS + member, source->rows[i].variable.name.text,
                             formula_shape(*value))))
            return false;
    }
    return assigned != NULL;
}

static bool lower_rows(struct builder *self)
{
    struct rows *rows = self->rows;
    const struct experiment_process *source = rows->source;
    struct slot_formulas *taken = &self->slots[SLOT_TAKEN];
    if (!lower_phase(self, LOOP_START, 0, source->first_of_step) || !carry_members(self))
        return false;
    self->slots[SLOT_DRAW].after[LOOP_START] = carry(self, SLOT_DRAW, "the draw", SHAPE_SCALAR);
    taken->after[LOOP_START] = rows->t;
    rows->t = formula_binary(self->graph, carry(self, SLOT_TAKEN, "t - 1", SHAPE_SCALAR), "+",
                             formula_number(self->graph, 1, self->error), self->error);
    taken->after[LOOP_STEP] = rows->t;
    rows->stepping = true;
    return self->slots[SLOT_DRAW].input && rows->t &&
           lower_phase(self, LOOP_STEP, source->first_of_step, source->row_count);
}

/* Says when a draw goes on. */
static bool lower_ending(struct builder *self)
{
    struct loop *loop = self->loop;
    struct formula_graph *graph = self->graph;
    struct error *error = self->error;
    const struct experiment_process *source = self->rows->source;
    const struct formula *limit = self->rows->values[source->member_count - 1];
    const struct formula *until = self->rows->values[source->member_count];
    self->steps = limit && formula_values(limit) ? *formula_values(limit) : NAN;
    loop->has_limit = limit != NULL;
    loop->has_drawn_limit = limit && isnan(self->steps);
    loop->lockstep = self->steps > 0 && !until ? (uint64_t)self->steps : 0;
    loop->phases[LOOP_START].may_end = limit && !(self->steps > 0);
    loop->phases[LOOP_STEP].may_end = loop->lockstep == 0;
    if (loop->lockstep > 0)
        return true;

    const struct formula **goes_on = &self->goes_on[LOOP_STEP];
    if (loop->phases[LOOP_START].may_end &&
        !(self->goes_on[LOOP_START] =
              formula_binary(graph, limit, ">", formula_number(graph, 0, error), error)))
        return false;
    if (loop->has_drawn_limit) {
        self->slots[SLOT_LIMIT].after[LOOP_START] = limit;
        if (!(limit = carry(self, SLOT_LIMIT, "steps", SHAPE_SCALAR)))
            return false;
    }
    *goes_on = until ? formula_unary(graph, "not", until, error)
                     : formula_binary(graph, self->rows->t, "<", limit, error);
    if (until && limit)
        *goes_on = formula_binary(graph, *goes_on, "and",
                                  formula_binary(graph, self->rows->t, "<", limit, error), error);
    return *goes_on != NULL;
}

/* -- The slots --------------------------------------------------------------------------------- */

static bool add_import_slots(struct builder *self)
{
    size_t own = self->imports.first_id;
    struct loop *loop = self->loop;
    loop->slot_count = own + self->imports.inner.count;
    loop->slots = ARENA_NEW(self->arena, struct slot, loop->slot_count, self->error);
    struct slot_formulas *all =
        ARENA_NEW(self->arena, struct slot_formulas, loop->slot_count, self->error);
    if (!loop->slots || !all)
        return false;
    for (size_t s = 0; s < loop->slot_count; s++) {
        const struct formula *input = s < own ? NULL : self->imports.inner.items[s - own];
        all[s] = s < own ? self->slots[s] : (struct slot_formulas){input, {input, input}};
        const struct formula *value = all[s].after[LOOP_STEP];
        loop->slots[s] = (struct slot){value ? shape_width(formula_shape(value)) : 0, false,
                                       NO_COLUMN, NO_COLUMN};
    }
    self->slots = all;
    return true;
}

static bool allot(struct builder *self, struct shape shape, size_t *first)
{
    *first = self->columns;
    self->columns += shape_width(shape);
    return self->columns <= LIMIT_DRAW_VALUES ||
           error_input(self->error, self->loop->law.where,
                       "with %s, one draw has more than the limit of %d values", self->loop->name,
                       LIMIT_DRAW_VALUES);
}

static bool allot_columns(struct builder *self)
{
    const struct experiment_process *source = self->rows->source;
    struct loop *loop = self->loop;
    if (loop->lockstep == 0 && !allot(self, SHAPE_SCALAR, &loop->slots[SLOT_TAKEN].last))
        return false;
    for (size_t i = 0; i < source->members.count; i++)
        if (!is_fixed(&self->slots[SLOT_MEMBERS + i]) &&
            !allot(self, formula_shape(self->rows->values[i]), &loop->slots[SLOT_MEMBERS + i].last))
            return false;
    for (size_t i = source->first_of_step; loop->lockstep > 0 && i < source->row_count; i++) {
        size_t member = source->rows[i].member;
        struct shape shape;
        if (rows_wants_history(self->rows, &source->rows[i]) &&
            !(shape_of_history(self, member, &shape) &&
              allot(self, shape, &loop->slots[SLOT_MEMBERS + member].history)))
            return false;
    }
    return true;
}

/* A slot is carried if a row, the ending or the law's value reads it. The id of an input is its
 * slot, or SLOT_DRAW for the value of a law. */
static bool mark_carried(struct builder *self)
{
    struct loop *loop = self->loop;
    const struct phase *step = &loop->phases[LOOP_STEP];
    struct formula_list read = {0};
    struct formula_list inputs = {0};
    bool listed = !step->may_end ||
                  formula_list_add(&read, self->goes_on[LOOP_STEP], self->arena, self->error);
    for (const struct loop_row *row = step->rows; row < step->rows + step->row_count; row++) {
        struct formula_list own = {1, (const struct formula **)&row->variable.value};
        listed = listed && formula_list_extend(&read, row->sampler ? row->sampler->arguments : own,
                                               self->arena, self->error);
    }
    for (size_t s = 0; listed && s < loop->slot_count; s++)
        listed = loop->slots[s].last == NO_COLUMN ||
                 formula_list_add(&read, self->slots[s].after[LOOP_STEP], self->arena, self->error);
    if (!listed || !formula_list_inputs(self->graph, read, &inputs, self->error))
        return false;

    for (size_t i = 0; i < inputs.count; i++)
        loop->slots[formula_input_id(inputs.items[i])].is_carried = true;
    loop->slots[SLOT_DRAW].is_carried = true;
    return true;
}

/* -- The law ----------------------------------------------------------------------------------- */

/* In a draw with no steps, a row with no start is 0 here. What nothing reads is SLOT_DRAW, which
 * costs nothing. */
static const struct formula *output_of(const struct builder *self, enum loop_phase which, size_t s)
{
    const struct slot *slot = &self->loop->slots[s];
    const struct slot_formulas *formulas = &self->slots[s];
    bool ends = which == LOOP_STEP || self->loop->phases[which].may_end;
    if (!slot->is_carried && !(ends && slot->last != NO_COLUMN))
        return self->slots[SLOT_DRAW].input;
    return formulas->after[which]
               ? formulas->after[which]
               : formula_filled(self->graph, formula_shape(formulas->after[LOOP_STEP]), 0,
                                self->error);
}

static bool add(const struct builder *self, struct formula_list *list, const struct formula *item)
{
    return item && formula_list_add(list, item, self->arena, self->error);
}

static bool compile(const struct builder *self, enum loop_phase which, bool maps)
{
    struct phase *phase = &self->loop->phases[which];
    const struct formula *draw = self->slots[SLOT_DRAW].input;
    struct formula_list given = {0};
    struct formula_list outputs = {0};
    bool listed = which == LOOP_STEP ||
                  (formula_list_extend(&given, self->imports.inner, self->arena, self->error) &&
                   add(self, &given, draw));
    for (size_t i = 0; listed && i < phase->row_count; i++)
        listed = add(self, &outputs, phase->rows[i].variable.value);
    listed = listed && add(self, &outputs, phase->may_end ? self->goes_on[which] : draw);
    for (size_t s = 0; listed && s < self->loop->slot_count; s++) {
        const struct formula *input = self->slots[s].input;
        if (which == LOOP_STEP && !input)
            input = formula_input(self->graph, "nothing", s, SHAPE_SCALAR, self->error);
        listed = add(self, &outputs, output_of(self, which, s)) &&
                 (which == LOOP_START || add(self, &given, input));
    }
    const struct model *model = self->rows->model;
    return listed && phase_compile(phase, LOOP_STREAM, given, outputs, model, self->error) &&
           (!maps || phase_compile(phase, LOOP_PLACES, given, outputs, model, self->error));
}

static double work_of(const struct builder *self, enum loop_source source)
{
    const struct phase *phases = self->loop->phases;
    double steps = self->loop->lockstep > 0 ? self->steps : fmin(self->steps, OPEN_STEPS);
    return formula_program_work(phases[LOOP_START].programs[source]) +
           formula_program_work(phases[LOOP_STEP].programs[source]) * steps;
}

/* A method that aims its draws would aim the given places alone, and take what it found there for
 * all that there is. */
static bool plan_places(const struct builder *self)
{
    struct loop *loop = self->loop;
    bool aims = self->rows->model->experiment->method->adapts;
    size_t each = loop->phases[LOOP_STEP].axes;
    double needed = (double)loop->phases[LOOP_START].axes;
    if (each > 0)
        needed += isnan(self->steps) ? INFINITY : self->steps * (double)each;
    if (aims && needed > SOBOL_DIMENSIONS)
        return error_input(self->error, loop->law.where,
                           "adaptive must aim every draw in %s, so that needs constant 'steps', "
                           "with or without 'until', and at most %d random values in them; write "
                           "it so, or use 'method: monte_carlo' or 'method: sobol'",
                           loop->name, SOBOL_DIMENSIONS);
    loop->given_axes =
        (size_t)(aims ? needed : fmin(needed, isinf(needed) ? OPEN_AXES : MOST_AXES));
    loop->law.program.uniforms =
        whole_max(loop->given_axes + (needed > (double)loop->given_axes), 1);
    return true;
}

static bool build_law(struct builder *self)
{
    struct loop *loop = self->loop;
    struct law *law = &loop->law;
    bool maps = phase_has_map(&loop->phases[LOOP_START]) && phase_has_map(&loop->phases[LOOP_STEP]);
    if (!compile(self, LOOP_START, maps) || !compile(self, LOOP_STEP, maps))
        return false;
    law->slots = loop_slots;
    law->slots.from_uniforms = maps ? law->slots.from_uniforms : NULL;
    law->shape = shape_vector(self->columns);
    law->arguments = law->whole_arguments = self->imports.outer;
    law->normalised = law->signed_tails = true;
    law->log_normalizer = law->u_error = NAN;
    law->program.draw_work = work_of(self, LOOP_STREAM);
    law->program.map_work = maps ? work_of(self, LOOP_PLACES) : 0;

    /* A user's function is not called for draws that the run may not need. */
    law->program.opaque = is_opaque(loop);
    size_t batch = loop->lockstep == 0 && law_is_fixed(law) && !is_opaque(loop) ? MOST_BATCH : 0;
    while (batch * self->columns > BATCH_VALUES)
        batch /= 2;
    law->program.batch = batch;
    return plan_places(self);
}

bool loop_define(struct rows *rows, struct error *error)
{
    struct arena *arena = rows->model->arena;
    struct builder self = {
        .rows = rows,
        .loop = ARENA_NEW(arena, struct loop, 1, error),
        .slots = ARENA_NEW(arena, struct slot_formulas, SLOT_MEMBERS + rows->source->members.count,
                           error),
        .graph = rows->scope.graph,
        .arena = arena,
        .error = error,
    };
    if (!self.loop || !self.slots)
        return false;
    self.imports.first_id = SLOT_MEMBERS + rows->source->members.count;
    rows->imports = &self.imports;
    self.loop->name = self.loop->law.name = rows->process->name;
    self.loop->law.where = rows->process->where;
    bool defined = lower_rows(&self) && lower_ending(&self) && add_import_slots(&self) &&
                   allot_columns(&self) && mark_carried(&self) && build_law(&self) &&
                   members_define(&self);
    rows->imports = NULL;
    return defined;
}

bool process_is_deterministic(const struct model_variable *variable)
{
    if (!variable->source->process || !variable->has_law)
        return false;
    const struct phase *phases = ((const struct loop *)variable->law)->phases;
    for (const struct phase *phase = phases; phase < phases + LOOP_PHASES; phase++)
        for (size_t i = 0; i < phase->row_count; i++)
            if (phase->rows[i].sampler)
                return false;
    return true;
}

struct process_text process_name_place(const struct law *law, size_t axis)
{
    const struct loop *loop = (const struct loop *)law;
    const struct phase *phase = &loop->phases[LOOP_START];
    struct process_text name;
    char when[32] = "at the start";
    if (axis >= loop->given_axes) {
        snprintf(name.text, sizeof name.text, "a late step of %s", loop->name);
        return name;
    }
    if (axis >= phase->axes) {
        axis -= phase++->axes;
        snprintf(when, sizeof when, "in step %zu", 1 + axis / phase->axes);
        axis %= phase->axes;
    }
    const struct loop_row *row = phase->rows;
    for (; !row->mapped || axis >= law_axes(row->mapped); row++)
        axis -= row->mapped ? law_axes(row->mapped) : 0;
    snprintf(name.text, sizeof name.text, "a rare %s.%s %s", loop->name, row->variable.name, when);
    return name;
}

size_t process_list_series(const struct law *law, size_t first, size_t room,
                           struct rare_series *series)
{
    const struct loop *loop = (const struct loop *)law;
    const struct phase *step = &loop->phases[LOOP_STEP];
    size_t end = first + loop->given_axes;
    size_t count = 0;
    first += loop->phases[LOOP_START].axes;
    for (size_t i = 0; i < step->row_count && count < room && first + step->axes < end; i++) {
        if (!step->rows[i].mapped)
            continue;
        series[count] =
            (struct rare_series){first, law_axes(step->rows[i].mapped), step->axes, end};
        first += series[count++].width;
    }
    return count;
}
