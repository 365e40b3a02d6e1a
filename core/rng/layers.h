/* Ziggurats (Marsaglia and Tsang 2000): layers of equal area under a falling density f.
 *
 * Layer i spans x from 0 to edges[i], and heights from f(edges[i]) to f(edges[i + 1]). Layer 0
 * starts from height 0, and its part beyond edges[1] stands for the tail. */
#ifndef RNG_LAYERS_H
#define RNG_LAYERS_H

enum { LAYER_BITS = 10, LAYERS = 1 << LAYER_BITS };

extern const double normal_edges[LAYERS + 1];      /* f = exp(-x^2 / 2) */
extern const double exponential_edges[LAYERS + 1]; /* f = exp(-x) */

#endif
