#include "support/test.h"

#include <math.h>

#include "base/units.h"
#include "support/dice.h"
#include "support/sketch.h"

static const fw_json_value *frame_at(const fw_answer *frames, size_t index) {
    return fw_json_item(fw_json_member(frames->json, "frames"), index);
}

/* Returns when the last one ends. */
static int64_t draw_frames(fw_sketch *sketch, int64_t from_ns, int count, int64_t each_ns) {
    uint32_t track = fw_sketch_track(sketch, FW_TRACK_FRAMES, "Main");
    for (int i = 0; i < count; i++, from_ns += each_ns)
        fw_sketch_frame(sketch, track, from_ns, from_ns + each_ns);
    return from_ns;
}

FW_TEST(one_long_frame_in_a_thousand) {
    fw_sketch sketch;
    fw_sketch_open(&sketch);
    int64_t ns = draw_frames(&sketch, draw_frames(&sketch, 0, 500, 8 * FW_MS), 1, 200 * FW_MS);
    fw_sketch_finish(&sketch, draw_frames(&sketch, ns, 499, 8 * FW_MS));
    fw_answer frames = fw_sketch_ask(sketch.fd, "frames");
    assert_int_equal(fw_json_get_int(frames.json, "count"), 1000);
    assert_int_equal(fw_json_get_int(frames.json, "p99_ns"), 8 * FW_MS);
    assert_int_equal(fw_json_get_int(frames.json, "max_ns"), 200 * FW_MS);
    assert_int_equal(fw_json_get_int(frames.json, "slowest_1pct_ns"), 27200 * FW_US);
    assert_int_equal(lround(fw_json_get_double(frames.json, "fps") * 10), 1221);
    assert_int_equal(fw_json_get_int(frames.json, "hitches"), 1);
    assert_true(fw_json_get_bool(frame_at(&frames, 500), "hitch"));
    const fw_json_value *bars = fw_json_member(frames.json, "histogram");
    assert_int_equal(fw_json_length(bars), 2);
    assert_int_equal(fw_json_get_int(fw_json_item(bars, 1), "from_ns"), 200 * FW_MS);
    fw_answer range = fw_sketch_ask(sketch.fd, "frames from=4s to=4.208s");
    assert_int_equal(fw_json_get_int(range.json, "count"), 2);
    assert_int_equal(fw_json_get_int(frame_at(&range, 0), "index"), 500);
    assert_true(fw_json_get_bool(frame_at(&range, 0), "hitch"));
    fw_answer_free(&range);
    fw_answer_free(&frames);
    fw_sketch_close(&sketch);
}

FW_TEST(a_change_of_pace_is_no_hitch) {
    fw_sketch sketch;
    fw_sketch_open(&sketch);
    int64_t ns = draw_frames(&sketch, draw_frames(&sketch, 0, 200, FW_MS), 1, 3 * FW_MS);
    ns = draw_frames(&sketch, draw_frames(&sketch, ns, 200, 7 * FW_MS), 200, 33 * FW_MS);
    fw_sketch_finish(&sketch, ns);
    fw_answer frames = fw_sketch_ask(sketch.fd, "frames summary");
    assert_int_equal(fw_json_get_int(frames.json, "hitches"), 0);
    assert_null(fw_json_member(frames.json, "frames"));
    fw_answer_free(&frames);
    fw_sketch_close(&sketch);
}

FW_TEST(a_gap_makes_frames_incomplete_and_lost_marks_are_no_hitch) {
    fw_sketch sketch;
    fw_sketch_open(&sketch);
    int64_t ns = draw_frames(&sketch, 0, 10, 10 * FW_MS) + 2 * FW_SECOND;
    fw_sink_event(
        sketch.sink, fw_sketch_track(&sketch, FW_TRACK_FRAMES, "Main"),
        &(fw_event){FW_EVENT_FRAME, ns, .flags = FW_FLAG_LOST_MARKS, .duration_ns = 2 * FW_SECOND});
    fw_sink_gap(sketch.sink, &(fw_gap){0, 25 * FW_MS, 35 * FW_MS, 7, "the buffer was full"});
    fw_sketch_finish(&sketch, draw_frames(&sketch, ns, 10, 10 * FW_MS));
    fw_answer frames = fw_sketch_ask(sketch.fd, "frames");
    for (size_t i = 0; i < 21; i++)
        assert_int_equal(fw_json_get_bool(frame_at(&frames, i), "incomplete"),
                         i == 2 || i == 3 || i == 10);
    assert_int_equal(fw_json_get_int(frames.json, "hitches"), 0);
    assert_int_equal(fw_json_get_int(frames.json, "max_ns"), 10 * FW_MS);
    assert_contains(fw_buffer_text(&frames.warnings), "7 events were lost, in 1 gap");
    fw_answer_free(&frames);
    fw_sketch_close(&sketch);
}

static int ascending(const void *a, const void *b) {
    return FW_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

FW_TEST(percentiles_of_more_frames_than_fit_in_memory_are_exact) {
    enum { COUNT = 150000 };
    static int64_t lengths[COUNT];
    fw_dice dice = {3};
    fw_sketch sketch;
    fw_sketch_open(&sketch);
    int64_t ns = 0;
    for (size_t i = 0; i < COUNT; i++) {
        lengths[i] = FW_MS + (int64_t)fw_dice_sized(&dice, 30);
        ns = draw_frames(&sketch, ns, 1, lengths[i]);
    }
    fw_sketch_finish(&sketch, ns);
    qsort(lengths, COUNT, sizeof *lengths, ascending);
    fw_answer frames = fw_sketch_ask(sketch.fd, "frames summary");
    assert_int_equal(fw_json_get_int(frames.json, "p50_ns"), lengths[COUNT / 2 - 1]);
    assert_int_equal(fw_json_get_int(frames.json, "p90_ns"), lengths[COUNT / 10 * 9 - 1]);
    assert_int_equal(fw_json_get_int(frames.json, "p99_ns"), lengths[COUNT / 100 * 99 - 1]);
    assert_int_equal(fw_json_get_int(frames.json, "mean_ns"), ns / COUNT);
    fw_answer_free(&frames);
    fw_sketch_close(&sketch);
}

FW_TEST(frames_come_from_a_set_or_a_repeating_zone) {
    fw_sketch sketch;
    fw_sketch_open(&sketch);
    uint32_t thread = fw_sketch_thread(&sketch, 100, "Main");
    for (int64_t ns = 0; ns < 500; ns += 100) {
        fw_sketch_begin(&sketch, thread, ns, "Tick");
        fw_sketch_zone(&sketch, thread, ns + 10, ns + 20, "Tick");
        fw_sketch_end(&sketch, thread, ns + 50);
    }
    fw_sketch_finish(&sketch, 500);
    fw_answer none = fw_sketch_ask(sketch.fd, "frames"),
              wrong = fw_sketch_ask(sketch.fd, "frames set=Render");
    fw_answer ticks = fw_sketch_ask(sketch.fd, "frames frames-from=Tick");
    assert_int_equal(fw_json_get_int(none.json, "count"), 0);
    assert_contains(wrong.err.message, "no frame set is named 'Render'");
    assert_int_equal(fw_json_get_int(ticks.json, "count"), 4);
    assert_int_equal(fw_json_get_int(ticks.json, "min_ns"), 100);
    fw_answer_free(&none);
    fw_answer_free(&wrong);
    fw_answer_free(&ticks);
    fw_sketch_close(&sketch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_long_frame_in_a_thousand),
        cmocka_unit_test(a_change_of_pace_is_no_hitch),
        cmocka_unit_test(a_gap_makes_frames_incomplete_and_lost_marks_are_no_hitch),
        cmocka_unit_test(percentiles_of_more_frames_than_fit_in_memory_are_exact),
        cmocka_unit_test(frames_come_from_a_set_or_a_repeating_zone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
