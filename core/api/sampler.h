/* The inside of a sampler and of a stream. */
#ifndef API_SAMPLER_H
#define API_SAMPLER_H

#include "api/arguments.h"
#include "model/lone_law.h"
#include "sampler/sampler.h"

struct variate_sampler {
    struct arena arena;
    struct plugin_registry *plugins; /* or NULL */
    struct lone_law lone;
    variate_form form;
    const struct sampler *sampler;
    const struct formula_program *to_arguments; /* the sampler's, from the parameters; or NULL */
    struct evaluators *evaluators;
};

/* Ends a call that makes a sampler, which has its law unless the boundary holds an error. */
variate_sampler *sampler_finish(variate_sampler *self, struct boundary *boundary,
                                variate_error *error);

/* The programs of variate_evaluate, each built at its first use. */
struct evaluators *evaluators_new(struct arena *arena, struct error *error);

struct variate_stream {
    struct variate_ready ready; /* in `rows` */
    struct arena arena;

    const variate_sampler *source;
    struct sampler_work *work;
    const struct rng_engine *engine;
    struct arena rng_arena; /* freed at each new seed */
    struct rng_stream *rng;
    size_t tile;
    size_t width;
    double *rows;
    double *columns; /* a vector law's tile, before it is turned into rows */
    const double **column_starts;
    struct argument_tiles arguments;

    /* For variate_next_with. */
    struct plugin_single *single; /* or NULL */
    bool passes_through;          /* the law's arguments are the parameters themselves */
    bool traps_nothing; /* the caller had enabled no floating-point trap at its first call */
    bool is_quick;      /* both hold, and the engine cannot fail */
    variate_argument *one_row;

    struct error error; /* its kind is ERROR_NONE until the stream fails for good */
};

/* Makes n draws, at most a tile, for the arguments from `first` on; NULL if the law takes none. */
bool stream_draw(variate_stream *self, const variate_argument *arguments, size_t first, size_t n,
                 double *rows, struct error *error);

/* Makes ready for variate_next_with, or does nothing if the law is not scalar. */
bool stream_open_single(variate_stream *self, struct error *error);

/* False, with the error, once a plugin has crashed or the engine has failed. */
bool stream_is_sound(variate_stream *self, struct error *error);

#endif
