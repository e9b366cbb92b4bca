/* Triggers that are waiting to share one save. Zeroed, it is empty. */
#pragma once
#include <stdbool.h>

#include "base/buffer.h"

enum { FW_BURST_LISTED = 5, FW_BURST_REASON_BYTES = 200 };

typedef struct {
    uint64_t count;
    int64_t first_ns, last_ns;
    bool is_settled;
    int64_t noticed_ns; /* When it was first settled. A long frame began well before. */
    struct {
        char reason[FW_BURST_REASON_BYTES];
        int64_t time_ns;
    } listed[FW_BURST_LISTED];
} fw_burst;

void fw_burst_add(fw_burst *burst, const char *reason, int64_t time_ns);
/* Moves the times that are later to `now_ns`. */
void fw_burst_settle(fw_burst *burst, int64_t now_ns);
/* Such as "a frame took 71.2 ms (at 30.0 s)", with times counted from `origin_ns`. */
void fw_burst_describe(const fw_burst *burst, int64_t origin_ns, fw_buffer *out);
