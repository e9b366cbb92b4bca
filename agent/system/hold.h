/* A hold on one process, which tells of its exit and is never mistaken for a later one's. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

#ifdef _WIN32
typedef void *fw_hold; /* A handle. */
#define FW_NO_HOLD NULL
#else
typedef int fw_hold; /* A pidfd. */
#define FW_NO_HOLD (-1)
#endif

/* FW_NO_HOLD on failure, with `err` set. */
fw_hold fw_hold_open(uint32_t pid, fw_error *err);
void fw_hold_close(fw_hold hold);
/* Waits until that time of the host's at most. One in the past only asks. */
bool fw_hold_exits_by(fw_hold hold, int64_t deadline_ns);
