/* An engine: Doty-Humphrey's Small Fast Chaotic generator. Its counter makes every cycle at least
 * 2^64 long, and the cycle of a random state is about 2^255 long. */
#include <variate/engine.h>

struct sfc {
    uint64_t a, b, c, counter;
};

static void key(void *state, const uint64_t *words)
{
    *(struct sfc *)state = (struct sfc){words[0], words[1], words[2], words[3]};
}

static uint64_t next(void *state)
{
    struct sfc *s = state;
    uint64_t output = s->a + s->b + s->counter++;
    s->a = s->b ^ s->b >> 11;
    s->b = s->c + (s->c << 3);
    s->c = (s->c << 24 | s->c >> 40) + output;
    return output;
}

VARIATE_ENGINE(.name = "sfc64", .help = "Small Fast Chaotic, on 64 bits", .period_bits = 255,
               .state_size = sizeof(struct sfc), .max = UINT64_MAX, .key = key, .next = next)
