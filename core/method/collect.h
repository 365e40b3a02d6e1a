/* Where every method's draws go: into the statistics, the rows of the sample file, and memory. */
#ifndef METHOD_COLLECT_H
#define METHOD_COLLECT_H

#include "estimate/draws.h"
#include "formula/program.h"
#include "model/model.h"
#include "output/format.h"

/* Sees the draws beside the statistics, and changes nothing. Each task takes notes of its own,
 * which merge in task order into the run's. */
struct observer {
    /* Appends what it needs to the outputs. */
    void *(*plan)(const struct model *model, struct formula_list *outputs, struct error *error);
    void *(*new_notes)(void *plan, struct estimate_design design, size_t most_draws,
                       struct arena *arena, struct error *error);
    void (*begin)(void *notes, struct estimate_task task);
    /* The tile's sources go on to all of the collector's outputs. */
    void (*add)(void *notes, const struct estimate_tile *tile);
    void (*merge)(void *notes, const void *more);
    void (*archive)(void *notes, struct archive *archive);
    uint64_t archive_version;
};

/* The columns of a sample file, or of the draws that are kept in memory. */
struct columns {
    struct formula_list formulas; /* each gives a column for each of its elements */
    size_t count;                 /* with the extras, which come last */
    const char **names;           /* only of a file's */

    /* Only of those that are kept: one for each formula and each extra, with no values. */
    size_t array_count;
    struct result_array *arrays;
};

/* Those that the experiment lists, or else every variable but the observed ones. */
bool columns_choose(struct columns *columns, const struct model *model, const char *const *extras,
                    struct error *error);

bool columns_keep(struct columns *columns, const struct model *model, const char *const *extras,
                  struct error *error);

/* Once all the estimands are added: tells them what the model shows about their sources, and draws
 * cannot: how coarsely each is rounded, whether it can jump, and whether it may never change. */
bool sources_describe(const struct model *model, struct estimands *estimands, struct error *error);

struct collect_request {
    const struct output_format *format; /* NULL when no samples are written */
    bool summarise;                     /* every variable, whatever else is asked */
    const struct observer *observer;    /* or NULL */
};

struct collector {
    const struct output_format *format;
    struct columns columns;
    struct columns kept;
    struct estimands *estimands;
    struct estimate_totals *totals;
    struct estimate_design design;
    const struct observer *observer; /* or NULL */
    void *observer_plan;
    void *notes;

    /* What a method's program must compute, in one stretch of its outputs: the statistics'
     * sources, then the formulas of the columns and of the kept draws, then the observer's. */
    struct formula_list outputs;
    size_t source_count;
    size_t estimate_source_count; /* the first sources, which the experiment's own estimates need */

    uint64_t draws;
    uint64_t dropped; /* of those, by `where` */
    bool exhausted;   /* the engine's period was used up */
};

/* `estimand_model` gives the method's way with integrals. `extras` ends in NULL, and names the
 * columns that the method adds to the file. */
struct collector *collect_new(const struct model *model, struct collect_request request,
                              const struct estimate_model *estimand_model,
                              const char *const *extras, struct error *error);

/* Whether a tile needs its extras. */
static inline bool collect_has_rows(const struct collector *collector)
{
    return collector->format || collector->kept.count > 0;
}

/* Makes empty statistics. It leaves `draws` and `exhausted` as they are. */
bool collect_start(struct collector *collector, struct estimate_design design, struct arena *arena,
                   struct error *error);

/* One task's share. */
struct collect_part {
    struct estimate_tally *tally;
    const struct observer *observer; /* or NULL */
    void *notes;
    char *rows;
    size_t size;
    size_t room;
    const double **columns;
    double *cut;     /* a tile of the columns, for the rows that meet `where`; or NULL */
    double **arrays; /* the kept draws, as the collector's `kept` lists them */
    size_t most_draws;
    uint64_t draws, dropped;
    bool exhausted;
};

bool collect_part_new(struct collect_part *part, const struct collector *collector,
                      size_t most_draws, struct arena *arena, struct error *error);
void collect_begin(struct collect_part *part, struct estimate_task task);

struct collect_tile {
    size_t n;
    size_t used; /* the first draws count, and the rest are past the run's end */
    struct formula_machine *machine;
    const double *const *given;
    size_t first_output;          /* where the collector's outputs are among the machine's */
    const double *const *outputs; /* what stands for those, if the caller has run them; or NULL */
    const double *log_weight;
    const double *const *extras;
};

/* Runs the machine's last stage. A NaN is an error that names its formula and inputs. */
bool collect_tile(const struct collector *collector, struct collect_part *part,
                  const struct collect_tile *tile, struct error *error);

void collect_merge(struct collector *collector, const struct collect_part *part);

void collect_part_archive(const struct collector *collector, struct collect_part *part,
                          struct archive *archive);
/* The sections of the statistics and of the observer. */
void collect_archive(struct collector *collector, struct archive *archive);

#endif
