#include "base/reader.h"

#include "base/memory.h"

uint64_t fw_read_ordered(fw_reader *r, size_t width, bool is_big_endian) {
    const uint8_t *bytes = fw_read_bytes(r, width);
    return bytes ? fw_load(bytes, width, is_big_endian) : 0;
}

uint64_t fw_read_long_varint(fw_reader *r) {
    enum { MOST_BYTES = 10 };
    size_t left = FW_MIN(fw_reader_left(r), MOST_BYTES);
    uint64_t value = 0;
    for (size_t i = 0; i < left; i++) {
        uint8_t byte = r->data[r->pos + i];
        value |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            r->pos += i + 1;
            return value;
        }
    }
    r->pos += left;
    return fw_reader_refuse(r);
}
