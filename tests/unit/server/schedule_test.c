/* The states of threads, and who caused them. */
#include "support/test.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/units.h"
#include "query/schedule.h"
#include "support/dice.h"
#include "support/sketch.h"

typedef struct {
    fw_sketch sketch;
    uint32_t cpus[2], main, worker, stranger;
    int64_t came_ns[2];
} scene;

static uint32_t add_thread(scene *s, uint32_t process, uint64_t tid, const char *name) {
    return fw_thread_at(&s->sketch.threads, process, tid, 0, name)->id;
}

static void open_scene(scene *s) {
    *s = (scene){0};
    fw_sketch_open(&s->sketch);
    s->cpus[0] = fw_sketch_track(&s->sketch, FW_TRACK_CPU, "0");
    s->cpus[1] = fw_sketch_track(&s->sketch, FW_TRACK_CPU, "1");
    s->main = add_thread(s, s->sketch.process, 7, "Main");
    s->worker = add_thread(s, s->sketch.process, 8, "Worker");
    fw_process_def other = {.pid = 200, .name = "other", .bystander = true};
    s->stranger = add_thread(s, fw_process_set(&s->sketch.threads, &other), 200, "Stranger");
}

static void swap(scene *s, size_t cpu, int64_t ns, uint32_t leaves, fw_thread_state state,
                 uint32_t comes) {
    fw_sink_event(s->sketch.sink, s->cpus[cpu],
                  &(fw_event){FW_EVENT_SWITCH, ns, .thread = leaves, .other_thread = comes,
                              .state = state, .duration_ns = leaves ? ns - s->came_ns[cpu] : 0});
    s->came_ns[cpu] = ns;
}

static void come(scene *s, size_t cpu, int64_t ns, uint32_t thread) {
    swap(s, cpu, ns, 0, FW_STATE_RUNNABLE, thread);
}

static void wake(scene *s, int64_t ns, uint32_t thread, uint32_t waker, uint32_t flags) {
    fw_sink_event(
        s->sketch.sink, s->cpus[1],
        &(fw_event){FW_EVENT_WAKEUP, ns, .flags = flags, .thread = thread, .other_thread = waker});
}

static void describe(void *text, const fw_run_interval *interval) {
    static const char *const states[] = {"unknown", "run", "wait", "sleep", "io", "stop"};
    static const char *const causes[] = {"", "woken", "interrupt", "preempted"};
    const fw_cause *cause = &interval->cause;
    fw_put_format(text, "%" PRId64 "-%" PRId64 " %s%s", interval->begin_ns, interval->end_ns,
                  states[interval->state], interval->cpu ? interval->cpu->name : "");
    if (cause->kind)
        fw_put_format(text, " %s@%" PRId64 "%s%s", causes[cause->kind], cause->time_ns,
                      cause->thread ? " by " : "", cause->thread ? cause->thread->name : "");
    fw_put_text(text, "; ");
}

static bool count_block(void *blocks, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    ++*(size_t *)blocks;
    return true;
}

/* Returns how many blocks were read. */
static size_t read_schedule(int fd, const fw_schedule_request *request) {
    fw_error err;
    size_t blocks = 0;
    fw_query_context context = {fw_capture_of_file(fd, &err), &(fw_query_options){0},
                                &(fw_output){.progress = count_block, .context = &blocks}};
    assert_non_null(context.capture);
    fw_schedule_read(&context, request);
    fw_capture_close(context.capture);
    return blocks;
}

static size_t assert_main(const scene *s, int64_t from_ns, int64_t to_ns, const char *expected) {
    fw_buffer text = {0};
    bool threads[8] = {[1] = true};
    size_t blocks = read_schedule(s->sketch.fd,
                                  &(fw_schedule_request){from_ns, to_ns, threads, describe, &text});
    assert_string_equal(fw_buffer_text(&text), expected);
    fw_buffer_free(&text);
    return blocks;
}

static void assert_threads(const scene *s, const char *request, const char *part) {
    fw_answer answer = fw_sketch_ask(s->sketch.fd, request);
    assert_contains(fw_buffer_text(&answer.text), part);
    fw_answer_free(&answer);
}

FW_TEST(each_state_has_its_cause_and_an_interrupt_blames_nobody) {
    scene s;
    open_scene(&s);
    swap(&s, 0, 10, s.main, FW_STATE_SLEEPING, 0);
    wake(&s, 20, s.main, s.worker, 0);
    come(&s, 0, 23, s.main);
    swap(&s, 0, 30, s.main, FW_STATE_RUNNABLE, s.stranger);
    come(&s, 1, 35, s.main);
    swap(&s, 1, 40, s.main, FW_STATE_IO, 0);
    wake(&s, 60, s.main, s.stranger, FW_FLAG_INTERRUPT);
    come(&s, 1, 61, s.main);
    swap(&s, 1, 70, s.main, FW_STATE_DEAD, 0);
    fw_sketch_finish(&s.sketch, 100);
    assert_main(&s, INT64_MIN, INT64_MAX,
                "0-10 run0; 10-20 sleep woken@20 by Worker; 20-23 wait0 woken@20 by Worker; "
                "23-30 run0; 30-35 wait1 preempted@30 by Stranger; 35-40 run1; "
                "40-60 io interrupt@60; 60-61 wait1 interrupt@60; 61-70 run1; ");
    assert_main(&s, 45, 50, "45-50 io interrupt@60; ");
    assert_threads(
        &s, "threads",
        "\"running_ns\":31,\"waiting_ns\":9,\"sleeping_ns\":10,\"io_ns\":20,\"stopped_ns\":0,"
        "\"unknown_ns\":0,\"preempted_ns\":5,\"longest_wait_ns\":5,\"wakeups\":2,\"preemptions\":1,"
        "\"woken_by\":[{\"kind\":\"thread\",\"pid\":100,\"tid\":8,\"process\":\"game\",\"name\":"
        "\"Worker\",\"count\":1,\"wait_ns\":3},{\"kind\":\"interrupt\",\"count\":1,\"wait_ns\":1}],"
        "\"preempted_by\":[{\"kind\":\"thread\",\"pid\":200,\"tid\":200,\"process\":\"other\","
        "\"name\":\"Stranger\",\"count\":1,\"wait_ns\":5}]}");
    assert_threads(
        &s, "threads all csv",
        "\n100,8,game,Worker,0,0,0,,,,,,,100,,,,,,\n200,200,other,Stranger,0,0,0,,,,,,,,,,,,,\n");
    assert_threads(&s, "threads summary csv", "\n100,7,game,Main,0,31,0,,,,,,,,,,,,,\n");
    fw_sketch_close(&s.sketch);
}

FW_TEST(a_wake_up_before_the_switch_out_counts_only_if_no_other_follows) {
    scene s;
    open_scene(&s);
    come(&s, 0, 0, s.main);
    wake(&s, 9, s.main, s.worker, 0);
    swap(&s, 0, 10, s.main, FW_STATE_SLEEPING, 0);
    come(&s, 0, 20, s.main);
    wake(&s, 29, s.main, s.worker, 0);
    swap(&s, 0, 30, s.main, FW_STATE_SLEEPING, 0);
    wake(&s, 40, s.main, s.stranger, 0);
    fw_sketch_finish(&s.sketch, 50);
    assert_main(&s, 0, 50,
                "0-10 run0; 10-20 wait0 woken@9 by Worker; 20-30 run0; "
                "30-40 sleep woken@40 by Stranger; 40-50 wait woken@40 by Stranger; ");
    assert_main(&s, 12, 14, "12-14 wait0 woken@9 by Worker; ");
    fw_sketch_close(&s.sketch);
}

FW_TEST(a_move_between_cpus_within_one_tick_keeps_the_thread_running) {
    scene s;
    open_scene(&s);
    come(&s, 1, 0, s.main);
    come(&s, 0, 10, s.main);
    fw_sketch_flush(&s.sketch, 10);
    swap(&s, 1, 10, s.main, FW_STATE_RUNNABLE, 0);
    fw_sketch_finish(&s.sketch, 20);
    assert_main(&s, 0, 20, "0-10 run1; 10-20 run0; ");
    assert_main(&s, 15, 20, "15-20 run0; ");
    fw_sketch_close(&s.sketch);
}

FW_TEST(without_wake_ups_the_wait_and_io_are_not_known) {
    scene s;
    open_scene(&s);
    come(&s, 0, 5, s.main);
    swap(&s, 0, 10, s.main, FW_STATE_SLEEPING, 0);
    come(&s, 0, 20, s.main);
    swap(&s, 0, 30, s.main, FW_STATE_RUNNABLE, 0);
    come(&s, 1, 34, s.main);
    fw_sketch_finish(&s.sketch, 40);
    assert_threads(
        &s, "threads",
        "\"running_ns\":21,\"waiting_ns\":null,\"sleeping_ns\":10,\"io_ns\":null,"
        "\"stopped_ns\":null,\"unknown_ns\":5,\"preempted_ns\":4,\"longest_wait_ns\":null,"
        "\"wakeups\":null,\"preemptions\":1,\"woken_by\":null,"
        "\"preempted_by\":[{\"kind\":\"unknown\",\"count\":1,\"wait_ns\":4}]");
    fw_sketch_close(&s.sketch);
}

FW_TEST(a_gap_makes_the_state_unknown_until_the_next_event) {
    scene s;
    open_scene(&s);
    fw_sink *sink = s.sketch.sink;
    come(&s, 0, 0, s.main);
    fw_sink_gap(sink, &(fw_gap){s.cpus[1], 2, 4, 1, "on a CPU where it does not run"});
    swap(&s, 0, 10, s.main, FW_STATE_SLEEPING, 0);
    fw_sink_gap(sink, &(fw_gap){fw_sketch_thread(&s.sketch, 7, "Main"), 11, 12, 1, "of zones"});
    fw_sink_gap(sink, &(fw_gap){s.cpus[1], 20, 30, 1, "where it may have been woken"});
    wake(&s, 40, s.main, s.worker, 0);
    come(&s, 0, 41, s.main);
    fw_sketch_flush(&s.sketch, 41);
    s.sketch.is_full = true;
    swap(&s, 0, 50, s.main, FW_STATE_IO, 0);
    come(&s, 0, 60, s.main);
    fw_sketch_flush(&s.sketch, 60);
    s.sketch.is_full = false;
    swap(&s, 0, 70, s.main, FW_STATE_STOPPED, 0);
    fw_sketch_finish(&s.sketch, 80);
    assert_main(
        &s, 0, 80,
        "0-10 run0; 10-20 sleep; 20-40 unknown woken@40 by Worker; "
        "40-41 wait0 woken@40 by Worker; 41-50 run0; 50-60 unknown; 60-70 run0; 70-80 stop; ");
    assert_main(&s, 32, 35, "32-35 unknown woken@40 by Worker; ");
    fw_sketch_close(&s.sketch);
}

/* The one that was sent when the wire had so many bytes. */
static void damage_block(scene *s, size_t block_start) {
    fw_buffer file = fw_bytes_of_file(s->sketch.fd);
    uint8_t *block = memmem(file.data, file.size, s->sketch.wire.data + block_start, 32);
    assert_non_null(block);
    block[30] ^= 0xff;
    close(s->sketch.fd);
    s->sketch.fd = fw_file_of_bytes(file.data, file.size);
    fw_buffer_free(&file);
}

FW_TEST(a_damaged_block_is_a_gap_before_the_range_and_in_it) {
    scene s;
    open_scene(&s);
    swap(&s, 0, 10, s.main, FW_STATE_SLEEPING, 0);
    fw_sketch_flush(&s.sketch, 10);
    size_t block_start = s.sketch.wire.size;
    come(&s, 0, 20, s.main);
    fw_sketch_flush(&s.sketch, 20);
    fw_sketch_finish(&s.sketch, 50);
    damage_block(&s, block_start);
    assert_main(&s, 0, 50, "0-10 run0; 10-20 sleep; 20-50 unknown; ");
    assert_main(&s, 30, 50, "30-50 unknown; ");
    fw_sketch_close(&s.sketch);
}

FW_TEST(a_long_sleep_is_found_without_reading_what_lies_between) {
    enum { BLOCKS = 3 * 4096 };
    scene s;
    open_scene(&s);
    swap(&s, 0, 10, s.main, FW_STATE_IO, 0);
    for (int64_t i = 1; i <= BLOCKS; i++) {
        come(&s, 0, i * FW_SECOND, s.worker);
        swap(&s, 0, i * FW_SECOND + 1, s.worker, FW_STATE_SLEEPING, 0);
        fw_sketch_flush(&s.sketch, i * FW_SECOND + 1);
    }
    fw_sketch_finish(&s.sketch, (BLOCKS + 1) * FW_SECOND);
    /* Only the first page names Main. */
    size_t blocks = assert_main(&s, BLOCKS * FW_SECOND, BLOCKS * FW_SECOND + 5,
                                "12288000000000-12288000000005 io; ");
    assert_in_range(blocks, 2, 4096);
    fw_buffer text = {0};
    bool worker[8] = {[2] = true};
    fw_schedule_request request = {6000 * FW_SECOND, 6001 * FW_SECOND, worker, describe, &text};
    assert_in_range(read_schedule(s.sketch.fd, &request), 2, 5);
    fw_buffer_free(&text);
    fw_sketch_close(&s.sketch);
}

/* Enough events for other threads to read ahead: tiny blocks, then far larger ones. Each wake-up is
 * stored before an earlier event, and one block is damaged. */
FW_TEST(a_long_capture_adds_up_exactly_whatever_the_size_of_its_blocks) {
    enum { TURNS = 40000, TURN_NS = 100, DAMAGED = 15000, SMALL_UNTIL = 20000, SMALL = 10 };
    scene s;
    open_scene(&s);
    size_t block_start = 0;
    for (int64_t turn = 0; turn < TURNS; turn++) {
        int64_t ns = turn * TURN_NS;
        wake(&s, ns + 50, s.worker, s.main, 0);
        wake(&s, ns, s.main, s.worker, 0);
        if (turn == DAMAGED) { /* So that its run has a block to itself. */
            fw_sketch_flush(&s.sketch, ns);
            block_start = s.sketch.wire.size;
        }
        come(&s, 0, ns + 10, s.main);
        swap(&s, 0, ns + 40, s.main, FW_STATE_SLEEPING, 0);
        if (turn % (turn <= SMALL_UNTIL ? SMALL : 4000) == 0)
            fw_sketch_flush(&s.sketch, ns + 50);
    }
    fw_sketch_finish(&s.sketch, (int64_t)TURNS * TURN_NS);
    assert_threads(&s, "threads thread=Main",
                   "\"running_ns\":1200000,\"waiting_ns\":400000,\"sleeping_ns\":2400000,");
    damage_block(&s, block_start);
    assert_threads(&s, "threads thread=Main",
                   "\"running_ns\":1199970,\"waiting_ns\":400000,\"sleeping_ns\":2399940,"
                   "\"io_ns\":0,\"stopped_ns\":0,\"unknown_ns\":90,");
    fw_sketch_close(&s.sketch);
}

enum { TICKS = 4000, TICK_NS = 20000, THREADS = 5 };

/* The state of each thread at each tick. */
typedef struct {
    uint8_t states[THREADS + 1][TICKS];
} chart;

static void paint(void *context, const fw_run_interval *interval) {
    for (int64_t ns = interval->begin_ns; ns < interval->end_ns; ns += TICK_NS) {
        uint8_t *cell = &((chart *)context)->states[interval->thread->number][ns / TICK_NS];
        assert_int_equal(*cell, FW_RUN_STATES);
        *cell = (uint8_t)interval->state;
    }
}

/* A scheduler of two CPUs that does one random thing at each tick. */
static void simulate(scene *s, fw_dice *dice, chart *truth) {
    static const fw_thread_state reasons[] = {FW_STATE_RUNNABLE, FW_STATE_SLEEPING, FW_STATE_IO};
    static const uint8_t after[] = {FW_RUN_WAITING, FW_RUN_SLEEPING, FW_RUN_IO};
    uint8_t now[THREADS + 1] = {0};
    uint32_t running[2] = {0};
    for (int64_t tick = 0; tick < TICKS; tick++) {
        uint32_t thread = 1 + fw_dice_below(dice, THREADS), cpu = fw_dice_below(dice, 2);
        uint32_t reason = fw_dice_below(dice, 3);
        bool acts = thread != s->stranger && (thread != THREADS || !fw_dice_below(dice, 50));
        if (acts && now[thread] == FW_RUN_WAITING) {
            swap(s, cpu, tick * TICK_NS, running[cpu], reasons[reason], thread);
            now[running[cpu]] = after[reason];
            now[thread] = FW_RUN_RUNNING;
            running[cpu] = thread;
        } else if (acts) {
            wake(s, tick * TICK_NS, thread, running[1], 0);
            now[thread] = now[thread] == FW_RUN_RUNNING ? FW_RUN_RUNNING : FW_RUN_WAITING;
        }
        for (size_t i = 1; i <= THREADS; i++)
            truth->states[i][tick] = now[i];
        if (!fw_dice_below(dice, 60))
            fw_sketch_flush(&s->sketch, tick * TICK_NS);
    }
    fw_sketch_finish(&s->sketch, (int64_t)TICKS * TICK_NS);
}

FW_TEST(any_range_has_the_states_that_the_scheduler_gave) {
    static chart truth, found;
    fw_dice dice = {3};
    scene s;
    open_scene(&s);
    add_thread(&s, s.sketch.process, 9, "Audio");
    add_thread(&s, s.sketch.process, 10, "Seldom");
    simulate(&s, &dice, &truth);
    for (int round = 0; round < 60; round++) {
        int64_t from = round ? fw_dice_below(&dice, TICKS) : 0;
        int64_t to = round ? from + 1 + (int64_t)fw_dice_sized(&dice, 10) : TICKS;
        memset(&found, FW_RUN_STATES, sizeof found);
        read_schedule(s.sketch.fd,
                      &(fw_schedule_request){from * TICK_NS, to * TICK_NS, NULL, paint, &found});
        for (uint32_t thread = 1; thread <= THREADS; thread++) {
            for (int64_t tick = 0; tick < TICKS; tick++) {
                bool is_told = tick >= from && tick < to && thread != s.stranger;
                assert_int_equal(found.states[thread][tick],
                                 is_told ? truth.states[thread][tick] : FW_RUN_STATES);
            }
        }
    }
    fw_sketch_close(&s.sketch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_state_has_its_cause_and_an_interrupt_blames_nobody),
        cmocka_unit_test(a_wake_up_before_the_switch_out_counts_only_if_no_other_follows),
        cmocka_unit_test(a_move_between_cpus_within_one_tick_keeps_the_thread_running),
        cmocka_unit_test(without_wake_ups_the_wait_and_io_are_not_known),
        cmocka_unit_test(a_gap_makes_the_state_unknown_until_the_next_event),
        cmocka_unit_test(a_damaged_block_is_a_gap_before_the_range_and_in_it),
        cmocka_unit_test(a_long_sleep_is_found_without_reading_what_lies_between),
        cmocka_unit_test(a_long_capture_adds_up_exactly_whatever_the_size_of_its_blocks),
        cmocka_unit_test(any_range_has_the_states_that_the_scheduler_gave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
