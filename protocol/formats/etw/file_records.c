#include "formats/etw/file_records.h"

#include "base/memory.h"
#include "formats/etw/parts.h"

typedef enum { UNKNOWN, KERNEL, CLASSIC, EVENT, MESSAGE, OBSOLETE } family;

typedef struct {
    family family;
    uint8_t header_bytes, pointer_bytes;
} layout;

enum { ALIGNMENT = 8, TYPED_MARK = 0xc0, MESSAGE_MARK = 0x90, PERFINFO_BYTES = 16 };
enum { HAS_ITEMS = 0x01, IS_TEXT = 0x04, ITEM_HEAD_BYTES = 8, SCHEMA_ITEM = 11, TRAITS_ITEM = 12 };
enum {
    HAS_SEQUENCE = 0x01,
    HAS_GUID = 0x02,
    HAS_COMPONENT = 0x04,
    HAS_TIME = 0x08,
    HAS_IDS = 0x20
};
enum { PROCESS_GROUP = 0x03, IMAGE_GROUP = 0x14, IMAGE_LOAD = 10 };

static const layout KINDS[] = {
    [1] = {KERNEL, 32, 4},   [2] = {KERNEL, 32, 8},   [3] = {KERNEL, 24, 4},
    [4] = {KERNEL, 24, 8},   [10] = {CLASSIC, 48, 4}, [11] = {CLASSIC, 72, 4},
    [12] = {OBSOLETE, 8, 8}, [13] = {OBSOLETE, 8, 8}, [14] = {OBSOLETE, 8, 8},
    [16] = {KERNEL, 16, 4},  [17] = {KERNEL, 16, 8},  [18] = {EVENT, 80, 4},
    [19] = {EVENT, 80, 8},   [20] = {CLASSIC, 48, 8}, [21] = {CLASSIC, 72, 8},
};

/* A live logger names a kernel event's class, where a file has only its group. */
static const fw_guid GROUPS[] = {
    [0x00] = {0x68fdd900, 0x4a3e, 0x11d1, {0x84, 0xf4, 0x00, 0x00, 0xf8, 0x04, 0x64, 0xe3}},
    [0x01] = {0x3d6fa8d4, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}},
    [0x02] = {0x3d6fa8d3, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}},
    [0x03] = {0x3d6fa8d0, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}},
    [0x04] = {0x90cbdc39, 0x4a3e, 0x11d1, {0x84, 0xf4, 0x00, 0x00, 0xf8, 0x04, 0x64, 0xe3}},
    [0x05] = {0x3d6fa8d1, 0xfe05, 0x11d0, {0x9d, 0xda, 0x00, 0xc0, 0x4f, 0xd7, 0xba, 0x7c}},
    [0x06] = {0x9a280ac0, 0xc8e0, 0x11d1, {0x84, 0xe2, 0x00, 0xc0, 0x4f, 0xb9, 0x98, 0xa2}},
    [0x08] = {0xbf3a50c5, 0xa9c9, 0x4988, {0xa0, 0x05, 0x2d, 0xf0, 0xb7, 0xc8, 0x0f, 0x80}},
    [0x09] = {0xae53722e, 0xc863, 0x11d2, {0x86, 0x59, 0x00, 0xc0, 0x4f, 0xa3, 0x21, 0xa1}},
    [0x0b] = {0x01853a65, 0x418f, 0x4f36, {0xae, 0xfc, 0xdc, 0x0f, 0x1d, 0x2f, 0xd2, 0x35}},
    [0x0f] = {0xce1dbfb4, 0x137e, 0x4da6, {0x87, 0xb0, 0x3f, 0x59, 0xaa, 0x10, 0x2c, 0xbc}},
    [0x14] = {0x2cb15d1d, 0x5fc1, 0x11d2, {0xab, 0xe1, 0x00, 0xa0, 0xc9, 0x11, 0xf5, 0x18}},
    [0x18] = {0xdef2fe46, 0x7bd6, 0x4b80, {0xbd, 0x94, 0xf5, 0x7f, 0xe2, 0x0d, 0x0c, 0xe3}},
};

static inline uint16_t u16_at(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static inline uint32_t u32_at(const uint8_t *bytes) {
    return u16_at(bytes) | (uint32_t)u16_at(bytes + 2) << 16;
}

static inline uint64_t u64_at(const uint8_t *bytes) {
    return u32_at(bytes) | (uint64_t)u32_at(bytes + 4) << 32;
}

static layout layout_of(const uint8_t *head) {
    if (head[3] == TYPED_MARK && head[2] < FW_COUNT(KINDS))
        return KINDS[head[2]];
    return head[3] == MESSAGE_MARK ? (layout){MESSAGE, 8, 8} : (layout){UNKNOWN};
}

static size_t time_offset(layout kind) {
    return kind.header_bytes == PERFINFO_BYTES ? 8 : 16;
}

static void read_kernel(fw_reader *r, fw_etw_record *record) {
    const uint8_t *head = r->data;
    unsigned group = head[7] == PROCESS_GROUP && head[6] == IMAGE_LOAD ? IMAGE_GROUP : head[7];
    if (group < FW_COUNT(GROUPS))
        record->provider = GROUPS[group];
    record->version = head[0];
    record->opcode = head[6];
    if (head[1]) /* Hardware counters, and a PEBS index. */
        fw_read_bytes(r, (size_t)8 * ((head[1] & 7) + (head[1] >> 7)));
}

static void read_classic(const uint8_t *head, fw_etw_record *record) {
    memcpy(&record->provider, head + 24, sizeof(fw_guid));
    record->opcode = head[4];
    record->level = head[5];
    record->version = head[6];
}

static void read_items(fw_reader *r, fw_etw_record *record) {
    for (bool has_more = true; has_more;) {
        const uint8_t *item = fw_read_bytes(r, ITEM_HEAD_BYTES);
        if (!item)
            return;
        size_t size = u16_at(item), data_size = u16_at(item + 6);
        r->failed = size < ITEM_HEAD_BYTES + data_size;
        if (r->failed || !fw_read_bytes(r, size - ITEM_HEAD_BYTES))
            return;
        if (u16_at(item + 2) == SCHEMA_ITEM)
            record->schema = fw_reader_of(item + ITEM_HEAD_BYTES, data_size);
        else if (u16_at(item + 2) == TRAITS_ITEM)
            record->traits = fw_reader_of(item + ITEM_HEAD_BYTES, data_size);
        has_more = item[4] & 1;
    }
}

static void read_event(fw_reader *r, fw_etw_record *record) {
    const uint8_t *head = r->data;
    memcpy(&record->provider, head + 24, sizeof(fw_guid));
    memcpy(&record->activity, head + 64, sizeof(fw_guid));
    record->id = u16_at(head + 40);
    record->version = head[42];
    record->level = head[44];
    record->opcode = head[45];
    record->task = u16_at(head + 46);
    record->keywords = u64_at(head + 48);
    record->is_text = head[4] & IS_TEXT;
    if (head[4] & HAS_ITEMS)
        read_items(r, record);
}

/* A WPP message. */
static void read_message(fw_reader *r, fw_etw_record *record) {
    unsigned options = u16_at(r->data + 6);
    record->id = u16_at(r->data + 4);
    if (options & HAS_SEQUENCE)
        fw_read_bytes(r, 4);
    if (options & HAS_GUID)
        record->provider = fw_read_guid(r);
    else if (options & HAS_COMPONENT)
        fw_read_bytes(r, 4);
    if (options & HAS_TIME)
        record->ticks = (int64_t)fw_read_fixed(r, 8);
    if (options & HAS_IDS) {
        record->tid = (uint32_t)fw_read_fixed(r, 4);
        record->pid = (uint32_t)fw_read_fixed(r, 4);
    }
}

int64_t fw_etl_ticks_of(fw_reader start, int64_t otherwise) {
    const uint8_t *head = fw_read_bytes(&start, ALIGNMENT);
    layout kind = head ? layout_of(head) : (layout){UNKNOWN};
    fw_etw_record record = {.ticks = otherwise};
    if (kind.family == MESSAGE)
        read_message(&start, &record);
    else if (kind.header_bytes >= PERFINFO_BYTES && fw_read_bytes(&start, time_offset(kind)))
        record.ticks = (int64_t)u64_at(head + time_offset(kind));
    return start.failed ? otherwise : record.ticks;
}

fw_etl_found fw_etl_read_record(fw_reader *buffer, fw_etw_record *record) {
    static const fw_etw_record blank = {.pid = FW_ETW_NO_ID,
                                        .tid = FW_ETW_NO_ID,
                                        .schema.data = (const uint8_t *)"",
                                        .traits.data = (const uint8_t *)""};
    size_t left = fw_reader_left(buffer);
    const uint8_t *head = buffer->data + buffer->pos;
    if (!left || (left >= 4 && u32_at(head) == UINT32_MAX))
        return FW_ETL_END;
    layout kind = left < ALIGNMENT ? (layout){UNKNOWN} : layout_of(head);
    if (kind.family == UNKNOWN)
        return FW_ETL_BAD;
    size_t size = u16_at(head + (kind.family == KERNEL ? 4 : 0));
    if (size < kind.header_bytes || size > left)
        return FW_ETL_BAD;
    buffer->pos += FW_MIN((size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT, left);
    if (kind.family == OBSOLETE)
        return FW_ETL_OBSOLETE;

    uint16_t cpu = record->cpu;
    int64_t ticks =
        kind.family == MESSAGE ? record->ticks : (int64_t)u64_at(head + time_offset(kind));
    *record = blank;
    record->cpu = cpu;
    record->ticks = ticks;
    record->pointer_bytes = kind.pointer_bytes;
    record->is_classic = kind.family != EVENT;
    if (kind.header_bytes > PERFINFO_BYTES) {
        record->tid = u32_at(head + 8);
        record->pid = u32_at(head + 12);
    }
    fw_reader r = {head, size, kind.header_bytes, false};
    if (kind.family == KERNEL)
        read_kernel(&r, record);
    else if (kind.family == EVENT)
        read_event(&r, record);
    else if (kind.family == CLASSIC)
        read_classic(head, record);
    else
        read_message(&r, record);
    record->payload = fw_reader_of(head + r.pos, fw_reader_left(&r));
    return r.failed ? FW_ETL_BAD : FW_ETL_RECORD;
}
