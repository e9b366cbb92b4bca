#include "base/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <uv.h>

#include "base/units.h"

#ifdef _WIN32

int64_t fw_host_ns(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceFrequency(&rate);
    QueryPerformanceCounter(&ticks);
    return ticks.QuadPart / rate.QuadPart * FW_SECOND +
           ticks.QuadPart % rate.QuadPart * FW_SECOND / rate.QuadPart;
}

int64_t fw_unix_ns(void) {
    uv_timeval64_t now;
    uv_gettimeofday(&now);
    return now.tv_sec * FW_SECOND + now.tv_usec * FW_US;
}

void fw_sleep_ns(int64_t ns) {
    Sleep((DWORD)((ns + FW_MS - 1) / FW_MS));
}

#else

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * FW_SECOND + now.tv_nsec;
}

int64_t fw_host_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

int64_t fw_unix_ns(void) {
    return read_clock(CLOCK_REALTIME);
}

void fw_sleep_ns(int64_t ns) {
    nanosleep(&(struct timespec){ns / FW_SECOND, ns % FW_SECOND}, NULL);
}

#endif

void fw_random_bytes(void *out, size_t size) {
    int status = uv_random(NULL, NULL, out, size, 0, NULL);
    if (status < 0) {
        fprintf(stderr, "framewake: the system gives no random bytes: %s\n", uv_strerror(status));
        abort();
    }
}

uint64_t fw_random_id(void) {
    uint64_t id = 0;
    while (!id)
        fw_random_bytes(&id, sizeof id);
    return id;
}
