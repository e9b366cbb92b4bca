/* Calls, time and allocation of each zone in a window. */
#pragma once
#include "explain/zone_steps.h"

typedef struct {
    uint32_t place;   /* In the ledger's zones, + 1. */
    int64_t began_ns; /* Of its latest call. */
} fw_zone_mark;

/* Scratch space, by path. Zeroed it is ready; free `items`. */
typedef FW_ARRAY(fw_zone_mark) fw_zone_marks;

void fw_count_zone_uses(fw_zone_steps *zones, fw_zone_marks *marks, const fw_thread_row *thread,
                        int64_t from_ns, int64_t to_ns, fw_ledger *ledger);
