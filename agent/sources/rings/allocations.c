#include "sources/rings/allocations.h"

#include "base/memory.h"

/* The most by which a call is moved, perhaps across the frame mark of another thread. */
enum { LONGEST_RUN_NS = 100000 };
#define MAX_SUM_BYTES (UINT64_C(1) << 48)

void fw_allocations_flush(fw_allocation_run *run, fw_sink *sink) {
    for (size_t i = 0; i < run->count; i++) {
        const fw_allocation_sum *sum = &run->sums[i];
        int64_t bytes = sum->frees ? -(int64_t)sum->bytes : (int64_t)sum->bytes;
        fw_sink_event(sink, run->track,
                      &(fw_event){FW_EVENT_ALLOCATION, sum->time_ns, sum->pool,
                                  sum->frees ? FW_FLAG_FREED : 0, run->thread, .link = sum->calls,
                                  .value = {FW_VALUE_INT, .integer = bytes}});
    }
    run->count = 0;
}

void fw_allocations_add(fw_allocation_run *run, fw_sink *sink, uint32_t track, uint32_t thread,
                        const fw_allocation_sum *call) {
    if (run->count == FW_COUNT(run->sums) || call->time_ns - run->begin_ns > LONGEST_RUN_NS)
        fw_allocations_flush(run, sink);
    if (!run->count) {
        run->track = track;
        run->thread = thread;
        run->begin_ns = call->time_ns;
    }
    fw_allocation_sum *sum = run->sums, *end = run->sums + run->count;
    while (sum < end && (sum->pool != call->pool || sum->frees != call->frees))
        sum++;
    if (sum == end)
        run->sums[run->count++] = (fw_allocation_sum){call->pool, call->frees};
    sum->bytes = FW_MIN(sum->bytes + FW_MIN(call->bytes, MAX_SUM_BYTES), MAX_SUM_BYTES);
    sum->calls += call->calls;
    sum->time_ns = call->time_ns;
}
