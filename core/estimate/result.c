#include "estimate/result.h"

bool result_is_reliable(const struct result *result)
{
    for (size_t i = 0; i < result->estimate_count; i++)
        if (result->estimates[i].reason)
            return false;
    return !result->unsound && result->end != RESULT_CAPPED;
}
