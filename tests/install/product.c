/* A product and a sum, which a compiler could fuse. The first function stands for a header that
 * comes before Variate's. */
static inline double early(double a, double c)
{
    return a * a - c;
}

#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {{.name = "a"}, {.name = "c"}};

static double value(const double *p, size_t count)
{
    (void)count;
    return early(p[0], p[1]) + (p[0] * p[0] - p[1]);
}

VARIATE_PLUGIN(.name = "product", .help = "2 (a^2 - c)", .kind = VARIATE_FUNCTION,
               VARIATE_PARAMETERS(parameters), .value_at = value)
