/* What the files that read the sections of an experiment share. */
#ifndef EXPERIMENT_READER_H
#define EXPERIMENT_READER_H

#include "base/names.h"
#include "experiment/document.h"
#include "experiment/experiment.h"
#include "experiment/field.h"

struct reader {
    struct experiment *experiment;
    struct names swept;   /* to each one's index */
    struct names defined; /* constants, swept or not, to the line that defines each */
    size_t formula_parts;
    size_t file_count;
    struct reader_file *files; /* of data, with what is asked of each */
    struct names file_paths;
    struct arena *arena;
    struct error *error;
};

/* value.c: a formula, a list of values, or data from a file. */
const struct syntax *reader_take_value(struct reader *reader, const struct node *node);
bool reader_take_path(struct reader *reader, const struct node *node, const char *what,
                      struct experiment_text *path);
bool reader_note_input(struct reader *reader, const char *path);

/* data_keys.c: `out` has no shape and no values until the data are loaded. */
bool reader_take_data(struct reader *reader, const struct node *map, struct syntax *out);
bool reader_load_data(struct reader *reader);

/* definitions.c */
bool reader_take_sweep(struct reader *reader, const struct node_entry *section);
bool reader_take_constants(struct reader *reader, const struct node_entry *section);
bool reader_take_estimates(struct reader *reader, const struct node_entry *section);
bool reader_check_name(struct reader *reader, const struct node *name);
bool reader_check_new_name(struct reader *reader, const struct node *name);
bool reader_check_sweep(struct reader *reader);
bool reader_check_settings_are_used(struct reader *reader);

/* variable.c */
bool reader_take_variables(struct reader *reader, const struct node_entry *section);
bool reader_take_variable(struct reader *reader, const struct node_entry *entry,
                          struct experiment_variable *variable);
bool reader_add_variable(struct reader *reader, struct experiment_variable variable);

/* process.c: it adds the process and its members to the variables. */
bool reader_is_process(const struct node *value);
bool reader_take_process(struct reader *reader, const struct node_entry *entry);

/* correlations.c */
bool reader_take_correlations(struct reader *reader, const struct node_entry *section);

/* settings.c */
bool reader_take_rng(struct reader *reader, const struct node_entry *section);
bool reader_take_method(struct reader *reader, const struct node_entry *section);
bool reader_take_stop(struct reader *reader, const struct node_entry *section);
bool reader_take_samples(struct reader *reader, const struct node_entry *section);

/* destination.c */
bool reader_take_output(struct reader *reader, const struct node_entry *section);

/* given.c */
const struct node *given_node(const struct experiment_array *array, struct arena *arena,
                              struct error *error);
bool reader_take_kept(struct reader *reader, struct experiment_overrides overrides);

/* override.c */

/* Returns a new tree, since an alias may share the nodes of the old one. */
const struct node *override_apply(const struct node *root, struct experiment_overrides overrides,
                                  struct arena *arena, struct error *error);

/* counts.c */
bool reader_lift_counts(struct reader *reader);

#endif
