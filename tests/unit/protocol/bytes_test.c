#include "support/test.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/reader.h"
#include "support/dice.h"

FW_TEST(numbers_have_the_documented_bytes) {
    fw_buffer out = {0};
    fw_put_varint(&out, 300);
    fw_put_signed(&out, -2);
    fw_put_fixed(&out, 0x010203, 3);
    fw_put_counted(&out, "hi", 2);
    assert_int_equal(out.size, 9);
    assert_memory_equal(out.data, "\xac\x02\x03\x03\x02\x01\x02hi", 9);
    fw_buffer_free(&out);
}

FW_TEST(any_number_reads_back) {
    fw_dice dice = {2};
    uint64_t values[2000] = {0, UINT64_MAX, INT64_MAX, (uint64_t)INT64_MIN};
    fw_buffer out = {0};
    for (size_t i = 0; i < FW_COUNT(values); i++) {
        if (i >= 4)
            values[i] = fw_dice_sized(&dice, 64);
        fw_put_varint(&out, values[i]);
        fw_put_signed(&out, (int64_t)~values[i]);
        fw_put_fixed(&out, values[i], 8);
    }
    fw_reader r = fw_reader_of(out.data, out.size);
    for (size_t i = 0; i < FW_COUNT(values); i++) {
        assert_int_equal(fw_read_varint(&r), values[i]);
        assert_int_equal(fw_read_signed(&r), ~values[i]);
        assert_int_equal(fw_read_fixed(&r, 8), values[i]);
    }
    assert_false(r.failed);
    assert_int_equal(fw_reader_left(&r), 0);
    fw_buffer_free(&out);
}

FW_TEST(an_overrun_fails_for_good) {
    fw_reader r = fw_reader_of("\x01\x02", 2);
    assert_null(fw_read_bytes(&r, SIZE_MAX));
    assert_int_equal(fw_read_fixed(&r, 1), 0);
    assert_int_equal(fw_read_varint(&r), 0);
    assert_true(fw_read_counted(&r).failed);
}

FW_TEST(bad_varints_and_counts_fail) {
    fw_reader cut = fw_reader_of("\x80", 1), large = fw_reader_of("\x0b", 1);
    fw_reader endless = fw_reader_of("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 11);
    fw_reader boastful = fw_reader_of("\x03xy", 3);
    assert_int_equal(fw_read_varint(&cut) + fw_read_varint(&endless), 0);
    assert_int_equal(fw_read_up_to(&large, 10) + fw_read_count(&boastful), 0);
    assert_true(cut.failed && endless.failed && large.failed && boastful.failed);
}

FW_TEST(a_buffer_is_consumed_from_the_front) {
    fw_buffer out = {0};
    assert_string_equal(fw_buffer_text(&out), "");
    fw_put_format(&out, "%s %d", "frame", 12);
    fw_buffer_consume(&out, 6);
    assert_string_equal(fw_buffer_text(&out), "12");
    fw_buffer_free(&out);
}

FW_TEST(an_array_keeps_its_order_when_an_item_is_removed) {
    int items[] = {7, 1, 7, 2, 3};
    FW_ARRAY(int) array = {items, FW_COUNT(items)};
    FW_REMOVE(array, 7);
    FW_REMOVE(array, 9);
    assert_int_equal(array.count, 3);
    assert_true(items[0] == 1 && items[1] == 2 && items[2] == 3);
}

FW_TEST(an_error_takes_a_prefix) {
    fw_error err;
    assert_false(fw_fail(&err, "cut at byte %d", 9));
    fw_error_prefix(&err, "a.fwc");
    assert_string_equal(err.message, "a.fwc: cut at byte 9");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_have_the_documented_bytes),
        cmocka_unit_test(any_number_reads_back),
        cmocka_unit_test(an_overrun_fails_for_good),
        cmocka_unit_test(bad_varints_and_counts_fail),
        cmocka_unit_test(a_buffer_is_consumed_from_the_front),
        cmocka_unit_test(an_array_keeps_its_order_when_an_item_is_removed),
        cmocka_unit_test(an_error_takes_a_prefix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
