#include "formats/etw/xpress.h"

#include "base/memory.h"

enum { CONTROL_BYTES = 4, CONTROL_BITS = 32, STRIDE = 8, NO_HALF = -1 };

static inline uint32_t take(fw_reader *in, size_t width) {
    if (in->size - in->pos < width) {
        in->failed = true;
        return 0;
    }
    in->pos += width;
    return (uint32_t)fw_load_le(in->data + in->pos - width, width);
}

/* Two matches share a byte; `spare_half` is what the first leaves of it. */
static inline uint64_t take_long_length(fw_reader *in, int *spare_half) {
    uint32_t value = (uint32_t)*spare_half;
    if (*spare_half == NO_HALF) {
        value = take(in, 1);
        *spare_half = (int)(value >> 4);
    } else {
        *spare_half = NO_HALF;
    }
    if ((value & 15) < 15)
        return (value & 15) + 10;
    value = take(in, 1);
    if (value < 255)
        return value + 25;
    value = take(in, 2);
    return (uint64_t)(value ? value : take(in, 4)) + 3;
}

static inline void repeat(uint8_t *to, size_t distance, size_t length, size_t room) {
    const uint8_t *from = to - distance;
    if (distance >= STRIDE && room - length >= STRIDE) {
        for (size_t i = 0; i < length; i += STRIDE)
            memcpy(to + i, from + i, STRIDE);
    } else {
        for (size_t i = 0; i < length; i++)
            to[i] = from[i];
    }
}

bool fw_xpress_unpack(fw_reader in, uint8_t *out, size_t size, size_t *made) {
    uint32_t control = 0;
    int bits = 0, spare_half = NO_HALF;
    size_t pos = 0;
    while (pos < size && !in.failed) {
        if (!bits) {
            control = take(&in, CONTROL_BYTES);
            bits = CONTROL_BITS;
        }
        if (!(control >> --bits & 1)) {
            out[pos] = (uint8_t)take(&in, 1);
            pos += !in.failed;
            continue;
        }
        uint32_t match = take(&in, 2);
        size_t distance = (match >> 3) + 1;
        uint64_t length = (match & 7) < 7 ? (match & 7) + 3 : take_long_length(&in, &spare_half);
        if (in.failed || distance > pos)
            break;
        size_t fitting = (size_t)FW_MIN(length, size - pos);
        repeat(out + pos, distance, fitting, size - pos);
        pos += fitting;
        in.failed = fitting < length;
    }
    *made = pos;
    /* The bit that ends the stream may have needed a control word of its own. */
    return pos == size && !in.failed && fw_reader_left(&in) <= CONTROL_BYTES;
}
