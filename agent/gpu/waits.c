/* Presents and the calls that wait. After each, GPU work may have finished and can be collected. */
#include "framewake_gpu.h"
#include "tags.h"
#include "timing/timing.h"

#define WAIT_ZONE(name) FW_ZONE_CATEGORY(name, "Vulkan wait")

static VkResult then_collect(fw_vk_device *device, VkResult result) {
    fw_timing_collect(device, result);
    return result;
}

/* Nearly every wait is without limit, and that is left unsaid. */
static void tag_timeout(uint64_t timeout_ns) {
    if (timeout_ns <= INT64_MAX)
        FW_TAG_INT("timeout_ns", timeout_ns);
}

static VKAPI_ATTR VkResult VKAPI_CALL present(VkQueue queue, const VkPresentInfoKHR *info) {
    fw_vk_device *device = fw_vk_device_of(queue);
    fw_gpu_present();
    VkResult result;
    {
        FW_ZONE_CATEGORY("vkQueuePresentKHR", "Vulkan");
        FW_VK_TAG_NAME("queue", device, QUEUE, queue);
        FW_TAG_INT("swapchains", info->swapchainCount);
        if (info->swapchainCount) {
            FW_VK_TAG_NAME("swapchain", device, SWAPCHAIN_KHR, info->pSwapchains[0]);
            FW_TAG_INT("image", info->pImageIndices[0]);
        }
        result = fw_vk_tag_result(device->next.QueuePresentKHR(queue, info));
    }
    return then_collect(device, result);
}

static VkResult tag_acquired(fw_vk_device *device, VkSwapchainKHR swapchain, uint64_t timeout_ns,
                             const uint32_t *image, VkResult result) {
    FW_VK_TAG_NAME("swapchain", device, SWAPCHAIN_KHR, swapchain);
    tag_timeout(timeout_ns);
    if (result == VK_SUCCESS || result == VK_SUBOPTIMAL_KHR)
        FW_TAG_INT("image", *image);
    return fw_vk_tag_result(result);
}

static VKAPI_ATTR VkResult VKAPI_CALL acquire(VkDevice handle, VkSwapchainKHR swapchain,
                                              uint64_t timeout_ns, VkSemaphore semaphore,
                                              VkFence fence, uint32_t *image) {
    fw_vk_device *device = fw_vk_device_of(handle);
    WAIT_ZONE("vkAcquireNextImageKHR");
    VkResult result =
        device->next.AcquireNextImageKHR(handle, swapchain, timeout_ns, semaphore, fence, image);
    return tag_acquired(device, swapchain, timeout_ns, image, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL acquire2(VkDevice handle,
                                               const VkAcquireNextImageInfoKHR *info,
                                               uint32_t *image) {
    fw_vk_device *device = fw_vk_device_of(handle);
    WAIT_ZONE("vkAcquireNextImage2KHR");
    VkResult result = device->next.AcquireNextImage2KHR(handle, info, image);
    return tag_acquired(device, info->swapchain, info->timeout, image, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_fences(VkDevice handle, uint32_t count,
                                                      const VkFence *fences, VkBool32 all,
                                                      uint64_t timeout_ns) {
    fw_vk_device *device = fw_vk_device_of(handle);
    VkResult result;
    {
        WAIT_ZONE("vkWaitForFences");
        FW_TAG_INT("fences", count);
        if (count)
            FW_VK_TAG_NAME("fence", device, FENCE, fences[0]);
        if (count > 1)
            FW_TAG_INT("wait_all", all);
        tag_timeout(timeout_ns);
        result =
            fw_vk_tag_result(device->next.WaitForFences(handle, count, fences, all, timeout_ns));
    }
    return then_collect(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_semaphores(VkDevice handle,
                                                          const VkSemaphoreWaitInfo *info,
                                                          uint64_t timeout_ns) {
    fw_vk_device *device = fw_vk_device_of(handle);
    VkResult result;
    {
        WAIT_ZONE("vkWaitSemaphores");
        FW_TAG_INT("semaphores", info->semaphoreCount);
        if (info->semaphoreCount) {
            FW_VK_TAG_NAME("semaphore", device, SEMAPHORE, info->pSemaphores[0]);
            FW_TAG_INT("value", info->pValues[0]);
        }
        if (info->semaphoreCount > 1)
            FW_TAG_INT("wait_all", !(info->flags & VK_SEMAPHORE_WAIT_ANY_BIT));
        tag_timeout(timeout_ns);
        result = fw_vk_tag_result(device->next.WaitSemaphores(handle, info, timeout_ns));
    }
    return then_collect(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_present(VkDevice handle, VkSwapchainKHR swapchain,
                                                       uint64_t id, uint64_t timeout_ns) {
    fw_vk_device *device = fw_vk_device_of(handle);
    WAIT_ZONE("vkWaitForPresentKHR");
    FW_VK_TAG_NAME("swapchain", device, SWAPCHAIN_KHR, swapchain);
    FW_TAG_INT("present_id", id);
    tag_timeout(timeout_ns);
    return fw_vk_tag_result(device->next.WaitForPresentKHR(handle, swapchain, id, timeout_ns));
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_queue(VkQueue queue) {
    fw_vk_device *device = fw_vk_device_of(queue);
    VkResult result;
    {
        WAIT_ZONE("vkQueueWaitIdle");
        FW_VK_TAG_NAME("queue", device, QUEUE, queue);
        result = fw_vk_tag_result(device->next.QueueWaitIdle(queue));
    }
    return then_collect(device, result);
}

static VKAPI_ATTR VkResult VKAPI_CALL wait_for_device(VkDevice handle) {
    fw_vk_device *device = fw_vk_device_of(handle);
    VkResult result;
    {
        WAIT_ZONE("vkDeviceWaitIdle");
        result = fw_vk_tag_result(device->next.DeviceWaitIdle(handle));
    }
    return then_collect(device, result);
}

const fw_vk_hook fw_vk_wait_hooks[] = {
    FW_VK_HOOK(QueuePresentKHR, present),
    FW_VK_HOOK(AcquireNextImageKHR, acquire),
    FW_VK_HOOK(AcquireNextImage2KHR, acquire2),
    FW_VK_HOOK(WaitForFences, wait_for_fences),
    FW_VK_HOOK(WaitSemaphores, wait_for_semaphores),
    FW_VK_HOOK(WaitSemaphoresKHR, wait_for_semaphores),
    FW_VK_HOOK(WaitForPresentKHR, wait_for_present),
    FW_VK_HOOK(QueueWaitIdle, wait_for_queue),
    FW_VK_HOOK(DeviceWaitIdle, wait_for_device),
    {0},
};
