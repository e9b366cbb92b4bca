/* Adds up the allocations and frees that follow each other in one zone, so that a burst of them
 * takes few events. A zeroed run is empty and ready. */
#pragma once
#include "model/sink.h"

typedef struct {
    uint32_t pool;
    bool frees;
    uint64_t bytes, calls;
    int64_t time_ns; /* Of the last call. */
} fw_allocation_sum;

typedef struct {
    uint32_t track, thread;
    int64_t begin_ns;
    size_t count;
    fw_allocation_sum sums[8];
} fw_allocation_run;

/* Must come before anything that changes the thread's innermost zone, its track or its frame. */
void fw_allocations_flush(fw_allocation_run *run, fw_sink *sink);
void fw_allocations_add(fw_allocation_run *run, fw_sink *sink, uint32_t track, uint32_t thread,
                        const fw_allocation_sum *call);
