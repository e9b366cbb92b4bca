/* Orders of lock calls that real threads cannot be made to repeat. Times are in microseconds. */
#include "sources/rings/locks.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "support/test.h"

static fw_lock_table table;
static fw_buffer seen;
static bool missed_some;

static void take_event(fw_sink *sink, uint32_t track, const fw_event *event) {
    (void)sink, (void)track;
    fw_put_format(&seen, "%u for %u %" PRId64 "..%" PRId64 "%s ", event->thread,
                  event->other_thread, fw_event_start(event) / 1000, event->time_ns / 1000,
                  event->flags ? "?" : "");
}

static fw_sink sink = {&(const fw_sink_ops){.event = take_event}};

/* Each call is a thread's digit, w, a or r, and a time, as in "1w5 1a20 1r21". */
static void play(const char *calls) {
    for (char *end; *calls; calls = end + (*end == ' ')) {
        uint32_t thread = (uint32_t)(calls[0] - '0');
        fw_lock_call call = {7, thread, thread, 1000 * strtoll(calls + 2, &end, 10)};
        assert_true(fw_locks_make_room(&table));
        if (calls[1] == 'w')
            fw_locks_wait(&table, &call, 1);
        else if (calls[1] == 'a')
            fw_locks_acquire(&table, &call, missed_some, &sink);
        else
            fw_locks_release(&table, &call);
    }
}

static void expect(const char *calls, const char *waits) {
    play(calls);
    assert_string_equal(fw_buffer_text(&seen), waits);
    fw_buffer_free(&seen);
    fw_locks_free(&table);
    missed_some = false;
}

FW_TEST(a_wait_is_blamed_on_who_held_the_lock_for_most_of_it) {
    expect("2a0 1w90 2r100 3a100 3r130 2a130 2r135 1a140", "1 for 3 90..140 ");
    expect("2a0 1w0 2r20 3a20 3r50 2a50 2r70 1a70", "1 for 2 0..70 ");
    expect("1w0 2a0 2r1 3a1 3r2 4a2 4r3 5a3 5r4 6a4 6r50 7a50 7r51 1a52", "1 for 6 0..52 ");
}

FW_TEST(a_free_lock_has_no_waits_however_slowly_it_is_taken) {
    expect("2a0 2r5 1w10 1a9000 1r9001", "");
}

FW_TEST(a_release_may_be_told_after_the_unlock) {
    expect("2a0 1w10 1a50 2r51 3w52 1r90 3a91", "1 for 2 10..50 3 for 1 52..91 ");
}

FW_TEST(a_recursive_lock_is_held_until_its_last_release) {
    expect("2w0 2a0 2w5 2a9 1w10 2r11 2r50 3a50 3r60 1a60", "1 for 2 10..60 ");
}

FW_TEST(readers_share_a_lock_and_a_writer_waits_for_the_longest) {
    expect("2w0 2a0 3w1 3a1 1w10 2r20 3r80 1a81", "1 for 3 10..81 ");
}

FW_TEST(a_wait_that_was_given_up_is_forgotten) {
    expect("2a0 1w10 1r20 2r30 1a900", "");
    expect("2a0 1w10 1w500 2r530 1a531", "1 for 2 500..531 ");
}

FW_TEST(one_thread_may_release_what_another_took) {
    expect("2a0 3r10 1w20 1a500", "");
}

FW_TEST(after_a_late_attach_a_holder_is_known_by_its_release_or_not_at_all) {
    missed_some = true;
    expect("3r0 1w10 2r50 1a51", "1 for 2 10..51 ");
    missed_some = true;
    expect("1w10 1a500 1r501 1w600 1a2000", "1 for 0 10..500 ");
}

FW_TEST(a_holder_whose_events_were_lost_is_not_blamed_for_ever) {
    play("2a0");
    fw_locks_forget_thread(&table, 2);
    expect("1w10 1a50", "");
}

FW_TEST(a_deadlock_is_an_unfinished_wait) {
    play("2a0 1w10");
    fw_locks_cut_waits(&table, 2, 99000, &sink);
    fw_locks_cut_waits(&table, 1, 99000, &sink);
    expect("", "1 for 2 10..99? ");
}

FW_TEST(endless_locks_take_bounded_memory) {
    play("2a0 1w10");
    unsigned overflows = 0;
    for (uint64_t id = 100; id < 80000; id++) {
        overflows += !fw_locks_make_room(&table);
        fw_locks_acquire(&table, &(fw_lock_call){id, 3, 3}, false, &sink);
        fw_locks_release(&table, &(fw_lock_call){id, 3, 3});
    }
    assert_int_equal(overflows, 0);
    assert_in_range(table.by_id.count, 1, 32768);
    expect("2r50 1a51", "1 for 2 10..51 ");
    for (uint64_t id = 0; id < 20000; id++) {
        overflows += !fw_locks_make_room(&table);
        fw_locks_acquire(&table, &(fw_lock_call){id, 3, 3}, false, &sink);
    }
    assert_int_equal(overflows, 1);
    fw_locks_free(&table);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_is_blamed_on_who_held_the_lock_for_most_of_it),
        cmocka_unit_test(a_free_lock_has_no_waits_however_slowly_it_is_taken),
        cmocka_unit_test(a_release_may_be_told_after_the_unlock),
        cmocka_unit_test(a_recursive_lock_is_held_until_its_last_release),
        cmocka_unit_test(readers_share_a_lock_and_a_writer_waits_for_the_longest),
        cmocka_unit_test(a_wait_that_was_given_up_is_forgotten),
        cmocka_unit_test(one_thread_may_release_what_another_took),
        cmocka_unit_test(after_a_late_attach_a_holder_is_known_by_its_release_or_not_at_all),
        cmocka_unit_test(a_holder_whose_events_were_lost_is_not_blamed_for_ever),
        cmocka_unit_test(a_deadlock_is_an_unfinished_wait),
        cmocka_unit_test(endless_locks_take_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
