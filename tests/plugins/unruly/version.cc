/* Draws its VERSION, or its library's. An inline function's static is a unique symbol. */
#include <variate/plugin.h>

extern "C" double helper_version();

inline volatile double &version()
{
    static volatile double number = VERSION;
    return number;
}

static void draw(const variate_tile *tile, double *x)
{
    for (size_t i = 0; i < tile->n; i++)
        x[i] = 10 * version() + helper_version();
}

VARIATE_PLUGIN(.name = "version", .draw = draw)
