/* The next layer's functions that we call. X(Name) is vkName; ALIAS(Name, Suffix) is vkName or,
 * failing that, vkNameSuffix. One that the next layer lacks is NULL. */
#pragma once

#define FW_VK_INSTANCE_FUNCTIONS(X)                                                                \
    X(DestroyInstance)                                                                             \
    X(EnumerateDeviceExtensionProperties)                                                          \
    X(GetPhysicalDeviceCalibrateableTimeDomainsEXT)                                                \
    X(GetPhysicalDeviceMemoryProperties)                                                           \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceQueueFamilyProperties)

#define FW_VK_DEVICE_FUNCTIONS(X, ALIAS)                                                           \
    X(AcquireNextImage2KHR)                                                                        \
    X(AcquireNextImageKHR)                                                                         \
    X(CreateComputePipelines)                                                                      \
    X(CreateGraphicsPipelines)                                                                     \
    X(CreateRayTracingPipelinesKHR)                                                                \
    X(CreateShaderModule)                                                                          \
    X(DestroyDevice)                                                                               \
    X(DestroyFence)                                                                                \
    X(DestroyFramebuffer)                                                                          \
    X(DestroyPipeline)                                                                             \
    X(DestroySemaphore)                                                                            \
    X(DestroyShaderModule)                                                                         \
    X(DestroySwapchainKHR)                                                                         \
    X(DeviceWaitIdle)                                                                              \
    X(GetCalibratedTimestampsEXT)                                                                  \
    X(GetDeviceQueue)                                                                              \
    X(GetDeviceQueue2)                                                                             \
    X(QueuePresentKHR)                                                                             \
    X(QueueWaitIdle)                                                                               \
    X(SetDebugUtilsObjectNameEXT)                                                                  \
    X(WaitForFences)                                                                               \
    X(WaitForPresentKHR)                                                                           \
    ALIAS(WaitSemaphores, KHR)
