/* Searches in arrays that are in order of time. An item's first member is its time, and for
 * FW_COVERING its second is its end. */
#pragma once
#include <stdint.h>

#include "base/memory.h"

static inline int fw_earlier_first(const void *a, const void *b) {
    return FW_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static inline const int64_t *fw_timed_item(const void *items, size_t size, size_t index) {
    return (const void *)((const char *)items + index * size);
}

/* How many items are before this time. */
static inline size_t fw_count_before(const void *items, size_t count, size_t size,
                                     int64_t time_ns) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (*fw_timed_item(items, size, middle) < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The item that holds this time, or NULL. Lowers `until_ns` to when that changes. */
static inline const void *fw_covering(const void *items, size_t count, size_t size, int64_t time_ns,
                                      int64_t *until_ns) {
    size_t begun = fw_count_before(items, count, size, time_ns + 1);
    if (begun < count)
        *until_ns = FW_MIN(*until_ns, *fw_timed_item(items, size, begun));
    const int64_t *last = begun ? fw_timed_item(items, size, begun - 1) : NULL;
    if (!last || last[1] <= time_ns)
        return NULL;
    *until_ns = FW_MIN(*until_ns, last[1]);
    return last;
}

#define FW_COUNT_BEFORE(array, time_ns)                                                            \
    fw_count_before((array).items, (array).count, sizeof *(array).items, time_ns)
#define FW_COVERING(array, time_ns, until_ns)                                                      \
    fw_covering((array).items, (array).count, sizeof *(array).items, time_ns, until_ns)
