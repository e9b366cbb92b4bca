/* The buffers of an .etl file: finding them, and reading one. */
#pragma once
#include "base/sorter.h"
#include "formats/etw/file.h"

enum { FW_ETL_BUFFER_HEADER_BYTES = 72 };

typedef struct {
    uint64_t offset;
    uint32_t size, used; /* In the file, and unpacked. Both count its header. */
    uint16_t cpu;
    bool is_compressed, follows_loss, is_cut;
} fw_etl_buffer;

/* Among records of one time. */
static inline uint64_t fw_etl_rank(const fw_etl_buffer *buffer) {
    return (uint64_t)buffer->cpu << 48 | buffer->offset;
}

/* Whether a record's time is near enough to the log's start not to be damage. */
static inline bool fw_etl_is_timely(const fw_etw_clock *clock, int64_t ticks) {
    uint64_t later = (uint64_t)FW_MAX(ticks, clock->origin_ticks);
    uint64_t earlier = (uint64_t)FW_MIN(ticks, clock->origin_ticks);
    return later - earlier <= clock->ticks_per_second * FW_ETL_MAX_SECONDS;
}

/* Gives `sorter` each fw_etl_buffer that has records, by the time of its first. */
void fw_etl_find_buffers(fw_input *input, uint64_t file_size, const fw_etl_header *header,
                         fw_sorter *sorter, fw_etl_faults *faults);
/* Puts its records in `out`, which has room for `used` bytes, and gives their size. */
size_t fw_etl_read_buffer(fw_input *input, const fw_etl_buffer *buffer, uint8_t *out,
                          fw_buffer *scratch, fw_etl_faults *faults);
