#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>

void check(VkResult result, const char *call) {
    if (result == VK_SUCCESS)
        return;
    fprintf(stderr, "%s gave %d\n", call, result);
    _Exit(1);
}

static VkBool32 VKAPI_CALL print_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                         VkDebugUtilsMessageTypeFlagsEXT types,
                                         const VkDebugUtilsMessengerCallbackDataEXT *data,
                                         void *user) {
    (void)severity, (void)types, (void)user;
    fprintf(stderr, "validation: %s\n", data->pMessage);
    return VK_FALSE;
}

static VkPhysicalDevice find_software_device(VkInstance handle) {
    VkPhysicalDevice devices[16];
    uint32_t count = 16;
    CHECK(vkEnumeratePhysicalDevices(handle, &count, devices));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
            return devices[i];
    }
    check(VK_ERROR_INCOMPATIBLE_DRIVER, "looking for lavapipe");
    return NULL;
}

instance open_instance(const char *const *layers, uint32_t layer_count) {
    VkDebugUtilsMessengerCreateInfoEXT messages = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                       VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = print_message};
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_3};
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 &messages,
                                 0,
                                 &application,
                                 layer_count,
                                 layers,
                                 1,
                                 &extension};
    instance vulkan;
    CHECK(vkCreateInstance(&info, NULL, &vulkan.handle));
    PFN_vkVoidFunction create =
        vkGetInstanceProcAddr(vulkan.handle, "vkCreateDebugUtilsMessengerEXT");
    CHECK(((PFN_vkCreateDebugUtilsMessengerEXT)create)(vulkan.handle, &messages, NULL,
                                                       &vulkan.messenger));
    vulkan.physical = find_software_device(vulkan.handle);
    return vulkan;
}

void close_instance(const instance *vulkan) {
    PFN_vkVoidFunction destroy =
        vkGetInstanceProcAddr(vulkan->handle, "vkDestroyDebugUtilsMessengerEXT");
    ((PFN_vkDestroyDebugUtilsMessengerEXT)destroy)(vulkan->handle, vulkan->messenger, NULL);
    vkDestroyInstance(vulkan->handle, NULL);
}

#define FIND(vulkan, name) (PFN_##name) vkGetInstanceProcAddr((vulkan)->handle, #name)

gpu open_gpu(const instance *vulkan, const char *queue_name) {
    VkPhysicalDeviceVulkan13Features v13 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                            .synchronization2 = 1, .dynamicRendering = 1};
    VkPhysicalDeviceVulkan12Features v12 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                            &v13, .timelineSemaphore = 1, .hostQueryReset = 1};
    VkPhysicalDeviceVulkan11Features v11 = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                                            &v12, .multiview = 1};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &v11, 0, 1, &queue};
    gpu g = {.set_name = FIND(vulkan, vkSetDebugUtilsObjectNameEXT),
             .begin_label = FIND(vulkan, vkCmdBeginDebugUtilsLabelEXT),
             .end_label = FIND(vulkan, vkCmdEndDebugUtilsLabelEXT)};
    CHECK(vkCreateDevice(vulkan->physical, &info, NULL, &g.device));
    vkGetDeviceQueue(g.device, 0, 0, &g.queue);
    name_object(&g, VK_OBJECT_TYPE_QUEUE, g.queue, queue_name);
    g.pool = make_pool(&g);
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vkCreateFence(g.device, &fence, NULL, &g.fence));
    return g;
}

void close_gpu(const gpu *g) {
    if (g->image)
        destroy_drawable(g);
    vkDestroyFence(g->device, g->fence, NULL);
    vkDestroyCommandPool(g->device, g->pool, NULL);
    vkDestroyDevice(g->device, NULL);
}

void name_object(const gpu *g, VkObjectType type, const void *object, const char *name) {
    VkDebugUtilsObjectNameInfoEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, NULL,
                                          type, (uintptr_t)object, name};
    if (name)
        CHECK(g->set_name(g->device, &info));
}

VkCommandPool make_pool(const gpu *g) {
    VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT};
    VkCommandPool pool;
    CHECK(vkCreateCommandPool(g->device, &info, NULL, &pool));
    return pool;
}

VkCommandBuffer allocate(const gpu *g, VkCommandBufferLevel level, const char *name) {
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                        g->pool, level, 1};
    VkCommandBuffer commands;
    CHECK(vkAllocateCommandBuffers(g->device, &info, &commands));
    name_object(g, VK_OBJECT_TYPE_COMMAND_BUFFER, commands, name);
    return commands;
}

void restart(VkCommandBuffer commands, VkCommandBufferUsageFlags usage) {
    VkCommandBufferInheritanceInfo nothing = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL, usage,
                                     &nothing};
    CHECK(vkBeginCommandBuffer(commands, &info));
}

VkCommandBuffer begin(const gpu *g, const char *name, VkCommandBufferUsageFlags usage) {
    VkCommandBuffer commands = allocate(g, VK_COMMAND_BUFFER_LEVEL_PRIMARY, name);
    restart(commands, usage);
    return commands;
}

void label(const gpu *g, VkCommandBuffer commands, const char *name) {
    VkDebugUtilsLabelEXT info = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name};
    g->begin_label(commands, &info);
}

void empty_label(const gpu *g, VkCommandBuffer commands, const char *name) {
    label(g, commands, name);
    g->end_label(commands);
}

void submit(const gpu *g, const VkCommandBuffer *commands, uint32_t count, VkFence fence) {
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count,
                         .pCommandBuffers = commands};
    CHECK(vkQueueSubmit(g->queue, 1, &info, fence));
}

void wait_for_fence(const gpu *g) {
    CHECK(vkWaitForFences(g->device, 1, &g->fence, VK_TRUE, UINT64_MAX));
    CHECK(vkResetFences(g->device, 1, &g->fence));
}

void submit_and_wait(const gpu *g, VkCommandBuffer commands) {
    submit(g, &commands, 1, g->fence);
    wait_for_fence(g);
}
