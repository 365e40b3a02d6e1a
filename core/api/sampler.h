#ifndef API_SAMPLER_H
#define API_SAMPLER_H

#include "api/boundary.h"
#include "sampler/sampler.h"

struct variate_sampler {
    struct arena arena;
    struct plugin_registry *plugins; /* or NULL */
    const struct sampler *sampler;
};

#endif
