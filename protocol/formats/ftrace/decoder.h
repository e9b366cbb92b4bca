/* Turns ftrace events, given in time order, into threads, switches and wake-ups in a sink. */
#pragma once
#include "formats/ftrace/event.h"
#include "model/threads.h"

typedef struct {
    fw_thread_table *threads;
    /* When tracing began: a thread first seen leaving a CPU has run since then. */
    int64_t start_ns;
    /* Whether a process that a traced one starts is recorded too, or is a bystander. */
    bool record_children;
    /* Gives the process id, in `threads`, of a task that was not seen being created. */
    uint32_t (*process_of)(void *context, const fw_ftrace_task *task, int64_t time_ns);
    void *context;
} fw_ftrace_decoder_options;

typedef struct fw_ftrace_decoder fw_ftrace_decoder;

fw_ftrace_decoder *fw_ftrace_decoder_new(const fw_ftrace_decoder_options *options);
void fw_ftrace_decoder_free(fw_ftrace_decoder *decoder);

void fw_ftrace_decode(fw_ftrace_decoder *decoder, const fw_ftrace_event *event);
/* `count` events were lost on the CPU of this number, between its last event and `time_ns`. */
void fw_ftrace_lost(fw_ftrace_decoder *decoder, uint32_t number, int64_t time_ns, uint64_t count);
