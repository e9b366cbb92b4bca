/* Removes captures without stalling the loop, as freeing a large file's blocks can take seconds.
 * Such a file becomes a part file at once, and a worker removes that; after a crash, the next start
 * does. Loop thread only. */
#pragma once
#include <uv.h>

#include "base/error.h"
#include "base/memory.h"

/* Set the first two, and zero the rest. Free `waiting.items` once it is not busy. */
typedef struct {
    const char *directory;
    uv_async_t *changed; /* Sent when a file has gone. */
    FW_ARRAY(char *) waiting;
    char *current; /* The worker's. One at a time, so that recordings keep the other workers. */
    uv_work_t work;
    uint64_t renamed;
} fw_trash;

/* Takes the capture from its place; one that is not there is no failure. Close it wherever the loop
 * has it open, as the last close would do the slow work, and then empty the trash. */
bool fw_trash_put(fw_trash *trash, uint64_t id, fw_error *err);
void fw_trash_empty(fw_trash *trash);
/* On the loop after all, for a full disk. */
void fw_trash_empty_now(fw_trash *trash);
bool fw_trash_is_busy(const fw_trash *trash);
