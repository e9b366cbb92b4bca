#include "support/test.h"

#include <math.h>

#include "base/json.h"

static void assert_wrote(fw_json *json, fw_buffer *out, const char *expected) {
    assert_string_equal(fw_buffer_text(out), expected);
    fw_json_free(json);
    fw_buffer_free(out);
}

FW_TEST(numbers_are_exact_and_what_json_lacks_is_null) {
    fw_buffer out = {0};
    fw_json *json = fw_json_new(&out);
    fw_json_object(json, NULL);
    fw_json_int(json, "min", INT64_MIN);
    fw_json_count(json, "max", UINT64_MAX);
    fw_json_array(json, "rest");
    fw_json_double(json, NULL, 0.1);
    fw_json_float(json, NULL, 0.1F);
    fw_json_double(json, NULL, NAN);
    fw_json_float(json, NULL, -INFINITY);
    fw_json_bool(json, NULL, true);
    fw_json_end(json);
    fw_json_end(json);
    assert_wrote(json, &out,
                 "{\"min\":-9223372036854775808,\"max\":18446744073709551615,"
                 "\"rest\":[0.1,0.1,null,null,true]}\n");
}

FW_TEST(any_text_is_valid_and_harmless_on_a_terminal) {
    static const char text[] = "描画,\"x\"\\\xff\x1b\x7f\xc2\x9b\0\xe7\x94";
    fw_buffer out = {0};
    fw_json *json = fw_json_new(&out);
    fw_json_object(json, NULL);
    fw_json_bytes(json, "\n", text, sizeof text - 1);
    fw_json_text(json, "none", NULL);
    fw_json_end(json);
    assert_wrote(json, &out,
                 "{\"\\n\":\"描画,\\\"x\\\"\\\\\xef\xbf\xbd\\u001B\\u007f\\u009b\\u0000"
                 "\xef\xbf\xbd\",\"none\":\"\"}\n");
}

FW_TEST(each_top_level_value_ends_a_line) {
    fw_buffer out = {0};
    fw_json *json = fw_json_new(&out);
    fw_json_array(json, NULL);
    fw_json_end(json);
    fw_json_int(json, NULL, 1);
    fw_json_text(json, NULL, "x");
    fw_json_bool(json, NULL, false);
    fw_json_null(json, NULL);
    assert_wrote(json, &out, "[]\n1\n\"x\"\nfalse\nnull\n");
}

FW_TEST(a_tree_answers_any_question) {
    fw_error err;
    fw_json_value *root = fw_json_parse(
        "\xef\xbb\xbf{\"ns\": 9007199254740993,\r\n \"on\": true, \"list\": [1.5, \"é\"]}\r\n",
        &err);
    assert_non_null(root);
    assert_int_equal(fw_json_get_int(root, "ns"), 9007199254740993);
    assert_true(fw_json_get_bool(root, "on"));
    assert_string_equal(fw_json_key(root, 2), "list");
    const fw_json_value *list = fw_json_member(root, "list");
    assert_int_equal(fw_json_length(list), 2);
    assert_false(fw_json_is_int(fw_json_item(list, 0)));
    assert_string_equal(fw_json_as_text(fw_json_item(list, 0)), "1.5");
    assert_string_equal(fw_json_as_text(fw_json_item(list, 1)), "é");
    assert_null(fw_json_item(list, 2));
    assert_null(fw_json_member(list, "ns"));
    assert_string_equal(fw_json_get_text(NULL, "absent"), "");
    assert_int_equal(fw_json_get_int(root, "list"), 0);
    fw_json_release(root);
}

static bool parses_nested(size_t depth) {
    char *text = fw_alloc(2 * depth + 1);
    memset(text, '[', depth);
    memset(text + depth, ']', depth);
    fw_error err;
    fw_json_value *value = fw_json_parse(text, &err);
    bool parsed = value != NULL;
    fw_json_release(value);
    free(text);
    return parsed;
}

FW_TEST(bad_or_deep_text_is_refused) {
    static const char *const cases[] = {"", "{\"a\":[1,", "{} {}", "{'a':1}", "[\"\xff\"]"};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        fw_error err;
        assert_null(fw_json_parse(cases[i], &err));
        assert_contains(err.message, "not valid JSON");
    }
    assert_true(parses_nested(FW_JSON_MAX_DEPTH));
    assert_false(parses_nested(FW_JSON_MAX_DEPTH + 1) || parses_nested(1000000));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_exact_and_what_json_lacks_is_null),
        cmocka_unit_test(any_text_is_valid_and_harmless_on_a_terminal),
        cmocka_unit_test(each_top_level_value_ends_a_line),
        cmocka_unit_test(a_tree_answers_any_question),
        cmocka_unit_test(bad_or_deep_text_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
