/* A priority queue for merging by time: the smallest `time` first, then the smallest `rank`.
 * A zeroed heap is empty and ready; `items[0]` is the next to come. Free `items` when done. */
#pragma once
#include <stdint.h>

#include "base/memory.h"

typedef struct {
    int64_t time;
    uint64_t rank;
    void *item;
} fw_heap_entry;

typedef FW_ARRAY(fw_heap_entry) fw_heap;

void fw_heap_push(fw_heap *heap, int64_t time, uint64_t rank, void *item);
/* NULL when empty. */
void *fw_heap_pop(fw_heap *heap);

static inline int64_t fw_heap_next_time(const fw_heap *heap) {
    return heap->count ? heap->items[0].time : INT64_MAX;
}
