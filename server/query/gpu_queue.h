/* The load and latencies of one GPU queue, from its spans in order of start. */
#pragma once
#include "query/context.h"
#include "query/item.h"

/* From where to read, so as to meet the jobs that are under way at `start_ns`. */
int64_t fw_gpu_reading_start(const fw_query_context *context, int64_t start_ns);

typedef struct fw_gpu_queue fw_gpu_queue;

fw_gpu_queue *fw_gpu_queue_new(const fw_query_context *context, const fw_track_row *track);
void fw_gpu_queue_free(fw_gpu_queue *queue);
/* Spans that start before the range count too, if they reach into it. */
void fw_gpu_queue_add(fw_gpu_queue *queue, const fw_item *span);

#define FW_GPU_TIME_COLUMNS(name) name "_p50_ns", name "_p99_ns", name "_max_ns"
/* In the order in which they are written. */
#define FW_GPU_QUEUE_COLUMNS                                                                       \
    "pid", "process", "jobs", "unfinished", "busy_ns", "load", FW_GPU_TIME_COLUMNS("run"),         \
        FW_GPU_TIME_COLUMNS("wait"), FW_GPU_TIME_COLUMNS("driver_wait"),                           \
        FW_GPU_TIME_COLUMNS("ring_wait"), FW_GPU_TIME_COLUMNS("latency")

/* Its row, with its processes and passes inside it, or in CSV after it. Call it once, at the end.
 */
void fw_gpu_queue_write(fw_gpu_queue *queue, int64_t window_ns, fw_rows *rows);
