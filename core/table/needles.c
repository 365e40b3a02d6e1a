/* Finds the needles and holes that fall between a cell's nodes, by branch and bound.
 *
 * A box's excess is how far the bounds on its log density reach past the values at its ends. What
 * comes of loose bounds halves with the box, and what comes of a needle does not. Boxes are cut
 * until the excess is harmless, or the point of a cut shows that the cell is wrong.
 *
 * Bounds may be too loose ever to finish, so a box is worth its share of the work. That halves at
 * each cut unless the box stands out from its sibling: loose stretches thin out, and the path to a
 * needle does not. */
#include "base/whole.h"
#include "search/branch.h"
#include "simd/array.h"
#include "simd/math.h"
#include "table/mesh.h"

#include <math.h>

enum {
    MOST_BOXES = 45000,    /* some ten milliseconds, while nothing is found */
    LEAST_BOXES = 1 << 12, /* for each turn after those are spent: dozens of paths to one double */
    MANY_FINDS = 8,        /* that suggest a comb */
};

/* A gross excess could double or halve the density. A faint one is anything above rounding. Each is
 * followed while it could hide this much of the mass, in logs: 5e-15 and 1e-10. */
#define GROSS (0.9 * M_LN2)
#define FAINT 1e-9
#define LOG_GROSS_STAKE (-33.0)
#define LOG_FAINT_STAKE (-23.0)

/* A faint needle stands out only once the bounds beside it are nearly as close. So a box with a
 * faint excess is always cut to BLIND_DEPTH, and early in a search also down to BLIND_EXCESS. One
 * more cut finds a sixth more needles of 0.03% to 50%, and makes set-up a third slower. */
#define BLIND_DEPTH 4
#define BLIND_EXCESS 0.3

/* A needle earns the search more work if, filling its cell, it would hold this share of the mass.
 */
#define LEAST_FIND 1e-6

struct box {
    struct cell *cell;
    double at_low, at_high; /* the log density at its ends */
    double excess;
    double lead; /* the difference between its excess and its sibling's */
    double log_share;
    int depth;
    bool gross, faint;
};

struct needle_search {
    struct mesh *mesh;
    struct branch branch;
    size_t cells; /* its first leaves */
};

static double cut(void *context, size_t axis, double low, double high)
{
    (void)axis;
    return mesh_middle(((const struct needle_search *)context)->mesh, low, high);
}

/* The least and the greatest of some log densities. */
struct range {
    double low, high;
};

/* The bounds on a batch of boxes. */
struct bounds {
    double low[BRANCH_BATCH], high[BRANCH_BATCH];
    double log_scale[BRANCH_BATCH]; /* turns a log density into the log of a share of the mass */
};

static void measure(struct box *box, const struct bounds *bounds, size_t i, struct range seen)
{
    bool holes = box->cell->shape && seen.low > -INFINITY;
    double above = bounds->high[i] > seen.high ? bounds->high[i] - seen.high : 0;
    double below = holes && bounds->low[i] < seen.low ? seen.low - bounds->low[i] : 0;
    double log_stake = bounds->high[i] + bounds->log_scale[i];
    box->excess = above + below;
    box->gross = (above > GROSS || below > GROSS) && log_stake > LOG_GROSS_STAKE;
    box->faint =
        box->excess > FAINT &&
        log_stake + (box->excess < 1 ? M_LN2 * logb(2 * box->excess) : 0) > LOG_FAINT_STAKE;
}

static struct range ends_of(const struct box *box)
{
    double left = box->at_low < INFINITY ? box->at_low : -INFINITY;
    double right = box->at_high < INFINITY ? box->at_high : -INFINITY;
    return left < right ? (struct range){left, right} : (struct range){right, left};
}

/* A faint needle shows as an excess that keeps its size, or as a lead that does: under loose bounds
 * on a smooth density the lead falls by four at each cut. */
static double worth_of_half(const struct box *parent, struct box *half, const struct box *sibling,
                            bool early)
{
    half->depth = parent->depth + 1;
    half->lead = fabs(half->excess - sibling->excess);
    bool alone = !sibling->gross && !sibling->faint;
    bool stands_out = half->excess > sibling->excess && half->lead >= 0.4 * parent->lead;
    half->log_share = parent->log_share - (alone || stands_out ? 0 : M_LN2);
    bool persists = stands_out || half->excess > 0.75 * parent->excess;
    bool blind = half->depth < BLIND_DEPTH || (early && half->excess > BLIND_EXCESS);
    bool suspect = half->gross || (half->faint && (blind || persists));

    /* Nothing can be learnt where the density has overflowed. */
    bool overflowed = !(half->at_low < INFINITY) && !(half->at_high < INFINITY);
    return suspect && !overflowed && isnan(half->cell->cut) ? half->log_share : -INFINITY;
}

static bool judge_halves(const struct needle_search *search, struct branch_boxes boxes,
                         const struct bounds *bounds, double *worth)
{
    struct box *notes = search->branch.notes;
    bool early = search->branch.spent < 2 * (size_t)LEAST_BOXES;
    double x[BRANCH_BATCH / 2] = {0};
    double logs[BRANCH_BATCH / 2];
    for (size_t i = 0; i < boxes.n; i += 2)
        x[i / 2] = boxes.high[i];
    if (!mesh_evaluate(search->mesh, boxes.n / 2, x, logs))
        return false;
    for (size_t i = 0; i < boxes.n; i += 2) {
        struct box *lower = &notes[boxes.leaves[i]];
        struct box *upper = &notes[boxes.leaves[i + 1]];
        struct box parent = *upper = *lower;
        cell_compare(search->mesh, parent.cell, 1, &x[i / 2], &logs[i / 2]);
        lower->at_high = upper->at_low = logs[i / 2];
        measure(lower, bounds, i, ends_of(lower));
        measure(upper, bounds, i + 1, ends_of(upper));
        worth[i] = worth_of_half(&parent, lower, upper, early);
        worth[i + 1] = worth_of_half(&parent, upper, lower, early);
    }
    return true;
}

/* Rounding noise can make thousands of light cells, which would take all the work if they shared it
 * equally. So a cell's share goes by the root of its mass and by how far it may tower, each within
 * a limit that leaves some for any cell. */
static bool judge_cells(const struct needle_search *search, struct branch_boxes boxes,
                        const struct bounds *bounds, double *worth)
{
    double at_low[BRANCH_BATCH];
    double at_high[BRANCH_BATCH];
    if (!mesh_evaluate(search->mesh, boxes.n, boxes.low, at_low) ||
        !mesh_evaluate(search->mesh, boxes.n, boxes.high, at_high))
        return false;
    for (size_t i = 0; i < boxes.n; i++) {
        struct box *box = (struct box *)search->branch.notes + boxes.leaves[i];
        struct range seen = {box->cell->log_valley, box->cell->log_peak};
        double log_mass = fmin(seen.high + bounds->log_scale[i], 0);
        box->at_low = at_low[i];
        box->at_high = at_high[i];
        box->log_share = fmax(log_mass / 2, -6) + fmin(bounds->high[i] - seen.high, 3);
        measure(box, bounds, i, seen);
        worth[i] = box->gross || box->faint ? box->log_share : -INFINITY;
    }
    return true;
}

static bool bound(void *context, struct branch_boxes boxes, double *worth, struct error *error)
{
    const struct needle_search *search = context;
    const struct density *density = search->mesh->density;
    struct bounds bounds;
    array_subtract(boxes.n, boxes.high, boxes.low, bounds.log_scale);
    array_log(boxes.n, bounds.log_scale, bounds.log_scale);
    array_affine(boxes.n, bounds.log_scale, -search->mesh->log_total, 1, bounds.log_scale);
    return density->bound(density->context, boxes.n, boxes.low, boxes.high, bounds.low, bounds.high,
                          error) &&
           (search->branch.count == search->cells ? judge_cells : judge_halves)(search, boxes,
                                                                                &bounds, worth);
}

/* The spikes that rounding makes in 1 / tanh(x) - 1 / x near 0 stand in cells too narrow to count.
 */
static bool holds_a_find(const struct mesh *mesh, const struct cell *cell)
{
    if (isnan(cell->cut) || cell->surprise < cell->log_peak - 1)
        return false;
    double width = cell_width(mesh, cell->low, cell->high);
    return mesh_mass(mesh, cell->surprise, width) > LEAST_FIND * mesh->total;
}

static bool search_cells(struct mesh *mesh, enum cell_check which, struct arena *arena)
{
    struct needle_search search = {.mesh = mesh};
    struct branch *branch = &search.branch;
    struct branch_problem problem = {.dimensions = 1,
                                     .low = &mesh->lower,
                                     .high = &mesh->upper,
                                     .context = &search,
                                     .bound = bound,
                                     .cut = cut,
                                     .most_leaves = SIZE_MAX,
                                     .note_size = sizeof(struct box)};
    if (!branch_start(branch, &problem, arena, mesh->error))
        return false;
    for (size_t i = 0; i < mesh->cells.count; i++) {
        struct cell *cell = &mesh->cells.items[i];
        if (cell->check != which || cell->kind == CELL_EXACT || !isnan(cell->cut))
            continue;
        if (!branch_add(branch, mesh_inside(mesh, cell->low, cell->high, cell->low),
                        mesh_inside(mesh, cell->low, cell->high, cell->high), mesh->error))
            return false;
        ((struct box *)branch->notes)[branch->count - 1].cell = cell;
        cell->check = CELL_CHECKED;
    }
    size_t cells = search.cells = branch->count;
    branch->budget = cells + LEAST_BOXES + MOST_BOXES - whole_min(mesh->boxes, MOST_BOXES);
    if (cells > 0 && !branch_run(branch, mesh->error))
        return false;
    mesh->boxes += branch->spent - cells;
    for (size_t leaf = 0; leaf < branch->count; leaf++) {
        const struct box *box = (const struct box *)branch->notes + leaf;
        mesh->finds += leaf < cells && holds_a_find(mesh, box->cell);
        if (branch->open[leaf] > -INFINITY && (box->gross || box->depth == 0))
            box->cell->check = CELL_DOUBTFUL;
    }
    return true;
}

static bool has_doubts(const struct mesh *mesh)
{
    for (size_t i = 0; i < mesh->cells.count; i++)
        if (mesh->cells.items[i].check == CELL_DOUBTFUL)
            return true;
    return false;
}

/* Work that runs out on loose bounds is not worth repeating. Work that runs out while it is still
 * finding needles is, or the rest of a comb would be lost. */
bool mesh_find_needles(struct mesh *mesh, bool *complete)
{
    struct arena arena = {0};
    size_t finds = mesh->finds;
    bool ok = search_cells(mesh, CELL_UNCHECKED, &arena);
    if (ok && mesh->finds >= MANY_FINDS && mesh->finds > finds && has_doubts(mesh)) {
        mesh->boxes = 0;
        ok = search_cells(mesh, CELL_DOUBTFUL, &arena);
    }
    arena_free(&arena);
    *complete = !has_doubts(mesh);
    return ok;
}
