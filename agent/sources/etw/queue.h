/* Carries events from a logger's thread, which must never wait, to the recorder's. */
#pragma once
#include <uv.h>

#include "base/buffer.h"
#include "formats/etw/record.h"

enum { FW_ETW_QUEUE_BYTES = 32 << 20 };

/* Some records, and after them those that found no room. */
typedef struct {
    fw_buffer bytes;
    size_t position;
    uint64_t dropped;
    int64_t first_dropped_ticks, last_dropped_ticks;
} fw_etw_batch;

typedef struct {
    uv_mutex_t lock;
    fw_etw_batch filling; /* Under `lock`. */
    fw_etw_batch taken;
} fw_etw_queue;

void fw_etw_queue_init(fw_etw_queue *queue);
void fw_etw_queue_free(fw_etw_queue *queue);
void fw_etw_queue_push(fw_etw_queue *queue, const fw_etw_record *record);
/* Replaces `taken` with all that was pushed since the last call. */
void fw_etw_queue_take(fw_etw_queue *queue);
/* The next record of `taken`, valid until the next take. */
bool fw_etw_queue_next(fw_etw_queue *queue, fw_etw_record *record);
