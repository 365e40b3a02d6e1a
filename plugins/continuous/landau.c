/* p(z) = integral of exp(-z t) t^-t sin(pi t) / pi over t > 0, which is the law
 * stable(1, 1, 0, pi / 2). A table for draws needs a density far quicker than any quadrature. So
 * its log is an asymptote, plus a Chebyshev series in a w that runs from 0 to 1:
 *
 *   z < 2:   -(1 + z) / 2 - exp(-1 - z) - log(2 pi) / 2,   w = exp(z / 2 - 1)
 *   z >= 2:  -2 log z,                                     w = (2 / z)^(1 / 8)
 *
 * The series interpolate the integral, taken to 24 digits, at the zeros of T_52(2 w - 1). */
#include <variate/plugin.h>

static const struct variate_parameter parameters[] = {
    VARIATE_LOC_ROW("the mode is at loc - 0.22278 scale"),
    VARIATE_SCALE_ROW("the full width at half height is 4.0186 scale"),
};

#define MODE (-0.2227829812564085)

enum { TERMS = 52 };

static const double BELOW[TERMS] = {0.1007980490320072,
                                    0.1125561524633052,
                                    0.0040965170211551,
                                    -0.0048410247324693,
                                    0.0020062763159472,
                                    -6.584565218698e-04,
                                    1.702070860420e-04,
                                    -2.22749007718e-05,
                                    -1.10956670131e-05,
                                    1.23217894579e-05,
                                    -7.6287285299e-06,
                                    3.7460873072e-06,
                                    -1.5261941974e-06,
                                    4.807702377e-07,
                                    -6.93813318e-08,
                                    -5.34423762e-08,
                                    6.62520462e-08,
                                    -4.80121517e-08,
                                    2.79526140e-08,
                                    -1.38438684e-08,
                                    5.7311133e-09,
                                    -1.7340362e-09,
                                    7.98455e-11,
                                    4.242590e-10,
                                    -4.518465e-10,
                                    3.328006e-10,
                                    -2.041466e-10,
                                    1.085589e-10,
                                    -4.93735e-11,
                                    1.75029e-11,
                                    -2.7114e-12,
                                    -2.7670e-12,
                                    3.8381e-12,
                                    -3.2111e-12,
                                    2.1922e-12,
                                    -1.3031e-12,
                                    6.804e-13,
                                    -3.016e-13,
                                    9.85e-14,
                                    -4.6e-15,
                                    -2.92e-14,
                                    3.41e-14,
                                    -2.79e-14,
                                    1.92e-14,
                                    -1.16e-14,
                                    6.3e-15,
                                    -2.9e-15,
                                    1.0e-15,
                                    -1e-16,
                                    -2e-16,
                                    3e-16,
                                    -2e-16};
static const double ABOVE[TERMS] = {
    -0.082230566925624,  -0.1901988748217378, -0.2265126788152677, -0.2085240307955568,
    -0.1322024038158874, -0.0490314449935328, -4.992541656540e-04, 0.0122388834884496,
    0.0082880790828973,  0.0024120711092454,  -5.532564095401e-04, -0.001047351282167,
    -5.761223168568e-04, -1.026730018010e-04, 9.53736574125e-05,   9.67590343497e-05,
    3.94895594246e-05,   -1.1886117656e-06,   -1.26770872461e-05,  -8.5138868200e-06,
    -2.1089410416e-06,   1.1235720709e-06,    1.4334230570e-06,    6.567689078e-07,
    1.58850407e-08,      -1.929555679e-07,    -1.399359404e-07,    -3.75030795e-08,
    1.76986280e-08,      2.41852351e-08,      1.13227961e-08,      2.592661e-10,
    -3.4127986e-09,      -2.4681599e-09,      -6.367738e-10,       3.438140e-10,
    4.442266e-10,        2.000927e-10,        -3.0157e-12,         -6.65603e-11,
    -4.55312e-11,        -1.02967e-11,        7.5466e-12,          8.6106e-12,
    3.5649e-12,          -3.097e-13,          -1.3782e-12,         -8.643e-13,
    -1.558e-13,          1.772e-13,           1.885e-13,           9.22e-14};

/* Chambers, Mallows and Stuck (1976): z = log(r / e) - r cos(angle), where r = angle / sin(angle),
 * the angle is uniform on a half turn, and e is an exponential. */
static void draw_directly(const struct variate_tile *tile, double *z)
{
    double u[VARIATE_TILE];
    double e[VARIATE_TILE];
    double tangent[VARIATE_TILE]; /* of half the angle, or of half its supplement */
    tile->host->uniform(tile, tile->n, u);
    tile->host->exponential(tile, tile->n, e);
    for (size_t i = 0; i < tile->n; i++)
        tangent[i] = VARIATE_PI / 2 * (u[i] < 0.5 ? u[i] : 1 - u[i]);
    tile->host->tan(tile->n, tangent, tangent);
    for (size_t i = 0; i < tile->n; i++) {
        double square = tangent[i] * tangent[i];
        double factor = VARIATE_PI / 2 * u[i] / (tangent[i] * e[i]);
        z[i] = factor * (1 + square);
        u[i] = factor * e[i] * (u[i] < 0.5 ? 1 - square : square - 1);
    }
    tile->host->log(tile->n, z, z);
    for (size_t i = 0; i < tile->n; i++)
        z[i] -= u[i];
}

static void find_w(const struct variate_tile *tile, const double *z, double *w)
{
    for (size_t i = 0; i < tile->n; i++)
        w[i] = z[i] < 2 ? z[i] / 2 - 1 : 0;
    tile->host->exp(tile->n, w, w);
    for (size_t i = 0; i < tile->n; i++)
        w[i] = z[i] < 2 ? w[i] : sqrt(sqrt(sqrt(2 / fabs(z[i]))));
}

/* Clenshaw's recurrence. The derivative in w is a series in polynomials of the second kind. */
static void sum_series(size_t n, const double *z, const double *w, bool derivative,
                       double *restrict sum)
{
    double last[VARIATE_TILE];
    for (size_t i = 0; i < n; i++)
        sum[i] = last[i] = 0;
    for (int k = TERMS - 1; k > 0; k--) {
        double below = derivative ? 2 * k * BELOW[k] : BELOW[k];
        double above = derivative ? 2 * k * ABOVE[k] : ABOVE[k];
        for (size_t i = 0; i < n; i++) {
            double next = ((z[i] < 2 ? below : above) - last[i]) + (4 * w[i] - 2) * sum[i];
            last[i] = sum[i];
            sum[i] = next;
        }
    }
    for (size_t i = 0; i < n && !derivative; i++)
        sum[i] = (z[i] < 2 ? BELOW[0] : ABOVE[0]) - last[i] + (2 * w[i] - 1) * sum[i];
}

/* exp(-1 - z), from the w of a z below 2. */
static double steep_part(double w)
{
    return 0.049787068367863942979 / w / w;
}

static void log_density(const struct variate_tile *tile, const double *z, double *out)
{
    double w[VARIATE_TILE];
    double log_z[VARIATE_TILE];
    find_w(tile, z, w);
    sum_series(tile->n, z, w, false, out);
    for (size_t i = 0; i < tile->n; i++)
        log_z[i] = z[i] < 2 ? 1 : z[i];
    tile->host->log(tile->n, log_z, log_z);
    for (size_t i = 0; i < tile->n; i++)
        out[i] -=
            z[i] < 2 ? (1 + z[i]) / 2 + steep_part(w[i]) + VARIATE_LOG_SQRT_2PI : 2 * log_z[i];
}

/* The host's own table serves only a constant location and scale. */
static void draw(const struct variate_tile *tile, double *z)
{
    if (!tile->host->draw_peaked(tile, &(struct variate_peak){log_density, MODE}, z))
        draw_directly(tile, z);
}

static void gradient(const struct variate_tile *tile, const double *z, double *by_z,
                     double *const *by_parameter)
{
    double w[VARIATE_TILE];
    (void)by_parameter;
    find_w(tile, z, w);
    sum_series(tile->n, z, w, true, by_z);
    for (size_t i = 0; i < tile->n; i++)
        by_z[i] = z[i] < 2 ? (by_z[i] * w[i] - 1) / 2 + steep_part(w[i])
                           : -(by_z[i] * w[i] / 8 + 2) / z[i];
}

static struct variate_call as_stable(const struct variate_tile *tile, double *ones, double *scales)
{
    for (size_t i = 0; i < tile->n; i++) {
        ones[i] = 1;
        scales[i] = VARIATE_PI / 2;
    }
    return (struct variate_call){"stable", tile->n, {ones, ones, NULL, scales}};
}

static void log_tail(const struct variate_tile *tile, enum variate_tail tail, const double *z,
                     double *out)
{
    double columns[2][VARIATE_TILE];
    struct variate_call law = as_stable(tile, columns[0], columns[1]);
    tile->host->log_tail(tile, &law, tail, z, out);
}

static void quantile(const struct variate_tile *tile, enum variate_tail tail, const double *p,
                     double *z)
{
    double columns[2][VARIATE_TILE];
    struct variate_call law = as_stable(tile, columns[0], columns[1]);
    tile->host->quantile(tile, &law, tail, p, z);
}

VARIATE_PLUGIN(.name = "landau", .help = "the energy that a fast particle loses in a thin layer",
               .flags = VARIATE_STANDARD | VARIATE_NORMALISED | VARIATE_UNIMODAL | VARIATE_TABLED |
                        VARIATE_SLOW_QUANTILE,
               VARIATE_PARAMETERS(parameters), .uses = {"stable"}, .draw = draw,
               .log_density = log_density, .log_tail = log_tail, .quantile = quantile,
               .gradient = gradient, .standard = {.mode = MODE})
