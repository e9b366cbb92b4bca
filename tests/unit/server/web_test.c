/* What the viewer's routes stand on: open captures, sparklines and passes. */
#include "support/test.h"

#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "http/passes.h"
#include "query/query.h"
#include "sessions/captures.h"
#include "sessions/recovery.h"
#include "store/contents.h"
#include "support/dice.h"
#include "support/scratch.h"
#include "support/sketch.h"

enum { SESSION = 0xabc, FIRST_TID = 100, ROUNDS = 12, ROUND_NS = 1000 };

/* Each round has a new name, and ends inside two zones. */
static fw_buffer draw_stream(uint64_t tid) {
    fw_sketch sketch;
    fw_sketch_open(&sketch);
    size_t start = tid == FIRST_TID ? 0 : sketch.wire.size;
    if (start) /* For an id of its own. */
        fw_sketch_next_stream(&sketch, "host", 0, 0);
    uint32_t track = fw_sketch_thread(&sketch, tid, "Main");
    uint32_t frames = fw_sketch_track(&sketch, FW_TRACK_FRAMES, "Main");
    fw_sketch_begin(&sketch, track, 0, "Game");
    for (int64_t ns = 0; ns < ROUNDS * ROUND_NS; ns += ROUND_NS) {
        fw_sketch_zone(&sketch, track, ns + 100, ns + 300, fw_show_time(ns + (int64_t)tid).text);
        fw_sketch_begin(&sketch, track, ns + 500, "Step");
        fw_sketch_frame(&sketch, frames, ns, ns + 600);
        fw_sketch_flush(&sketch, ns + 700);
        fw_sketch_end(&sketch, track, ns + 900);
    }
    fw_sketch_finish(&sketch, ROUNDS * ROUND_NS);
    fw_buffer wire = {0};
    fw_put_bytes(&wire, sketch.wire.data + start, sketch.wire.size - start);
    fw_sketch_close(&sketch);
    return wire;
}

static bool append_next(fw_writer *writer, fw_buffer *wire) {
    fw_message message;
    fw_error err;
    if (fw_message_parse(wire->data, wire->size, &message, &err) != FW_PARSED)
        return false;
    assert_true(fw_writer_append(writer, &message, &err));
    fw_buffer_consume(wire, message.size);
    return true;
}

static bool collect(void *text, const void *bytes, size_t size) {
    fw_put_bytes(text, bytes, size);
    return true;
}

static fw_buffer ids_of_tracks(fw_capture *capture) {
    fw_answer answer = fw_sketch_ask(capture->file.fd, "tracks");
    const fw_json_value *tracks = fw_json_member(answer.json, "tracks");
    fw_buffer ids = {0};
    for (size_t i = 0; i < fw_json_length(tracks); i++)
        fw_put_format(&ids, "%s,", fw_json_get_text(fw_json_item(tracks, i), "id"));
    fw_answer_free(&answer);
    return ids;
}

static fw_buffer answers_about(fw_capture *capture) {
    fw_buffer text = {0}, ids = ids_of_tracks(capture);
    const fw_query *query;
    for (size_t i = 0; (query = fw_query_at(i)); i++) {
        fw_error err;
        if (!fw_query_run(query, capture,
                          &(fw_query_options){.width = 100, .tracks = fw_buffer_text(&ids)},
                          &(fw_output){collect, .context = &text}, &err))
            fw_put_text(&text, err.message);
    }
    fw_buffer_free(&ids);
    return text;
}

static void assert_as_if_new(fw_capture *capture, int fd) {
    fw_error err;
    fw_capture *fresh = fw_capture_of_file(fd, &err);
    fw_buffer got = answers_about(capture), wanted = answers_about(fresh);
    assert_string_equal(fw_buffer_text(&got), fw_buffer_text(&wanted));
    fw_buffer_free(&got);
    fw_buffer_free(&wanted);
    fw_capture_close(fresh);
}

static int create_session_file(void) {
    char *path = fw_capture_path(".", SESSION);
    int fd = fw_open_file(path, O_RDWR | O_CREAT | O_TRUNC);
    free(path);
    return fd;
}

FW_TEST(a_capture_that_follows_its_file_answers_as_a_new_one_does) {
    fw_error err;
    int fd = create_session_file();
    fw_writer *writer =
        fw_writer_create(fw_duplicate(fd), &(fw_file_header){.is_temporary = true}, &err);
    fw_buffer wires[] = {draw_stream(FIRST_TID), draw_stream(FIRST_TID + 1)};
    fw_captures *captures = fw_captures_new(".");
    unsigned steps = 0, followed = 0;
    for (fw_capture *last = NULL; wires[0].size || wires[1].size; steps++) {
        if (!append_next(writer, &wires[steps / 3 % 2]))
            assert_true(append_next(writer, &wires[!(steps / 3 % 2)]));
        if (steps == 30)
            assert_true(fw_writer_finish(writer, &err));
        fw_capture *capture = fw_captures_take(captures, SESSION, &err);
        assert_as_if_new(capture, fd);
        followed += capture == last;
        assert_true(fw_captures_give_back(captures, last = capture, &err));
    }
    /* It is opened anew only for each stream, and for the checkpoint. */
    assert_true(steps > 50);
    assert_int_equal(followed, steps - 3);
    fw_captures_free(captures);
    fw_writer_free(writer);
    fw_buffer_free(&wires[0]);
    fw_buffer_free(&wires[1]);
    close(fd);
}

FW_TEST(a_capture_with_its_writers_index_answers_as_one_from_the_file_does) {
    fw_error err;
    int fd = create_session_file();
    fw_writer *writer =
        fw_writer_create(fw_duplicate(fd), &(fw_file_header){.is_temporary = true}, &err);
    fw_shared_writer *shared = fw_shared_writer_new();
    fw_index_source source = fw_shared_writer_source(shared);
    fw_buffer wires[] = {draw_stream(FIRST_TID), draw_stream(FIRST_TID + 1)};
    fw_capture *last = NULL;
    unsigned copied = 0;
    for (unsigned steps = 0; wires[0].size || wires[1].size; steps++) {
        fw_shared_writer_lock(shared);
        if (!append_next(writer, &wires[steps / 3 % 2]))
            assert_true(append_next(writer, &wires[!(steps / 3 % 2)]));
        if (steps == 30)
            assert_true(fw_writer_finish(writer, &err));
        fw_shared_writer_unlock(shared, writer);
        fw_capture *capture = fw_capture_adopt_from(fw_duplicate(fd), &source, &err);
        copied += !capture->index.facts.last_ns; /* Decoding a block would have set it. */
        assert_as_if_new(capture, fd);
        if (last && fw_capture_refresh(last, capture->file.size))
            assert_as_if_new(last, fd);
        fw_capture_close(last);
        last = capture;
    }
    assert_true(copied > 50);

    /* The writer knows nothing of what another program does to its file. */
    assert_true(fw_truncate_file(fd, last->file.size - 200));
    fw_capture *cut = fw_capture_adopt_from(fw_duplicate(fd), &source, &err);
    assert_as_if_new(cut, fd);
    fw_capture_close(cut);
    fw_capture_close(last);
    fw_shared_writer_let_go(shared);
    fw_writer_free(writer);
    fw_buffer_free(&wires[0]);
    fw_buffer_free(&wires[1]);
    close(fd);
}

static fw_buffer file_of_frames(const int64_t *durations, size_t count) {
    fw_sketch sketch;
    fw_sketch_open(&sketch);
    uint32_t track = fw_sketch_track(&sketch, FW_TRACK_FRAMES, "Main");
    int64_t ns = 0;
    for (size_t i = 0; i < count; ns += durations[i++])
        fw_sketch_frame(&sketch, track, ns, ns + durations[i]);
    fw_sketch_finish(&sketch, ns);
    fw_buffer bytes = fw_bytes_of_file(sketch.fd);
    fw_sketch_close(&sketch);
    return bytes;
}

FW_TEST(a_file_that_grows_in_pieces_of_messages_or_shrinks_is_followed) {
    fw_buffer bytes = file_of_frames((const int64_t[]){10, 20, 30}, 3);
    int fd = create_session_file();
    fw_captures *captures = fw_captures_new(".");
    fw_error err;
    for (size_t step = 0; step < 2 * bytes.size; step += 13) {
        size_t size = FW_MIN(100 + step % bytes.size, bytes.size);
        assert_true(fw_write_at(fd, bytes.data, size, 0) && fw_truncate_file(fd, size));
        fw_capture *capture = fw_captures_take(captures, SESSION, &err);
        assert_as_if_new(capture, fd);
        assert_true(fw_captures_give_back(captures, capture, &err));
    }
    fw_captures_free(captures);
    fw_buffer_free(&bytes);
    close(fd);
}

static void count_name(void *count, const char *name) {
    (void)name;
    ++*(int *)count;
}

static int open_files(void) {
    int count = 0;
    assert_true(fw_list_directory(AT_FDCWD, "/proc/self/fd", count_name, &count));
    return count;
}

FW_TEST(few_captures_stay_open_and_not_for_long) {
    fw_buffer bytes = file_of_frames(NULL, 0);
    int fd = create_session_file(), before = open_files();
    assert_true(fw_write_all(fd, bytes.data, bytes.size));
    fw_captures *captures = fw_captures_new(".");
    fw_capture *taken[FW_MAX_IDLE_CAPTURES + 3];
    fw_error err;
    for (size_t i = 0; i < FW_COUNT(taken); i++)
        taken[i] = fw_captures_take(captures, SESSION, &err);
    assert_int_equal(open_files(), before + (int)FW_COUNT(taken));
    for (size_t i = 0; i < FW_COUNT(taken); i++)
        assert_true(fw_captures_give_back(captures, taken[i], &err));
    assert_int_equal(open_files(), before + FW_MAX_IDLE_CAPTURES);

    taken[0] = fw_captures_take(captures, SESSION, &err);
    for (int second = 0; second <= FW_IDLE_CAPTURE_SECONDS; second++)
        fw_captures_tick(captures);
    assert_int_equal(open_files(), before + 1);
    fw_captures_forget(captures, SESSION);
    assert_as_if_new(taken[0], fd);
    assert_true(fw_captures_give_back(captures, taken[0], &err));
    assert_null(fw_captures_take(captures, SESSION + 1, &err));
    assert_contains(err.message, "No such file");
    assert_int_equal(open_files(), before);
    fw_captures_free(captures);
    fw_buffer_free(&bytes);
    close(fd);
}

FW_TEST(a_sparkline_has_the_worst_frame_of_each_stretch) {
    static const size_t cases[][3] = {{0, 1, 0},    {1, 1, 1},    {64, 1, 64},   {65, 2, 33},
                                      {128, 2, 64}, {129, 4, 33}, {1000, 16, 63}};
    int64_t durations[1000];
    fw_dice dice = {7};
    for (size_t i = 0; i < FW_COUNT(durations); i++)
        durations[i] = 1 + fw_dice_below(&dice, 50 * FW_MS);
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        size_t frames = cases[i][0], stretch = cases[i][1], columns = cases[i][2];
        fw_buffer bytes = file_of_frames(durations, frames);
        fw_error err;
        fw_capture *capture = fw_capture_adopt(fw_file_of_bytes(bytes.data, bytes.size), &err);
        fw_overview overview;
        fw_capture_overview(capture, &overview);
        int64_t worst[FW_SPARKLINE_COLUMNS] = {0};
        for (size_t frame = 0; frame < frames; frame++)
            worst[frame / stretch] = FW_MAX(worst[frame / stretch], durations[frame]);
        assert_int_equal(fw_sparkline_columns(&overview.sparkline), columns);
        assert_memory_equal(overview.sparkline.worst_ns, worst, sizeof worst);
        fw_capture_close(capture);
        fw_buffer_free(&bytes);
    }
}

static bool redeems(fw_passes *passes, fw_pass_kind kind, fw_pass_secret secret, int64_t seconds) {
    char *target = fw_pass_redeem(passes, kind, secret.text, seconds * FW_SECOND);
    bool found = target != NULL;
    free(target);
    return found;
}

FW_TEST(a_pass_works_once_in_time_and_as_its_own_kind) {
    fw_passes passes = {0};
    fw_pass_secret code = fw_pass_issue(&passes, FW_SIGN_IN_CODE, "", 0);
    fw_pass_secret first = fw_pass_issue(&passes, FW_TICKET, "/a", 0), last;
    for (int i = 1; i < FW_MAX_PASSES; i++)
        last = fw_pass_issue(&passes, FW_TICKET, "/b", i);
    assert_false(redeems(&passes, FW_TICKET, first, 1));
    assert_false(redeems(&passes, FW_SIGN_IN_CODE, last, 1));
    assert_false(redeems(&passes, FW_TICKET, last, FW_TICKET_SECONDS + 1));
    assert_true(redeems(&passes, FW_TICKET, last, FW_TICKET_SECONDS - 1));
    assert_false(redeems(&passes, FW_TICKET, last, 1));
    assert_false(redeems(&passes, FW_SIGN_IN_CODE, (fw_pass_secret){""}, 1));
    assert_false(redeems(&passes, FW_SIGN_IN_CODE, code, FW_CODE_SECONDS));
    assert_true(redeems(&passes, FW_SIGN_IN_CODE, code, FW_CODE_SECONDS - 1));
    fw_passes_free(&passes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_capture_that_follows_its_file_answers_as_a_new_one_does),
        cmocka_unit_test(a_capture_with_its_writers_index_answers_as_one_from_the_file_does),
        cmocka_unit_test(a_file_that_grows_in_pieces_of_messages_or_shrinks_is_followed),
        cmocka_unit_test(few_captures_stay_open_and_not_for_long),
        cmocka_unit_test(a_sparkline_has_the_worst_frame_of_each_stretch),
        cmocka_unit_test(a_pass_works_once_in_time_and_as_its_own_kind),
    };
    return cmocka_run_group_tests(tests, fw_scratch_enter, fw_scratch_leave);
}
