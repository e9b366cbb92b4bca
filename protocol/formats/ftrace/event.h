/* An ftrace event, whatever it was read from. In ftrace's own terms a "pid" is a tid. */
#pragma once
#include "model/events.h"

enum { FW_COMM_BYTES = 17, FW_FTRACE_NAME_BYTES = 48, FW_FTRACE_MAX_CPUS = 8192 };

typedef enum {
    FW_FTRACE_SWITCH,
    FW_FTRACE_WAKING,
    FW_FTRACE_NEW_TASK,
    FW_FTRACE_RENAME,
    FW_FTRACE_WAKEUP, /* Follows each WAKING, if that is traced, and may run on another CPU. */
    FW_FTRACE_FIRST_WAKEUP, /* Of a new task, which has no WAKING. */
    FW_FTRACE_MARKER,
    FW_FTRACE_COUNTER,
    FW_FTRACE_VBLANK,
    FW_FTRACE_GPU,
    FW_FTRACE_WAIT_BEGIN, /* For a fence. */
    FW_FTRACE_WAIT_END,
    FW_FTRACE_OTHER,
} fw_ftrace_kind;

typedef struct {
    uint32_t tid;
    char comm[FW_COMM_BYTES]; /* Empty if the event does not say. */
    uint32_t tgid;            /* 0 if the event does not say. */
} fw_ftrace_task;

typedef enum {
    FW_GPU_AMDGPU = 1,
    FW_GPU_SCHEDULER,
    FW_GPU_I915,
    FW_GPU_MSM,
    FW_GPU_FENCE,
} fw_ftrace_gpu_family;

typedef enum {
    FW_GPU_SUBMIT,
    FW_GPU_ADD, /* Stands for a SUBMIT that did not come, and for a RUN that may not. */
    FW_GPU_RUN,
    FW_GPU_PAUSE, /* It left the hardware before it was done. */
    FW_GPU_DONE,
    FW_GPU_NOTIFY, /* i915: the job whose `global_seqno` this is has ended. */
} fw_ftrace_gpu_step;

typedef struct {
    fw_ftrace_gpu_family family;
    fw_ftrace_gpu_step step;
    /* The job: its fence's context and number; or only `seqno`, a pointer or an id. */
    uint64_t context, seqno;
    bool has_context;
    uint32_t global_seqno;
    uint64_t elapsed_ns; /* As the GPU measured it; 0 if it did not. */
    char queue[FW_FTRACE_NAME_BYTES];
    char device[FW_FTRACE_NAME_BYTES]; /* Of a bare fence, its driver. */
} fw_ftrace_gpu;

typedef struct {
    const char *name;
    fw_value value;
} fw_ftrace_detail;

/* What it points to is borrowed from its reader, until that reads again. */
typedef struct {
    fw_ftrace_kind kind;
    int64_t time_ns;
    uint32_t cpu;
    bool in_interrupt;
    bool lacks_flags;       /* So `in_interrupt` is not known. */
    fw_ftrace_task current; /* Who was running: the one that leaves, wakes, or creates. */
    fw_ftrace_task subject; /* Who comes, is woken, is created, or is renamed. */
    fw_thread_state state;  /* SWITCH */
    bool is_thread;         /* NEW_TASK: of the same process as its creator. */
    /* SWITCH: the priority of who comes. MARKER: its text. COUNTER. OTHER: its text, if any. */
    fw_value value;
    union {
        char counter[FW_FTRACE_NAME_BYTES + 16];
        struct {
            uint32_t crtc, count;
            int64_t precise_ns; /* On CLOCK_MONOTONIC; 0 if the driver gave none. */
        } vblank;
        fw_ftrace_gpu gpu;
        struct {
            const char *name;
            const fw_ftrace_detail *details;
            size_t detail_count;
        } other;
    };
} fw_ftrace_event;
