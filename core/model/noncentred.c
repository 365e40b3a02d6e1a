#include "model/noncentred.h"

#include "formula/call.h"
#include "formula/substitute.h"
#include "formula/wall.h"
#include "law/smooth.h"
#include "model/cube.h"

const struct formula *noncentred_columns(const struct noncentring *self, size_t input,
                                         const struct density_variable *variable)
{
    return formula_slice(self->graph, NULL, self->inputs[input], variable->first,
                         variable->law->shape, self->error);
}

bool noncentred_may_follow(const struct model_density *density,
                           const struct density_variable *variable)
{
    return !density->model->circular && variable->parents.count > 0 &&
           !density_names_itself(variable);
}

static const struct formula *copy(const struct noncentring *self, struct formula_substitution *by,
                                  const struct formula *formula)
{
    return formula ? formula_substitute(by, formula, self->error) : NULL;
}

/* -- Ranges ------------------------------------------------------------------------------------ */

struct ranged {
    const struct formula *x, *slope, *log_slope;
};

/* The transform of one kind. Its slope in logarithms is written so that its derivative is plain. */
static struct ranged within(const struct noncentring *self, enum transform_kind kind,
                            const struct formula *const ends[2], const struct formula *q)
{
    if (kind == TRANSFORM_IDENTITY)
        return (struct ranged){q, NUMBER(self, 1), NUMBER(self, 0)};
    if (kind != TRANSFORM_BETWEEN) {
        const struct formula *gap = UNARY(self, "exp", q);
        bool above = kind == TRANSFORM_ABOVE;
        return (struct ranged){BINARY(self, ends[!above], above ? "+" : "-", gap), gap, q};
    }
    const struct formula *length = BINARY(self, ends[1], "-", ends[0]);
    const struct formula *gap = BINARY(self, length, "*", UNARY(self, "inv_logit", q));
    const struct formula *slope =
        BINARY(self, gap, "*", UNARY(self, "inv_logit", UNARY(self, "-", q)));
    return (struct ranged){BINARY(self, ends[0], "+", gap), slope, UNARY(self, "log", slope)};
}

static const struct formula *coordinate_of(const struct noncentring *self, enum transform_kind kind,
                                           const struct formula *const ends[2],
                                           const struct formula *x)
{
    const struct formula *above = BINARY(self, x, "-", ends[0]);
    const struct formula *below = BINARY(self, ends[1], "-", x);
    return UNARY(self, "log",
                 kind == TRANSFORM_ABOVE   ? above
                 : kind == TRANSFORM_BELOW ? below
                                           : BINARY(self, above, "/", below));
}

static bool is_of_one_kind(const struct density_variable *variable, const struct transform *kinds)
{
    for (size_t j = 1; j < variable->width; j++)
        if (kinds[j].kind != kinds->kind)
            return false;
    return true;
}

enum { FIELD_LOWER, FIELD_UPPER, FIELD_KIND };

static const struct formula *field_of(const struct noncentring *self,
                                      const struct density_variable *variable, size_t field)
{
    const struct transform *own = self->density->transforms + variable->first;
    double *values = ARENA_NEW(self->density->model->arena, double, variable->width, self->error);
    for (size_t j = 0; values && j < variable->width; j++)
        values[j] = (double[]){own[j].lower, own[j].upper, own[j].kind}[field];
    return values ? formula_constant(self->graph, variable->law->shape, values, self->error) : NULL;
}

/* The fixed transforms, element by element. */
static void map_fixed(const struct noncentring *self, const struct density_variable *variable,
                      struct noncentred *map)
{
    const struct transform *own = self->density->transforms + variable->first;
    const struct formula *q = noncentred_columns(self, MAP_Q, variable);
    const struct formula *ends[] = {field_of(self, variable, FIELD_LOWER),
                                    field_of(self, variable, FIELD_UPPER)};
    struct ranged all = within(self, own->kind, ends, q);
    for (enum transform_kind kind = TRANSFORM_IDENTITY;
         kind <= TRANSFORM_BETWEEN && !is_of_one_kind(variable, own); kind++) {
        struct ranged some = within(self, kind, ends, q);
        const struct formula *is_so =
            BINARY(self, field_of(self, variable, FIELD_KIND), "==", NUMBER(self, kind));
        all.x = formula_if(self->graph, is_so, some.x, all.x, self->error);
        all.log_slope = formula_if(self->graph, is_so, some.log_slope, all.log_slope, self->error);
    }
    *map = (struct noncentred){.x = all.x, .terms = all.log_slope};
}

static void map_simplex(const struct noncentring *self, const struct density_variable *variable,
                        struct noncentred *map)
{
    const struct formula *q = noncentred_columns(self, MAP_Q, variable);
    const struct formula *parts = NUMBER(self, (double)variable->width);
    const struct formula *sum = UNARY(self, "sum", q);
    const struct formula *spare =
        BINARY(self, BINARY(self, sum, "*", sum), "/", BINARY(self, parts, "*", NUMBER(self, 2)));
    const struct formula *log_shares =
        BINARY(self, sum, "-", BINARY(self, parts, "*", UNARY(self, "log_sum_exp", q)));
    *map = (struct noncentred){.x = UNARY(self, "softmax", q),
                               .terms = BINARY(self, log_shares, "-", spare)};
}

/* The ends are in terms of the parents. It leaves u as x. */
static void map_between(const struct noncentring *self, const struct density_variable *variable,
                        enum transform_kind kind, const struct formula *const ends[2],
                        struct noncentred *map)
{
    const struct formula *from_q[] = {copy(self, self->from_q, ends[0]),
                                      copy(self, self->from_q, ends[1])};
    const struct formula *from_x[] = {copy(self, self->from_x, ends[0]),
                                      copy(self, self->from_x, ends[1])};
    struct ranged value = within(self, kind, from_q, noncentred_columns(self, MAP_Q, variable));
    *map = (struct noncentred){
        .x = value.x,
        .terms = value.log_slope,
        .u = value.x,
        .slope = value.slope,
        .q = coordinate_of(self, kind, from_x, noncentred_columns(self, MAP_X, variable))};
}

static void map_between_ends(const struct noncentring *self,
                             const struct density_variable *variable, enum transform_kind kind,
                             struct noncentred *map)
{
    const struct formula *ends[2];
    for (enum variate_tail end = VARIATE_LOWER; end <= VARIATE_UPPER; end++)
        ends[end] = law_smooth_end(variable->law, end, self->graph, self->density->model->arena,
                                   self->error);
    map_between(self, variable, kind, ends, map);
}

/* Within a fixed range, whose transform gives u. */
static void map_between_walls(const struct noncentring *self,
                              const struct density_variable *variable, enum transform_kind fixed,
                              struct formula_walls walls, struct noncentred *map)
{
    const struct formula *range[] = {field_of(self, variable, FIELD_LOWER),
                                     field_of(self, variable, FIELD_UPPER)};
    const struct formula *ends[] = {range[0], range[1]};
    for (enum variate_tail end = VARIATE_LOWER; end <= VARIATE_UPPER; end++) {
        struct formula_list found = end == VARIATE_LOWER ? walls.lower : walls.upper;
        for (size_t i = 0; i < found.count; i++)
            ends[end] = law_narrower_end(self->graph, end, ends[end], found.items[i], self->error);
    }
    bool above = walls.lower.count > 0 || fixed == TRANSFORM_ABOVE || fixed == TRANSFORM_BETWEEN;
    bool below = walls.upper.count > 0 || fixed == TRANSFORM_BELOW || fixed == TRANSFORM_BETWEEN;
    map_between(self, variable,
                !below   ? TRANSFORM_ABOVE
                : !above ? TRANSFORM_BELOW
                         : TRANSFORM_BETWEEN,
                ends, map);
    if (fixed == TRANSFORM_IDENTITY)
        return;
    map->u = coordinate_of(self, fixed, range, map->x);
    map->slope = BINARY(self, map->slope, "/", within(self, fixed, range, map->u).slope);
}

/* -- Locations and scales ---------------------------------------------------------------------- */

struct site {
    const struct formula *location, *scale;
    const struct formula *narrowing; /* 1 / r^2 */
    const struct formula *r;
    const struct formula *offset; /* of q */
};

static struct site site_of(const struct noncentring *self, const struct density_variable *variable,
                           struct law_placing placing, struct formula_substitution *by)
{
    const struct formula *precision = noncentred_columns(self, MAP_PRECISION, variable);
    struct site site = {.location = copy(self, by, placing.location),
                        .scale = copy(self, by, placing.scale)};
    const struct formula *variance = BINARY(self, site.scale, "*", site.scale);
    const struct formula *pull = BINARY(self, noncentred_columns(self, MAP_PULL, variable), "-",
                                        BINARY(self, precision, "*", site.location));
    site.narrowing = BINARY(self, BINARY(self, precision, "*", variance), "+", NUMBER(self, 1));
    site.r = BINARY(self, NUMBER(self, 1), "/", UNARY(self, "sqrt", site.narrowing));
    site.offset = BINARY(self, BINARY(self, site.r, "*", site.scale), "*", pull);
    return site;
}

static void map_by_site(const struct noncentring *self, const struct density_variable *variable,
                        struct law_placing placing, struct noncentred *map)
{
    const struct formula *given = noncentred_columns(self, MAP_Q, variable);
    struct site out = site_of(self, variable, placing, self->from_q);
    struct site back = site_of(self, variable, placing, self->from_x);
    const struct formula *z = BINARY(self, BINARY(self, given, "+", out.offset), "*", out.r);
    const struct formula *u = BINARY(self, BINARY(self, out.scale, "*", z), "+", out.location);
    const struct formula *own =
        copy(self, self->from_q,
             z ? law_smooth_standard(variable->law, z, self->graph, self->density->model->arena,
                                     self->error)
               : NULL);
    const struct formula *log_r =
        BINARY(self, UNARY(self, "log", out.narrowing), "*", NUMBER(self, -0.5));
    const struct formula *scaled = BINARY(self, BINARY(self, given, "-", back.location), "/",
                                          BINARY(self, back.r, "*", back.scale));
    *map = (struct noncentred){
        .x = placing.of_logarithm ? UNARY(self, "exp", u) : u,
        .terms = BINARY(self, UNARY(self, "sum", own), "+", UNARY(self, "sum", log_r)),
        .has_own_term = true,
        .has_site = true,
        .u = u,
        .slope = BINARY(self, out.r, "*", out.scale),
        .q = BINARY(self, scaled, "-", back.offset),
    };
}

/* -- A lower triangle as the scale ------------------------------------------------------------- */

struct substitution_function {
    struct formula_function function;
    size_t order;
};

/* Forward substitution: the z for which L z is the second argument. */
static bool run_substitution(void *work, struct tile tile, double *z, struct error *error)
{
    (void)error;
    size_t order = ((const struct substitution_function *)work)->order;
    size_t n = tile.n;
    for (size_t row = 0; row < order; row++) {
        const double *weights = tile.arguments[0] + row * order * n;
        for (size_t i = 0; i < n; i++) {
            double rest = tile.arguments[1][row * n + i];
            for (size_t k = 0; k < row; k++)
                rest -= weights[k * n + i] * z[k * n + i];
            z[row * n + i] = rest / weights[row * n + i];
        }
    }
    return true;
}

static void map_by_triangle(const struct noncentring *self, const struct density_variable *variable,
                            struct law_placing placing, struct noncentred *map)
{
    struct arena *arena = self->density->model->arena;
    size_t order = variable->width;
    struct substitution_function *solve =
        ARENA_NEW(arena, struct substitution_function, 1, self->error);
    double *diagonal = ARENA_NEW(arena, double, order, self->error);
    if (!solve || !diagonal)
        return;
    *solve = (struct substitution_function){
        {.start = formula_start_stateless, .run = run_substitution}, order};
    for (size_t j = 0; j < order; j++)
        diagonal[j] = (double)(j * (order + 1) + 1);

    const struct formula *given = noncentred_columns(self, MAP_Q, variable);
    const struct formula *triangle = copy(self, self->from_q, placing.scale);
    const struct formula *flat =
        formula_slice(self->graph, NULL, triangle, 0, shape_vector(order * order), self->error);
    const struct formula *places =
        formula_constant(self->graph, shape_vector(order), diagonal, self->error);
    const struct formula *system[] = {
        copy(self, self->from_x, placing.scale),
        BINARY(self, given, "-", copy(self, self->from_x, placing.location))};
    if (!flat || !places || !given)
        return;
    map->x = map->u = BINARY(self, BINARY(self, triangle, "dot", given), "+",
                             copy(self, self->from_q, placing.location));
    map->terms = copy(self, self->from_q,
                      law_smooth_standard(variable->law, given, self->graph, arena, self->error));
    map->has_own_term = true;
    map->slope = formula_index(self->graph, flat, places, self->error);
    map->q = formula_call(self->graph, &solve->function, shape_vector(order),
                          (struct formula_list){COUNT_OF(system), system}, self->error);
}

/* -- The choice -------------------------------------------------------------------------------- */

static bool is_placed_in_u(const struct density_variable *variable, const struct transform *kinds,
                           struct law_placing placing)
{
    return placing.location && is_of_one_kind(variable, kinds) &&
           kinds->kind == (placing.of_logarithm ? TRANSFORM_ABOVE : TRANSFORM_IDENTITY);
}

static bool find_walls(const struct noncentring *self, const struct density_variable *variable,
                       struct formula_walls *walls)
{
    struct arena *arena = self->density->model->arena;
    const struct formula *x = variable->source->value;
    const struct formula *terms =
        law_smooth_log_density(variable->law, x, self->graph, arena, self->error);
    return terms && formula_find_walls(self->graph, terms, x, walls, arena, self->error);
}

bool noncentred_make(const struct noncentring *self, const struct density_variable *variable,
                     const struct transform *kinds, struct noncentred *map)
{
    const struct law *law = variable->law;
    bool follows = noncentred_may_follow(self->density, variable);
    struct law_placing placing = {0};
    struct formula_walls walls = {0};
    *map = (struct noncentred){0};
    if (follows &&
        !(law_find_placing(law, &placing, self->graph, self->density->model->arena, self->error) &&
          find_walls(self, variable, &walls)))
        return false;
    if (kinds->kind == TRANSFORM_SOFTMAX)
        map_simplex(self, variable, map);
    else if (is_placed_in_u(variable, kinds, placing))
        (law->elementwise ? map_by_site : map_by_triangle)(self, variable, placing, map);
    else if (follows && law->support_varies && kinds->kind != TRANSFORM_IDENTITY &&
             is_of_one_kind(variable, kinds))
        map_between_ends(self, variable, kinds->kind, map);
    else if (walls.lower.count + walls.upper.count > 0 && !law->support_varies &&
             is_of_one_kind(variable, kinds))
        map_between_walls(self, variable, kinds->kind, walls, map);
    else
        map_fixed(self, variable, map);
    return map->x && map->terms && (!map->u || (map->slope && map->q));
}
