/* Preloaded into a server, so that each sync takes $FRAMEWAKE_BENCH_SYNC_MS longer. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc uses a reserved one.
int fdatasync(int fd) {
    const char *ms = getenv("FRAMEWAKE_BENCH_SYNC_MS");
    if (ms)
        usleep((useconds_t)strtoul(ms, NULL, 10) * 1000);
    return (int)syscall(SYS_fdatasync, fd);
}
