#include "formats/optick/decoder.h"
#include "formats/optick/import.h"
#include "formats/optick/wire.h"
#include "support/imported.h"
#include "support/optick_streams.h"
#include "support/test.h"

enum { START = 1000 };

static char *imported(fw_test_optick form) {
    fw_buffer bytes = {0};
    fw_test_put_optick(&bytes, form);
    char *said = fw_import_bytes(NULL, bytes.data, bytes.size);
    fw_buffer_free(&bytes);
    return said;
}

static size_t count_of(const char *said, const char *part) {
    size_t count = 0;
    for (; (said = strstr(said, part)); said++)
        count++;
    return count;
}

static void check_version(fw_test_optick form) {
    uint32_t version = form.version;
    bool has_pids = version >= 22 && !form.has_short_board;
    const struct {
        bool is_expected;
        const char *line;
    } lines[] = {
        {true, "optick from 1000"},
        {true, "Main: frame at 0 for 100\n"},
        {true, ": begin 'Work' at 10\n"},
        {true, ": end at 40\n"},
        {version >= 4, "tid 11: begin 'Work' at 60\n"},
        {version == 5, "Waits of Main (10): span 'Waiting' at 1 for 2\n"},
        {version >= 6, "Fiber 0xab: begin 'Work' at 50\n"},
        {version >= 6 && version < 9, "CPU 1: switch at 70 for 10 from 11 sleeping to 0\n"},
        {version >= 9 && version < 11, "CPU 1: switch at 70 for 10 from 11 runnable to 0\n"},
        {version >= 11, "CPU 1: switch at 70 for 10 from 11 runnable to 90\n"},
        {version >= 10, "tid 10: sample at 90 for 1000000 by 10\n"},
        {version >= 12, "Fiber 0xab: fiber at 50 by 10\n"},
        {version >= 12 && !has_pids, "System calls: instant 'System call' at 80 id=3\n"},
        {version > 12, "Queue: span 'Frame' at 5 for 90\n"},
        {has_pids, "System calls: span 'System call' at 80 for 8 by 10 id=3\n"},
        {has_pids, "tid 10: sample at 80 for 8 by 10\n"},
        {has_pids, "process 9 'other.exe'\n"},
        {has_pids, "thread 90 'Other' of 9\n"},
        {version >= 24, "GPU: frame at 5 for 90\n"},
        {false, "was read"},
    };
    char *said = imported(form);
    for (size_t i = 0; i < FW_COUNT(lines); i++)
        if (count_of(said, lines[i].line) != lines[i].is_expected)
            fail_msg("version %u, \"%s\" in:\n%s", version, lines[i].line, said);
    free(said);
}

FW_TEST(every_version_gives_all_that_it_holds) {
    for (uint32_t version = FW_OPTICK_OLDEST_VERSION; version <= FW_OPTICK_VERSION + 1; version++)
        check_version((fw_test_optick){version, START});
    check_version((fw_test_optick){22, START, .has_short_board = true});
    check_version((fw_test_optick){26, START, .has_short_times = true});
}

FW_TEST(a_reused_id_is_a_new_thread) {
    char *said = imported((fw_test_optick){26, START});
    assert_contains(said, "thread 11 'Loader' of 7 ended\nthread 11 'Saver' of 7\n");
    free(said);
}

FW_TEST(tags_go_on_the_innermost_zone_and_others_are_counted) {
    char *said = imported((fw_test_optick){26, START});
    assert_contains(said, "tid 10: begin 'Work' at 10\n"
                          "tid 10: tag 'Key' at 10 value=1.5\n"
                          "tid 10: tag 'Key' at 10 value=4294967295\n"
                          "tid 10: tag 'Key' at 10 value=-1\n"
                          "tid 10: tag 'Key' at 10 value='18446744073709551615'\n");
    assert_contains(said, "Queue: span 'Work' at 15 for 10 Key=1.5 ");
    assert_contains(said, " Key='inside'\n");
    assert_contains(said, "tags that had no span to go on were left out: 2\n");
    free(said);
}

FW_TEST(a_fiber_does_not_repeat_the_intervals_of_earlier_captures) {
    char *said = imported((fw_test_optick){26, START});
    assert_int_equal(count_of(said, ": fiber at"), 2);
    free(said);
}

FW_TEST(captures_are_put_in_order_with_gaps_between_them) {
    fw_buffer bytes = {0};
    fw_test_put_optick(&bytes, (fw_test_optick){26, START + 900});
    fw_test_put_optick(&bytes, (fw_test_optick){25, START});
    char *said = fw_import_bytes(NULL, bytes.data, bytes.size);
    assert_contains(said, "lost 0 in 100..899, Optick was not capturing\n");
    assert_contains(said, "tid 10: begin 'Frame' at 900\n");
    assert_int_equal(count_of(said, "thread 10 'Main'"), 1);
    free(said);
    fw_buffer_free(&bytes);
}

static bool read_bursts(fw_import *import, fw_error *err) {
    fw_import_begin(import, &(fw_stream_info){.origin_ns = 50000});
    fw_optick_decoder *decoder = fw_optick_decoder_new(import, &(fw_optick_options){true, 50007});
    for (int64_t later = 0; later < 2000; later += 1000) {
        fw_buffer bytes = {0};
        fw_test_put_optick(&bytes, (fw_test_optick){26, START + later});
        fw_input *input = fw_input_of_bytes(bytes.data, bytes.size);
        fw_optick_result result;
        assert_true(fw_optick_decode(decoder, input, &result, err));
        assert_int_equal(result.frames, 1);
        assert_int_equal(result.first_ns, 50007 + later);
        assert_int_equal(result.last_ns, 50107 + later);
        fw_input_free(input);
        fw_buffer_free(&bytes);
    }
    fw_optick_decoder_free(decoder);
    return true;
}

FW_TEST(bursts_continue_a_stream_on_its_own_clock) {
    char *said = fw_import_bytes(&(fw_importer){"optick", .read = read_bursts}, "", 0);
    assert_contains(said, "tid 10: begin 'Frame' at 7\n");
    assert_contains(said, "lost 0 in 107..1006, Optick was not capturing\n");
    assert_contains(said, "tid 10: begin 'Work' at 1017\ntid 10: tag 'Key' at 1017 value=1.5\n");
    assert_contains(said, "Fiber 0xab: begin 'Work' at 1057\n");
    assert_int_equal(count_of(said, "thread 10 'Main'"), 1);
    free(said);
}

FW_TEST(a_cut_anywhere_is_told) {
    fw_buffer bytes = {0};
    fw_test_put_optick(&bytes, (fw_test_optick){26, START});
    for (size_t size = 1; size < bytes.size; size += 3) {
        char *said = fw_import_bytes(&fw_optick_importer, bytes.data, size);
        if (!strstr(said, "error: it holds no Optick capture"))
            assert_contains(said, "cut short");
        free(said);
    }
    fw_buffer_free(&bytes);
}

FW_TEST(a_damaged_record_costs_only_itself) {
    fw_buffer bytes = {0};
    fw_test_put_optick(&bytes, (fw_test_optick){26, START});
    fw_reader r = fw_reader_of(bytes.data, bytes.size);
    for (fw_optick_envelope e; (e = fw_optick_read_envelope(&r)).type != FW_OPTICK_BLOCK;)
        fw_read_bytes(&r, e.size);
    bytes.data[r.pos + 4] = 99; /* The position of its thread. */
    char *said = fw_import_bytes(NULL, bytes.data, bytes.size);
    assert_contains(said, "the record of zones at byte");
    assert_int_equal(count_of(said, "tid 10: begin"), 0);
    assert_int_equal(count_of(said, "tid 11: begin"), 2);
    free(said);
    fw_buffer_free(&bytes);
}

FW_TEST(other_files_are_not_taken_for_bare_records) {
    static const char zeros[64], small_numbers[64] = {2, [4] = 4, [8] = 1};
    assert_false(fw_optick_importer.probe(fw_reader_of(zeros, sizeof zeros)));
    assert_false(fw_optick_importer.probe(fw_reader_of(small_numbers, sizeof small_numbers)));
    assert_false(fw_optick_importer.probe(fw_reader_of("\n# tracer: nop\n", 15)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_version_gives_all_that_it_holds),
        cmocka_unit_test(a_reused_id_is_a_new_thread),
        cmocka_unit_test(tags_go_on_the_innermost_zone_and_others_are_counted),
        cmocka_unit_test(a_fiber_does_not_repeat_the_intervals_of_earlier_captures),
        cmocka_unit_test(captures_are_put_in_order_with_gaps_between_them),
        cmocka_unit_test(bursts_continue_a_stream_on_its_own_clock),
        cmocka_unit_test(a_cut_anywhere_is_told),
        cmocka_unit_test(a_damaged_record_costs_only_itself),
        cmocka_unit_test(other_files_are_not_taken_for_bare_records),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
