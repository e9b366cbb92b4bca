#include "clock.h"

enum { CALIBRATION_INTERVAL_NS = 250 * 1000 * 1000 };

static bool is_due(const fw_gpu_clock *clock, uint32_t recording, int64_t now_ns) {
    return clock->recording != recording || now_ns - clock->reported_ns >= CALIBRATION_INTERVAL_NS;
}

static void report(fw_gpu_clock *clock, uint32_t recording, int64_t now_ns) {
    fw_gpu_calibrate(clock->track, clock->ticks & clock->mask, clock->cpu_ns, clock->is_estimate);
    clock->recording = recording;
    clock->reported_ns = now_ns;
}

void fw_gpu_clock_refresh(fw_gpu_clock *clock, uint32_t recording, int64_t now_ns) {
    uint64_t ticks;
    int64_t cpu_ns;
    if (!is_due(clock, recording, now_ns) || !fw_vk_read_clocks(clock->device, &ticks, &cpu_ns))
        return;
    clock->ticks = ticks;
    clock->cpu_ns = cpu_ns;
    clock->is_estimate = false;
    report(clock, recording, now_ns);
}

static double ns_between(const fw_gpu_clock *clock, uint64_t from, uint64_t to) {
    uint64_t forward = (to - from) & clock->mask;
    double ticks =
        forward <= clock->mask / 2 ? (double)forward : -(double)((from - to) & clock->mask);
    return ticks * clock->ns_per_tick;
}

/* Work begins after its submit and ends before its results are seen. The estimate moves only as far
 * as those two facts demand, so it settles on the quickest submit and follows drift either way. */
void fw_gpu_clock_observe(fw_gpu_clock *clock, fw_gpu_call submit, uint64_t begin, uint64_t end) {
    int64_t now_ns = fw_now();
    fw_gpu_clock_refresh(clock, submit.recording, now_ns);
    bool must_report = is_due(clock, submit.recording, now_ns);
    if (!must_report && !clock->is_estimate)
        return;

    double wait = (double)(clock->cpu_ns - submit.time_ns) + ns_between(clock, clock->ticks, begin);
    double longest_wait = (double)(now_ns - submit.time_ns) - ns_between(clock, begin, end);
    if (wait > longest_wait) {
        wait = longest_wait;
        must_report = true;
    }
    if (wait < 0 || clock->recording != submit.recording) {
        wait = 0;
        must_report = true;
    }
    if (!must_report)
        return;
    clock->ticks = begin;
    clock->cpu_ns = submit.time_ns + (int64_t)wait;
    clock->is_estimate = true;
    report(clock, submit.recording, now_ns);
}
