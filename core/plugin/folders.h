/* Where installed plugins are looked for. */
#ifndef PLUGIN_FOLDERS_H
#define PLUGIN_FOLDERS_H

#include <stdbool.h>

/* Visits each folder, best first, until a visit returns false. Some may not exist. */
bool plugin_each_folder(bool (*visit)(void *context, const char *folder), void *context);

#endif
