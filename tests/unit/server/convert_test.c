#include "support/test.h"

#include <inttypes.h>
#include <unistd.h>

#include "convert/convert.h"
#include "support/dice.h"
#include "support/sketch.h"

static bool collect(void *context, const void *bytes, size_t size) {
    fw_put_bytes(context, bytes, size);
    return true;
}

static void collect_warning(void *context, const char *text) {
    fw_put_format(context, "warning: %s\n", text);
}

static fw_buffer convert(const int *fds, size_t count, fw_conversion conversion, bool warns) {
    fw_capture *captures[2];
    fw_error err;
    for (size_t i = 0; i < count; i++)
        captures[i] = fw_capture_of_file(fds[i], &err);
    fw_buffer bytes = {0};
    assert_true(fw_convert(captures, count, &conversion,
                           &(fw_output){collect, NULL, warns ? collect_warning : NULL, &bytes},
                           &err));
    for (size_t i = 0; i < count; i++)
        fw_capture_close(captures[i]);
    return bytes;
}

static bool write_lines(fw_export *export, fw_error *err) {
    (void)err;
    fw_export_rewind(export, FW_HOLDS_ZONES | FW_HOLDS_FRAMES);
    for (fw_export_event e; fw_export_next(export, &e) && fw_export_flush(export);) {
        fw_put_format(&export->out, "%s %s %" PRId64 "-%" PRId64 "%s",
                      export->tracks.items[e.track].name,
                      export->descriptions.items[e.event.description].name, e.start_ns,
                      e.event.time_ns, e.event.flags & FW_FLAG_UNFINISHED ? " unfinished" : "");
        for (size_t i = 0; i < e.event.tag_count; i++)
            fw_put_format(&export->out, " %s",
                          export->descriptions.items[e.event.tags[i].key].name);
        fw_put_u8(&export->out, '\n');
    }
    return true;
}

static const fw_exporter lines = {"lines", "Lines", "txt", FW_HOLDS_ZONES | FW_HOLDS_FRAMES,
                                  write_lines};

static void expect(const int *fds, size_t count, fw_conversion conversion, const char *wanted) {
    conversion.exporter = &lines;
    fw_buffer text = convert(fds, count, conversion, true);
    assert_string_equal(fw_buffer_text(&text), wanted);
    fw_buffer_free(&text);
}

FW_TEST(a_cut_keeps_what_touches_it_and_an_export_says_what_it_leaves_out) {
    fw_sketch s;
    fw_sketch_open(&s);
    uint32_t main = fw_sketch_thread(&s, 1, "Main"), quiet = fw_sketch_thread(&s, 2, "Quiet");
    uint32_t frames = fw_sketch_track(&s, FW_TRACK_FRAMES, "Set");
    uint32_t async = fw_sketch_track(&s, FW_TRACK_ASYNC, "Async");
    fw_sketch_begin(&s, quiet, 5, "Load");
    for (int64_t ns = 0; ns < 500; ns += 100) {
        fw_sketch_begin(&s, main, ns + 10, "Step");
        fw_sketch_tag(&s, main, ns + 20, "k", 1);
        fw_sketch_end(&s, main, ns + 90);
        fw_sketch_frame(&s, frames, ns, ns + 100);
        fw_sketch_flush(&s, ns + 100);
    }
    fw_sketch_end(&s, quiet, 500);
    fw_sink_event(s.sink, async,
                  &(fw_event){FW_EVENT_SPAN, 480, fw_sketch_name(&s, "Job"), .duration_ns = 300});
    fw_sink_event(s.sink, main, &(fw_event){FW_EVENT_INSTANT, 220, fw_sketch_name(&s, "Hi")});
    fw_sketch_finish(&s, 500);
    expect(&s.fd, 1, (fw_conversion){.from_ns = 150, .to_ns = 350},
           "warning: Lines cannot hold these, which are left out: messages and instants (1)\n"
           "Set (unknown) 200-300\nQuiet Load 5-350 unfinished\nMain Step 110-190\n"
           "Async Job 180-350 unfinished\nMain Step 210-290 k\nMain Step 310-350 unfinished k\n");
    fw_sketch_close(&s);
}

FW_TEST(any_cut_has_exactly_the_zones_that_touch_it) {
    enum { ZONES = 400 };
    int64_t starts[ZONES], ends[ZONES], now_ns = 0;
    size_t open[ZONES], depth = 0;
    fw_dice dice = {7};
    fw_sketch s;
    fw_sketch_open(&s);
    uint32_t track = fw_sketch_thread(&s, 1, "Main");
    for (size_t made = 0; made < ZONES || depth; now_ns += 1 + fw_dice_below(&dice, 9)) {
        if (made < ZONES && (!depth || fw_dice_below(&dice, 2))) {
            fw_sketch_begin(&s, track, starts[made] = now_ns, "Z");
            open[depth++] = made++;
        } else {
            fw_sketch_end(&s, track, ends[open[--depth]] = now_ns);
        }
        if (!fw_dice_below(&dice, 20))
            fw_sketch_flush(&s, now_ns);
    }
    fw_sketch_finish(&s, now_ns);
    for (int round = 0; round < 100; round++) {
        int64_t from_ns = fw_dice_below(&dice, (uint32_t)now_ns);
        int64_t to_ns = from_ns + 1 + (int64_t)fw_dice_sized(&dice, 11);
        fw_buffer wanted = {0};
        for (size_t i = 0; i < ZONES; i++)
            if (ends[i] >= from_ns && starts[i] < to_ns)
                fw_put_format(&wanted, "Main Z %" PRId64 "-%" PRId64 "%s\n", starts[i],
                              FW_MIN(ends[i], to_ns), ends[i] > to_ns ? " unfinished" : "");
        expect(&s.fd, 1, (fw_conversion){.from_ns = from_ns, .to_ns = to_ns},
               fw_buffer_text(&wanted));
        fw_buffer_free(&wanted);
    }
    fw_sketch_close(&s);
}

FW_TEST(merged_captures_keep_their_clock_unless_they_are_aligned) {
    fw_sketch a, b;
    fw_sketch_open(&a);
    fw_sketch_zone(&a, fw_sketch_thread(&a, 1, "Main"), 10, 20, "A");
    fw_sketch_finish(&a, 100);
    fw_sketch_open(&b);
    fw_sketch_zone(&b, fw_sketch_thread(&b, 1, "Main"), 1005, 1030, "B");
    fw_sketch_finish(&b, 1100);
    fw_buffer late = convert(&b.fd, 1, (fw_conversion){NULL, 1000, INT64_MAX}, false);
    int fds[] = {a.fd, fw_file_of_bytes(late.data, late.size)};
    expect(fds, 2, (fw_conversion){NULL, INT64_MIN, INT64_MAX},
           "warning: input 2 starts 1.00 us after the first, and they do not overlap: if their "
           "clocks are unrelated, --align starts them together\nMain A 10-20\nMain B 1005-1030\n");
    expect(fds, 2, (fw_conversion){NULL, INT64_MIN, INT64_MAX, true},
           "Main B 5-30\nMain A 10-20\n");

    fw_buffer twice =
        convert((int[]){a.fd, a.fd}, 2, (fw_conversion){NULL, INT64_MIN, INT64_MAX}, false);
    int fd = fw_file_of_bytes(twice.data, twice.size);
    assert_int_equal(fw_count_in(fd, "zones"), 2);
    assert_int_equal(fw_count_in(fd, "threads"), 1);
    close(fd);
    close(fds[1]);
    fw_buffer_free(&twice);
    fw_buffer_free(&late);
    fw_sketch_close(&a);
    fw_sketch_close(&b);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_keeps_what_touches_it_and_an_export_says_what_it_leaves_out),
        cmocka_unit_test(any_cut_has_exactly_the_zones_that_touch_it),
        cmocka_unit_test(merged_captures_keep_their_clock_unless_they_are_aligned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
