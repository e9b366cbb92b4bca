/* Keeps the SDK told how a queue's counter relates to the CPU's clock. */
#pragma once
#include "layer.h"

#include <framewake_gpu.h>

typedef struct {
    fw_vk_device *device;
    fw_gpu_queue_id track;
    double ns_per_tick;
    uint64_t mask;       /* The counter's valid bits. */
    uint32_t recording;  /* The one that has been given a pair. */
    int64_t reported_ns; /* When the last pair was given. */
    bool is_estimate;
    uint64_t ticks; /* With cpu_ns, the estimate. */
    int64_t cpu_ns;
} fw_gpu_clock;

/* Reads both clocks together, if it is time to and the driver can. */
void fw_gpu_clock_refresh(fw_gpu_clock *clock, uint32_t recording, int64_t now_ns);
/* Call before handing in a submit's spans, which ran from `begin` to `end` and are over. */
void fw_gpu_clock_observe(fw_gpu_clock *clock, fw_gpu_call submit, uint64_t begin, uint64_t end);
