/* Paths are UTF-8. Private means that only this user and the system may touch it. */
#include "base/file.h"

#include <errno.h>
#include <inttypes.h>
#include <io.h>
#include <string.h>

#include "base/file_windows.h"
#include "base/system.h"
#include "base/text.h"

#include <sddl.h> /* After windows.h. */

enum { PIECE_BYTES = 1 << 30 };

static void set_errno(int uv_error) {
    static const int causes[][2] = {
        {UV_ENOENT, ENOENT}, {UV_EEXIST, EEXIST},   {UV_EACCES, EACCES},
        {UV_EPERM, EACCES},  {UV_ENOSPC, ENOSPC},   {UV_EISDIR, EISDIR},
        {UV_EBUSY, EBUSY},   {UV_ENOTDIR, ENOTDIR}, {UV_ENAMETOOLONG, ENAMETOOLONG},
        {UV_EPIPE, EPIPE},   {UV_EMFILE, EMFILE},   {UV_EINVAL, EINVAL},
        {UV_EROFS, EROFS},   {UV_EBADF, EBADF},     {UV_EOF, EPIPE}};
    errno = EIO;
    for (size_t i = 0; i < FW_COUNT(causes); i++)
        if (causes[i][0] == uv_error)
            errno = causes[i][1];
}

/* Releases a request that has run, and leaves the cause of a failure in errno. */
static int settle(uv_fs_t *request, int result) {
    uv_fs_req_cleanup(request);
    if (result >= 0)
        return result;
    set_errno(result);
    return -1;
}

bool fw_windows_ok(bool ok) {
    if (!ok)
        set_errno(uv_translate_sys_error((int)GetLastError()));
    return ok;
}

wchar_t *fw_to_utf16(const char *text) {
    size_t room = strlen(text) + 1;
    wchar_t *wide = fw_alloc(room * sizeof *wide);
    MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, (int)room);
    return wide;
}

const char *fw_file_name(const char *path) {
    return fw_base_name(*path && path[1] == ':' ? path + 2 : path);
}

/* For LocalFree(). It takes nothing from the directory above, and is handed down. */
static bool make_private_access(SECURITY_ATTRIBUTES *access) {
    union {
        TOKEN_USER token;
        char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
    } self;
    char *user = NULL;
    *access = (SECURITY_ATTRIBUTES){sizeof *access};
    if (!fw_windows_ok(GetTokenInformation(GetCurrentProcessToken(), TokenUser, &self, sizeof self,
                                           &(DWORD){0}) &&
                       ConvertSidToStringSidA(self.token.User.Sid, &user)))
        return false;
    char *rules = fw_format("D:P(A;OICI;FA;;;%s)(A;OICI;FA;;;SY)", user);
    bool ok = fw_windows_ok(ConvertStringSecurityDescriptorToSecurityDescriptorA(
        rules, SDDL_REVISION_1, &access->lpSecurityDescriptor, NULL));
    free(rules);
    LocalFree(user);
    return ok;
}

static bool is_directory(const wchar_t *path) {
    DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & FILE_ATTRIBUTE_DIRECTORY;
}

static DWORD disposition_of(int flags) {
    if (!(flags & O_CREAT))
        return flags & O_TRUNC ? TRUNCATE_EXISTING : OPEN_EXISTING;
    return flags & O_EXCL ? CREATE_NEW : flags & O_TRUNC ? CREATE_ALWAYS : OPEN_ALWAYS;
}

static int open_with(const char *path, int flags, SECURITY_ATTRIBUTES *access) {
    wchar_t *wide = fw_to_utf16(path);
    HANDLE file = CreateFileW(
        wide,
        (flags & O_WRONLY ? 0 : GENERIC_READ) | (flags & (O_WRONLY | O_RDWR) ? GENERIC_WRITE : 0),
        FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, access, disposition_of(flags),
        flags & O_TEMPORARY ? FILE_FLAG_DELETE_ON_CLOSE : FILE_ATTRIBUTE_NORMAL, NULL);
    int fd = -1;
    if (!fw_windows_ok(file != INVALID_HANDLE_VALUE))
        errno = is_directory(wide) ? EISDIR : errno;
    else if ((fd = _open_osfhandle((intptr_t)file, O_NOINHERIT)) < 0)
        CloseHandle(file);
    free(wide);
    return fd;
}

int fw_open_ordinary_file(const char *path, int flags) {
    return open_with(path, flags, NULL);
}

int fw_open_file(const char *path, int flags) {
    SECURITY_ATTRIBUTES access = {sizeof access};
    int fd =
        !(flags & O_CREAT) || make_private_access(&access) ? open_with(path, flags, &access) : -1;
    LocalFree(access.lpSecurityDescriptor);
    return fd;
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

bool fw_file_exists(const char *path) {
    uv_fs_t request;
    return settle(&request, uv_fs_access(NULL, &request, path, F_OK, NULL)) == 0;
}

bool fw_terminal_size(int fd, unsigned *columns, unsigned *rows) {
    HANDLE console = uv_get_osfhandle(fd);
    CONSOLE_SCREEN_BUFFER_INFO screen;
    DWORD mode;
    if (!GetConsoleMode(console, &mode) || !(mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING) ||
        !GetConsoleScreenBufferInfo(console, &screen))
        return false;
    *columns = (unsigned)(screen.srWindow.Right - screen.srWindow.Left + 1);
    *rows = (unsigned)(screen.srWindow.Bottom - screen.srWindow.Top + 1);
    return true;
}

/* A negative offset is the descriptor's own position. */
static ssize_t transfer(int fd, const void *data, size_t size, int64_t offset, bool writes) {
    size_t done = 0;
    for (int count = 1; count && done < size; done += (size_t)count) {
        uv_fs_t request;
        uv_buf_t piece =
            uv_buf_init((char *)data + done, (unsigned)FW_MIN(size - done, PIECE_BYTES));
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

bool fw_make_directory(const char *path, fw_error *err) {
    SECURITY_ATTRIBUTES access;
    wchar_t *wide = fw_to_utf16(path);
    bool ok = make_private_access(&access);
    for (wchar_t *slash = wide; ok && *slash && (slash = wcspbrk(slash + 1, L"/\\"));) {
        *slash = 0;
        CreateDirectoryW(wide, &access); /* A failure that matters shows below. */
        *slash = '\\';
    }
    ok = ok && (fw_windows_ok(CreateDirectoryW(wide, &access)) || is_directory(wide));
    if (!ok)
        fw_error_set(err, "cannot make the directory %s: %s", path, strerror(errno));
    LocalFree(access.lpSecurityDescriptor);
    free(wide);
    return ok;
}

/* Only a file can be locked. */
int fw_lock_directory(const char *path) {
    char *name = fw_format("%s\\lock", path);
    int fd = fw_open_file(name, O_RDWR | O_CREAT);
    free(name);
    if (fd < 0 || fw_lock_file(fd))
        return fd;
    _close(fd);
    errno = EWOULDBLOCK;
    return -1;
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
    int fd = fw_open_file(path, O_RDWR | O_CREAT | O_EXCL | O_TEMPORARY);
    if (fd < 0)
        fw_error_set(err, "cannot make a temporary file in %s: %s", directory, strerror(errno));
    free(path);
    return fd;
}
