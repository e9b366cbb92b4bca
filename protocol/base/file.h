/* Whole reads and writes. Functions without an `err` leave the cause in errno. */
#pragma once
#include <fcntl.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

#ifdef _WIN32
#define AT_FDCWD (-100) /* The only directory that the functions below take there. */
#define O_NONBLOCK 0    /* No open waits there. */
#endif

/* What follows the directory, in a path of this system. */
const char *fw_file_name(const char *path);

/* Takes O_RDONLY, O_WRONLY or O_RDWR, with any of O_CREAT, O_EXCL and O_TRUNC. The file is binary,
 * private if it is new, not inherited, and can be renamed or removed while it is open. */
int fw_open_file(const char *path, int flags);
/* A second descriptor, which is not inherited either. */
int fw_duplicate(int fd);
/* Makes its data survive a power cut. */
bool fw_sync_file(int fd);
bool fw_truncate_file(int fd, uint64_t size);
/* For as long as it is open; false at once if another has it. It keeps nobody from the data. */
bool fw_lock_file(int fd);
/* Replaces `to`. */
bool fw_rename_file(const char *from, const char *to);
bool fw_remove_file(const char *path);
/* When it is false, errno tells a missing file from one that cannot be reached. */
bool fw_file_exists(const char *path);
/* False if it is no terminal that takes escape sequences. A size that it does not say is 0. */
bool fw_terminal_size(int fd, unsigned *columns, unsigned *rows);

bool fw_write_all(int fd, const void *data, size_t size);
bool fw_write_at(int fd, const void *data, size_t size, uint64_t offset);
/* Returns the bytes read, fewer than `size` only at the end of the file; -1 on error. */
ssize_t fw_read_at(int fd, void *data, size_t size, uint64_t offset);

/* Replaces `out` with the file's first `limit` bytes. `dir` is a descriptor or AT_FDCWD. */
bool fw_read_file(int dir, const char *path, size_t limit, fw_buffer *out);
/* For this user only, synced, and all or nothing: no reader sees half of it. */
bool fw_write_private_file(const char *path, const void *data, size_t size, fw_error *err);

/* A file with no name, gone once it is closed. NULL is the system's directory for temporary files.
 * -1 on failure, with `err` set. */
int fw_open_scratch_file(const char *directory, fw_error *err);

/* With any missing parents, for this user only. */
bool fw_make_directory(const char *path, fw_error *err);
/* A descriptor that holds the lock until it is closed; -1, with EWOULDBLOCK if another has it. */
int fw_lock_directory(const char *path);
/* Makes the names in a directory survive a power cut. */
void fw_sync_directory(const char *path);

/* Calls `visit` for each name but `.` and `..`. `dir` is a descriptor or AT_FDCWD. */
typedef void fw_name_visitor(void *context, const char *name);
bool fw_list_directory(int dir, const char *path, fw_name_visitor *visit, void *context);
