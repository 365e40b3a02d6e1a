#include "base/suggest.h"

#include "base/whole.h"

#include <string.h>
#include <strings.h>

static bool same_letter(const char *a, const char *b)
{
    return strncasecmp(a, b, 1) == 0;
}

/* Damerau-Levenshtein distance, blind to letter case: a swap of neighbours is one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][SUGGEST_LONGEST + 1] = {{0}};
    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = above[j - 1] + !same_letter(a + i - 1, b + j - 1);
            row[j] = whole_min(replaced, whole_min(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a + i - 1, b + j - 2) &&
                same_letter(a + i - 2, b + j - 1))
                row[j] = whole_min(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void suggest_offer(struct suggestion *suggestion, const char *known)
{
    size_t typed_length = strnlen(suggestion->typed, SUGGEST_LONGEST + 1);
    size_t known_length = strnlen(known, SUGGEST_LONGEST + 1);
    if (typed_length > SUGGEST_LONGEST || known_length > SUGGEST_LONGEST)
        return;
    size_t distance = edit_distance(suggestion->typed, typed_length, known, known_length);
    bool close = distance <= (typed_length + 1) / 3;
    if (close && (!suggestion->best[0] || distance < suggestion->distance)) {
        memcpy(suggestion->best, known, known_length + 1);
        suggestion->distance = distance;
    }
}

bool suggest_append(const struct suggestion *suggestion, struct error *error)
{
    if (suggestion->best[0])
        error_append(error, "; did you mean '%s'?", suggestion->best);
    return suggestion->best[0] != '\0';
}
