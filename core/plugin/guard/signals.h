/* The signals of a crash, which are borrowed from the program while a user's plugin is loaded. */
#ifndef PLUGIN_GUARD_SIGNALS_H
#define PLUGIN_GUARD_SIGNALS_H

#include <signal.h>

typedef void signals_handler(int number, siginfo_t *info, void *context);

/* These nest. The last return gives the program its own handlers back. */
void signals_borrow(signals_handler *handler);
void signals_return(void);

/* Borrows again those that the program has taken since. */
void signals_reclaim(void);

/* Lets the handler run on this thread, even once its stack is used up. */
void signals_prepare_thread(void);

/* In the handler: does what the program had asked for. */
void signals_pass_on(int number, siginfo_t *info, void *context);

#endif
