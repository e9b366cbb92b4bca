/* The reader finds in ../shared/samples/etw the records that another reader found. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/etw/file.h"
#include "formats/etw/parts.h"
#include "formats/etw/tracelogging_values.h"
#include "support/sketch.h"
#include "support/test.h"

#define SAMPLES FW_SOURCE_DIR "/../shared/samples/etw/"

typedef struct {
    uint64_t place;
    uint32_t crc, size;
} digest;

typedef struct {
    fw_etw_record first;
    int64_t count;
} tally;

static digest digest_of(const fw_etw_record *record, const fw_etl_place *place) {
    uint8_t head[34];
    fw_store_le(head, (uint64_t)record->ticks, 8);
    fw_store_le(head + 8, record->cpu, 2);
    memcpy(head + 10, &record->provider, 16);
    fw_store_le(head + 26, record->id | record->opcode << 16 | (uint32_t)record->version << 24, 4);
    fw_store_le(head + 30, record->payload.size, 4);
    uLong crc =
        crc32(crc32(0, head, sizeof head), record->payload.data, (uInt)record->payload.size);
    return (digest){place->buffer_offset << 24 | place->offset, (uint32_t)crc,
                    (uint32_t)(sizeof head + record->payload.size)};
}

static int by_place(const void *a, const void *b) {
    return FW_ORDER(((const digest *)a)->place, ((const digest *)b)->place);
}

static void check_crc(const digest *digests, size_t count, const char *expected) {
    uLong crc = 0;
    for (size_t i = 0; i < count; i++)
        crc = crc32_combine(crc, digests[i].crc, digests[i].size);
    assert_int_equal(crc, strtoul(expected, NULL, 16));
}

static void check_header(const fw_etl_header *header, const fw_json_value *expected) {
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {
        {"buffer_size", header->buffer_bytes},
        {"major", header->os_major},
        {"minor", header->os_minor},
        {"build", header->os_build},
        {"cpus", header->cpus},
        {"end_time", header->end_filetime},
        {"log_file_mode", header->log_mode},
        {"buffers_written", header->buffers_written},
        {"pointer_size", header->pointer_bytes},
        {"events_lost", header->events_lost},
        {"cpu_mhz", header->cpu_mhz},
        {"boot_time", header->boot_filetime},
        {"perf_freq", (int64_t)header->qpc_frequency},
        {"start_time", header->start_filetime},
        {"clock_type", header->clock_type},
        {"buffers_lost", header->buffers_lost},
        {"header_raw_ts", header->clock.origin_ticks},
    };
    for (size_t i = 0; i < FW_COUNT(numbers); i++)
        assert_int_equal(numbers[i].value,
                         strtoll(fw_json_get_text(expected, numbers[i].key), NULL, 10));
    assert_string_equal(header->logger_name, fw_json_get_text(expected, "logger_name"));
    assert_string_equal(header->file_name, fw_json_get_text(expected, "log_file_name"));
}

static void count_in(fw_map *tallies, const fw_etw_record *record) {
    uint64_t key = (uint64_t)record->id << 32 | (uint64_t)record->task << 16 |
                   (uint64_t)record->opcode << 8 | record->version;
    key = fw_hash_number(key, record->provider.a);
    if (!fw_map_pointer(tallies, key))
        fw_map_set_pointer(tallies, key, fw_alloc(sizeof(tally)));
    tally *found = fw_map_pointer(tallies, key);
    if (!found->count++)
        found->first = *record;
}

static void check_counts(const fw_map *tallies, const fw_json_value *expected) {
    FW_MAP_EACH(slot, tallies) {
        const tally *found = slot->pointer;
        const fw_etw_record *record = &found->first;
        fw_buffer guid = {0};
        fw_put_guid(&guid, &record->provider);
        char *key =
            fw_format("%u/%u/%u/%u", record->id, record->task, record->opcode, record->version);
        assert_int_equal(found->count,
                         fw_json_get_int(fw_json_member(expected, fw_buffer_text(&guid)), key));
        free(key);
        fw_buffer_free(&guid);
    }
}

static void check_records(fw_etl_file *file, const fw_json_value *expected) {
    FW_ARRAY(digest) digests = {0};
    fw_map tallies = {0};
    int64_t ticks = 0, schemas = 0;
    for (const fw_etw_record *record; (record = fw_etl_next(file));) {
        FW_PUSH(digests, digest_of(record, fw_etl_place_of(file)));
        count_in(&tallies, record);
        ticks = record->ticks;
        schemas += record->schema.size > 0;
    }
    assert_int_equal(digests.count, fw_json_get_int(expected, "records"));
    assert_int_equal(schemas, fw_json_get_int(expected, "tracelogging_events"));
    assert_int_equal(fw_etw_time(&fw_etl_header_of(file)->clock, ticks),
                     fw_json_get_int(expected, "last_ns"));
    check_counts(&tallies, fw_json_member(expected, "counts"));
    check_crc(digests.items, digests.count, fw_json_get_text(expected, "crc_time_order"));
    FW_SORT(digests, by_place);
    check_crc(digests.items, digests.count, fw_json_get_text(expected, "crc_file_order"));
    fw_map_free_all(&tallies);
    free(digests.items);
}

static void check_sample(const char *name, const fw_json_value *expected) {
    print_message("%s\n", name);
    char *path = fw_format(SAMPLES "%s.zst", name);
    int fd = open(path, O_RDONLY);
    assert_true(fd >= 0);
    fw_input *input = fw_input_unwrap(fw_input_of_file(fd, &(fw_input_options){0}));
    fw_error err;
    fw_etl_file *file = fw_etl_open(input, &err);
    assert_non_null(file);
    check_header(fw_etl_header_of(file), fw_json_member(expected, "header"));
    check_records(file, expected);
    const fw_etl_faults *faults = fw_etl_faults_of(file);
    assert_int_equal(faults->buffers, fw_json_get_int(expected, "buffers"));
    assert_int_equal(faults->is_cut + faults->skipped_bytes + faults->bad_records +
                         faults->bad_compression + faults->bad_times + faults->backward_steps,
                     0);
    fw_etl_close(file);
    fw_input_free(input);
    close(fd);
    free(path);
}

FW_TEST(every_sample_has_its_header_counts_and_checksums) {
    int fd = open(SAMPLES "expected.json", O_RDONLY);
    if (fd < 0)
        skip();
    fw_buffer text = fw_bytes_of_file(fd);
    fw_error err;
    fw_json_value *all = fw_json_parse(fw_buffer_text(&text), &err);
    assert_true(fw_json_length(all) > 0);
    for (size_t i = 0; i < fw_json_length(all); i++)
        check_sample(fw_json_key(all, i), fw_json_item(all, i));
    fw_json_release(all);
    fw_buffer_free(&text);
    close(fd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sample_has_its_header_counts_and_checksums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
