#include "support/test.h"

#include "model/threads.h"
#include "support/receiver.h"

static fw_receiver *receiver;
static fw_board board;
static fw_thread_table table;

static int set_up(void **state) {
    (void)state;
    receiver = fw_receiver_new();
    board = (fw_board){receiver->sink};
    table = (fw_thread_table){&board};
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    fw_threads_free(&table);
    fw_board_free(&board);
    fw_receiver_free(receiver);
    return 0;
}

static uint32_t describe(const char *name, uint32_t line) {
    return fw_board_describe(&board, &(fw_description_def){.name = name, .line = line});
}

FW_TEST(equal_descriptions_and_named_tracks_are_defined_once) {
    assert_int_equal(describe("Cull", 1), 1);
    assert_int_equal(describe("Cull", 2), 2);
    assert_int_equal(describe("Cull", 1), 1);
    fw_track_def track = {0, FW_TRACK_COUNTER, "Heap", 1};
    assert_int_equal(fw_board_named_track(&board, &track), 1);
    assert_int_equal(fw_board_named_track(&board, &track), 1);
    track.process = 2;
    assert_int_equal(fw_board_named_track(&board, &track), 2);
    assert_string_equal(fw_receiver_flush(receiver), "description 1: 'Cull'\n"
                                                     "description 2: 'Cull'\n"
                                                     "track 1: 'Heap'\n"
                                                     "track 2: 'Heap'\n");
}

FW_TEST(names_past_the_limit_share_one_that_says_so) {
    for (uint32_t line = 1; line < FW_MAX_DESCRIPTIONS + 5; line++)
        assert_int_equal(describe("", line), FW_MIN(line, FW_MAX_DESCRIPTIONS));
    assert_int_equal(describe("", 7), 7);
    assert_contains(fw_receiver_flush(receiver), "description 262144: '(too many names)'\n"
                                                 "warning: more than 262143 distinct names");
}

FW_TEST(notices_are_given_once_and_are_bounded) {
    for (int i = 0; i < 2000; i++)
        fw_board_warn(&board, "number %d", i / 2);
    const char *log = fw_receiver_flush(receiver);
    assert_contains(log, "warning: number 0\nwarning: number 1\n");
    assert_string_equal(strstr(log, "number 199"),
                        "number 199\nwarning: there were more warnings than are kept\n");
}

FW_TEST(a_reused_tid_is_a_new_thread_and_late_news_finds_the_old) {
    fw_thread *loader = fw_thread_at(&table, 1, 500, 10, "Loader");
    fw_thread_end(&table, loader, 20);
    fw_thread *audio = fw_thread_at(&table, 1, 500, 30, "Audio");
    assert_ptr_equal(fw_thread_at(&table, 1, 500, 20, ""), loader);
    assert_ptr_equal(fw_thread_find(&table, 500, 21), audio);
    assert_int_not_equal(fw_thread_track(&table, loader), fw_thread_track(&table, audio));
    assert_contains(fw_receiver_flush(receiver), "thread 1: tid 500 'Loader' of 1, 10..20\n"
                                                 "thread 2: tid 500 'Audio' of 1, 30..0\n");
}

FW_TEST(a_birth_ends_an_older_holder_but_not_the_thread_itself) {
    fw_thread *old = fw_thread_at(&table, 1, 500, 10, "Loader");
    assert_ptr_not_equal(fw_thread_born(&table, 1, 500, 30, "Audio"), old);
    assert_int_equal(old->last_ns, 29);
    fw_thread *seen_early = fw_thread_at(&table, 1, 600, 50, "Worker");
    assert_ptr_equal(fw_thread_born(&table, 1, 600, 45, "game"), seen_early);
}

FW_TEST(the_games_name_wins_over_the_systems) {
    fw_thread *thread = fw_thread_at(&table, 1, 500, 10, "game");
    fw_thread_rename(&table, thread, "pool-1", false);
    assert_string_equal(thread->name, "pool-1");
    fw_thread_rename(&table, thread, "Render", true);
    fw_thread_rename(&table, thread, "pool-2", false);
    fw_thread_rename(&table, thread, "", true);
    assert_string_equal(thread->name, "Render");
}

FW_TEST(ended_threads_are_forgotten_unless_held) {
    fw_thread *held = NULL;
    for (int64_t i = 1; i <= 10000; i++) {
        fw_thread *thread = fw_thread_born(&table, 1, (uint64_t)i % 7, 10 * i, "job");
        assert_int_equal(thread->id, i);
        fw_thread_end(&table, thread, 10 * i + 5);
        if (!held)
            (held = thread)->holds++;
        fw_threads_forget(&table, 10 * i - 200);
        assert_true(table.ended.count <= 22);
    }
    assert_ptr_equal(fw_thread_find(&table, 1, 12), held);
    held->holds--;
    fw_threads_forget(&table, INT64_MAX);
    assert_int_equal(table.by_tid.count, 0);
}

FW_TEST(a_recorded_process_stays_recorded_and_a_reused_pid_is_new) {
    fw_process_set(&table, &(fw_process_def){.pid = 9, .name = "sh", .bystander = true});
    fw_process_set(&table, &(fw_process_def){.pid = 9, .name = "sh"});
    fw_process_set(&table, &(fw_process_def){.pid = 9, .name = "sh", .bystander = true});
    fw_process_set(&table, &(fw_process_def){.pid = 9, .name = "game", .bystander = true});
    fw_process_forget(&table, 9);
    assert_int_equal(fw_process_find(&table, 9), 0);
    fw_process_set(&table, &(fw_process_def){.pid = 9});
    fw_process_set(&table, &(fw_process_def){.pid = 9});
    assert_string_equal(fw_receiver_flush(receiver), "process 1: pid 9 'sh' bystander\n"
                                                     "process 1: pid 9 'sh'\n"
                                                     "process 1: pid 9 'game'\n"
                                                     "process 2: pid 9 ''\n");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(equal_descriptions_and_named_tracks_are_defined_once),
        CASE(names_past_the_limit_share_one_that_says_so),
        CASE(notices_are_given_once_and_are_bounded),
        CASE(a_reused_tid_is_a_new_thread_and_late_news_finds_the_old),
        CASE(a_birth_ends_an_older_holder_but_not_the_thread_itself),
        CASE(the_games_name_wins_over_the_systems),
        CASE(ended_threads_are_forgotten_unless_held),
        CASE(a_recorded_process_stays_recorded_and_a_reused_pid_is_new),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
