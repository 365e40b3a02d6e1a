/* The libraries that plugins link. Unlike a plugin, each can be loaded only once at a time.
 * The caller keeps these calls from overlapping. */
#ifndef PLUGIN_GUARD_LINKED_H
#define PLUGIN_GUARD_LINKED_H

#include "plugin/guard/object.h"

/* Gives what to bind a function of the C library to instead, or NULL. */
typedef const void *linked_stand_in(const char *symbol);

/* Binds the symbols of a plugin that was just loaded, and of its libraries, as in a program made of
 * them: their own come before the C library's. Refuses if one of them is stale. Sets *hazard if
 * they use a function whose writes cannot be watched. */
bool linked_bind(void *library, struct object_list objects, linked_stand_in *stand_in,
                 const char **hazard, struct error *error);

/* Whether every file that plugins have brought in is still as it was. */
bool linked_are_unchanged(void);

void linked_forget_unloaded(void);

#endif
