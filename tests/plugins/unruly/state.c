/* Writes to shared memory in the way that `how` picks. */
#include <variate/plugin.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifndef FLAGS
#define FLAGS 0
#endif

double helper_count(void);
double *helper_scratch(size_t count);

enum {
    CLEAN,
    SCRATCH,
    COUNTER,
    RARE,
    LIBRARY,
    HEAP,
    STATE,
    UNDONE,
    TABLE,
    FILE_TABLE,
    LATE_FILE_TABLE,
    NESTED,
    HEAP_STATE,
    LIBRARY_HEAP
};

static const struct variate_parameter parameters[] = {{.name = "how"}};

static double scratch[VARIATE_TILE];
static double *heap, **nested;
static volatile double count;
static unsigned char table[1 << 16];

struct state {
    const double *how;
    const struct variate_alias *alias;
    double *scratch;
};

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    struct state *state = tile->host->allocate(tile, 1, sizeof *state);
    if (!state)
        return;
    state->how = tile->columns[0];
    state->alias = tile->host->alias_new(tile, 2, (double[]){1, 2}, 0);
    state->scratch = tile->host->allocate(tile, VARIATE_TILE, sizeof(double));
    instance->state = state;
    if (state->how && *state->how == HEAP_STATE)
        instance->state =
            mmap(NULL, sizeof scratch, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

__attribute__((destructor)) static void finish(void)
{
    free(heap);
    free(nested ? *nested : NULL);
    free(nested);
}

static double *find_scratch(const struct variate_tile *tile, int how, double *own)
{
    if (how == HEAP && !heap)
        heap = malloc(sizeof scratch);
    if (how == NESTED && !nested && (nested = malloc(sizeof *nested)))
        *nested = malloc(sizeof scratch);
    switch (how) {
    case SCRATCH:
        return scratch;
    case HEAP:
        return heap;
    case NESTED:
        return nested ? *nested : NULL;
    case STATE:
        return ((const struct state *)tile->state)->scratch;
    case HEAP_STATE:
        return (double *)tile->state;
    case LIBRARY_HEAP:
        return helper_scratch(VARIATE_TILE);
    default:
        return own;
    }
}

/* Here the kernel does the writing. */
static void read_table(void)
{
    FILE *file = fopen("/dev/zero", "r");
    if (!file || fread(table, 1, sizeof table, file) != sizeof table)
        abort();
    fclose(file);
    table[0] = 1;
}

static void draw(const struct variate_tile *tile, double *x)
{
    int how = (int)tile->columns[0][0];
    double own[VARIATE_TILE];
    volatile double *u = find_scratch(tile, how, own);
    if (!u)
        return;
    tile->host->uniform(tile, tile->n, x);
    for (size_t i = 0; i < tile->n; i++)
        u[i] = x[i];
    if (how == TABLE && !table[0])
        table[0] = 1;
    if (how == FILE_TABLE && !table[0])
        read_table();
    if (how == UNDONE)
        count++;
    for (size_t i = 0; i < tile->n; i++) {
        if (how == LATE_FILE_TABLE && u[i] < 2e-6)
            read_table();
        if (how == COUNTER || (how == RARE && u[i] < 2e-6))
            count++;
        x[i] = u[i] + (how == LIBRARY ? helper_count() : count);
    }
    if (how == UNDONE)
        count--;
}

VARIATE_PLUGIN(.name = "state", .flags = FLAGS, VARIATE_PARAMETERS(parameters), .setup = setup,
               .draw = draw)
