/* framewake_gpu.h. Ticks go to the agent as they are: it keeps the clocks. */
#include "runtime.h"

enum { NAME_BYTES = 1023, KEY_BYTES = FW_SHORT_NAME_BYTES - 1 };

typedef struct {
    char bytes[FW_RECORD_TEXT_BYTES];
    size_t size;
} span_text;

static uint64_t last_link;

static fw_region_queue *queue_at(fw_region *region, fw_gpu_queue_id queue) {
    return (fw_region_queue *)&region->descriptions[queue];
}

fw_gpu_queue_id fw_gpu_queue(const char *name, double ns_per_tick, unsigned valid_bits) {
    fw_region *region = fw_sdk_region();
    fw_gpu_queue_id queue = region ? fw_sdk_reserve(region, sizeof(fw_region_queue)) : 0;
    if (queue)
        *queue_at(region, queue) =
            (fw_region_queue){FW_QUEUE_MAGIC, ns_per_tick, valid_bits, fw_track(name)};
    return queue;
}

void fw_gpu_rename(fw_gpu_queue_id queue, const char *name) {
    fw_region *region = fw_sdk_region();
    if (!region || queue > FW_LAST_QUEUE || queue_at(region, queue)->magic != FW_QUEUE_MAGIC)
        return;
    FW_STORE(queue_at(region, queue)->name, fw_track(name), RELEASE);
    fw_sdk_write(FW_OP_RECORD(FW_CLASS_UNCOUNTED, FW_OP_GPU_RENAME, 1, queue));
}

uint32_t fw_gpu_recording(void) {
    return fw_sdk_epoch();
}

void fw_gpu_calibrate(fw_gpu_queue_id queue, uint64_t ticks, int64_t cpu_ns, int is_estimate) {
    fw_sdk_write(FW_OP_RECORD(FW_CLASS_UNCOUNTED, FW_OP_GPU_CALIBRATE, 4, queue, ticks,
                              (uint64_t)cpu_ns, is_estimate != 0));
}

fw_gpu_call fw_gpu_mark(void) {
    uint32_t epoch = fw_sdk_epoch();
    if (!epoch)
        return (fw_gpu_call){0};
    uint64_t link = FW_ADD(last_link, 1) + 1;
    bool written = fw_sdk_write(FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_GPU_MARK, 1, link));
    return (fw_gpu_call){written ? link : 0, fw_now(), fw_sdk_ring->owner_tid, epoch};
}

static bool add_bytes(span_text *out, const void *bytes, size_t size) {
    if (size > sizeof out->bytes - out->size)
        return false;
    memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
    return true;
}

static bool add_text(span_text *out, const char *text, size_t limit) {
    return add_bytes(out, text ? text : "", fw_sdk_text_bytes(text, limit)) &&
           add_bytes(out, "", 1);
}

static void add_tag(span_text *out, const fw_gpu_tag *tag) {
    size_t start = out->size;
    uint8_t is_text = tag->text != NULL;
    if (!add_text(out, tag->key, KEY_BYTES) || !add_bytes(out, &is_text, 1) ||
        !(is_text ? add_text(out, tag->text, NAME_BYTES)
                  : add_bytes(out, &tag->number, sizeof tag->number)))
        out->size = start;
}

static bool write_span(const fw_gpu_span *span, uint32_t epoch) {
    span_text text;
    text.size = 0;
    add_text(&text, span->name, NAME_BYTES);
    add_text(&text, span->category, KEY_BYTES);
    for (size_t i = 0; span->tags && i < span->tag_count && i < FW_GPU_TAGS; i++)
        add_tag(&text, &span->tags[i]);
    fw_record *record =
        FW_OP_RECORD(FW_CLASS_UNCOUNTED, FW_OP_GPU_SPAN, 5, span->begin, span->end,
                     span->has_pre_start ? span->pre_start : span->begin, span->depth,
                     span->recorded_by.recording == epoch ? span->recorded_by.link : 0);
    record->text = text.bytes;
    record->text_bytes = text.size;
    return fw_sdk_write(record);
}

void fw_gpu_spans(fw_gpu_queue_id queue, fw_gpu_call submit, const fw_gpu_span *spans,
                  size_t count) {
    uint32_t epoch = fw_sdk_epoch();
    if (!epoch || !spans || !count)
        return;
    if (submit.recording != epoch) /* Its mark is in another capture, but its time still holds. */
        submit.link = 0;
    size_t done = 0;
    /* After one is dropped so are the rest, which could be taken for another's children. */
    if (fw_sdk_write(FW_OP_RECORD(FW_CLASS_UNCOUNTED, FW_OP_GPU_SUBMIT, 5, queue, count,
                                  submit.link, (uint64_t)submit.time_ns, submit.thread)))
        while (done < count && write_span(&spans[done], epoch))
            done++;
    if (done < count)
        fw_sdk_count_dropped(count - done);
}

void fw_gpu_lost(fw_gpu_queue_id queue, uint64_t count, const char *reason) {
    fw_record *record = FW_OP_RECORD(FW_CLASS_UNCOUNTED, FW_OP_GPU_LOST, 2, queue, count);
    record->text = reason ? reason : "";
    record->text_bytes = fw_sdk_text_bytes(reason, NAME_BYTES);
    if (count && !fw_sdk_write(record))
        fw_sdk_count_dropped(count);
}

void fw_gpu_note(const char *text) {
    fw_region *region = fw_sdk_region();
    if (!region || !text || !*text || FW_LOAD(region->notes[FW_NOTES - 1], RELAXED))
        return;
    uint32_t token = fw_describe(text, NULL, 0, 0);
    for (size_t i = 0; i < FW_NOTES; i++) {
        uint32_t there = 0;
        if (FW_SWAP_IF(region->notes[i], there, token) || there == token)
            return;
    }
}

void fw_gpu_present(void) {
    if (fw_sdk_epoch())
        fw_sdk_write(FW_OP_RECORD(FW_CLASS_MARK, FW_OP_GPU_PRESENT, 1,
                                  FW_LOAD(fw_sdk_region()->header.lost_marks, RELAXED)));
}
