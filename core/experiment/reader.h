/* What the files that read the sections of an experiment share. */
#ifndef EXPERIMENT_READER_H
#define EXPERIMENT_READER_H

#include "base/names.h"
#include "experiment/experiment.h"
#include "experiment/field.h"

struct reader {
    struct experiment *experiment;
    struct names swept;   /* to each one's index */
    struct names defined; /* constants, swept or not, to the line that defines each */
    size_t formula_parts;
    struct arena *arena;
    struct error *error;
};

/* value.c: a formula, a list of values, or {file, column}. */
const struct syntax *read_value(struct reader *reader, const struct node *node);
bool read_path(struct reader *reader, const struct node *node, const char *what,
               struct experiment_text *path);
bool note_input(struct reader *reader, const char *path);

/* definitions.c */
bool read_sweep(struct reader *reader, const struct node_entry *section);
bool read_constants(struct reader *reader, const struct node_entry *section);
bool read_estimates(struct reader *reader, const struct node_entry *section);
bool check_new_name(struct reader *reader, const struct node *name);
bool check_settings_are_used(struct reader *reader);

/* variable.c */
bool read_variables(struct reader *reader, const struct node_entry *section);

/* settings.c */
bool read_rng(struct reader *reader, const struct node_entry *section);
bool read_method(struct reader *reader, const struct node_entry *section);
bool read_stop(struct reader *reader, const struct node_entry *section);
bool read_samples(struct reader *reader, const struct node_entry *section);

/* destination.c */
bool read_output(struct reader *reader, const struct node_entry *section);

#endif
