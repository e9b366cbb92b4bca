/* The sessions' files, opened for reading. A few stay open between requests, so that a query does
 * not load a file's index and tables again. Any thread may call. */
#pragma once
#include "sessions/shared_writer.h"
#include "store/capture.h"

typedef struct fw_captures fw_captures;

enum { FW_MAX_IDLE_CAPTURES = 6, FW_IDLE_CAPTURE_SECONDS = 30 };

/* `directory` must outlive the result. */
fw_captures *fw_captures_new(const char *directory);
/* Once all that were taken are back. */
void fw_captures_free(fw_captures *captures);

/* The file as it is now, and the caller's alone until it is given back. It may have to be read, so
 * do not call this on the loop. NULL on failure, with `err` set; errno is then 0 if the file
 * could be opened, and the fault is in what it holds. */
fw_capture *fw_captures_take(fw_captures *captures, uint64_t session, fw_error *err);
/* Accepts NULL. Fails if the capture was in storage that failed meanwhile: what was made of it is
 * then not to be trusted. */
bool fw_captures_give_back(fw_captures *captures, fw_capture *capture, fw_error *err);
/* The same, for an HTTP job that ends with `status`. Gives that, or 500 on failure. */
int fw_captures_end_job(fw_captures *captures, fw_capture *capture, int status, fw_error *err);

/* Where to find a session that has no file here. Set it before the first is taken. */
typedef fw_far_file *fw_far_opener(void *context, uint64_t session, fw_error *err);
void fw_captures_set_far(fw_captures *captures, fw_far_opener *opener, void *context);

/* Borrows `writer` until it is set to NULL. */
void fw_captures_set_writer(fw_captures *captures, uint64_t session, fw_shared_writer *writer);

/* Once at most: the session is this capture's file, wherever that lies. Takes over `capture`. */
void fw_captures_borrow(fw_captures *captures, uint64_t session, fw_capture *capture);
void fw_captures_forget(fw_captures *captures, uint64_t session);
/* Once a second: closes those that nobody has wanted for a while. */
void fw_captures_tick(fw_captures *captures);
