#include "formats/etw/file_buffers.h"

#include "formats/etw/file_records.h"
#include "formats/etw/xpress.h"

enum { HEAD = FW_ETL_BUFFER_HEADER_BYTES, PEEK_BYTES = 256, SEARCH_BYTES = 4096 };
enum { EVENTS_LOST = 0x02, BUFFER_LOST = 0x04, WIDE_CPU = 0x20, COMPRESSED = 0x40 };
enum { CIRCULAR_MODE = 0x2, NEW_FILE_MODE = 0x8, BUFFERING_MODE = 0x400 };

static bool read_head(const uint8_t *head, fw_etl_buffer *buffer) {
    unsigned flags = head[0x34];
    buffer->size = (uint32_t)fw_load_le(head, 4);
    buffer->cpu = (uint16_t)fw_load_le(head + 0x28, flags & WIDE_CPU ? 2 : 1);
    buffer->used = (uint32_t)fw_load_le(head + 0x30, 4);
    buffer->is_compressed = flags & COMPRESSED;
    buffer->follows_loss = flags & (EVENTS_LOST | BUFFER_LOST);
    uint64_t room = (uint64_t)buffer->size * (buffer->is_compressed ? FW_ETL_MAX_EXPANSION : 1);
    return buffer->size >= HEAD && buffer->size <= FW_ETL_MAX_BUFFER_BYTES &&
           buffer->used >= HEAD && buffer->used <= FW_MIN(room, FW_ETL_MAX_BUFFER_BYTES) &&
           buffer->cpu < FW_ETL_MAX_CPUS;
}

/* Stricter, since it is tried on any bytes. */
static bool looks_like_head(const uint8_t *head, const fw_etl_header *header) {
    enum { MAX_STATE = 7, MAX_TYPE = 7 };
    fw_etl_buffer buffer = {0};
    return fw_load_le(head + 0x2c, 4) <= MAX_STATE && read_head(head, &buffer) &&
           fw_load_le(head + 0x36, 2) <= MAX_TYPE && buffer.cpu < header->cpus &&
           buffer.used <= header->buffer_bytes &&
           (buffer.is_compressed ? buffer.size < buffer.used + buffer.used / 4
                                 : buffer.size == header->buffer_bytes);
}

/* Where the next buffer is, or the end. Zeros up to the end are room that was never used. */
static uint64_t skip_damage(fw_input *input, uint64_t start, const fw_etl_header *header,
                            fw_etl_faults *faults) {
    uint8_t bytes[SEARCH_BYTES + HEAD], seen = 0;
    uint64_t offset = start;
    for (size_t got; (got = fw_input_read_at(input, bytes, sizeof bytes, offset));) {
        for (size_t i = 0; i < FW_MIN(got, SEARCH_BYTES); i++, offset++) {
            if (i + HEAD <= got && looks_like_head(bytes + i, header)) {
                faults->skipped_bytes += offset - start;
                return offset;
            }
            seen |= bytes[i];
        }
    }
    faults->skipped_bytes += seen ? offset - start : 0;
    return UINT64_MAX;
}

static int64_t first_ticks(const fw_etl_buffer *buffer, fw_reader start,
                           const fw_etw_clock *clock) {
    uint8_t unpacked[FW_ETL_TIMED_BYTES];
    if (buffer->is_compressed) {
        size_t made;
        fw_xpress_unpack(start, unpacked, sizeof unpacked, &made);
        start = fw_reader_of(unpacked, made);
    }
    int64_t ticks = fw_etl_ticks_of(start, clock->origin_ticks);
    return fw_etl_is_timely(clock, ticks) ? ticks : clock->origin_ticks;
}

/* A damaged size would hide the buffers that it covers. */
static void mend_size(fw_input *input, const fw_etl_header *header, fw_etl_buffer *buffer,
                      fw_etl_faults *faults) {
    uint32_t usual = header->buffer_bytes;
    uint8_t head[HEAD];
    if (!buffer->is_compressed && buffer->size > usual && buffer->used <= usual &&
        fw_input_read_at(input, head, HEAD, buffer->offset + usual) == HEAD &&
        looks_like_head(head, header)) {
        buffer->size = usual;
        faults->bad_sizes++;
    }
}

void fw_etl_find_buffers(fw_input *input, uint64_t file_size, const fw_etl_header *header,
                         fw_sorter *sorter, fw_etl_faults *faults) {
    for (uint64_t offset = 0; offset < file_size;) {
        uint8_t bytes[PEEK_BYTES];
        size_t got = fw_input_read_at(input, bytes, sizeof bytes, offset);
        if (got < HEAD) {
            faults->is_cut = true;
            break;
        }
        fw_etl_buffer buffer;
        memset(&buffer, 0, sizeof buffer); /* The sorter may write its padding to a file. */
        if (!read_head(bytes, &buffer)) {
            offset = skip_damage(input, offset, header, faults);
            continue;
        }
        buffer.offset = offset;
        mend_size(input, header, &buffer, faults);
        offset += buffer.size;
        buffer.is_cut = offset > file_size;
        faults->is_cut |= buffer.is_cut;
        faults->buffers += !buffer.is_cut;
        fw_reader start = fw_reader_of(bytes + HEAD, FW_MIN(got, buffer.size) - HEAD);
        if (buffer.used > HEAD)
            fw_sorter_add(sorter, first_ticks(&buffer, start, &header->clock), fw_etl_rank(&buffer),
                          &buffer, sizeof buffer);
    }
    /* In these modes, a file need not keep all that its logger wrote. */
    if (!(header->log_mode & (CIRCULAR_MODE | NEW_FILE_MODE | BUFFERING_MODE)))
        faults->is_cut |= faults->buffers < header->buffers_written && !faults->skipped_bytes;
}

size_t fw_etl_read_buffer(fw_input *input, const fw_etl_buffer *buffer, uint8_t *out,
                          fw_buffer *scratch, fw_etl_faults *faults) {
    if (!buffer->is_compressed)
        return fw_input_read_at(input, out, buffer->used - HEAD, buffer->offset + HEAD);
    uint8_t *packed = fw_buffer_room(scratch, buffer->size);
    size_t got = fw_input_read_at(input, packed, buffer->size - HEAD, buffer->offset + HEAD), made;
    if (fw_xpress_unpack(fw_reader_of(packed, got), out, buffer->used - HEAD, &made) ||
        buffer->is_cut)
        return made;
    faults->bad_compression++;
    return 0;
}
