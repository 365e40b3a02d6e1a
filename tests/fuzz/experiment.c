/* An experiment's text and, after a form feed, one setting from the command line. */
#include "experiment/experiment.h"
#include "experiment/contents.h"
#include "fuzz/fuzz.h"

#include <string.h>

/* Takes the place of the library's, so that no invented path is ever opened. */
bool contents_read(const char *path, size_t most, struct contents *contents, struct arena *arena,
                   struct error *error)
{
    static const char data[] = "t,v\n1,2.5\n2,\n";
    (void)path;
    (void)most;
    *contents = (struct contents){arena_copy(arena, data, sizeof data, 1, error), sizeof data - 1};
    return contents->bytes != NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct arena arena = {0};
    struct error error = {0};
    const char *text = (const char *)bytes;
    const char *feed = memchr(text, '\f', size);
    size_t length = feed ? (size_t)(feed - text) : size;
    char *setting = feed ? strndup(feed + 1, size - length - 1) : NULL;
    struct experiment_overrides overrides = {.count = setting != NULL,
                                             .settings = (const char *const *)&setting};
    if (!experiment_read_text(text, length, "in/fuzz.yaml", overrides, &arena, &error)) {
        require_refusal(&error);
        require(setting || error.where.line > 0);
    }
    free(setting);
    arena_free(&arena);
    return 0;
}
