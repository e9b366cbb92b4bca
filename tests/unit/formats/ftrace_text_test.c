#include "support/test.h"

#include "support/imported.h"

/* Lines of the threads "game" and "kworker", and of an interrupt, at a nanosecond after 1 s. */
#define AT(task, flags, ns, event) task " [000] " flags " 1.0000000" #ns ": " event "\n"
#define GAME(ns, event) AT("game-50", ".....", ns, event)
#define WORKER(ns, event) AT("kworker-9", ".....", ns, event)
#define IRQ(ns, event) AT("bystander-7", "d.h1.", ns, event)
#define MARK(ns, text) GAME(ns, "tracing_mark_write: " text)
#define SWITCH(from, tid, state, to)                                                               \
    "sched_switch: prev_comm=" from " prev_pid=" #tid " prev_prio=120 prev_state=" state           \
    " ==> next_comm=" to " next_pid=51 next_prio=-1"

static char *words;

static int tear_down(void **state) {
    (void)state;
    free(words);
    words = NULL;
    return 0;
}

static const char *import(const char *text) {
    free(words);
    return words = fw_import_bytes(NULL, text, strlen(text));
}

static int count(const char *part) {
    int found = 0;
    for (const char *at = words; (at = strstr(at, part)); at++)
        found++;
    return found;
}

/* clang-format off */

FW_TEST(every_form_of_header_gives_the_same_switch) {
    static const char *const headers[] = {
        "a-1 [x]-50 [003] 12.500000:",          "a-1 [x]-50    [003] d..2    12.500000:",
        "a-1 [x]-50 [003] d..2. 12.500000000:", "a-1 [x]-50 [003] d...2.. 12.5:",
        "a-1 [x]-50 (-------) [003] d..2 12.500000:", "  a-1 [x]-50   3d..2. 12.500000:",
        "a-1 [x]-50 3d..212.500000:",           "a-1 [x]-50 [003] d....12.500000:",
        "inner:          a-1 [x]-50 [003] 12.500000:", "a-1 [x]-50 3d..2 12500000us+:"};
    for (size_t i = 0; i < FW_COUNT(headers); i++) {
        char *line = fw_format("%s " SWITCH("a-1 [x]", 50, "D", "b c=d") "\n", headers[i]);
        assert_contains(import(line), "ftrace from 12500000000,");
        assert_contains(words, "thread 50 'a-1 [x]' of 0\nthread 51 'b c=d' of 0\n"
                               "CPU 3: switch at 0 from 50 io to 51 value=-1\n");
        free(line);
    }
}

FW_TEST(a_state_is_read_as_letters_or_bits) {
    static const char *const cases[][2] = {
        {"R+", "runnable"}, {"256", "runnable"}, {"S", "sleeping"}, {"I", "sleeping"},
        {"D|K", "io"}, {"D|N", "sleeping"}, {"2", "io"}, {"t", "stopped"}, {"x", "dead"}, {"Z", "dead"}};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        char *line = fw_format(GAME(00, SWITCH("game", 50, "%s", "b")), cases[i][0]);
        char *wanted = fw_format("from 50 %s to 51", cases[i][1]);
        assert_contains(import(line), wanted);
        free(line);
        free(wanted);
    }
}

FW_TEST(a_wake_up_is_counted_once_and_blames_no_bystander) {
    import(GAME(00, "sched_waking: comm=job pid=51 prio=120 target_cpu=001")
           IRQ(01, "sched_wakeup: comm=job pid=51 prio=120 target_cpu=001")
           IRQ(02, "sched_waking: comm=job pid=51 prio=120 target_cpu=001")
           AT("bystander-7", "..s1", 03, "sched_waking: [FAILED TO PARSE] comm=job pid=51")
           GAME(04, "sched_wakeup_new: comm=job pid=52 prio=120 target_cpu=001"));
    assert_contains(words, "wakeup at 0 of 51 by 50\nCPU 0: wakeup at 2 of 51 by interrupt\n"
                           "CPU 0: wakeup at 3 of 51 by interrupt\n");
    assert_int_equal(count("wakeup at"), 4);
    assert_int_equal(count("bystander"), 0);

    import("game-50 [000] 1.0: sched_wakeup:   a:b:51 [120] success=1 CPU:001\n"
           "<idle>-0 [000] 1.1: sched_wakeup:   a:b:51 [120] CPU:001\n");
    assert_contains(words, "thread 51 'a:b' of 0");
    assert_contains(words, "of 51 by 50\nCPU 0: wakeup at 100000000 of 51 by interrupt\n");
    assert_contains(words, "note: the trace does not say which events ran in an interrupt");
}

FW_TEST(a_threads_process_is_learnt_late_and_passed_on) {
    import(AT("job-51", "....", 00, "sched_waking: comm=game pid=50")
           AT("job-51", "....", 01, "0: B|50|Work")
           AT("job-51", "....", 02, "task_newtask: pid=52 comm=job clone_flags=3d0f00 oom_score_adj=0")
           AT("job-51", "....", 03, "task_newtask: pid=60 comm=job clone_flags=1200000 oom_score_adj=0")
           AT("job-60", "....", 04, "task_rename: pid=60 oldcomm=job newcomm=my tool oom_score_adj=0")
           AT("job-51", "....", 05, SWITCH("job", 51, "X", "x")));
    assert_contains(words, "process 50 'game'\nthread 50 'game' of 50\nthread 51 'job' of 50\n");
    assert_contains(words, "thread 52 'job' of 50\n");
    assert_contains(words, "thread 60 'my tool' of 60\nprocess 60 'my tool'\n");
    assert_contains(words, "of 50 ended\ntid 51: cut at 5\n");
}

FW_TEST(atrace_tracks_counters_and_near_misses) {
    import(MARK(00, "G|50|Loads|a|b|7") MARK(01, "G|50|Loads|c|8") MARK(02, "H|50|Loads|7")
           MARK(03, "N|50|Loads|Stall") MARK(04, "C|50|a|b|-3|gfx") MARK(05, "C|50|load|0.25")
           MARK(06, "C|50|no value") MARK(07, "End of level") MARK(08, "F|50|never begun|1"));
    assert_contains(words, "Loads: span 'a|b' at 0 for 2\nLoads: instant 'Stall' at 3\n"
                           "a|b: counter at 4 value=-3\nload: counter at 5 value=0.25\n"
                           "tid 50: instant at 6 value='C|50|no value' cpu=0\n"
                           "tid 50: instant at 7 value='End of level' cpu=0\n"
                           "Loads: span 'c' at 1 for 7 in part\n");
}

FW_TEST(gpuvis_keys_make_spans_and_leave_the_name) {
    import(MARK(00, "(end_ctx=1)") MARK(10, "Again (BEGIN_CTX=1) later") MARK(15, "end_ctx=1")
           MARK(20, "end_ctx=2") MARK(21, "Early begin_ctx=2 dtime=-4")
           MARK(30, "Job(3) (begin_gctx=1)") WORKER(35, "0: end_gctx=1")
           MARK(40, "Draw (n=3, lduration=2 ltime=1000000050)")
           MARK(60, "read offset=4 duration=5ms"));
    assert_contains(words, "tid 50: span 'Again later' at 10 for 5 by 50\n"
                           "tid 50: span 'Early' at 17 for 3 by 50\n");
    assert_contains(words, "tid 50: span 'Job(3)' at 30 for 5 by 50\n"
                           "tid 50: span 'Draw (n=3)' at 50 for 2 by 50\n"
                           "tid 50: instant at 60 value='read offset=4 duration=5ms' cpu=0\n");
}

FW_TEST(steamvr_texts_pair_on_their_thread) {
    import(MARK(00, "[Compositor] Sleep - begin: 6") WORKER(01, "0: [Compositor] Sleep - end")
           MARK(05, "[Compositor] Sleep - end"));
    assert_contains(words, "tid 9: instant at 1 value='[Compositor] Sleep - end' cpu=0\n"
                           "tid 50: span '[Compositor] Sleep - begin: 6' at 0 for 5 by 50\n");
}

FW_TEST(a_cpu_that_begins_late_is_told_of_if_ends_went_missing) {
#define LATE_CPU "game-50 [001] ..... 1.2504: 0: end_ctx=1\n"
    assert_contains(import(MARK(00, "A begin_ctx=1") MARK(10, "A begin_ctx=1") LATE_CPU), "--from 251ms");
    import(MARK(00, "A begin_ctx=1") LATE_CPU MARK(10, "A begin_ctx=2") MARK(20, "A begin_ctx=2"));
    assert_int_equal(count("--from"), 0);
}

FW_TEST(no_zone_or_run_is_measured_across_lost_events) {
    import("# entries-in-buffer/entries-written: 5/12   #P:4\n"
           MARK(00, "B|50|Outer") GAME(01, SWITCH("game", 50, "R", "job"))
           "CPU:0 [LOST 9 EVENTS]\n"
           MARK(20, "E") GAME(21, SWITCH("job", 51, "S", "job")) "CPU:0 [LOST EVENTS]\n");
    assert_contains(words, ", 4 cpus\nCPU 0: lost 7 in 0..0, the kernel's buffers kept only");
    assert_contains(words, "tid 50: cut at 20\nCPU 0: lost 9 in 1..20, the kernel's buffer was full\n"
                           "CPU 0: switch at 21 from 51 sleeping to 51 value=-1\n"
                           "CPU 0: lost 0 in 21..21");
}

FW_TEST(a_job_that_three_families_report_is_shown_once) {
    import(GAME(00, "dma_fence_init: driver=drm_sched timeline=gfx context=5 seqno=1")
           GAME(01, "amdgpu_cs_ioctl: sched_job=1, timeline=gfx, context=5, seqno=1, ring_name=gfx")
           GAME(02, "drm_sched_job: entity=ee, id=1, fence=ab, ring=gfx, job count:0, hw job count:0")
           WORKER(10, "drm_run_job: entity=ee, id=1, fence=ab, ring=gfx, job count:0, hw job count:0")
           WORKER(11, "amdgpu_sched_run_job: sched_job=1, timeline=gfx, context=5, seqno=1")
           WORKER(12, "dma_fence_init: driver=amdgpu timeline=gfx context=0 seqno=77")
           IRQ(30, "dma_fence_signaled: driver=amdgpu timeline=gfx context=0 seqno=77")
           IRQ(31, "drm_sched_process_job: fence=ab signaled")
           IRQ(32, "dma_fence_signaled: driver=drm_sched timeline=gfx context=5 seqno=1")
           GAME(40, "msm_gpu_submit: id=7 pid=50 ring=0 bos=4 cmds=1")
           WORKER(41, "drm_sched_job_run: dev=gpu, fence=9:1, ring=ring0, job count:0")
           WORKER(42, "msm_gpu_submit_flush: id=7 pid=50 ring=0:9 ticks=1")
           IRQ(50, "drm_sched_job_done: fence=9:1 signaled")
           WORKER(51, "msm_gpu_submit_retired: id=7 pid=50 ring=0:9 elapsed=6 ns mhz=1 start=1 end=2"));
    assert_contains(words, "gfx: span 'gfx' at 10 for 21 by 50 submit -8 run 0\n");
    assert_contains(words, "span 'msm ring0' at 42 for 9 by 50 submit -2 run 0 id=7 elapsed_ns=6\n");
    assert_int_equal(count(": span"), 2);
    assert_int_equal(count("note:"), 0);
}

FW_TEST(two_devices_have_their_own_queues_and_a_lost_end_blocks_neither) {
    import(WORKER(00, "drm_sched_job_run: dev=0000:03:00.0, fence=1:1, ring=gfx, job count:0")
           WORKER(01, "drm_sched_job_run: dev=0000:03:00.0, fence=1:2, ring=gfx, job count:0")
           WORKER(02, "drm_sched_job_run: dev=0000:09:00.0, fence=2:1, ring=gfx, job count:0")
           IRQ(10, "drm_sched_job_done: fence=1:2 signaled")
           IRQ(11, "drm_sched_job_done: fence=2:1 signaled"));
    assert_contains(words, "gfx: span 'gfx' at 1 for 9 context=1 seqno=2\n"
                           "gfx (0000:09:00.0): span 'gfx (0000:09:00.0)' at 2 for 9 context=2 seqno=1\n"
                           "note: 1 GPU job is left out");
}

FW_TEST(i915_jobs_end_however_the_kernel_was_built) {
    import(GAME(00, "dma_fence_init: driver=i915 timeline=game[50] context=4 seqno=2")
           GAME(01, "i915_request_add: dev=0, engine=0:0, ctx=4, seqno=2, tail=1")
           IRQ(09, "dma_fence_signaled: driver=i915 timeline=signaled context=4 seqno=2")
           GAME(10, "i915_request_queue: dev=0, engine=1:0, ctx=6, seqno=2, flags=0x0")
           IRQ(11, "i915_request_in: dev=0, engine=1:0, ctx=6, seqno=2, prio=0, port=0")
           IRQ(12, "i915_request_out: dev=0, engine=1:0, ctx=6, seqno=2, completed?=0")
           IRQ(15, "i915_request_in: dev=0, engine=1:0, ctx=6, seqno=2, prio=0, port=0")
           IRQ(19, "i915_request_out: dev=0, engine=1:0, ctx=6, seqno=2, completed?=1")
           GAME(20, "i915_gem_request_add: dev=0, ring=2, ctx=1, seqno=3, global=0")
           IRQ(22, "i915_gem_request_in: dev=0, ring=2, ctx=1, seqno=3, global=90, port=0")
           IRQ(25, "intel_engine_notify: dev=0, ring=2, seqno=90, waiters=1")
           IRQ(29, "i915_gem_request_out: dev=0, ring=2, ctx=1, seqno=3, global=90"));
    assert_contains(words, "span 'i915 0:0' at 1 for 8 by 50 context=4 seqno=2\n"
                           "i915 1:0: span 'i915 1:0' at 15 for 4 by 50 submit -5 run 0 context=6 seqno=2\n"
                           "i915 ring2: span 'i915 ring2' at 22 for 3 by 50 submit -2 run 0\n");
    assert_int_equal(count(": span"), 3);
    assert_int_equal(count("note:"), 0);
}

FW_TEST(bare_fences_are_jobs_and_waits_are_zones) {
    import(GAME(00, "dma_fence_init: driver=virtio_gpu timeline=control q context=3 seqno=1")
           GAME(02, "dma_fence_emit: driver=virtio_gpu timeline=control q context=3 seqno=1")
           GAME(03, "dma_fence_init: driver=virtio_gpu timeline=control q context=3 seqno=2")
           GAME(04, "dma_fence_init: driver=dma_fence_array timeline=unbound context=8 seqno=1")
           GAME(05, "dma_fence_wait_start: driver=virtio_gpu timeline=control q context=3 seqno=2")
           GAME(06, "i915_request_wait_begin: dev=0") GAME(07, "i915_request_wait_end: dev=0")
           IRQ(10, "dma_fence_signaled: driver=virtio_gpu timeline=control q context=3 seqno=1")
           IRQ(14, "dma_fence_signaled: driver=virtio_gpu timeline=control q context=3 seqno=2")
           IRQ(15, "dma_fence_signaled: driver=dma_fence_array timeline=unbound context=8 seqno=1")
           GAME(16, "dma_fence_wait_end: driver=virtio_gpu timeline=control q context=3 seqno=2"));
    assert_contains(words, "span 'virtio_gpu control q' at 2 for 8 by 50 submit -2 run 0 context");
    assert_contains(words, "span 'virtio_gpu control q' at 10 for 4 by 50 submit -7 run -7 context");
    assert_contains(words, "tid 50: span 'Wait for a GPU fence' at 5 for 11 by 50\n");
    assert_int_equal(count(": span"), 3);
}

FW_TEST(vblanks_are_frames_and_a_pause_in_them_is_no_hitch) {
    import(IRQ(00, "drm_vblank_event: crtc=1, seq=7, time=5, high-prec=true")
           IRQ(10, "drm_vblank_event: crtc=1, seq=8") IRQ(50, "drm_vblank_event: crtc=1, seq=12"));
    assert_contains(words, "Display 1: instant 'vblank' at 0 value=7\n"
                           "Display 1 vblanks: frame at 0 for 10\n");
    assert_contains(words, "Display 1 vblanks: frame at 10 for 40 in part\n");
    assert_int_equal(count("Seconds"), 0);
}

FW_TEST(other_events_are_kept_and_cut_into_seconds) {
    import("game-50 [001] .... 1.0: sys_enter: NR 7 (1, 2)\ngame-50 [001] d.h. 3.5: do_irq <-entry\n");
    assert_contains(words, "CPU 1: instant 'sys_enter' at 0 by 50 value='NR 7 (1, 2)'\n"
                           "CPU 1: instant 'do_irq' at 2500000000 value='<-entry'\n"
                           "Seconds: frame at 0 for 1000000000\n"
                           "Seconds: frame at 1000000000 for 1000000000\n"
                           "Seconds: frame at 2000000000 for 500000000 in part\n");
}

FW_TEST(every_wrapper_gives_the_same_events) {
#define LINE "game-50 [000] 1.000000: 0: I|50|Hit"
    static const char *const files[] = {
        "capturing trace... done\nTRACE:\r\r\n# tracer: nop\r\r\n" LINE "\r\r\n",
        "\xef\xbb\xbfversion = 6\nCPU 1 is empty\n\n" LINE " \r\n\r\n",
        "<!DOCTYPE html>\nx = '<script class=\"trace-data\">';\n"
        " <script class=\"trace-data\" type=\"application/text\">\nPROCESS DUMP\nUSER PID\n</script>\n"
        " <script class=\"trace-data\" type=\"application/text\">\n{\"a\": \"" LINE "\"}  </script>\n"
        " <script class=\"trace-data\" type=\"application/text\">\n# tracer: nop\n" LINE "</script>\n",
        "<html>\n<script>\n var linuxPerfData = \"\\\n# tracer: nop\\n\\\n" LINE "\\n\";\n</script>"};
    char *bare = fw_copy_text(import(LINE "\n"));
    assert_contains(bare, "tid 50: instant 'Hit' at 0\n");
    for (size_t i = 0; i < FW_COUNT(files); i++)
        assert_string_equal(import(files[i]), bare);
    free(bare);
}

FW_TEST(what_is_wrong_with_a_file_is_named) {
    static const char *const cases[][2] = {
        {"My trace\n" MARK(00, "a"), "warning: 1 line is not an event, and was skipped: line 1\n"},
        {MARK(00, "a") "game-50 [000] 1.1: sched_switch: prev_comm=g", "damage: the file is cut short"},
        {MARK(00, "a") "game-50 [000] 1.1: 0: b", "warning: the last line has no end"},
        {"<html>\n<script class=\"trace-data\">\n" MARK(00, "a"), "damage: the file is cut short"},
        {"game-50 [000] 123456: 0: a\n", "warning: the trace's clock counts ticks"},
        {"# tracer: nop\n#\n", "error: the ftrace text has no events: none was enabled"},
        {"# tracer: function_graph\n 0)  0.5 us | f();\n", "error: the ftrace text has no events in a"},
        {"# tracer: nop\r#\r", "error: its lines end with CR alone"},
        {"TRACE:\nx\x9c\xff\xff", "error: zlib data is damaged"},
        {"<html><body>Hello</body></html>", "error: it is an HTML page with no ftrace events"},
        {"{\"text\":\n\"" MARK(00, "a") "\"}", "error: it is not a framewake capture"}};
    for (size_t i = 0; i < FW_COUNT(cases); i++)
        assert_contains(import(cases[i][0]), cases[i][1]);

    static const char holed[] = MARK(00, "a") MARK(01, "B|50|Fra\0\0");
    free(words);
    words = fw_import_bytes(NULL, holed, sizeof holed - 1);
    assert_contains(words, "damage: the text is damaged");
    assert_int_equal(count("begin"), 0);
}

/* clang-format on */

FW_TEST(what_never_ends_is_let_go_and_counted) {
    fw_buffer text = {0};
    for (int i = 0; i < 66000; i++)
        fw_put_format(&text, GAME(00, "drm_run_job: fence=%x, ring=gfx") MARK(00, "S|50|a|%d"), i,
                      i);
    fw_put_text(&text, IRQ(09, "drm_sched_process_job: fence=ffff signaled"));
    import(fw_buffer_text(&text));
    fw_buffer_free(&text);
    assert_contains(words, "warning: 65536 spans of markers were open at once");
    assert_contains(words, "gfx: span 'gfx' at 0 for 9\n");
    assert_contains(words, "note: 65,999 GPU jobs are left out");
}

#define CASE(name) cmocka_unit_test_teardown(name, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_form_of_header_gives_the_same_switch),
        CASE(a_state_is_read_as_letters_or_bits),
        CASE(a_wake_up_is_counted_once_and_blames_no_bystander),
        CASE(a_threads_process_is_learnt_late_and_passed_on),
        CASE(atrace_tracks_counters_and_near_misses),
        CASE(gpuvis_keys_make_spans_and_leave_the_name),
        CASE(steamvr_texts_pair_on_their_thread),
        CASE(a_cpu_that_begins_late_is_told_of_if_ends_went_missing),
        CASE(no_zone_or_run_is_measured_across_lost_events),
        CASE(a_job_that_three_families_report_is_shown_once),
        CASE(two_devices_have_their_own_queues_and_a_lost_end_blocks_neither),
        CASE(i915_jobs_end_however_the_kernel_was_built),
        CASE(bare_fences_are_jobs_and_waits_are_zones),
        CASE(vblanks_are_frames_and_a_pause_in_them_is_no_hitch),
        CASE(other_events_are_kept_and_cut_into_seconds),
        CASE(every_wrapper_gives_the_same_events),
        CASE(what_is_wrong_with_a_file_is_named),
        CASE(what_never_ends_is_let_go_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
