#include "sources/rings/clock.h"

#include <windows.h>

#include <cpuid.h>

#define POWER_LEAF 0x80000007U
enum { INVARIANT_TSC = 1 << 8, HPET_HZ = 14318180, ACPI_TIMER_HZ = 3579545 };

bool fw_system_trusts_counter(void) {
    /* Windows falls back on one of the board's timers when the CPUs' counters disagree. */
    LARGE_INTEGER rate;
    QueryPerformanceFrequency(&rate);
    unsigned unused, features;
    return rate.QuadPart != HPET_HZ && rate.QuadPart != ACPI_TIMER_HZ &&
           __get_cpuid(POWER_LEAF, &unused, &unused, &unused, &features) &&
           features & INVARIANT_TSC;
}
