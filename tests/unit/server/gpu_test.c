/* The load and latencies of GPU queues, and the vblanks of displays. */
#include "support/test.h"

#include "base/units.h"
#include "support/sketch.h"

typedef struct {
    fw_sketch sketch;
    uint32_t queue, game, compositor;
} scene;

static void open_scene(scene *s) {
    fw_sketch_open(&s->sketch);
    fw_thread_table *threads = &s->sketch.threads;
    s->queue = fw_board_add_track(&s->sketch.board,
                                  &(fw_track_def){.kind = FW_TRACK_GPU_QUEUE, .name = "gfx"});
    s->game = fw_thread_at(threads, s->sketch.process, 7, 0, "Render")->id;
    uint32_t other = fw_process_set(threads, &(fw_process_def){.pid = 200, .name = "compositor"});
    s->compositor = fw_thread_at(threads, other, 200, 0, "Compose")->id;
}

/* `rest` has its thread, leads and flags. */
static void span(scene *s, int64_t start_ns, int64_t end_ns, fw_event rest) {
    rest.kind = FW_EVENT_SPAN;
    rest.time_ns = end_ns;
    rest.duration_ns = end_ns - start_ns;
    rest.description = fw_sketch_name(&s->sketch, "Job");
    fw_sink_event(s->sketch.sink, s->queue, &rest);
}

static void assert_gpu(const fw_sketch *sketch, const char *request, const char *part) {
    fw_answer answer = fw_sketch_ask(sketch->fd, request);
    assert_contains(fw_buffer_text(&answer.text), part);
    fw_answer_free(&answer);
}

FW_TEST(a_queue_has_its_load_and_latencies_by_process) {
    scene s;
    open_scene(&s);
    span(&s, 20, 50, (fw_event){.thread = s.game, .submit_lead_ns = 5});
    span(&s, 50, 60, (fw_event){.thread = s.compositor, .submit_lead_ns = 22, .queue_lead_ns = 20});
    span(&s, 70, 80, (fw_event){.thread = s.game, .submit_lead_ns = 3});
    span(&s, 90, 95, (fw_event){0});
    span(&s, 5, 120, (fw_event){.thread = s.game, .flags = FW_FLAG_UNFINISHED});
    fw_sketch_finish(&s.sketch, 120);
    assert_gpu(&s.sketch, "gpu",
               "{\"from_ns\":20,\"to_ns\":120,\"incomplete\":false,\"queues\":[{\"name\":\"gfx\","
               "\"jobs\":4,\"unfinished\":1,\"busy_ns\":55,\"load\":0.55,\"run_p50_ns\":10,");
    assert_gpu(&s.sketch, "gpu", "{\"pid\":null,\"process\":null,\"jobs\":1,");
    assert_gpu(
        &s.sketch, "gpu csv",
        "\nqueue,gfx,,,4,1,55,0.55,10,30,30,5,22,22,3,5,5,0,20,20,32,35,35,,,,,,,,\n"
        "process,gfx,100,game,2,1,40,0.4,10,30,30,3,5,5,3,5,5,0,0,0,13,35,35,,,,,,,,\n"
        "process,gfx,200,compositor,1,0,10,0.1,10,10,10,22,22,22,2,2,2,20,20,20,32,32,32,,,,,,,,\n"
        "process,gfx,,,1,0,5,0.05,5,5,5,,,,,,,,,,,,,,,,,,,,\n");
    assert_gpu(&s.sketch, "gpu csv from=35ns to=75ns", "\nqueue,gfx,,,2,0,30,0.75,");
    assert_gpu(&s.sketch, "gpu csv from=30ns to=40ns", "\nqueue,gfx,,,0,0,10,1,,");
    assert_gpu(&s.sketch, "gpu csv thread=Compose", "\nqueue,gfx,,,1,0,10,0.1,");
    assert_gpu(&s.sketch, "gpu csv from=1s", "\nqueue,gfx,,,0,0,0,,");
    assert_gpu(&s.sketch, "gpu name=dma", "\"queues\":[],\"displays\":[]");
    fw_sketch_close(&s.sketch);
}

FW_TEST(a_job_is_an_outermost_span_and_load_is_their_union) {
    scene s;
    open_scene(&s);
    fw_event inner = {.thread = s.game}, submit = {.thread = s.game, .submit_lead_ns = 4};
    span(&s, 0, 10, inner);
    span(&s, 0, 40, inner);
    span(&s, 25, 30, inner);
    fw_sketch_flush(&s.sketch, 40);
    span(&s, 0, 40, submit);
    span(&s, 30, 60, submit);
    span(&s, 60, 60, submit);
    span(&s, 60, 70, submit);
    fw_sketch_finish(&s.sketch, 100);
    assert_gpu(&s.sketch, "gpu csv",
               "\nqueue,gfx,,,4,0,70,0.7,10,40,40,4,4,4,4,4,4,0,0,0,14,44,44,");
    assert_gpu(&s.sketch, "gpu csv from=20ns to=30ns", "\nqueue,gfx,,,0,0,10,1,");
    fw_sketch_close(&s.sketch);
}

/* At 59.94 Hz with jitter: misses 1 vblank, then 3, pauses for 100, and loses 5 in a gap. */
static void add_vblanks(fw_sketch *sketch, const char *name, bool numbered) {
    uint32_t display = fw_sketch_track(sketch, FW_TRACK_DISPLAY, name);
    for (int64_t i = 0; i < 400; i++) {
        if (i == 10 || (i >= 20 && i < 23) || (i >= 100 && i < 200) || (i >= 300 && i < 305))
            continue;
        fw_event vblank = {FW_EVENT_INSTANT, i * 16683350 + i % 3 * 150 * FW_US};
        if (numbered)
            vblank.value = (fw_value){FW_VALUE_INT, .integer = (uint32_t)(i - 21)};
        fw_sink_event(sketch->sink, display, &vblank);
    }
    fw_sink_gap(sketch->sink, &(fw_gap){display, 5010 * FW_MS, 5080 * FW_MS, 5, "lost"});
}

FW_TEST(a_pause_or_a_gap_is_no_missed_vblank) {
    fw_sketch sketch;
    fw_sketch_open(&sketch);
    add_vblanks(&sketch, "numbered", true);
    add_vblanks(&sketch, "plain", false);
    fw_sink_event(sketch.sink, fw_sketch_track(&sketch, FW_TRACK_DISPLAY, "single"),
                  &(fw_event){FW_EVENT_INSTANT, 1});
    fw_sketch_finish(&sketch, 7 * FW_SECOND);
    fw_answer gpu = fw_sketch_ask(sketch.fd, "gpu");
    assert_true(fw_json_get_bool(gpu.json, "incomplete"));
    for (size_t i = 0; i < 2; i++) {
        const fw_json_value *display = fw_json_item(fw_json_member(gpu.json, "displays"), i);
        assert_int_equal(fw_json_get_int(display, "vblanks"), 291);
        assert_float_equal(fw_json_get_double(display, "refresh_hz"), 59.94, 0.01);
        assert_int_equal(fw_json_get_int(display, "missed"), 4);
        assert_int_equal(fw_json_get_int(display, "pauses"), 1);
        assert_int_equal(fw_json_get_int(display, "paused_ns") / FW_MS, 1685);
    }
    assert_gpu(&sketch, "gpu",
               "\"vblanks\":1,\"period_ns\":null,\"refresh_hz\":null,\"missed\":null");
    assert_gpu(&sketch, "gpu from=200ms to=1s name=plain", "\"missed\":3,\"pauses\":0");
    fw_answer_free(&gpu);
    fw_sketch_close(&sketch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_queue_has_its_load_and_latencies_by_process),
        cmocka_unit_test(a_job_is_an_outermost_span_and_load_is_their_union),
        cmocka_unit_test(a_pause_or_a_gap_is_no_missed_vblank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
