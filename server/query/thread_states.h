/* How long each thread spent in each state over a query's range, and who made it wait. */
#pragma once
#include "query/schedule.h"

typedef struct fw_thread_tally fw_thread_tally;

/* Zeroed, it knows nothing. */
typedef struct {
    fw_schedule_detail detail;
    fw_thread_tally **threads; /* By number; NULL for one that had no state. */
    size_t count;
} fw_thread_states;

void fw_thread_states_load(fw_thread_states *states, fw_query_context *context);
void fw_thread_states_free(fw_thread_states *states);

/* In the order in which they are written. */
#define FW_THREAD_STATE_COLUMNS                                                                    \
    "running_ns", "waiting_ns", "sleeping_ns", "io_ns", "stopped_ns", "unknown_ns",                \
        "preempted_ns", "longest_wait_ns", "wakeups", "preemptions", "woken_by", "preempted_by"

/* Adds the figures to the thread's row. Those that the capture cannot tell are null. */
void fw_thread_states_write(const fw_thread_states *states, const fw_thread_row *thread,
                            fw_rows *rows);
