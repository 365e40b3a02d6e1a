#include "plugin/parameters.h"

#include "base/number.h"
#include "plugin/plugin_kernels.h"
#include "simd/array.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool plugin_same_name(const char *a, const char *b)
{
    for (; *a && plugin_lower_case(*a) == plugin_lower_case(*b); a++)
        b++;
    return !*a && !*b;
}

size_t parameter_find(const struct variate_plugin *declared, const char *name)
{
    size_t k = 0;
    while (k < declared->parameter_count && !plugin_same_name(declared->parameters[k].name, name))
        k++;
    return k;
}

size_t parameter_count_marked(const struct variate_plugin *declared, unsigned flag)
{
    size_t count = 0;
    for (size_t k = 0; declared->parameters && k < declared->parameter_count; k++)
        count += (declared->parameters[k].flags & flag) != 0;
    return count;
}

bool plugin_has_form(const struct variate_plugin *declared, enum call_form form)
{
    for (size_t k = 0; k < declared->parameter_count; k++)
        if (parameter_form(&declared->parameters[k]) == form)
            return true;
    return form == FIRST_FORM;
}

bool parameter_in_form(const struct variate_plugin *declared, size_t index, enum call_form form)
{
    if (declared->parameters[index].instead_of)
        return parameter_form(&declared->parameters[index]) == form;
    for (size_t k = 0; form != FIRST_FORM && k < declared->parameter_count; k++) {
        const struct variate_parameter *other = &declared->parameters[k];
        if (parameter_form(other) == form &&
            plugin_same_name(other->instead_of, declared->parameters[index].name))
            return false;
    }
    return true;
}

static struct variate_range range_of(const struct variate_parameter *parameter)
{
    struct variate_range range = parameter->range;
    if (range.lower == 0 && range.upper == 0)
        range = (struct variate_range)VARIATE_BETWEEN(-INFINITY, INFINITY);
    if (parameter->type == VARIATE_WHOLE && range.lower < -VARIATE_LARGEST_COUNT) {
        range.lower = -VARIATE_LARGEST_COUNT;
        range.open_lower = false;
    }
    if (parameter->type == VARIATE_WHOLE && range.upper > VARIATE_LARGEST_COUNT) {
        range.upper = VARIATE_LARGEST_COUNT;
        range.open_upper = false;
    }
    return range;
}

struct admitted parameter_admitted(const struct variate_parameter *parameter)
{
    struct variate_range range = range_of(parameter);
    return (struct admitted){
        .lower = range.open_lower ? nextafter(range.lower, INFINITY) : range.lower,
        .upper = range.open_upper ? nextafter(range.upper, -INFINITY) : range.upper,
        .whole = parameter->type == VARIATE_WHOLE,
    };
}

size_t parameter_find_outside(struct admitted admitted, size_t n, const double *values)
{
    if (admitted.whole)
        return SIMD_PICK(plugin_kernels)->find_misfit(n, values, admitted.lower, admitted.upper);
    return array_find_outside(n, values, admitted.lower, admitted.upper);
}

PRINTF_LIKE(2, 3) static void append(struct plugin_text *out, const char *format, ...)
{
    size_t length = strlen(out->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out->text + length, sizeof out->text - length, format, arguments);
    va_end(arguments);
}

static void append_end(struct plugin_text *out, const char *words, double end)
{
    if (fabs(end) == VARIATE_LARGEST_COUNT)
        append(out, " %s %s2^53", words, end < 0 ? "-" : "");
    else
        append(out, " %s %s", words, number_format(end).text);
}

struct plugin_text parameter_describe(const struct variate_parameter *parameter)
{
    static const char *const nouns[][2] = {
        [VARIATE_REAL] = {"a ", "number"},
        [VARIATE_WHOLE] = {"a ", "whole number"},
        [VARIATE_VECTOR] = {"a vector of ", "numbers"},
        [VARIATE_MATRIX] = {"a matrix of ", "numbers"},
    };
    struct variate_range range = range_of(parameter);
    bool below = isfinite(range.lower);
    bool above = isfinite(range.upper);
    bool finite = (!below && range.open_lower) || (!above && range.open_upper);
    bool closed = below && above && !range.open_lower && !range.open_upper;

    struct plugin_text out = {""};
    append(&out, "%s%s%s", nouns[parameter->type][0], finite ? "finite " : "",
           nouns[parameter->type][1]);
    if (below)
        append_end(&out, closed ? "from" : range.open_lower ? "above" : "not below", range.lower);
    if (below && above && !closed)
        append(&out, " and");
    if (above)
        append_end(&out, closed ? "to" : range.open_upper ? "below" : "not above", range.upper);
    return out;
}

bool parameter_refuse(const struct variate_plugin *declared, size_t index, const char *value,
                      enum error_kind kind, struct position where, struct error *error)
{
    const struct variate_parameter *parameter = &declared->parameters[index];
    error_set(error, kind, where, "%s: %s is out of range: it must be %s, but %s %s%s",
              declared->name, parameter->name, parameter_describe(parameter).text,
              parameter_is_number(parameter) ? "is" : "holds", value,
              kind == ERROR_RUN ? " in one draw" : "");
    return false;
}

/* Those that go by position come first. */
static void append_form(struct plugin_text *out, const struct variate_plugin *declared,
                        enum call_form form)
{
    const char *separator = "";
    append(out, "%s(", declared->name);
    for (int named = 0; named < 2; named++) {
        const char *star = named ? "*, " : "";
        for (size_t k = 0; k < declared->parameter_count; k++) {
            const struct variate_parameter *parameter = &declared->parameters[k];
            bool by_name = !parameter_is_positional(parameter);
            if (by_name != named || !parameter_in_form(declared, k, form))
                continue;
            append(out, "%s%s%s", separator, star, parameter->name);
            if (parameter->optional)
                append(out, "=%s", number_format(parameter->fallback).text);
            separator = ", ";
            star = "";
        }
    }
    append(out, ")");
}

struct plugin_text plugin_form(const struct variate_plugin *declared)
{
    struct plugin_text out = {""};
    append_form(&out, declared, FIRST_FORM);
    for (enum call_form form = SECOND_FORM; form < FORMS; form++)
        if (plugin_has_form(declared, form)) {
            append(&out, " or ");
            append_form(&out, declared, form);
        }
    return out;
}
