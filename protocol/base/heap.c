#include "base/heap.h"

#include <stdbool.h>

static bool before(const fw_heap_entry *a, const fw_heap_entry *b) {
    return a->time != b->time ? a->time < b->time : a->rank < b->rank;
}

void fw_heap_push(fw_heap *heap, int64_t time, uint64_t rank, void *item) {
    fw_heap_entry entry = {time, rank, item};
    FW_RESERVE(*heap, heap->count + 1);
    size_t i = heap->count++;
    for (; i && before(&entry, &heap->items[(i - 1) / 2]); i = (i - 1) / 2)
        heap->items[i] = heap->items[(i - 1) / 2];
    heap->items[i] = entry;
}

void *fw_heap_pop(fw_heap *heap) {
    if (!heap->count)
        return NULL;
    fw_heap_entry *items = heap->items;
    void *first = items[0].item;
    fw_heap_entry last = items[--heap->count];
    size_t i = 0;
    for (size_t child = 1; child < heap->count; i = child, child = 2 * i + 1) {
        if (child + 1 < heap->count && before(&items[child + 1], &items[child]))
            child++;
        if (!before(&items[child], &last))
            break;
        items[i] = items[child];
    }
    items[i] = last;
    return first;
}
