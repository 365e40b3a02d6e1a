#include "method/chain/hamiltonian/whitening.h"

#include "method/chain/hamiltonian/lane_kernels.h"
#include "simd/array.h"
#include "simd/matrix.h"

#include <string.h>

bool whitening_start(struct whitening *whitening, size_t width, size_t most_rank,
                     struct arena *arena, struct error *error)
{
    *whitening = (struct whitening){
        .width = width,
        .most_rank = most_rank,
        .scales = ARENA_NEW(arena, double, width, error),
        .directions = ARENA_NEW(arena, double, (most_rank * width), error),
        .excesses = ARENA_NEW(arena, double, most_rank, error),
    };
    return whitening->scales && whitening->directions && whitening->excesses;
}

/* Multiplies a tile by I + U' (R - I) U, or by its inverse. */
static void stretch(const struct whitening *whitening, size_t n, bool inverse, double *tile,
                    double *room)
{
    if (whitening->rank == 0)
        return;
    struct matrix directions = matrix_of(whitening->rank, whitening->width, whitening->directions);
    matrix_multiply(n, directions, tile, room);
    SIMD_PICK(hamiltonian_loops)->scale(n, whitening->rank, whitening->excesses, room, room);
    for (size_t k = 0; inverse && k < whitening->rank; k++)
        array_affine(n, room + k * n, 0, -1 / (1 + whitening->excesses[k]), room + k * n);
    matrix_accumulate(n, matrix_transposed(directions), room, tile);
}

void whitening_step_to_q(const struct whitening *whitening, size_t n, const double *step,
                         double *out, double *room)
{
    if (whitening->rank > 0) {
        step = memcpy(out, step, whitening->width * n * sizeof *out);
        stretch(whitening, n, false, out, room);
    }
    SIMD_PICK(hamiltonian_loops)->scale(n, whitening->width, whitening->scales, step, out);
}

void whitening_step_to_w(const struct whitening *whitening, size_t n, const double *step,
                         double *out, double *room)
{
    for (size_t j = 0; j < whitening->width; j++)
        array_affine(n, step + j * n, 0, whitening->scales[j] > 0 ? 1 / whitening->scales[j] : 0,
                     out + j * n);
    stretch(whitening, n, true, out, room);
}

void whitening_gradient_to_w(const struct whitening *whitening, size_t n, const double *gradient,
                             double *out, double *room)
{
    SIMD_PICK(hamiltonian_loops)->scale(n, whitening->width, whitening->scales, gradient, out);
    stretch(whitening, n, false, out, room);
}

void whitening_archive(struct whitening *whitening, struct archive *archive)
{
    size_t rank = whitening->rank;
    archive_count(archive, &rank, whitening->most_rank);
    if (archive->loading)
        whitening->rank = rank;
    ARCHIVE(archive, whitening->scales, whitening->width);
    ARCHIVE(archive, whitening->directions, rank * whitening->width);
    ARCHIVE(archive, whitening->excesses, rank);
}
