/* The derivative of a call that has none of its own, by central differences. All the elements of an
 * operand move at once if the call is elementwise, and else one at a time. */
#include "formula/derivative.h"

#include "simd/array.h"

#include <string.h>

/* For each element of the call's value, to turn two runs into a slope. */
enum { SLOPE_WORK = 4 };

struct difference {
    struct formula_function function;
    const struct formula_function *inner;
    size_t count, operand; /* of the inner call's operands. The adjoint follows them, if needed */
    size_t width, operand_width;
};

struct difference_work {
    const struct difference *self;
    void *inner;
    const double **arguments;
    double *moved;                  /* the operand */
    double *above, *below, *middle; /* the call's value */
    bool has_middle;
};

static void *start(const struct formula_function *function, size_t capacity, struct arena *arena,
                   struct error *error)
{
    const struct difference *self = (const struct difference *)function;
    size_t room = capacity * self->width;
    struct difference_work work = {
        .self = self,
        .inner = self->inner->start(self->inner, capacity, arena, error),
        .arguments = ARENA_NEW(arena, const double *, self->count, error),
        .moved = ARENA_NEW(arena, double, (capacity * self->operand_width), error),
        .above = ARENA_NEW(arena, double, room, error),
        .below = ARENA_NEW(arena, double, room, error),
        .middle = ARENA_NEW(arena, double, room, error),
    };
    bool made = work.inner && work.arguments && work.moved && work.above && work.below;
    return made && work.middle ? arena_copy(arena, &work, 1, sizeof work, error) : NULL;
}

/* A step in proportion to x suits a scale, and balances the errors of rounding and truncation near
 * 2^-20. But a location may lie near 0 by chance, so the step shrinks past 2^-30 only to stay well
 * within x. */
static double step_at(double x)
{
    double size = fabs(x);
    double least = size == 0 || size > 0x1p-23 ? 0x1p-30 : 0x1p-7 * size;
    return 0x1p-20 * size > least ? 0x1p-20 * size : least;
}

/* Runs the call with the operand's values from `first` up to `end` moved by a step. */
static bool run_moved(const struct difference_work *work, struct tile tile, size_t first,
                      size_t end, double direction, double *out, struct error *error)
{
    const double *x = tile.arguments[work->self->operand];
    for (size_t i = first; i < end; i++)
        work->moved[i] = x[i] + direction * step_at(x[i]);
    return work->self->inner->run(work->inner, tile_quiet(tile.n, work->arguments), out, error);
}

/* Leaves in `above` the slope of each element of the value, in the operand's elements that moved.
 * Beside the edge of a domain it comes from the side that is finite. */
static bool find_slopes(struct difference_work *work, struct tile tile, size_t element,
                        size_t elements, struct error *error)
{
    const struct difference *self = work->self;
    size_t n = tile.n;
    size_t first = element * n;
    size_t end = first + elements * n;
    if (!run_moved(work, tile, first, end, 1, work->above, error) ||
        !run_moved(work, tile, first, end, -1, work->below, error))
        return false;
    const double *x = tile.arguments[self->operand] + first;
    memcpy(work->moved + first, x, elements * n * sizeof *x);
    for (size_t j = 0; j<self->width; j++, x += elements> 1 ? n : 0) {
        for (size_t i = 0, at = j * n; i < n; i++, at++) {
            double above = work->above[at];
            double below = work->below[at];
            double step = step_at(x[i]);
            work->above[at] = (above - below) / (2 * step);
            if (!isfinite(above) == !isfinite(below))
                continue;
            if (!work->has_middle &&
                !self->inner->run(work->inner, tile_quiet(n, tile.arguments), work->middle, error))
                return false;
            work->has_middle = true;
            double middle = work->middle[at];
            work->above[at] = (isfinite(above) ? above - middle : middle - below) / step;
        }
    }
    return true;
}

static bool run(void *context, struct tile tile, double *out, struct error *error)
{
    struct difference_work *work = context;
    const struct difference *self = work->self;
    size_t n = tile.n;
    memcpy(work->arguments, tile.arguments, self->count * sizeof *work->arguments);
    work->arguments[self->operand] = work->moved;
    work->has_middle = false;
    if (self->inner->elementwise) {
        bool found = find_slopes(work, tile, 0, self->operand_width, error);
        memcpy(out, work->above, n * self->width * sizeof *out);
        return found;
    }
    const double *adjoint = tile.arguments[self->count];
    memcpy(work->moved, tile.arguments[self->operand], n * self->operand_width * sizeof *out);
    array_fill(n * self->operand_width, 0, out);
    for (size_t element = 0; element < self->operand_width; element++, out += n) {
        if (!find_slopes(work, tile, element, 1, error))
            return false;
        for (size_t at = 0; at < n * self->width; at += n)
            for (size_t i = 0; i < n; i++)
                out[i] += adjoint[at + i] == 0 ? 0 : adjoint[at + i] * work->above[at + i];
    }
    return true;
}

const struct formula *difference_pull_back(struct formula_pullback call, size_t operand,
                                           struct error *error)
{
    struct arena *arena = call.graph->arena;
    const struct formula_function *inner = call.function;
    const struct formula *moved = call.operands.items[operand];
    double elements = inner->elementwise ? 1 : (double)node_width(call.value);
    struct difference self = {{.elementwise = inner->elementwise,
                               .opaque = inner->opaque,
                               .work = elements * (2 * inner->work + SLOPE_WORK),
                               .start = start,
                               .run = run},
                              inner,
                              call.operands.count,
                              operand,
                              node_width(call.value),
                              node_width(moved)};
    const struct difference *kept = arena_copy(arena, &self, 1, sizeof self, error);
    struct formula_list operands = {0};
    if (!kept || !formula_list_extend(&operands, call.operands, arena, error) ||
        (!inner->elementwise && !formula_list_add(&operands, call.adjoint, arena, error)))
        return NULL;
    struct shape shape = (inner->elementwise ? call.value : moved)->shape;
    return formula_call(call.graph, &kept->function, shape, operands, error);
}
