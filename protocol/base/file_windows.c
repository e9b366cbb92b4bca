/* libuv takes UTF-8 paths, and opens files so that they can be renamed and removed meanwhile. */
#include "base/file.h"

#include <errno.h>
#include <inttypes.h>
#include <io.h>
#include <string.h>
#include <uv.h>

#include "base/system.h"

enum { PIECE_BYTES = 1 << 30 };

/* Releases a request that has run, and leaves the cause of a failure in errno. */
static int settle(uv_fs_t *request, int result) {
    static const int causes[][2] = {
        {UV_ENOENT, ENOENT}, {UV_EEXIST, EEXIST},   {UV_EACCES, EACCES},
        {UV_EPERM, EACCES},  {UV_ENOSPC, ENOSPC},   {UV_EISDIR, EISDIR},
        {UV_EBUSY, EBUSY},   {UV_ENOTDIR, ENOTDIR}, {UV_ENAMETOOLONG, ENAMETOOLONG},
        {UV_EPIPE, EPIPE},   {UV_EMFILE, EMFILE},   {UV_EINVAL, EINVAL},
        {UV_EROFS, EROFS},   {UV_EBADF, EBADF}};
    uv_fs_req_cleanup(request);
    if (result >= 0)
        return result;
    errno = EIO;
    for (size_t i = 0; i < FW_COUNT(causes); i++)
        if (causes[i][0] == result)
            errno = causes[i][1];
    return -1;
}

int fw_open_file(const char *path, int flags) {
    uv_fs_t request;
    return settle(&request, uv_fs_open(NULL, &request, path, flags, 0600, NULL));
}

int fw_duplicate(int fd) {
    int copy = _dup(fd);
    if (copy >= 0)
        SetHandleInformation(uv_get_osfhandle(copy), HANDLE_FLAG_INHERIT, 0);
    return copy;
}

bool fw_sync_file(int fd) {
    uv_fs_t request;
    return settle(&request, uv_fs_fsync(NULL, &request, fd, NULL)) == 0;
}

bool fw_truncate_file(int fd, uint64_t size) {
    uv_fs_t request;
    return settle(&request, uv_fs_ftruncate(NULL, &request, fd, (int64_t)size, NULL)) == 0;
}

bool fw_lock_file(int fd) {
    /* A lock here bars reading too, so it is on a byte that no file has. */
    OVERLAPPED place = {.OffsetHigh = INT32_MAX};
    if (LockFileEx(uv_get_osfhandle(fd), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1,
                   0, &place))
        return true;
    errno = EWOULDBLOCK;
    return false;
}

bool fw_rename_file(const char *from, const char *to) {
    uv_fs_t request;
    return settle(&request, uv_fs_rename(NULL, &request, from, to, NULL)) == 0;
}

bool fw_remove_file(const char *path) {
    uv_fs_t request;
    return settle(&request, uv_fs_unlink(NULL, &request, path, NULL)) == 0;
}

/* A negative offset is the descriptor's own position. */
static ssize_t transfer(int fd, const void *data, size_t size, int64_t offset, bool writes) {
    size_t done = 0;
    for (int count = 1; count && done < size; done += (size_t)count) {
        uv_fs_t request;
        uv_buf_t piece = uv_buf_init((char *)data + done, (unsigned)FW_MIN(size - done, PIECE_BYTES));
        count = settle(&request, (writes ? uv_fs_write : uv_fs_read)(
                                     NULL, &request, fd, &piece, 1,
                                     offset < 0 ? -1 : offset + (int64_t)done, NULL));
        if (count < 0)
            return -1;
    }
    return (ssize_t)done;
}

bool fw_write_all(int fd, const void *data, size_t size) {
    return transfer(fd, data, size, -1, true) == (ssize_t)size;
}

bool fw_write_at(int fd, const void *data, size_t size, uint64_t offset) {
    return transfer(fd, data, size, (int64_t)offset, true) == (ssize_t)size;
}

ssize_t fw_read_at(int fd, void *data, size_t size, uint64_t offset) {
    return offset > INT64_MAX ? 0 : transfer(fd, data, size, (int64_t)offset, false);
}

bool fw_read_file(int dir, const char *path, size_t limit, fw_buffer *out) {
    (void)dir;
    out->size = 0;
    int fd = fw_open_file(path, O_RDONLY);
    if (fd < 0)
        return false;
    ssize_t count = 1;
    while (out->size < limit && count > 0) {
        size_t wanted = FW_MIN(limit - out->size, FW_MAX(out->size, 4096));
        count = transfer(fd, fw_buffer_room(out, wanted), wanted, -1, false);
        out->size += count > 0 ? (size_t)count : 0;
    }
    _close(fd);
    return count >= 0;
}

bool fw_write_private_file(const char *path, const void *data, size_t size, fw_error *err) {
    char *draft = fw_format("%s.%016" PRIx64, path, fw_random_id());
    int fd = fw_open_file(draft, O_WRONLY | O_CREAT | O_EXCL);
    bool ok = fd >= 0 && fw_write_all(fd, data, size) && fw_sync_file(fd);
    if (fd >= 0)
        _close(fd);
    ok = ok && fw_rename_file(draft, path);
    if (!ok) {
        fw_error_set(err, "cannot write %s: %s", path, strerror(errno));
        fw_remove_file(draft);
    }
    free(draft);
    return ok;
}

static void try_to_make(const char *path) {
    uv_fs_t request;
    settle(&request, uv_fs_mkdir(NULL, &request, path, 0700, NULL));
}

bool fw_make_directory(const char *path, fw_error *err) {
    char *partial = fw_copy_text(path);
    for (char *slash = partial; *slash && (slash = strpbrk(slash + 1, "/\\"));) {
        *slash = 0;
        try_to_make(partial);
        *slash = '\\';
    }
    free(partial);
    try_to_make(path);
    int cause = errno;
    uv_fs_t request;
    int status = uv_fs_stat(NULL, &request, path, NULL);
    bool is_directory = status == 0 && (request.statbuf.st_mode & S_IFMT) == S_IFDIR;
    uv_fs_req_cleanup(&request);
    return is_directory || fw_fail(err, "cannot make the directory %s: %s", path, strerror(cause));
}

/* NTFS journals its names, and has no way to sync them. */
void fw_sync_directory(const char *path) {
    (void)path;
}

bool fw_list_directory(int dir, const char *path, fw_name_visitor *visit, void *context) {
    (void)dir;
    uv_fs_t request;
    int count = uv_fs_scandir(NULL, &request, path, 0, NULL);
    for (uv_dirent_t entry; count > 0 && uv_fs_scandir_next(&request, &entry) == 0;)
        visit(context, entry.name);
    return settle(&request, count) >= 0;
}

int fw_open_scratch_file(const char *directory, fw_error *err) {
    char usual[4 * MAX_PATH] = ".";
    if (!directory) {
        uv_os_tmpdir(usual, &(size_t){sizeof usual});
        directory = usual;
    }
    char *path = fw_format("%s\\.framewake-%016" PRIx64, directory, fw_random_id());
    int fd = fw_open_file(path, O_RDWR | O_CREAT | O_EXCL | UV_FS_O_TEMPORARY);
    if (fd < 0)
        fw_error_set(err, "cannot make a temporary file in %s: %s", directory, strerror(errno));
    free(path);
    return fd;
}
