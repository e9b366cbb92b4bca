/* What the loader sees: negotiation, function addresses and instances. */
#include <stdlib.h>
#include <string.h>

#include "framewake.h"
#include "layer.h"
#include "timing/timing.h"

enum { LOADER_INTERFACE = 2 };

static const fw_vk_hook *const device_tables[] = {
    fw_vk_wait_hooks,       fw_vk_pipeline_hooks, fw_vk_device_hooks,     fw_vk_name_hooks,
    fw_timing_buffer_hooks, fw_timing_pass_hooks, fw_timing_submit_hooks,
};

static PFN_vkVoidFunction find_hook(const fw_vk_hook *table, const char *name) {
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->function;
}

static PFN_vkVoidFunction hook_or_next(const char *name, PFN_vkVoidFunction next) {
    for (size_t i = 0; next && i < FW_VK_COUNT(device_tables); i++) {
        PFN_vkVoidFunction hook = find_hook(device_tables[i], name);
        if (hook)
            return hook;
    }
    PFN_vkVoidFunction draw = next ? find_hook(fw_timing_draw_hooks, name) : NULL;
    return draw && fw_timing_wants_draws() ? draw : next;
}

const void *fw_vk_find_in_chain(const void *chain, VkStructureType type) {
    const VkBaseInStructure *at = chain;
    while (at && at->sType != type)
        at = at->pNext;
    return at;
}

static VkLayerInstanceCreateInfo *find_link(const VkInstanceCreateInfo *info) {
    const VkLayerInstanceCreateInfo *at = (const void *)info;
    do
        at = fw_vk_find_in_chain(at->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    while (at && at->function != VK_LAYER_LINK_INFO);
    return (VkLayerInstanceCreateInfo *)at;
}

static void describe_instance(fw_vk_instance *instance, const VkInstanceCreateInfo *info) {
    const VkApplicationInfo *app = info->pApplicationInfo;
    instance->api_version = app && app->apiVersion ? app->apiVersion : VK_API_VERSION_1_0;
#define LOAD(name)                                                                                 \
    instance->next.name = (PFN_vk##name)instance->next_address(instance->handle, "vk" #name);
    FW_VK_INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
    if (app && app->pApplicationName)
        FW_META("vulkan.application", app->pApplicationName);
    if (app && app->pEngineName)
        FW_META("vulkan.engine", app->pEngineName);
}

/* Calibrated timestamps need this of a Vulkan 1.0 instance. The loader itself provides it. */
static bool add_properties2(VkInstanceCreateInfo *info, const char ***list) {
    static const char name[] = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
    if (info->pApplicationInfo && info->pApplicationInfo->apiVersion >= VK_API_VERSION_1_1)
        return true;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], name) == 0)
            return true;
    *list = fw_vk_list_with(info->ppEnabledExtensionNames, info->enabledExtensionCount, name);
    if (!*list)
        return false;
    info->ppEnabledExtensionNames = *list;
    info->enabledExtensionCount++;
    return true;
}

const char **fw_vk_list_with(const char *const *names, uint32_t count, const char *extra) {
    const char **list = (const char **)calloc(count + 1, sizeof *list);
    for (uint32_t i = 0; list && i <= count; i++)
        list[i] = i < count ? names[i] : extra;
    return list;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator,
                                                      VkInstance *handle) {
    VkLayerInstanceCreateInfo *link = find_link(info);
    if (!link)
        return VK_ERROR_INITIALIZATION_FAILED;
    fw_vk_instance *instance = calloc(1, sizeof *instance);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    instance->next_address = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    (void)FW_ACTIVE(); /* Sets the SDK up, so that an agent can find the process. */

    VkInstanceCreateInfo extended = *info;
    const char **extensions = NULL;
    instance->has_properties2 = add_properties2(&extended, &extensions);
    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)instance->next_address(NULL, "vkCreateInstance");
    VkResult result = create(&extended, allocator, handle);
    free((void *)extensions);
    if (result == VK_SUCCESS) {
        instance->handle = *handle;
        describe_instance(instance, info);
        if (fw_vk_register(*handle, instance))
            return VK_SUCCESS;
        instance->next.DestroyInstance(*handle, allocator);
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    free(instance);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance handle,
                                                   const VkAllocationCallbacks *allocator) {
    if (!handle)
        return;
    fw_vk_instance *instance = fw_vk_instance_of(handle);
    fw_vk_unregister(instance);
    instance->next.DestroyInstance(handle, allocator);
    free(instance);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_address(VkDevice handle, const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)device_address;
    const fw_vk_device *device = handle ? fw_vk_device_of(handle) : NULL;
    return device ? hook_or_next(name, device->next_address(handle, name)) : NULL;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_address(VkInstance handle,
                                                                 const char *name) {
    static const fw_vk_hook hooks[] = {
        FW_VK_HOOK(GetInstanceProcAddr, instance_address),
        FW_VK_HOOK(GetDeviceProcAddr, device_address),
        FW_VK_HOOK(CreateInstance, create_instance),
        FW_VK_HOOK(DestroyInstance, destroy_instance),
        FW_VK_HOOK(CreateDevice, fw_vk_create_device),
        {0},
    };
    PFN_vkVoidFunction hook = find_hook(hooks, name);
    if (hook)
        return hook;
    const fw_vk_instance *instance = handle ? fw_vk_instance_of(handle) : NULL;
    return instance ? hook_or_next(name, instance->next_address(handle, name)) : NULL;
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    if (pVersionStruct->loaderLayerInterfaceVersion < LOADER_INTERFACE)
        return VK_ERROR_INITIALIZATION_FAILED;
    pVersionStruct->loaderLayerInterfaceVersion = LOADER_INTERFACE;
    pVersionStruct->pfnGetInstanceProcAddr = instance_address;
    pVersionStruct->pfnGetDeviceProcAddr = device_address;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
