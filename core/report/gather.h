/* Gathers one point's pictures. It only reads the run, and so changes none of its numbers. */
#ifndef REPORT_GATHER_H
#define REPORT_GATHER_H

#include "method/method.h"
#include "report/pictures.h"
#include "report/sketch.h"

/* After each merge: adds to the histories, whenever the draws have grown enough. */
bool gather_readings(struct pictures *pictures, const struct method *method, struct error *error);

/* At the end: completes the pictures, in the result's arena. */
bool gather_pictures(struct pictures *pictures, const struct method *method,
                     const struct result *result, struct arena *arena, struct error *error);

/* curves.c */

/* A curve that cannot be had is left out: a picture never fails a run that has its result. */
void curves_fill(struct picture_variable *picture, const struct sketch_column *column,
                 const struct method *method, const struct result *result);

#endif
