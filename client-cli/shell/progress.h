/* A status line for work that turns out to be long. */
#pragma once
#include <stdint.h>

typedef struct {
    const char *doing;
    int64_t next_ns;
} fw_progress;

fw_progress fw_progress_start(const char *doing);
/* `total` is 0 if it is not known. */
void fw_progress_show(fw_progress *progress, uint64_t done, uint64_t total);
