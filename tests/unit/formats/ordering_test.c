#include "support/test.h"

#include "base/sorter.h"
#include "formats/common/ordering.h"
#include "support/dice.h"
#include "support/imported.h"

FW_TEST(records_come_back_by_time_rank_and_arrival_whatever_the_memory) {
    enum { COUNT = 20000 };
    static const size_t memories[] = {1, 20000, 64 << 20};
    for (size_t m = 0; m < FW_COUNT(memories); m++) {
        fw_dice dice = {1};
        fw_sorter *sorter = fw_sorter_new(NULL, memories[m]);
        uint32_t count = m ? COUNT : COUNT / 20;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t record[2000] = {(uint32_t)fw_dice_below(&dice, 500),
                                     (uint32_t)fw_dice_below(&dice, 3), i};
            fw_sorter_add(sorter, (int64_t)record[0] - 250, record[1], record,
                          i % 100 ? 3 * sizeof *record : sizeof record);
        }
        fw_reader r;
        uint64_t last = 0;
        for (int64_t time; fw_sorter_next(sorter, &time, &r); count--) {
            uint32_t record[3];
            memcpy(record, r.data, sizeof record);
            uint64_t place = ((uint64_t)record[0] * 3 + record[1]) * COUNT + record[2] + 1;
            assert_true(place > last && time == (int64_t)record[0] - 250);
            assert_int_equal(r.size, record[2] % 100 ? 12 : 8000);
            last = place;
        }
        assert_int_equal(count, 0);
        fw_sorter_free(sorter);
    }
}

FW_TEST(a_sorter_without_its_file_says_so) {
    fw_sorter *sorter = fw_sorter_new("/no/such/place", 1);
    fw_sorter_add(sorter, 0, 0, "x", 1);
    fw_error err;
    assert_false(fw_sorter_next(sorter, &(int64_t){0}, &(fw_reader){0}));
    assert_false(fw_sorter_check(sorter, &err));
    assert_contains(err.message, "/no/such/place");
    fw_sorter_free(sorter);
}

/* Lines of "KIND NAME TIME LENGTH-OR-KEY", on one thread. */
static bool read_script(fw_import *import, fw_error *err) {
    fw_ordering *ordering = fw_ordering_open(import);
    uint32_t process = fw_process_set(&import->threads, &(fw_process_def){.pid = 1});
    uint32_t track =
        fw_thread_track(&import->threads, fw_thread_at(&import->threads, process, 1, 0, "t"));
    for (fw_line line; fw_input_line(import->input, &line);) {
        char kind = line.text[0], name[] = {line.text[2], 0}, *rest;
        int64_t time_ns = strtoll(line.text + 4, &rest, 10), last = strtoll(rest, NULL, 10);
        fw_tag tag = {fw_board_key(&import->board, "k"), {FW_VALUE_INT, .integer = last}};
        fw_event event = {strchr("Bb", kind) ? FW_EVENT_BEGIN : FW_EVENT_END, time_ns,
                          fw_board_describe(&import->board, &(fw_description_def){.name = name}),
                          .tags = &tag, .tag_count = last != 0};
        if (kind == 'X')
            fw_sink_event(
                import->sink, track,
                &(fw_event){FW_EVENT_SPAN, time_ns + last, event.description, .duration_ns = last});
        else if (kind == 'b' || kind == 'e')
            fw_ordering_keyed(ordering, track, &event, (uint64_t)last);
        else
            fw_ordering_named(ordering, track, &event, (uint64_t)name[0]);
    }
    fw_ordering_drain(ordering, &(fw_stream_info){0}, NULL, NULL);
    return fw_ordering_close(ordering, err);
}

static void expect(const char *script, const char *wanted) {
    char *got =
        fw_import_bytes(&(fw_importer){"script", .read = read_script}, script, strlen(script));
    assert_contains(got, wanted);
    free(got);
}

FW_TEST(whole_spans_nest_with_the_longer_first) {
    expect("X c 120 5\nX b 100 10\nX a 100 30",
           "tid 1: begin 'a' at 0\ntid 1: begin 'b' at 0\ntid 1: end at 10\n"
           "tid 1: begin 'c' at 20\ntid 1: end at 25\ntid 1: end at 30\n");
}

FW_TEST(a_span_that_straddles_another_keeps_its_times) {
    expect("X a 100 10\nX b 105 10", "tid 1: span 'b' at 5 for 10\ntid 1: end at 10\n");
}

FW_TEST(begins_and_ends_nest_with_whole_spans_that_start_with_them) {
    expect("E b 104 7\nB b 100 0\nX a 100 30\nB c 110 0\nX d 110 5\nE c 120 0\nB e 130 0",
           "tid 1: begin 'a' at 0\ntid 1: begin 'b' at 0\ntid 1: tag 'k' at 0 value=7\ntid 1: end "
           "at 4\n"
           "tid 1: begin 'c' at 10\ntid 1: begin 'd' at 10\ntid 1: end at 15\ntid 1: end at 20\n"
           "tid 1: end at 30\ntid 1: begin 'e' at 30\ntid 1: cut at 30\n");
}

FW_TEST(an_end_of_no_open_name_is_counted) {
    const char *script = "B a 100 0\nE z 101 0\nE a 102 0\nE a 103 0";
    expect(script, "tid 1: begin 'a' at 0\ntid 1: end at 2\n");
    expect(script, "had no beginning were left out: 2");
}

FW_TEST(keyed_spans_overlap_and_may_stay_open) {
    const char *script = "e a 120 1\nb a 100 1\nb b 110 2\nX x 100 50";
    expect(script, "span 'a' at 0 for 20 k=1 k=1\n");
    expect(script, "span 'b' at 10 for 40");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_come_back_by_time_rank_and_arrival_whatever_the_memory),
        cmocka_unit_test(a_sorter_without_its_file_says_so),
        cmocka_unit_test(whole_spans_nest_with_the_longer_first),
        cmocka_unit_test(a_span_that_straddles_another_keeps_its_times),
        cmocka_unit_test(begins_and_ends_nest_with_whole_spans_that_start_with_them),
        cmocka_unit_test(an_end_of_no_open_name_is_counted),
        cmocka_unit_test(keyed_spans_overlap_and_may_stay_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
