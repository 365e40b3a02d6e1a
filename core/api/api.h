/* What the files that implement variate.h share. */
#ifndef API_API_H
#define API_API_H

#include "estimate/result.h"
#include "variate/variate.h"

#include <fenv.h>
#include <locale.h>

/* What each of the library's calls does on the way in and out. The caller's settings are put aside.
 * Threads that the call starts inherit our rounding mode. */
struct boundary {
    femode_t mode;
    locale_t locale;
    struct error error;
};

void boundary_enter(struct boundary *boundary);

/* Returns `succeeded`. */
bool boundary_leave(struct boundary *boundary, bool succeeded, variate_error *error);

/* The same for a call that makes a handle. Returns it, or frees its arena and returns NULL. */
void *boundary_return(struct boundary *boundary, void *handle, struct arena *arena, bool made,
                      variate_error *error);
#define BOUNDARY_RETURN(boundary, handle, made, error)                                             \
    boundary_return(boundary, handle, (handle) ? &(handle)->arena : NULL, made, error)

void boundary_export(const struct error *error, variate_error *exported);

/* The error that a callback has filled in. */
void boundary_import(const variate_error *given, struct error *error);

/* A handle is the first thing in its own arena, which it holds as the field `arena`. */
void *boundary_new_handle(size_t size, size_t arena_offset, struct error *error);
#define BOUNDARY_NEW_HANDLE(type, error)                                                           \
    boundary_new_handle(sizeof(type), offsetof(type, arena), error)

/* Of a list that is NULL, or ends in NULL. */
size_t boundary_count(const char *const *list);

/* What a `variate_result *` points into. */
struct result_view {
    variate_result shown;
    const struct result *whole;
};

/* The view borrows the result. Its `json` is NULL. */
bool result_view_of(struct result_view *view, const struct result *result, struct arena *arena,
                    struct error *error);

#endif
