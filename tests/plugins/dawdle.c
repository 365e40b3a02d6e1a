/* The identity, which is slow while DAWDLE is set: a run that lasts until a test interrupts it.
 * While DAWDLE_COUNT is set, each call prints how many values it took. */
#include <variate/plugin.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const struct variate_parameter parameters[] = {{.name = "x", .help = "any number"}};

static void value(const struct variate_tile *tile, double *out)
{
    if (getenv("DAWDLE"))
        nanosleep(&(struct timespec){.tv_nsec = 20000 * (long)tile->n}, NULL);
    if (getenv("DAWDLE_COUNT"))
        fprintf(stderr, "%zu\n", tile->n);
    memcpy(out, tile->columns[0], tile->n * sizeof *out);
}

VARIATE_PLUGIN(.name = "dawdle", .help = "x, slowly", .kind = VARIATE_FUNCTION,
               VARIATE_PARAMETERS(parameters), .value = value)
