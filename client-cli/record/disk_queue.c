#include "record/disk_queue.h"

#include <stdatomic.h>
#include <uv.h>

#include "base/system.h"
#include "base/units.h"

enum { MAX_WAITING_BYTES = 8 << 20 };

typedef struct {
    FW_ARRAY(fw_message) messages; /* Their bytes follow one another in `bytes`. */
    fw_buffer bytes;
} batch;

struct fw_disk_queue {
    fw_writer *writer;
    uv_thread_t thread;
    uv_mutex_t lock;
    uv_cond_t changed;
    batch waiting; /* Under `lock`, as `closing` is. */
    bool closing;
    atomic_bool failed;
    fw_error failure;
};

static void free_batch(batch *old) {
    free(old->messages.items);
    fw_buffer_free(&old->bytes);
}

static void enqueue(void *context, const fw_message *message) {
    fw_disk_queue *queue = context;
    uv_mutex_lock(&queue->lock);
    while (queue->waiting.bytes.size >= MAX_WAITING_BYTES)
        uv_cond_wait(&queue->changed, &queue->lock);
    FW_PUSH(queue->waiting.messages, *message);
    fw_put_bytes(&queue->waiting.bytes, message->bytes, message->size);
    uv_cond_broadcast(&queue->changed);
    uv_mutex_unlock(&queue->lock);
}

/* Swaps an empty batch for the waiting one. Returns whether more may come. */
static bool take_batch(fw_disk_queue *queue, batch *empty) {
    uv_mutex_lock(&queue->lock);
    if (!queue->waiting.messages.count && !queue->closing)
        uv_cond_timedwait(&queue->changed, &queue->lock, FW_SECOND);
    batch full = queue->waiting;
    queue->waiting = *empty;
    *empty = full;
    bool more = !queue->closing;
    uv_cond_broadcast(&queue->changed);
    uv_mutex_unlock(&queue->lock);
    return more;
}

static void write_batch(fw_disk_queue *queue, batch *full) {
    const uint8_t *bytes = full->bytes.data;
    for (size_t i = 0; i < full->messages.count && !queue->failed; i++) {
        fw_message *message = &full->messages.items[i];
        message->bytes = bytes;
        bytes += message->size;
        queue->failed = !fw_writer_append(queue->writer, message, &queue->failure);
    }
    full->messages.count = full->bytes.size = 0;
}

static void run(void *context) {
    fw_disk_queue *queue = context;
    batch taken = {0};
    int64_t synced_ns = fw_host_ns();
    for (bool more = true; more;) {
        more = take_batch(queue, &taken);
        write_batch(queue, &taken);
        if (more && !queue->failed && fw_host_ns() - synced_ns >= FW_SECOND) {
            queue->failed = !fw_writer_sync(queue->writer, &queue->failure);
            synced_ns = fw_host_ns();
        }
    }
    free_batch(&taken);
}

static void free_queue(fw_disk_queue *queue) {
    free_batch(&queue->waiting);
    uv_cond_destroy(&queue->changed);
    uv_mutex_destroy(&queue->lock);
    free(queue);
}

fw_disk_queue *fw_disk_queue_open(fw_writer *writer, fw_error *err) {
    fw_disk_queue *queue = fw_alloc(sizeof *queue);
    queue->writer = writer;
    uv_mutex_init(&queue->lock);
    uv_cond_init(&queue->changed);
    if (uv_thread_create(&queue->thread, run, queue) == 0)
        return queue;
    fw_error_set(err, "cannot start the writer's thread");
    free_queue(queue);
    return NULL;
}

fw_wire_output fw_disk_queue_output(fw_disk_queue *queue) {
    return (fw_wire_output){.write = enqueue, .context = queue};
}

bool fw_disk_queue_has_failed(fw_disk_queue *queue) {
    return queue->failed;
}

bool fw_disk_queue_close(fw_disk_queue *queue, fw_error *err) {
    uv_mutex_lock(&queue->lock);
    queue->closing = true;
    uv_cond_broadcast(&queue->changed);
    uv_mutex_unlock(&queue->lock);
    uv_thread_join(&queue->thread);
    bool ok = fw_writer_finish(queue->writer, err) && !queue->failed;
    if (queue->failed)
        *err = queue->failure;
    free_queue(queue);
    return ok;
}
