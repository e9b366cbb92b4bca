/* A growable run of bytes. A zeroed buffer is empty and ready. Numbers are little-endian. */
#pragma once
#include <stdint.h>

#include "base/memory.h"

typedef struct {
    uint8_t *data;
    size_t size, capacity;
} fw_buffer;

void fw_buffer_free(fw_buffer *buffer);
/* Room for `count` more bytes, which the caller fills and then adds to `size`. */
uint8_t *fw_buffer_room(fw_buffer *buffer, size_t count);
/* Removes the first `count` bytes. */
void fw_buffer_consume(fw_buffer *buffer, size_t count);
/* The contents with a NUL after them, which `size` does not count. */
const char *fw_buffer_text(fw_buffer *buffer);

void fw_put_bytes(fw_buffer *buffer, const void *bytes, size_t count);
void fw_put_text(fw_buffer *buffer, const char *text);
void fw_put_format(fw_buffer *buffer, const char *format, ...) FW_PRINTF(2, 3);
void fw_put_u8(fw_buffer *buffer, uint8_t value);
void fw_put_fixed(fw_buffer *buffer, uint64_t value, size_t width);
/* LEB128, and its zigzag form for signed values. */
void fw_put_varint(fw_buffer *buffer, uint64_t value);
void fw_put_signed(fw_buffer *buffer, int64_t value);
/* A varint length, then the bytes. */
void fw_put_counted(fw_buffer *buffer, const void *bytes, size_t count);

static inline void fw_store_le(uint8_t *out, uint64_t value, size_t width) {
    for (size_t i = 0; i < width; i++)
        out[i] = (uint8_t)(value >> (8 * i));
}
