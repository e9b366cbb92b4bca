#include "store/cut.h"

#include "store/walk.h"
#include "store/writer.h"

typedef struct {
    fw_capture *capture;
    const fw_stream *stream;
    int64_t from_ns; /* On the stream's clock. */
    fw_writer *writer;
    fw_buffer message;
    fw_block whole, trimmed;
    const fw_output *output;
    fw_error *err;
} cutter;

static fw_buffer *begin_message(cutter *cut) {
    cut->message.size = 0;
    fw_message_begin(&cut->message);
    return &cut->message;
}

static bool send_message(cutter *cut, uint16_t type) {
    uint64_t id = cut->stream->index->id, sequence = fw_writer_last_sequence(cut->writer, id) + 1;
    fw_message_end(&cut->message, 0, type, id, sequence);
    fw_message message = {type, sequence, id, cut->message.data, cut->message.size};
    return fw_writer_append(cut->writer, &message, cut->err);
}

static bool send_unless_empty(cutter *cut, uint16_t type) {
    return cut->message.size == FW_MESSAGE_HEAD_BYTES || send_message(cut, type);
}

static void keep_definition(void *context, const fw_definition *given) {
    cutter *cut = context;
    fw_definition definition = *given;
    if (definition.kind == FW_DEFINE_SYMBOL) {
        const fw_symbol_row *known = fw_symbol_of(&cut->stream->ids, definition.symbol.id);
        definition.symbol.function = known->is_named ? known->function : "";
    }
    if (definition.kind == FW_DEFINE_THREAD && cut->from_ns != INT64_MIN)
        definition.thread.cpu_ns = 0; /* It was counted over the whole recording. */
    if (definition.kind != FW_DEFINE_ATTACHMENT || definition.attachment.time_ns >= cut->from_ns)
        fw_put_definition(&cut->message, &definition);
}

static bool copy_definitions(cutter *cut, const fw_entry *entry) {
    fw_message message;
    begin_message(cut);
    if (fw_capture_message(cut->capture, entry, FW_MESSAGE_DEFINITIONS, &message))
        fw_read_definitions(&message, keep_definition, cut, cut->err);
    return send_unless_empty(cut, FW_MESSAGE_DEFINITIONS);
}

static void keep_gap(void *context, const fw_gap *gap) {
    cutter *cut = context;
    if (gap->end_ns >= cut->from_ns)
        fw_put_gap(&cut->message, gap);
}

static bool copy_gaps(cutter *cut, const fw_entry *entry) {
    begin_message(cut);
    fw_capture_gaps(cut->capture, entry, keep_gap, cut);
    return send_unless_empty(cut, FW_MESSAGE_GAPS);
}

static bool report_damage(cutter *cut, const fw_entry *entry) {
    fw_put_gap(begin_message(cut), &(fw_gap){entry->track, entry->first_ns, entry->last_ns, 0,
                                             "a message in the file was damaged"});
    return send_message(cut, FW_MESSAGE_GAPS);
}

static bool copy_block(cutter *cut, const fw_entry *entry) {
    bool made_up = fw_entry_is_made_up(cut->capture, entry);
    if (!made_up && entry->first_ns >= cut->from_ns) {
        fw_message message;
        if (!fw_capture_message(cut->capture, entry, FW_MESSAGE_BLOCK, &message))
            return report_damage(cut, entry);
        fw_reader body = fw_message_body(&message);
        fw_put_bytes(begin_message(cut), body.data, body.size);
        return send_message(cut, FW_MESSAGE_BLOCK);
    }
    if (!fw_capture_block(cut->capture, cut->stream, entry, &cut->whole))
        return report_damage(cut, entry);
    if (made_up)
        fw_block_clear(&cut->whole); /* It still names the spans of a thread that was quiet. */
    fw_block_trim(&cut->whole, cut->from_ns, &cut->trimmed);
    fw_block_encode(cut->capture->codec, &cut->trimmed, begin_message(cut));
    return send_message(cut, FW_MESSAGE_BLOCK);
}

static bool copy_entries(cutter *cut, fw_walk_filter filter) {
    const fw_output *output = cut->output;
    uint64_t size = cut->capture->file.size;
    fw_walk walk = {0};
    fw_walk_start(&walk, cut->capture, cut->stream, filter);
    bool ok = true;
    for (const fw_entry *entry; ok && (entry = fw_walk_next(&walk));) {
        if (entry->kinds & FW_HAS_DEFINITIONS)
            ok = copy_definitions(cut, entry);
        else if (output->progress &&
                 !output->progress(output->context, FW_MIN(entry->offset, size), size))
            ok = fw_fail(cut->err, "it was cancelled");
        else
            ok = entry->kinds & FW_HAS_GAPS ? copy_gaps(cut, entry) : copy_block(cut, entry);
    }
    fw_walk_free(&walk);
    return ok;
}

static bool copy_start(cutter *cut) {
    const fw_stream_index *index = cut->stream->index;
    if (!fw_writer_set_clock_offset(cut->writer, index->id, index->clock_offset_ns, cut->err))
        return false;
    begin_message(cut);
    if (index->start)
        fw_put_protobuf(&cut->message, &index->start->base);
    return send_message(cut, FW_MESSAGE_STREAM_START);
}

static bool copy_end(cutter *cut, bool must_end) {
    const fw_stream_index *index = cut->stream->index;
    Fw__Progress progress = FW__PROGRESS__INIT;
    progress.time_ns = index->last_ns;
    if (index->end_reason || must_end)
        progress.reason = index->end_reason ? index->end_reason : "it was dumped while recording";
    fw_put_protobuf(begin_message(cut), &progress.base);
    return send_message(cut, index->end_reason || must_end ? FW_MESSAGE_STREAM_END
                                                           : FW_MESSAGE_WATERMARK);
}

bool fw_cut_capture(fw_capture *capture, int64_t from_ns, bool end_streams, int fd,
                    const fw_output *output, fw_error *err) {
    fw_overview overview;
    fw_capture_overview(capture, &overview);
    fw_file_header header = {
        overview.recording, overview.agent, true,
        fw_time_add(fw_index_origin(&capture->index), from_ns == INT64_MIN ? 0 : from_ns)};
    cutter cut = {.capture = capture, .output = output, .err = err};
    cut.writer = fw_writer_create(fd, &header, err);
    bool ok = cut.writer != NULL;
    for (size_t i = 0; ok && i < capture->streams.count; i++) {
        cut.stream = &capture->streams.items[i];
        cut.from_ns = fw_stream_time(cut.stream, from_ns);
        ok = copy_start(&cut) && copy_entries(&cut, (fw_walk_filter){FW_HAS_DEFINITIONS}) &&
             copy_entries(
                 &cut, (fw_walk_filter){FW_HAS_BLOCKS | FW_HAS_GAPS, true, from_ns, INT64_MAX}) &&
             copy_end(&cut, end_streams);
    }
    ok = ok && fw_writer_finish(cut.writer, err);
    fw_writer_free(cut.writer);
    fw_buffer_free(&cut.message);
    fw_block_free(&cut.whole);
    fw_block_free(&cut.trimmed);
    return ok;
}
