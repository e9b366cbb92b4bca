#include "buffers.h"

#include "state.h"
#include "timing.h"

typedef struct {
    bool can_be_timed;
    fw_map buffers; /* fw_buffer, by handle. */
} command_pool;

/* Changes whenever a command buffer is freed, which outdates each thread's last look-up. */
static atomic_uint_fast64_t generation;

static fw_buffers *buffers_of(const fw_vk_device *device) {
    return &fw_timing_of(device)->buffers;
}

fw_buffer *fw_buffer_of(VkCommandBuffer handle) {
    static _Thread_local struct {
        VkCommandBuffer handle;
        uint64_t generation;
        fw_buffer *buffer;
    } last;
    uint64_t now = generation;
    if (last.handle != handle || last.generation != now) {
        fw_buffers *buffers = buffers_of(fw_vk_device_of(handle));
        pthread_rwlock_rdlock(&buffers->lock);
        last.buffer = fw_map_pointer(&buffers->by_handle, (uintptr_t)handle);
        pthread_rwlock_unlock(&buffers->lock);
        last.handle = handle;
        last.generation = now;
    }
    return last.buffer;
}

const char *fw_buffer_name(const fw_buffer *buffer, char storage[FW_VK_NAME_BYTES]) {
    if (fw_vk_object_name(buffer->device, VK_OBJECT_TYPE_COMMAND_BUFFER, (uintptr_t)buffer->handle,
                          storage))
        return storage;
    return buffer->is_secondary ? "Secondary command buffer" : "Command buffer";
}

uint32_t fw_view_count(uint32_t view_mask) {
    return view_mask ? (uint32_t)__builtin_popcount(view_mask) : 1;
}

static int32_t stamp(fw_buffer *buffer, VkPipelineStageFlagBits stage) {
    const fw_buffer_contents *contents = &buffer->contents;
    if (contents->takes_only_secondaries || contents->suspension == FW_SUSPENSION_ON)
        return FW_STAMP_FORBIDDEN;
    return fw_script_stamp(contents->script, buffer->handle, stage, FW_MAX(contents->views, 1));
}

fw_step *fw_buffer_begin_span(fw_buffer *buffer, fw_span_kind kind, const char *name) {
    fw_script *script = buffer->contents.script;
    if (!script)
        return NULL;
    fw_step step = {.kind = kind, .name = fw_names_add(&script->text, name)};
    step.pre_start = kind == FW_SPAN_DRAW ? stamp(buffer, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT)
                                          : FW_STAMP_FORBIDDEN;
    /* A span begins when the work before it has finished, so that neighbours never overlap. */
    step.stamp = stamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    FW_PUSH(script->steps, step);
    return &script->steps.items[script->steps.count - 1];
}

void fw_buffer_end_span(fw_buffer *buffer, fw_span_kind kind) {
    fw_script *script = buffer->contents.script;
    if (!script)
        return;
    int32_t end = stamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    FW_PUSH(script->steps, (fw_step){.kind = kind, .is_end = true, .stamp = end});
}

static void clear(fw_buffer *buffer) {
    fw_script_release(buffer->contents.script);
    buffer->contents = (fw_buffer_contents){0};
}

static void forget_buffer(fw_buffers *buffers, fw_buffer *buffer) {
    generation++;
    fw_vk_forget_name(buffer->device, VK_OBJECT_TYPE_COMMAND_BUFFER, (uintptr_t)buffer->handle);
    fw_map_remove(&buffers->by_handle, (uintptr_t)buffer->handle);
    clear(buffer);
    free(buffer);
}

static void forget_pool(fw_buffers *buffers, command_pool *pool) {
    FW_MAP_EACH(slot, &pool->buffers) {
        forget_buffer(buffers, slot->pointer);
    }
    fw_map_free(&pool->buffers);
    free(pool);
}

void fw_buffers_init(fw_buffers *buffers) {
    pthread_rwlock_init(&buffers->lock, NULL);
    buffers->max_views = 1;
}

void fw_buffers_free(fw_buffers *buffers) {
    FW_MAP_EACH(slot, &buffers->pools) {
        forget_pool(buffers, slot->pointer);
    }
    fw_map_free(&buffers->pools);
    fw_map_free(&buffers->by_handle);
    pthread_rwlock_destroy(&buffers->lock);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_pool(VkDevice handle,
                                                  const VkCommandPoolCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator,
                                                  VkCommandPool *created) {
    fw_vk_device *device = fw_vk_device_of(handle);
    VkResult result = device->next.CreateCommandPool(handle, info, allocator, created);
    if (result != VK_SUCCESS)
        return result;
    command_pool *pool = fw_alloc(sizeof *pool);
    pool->can_be_timed = fw_timing_method_of(device, info->queueFamilyIndex) == FW_TIMED_FULLY &&
                         !(info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT);
    fw_buffers *buffers = buffers_of(device);
    pthread_rwlock_wrlock(&buffers->lock);
    fw_map_set_pointer(&buffers->pools, (uint64_t)*created, pool);
    pthread_rwlock_unlock(&buffers->lock);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL destroy_pool(VkDevice handle, VkCommandPool pool_handle,
                                               const VkAllocationCallbacks *allocator) {
    fw_vk_device *device = fw_vk_device_of(handle);
    fw_buffers *buffers = buffers_of(device);
    pthread_rwlock_wrlock(&buffers->lock);
    command_pool *pool = fw_map_pointer(&buffers->pools, (uint64_t)pool_handle);
    if (pool) {
        fw_map_remove(&buffers->pools, (uint64_t)pool_handle);
        forget_pool(buffers, pool);
    }
    pthread_rwlock_unlock(&buffers->lock);
    device->next.DestroyCommandPool(handle, pool_handle, allocator);
}

static VKAPI_ATTR VkResult VKAPI_CALL reset_pool(VkDevice handle, VkCommandPool pool_handle,
                                                 VkCommandPoolResetFlags flags) {
    fw_vk_device *device = fw_vk_device_of(handle);
    if (fw_scripts_exist()) {
        fw_buffers *buffers = buffers_of(device);
        pthread_rwlock_rdlock(&buffers->lock);
        command_pool *pool = fw_map_pointer(&buffers->pools, (uint64_t)pool_handle);
        pthread_rwlock_unlock(&buffers->lock);
        FW_MAP_EACH(slot, &pool->buffers) {
            clear(slot->pointer);
        }
    }
    return device->next.ResetCommandPool(handle, pool_handle, flags);
}

static VKAPI_ATTR VkResult VKAPI_CALL allocate_buffers(VkDevice handle,
                                                       const VkCommandBufferAllocateInfo *info,
                                                       VkCommandBuffer *allocated) {
    fw_vk_device *device = fw_vk_device_of(handle);
    VkResult result = device->next.AllocateCommandBuffers(handle, info, allocated);
    if (result != VK_SUCCESS)
        return result;
    fw_buffers *buffers = buffers_of(device);
    pthread_rwlock_wrlock(&buffers->lock);
    command_pool *pool = fw_map_pointer(&buffers->pools, (uint64_t)info->commandPool);
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        fw_buffer *buffer = fw_alloc(sizeof *buffer);
        *buffer = (fw_buffer){.handle = allocated[i],
                              .device = device,
                              .is_secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY,
                              .can_be_timed = pool->can_be_timed};
        fw_map_set_pointer(&buffers->by_handle, (uintptr_t)allocated[i], buffer);
        fw_map_set_pointer(&pool->buffers, (uintptr_t)allocated[i], buffer);
    }
    pthread_rwlock_unlock(&buffers->lock);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL free_buffers(VkDevice handle, VkCommandPool pool_handle,
                                               uint32_t count, const VkCommandBuffer *freed) {
    fw_vk_device *device = fw_vk_device_of(handle);
    fw_buffers *buffers = buffers_of(device);
    pthread_rwlock_wrlock(&buffers->lock);
    command_pool *pool = fw_map_pointer(&buffers->pools, (uint64_t)pool_handle);
    for (uint32_t i = 0; i < count; i++) {
        fw_buffer *buffer = fw_map_pointer(&pool->buffers, (uintptr_t)freed[i]);
        if (buffer) {
            fw_map_remove(&pool->buffers, (uintptr_t)freed[i]);
            forget_buffer(buffers, buffer);
        }
    }
    pthread_rwlock_unlock(&buffers->lock);
    device->next.FreeCommandBuffers(handle, pool_handle, count, freed);
}

static VKAPI_ATTR VkResult VKAPI_CALL reset_buffer(VkCommandBuffer handle,
                                                   VkCommandBufferResetFlags flags) {
    fw_buffer *buffer = fw_buffer_of(handle);
    clear(buffer);
    return buffer->device->next.ResetCommandBuffer(handle, flags);
}

static uint32_t inherited_views(const fw_buffer *buffer,
                                const VkCommandBufferInheritanceInfo *info) {
    const VkCommandBufferInheritanceRenderingInfo *rendering = fw_vk_find_in_chain(
        info->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return rendering && !info->renderPass ? fw_view_count(rendering->viewMask)
                                          : buffers_of(buffer->device)->max_views;
}

static VKAPI_ATTR VkResult VKAPI_CALL begin_buffer(VkCommandBuffer handle,
                                                   const VkCommandBufferBeginInfo *info) {
    fw_buffer *buffer = fw_buffer_of(handle);
    clear(buffer);
    VkResult result = buffer->device->next.BeginCommandBuffer(handle, info);
    if (result != VK_SUCCESS)
        return result;
    fw_buffer_contents *contents = &buffer->contents;
    contents->continues_pass =
        buffer->is_secondary && (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT);
    if (contents->continues_pass)
        contents->views = inherited_views(buffer, info->pInheritanceInfo);
    if (!buffer->can_be_timed || !fw_gpu_recording())
        return result;

    fw_script *script = contents->script = fw_script_new(&fw_timing_of(buffer->device)->queries);
    script->is_repeatable = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    if (contents->continues_pass) {
        /* It could run twice in one pass, where its queries cannot be reset in between. */
        if (script->is_repeatable) {
            script->is_refused = true;
            script->loss_reason = "a simultaneous-use secondary command buffer in a render pass";
        }
        /* Its primary cannot write timestamps around it. */
        char name[FW_VK_NAME_BYTES];
        fw_buffer_begin_span(buffer, FW_SPAN_SECONDARY, fw_buffer_name(buffer, name));
    }
    return result;
}

static VKAPI_ATTR VkResult VKAPI_CALL end_buffer(VkCommandBuffer handle) {
    fw_buffer *buffer = fw_buffer_of(handle);
    if (buffer->contents.continues_pass)
        fw_buffer_end_span(buffer, FW_SPAN_SECONDARY);
    return buffer->device->next.EndCommandBuffer(handle);
}

const fw_vk_hook fw_timing_buffer_hooks[] = {
    FW_VK_HOOK(CreateCommandPool, create_pool),
    FW_VK_HOOK(DestroyCommandPool, destroy_pool),
    FW_VK_HOOK(ResetCommandPool, reset_pool),
    FW_VK_HOOK(AllocateCommandBuffers, allocate_buffers),
    FW_VK_HOOK(FreeCommandBuffers, free_buffers),
    FW_VK_HOOK(ResetCommandBuffer, reset_buffer),
    FW_VK_HOOK(BeginCommandBuffer, begin_buffer),
    FW_VK_HOOK(EndCommandBuffer, end_buffer),
    {0},
};
