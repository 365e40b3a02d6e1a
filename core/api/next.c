/* One draw for parameters that are new each time. It takes the plugin's short way where there is
 * one, and otherwise a tile of one draw. */
#include "api/sampler.h"
#include "law/plugin_law.h"
#include "plugin/single.h"
#include "rng/engine.h"

#include <float.h>
#include <math.h>
#include <string.h>

bool stream_open_single(variate_stream *self, struct error *error)
{
    struct formula_list parameters = self->source->lone.parameters;
    const struct sampler *sampler = self->source->sampler;
    const struct plugin_call *call = law_as_plugin(sampler->target);
    self->one_row = ARENA_NEW(&self->arena, variate_argument, parameters.count, error);
    if (!self->one_row ||
        (call && !plugin_single_new(call, self->rng, &self->single, &self->arena, error)))
        return false;
    self->passes_through = self->single && parameters.count == sampler->arguments.count &&
                           memcmp(parameters.items, sampler->arguments.items,
                                  parameters.count * sizeof(const struct formula *)) == 0;
    return true;
}

static void split(variate_stream *self, const double *arguments)
{
    struct formula_list parameters = self->source->lone.parameters;
    for (size_t k = 0; k < parameters.count; k++) {
        self->one_row[k].values = self->arguments.tiles[k] = arguments;
        arguments += shape_width(formula_shape(parameters.items[k]));
    }
}

/* NaN where only a tile can make the draw, or say what is wrong. */
static double draw_from_formulas(variate_stream *self)
{
    struct argument_tiles *given = &self->arguments;
    size_t count = self->source->sampler->arguments.count;
    struct error repeated;
    if (!formula_run(given->machine, tile_of(1, given->tiles), 0, count, &repeated))
        return NAN;
    double values[VARIATE_MOST_PARAMETERS] = {0};
    for (size_t k = 0; k < count; k++)
        values[k] = *formula_outputs(given->machine)[k];
    return plugin_single_draw(self->single, values);
}

static bool draw(variate_stream *self, const double *arguments, double *x, struct error *error)
{
    if (self->width > 1)
        return error_input(error, NOWHERE, "a draw has several values; use variate_fill_with");
    if (!arguments)
        return arguments_check(self->source->lone.parameters, NULL, error);
    split(self, arguments);
    *x = self->single ? draw_from_formulas(self) : NAN;
    return stream_is_sound(self, error) &&
           (!isnan(*x) || stream_draw(self, self->one_row, 0, 1, x, error));
}

/* Asking for the mode would cost more than a draw, so this tries it. */
static bool rounds_by_default(void)
{
    static const volatile double one = 1, quarter = 0x1p-54, three_quarters = 0x3p-54;
    static const volatile double subnormal = DBL_TRUE_MIN;
    return (one + three_quarters > one + quarter) & (subnormal + subnormal > 0);
}

/* Out of line, so that the short way needs no frame for an error. */
__attribute__((noinline)) static double draw_in_full(variate_stream *self, const double *arguments,
                                                     variate_error *error)
{
    double x = NAN;
    if (!self->source->to_arguments)
        return variate_fill(self, &x, 1, error) ? x : NAN;
    femode_t callers;
    bool must_set_mode = !self->traps_nothing || !rounds_by_default();
    if (must_set_mode) {
        self->traps_nothing = fegetexcept() == 0;
        fegetmode(&callers);
        fesetmode(FE_DFL_MODE);
    }
    struct error failure;
    bool drawn = draw(self, arguments, &x, &failure);
    if (must_set_mode)
        fesetmode(&callers);
    self->is_quick =
        drawn && self->passes_through && self->traps_nothing && !self->engine->exhausted;
    if (!drawn)
        boundary_export(&failure, error);
    return drawn ? x : NAN;
}

double variate_next_with(variate_stream *stream, const double *arguments, variate_error *error)
{
    if (stream->is_quick && arguments && rounds_by_default()) {
        double x = plugin_single_draw(stream->single, arguments);
        if (!isnan(x))
            return x;
    }
    return draw_in_full(stream, arguments, error);
}
