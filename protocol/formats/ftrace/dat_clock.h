/* The options of trace.dat that change its times. */
#pragma once
#include "base/memory.h"
#include "base/reader.h"

/* A guest's clock, as it was compared with its host's. */
typedef struct {
    int64_t time, offset;
    uint64_t scale, scale_bits;
} fw_dat_sync;

typedef FW_ARRAY(fw_dat_sync) fw_dat_syncs;

/* Zeroed, it changes nothing. */
typedef struct {
    FW_ARRAY(fw_dat_syncs) guest_cpus;
    bool interpolates;
    uint32_t tick_multiplier, tick_shift;
    int64_t offset_ns;
} fw_dat_clock;

void fw_dat_clock_free(fw_dat_clock *clock);
/* Each gives false if the option is malformed. */
bool fw_dat_clock_read_guest(fw_dat_clock *clock, fw_reader option, bool is_big_endian);
bool fw_dat_clock_read_ticks(fw_dat_clock *clock, fw_reader option, bool is_big_endian);
int64_t fw_dat_clock_ns(const fw_dat_clock *clock, uint32_t cpu, int64_t time);
