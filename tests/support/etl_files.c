#include "support/etl_files.h"

#include "support/fuzz.h"

enum { HEAD = 72, BUFFERS_WRITTEN = 140, MAX_DISTANCE = 256 };

static uint8_t *put_zeros(fw_buffer *out, size_t count) {
    uint8_t *bytes = memset(fw_buffer_room(out, count + 1), 0, count);
    out->size += count;
    return bytes;
}

static void align(fw_buffer *out) {
    put_zeros(out, -out->size % 8);
}

fw_test_etl fw_test_etl_new(void) {
    enum { SIZE = 32 + 280 + 12 };
    fw_test_etl etl = {0};
    uint8_t *record = put_zeros(&etl.records, SIZE), *header = record + 32;
    fw_store_le(record, 0xc0020002 | (uint64_t)SIZE << 32, 8);
    fw_store_le(record + 16, FW_TEST_ETL_START, 8);
    fw_store_le(header, FW_TEST_ETL_BUFFER_BYTES, 4);
    header[4] = 10;
    fw_store_le(header + 8, 19045, 4);
    fw_store_le(header + 12, FW_TEST_ETL_CPUS, 4);
    fw_store_le(header + 52, 2000, 4);
    fw_store_le(header + 256, 10000000, 8);
    fw_store_le(header + 264, 133500000000000000, 8);
    header[272] = 1;
    header[280] = 'L';
    align(&etl.records);
    fw_test_etl_flush(&etl, 0, 0);
    return etl;
}

void fw_test_etl_free(fw_test_etl *etl) {
    fw_buffer_free(&etl->file);
    fw_buffer_free(&etl->records);
}

void fw_test_etl_kernel(fw_test_etl *etl, int64_t ticks, unsigned group, unsigned opcode,
                        unsigned version, fw_reader payload) {
    fw_put_fixed(&etl->records, 0xc0110000 | version, 4);
    fw_put_fixed(&etl->records, (16 + payload.size) | opcode << 16 | group << 24, 4);
    fw_put_fixed(&etl->records, (uint64_t)(FW_TEST_ETL_START + ticks), 8);
    fw_put_bytes(&etl->records, payload.data, payload.size);
    align(&etl->records);
}

static void put_item(fw_buffer *out, unsigned type, bool has_more, fw_reader data) {
    const uint64_t words[] = {(10 + data.size + 7) / 8 * 8, type, has_more, 2 + data.size,
                              2 + data.size};
    for (size_t i = 0; i < FW_COUNT(words); i++)
        fw_put_fixed(out, words[i], 2);
    fw_put_bytes(out, data.data, data.size);
    align(out);
}

void fw_test_etl_event(fw_test_etl *etl, const fw_etw_record *event) {
    fw_buffer *out = &etl->records;
    size_t start = out->size;
    uint8_t *head = put_zeros(out, 80);
    fw_store_le(head + 2, 0xc013, 2);
    head[4] = event->schema.size > 0;
    fw_store_le(head + 8, event->tid | (uint64_t)event->pid << 32, 8);
    fw_store_le(head + 16, (uint64_t)(FW_TEST_ETL_START + event->ticks), 8);
    memcpy(head + 24, &event->provider, sizeof(fw_guid));
    fw_store_le(head + 40, event->id, 2);
    head[42] = event->version;
    head[45] = event->opcode;
    memcpy(head + 64, &event->activity, sizeof(fw_guid));
    if (event->traits.size)
        put_item(out, 12, true, event->traits);
    if (event->schema.size)
        put_item(out, 11, false, event->schema);
    if (event->payload.size)
        fw_put_bytes(out, event->payload.data, event->payload.size);
    fw_store_le(out->data + start, out->size - start, 2);
    align(out);
}

size_t fw_test_etl_flush(fw_test_etl *etl, unsigned cpu, unsigned flags) {
    fw_buffer *file = &etl->file;
    size_t start = file->size, used = HEAD + etl->records.size;
    FW_REQUIRE(used <= FW_TEST_ETL_BUFFER_BYTES);
    uint8_t *head = put_zeros(file, HEAD);
    fw_store_le(head + 0x28, cpu, 2);
    fw_store_le(head + 0x30, used, 4);
    head[0x34] = (uint8_t)(flags | 0x20);
    if (flags & FW_TEST_ETL_COMPRESSED) {
        fw_test_xpress(file, etl->records.data, etl->records.size);
    } else {
        size_t spare = FW_TEST_ETL_BUFFER_BYTES - used;
        fw_put_bytes(file, etl->records.data, etl->records.size);
        memset(put_zeros(file, spare), 0xff, spare);
    }
    fw_store_le(file->data + start, file->size - start, 4);
    uint8_t *written = file->data + BUFFERS_WRITTEN;
    fw_store_le(written, fw_load_le(written, 4) + 1, 4);
    etl->records.size = 0;
    return start;
}

static size_t longest_match(const uint8_t *bytes, size_t pos, size_t size, size_t *distance) {
    size_t best = 0;
    for (size_t back = 1; back <= FW_MIN(pos, MAX_DISTANCE); back++) {
        size_t length = 0;
        while (pos + length < size && bytes[pos + length] == bytes[pos + length - back])
            length++;
        if (length > best) {
            best = length;
            *distance = back;
        }
    }
    return best;
}

/* `*shared` is the place of a byte whose high half is free, or 0. */
static void put_match(fw_buffer *out, size_t distance, size_t length, size_t *shared) {
    fw_put_fixed(out, (distance - 1) << 3 | FW_MIN(length - 3, 7), 2);
    if (length < 10)
        return;
    uint8_t half = (uint8_t)FW_MIN(length - 10, 15);
    if (*shared)
        out->data[*shared] |= (uint8_t)(half << 4);
    else
        fw_put_u8(out, half);
    *shared = *shared ? 0 : out->size - 1;
    if (length >= 25)
        fw_put_u8(out, (uint8_t)FW_MIN(length - 25, 255));
    if (length >= 280)
        fw_put_fixed(out, length - 3 > UINT16_MAX ? 0 : length - 3, 2);
    if (length - 3 > UINT16_MAX)
        fw_put_fixed(out, length - 3, 4);
}

void fw_test_xpress(fw_buffer *out, const uint8_t *bytes, size_t size) {
    for (size_t pos = 0, shared = 0, bits = 0; !bits;) {
        size_t place = out->size;
        uint32_t control = UINT32_MAX;
        put_zeros(out, 4);
        for (bits = 32; bits && pos < size; bits--) {
            size_t distance = 0, length = longest_match(bytes, pos, size, &distance);
            if (length >= 3) {
                put_match(out, distance, length, &shared);
                pos += length;
            } else {
                control ^= UINT32_C(1) << (bits - 1);
                fw_put_u8(out, bytes[pos++]);
            }
        }
        fw_store_le(out->data + place, control, 4);
    }
}
