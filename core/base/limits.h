/* The stated limits on input. The manual lists them too. */
#ifndef BASE_LIMITS_H
#define BASE_LIMITS_H

enum {
    LIMIT_EXPERIMENT_BYTES = 16 << 20,
    LIMIT_NESTING = 200,         /* of YAML collections, and of brackets in a formula */
    LIMIT_YAML_VALUES = 1000000, /* after aliases are expanded */
    LIMIT_YAML_ANCHORS = 100000,
    LIMIT_FORMULA_PARTS = 2000000, /* in all of an experiment's formulas */
    LIMIT_DRAW_VALUES = 1000000,   /* in one draw of all the variables */
    LIMIT_DATA_BYTES = 1 << 30,    /* in one data file */
    LIMIT_HEADER_ROW = 1000,       /* of a data file */
    LIMIT_SWEEP_POINTS = 100000,
    LIMIT_INDICES = 1000,            /* rows of one sensitivity or total_sensitivity */
    LIMIT_DEPENDENT_VARIABLES = 256, /* in one group */
    LIMIT_LOOP_STEPS = 10000000,     /* of a process with no `steps` */
    LIMIT_UNROLLED_ROWS =
        100000, /* steps times rows, where a process's laws are latent variables */
};

/* Every value is a double, which holds whole numbers exactly up to here. */
#define LIMIT_COUNT 0x1p53

#endif
