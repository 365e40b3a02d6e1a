#include "model/density_bound.h"

#include "formula/call.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <string.h>

/* Gaps from a bound, in doubles, at which a law is measured. At the first, its own rounding changes
 * a gap by a part in thousands. At the last, a smooth factor has hardly begun to change. */
static const double gaps[] = {0x1p12, 0x1p16, 0x1p20};
enum { GAPS = COUNT_OF(gaps) };

/* The mass within a gap g of a pole goes as g^power. Above this, 1e-14 of it rounds to the bound.
 */
#define GREATEST_POWER 0.9

/* The share by which two measures of a power may differ, and so the mass on the bound be off. */
#define POWER_TOLERANCE 0.01

/* The change in a child's log density that counts as none. */
#define LEVEL 1e-3

/* The bound that a value lies near, and the step from it to the next double inside. */
struct near_bound {
    double bound, step;
};

/* The step is 0 unless the value is within the first gap of a bound that it can round to. */
static struct near_bound near_bound(const struct transform *transform, double x)
{
    const double bounds[] = {transform->lower, transform->upper};
    for (size_t side = 0; side < 2; side++)
        if (fabs(x - bounds[side]) < gaps[0] * fabs(transform->steps[side]))
            return (struct near_bound){bounds[side], transform->steps[side]};
    return (struct near_bound){0};
}

static bool any_near_bound(const struct transform *transforms, size_t width, size_t n,
                           const double *x)
{
    for (size_t j = 0; j < width; j++) {
        const double *steps = transforms[j].steps;
        if ((steps[0] != 0 || steps[1] != 0) &&
            array_find_outside(n, x + j * n, transforms[j].lower + gaps[0] * steps[0],
                               transforms[j].upper + gaps[0] * steps[1]) < n)
            return true;
    }
    return false;
}

/* Each double stands for a cell one step wide, and the bound for half a cell. Over the doubles
 * inside, a sum of k^(power - 1) falls short of its integral by -zeta(1 - power), which is thus the
 * bound's part. This is zeta's Laurent series, which is good to 1e-3 here. */
static double log_mean_on_bound(double power)
{
    return math_log(2 * (1 / power - 0.57722 + power * (0.07282 + 0.00485 * power)));
}

/* The log density `gap` doubles from a bound, given those at the `gaps` and the law's own there. */
static double extend(const double heights[GAPS], double gap, double own)
{
    double span = 4 * M_LN2; /* from one of the gaps to the next */
    double power = 1 + (heights[2] - heights[0]) / (2 * span);
    double bend = (heights[2] - 2 * heights[1] + heights[0]) / span;
    if (!(fabs(bend) < POWER_TOLERANCE * power && power < GREATEST_POWER))
        return gap > 0 ? own : -INFINITY;
    return heights[0] + (power - 1) * math_log(fmax(gap, 1) / gaps[0]) +
           (gap > 0 ? 0 : log_mean_on_bound(power));
}

/* `room` holds a tile for the points, and one for each gap. */
static bool extend_all(const struct transform *transforms, struct density_conditional law,
                       const double *x, double *terms, double *room, struct error *error)
{
    size_t n = law.arguments.n;
    size_t count = shape_width(law.work->law->shape) * n;
    for (size_t k = 0; k < GAPS; k++) {
        for (size_t i = 0; i < count; i++) {
            struct near_bound near = near_bound(&transforms[i / n], x[i]);
            room[i] = near.step != 0 ? near.bound + gaps[k] * near.step : x[i];
        }
        if (!density_log_terms(law, room, room + (1 + k) * count, error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        struct near_bound near = near_bound(&transforms[i / n], x[i]);
        const double heights[GAPS] = {room[count + i], room[2 * count + i], room[3 * count + i]};
        if (near.step != 0)
            terms[i] = extend(heights, (x[i] - near.bound) / near.step, terms[i]);
    }
    return true;
}

bool density_terms_to_bounds(const struct transform *transforms, struct density_conditional law,
                             const double *x, double *terms, struct error *error)
{
    size_t width = shape_width(law.work->law->shape);
    size_t n = law.arguments.n;
    if (!density_log_terms(law, x, terms, error))
        return false;
    if (!any_near_bound(transforms, width, n, x))
        return true;
    struct arena scratch = {0};
    double *room = arena_reserve(&scratch, (1 + GAPS) * width * n, sizeof *room, error);
    bool extended = room && extend_all(transforms, law, x, terms, room, error);
    arena_free(&scratch);
    return extended;
}

/* A copy of it, with a `law_work`, is a thread's memory. */
struct terms_node {
    struct formula_function function;
    const struct law *law;
    const struct transform *transforms;
    struct law_work *work;
};

static void *start_terms(const struct formula_function *function, size_t capacity,
                         struct arena *arena, struct error *error)
{
    struct terms_node node = *(const struct terms_node *)function;
    node.work = law_start(node.law, capacity, arena, error);
    return node.work ? arena_copy(arena, &node, 1, sizeof node, error) : NULL;
}

static bool run_terms(void *context, struct tile tile, double *out, struct error *error)
{
    const struct terms_node *node = context;
    return density_terms_to_bounds(node->transforms, (struct density_conditional){node->work, tile},
                                   tile.arguments[node->law->arguments.count], out, error);
}

const struct formula *density_node_terms(const struct model_density *density, struct law_node law,
                                         const struct density_variable *variable,
                                         struct error *error)
{
    if (!transform_may_have_poles(law.law))
        return law_node_log_density(law, variable->value, error);
    struct terms_node *node = ARENA_NEW(law.arena, struct terms_node, 1, error);
    struct formula_list operands = {0};
    if (!node || !formula_list_extend(&operands, law.arguments, law.arena, error) ||
        !formula_list_add(&operands, variable->value, law.arena, error))
        return NULL;
    *node = (struct terms_node){{.start = start_terms, .run = run_terms},
                                law.law,
                                .transforms = density->transforms + variable->first};
    return formula_call(law.graph, &node->function, law.law->shape, operands, error);
}

/* Whether the factor is finite at `to`, and within `most` of what it is at `from`. */
static bool changes_little(struct density_work *work, const struct density_variable *variable,
                           struct density_position from, struct density_position to, double most)
{
    struct error unused;
    double before[TILE_DRAWS];
    const double *const *sum = density_run(work, variable->factor, from, &unused);
    if (!sum)
        return false;
    memcpy(before, *sum, from.n * sizeof *before);
    sum = density_run(work, variable->factor, to, &unused);
    size_t i = 0;
    while (sum && i < from.n && fabs((*sum)[i] - before[i]) < most)
        i++;
    return i == from.n;
}

bool density_rests_on_poles(const struct model_density *density,
                            const struct density_variable *variable,
                            struct density_position position)
{
    size_t n = position.n;
    struct error unused;
    struct arena scratch = {0};
    struct density_work *work = density_start(density, n, &scratch, &unused);
    double *x = arena_copy(&scratch, position.x, density->width * n, sizeof *x, &unused);
    bool rests = work && x && variable->is_factor;
    for (size_t i = variable->first * n; rests && i < (variable->first + variable->width) * n;
         i++) {
        struct near_bound near = near_bound(&density->transforms[i / n], x[i]);
        x[i] = near.step != 0 ? near.bound : x[i];
    }
    struct density_position on_bounds = {n, x, true};
    rests = rests && changes_little(work, variable, position, on_bounds, INFINITY);
    for (size_t k = 0; rests && k < variable->children.count; k++)
        rests = !variable->children.items[k]->is_factor ||
                changes_little(work, variable->children.items[k], position, on_bounds, LEVEL);
    arena_free(&scratch);
    return rests;
}
