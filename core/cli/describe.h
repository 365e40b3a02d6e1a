/* Prints what a plugin declares: its parameters, its values, and what it can compute. */
#ifndef CLI_DESCRIBE_H
#define CLI_DESCRIBE_H

#include "plugin/load.h"

void describe_in_text(const struct plugin *plugin);
void describe_in_markdown(const struct plugin *plugin);

#endif
