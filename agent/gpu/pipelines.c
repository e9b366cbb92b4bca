/* Zones for the calls that compile shaders. */
#include "tags.h"

static void tag_batch(uint32_t count, VkPipelineCache cache) {
    FW_TAG_INT("pipelines", count);
    FW_TAG_INT("has_cache", cache != VK_NULL_HANDLE);
}

/* A pipeline has no name until it exists, so its shaders' names say which it is. */
static void tag_shaders(fw_vk_device *device, const VkPipelineShaderStageCreateInfo *stages,
                        uint32_t count) {
    FW_TAG_INT("stages", count);
    for (uint32_t i = 0; i < count; i++) {
        if (stages[i].stage == VK_SHADER_STAGE_VERTEX_BIT)
            FW_VK_TAG_NAME("vertex_shader", device, SHADER_MODULE, stages[i].module);
        else if (stages[i].stage == VK_SHADER_STAGE_FRAGMENT_BIT)
            FW_VK_TAG_NAME("fragment_shader", device, SHADER_MODULE, stages[i].module);
    }
}

/* In a library of vertex input or fragment output alone, the stages may be rubbish. */
static bool has_stages(const VkGraphicsPipelineCreateInfo *info) {
    const VkGraphicsPipelineLibraryCreateInfoEXT *library = fw_vk_find_in_chain(
        info->pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    if (library)
        return library->flags & (VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                 VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT);
    return !(info->flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) &&
           !fw_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_shader(VkDevice handle,
                                                    const VkShaderModuleCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator,
                                                    VkShaderModule *module) {
    const fw_vk_device *device = fw_vk_device_of(handle);
    FW_ZONE_CATEGORY("vkCreateShaderModule", "Vulkan");
    FW_TAG_INT("bytes", info->codeSize);
    return fw_vk_tag_result(device->next.CreateShaderModule(handle, info, allocator, module));
}

static VKAPI_ATTR VkResult VKAPI_CALL create_graphics(VkDevice handle, VkPipelineCache cache,
                                                      uint32_t count,
                                                      const VkGraphicsPipelineCreateInfo *infos,
                                                      const VkAllocationCallbacks *allocator,
                                                      VkPipeline *pipelines) {
    fw_vk_device *device = fw_vk_device_of(handle);
    FW_ZONE_CATEGORY("vkCreateGraphicsPipelines", "Vulkan");
    tag_batch(count, cache);
    if (FW_ACTIVE() && count && has_stages(infos) && infos->pStages)
        tag_shaders(device, infos->pStages, infos->stageCount);
    return fw_vk_tag_result(
        device->next.CreateGraphicsPipelines(handle, cache, count, infos, allocator, pipelines));
}

static VKAPI_ATTR VkResult VKAPI_CALL create_compute(VkDevice handle, VkPipelineCache cache,
                                                     uint32_t count,
                                                     const VkComputePipelineCreateInfo *infos,
                                                     const VkAllocationCallbacks *allocator,
                                                     VkPipeline *pipelines) {
    fw_vk_device *device = fw_vk_device_of(handle);
    FW_ZONE_CATEGORY("vkCreateComputePipelines", "Vulkan");
    tag_batch(count, cache);
    if (count)
        FW_VK_TAG_NAME("compute_shader", device, SHADER_MODULE, infos->stage.module);
    return fw_vk_tag_result(
        device->next.CreateComputePipelines(handle, cache, count, infos, allocator, pipelines));
}

static VKAPI_ATTR VkResult VKAPI_CALL
create_ray_tracing(VkDevice handle, VkDeferredOperationKHR deferred, VkPipelineCache cache,
                   uint32_t count, const VkRayTracingPipelineCreateInfoKHR *infos,
                   const VkAllocationCallbacks *allocator, VkPipeline *pipelines) {
    const fw_vk_device *device = fw_vk_device_of(handle);
    FW_ZONE_CATEGORY("vkCreateRayTracingPipelinesKHR", "Vulkan");
    tag_batch(count, cache);
    if (count)
        FW_TAG_INT("stages", infos->stageCount);
    return fw_vk_tag_result(device->next.CreateRayTracingPipelinesKHR(
        handle, deferred, cache, count, infos, allocator, pipelines));
}

const fw_vk_hook fw_vk_pipeline_hooks[] = {
    FW_VK_HOOK(CreateShaderModule, create_shader),
    FW_VK_HOOK(CreateGraphicsPipelines, create_graphics),
    FW_VK_HOOK(CreateComputePipelines, create_compute),
    FW_VK_HOOK(CreateRayTracingPipelinesKHR, create_ray_tracing),
    {0},
};
