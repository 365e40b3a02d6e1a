#include "plugin/load.h"

#include "plugin/parameters.h"

#include <string.h>

bool plugin_is_name(const char *text)
{
    static const char allowed[] = "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return text && text[0] > '9' && strspn(text, allowed) == strlen(text) &&
           strlen(text) <= SUGGEST_LONGEST;
}

/* NULL if nothing is wrong. */
static const char *parameter_flaw(const struct variate_plugin *declared, size_t index)
{
    const struct variate_parameter *parameter = &declared->parameters[index];
    struct admitted admitted = parameter_admitted(parameter);
    if (parameter_find(declared, parameter->name) != index)
        return "is declared twice";
    if (parameter->type > VARIATE_MATRIX)
        return "has an unknown type";
    if (!(admitted.lower <= admitted.upper))
        return "has an empty range";
    if (parameter->optional && !parameter_is_number(parameter))
        return "is not a number, so it cannot have a default";
    if (parameter->optional && parameter_find_outside(admitted, 1, &parameter->fallback) == 0)
        return "has a default outside its range";
    if ((parameter->flags & VARIATE_LOG) &&
        (admitted.lower < 0 || admitted.whole || (parameter->flags & VARIATE_BOUNDS)))
        return "is marked VARIATE_LOG, so it must be real, never negative, and no part of .bounds";
    if ((parameter->flags & VARIATE_LOG_COMPLEMENT) &&
        (!(parameter->flags & VARIATE_LOG) || admitted.upper > 1))
        return "is marked VARIATE_LOG_COMPLEMENT, so it needs VARIATE_LOG and a range up to 1";
    if ((parameter->flags & (VARIATE_LOCATION | VARIATE_SCALE)) &&
        (admitted.whole || declared->kind != VARIATE_LAW ||
         declared->constraint != VARIATE_INTERVAL ||
         (!parameter_is_number(parameter) && !plugin_is_joint(declared))))
        return "is marked as a location or a scale, so it must be real, in a continuous law; and "
               "one number, unless the law is joint";
    if ((parameter->flags & VARIATE_LOCATION) &&
        parameter_find_outside(admitted, 1, &(double){0}) == 0)
        return "is marked as a location, so its range must hold 0";
    if ((parameter->flags & VARIATE_SCALE) &&
        parameter_find_outside(admitted, 1, &(double){1}) == 0)
        return "is marked as a scale, so its range must hold 1";
    if (plugin_is_standard(declared) && (parameter->flags & VARIATE_SCALE) &&
        (admitted.lower < 0 || (parameter->flags & VARIATE_UNPREPARED)))
        return "is a standard law's scale, so it cannot be negative or VARIATE_UNPREPARED";
    if (declared->formula && strcmp(parameter->name, plugin_is_standard(declared) ? "z" : "x") == 0)
        return "has the name that .formula keeps for the law's value";
    if ((parameter->flags & VARIATE_THIRD_WAY) && !parameter->instead_of)
        return "is marked VARIATE_THIRD_WAY, so it needs .instead_of";
    if (parameter->instead_of) {
        size_t replaced = parameter_find(declared, parameter->instead_of);
        if (replaced == declared->parameter_count || declared->parameters[replaced].instead_of)
            return "must stand instead of an ordinary parameter";
    }
    return NULL;
}

/* The log of a complement counts as a parameter. */
static bool is_too_large(const struct variate_plugin *declared)
{
    if (declared->parameter_count > VARIATE_MOST_PARAMETERS)
        return true;
    size_t in_logs =
        declared->parameter_count + parameter_count_marked(declared, VARIATE_LOG_COMPLEMENT);
    return in_logs > VARIATE_MOST_PARAMETERS ||
           in_logs + declared->prepare_in_logs.columns > VARIATE_MOST_COLUMNS ||
           plugin_column_count(declared) > VARIATE_MOST_COLUMNS;
}

static bool check_parameters(const struct variate_plugin *declared, struct error *error)
{
    if (is_too_large(declared))
        return error_input(error, NOWHERE, "it has more than %d parameters, or %d columns in all",
                           VARIATE_MOST_PARAMETERS, VARIATE_MOST_COLUMNS);
    for (size_t k = 0; k < declared->parameter_count; k++)
        if (!declared->parameters || !plugin_is_name(declared->parameters[k].name))
            return error_input(error, NOWHERE,
                               "parameter %zu needs a name of letters, digits and underscores",
                               k + 1);
    for (size_t k = 0; k < declared->parameter_count; k++) {
        const char *flaw = parameter_flaw(declared, k);
        if (flaw)
            return error_input(error, NOWHERE, "its parameter '%s' %s",
                               declared->parameters[k].name, flaw);
    }
    return true;
}

static bool is_sound(struct variate_stage stage)
{
    return stage.derive || stage.columns == 0;
}

struct rule {
    bool broken;
    const char *text;
};

static bool check_rules(size_t count, const struct rule *rules, struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (rules[i].broken)
            return error_input(error, NOWHERE, "%s", rules[i].text);
    return true;
}

static bool check_slots(const struct variate_plugin *declared, struct error *error)
{
    bool law = declared->kind == VARIATE_LAW;
    bool joint = plugin_is_joint(declared);
    bool has_density = plugin_has_density(declared);
    bool integer = declared->constraint == VARIATE_INTEGER;
    const struct rule rules[] = {
        {declared->kind > VARIATE_FUNCTION, "its kind is unknown"},
        {declared->constraint > VARIATE_ATOMS, "its constraint is unknown"},
        {!(declared->support.lower <= declared->support.upper), "its support is empty"},
        {declared->point_count > 0 && !declared->points, "it counts points but lists none"},
        {declared->memory > VARIATE_MOST_COLUMNS, "it keeps too much memory for each lane"},
        {!is_sound(declared->prepare) || !is_sound(declared->prepare_draw) ||
             !is_sound(declared->prepare_density) || !is_sound(declared->prepare_in_logs),
         "a stage has columns but no function to derive them"},
        {law && !has_density && !plugin_has_draw(declared) && !declared->quantile,
         "a law needs a density, a draw or a quantile; for a function or a step, set .kind"},
        {declared->kind == VARIATE_STEP && !declared->step, "a step needs .step"},
        {declared->kind == VARIATE_FUNCTION && !declared->value && !declared->value_at,
         "a function needs .value or .value_at"},
        {declared->draw && declared->attempt, "it may have .draw or .attempt, but not both"},
        {!!declared->log_density + !!declared->log_density_at + !!declared->value +
                 !!declared->value_at >
             1,
         "it may have only one of .log_density, .log_density_at, .value and .value_at"},
        {joint && (declared->attempt || declared->log_density_at || declared->value_at ||
                   declared->log_tail || declared->quantile),
         "a joint plugin cannot have .attempt, .log_tail, .quantile or a form for one point"},
        {declared->attempt_between && (declared->constraint != VARIATE_INTERVAL ||
                                       !plugin_has_draw(declared) || !declared->log_tail),
         ".attempt_between is for a continuous law that can draw and has .log_tail"},
        {!declared->log_density_in_logs != (parameter_count_marked(declared, VARIATE_LOG) == 0),
         ".log_density_in_logs and a parameter marked VARIATE_LOG need each other"},
        {declared->log_density_in_logs && !(law && has_density),
         ".log_density_in_logs is for a law that also has a plain density"},
        {declared->log_density_in_logs && declared->bounds &&
             parameter_count_marked(declared, VARIATE_BOUNDS) == 0,
         "with .log_density_in_logs, mark the parameters that .bounds reads VARIATE_BOUNDS"},
        {!joint && declared->constraint == VARIATE_SIMPLEX, "only a joint law lies on a simplex"},
        {(declared->flags & (VARIATE_COPULA | VARIATE_COPULA_OF_SCORES)) && !(law && joint),
         "a copula is a joint law, so it needs .dimension or VARIATE_JOINT"},
        {(declared->flags & VARIATE_TABLED) &&
             (joint || !has_density || (integer && !(declared->log_tail && declared->quantile))),
         "it lacks what VARIATE_TABLED needs"},
    };
    return check_rules(COUNT_OF(rules), rules, error);
}

static bool check_gradients(const struct variate_plugin *declared, struct error *error)
{
    bool law = declared->kind == VARIATE_LAW;
    bool joint = plugin_is_joint(declared);
    bool has_density = plugin_has_density(declared);
    const struct rule rules[] = {
        {declared->formula && !(law && has_density),
         ".formula is for a law that also has a density of its own"},
        {declared->second_formula && !declared->formula, ".second_formula needs .formula"},
        {declared->third_formula && !declared->formula, ".third_formula needs .formula"},
        {(declared->lower_formula || declared->upper_formula) && !plugin_has_bounds(declared),
         ".lower_formula and .upper_formula are for a law that has .bounds"},
        {declared->gradient && declared->formula &&
             (declared->second_formula || !plugin_has_form(declared, SECOND_FORM)) &&
             (declared->third_formula || !plugin_has_form(declared, THIRD_FORM)),
         "a call may have .formula or .gradient, but not both"},
        {declared->gradient && !(law ? has_density : declared->kind == VARIATE_FUNCTION && !joint),
         ".gradient is for a law that has a density, or a function whose value is one number"},
    };
    return check_rules(COUNT_OF(rules), rules, error);
}

static bool check_standard(const struct variate_plugin *declared, struct error *error)
{
    bool law = declared->kind == VARIATE_LAW;
    bool joint = plugin_is_joint(declared);
    bool standard = plugin_is_standard(declared);
    const struct rule rules[] = {
        {standard && (!law || joint || declared->constraint != VARIATE_INTERVAL ||
                      (declared->flags & VARIATE_ANGLE) || declared->attempt_between ||
                      declared->log_density_in_logs),
         "VARIATE_STANDARD is for a continuous law on the line, with no .attempt_between and no "
         ".log_density_in_logs"},
        {(declared->flags & VARIATE_LOG_Z) && (!standard || plugin_support(declared).lower != 0),
         "VARIATE_LOG_Z needs VARIATE_STANDARD, a .support that is not negative, and no location"},
        {declared->standard.sd != 0 &&
             !(standard && isnormal(declared->standard.sd) && declared->standard.sd > 0),
         ".standard.sd must be above 0, and needs VARIATE_STANDARD"},
    };
    return check_rules(COUNT_OF(rules), rules, error);
}

bool plugin_validate(const struct variate_plugin *declared, struct error *error)
{
    if (!plugin_is_name(declared->name))
        return error_input(error, NOWHERE, "it needs a .name of letters, digits and underscores");
    return check_parameters(declared, error) && check_slots(declared, error) &&
           check_gradients(declared, error) && check_standard(declared, error);
}
