/* A user's plugin as loaded code, which all who load the same bytes from the same path share. */
#ifndef PLUGIN_GUARD_MODULE_H
#define PLUGIN_GUARD_MODULE_H

#include "plugin/guard/image.h"
#include "plugin/guard/shared.h"

struct module {
    void *library;
    struct shared *shared; /* NULL if it is safe on threads by its own account */
};

/* It stays loaded for as long as the arena lives. */
struct module *module_open(const struct image *image, struct arena *arena, struct error *error);

/* After a crash: whoever opens the file next gets a fresh start. */
void module_retire(struct module *module);

#endif
