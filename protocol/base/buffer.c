#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void fw_buffer_free(fw_buffer *buffer) {
    free(buffer->data);
    *buffer = (fw_buffer){0};
}

void fw_buffer_consume(fw_buffer *buffer, size_t count) {
    buffer->size -= count;
    if (count && buffer->size)
        memmove(buffer->data, buffer->data + count, buffer->size);
}

const char *fw_buffer_text(fw_buffer *buffer) {
    *fw_buffer_room(buffer, 1) = 0;
    return (const char *)buffer->data;
}

void fw_put_bytes(fw_buffer *buffer, const void *bytes, size_t count) {
    if (!count)
        return;
    memcpy(fw_buffer_room(buffer, count), bytes, count);
    buffer->size += count;
}

void fw_put_text(fw_buffer *buffer, const char *text) {
    fw_put_bytes(buffer, text, strlen(text));
}

void fw_put_format(fw_buffer *buffer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (length <= 0)
        return;
    va_start(args, format);
    vsnprintf((char *)fw_buffer_room(buffer, (size_t)length + 1), (size_t)length + 1, format, args);
    va_end(args);
    buffer->size += (size_t)length;
}

void fw_put_fixed(fw_buffer *buffer, uint64_t value, size_t width) {
    fw_store_le(fw_buffer_room(buffer, width), value, width);
    buffer->size += width;
}

void fw_put_signed(fw_buffer *buffer, int64_t value) {
    fw_put_varint(buffer, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

void fw_put_counted(fw_buffer *buffer, const void *bytes, size_t count) {
    fw_put_varint(buffer, count);
    fw_put_bytes(buffer, bytes, count);
}
