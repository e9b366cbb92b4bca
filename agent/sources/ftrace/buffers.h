/* The per-CPU buffers of a tracefs instance, read as events. */
#pragma once
#include "base/heap.h"
#include "formats/ftrace/binary.h"
#include "formats/ftrace/catalog.h"
#include "formats/ftrace/decoder.h"
#include "sources/ftrace/instance.h"

typedef struct fw_trace_buffers fw_trace_buffers;

typedef struct {
    fw_trace_buffers *buffers;
    uint32_t number;
    int fd;
    fw_ftrace_page *page;
    fw_ftrace_event next;
    bool queued;
    bool has_loss; /* Before `next`. */
    uint64_t lost, overruns;
} fw_trace_cpu;

struct fw_trace_buffers {
    fw_tracefs_instance instance;
    fw_ftrace_scope scope;
    fw_ftrace_formats *formats;
    FW_ARRAY(fw_trace_cpu) cpus;
    fw_buffer scratch;
};

/* With those events of this scope that the kernel has, and tracing off. Close it even if this
 * fails; the cause is then in errno too. */
bool fw_trace_buffers_open(fw_trace_buffers *buffers, fw_ftrace_scope scope, fw_error *err);
void fw_trace_buffers_close(fw_trace_buffers *buffers);

/* Puts each CPU that has an event, and is not there yet, in `by_time`. */
void fw_trace_buffers_queue(fw_trace_buffers *buffers, fw_ftrace_decoder *decoder,
                            fw_heap *by_time);
/* Decodes the event of a CPU that was taken from `by_time`, and queues its next. */
void fw_trace_cpu_advance(fw_trace_cpu *cpu, fw_ftrace_decoder *decoder, fw_heap *by_time);
