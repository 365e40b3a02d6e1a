/* What libFuzzer calls. A target NAME is NAME.c, with first inputs in seeds/NAME, and is listed in
 * the makefile's fuzz_targets. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "base/error.h"

#include <stddef.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void require(bool condition)
{
    if (!condition)
        abort();
}

static inline void require_refusal(const struct error *error)
{
    require(error->kind != ERROR_NONE && error->message[0] != '\0');
}

#endif
