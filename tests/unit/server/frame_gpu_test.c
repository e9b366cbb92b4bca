/* Each frame's GPU time and what limited it. */
#include "support/test.h"

#include "base/units.h"
#include "support/sketch.h"

typedef struct {
    fw_sketch sketch;
    uint32_t frames, cpu, own_queue, kernel_queue, game, compositor;
} scene;

/* Frames of 1000 ns. */
static void open_scene(scene *s, int64_t frames) {
    fw_sketch_open(&s->sketch);
    fw_thread_table *threads = &s->sketch.threads;
    fw_board *board = &s->sketch.board;
    s->frames = fw_sketch_track(&s->sketch, FW_TRACK_FRAMES, "Main");
    s->own_queue = fw_sketch_track(&s->sketch, FW_TRACK_GPU_QUEUE, "Graphics");
    s->kernel_queue = fw_board_add_track(board, &(fw_track_def){0, FW_TRACK_GPU_QUEUE, "gfx"});
    s->cpu = fw_board_add_track(board, &(fw_track_def){0, FW_TRACK_CPU, "CPU 0"});
    s->game = fw_thread_at(threads, s->sketch.process, 7, 0, "Render")->id;
    uint32_t other = fw_process_set(threads, &(fw_process_def){.pid = 200, .name = "compositor"});
    s->compositor = fw_thread_at(threads, other, 200, 0, "Compose")->id;
    for (int64_t i = 0; i < frames; i++)
        fw_sketch_frame(&s->sketch, s->frames, i * 1000, i * 1000 + 1000);
}

static void span(scene *s, uint32_t queue, int64_t start_ns, int64_t end_ns, fw_event rest) {
    rest.kind = FW_EVENT_SPAN;
    rest.time_ns = end_ns;
    rest.duration_ns = end_ns - start_ns;
    if (!rest.description)
        rest.description = fw_sketch_name(&s->sketch, "Job");
    fw_sink_event(s->sketch.sink, queue, &rest);
}

static void job(scene *s, uint32_t queue, int64_t submit_ns, int64_t start_ns, int64_t end_ns) {
    span(s, queue, start_ns, end_ns,
         (fw_event){.thread = s->game, .submit_lead_ns = start_ns - submit_ns});
}

static void runs(scene *s, int64_t from_ns, int64_t to_ns) {
    fw_sink_event(s->sketch.sink, s->cpu,
                  &(fw_event){FW_EVENT_SWITCH, from_ns, .other_thread = s->game});
    fw_sink_event(s->sketch.sink, s->cpu,
                  &(fw_event){FW_EVENT_SWITCH, to_ns, .thread = s->game, .state = FW_STATE_SLEEPING,
                              .duration_ns = to_ns - from_ns});
}

static void assert_answer(const scene *s, const char *request, const char *part) {
    fw_answer answer = fw_sketch_ask(s->sketch.fd, request);
    assert_contains(fw_buffer_text(&answer.text), part);
    fw_answer_free(&answer);
}

/* `expected` has each frame's "gpu_ns/bound ", with nothing for a null. Closes the scene. */
static void assert_frames(scene *s, const char *expected) {
    fw_answer answer = fw_sketch_ask(s->sketch.fd, "frames");
    fw_buffer text = {0};
    const fw_json_value *frame;
    for (size_t i = 0; (frame = fw_json_item(fw_json_member(answer.json, "frames"), i)); i++) {
        if (fw_json_is_int(fw_json_member(frame, "gpu_ns")))
            fw_put_format(&text, "%d", (int)fw_json_get_int(frame, "gpu_ns"));
        bool is_known = !fw_json_is_null(fw_json_member(frame, "bound"));
        fw_put_format(&text, "/%s ", is_known ? fw_json_get_text(frame, "bound") : "");
    }
    assert_string_equal(fw_buffer_text(&text), expected);
    fw_buffer_free(&text);
    fw_answer_free(&answer);
    fw_sketch_close(&s->sketch);
}

FW_TEST(a_job_belongs_to_the_frame_of_its_submit_and_limits_the_one_in_which_it_runs) {
    scene s;
    open_scene(&s, 6);
    job(&s, s.own_queue, 1500, 1900, 4000);
    job(&s, s.own_queue, 2500, 4000, 4100);
    job(&s, s.own_queue, 4500, 4600, 4700);
    fw_sketch_finish(&s.sketch, 6000);
    assert_answer(&s, "frames csv from=2us to=3us", "\n2,2000,1000,false,false,100,gpu\n");
    assert_answer(&s, "frames summary",
                  "\"gpu_process\":\"game\",\"gpu_frames\":4,\"gpu_mean_ns\":575,");
    assert_answer(&s, "frames summary", "\"gpu_ns\":2100,\"bound\":null}");
    assert_answer(&s, "frames summary csv", ",2100,0,2,0\n");
    assert_frames(&s, "/ 2100/ 100/gpu 0/gpu 100/ / ");
}

FW_TEST(nested_and_parallel_spans_count_once_and_the_kernels_view_is_not_added) {
    scene s;
    open_scene(&s, 2);
    uint32_t compute = fw_sketch_track(&s.sketch, FW_TRACK_GPU_QUEUE, "Compute");
    span(&s, s.own_queue, 1010, 1050, (fw_event){.thread = s.game});
    job(&s, s.own_queue, 100, 900, 1100);
    job(&s, compute, 200, 1000, 1200);
    job(&s, s.kernel_queue, 1001, 1002, 1300);
    job(&s, s.own_queue, 1500, 1600, 1610);
    fw_sketch_finish(&s.sketch, 2000);
    assert_frames(&s, "300/ 10/ ");
}

FW_TEST(another_processs_jobs_matter_only_while_the_game_waits_behind_them) {
    scene s;
    open_scene(&s, 2);
    fw_event other = {.thread = s.compositor, .submit_lead_ns = 1};
    job(&s, s.kernel_queue, 1, 10, 20);
    span(&s, s.kernel_queue, 20, 1900, other);
    span(&s, s.kernel_queue, 1900, 2000,
         (fw_event){.thread = s.game, .submit_lead_ns = 890, .queue_lead_ns = 880});
    fw_sketch_finish(&s.sketch, 2000);
    assert_frames(&s, "10/ 100/gpu ");
}

FW_TEST(switches_tell_a_busy_cpu_from_a_wait) {
    scene s;
    open_scene(&s, 4);
    runs(&s, 0, 1200); /* Works throughout. */
    job(&s, s.own_queue, 100, 200, 900);
    job(&s, s.own_queue, 1100, 1110, 1900); /* Then all wait for a vblank. */
    runs(&s, 2000, 2300);                   /* Waits for its own job. */
    job(&s, s.own_queue, 2290, 2300, 3000);
    runs(&s, 3000, 3700); /* The same, with more work than the GPU. */
    job(&s, s.own_queue, 3690, 3700, 4000);
    runs(&s, 4000, 4010);
    fw_sketch_finish(&s.sketch, 4010);
    assert_frames(&s, "700/cpu 790/wait 700/gpu 300/cpu ");
}

FW_TEST(what_was_lost_or_not_seen_is_null) {
    scene s;
    open_scene(&s, 4);
    job(&s, s.own_queue, 100, 200, 300);
    job(&s, s.own_queue, 1100, 1200, 1300);
    fw_sink_gap(s.sketch.sink, &(fw_gap){s.own_queue, 1400, 1500, 1, "out of queries"});
    span(&s, s.own_queue, 2200, 2300, (fw_event){0});
    job(&s, s.own_queue, 3100, 3200, 3300);
    span(&s, s.own_queue, 3400, 4000,
         (fw_event){.thread = s.game, .submit_lead_ns = 5, .flags = FW_FLAG_UNFINISHED});
    fw_sketch_finish(&s.sketch, 4000);
    assert_frames(&s, "100/ / / / ");

    open_scene(&s, 2);
    runs(&s, 0, 2000);
    fw_sketch_finish(&s.sketch, 2000);
    assert_answer(&s, "frames", "\"gpu_frames\":0,\"gpu_mean_ns\":null,");
    assert_frames(&s, "/ / ");
}

FW_TEST(frames_of_no_process_count_everyones_jobs_and_have_no_bound) {
    scene s;
    open_scene(&s, 0);
    fw_sketch_frame(&s.sketch,
                    fw_board_add_track(&s.sketch.board, &(fw_track_def){0, FW_TRACK_FRAMES, "V"}),
                    0, 1000);
    job(&s, s.kernel_queue, 1, 2, 500);
    span(&s, s.kernel_queue, 500, 1000, (fw_event){.thread = s.compositor, .submit_lead_ns = 9});
    fw_sketch_finish(&s.sketch, 1000);
    assert_frames(&s, "998/ ");
}

FW_TEST(a_long_list_is_read_in_pieces) {
    scene s;
    open_scene(&s, 9000);
    for (int64_t ns = 0; ns < 9000 * INT64_C(1000); ns += 1000)
        job(&s, s.own_queue, ns + 500, ns + 2000, ns + 3000);
    fw_sketch_finish(&s.sketch, 9100000);
    assert_answer(&s, "frames summary csv", ",game,9000,1000,1000,1000,1000,0,8998,0\n");
    fw_sketch_close(&s.sketch);
}

FW_TEST(passes_are_the_named_spans_longest_first) {
    scene s;
    open_scene(&s, 0);
    static const struct {
        const char *name, *category;
        int64_t start_ns, end_ns;
    } spans[] = {{"Shadows", "pass", 0, 10},
                 {"vkCmdDraw", "draw", 10, 20},
                 {"Light", "label", 10, 50},
                 {"Shadows", "pass", 50, 70},
                 {"Submit", "submit", 0, 100}};
    for (size_t i = 0; i < FW_COUNT(spans); i++) {
        fw_description_def name = {.name = spans[i].name, .category = spans[i].category};
        span(
            &s, s.own_queue, spans[i].start_ns, spans[i].end_ns,
            (fw_event){.description = fw_board_describe(&s.sketch.board, &name), .thread = s.game});
    }
    fw_sketch_finish(&s.sketch, 100);
    assert_answer(&s, "gpu",
                  "\"passes\":[{\"name\":\"Light\",\"count\":1,\"busy_ns\":40,\"load\":0.4,");
    assert_answer(&s, "gpu csv",
                  "\npass,Graphics,,,2,,30,0.3,10,20,20,,,,,,,,,,,,,,,,,,,Shadows,pass\nqueue,gfx");
    assert_answer(&s, "gpu from=60ns", "\"passes\":[{\"name\":\"Shadows\",\"count\":1,");
    assert_answer(&s, "gpu thread=Compose name=Graphics", "\"passes\":[]");
    fw_sketch_close(&s.sketch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_job_belongs_to_the_frame_of_its_submit_and_limits_the_one_in_which_it_runs),
        cmocka_unit_test(nested_and_parallel_spans_count_once_and_the_kernels_view_is_not_added),
        cmocka_unit_test(another_processs_jobs_matter_only_while_the_game_waits_behind_them),
        cmocka_unit_test(switches_tell_a_busy_cpu_from_a_wait),
        cmocka_unit_test(what_was_lost_or_not_seen_is_null),
        cmocka_unit_test(frames_of_no_process_count_everyones_jobs_and_have_no_bound),
        cmocka_unit_test(a_long_list_is_read_in_pieces),
        cmocka_unit_test(passes_are_the_named_spans_longest_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
