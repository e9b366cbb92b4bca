/* What is known of a capture without reading any of its events. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t recording;
    char agent[256], process[256];
    bool complete; /* Every stream in it has reached its end. */
    int64_t started_unix_ns, duration_ns;
    uint64_t frames; /* Of the default set. */
    uint64_t zones, lost_events;
    uint64_t bytes;
} fw_overview;
