/* The spans that are open on a track, outermost first. A zeroed stack is empty; free `items`. */
#pragma once
#include <stdint.h>

#include "base/memory.h"

typedef struct {
    uint32_t description;
    int64_t start_ns;
    int64_t children_ns; /* Of the direct children that have ended. */
} fw_open_span;

typedef FW_ARRAY(fw_open_span) fw_span_stack;

static inline void fw_span_push(fw_span_stack *stack, uint32_t description, int64_t start_ns) {
    if (stack->count == stack->capacity)
        FW_RESERVE(*stack, stack->count + 1);
    stack->items[stack->count++] = (fw_open_span){description, start_ns, 0};
}

/* The stack must not be empty. The result is valid until the next push. */
static inline const fw_open_span *fw_span_pop(fw_span_stack *stack, int64_t end_ns) {
    const fw_open_span *span = &stack->items[--stack->count];
    if (stack->count)
        stack->items[stack->count - 1].children_ns += end_ns - span->start_ns;
    return span;
}

void fw_span_stack_copy(fw_span_stack *to, const fw_span_stack *from);
/* How many spans, from the outermost, are the same in both. */
size_t fw_span_stack_shared(const fw_span_stack *a, const fw_span_stack *b);
