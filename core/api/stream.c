/* Streams. One whose sampler has no parameters draws whole tiles, always of one size, so its values
 * do not depend on how the caller asks for them. */
#include "api/sampler.h"
#include "base/whole.h"
#include "method/chunks.h"
#include "plugin/engine.h"
#include "plugin/single.h"
#include "rng/source.h"
#include "simd/array.h"

#include <string.h>

/* A vector's tile should still be in the first-level cache when it is turned into rows. */
enum { CACHED_VALUES = 2048, FEWEST_DRAWS = 128 };

static bool open_rng(variate_stream *self, uint64_t seed, uint64_t number, struct error *error)
{
    struct rng_settings settings = rng_defaults();
    settings.engine = self->engine;
    settings.seed = seed;
    struct arena arena = {0};
    struct rng_stream *rng = rng_stream_single(settings, number, &arena, error);
    arena_free(rng ? &self->rng_arena : &arena);
    if (rng) {
        self->rng = rng;
        self->rng_arena = arena;
    }
    return rng != NULL;
}

static bool open_tiles(variate_stream *self, const variate_sampler *source, struct error *error)
{
    struct arena *arena = &self->arena;
    size_t working_width = source->to_arguments ? formula_program_width(source->to_arguments) : 0;
    self->source = source;
    self->width = variate_sampler_dimension(source);
    self->tile = chunks_for(self->width, self->width + working_width).tile;
    while (self->tile > FEWEST_DRAWS && self->tile * self->width > CACHED_VALUES)
        self->tile /= 2;
    self->work = sampler_start(source->sampler, self->tile, arena, error);
    self->rows = ARENA_NEW(arena, double, self->width * self->tile, error);
    if (!self->work || !self->rows)
        return false;
    if (source->to_arguments && !(arguments_start(&self->arguments, source->lone.parameters,
                                                  source->to_arguments, self->tile, arena, error) &&
                                  stream_open_single(self, error)))
        return false;
    if (self->width == 1)
        return true;
    self->columns = ARENA_NEW(arena, double, self->width * self->tile, error);
    self->column_starts = ARENA_NEW(arena, const double *, self->width, error);
    return self->columns && self->column_starts;
}

/* Ends a call that makes a stream, which has its engine unless the boundary holds an error. */
static variate_stream *finish(variate_stream *self, const variate_sampler *sampler, uint64_t seed,
                              uint64_t number, struct boundary *boundary, variate_error *error)
{
    bool opened = self && self->engine &&
                  arena_adopt(&self->arena, &self->rng_arena, &boundary->error) &&
                  open_rng(self, seed, number, &boundary->error) &&
                  open_tiles(self, sampler, &boundary->error);
    return BOUNDARY_RETURN(boundary, self, opened, error);
}

variate_stream *variate_stream_new(const variate_sampler *sampler, const char *engine,
                                   uint64_t seed, uint64_t number, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    variate_stream *self = BOUNDARY_NEW_HANDLE(variate_stream, &boundary.error);
    if (self)
        self->engine =
            engine ? engine_find_shared(sampler->plugins, engine, &self->arena, &boundary.error)
                   : rng_defaults().engine;
    return finish(self, sampler, seed, number, &boundary, error);
}

static void take_outputs(void *data, size_t n, uint64_t *outputs)
{
    variate_words words = *(const variate_words *)data;
    for (size_t i = 0; i < n; i++)
        outputs[i] = words.next(words.data);
}

variate_stream *variate_stream_from_words(const variate_sampler *sampler, variate_words words,
                                          variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    variate_stream *self = BOUNDARY_NEW_HANDLE(variate_stream, &boundary.error);
    void *kept = self ? arena_copy(&self->arena, &words, 1, sizeof words, &boundary.error) : NULL;
    if (kept && (words.next || error_input(&boundary.error, NOWHERE, "next is NULL")))
        self->engine = rng_engine_of_source((struct rng_source){take_outputs, kept}, words.min,
                                            words.max, &self->arena, &boundary.error);
    return finish(self, sampler, 0, 0, &boundary, error);
}

bool variate_stream_seed(variate_stream *stream, uint64_t seed, uint64_t number,
                         variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    bool opened = open_rng(stream, seed, number, &boundary.error);
    if (opened) {
        stream->ready = (struct variate_ready){0};
        stream->error.kind = ERROR_NONE;
        sampler_begin_chunk(stream->work);
    }
    if (opened && stream->single)
        plugin_single_restart(stream->single, stream->rng);
    return boundary_leave(&boundary, opened, error);
}

bool stream_is_sound(variate_stream *self, struct error *error)
{
    if (self->error.kind == ERROR_NONE && plugin_none_crashed(self->source->plugins, &self->error))
        rng_stream_is_sound(self->rng, &self->error);
    if (self->error.kind != ERROR_NONE)
        *error = self->error;
    return self->error.kind == ERROR_NONE;
}

bool stream_draw(variate_stream *self, const variate_argument *arguments, size_t first, size_t n,
                 double *rows, struct error *error)
{
    struct argument_tiles *given = &self->arguments;
    struct tile tile = tile_of(n, given->tiles);
    if (arguments) {
        for (size_t k = 0; k < given->given.count; k++)
            arguments_lay(given, k, arguments[k], first, n);
        if (!formula_run(given->machine, tile, 0, self->source->sampler->arguments.count, error))
            return false;
        tile.arguments = formula_outputs(given->machine);
    }
    struct sampler_draws draws = {.x = self->width == 1 ? rows : self->columns};
    bool drawn = sampler_draw(self->work, tile, self->rng, &draws, error);
    if (drawn && self->width > 1)
        arguments_to_rows(n, self->width, self->columns, self->column_starts, rows);
    return stream_is_sound(self, error) && drawn;
}

/* With no parameters to blame, any failure is for good. */
static bool draw_tiles(variate_stream *self, size_t tiles, double *rows)
{
    if (self->source->to_arguments)
        return arguments_check(self->source->lone.parameters, NULL, &self->error);
    femode_t callers;
    fegetmode(&callers);
    fesetmode(FE_DFL_MODE);
    struct error error;
    for (size_t i = 0; self->error.kind == ERROR_NONE && i < tiles; i++)
        if (!stream_draw(self, NULL, 0, self->tile, rows + i * self->tile * self->width, &error))
            self->error = error;
    fesetmode(&callers);
    return self->error.kind == ERROR_NONE;
}

static bool refill(variate_stream *self)
{
    if (!draw_tiles(self, 1, self->rows))
        return false;
    self->ready = (struct variate_ready){self->rows, self->rows + self->tile * self->width};
    return true;
}

static size_t take(variate_stream *self, double *values, size_t wanted)
{
    size_t count = whole_min(wanted, (size_t)(self->ready.end - self->ready.next));
    if (count > 0) {
        memcpy(values, self->ready.next, count * sizeof *values);
        self->ready.next += count;
    }
    return count;
}

bool variate_fill(variate_stream *stream, double *values, size_t count, variate_error *error)
{
    size_t done = take(stream, values, count);
    if (done < count) {
        size_t tile_values = stream->tile * stream->width;
        size_t tiles = (count - done) / tile_values;
        bool drawn = draw_tiles(stream, tiles, values + done);
        done += tiles * tile_values;
        if (drawn && done < count && refill(stream))
            take(stream, values + done, count - done);
    }
    if (stream->error.kind != ERROR_NONE)
        boundary_export(&stream->error, error);
    return stream->error.kind == ERROR_NONE;
}

extern double variate_next(variate_stream *stream);

struct request {
    variate_stream *stream;
    const variate_argument *arguments;
    double *values;
    bool as_integers;
};

static bool fill_tile(void *context, size_t first, size_t n, struct error *error)
{
    const struct request *request = context;
    variate_stream *stream = request->stream;
    double *rows = request->values + first * stream->width;
    /* By way of the stream's own rows, since the caller's may be an argument too. */
    if (!stream_draw(stream, request->arguments, first, n, stream->rows, error))
        return false;
    if (request->as_integers)
        array_to_integers(n * stream->width, stream->rows, (int64_t *)rows);
    else
        memcpy(rows, stream->rows, n * stream->width * sizeof *rows);
    return true;
}

static bool fill_tiles(struct request request, size_t draws, variate_error *error)
{
    variate_stream *stream = request.stream;
    femode_t callers;
    fegetmode(&callers);
    fesetmode(FE_DFL_MODE);
    struct error failure;
    bool drawn = arguments_check(stream->source->lone.parameters, request.arguments, &failure) &&
                 stream_is_sound(stream, &failure);
    for (size_t first = 0; drawn && first < draws; first += stream->tile) {
        size_t n = whole_min(draws - first, stream->tile);
        drawn = fill_tile(&request, first, n, &failure);
        if (!drawn && stream->error.kind == ERROR_NONE)
            arguments_blame(fill_tile, &request, first, n, &failure);
    }
    fesetmode(&callers);
    if (!drawn)
        boundary_export(&failure, error);
    return drawn;
}

static void drop_begun_draw(variate_stream *self)
{
    size_t rest = (size_t)(self->ready.end - self->ready.next) % self->width;
    if (rest > 0)
        self->ready.next += rest;
}

bool variate_fill_with(variate_stream *stream, const variate_argument *arguments, double *values,
                       size_t draws, variate_error *error)
{
    if (stream->source->to_arguments)
        return fill_tiles((struct request){stream, arguments, values, false}, draws, error);
    drop_begun_draw(stream);
    return variate_fill(stream, values, draws * stream->width, error);
}

bool variate_fill_integers(variate_stream *stream, const variate_argument *arguments,
                           int64_t *values, size_t draws, variate_error *error)
{
    if (!stream->source->form.integer) {
        struct error refusal;
        error_input(&refusal, NOWHERE, "the law is not on the integers; use variate_fill_with");
        boundary_export(&refusal, error);
        return false;
    }
    if (stream->source->to_arguments)
        return fill_tiles((struct request){stream, arguments, (double *)values, true}, draws,
                          error);
    drop_begun_draw(stream);
    for (size_t done = 0, count = draws * stream->width; done < count; done += CACHED_VALUES) {
        size_t n = whole_min(count - done, CACHED_VALUES);
        if (!variate_fill(stream, (double *)(values + done), n, error))
            return false;
        array_to_integers(n, (double *)(values + done), values + done);
    }
    return true;
}

void variate_stream_free(variate_stream *stream)
{
    if (stream)
        arena_free(&stream->arena);
}
