/* Errors with their place. A function that can fail takes one last, and returns false or NULL. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>
#include <stdint.h>

/* A place in the experiment's text, counted from 1; line 0 means that there is none. */
struct position {
    uint32_t line;
    uint32_t column;
};

#define NOWHERE ((struct position){0, 0})

/* The values are the command's exit statuses. */
enum error_kind {
    ERROR_NONE = 0,
    ERROR_RUN = 1,   /* the run failed */
    ERROR_INPUT = 2, /* what the user wrote is wrong */
};

/* Holds no pointer, so it may be copied between threads and ranks. */
struct error {
    enum error_kind kind;
    struct position where;
    char message[1024]; /* the cause, then the mend: lower case, no final stop */
};

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

void error_set(struct error *error, enum error_kind kind, struct position where, const char *format,
               ...) PRINTF_LIKE(4, 5);

/* Both are false, for `return error_input(...)`. They are macros so that analysers see it. */
#define error_input(error, ...) error_false((error_set(error, ERROR_INPUT, __VA_ARGS__), 0))
#define error_run(error, ...) error_false((error_set(error, ERROR_RUN, __VA_ARGS__), 0))
#define error_memory(error) error_run(error, NOWHERE, "out of memory")

static inline bool error_false(int unused)
{
    (void)unused;
    return false;
}

void error_append(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prepend(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Gives an error that has no place yet this one. Returns false. */
static inline bool error_locate(struct error *error, struct position where)
{
    if (error->where.line == 0)
        error->where = where;
    return false;
}

#endif
