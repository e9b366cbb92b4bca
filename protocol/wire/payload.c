#include "wire/payload.h"

#include <string.h>

/* A payload is its length, a mask of these, and the fields that are set, in this order. A later
 * release adds fields at the end, where this one does not look. */
enum {
    HAS_DESCRIPTION = 1 << 0,
    HAS_VALUE = 1 << 1,
    HAS_THREAD = 1 << 2,
    HAS_OTHER_THREAD = 1 << 3,
    HAS_STATE = 1 << 4,
    RAN_SINCE_LAST_SWITCH = 1 << 5, /* Stands for a duration, and has no bytes. */
    HAS_DURATION = 1 << 6,
    HAS_FLAGS = 1 << 7,
    HAS_TAGS = 1 << 8,
    HAS_LINK = 1 << 9,
    HAS_LEADS = 1 << 10,
    HAS_STACK = 1 << 11,
    HAS_NESTING = 1 << 12,
};

static void put_value(fw_buffer *out, const fw_value *value) {
    fw_put_varint(out, value->kind);
    if (value->kind == FW_VALUE_INT) {
        fw_put_signed(out, value->integer);
    } else if (value->kind == FW_VALUE_FLOAT) {
        uint64_t bits;
        memcpy(&bits, &value->real, sizeof bits);
        fw_put_fixed(out, bits, sizeof bits);
    } else if (value->kind == FW_VALUE_TEXT) {
        fw_put_counted(out, value->text.bytes, FW_MIN(value->text.size, FW_MAX_TEXT_BYTES));
    } else if (value->kind == FW_VALUE_VEC3) {
        uint32_t bits[3];
        memcpy(bits, value->vec3, sizeof bits);
        for (size_t i = 0; i < FW_COUNT(bits); i++)
            fw_put_fixed(out, bits[i], sizeof bits[i]);
    }
}

static fw_value read_value(fw_reader *r) {
    uint64_t kind = fw_read_varint(r);
    fw_value value = {.kind = kind <= FW_VALUE_VEC3 ? (fw_value_kind)kind : FW_VALUE_NONE};
    if (kind == FW_VALUE_INT) {
        value.integer = fw_read_signed(r);
    } else if (kind == FW_VALUE_FLOAT) {
        uint64_t bits = fw_read_fixed(r, sizeof bits);
        memcpy(&value.real, &bits, sizeof bits);
    } else if (kind == FW_VALUE_VEC3) {
        uint32_t bits[3];
        for (size_t i = 0; i < FW_COUNT(bits); i++)
            bits[i] = (uint32_t)fw_read_fixed(r, sizeof bits[i]);
        memcpy(value.vec3, bits, sizeof bits);
    } else if (kind != FW_VALUE_NONE) { /* Text, and every later kind, is counted bytes. */
        fw_reader text = fw_read_counted(r);
        value.text.bytes = (const char *)text.data;
        value.text.size = text.size;
    }
    return value;
}

static uint32_t flags_of(const fw_event *event) {
    return event->flags | (event->stack_depth > FW_MAX_STACK_FRAMES ? FW_FLAG_INCOMPLETE : 0);
}

static unsigned fields_of(const fw_event *event, int64_t last_switch_ns) {
    unsigned fields = (event->description ? HAS_DESCRIPTION : 0) |
                      (event->value.kind ? HAS_VALUE : 0) | (event->thread ? HAS_THREAD : 0) |
                      (event->other_thread ? HAS_OTHER_THREAD : 0) |
                      (event->state ? HAS_STATE : 0) | (flags_of(event) ? HAS_FLAGS : 0) |
                      (event->tag_count ? HAS_TAGS : 0) | (event->link ? HAS_LINK : 0) |
                      (event->submit_lead_ns || event->queue_lead_ns ? HAS_LEADS : 0) |
                      (event->stack_depth ? HAS_STACK : 0) |
                      (event->depth || event->children_ns ? HAS_NESTING : 0);
    if (!event->duration_ns)
        return fields;
    bool continues =
        event->kind == FW_EVENT_SWITCH && event->duration_ns == event->time_ns - last_switch_ns;
    return fields | (continues ? RAN_SINCE_LAST_SWITCH : HAS_DURATION);
}

static void put_lists(fw_buffer *out, const fw_event *event, unsigned fields) {
    if (fields & HAS_TAGS) {
        size_t count = FW_MIN(event->tag_count, FW_MAX_EVENT_TAGS);
        fw_put_varint(out, count);
        for (size_t i = 0; i < count; i++) {
            fw_put_varint(out, event->tags[i].key);
            put_value(out, &event->tags[i].value);
        }
    }
    if (fields & HAS_LINK)
        fw_put_varint(out, event->link);
    if (fields & HAS_LEADS) {
        fw_put_signed(out, event->submit_lead_ns);
        fw_put_signed(out, event->queue_lead_ns);
    }
    if (fields & HAS_STACK) {
        size_t depth = FW_MIN(event->stack_depth, FW_MAX_STACK_FRAMES);
        fw_put_varint(out, depth);
        for (size_t i = 0; i < depth; i++)
            fw_put_varint(out, event->stack[i]);
    }
}

/* One byte was left for the length, which is nearly always enough. */
static void fill_in_length(fw_buffer *out, size_t start) {
    size_t length = out->size - start - 1, extra = 0;
    for (size_t rest = length >> 7; rest; rest >>= 7)
        extra++;
    if (extra) {
        fw_buffer_room(out, extra);
        memmove(out->data + start + 1 + extra, out->data + start + 1, length);
        out->size += extra;
    }
    for (size_t i = 0; i <= extra; i++, length >>= 7)
        out->data[start + i] = (uint8_t)((length & 0x7f) | (i < extra ? 0x80 : 0));
}

void fw_put_payload(fw_buffer *out, const fw_event *event, int64_t *last_switch_ns) {
    size_t start = out->size;
    unsigned fields = fields_of(event, *last_switch_ns);
    fw_put_u8(out, 0);
    fw_put_varint(out, fields);
    if (fields & HAS_DESCRIPTION)
        fw_put_varint(out, event->description);
    if (fields & HAS_VALUE)
        put_value(out, &event->value);
    if (fields & HAS_THREAD)
        fw_put_varint(out, event->thread);
    if (fields & HAS_OTHER_THREAD)
        fw_put_varint(out, event->other_thread);
    if (fields & HAS_STATE)
        fw_put_varint(out, event->state);
    if (fields & HAS_DURATION)
        fw_put_varint(out, (uint64_t)event->duration_ns);
    if (fields & HAS_FLAGS)
        fw_put_varint(out, flags_of(event));
    put_lists(out, event, fields);
    if (fields & HAS_NESTING) {
        fw_put_varint(out, FW_MIN(event->depth, FW_MAX_DEPTH));
        fw_put_signed(out, event->children_ns);
    }
    fill_in_length(out, start);
    if (event->kind == FW_EVENT_SWITCH)
        *last_switch_ns = event->time_ns;
}

static void read_lists(fw_reader *r, fw_block_cursor *cursor, fw_event *event, uint64_t fields) {
    if (fields & HAS_TAGS) {
        event->tags = cursor->tags;
        event->tag_count = fw_read_up_to(r, FW_MAX_EVENT_TAGS);
        for (size_t i = 0; i < event->tag_count; i++) {
            cursor->tags[i].key = fw_read_up_to(r, FW_MAX_DESCRIPTIONS);
            cursor->tags[i].value = read_value(r);
        }
    }
    if (fields & HAS_LINK)
        event->link = fw_read_varint(r);
    if (fields & HAS_LEADS) {
        event->submit_lead_ns = fw_time_clamp(fw_read_signed(r));
        event->queue_lead_ns = fw_time_clamp(fw_read_signed(r));
    }
    if (fields & HAS_STACK) {
        event->stack = cursor->stack;
        event->stack_depth = fw_read_up_to(r, FW_MAX_STACK_FRAMES);
        for (size_t i = 0; i < event->stack_depth; i++)
            cursor->stack[i] = fw_read_up_to(r, FW_MAX_ID);
    }
}

bool fw_read_payload(fw_block_cursor *cursor, fw_event *event) {
    fw_reader r = fw_read_counted(&cursor->payloads);
    if (event->kind == FW_EVENT_UNKNOWN)
        return !r.failed;
    uint64_t fields = fw_read_varint(&r), duration = 0;
    if (fields & HAS_DESCRIPTION)
        event->description = fw_read_up_to(&r, FW_MAX_DESCRIPTIONS);
    if (fields & HAS_VALUE)
        event->value = read_value(&r);
    if (fields & HAS_THREAD)
        event->thread = fw_read_up_to(&r, FW_MAX_ID);
    if (fields & HAS_OTHER_THREAD)
        event->other_thread = fw_read_up_to(&r, FW_MAX_ID);
    if (fields & HAS_STATE)
        event->state = (fw_thread_state)fw_read_up_to(&r, UINT8_MAX);
    if (fields & RAN_SINCE_LAST_SWITCH)
        duration = (uint64_t)(event->time_ns - cursor->last_switch_ns);
    if (fields & HAS_DURATION)
        duration = fw_read_varint(&r);
    if (fields & HAS_FLAGS)
        event->flags = fw_read_up_to(&r, UINT32_MAX);
    read_lists(&r, cursor, event, fields);
    if (fields & HAS_NESTING) {
        event->depth = fw_read_up_to(&r, FW_MAX_DEPTH);
        event->children_ns = fw_read_signed(&r);
    }
    if (event->kind == FW_EVENT_SWITCH)
        cursor->last_switch_ns = event->time_ns;
    event->duration_ns = (int64_t)duration;
    return !r.failed && duration <= (uint64_t)(event->time_ns + FW_MAX_TIME_NS);
}
