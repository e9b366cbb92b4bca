/* From a GPU's counter to the host's time. Results come late, so the recent calibrations are kept
 * and ticks are placed on the line between the two around them. Nothing is learnt from the results
 * themselves, so their order does not matter. Every input may be nonsense; times are then wrong,
 * but stay within 0 to 2^62, and lengths within 0 to 2^60. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#define FW_GPU_CLOCK_PAIRS 64

typedef struct {
    uint64_t ticks;
    int64_t ns;
    double ns_per_tick; /* As known then. */
    bool is_estimate;
    bool continues; /* The counter neither stopped nor jumped since the pair before. */
} fw_gpu_pair;

/* The estimates since the counter last jumped. */
typedef struct {
    double count, ticks;
    int64_t first_ns;
} fw_gpu_run;

typedef struct {
    double ns_per_tick; /* As the driver states it. */
    uint64_t mask;
    bool is_estimate; /* Whether the latest calibration is one. */
    unsigned count;
    fw_gpu_pair pairs[FW_GPU_CLOCK_PAIRS]; /* Oldest first. */
    fw_gpu_run run;
} fw_gpu_clock;

/* A period that no counter has is taken as 1 ns, and bits outside 1 to 64 as 64. */
void fw_gpu_clock_init(fw_gpu_clock *clock, double ns_per_tick, unsigned valid_bits);
/* The counter read `ticks` at `cpu_ns`. A pair older than the latest is ignored. */
void fw_gpu_clock_calibrate(fw_gpu_clock *clock, uint64_t ticks, int64_t cpu_ns, bool is_estimate);
/* `near_ns` is when the work was submitted, or else when it was handed in: it tells which wrap of
 * the counter is meant, and which side of a jump. False before the first calibration. */
bool fw_gpu_clock_ns(const fw_gpu_clock *clock, uint64_t ticks, int64_t near_ns, int64_t *ns);
/* Across a wrap too. 0 if the end is before the beginning. */
int64_t fw_gpu_clock_length_ns(const fw_gpu_clock *clock, uint64_t begin_ticks, uint64_t end_ticks);
