/* What a stream may hold. docs/limits.md says what happens past each. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum {
    FW_MAX_DEPTH = 1024,
    FW_MAX_DESCRIPTIONS = 1 << 18,
    FW_MAX_ID = 1 << 24, /* Of processes, threads, tracks and symbols, each. */
    FW_MAX_TEXT_BYTES = 4096,
    FW_MAX_EVENT_TAGS = 64,
    FW_MAX_STACK_FRAMES = 512,
    FW_MAX_ATTACHMENT_BYTES = 16 << 20,
    FW_MAX_FRAME_SETS = 1024,
    FW_MAX_SAMPLE_HZ = 20000,
};

/* A longer wait is several samples, so a reader need look no further back for one. */
#define FW_MAX_WAIT_SAMPLE_NS INT64_C(1000000000)

/* Times stay within this of zero (146 years), so the difference of two never overflows. */
#define FW_MAX_TIME_NS (INT64_MAX / 2)

static inline bool fw_time_is_valid(int64_t ns) {
    return ns >= -FW_MAX_TIME_NS && ns <= FW_MAX_TIME_NS;
}

static inline int64_t fw_time_clamp(int64_t ns) {
    return ns < -FW_MAX_TIME_NS ? -FW_MAX_TIME_NS : ns > FW_MAX_TIME_NS ? FW_MAX_TIME_NS : ns;
}

/* A valid time, whatever the two are. */
static inline int64_t fw_time_add(int64_t a, int64_t b) {
    return fw_time_clamp(fw_time_clamp(a) + fw_time_clamp(b));
}
