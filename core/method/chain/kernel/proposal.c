/* Metropolis-Hastings in x by the user's `proposal`: a step plugin, or a draw from a law. One that
 * would bias the chains is refused. */
#include "base/number.h"
#include "law/plugin_law.h"
#include "method/chain/kernel.h"
#include "method/chain/loop_kernels.h"
#include "plugin/load.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

/* Either a step, whose memory is the move's columns, or a law. */
struct proposal {
    const struct plugin *plugin;
    const struct plugin_call *step;
    const struct law *law;
    const struct density_program *arguments;
    bool follows; /* the arguments name the variable, as in normal(x, 1) */
};

static const struct syntax *call_of(const struct chain_move *move)
{
    return move->variable->source->source->proposal;
}

static size_t size_of(const struct density_variable *variable)
{
    return variable->law->shape.rank == 1 ? variable->width : 0;
}

static bool check_shape(const struct density_variable *variable, struct shape shape,
                        struct error *error)
{
    return shape_equal(shape, variable->law->shape) ||
           error_input(error, NOWHERE, "the proposal gives %s, but %s is %s",
                       shape_describe(shape).text, variable->source->name,
                       shape_describe(variable->law->shape).text);
}

static bool read_arguments(const struct chain_move *move, struct model_density *density,
                           struct formula_list arguments, struct error *error)
{
    struct proposal *proposal = move->state;
    struct density_variables named;
    if (!density_find_named(density, arguments, &named, error))
        return false;
    proposal->follows = density_is_among(move->variable, named);
    proposal->arguments = density_formulas(density, arguments, error);
    return proposal->arguments != NULL;
}

static bool read_step(struct chain_move *move, struct model_density *density, struct error *error)
{
    const struct model *model = density->model;
    const struct density_variable *variable = move->variable;
    const char *name = variable->source->name;
    struct proposal *proposal = move->state;
    struct law_request request = {
        .scope = &model->scope, .variable = name, .size = size_of(variable), .arena = model->arena};
    struct formula_list varying = {0};
    proposal->step = plugin_bind_syntax(&request, proposal->plugin, call_of(move), &varying, error);
    if (!proposal->step || !check_shape(variable, plugin_call_shape(proposal->step), error) ||
        !read_arguments(move, density, varying, error))
        return false;
    if (proposal->follows)
        return error_input(error, NOWHERE,
                           "a step's arguments cannot depend on %s, which it moves; propose from "
                           "a law instead, such as normal(%s, sd)",
                           name, name);
    move->columns = plugin_step_memory(proposal->step);
    const struct variate_plugin *declared = &proposal->plugin->declared;
    return variable->law->constraint != LAW_SIMPLEX || plugin_is_joint(declared) ||
           error_input(error, NOWHERE,
                       "%s moves each element alone, so those of %s would not sum to 1; remove "
                       "the proposal",
                       declared->name, name);
}

static bool read_law(const struct chain_move *move, struct model_density *density,
                     struct error *error)
{
    const struct model *model = density->model;
    const struct density_variable *variable = move->variable;
    struct proposal *proposal = move->state;
    const struct law *law =
        model_law(model, variable->source, call_of(move), size_of(variable), error);
    if (!law || !check_shape(variable, law->shape, error))
        return false;
    if (law->constraint != variable->law->constraint)
        return error_input(error, NOWHERE,
                           "%s takes %s, and its proposal must take the same kind of value",
                           variable->source->name,
                           law_is_discrete(variable->law)             ? "whole numbers"
                           : variable->law->constraint == LAW_SIMPLEX ? "proportions"
                                                                      : "real numbers");
    proposal->law = law_for_drawing(law, model->arena, error);
    if (!proposal->law || !read_arguments(move, density, proposal->law->arguments, error))
        return false;
    return (proposal->law->slots.log_density &&
            (proposal->law->normalised || !proposal->follows)) ||
           error_input(error, NOWHERE, "a proposal needs a normalised density, which %s lacks",
                       law->name);
}

static bool read_proposal(struct chain_move *move, struct model_density *density,
                          struct error *error)
{
    const struct model *model = density->model;
    const struct syntax *call = call_of(move);
    struct proposal *proposal = move->state = ARENA_NEW(model->arena, struct proposal, 1, error);
    if (!proposal || (call->kind == SYNTAX_CALL &&
                      !plugin_find(model->scope.plugins, call->name, &proposal->plugin, error)))
        return false;
    bool is_step = proposal->plugin && proposal->plugin->declared.kind == VARIATE_STEP;
    return is_step ? read_step(move, density, error) : read_law(move, density, error);
}

static bool plan(struct chain_move *move, const struct chain_plan *whole, struct error *error)
{
    move->work = CHAIN_VALUE_WORK * (double)move->variable->width + 2 * move->blanket->work;
    return read_proposal(move, whole->density, error) || error_locate(error, call_of(move)->where);
}

static void *start(const struct chain_move *move, size_t capacity, struct arena *arena,
                   struct error *error)
{
    const struct proposal *proposal = move->state;
    return proposal->step ? (void *)plugin_start(proposal->step, capacity, arena, error)
                          : law_start(proposal->law, capacity, arena, error);
}

/* The tile is not quiet: an argument out of range is the user's error, and must be reported. */
static bool find_arguments(struct density_work *density, const struct chain_move *move, size_t n,
                           const double *x, struct tile *arguments, struct error *error)
{
    const struct proposal *proposal = move->state;
    struct density_position position = {n, x, false};
    *arguments = tile_of(n, density_run(density, proposal->arguments, position, error));
    return arguments->arguments != NULL;
}

/* The supports of the target and of the proposal, at one point. */
struct supports {
    double *lower, *upper;
    double *least, *most;
};

static bool check_cover(const struct density_variable *variable, struct supports supports,
                        struct error *error)
{
    for (size_t j = 0; j < variable->width; j++)
        if (supports.least[j] > supports.lower[j] || supports.most[j] < supports.upper[j])
            return error_input(error, NOWHERE,
                               "the proposal cannot cover the support of %s: it reaches from %s to "
                               "%s, and the target from %s to %s; use a wider one, or none",
                               variable->source->name, number_format(supports.least[j]).text,
                               number_format(supports.most[j]).text,
                               number_format(supports.lower[j]).text,
                               number_format(supports.upper[j]).text);
    return true;
}

static bool check_reach(const struct chain_move *move, struct chain_starts starts,
                        struct arena *scratch, struct error *error)
{
    const struct density_variable *variable = move->variable;
    const struct proposal *proposal = move->state;
    size_t width = variable->width;
    double *room = ARENA_NEW(scratch, double, 4 * width, error);
    struct density_conditional law = {.work = start(move, 1, scratch, error)};
    if (!room || !law.work)
        return false;
    struct supports supports = {room, room + width, room + 2 * width, room + 3 * width};
    if (proposal->step) {
        struct variate_range range = plugin_support(&proposal->plugin->declared);
        array_fill(width, range.lower, supports.least);
        array_fill(width, range.upper, supports.most);
    }
    for (size_t i = 0; i < starts.count; i++) {
        const double *x = starts.x + i * starts.density->density->width;
        struct density_conditional target;
        if (!density_condition(starts.density, variable, variable->law,
                               (struct density_position){1, x, false}, &target, error) ||
            !density_support(target, supports.lower, supports.upper, error) ||
            !find_arguments(starts.density, move, 1, x, &law.arguments, error) ||
            (proposal->law && !density_support(law, supports.least, supports.most, error)) ||
            !check_cover(variable, supports, error))
            return false;
    }
    return true;
}

/* A law that follows the variable is a walk, and need not reach everywhere at once. */
static bool check(const struct chain_move *move, struct chain_starts starts, struct error *error)
{
    const struct proposal *proposal = move->state;
    struct arena scratch = {0};
    bool reaches = proposal->follows || check_reach(move, starts, &scratch, error);
    arena_free(&scratch);
    return reaches || error_locate(error, call_of(move)->where);
}

/* The probability with which each chain is about to accept. */
static void find_chances(const struct chain_work *work, double *chances)
{
    size_t n = work->group.n;
    for (size_t i = 0; i < n; i++) {
        double log_odds = work->proposed[i] - work->current[i] + work->log_ratio[i];
        chances[i] = !isfinite(log_odds) ? -TRANSFORM_VAST : log_odds < 0 ? log_odds : 0;
    }
    array_exp(n, chances, chances);
}

static bool try_step(struct chain_work *work, const struct chain_move *move,
                     struct coordinates changed, struct error *error)
{
    struct plugin_work *plugin = work->own[move->index];
    size_t at = changed.first * changed.n;
    struct plugin_move step = {work->saved_x + at, work->group.x + at, work->log_ratio,
                               chain_columns_of(&work->group, move),
                               law_is_discrete(move->variable->law)};
    struct tile arguments;
    if (!find_arguments(work->density, move, changed.n, work->group.x, &arguments, error) ||
        !plugin_step(plugin, arguments, work->stream, step, error) ||
        !chain_evaluate_trial(work, move, changed, error))
        return false;
    if (work->tuning->gain == 0)
        return true;
    find_chances(work, work->spare);
    return find_arguments(work->density, move, changed.n, work->group.x, &arguments, error) &&
           plugin_adapt(plugin, arguments, work->spare, step.memory, error);
}

/* The way back starts from the new x, where the law's arguments need be valid only if the target's
 * density is positive. */
static void undo_lost(struct chain_work *work, struct coordinates changed)
{
    for (size_t i = 0; i < changed.n; i++)
        work->flags[i] = isfinite(work->proposed[i] + work->log_ratio[i]);
    SIMD_PICK(chain_loops)->restore(changed, work->flags, work->saved_x, work->group.x);
}

static bool try_law(struct chain_work *work, const struct chain_move *move,
                    struct coordinates changed, struct error *error)
{
    struct density_conditional law = {.work = work->own[move->index]};
    size_t at = changed.first * changed.n;
    double *x = work->group.x;
    if (!find_arguments(work->density, move, changed.n, x, &law.arguments, error) ||
        !density_draw(law, work->stream, work->noise, error) ||
        !chain_add_to_ratio(work, law, false, work->noise, -1, error))
        return false;
    memcpy(x + at, work->noise, changed.count * changed.n * sizeof *x);
    if (!chain_evaluate_trial(work, move, changed, error))
        return false;
    undo_lost(work, changed);
    return find_arguments(work->density, move, changed.n, x, &law.arguments, error) &&
           chain_add_to_ratio(work, law, false, work->saved_x + at, 1, error);
}

static bool transition(struct chain_work *work, const struct chain_move *move, size_t part,
                       struct error *error)
{
    const struct proposal *proposal = move->state;
    struct coordinates changed = chain_moved(work, move, part);
    size_t at = changed.first * changed.n;
    if (!chain_begin_trial(work, move, changed, error) ||
        !(proposal->step ? try_step : try_law)(work, move, changed, error))
        return false;
    chain_end_trial(work, move, changed);
    /* The variable has no other coordinates from now on, and warm-up watches u. */
    memcpy(work->group.u + at, work->group.x + at, changed.count * changed.n * sizeof(double));
    return true;
}

const struct chain_kernel chain_proposal = {
    .name = "proposal",
    .version = 1,
    .plan = plan,
    .check = check,
    .start = start,
    .transition = transition,
    .archive = chain_archive_columns,
};
