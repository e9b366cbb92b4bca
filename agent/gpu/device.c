/* Making and destroying devices, with their queues. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "framewake.h"
#include "framewake_gpu.h"
#include "layer.h"
#include "timing/timing.h"

bool fw_vk_has_extension(const fw_vk_device *device, const char *name) {
    for (uint32_t i = 0; i < device->extension_count; i++)
        if (strcmp(device->extensions[i].extensionName, name) == 0)
            return true;
    return false;
}

static VkLayerDeviceCreateInfo *find_loader_info(const VkDeviceCreateInfo *info,
                                                 VkLayerFunction function) {
    const VkLayerDeviceCreateInfo *at = (const void *)info;
    do
        at = fw_vk_find_in_chain(at->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    while (at && at->function != function);
    return (VkLayerDeviceCreateInfo *)at;
}

static fw_vk_features enabled_features(const VkDeviceCreateInfo *info) {
    fw_vk_features features = {0};
    if (info->pEnabledFeatures)
        features.core = *info->pEnabledFeatures;
#define TAKE(ours, tag, type, theirs)                                                              \
    if (at->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##tag)                                      \
    features.ours = ((const VkPhysicalDevice##type *)at)->theirs
    for (const VkBaseInStructure *at = info->pNext; at; at = at->pNext) {
        TAKE(core, FEATURES_2, Features2, features);
        TAKE(multiview, VULKAN_1_1_FEATURES, Vulkan11Features, multiview);
        TAKE(multiview, MULTIVIEW_FEATURES, MultiviewFeatures, multiview);
        TAKE(host_query_reset, VULKAN_1_2_FEATURES, Vulkan12Features, hostQueryReset);
        TAKE(host_query_reset, HOST_QUERY_RESET_FEATURES, HostQueryResetFeatures, hostQueryReset);
        TAKE(timeline_semaphore, VULKAN_1_2_FEATURES, Vulkan12Features, timelineSemaphore);
        TAKE(timeline_semaphore, TIMELINE_SEMAPHORE_FEATURES, TimelineSemaphoreFeatures,
             timelineSemaphore);
        TAKE(synchronization2, VULKAN_1_3_FEATURES, Vulkan13Features, synchronization2);
        TAKE(synchronization2, SYNCHRONIZATION_2_FEATURES, Synchronization2Features,
             synchronization2);
    }
#undef TAKE
    return features;
}

static void free_device(fw_vk_device *device) {
    fw_vk_names_free(device->names);
    free(device->extensions);
    free(device->families);
    free(device->queues);
    free(device);
}

/* All that can be known, and can fail, before the driver makes its device. */
static fw_vk_device *new_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info) {
    fw_vk_device *device = calloc(1, sizeof *device);
    if (!device)
        return NULL;
    fw_vk_instance *instance = fw_vk_instance_of(physical);
    device->instance = instance;
    device->physical = physical;
    device->features = enabled_features(info);
    instance->next.GetPhysicalDeviceProperties(physical, &device->properties);
    uint32_t supported = device->properties.apiVersion;
    device->api_version = supported < instance->api_version ? supported : instance->api_version;
    const VkDeviceGroupDeviceCreateInfo *group =
        fw_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    device->group_size = group && group->physicalDeviceCount ? group->physicalDeviceCount : 1;

    size_t queue_count = 0;
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        queue_count += info->pQueueCreateInfos[i].queueCount;
    instance->next.GetPhysicalDeviceQueueFamilyProperties(physical, &device->family_count, NULL);
    device->families = calloc(device->family_count + 1, sizeof *device->families);
    device->extensions = calloc(info->enabledExtensionCount + 1, sizeof *device->extensions);
    device->queues = calloc(queue_count + 1, sizeof *device->queues);
    device->names = fw_vk_names_new();
    if (!device->families || !device->extensions || !device->queues || !device->names) {
        free_device(device);
        return NULL;
    }
    instance->next.GetPhysicalDeviceQueueFamilyProperties(physical, &device->family_count,
                                                          device->families);
    device->extension_count = info->enabledExtensionCount;
    for (uint32_t i = 0; i < device->extension_count; i++)
        snprintf(device->extensions[i].extensionName, VK_MAX_EXTENSION_NAME_SIZE, "%s",
                 info->ppEnabledExtensionNames[i]);
    return device;
}

static VkResult create_calibrated(fw_vk_device *device, PFN_vkCreateDevice create,
                                  VkDeviceCreateInfo info, const VkAllocationCallbacks *allocator,
                                  VkDevice *handle) {
    const char *extension = fw_vk_calibration_extension(device);
    const char **list = NULL;
    device->has_calibration = extension && fw_vk_has_extension(device, extension);
    if (extension && !device->has_calibration)
        list = fw_vk_list_with(info.ppEnabledExtensionNames, info.enabledExtensionCount, extension);
    if (list) {
        info.ppEnabledExtensionNames = list;
        info.enabledExtensionCount++;
        device->has_calibration = true;
    }
    VkResult result = create(device->physical, &info, allocator, handle);
    free((void *)list);
    return result;
}

static PFN_vkVoidFunction next_function(const fw_vk_device *device, const char *name,
                                        const char *alias) {
    PFN_vkVoidFunction function = device->next_address(device->handle, name);
    PFN_vkVoidFunction aliased = alias ? device->next_address(device->handle, alias) : NULL;
    /* The alias exists only if its extension is on; the core name may exist and not be allowed. */
    return aliased ? aliased : function;
}

static void load_functions(fw_vk_device *device) {
#define LOAD(name) device->next.name = (PFN_vk##name)next_function(device, "vk" #name, NULL);
#define LOAD_ALIAS(name, suffix)                                                                   \
    device->next.name = (PFN_vk##name)next_function(device, "vk" #name, "vk" #name #suffix);
    FW_VK_DEVICE_FUNCTIONS(LOAD, LOAD_ALIAS)
#undef LOAD
#undef LOAD_ALIAS
}

static const char *family_kind(VkQueueFlags flags) {
    if (flags & VK_QUEUE_GRAPHICS_BIT)
        return "Graphics";
    if (flags & VK_QUEUE_COMPUTE_BIT)
        return "Compute";
    return flags & VK_QUEUE_TRANSFER_BIT ? "Transfer" : "Other";
}

static void add_queue(fw_vk_device *device, const VkDeviceQueueCreateInfo *info, uint32_t index) {
    fw_vk_queue *queue = &device->queues[device->queue_count++];
    *queue = (fw_vk_queue){
        .device = device, .family = info->queueFamilyIndex, .index = index, .flags = info->flags};
    VkDeviceQueueInfo2 which = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, NULL, queue->flags,
                                queue->family, index};
    if (queue->flags)
        device->next.GetDeviceQueue2(device->handle, &which, &queue->handle);
    else
        device->next.GetDeviceQueue(device->handle, queue->family, index, &queue->handle);
    device->set_loader_data(device->handle, queue->handle);

    const VkQueueFamilyProperties *family = &device->families[queue->family];
    char name[FW_VK_NAME_BYTES];
    snprintf(name, sizeof name, "%s queue %u.%u", family_kind(family->queueFlags), queue->family,
             index);
    queue->track =
        fw_gpu_queue(name, device->properties.limits.timestampPeriod, family->timestampValidBits);
}

VKAPI_ATTR VkResult VKAPI_CALL fw_vk_create_device(VkPhysicalDevice physical,
                                                   const VkDeviceCreateInfo *info,
                                                   const VkAllocationCallbacks *allocator,
                                                   VkDevice *handle) {
    VkLayerDeviceCreateInfo *link = find_loader_info(info, VK_LAYER_LINK_INFO);
    const VkLayerDeviceCreateInfo *callback = find_loader_info(info, VK_LOADER_DATA_CALLBACK);
    if (!link || !callback)
        return VK_ERROR_INITIALIZATION_FAILED;
    fw_vk_device *device = new_device(physical, info);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    device->set_loader_data = callback->u.pfnSetDeviceLoaderData;
    device->next_address = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(
        device->instance->handle, "vkCreateDevice");
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkResult result = create_calibrated(device, create, *info, allocator, handle);
    if (result != VK_SUCCESS) {
        free_device(device);
        return result;
    }
    device->handle = *handle;
    load_functions(device);
    if (!fw_vk_register(*handle, device)) {
        device->next.DestroyDevice(*handle, allocator);
        free_device(device);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++)
        for (uint32_t index = 0; index < info->pQueueCreateInfos[i].queueCount; index++)
            add_queue(device, &info->pQueueCreateInfos[i], index);
    fw_timing_device_created(device);
    FW_META("vulkan.device", device->properties.deviceName);
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice handle,
                                                 const VkAllocationCallbacks *allocator) {
    if (!handle)
        return;
    fw_vk_device *device = fw_vk_device_of(handle);
    fw_timing_device_destroying(device);
    fw_vk_unregister(device);
    device->next.DestroyDevice(handle, allocator);
    free_device(device);
}

const fw_vk_hook fw_vk_device_hooks[] = {
    FW_VK_HOOK(DestroyDevice, destroy_device),
    {0},
};
