#include "support/test.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "base/units.h"
#include "sessions/recovery.h"
#include "support/scratch.h"
#include "support/sketch.h"
#include "trend/recap.h"
#include "trend/trends.h"

#define STARTED_NS INT64_C(1769860800123456789) /* 2026-01-31T12:00:00Z */

/* Frames of 8 ms, of which each tenth takes 40 ms: in Load and in Compile by turns. */
static void draw_game(fw_sketch *sketch, int frames) {
    fw_sketch_open(sketch);
    uint32_t thread = fw_sketch_thread(sketch, 100, "Main");
    uint32_t set = fw_sketch_track(sketch, FW_TRACK_FRAMES, "Main");
    int64_t ns = 0;
    for (int i = 0; i < frames; i++) {
        int64_t end_ns = ns + (i % 10 == 9 ? 40 : 8) * FW_MS + (i == 19 ? FW_MS : 0);
        fw_sketch_zone(sketch, thread, ns, ns + 8 * FW_MS, "Tick");
        if (i % 10 == 9)
            fw_sketch_zone(sketch, thread, ns + 8 * FW_MS, end_ns,
                           i % 20 == 9 ? "Load" : "Compile");
        fw_sketch_frame(sketch, set, ns, end_ns);
        ns = end_ns;
    }
    fw_sketch_finish(sketch, ns);
}

static fw_catalogue_entry entry_of(const fw_sketch *sketch, uint64_t id, fw_buffer *line) {
    fw_error err;
    fw_capture *capture = fw_capture_of_file(sketch->fd, &err);
    fw_catalogue_entry entry = fw_entry_of_import(capture, id, "caf\xc3\xa9\n.fwc");
    entry.overview.started_unix_ns = STARTED_NS;
    entry.overview.ring = 7;
    FW_TEXT_SET(entry.overview.reason, "a \"hitch\"");
    assert_true(fw_recap_make(capture, &entry, &(fw_output){0}, line, &err));
    fw_capture_close(capture);
    return entry;
}

static fw_json_value *recap_of(fw_sketch *sketch) {
    fw_buffer line = {0};
    fw_error err;
    fw_catalogue_entry entry = entry_of(sketch, 1, &line);
    fw_json_value *recap = fw_recap_parse(line.data, line.size, &entry, &err);
    assert_non_null(recap);
    fw_buffer_free(&line);
    fw_sketch_close(sketch);
    return recap;
}

FW_TEST(the_entry_comes_back_from_its_line) {
    fw_sketch sketch;
    draw_game(&sketch, 200);
    fw_buffer line = {0};
    fw_error err;
    fw_catalogue_entry entry = entry_of(&sketch, 0xabc, &line), read;
    assert_true(fw_recap_read_entry(line.data, line.size, &read, &err));
    const fw_overview *a = &entry.overview, *b = &read.overview;
    assert_true(read.state == FW_FINISHED && b->complete && b->recording == 0xabc && b->ring == 7);
    assert_true(b->started_unix_ns == STARTED_NS && b->duration_ns == a->duration_ns);
    assert_true(b->frames == 200 && b->zones == 220 && b->bytes == a->bytes);
    assert_memory_equal(&a->sparkline, &b->sparkline, sizeof a->sparkline);
    assert_string_equal(read.name, entry.name);
    assert_string_equal(b->reason, a->reason);
    char *path = fw_recap_path(0xabc, STARTED_NS);
    assert_string_equal(path, "summaries/date=2026-01-31/000000000abc.jsonl");
    free(path);

    assert_false(fw_recap_read_entry(line.data, line.size - 1, &read, &err));
    assert_contains(err.message, "one line");
    line.data[strlen("{\"version\":")] = '2';
    assert_false(fw_recap_read_entry(line.data, line.size, &read, &err));
    assert_contains(err.message, "upgrade the server");
    fw_buffer_free(&line);
    fw_sketch_close(&sketch);
}

FW_TEST(many_hitches_are_sampled_without_favouring_a_cause) {
    enum { HITCHES = 2 * FW_MAX_RECAP_HITCHES };
    fw_sketch sketch;
    draw_game(&sketch, 10 * HITCHES);
    fw_json_value *recap = recap_of(&sketch);
    const fw_json_value *times = fw_json_member(recap, "frame_times");
    assert_int_equal(fw_json_get_int(times, "p50_ns"), 8 * FW_MS);
    assert_int_equal(fw_json_get_int(times, "worst_frame"), 19);
    assert_int_equal(fw_json_get_int(recap, "hitches"), HITCHES);
    assert_int_equal(fw_json_get_int(recap, "hitches_explained"), FW_MAX_RECAP_HITCHES);
    const fw_json_value *causes = fw_json_member(recap, "causes");
    assert_int_equal(fw_json_length(causes), 2);
    assert_in_range(fw_json_get_int(fw_json_item(causes, 0), "count"), 108, 148);
    const fw_json_value *load = fw_row_named(fw_json_member(recap, "zone_stats"), "Load");
    assert_int_equal(fw_json_get_int(load, "total_ns"), 32 * FW_MS * HITCHES / 2);
    fw_json_release(recap);
}

FW_TEST(zones_that_do_not_fit_are_counted) {
    enum { ZONES = 300 };
    for (int is_unruly = 0; is_unruly < 2; is_unruly++) {
        fw_sketch sketch;
        fw_sketch_open(&sketch);
        uint32_t thread = fw_sketch_thread(&sketch, 100, "Main");
        for (int i = 0; i < ZONES; i++) {
            char name[1000] = "";
            int size = snprintf(name, sizeof name, "%d\xff", i);
            memset(name + size, 1, is_unruly ? 900 : 0);
            fw_sketch_zone(&sketch, thread, i * FW_MS, i * FW_MS + i + 1, name);
        }
        fw_sketch_finish(&sketch, FW_SECOND);
        fw_json_value *recap = recap_of(&sketch);
        const fw_json_value *zones = fw_json_member(recap, "zone_stats");
        assert_int_equal(fw_json_length(zones) == FW_MAX_RECAP_ZONES, !is_unruly);
        assert_int_equal(fw_json_get_int(recap, "zone_stats_left_out"),
                         ZONES - fw_json_length(zones));
        assert_int_equal(fw_json_get_int(fw_json_item(zones, 0), "total_ns"), ZONES);
        fw_json_release(recap);
    }
}

static fw_trends *settled(fw_captures *captures, const fw_session *sessions, size_t count) {
    fw_error err;
    fw_trends *trends = fw_trends_new(".", ".", captures);
    assert_true(fw_trends_start(trends, sessions, count, &err));
    while (fw_trends_count_pending(trends))
        fw_sleep_ns(FW_MS);
    return trends;
}

FW_TEST(own_captures_are_summarised_and_others_lines_are_kept) {
    enum { ADOPTED, OWN, DAMAGED, ELSEWHERE, SESSIONS };
    fw_sketch sketch;
    draw_game(&sketch, 50);
    fw_session sessions[SESSIONS] = {0};
    fw_buffer lines[SESSIONS] = {0}, line = {0}, bytes = fw_bytes_of_file(sketch.fd);
    for (size_t i = 0; i < SESSIONS; i++)
        sessions[i].entry = entry_of(&sketch, i + 1, &lines[i]);
    fw_error err;
    assert_true(fw_write_private_file("000000000002.fwc", bytes.data, bytes.size, &err));
    assert_true(fw_write_private_file("000000000003.fwc", "junk", 4, &err));
    fw_captures *captures = fw_captures_new(".");

    fw_trends *trends = settled(captures, sessions + OWN, SESSIONS - OWN);
    assert_true(fw_trends_adopt(trends, lines[ADOPTED].data, lines[ADOPTED].size, &err));
    assert_false(fw_trends_adopt(trends, "{}\n", 3, &err));
    assert_false(fw_trends_line(trends, &sessions[ELSEWHERE].entry, &line));
    assert_true(fw_trends_line(trends, &sessions[DAMAGED].entry, &line));
    assert_contains(fw_buffer_text(&line), "\"problem\":\"./000000000003.fwc: ");
    fw_trends_free(trends);

    trends = settled(captures, sessions, SESSIONS);
    for (size_t i = ADOPTED; i <= OWN; i++) {
        assert_true(fw_trends_line(trends, &sessions[i].entry, &line));
        assert_string_equal(fw_buffer_text(&line), fw_buffer_text(&lines[i]));
    }
    sessions[OWN].entry.overview.bytes++;
    assert_false(fw_trends_line(trends, &sessions[OWN].entry, &line));
    fw_trends_note(trends, &sessions[OWN].entry);
    while (!fw_trends_line(trends, &sessions[OWN].entry, &line))
        fw_sleep_ns(FW_MS);
    fw_trends_forget(trends, OWN + 1);
    assert_false(fw_file_exists("summaries/date=2026-01-31/000000000002.jsonl"));
    fw_trends_free(trends);

    fw_trends_free(settled(captures, sessions + OWN, 1));
    assert_false(fw_file_exists("summaries/date=2026-01-31/000000000001.jsonl"));
    fw_captures_free(captures);
    for (size_t i = 0; i < SESSIONS; i++)
        fw_buffer_free(&lines[i]);
    fw_buffer_free(&line);
    fw_buffer_free(&bytes);
    fw_sketch_close(&sketch);
}

FW_TEST(a_capture_that_cannot_be_opened_waits_and_holds_up_no_other) {
    enum { SOUND, UNOPENED, SESSIONS }; /* The newest is taken first. */
    fw_sketch sketch;
    draw_game(&sketch, 50);
    fw_session sessions[SESSIONS] = {0};
    fw_buffer expected = {0}, line = {0}, bytes = fw_bytes_of_file(sketch.fd);
    for (size_t i = 0; i < SESSIONS; i++)
        sessions[i].entry = entry_of(&sketch, i + 1, &expected);
    fw_error err;
    assert_true(fw_write_private_file("000000000001.fwc", bytes.data, bytes.size, &err));
    assert_int_equal(symlink("000000000002.fwc", "000000000002.fwc"), 0);
    fw_captures *captures = fw_captures_new(".");
    fw_trends *trends = fw_trends_new(".", ".", captures);
    assert_true(fw_trends_start(trends, sessions, SESSIONS, &err));
    while (!fw_trends_line(trends, &sessions[SOUND].entry, &line))
        fw_sleep_ns(FW_MS);
    assert_false(fw_trends_line(trends, &sessions[UNOPENED].entry, &line));
    assert_int_equal(fw_trends_count_pending(trends), 1);

    assert_true(fw_rename_file("000000000001.fwc", "000000000002.fwc"));
    while (!fw_trends_line(trends, &sessions[UNOPENED].entry, &line))
        fw_sleep_ns(FW_MS);
    assert_string_equal(fw_buffer_text(&line), fw_buffer_text(&expected));
    fw_trends_free(trends);
    fw_captures_free(captures);
    fw_buffer_free(&expected);
    fw_buffer_free(&line);
    fw_buffer_free(&bytes);
    fw_sketch_close(&sketch);
}

FW_TEST(a_days_folder_goes_with_its_last_summary) {
    fw_error err;
    fw_buffer line = {0};
    assert_true(fw_make_directory("summaries/date=2026-01-30", &err));
    fw_recap_store *store = fw_recap_store_new(".");
    for (uint64_t id = 1; id <= 2; id++) {
        fw_catalogue_entry entry = {.overview = {id, .started_unix_ns = STARTED_NS}};
        fw_recap_make_bare(&entry, "", &line);
        assert_true(fw_recap_store_put(store, line.data, line.size, false, &err));
    }
    for (uint64_t id = 1; id <= 2; id++) {
        assert_true(fw_file_exists("summaries/date=2026-01-31"));
        fw_recap_store_remove(store, id);
        fw_recap_store_sweep(store);
    }
    assert_false(fw_file_exists("summaries/date=2026-01-31"));
    fw_recap_store_free(store);

    fw_session absent = {.entry = {.overview = {3}, .state = FW_FINISHED}};
    fw_trends_free(settled(NULL, &absent, 1));
    assert_false(fw_file_exists("summaries/date=2026-01-30"));
    fw_buffer_free(&line);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_entry_comes_back_from_its_line),
        cmocka_unit_test(many_hitches_are_sampled_without_favouring_a_cause),
        cmocka_unit_test(zones_that_do_not_fit_are_counted),
        cmocka_unit_test_setup_teardown(own_captures_are_summarised_and_others_lines_are_kept,
                                        fw_scratch_enter, fw_scratch_leave),
        cmocka_unit_test_setup_teardown(a_capture_that_cannot_be_opened_waits_and_holds_up_no_other,
                                        fw_scratch_enter, fw_scratch_leave),
        cmocka_unit_test_setup_teardown(a_days_folder_goes_with_its_last_summary, fw_scratch_enter,
                                        fw_scratch_leave),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
