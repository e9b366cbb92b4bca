/* What the macros other than plain zones write. region.h lists each payload. */
#include "runtime.h"

enum { PIECE_BYTES = 1920 }; /* Four fill a chunk. */

static bool write_with_text(fw_record *record, const char *text) {
    record->text = text ? text : "";
    record->text_bytes = fw_sdk_text_bytes(text, FW_RECORD_TEXT_BYTES);
    return fw_sdk_write(record);
}

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

int fw_active_(void) {
    return fw_sdk_epoch() != 0;
}

void fw_thread_(const char *name) {
    fw_region *region = fw_sdk_region();
    fw_ring *ring = region && name ? fw_sdk_own_ring(region) : NULL;
    if (!ring || strncmp(ring->name, name, sizeof ring->name - 1) == 0)
        return;
    size_t size = fw_sdk_text_bytes(name, sizeof ring->name - 1);
    memcpy(ring->name, name, size);
    ring->name[size] = 0;
    if (!write_with_text(FW_OP_RECORD(FW_CLASS_UNCOUNTED, FW_OP_THREAD_NAME, 0, 0), ring->name))
        ring->state &= ~(uint32_t)FW_RING_ANNOUNCED; /* The next THREAD record carries it. */
}

void fw_frame_(fw_call_site_ *set) {
    fw_region *region = fw_sdk_region();
    if (region)
        fw_sdk_write(FW_OP_RECORD(FW_CLASS_MARK, FW_OP_FRAME, 2, fw_sdk_site_token(set),
                                  FW_LOAD(region->header.lost_marks, RELAXED)));
}

void fw_begin_dynamic_(fw_call_site_ *site, const char *text) {
    write_with_text(FW_OP_RECORD(FW_CLASS_BEGIN, FW_OP_BEGIN_TEXT, 1, fw_sdk_site_token(site)),
                    text);
}

void fw_tag_int_(fw_call_site_ *key, int64_t value) {
    fw_sdk_write(
        FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_TAG_INT, 2, fw_sdk_site_token(key), (uint64_t)value));
}

void fw_tag_float_(fw_call_site_ *key, double value) {
    fw_sdk_write(
        FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_TAG_FLOAT, 2, fw_sdk_site_token(key), bits_of(value)));
}

void fw_tag_string_(fw_call_site_ *key, const char *text) {
    write_with_text(FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_TAG_STRING, 1, fw_sdk_site_token(key)),
                    text);
}

void fw_tag_vec3_(fw_call_site_ *key, float x, float y, float z) {
    fw_record *record = FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_TAG_VEC3, 3, fw_sdk_site_token(key));
    const float parts[] = {x, y, z};
    memcpy(&record->words[1], parts, sizeof parts);
    fw_sdk_write(record);
}

void fw_counter_(fw_call_site_ *name, double value) {
    fw_sdk_write(
        FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_COUNTER, 2, fw_sdk_site_token(name), bits_of(value)));
}

void fw_message_(const char *text) {
    write_with_text(FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_MESSAGE, 0, 0), text);
}

void fw_trigger_(const char *reason) {
    write_with_text(FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_TRIGGER, 0, 0), reason);
}

void fw_attach_(const char *name, const void *data, size_t size) {
    size = data ? size : 0;
    /* The agent counts one that is too large as lost, from its size alone. */
    if (!write_with_text(FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_ATTACH, 1, size), name) ||
        size > FW_ATTACHMENT_BYTES)
        return;
    for (size_t done = 0; done < size; done += PIECE_BYTES) {
        fw_record *piece = FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_ATTACH_BYTES, 1, done);
        piece->text = (const char *)data + done;
        piece->text_bytes = size - done < PIECE_BYTES ? size - done : PIECE_BYTES;
        if (!fw_sdk_write(piece))
            return;
    }
}

/* The ring remembers its fiber, to say where it is after a gap that hid a switch. */
static void note_fiber(bool inside, uint64_t id) {
    fw_ring *ring = fw_sdk_ring;
    if (ring == &fw_sdk_no_ring)
        return;
    ring->fiber = id;
    ring->state = (ring->state & ~(uint32_t)FW_RING_IN_FIBER) | (inside ? FW_RING_IN_FIBER : 0);
}

void fw_fiber_enter_(uint64_t id, const char *name) {
    write_with_text(FW_OP_RECORD(FW_CLASS_FIBER, FW_OP_FIBER_ENTER, 1, id), name);
    note_fiber(true, id);
}

void fw_fiber_leave_(void) {
    fw_sdk_write(FW_OP_RECORD(FW_CLASS_FIBER, FW_OP_FIBER_LEAVE, 0, 0));
    note_fiber(false, 0);
}

void fw_async_begin_(fw_call_site_ *site, uint64_t id) {
    fw_sdk_write(FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_ASYNC_BEGIN, 2, fw_sdk_site_token(site), id));
}

void fw_async_end_(uint64_t id) {
    fw_sdk_write(FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_ASYNC_END, 1, id));
}

void fw_span_at_(fw_track_id track, fw_description_id description, int64_t begin, int64_t end) {
    fw_sdk_write(FW_OP_RECORD(FW_CLASS_PLAIN, FW_OP_SPAN, 4, track, description, (uint64_t)begin,
                              (uint64_t)end));
}
