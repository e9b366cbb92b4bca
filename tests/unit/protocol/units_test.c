#include "support/test.h"

#include <math.h>

#include "base/units.h"
#include "support/dice.h"

FW_TEST(times_parse_exactly) {
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {{"90s", 90000000000},
                 {"1.5s", 1500000000},
                 {"250ms", 250000000},
                 {"2m", 120000000000},
                 {"3", 3000000000},
                 {"0.1", 100000000},
                 {".5ms", 500000},
                 {"-3us", -3000},
                 {"3µs", 3000},
                 {"16.7 ms", 16700000},
                 {"0", 0},
                 {"1.000000001", 1000000001},
                 {"0.5h", 1800000000000}};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        int64_t ns;
        fw_error err;
        assert_true(fw_parse_time(cases[i].text, &ns, &err));
        assert_int_equal(ns, cases[i].ns);
    }
}

FW_TEST(what_is_no_time_is_refused_with_examples) {
    static const char *const cases[] = {"",    "s",     ".",      "-",      "1,5s",
                                        "1e3", "1m30s", "1.2.3s", "5 days", "99999999999999999999"};
    for (size_t i = 0; i < FW_COUNT(cases); i++) {
        int64_t ns;
        fw_error err;
        assert_false(fw_parse_time(cases[i], &ns, &err));
        assert_contains(err.message, "is not a time: write it like 90s");
    }
}

FW_TEST(sizes_and_counts_parse) {
    uint64_t value;
    fw_error err;
    assert_true(fw_parse_size("512k", &value, &err) && value == 524288);
    assert_true(fw_parse_size("1.5GiB", &value, &err) && value == 1610612736);
    assert_true(fw_parse_size("100", &value, &err) && value == 100);
    assert_false(fw_parse_size("-1M", &value, &err));
    assert_true(fw_parse_count("18446744073709551615", UINT64_MAX, &value) && value == UINT64_MAX);
    static const char *const bad[] = {"", "+1", "1 ", "0x1", "101", "18446744073709551616"};
    for (size_t i = 0; i < FW_COUNT(bad); i++)
        assert_false(fw_parse_count(bad[i], 100, &value));
}

FW_TEST(times_show_three_digits_in_the_nearest_unit) {
    assert_string_equal(fw_show_time(999).text, "999 ns");
    assert_string_equal(fw_show_time(9996).text, "10.0 us");
    assert_string_equal(fw_show_time(999600).text, "1.00 ms");
    assert_string_equal(fw_show_time(16666667).text, "16.7 ms");
    assert_string_equal(fw_show_time(-2500000).text, "-2.50 ms");
    assert_string_equal(fw_show_time(605 * FW_SECOND).text, "10 m 05 s");
    assert_string_equal(fw_show_time(7380 * FW_SECOND).text, "2 h 03 m");
    assert_string_equal(fw_show_time(INT64_MIN).text, "-9223372037 s");
}

FW_TEST(sizes_counts_and_dates_show) {
    assert_string_equal(fw_show_size(1023).text, "1023 B");
    assert_string_equal(fw_show_size(3355443).text, "3.20 MiB");
    assert_string_equal(fw_show_count(999).text, "999");
    assert_string_equal(fw_show_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(fw_show_date(1769860800 * FW_SECOND).text, "2026-01-31T12:00:00Z");
}

FW_TEST(reals_are_short_and_read_back_the_same) {
    assert_string_equal(fw_show_double(0.1).text, "0.1");
    assert_string_equal(fw_show_float(0.1F).text, "0.1");
    fw_dice dice = {5};
    for (int i = 0; i < 2000; i++) {
        uint64_t bits = fw_dice_bits(&dice);
        double wide;
        float narrow;
        memcpy(&wide, &bits, sizeof wide);
        memcpy(&narrow, &bits, sizeof narrow);
        assert_true(isnan(wide) || strtod(fw_show_double(wide).text, NULL) == wide);
        assert_true(isnan(narrow) || strtof(fw_show_float(narrow).text, NULL) == narrow);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_parse_exactly),
        cmocka_unit_test(what_is_no_time_is_refused_with_examples),
        cmocka_unit_test(sizes_and_counts_parse),
        cmocka_unit_test(times_show_three_digits_in_the_nearest_unit),
        cmocka_unit_test(sizes_counts_and_dates_show),
        cmocka_unit_test(reals_are_short_and_read_back_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
