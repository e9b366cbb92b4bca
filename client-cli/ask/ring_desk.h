/* How `dump` reaches a flight recorder on this machine. The recorder holds a locked file beside its
 * output, and whoever may write that file may leave a request in it. The answer is a capture in
 * the same directory, which the asker removes. */
#pragma once
#include "shell/draft.h"

typedef struct {
    uint64_t id;
    int64_t last_ns;
} fw_ring_request;

typedef struct {
    fw_directory place; /* Borrowed. */
    char *name;         /* NULL until it is open. */
    int fd;
} fw_ring_desk;

/* For the recorder, whose `output` has its path. Close it whatever the result. */
bool fw_ring_desk_open(fw_ring_desk *desk, const fw_draft *output, fw_error *err);
void fw_ring_desk_close(fw_ring_desk *desk);
/* False if nothing waits for an answer. */
bool fw_ring_desk_read(const fw_ring_desk *desk, fw_ring_request *request);
/* Whether the asker has given up. */
bool fw_ring_desk_is_deserted(const fw_ring_desk *desk);
/* The answer is in place, or never will be. */
void fw_ring_desk_settle(const fw_ring_desk *desk, uint64_t id);
/* Where the answer goes. The caller frees it. */
char *fw_ring_answer_path(const char *output, uint64_t id);

/* Whether a flight recorder is running with this output. */
bool fw_ring_is_running(const char *output);
/* Returns the answer's path, for the caller to remove and free. NULL on failure, with `err` set. */
char *fw_ring_ask(const char *output, int64_t last_ns, fw_error *err);
