/* The system calls: a sealed memfd, the agent's lock on it, and the launcher's doorbell. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "runtime.h"

enum { WAIT_NS = 2000000000, FIRST_FREE_FD = 3 };

static int region_fd = -1;
static struct stat region_identity;

/* A game may close descriptors that it did not open, and the number may be another file by now. */
static bool still_ours(void) {
    struct stat now;
    return region_fd >= 0 && fstat(region_fd, &now) == 0 && now.st_dev == region_identity.st_dev &&
           now.st_ino == region_identity.st_ino;
}

static void close_region_fd(void) {
    if (still_ours())
        close(region_fd);
    region_fd = -1;
}

static int make_memfd(size_t size) {
    struct rlimit limit; /* Growing a file past this limit kills the process. */
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size)
        return -1;
    int fd = memfd_create(FW_REGION_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 && fd < FIRST_FREE_FD) { /* The game's printf() must not write here. */
        int low = fd;
        fd = fcntl(low, F_DUPFD_CLOEXEC, FIRST_FREE_FD);
        close(low);
    }
    if (fd >= 0 && (ftruncate(fd, (off_t)size) != 0 ||
                    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0 ||
                    fstat(fd, &region_identity) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

fw_region *fw_sdk_map(size_t size) {
    int saved = errno;
    region_fd = make_memfd(size);
    void *memory = MAP_FAILED;
    if (region_fd >= 0)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, region_fd, 0);
    if (memory == MAP_FAILED)
        close_region_fd();
    else
        madvise(memory, size, MADV_DONTDUMP);
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}

void fw_sdk_disown(fw_region *region, size_t size) {
    int saved = errno;
    close_region_fd();
    munmap((char *)region + FW_CHUNKS_OFFSET, size - FW_CHUNKS_OFFSET);
    errno = saved;
}

void fw_sdk_unmap_disowned(fw_region *region) {
    munmap(region, FW_CHUNKS_OFFSET);
}

void fw_sdk_abandon(fw_region *region, size_t size) {
    int saved = errno;
    close_region_fd();
    (void)!mmap(region, size, PROT_READ | PROT_WRITE,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    errno = saved;
}

/* False if no agent listens any more. */
static bool ring_doorbell(const char *path) {
    int bell = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    if (bell < 0)
        return false;
    struct stat status;
    bool is_pipe = fstat(bell, &status) == 0 && S_ISFIFO(status.st_mode);
    /* With a reader of our own, the write cannot raise SIGPIPE if the agent dies just now. */
    int reader = is_pipe ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (reader >= 0) {
        (void)!write(bell, "", 1);
        close(reader);
    }
    close(bell);
    return is_pipe;
}

void fw_sdk_wait_for_agent(const fw_region *region) {
    int saved = errno;
    const char *wait = secure_getenv("FRAMEWAKE_WAIT");
    if (wait && *wait && strcmp(wait, "0") != 0 && (*wait != '/' || ring_doorbell(wait))) {
        int64_t deadline = fw_now() + WAIT_NS;
        while (!FW_LOAD(region->header.gate, ACQUIRE) && fw_now() < deadline)
            fw_sdk_sleep_us(200);
    }
    errno = saved;
}

void fw_sdk_check_agent(fw_region *region, uint32_t epoch) {
    int saved = errno;
    /* Taking the agent's lock both proves that it is gone and keeps the next one out meanwhile. */
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};
    if (still_ours() && fcntl(region_fd, F_OFD_SETLK, &lock) == 0) {
        if (FW_SWAP_IF(region->header.gate, epoch, 0))
            madvise(fw_sdk_chunks, (size_t)region->header.chunks * FW_CHUNK_BYTES, MADV_REMOVE);
        lock.l_type = F_UNLCK;
        fcntl(region_fd, F_OFD_SETLK, &lock);
    }
    errno = saved;
}

void fw_sdk_sleep_us(long microseconds) {
    clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){0, microseconds * 1000}, NULL);
}

uint32_t fw_sdk_tid(void) {
    return (uint32_t)syscall(SYS_gettid);
}

void fw_sdk_system_thread_name(char name[FW_SHORT_NAME_BYTES]) {
    name[0] = 0;
    prctl(PR_GET_NAME, name);
}

int64_t fw_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
