/* The end of a process that a plugin has left with no sound way to go on: a message, and status 1.
 */
#ifndef PLUGIN_GUARD_FATAL_H
#define PLUGIN_GUARD_FATAL_H

#include "base/error.h"

/* For a command, which would rather say why on this descriptor than die of a signal. -1 undoes it.
 */
void fatal_enable(int descriptor);
bool fatal_is_enabled(void);

/* The plugin to blame for a failure that happens in no call. */
void fatal_suspect(const char *path);

/* After a failure that a command will report, if its way out does not hang or crash in turn. */
void fatal_watch_over(const struct error *failure);

/* Says "the plugin NAME CAUSE WHEN", unless a failure came before. A NULL name is the suspect's. */
_Noreturn void fatal_exit(const char *name, const char *cause, const char *when);

#endif
