/* The messages of all streams in order of their earliest start, and then of the file. A page of the
 * index is read only when its time comes. */
#pragma once
#include "base/heap.h"
#include "query/context.h"

typedef struct {
    const fw_stream *stream;
    fw_entry entry;
} fw_stream_entry;

typedef struct {
    fw_query_context *context;
    fw_walk_filter filter;
    uint32_t tracks;
    fw_heap waiting;
    fw_entries children;
} fw_entry_order;

/* It leaves out the blocks of other `tracks`, as fw_track_is_among() takes them, and of the threads
 * that the query does not want. */
void fw_entry_order_start(fw_entry_order *order, fw_query_context *context, fw_walk_filter filter,
                          uint32_t tracks);
void fw_entry_order_free(fw_entry_order *order);
/* False at the end. */
bool fw_entry_order_next(fw_entry_order *order, fw_stream_entry *next);
