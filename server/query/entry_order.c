#include "query/entry_order.h"

static bool is_wanted(const fw_entry_order *order, const fw_stream *stream, const fw_entry *entry) {
    if (!fw_entry_passes(stream, entry, &order->filter))
        return false;
    if (entry->level || !(entry->kinds & FW_HAS_BLOCKS))
        return true;
    return fw_track_is_among(fw_track_of(&stream->ids, entry->track), order->tracks) &&
           fw_query_keeps_track(order->context, stream, entry->track);
}

static void queue(fw_entry_order *order, const fw_stream *stream, const fw_entries *entries) {
    for (size_t i = 0; i < entries->count; i++) {
        const fw_entry *entry = &entries->items[i];
        if (!is_wanted(order, stream, entry))
            continue;
        fw_stream_entry *waiting = fw_resize(NULL, 1, sizeof *waiting);
        *waiting = (fw_stream_entry){stream, *entry};
        fw_heap_push(&order->waiting, fw_capture_time(stream, entry->first_ns),
                     entry->level ? entry->first_offset : entry->offset, waiting);
    }
}

void fw_entry_order_start(fw_entry_order *order, fw_query_context *context, fw_walk_filter filter,
                          uint32_t tracks) {
    *order = (fw_entry_order){context, filter, tracks};
    for (size_t i = 0; i < context->capture->streams.count; i++) {
        const fw_stream *stream = &context->capture->streams.items[i];
        for (size_t level = 0; level < FW_INDEX_LEVELS; level++)
            queue(order, stream, &stream->index->levels[level]);
    }
}

void fw_entry_order_free(fw_entry_order *order) {
    for (size_t i = 0; i < order->waiting.count; i++)
        free(order->waiting.items[i].item);
    free(order->waiting.items);
    free(order->children.items);
}

bool fw_entry_order_next(fw_entry_order *order, fw_stream_entry *next) {
    for (fw_stream_entry *first; (first = fw_heap_pop(&order->waiting));) {
        *next = *first;
        free(first);
        if (!next->entry.level)
            return true;
        fw_capture_children(order->context->capture, next->stream, &next->entry, &order->children);
        queue(order, next->stream, &order->children);
    }
    return false;
}
