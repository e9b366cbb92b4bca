#include "support/fuzz.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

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

void fw_fuzz_fail(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}
