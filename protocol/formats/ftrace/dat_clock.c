#include "formats/ftrace/dat_clock.h"

#include <math.h>

#include "formats/ftrace/event.h"
#include "model/limits.h"

enum { TRACE_ID_BYTES = 8, INTERPOLATES = 1 };

void fw_dat_clock_free(fw_dat_clock *clock) {
    for (size_t i = 0; i < clock->guest_cpus.count; i++)
        free(clock->guest_cpus.items[i].items);
    free(clock->guest_cpus.items);
}

static int by_time(const void *a, const void *b) {
    return FW_ORDER(((const fw_dat_sync *)a)->time, ((const fw_dat_sync *)b)->time);
}

/* A count, and then a column each of times, offsets and scales. */
static fw_dat_syncs read_syncs(fw_reader *r, bool is_big_endian) {
    fw_dat_syncs syncs = {0};
    size_t count = (size_t)fw_read_ordered(r, 4, is_big_endian);
    const uint8_t *at = fw_read_bytes(r, count <= fw_reader_left(r) ? count * 3 * 8 : SIZE_MAX);
    for (size_t i = 0; at && i < count; i++, at += 8)
        FW_PUSH(syncs,
                (fw_dat_sync){fw_time_clamp((int64_t)fw_load(at, 8, is_big_endian)),
                              fw_time_clamp((int64_t)fw_load(at + count * 8, 8, is_big_endian)),
                              fw_load(at + count * 16, 8, is_big_endian)});
    return syncs;
}

bool fw_dat_clock_read_guest(fw_dat_clock *clock, fw_reader option, bool is_big_endian) {
    if (clock->guest_cpus.count)
        return true;
    fw_read_bytes(&option, TRACE_ID_BYTES);
    clock->interpolates = fw_read_ordered(&option, 4, is_big_endian) & INTERPOLATES;
    uint64_t cpus = fw_read_ordered(&option, 4, is_big_endian);
    for (size_t i = 0; i < FW_MIN(cpus, FW_FTRACE_MAX_CPUS) && !option.failed; i++)
        FW_PUSH(clock->guest_cpus, read_syncs(&option, is_big_endian));
    bool ok = !option.failed;
    for (size_t i = 0; i < clock->guest_cpus.count; i++) {
        fw_dat_syncs *syncs = &clock->guest_cpus.items[i];
        for (size_t j = 0; j < syncs->count; j++) /* Older files have none, which reads as 0. */
            syncs->items[j].scale_bits = fw_read_ordered(&option, 8, is_big_endian) % 64;
        FW_SORT(*syncs, by_time);
    }
    return ok;
}

bool fw_dat_clock_read_ticks(fw_dat_clock *clock, fw_reader option, bool is_big_endian) {
    uint32_t multiplier = (uint32_t)fw_read_ordered(&option, 4, is_big_endian);
    uint32_t shift = (uint32_t)fw_read_ordered(&option, 4, is_big_endian);
    if (option.failed || shift > 32)
        return false;
    clock->tick_multiplier = multiplier;
    clock->tick_shift = shift;
    return true;
}

static int64_t host_time(const fw_dat_syncs *syncs, bool interpolates, int64_t time) {
    if (syncs->count < 2)
        return syncs->count ? fw_time_add(time, syncs->items[0].offset) : time;
    size_t low = 0;
    for (size_t high = syncs->count - 1; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(syncs->items[middle].time <= time ? &low : &high) = middle;
    }
    const fw_dat_sync *a = &syncs->items[low], *b = a + 1;
    long double result =
        floorl(ldexpl((long double)time * (long double)a->scale, -(int)a->scale_bits)) +
        (long double)a->offset;
    if (interpolates && b->time > a->time)
        result += roundl((long double)(time - a->time) * (long double)(b->offset - a->offset) /
                         (long double)(b->time - a->time));
    return fw_time_clamp((int64_t)fmaxl(fminl(result, 0x1p62L), -0x1p62L));
}

int64_t fw_dat_clock_ns(const fw_dat_clock *clock, uint32_t cpu, int64_t time) {
    if (cpu < clock->guest_cpus.count)
        time = host_time(&clock->guest_cpus.items[cpu], clock->interpolates, time);
    if (clock->tick_multiplier) {
        uint64_t high = ((uint64_t)time >> 32) * clock->tick_multiplier;
        uint64_t low = ((uint64_t)time & UINT32_MAX) * clock->tick_multiplier;
        time = (int64_t)((high << (32 - clock->tick_shift)) + (low >> clock->tick_shift));
    }
    return fw_time_add(time, clock->offset_ns);
}
