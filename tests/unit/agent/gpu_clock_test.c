/* Made-up GPUs, because a software driver's clock is the CPU's and can show none of this. */
#include "sources/rings/gpu_clock.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "support/dice.h"
#include "support/test.h"

#define START (5000 * FW_SECOND)
#define WRAP_36 (UINT64_C(1) << 36)

typedef struct {
    double ns_per_tick;
    uint64_t ticks_at_start;
    unsigned bits;
    fw_gpu_clock clock;
} gpu;

static gpu make_gpu(double stated_period, double true_period, uint64_t ticks, unsigned bits) {
    gpu g = {.ns_per_tick = true_period, .ticks_at_start = ticks, .bits = bits};
    fw_gpu_clock_init(&g.clock, stated_period, bits);
    return g;
}

/* Times in these tests count from START. */
static uint64_t ticks_at(const gpu *g, int64_t ns) {
    uint64_t ticks = g->ticks_at_start + (uint64_t)(int64_t)((double)ns / g->ns_per_tick);
    return ticks & UINT64_MAX >> (64 - g->bits);
}

static void calibrate(gpu *g, int64_t ns) {
    fw_gpu_clock_calibrate(&g->clock, ticks_at(g, ns), START + ns, false);
}

static int64_t place(const gpu *g, uint64_t ticks, int64_t near_ns) {
    int64_t ns = 0;
    assert_true(fw_gpu_clock_ns(&g->clock, ticks, START + near_ns, &ns));
    return ns - START;
}

/* For work at `ns` that was submitted 3 ms before. */
static int64_t error_at(const gpu *g, int64_t ns) {
    return llabs(place(g, ticks_at(g, ns), ns - 3 * FW_MS) - ns);
}

FW_TEST(nothing_is_placed_before_a_calibration) {
    gpu g = make_gpu(10, 10, 0, 64);
    int64_t ns;
    assert_false(fw_gpu_clock_ns(&g.clock, 5, START, &ns));
    assert_int_equal(fw_gpu_clock_length_ns(&g.clock, 5, 12), 70);
}

FW_TEST(one_pair_gives_any_offset_and_period) {
    const double periods[] = {0.25, 1, 10, 52.083333, 1000};
    const uint64_t offsets[] = {0, 123456789, UINT64_C(1) << 63, UINT64_MAX - 1000};
    for (size_t i = 0; i < 20; i++) {
        gpu g = make_gpu(periods[i % 5], periods[i % 5], offsets[i % 4], 64);
        calibrate(&g, 0);
        for (int64_t ns = -3 * FW_SECOND; ns < 3 * FW_SECOND; ns += 77777777)
            assert_in_range(error_at(&g, ns), 0, (uint64_t)periods[i % 5] + 1);
    }
}

FW_TEST(a_clock_50_ppm_fast_stays_within_a_tenth_of_a_millisecond) {
    gpu g = make_gpu(10, 10 / 1.00005, 987654321, 64);
    for (int64_t now = 0; now <= 600 * FW_SECOND; now += FW_SECOND) {
        calibrate(&g, now);
        assert_in_range(error_at(&g, now + 999 * FW_MS), 0, now ? FW_US : 100 * FW_US);
        if (now >= 20 * FW_SECOND)
            assert_in_range(error_at(&g, now - 19500 * FW_MS), 0, FW_US);
    }
}

FW_TEST(a_rounded_period_is_corrected) {
    gpu g = make_gpu(52, 52.083333, 0, 64);
    for (int64_t now = 0; now <= FW_SECOND; now += 10 * FW_MS)
        calibrate(&g, now);
    assert_in_range(error_at(&g, 2 * FW_SECOND), 0, FW_US);
    assert_in_range(fw_gpu_clock_length_ns(&g.clock, 0, 192000), 9999990, 10000010);
}

FW_TEST(calibrating_every_frame_keeps_enough_history_for_late_results) {
    gpu g = make_gpu(1, 1, 0, 64);
    for (int64_t now = 0; now <= 10 * FW_SECOND; now += 4 * FW_MS) {
        if (now == 2 * FW_SECOND) { /* It changes pace. */
            g.ns_per_tick = 1 / 1.0005;
            g.ticks_at_start = (uint64_t)-FW_MS;
        }
        calibrate(&g, now);
    }
    assert_int_equal(place(&g, FW_SECOND, FW_SECOND), FW_SECOND);
}

FW_TEST(a_36_bit_counter_wraps_and_is_placed_after_a_pause_of_several_wraps) {
    gpu g = make_gpu(1, 1, WRAP_36 - 1000, 36);
    calibrate(&g, 0);
    assert_int_equal(fw_gpu_clock_length_ns(&g.clock, WRAP_36 - 100, 50), 150);
    assert_int_equal(place(&g, WRAP_36 - 100, 0), 900);
    assert_int_equal(place(&g, 50, 0), 1050);

    int64_t later = 5 * (int64_t)WRAP_36 + 7 * FW_SECOND;
    g.ticks_at_start += 9 * FW_MS; /* What it drifted meanwhile. */
    calibrate(&g, later);
    assert_int_equal(error_at(&g, later + 5 * FW_MS), 0);
    assert_int_equal(place(&g, 50, 0), 1050);
}

FW_TEST(a_counter_that_wraps_between_calibrations_is_followed) {
    gpu g = make_gpu(1, 1 / 1.00005, 0, 30);
    for (int64_t now = 0; now <= 30 * FW_SECOND; now += 3 * FW_SECOND)
        calibrate(&g, now);
    for (int64_t ns = 0; ns < 32 * FW_SECOND; ns += 123 * FW_MS)
        assert_in_range(error_at(&g, ns), 0, 10);
}

FW_TEST(bits_above_the_valid_ones_are_ignored) {
    gpu g = make_gpu(1, 1, 0, 36);
    calibrate(&g, 0);
    assert_int_equal(place(&g, 77 * WRAP_36 + 500, 0), 500);
    assert_int_equal(fw_gpu_clock_length_ns(&g.clock, 9 * WRAP_36 + 5, 2 * WRAP_36 + 8), 3);
}

FW_TEST(results_out_of_order_are_no_wrap) {
    gpu g = make_gpu(1, 1, 950, 36);
    calibrate(&g, 0);
    assert_int_equal(place(&g, 1000, FW_SECOND), 50);
    assert_int_equal(place(&g, 900, FW_SECOND), -50);
    assert_int_equal(place(&g, 1100, FW_SECOND), 150);
    assert_int_equal(fw_gpu_clock_length_ns(&g.clock, 900, 900), 0);
    assert_int_equal(fw_gpu_clock_length_ns(&g.clock, 1000, 900), 0);
}

FW_TEST(work_on_either_side_of_a_stop_or_a_reset_is_placed) {
    /* It sleeps from 1.3 s to 1.7 s, then goes on from where it was, or from zero. */
    const uint64_t offsets[] = {90 * FW_SECOND - 400 * FW_MS, (uint64_t)(-1700 * FW_MS)};
    for (size_t i = 0; i < 2; i++) {
        gpu g = make_gpu(1, 1, 90 * FW_SECOND, 64);
        calibrate(&g, 0);
        calibrate(&g, FW_SECOND);
        uint64_t before_sleep = ticks_at(&g, 1200 * FW_MS);
        g.ticks_at_start = offsets[i];
        for (int64_t now = 2 * FW_SECOND; now <= 4 * FW_SECOND; now += FW_SECOND) {
            calibrate(&g, now);
            assert_int_equal(place(&g, before_sleep, 1190 * FW_MS), 1200 * FW_MS);
            assert_int_equal(error_at(&g, 1800 * FW_MS), 0);
            assert_int_equal(error_at(&g, now + 500 * FW_MS), 0);
            assert_int_equal(fw_gpu_clock_length_ns(&g.clock, 0, FW_MS), FW_MS);
        }
    }
}

FW_TEST(a_result_without_a_submit_is_placed_when_handed_in_after_a_reset) {
    gpu g = make_gpu(1, 1, 900 * FW_SECOND, 64);
    calibrate(&g, 0);
    uint64_t before_reset = ticks_at(&g, 500 * FW_MS);
    g.ticks_at_start = (uint64_t)(-800 * FW_MS);
    calibrate(&g, FW_SECOND);
    calibrate(&g, 2 * FW_SECOND);
    assert_int_equal(place(&g, before_reset, 2500 * FW_MS), 500 * FW_MS);
    assert_int_equal(place(&g, ticks_at(&g, 900 * FW_MS), 2500 * FW_MS), 900 * FW_MS);
}

FW_TEST(noisy_estimates_are_averaged_and_time_never_runs_backwards) {
    fw_dice dice = {4};
    gpu g = make_gpu(10, 10 / 1.00005, 42, 64);
    for (int64_t now = 0; now <= 600 * FW_SECOND; now += FW_SECOND) {
        int64_t noise = (int64_t)fw_dice_below(&dice, 600 * FW_US) - 300 * FW_US;
        fw_gpu_clock_calibrate(&g.clock, ticks_at(&g, now), START + now + noise, true);
        if (now >= 60 * FW_SECOND)
            assert_in_range(error_at(&g, now + 500 * FW_MS), 0, 160 * FW_US);
    }
    assert_true(g.clock.is_estimate);
    assert_in_range(fw_gpu_clock_length_ns(&g.clock, 0, 1000050), 9999980, 10000020);
    for (int64_t ns = 550 * FW_SECOND; ns < 600 * FW_SECOND; ns += FW_SECOND) {
        uint64_t ticks = ticks_at(&g, ns);
        assert_in_range(place(&g, ticks + 5, ns + FW_MS) - place(&g, ticks - 5, ns - FW_MS), 99,
                        101);
    }
}

FW_TEST(a_stray_pair_is_forgotten) {
    const int64_t errors[] = {-200 * FW_MS, 200 * FW_MS, 999999 * FW_SECOND};
    for (size_t i = 0; i < 3; i++) {
        gpu g = make_gpu(1, 1, 0, 64);
        calibrate(&g, 0);
        fw_gpu_clock_calibrate(&g.clock, FW_SECOND, START + FW_SECOND + errors[i], false);
        calibrate(&g, 2 * FW_SECOND);
        for (int64_t ns = 0; ns < 3 * FW_SECOND; ns += 100 * FW_MS)
            assert_int_equal(error_at(&g, ns), 0);
    }
}

FW_TEST(a_pair_from_the_distant_past_erases_nothing) {
    gpu g = make_gpu(1, 1, 0, 64);
    calibrate(&g, 0);
    calibrate(&g, FW_SECOND);
    fw_gpu_clock_calibrate(&g.clock, 12345, 7, false);
    assert_int_equal(error_at(&g, 500 * FW_MS), 0);
}

FW_TEST(nonsense_gives_bounded_times) {
    const double periods[] = {NAN, INFINITY, -1, 0, 1e-300, 1e-6, 1, 52.08, 1e9, 1e300};
    fw_dice dice = {9};
    for (int round = 0; round < 2000; round++) {
        fw_gpu_clock clock;
        fw_gpu_clock_init(&clock, periods[round % 10], fw_dice_below(&dice, 70));
        uint64_t ticks = fw_dice_bits(&dice), now = fw_dice_sized(&dice, 64);
        unsigned step_bits = 1 + fw_dice_below(&dice, 64);
        for (int i = 0; i < 100; i++) {
            ticks += fw_dice_sized(&dice, step_bits);
            now += fw_dice_sized(&dice, step_bits);
            fw_gpu_clock_calibrate(&clock, ticks, (int64_t)now, fw_dice_below(&dice, 2));
            uint64_t asked = ticks - fw_dice_sized(&dice, 64);
            int64_t ns = 0;
            fw_gpu_clock_ns(&clock, asked, (int64_t)(now - fw_dice_sized(&dice, 64)), &ns);
            assert_in_range(ns, 0, INT64_C(1) << 62);
            assert_in_range(fw_gpu_clock_length_ns(&clock, asked, ticks), 0, INT64_C(1) << 60);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_placed_before_a_calibration),
        cmocka_unit_test(one_pair_gives_any_offset_and_period),
        cmocka_unit_test(a_clock_50_ppm_fast_stays_within_a_tenth_of_a_millisecond),
        cmocka_unit_test(a_rounded_period_is_corrected),
        cmocka_unit_test(calibrating_every_frame_keeps_enough_history_for_late_results),
        cmocka_unit_test(a_36_bit_counter_wraps_and_is_placed_after_a_pause_of_several_wraps),
        cmocka_unit_test(a_counter_that_wraps_between_calibrations_is_followed),
        cmocka_unit_test(bits_above_the_valid_ones_are_ignored),
        cmocka_unit_test(results_out_of_order_are_no_wrap),
        cmocka_unit_test(work_on_either_side_of_a_stop_or_a_reset_is_placed),
        cmocka_unit_test(a_result_without_a_submit_is_placed_when_handed_in_after_a_reset),
        cmocka_unit_test(noisy_estimates_are_averaged_and_time_never_runs_backwards),
        cmocka_unit_test(a_stray_pair_is_forgotten),
        cmocka_unit_test(a_pair_from_the_distant_past_erases_nothing),
        cmocka_unit_test(nonsense_gives_bounded_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
