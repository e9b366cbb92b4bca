/* All that the commands need of the operating system beyond libuv. */
#pragma once
#include <uv.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/units.h"

/* Makes a closed pipe and a file size limit errors, which can be reported, and not signals. Sets a
 * Windows console up for UTF-8 and colour, until we exit. */
void fw_os_prepare(void);

typedef struct {
    unsigned columns; /* 0 if it is not a terminal. */
    unsigned rows;    /* 0 if it does not say, or takes no escape sequences. */
    bool is_ours;     /* We are not a background job. */
} fw_terminal;

fw_terminal fw_os_terminal(int fd);

/* From now on Ctrl-C, SIGTERM and a closed terminal are counted and do not end us. `wake`, which
 * may be NULL, is sent at each; it stays in use until the next call. */
void fw_os_catch_interrupts(uv_async_t *wake);
unsigned fw_os_interrupts(void);
/* From now on SIGUSR1, which Windows lacks, is noted and does not end us. It also sends the `wake`
 * of fw_os_catch_interrupts(). */
void fw_os_catch_save_signal(void);
/* Whether one has come since the last call. */
bool fw_os_take_save_signal(void);

/* Returns twice (on Windows, in a second run of the command); call it before any thread or loop
 * exists. In the foreground it sets `*status`, once the background has released it (0) or has
 * exited, and gives false. */
bool fw_os_go_to_background(int *status);
/* Lets the foreground return, and lets go of its terminal. */
void fw_os_release_foreground(void);

/* Two words, the second maybe NULL, that open the link after them in the user's browser. NULL if
 * that would run as root for them. */
const char *const *fw_os_link_opener(void);

/* Appends a word so that this system's shells read it back as it is. */
void fw_put_shell_word(fw_buffer *out, const char *word);

/* Files by name in an open directory. On failure the cause is in errno. */
typedef enum { FW_NO_FILE, FW_REGULAR_FILE, FW_OTHER_FILE } fw_file_kind;

typedef struct {
    int fd;           /* For fw_os_close(). Windows has none. */
    const char *path; /* Borrowed. It ends as a name can follow it. */
} fw_directory;

/* Under sudo it does not follow a user's link to a directory that is not that user's. */
bool fw_os_open_directory(const char *path, fw_directory *directory, fw_error *err);
/* A link is FW_OTHER_FILE. */
fw_file_kind fw_os_file_kind(fw_directory directory, const char *name);
/* A file that did not exist, for reading and writing. Under sudo it belongs to the caller. */
int fw_os_create(fw_directory directory, const char *name);
bool fw_os_rename(fw_directory directory, const char *from, const char *to, bool replace);
void fw_os_remove(fw_directory directory, const char *name);
void fw_os_sync_directory(fw_directory directory);
void fw_os_close(int fd);
