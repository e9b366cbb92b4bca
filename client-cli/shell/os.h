/* All that the commands need of the operating system beyond libuv. */
#pragma once
#include <uv.h>

#include "base/error.h"
#include "base/units.h"

/* Makes a closed pipe and a file size limit errors, which can be reported, and not signals. */
void fw_os_prepare(void);

typedef struct {
    unsigned columns; /* 0 if it is not a terminal. */
    unsigned rows;    /* 0 if it does not say, or takes no escape sequences. */
    bool is_ours;     /* We are not a background job. */
} fw_terminal;

fw_terminal fw_os_terminal(int fd);

/* From now on Ctrl-C, SIGTERM and SIGHUP are counted and do not end us. `wake`, which may be NULL,
 * is sent at each; it stays in use until the next call. */
void fw_os_catch_interrupts(uv_async_t *wake);
unsigned fw_os_interrupts(void);

/* Returns twice; call it before any thread or loop exists. In the foreground it sets `*status`,
 * once the background has released it (0) or has exited, and gives false. */
bool fw_os_go_to_background(int *status);
/* Lets the foreground return, and lets go of its terminal. */
void fw_os_release_foreground(void);

/* 2026-01-31T12:00:00Z as 2026-01-31 13:00:00 in this time zone; empty if it is no such date. */
fw_shown fw_os_local_date(const char *utc);
/* 20260131-130000 */
fw_shown fw_os_local_stamp(void);

/* Files by name in an open directory. On failure the cause is in errno. */
typedef enum { FW_NO_FILE, FW_REGULAR_FILE, FW_OTHER_FILE } fw_file_kind;

/* Under sudo it does not follow a user's link to a directory that is not that user's. */
int fw_os_open_directory(const char *path, fw_error *err);
/* A link is FW_OTHER_FILE. */
fw_file_kind fw_os_file_kind(int directory, const char *name);
/* A file that did not exist, for reading and writing. Under sudo it belongs to the caller. */
int fw_os_create(int directory, const char *name);
bool fw_os_rename(int directory, const char *from, const char *to, bool replace);
void fw_os_remove(int directory, const char *name);
bool fw_os_sync(int fd);
void fw_os_close(int fd);
bool fw_os_exists(const char *path);
