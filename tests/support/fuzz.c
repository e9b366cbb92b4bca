#include "support/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "support/scratch.h"

static int home;
static void *scratch;

static int open_corpus(char **argv) {
    for (char **arg = argv + 1; *arg; arg++)
        if (**arg != '-')
            return open(*arg, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return -1;
}

void fw_fuzz_seed(char **argv, const void *data, size_t size) {
    static unsigned seeds;
    int corpus = open_corpus(argv);
    if (corpus < 0)
        return;
    char *name = fw_format("seed-%u", seeds++);
    int fd = openat(corpus, name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    FW_REQUIRE(fd >= 0 && fw_write_all(fd, data, size));
    close(fd);
    close(corpus);
    free(name);
}

void fw_fuzz_enter_scratch(void) {
    home = open(".", O_RDONLY | O_CLOEXEC);
    FW_REQUIRE(home >= 0 && fw_scratch_enter(&scratch) == 0);
}

void fw_fuzz_leave_scratch(void) {
    FW_REQUIRE(fw_scratch_leave(&scratch) == 0 && fchdir(home) == 0 && close(home) == 0);
}

void fw_fuzz_put_file(const char *folder, const char *name, const void *data, size_t size) {
    FW_REQUIRE(fw_make_directory(folder, &(fw_error){""}));
    char *path = fw_format("%s/%s", folder, name);
    int fd = strchr(name, '/') ? -1 : fw_open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
    FW_REQUIRE(fd < 0 || (fw_write_all(fd, data, size) && close(fd) == 0));
    free(path);
}

void fw_fuzz_fail(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}
