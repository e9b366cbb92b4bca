#include "store/summary_codec.h"

#include <zstd.h>

enum { MAX_PLAIN_BYTES = 16 << 20 };

static void put_plain(fw_buffer *out, const fw_summary *summary) {
    size_t after_last = 0;
    for (size_t key = 0; key < summary->zones.count; key++) {
        const fw_zone_stats *stats = summary->zones.items[key];
        if (!stats)
            continue;
        fw_put_varint(out, key + 1 - after_last);
        after_last = key + 1;
        fw_put_varint(out, stats->count);
        fw_put_varint(out, stats->total_ns);
        fw_put_varint(out, stats->self_ns);
        fw_put_varint(out, stats->min_ns);
        fw_put_varint(out, stats->max_ns);
        fw_put_histogram(out, &stats->histogram);
    }
    fw_put_varint(out, 0);
    fw_put_varint(out, summary->threads.count);
    FW_MAP_EACH(slot, &summary->threads) {
        const fw_thread_stats *stats = slot->pointer;
        fw_put_varint(out, slot->key);
        fw_put_varint(out, stats->zones);
        fw_put_varint(out, stats->cpu_ns);
    }
}

bool fw_put_summary(fw_buffer *out, const fw_summary *summary) {
    fw_buffer plain = {0};
    put_plain(&plain, summary);
    bool fits = plain.size <= MAX_PLAIN_BYTES;
    if (fits) {
        size_t bound = ZSTD_compressBound(plain.size);
        size_t size = ZSTD_compress(fw_buffer_room(out, bound), bound, plain.data, plain.size, 1);
        fits = !ZSTD_isError(size);
        out->size += fits ? size : 0;
    }
    fw_buffer_free(&plain);
    return fits;
}

static void read_plain(fw_reader *r, fw_summary *summary) {
    const uint32_t keys = (uint32_t)fw_zone_key(FW_MAX_DESCRIPTIONS, true) + 1;
    for (uint32_t after = 0, step; (step = fw_read_up_to(r, keys - after));) {
        after += step;
        fw_zone_stats *stats = fw_summary_zone(summary, after - 1);
        stats->count = fw_read_varint(r);
        stats->total_ns = fw_read_varint(r);
        stats->self_ns = fw_read_varint(r);
        stats->min_ns = fw_read_varint(r);
        stats->max_ns = fw_read_varint(r);
        fw_read_histogram(r, &stats->histogram);
    }
    for (size_t left = fw_read_count(r); left && !r->failed; left--) {
        fw_thread_stats *stats = fw_summary_thread(summary, fw_read_up_to(r, FW_MAX_ID));
        stats->zones = fw_read_varint(r);
        stats->cpu_ns = fw_read_varint(r);
    }
}

bool fw_read_summary(fw_reader body, fw_summary *into) {
    unsigned long long size = ZSTD_getFrameContentSize(body.data, body.size);
    if (!size || size > MAX_PLAIN_BYTES)
        return false;
    uint8_t *plain = fw_resize(NULL, (size_t)size, 1);
    fw_reader r = fw_reader_of(plain, (size_t)size);
    r.failed = ZSTD_decompress(plain, (size_t)size, body.data, body.size) != size;
    fw_summary summary = {0};
    read_plain(&r, &summary);
    if (!r.failed)
        fw_summary_merge(into, &summary);
    fw_summary_free(&summary);
    free(plain);
    return !r.failed;
}
