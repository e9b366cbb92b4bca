/* VK_LAYER_TEST_hardware: makes lavapipe look like other hardware, as the environment says.
 *
 *   GPU_PERIOD=NS       a tick's length. The counter then wraps a quarter of a second after the
 *                       instance is made, and runs a little fast.
 *   GPU_BITS=N          the counter's valid bits; 0 is a queue without timestamps
 *   GPU_UNCALIBRATED=1  there is no VK_EXT_calibrated_timestamps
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

static const double DRIFT = 100e-6, WRAP_AFTER_NS = 250e6;

static PFN_vkGetInstanceProcAddr next_of_instance;
static PFN_vkGetDeviceProcAddr next_of_device;
static VkInstance instance;
static double period, born_ns;
static unsigned bits;
static atomic_int waits_left;

#define INSTANCE_HOOKS(X)                                                                          \
    X(GetPhysicalDeviceProperties)                                                                 \
    X(GetPhysicalDeviceQueueFamilyProperties)                                                      \
    X(EnumerateDeviceExtensionProperties)
#define DEVICE_HOOKS(X)                                                                            \
    X(GetCalibratedTimestampsEXT)                                                                  \
    X(GetQueryPoolResults)                                                                         \
    X(CmdResetQueryPool)                                                                           \
    X(QueueSubmit)                                                                                 \
    X(QueueWaitIdle)                                                                               \
    X(GetFenceStatus)                                                                              \
    X(CmdBeginDebugUtilsLabelEXT)                                                                  \
    X(CmdEndDebugUtilsLabelEXT)
#define MEMBER(name) PFN_vk##name name;
static struct { INSTANCE_HOOKS(MEMBER) DEVICE_HOOKS(MEMBER) } next;

static double setting(const char *name, double usual) {
    const char *text = getenv(name);
    return text ? strtod(text, NULL) : usual;
}

static uint64_t ticks_at(uint64_t ns) {
    if (period == 1)
        return ns;
    int64_t ticks = (int64_t)(((double)ns - born_ns - WRAP_AFTER_NS) * (1 + DRIFT) / period);
    return (uint64_t)ticks & UINT64_MAX >> (64 - bits);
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
    for (uint32_t i = 0; out && i < *count; i++)
        out[i].timestampValidBits = bits;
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

static VkResult GetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first,
                                    uint32_t count, size_t size, void *out, VkDeviceSize stride,
                                    VkQueryResultFlags flags) {
    if (!waits_left)
        return VK_ERROR_DEVICE_LOST;
    VkResult result =
        next.GetQueryPoolResults(device, pool, first, count, size, out, stride, flags);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t *value = (uint64_t *)out + i * stride / sizeof *value;
        *value = ticks_at(*value);
    }
    return result;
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
    born_ns = (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
    period = setting("GPU_PERIOD", 1);
    bits = (unsigned)setting("GPU_BITS", 64);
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
