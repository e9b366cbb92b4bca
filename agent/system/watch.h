/* A hold on one process, which tells of its exit and is never mistaken for a later one's. */
#pragma once
#include <stdint.h>

#include "base/error.h"

typedef intptr_t fw_watch; /* A pidfd, or a handle. */
#define FW_NO_WATCH ((fw_watch)-1)

/* FW_NO_WATCH on failure, with `err` set. */
fw_watch fw_watch_open(uint32_t pid, fw_error *err);
void fw_watch_close(fw_watch watch);
/* Waits until that time of the host's at most. One in the past only asks. */
bool fw_watch_exits_by(fw_watch watch, int64_t deadline_ns);
