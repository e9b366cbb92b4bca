#include "support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"

int fw_scratch_enter(void **state) {
    const char *parent = getenv("TMPDIR");
    char *path = fw_format("%s/framewake-test-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    *state = path;
    return mkdtemp(path) ? chdir(path) : -1;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int fw_scratch_leave(void **state) {
    int result = chdir("/") == 0 ? nftw(*state, remove_one, 16, FTW_DEPTH | FTW_PHYS) : -1;
    free(*state);
    return result;
}
