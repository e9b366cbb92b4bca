/* The .etl container and TraceLogging, on made-up files. */
#include "formats/etw/parts.h"
#include "formats/etw/xpress.h"
#include "support/etl_files.h"
#include "support/imported.h"
#include "support/test.h"

enum { HEAD = 72, MARK_BYTES = 96, START = 1, STOP = 2 };

static void add_mark(fw_test_etl *etl, int64_t ticks, char letter) {
    const char schema[] = {0, letter, 0};
    fw_test_etl_event(etl, &(fw_etw_record){.pid = 4,
                                            .tid = 8,
                                            .ticks = ticks,
                                            .schema = fw_reader_of(schema, sizeof schema)});
}

/* Each letter is an instant at its place in the alphabet, in ticks. */
static size_t add_buffer(fw_test_etl *etl, unsigned cpu, unsigned flags, const char *letters) {
    for (; *letters; letters++)
        add_mark(etl, *letters & 0x1f, *letters);
    return fw_test_etl_flush(etl, cpu, flags);
}

/* `part` is in what is said of it; with NULL, there is no damage. */
static void check(const fw_test_etl *etl, const char *letters, const char *part) {
    char *words = fw_import_bytes(NULL, etl->file.data, etl->file.size), found[32] = "";
    size_t count = 0;
    for (const char *at = words; (at = strstr(at, "instant '")) && count + 1 < sizeof found; at++)
        found[count++] = at[strlen("instant '")];
    assert_string_equal(found, letters);
    if (part)
        assert_contains(words, part);
    else
        assert_null(strstr(words, "damage"));
    free(words);
}

FW_TEST(records_come_by_time_then_cpu_even_from_a_wrapped_log) {
    for (unsigned flags = 0; flags <= FW_TEST_ETL_COMPRESSED; flags += FW_TEST_ETL_COMPRESSED) {
        fw_test_etl etl = fw_test_etl_new();
        add_buffer(&etl, 2, flags, "fgh");
        add_buffer(&etl, 2, flags, "acd");
        add_buffer(&etl, 3, flags, "");
        add_buffer(&etl, 1, flags, "bCeF");
        check(&etl, "abCcdeFfgh", NULL);
        check(&etl, "abCcdeFfgh", "etl from 1000000000, 4 cpus");
        check(&etl, "abCcdeFfgh", "Seconds: frame at 0 for 800");
        fw_test_etl_free(&etl);
    }
}

FW_TEST(a_file_cut_anywhere_gives_its_whole_records_or_an_error) {
    fw_test_etl etl = fw_test_etl_new();
    size_t second = add_buffer(&etl, 1, 0, "abc");
    for (size_t size = etl.file.size - 1; size >= HEAD + 8; size -= 7) {
        char letters[] = "abc";
        letters[size < second + HEAD ? 0 : FW_MIN((size - second - HEAD) / MARK_BYTES, 3)] = 0;
        etl.file.size = size;
        check(&etl, letters,
              size < 396 ? "error: its logfile header is cut" : "damage: the file is cut");
    }
    fw_test_etl_free(&etl);

    etl = fw_test_etl_new();
    add_buffer(&etl, 1, FW_TEST_ETL_COMPRESSED, "abc");
    etl.file.size -= 5;
    check(&etl, "ab", "damage: the file is cut");
    fw_test_etl_free(&etl);
}

FW_TEST(damage_costs_only_the_buffer_that_has_it) {
    static const struct {
        unsigned flags;
        size_t offset;
        uint32_t value;
        const char *letters, *words;
    } cases[] = {
        {0, 0, 3, "aef", "bytes that belong to no buffer: 1024"},
        {0, 0, 1 << 20, "abcdef", "damage: "},
        {0, 0, 2048, "abcdef", "damage: "},
        {0, 0x30, 5000, "aef", "bytes that belong to no buffer: 1024"},
        {0, HEAD + MARK_BYTES, 0, "abef", "up to a bad record: 1"},
        {0, HEAD + MARK_BYTES + 80, 0xffff, "abef", "up to a bad record: 1"},
        {0, HEAD + 20, 0x7f000000, "acdef", "an impossible time: 1"},
        {0, HEAD + MARK_BYTES + 16, 0, "abcdef",
         "out of order, moved to the time of the one before: 1"},
        {FW_TEST_ETL_COMPRESSED, 0, 3, "aef", "bytes that belong to no buffer"},
        {FW_TEST_ETL_COMPRESSED, HEAD, UINT32_MAX, "aef", "unsupported compression: 1"},
    };
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        fw_test_etl etl = fw_test_etl_new();
        add_buffer(&etl, 1, cases[i].flags, "a");
        size_t victim = add_buffer(&etl, 1, cases[i].flags, "bcd");
        add_buffer(&etl, 1, cases[i].flags, "ef");
        fw_store_le(etl.file.data + victim + cases[i].offset, cases[i].value, 4);
        check(&etl, cases[i].letters, cases[i].words);
        fw_test_etl_free(&etl);
    }
}

FW_TEST(room_that_was_never_used_is_no_damage) {
    fw_test_etl etl = fw_test_etl_new();
    add_buffer(&etl, 1, 0, "ab");
    for (int i = 0; i < 1024; i++)
        fw_put_fixed(&etl.file, 0, 8);
    check(&etl, "ab", NULL);
    fw_test_etl_free(&etl);
}

FW_TEST(lost_events_are_gaps) {
    fw_test_etl etl = fw_test_etl_new();
    add_buffer(&etl, 1, 0, "ab");
    add_buffer(&etl, 1, FW_TEST_ETL_LOSS, "ef");
    etl.file.data[FW_TEST_ETL_EVENTS_LOST] = 3;
    etl.file.data[FW_TEST_ETL_BUFFERS_LOST] = 2;
    check(&etl, "abef", "lost 0 in 200..500, ETW's buffers were full");
    check(&etl, "abef", "lost 3 in 600..600");
    check(&etl, "abef", "warning: whole buffers of events that ETW lost: 2");
    fw_test_etl_free(&etl);
}

FW_TEST(the_header_chooses_the_clock) {
    fw_test_etl etl = fw_test_etl_new();
    add_mark(&etl, -20, 'a');
    add_buffer(&etl, 1, 0, "t");
    check(&etl, "at", "instant 't' at 4000");
    fw_store_le(etl.file.data + FW_TEST_ETL_FREQUENCY, 0, 8);
    check(&etl, "", "error: its logfile header is damaged: it gives the clock 0 ticks");
    etl.file.data[FW_TEST_ETL_CLOCK] = 2;
    check(&etl, "at", "instant 't' at 4000");
    etl.file.data[FW_TEST_ETL_CLOCK] = 3;
    check(&etl, "at", "instant 't' at 20");
    etl.file.data[FW_TEST_ETL_CLOCK] = 9;
    check(&etl, "", "error: its logfile header names an unknown clock");
    fw_test_etl_free(&etl);

    fw_etw_clock clock = {.origin_ticks = 5, .ticks_per_second = 3};
    assert_int_equal(fw_etw_time(&clock, 4), -333333334);
    assert_int_equal(fw_etw_time(&clock, 3000000006), 1000000000333333333);
}

FW_TEST(xpress_has_every_form_of_length) {
    static const size_t lengths[] = {3, 9, 10, 24, 25, 279, 280, 65538, 65539, 12};
    fw_buffer plain = {0}, packed = {0};
    for (size_t i = 0; i < FW_COUNT(lengths); i++)
        for (size_t n = 0; n <= lengths[i]; n++)
            fw_put_u8(&plain, (uint8_t)i);
    fw_test_xpress(&packed, plain.data, plain.size);
    uint8_t *out = fw_alloc(plain.size + 1);
    fw_reader in = fw_reader_of(packed.data, packed.size);
    size_t made;
    assert_true(fw_xpress_unpack(in, out, plain.size, &made));
    assert_memory_equal(out, plain.data, plain.size);
    assert_false(fw_xpress_unpack(in, out, plain.size - 1, &made));
    assert_false(fw_xpress_unpack(in, out, plain.size + 1, &made));
    free(out);
    fw_buffer_free(&plain);
    fw_buffer_free(&packed);
}

static void check_fields(fw_reader schema, fw_reader payload, const char *part) {
    fw_test_etl etl = fw_test_etl_new();
    fw_test_etl_event(&etl,
                      &(fw_etw_record){.pid = 4, .tid = 8, .schema = schema, .payload = payload});
    fw_test_etl_flush(&etl, 0, 0);
    check(&etl, "E", part);
    fw_test_etl_free(&etl);
}
#define CHECK_FIELDS(schema, payload, part)                                                        \
    check_fields(FW_BYTES("\x80\0E\0" schema), FW_BYTES(payload), part)

FW_TEST(fields_become_tags) {
    CHECK_FIELDS("v\0\1w\0\2", "\xe9\0\x3d\xd8\0\xde\0\xd8\0\0hi\0", "v='é😀\xef\xbf\xbd' w='hi'\n");
    CHECK_FIELDS("v\0\3w\0\x0bx\0\x14", "\xfe\0\0\xc0\x3f\x10\0\0\0", "v=-2 w=1.5 x='0x10'\n");
    CHECK_FIELDS("v\0\x16w\0\x0e", "\2\0h\0\2\0\1\xff", "v='h' w='01ff'\n");
    CHECK_FIELDS("v\0\x13", "\1\1\0\0\0\0\0\5\x12\0\0\0", "v='S-1-5-18'\n");
    CHECK_FIELDS("v\0\x11", "\0\0\0\0\0\0\0\0", "v='1601-01-01T00:00:00.0000000Z'\n");
    CHECK_FIELDS("v\0\x24\2\0w\0\xc4\2", "\1\2\2\0hi", "v='[1, 2]' w='hi'\n");
    CHECK_FIELDS("v\0\x6e\1\0?w\0\x84\x80\1", "\1\0\x7f\5", "v='7f' w=5\n");
    CHECK_FIELDS("s\0\x98\2t\0\x98\1u\0\4v\0\4w\0\4", "\1\2\3", "s.t.u=1 s.v=2 w=3\n");
    CHECK_FIELDS("s\0\xd8\2x\0\4y\0\2w\0\4", "\2\0\1p\0\2q\0\3",
                 "s='[{x=1, y=p}, {x=2, y=q}]' w=3\n");
}

FW_TEST(fields_that_cannot_be_read_are_left_out_and_counted) {
    CHECK_FIELDS("v\0\4w\0\x1fx\0\4", "\1\2\3", " v=1\n");
    CHECK_FIELDS("v\0\4w\0\x48", "\1\xff\xff\3", " v=1\n");
    CHECK_FIELDS("v\0\4w\0\2", "\1", "with fields that were left out: 1");
}

FW_TEST(a_start_and_its_stop_are_a_span) {
    static const struct {
        uint8_t opcode, tid, activity;
    } steps[] = {{START, 8, 1}, {START, 8, 2}, {STOP, 12, 1},
                 {START, 8, 0}, {STOP, 12, 0}, {STOP, 8, 0}};
    fw_test_etl etl = fw_test_etl_new();
    for (size_t i = 0; i < FW_COUNT(steps); i++) {
        uint8_t step = (uint8_t)i;
        fw_test_etl_event(&etl,
                          &(fw_etw_record){
                              .activity.a = steps[i].activity,
                              .opcode = steps[i].opcode,
                              .pid = 4,
                              .tid = steps[i].tid,
                              .ticks = step,
                              .payload = fw_reader_of(&step, 1),
                              .schema = steps[i].opcode == START ? FW_BYTES("\0Load\0from\0\4")
                                                                 : FW_BYTES("\0Load\0to\0\4"),
                              .traits = FW_BYTES("Game\0"),
                          });
    }
    fw_test_etl_flush(&etl, 0, 0);
    check(&etl, "L", "Game: span 'Load' at 0 for 200 by 8 from=0 to=2\n");
    check(&etl, "L", "Game: span 'Load' at 100 for 400 by 8 from=1 in part\n");
    check(&etl, "L", "Game: span 'Load' at 300 for 200 by 8 from=3 to=5\n");
    check(&etl, "L", "tid 12: instant 'Load' at 400 to=4\n");
    fw_test_etl_free(&etl);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_by_time_then_cpu_even_from_a_wrapped_log),
        cmocka_unit_test(a_file_cut_anywhere_gives_its_whole_records_or_an_error),
        cmocka_unit_test(damage_costs_only_the_buffer_that_has_it),
        cmocka_unit_test(room_that_was_never_used_is_no_damage),
        cmocka_unit_test(lost_events_are_gaps),
        cmocka_unit_test(the_header_chooses_the_clock),
        cmocka_unit_test(xpress_has_every_form_of_length),
        cmocka_unit_test(fields_become_tags),
        cmocka_unit_test(fields_that_cannot_be_read_are_left_out_and_counted),
        cmocka_unit_test(a_start_and_its_stop_are_a_span),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
