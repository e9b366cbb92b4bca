/* Spreads the spans of one track over lanes, for formats in which a track's spans must nest. Spans
 * come in order of start, a parent before its children. A zeroed fw_lanes is empty and ready. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* Those that are searched for room. Past that many, a span gets a lane that is never used again. */
enum { FW_MAX_SHARED_LANES = 4096 };

/* The ends of its open spans, outermost first. */
typedef FW_ARRAY(int64_t) fw_lane;

typedef struct {
    FW_ARRAY(fw_lane) shared;
    uint32_t count; /* Lanes are numbered from 0, in order of first use. */
} fw_lanes;

/* The first lane in which the span lies inside all that are open. A span that ends where this one
 * starts is no longer open. */
uint32_t fw_lanes_place(fw_lanes *lanes, int64_t start_ns, int64_t end_ns);
void fw_lanes_free(fw_lanes *lanes);
