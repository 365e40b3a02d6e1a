/* A leaf is stored as the last link of a chain of cuts, which it shares with its relatives, so its
 * memory does not grow with the dimensions. Corners are worked out a batch at a time.
 *
 * A leaf's `upper` is NaN from when it is cut until it is bounded. Each round cuts all the leaves
 * that are nearly as good as the best, in order, which fills batches and needs no heap. */
#include "search/branch.h"

#include "base/whole.h"
#include "simd/array.h"
#include "simd/math.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Leaves within a factor of 4 of the best are cut with it: after two halvings, the best would be
 * worth no more than they are. */
#define SAME_ROUND 1.4

#define NONE SIZE_MAX

/* The part of the box `parent`, or of the region, from low to high along one axis. */
struct link {
    size_t parent, axis;
    double low, high;
};

struct branch_work {
    void *owned[6]; /* the arrays that grow, from malloc */
    size_t room;    /* for leaves, and for twice as many links */
    struct link *links;
    size_t link_count;
    size_t *last_link; /* of each leaf */
    size_t *unbounded; /* the leaves that are new, in the order in which they were made */
    size_t unbounded_count;

    size_t walks;      /* along a chain, so far */
    size_t *last_walk; /* that met each axis */

    double *low, *high;           /* tiles */
    double *side_low, *side_high; /* of the leaf that is being cut */
};

static void release(void *resource)
{
    struct branch_work *work = resource;
    for (size_t i = 0; i < COUNT_OF(work->owned); i++)
        free(work->owned[i]);
}

bool branch_start(struct branch *branch, const struct branch_problem *problem, struct arena *arena,
                  struct error *error)
{
    size_t d = problem->dimensions;
    struct branch_work *work = ARENA_NEW(arena, struct branch_work, 1, error);
    if (!work || !arena_defer(arena, release, work, error))
        return false;
    *branch =
        (struct branch){.problem = *problem, .floor = -INFINITY, .budget = SIZE_MAX, .work = work};
    work->low = ARENA_NEW(arena, double, 2 * d * (BRANCH_BATCH + 1), error);
    work->last_walk = ARENA_NEW(arena, size_t, d, error);
    if (!work->low || !work->last_walk)
        return false;
    work->high = work->low + BRANCH_BATCH * d;
    work->side_low = work->high + BRANCH_BATCH * d;
    work->side_high = work->side_low + d;
    return true;
}

static void *resize(void *items, size_t bytes, bool *ok)
{
    void *moved = realloc(items, bytes + 1);
    *ok = *ok && moved;
    return moved ? moved : items;
}

/* Most searches end early, and first touching room for `most_leaves` would outlast them. */
static bool make_room(struct branch *branch, size_t more, struct error *error)
{
    struct branch_work *work = branch->work;
    if (branch->count + more <= work->room)
        return true;
    size_t room = work->room = 4 * (branch->count + more) + BRANCH_BATCH;
    bool ok = true;
    branch->upper = work->owned[0] = resize(work->owned[0], room * sizeof(double), &ok);
    branch->open = work->owned[1] = resize(work->owned[1], room * sizeof(double), &ok);
    branch->notes = work->owned[2] = resize(work->owned[2], room * branch->problem.note_size, &ok);
    work->last_link = work->owned[3] = resize(work->owned[3], room * sizeof(size_t), &ok);
    work->unbounded = work->owned[4] = resize(work->owned[4], room * sizeof(size_t), &ok);
    work->links = work->owned[5] = resize(work->owned[5], 2 * room * sizeof(struct link), &ok);
    return ok || error_memory(error);
}

static size_t new_leaf(struct branch *branch)
{
    size_t size = branch->problem.note_size;
    memset((char *)branch->notes + branch->count * size, 0, size);
    branch->upper[branch->count] = 0;
    return branch->count++;
}

static void set_leaf(struct branch *branch, size_t leaf, struct link link)
{
    struct branch_work *work = branch->work;
    work->links[work->link_count] = link;
    work->last_link[leaf] = work->link_count++;
    if (!isnan(branch->upper[leaf]))
        work->unbounded[work->unbounded_count++] = leaf;
    branch->upper[leaf] = NAN;
}

bool branch_add(struct branch *branch, double low, double high, struct error *error)
{
    if (!make_room(branch, 1, error))
        return false;
    set_leaf(branch, new_leaf(branch), (struct link){NONE, 0, low, high});
    return true;
}

void branch_corners(const struct branch *branch, size_t leaf, size_t stride, double *low,
                    double *high)
{
    const struct branch_problem *problem = &branch->problem;
    struct branch_work *work = branch->work;
    for (size_t j = 0; j < problem->dimensions; j++) {
        low[j * stride] = problem->low[j];
        high[j * stride] = problem->high[j];
    }
    /* The latest link along an axis gives its side, so the walk ends once each has had one. */
    size_t walk = ++work->walks;
    size_t left = problem->dimensions;
    for (size_t at = work->last_link[leaf]; at != NONE && left > 0; at = work->links[at].parent) {
        const struct link *link = &work->links[at];
        if (work->last_walk[link->axis] == walk)
            continue;
        work->last_walk[link->axis] = walk;
        low[link->axis * stride] = link->low;
        high[link->axis * stride] = link->high;
        left--;
    }
}

/* Where the lower half of a side ends, or NaN if either half would be empty. */
static double cut_of(const struct branch_problem *problem, size_t axis, double low, double high)
{
    double cut =
        problem->cut ? problem->cut(problem->context, axis, low, high) : low + (high - low) / 2;
    cut = problem->integers ? floor(cut) : cut;
    return cut < high && (problem->integers ? cut >= low : cut > low) ? cut : NAN;
}

/* -- Bounding -----------------------------------------------------------------------------------
 */

static bool bound_leaves(struct branch *branch, size_t n, const size_t *leaves, struct error *error)
{
    const struct branch_work *work = branch->work;
    for (size_t i = 0; i < n; i++)
        branch_corners(branch, leaves[i], n, work->low + i, work->high + i);
    struct branch_boxes boxes = {n, work->low, work->high, leaves};
    double upper[BRANCH_BATCH];
    const struct branch_problem *problem = &branch->problem;
    branch->spent += n;
    if (!problem->bound(problem->context, boxes, upper, error))
        return false;
    bool may_resolve = problem->lower && array_greatest(n, upper) > branch->floor;
    for (size_t i = 0; i < n; i++) {
        size_t leaf = leaves[i];
        bool resolved = may_resolve && upper[i] <= problem->lower[i] + problem->gap;
        branch->upper[leaf] = isnan(upper[i]) ? -INFINITY : upper[i];
        branch->open[leaf] = resolved ? -INFINITY : branch->upper[leaf];
    }
    return true;
}

bool branch_bound(struct branch *branch, struct error *error)
{
    const struct branch_problem *problem = &branch->problem;
    struct branch_work *work = branch->work;
    if (branch->count == 0 && !branch_add(branch, problem->low[0], problem->high[0], error))
        return false;
    for (size_t first = 0; first < work->unbounded_count; first += BRANCH_BATCH) {
        size_t n = whole_min(work->unbounded_count - first, BRANCH_BATCH);
        if (!bound_leaves(branch, n, work->unbounded + first, error))
            return false;
    }
    work->unbounded_count = 0;
    return true;
}

/* -- Branching ----------------------------------------------------------------------------------
 */

/* The leaf keeps the first piece of its side along the axis, and the others become new leaves. */
static void cut_leaf(struct branch *branch, size_t leaf, size_t axis, size_t count,
                     const double *ends)
{
    size_t parent = branch->work->last_link[leaf];
    for (size_t i = 0; i < count; i++) {
        double low = ends[i] + (i > 0 && branch->problem.integers);
        set_leaf(branch, i > 0 ? new_leaf(branch) : leaf,
                 (struct link){parent, axis, low, ends[i + 1]});
    }
}

/* Cuts the longest side that can be cut. Sides are measured as shares of the region's. */
static bool halve(struct branch *branch, size_t leaf, struct error *error)
{
    const struct branch_problem *problem = &branch->problem;
    const struct branch_work *work = branch->work;
    branch->open[leaf] = -INFINITY;
    branch_corners(branch, leaf, 1, work->side_low, work->side_high);
    size_t axis = NONE;
    double longest = 0;
    double ends[3];
    for (size_t j = 0; j < problem->dimensions; j++) {
        double low = work->side_low[j];
        double high = work->side_high[j];
        double cut = cut_of(problem, j, low, high);
        double length = (high - low) / (problem->high[j] - problem->low[j] + problem->integers);
        if (isnan(cut) || (axis != NONE && !(length > longest)))
            continue;
        axis = j;
        longest = length;
        ends[0] = low, ends[1] = cut, ends[2] = high;
    }
    if (!make_room(branch, 1, error))
        return false;
    if (axis != NONE)
        cut_leaf(branch, leaf, axis, 2, ends);
    return true;
}

bool branch_slice(struct branch *branch, size_t leaf, size_t axis, struct error *error)
{
    const struct branch_work *work = branch->work;
    branch_corners(branch, leaf, 1, work->side_low, work->side_high);
    double ends[BRANCH_SLICES + 1] = {work->side_low[axis]};
    ends[BRANCH_SLICES] = work->side_high[axis];
    for (size_t step = BRANCH_SLICES / 2; step > 0; step /= 2) {
        for (size_t i = step; i < BRANCH_SLICES; i += 2 * step) {
            ends[i] = cut_of(&branch->problem, axis, ends[i - step], ends[i + step]);
            if (isnan(ends[i]))
                return true;
        }
    }
    if (!make_room(branch, BRANCH_SLICES, error))
        return false;
    cut_leaf(branch, leaf, axis, BRANCH_SLICES, ends);
    return branch_bound(branch, error);
}

static bool can_afford(const struct branch *branch)
{
    return branch->count < branch->problem.most_leaves &&
           branch->spent + branch->work->unbounded_count < branch->budget;
}

bool branch_is_over(const struct branch *branch)
{
    return !can_afford(branch) || array_greatest(branch->count, branch->open) <= branch->floor;
}

bool branch_step(struct branch *branch, struct error *error)
{
    size_t count = branch->count;
    double least =
        fmax(array_greatest(count, branch->open) - SAME_ROUND, nextafter(branch->floor, INFINITY));
    for (size_t leaf = 0; leaf < count; leaf++)
        if (branch->open[leaf] >= least && can_afford(branch) && !halve(branch, leaf, error))
            return false;
    return branch_bound(branch, error);
}

bool branch_run(struct branch *branch, struct error *error)
{
    if (!branch_bound(branch, error))
        return false;
    while (!branch_is_over(branch))
        if (!branch_step(branch, error))
            return false;
    return true;
}
