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

/* Consumes nothing. */
static inline bool fw_reader_starts_with(const fw_reader *r, const void *bytes, size_t size) {
    return fw_reader_left(r) >= size && memcmp(r->data + r->pos, bytes, size) == 0;
}

static inline uint64_t fw_load_le(const uint8_t *bytes, size_t width) {
    uint64_t value = 0;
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
const uint8_t *fw_read_bytes(fw_reader *r, size_t count);
uint64_t fw_read_fixed(fw_reader *r, size_t width);
uint64_t fw_read_ordered(fw_reader *r, size_t width, bool is_big_endian);
uint64_t fw_read_varint(fw_reader *r);
int64_t fw_read_signed(fw_reader *r);
/* A varint that must not exceed `max`. */
uint32_t fw_read_up_to(fw_reader *r, uint32_t max);
/* How many items follow, each of a byte or more: never more than the bytes that remain. */
size_t fw_read_count(fw_reader *r);
/* A varint length and that many bytes, as a reader of their own. */
fw_reader fw_read_counted(fw_reader *r);
