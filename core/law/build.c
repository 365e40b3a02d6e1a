#include "law/build.h"

#include "formula/token.h"
#include "law/affine.h"
#include "law/conditional/conditional.h"
#include "law/formula_law.h"
#include "law/plugin_law.h"
#include "plugin/load.h"

#include <strings.h>

static const struct law_builtin builtins[] = {
    {"pdf", "pdf(formula, lower=-inf, upper=inf)",
     "any density, normalised or not, in the variable's own name", formula_law_build, LAW_INTERVAL,
     .logarithmic = false},
    {"log_pdf", "log_pdf(formula, lower=-inf, upper=inf)", "a density given by its logarithm",
     formula_law_build, LAW_INTERVAL, .logarithmic = true},
    {"pmf", "pmf(formula, lower=0, upper=inf)", "any mass on the integers, normalised or not",
     formula_law_build, LAW_INTEGER, .logarithmic = false},
    {"log_pmf", "log_pmf(formula, lower=0, upper=inf)", "a mass given by its logarithm",
     formula_law_build, LAW_INTEGER, .logarithmic = true},
    {.name = "truncated",
     .form = "truncated(law, lower=-inf, upper=inf)",
     .help = "a scalar law, restricted; both ends are included",
     .build = truncated_build},
    {.name = "censored",
     .form = "censored(law, lower=-inf, upper=inf)",
     .help = "a scalar law whose values beyond an end are recorded as that end",
     .build = censored_build},
    {.name = "mixture",
     .form = "mixture(weights, law, law, ...)",
     .help = "one of the laws, picked in proportion to the weights",
     .build = mixture_build},
    {.name = "compound",
     .form = "compound(n, law)",
     .help = "the sum of n draws of a scalar law; n is a law or a formula",
     .build = compound_build},
    {.name = "flat",
     .form = "flat(lower=-inf, upper=inf)",
     .help = "a range to integrate over, or a flat prior",
     .build = flat_build},
};

bool law_builtin_at(size_t index, const char **name, const char **form, const char **help)
{
    if (index >= COUNT_OF(builtins))
        return false;
    *name = builtins[index].name;
    *form = builtins[index].form;
    *help = builtins[index].help;
    return true;
}

static const struct law_builtin *find_builtin(const struct syntax *syntax)
{
    for (size_t i = 0; syntax->kind == SYNTAX_CALL && i < COUNT_OF(builtins); i++)
        if (strcasecmp(syntax->name, builtins[i].name) == 0)
            return &builtins[i];
    return NULL;
}

bool law_is_density_call(const struct syntax *syntax)
{
    const struct law_builtin *builtin = find_builtin(syntax);
    return builtin && builtin->build == formula_law_build;
}

/* What a call names: one of the two, or neither. */
struct callee {
    const struct law_builtin *builtin;
    const struct plugin *plugin;
};

static bool find_callee(struct plugin_registry *plugins, const struct syntax *syntax,
                        struct callee *callee, struct error *error)
{
    *callee = (struct callee){find_builtin(syntax), NULL};
    if (syntax->kind != SYNTAX_CALL || !plugins ||
        ((callee->builtin || formula_is_builtin(syntax->name)) &&
         formula_is_reserved(syntax->name)))
        return true;
    if (!plugin_find(plugins, syntax->name, &callee->plugin, error))
        return error_locate(error, syntax->where);
    if (callee->plugin)
        callee->builtin = NULL;
    if (callee->plugin && callee->plugin->declared.kind != VARIATE_LAW)
        callee->plugin = NULL;
    return true;
}

/* Finds the operand that is a law, in arithmetic that shifts or scales it. In any other syntax,
 * *operand is the count of its children. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the law is written */
static bool find_moved_law(struct plugin_registry *plugins, const struct syntax *syntax,
                           size_t *operand, struct error *error)
{
    bool is_arithmetic = syntax->kind == SYNTAX_INFIX || syntax->kind == SYNTAX_PREFIX;
    size_t laws = 0;
    for (size_t i = 0; is_arithmetic && i < syntax->count; i++) {
        bool is_law = false;
        if (!law_is_call(plugins, &syntax->children[i], &is_law, error))
            return false;
        laws += is_law;
        *operand = is_law ? i : *operand;
    }
    if (laws != 1 || !affine_admits(syntax, *operand))
        *operand = syntax->count;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
bool law_is_call(struct plugin_registry *plugins, const struct syntax *syntax, bool *is_law,
                 struct error *error)
{
    size_t operand = 0;
    if (!find_moved_law(plugins, syntax, &operand, error))
        return false;
    struct callee callee;
    bool searched = find_callee(plugins, syntax, &callee, error);
    *is_law = callee.builtin || callee.plugin || operand < syntax->count;
    return searched;
}

static void refuse_as_law(struct plugin_registry *plugins, const struct syntax *syntax,
                          struct error *error)
{
    if (syntax->kind != SYNTAX_CALL) {
        error_set(error, ERROR_INPUT, syntax->where,
                  "a law such as normal(0, 1) is needed here, not '%.*s%s'", QUOTED(syntax));
        return;
    }
    const struct plugin *plugin = NULL;
    if (plugins && plugin_find(plugins, syntax->name, &plugin, error) && plugin &&
        plugin->declared.kind == VARIATE_STEP) {
        error_set(error, ERROR_INPUT, syntax->where,
                  "%s is a step, not a law; it can only be a 'proposal' under 'method: metropolis'",
                  syntax->name);
        return;
    }
    error_set(error, ERROR_INPUT, syntax->where, "there is no law named '%s'", syntax->name);
    struct suggestion suggestion = {.typed = syntax->name};
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        suggest_offer(&suggestion, builtins[i].name);
    if (plugins)
        plugin_suggest(plugins, &suggestion);
    if (strcasecmp(suggestion.best, syntax->name) == 0 || !suggest_append(&suggestion, error))
        error_append(error, "; 'variate list' shows the laws");
}

/* The elements share one law if the call, read without the size, is a scalar law. */
static const struct law *common_element(const struct law_request *request,
                                        const struct law_builtin *builtin,
                                        const struct syntax *call)
{
    struct law_request unsized = *request;
    unsized.size = 0;
    struct error ignored;
    struct law *element = builtin->build(&unsized, builtin, call, &ignored);
    if (!element || element->shape.rank > 0)
        return NULL;
    element->element = element;
    return element;
}

const struct formula_law *law_as_formula(const struct law *law)
{
    return law->slots.start == formula_law_start ? (const struct formula_law *)law : NULL;
}

static const struct syntax *find_normalize(const struct syntax *call)
{
    for (size_t i = 0; i < call->count; i++)
        if (call->children[i].label && strcasecmp(call->children[i].label, "normalize") == 0)
            return &call->children[i];
    return NULL;
}

static bool is_word(const struct syntax *syntax, const char *word)
{
    return syntax && syntax->kind == SYNTAX_NAME && strcasecmp(syntax->name, word) == 0;
}

bool law_is_declared_factor(const struct syntax *syntax)
{
    return law_is_density_call(syntax) && is_word(find_normalize(syntax), "false");
}

/* Gives a density that names other variables its meaning. */
static const struct law *choose_meaning(const struct law_request *request, struct law *written,
                                        const struct syntax *call, struct error *error)
{
    const struct syntax *normalize = find_normalize(call);
    if (normalize && !is_word(normalize, "true") && !is_word(normalize, "false")) {
        error_set(error, ERROR_INPUT, normalize->where, "normalize must be true or false");
        return NULL;
    }
    if (law_is_fixed(written))
        return written;
    if (is_word(normalize, "false") && !request->may_be_factor) {
        error_set(error, ERROR_INPUT, normalize->where,
                  "normalize=false makes a factor of the joint density, which only a variable's "
                  "whole target under 'method: metropolis' can be; leave it out for a conditional "
                  "law");
        return NULL;
    }
    struct conditional_form form = {0};
    if (written->elementwise && !conditional_of_formula(request, written, &form, error))
        return NULL;
    const struct law *conditional = form.law;
    written->whole_arguments = conditional ? conditional->whole_arguments : written->arguments;
    if (conditional && (!request->may_be_factor || is_word(normalize, "true")))
        return conditional;
    if (!request->may_be_factor || !is_word(normalize, "true"))
        return written;
    error_set(error, ERROR_INPUT, normalize->where,
              "a joint density cannot be normalised for each draw; write a density for each "
              "element, or put the normalising term into the formula and say normalize=false");
    return NULL;
}

const struct law *law_build(const struct law_request *request, const struct syntax *call,
                            struct error *error)
{
    struct callee callee;
    size_t operand = 0;
    if (!find_moved_law(request->scope->plugins, call, &operand, error) ||
        !find_callee(request->scope->plugins, call, &callee, error))
        return NULL;
    if (operand < call->count)
        return affine_build(request, call, operand, error);
    if (callee.plugin)
        return plugin_law_build(request, callee.plugin, call, error);
    if (!callee.builtin) {
        refuse_as_law(request->scope->plugins, call, error);
        return NULL;
    }
    struct law_request inner = *request;
    inner.may_be_factor = false;
    struct law *law = callee.builtin->build(&inner, callee.builtin, call, error);
    if (!law)
        error_locate(error, call->where);
    else if (law->shape.rank == 0)
        law->element = law;
    else if (request->size > 0 && law->elementwise && law_is_fixed(law) &&
             !(law->has_angle && request->target)) /* each element may then have its own turn */
        law->element = common_element(&inner, callee.builtin, call);
    return law && law_is_density_call(call) ? choose_meaning(request, law, call, error) : law;
}

/* A truncation that cuts nothing off inverts a law's tails at any depth. */
const struct law *law_build_inverted(const struct law_request *request, const struct syntax *call,
                                     struct error *error)
{
    const struct law *law = law_build(request, call, error);
    if (!law || law->slots.quantile || !law->slots.log_tail)
        return law;
    struct syntax subject = *call;
    subject.label = NULL;
    struct syntax whole = subject;
    whole.kind = SYNTAX_CALL;
    whole.name = "truncated";
    whole.count = 1;
    whole.children = &subject;
    return law_build(request, &whole, error);
}
