/* What each of the library's calls does on the way in and out. */
#ifndef API_BOUNDARY_H
#define API_BOUNDARY_H

#include "base/arena.h"
#include "variate/variate.h"

#include <fenv.h>
#include <locale.h>

/* The caller's settings, put aside. Threads that the call starts inherit our rounding mode. */
struct boundary {
    femode_t mode;
    locale_t locale;
    struct error error;
};

void boundary_enter(struct boundary *boundary);

/* Returns `succeeded`. */
bool boundary_leave(struct boundary *boundary, bool succeeded, variate_error *error);

void boundary_export(const struct error *error, variate_error *exported);

/* A handle is the first thing in its own arena, which it holds as the field `arena`. */
void *boundary_new_handle(size_t size, size_t arena_offset, struct error *error);
#define BOUNDARY_NEW_HANDLE(type, error)                                                           \
    boundary_new_handle(sizeof(type), offsetof(type, arena), error)

/* Of a list that is NULL, or ends in NULL. */
size_t boundary_count(const char *const *list);

#endif
