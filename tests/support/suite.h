/* What every libcheck program shares. A test file defines add_tests(); main.c runs them. */
#ifndef TESTS_SUPPORT_SUITE_H
#define TESTS_SUPPORT_SUITE_H

#include <check.h>
#include <string.h>

void add_tests(TCase *tests);

/* Fails the test with the error's message when a call that should succeed does not. */
#define ASSERT_OK(call, error) ck_assert_msg((call), "%s", (error).message)

#define ASSERT_CONTAINS(text, part)                                                                \
    ck_assert_msg(strstr((text), (part)) != NULL, "\"%s\" lacks \"%s\"", (text), (part))

#endif
