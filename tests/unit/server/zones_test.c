/* Random call trees, in so many blocks that the index has three levels, against a plain list. */
#include "support/test.h"

#include <inttypes.h>
#include <stdio.h>

#include "support/dice.h"
#include "support/sketch.h"

enum { THREADS = 3, NAMES = 4, DEPTH = 6, STEPS = 130000 };
static const char *const names[NAMES] = {"a", "b", "c", "d"};
static const char *const thread_names[THREADS] = {"T0", "T1", "T2"};

typedef struct {
    int64_t start_ns, end_ns, children_ns, tag;
    size_t name, thread, depth;
} zone;

static FW_ARRAY(zone) zones; /* In order of start. */
static fw_sketch sketch;
static int64_t last_ns;

typedef struct {
    uint32_t track;
    size_t open[DEPTH], depth;
} thread;

static void end_zone(thread *t) {
    zone *ended = &zones.items[t->open[--t->depth]];
    ended->end_ns = last_ns;
    if (t->depth)
        zones.items[t->open[t->depth - 1]].children_ns += last_ns - ended->start_ns;
    fw_sketch_end(&sketch, t->track, last_ns);
}

static void take_step(fw_dice *dice, thread *threads) {
    size_t which = fw_dice_below(dice, THREADS);
    thread *t = &threads[which];
    last_ns += 1 + (int64_t)fw_dice_sized(dice, 16);
    zone *top = t->depth ? &zones.items[t->open[t->depth - 1]] : NULL;
    if (top && !top->tag && !fw_dice_below(dice, 8)) {
        top->tag = last_ns;
        fw_sketch_tag(&sketch, t->track, last_ns, "at", last_ns);
    } else if (t->depth == DEPTH || (top && fw_dice_below(dice, t->depth == 1 ? 500 : 2) == 0)) {
        end_zone(t);
    } else {
        size_t name = fw_dice_below(dice, NAMES);
        t->open[t->depth] = zones.count;
        FW_PUSH(zones, (zone){last_ns, .name = name, .thread = which, .depth = t->depth++});
        fw_sketch_begin(&sketch, t->track, last_ns, names[name]);
    }
}

static int draw(void **state) {
    (void)state;
    fw_dice dice = {7};
    thread threads[THREADS] = {0};
    fw_sketch_open(&sketch);
    for (size_t i = 0; i < THREADS; i++)
        threads[i].track = fw_sketch_thread(&sketch, 100 + i, thread_names[i]);
    for (int step = 0; step < STEPS; step++) {
        take_step(&dice, threads);
        if (fw_dice_below(&dice, 3) == 0)
            fw_sketch_flush(&sketch, last_ns);
    }
    for (size_t i = 0; i < THREADS; i++)
        while (threads[i].depth)
            end_zone(&threads[i]);
    fw_sketch_flush(&sketch, last_ns); /* Left live, so that some entries are in no page. */
    return 0;
}

static int erase(void **state) {
    (void)state;
    fw_sketch_close(&sketch);
    free(zones.items);
    return 0;
}

/* `only` is THREADS for all of them. */
static fw_answer ask_range(const char *query, int64_t from_ns, int64_t to_ns, size_t only) {
    char request[128];
    snprintf(request, sizeof request, "%s from=%" PRId64 "ns to=%" PRId64 "ns%s%s", query, from_ns,
             to_ns, only < THREADS ? " thread=" : "", only < THREADS ? thread_names[only] : "");
    fw_answer answer = fw_sketch_ask(sketch.fd, request);
    assert_true(answer.ok);
    return answer;
}

static int ascending(const void *a, const void *b) {
    return FW_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

static void check_stats_row(const fw_json_value *row, size_t name, int64_t from_ns, int64_t to_ns,
                            size_t only) {
    FW_ARRAY(int64_t) lengths = {0};
    int64_t total_ns = 0, self_ns = 0;
    for (const zone *z = zones.items; z < zones.items + zones.count; z++) {
        if (z->name != name || z->end_ns < from_ns || z->end_ns >= to_ns ||
            (only < THREADS && z->thread != only))
            continue;
        FW_PUSH(lengths, z->end_ns - z->start_ns);
        total_ns += z->end_ns - z->start_ns;
        self_ns += z->end_ns - z->start_ns - z->children_ns;
    }
    FW_SORT(lengths, ascending);
    assert_int_equal(fw_json_get_int(row, "count"), lengths.count);
    assert_int_equal(fw_json_get_int(row, "total_ns"), total_ns);
    assert_int_equal(fw_json_get_int(row, "self_ns"), self_ns);
    if (lengths.count) {
        int64_t p50 = lengths.items[(lengths.count + 1) / 2 - 1];
        int64_t p99 = lengths.items[(lengths.count * 99 + 99) / 100 - 1];
        assert_int_equal(fw_json_get_int(row, "min_ns"), lengths.items[0]);
        assert_int_equal(fw_json_get_int(row, "max_ns"), lengths.items[lengths.count - 1]);
        assert_true(llabs(fw_json_get_int(row, "p50_ns") - p50) <= p50 / 100);
        assert_true(llabs(fw_json_get_int(row, "p99_ns") - p99) <= p99 / 100);
    }
    free(lengths.items);
}

FW_TEST(statistics_of_any_range_are_exact) {
    fw_dice dice = {1};
    for (int round = 0; round < 8; round++) {
        int64_t from_ns =
            round ? zones.items[fw_dice_below(&dice, (uint32_t)zones.count)].end_ns : 0;
        int64_t to_ns = from_ns + 1 + (last_ns >> round);
        size_t only = round < 5 ? THREADS : (size_t)round % THREADS;
        fw_answer stats = ask_range("stats", from_ns, to_ns, only);
        for (size_t name = 0; name < NAMES; name++)
            check_stats_row(fw_row_named(stats.json, names[name]), name, from_ns, to_ns, only);
        fw_answer_free(&stats);
    }
}

static void check_events(int64_t from_ns, int64_t to_ns, size_t only) {
    fw_answer events = ask_range("events", from_ns, to_ns, only);
    size_t seen = 0;
    for (const zone *z = zones.items; z < zones.items + zones.count; z++) {
        if (z->start_ns < from_ns || z->start_ns >= to_ns || (only < THREADS && z->thread != only))
            continue;
        const fw_json_value *row = fw_json_item(events.json, seen++);
        assert_string_equal(fw_json_get_text(row, "name"), names[z->name]);
        assert_int_equal(fw_json_get_int(row, "tid"), 100 + z->thread);
        assert_int_equal(fw_json_get_int(row, "start_ns"), z->start_ns);
        assert_int_equal(fw_json_get_int(row, "duration_ns"), z->end_ns - z->start_ns);
        assert_int_equal(fw_json_get_int(row, "depth"), z->depth);
        assert_int_equal(fw_json_get_int(fw_json_member(row, "tags"), "at"), z->tag);
    }
    assert_true(seen > 100);
    assert_int_equal(fw_json_length(events.json), seen);
    fw_answer_free(&events);
}

FW_TEST(events_come_whole_and_in_order_across_blocks_and_pages) {
    check_events(0, last_ns / 12, THREADS);
    check_events(last_ns / 2, last_ns / 2 + last_ns / 20, 1);
    check_events(last_ns - last_ns / 20, last_ns + 1, THREADS);
}

FW_TEST(threads_count_their_own_zones) {
    int64_t expected[THREADS] = {0};
    for (size_t i = 0; i < zones.count; i++)
        expected[zones.items[i].thread]++;
    fw_answer threads = fw_sketch_ask(sketch.fd, "threads");
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(fw_json_get_int(fw_row_named(threads.json, thread_names[i]), "zones"),
                         expected[i]);
    assert_int_equal(fw_count_in(sketch.fd, "zones"), zones.count);
    fw_answer_free(&threads);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_of_any_range_are_exact),
        cmocka_unit_test(events_come_whole_and_in_order_across_blocks_and_pages),
        cmocka_unit_test(threads_count_their_own_zones),
    };
    return cmocka_run_group_tests(tests, draw, erase);
}
