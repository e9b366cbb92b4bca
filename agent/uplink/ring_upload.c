#include "uplink/ring_upload.h"

#include <string.h>

#include "base/log.h"
#include "base/system.h"
#include "base/units.h"
#include "model/board.h"
#include "system/host.h"
#include "wire/stream.pb-c.h"

typedef struct {
    const fw_ring_upload *ring;
    fw_spool *spool;
    char *reason; /* NULL for the ring's own stream. */
    uint64_t request;
} labelled_stream;

struct fw_ring_upload {
    uint64_t id;
    fw_ring_options options;
    char *spool_root;
    uv_async_t *wake;
    labelled_stream own;
    fw_encoder *encoder; /* Of `own`; NULL unless that has begun and not ended. */
    fw_board board;
    int64_t origin_ns, started_unix_ns; /* Before any save's, so that it is listed first. */
    int64_t last_save_ns;
    labelled_stream saving; /* The flight recorder's thread's. */
    uv_mutex_t lock;
    FW_ARRAY(labelled_stream) ready; /* Under `lock`. */
};

/* The label is in the stream, so that it outlives this agent and the server's catalogue. */
static void write_labelled(void *context, const fw_message *message) {
    const labelled_stream *stream = context;
    fw_error ignored;
    Fw__StreamStart *start =
        message->type == FW_MESSAGE_STREAM_START
            ? fw_message_unpack(message, &fw__stream_start__descriptor, &ignored)
            : NULL;
    if (!start) {
        fw_spool_append(stream->spool, message);
        return;
    }
    Fw__StreamStart copy = *start;
    copy.ring = stream->ring->id;
    copy.ring_disk_bytes = stream->ring->options.disk_bytes;
    if (stream->reason)
        copy.reason = stream->reason;
    fw_buffer bytes = {0};
    fw_message_put(&bytes, message->type, message->stream, message->sequence, &copy.base);
    fw_message labelled;
    fw_message_parse(bytes.data, bytes.size, &labelled, &ignored);
    fw_spool_append(stream->spool, &labelled);
    fw_buffer_free(&bytes);
    fw_unpacked_free(start);
}

static bool open_save(void *context, const fw_save *save, uint64_t *stream,
                      fw_wire_output *output) {
    fw_ring_upload *ring = context;
    *stream = fw_random_id();
    fw_spool *spool =
        fw_spool_create(ring->spool_root, fw_recording_id_new(), *stream, ring->options.disk_bytes);
    ring->saving = (labelled_stream){ring, spool, fw_copy_text(save->reason), save->request};
    *output = (fw_wire_output){write_labelled, .context = &ring->saving};
    return true;
}

static void close_save(void *context, const fw_save *save) {
    fw_ring_upload *ring = context;
    (void)save;
    uv_mutex_lock(&ring->lock);
    FW_PUSH(ring->ready, ring->saving);
    uv_mutex_unlock(&ring->lock);
    uv_async_send(ring->wake);
}

fw_ring_upload *fw_ring_upload_new(fw_spool *own, const char *spool_root,
                                   const fw_ring_options *options, uv_async_t *wake) {
    fw_ring_upload *ring = fw_alloc(sizeof *ring);
    ring->id = fw_spool_get_status(own).recording;
    ring->options = *options;
    if (!options->disk_bytes)
        ring->options.disk_bytes = FW_RING_DISK_BYTES;
    ring->spool_root = fw_copy_text(spool_root);
    ring->wake = wake;
    ring->origin_ns = fw_host_ns();
    ring->started_unix_ns = fw_unix_ns();
    ring->own = (labelled_stream){ring, own};
    uv_mutex_init(&ring->lock);
    return ring;
}

void fw_ring_upload_free(fw_ring_upload *ring) {
    if (!ring)
        return;
    for (size_t i = 0; i < ring->ready.count; i++) {
        fw_spool_close(ring->ready.items[i].spool, false);
        free(ring->ready.items[i].reason);
    }
    free(ring->ready.items);
    free(ring->spool_root);
    uv_mutex_destroy(&ring->lock);
    free(ring);
}

fw_save_output fw_ring_upload_output(fw_ring_upload *ring) {
    return (fw_save_output){open_save, close_save, ring};
}

uint64_t fw_ring_upload_disk_bytes(const fw_ring_upload *ring) {
    return ring->options.disk_bytes;
}

void fw_ring_upload_begin(fw_ring_upload *ring, const char *subject) {
    fw_host host;
    fw_host_describe(&host);
    ring->encoder = fw_encoder_new(fw_spool_get_status(ring->own.spool).stream,
                                   (fw_wire_output){write_labelled, .context = &ring->own});
    fw_sink *sink = ring->board.sink = fw_encoder_sink(ring->encoder);
    sink->ops->start(sink, &(fw_stream_info){host.name, host.os, "framewake", subject, host.cpus,
                                             ring->origin_ns, ring->started_unix_ns});
    fw_board_warn(&ring->board,
                  "this is a flight recorder of %s, whose events are only in its saves: "
                  "'framewake ls' lists them, and 'framewake dump' makes one",
                  fw_show_time(ring->options.keep_ns).text);
    sink->ops->watermark(sink, ring->origin_ns);
}

void fw_ring_upload_end(fw_ring_upload *ring, const fw_recorder_status *status) {
    if (!ring->encoder)
        return;
    fw_sink *sink = ring->board.sink;
    sink->ops->finish(sink, FW_MAX(ring->origin_ns + status->elapsed_ns, ring->last_save_ns),
                      status->reason.message);
    fw_board_free(&ring->board);
    fw_encoder_free(ring->encoder);
    ring->encoder = NULL;
}

fw_spool *fw_ring_upload_take(fw_ring_upload *ring, uint64_t *request) {
    labelled_stream save = {0};
    uv_mutex_lock(&ring->lock);
    if (ring->ready.count) {
        save = ring->ready.items[0];
        memmove(ring->ready.items, ring->ready.items + 1, --ring->ready.count * sizeof save);
    }
    uv_mutex_unlock(&ring->lock);
    if (!save.spool)
        return NULL;
    fw_id_text id = fw_recording_id_show(fw_spool_get_status(save.spool).recording);
    fw_log("saved session %s: %s", id.text, save.reason);
    fw_board_note(&ring->board, "saved session %s: %s", id.text, save.reason);
    ring->board.sink->ops->watermark(ring->board.sink, ring->last_save_ns = fw_host_ns());
    free(save.reason);
    *request = save.request;
    return save.spool;
}
