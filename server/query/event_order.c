#include "query/event_order.h"

#include <string.h>

static const struct {
    const char *name;
    uint32_t stored_as;
} item_kinds[FW_ITEM_KINDS] = {{"zone", FW_HAS_SPANS | 1U << FW_EVENT_SPAN},
                               {"gpu", FW_HAS_SPANS | 1U << FW_EVENT_SPAN},
                               {"instant", 1U << FW_EVENT_INSTANT},
                               {"counter", 1U << FW_EVENT_COUNTER},
                               {"switch", 1U << FW_EVENT_SWITCH},
                               {"wakeup", 1U << FW_EVENT_WAKEUP},
                               {"sample", 1U << FW_EVENT_SAMPLE},
                               {"gap", FW_HAS_GAPS},
                               {"lock", 1U << FW_EVENT_LOCK_WAIT},
                               {"alloc", 1U << FW_EVENT_ALLOCATION}};

/* A message that is waiting for its time, or once read, the rest of its items. */
typedef struct {
    const fw_stream *stream;
    fw_entry entry;
    fw_batch *batch;
} source;

struct fw_event_order {
    fw_query_context *context;
    fw_batch_maker maker;
    fw_entry_order unread; /* They go through the reader. */
    fw_heap sources;       /* Those that have been read, and the next that has not. */
    source *current;
};

const char *fw_item_kind_name(fw_item_kind kind) {
    return item_kinds[kind].name;
}

uint32_t fw_stored_kinds(uint32_t kinds) {
    uint32_t stored = 0;
    for (size_t kind = 0; kind < FW_ITEM_KINDS; kind++)
        if (kinds & 1U << kind)
            stored |= item_kinds[kind].stored_as;
    return stored;
}

bool fw_parse_item_kinds(const char *text, uint32_t *kinds, fw_error *err) {
    *kinds = text ? 0 : FW_ALL_ITEMS;
    while (text) {
        size_t length = strcspn(text, ","), kind = 0;
        while (kind < FW_ITEM_KINDS && (strlen(item_kinds[kind].name) != length ||
                                        strncmp(item_kinds[kind].name, text, length) != 0))
            kind++;
        if (kind == FW_ITEM_KINDS)
            return fw_fail(err,
                           "'%.*s' is not one of zone, gpu, instant, counter, switch, wakeup, "
                           "sample, gap, lock and alloc",
                           (int)FW_MIN(length, 60), text);
        *kinds |= 1U << kind;
        text = text[length] ? text + length + 1 : NULL;
    }
    return true;
}

/* At equal times, what is earlier in the file comes first, so a parent is before its child. */
static void queue(fw_heap *heap, source *waiting, int64_t time_ns) {
    fw_heap_push(heap, time_ns, waiting->entry.offset, waiting);
}

static bool next_message(void *unread, fw_stream_entry *next) {
    return fw_entry_order_next(unread, next);
}

static void queue_next_message(fw_event_order *order) {
    const fw_stream_entry *next = fw_read_ahead_next(order->maker.reader);
    if (!next)
        return;
    source *waiting = fw_resize(NULL, 1, sizeof *waiting);
    *waiting = (source){next->stream, next->entry};
    queue(&order->sources, waiting, fw_capture_time(next->stream, next->entry.first_ns));
}

fw_event_order *fw_event_order_open(fw_query_context *context, const fw_item_filter *filter) {
    fw_event_order *order = fw_alloc(sizeof *order);
    *order = (fw_event_order){context, {context->capture, *filter}};
    fw_walk_filter wanted = {fw_stored_kinds(filter->kinds), true, filter->from_ns, filter->to_ns};
    /* A damaged block is a gap too, whatever it held. */
    if (filter->kinds != FW_ALL_ITEMS && filter->kinds & 1U << FW_ITEM_GAP) {
        fw_capture_seek_damage(context->capture);
        wanted.kinds |= context->capture->unreadable.count ? FW_HAS_BLOCKS : 0;
    }
    fw_entry_order_start(&order->unread, context, wanted,
                         filter->kinds == 1U << FW_ITEM_GPU ? 1U << FW_TRACK_GPU_QUEUE
                                                            : filter->tracks);
    order->maker.reader = fw_read_ahead_open(context->capture, next_message, &order->unread);
    queue_next_message(order);
    return order;
}

static void free_source(fw_event_order *order, source *done) {
    if (done)
        fw_batch_give_back(&order->maker, done->batch);
    free(done);
}

void fw_event_order_close(fw_event_order *order) {
    fw_read_ahead_close(order->maker.reader);
    fw_entry_order_free(&order->unread);
    free_source(order, order->current);
    for (size_t i = 0; i < order->sources.count; i++)
        free_source(order, order->sources.items[i].item);
    free(order->sources.items);
    fw_batch_maker_free(&order->maker);
    free(order);
}

static void put_back(fw_event_order *order, source *used) {
    int64_t next_ns = used->batch ? fw_batch_next_start(used->batch) : INT64_MAX;
    if (next_ns == INT64_MAX)
        free_source(order, used);
    else
        queue(&order->sources, used, next_ns);
}

bool fw_event_order_next(fw_event_order *order, fw_item *item) {
    source *next = order->current;
    order->current = NULL;
    if (next && fw_batch_next_start(next->batch) >= fw_heap_next_time(&order->sources)) {
        put_back(order, next);
        next = NULL;
    }
    while (!next && !order->context->cancelled && (next = fw_heap_pop(&order->sources)) &&
           !next->batch) {
        if (fw_query_reached(order->context, &next->entry)) {
            next->batch = fw_batch_read(&order->maker, next->stream, &next->entry);
            queue_next_message(order);
        }
        put_back(order, next);
        next = NULL;
    }
    order->current = next;
    if (next)
        fw_batch_take(&order->maker, next->batch, item);
    return next != NULL;
}
