/* Keeps tables that it only reads, and throws at one point: a standard exception, or an int. */
#include <variate/plugin.h>

#include <iostream>
#include <stdexcept>
#include <vector>

std::vector<double> step = {1, 2, 3}; /* also a function of the C library */

static const variate_parameter parameters[] = {{.name = "k"}};

static double value(const double *p, size_t)
{
    static const std::vector<double> lazy(100, 2.0);
    try {
        if (*p == 0)
            throw std::runtime_error("its own affair");
    } catch (const std::exception &) {
    }
    if (*p == 17)
        throw std::domain_error("not seventeen");
    if (*p == 18)
        throw 18;
    return std::cout.good() ? step[2] * lazy[0] : 0;
}

VARIATE_PLUGIN(.name = "throws", .kind = VARIATE_FUNCTION, VARIATE_PARAMETERS(parameters),
               .value_at = value)
