#include "plugin/call.h"

#include "plugin/load.h"
#include "plugin/parameters.h"

static bool show_form(const struct variate_plugin *declared, struct error *error)
{
    error_append(error, "; the call is %s", plugin_form(declared).text);
    return false;
}

static bool refuse_extra(const struct variate_plugin *declared, struct position where,
                         struct error *error)
{
    const char *separator = ": write ";
    error_set(error, ERROR_INPUT, where, "%s needs a name for this argument", declared->name);
    bool offered = false;
    for (size_t k = 0; k < declared->parameter_count; k++) {
        const struct variate_parameter *parameter = &declared->parameters[k];
        size_t replaced =
            parameter->instead_of ? parameter_find(declared, parameter->instead_of) : k;
        if (!parameter_is_positional(&declared->parameters[replaced]) &&
            parameter_form(parameter) != THIRD_FORM) {
            error_append(error, "%s%s=", separator, parameter->name);
            separator = " or ";
            offered = true;
        }
    }
    if (offered)
        return false;
    error_set(error, ERROR_INPUT, where, "too many arguments for %s", declared->name);
    return show_form(declared, error);
}

static bool refuse_label(const struct variate_plugin *declared,
                         const struct plugin_argument *argument, struct error *error)
{
    struct suggestion suggestion = {.typed = argument->label};
    for (size_t k = 0; k < declared->parameter_count; k++)
        suggest_offer(&suggestion, declared->parameters[k].name);
    error_set(error, ERROR_INPUT, argument->where, "%s has no parameter '%s'", declared->name,
              argument->label);
    return !suggest_append(&suggestion, error) && show_form(declared, error);
}

bool plugin_place_arguments(const struct plugin_request *request, struct match *match,
                            struct error *error)
{
    *match = (struct match){0};
    const struct variate_plugin *declared = &request->plugin->declared;
    size_t count = declared->parameter_count;
    size_t next = 0;
    for (size_t i = 0; i < request->count; i++) {
        const struct plugin_argument *argument = &request->arguments[i];
        while (next < count && !parameter_is_positional(&declared->parameters[next]))
            next++;
        size_t k = argument->label ? parameter_find(declared, argument->label) : next++;
        if (!argument->label && i > 0 && argument[-1].label)
            return error_input(error, argument->where,
                               "an argument that follows a named one needs a name too");
        if (k == count)
            return argument->label ? refuse_label(declared, argument, error)
                                   : refuse_extra(declared, argument->where, error);
        if (match->given[k])
            return error_input(error, argument->where, "%s is given %s twice", declared->name,
                               declared->parameters[k].name);
        match->given[k] = argument;
        if (parameter_form(&declared->parameters[k]) > match->form)
            match->form = parameter_form(&declared->parameters[k]);
    }
    return true;
}

static bool check_rank(const struct variate_plugin *declared, size_t index,
                       const struct plugin_argument *argument, struct error *error)
{
    const struct variate_parameter *parameter = &declared->parameters[index];
    unsigned rank = parameter_rank(parameter);
    bool spreads = parameter_is_number(parameter) && !plugin_is_joint(declared);
    bool abridged = (parameter->flags & VARIATE_OR_NUMBER) && argument->shape.rank == 0;
    if (spreads || abridged || argument->shape.rank == rank)
        return true;
    static const char *const wanted[] = {"a number", "a vector, such as [1, 2]",
                                         "a matrix, such as [[1, 0], [0, 1]]"};
    return error_input(error, argument->where, "%s: %s is %s, but must be %s", declared->name,
                       parameter->name, shape_describe(argument->shape).text, wanted[rank]);
}

bool plugin_match(const struct plugin_request *request, struct match *match, struct error *error)
{
    const struct variate_plugin *declared = &request->plugin->declared;
    if (!plugin_place_arguments(request, match, error))
        return false;
    for (size_t k = 0; k < declared->parameter_count; k++)
        if (match->given[k] && !parameter_in_form(declared, k, match->form)) {
            error_set(error, ERROR_INPUT, match->given[k]->where,
                      "%s cannot take %s together with the other arguments given", declared->name,
                      declared->parameters[k].name);
            return show_form(declared, error);
        }
    for (size_t k = 0; k < declared->parameter_count; k++) {
        const struct variate_parameter *parameter = &declared->parameters[k];
        if (match->given[k] && !check_rank(declared, k, match->given[k], error))
            return false;
        if (!match->given[k] && !parameter->optional &&
            parameter_in_form(declared, k, match->form)) {
            error_set(error, ERROR_INPUT, request->where, "%s needs a value for %s", declared->name,
                      parameter->name);
            return show_form(declared, error);
        }
    }
    return true;
}
