#include "support/test.h"

#include "support/random_events.h"
#include "support/receiver.h"

enum { THREAD = 1, FRAMES = 2 };

static void add_track(fw_receiver *r, uint32_t id, fw_track_kind kind) {
    fw_sink_define(r->sink, &(fw_definition){FW_DEFINE_TRACK, .track = {id, kind}});
}

static fw_receiver *start(void) {
    fw_receiver *r = fw_receiver_new();
    add_track(r, THREAD, FW_TRACK_THREAD);
    add_track(r, FRAMES, FW_TRACK_FRAMES);
    return r;
}

static void begin(fw_receiver *r, int64_t time_ns) {
    fw_sink_event(r->sink, THREAD, &(fw_event){FW_EVENT_BEGIN, time_ns, 1});
}

static void end(fw_receiver *r, int64_t time_ns) {
    fw_sink_event(r->sink, THREAD, &(fw_event){FW_EVENT_END, time_ns});
}

static const char *finish(fw_receiver *r, int64_t time_ns) {
    r->sink->ops->finish(r->sink, time_ns, "stopped");
    assert_int_equal(r->last_type, FW_MESSAGE_STREAM_END);
    return fw_buffer_text(&r->log);
}

static size_t ended(const fw_receiver *r) {
    return fw_receiver_count(r, FW_EVENT_END) + fw_receiver_count(r, FW_EVENT_CUT);
}

FW_TEST(bulk_zones_span_blocks_and_arrive_once_in_order) {
    enum { COUNT = 100001 };
    static int64_t times[COUNT];
    static uint32_t descriptions[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        times[i] = 3 * (int64_t)i;
        descriptions[i] = !i || i % 2 ? 1 + i % 300 : 0;
    }
    fw_receiver *r = start();
    r->sink->ops->zones(r->sink, THREAD, times, descriptions, COUNT);
    assert_int_equal(r->blocks, 3);
    assert_contains(fw_buffer_text(&r->log), "track 1"); /* Before its first block. */
    finish(r, 1000000);
    assert_int_equal(r->events.count, COUNT + 1);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(r->events.items[i].event.time_ns, times[i]);
        assert_int_equal(r->events.items[i].event.description, descriptions[i]);
    }
    assert_int_equal(r->events.items[COUNT].event.kind, FW_EVENT_CUT);
    assert_int_equal(r->events.items[COUNT].event.time_ns, 1000000);
    assert_int_equal(fw_encoder_get_totals(r->encoder).zones, COUNT / 2 + 1);
    assert_int_equal(fw_encoder_get_totals(r->encoder).bytes, r->wire.size);
    fw_receiver_free(r);
}

FW_TEST(a_block_names_the_spans_open_at_its_start) {
    fw_receiver *r = start();
    begin(r, 10);
    begin(r, 20);
    end(r, 50);
    fw_receiver_flush(r);
    end(r, 90);
    fw_receiver_flush(r);
    assert_int_equal(r->block.open.count, 1);
    assert_int_equal(r->block.open.items[0].start_ns, 10);
    assert_int_equal(r->block.open.items[0].children_ns, 30);
    fw_receiver_free(r);
}

FW_TEST(a_clock_that_steps_back_makes_no_negative_duration) {
    fw_receiver *r = start();
    end(r, 1);
    begin(r, 5000000);
    end(r, 3000000);
    finish(r, 0);
    assert_int_equal(r->events.count, 2);
    assert_int_equal(r->events.items[1].event.time_ns, 5000000);
    fw_receiver_free(r);
}

FW_TEST(zones_nested_too_deeply_are_counted_and_the_rest_still_match) {
    enum { DEPTH = FW_MAX_DEPTH + 10 };
    fw_receiver *r = start();
    for (int i = 0; i < DEPTH; i++)
        begin(r, i);
    for (int i = 0; i < DEPTH; i++)
        end(r, DEPTH + i);
    assert_contains(finish(r, 9999), "gap on 1: 10 in 1024..1043, zones were nested too deeply");
    assert_int_equal(fw_receiver_count(r, FW_EVENT_END), FW_MAX_DEPTH);
    assert_int_equal(r->events.items[r->events.count - 1].event.time_ns, 2 * DEPTH - 1);
    fw_receiver_free(r);
}

FW_TEST(a_full_spool_loses_blocks_but_no_definition_or_frame) {
    fw_receiver *r = start();
    begin(r, 10);
    fw_receiver_flush(r);
    r->full = true;
    fw_sink_define(r->sink, &(fw_definition){FW_DEFINE_DESCRIPTION, .description = {1, "Cull"}});
    fw_sink_define(r->sink, &(fw_definition){FW_DEFINE_ATTACHMENT, .attachment = {"shot", 25}});
    fw_sink_event(r->sink, FRAMES, &(fw_event){FW_EVENT_FRAME, 30, .duration_ns = 16});
    begin(r, 20);
    end(r, 30);
    end(r, 40);
    begin(r, 50);
    assert_contains(fw_receiver_flush(r), "description 1: 'Cull'");
    assert_int_equal(fw_receiver_count(r, FW_EVENT_FRAME), 1);
    r->full = false;
    assert_contains(fw_receiver_flush(r), "gap on 0: 1 in 25..25, the agent's spool was full");
    assert_contains(fw_receiver_flush(r), "gap on 1: 2 in 20..50, the agent's spool was full");
    assert_int_equal(r->block.open.count, 1);
    assert_int_equal(r->block.open.items[0].start_ns, 50);
    assert_int_equal(ended(r), 0);
    assert_int_equal(fw_encoder_get_totals(r->encoder).lost, 3);
    fw_receiver_free(r);
}

FW_TEST(a_track_closed_while_the_spool_is_full_still_reports_its_loss) {
    fw_receiver *r = start();
    begin(r, 10);
    fw_receiver_flush(r);
    r->full = true;
    end(r, 20);
    r->sink->ops->close_track(r->sink, THREAD);
    assert_contains(fw_receiver_flush(r), "gap on 1: 1 in 20..20");
    assert_int_equal(r->blocks, 2);
    assert_int_equal(r->block.open.count, 0);
    fw_receiver_free(r);
}

FW_TEST(every_zone_arrives_or_is_counted_as_lost) {
    fw_dice dice = {10};
    for (int round = 0; round < 20; round++) {
        fw_receiver *r = start();
        uint64_t begun = 0;
        uint32_t begins_in_100 = 40 + fw_dice_below(&dice, 30);
        for (int64_t step = 0; step < 6000; step++) {
            int64_t time_ns = step * 100 - fw_dice_below(&dice, 300);
            uint32_t description = fw_dice_below(&dice, 100) < begins_in_100;
            begun += description;
            if (fw_dice_below(&dice, 2))
                r->sink->ops->zones(r->sink, THREAD, &time_ns, &description, 1);
            else
                (description ? begin : end)(r, time_ns);
            if (!fw_dice_below(&dice, 200))
                r->full = !r->full;
            if (!fw_dice_below(&dice, 100))
                fw_receiver_flush(r);
        }
        finish(r, 0);
        assert_true(r->lost > 0);
        assert_int_equal(ended(r) + r->lost, begun);
        fw_receiver_free(r);
    }
}

FW_TEST(wild_times_still_make_a_valid_stream) {
    static const int64_t wild[] = {INT64_MIN, -1, 0, 77, INT64_MAX};
    fw_dice dice = {11};
    fw_receiver *r = start();
    begin(r, INT64_MIN);
    for (size_t i = 0; i < 2000; i++) {
        fw_event event = fw_random_event(&dice, wild[fw_dice_below(&dice, FW_COUNT(wild))]);
        event.duration_ns = wild[fw_dice_below(&dice, FW_COUNT(wild))];
        fw_sink_event(r->sink, THREAD, &event);
    }
    fw_sink_gap(r->sink, &(fw_gap){THREAD, INT64_MAX, INT64_MIN, 1});
    fw_sink_define(r->sink,
                   &(fw_definition){FW_DEFINE_PROCESS, .process = {1, .first_ns = INT64_MIN}});
    fw_sink_define(r->sink,
                   &(fw_definition){FW_DEFINE_THREAD, .thread = {1, .last_ns = INT64_MAX}});
    fw_sink_define(r->sink, &(fw_definition){FW_DEFINE_ATTACHMENT, .attachment = {"", INT64_MAX}});
    finish(r, INT64_MAX);
    assert_int_equal(r->events.count, 2002);
    fw_receiver_free(r);
}

FW_TEST(many_quiet_tracks_do_not_pile_up) {
    static const char text[FW_MAX_TEXT_BYTES];
    enum { TRACKS = 5000 };
    fw_receiver *r = fw_receiver_new();
    for (uint32_t id = 1; id <= TRACKS; id++) {
        add_track(r, id, FW_TRACK_THREAD);
        fw_value value = {FW_VALUE_TEXT, .text = {text, sizeof text}};
        fw_sink_event(r->sink, id, &(fw_event){FW_EVENT_INSTANT, .value = value});
        assert_true((id - r->events.count) * sizeof text <= 12 << 20);
    }
    finish(r, 0);
    assert_int_equal(r->events.count, TRACKS);
    fw_receiver_free(r);
}

FW_TEST(what_is_too_large_or_has_no_track_is_cut_or_counted) {
    size_t size = FW_MAX_MESSAGE_BYTES;
    char *huge = memset(fw_alloc(size + 1), 'x', size);
    fw_receiver *r = start();
    fw_definition attachment = {FW_DEFINE_ATTACHMENT, .attachment = {"a", 1, (uint8_t *)huge}};
    for (size_t extra = 0; extra < 2; extra++) {
        attachment.attachment.size = FW_MAX_ATTACHMENT_BYTES + extra;
        fw_sink_define(r->sink, &attachment);
    }
    fw_sink_event(r->sink, 99, &(fw_event){FW_EVENT_INSTANT, 2});
    const char *log = fw_receiver_flush(r);
    assert_contains(log, "attachment 'a': 16777216 bytes");
    assert_contains(log, "gap on 0: 1 in 1..1, an attachment was too large");
    assert_contains(log, "gap on 0: 1 in 2..2, there were too many tracks");
    r->log.size = 0;
    fw_sink_define(r->sink, &(fw_definition){FW_DEFINE_META, .meta = {"k", huge}});
    assert_int_equal(strlen(fw_receiver_flush(r)), strlen("meta k: ''\n") + FW_MAX_TEXT_BYTES);
    fw_receiver_free(r);
    free(huge);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bulk_zones_span_blocks_and_arrive_once_in_order),
        cmocka_unit_test(a_block_names_the_spans_open_at_its_start),
        cmocka_unit_test(a_clock_that_steps_back_makes_no_negative_duration),
        cmocka_unit_test(zones_nested_too_deeply_are_counted_and_the_rest_still_match),
        cmocka_unit_test(a_full_spool_loses_blocks_but_no_definition_or_frame),
        cmocka_unit_test(a_track_closed_while_the_spool_is_full_still_reports_its_loss),
        cmocka_unit_test(every_zone_arrives_or_is_counted_as_lost),
        cmocka_unit_test(wild_times_still_make_a_valid_stream),
        cmocka_unit_test(many_quiet_tracks_do_not_pile_up),
        cmocka_unit_test(what_is_too_large_or_has_no_track_is_cut_or_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
