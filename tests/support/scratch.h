/* A libcheck fixture: each test runs in an empty folder of its own. */
#ifndef TESTS_SUPPORT_SCRATCH_H
#define TESTS_SUPPORT_SCRATCH_H

#include <stddef.h>

void scratch_enter(void);
void scratch_leave(void);

void scratch_write(const char *path, const char *text);
void scratch_assert_holds(const char *path, const char *text);
size_t scratch_entries(void);

#endif
