#include "rng/modular.h"

#include <stddef.h>

/* The product of the first 16 primes is above 2^64. */
struct primes {
    size_t count;
    uint64_t items[15];
};

/* Miller and Rabin's test makes no mistake below 2^64 with these bases. */
static const uint64_t small_primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
enum { SMALL_PRIMES = sizeof small_primes / sizeof *small_primes };

static uint64_t product(uint64_t a, uint64_t b, wide m)
{
    return modular_apply((struct affine){a, 0}, b, m);
}

static struct affine compose(struct affine outer, struct affine inner, wide m)
{
    return (struct affine){product(outer.a, inner.a, m), modular_apply(outer, inner.c, m)};
}

struct affine modular_repeat(struct affine map, wide times, wide m)
{
    struct affine result = {1, 0};
    for (; times > 0; times /= 2) {
        if (times % 2)
            result = compose(map, result, m);
        map = compose(map, map, m);
    }
    return result;
}

wide modular_gcd(wide a, wide b)
{
    while (b > 0) {
        wide rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* For n with no small prime factor. */
static bool is_prime(uint64_t n)
{
    int twos = __builtin_ctzll(n - 1);
    for (size_t i = 0; i < SMALL_PRIMES; i++) {
        uint64_t x = modular_repeat((struct affine){small_primes[i], 0}, (n - 1) >> twos, n).a;
        if (x == 1)
            continue;
        for (int squarings = 1; squarings < twos && x != n - 1; squarings++)
            x = product(x, x, n);
        if (x != n - 1)
            return false;
    }
    return true;
}

/* A proper divisor of a composite number, by Pollard's rho method. */
static uint64_t find_divisor(uint64_t n)
{
    for (uint64_t c = 1;; c++) {
        uint64_t slow = 2;
        uint64_t fast = 2;
        wide divisor = 1;
        while (divisor == 1) {
            slow = modular_apply((struct affine){slow, c}, slow, n);
            fast = modular_apply((struct affine){fast, c}, fast, n);
            fast = modular_apply((struct affine){fast, c}, fast, n);
            divisor = modular_gcd(n, slow > fast ? slow - fast : fast - slow);
        }
        if (divisor != n)
            return (uint64_t)divisor;
    }
}

static uint64_t find_prime_factor(wide n)
{
    for (size_t i = 0; i < SMALL_PRIMES; i++)
        if (n % small_primes[i] == 0)
            return small_primes[i];
    uint64_t factor = (uint64_t)n;
    while (!is_prime(factor))
        factor = find_divisor(factor);
    return factor;
}

static struct primes prime_factors(wide n)
{
    struct primes primes = {0};
    while (n > 1) {
        uint64_t prime = find_prime_factor(n);
        primes.items[primes.count++] = prime;
        while (n % prime == 0)
            n /= prime;
    }
    return primes;
}

/* Modulo each prime power p^e in m, the period divides p^e if a = 1 (mod p), and otherwise
 * p^(e - 1) (p - 1). From that multiple, drop every prime factor that can be spared. */
wide modular_period(struct affine map, uint64_t x, wide m)
{
    x = modular_apply(modular_repeat(map, 64, m), x, m);
    wide period = m;
    struct primes primes = prime_factors(m);
    for (size_t i = 0; i < primes.count; i++)
        if (map.a % primes.items[i] != 1)
            period -= period / primes.items[i];
    primes = prime_factors(period);
    for (size_t i = 0; i < primes.count; i++) {
        uint64_t prime = primes.items[i];
        while (period % prime == 0 &&
               modular_apply(modular_repeat(map, period / prime, m), x, m) == x)
            period /= prime;
    }
    return period;
}

/* The multiples that come closer to 0 than all before them are the denominators of the continued
 * fraction of step / m, and their distances are the remainders in Euclid's algorithm. */
wide modular_least_gap(wide step, wide count, wide m)
{
    wide gap = m;
    wide multiple = 0;
    wide next_gap = step;
    wide next_multiple = 1;
    while (next_multiple < count) {
        if (next_gap == 0)
            return 0;
        wide quotient = gap / next_gap;
        wide later_gap = gap - quotient * next_gap;
        wide later_multiple = multiple + quotient * next_multiple;
        gap = next_gap;
        multiple = next_multiple;
        next_gap = later_gap;
        next_multiple = later_multiple;
    }
    return gap;
}
