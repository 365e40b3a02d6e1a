/* These plugins are sound, but for the one fault that the environment names. */
#ifndef TESTS_PLUGINS_FAULT_H
#define TESTS_PLUGINS_FAULT_H

#include <variate/plugin.h>

#include <stdlib.h>
#include <string.h>

static inline bool has(const char *fault)
{
    const char *named = getenv("FAULT");
    return named && strcmp(named, fault) == 0;
}

/* A factor that is 1% too large under this fault. */
static inline double off(const char *fault)
{
    return has(fault) ? 1.01 : 1;
}

#endif
