/* The buffers are sorted by their first records, and each is read when the merge gets to it. So a
 * circular log needs nothing special, and only buffers that overlap in time are held together. */
#include "formats/etw/file.h"

#include "base/heap.h"
#include "formats/etw/file_buffers.h"
#include "formats/etw/file_records.h"
#include "formats/etw/parts.h"

enum { HEAD = FW_ETL_BUFFER_HEADER_BYTES, MAX_RECORD_BYTES = 1 << 16, SORTER_BYTES = 2 << 20 };
enum { QPC_CLOCK = 1, FILETIME_CLOCK = 2, CYCLE_CLOCK = 3, FILETIME_RATE = 10000000 };
#define MAX_TICKS_PER_SECOND UINT64_C(50000000000)

typedef struct {
    fw_etl_buffer buffer;
    fw_reader rest;
    fw_etw_record record; /* Its next. */
    uint32_t offset;
    uint8_t bytes[];
} cursor;

struct fw_etl_file {
    fw_input *input;
    fw_etl_header header;
    fw_buffer logger_name, file_name, scratch;
    fw_etl_place place;
    fw_etl_faults faults;

    fw_sorter *unread;
    bool has_coming;
    fw_etl_buffer coming; /* The first that is unread. */
    int64_t coming_ticks;

    cursor *current; /* Has the record that was given last, and is not in `waiting`. */
    fw_heap waiting;
    size_t held_bytes;
    int64_t latest_ticks, ticks_of_cpu[FW_ETL_MAX_CPUS];
};

bool fw_etl_probe(fw_reader head) {
    const uint8_t *bytes = fw_read_bytes(&head, HEAD + 8);
    if (!bytes)
        return false;
    const uint8_t *record = bytes + HEAD;
    return (record[2] == 1 || record[2] == 2) && record[3] == 0xc0 && !record[6] && !record[7];
}

static uint32_t read_u32(fw_reader *r) {
    return (uint32_t)fw_read_fixed(r, 4);
}

static const char *read_name(fw_reader *r, fw_buffer *name) {
    fw_put_utf16(name, fw_read_wide_text(r));
    return fw_buffer_text(name);
}

static bool read_fields(fw_etl_file *file, const fw_etw_record *record) {
    enum { TIME_ZONE_BYTES = 176 };
    fw_etl_header *header = &file->header;
    fw_reader r = record->payload;
    header->buffer_bytes = read_u32(&r);
    header->os_major = (uint8_t)fw_read_fixed(&r, 1);
    header->os_minor = (uint8_t)fw_read_fixed(&r, 1);
    fw_read_bytes(&r, 2);
    header->os_build = read_u32(&r);
    header->cpus = read_u32(&r);
    header->end_filetime = (int64_t)fw_read_fixed(&r, 8);
    fw_read_bytes(&r, 8);
    header->log_mode = read_u32(&r);
    header->buffers_written = read_u32(&r);
    fw_read_bytes(&r, 4);
    header->pointer_bytes = (uint8_t)read_u32(&r);
    header->events_lost = read_u32(&r);
    header->cpu_mhz = read_u32(&r);
    fw_read_bytes(&r, (size_t)2 * record->pointer_bytes + TIME_ZONE_BYTES);
    header->boot_filetime = (int64_t)fw_read_fixed(&r, 8);
    header->qpc_frequency = fw_read_fixed(&r, 8);
    header->start_filetime = (int64_t)fw_read_fixed(&r, 8);
    header->clock_type = read_u32(&r);
    header->buffers_lost = read_u32(&r);
    header->logger_name = read_name(&r, &file->logger_name);
    header->file_name = read_name(&r, &file->file_name);
    return !r.failed;
}

static bool set_clock(fw_etl_header *header, int64_t origin_ticks, fw_error *err) {
    uint32_t type = header->clock_type;
    if (type < QPC_CLOCK || type > CYCLE_CLOCK)
        return fw_fail(err, "its logfile header names an unknown clock, of type %u", type);
    uint64_t rate = type == QPC_CLOCK        ? header->qpc_frequency
                    : type == FILETIME_CLOCK ? FILETIME_RATE
                                             : header->cpu_mhz * UINT64_C(1000000);
    if (!rate || rate > MAX_TICKS_PER_SECOND)
        return fw_fail(err, "its logfile header is damaged: it gives the clock %llu ticks a second",
                       (unsigned long long)rate);
    header->clock = (fw_etw_clock){origin_ticks, 0, rate, type == QPC_CLOCK};
    return true;
}

static bool read_header(fw_etl_file *file, fw_error *err) {
    uint8_t *bytes = fw_buffer_room(&file->scratch, HEAD + MAX_RECORD_BYTES);
    fw_reader r =
        fw_reader_of(bytes, fw_input_read_at(file->input, bytes, HEAD + MAX_RECORD_BYTES, 0));
    if (!fw_etl_probe(r))
        return fw_fail(err, "it does not begin with an ETW logfile header");
    r.pos = HEAD;
    fw_etw_record record = {0};
    if (fw_etl_read_record(&r, &record) != FW_ETL_RECORD || !read_fields(file, &record))
        return fw_fail(err, "its logfile header is cut short or damaged");
    return set_clock(&file->header, record.ticks, err);
}

static void find_coming(fw_etl_file *file) {
    fw_reader found;
    file->has_coming = fw_sorter_next(file->unread, &file->coming_ticks, &found);
    if (file->has_coming)
        memcpy(&file->coming, found.data + found.pos, sizeof file->coming);
}

fw_etl_file *fw_etl_open(fw_input *input, fw_error *err) {
    fw_etl_file *file = fw_alloc(sizeof *file);
    file->input = input;
    uint64_t size = fw_input_make_seekable(input);
    if (!read_header(file, err)) {
        fw_etl_close(file);
        return NULL;
    }
    file->latest_ticks = INT64_MIN;
    for (size_t i = 0; i < FW_ETL_MAX_CPUS; i++)
        file->ticks_of_cpu[i] = file->header.clock.origin_ticks;
    file->unread = fw_sorter_new(fw_input_scratch_directory(input), SORTER_BYTES);
    fw_etl_find_buffers(input, size, &file->header, file->unread, &file->faults);
    find_coming(file);
    return file;
}

void fw_etl_close(fw_etl_file *file) {
    if (!file)
        return;
    for (size_t i = 0; i < file->waiting.count; i++)
        free(file->waiting.items[i].item);
    free(file->waiting.items);
    free(file->current);
    fw_sorter_free(file->unread);
    fw_buffer_free(&file->logger_name);
    fw_buffer_free(&file->file_name);
    fw_buffer_free(&file->scratch);
    free(file);
}

/* At the end of its records, frees it and gives NULL. */
static cursor *advance(fw_etl_file *file, cursor *at) {
    for (;;) {
        at->offset = (uint32_t)(HEAD + at->rest.pos);
        fw_etl_found found = fw_etl_read_record(&at->rest, &at->record);
        if (found == FW_ETL_RECORD && fw_etl_is_timely(&file->header.clock, at->record.ticks))
            return at;
        file->faults.bad_times += found == FW_ETL_RECORD;
        file->faults.bad_records += found == FW_ETL_BAD && !at->buffer.is_cut;
        if (found == FW_ETL_BAD || found == FW_ETL_END)
            break;
    }
    file->held_bytes -= sizeof *at + at->buffer.used;
    free(at);
    return NULL;
}

static void put_waiting(fw_etl_file *file, cursor *at) {
    if (at)
        fw_heap_push(&file->waiting, at->record.ticks, fw_etl_rank(&at->buffer), at);
}

static void read_coming(fw_etl_file *file) {
    const fw_etl_buffer *buffer = &file->coming;
    cursor *at = fw_resize(NULL, 1, sizeof *at + buffer->used);
    file->held_bytes += sizeof *at + buffer->used;
    size_t size = fw_etl_read_buffer(file->input, buffer, at->bytes, &file->scratch, &file->faults);
    at->buffer = *buffer;
    at->rest = fw_reader_of(at->bytes, size);
    at->record = (fw_etw_record){.cpu = buffer->cpu, .ticks = file->coming_ticks};
    put_waiting(file, advance(file, at));
    find_coming(file);
}

static bool is_coming_due(const fw_etl_file *file) {
    if (!file->has_coming || !file->waiting.count)
        return file->has_coming;
    const fw_heap_entry *first = &file->waiting.items[0];
    bool is_earlier = file->coming_ticks == first->time ? fw_etl_rank(&file->coming) < first->rank
                                                        : file->coming_ticks < first->time;
    return is_earlier && file->held_bytes + file->coming.used <= FW_ETL_MAX_HELD_BYTES;
}

static bool is_still_first(const fw_etl_file *file, const cursor *at) {
    return at && at->record.ticks < fw_heap_next_time(&file->waiting) &&
           (!file->has_coming || at->record.ticks < file->coming_ticks);
}

const fw_etw_record *fw_etl_next(fw_etl_file *file) {
    cursor *at = file->current ? advance(file, file->current) : NULL;
    if (!is_still_first(file, at)) {
        put_waiting(file, at);
        while (is_coming_due(file))
            read_coming(file);
        at = fw_heap_pop(&file->waiting);
    }
    file->current = at;
    if (!at)
        return NULL;
    int64_t ticks = at->record.ticks, *of_cpu = &file->ticks_of_cpu[at->buffer.cpu];
    file->place = (fw_etl_place){at->buffer.offset, at->offset, at->buffer.follows_loss, *of_cpu};
    at->buffer.follows_loss = false;
    *of_cpu = ticks;
    file->faults.backward_steps += ticks < file->latest_ticks;
    file->latest_ticks = FW_MAX(file->latest_ticks, ticks);
    return &at->record;
}

const fw_etl_header *fw_etl_header_of(const fw_etl_file *file) {
    return &file->header;
}

const fw_etl_place *fw_etl_place_of(const fw_etl_file *file) {
    return &file->place;
}

const fw_etl_faults *fw_etl_faults_of(const fw_etl_file *file) {
    return &file->faults;
}

bool fw_etl_check(const fw_etl_file *file, fw_error *err) {
    return fw_sorter_check(file->unread, err);
}
