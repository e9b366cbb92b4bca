/* What threads were doing over a stretch of time: running, waiting for a CPU, or asleep, and who
 * was the cause. The work follows the length of the stretch, not its place in the capture. */
#pragma once
#include "query/context.h"

typedef enum {
    FW_RUN_UNKNOWN, /* Before the thread's first event, and from a gap to its next one. */
    FW_RUN_RUNNING,
    FW_RUN_WAITING, /* For a CPU. */
    FW_RUN_SLEEPING,
    FW_RUN_IO,
    FW_RUN_STOPPED,
    FW_RUN_STATES
} fw_run_state;

typedef enum {
    FW_CAUSE_NONE,      /* A sleep with this cause includes any wait for a CPU that followed. */
    FW_CAUSE_WAKEUP,    /* By `thread`. */
    FW_CAUSE_INTERRUPT, /* A wake-up for which no thread is to blame. */
    FW_CAUSE_PREEMPTION /* `thread` took its CPU. */
} fw_cause_kind;

typedef struct {
    fw_cause_kind kind;
    int64_t time_ns;
    const fw_thread_row *thread; /* NULL if it is not known. */
} fw_cause;

typedef struct {
    const fw_thread_row *thread;
    fw_run_state state;
    int64_t begin_ns, end_ns; /* Cut to the range. May be equal. */
    bool began_earlier;       /* Than the range. */
    const fw_track_row *cpu;  /* Where it ran, or the one that it waited for; else NULL. */
    fw_cause cause;           /* What began a wait, or ended a sleep or an unknown state. */
} fw_run_interval;

typedef struct {
    int64_t from_ns, to_ns; /* INT64_MIN and INT64_MAX leave it open. */
    /* By number; NULL for all. Bystanders are left out, because most of what they do is unseen. */
    const bool *threads;
    /* A thread's intervals come in order, and cover its life without overlap. The end of one is
     * sought for 100 ms past the range: after that it lacks what only its end can tell. */
    void (*take)(void *context, const fw_run_interval *interval);
    void *context;
} fw_schedule_request;

void fw_schedule_read(fw_query_context *context, const fw_schedule_request *request);

/* How much a capture can tell. Without privilege, Linux gives only switches. */
typedef struct {
    bool switches, wakeups;
    bool io; /* Without it, a wait on I/O is a sleep. */
} fw_schedule_detail;

fw_schedule_detail fw_schedule_detail_of(const fw_capture *capture);
