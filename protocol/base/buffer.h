/* A growable run of bytes. A zeroed buffer is empty and ready. Numbers are little-endian. */
#pragma once
#include <stdint.h>

#include "base/memory.h"

enum { FW_MAX_VARINT_BYTES = 10 };

typedef struct {
    uint8_t *data;
    size_t size, capacity;
} fw_buffer;

void fw_buffer_free(fw_buffer *buffer);
/* Room for `count` more bytes, which the caller fills and then adds to `size`. */
static inline uint8_t *fw_buffer_room(fw_buffer *buffer, size_t count) {
    if (count >= buffer->capacity - buffer->size)
        buffer->data = fw_grow(buffer->data, &buffer->capacity, buffer->size + count, 1);
    return buffer->data + buffer->size;
}

/* Removes the first `count` bytes. */
void fw_buffer_consume(fw_buffer *buffer, size_t count);
/* The contents with a NUL after them, which `size` does not count. */
const char *fw_buffer_text(fw_buffer *buffer);

void fw_put_bytes(fw_buffer *buffer, const void *bytes, size_t count);
void fw_put_text(fw_buffer *buffer, const char *text);
void fw_put_format(fw_buffer *buffer, const char *format, ...) FW_PRINTF(2, 3);
static inline void fw_put_u8(fw_buffer *buffer, uint8_t value) {
    *fw_buffer_room(buffer, 1) = value;
    buffer->size++;
}

void fw_put_fixed(fw_buffer *buffer, uint64_t value, size_t width);
/* LEB128, and its zigzag form for signed values. */
static inline void fw_put_varint(fw_buffer *buffer, uint64_t value) {
    uint8_t *out = fw_buffer_room(buffer, FW_MAX_VARINT_BYTES);
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    buffer->size = (size_t)(out - buffer->data);
}

void fw_put_signed(fw_buffer *buffer, int64_t value);
/* A varint length, then the bytes. */
void fw_put_counted(fw_buffer *buffer, const void *bytes, size_t count);

static inline void fw_store_le(uint8_t *out, uint64_t value, size_t width) {
    for (size_t i = 0; i < width; i++)
        out[i] = (uint8_t)(value >> (8 * i));
}
