/* Preloaded into a server. Removing a large file lasts as long as the file $UNLINK_GATE exists. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGE_BYTES = 32 << 20 };

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc uses a reserved one.
int unlink(const char *path) {
    const char *gate = getenv("UNLINK_GATE");
    struct stat status;
    if (gate && stat(path, &status) == 0 && status.st_size >= LARGE_BYTES) {
        fprintf(stderr, "unlinking %s\n", path);
        while (access(gate, F_OK) == 0)
            usleep(5000);
    }
    return unlinkat(AT_FDCWD, path, 0);
}
