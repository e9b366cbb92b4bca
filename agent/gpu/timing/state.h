/* What timing keeps for a device. */
#pragma once
#include "buffers.h"

typedef enum {
    FW_NOT_TIMED,
    FW_TIMED_BY_HOST, /* The queue cannot reset or copy queries: submits and command buffers only.
                       */
    FW_TIMED_FULLY,
} fw_timing_method;

typedef struct {
    fw_queries queries;
    fw_buffers buffers;
    VkPhysicalDeviceMemoryProperties memory;
    atomic_bool is_lost;
} fw_timing;

static inline fw_timing *fw_timing_of(const fw_vk_device *device) {
    return device->timing;
}

fw_timing_method fw_timing_method_of(const fw_vk_device *device, uint32_t family);
