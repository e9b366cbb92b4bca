#include "support/test.h"

#include "formats/ftrace/printk.h"
#include "support/ftrace_pages.h"

static const fw_ftrace_task game = {500, "game"}, worker = {501, "exactly-sixteen!"};

static fw_ftrace_formats *formats;
static fw_ftrace_page *page;
static fw_buffer entries, bytes;

static int set_up(void **state) {
    (void)state;
    formats = fw_test_formats_new(fw_test_header_page);
    page = fw_ftrace_page_new(formats, 3);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    fw_ftrace_page_free(page);
    fw_ftrace_formats_free(formats);
    fw_buffer_free(&entries);
    fw_buffer_free(&bytes);
    return 0;
}

/* The page starts at 1000 ns. */
static bool load(int64_t missed) {
    fw_make_page(&bytes, 8, 1000, &entries, missed);
    entries.size = 0;
    int64_t reported = 0;
    bool ok = fw_ftrace_page_load(page, bytes.data, bytes.size, &reported);
    assert_int_equal(reported, missed);
    return ok;
}

static fw_ftrace_event next(fw_ftrace_kind kind, int64_t time_ns) {
    fw_ftrace_event event;
    assert_true(fw_ftrace_page_next(page, &event));
    assert_int_equal(event.kind, kind);
    assert_int_equal(event.time_ns, time_ns);
    return event;
}

static void assert_at_end(void) {
    fw_ftrace_event event;
    assert_false(fw_ftrace_page_next(page, &event));
}

static void put_two_words(unsigned type, uint32_t delta_ns, uint32_t word) {
    fw_put_entry_head(&entries, type, delta_ns);
    fw_put_fixed(&entries, word, 4);
}

FW_TEST(each_kind_of_event_is_read_by_its_format) {
    fw_put_switch(&entries, 0, game, 1, worker);
    fw_put_waking(&entries, 10, 501, 0x08, game);
    put_two_words(1, 5, 999); /* An event of some other kind. */
    fw_put_new_task(&entries, 5, 500, worker, 0x3d0f00);
    fw_put_rename(&entries, 10, game);
    assert_true(load(0));
    fw_ftrace_event event = next(FW_FTRACE_SWITCH, 1000);
    assert_true(event.cpu == 3 && event.current.tid == 500 && event.subject.tid == 501);
    assert_string_equal(event.current.comm, "game");
    assert_string_equal(event.subject.comm, "exactly-sixteen!");
    event = next(FW_FTRACE_WAKING, 1010);
    assert_true(event.in_interrupt && event.current.tid == 501 && event.subject.tid == 500);
    assert_string_equal(event.subject.comm, "game");
    event = next(FW_FTRACE_NEW_TASK, 1020);
    assert_true(event.is_thread && !event.in_interrupt && event.subject.tid == 501);
    event = next(FW_FTRACE_RENAME, 1030);
    assert_int_equal(event.subject.tid, 500);
    assert_string_equal(event.subject.comm, "game");
    assert_at_end();
}

FW_TEST(task_states_say_why_a_thread_left) {
    static const struct {
        uint64_t bits;
        fw_thread_state state;
    } cases[] = {{0, FW_STATE_RUNNABLE},   {256, FW_STATE_RUNNABLE}, {1, FW_STATE_SLEEPING},
                 {128, FW_STATE_SLEEPING}, {2, FW_STATE_IO},         {4, FW_STATE_STOPPED},
                 {16, FW_STATE_DEAD},      {32, FW_STATE_DEAD}};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        fw_put_switch(&entries, 0, game, cases[i].bits, worker);
        assert_true(load(0));
        assert_int_equal(next(FW_FTRACE_SWITCH, 1000).state, cases[i].state);
    }
}

FW_TEST(time_extends_add_and_time_stamps_replace) {
    put_two_words(FW_ENTRY_TIME_EXTEND, 7, 3);
    fw_put_rename(&entries, 1, game);
    put_two_words(FW_ENTRY_TIME_STAMP, 9, 100);
    fw_put_rename(&entries, 0, game);
    assert_true(load(0));
    next(FW_FTRACE_RENAME, 1000 + (3 << 27) + 7 + 1);
    next(FW_FTRACE_RENAME, (INT64_C(100) << 27) + 9);
    assert_at_end();
}

/* A filter leaves these. The length counts its own word. */
FW_TEST(a_discarded_event_is_stepped_over) {
    for (uint32_t length = 4; length <= 64; length += 4) {
        put_two_words(FW_ENTRY_PADDING, 5, length);
        for (uint32_t i = 4; i < length; i++)
            fw_put_u8(&entries, 0);
        fw_put_switch(&entries, 10, game, 0, worker);
        assert_true(load(0));
        next(FW_FTRACE_SWITCH, 1015);
        assert_at_end();
    }
}

FW_TEST(padding_without_a_time_ends_the_page_whatever_follows) {
    static const uint32_t stale[] = {0, 4, 0xfffffff0, 0x7fffffff};
    for (size_t i = 0; i < FW_COUNT(stale); i++) {
        fw_put_rename(&entries, 0, game);
        put_two_words(FW_ENTRY_PADDING, 0, stale[i]);
        fw_put_rename(&entries, 0, worker);
        assert_true(load(0));
        next(FW_FTRACE_RENAME, 1000);
        assert_at_end();
    }
    fw_put_entry_head(&entries, FW_ENTRY_PADDING, 0);
    assert_true(load(0));
    assert_at_end();
}

FW_TEST(lost_events_are_reported_with_their_count_when_there_is_one) {
    static const int64_t cases[] = {-1, 1, 4242, INT64_C(1) << 32};
    for (size_t i = 0; i < 2 * FW_COUNT(cases); i++) {
        if (i % 2)
            put_two_words(FW_ENTRY_TIME_EXTEND, 0, 0);
        fw_put_rename(&entries, 0, game);
        assert_true(load(cases[i / 2]));
        next(FW_FTRACE_RENAME, 1000);
        assert_at_end();
    }
}

FW_TEST(lengths_that_lie_refuse_the_page) {
    static const uint32_t cases[][2] = {{0, 0},          {0, 3},  {0, 5000},
                                        {0, 0xfffffffc}, {28, 0}, {FW_ENTRY_PADDING, 0}};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        put_two_words(cases[i][0], 1, cases[i][1]);
        fw_put_rename(&entries, 0, game);
        assert_false(load(0));
        assert_at_end();
    }
    fw_put_rename(&entries, 0, game);
    assert_true(load(0));
    int64_t missed;
    for (size_t size = 0; size < 16 + 44; size++)
        assert_false(fw_ftrace_page_load(page, bytes.data, size, &missed));
}

FW_TEST(a_32_bit_kernels_page_is_read) {
    fw_ftrace_page_free(page);
    fw_ftrace_formats_free(formats);
    formats = fw_test_formats_new("\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                                  "\tfield: local_t commit;\toffset:8;\tsize:4;\tsigned:1;\n"
                                  "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                                  "\tfield: char data;\toffset:12;\tsize:4084;\tsigned:0;\n");
    assert_int_equal(formats->page_bytes, FW_TEST_PAGE_BYTES);
    page = fw_ftrace_page_new(formats, 0);
    fw_put_rename(&entries, 4, game);
    fw_make_page(&bytes, 4, 1000, &entries, 17);
    int64_t missed = 0;
    assert_true(fw_ftrace_page_load(page, bytes.data, bytes.size, &missed) && missed == 17);
    next(FW_FTRACE_RENAME, 1004);
}

FW_TEST(unknown_formats_are_refused_by_name) {
    fw_error err;
    assert_null(fw_ftrace_formats_new("", &err));
    assert_null(fw_ftrace_formats_new("field: nonsense", &err));
    assert_contains(err.message, "header_page is not in a known form");
    assert_false(fw_ftrace_formats_add_known(formats, "nonsense", &err));
    assert_contains(err.message, "format is not in a known form");
    assert_false(fw_ftrace_formats_add_known(formats, "name: sched_switch\nID: 300\n", &err));
    assert_string_equal(err.message, "sched_switch lacks a field that it should have");
    fw_put_switch(&entries, 0, game, 0, worker);
    assert_true(load(0));
    assert_int_equal(next(FW_FTRACE_SWITCH, 1000).subject.tid, 501); /* By the good format. */
}

FW_TEST(trace_printk_arguments_are_unpacked_as_the_kernel_packs_them) {
    static const char packed[] = "x\0\xfe\xff"
                                 "\xff\0\0\0"
                                 "ab\0\0"
                                 "\0\0\0\0\1\0\0\0"
                                 "\x10\0\0\0"
                                 "10.0.0.1";
    fw_printk_put(&bytes, "%c %hd %04x %-5s %llu 100%% %pS %pI4 %d and more",
                  fw_reader_of(packed, sizeof packed), 4, false);
    assert_string_equal(fw_buffer_text(&bytes), "x -2 00ff ab 4294967296 100% 0x10 10.0.0.1 ");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(each_kind_of_event_is_read_by_its_format),
        CASE(task_states_say_why_a_thread_left),
        CASE(time_extends_add_and_time_stamps_replace),
        CASE(a_discarded_event_is_stepped_over),
        CASE(padding_without_a_time_ends_the_page_whatever_follows),
        CASE(lost_events_are_reported_with_their_count_when_there_is_one),
        CASE(lengths_that_lie_refuse_the_page),
        CASE(a_32_bit_kernels_page_is_read),
        CASE(trace_printk_arguments_are_unpacked_as_the_kernel_packs_them),
        CASE(unknown_formats_are_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
