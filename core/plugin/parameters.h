/* What a plugin's table of parameters means: which values it admits, and how it reads to a user. */
#ifndef PLUGIN_PARAMETERS_H
#define PLUGIN_PARAMETERS_H

#include "base/error.h"

#include <variate/plugin.h>

/* The doubles in a range; both ends are included. */
struct admitted {
    double lower;
    double upper;
    bool whole;
};

#define ADMITTED_COUNTS ((struct admitted){-VARIATE_LARGEST_COUNT, VARIATE_LARGEST_COUNT, true})

struct admitted parameter_admitted(const struct variate_parameter *parameter);

/* The index of the first value that is not admitted, or n. */
size_t parameter_find_outside(struct admitted admitted, size_t n, const double *values);

/* Says what the parameter must be, and is instead. Returns false. */
bool parameter_refuse(const struct variate_plugin *declared, size_t index, const char *value,
                      enum error_kind kind, struct position where, struct error *error);

static inline bool parameter_is_number(const struct variate_parameter *parameter)
{
    return parameter->type == VARIATE_REAL || parameter->type == VARIATE_WHOLE;
}

static inline unsigned parameter_rank(const struct variate_parameter *parameter)
{
    return parameter->type == VARIATE_MATRIX ? 2 : parameter->type == VARIATE_VECTOR;
}

static inline bool parameter_is_positional(const struct variate_parameter *parameter)
{
    return !(parameter->flags & VARIATE_NAMED) && !parameter->instead_of;
}

/* In any letter case; parameter_count if there is none. */
size_t parameter_find(const struct variate_plugin *declared, const char *name);

size_t parameter_count_marked(const struct variate_plugin *declared, unsigned flag);

/* The ways of writing a call. */
enum call_form { FIRST_FORM, SECOND_FORM, THIRD_FORM, FORMS };

/* The form that a call has if it gives this parameter, unless another is of a later one. */
static inline enum call_form parameter_form(const struct variate_parameter *parameter)
{
    if (!parameter->instead_of)
        return FIRST_FORM;
    return parameter->flags & VARIATE_THIRD_WAY ? THIRD_FORM : SECOND_FORM;
}

bool parameter_in_form(const struct variate_plugin *declared, size_t index, enum call_form form);
bool plugin_has_form(const struct variate_plugin *declared, enum call_form form);

/* Returned by value, to be used in place. */
struct plugin_text {
    char text[512];
};

/* "a whole number from 0 to 2^53", "a vector of numbers above 0". */
struct plugin_text parameter_describe(const struct variate_parameter *parameter);

/* "gamma(shape, *, rate=1) or gamma(shape, *, scale)". What follows a * must be named. */
struct plugin_text plugin_form(const struct variate_plugin *declared);

/* Names are ASCII, and tolower depends on the locale. */
static inline char plugin_lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

bool plugin_same_name(const char *a, const char *b);

#endif
