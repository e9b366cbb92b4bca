#include "sources/etw/queue.h"

void fw_etw_queue_init(fw_etw_queue *queue) {
    *queue = (fw_etw_queue){0};
    uv_mutex_init(&queue->lock);
}

void fw_etw_queue_free(fw_etw_queue *queue) {
    fw_buffer_free(&queue->filling.bytes);
    fw_buffer_free(&queue->taken.bytes);
    uv_mutex_destroy(&queue->lock);
}

static void put_part(fw_buffer *bytes, fw_reader part) {
    if (fw_reader_left(&part))
        fw_put_bytes(bytes, part.data + part.pos, fw_reader_left(&part));
}

void fw_etw_queue_push(fw_etw_queue *queue, const fw_etw_record *record) {
    size_t size = sizeof *record + fw_reader_left(&record->payload) +
                  fw_reader_left(&record->schema) + fw_reader_left(&record->traits);
    fw_etw_batch *batch = &queue->filling;
    uv_mutex_lock(&queue->lock);
    /* After one drop even a record that fits is dropped, so that a batch has one gap. */
    if (batch->dropped || batch->bytes.size + size > FW_ETW_QUEUE_BYTES) {
        if (!batch->dropped++)
            batch->first_dropped_ticks = record->ticks;
        batch->last_dropped_ticks = record->ticks;
    } else {
        fw_put_bytes(&batch->bytes, record, sizeof *record);
        put_part(&batch->bytes, record->payload);
        put_part(&batch->bytes, record->schema);
        put_part(&batch->bytes, record->traits);
    }
    uv_mutex_unlock(&queue->lock);
}

void fw_etw_queue_take(fw_etw_queue *queue) {
    fw_etw_batch empty = {.bytes = queue->taken.bytes};
    empty.bytes.size = 0;
    uv_mutex_lock(&queue->lock);
    queue->taken = queue->filling;
    queue->filling = empty;
    uv_mutex_unlock(&queue->lock);
}

/* `part` still has its length, but points to where it was copied from. */
static void point_to_copy(fw_etw_batch *batch, fw_reader *part) {
    size_t size = fw_reader_left(part);
    *part = fw_reader_of(batch->bytes.data + batch->position, size);
    batch->position += size;
}

bool fw_etw_queue_next(fw_etw_queue *queue, fw_etw_record *record) {
    fw_etw_batch *batch = &queue->taken;
    if (batch->position == batch->bytes.size)
        return false;
    memcpy(record, batch->bytes.data + batch->position, sizeof *record);
    batch->position += sizeof *record;
    point_to_copy(batch, &record->payload);
    point_to_copy(batch, &record->schema);
    point_to_copy(batch, &record->traits);
    return true;
}
