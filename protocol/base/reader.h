/* Reads untrusted bytes. An overrun or a value out of range sets `failed` for good and reads as
 * zero, so callers check once for each record. Numbers are little-endian. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const uint8_t *data; /* Borrowed; outlives the reader. */
    size_t size, pos;
    bool failed;
} fw_reader;

static inline fw_reader fw_reader_of(const void *data, size_t size) {
    return (fw_reader){.data = data ? data : (const void *)"", .size = size};
}

static inline size_t fw_reader_left(const fw_reader *r) {
    return r->failed ? 0 : r->size - r->pos;
}

static inline uint32_t fw_reader_refuse(fw_reader *r) {
    r->failed = true;
    return 0;
}

/* Consumes nothing. */
static inline bool fw_reader_starts_with(const fw_reader *r, const void *bytes, size_t size) {
    return fw_reader_left(r) >= size && memcmp(r->data + r->pos, bytes, size) == 0;
}

static inline uint64_t fw_load_le(const uint8_t *bytes, size_t width) {
    uint64_t value = 0;
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    if (__builtin_constant_p(width)) { /* gcc does not see that the loop is one load. */
        memcpy(&value, bytes, width);
        return value;
    }
#endif
    for (size_t i = 0; i < width; i++)
        value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

static inline uint64_t fw_load(const uint8_t *bytes, size_t width, bool is_big_endian) {
    if (!is_big_endian)
        return fw_load_le(bytes, width);
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* Consumes `count` bytes; NULL if fewer remain. */
static inline const uint8_t *fw_read_bytes(fw_reader *r, size_t count) {
    if (r->failed || count > r->size - r->pos) {
        r->failed = true;
        return NULL;
    }
    const uint8_t *start = r->data + r->pos;
    r->pos += count;
    return start;
}

static inline uint64_t fw_read_fixed(fw_reader *r, size_t width) {
    const uint8_t *bytes = fw_read_bytes(r, width);
    return bytes ? fw_load_le(bytes, width) : 0;
}

uint64_t fw_read_ordered(fw_reader *r, size_t width, bool is_big_endian);
uint64_t fw_read_long_varint(fw_reader *r);

static inline uint64_t fw_read_varint(fw_reader *r) {
    return fw_reader_left(r) && r->data[r->pos] < 0x80 ? r->data[r->pos++] : fw_read_long_varint(r);
}

static inline int64_t fw_read_signed(fw_reader *r) {
    uint64_t zigzag = fw_read_varint(r);
    return (int64_t)(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

/* A varint that must not exceed `max`. */
static inline uint32_t fw_read_up_to(fw_reader *r, uint32_t max) {
    uint64_t value = fw_read_varint(r);
    return value <= max ? (uint32_t)value : fw_reader_refuse(r);
}

/* How many items follow, each of a byte or more: never more than the bytes that remain. */
static inline size_t fw_read_count(fw_reader *r) {
    uint64_t count = fw_read_varint(r);
    return count <= fw_reader_left(r) ? (size_t)count : fw_reader_refuse(r);
}

/* A varint length and that many bytes, as a reader of their own. */
static inline fw_reader fw_read_counted(fw_reader *r) {
    size_t size = fw_read_count(r);
    const uint8_t *data = fw_read_bytes(r, size);
    return (fw_reader){data ? data : (const void *)"", size, .failed = r->failed};
}
