/* VK_LAYER_TEST_hardware: makes lavapipe look like other hardware, as the environment says.
 *
 *   GPU_PERIOD=NS       a tick's length. The counter then wraps a quarter of a second after the
 *                       instance is made, and runs a little fast. For one device at a time.
 *   GPU_BITS=N          the counter's valid bits; 0 is a queue without timestamps
 *   GPU_UNCALIBRATED=1  there is no VK_EXT_calibrated_timestamps
 *   GPU_TRANSFER=1      the queue can only copy
 *   GPU_LOST_AFTER=N    the device is lost after so many calls of vkQueueWaitIdle
 *   GPU_DROPS_RESETS=1  resets of queries go no further, for validation below to complain of
 *
 * Labels always stop here: Mesa 22 crashes on one that ends in another command buffer.
 * It serves one instance, whose devices all have the same functions. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vk_layer.h>

#include "ticks.comp.h"

static const double DRIFT = 100e-6;
enum { WRAP_AFTER_NS = 250000000 };

static PFN_vkGetInstanceProcAddr next_of_instance;
static PFN_vkGetDeviceProcAddr next_of_device;
static VkInstance instance;
static double period;
static unsigned bits;
static atomic_int waits_left;
static struct counter {
    VkDeviceAddress results;
    int64_t zero_ns;
    uint64_t mask;
    double ticks_per_ns;
} counter;
/* Runs ticks.comp. Lavapipe does not mind that the features which it uses are off. */
static struct {
    VkDevice device;
    VkPipelineLayout layout;
    VkPipeline pipeline;
} converter;

#define BELOW(name) ((PFN_vk##name)next_of_device(converter.device, "vk" #name))

#define INSTANCE_HOOKS(X)                                                                          \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceQueueFamilyProperties)                                                      \
    X(EnumerateDeviceExtensionProperties)
#define DEVICE_HOOKS(X)                                                                            \
    X(GetCalibratedTimestampsEXT)                                                                  \
    X(CmdCopyQueryPoolResults)                                                                     \
    X(DestroyDevice)                                                                               \
    X(CmdResetQueryPool)                                                                           \
    X(QueueSubmit)                                                                                 \
    X(QueueWaitIdle)                                                                               \
    X(GetFenceStatus)                                                                              \
    X(CmdBeginDebugUtilsLabelEXT)                                                                  \
    X(CmdEndDebugUtilsLabelEXT)
#define MEMBER(name) PFN_vk##name name;
static struct {
    INSTANCE_HOOKS(MEMBER)
    DEVICE_HOOKS(MEMBER)
} next;

static double setting(const char *name, double usual) {
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : usual;
}

static uint64_t ticks_at(uint64_t ns) {
    if (period == 1)
        return ns;
    return (int64_t)((double)((int64_t)ns - counter.zero_ns) * counter.ticks_per_ns) & counter.mask;
}

static void GetPhysicalDeviceProperties(VkPhysicalDevice physical,
                                        VkPhysicalDeviceProperties *out) {
    next.GetPhysicalDeviceProperties(physical, out);
    out->limits.timestampPeriod = (float)period;
    out->limits.timestampComputeAndGraphics = bits != 0;
}

static void GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
                                                   VkQueueFamilyProperties *out) {
    next.GetPhysicalDeviceQueueFamilyProperties(physical, count, out);
    for (uint32_t i = 0; out && i < *count; i++) {
        out[i].timestampValidBits = bits;
        if (getenv("GPU_TRANSFER"))
            out[i].queueFlags = VK_QUEUE_TRANSFER_BIT;
    }
}

static VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char *layer,
                                                   uint32_t *count, VkExtensionProperties *out) {
    VkResult result = next.EnumerateDeviceExtensionProperties(physical, layer, count, out);
    for (uint32_t i = 0; out && getenv("GPU_UNCALIBRATED") && i < *count; i++)
        if (strstr(out[i].extensionName, "calibrated_timestamps"))
            out[i--] = out[--*count];
    return result;
}

static VkResult GetCalibratedTimestampsEXT(VkDevice device, uint32_t count,
                                           const VkCalibratedTimestampInfoEXT *domains,
                                           uint64_t *out, uint64_t *deviation) {
    if (getenv("GPU_UNCALIBRATED"))
        abort();
    VkResult result = next.GetCalibratedTimestampsEXT(device, count, domains, out, deviation);
    for (uint32_t i = 0; i < count; i++)
        if (domains[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT)
            out[i] = ticks_at(out[i]);
    return result;
}

static void make_converter(VkDevice device) {
    converter.device = device;
    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof counter};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &range};
    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = sizeof ticks_comp, .pCode = ticks_comp};
    VkComputePipelineCreateInfo info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = "main"}};
    if (BELOW(CreatePipelineLayout)(device, &layout, NULL, &converter.layout) ||
        BELOW(CreateShaderModule)(device, &code, NULL, &info.stage.module))
        abort();
    info.layout = converter.layout;
    if (BELOW(CreateComputePipelines)(device, VK_NULL_HANDLE, 1, &info, NULL, &converter.pipeline))
        abort();
    BELOW(DestroyShaderModule)(device, info.stage.module, NULL);
}

static void DestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator) {
    if (device == converter.device) {
        BELOW(DestroyPipeline)(device, converter.pipeline, NULL);
        BELOW(DestroyPipelineLayout)(device, converter.layout, NULL);
    }
    next.DestroyDevice(device, allocator);
}

static void CmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                                    uint32_t count, VkBuffer buffer, VkDeviceSize offset,
                                    VkDeviceSize stride, VkQueryResultFlags flags) {
    next.CmdCopyQueryPoolResults(commands, pool, first, count, buffer, offset, stride, flags);
    if (!converter.device)
        return;
    if (stride != sizeof(uint64_t))
        abort();
    VkBufferDeviceAddressInfo where = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, NULL, buffer};
    struct counter constants = counter;
    constants.results = BELOW(GetBufferDeviceAddress)(converter.device, &where) + offset;
    BELOW(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, converter.pipeline);
    BELOW(CmdPushConstants)
    (commands, converter.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof constants, &constants);
    BELOW(CmdDispatch)(commands, count, 1, 1);
}

static void CmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                              uint32_t count) {
    static int drops = -1;
    if (drops < 0)
        drops = getenv("GPU_DROPS_RESETS") != NULL;
    if (!drops)
        next.CmdResetQueryPool(commands, pool, first, count);
}

/* The last submit before the loss is accepted, and never runs. */
static VkResult QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                            VkFence fence) {
    if (!waits_left)
        return VK_ERROR_DEVICE_LOST;
    return waits_left == 1 ? VK_SUCCESS : next.QueueSubmit(queue, count, infos, fence);
}

static VkResult QueueWaitIdle(VkQueue queue) {
    if (waits_left > 0)
        waits_left--;
    return waits_left ? next.QueueWaitIdle(queue) : VK_ERROR_DEVICE_LOST;
}

static VkResult GetFenceStatus(VkDevice device, VkFence fence) {
    return waits_left ? next.GetFenceStatus(device, fence) : VK_ERROR_DEVICE_LOST;
}

static void CmdBeginDebugUtilsLabelEXT(VkCommandBuffer commands,
                                       const VkDebugUtilsLabelEXT *label) {
    (void)commands, (void)label;
}

static void CmdEndDebugUtilsLabelEXT(VkCommandBuffer commands) {
    (void)commands;
}

/* The loader's two structures that link layers begin alike. */
static void *find_link(const void *info, VkStructureType type) {
    const VkLayerInstanceCreateInfo *at = info;
    while (at->sType != type || at->function != VK_LAYER_LINK_INFO)
        at = at->pNext;
    return (void *)at;
}

static VkResult CreateInstance(const VkInstanceCreateInfo *info,
                               const VkAllocationCallbacks *allocator, VkInstance *out) {
    VkLayerInstanceCreateInfo *link =
        find_link(info, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next_of_instance = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result =
        ((PFN_vkCreateInstance)next_of_instance(NULL, "vkCreateInstance"))(info, allocator, out);
    if (result != VK_SUCCESS)
        return result;
    instance = *out;
#define LOAD(name) next.name = (PFN_vk##name)next_of_instance(instance, "vk" #name);
    INSTANCE_HOOKS(LOAD)
#undef LOAD
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    period = setting("GPU_PERIOD", 1);
    bits = (unsigned)setting("GPU_BITS", 64);
    counter = (struct counter){.zero_ns = now.tv_sec * 1000000000 + now.tv_nsec + WRAP_AFTER_NS,
                               .mask = bits ? UINT64_MAX >> (64 - bits) : 0,
                               .ticks_per_ns = (1 + DRIFT) / period};
    waits_left = (int)setting("GPU_LOST_AFTER", -2) + 1;
    return result;
}

static VkResult CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkDevice *out) {
    VkLayerDeviceCreateInfo *link = find_link(info, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    next_of_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)next_of_instance(instance, "vkCreateDevice");
    VkResult result = create(physical, info, allocator, out);
    if (result != VK_SUCCESS)
        return result;
#define LOAD(name) next.name = (PFN_vk##name)next_of_device(*out, "vk" #name);
    DEVICE_HOOKS(LOAD)
#undef LOAD
    if (period != 1)
        make_converter(*out);
    return result;
}

#define OFFER(hook)                                                                                \
    if (strcmp(name, "vk" #hook) == 0)                                                             \
        return (PFN_vkVoidFunction)(1 ? (hook) : (PFN_vk##hook)0);

static PFN_vkVoidFunction GetDeviceProcAddr(VkDevice device, const char *name) {
    OFFER(GetDeviceProcAddr)
    PFN_vkVoidFunction theirs = next_of_device(device, name);
    if (!theirs)
        return NULL;
    DEVICE_HOOKS(OFFER)
    return theirs;
}

static PFN_vkVoidFunction GetInstanceProcAddr(VkInstance handle, const char *name) {
    OFFER(GetInstanceProcAddr)
    OFFER(GetDeviceProcAddr)
    OFFER(CreateInstance)
    OFFER(CreateDevice)
    INSTANCE_HOOKS(OFFER)
    return next_of_instance ? next_of_instance(handle, name) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = GetInstanceProcAddr;
    pVersionStruct->pfnGetDeviceProcAddr = GetDeviceProcAddr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
