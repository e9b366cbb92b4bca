#include "base/reader.h"

static uint32_t refuse(fw_reader *r) {
    r->failed = true;
    return 0;
}

const uint8_t *fw_read_bytes(fw_reader *r, size_t count) {
    if (r->failed || count > r->size - r->pos) {
        r->failed = true;
        return NULL;
    }
    const uint8_t *start = r->data + r->pos;
    r->pos += count;
    return start;
}

uint64_t fw_read_fixed(fw_reader *r, size_t width) {
    const uint8_t *bytes = fw_read_bytes(r, width);
    return bytes ? fw_load_le(bytes, width) : 0;
}

uint64_t fw_read_ordered(fw_reader *r, size_t width, bool is_big_endian) {
    const uint8_t *bytes = fw_read_bytes(r, width);
    return bytes ? fw_load(bytes, width, is_big_endian) : 0;
}

uint64_t fw_read_varint(fw_reader *r) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && fw_reader_left(r); shift += 7) {
        uint8_t byte = r->data[r->pos++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return refuse(r);
}

int64_t fw_read_signed(fw_reader *r) {
    uint64_t zigzag = fw_read_varint(r);
    return (int64_t)(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

uint32_t fw_read_up_to(fw_reader *r, uint32_t max) {
    uint64_t value = fw_read_varint(r);
    return value <= max ? (uint32_t)value : refuse(r);
}

size_t fw_read_count(fw_reader *r) {
    uint64_t count = fw_read_varint(r);
    return count <= fw_reader_left(r) ? (size_t)count : refuse(r);
}

fw_reader fw_read_counted(fw_reader *r) {
    size_t size = fw_read_count(r);
    fw_reader part = fw_reader_of(fw_read_bytes(r, size), size);
    part.failed = r->failed;
    return part;
}
