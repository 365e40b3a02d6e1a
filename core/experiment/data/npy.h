/* NumPy's .npy format, versions 1 to 3, for arrays of real numbers with up to two axes. */
#ifndef EXPERIMENT_DATA_NPY_H
#define EXPERIMENT_DATA_NPY_H

#include "base/shape.h"
#include "experiment/contents.h"

struct npy {
    struct shape shape;
    const unsigned char *items; /* borrowed from the file */
    char kind;                  /* b, i, u or f */
    size_t item_size;
    bool big_endian;
    bool fortran_order;
};

bool npy_is_array(struct contents file);
bool npy_open(struct contents file, struct npy *npy, struct error *error);

/* Fails for a whole number that no double holds. */
bool npy_value(const struct npy *npy, size_t row, size_t column, double *value,
               struct error *error);

#endif
