#include "query/frame_allocations.h"

#include "query/event_order.h"

struct fw_frame_allocations {
    const fw_tables *tables;
    const fw_process_row *process;
    fw_event_order *order;
    fw_item next;
    bool has_next;
    fw_allocated frame, total;
};

fw_frame_allocations *fw_frame_allocations_open(fw_query_context *context, fw_frame_list *list,
                                                uint64_t first, uint64_t end) {
    if (!fw_has_allocations(context->capture))
        return NULL;
    fw_item_filter filter = {1U << FW_ITEM_ALLOCATION, INT64_MAX, INT64_MAX};
    if (first < end)
        filter.from_ns = fw_frame_at(list, first)->start_ns;
    fw_frame_allocations *reader = fw_alloc(sizeof *reader);
    *reader = (fw_frame_allocations){&context->capture->tables, list->process,
                                     fw_event_order_open(context, &filter)};
    reader->has_next = first < end && fw_event_order_next(reader->order, &reader->next);
    return reader;
}

void fw_frame_allocations_close(fw_frame_allocations *reader) {
    if (reader)
        fw_event_order_close(reader->order);
    free(reader);
}

const fw_allocated *fw_frame_allocations_in(fw_frame_allocations *reader, const fw_frame *frame) {
    if (!reader)
        return NULL;
    reader->frame = (fw_allocated){0};
    const fw_item *item = &reader->next;
    for (; reader->has_next && item->start_ns < fw_time_add(frame->start_ns, frame->duration_ns);
         reader->has_next = fw_event_order_next(reader->order, &reader->next)) {
        const fw_thread_row *thread =
            fw_thread_of(reader->tables, &item->stream->ids, item->thread);
        if (item->kind != FW_ITEM_ALLOCATION || item->start_ns < frame->start_ns ||
            (reader->process && thread->process != reader->process))
            continue;
        fw_allocated_add(&reader->frame, item->event);
        fw_allocated_add(&reader->total, item->event);
    }
    return &reader->frame;
}

const fw_allocated *fw_frame_allocations_total(const fw_frame_allocations *reader) {
    return &reader->total;
}
