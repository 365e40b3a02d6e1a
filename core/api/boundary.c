#include "api/boundary.h"

#include "config.h"

#include <stdio.h>
#include <string.h>

const char *variate_version(void)
{
    return PACKAGE_VERSION;
}

void boundary_enter(struct boundary *boundary)
{
    fegetmode(&boundary->mode);
    fesetmode(FE_DFL_MODE);
    boundary->locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

bool boundary_leave(struct boundary *boundary, bool succeeded, variate_error *error)
{
    freelocale(uselocale(boundary->locale));
    fesetmode(&boundary->mode);
    if (!succeeded)
        boundary_export(&boundary->error, error);
    return succeeded;
}

void boundary_export(const struct error *error, variate_error *exported)
{
    if (!exported)
        return;
    exported->kind = error->kind == ERROR_INPUT ? VARIATE_BAD_INPUT : VARIATE_RUN_FAILED;
    exported->line = error->where.line;
    exported->column = error->where.column;
    snprintf(exported->message, sizeof exported->message, "%s", error->message);
}

void *boundary_new_handle(size_t size, size_t arena_offset, struct error *error)
{
    struct arena arena = {0};
    char *handle = arena_alloc(&arena, 1, size, error);
    if (handle)
        memcpy(handle + arena_offset, &arena, sizeof arena);
    return handle;
}

size_t boundary_count(const char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}
