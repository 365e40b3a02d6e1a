/* Writes to shared memory in the way that `how` picks. */
#include <variate/plugin.h>

#include <stdio.h>
#include <stdlib.h>

#ifndef FLAGS
#define FLAGS 0
#endif

double helper_count(void);

enum { CLEAN, SCRATCH, COUNTER, RARE, LIBRARY, HEAP, STATE, UNDONE, TABLE, FILE_TABLE };

static const struct variate_parameter parameters[] = {{.name = "how"}};

static double scratch[VARIATE_TILE];
static double *heap;
static volatile double count;
static unsigned char table[1 << 16];

static void setup(const struct variate_tile *tile, struct variate_instance *instance)
{
    instance->state = tile->host->allocate(tile, VARIATE_TILE, sizeof(double));
}

__attribute__((destructor)) static void finish(void)
{
    free(heap);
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
    if (how == HEAP && !heap)
        heap = malloc(sizeof own);
    volatile double *u = how == SCRATCH ? scratch
                         : how == HEAP  ? heap
                         : how == STATE ? (double *)tile->state
                                        : own;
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
        if (how == COUNTER || (how == RARE && u[i] < 2e-6))
            count++;
        x[i] = u[i] + (how == LIBRARY ? helper_count() : count);
    }
    if (how == UNDONE)
        count--;
}

VARIATE_PLUGIN(.name = "state", .flags = FLAGS, VARIATE_PARAMETERS(parameters), .setup = setup,
               .draw = draw)
