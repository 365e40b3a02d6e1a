/* A density of one variable x and of some parameters: a formula's kernel, or a plugin's density.
 *
 * A lane is one element of one draw. The parameters of n lanes are a tile of `dimension` columns,
 * here called `theta`, so those of one lane are just an array. */
#ifndef LAW_CONDITIONAL_FAMILY_H
#define LAW_CONDITIONAL_FAMILY_H

#include "formula/bounds.h"
#include "law/law.h"
#include "table/density.h"

/* A peak, a kink or a pole is most often at a parameter, so each is a point to look at, unless
 * there are more of them than this. */
enum { MOST_PARAMETER_POINTS = 16 };

enum { MOST_SHOWN = 6 }; /* of names or values, in a message */

struct family_parameter {
    struct argument argument; /* of the conditional law */
    const char *name;         /* for messages */
    bool by_element;
    size_t first, width; /* its columns of theta */
};

/* Const, and shared by threads. */
struct family {
    const struct law *written;
    const char *variable; /* for messages */

    size_t count;
    struct family_parameter *parameters;
    size_t dimension;
    bool by_element; /* some parameter is */

    /* Where to look for every theta: those declared, and a plugin's constant parameters. */
    size_t point_count;
    const double *points;

    /* One of the two gives the log kernel. Programs are given x, then the parameters. */
    const struct formula_program *program;
    const struct law *plugin;
    const struct plugin_call *placed; /* its call, if it has points that theta shifts and scales */

    /* The ends that are constant, and a program for both if one is not. A plugin's own support may
     * be narrower. */
    double ends[2];
    const struct formula_program *range;
};

static inline bool family_support_varies(const struct family *family)
{
    return family->range || (family->plugin && family->plugin->support_varies);
}

/* Writes theta for `count` lanes of a tile, from lane `first` on. */
void family_gather(const struct family *family, struct tile tile, size_t first, size_t count,
                   double *theta);

struct family_work {
    const struct family *family;
    struct formula_machine *machine, *range;
    struct formula_bounder *bounder; /* NULL if there are no bounds */
    struct law_work *plugin;
    const double **given;
    struct formula_range *ranges;
    double *spread[2]; /* tiles of theta */
    size_t evaluations;

    const double *fixed; /* the theta of family_density */
    double *points;
};

bool family_start(struct family_work *work, const struct family *family, struct arena *arena,
                  struct error *error);

/* These take up to DENSITY_BATCH lanes, and give NaN where the parameters are refused. */
bool family_log_kernel(struct family_work *work, size_t n, const double *theta, const double *x,
                       double *out, struct error *error);
bool family_support(struct family_work *work, size_t n, const double *theta, double *lower,
                    double *upper, struct error *error);

/* The log kernel heeds only the ends that vary. This applies the others, for an x past them. */
void family_mask_ends(const struct family *family, size_t n, const double *x, double *log_kernel);

/* The log kernel at n points for one theta. */
bool family_log_kernel_at(struct family_work *work, const double *theta, size_t n, const double *x,
                          double *out, struct error *error);

/* Bounds the log kernel over each of n intervals of x, for all theta in one box. */
void family_bound(struct family_work *work, struct formula_range theta, size_t n,
                  struct formula_range x, double *low, double *high);

/* The density for one theta, valid until the next is asked for. It borrows theta. */
bool family_density(struct family_work *work, const double *theta, struct density *density,
                    struct error *error);

/* Fails with the plugin's own message if it refuses this theta. */
bool family_check(struct family_work *work, const double *theta, struct error *error);

#endif
