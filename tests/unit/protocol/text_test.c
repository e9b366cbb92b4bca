#include "support/test.h"

#include <locale.h>
#include <wchar.h>

#include "base/text.h"
#include "support/dice.h"

#define BAD "\xef\xbf\xbd"

static void assert_cleans(const char *text, fw_text_mode mode, const char *expected) {
    fw_buffer out = {0};
    fw_put_clean(&out, text, strlen(text), mode);
    assert_string_equal(fw_buffer_text(&out), expected);
    fw_buffer_free(&out);
}

FW_TEST(good_text_is_kept) {
    assert_cleans("描画,\"x\" é 🎮", FW_TEXT_TERMINAL, "描画,\"x\" é 🎮");
    assert_cleans("", FW_TEXT_TERMINAL, "");
}

FW_TEST(bad_bytes_are_replaced_and_their_neighbours_kept) {
    assert_cleans("x\xffy", FW_TEXT_UTF8, "x" BAD "y");
    assert_cleans("描\xe7\x94", FW_TEXT_UTF8, "描" BAD);
    assert_cleans("\xe7\x94x", FW_TEXT_UTF8, BAD "x");
    assert_cleans("\xc0\xaf", FW_TEXT_UTF8, BAD BAD);     /* An overlong slash. */
    assert_cleans("\xed\xa0\x80", FW_TEXT_UTF8, BAD);     /* A surrogate. */
    assert_cleans("\xf4\x90\x80\x80", FW_TEXT_UTF8, BAD); /* Past U+10FFFF. */
}

FW_TEST(controls_are_spelled_out_by_mode) {
    const char *text = "\x1b[2J\t\n\r\x7f\xc2\x9b";
    assert_cleans(text, FW_TEXT_UTF8, text);
    assert_cleans(text, FW_TEXT_LINES, "\\x1b[2J\t\n\\x0d\\x7f\\x9b");
    assert_cleans(text, FW_TEXT_TERMINAL, "\\x1b[2J\\x09\\x0a\\x0d\\x7f\\x9b");
    const char right_to_left[] = {'\xe2', '\x80', '\xae', 0};
    assert_cleans(right_to_left, FW_TEXT_TERMINAL, "\\u202e");
}

FW_TEST(any_bytes_become_printable_utf8_in_the_eyes_of_libc) {
    assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
    fw_dice dice = {4};
    fw_buffer out = {0};
    for (int round = 0; round < 3000; round++) {
        char text[12];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = (char)(fw_dice_below(&dice, 2) ? fw_dice_below(&dice, 256)
                                                     : 0x80 + fw_dice_below(&dice, 64));
        out.size = 0;
        fw_put_clean(&out, text, sizeof text, FW_TEXT_TERMINAL);
        const char *clean = fw_buffer_text(&out);
        assert_int_equal(strlen(clean), out.size);
        wchar_t codes[100];
        size_t count = mbstowcs(codes, clean, FW_COUNT(codes));
        assert_in_range(count, 1, FW_COUNT(codes) - 1);
        for (size_t i = 0; i < count; i++)
            assert_true(codes[i] >= 0x20 && (codes[i] < 0x7f || codes[i] >= 0xa0));
        assert_cleans(clean, FW_TEXT_TERMINAL, clean);
    }
    fw_buffer_free(&out);
}

FW_TEST(width_counts_columns_and_fitting_never_splits_a_character) {
    assert_int_equal(fw_text_width("a描e\xcc\x81🎮"), 6);
    assert_int_equal(fw_text_fit("a描画", 2), 1);
    assert_int_equal(fw_text_fit("a描画", 3), 4);
    assert_int_equal(fw_text_fit("a描画", 99), 7);
}

FW_TEST(small_helpers_keep_their_contracts) {
    char text[5];
    FW_TEXT_SET(text, "Renderer");
    assert_string_equal(text, "Rend");
    FW_TEXT_SET(text, NULL);
    assert_string_equal(text, "");
    fw_hex(text, (const uint8_t[]){0x0f, 0xa0}, 2);
    assert_string_equal(text, "0fa0");
    assert_string_equal(fw_base_name("/usr/games/doom"), "doom");
    assert_string_equal(fw_base_name("C:/Games\\doom.exe"), "doom.exe");
    assert_true(fw_secrets_equal("abc", "abc"));
    assert_false(fw_secrets_equal("abc", "abd") || fw_secrets_equal("abc", "abcd") ||
                 fw_secrets_equal("", "abc"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_text_is_kept),
        cmocka_unit_test(bad_bytes_are_replaced_and_their_neighbours_kept),
        cmocka_unit_test(controls_are_spelled_out_by_mode),
        cmocka_unit_test(any_bytes_become_printable_utf8_in_the_eyes_of_libc),
        cmocka_unit_test(width_counts_columns_and_fitting_never_splits_a_character),
        cmocka_unit_test(small_helpers_keep_their_contracts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
