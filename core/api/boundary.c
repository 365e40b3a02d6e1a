/* The way into and out of the library, and the calls that only pass through it. */
#include "api/api.h"
#include "base/number.h"
#include "base/suggest.h"
#include "check/check.h"
#include "config.h"
#include "output/pipe.h"
#include "plugin/guard/fatal.h"
#include "plugin/registry.h"

#include <stdio.h>
#include <string.h>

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

void *boundary_return(struct boundary *boundary, void *handle, struct arena *arena, bool made,
                      variate_error *error)
{
    if (!made && arena)
        arena_free(arena);
    return boundary_leave(boundary, made, error) ? handle : NULL;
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

void boundary_import(const variate_error *given, struct error *error)
{
    error_set(error, given->kind == VARIATE_BAD_INPUT ? ERROR_INPUT : ERROR_RUN,
              (struct position){given->line, given->column}, "%.*s", (int)sizeof given->message - 1,
              given->message);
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

const char *variate_version(void)
{
    return PACKAGE_VERSION;
}

void variate_each_plugin_folder(bool (*visit)(void *data, const char *folder), void *data)
{
    plugin_each_folder(visit, data);
}

bool variate_check_plugin(const char *path, const char *call, variate_on_finding *on_finding,
                          void *data, variate_error *error)
{
    struct boundary boundary;
    boundary_enter(&boundary);
    struct check_request request = {path, call, on_finding, data};
    return boundary_leave(&boundary, check_plugin(&request, &boundary.error), error);
}

bool variate_read_whole(const char *text, uint64_t *value)
{
    return number_read_whole(text, value);
}

size_t variate_closest_name(const char *typed, const char *const *names, size_t count)
{
    struct suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < count; i++)
        suggest_offer(&suggestion, names[i]);
    for (size_t i = 0; suggestion.best[0] && i < count; i++)
        if (strcmp(names[i], suggestion.best) == 0)
            return i;
    return count;
}

void variate_exit_on_fatal_failures(int descriptor)
{
    fatal_enable(descriptor);
}

void variate_abandon_stalled_readers(void)
{
    pipe_break_stalled();
}
