#include "cli/describe.h"

#include "plugin/parameters.h"

#include <stdio.h>
#include <string.h>

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void print_abilities(const struct variate_plugin *declared)
{
    bool integer = declared->constraint == VARIATE_INTEGER;
    bool density = plugin_has_density(declared) && declared->constraint != VARIATE_ATOMS;
    bool normalised = declared->flags & VARIATE_NORMALISED;
    const struct {
        bool has;
        const char *words;
    } abilities[] = {
        {plugin_has_draw(declared), "a direct draw"},
        {density && normalised, integer ? "a mass" : "a density"},
        {density && !normalised, integer ? "an unnormalised mass" : "an unnormalised density"},
        {declared->log_tail != NULL, "tails"},
        {declared->quantile != NULL, "a quantile"},
        {declared->from_uniforms != NULL, "a map from uniforms"},
    };
    const char *separator = "It has ";
    for (size_t i = 0; i < COUNT_OF(abilities); i++)
        if (abilities[i].has) {
            printf("%s%s", separator, abilities[i].words);
            separator = ", ";
        }
    printf(".\n");
}

static void print_help(const struct variate_parameter *parameter)
{
    printf("%s", or_empty(parameter->help));
    if (parameter->instead_of)
        printf(" (instead of %s)", parameter->instead_of);
}

void describe_in_text(const struct plugin *plugin)
{
    const struct variate_plugin *declared = &plugin->declared;
    int width = 0;
    for (size_t k = 0; k < declared->parameter_count; k++) {
        int length = (int)strlen(declared->parameters[k].name);
        width = length > width ? length : width;
    }
    for (size_t k = 0; k < declared->parameter_count; k++) {
        const struct variate_parameter *parameter = &declared->parameters[k];
        printf("%s  %-*s  ", k == 0 ? "\n" : "", width, parameter->name);
        print_help(parameter);
        printf("%s%s\n", parameter->help ? ": " : "", parameter_describe(parameter).text);
    }
    printf("\n");
    if (declared->kind == VARIATE_LAW)
        print_abilities(declared);
    printf("File: %s\n", plugin->path);
}

void describe_in_markdown(const struct plugin *plugin)
{
    const struct variate_plugin *declared = &plugin->declared;
    printf("\n### %s\n\n`%s`: %s.\n", declared->name, plugin_form(declared).text,
           or_empty(declared->help));
    if (declared->kind == VARIATE_LAW)
        print_abilities(declared);
    if (declared->parameter_count > 0)
        printf("\n| parameter | meaning | range |\n| --- | --- | --- |\n");
    for (size_t k = 0; k < declared->parameter_count; k++) {
        const struct variate_parameter *parameter = &declared->parameters[k];
        printf("| `%s` | ", parameter->name);
        print_help(parameter);
        printf(" | %s |\n", parameter_describe(parameter).text);
    }
}
