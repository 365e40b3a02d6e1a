/* From the `rank` and `linear` entries of a group to the normal law of its scores. */
#include "model/dependence/dependence.h"

#include "base/number.h"
#include "law/plugin_law.h"
#include "model/dependence/nataf.h"
#include "plugin/registry.h"
#include "simd/math.h"

#include <math.h>

/* How far a user's own arithmetic may put a matrix from symmetry, or its diagonal from 1. */
#define ROUNDING 1e-9

static const char *const kinds[] = {[CORRELATION_RANK] = "rank", [CORRELATION_LINEAR] = "linear"};

struct pair {
    const struct experiment_correlation *entry; /* NULL until one gives it */
    double given;
};

struct correlator {
    const struct model *model;
    const struct model_variable *copula;
    size_t count;
    double *matrix;                      /* of the scores */
    struct pair *pairs;                  /* laid out alike */
    const struct nataf_margin **margins; /* for each member and kind, once it is needed */
    struct arena scratch;
    struct error *error;
};

static const struct model_variable *member_at(const struct correlator *self, size_t place)
{
    return dependence_member(self->model, self->copula, place);
}

static const struct nataf_margin *expand(struct correlator *self,
                                         const struct experiment_correlation *entry, size_t place)
{
    const struct model_variable *member = member_at(self, place);
    const struct nataf_margin **margin = &self->margins[2 * place + entry->kind];
    bool of_ranks = entry->kind == CORRELATION_RANK;
    if (!law_is_fixed(member->margin))
        error_input(self->error, NOWHERE, "has a law with drawn parameters%s",
                    of_ranks ? ", and one of the two takes some values more than once" : "");
    else if (!*margin)
        *margin = nataf_expand(member->margin, of_ranks, &self->scratch, self->error);
    if (*margin || self->error->kind != ERROR_INPUT || self->error->where.line > 0)
        return *margin;
    error_prepend(self->error, "this %s correlation cannot be set, since %s ", kinds[entry->kind],
                  member->name);
    error_append(self->error, "; use %s", of_ranks ? "'copula: normal_copula(r)'" : "'rank'");
    self->error->where = entry->value->where;
    return NULL;
}

/* Sets the correlation of the scores of two members. */
static bool convert(struct correlator *self, struct pair pair, size_t j, size_t k, double *rho)
{
    const struct law *laws[] = {member_at(self, j)->margin, member_at(self, k)->margin};
    *rho = 0;
    if (pair.given == 0 || laws[0]->constant || laws[1]->constant)
        return true;
    if (pair.entry->kind == CORRELATION_RANK && !law_may_have_atoms(laws[0]) &&
        !law_may_have_atoms(laws[1])) {
        *rho = fabs(pair.given) == 1 ? pair.given : 2 * math_sin(M_PI / 6 * pair.given);
        return true;
    }
    const struct nataf_margin *a = expand(self, pair.entry, j);
    const struct nataf_margin *b = a ? expand(self, pair.entry, k) : NULL;
    if (!b)
        return false;
    *rho = nataf_solve(a, b, pair.given);
    if (!isnan(*rho))
        return true;
    double reach[2];
    nataf_reach(a, b, reach);
    return error_input(self->error, pair.entry->value->where,
                       "the laws of %s and %s cannot have a %s correlation of %s; give one from "
                       "%.6g to %.6g",
                       member_at(self, j)->name, member_at(self, k)->name, kinds[pair.entry->kind],
                       number_format(pair.given).text, reach[0], reach[1]);
}

static bool set_pair(struct correlator *self, struct pair pair, size_t j, size_t k)
{
    struct pair *known = &self->pairs[j < k ? j * self->count + k : k * self->count + j];
    if (known->entry)
        return (known->entry->kind == pair.entry->kind && known->given == pair.given) ||
               error_input(self->error, pair.entry->value->where,
                           "%s and %s already have another correlation; give each pair one",
                           member_at(self, j)->name, member_at(self, k)->name);
    *known = pair;
    bool converted = convert(self, pair, j, k, &self->matrix[j * self->count + k]);
    self->matrix[k * self->count + j] = self->matrix[j * self->count + k];
    return converted;
}

static bool check_value(const struct experiment_correlation *entry, const struct formula *value,
                        struct error *error)
{
    const char *kind = kinds[entry->kind];
    struct position where = entry->value->where;
    struct shape shape = formula_shape(value);
    const double *values = formula_values(value);
    size_t d = entry->count;
    if (!values)
        return error_input(error, where,
                           "'%s' must be a formula of constants; for a correlation that is drawn, "
                           "write 'copula: normal_copula(r)'",
                           kind);
    if (shape.rank > 0 && !shape_equal(shape, shape_matrix(d, d)))
        return error_input(error, where,
                           "'%s' is %s, but must be one number, or a matrix with a row and a "
                           "column for each of the %zu variables",
                           kind, shape_describe(shape).text, d);
    for (size_t at = 0; at < shape_width(shape); at++) {
        if (!(fabs(values[at]) <= 1 + ROUNDING))
            return error_input(error, where, "a correlation lies from -1 to 1, but '%s%s' is %s",
                               kind, shape_subscript(shape, at).text,
                               number_format(values[at]).text);
        double wanted = at / d == at % d ? 1 : values[at % d * d + at / d];
        if (shape.rank > 0 && fabs(values[at] - wanted) > ROUNDING)
            return error_input(error, where,
                               "a matrix of correlations is symmetric, with 1 on its diagonal, but "
                               "'%s%s' is %s in place of %s",
                               kind, shape_subscript(shape, at).text,
                               number_format(values[at]).text, number_format(wanted).text);
    }
    return true;
}

static bool add_entry(struct correlator *self, const struct experiment_correlation *entry)
{
    const struct experiment_group *group = self->copula->source->group;
    const struct formula *value = formula_lower(&self->model->scope, entry->value, self->error);
    if (!value || !check_value(entry, value, self->error))
        return false;
    for (size_t j = 0; j < entry->count; j++)
        for (size_t k = j + 1; k < entry->count; k++) {
            size_t at = formula_shape(value).rank > 0 ? j * entry->count + k : 0;
            struct pair pair = {entry, fmax(-1, fmin(formula_values(value)[at], 1))};
            if (!set_pair(self, pair, group_place(group, entry->between[j]),
                          group_place(group, entry->between[k])))
                return false;
        }
    return true;
}

/* The law of the first so many scores. */
static const struct law *build_law(const struct correlator *self, size_t d, struct arena *arena)
{
    double *values = ARENA_NEW(arena, double, d + d * d, self->error);
    struct syntax *call = ARENA_NEW(arena, struct syntax, 3, self->error);
    if (!values || !call)
        return NULL;
    for (size_t at = 0; at < d * d; at++)
        values[d + at] = self->matrix[at / d * self->count + at % d];
    struct position where = self->copula->where;
    call[0] = (struct syntax){SYNTAX_CALL, where, .name = "multivariate_normal", .count = 2,
                              .children = call + 1};
    call[1] = (struct syntax){SYNTAX_NUMBERS, where, .shape = shape_vector(d), .values = values};
    call[2] =
        (struct syntax){SYNTAX_NUMBERS, where, .shape = shape_matrix(d, d), .values = values + d};
    struct law_request request = {.scope = &self->model->scope, .arena = arena};
    const struct plugin *normal = plugin_installed(request.scope->plugins, call->name, self->error);
    return normal ? plugin_law_build(&request, normal, call, self->error) : NULL;
}

/* Names the first member whose correlations do not fit those of the members before it. */
static bool refuse_indefinite(const struct correlator *self)
{
    size_t fitting = 2;
    size_t failing = self->count;
    while (failing - fitting > 1) {
        size_t middle = (fitting + failing) / 2;
        *(build_law(self, middle, self->model->arena) ? &fitting : &failing) = middle;
    }
    error_input(self->error, self->copula->where, "the correlations of %s with %s%s%s",
                member_at(self, fitting)->name, member_at(self, 0)->name,
                fitting > 2 ? " to " : " and ", member_at(self, fitting - 1)->name);
    error_append(self->error, " cannot hold together with theirs: the matrix of the normal scores "
                              "is not positive semi-definite; weaken some, and note that a pair "
                              "which no entry names has the correlation 0");
    return false;
}

/* Chains need it, and a singular matrix has none. */
static bool check_density(struct correlator *self, const struct law *law)
{
    double *zeros = ARENA_NEW(&self->scratch, double, self->count + 1, self->error);
    struct law_work *work = zeros ? law_start(law, 1, &self->scratch, self->error) : NULL;
    return work && (law_fixed_log_density(work, 1, zeros, zeros + self->count, self->error) ||
                    error_input(self->error, self->copula->where,
                                "these correlations tie their variables together exactly, which "
                                "leaves metropolis no density; weaken them, or write one variable "
                                "as a formula of the others"));
}

static bool correlate(struct correlator *self, struct model_variable *copula)
{
    const struct experiment_group *group = copula->source->group;
    size_t d = self->count = group->count;
    self->matrix = ARENA_NEW(&self->scratch, double, (d * d), self->error);
    self->pairs = ARENA_NEW(&self->scratch, struct pair, (d * d), self->error);
    self->margins = ARENA_NEW(&self->scratch, const struct nataf_margin *, 2 * d, self->error);
    if (!self->matrix || !self->pairs || !self->margins)
        return false;
    for (size_t j = 0; j < d; j++)
        self->matrix[j * d + j] = 1;
    for (size_t i = 0; i < group->entry_count; i++)
        if (!add_entry(self, &group->entries[i]))
            return false;
    copula->law = build_law(self, d, self->model->arena);
    if (!copula->law)
        return self->error->kind == ERROR_INPUT && d > 2 && refuse_indefinite(self);
    return !self->model->experiment->method->joins_densities || check_density(self, copula->law);
}

bool dependence_correlate(struct model *model, struct error *error)
{
    bool done = true;
    for (size_t i = 0; done && i < model->experiment->variable_count; i++) {
        struct model_variable *variable = &model->variables[i];
        struct correlator self = {.model = model, .copula = variable, .error = error};
        done = !variable->source->is_copula || variable->law || correlate(&self, variable);
        arena_free(&self.scratch);
    }
    return done;
}
