/* Debug-utils names. Games name objects as they load, so names are kept while nothing records. */
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "framewake_gpu.h"
#include "layer.h"

typedef struct {
    uint64_t handle;
    VkObjectType type;
    char text[FW_VK_NAME_BYTES];
} entry;

struct fw_vk_names {
    pthread_rwlock_t lock;
    void *tree;
    /* A bit for each kept type of which an object was named: unnamed games take no lock. */
    atomic_uint named_types;
};

static unsigned type_bit(VkObjectType type) {
    static const VkObjectType kept[] = {
        VK_OBJECT_TYPE_COMMAND_BUFFER, VK_OBJECT_TYPE_RENDER_PASS,   VK_OBJECT_TYPE_FRAMEBUFFER,
        VK_OBJECT_TYPE_PIPELINE,       VK_OBJECT_TYPE_QUEUE,         VK_OBJECT_TYPE_FENCE,
        VK_OBJECT_TYPE_SEMAPHORE,      VK_OBJECT_TYPE_SHADER_MODULE, VK_OBJECT_TYPE_SWAPCHAIN_KHR,
    };
    for (unsigned i = 0; i < FW_VK_COUNT(kept); i++)
        if (kept[i] == type)
            return 1U << i;
    return 0;
}

static int compare(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->handle != b->handle)
        return a->handle < b->handle ? -1 : 1;
    return (a->type > b->type) - (a->type < b->type);
}

struct fw_vk_names *fw_vk_names_new(void) {
    struct fw_vk_names *names = calloc(1, sizeof *names);
    if (names)
        pthread_rwlock_init(&names->lock, NULL);
    return names;
}

void fw_vk_names_free(struct fw_vk_names *names) {
    if (!names)
        return;
    tdestroy(names->tree, free);
    pthread_rwlock_destroy(&names->lock);
    free(names);
}

static entry *find(struct fw_vk_names *names, VkObjectType type, uint64_t handle) {
    entry key;
    key.handle = handle;
    key.type = type;
    entry **found = (entry **)tfind(&key, &names->tree, compare);
    return found ? *found : NULL;
}

const char *fw_vk_object_name(fw_vk_device *device, VkObjectType type, uint64_t handle,
                              char buffer[FW_VK_NAME_BYTES]) {
    struct fw_vk_names *names = device->names;
    if (!(names->named_types & type_bit(type)))
        return NULL;
    pthread_rwlock_rdlock(&names->lock);
    const entry *found = find(names, type, handle);
    if (found)
        memcpy(buffer, found->text, FW_VK_NAME_BYTES);
    pthread_rwlock_unlock(&names->lock);
    return found ? buffer : NULL;
}

void fw_vk_forget_name(fw_vk_device *device, VkObjectType type, uint64_t handle) {
    struct fw_vk_names *names = device->names;
    if (!(names->named_types & type_bit(type)))
        return;
    pthread_rwlock_wrlock(&names->lock);
    entry *found = find(names, type, handle);
    if (found)
        tdelete(found, &names->tree, compare);
    pthread_rwlock_unlock(&names->lock);
    free(found);
}

static void keep_name(fw_vk_device *device, VkObjectType type, uint64_t handle, const char *text) {
    entry *added = calloc(1, sizeof *added);
    if (!added)
        return;
    added->handle = handle;
    added->type = type;
    size_t length = strnlen(text, FW_VK_NAME_BYTES - 1);
    while (length && (text[length] & 0xc0) == 0x80) /* Cut between UTF-8 characters. */
        length--;
    memcpy(added->text, text, length);

    struct fw_vk_names *names = device->names;
    pthread_rwlock_wrlock(&names->lock);
    entry **kept = (entry **)tsearch(added, &names->tree, compare);
    if (!kept || *kept != added)
        free(added);
    names->named_types |= type_bit(type);
    pthread_rwlock_unlock(&names->lock);
}

static VKAPI_ATTR VkResult VKAPI_CALL set_name(VkDevice handle,
                                               const VkDebugUtilsObjectNameInfoEXT *info) {
    fw_vk_device *device = fw_vk_device_of(handle);
    fw_vk_forget_name(device, info->objectType, info->objectHandle);
    if (info->pObjectName && *info->pObjectName && type_bit(info->objectType)) {
        keep_name(device, info->objectType, info->objectHandle, info->pObjectName);
        for (uint32_t i = 0; info->objectType == VK_OBJECT_TYPE_QUEUE && i < device->queue_count;
             i++)
            if ((uintptr_t)device->queues[i].handle == info->objectHandle)
                fw_gpu_rename(device->queues[i].track, info->pObjectName);
    }
    PFN_vkSetDebugUtilsObjectNameEXT next = device->next.SetDebugUtilsObjectNameEXT;
    return next ? next(handle, info) : VK_SUCCESS;
}

#define FORGETTING(kind, type)                                                                     \
    static VKAPI_ATTR void VKAPI_CALL destroy_##kind(VkDevice handle, Vk##kind object,             \
                                                     const VkAllocationCallbacks *allocator) {     \
        fw_vk_device *device = fw_vk_device_of(handle);                                            \
        fw_vk_forget_name(device, VK_OBJECT_TYPE_##type, (uint64_t)object);                        \
        device->next.Destroy##kind(handle, object, allocator);                                     \
    }

FORGETTING(Fence, FENCE)
FORGETTING(Framebuffer, FRAMEBUFFER)
FORGETTING(Pipeline, PIPELINE)
FORGETTING(Semaphore, SEMAPHORE)
FORGETTING(ShaderModule, SHADER_MODULE)
FORGETTING(SwapchainKHR, SWAPCHAIN_KHR)

const fw_vk_hook fw_vk_name_hooks[] = {
    FW_VK_HOOK(SetDebugUtilsObjectNameEXT, set_name),
    FW_VK_HOOK(DestroyFence, destroy_Fence),
    FW_VK_HOOK(DestroyFramebuffer, destroy_Framebuffer),
    FW_VK_HOOK(DestroyPipeline, destroy_Pipeline),
    FW_VK_HOOK(DestroySemaphore, destroy_Semaphore),
    FW_VK_HOOK(DestroyShaderModule, destroy_ShaderModule),
    FW_VK_HOOK(DestroySwapchainKHR, destroy_SwapchainKHR),
    {0},
};
