// c++ epidemic.cc $(pkg-config --cflags --libs variate) -o epidemic
//
// Reed and Frost's epidemic, on the program's own generator. Each day's cases depend on the last's.
#include <variate/variate.h>

#include <cmath>
#include <cstdio>
#include <memory>
#include <random>

static int fail(const variate_error &error)
{
    std::fprintf(stderr, "error: %s\n", error.message);
    return 1;
}

int main()
{
    variate_error error;
    const variate_name names[] = {{"n", 0, 0, nullptr}, {"p", 0, 0, nullptr}};
    std::unique_ptr<variate_sampler, decltype(&variate_sampler_free)> binomial(
        variate_sampler_with_names("binomial(n, p)", names, 2, nullptr, &error),
        variate_sampler_free);
    if (!binomial)
        return fail(error);

    std::mt19937 generator(42);
    std::unique_ptr<variate_stream, decltype(&variate_stream_free)> stream(
        variate_stream_from_words(binomial.get(), variate_words_of(generator), &error),
        variate_stream_free);
    if (!stream)
        return fail(error);

    // Where each case infects two at first, the share s that falls ill solves 1 - s = exp(-2 s).
    const double people = 1e7;
    double susceptible = people;
    for (double cases = 100; cases > 0; susceptible -= cases) {
        const double arguments[] = {susceptible, -std::expm1(-2 * cases / people)};
        cases = variate_next_with(stream.get(), arguments, &error);
        if (std::isnan(cases))
            return fail(error);
    }
    std::printf("ill: %.2f\n", 1 - susceptible / people);
}
