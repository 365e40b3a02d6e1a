/* Cuts a region into boxes with a step function above the target's density, by branch and bound:
 * it halves the boxes in which the step wastes most. */
#ifndef SAMPLER_PARTITION_H
#define SAMPLER_PARTITION_H

#include "sampler/pair.h"

/* The capacity that the pair's work needs. */
enum { PARTITION_BATCH = 128 };

enum box_proof {
    BOX_SAMPLED, /* its height is a guess from a few points, with a margin */
    BOX_BOUNDED, /* the density lies between its floor and its height */
    BOX_FLAT,    /* it has so few doubles that the density is taken as equal to its height */
};

struct partition_box {
    double log_height;
    double log_floor;
    enum box_proof proof;
    bool undefined; /* the density was NaN wherever it was tried */
};

struct partition {
    struct pair_work *work;
    size_t width;
    bool resolved; /* the boxes lie within the cells of a line, where samples show all there is */
    size_t count, most;
    struct partition_box *boxes;
    double *low, *high; /* `width` of each for each box; for integers, both are included */
    double *log_mass;   /* under the step */
    double *log_waste;  /* between the step and the floor; NaN until the box is measured */
    double *shares;     /* after partition_log_total: in proportion to the masses */
    double *extent;     /* of the first box, which makes different axes comparable */
    double *tiles;
};

bool partition_start(struct partition *partition, struct pair_work *work, size_t most,
                     struct arena *arena, struct error *error);

/* There must be room for it. Returns its index. */
size_t partition_add(struct partition *partition, const double *low, const double *high);

double partition_log_volume(const struct partition *partition, size_t box);

/* Gives a box its height from outside. It is then never split. */
void partition_settle(struct partition *partition, size_t box, double log_height,
                      enum box_proof proof);

/* Splits until the waste is at most this share of the mass under the step, or room runs out. */
bool partition_refine(struct partition *partition, double waste, struct error *error);

double partition_log_total(struct partition *partition);

#endif
