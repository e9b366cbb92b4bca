/* perf events on whole processes or on the machine, read in order of time from a ring for each CPU.
 * They change nothing in a process, and vanish if we are killed. Causes of failure are in errno. */
#pragma once
#include <linux/perf_event.h>

#include "base/reader.h"

/* One event, with times on the host's clock. -1 on failure. */
int fw_perf_open_event(struct perf_event_attr event, int tid, int cpu);
/* Whether we may have this event, at least on ourselves. */
bool fw_perf_allows(struct perf_event_attr event);

typedef struct {
    uint32_t type, misc; /* PERF_RECORD_*, PERF_RECORD_MISC_* */
    uint32_t cpu;
    uint32_t pid, tid; /* Of the thread that was running; 0 for idle, or one that we cannot see. */
    int64_t time_ns;
    fw_reader body; /* The fields other than those above. */
} fw_perf_record;

/* Of an event whose `sample_type` begins with TID and TIME. False if it is malformed. */
bool fw_perf_parse(const uint8_t *bytes, size_t size, fw_perf_record *record);

typedef struct {
    void (*take)(void *context, fw_perf_record *record);
    /* `count` is 0 if the kernel has not said. */
    void (*lost)(void *context, uint32_t cpu, int64_t begin_ns, int64_t end_ns, uint64_t count);
    void *context;
} fw_perf_reader;

typedef struct fw_perf fw_perf;

/* Rings have up to `ring_bytes`, and together at most 1 / `share` of the memory that we may lock.
 * NULL on failure. */
fw_perf *fw_perf_new(size_t ring_bytes, unsigned share, fw_perf_reader reader);
void fw_perf_free(fw_perf *perf);

/* Every thread of the process, and the threads and processes that they start from now on; with
 * pid 0, the machine. Samples get TID and TIME besides their `sample_type`. */
bool fw_perf_follow(fw_perf *perf, struct perf_event_attr event, uint32_t pid);
/* Ends the events. What they have written can still be read. */
void fw_perf_stop(fw_perf *perf);
/* Returns whether a ring is filling so fast that the next read should come soon. */
bool fw_perf_read(fw_perf *perf);
