/* Submits, with our helpers put among the game's command buffers, and the queue's own labels. */
#include "queue.h"
#include "tags.h"
#include "timing.h"

#include <string.h>

static const char is_protected[] = "protected submits cannot be timed";

/* NULL if the submit can go as it is. */
static fw_timed_queue *lock_if_needed(const fw_vk_queue *owner, fw_gpu_call submit) {
    fw_timed_queue *queue = owner->timing;
    if (!queue || (!submit.recording && !fw_scripts_exist()))
        return NULL;
    pthread_mutex_lock(&queue->lock);
    fw_timed_queue_collect(queue);
    if (submit.recording)
        fw_gpu_clock_refresh(&queue->clock, submit.recording, submit.time_ns);
    return queue;
}

static VkResult unlock(fw_timed_queue *queue, VkResult result) {
    fw_timed_queue_depart(queue, result);
    pthread_mutex_unlock(&queue->lock);
    if (result == VK_ERROR_DEVICE_LOST)
        fw_timing_collect(queue->device, result);
    return result;
}

typedef struct {
    uint32_t batches, buffers, waits, signals;
} submit_counts;

static fw_gpu_call tag_submit(const fw_vk_queue *queue, submit_counts counts, VkFence fence) {
    FW_VK_TAG_NAME("queue", queue->device, QUEUE, queue->handle);
    FW_TAG_INT("batches", counts.batches);
    FW_TAG_INT("command_buffers", counts.buffers);
    if (counts.waits)
        FW_TAG_INT("wait_semaphores", counts.waits);
    if (counts.signals)
        FW_TAG_INT("signal_semaphores", counts.signals);
    if (fence)
        FW_VK_TAG_NAME("fence", queue->device, FENCE, fence);
    return fw_gpu_mark();
}

/* Each batch may gain a helper for each command buffer, and one more. */
static size_t most_buffers(submit_counts counts) {
    return 2 * (size_t)counts.buffers + counts.batches;
}

static void add_batch(fw_timed_queue *queue, fw_gpu_call submit, VkSubmitInfo batch) {
    const VkProtectedSubmitInfo *protection =
        fw_vk_find_in_chain(batch.pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
    /* It has a mask for each command buffer, so none can be added: resets go in a batch before. */
    bool has_masks = fw_vk_find_in_chain(batch.pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO);
    const char *obstacle = has_masks ? "submits with device masks are not timed" : NULL;
    if (protection && protection->protectedSubmit)
        obstacle = is_protected;
    const fw_flight *flight =
        fw_timed_queue_board(queue, submit, batch.pCommandBuffers, sizeof(VkCommandBuffer),
                             batch.commandBufferCount, obstacle);
    if (flight && has_masks) {
        FW_PUSH(queue->batches, (VkSubmitInfo){.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                               .commandBufferCount = flight->stamp_count,
                                               .pCommandBuffers = flight->helpers.items});
    } else if (flight) {
        batch.pCommandBuffers = queue->handles.items + queue->handles.count;
        batch.commandBufferCount += flight->stamp_count;
        const VkCommandBuffer *helper = flight->helpers.items;
        for (size_t i = 0; i < flight->entries.count; i++) {
            if (flight->entries.items[i].has_stamp_before)
                FW_PUSH(queue->handles, *helper++);
            FW_PUSH(queue->handles, flight->entries.items[i].handle);
        }
        FW_PUSH(queue->handles, *helper);
    }
    FW_PUSH(queue->batches, batch);
}

static VKAPI_ATTR VkResult VKAPI_CALL queue_submit(VkQueue handle, uint32_t count,
                                                   const VkSubmitInfo *batches, VkFence fence) {
    const fw_vk_queue *owner = fw_vk_queue_of(handle);
    PFN_vkQueueSubmit next = owner->device->next.QueueSubmit;
    FW_ZONE_CATEGORY("vkQueueSubmit", "Vulkan");
    submit_counts counts = {.batches = count};
    for (uint32_t i = 0; i < count; i++) {
        counts.buffers += batches[i].commandBufferCount;
        counts.waits += batches[i].waitSemaphoreCount;
        counts.signals += batches[i].signalSemaphoreCount;
    }
    fw_gpu_call submit = tag_submit(owner, counts, fence);
    fw_timed_queue *queue = lock_if_needed(owner, submit);
    if (!queue)
        return fw_vk_tag_result(next(handle, count, batches, fence));
    queue->batches.count = queue->handles.count = 0;
    FW_RESERVE(queue->handles, most_buffers(counts)); /* The batches point into it. */
    for (uint32_t i = 0; i < count; i++)
        add_batch(queue, submit, batches[i]);
    VkResult result = next(handle, (uint32_t)queue->batches.count, queue->batches.items, fence);
    return fw_vk_tag_result(unlock(queue, result));
}

static void add_helper2(fw_timed_queue *queue, VkCommandBuffer helper) {
    FW_PUSH(queue->infos, (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                                      NULL, helper});
}

static void add_batch2(fw_timed_queue *queue, fw_gpu_call submit, VkSubmitInfo2 batch) {
    const VkCommandBufferSubmitInfo *infos = batch.pCommandBufferInfos;
    const fw_flight *flight = fw_timed_queue_board(
        queue, submit, infos ? &infos->commandBuffer : NULL, sizeof *infos,
        batch.commandBufferInfoCount, batch.flags & VK_SUBMIT_PROTECTED_BIT ? is_protected : NULL);
    if (flight && infos) {
        batch.pCommandBufferInfos = queue->infos.items + queue->infos.count;
        batch.commandBufferInfoCount += flight->stamp_count;
        const VkCommandBuffer *helper = flight->helpers.items;
        for (size_t i = 0; i < flight->entries.count; i++) {
            if (flight->entries.items[i].has_stamp_before)
                add_helper2(queue, *helper++);
            FW_PUSH(queue->infos, infos[i]);
        }
        add_helper2(queue, *helper);
    }
    FW_PUSH(queue->batches2, batch);
}

static VKAPI_ATTR VkResult VKAPI_CALL queue_submit2(VkQueue handle, uint32_t count,
                                                    const VkSubmitInfo2 *batches, VkFence fence) {
    const fw_vk_queue *owner = fw_vk_queue_of(handle);
    PFN_vkQueueSubmit2 next = owner->device->next.QueueSubmit2;
    FW_ZONE_CATEGORY("vkQueueSubmit2", "Vulkan");
    submit_counts counts = {.batches = count};
    for (uint32_t i = 0; i < count; i++) {
        counts.buffers += batches[i].commandBufferInfoCount;
        counts.waits += batches[i].waitSemaphoreInfoCount;
        counts.signals += batches[i].signalSemaphoreInfoCount;
    }
    fw_gpu_call submit = tag_submit(owner, counts, fence);
    fw_timed_queue *queue = lock_if_needed(owner, submit);
    if (!queue)
        return fw_vk_tag_result(next(handle, count, batches, fence));
    queue->batches2.count = queue->infos.count = 0;
    FW_RESERVE(queue->infos, most_buffers(counts)); /* The batches point into it. */
    for (uint32_t i = 0; i < count; i++)
        add_batch2(queue, submit, batches[i]);
    return fw_vk_tag_result(unlock(queue, next(handle, count, queue->batches2.items, fence)));
}

/* Only submits read the labels, and the game keeps those apart from these calls. */
static VKAPI_ATTR void VKAPI_CALL begin_label(VkQueue handle, const VkDebugUtilsLabelEXT *label) {
    const fw_vk_queue *owner = fw_vk_queue_of(handle);
    fw_timed_queue *queue = owner->timing;
    if (queue && queue->label_count < FW_MAX_SPAN_DEPTH / 4) {
        fw_names_add(&queue->labels, label->pLabelName);
        queue->label_count++;
    } else if (queue) {
        queue->labels_too_deep++;
    }
    owner->device->next.QueueBeginDebugUtilsLabelEXT(handle, label);
}

static VKAPI_ATTR void VKAPI_CALL end_label(VkQueue handle) {
    const fw_vk_queue *owner = fw_vk_queue_of(handle);
    fw_timed_queue *queue = owner->timing;
    if (queue && queue->labels_too_deep > 0) {
        queue->labels_too_deep--;
    } else if (queue && queue->label_count > 0) {
        const char *before = memrchr(queue->labels.items, '\0', queue->labels.count - 1);
        queue->labels.count = before ? (size_t)(before + 1 - queue->labels.items) : 0;
        queue->label_count--;
    }
    owner->device->next.QueueEndDebugUtilsLabelEXT(handle);
}

const fw_vk_hook fw_timing_submit_hooks[] = {
    FW_VK_HOOK(QueueSubmit, queue_submit),
    FW_VK_HOOK(QueueSubmit2, queue_submit2),
    FW_VK_HOOK(QueueSubmit2KHR, queue_submit2),
    FW_VK_HOOK(QueueBeginDebugUtilsLabelEXT, begin_label),
    FW_VK_HOOK(QueueEndDebugUtilsLabelEXT, end_label),
    {0},
};
