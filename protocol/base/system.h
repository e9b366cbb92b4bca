/* The host's clocks and randomness. */
#pragma once
#include <stddef.h>
#include <stdint.h>

/* The host's time, which every live source is mapped to: CLOCK_MONOTONIC, or on Windows
 * QueryPerformanceCounter, in whole nanoseconds, rounded down. */
int64_t fw_host_ns(void);
int64_t fw_unix_ns(void);
void fw_sleep_ns(int64_t ns);

/* Fit for secrets. */
void fw_random_bytes(void *out, size_t size);
/* Never zero. */
uint64_t fw_random_id(void);
