#include "store/cut.h"

#include "base/system.h"
#include "store/walk.h"

typedef struct {
    fw_capture *capture;
    const fw_cut *cut;
    const fw_stream *stream;
    uint64_t id;
    int64_t from_ns, to_ns; /* On the stream's clock. */
    fw_map ended_tracks;    /* The spans that are open at `to_ns`, once a track's have passed it. */
    fw_writer *writer;
    fw_buffer message;
    fw_block whole, trimmed;
    const fw_output *output;
    fw_error *err;
} cutter;

static fw_buffer *begin_message(cutter *self) {
    self->message.size = 0;
    fw_message_begin(&self->message);
    return &self->message;
}

static bool send_message(cutter *self, uint16_t type) {
    uint64_t id = self->id, sequence = fw_writer_last_sequence(self->writer, id) + 1;
    fw_message_end(&self->message, 0, type, id, sequence);
    fw_message message = {type, sequence, id, self->message.data, self->message.size};
    return fw_writer_append(self->writer, &message, self->err);
}

static bool send_unless_empty(cutter *self, uint16_t type) {
    return self->message.size == FW_MESSAGE_HEAD_BYTES || send_message(self, type);
}

static void keep_definition(void *context, const fw_definition *given) {
    cutter *self = context;
    fw_definition definition = *given;
    if (definition.kind == FW_DEFINE_SYMBOL) {
        const fw_symbol_row *known = fw_symbol_of(&self->stream->ids, definition.symbol.id);
        definition.symbol.function = known->is_named ? known->function : "";
    }
    if (definition.kind == FW_DEFINE_THREAD &&
        (self->from_ns != INT64_MIN || self->to_ns != INT64_MAX))
        definition.thread.cpu_ns = 0; /* It was counted over the whole recording. */
    if (definition.kind != FW_DEFINE_ATTACHMENT ||
        (definition.attachment.time_ns >= self->from_ns &&
         definition.attachment.time_ns < self->to_ns))
        fw_put_definition(&self->message, &definition);
}

static bool copy_definitions(cutter *self, const fw_entry *entry) {
    fw_message message;
    begin_message(self);
    if (fw_capture_message(self->capture, entry, FW_MESSAGE_DEFINITIONS, &message))
        fw_read_definitions(&message, keep_definition, self, self->err);
    return send_unless_empty(self, FW_MESSAGE_DEFINITIONS);
}

static void keep_gap(void *context, const fw_gap *gap) {
    cutter *self = context;
    if (gap->end_ns >= self->from_ns && gap->begin_ns < self->to_ns)
        fw_put_gap(&self->message, gap);
}

static bool copy_gaps(cutter *self, const fw_entry *entry) {
    begin_message(self);
    fw_capture_gaps(self->capture, entry, keep_gap, self);
    return send_unless_empty(self, FW_MESSAGE_GAPS);
}

static bool report_damage(cutter *self, const fw_entry *entry) {
    fw_put_gap(begin_message(self), &(fw_gap){entry->track, entry->first_ns, entry->last_ns, 0,
                                              "a message in the file was damaged"});
    return send_message(self, FW_MESSAGE_GAPS);
}

static bool send_trimmed(cutter *self, fw_span_stack *open_at_end) {
    fw_block *block = &self->trimmed;
    fw_block_trim(&self->whole, self->from_ns, block);
    if (self->to_ns != INT64_MAX) {
        if (open_at_end)
            fw_span_stack_copy(&block->open, open_at_end);
        bool has_passed = fw_block_trim_end(block, self->to_ns, &self->whole);
        block = &self->whole;
        if (has_passed && !open_at_end) {
            open_at_end = fw_alloc(sizeof *open_at_end);
            fw_span_stack_copy(open_at_end, &block->open);
            fw_block_advance(block, block->count, open_at_end);
            fw_map_set_pointer(&self->ended_tracks, block->track, open_at_end);
        }
    }
    fw_block_encode(self->capture->codec, block, begin_message(self));
    return send_message(self, FW_MESSAGE_BLOCK);
}

static bool copy_block(cutter *self, const fw_entry *entry) {
    bool made_up = fw_entry_is_made_up(self->capture, entry);
    fw_span_stack *open_at_end = fw_map_pointer(&self->ended_tracks, entry->track);
    /* A track's first block past the end names the spans that are open across the whole stretch. */
    if (entry->first_ns >= self->to_ns && (open_at_end || !(entry->kinds & FW_HAS_SPANS)))
        return true;
    if (!made_up && !open_at_end && entry->first_ns >= self->from_ns &&
        entry->last_ns < self->to_ns) {
        fw_message message;
        if (!fw_capture_message(self->capture, entry, FW_MESSAGE_BLOCK, &message))
            return report_damage(self, entry);
        fw_reader body = fw_message_body(&message);
        fw_put_bytes(begin_message(self), body.data, body.size);
        return send_message(self, FW_MESSAGE_BLOCK);
    }
    if (!fw_capture_block(self->capture, self->stream, entry, &self->whole))
        return report_damage(self, entry);
    if (made_up)
        fw_block_clear(&self->whole); /* It still names the spans of a thread that was quiet. */
    return send_trimmed(self, open_at_end);
}

static bool copy_entries(cutter *self, fw_walk_filter filter) {
    const fw_output *output = self->output;
    uint64_t size = self->capture->file.size;
    fw_walk walk = {0};
    fw_walk_start(&walk, self->capture, self->stream, filter);
    bool ok = true;
    for (const fw_entry *entry; ok && (entry = fw_walk_next(&walk));) {
        if (entry->kinds & FW_HAS_DEFINITIONS)
            ok = copy_definitions(self, entry);
        else if (output->progress &&
                 !output->progress(output->context, FW_MIN(entry->offset, size), size))
            ok = fw_fail(self->err, "it was cancelled");
        else
            ok = entry->kinds & FW_HAS_GAPS ? copy_gaps(self, entry) : copy_block(self, entry);
    }
    fw_walk_free(&walk);
    return ok;
}

static bool copy_start(cutter *self) {
    const fw_stream_index *index = self->stream->index;
    const fw_cut *cut = self->cut;
    int64_t offset_ns = index->clock_offset_ns;
    if (cut->is_moved)
        offset_ns = fw_time_add(fw_time_add(offset_ns, cut->offset_ns),
                                -self->capture->streams.items[0].index->clock_offset_ns);
    if (!fw_writer_set_clock_offset(self->writer, self->id, offset_ns, self->err))
        return false;
    Fw__StreamStart start = FW__STREAM_START__INIT;
    if (index->start)
        start = *index->start;
    start.host = fw_format("%s%s", *start.host || !cut->host ? start.host : cut->host,
                           cut->host_suffix ? cut->host_suffix : "");
    fw_put_protobuf(begin_message(self), &start.base);
    free(start.host);
    return send_message(self, FW_MESSAGE_STREAM_START);
}

static bool copy_end(cutter *self) {
    bool must_end = self->cut->end_streams;
    const fw_stream_index *index = self->stream->index;
    Fw__Progress progress = FW__PROGRESS__INIT;
    progress.time_ns = FW_MIN(index->last_ns, self->to_ns);
    if (index->end_reason || must_end)
        progress.reason = index->end_reason ? index->end_reason : "it was dumped while recording";
    fw_put_protobuf(begin_message(self), &progress.base);
    return send_message(self, index->end_reason || must_end ? FW_MESSAGE_STREAM_END
                                                            : FW_MESSAGE_WATERMARK);
}

static bool copy_stream(cutter *self) {
    self->from_ns = fw_stream_time(self->stream, self->cut->from_ns);
    self->to_ns = fw_stream_time(self->stream, self->cut->to_ns);
    self->id = self->stream->index->id;
    while (fw_writer_last_sequence(self->writer, self->id))
        self->id = fw_random_id();
    fw_walk_filter events = {FW_HAS_BLOCKS | FW_HAS_GAPS, true, self->cut->from_ns, INT64_MAX};
    bool ok = copy_start(self) && copy_entries(self, (fw_walk_filter){FW_HAS_DEFINITIONS}) &&
              copy_entries(self, events) && copy_end(self);
    FW_MAP_EACH(slot, &self->ended_tracks) {
        free(((fw_span_stack *)slot->pointer)->items);
    }
    fw_map_free_all(&self->ended_tracks);
    return ok;
}

bool fw_copy_streams(fw_capture *capture, const fw_cut *cut, fw_writer *writer,
                     const fw_output *output, fw_error *err) {
    cutter self = {.capture = capture, .cut = cut, .writer = writer, .output = output, .err = err};
    bool ok = true;
    for (size_t i = 0; ok && i < capture->streams.count; i++) {
        self.stream = &capture->streams.items[i];
        ok = copy_stream(&self);
    }
    fw_buffer_free(&self.message);
    fw_block_free(&self.whole);
    fw_block_free(&self.trimmed);
    return ok;
}

bool fw_cut_capture(fw_capture *capture, const fw_cut *cut, int fd, const fw_output *output,
                    fw_error *err) {
    fw_overview overview;
    fw_capture_overview(capture, &overview);
    int64_t start_ns = cut->from_ns == INT64_MIN ? 0 : cut->from_ns;
    fw_file_header header = {overview.recording, overview.agent, true,
                             fw_time_add(fw_index_origin(&capture->index), start_ns), true};
    fw_writer *writer = fw_writer_create(fd, &header, err);
    bool ok = writer && fw_copy_streams(capture, cut, writer, output, err) &&
              fw_writer_finish(writer, err);
    fw_writer_free(writer);
    return ok;
}
