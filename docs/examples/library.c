/* cc library.c $(pkg-config --cflags --libs variate) -lm -o library */
#include <variate/variate.h>

#include <math.h>
#include <stdio.h>

enum { COUNT = 100000 };

static bool print_mean(const char *title, variate_sampler *sampler, variate_error *error)
{
    static double values[COUNT];
    variate_stream *stream = sampler ? variate_stream_new(sampler, NULL, 42, 0, error) : NULL;
    bool filled = stream && variate_fill(stream, values, COUNT, error);
    if (filled) {
        double sum = 0;
        for (size_t i = 0; i < COUNT; i++)
            sum += values[i];
        printf("%s: mean %.1f, and one more draw: %g\n", title, sum / COUNT, variate_next(stream));
    }
    variate_stream_free(stream);
    variate_sampler_free(sampler);
    return filled;
}

/* Speeds in a gas, up to a constant. Their mean is scale sqrt(8 / pi). */
static double maxwell(double speed, void *scale)
{
    double x = speed / *(const double *)scale;
    return 2 * log(x) - x * x / 2;
}

static bool print_pi(variate_error *error)
{
    const char *yaml = "variables:\n"
                       "  x: uniform(0, 1)\n"
                       "estimates:\n"
                       "  area: 4 * integral(sqrt(1 - x^2))\n";
    const char *settings[] = {"rng.seed=42", "samples=1e7", NULL};
    variate_results *results = variate_run_text(yaml, settings, 0, error);
    if (!results)
        return false;
    const variate_estimate *area = variate_find_estimate(variate_results_at(results, 0), "area");
    printf("pi: %.2f, with an error of %.1g\n", area->value, area->error);
    variate_results_free(results);
    return true;
}

int main(void)
{
    variate_error error;
    double scale = 2;
    bool succeeded =
        print_mean("gamma", variate_sampler_new("gamma(2, scale=1.5)", NULL, &error), &error) &&
        print_mean("maxwell",
                   variate_sampler_from_density(maxwell, &scale, 0, INFINITY, NULL, 0, &error),
                   &error) &&
        print_pi(&error);
    if (!succeeded)
        fprintf(stderr, "error: %s\n", error.message);
    return succeeded ? 0 : 1;
}
