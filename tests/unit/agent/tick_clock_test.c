#include "support/test.h"

#include "base/memory.h"
#include "base/units.h"
#include "sources/rings/clock.h"

/* A 3 GHz counter that has run for months. */
#define FIRST_TICKS (UINT64_C(1) << 56)

static fw_tick_clock started(void) {
    fw_tick_clock clock = {0};
    fw_tick_clock_update(&clock, (fw_clock_reading){FIRST_TICKS, FW_SECOND});
    fw_tick_clock_update(&clock, (fw_clock_reading){FIRST_TICKS + 6000000, FW_SECOND + 2 * FW_MS});
    return clock;
}

static void assert_near(int64_t ns, int64_t expected_ns) {
    assert_in_range(ns, expected_ns - 8, expected_ns + 8);
}

FW_TEST(a_drifting_counter_is_followed_without_a_jump) {
    fw_tick_clock clock = started();
    assert_in_range(fw_ticks_per_ms(&clock), 2999999, 3000001);
    for (int poll = 0; poll < 60000; poll++) {
        fw_clock_reading last = clock.anchor;
        uint64_t ticks = 30000000 + (uint64_t)poll / 40; /* Up to 50 ppm fast. */
        fw_tick_clock_update(&clock, (fw_clock_reading){last.ticks + ticks, last.ns + 10 * FW_MS});
        assert_near(fw_tick_clock_ns(&clock, last.ticks), last.ns);
        assert_near(fw_tick_clock_ns(&clock, last.ticks + ticks / 2), last.ns + 5 * FW_MS);
    }
}

FW_TEST(a_counter_that_jumps_keeps_its_rate) {
    static const int64_t jumps[] = {-6000000, 0, INT64_C(1) << 42};
    for (size_t i = 0; i < FW_COUNT(jumps); i++) {
        fw_tick_clock clock = started();
        fw_clock_reading next = {clock.anchor.ticks + (uint64_t)jumps[i], clock.anchor.ns + FW_MS};
        fw_tick_clock_update(&clock, next);
        assert_near(fw_tick_clock_ns(&clock, next.ticks + 3000), next.ns + FW_US);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_drifting_counter_is_followed_without_a_jump),
        cmocka_unit_test(a_counter_that_jumps_keeps_its_rate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
