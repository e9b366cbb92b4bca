#include "support/test.h"

#include "formats/ftrace/decoder.h"
#include "support/receiver.h"

static const fw_ftrace_task idle = {0, "swapper/0"}, game = {400, "game"};
static const fw_ftrace_task loader = {500, "Loader"}, audio = {500, "Audio"};

static fw_receiver *receiver;
static fw_board board;
static fw_thread_table table;
static fw_ftrace_decoder *decoder;

static uint32_t process_of(void *context, const fw_ftrace_task *task, int64_t time_ns) {
    (void)context, (void)task, (void)time_ns;
    return fw_process_set(&table, &(fw_process_def){.pid = game.tid, .name = game.comm});
}

static int set_up(void **state) {
    (void)state;
    receiver = fw_receiver_new();
    board = (fw_board){receiver->sink};
    table = (fw_thread_table){&board};
    decoder = fw_ftrace_decoder_new(
        &(fw_ftrace_decoder_options){&table, .start_ns = 100, .process_of = process_of});
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    fw_ftrace_decoder_free(decoder);
    fw_threads_free(&table);
    fw_board_free(&board);
    fw_receiver_free(receiver);
    return 0;
}

static void change(int64_t time_ns, fw_ftrace_task from, fw_thread_state why, fw_ftrace_task to) {
    fw_ftrace_decode(decoder, &(fw_ftrace_event){FW_FTRACE_SWITCH, time_ns, .current = from,
                                                 .subject = to, .state = why});
}

static void create(int64_t time_ns, fw_ftrace_task task, bool is_thread) {
    fw_ftrace_decode(decoder, &(fw_ftrace_event){FW_FTRACE_NEW_TASK, time_ns, .current = game,
                                                 .subject = task, .is_thread = is_thread});
}

static fw_event received(size_t index) {
    fw_receiver_flush(receiver);
    assert_true(index < receiver->events.count);
    return receiver->events.items[index].event;
}

FW_TEST(a_switch_says_how_long_the_thread_ran) {
    change(130, game, FW_STATE_SLEEPING, idle);
    change(200, idle, FW_STATE_RUNNABLE, game);
    change(250, game, FW_STATE_IO, loader);
    assert_int_equal(received(0).duration_ns, 30);
    assert_true(!received(1).thread && !received(1).duration_ns);
    assert_true(received(2).thread == 1 && received(2).other_thread == 2);
    assert_true(received(2).duration_ns == 50 && received(2).state == FW_STATE_IO);
}

FW_TEST(no_running_time_is_invented_across_lost_events) {
    change(200, idle, FW_STATE_RUNNABLE, game);
    fw_ftrace_lost(decoder, &(fw_ftrace_loss){.count = 12}, 900);
    change(1000, game, FW_STATE_SLEEPING, idle);
    assert_int_equal(received(1).duration_ns, 0);
    assert_contains(fw_receiver_flush(receiver), "gap on 1: 12 in 200..900, the kernel's buffer");
}

FW_TEST(an_interrupted_task_is_not_blamed_for_a_wake_up) {
    fw_ftrace_event waking = {FW_FTRACE_WAKING, 200, .current = game, .subject = loader};
    fw_ftrace_decode(decoder, &waking);
    waking.in_interrupt = true;
    fw_ftrace_decode(decoder, &waking);
    assert_true(received(0).other_thread && !received(0).flags);
    assert_true(!received(1).other_thread && received(1).flags == FW_FLAG_INTERRUPT);
}

FW_TEST(a_reused_tid_is_two_threads) {
    create(110, loader, true);
    change(200, loader, FW_STATE_DEAD, game);
    create(300, audio, true);
    change(400, game, FW_STATE_SLEEPING, audio);
    assert_int_equal(received(0).thread, 2);
    assert_int_equal(received(1).other_thread, 3);
    assert_contains(fw_receiver_flush(receiver), "thread 2: tid 500 'Loader' of 1, 110..200\n"
                                                 "thread 3: tid 500 'Audio' of 1, 300..0\n");
}

FW_TEST(a_last_switch_belongs_to_a_thread_that_was_seen_to_end) {
    create(110, loader, true);
    fw_thread_end(&table, fw_thread_find(&table, 500, 110), 150);
    fw_threads_forget(&table, 190);
    change(200, loader, FW_STATE_DEAD, game);
    assert_int_equal(received(0).thread, 2);
    assert_int_equal(table.last_thread, 2);
}

FW_TEST(a_forked_child_is_a_process_of_its_own) {
    create(110, loader, false);
    assert_contains(fw_receiver_flush(receiver), "process 2: pid 500 'Loader' bystander\n");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_switch_says_how_long_the_thread_ran),
        CASE(no_running_time_is_invented_across_lost_events),
        CASE(an_interrupted_task_is_not_blamed_for_a_wake_up),
        CASE(a_reused_tid_is_two_threads),
        CASE(a_last_switch_belongs_to_a_thread_that_was_seen_to_end),
        CASE(a_forked_child_is_a_process_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
