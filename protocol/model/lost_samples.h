/* A gap in stack samples alone. It is of no one track, yet frames, zones and the states of threads
 * are whole through it. */
#pragma once
#include <string.h>

#include "model/events.h"

/* Stored in captures: never reword. */
#define FW_LOST_SAMPLES_REASON "the buffer of stack samples was full"

static inline bool fw_gap_is_of_samples(const fw_gap *gap) {
    return !strcmp(gap->reason, FW_LOST_SAMPLES_REASON);
}
