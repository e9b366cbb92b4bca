#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_keeping_errno(int fd) {
    int saved = errno;
    close(fd);
    errno = saved;
}

const char *fw_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

int fw_open_file(const char *path, int flags) {
    return open(path, flags | O_CLOEXEC, 0600);
}

int fw_duplicate(int fd) {
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

bool fw_sync_file(int fd) {
    return fdatasync(fd) == 0;
}

bool fw_truncate_file(int fd, uint64_t size) {
    return ftruncate(fd, (off_t)size) == 0;
}

bool fw_lock_file(int fd) {
    return flock(fd, LOCK_EX | LOCK_NB) == 0;
}

bool fw_rename_file(const char *from, const char *to) {
    return rename(from, to) == 0;
}

bool fw_remove_file(const char *path) {
    return unlink(path) == 0;
}

bool fw_file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool fw_terminal_size(int fd, unsigned *columns, unsigned *rows) {
    struct winsize window;
    if (ioctl(fd, TIOCGWINSZ, &window) != 0)
        return false;
    *columns = window.ws_col;
    *rows = window.ws_row;
    return true;
}

/* A negative offset writes at the descriptor's own position. */
static bool write_whole(int fd, const uint8_t *data, size_t size, off_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = offset < 0 ? write(fd, data + done, size - done)
                                   : pwrite(fd, data + done, size - done, offset + (off_t)done);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool fw_write_all(int fd, const void *data, size_t size) {
    return write_whole(fd, data, size, -1);
}

bool fw_write_at(int fd, const void *data, size_t size, uint64_t offset) {
    return write_whole(fd, data, size, (off_t)offset);
}

ssize_t fw_read_at(int fd, void *data, size_t size, uint64_t offset) {
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(fd, (uint8_t *)data + done, size - done, (off_t)(offset + done));
        if (count == 0)
            break;
        if (count < 0 && errno != EINTR)
            return -1;
        done += count > 0 ? (size_t)count : 0;
    }
    return (ssize_t)done;
}

bool fw_read_file(int dir, const char *path, size_t limit, fw_buffer *out) {
    out->size = 0;
    int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t count = 1;
    while (out->size < limit && (count > 0 || (count < 0 && errno == EINTR))) {
        size_t wanted = FW_MIN(limit - out->size, FW_MAX(out->size, 4096));
        count = read(fd, fw_buffer_room(out, wanted), wanted);
        out->size += count > 0 ? (size_t)count : 0;
    }
    close_keeping_errno(fd);
    return count >= 0;
}

bool fw_write_private_file(const char *path, const void *data, size_t size, fw_error *err) {
    char *draft = fw_format("%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    bool ok = fd >= 0 && fw_write_all(fd, data, size) && fsync(fd) == 0 && rename(draft, path) == 0;
    if (!ok)
        fw_error_set(err, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0) {
        close(fd);
        if (!ok)
            unlink(draft);
    }
    free(draft);
    return ok;
}

bool fw_make_directory(const char *path, fw_error *err) {
    char *partial = fw_copy_text(path);
    for (char *slash = partial; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = 0;
        mkdir(partial, 0700); /* A failure that matters shows below. */
        *slash = '/';
    }
    free(partial);
    struct stat status;
    if (mkdir(path, 0700) == 0 ||
        (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
        return true;
    return fw_fail(err, "cannot make the directory %s: %s", path, strerror(errno));
}

int fw_lock_directory(const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || fw_lock_file(fd))
        return fd;
    close_keeping_errno(fd);
    return -1;
}

void fw_sync_directory(const char *path) {
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

bool fw_list_directory(int dir, const char *path, fw_name_visitor *visit, void *context) {
    int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return false;
    DIR *listing = fdopendir(fd);
    if (!listing) {
        close_keeping_errno(fd);
        return false;
    }
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            visit(context, entry->d_name);
    closedir(listing);
    return true;
}

int fw_open_scratch_file(const char *directory, fw_error *err) {
    if (!directory)
        directory = getenv("TMPDIR");
    if (!directory || !*directory)
        directory = "/var/tmp"; /* Unlike /tmp, it is never in memory. */
    char *path = fw_format("%s/.framewake-XXXXXX", directory);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        fw_error_set(err, "cannot make a temporary file in %s: %s", directory, strerror(errno));
    else
        unlink(path);
    free(path);
    return fd;
}
