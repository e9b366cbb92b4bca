#include "flight/snapshot.h"

#include "wire/block_codec.h"
#include "wire/definitions.h"
#include "wire/stream.pb-c.h"

enum { BATCH_BYTES = 256 << 10 };

typedef struct {
    const fw_snapshot *snapshot;
    fw_wire_output output;
    uint64_t stream, sequence;
    fw_buffer message; /* Always begun. */
    fw_block_codec *codec;
    fw_block whole, trimmed;
} sender;

static void send_built(sender *self, uint16_t type) {
    fw_buffer *built = &self->message;
    fw_message_end(built, 0, type, self->stream, ++self->sequence);
    self->output.write(self->output.context,
                       &(fw_message){type, self->sequence, self->stream, built->data, built->size});
    built->size = 0;
    fw_message_begin(built);
}

static void send_start(sender *self) {
    const fw_snapshot *snapshot = self->snapshot;
    Fw__StreamStart *start =
        fw__stream_start__unpack(NULL, snapshot->start->size, snapshot->start->bytes);
    start->origin_ns = snapshot->save.from_ns;
    start->started_unix_ns = snapshot->from_unix_ns;
    fw_put_protobuf(&self->message, &start->base);
    fw_unpacked_free(start);
    send_built(self, FW_MESSAGE_STREAM_START);
}

static void send_names(sender *self) {
    static const fw_definition shortened = {
        FW_DEFINE_NOTICE,
        .notice = {"the ring's memory was full, so this save starts late: raise --ring-memory",
                   true}};
    const fw_pieces *names = &self->snapshot->names;
    for (size_t i = 0; i < names->count; i++) {
        if (self->message.size >= BATCH_BYTES)
            send_built(self, FW_MESSAGE_DEFINITIONS);
        fw_put_bytes(&self->message, names->items[i]->bytes, names->items[i]->size);
    }
    if (self->snapshot->lacked_memory)
        fw_put_definition(&self->message, &shortened);
    send_built(self, FW_MESSAGE_DEFINITIONS);
}

static void send_piece(sender *self, const fw_piece *piece) {
    int64_t from_ns = self->snapshot->save.from_ns;
    fw_error ignored; /* It was encoded here. */
    if (piece->type == FW_MESSAGE_BLOCK && piece->first_ns < from_ns &&
        fw_block_decode(self->codec, fw_reader_of(piece->bytes, piece->size), &self->whole,
                        &ignored)) {
        fw_block_trim(&self->whole, from_ns, &self->trimmed);
        fw_block_encode(self->codec, &self->trimmed, &self->message);
    } else {
        fw_put_bytes(&self->message, piece->bytes, piece->size);
    }
    send_built(self, piece->type);
}

static void send_end(sender *self) {
    Fw__Progress end = FW__PROGRESS__INIT;
    end.time_ns = self->snapshot->save.to_ns;
    end.reason = (char *)self->snapshot->save.reason;
    fw_put_protobuf(&self->message, &end.base);
    send_built(self, FW_MESSAGE_STREAM_END);
}

static int by_rank(const void *a, const void *b) {
    return FW_ORDER((*(fw_piece *const *)a)->rank, (*(fw_piece *const *)b)->rank);
}

void fw_snapshot_write(fw_snapshot *snapshot, const fw_save_output *saves) {
    sender self = {snapshot};
    if (!saves->open(saves->context, &snapshot->save, &self.stream, &self.output))
        return;
    FW_SORT(snapshot->names, by_rank);
    self.codec = fw_block_codec_new();
    fw_message_begin(&self.message);
    send_start(&self);
    send_names(&self);
    for (size_t i = 0; i < snapshot->quiet.count; i++) {
        fw_block_encode(self.codec, &snapshot->quiet.items[i], &self.message);
        send_built(&self, FW_MESSAGE_BLOCK);
    }
    for (size_t i = 0; i < snapshot->events.count; i++)
        send_piece(&self, snapshot->events.items[i]);
    send_end(&self);
    fw_block_codec_free(self.codec);
    fw_block_free(&self.whole);
    fw_block_free(&self.trimmed);
    fw_buffer_free(&self.message);
    saves->close(saves->context, &snapshot->save);
}

void fw_snapshot_free(fw_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->quiet.count; i++)
        fw_block_free(&snapshot->quiet.items[i]);
    free(snapshot->quiet.items);
    fw_pieces_free(&snapshot->names);
    fw_pieces_free(&snapshot->events);
    fw_piece_release(snapshot->start);
    free((char *)snapshot->save.reason);
    free(snapshot);
}
