#include "store/histogram.h"

#include <string.h>

enum { GROWTH_STEP = 32 };

static uint32_t shift_of(uint32_t bucket) {
    return FW_MAX(bucket >> FW_BUCKET_BITS, 1) - 1;
}

uint64_t fw_bucket_start(uint32_t bucket) {
    uint32_t shift = shift_of(bucket);
    return (uint64_t)(bucket - (shift << FW_BUCKET_BITS)) << shift;
}

uint64_t fw_bucket_width(uint32_t bucket) {
    return UINT64_C(1) << shift_of(bucket);
}

void fw_histogram_free(fw_histogram *histogram) {
    free(histogram->counts);
    *histogram = (fw_histogram){0};
}

void fw_histogram_widen(fw_histogram *histogram, uint32_t bucket) {
    fw_histogram old = *histogram;
    uint32_t first = bucket, end = bucket + 1;
    /* A name that is used once, as dynamic names often are, costs one bucket. */
    if (old.length) {
        first = FW_MIN(old.first, bucket - bucket % GROWTH_STEP);
        end = FW_MAX(old.first + old.length, bucket - bucket % GROWTH_STEP + GROWTH_STEP);
    }
    *histogram = (fw_histogram){fw_alloc((end - first) * sizeof *old.counts), first, end - first};
    if (old.length)
        memcpy(histogram->counts + (old.first - first), old.counts,
               old.length * sizeof *old.counts);
    free(old.counts);
}

void fw_histogram_merge(fw_histogram *into, const fw_histogram *from) {
    for (uint32_t i = 0; i < from->length; i++)
        if (from->counts[i])
            fw_histogram_add(into, from->first + i, from->counts[i]);
}

uint32_t fw_histogram_find(const fw_histogram *histogram, uint64_t *rank) {
    uint32_t i = 0;
    for (; i + 1 < histogram->length && histogram->counts[i] < *rank; i++)
        *rank -= histogram->counts[i];
    return histogram->first + i;
}

uint64_t fw_nearest_rank(uint64_t count, unsigned percent) {
    return count / 100 * percent + (count % 100 * percent + 99) / 100;
}

/* Each used bucket is its distance from the last and its count. A distance of 0 ends the list. */
void fw_put_histogram(fw_buffer *out, const fw_histogram *histogram) {
    uint32_t after_last = 0;
    for (uint32_t i = 0; i < histogram->length; i++) {
        if (!histogram->counts[i])
            continue;
        uint32_t after = histogram->first + i + 1;
        fw_put_varint(out, after - after_last);
        fw_put_varint(out, histogram->counts[i]);
        after_last = after;
    }
    fw_put_varint(out, 0);
}

void fw_read_histogram(fw_reader *r, fw_histogram *into) {
    for (uint32_t after = 0, step; (step = fw_read_up_to(r, FW_BUCKETS - after));) {
        after += step;
        fw_histogram_add(into, after - 1, fw_read_varint(r));
    }
}
