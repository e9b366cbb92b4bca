#include "top/tail.h"

#include "base/file.h"
#include "shell/os.h"
#include "store/cut.h"

#define MAX_GROWTH_BYTES (128 * FW_MIB)

struct fw_tail {
    uv_mutex_t lock;
    int fd;
    fw_writer *writer;
    int64_t keep_ns, from_ns;
    uint64_t kept_bytes; /* The size after the last cut. */
    fw_buffer renumbered;
    bool failed;
    fw_error failure;
};

static bool start_file(fw_tail *tail, fw_file_header header, fw_error *err) {
    int fd = fw_open_scratch_file(NULL, err);
    header.is_temporary = header.is_encoded_here = true;
    fw_writer *writer = fd < 0 ? NULL : fw_writer_create(fw_duplicate(fd), &header, err);
    if (!writer) {
        fw_os_close(fd);
        return false;
    }
    fw_writer_free(tail->writer);
    fw_os_close(tail->fd);
    tail->writer = writer;
    tail->fd = fd;
    return true;
}

/* Goes on in a new file, which starts with the later half of the old one. */
static bool halve(fw_tail *tail, fw_overview held, fw_error *err) {
    fw_capture *old = fw_capture_adopt(fw_duplicate(tail->fd), err);
    if (!old)
        return false;
    tail->from_ns += (held.duration_ns - tail->from_ns) / 2;
    fw_file_header header = {held.recording, NULL, true, fw_index_origin(&old->index)};
    bool ok =
        start_file(tail, header, err) && fw_copy_streams(old, &(fw_cut){tail->from_ns, INT64_MAX},
                                                         tail->writer, &(fw_output){0}, err);
    fw_capture_close(old);
    fw_writer_overview(tail->writer, &held);
    tail->kept_bytes = held.bytes;
    return ok;
}

/* A cut leaves fewer messages than the stream has counted. */
static bool append(fw_tail *tail, const fw_message *given, fw_error *err) {
    uint64_t sequence = fw_writer_last_sequence(tail->writer, given->stream) + 1;
    fw_reader body = fw_message_body(given);
    fw_buffer *bytes = &tail->renumbered;
    bytes->size = 0;
    fw_message_begin(bytes);
    fw_put_bytes(bytes, body.data, body.size);
    fw_message_end(bytes, 0, given->type, given->stream, sequence);
    fw_message message = {given->type, sequence, given->stream, bytes->data, bytes->size};
    return fw_writer_append(tail->writer, &message, err);
}

static bool cut_if_due(fw_tail *tail, fw_error *err) {
    fw_overview held;
    fw_writer_overview(tail->writer, &held);
    bool is_due = (held.duration_ns - tail->from_ns) / 2 > tail->keep_ns ||
                  held.bytes > tail->kept_bytes + MAX_GROWTH_BYTES;
    return !is_due || halve(tail, held, err);
}

static void take(void *context, const fw_message *message) {
    fw_tail *tail = context;
    uv_mutex_lock(&tail->lock);
    tail->failed =
        tail->failed || !cut_if_due(tail, &tail->failure) || !append(tail, message, &tail->failure);
    uv_mutex_unlock(&tail->lock);
}

fw_tail *fw_tail_new(int64_t keep_ns, fw_error *err) {
    fw_tail *tail = fw_alloc(sizeof *tail);
    tail->fd = -1;
    tail->keep_ns = keep_ns;
    uv_mutex_init(&tail->lock);
    if (start_file(tail, (fw_file_header){fw_recording_id_new()}, err))
        return tail;
    fw_tail_free(tail);
    return NULL;
}

void fw_tail_free(fw_tail *tail) {
    if (!tail)
        return;
    fw_writer_free(tail->writer);
    fw_os_close(tail->fd);
    fw_buffer_free(&tail->renumbered);
    uv_mutex_destroy(&tail->lock);
    free(tail);
}

fw_wire_output fw_tail_output(fw_tail *tail) {
    return (fw_wire_output){.write = take, .context = tail};
}

fw_capture *fw_tail_open(fw_tail *tail, fw_error *err) {
    uv_mutex_lock(&tail->lock);
    fw_capture *capture = tail->failed ? NULL : fw_capture_adopt(fw_duplicate(tail->fd), err);
    if (tail->failed)
        *err = tail->failure;
    uv_mutex_unlock(&tail->lock);
    return capture;
}
