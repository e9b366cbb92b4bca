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
    X(AllocateCommandBuffers)                                                                      \
    X(AllocateMemory)                                                                              \
    X(BeginCommandBuffer)                                                                          \
    X(BindBufferMemory)                                                                            \
    X(CmdBeginDebugUtilsLabelEXT)                                                                  \
    X(CmdBeginRenderPass)                                                                          \
    ALIAS(CmdBeginRenderPass2, KHR)                                                                \
    ALIAS(CmdBeginRendering, KHR)                                                                  \
    X(CmdCopyQueryPoolResults)                                                                     \
    X(CmdDispatch)                                                                                 \
    ALIAS(CmdDispatchBase, KHR)                                                                    \
    X(CmdDispatchIndirect)                                                                         \
    X(CmdDraw)                                                                                     \
    X(CmdDrawIndexed)                                                                              \
    X(CmdDrawIndexedIndirect)                                                                      \
    ALIAS(CmdDrawIndexedIndirectCount, KHR)                                                        \
    X(CmdDrawIndirect)                                                                             \
    X(CmdDrawIndirectByteCountEXT)                                                                 \
    ALIAS(CmdDrawIndirectCount, KHR)                                                               \
    X(CmdDrawMeshTasksEXT)                                                                         \
    X(CmdDrawMeshTasksIndirectCountEXT)                                                            \
    X(CmdDrawMeshTasksIndirectEXT)                                                                 \
    X(CmdDrawMultiEXT)                                                                             \
    X(CmdDrawMultiIndexedEXT)                                                                      \
    X(CmdEndDebugUtilsLabelEXT)                                                                    \
    X(CmdEndRenderPass)                                                                            \
    ALIAS(CmdEndRenderPass2, KHR)                                                                  \
    ALIAS(CmdEndRendering, KHR)                                                                    \
    X(CmdExecuteCommands)                                                                          \
    X(CmdFillBuffer)                                                                               \
    X(CmdNextSubpass)                                                                              \
    ALIAS(CmdNextSubpass2, KHR)                                                                    \
    X(CmdPipelineBarrier)                                                                          \
    X(CmdResetQueryPool)                                                                           \
    X(CmdTraceRaysKHR)                                                                             \
    X(CmdWriteTimestamp)                                                                           \
    X(CreateBuffer)                                                                                \
    X(CreateCommandPool)                                                                           \
    X(CreateComputePipelines)                                                                      \
    X(CreateFence)                                                                                 \
    X(CreateGraphicsPipelines)                                                                     \
    X(CreateQueryPool)                                                                             \
    X(CreateRayTracingPipelinesKHR)                                                                \
    X(CreateRenderPass)                                                                            \
    ALIAS(CreateRenderPass2, KHR)                                                                  \
    X(CreateShaderModule)                                                                          \
    X(DestroyBuffer)                                                                               \
    X(DestroyCommandPool)                                                                          \
    X(DestroyDevice)                                                                               \
    X(DestroyFence)                                                                                \
    X(DestroyFramebuffer)                                                                          \
    X(DestroyPipeline)                                                                             \
    X(DestroyQueryPool)                                                                            \
    X(DestroyRenderPass)                                                                           \
    X(DestroySemaphore)                                                                            \
    X(DestroyShaderModule)                                                                         \
    X(DestroySwapchainKHR)                                                                         \
    X(DeviceWaitIdle)                                                                              \
    X(EndCommandBuffer)                                                                            \
    X(FreeCommandBuffers)                                                                          \
    X(FreeMemory)                                                                                  \
    X(GetBufferMemoryRequirements)                                                                 \
    X(GetCalibratedTimestampsEXT)                                                                  \
    X(GetDeviceQueue)                                                                              \
    X(GetDeviceQueue2)                                                                             \
    X(GetFenceStatus)                                                                              \
    X(GetQueryPoolResults)                                                                         \
    X(MapMemory)                                                                                   \
    X(QueueBeginDebugUtilsLabelEXT)                                                                \
    X(QueueEndDebugUtilsLabelEXT)                                                                  \
    X(QueuePresentKHR)                                                                             \
    X(QueueSubmit)                                                                                 \
    ALIAS(QueueSubmit2, KHR)                                                                       \
    X(QueueWaitIdle)                                                                               \
    X(ResetCommandBuffer)                                                                          \
    X(ResetCommandPool)                                                                            \
    X(ResetFences)                                                                                 \
    ALIAS(ResetQueryPool, EXT)                                                                     \
    X(SetDebugUtilsObjectNameEXT)                                                                  \
    X(WaitForFences)                                                                               \
    X(WaitForPresentKHR)                                                                           \
    ALIAS(WaitSemaphores, KHR)
