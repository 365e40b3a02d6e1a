/* SIGINT, SIGTERM and SIGHUP. They end the program at once, except during a run, which they ask to
 * end. One that the program's parent ignores, as nohup does, stays ignored. */
#ifndef CLI_INTERRUPT_H
#define CLI_INTERRUPT_H

#include <stdbool.h>

/* From now on a first signal only asks, and a stalled reader cannot hold up the answer. */
void interrupt_catch(void);
bool interrupt_is_asked(void);

/* A program's very last step: dies of the signal, if one came. A shell goes on with its loop or
 * script after any program that exits, whatever the status. */
void interrupt_resend(void);

#endif
