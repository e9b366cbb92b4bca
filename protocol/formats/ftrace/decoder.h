/* Turns ftrace events, given in time order, into threads, switches, wake-ups, zones, counters, GPU
 * jobs and vblanks in a sink. */
#pragma once
#include "formats/ftrace/event.h"
#include "model/threads.h"

/* For a file, `threads` is enough. */
typedef struct {
    fw_thread_table *threads;
    /* When all CPUs began to trace: a thread first seen leaving one has run since then. */
    int64_t start_ns;
    /* Whether a process that a traced one starts is recorded too, or is a bystander. */
    bool record_children;
    /* Gives the process id, in `threads`, of a task that was not seen being created. Without it,
     * processes are those that the events name. */
    uint32_t (*process_of)(void *context, const fw_ftrace_task *task, int64_t time_ns);
    void *context;
    bool is_monotonic;   /* The trace's clock is CLOCK_MONOTONIC. */
    bool is_of_one_game; /* Bystanders' markers and waits are left out. */
} fw_ftrace_decoder_options;

typedef struct fw_ftrace_decoder fw_ftrace_decoder;

fw_ftrace_decoder *fw_ftrace_decoder_new(const fw_ftrace_decoder_options *options);
void fw_ftrace_decoder_free(fw_ftrace_decoder *decoder);
/* A trace of one game lacks the deaths of other programs' threads. Ends those for which
 * `process_of` gives 0. */
void fw_ftrace_end_bystanders(fw_ftrace_decoder *decoder, uint32_t (*process_of)(uint32_t tid),
                              int64_t time_ns);

/* A name or a tgid from a file's tables, for when the task appears. */
void fw_ftrace_expect(fw_ftrace_decoder *decoder, const fw_ftrace_task *task);
void fw_ftrace_decode(fw_ftrace_decoder *decoder, const fw_ftrace_event *event);

typedef struct {
    uint32_t cpu;
    uint64_t count;     /* 0 if it is not known. */
    const char *reason; /* NULL if the kernel's buffer was full. */
    /* The buffer had none of these, so what is known of them still holds. */
    bool spares_switches, spares_markers;
} fw_ftrace_loss;

/* Events were lost between that CPU's last one and `time_ns`. */
void fw_ftrace_lost(fw_ftrace_decoder *decoder, const fw_ftrace_loss *loss, int64_t time_ns);
/* Writes what is still open as unfinished. Returns whether there were any frames. */
bool fw_ftrace_finish(fw_ftrace_decoder *decoder, int64_t time_ns);
