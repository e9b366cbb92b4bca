#include "support/test.h"

#include "base/units.h"
#include "model/limits.h"
#include "support/dice.h"
#include "support/sketch.h"

/* `stack` has a letter for each function, outermost first; `?` has no name. */
static void draw_sample(fw_sketch *sketch, uint32_t track, int64_t ms, const char *stack,
                        uint32_t flags, int64_t length_ms) {
    uint32_t ids[FW_MAX_STACK_FRAMES];
    size_t depth = strlen(stack);
    for (size_t i = 0; i < depth; i++) {
        char name[] = {(char)(stack[i] == '?' ? 0 : stack[i]), 0};
        ids[depth - 1 - i] = fw_board_symbol(
            &sketch->board, &(fw_symbol_def){0, name, "/opt/game", "b1d", (uint8_t)stack[i]});
    }
    fw_sink_event(sketch->sink, track,
                  &(fw_event){FW_EVENT_SAMPLE, ms * FW_MS, .flags = flags,
                              .duration_ns = length_ms * FW_MS, .stack = ids,
                              .stack_depth = depth});
}

static int draw_game(void **state) {
    static fw_sketch sketch;
    fw_sketch_open(&sketch);
    uint32_t main = fw_sketch_thread(&sketch, 100, "Main");
    uint32_t audio = fw_sketch_thread(&sketch, 101, "Audio");
    uint32_t frames = fw_sketch_track(&sketch, FW_TRACK_FRAMES, "Main");
    const char *const stacks[] = {"mac", "mac", "mac", "mbc", "maa", "maa", "m?"};
    for (size_t i = 0; i < FW_COUNT(stacks); i++)
        draw_sample(&sketch, main, (int64_t)i, stacks[i], 0, 1);
    draw_sample(&sketch, main, 7, "mw", FW_FLAG_BLOCKED, 8);
    fw_sketch_flush(&sketch, 8 * FW_MS);
    draw_sample(&sketch, audio, 12, ";c", FW_FLAG_INCOMPLETE, 1);
    fw_sketch_frame(&sketch, frames, 0, 10 * FW_MS);
    fw_sketch_frame(&sketch, frames, 10 * FW_MS, 20 * FW_MS);
    fw_sketch_finish(&sketch, 20 * FW_MS);
    *state = &sketch;
    return 0;
}

static int close_game(void **state) {
    fw_sketch_close(*state);
    return 0;
}

/* Each row as its `keys`, with a colon between them and a space after. */
static void assert_rows(void **state, const char *request, const char *const *keys,
                        const char *expected) {
    fw_answer answer = fw_sketch_ask(((fw_sketch *)*state)->fd, request);
    assert_true(answer.ok);
    fw_buffer shown = {0};
    for (size_t i = 0; i < fw_json_length(answer.json); i++)
        for (const char *const *key = keys; *key; key++)
            fw_put_format(&shown, "%s%c", fw_json_get_text(fw_json_item(answer.json, i), *key),
                          key[1] ? ':' : ' ');
    assert_string_equal(fw_buffer_text(&shown), expected);
    fw_buffer_free(&shown);
    fw_answer_free(&answer);
}

static const char *const flat[] = {"function", "self", "total", NULL};
static const char *const tree[] = {"depth", "function", "total", NULL};
static const char *const folded[] = {"stack", "self", NULL};

static void functions_come_by_self_and_count_once_in_a_stack(void **state) {
    assert_rows(state, "samples", flat, "c:5:5 a:2:5 game+0x3f:1:1 m:0:7 ;:0:1 b:0:1 ");
    assert_rows(state, "samples name=A limit=1",
                (const char *const[]){"function", "module", "self_percent", "total_ns", NULL},
                "a:game:25:5000000 ");
    assert_rows(state, "samples thread=Audio", flat, "c:1:1 ;:0:1 ");
}

static void trees_are_depth_first_and_heaviest_first(void **state) {
    assert_rows(state, "samples top-down", tree,
                "0:m:7 1:a:5 2:c:3 2:a:2 1:b:1 2:c:1 1:game+0x3f:1 0:[incomplete]:1 1:;:1 2:c:1 ");
    assert_rows(state, "samples top-down limit=3", tree, "0:m:7 1:a:5 2:c:3 ");
    assert_rows(state, "samples bottom-up name=c", tree, "0:c:5 1:a:3 2:m:3 1:b:1 2:m:1 1:;:1 ");
}

static void folded_stacks_keep_semicolons_for_themselves(void **state) {
    assert_rows(state, "samples folded", folded,
                "m;a;c:3 m;a;a:2 m;b;c:1 m;game+0x3f:1 [incomplete];:;c:1 ");
}

static void a_frame_has_its_samples_and_its_part_of_a_wait(void **state) {
    static const char *const waits[] = {"stack", "self_ns", NULL};
    assert_rows(state, "samples folded frame=1", folded, "[incomplete];:;c:1 ");
    assert_rows(state, "samples folded from=2ms to=4ms", folded, "m;a;c:1 m;b;c:1 ");
    assert_rows(state, "samples folded blocked", waits, "m;w:8000000 ");
    assert_rows(state, "samples folded blocked frame=0", waits, "m;w:3000000 ");
    assert_rows(state, "samples folded blocked frame=1", waits, "m;w:5000000 ");
    assert_rows(state, "samples folded blocked from=15ms", waits, "");
}

static void options_that_do_not_fit_are_refused(void **state) {
    static const char *const cases[][2] = {
        {"samples frame=2", "there is no frame 2: the last is 1"},
        {"samples frame=0 from=1", "not both"},
        {"samples folded top-down", "give one of"},
        {"samples symbols=/", "no option 'symbols'"}};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        fw_answer answer = fw_sketch_ask(((fw_sketch *)*state)->fd, cases[i][0]);
        assert_false(answer.ok);
        assert_contains(answer.err.message, cases[i][1]);
        fw_answer_free(&answer);
    }
}

FW_TEST(every_form_accounts_for_every_sample_of_every_stream) {
    enum { SAMPLES = 3000 };
    fw_dice dice = {7};
    fw_sketch sketch;
    fw_sketch_open(&sketch);
    uint32_t track = fw_sketch_thread(&sketch, 100, "Main");
    for (int i = 0; i < SAMPLES; i++) {
        if (i == SAMPLES / 2) {
            fw_sketch_flush(&sketch, i * FW_MS);
            fw_sketch_next_stream(&sketch, "host", 0, 0);
            track = fw_sketch_thread(&sketch, 100, "Main");
        }
        char stack[FW_MAX_STACK_FRAMES + 1] = {0};
        for (size_t depth = i ? fw_dice_below(&dice, 6) : FW_MAX_STACK_FRAMES; depth--;)
            stack[depth] = (char)('a' + fw_dice_below(&dice, 4));
        draw_sample(&sketch, track, i, stack, i % 5 ? 0 : FW_FLAG_INCOMPLETE, 1);
    }
    fw_sketch_finish(&sketch, SAMPLES * FW_MS);
    const char *const forms[] = {"samples", "samples top-down", "samples bottom-up",
                                 "samples folded"};
    for (size_t form = 0; form < FW_COUNT(forms); form++) {
        fw_answer answer = fw_sketch_ask(sketch.fd, forms[form]);
        int64_t self = 0;
        for (size_t i = 0; i < fw_json_length(answer.json); i++)
            self += fw_json_get_int(fw_json_item(answer.json, i), "self");
        assert_int_equal(self, SAMPLES);
        if (!form) /* The four, and one for an empty stack. */
            assert_int_equal(fw_json_length(answer.json), 5);
        fw_answer_free(&answer);
    }
    fw_sketch_close(&sketch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_come_by_self_and_count_once_in_a_stack),
        cmocka_unit_test(trees_are_depth_first_and_heaviest_first),
        cmocka_unit_test(folded_stacks_keep_semicolons_for_themselves),
        cmocka_unit_test(a_frame_has_its_samples_and_its_part_of_a_wait),
        cmocka_unit_test(options_that_do_not_fit_are_refused),
        cmocka_unit_test(every_form_accounts_for_every_sample_of_every_stream),
    };
    return cmocka_run_group_tests(tests, draw_game, close_game);
}
