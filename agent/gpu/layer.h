/* The Vulkan layer's instances, devices and queues, and how its modules hook functions. */
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <vulkan/vk_layer.h>

#include "functions.h"

#define FW_VK_COUNT(array) (sizeof(array) / sizeof *(array))
#define FW_VK_MEMBER(name) PFN_vk##name name;
#define FW_VK_ALIAS_MEMBER(name, suffix) FW_VK_MEMBER(name)

enum { FW_VK_NAME_BYTES = 128 };

typedef struct {
    VkInstance handle;
    uint32_t api_version;
    bool has_properties2; /* Which calibrated timestamps depend on. */
    PFN_vkGetInstanceProcAddr next_address;
    struct {
        FW_VK_INSTANCE_FUNCTIONS(FW_VK_MEMBER)
    } next;
} fw_vk_instance;

typedef struct fw_vk_device fw_vk_device;

typedef struct {
    VkQueue handle;
    fw_vk_device *device;
    uint32_t family, index;
    VkDeviceQueueCreateFlags flags;
    uint32_t track; /* An fw_gpu_queue_id, which follows the queue's debug name. */
    void *timing;
} fw_vk_queue;

/* What the game enabled. */
typedef struct {
    VkPhysicalDeviceFeatures core;
    bool multiview, host_query_reset, synchronization2, timeline_semaphore;
} fw_vk_features;

/* Only the names change after creation. */
struct fw_vk_device {
    VkDevice handle;
    VkPhysicalDevice physical;
    fw_vk_instance *instance;
    uint32_t api_version; /* The lower of the instance's and the physical device's. */
    uint32_t group_size;  /* Physical devices behind it. */
    VkPhysicalDeviceProperties properties;
    fw_vk_features features;
    VkExtensionProperties *extensions; /* Enabled ones. */
    VkQueueFamilyProperties *families;
    fw_vk_queue *queues; /* Every queue that the game asked for. */
    uint32_t extension_count, family_count, queue_count;
    /* Call it on each dispatchable object that the layer itself makes. */
    PFN_vkSetDeviceLoaderData set_loader_data;
    PFN_vkGetDeviceProcAddr next_address;
    struct {
        FW_VK_DEVICE_FUNCTIONS(FW_VK_MEMBER, FW_VK_ALIAS_MEMBER)
    } next;
    bool has_calibration;
    VkTimeDomainEXT host_domain; /* The device's, if the driver cannot read CLOCK_MONOTONIC. */
    struct fw_vk_names *names;
    void *timing;
};

/* LOOKUP takes no lock. */

/* Of a VkInstance or VkPhysicalDevice. */
fw_vk_instance *fw_vk_instance_of(const void *handle);
/* Of a VkDevice, VkQueue or VkCommandBuffer. */
fw_vk_device *fw_vk_device_of(const void *handle);
fw_vk_queue *fw_vk_queue_of(VkQueue handle);
/* False if memory ran out. */
bool fw_vk_register(const void *handle, void *object);
void fw_vk_unregister(const void *object);

bool fw_vk_has_extension(const fw_vk_device *device, const char *name);
/* The first structure of this type in a pNext chain, or NULL. */
const void *fw_vk_find_in_chain(const void *chain, VkStructureType type);
/* The list and one name more, for the caller to free; NULL if memory ran out. */
const char **fw_vk_list_with(const char *const *names, uint32_t count, const char *extra);

/* HOOKS. A module's table ends with {0}, and is listed in entry.c. The game gets a hook only if the
 * next layer has a function of that name. */

typedef struct {
    const char *name;
    PFN_vkVoidFunction function;
} fw_vk_hook;

/* FW_VK_HOOK(QueueSubmit2KHR, submit2); the compiler checks the function's type. */
#define FW_VK_HOOK(name, function)                                                                 \
    { "vk" #name, (PFN_vkVoidFunction)(1 ? (function) : (PFN_vk##name)0) }

extern const fw_vk_hook fw_vk_device_hooks[], fw_vk_name_hooks[], fw_vk_pipeline_hooks[],
    fw_vk_wait_hooks[];

VKAPI_ATTR VkResult VKAPI_CALL fw_vk_create_device(VkPhysicalDevice physical,
                                                   const VkDeviceCreateInfo *info,
                                                   const VkAllocationCallbacks *allocator,
                                                   VkDevice *handle);

/* NAMES, from debug utils. Those of queues, command buffers, render passes, framebuffers,
 * pipelines, shader modules, fences, semaphores and swapchains are kept. */

struct fw_vk_names *fw_vk_names_new(void);
void fw_vk_names_free(struct fw_vk_names *names);
/* Copies the name to `buffer` and returns that; NULL if the object has none. */
const char *fw_vk_object_name(fw_vk_device *device, VkObjectType type, uint64_t handle,
                              char buffer[FW_VK_NAME_BYTES]);
/* For the module that hooks an object's destruction: handles are used again. */
void fw_vk_forget_name(fw_vk_device *device, VkObjectType type, uint64_t handle);

/* CLOCKS */

/* The extension to enable so that fw_vk_read_clocks works, or NULL. Sets `host_domain`. */
const char *fw_vk_calibration_extension(fw_vk_device *device);
/* The GPU's counter and fw_now() at one moment. False without calibrated timestamps. */
bool fw_vk_read_clocks(fw_vk_device *device, uint64_t *ticks, int64_t *cpu_ns);
