#include "base/reader.h"

uint64_t fw_read_ordered(fw_reader *r, size_t width, bool is_big_endian) {
    const uint8_t *bytes = fw_read_bytes(r, width);
    return bytes ? fw_load(bytes, width, is_big_endian) : 0;
}

uint64_t fw_read_long_varint(fw_reader *r) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && fw_reader_left(r); shift += 7) {
        uint8_t byte = r->data[r->pos++];
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    return fw_reader_refuse(r);
}

int64_t fw_read_signed(fw_reader *r) {
    uint64_t zigzag = fw_read_varint(r);
    return (int64_t)(zigzag >> 1 ^ (0 - (zigzag & 1)));
}
