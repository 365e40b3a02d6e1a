#include "api/arguments.h"

#include "output/format.h"
#include "simd/array.h"

bool arguments_start(struct argument_tiles *self, struct formula_list given,
                     const struct formula_program *program, size_t capacity, struct arena *arena,
                     struct error *error)
{
    *self = (struct argument_tiles){given, formula_machine_new(program, capacity, arena, error),
                                    ARENA_NEW(arena, const double *, given.count, error),
                                    ARENA_NEW(arena, double *, given.count, error)};
    if (!self->machine || !self->tiles || !self->room)
        return false;
    for (size_t k = 0; k < given.count; k++) {
        size_t size = capacity * shape_width(formula_shape(given.items[k]));
        if (!(self->room[k] = arena_reserve(arena, size, sizeof(double), error)))
            return false;
    }
    return true;
}

void arguments_lay(struct argument_tiles *self, size_t index, variate_argument argument,
                   size_t first, size_t n)
{
    size_t width = shape_width(formula_shape(self->given.items[index]));
    const double *rows = argument.values + first * argument.step;
    double *room = self->room[index];
    bool in_place = n == 1 || (width == 1 && argument.step == 1);
    self->tiles[index] = in_place ? rows : room;
    if (in_place)
        return;
    if (argument.step == 0) {
        array_spread(n, width, (struct column){rows, 1, false}, room);
        return;
    }
    for (size_t j = 0; j < width; j++)
        for (size_t i = 0; i < n; i++)
            room[j * n + i] = rows[i * argument.step + j];
}

void arguments_to_rows(size_t n, size_t width, const double *tile, const double **starts,
                       double *rows)
{
    for (size_t j = 0; j < width; j++)
        starts[j] = tile + j * n;
    output_encode_binary(n, width, starts, (char *)rows);
}

bool arguments_blame(arguments_call *call, void *context, size_t first, size_t n,
                     struct error *error)
{
    struct error alone;
    for (size_t i = first; i < first + n; i++)
        if (!call(context, i, 1, &alone)) {
            *error = alone;
            error_prepend(error, "at index %zu: ", i);
            break;
        }
    return false;
}

bool arguments_check(struct formula_list parameters, const variate_argument *arguments,
                     struct error *error)
{
    for (size_t k = 0; k < parameters.count; k++)
        if (!arguments || !arguments[k].values)
            return error_input(error, NOWHERE, "the parameter %s has no values",
                               formula_name(parameters.items[k]));
    return true;
}
