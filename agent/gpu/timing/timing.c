#include "timing.h"

#include "queue.h"

/* Why a queue family cannot be timed, or NULL. */
static const char *obstacle(const fw_vk_device *device, uint32_t family) {
    const VkQueueFamilyProperties *properties = &device->families[family];
    if (properties->timestampValidBits == 0)
        return "it has no timestamps";
    if (device->group_size > 1)
        return "its device is a group of several GPUs";
    if (properties->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT))
        return NULL;
    return device->features.host_query_reset
               ? NULL
               : "it cannot reset queries, and the game has not enabled hostQueryReset";
}

fw_timing_method fw_timing_method_of(const fw_vk_device *device, uint32_t family) {
    if (obstacle(device, family))
        return FW_NOT_TIMED;
    return device->families[family].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)
               ? FW_TIMED_FULLY
               : FW_TIMED_BY_HOST;
}

void fw_timing_device_created(fw_vk_device *device) {
    fw_timing *timing = fw_alloc(sizeof *timing);
    device->timing = timing;
    fw_queries_init(&timing->queries, device);
    fw_buffers_init(&timing->buffers);
    device->instance->next.GetPhysicalDeviceMemoryProperties(device->physical, &timing->memory);
    for (fw_vk_queue *queue = device->queues; queue < device->queues + device->queue_count;
         queue++) {
        const char *reason = obstacle(device, queue->family);
        if (!reason) {
            queue->timing = fw_timed_queue_new(queue);
            continue;
        }
        char *note = fw_format("Work on Vulkan queue %u.%u is not timed: %s", queue->family,
                               queue->index, reason);
        fw_gpu_note(note);
        free(note);
    }
}

void fw_timing_collect(fw_vk_device *device, VkResult result) {
    if (result == VK_ERROR_DEVICE_LOST && !atomic_exchange(&fw_timing_of(device)->is_lost, true))
        fw_gpu_note("The Vulkan device was lost");
    for (uint32_t i = 0; i < device->queue_count; i++) {
        fw_timed_queue *queue = device->queues[i].timing;
        /* Whoever holds the lock is submitting, which may block, and collects too. */
        if (queue && pthread_mutex_trylock(&queue->lock) == 0) {
            fw_timed_queue_collect(queue);
            pthread_mutex_unlock(&queue->lock);
        }
    }
}

void fw_timing_device_destroying(fw_vk_device *device) {
    for (uint32_t i = 0; i < device->queue_count; i++)
        if (device->queues[i].timing)
            fw_timed_queue_free(device->queues[i].timing);
    fw_timing *timing = fw_timing_of(device);
    fw_buffers_free(&timing->buffers);
    fw_queries_free(&timing->queries);
    free(timing);
}
