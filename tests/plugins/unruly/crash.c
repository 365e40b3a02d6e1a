/* Fails in the way that HOW names, in the slot that WHERE names, at a point above `limit`. */
#include <variate/plugin.h>

#include <assert.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef KIND
#define KIND VARIATE_LAW
#endif

void helper_stop(void);

static int *volatile nowhere;
static volatile int zero;

static bool is(const char *variable, const char *text)
{
    const char *value = getenv(variable);
    return value && strcmp(value, text) == 0;
}

static int recurse(const volatile int *depth)
{
    volatile int deeper = *depth + 1;
    return deeper > zero ? recurse(&deeper) + deeper : 0;
}

static void *write_nowhere(void *unused)
{
    *nowhere = 1;
    return unused;
}

static void fail_in(const char *slot)
{
    pthread_t thread;
    if (!is("WHERE", slot))
        return;
    if (is("HOW", "segfault"))
        write_nowhere(NULL);
    if (is("HOW", "thread") && pthread_create(&thread, NULL, write_nowhere, NULL) == 0)
        pthread_join(thread, NULL);
    if (is("HOW", "overflow") && recurse(&zero) > 0)
        return;
    if (is("HOW", "divide") && getpid() / zero > 1)
        return;
    if (is("HOW", "abort"))
        abort();
    if (is("HOW", "exit"))
        exit(0);
    if (is("HOW", "_exit"))
        _exit(0);
    if (is("HOW", "stop"))
        helper_stop();
    if (is("HOW", "errx"))
        errx(0, "enough");
    assert(!is("HOW", "assert"));
    __builtin_trap();
}

__attribute__((constructor)) static void start(void)
{
    fail_in("constructor");
}

static const struct variate_parameter parameters[] = {{.name = "limit"}};

static void prepare(const struct variate_tile *tile, double *const *derived)
{
    (void)tile, (void)derived;
    fail_in("prepare");
}

static void prepare_draw(const struct variate_tile *tile, double *const *derived)
{
    (void)tile, (void)derived;
    fail_in("prepare_draw");
}

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    (void)tile, (void)instance;
    fail_in("setup");
}

static void draw(const struct variate_tile *tile, double *x)
{
    tile->host->normal(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        if (x[i] > tile->columns[0][i])
            fail_in("draw");
}

static double log_density(double x, const double *p)
{
    if (x > *p)
        fail_in("log_density_at");
    return -x * x / 2;
}

static void step(const struct variate_tile *tile, const struct variate_move *move)
{
    double z[VARIATE_TILE];
    tile->host->normal(tile, tile->n, z);
    for (size_t i = 0; i < tile->n; i++) {
        if (move->from[i] > tile->columns[0][i])
            fail_in("step");
        move->to[i] = move->from[i] + z[i];
    }
}

static double value(const double *p, size_t count)
{
    (void)count;
    if (*p == 17)
        fail_in("value_at");
    return *p;
}

VARIATE_PLUGIN(.name = "crash", .kind = KIND, .flags = VARIATE_SYMMETRIC,
               VARIATE_PARAMETERS(parameters), .prepare = {0, prepare},
               .prepare_draw = {0, prepare_draw}, .setup = setup, .draw = draw,
               .log_density_at = KIND == VARIATE_LAW ? log_density : NULL, .step = step,
               .value_at = KIND == VARIATE_FUNCTION ? value : NULL)
