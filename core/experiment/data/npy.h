/* NumPy's .npy format, versions 1 to 3, for arrays of real numbers with up to two axes. */
#ifndef EXPERIMENT_DATA_NPY_H
#define EXPERIMENT_DATA_NPY_H

#include "experiment/data/data.h"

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

/* The row counts from 1, the column from 0. Only a missing value is given as NaN. */
bool npy_value(const struct npy *npy, size_t row, size_t column, const struct data_texts *missing,
               double *value, struct error *error);

#endif
