#include "store/contents.h"

#include "store/index_codec.h"
#include "store/summary_codec.h"

static bool unreadable(fw_capture *capture, const fw_entry *entry) {
    fw_map_set_number(&capture->unreadable, entry->offset, 1);
    return false;
}

uint64_t fw_capture_damaged_messages(const fw_capture *capture) {
    return capture->index.damaged_messages + capture->unreadable.count;
}

bool fw_capture_message(fw_capture *capture, const fw_entry *entry, uint16_t type,
                        fw_message *message) {
    return fw_message_file_get(&capture->file, entry->offset, type, message) ||
           unreadable(capture, entry);
}

static bool make_cutting_block(const fw_stream *stream, uint32_t track, fw_block *block) {
    const fw_open_track *state = fw_map_pointer(&stream->index->open_tracks, track);
    if (!state)
        return false;
    fw_block_clear(block);
    block->track = track;
    block->kind = state->kind;
    block->thread = state->thread;
    fw_span_stack_copy(&block->open, &state->open);
    const fw_open_span *innermost = &state->open.items[state->open.count - 1];
    int64_t end_ns = FW_MAX(stream->index->last_ns, innermost->start_ns + innermost->children_ns);
    for (size_t i = 0; i < state->open.count; i++)
        fw_block_add(block, &(fw_event){FW_EVENT_CUT, end_ns});
    return true;
}

bool fw_try_block(fw_message_file *file, fw_block_codec *codec, const fw_entry *entry,
                  fw_block *block) {
    fw_message message;
    fw_error ignored;
    return fw_message_file_get(file, entry->offset, FW_MESSAGE_BLOCK, &message) &&
           fw_block_decode(codec, fw_message_body(&message), block, &ignored);
}

bool fw_capture_block(fw_capture *capture, const fw_stream *stream, const fw_entry *entry,
                      fw_block *block) {
    if (fw_entry_is_made_up(capture, entry))
        return make_cutting_block(stream, entry->track, block);
    return fw_try_block(&capture->file, capture->codec, entry, block) || unreadable(capture, entry);
}

bool fw_capture_gaps(fw_capture *capture, const fw_entry *entry, fw_gap_taker *take,
                     void *context) {
    fw_message message;
    fw_error err;
    return fw_capture_message(capture, entry, FW_MESSAGE_GAPS, &message) &&
           (fw_read_gaps(&message, take, context, &err) || unreadable(capture, entry));
}

static bool read_part(fw_capture *capture, const fw_entry *page, uint64_t offset, uint16_t type,
                      fw_reader *body) {
    fw_message message;
    if (offset < page->first_offset || offset >= page->offset ||
        !fw_message_file_get(&capture->file, offset, type, &message))
        return false;
    *body = fw_message_body(&message);
    return true;
}

bool fw_capture_summary(fw_capture *capture, const fw_entry *page, fw_summary_part part,
                        fw_summary *into) {
    fw_reader body;
    if (part == FW_SUMMARY_THREADS &&
        read_part(capture, page, page->digest_offset, FW_MESSAGE_DIGEST, &body) &&
        fw_read_digest_threads(body, into))
        return true;
    return read_part(capture, page, page->summary_offset, FW_MESSAGE_SUMMARY, &body) &&
           fw_read_summary(body, part, into);
}

bool fw_capture_uses(fw_capture *capture, const fw_entry *page, fw_uses *into) {
    fw_reader body;
    return read_part(capture, page, page->digest_offset, FW_MESSAGE_DIGEST, &body) &&
           fw_read_digest_uses(body, into);
}

bool fw_capture_frames(fw_capture *capture, const fw_entry *page, uint32_t track,
                       fw_marked_frames *frames) {
    fw_reader body;
    return page->level == 1 &&
           read_part(capture, page, page->digest_offset, FW_MESSAGE_DIGEST, &body) &&
           fw_read_digest_frames(body, track, frames);
}

bool fw_capture_outline(fw_capture *capture, const fw_entry *page, fw_reader *body) {
    return read_part(capture, page, page->outline_offset, FW_MESSAGE_OUTLINE, body);
}

static void rebuild_children(fw_capture *capture, const fw_stream *stream, const fw_entry *page,
                             fw_entries *children) {
    fw_index index = {0};
    fw_stream_index *rebuilt = fw_index_stream(&index, stream->index->id);
    fw_message_file covered = fw_message_file_view(&capture->file, page->offset);
    fw_message message;
    for (uint64_t offset = page->first_offset; fw_message_file_next(&covered, &offset, &message);
         offset += message.size)
        if (message.stream == rebuilt->id && message.sequence)
            fw_index_add_message(&index, rebuilt, &message, offset);
    children->count = 0;
    for (size_t i = 0; i < rebuilt->levels[0].count; i++) {
        fw_entry entry = rebuilt->levels[0].items[i];
        entry.known_depth = FW_MAX_DEPTH; /* What was open here began under an earlier page. */
        FW_PUSH(*children, entry);
    }
    fw_buffer_free(&covered.buffer);
    fw_index_free(&index);
}

static void copy_entries(fw_entries *to, const fw_entries *from) {
    FW_RESERVE(*to, from->count + 1);
    to->count = from->count;
    if (from->count)
        memcpy(to->items, from->items, from->count * sizeof *from->items);
}

static bool read_page(fw_capture *capture, const fw_entry *page, fw_entries *children) {
    fw_message message;
    if (!fw_message_file_get(&capture->file, page->offset, FW_MESSAGE_INDEX_PAGE, &message))
        return false;
    fw_reader body = fw_message_body(&message);
    return fw_read_entries(&body, page->level - 1, page->first_offset, page->offset, children);
}

void fw_capture_children(fw_capture *capture, const fw_stream *stream, const fw_entry *page,
                         fw_entries *children) {
    bool is_leaf = page->level == 1;
    if (is_leaf && capture->leaf.count && capture->leaf_offset == page->offset) {
        copy_entries(children, &capture->leaf);
    } else if (!read_page(capture, page, children)) {
        rebuild_children(capture, stream, page, children);
    } else if (is_leaf) {
        capture->leaf_offset = page->offset;
        copy_entries(&capture->leaf, children);
    }
}
