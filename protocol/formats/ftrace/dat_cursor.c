#include "formats/ftrace/dat_header.h"

#include <stdarg.h>
#include <stdio.h>

void fw_dat_note_damage(fw_dat *dat, const char *format, ...) {
    if (*dat->damage.message)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(dat->damage.message, sizeof dat->damage.message, format, args);
    va_end(args);
}

fw_dat_cursor fw_dat_cursor_at(const fw_dat *dat, uint64_t offset) {
    return (fw_dat_cursor){dat->input, offset, dat->size, dat->is_big_endian, offset > dat->size};
}

static bool read_into(fw_dat_cursor *cursor, void *out, uint64_t size) {
    cursor->failed =
        cursor->failed || size > cursor->end - cursor->at ||
        (out && size && fw_input_read_at(cursor->input, out, (size_t)size, cursor->at) != size);
    cursor->at += cursor->failed ? 0 : size;
    return !cursor->failed;
}

uint64_t fw_dat_number(fw_dat_cursor *cursor, size_t width) {
    uint8_t bytes[8] = {0};
    return read_into(cursor, bytes, width) ? fw_load(bytes, width, cursor->is_big_endian) : 0;
}

bool fw_dat_bytes(fw_dat_cursor *cursor, uint64_t size, fw_buffer *out) {
    if (!out)
        return read_into(cursor, NULL, size);
    cursor->failed |= size > FW_DAT_MAX_PART_BYTES || size > cursor->end - cursor->at;
    if (cursor->failed || !read_into(cursor, fw_buffer_room(out, (size_t)size), size))
        return false;
    out->size += (size_t)size;
    return true;
}

void fw_dat_text(fw_dat_cursor *cursor, char *out, size_t capacity) {
    enum { MAX_BYTES = 1024 };
    size_t size = 0;
    for (char letter; (letter = (char)fw_dat_number(cursor, 1)); size++) {
        cursor->failed |= size == MAX_BYTES;
        if (size < capacity)
            out[size] = letter;
    }
    out[FW_MIN(size, capacity - 1)] = 0;
}

bool fw_dat_unpack(const fw_dat *dat, fw_dat_cursor *cursor, fw_buffer *out) {
    uint64_t packed_size = fw_dat_number(cursor, 4), size = fw_dat_number(cursor, 4);
    fw_buffer packed = {0};
    cursor->failed |= !packed_size;
    bool ok =
        fw_dat_bytes(cursor, packed_size, &packed) && dat->packing != FW_NOT_PACKED &&
        size <= FW_DAT_MAX_PART_BYTES &&
        fw_unpack_all(dat->packing, fw_reader_of(packed.data, packed.size), (size_t)size, out) &&
        out->size == size;
    fw_buffer_free(&packed);
    return ok;
}
