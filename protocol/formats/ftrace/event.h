/* An ftrace event, whatever it was read from. In ftrace's own terms a "pid" is a tid. */
#pragma once
#include "model/events.h"

enum { FW_COMM_BYTES = 17, FW_FTRACE_MAX_CPUS = 8192 };

typedef enum {
    FW_FTRACE_SWITCH,
    FW_FTRACE_WAKING,
    FW_FTRACE_NEW_TASK,
    FW_FTRACE_RENAME,
} fw_ftrace_kind;

typedef struct {
    uint32_t tid;
    char comm[FW_COMM_BYTES]; /* Empty if the event does not say. */
} fw_ftrace_task;

typedef struct {
    fw_ftrace_kind kind;
    int64_t time_ns;
    uint32_t cpu;
    bool in_interrupt;
    fw_ftrace_task current; /* Who was running: the one that leaves, wakes, or creates. */
    fw_ftrace_task subject; /* Who comes, is woken, is created, or is renamed. */
    fw_thread_state state;  /* SWITCH */
    bool is_thread;         /* NEW_TASK: of the same process as its creator. */
} fw_ftrace_event;
