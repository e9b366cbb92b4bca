/* Whole reads and writes. Functions without an `err` leave the cause in errno. */
#pragma once
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

bool fw_write_all(int fd, const void *data, size_t size);
bool fw_write_at(int fd, const void *data, size_t size, uint64_t offset);
/* Returns the bytes read, fewer than `size` only at the end of the file; -1 on error. */
ssize_t fw_read_at(int fd, void *data, size_t size, uint64_t offset);

/* Replaces `out` with the file's first `limit` bytes. `dir` is a descriptor or AT_FDCWD. */
bool fw_read_file(int dir, const char *path, size_t limit, fw_buffer *out);
/* Mode 0600, synced, and all or nothing: no reader sees half of it. */
bool fw_write_private_file(const char *path, const void *data, size_t size, fw_error *err);

/* A file with no name, gone once it is closed. NULL is the system's directory for temporary files.
 * -1 on failure, with `err` set. */
int fw_open_scratch_file(const char *directory, fw_error *err);

/* With any missing parents, mode 0700. */
bool fw_make_directory(const char *path, fw_error *err);
/* Makes the names in a directory survive a power cut. */
void fw_sync_directory(const char *path);

/* Calls `visit` for each name but `.` and `..`. `dir` is a descriptor or AT_FDCWD. */
typedef void fw_name_visitor(void *context, const char *name);
bool fw_list_directory(int dir, const char *path, fw_name_visitor *visit, void *context);
