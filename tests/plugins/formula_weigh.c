/* A function for the tests of formulas. */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {{.name = "what", .help = "a value"},
                                                      {.name = "by", .help = "its weight"}};

static double weigh(const double *p, size_t count)
{
    (void)count;
    return p[0] * p[1];
}

VARIATE_PLUGIN(.name = "weigh", .help = "a product", .kind = VARIATE_FUNCTION,
               VARIATE_PARAMETERS(parameters), .value_at = weigh)
