#include "model/spans.h"

#include <string.h>

void fw_span_stack_copy(fw_span_stack *to, const fw_span_stack *from) {
    to->count = from->count;
    if (from->count)
        memcpy(FW_RESERVE(*to, from->count), from->items, from->count * sizeof *from->items);
}

size_t fw_span_stack_shared(const fw_span_stack *a, const fw_span_stack *b) {
    size_t depth = 0;
    while (depth < a->count && depth < b->count &&
           a->items[depth].description == b->items[depth].description &&
           a->items[depth].start_ns == b->items[depth].start_ns)
        depth++;
    return depth;
}
