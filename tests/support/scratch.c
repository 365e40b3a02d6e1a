#include "support/scratch.h"

#include "support/suite.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[64];

void scratch_enter(void)
{
    snprintf(folder, sizeof folder, "/tmp/variate-test-XXXXXX");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

void scratch_leave(void)
{
    ck_assert(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

void scratch_write(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

void scratch_assert_holds(const char *path, const char *text)
{
    char held[1024] = {0};
    FILE *file = fopen(path, "r");
    ck_assert_msg(file, "%s is missing", path);
    ck_assert_uint_eq(fread(held, 1, sizeof held - 1, file), strlen(text));
    fclose(file);
    ck_assert_str_eq(held, text);
}

size_t scratch_entries(void)
{
    size_t count = 0;
    DIR *listing = opendir(".");
    ck_assert(listing);
    while (readdir(listing))
        count++;
    closedir(listing);
    return count - 2;
}
