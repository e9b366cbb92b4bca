/* A span for each draw and dispatch, linked to a CPU zone for the call that recorded it. */
#include "buffers.h"
#include "timing.h"

#include <string.h>

bool fw_timing_wants_draws(void) {
    const char *value = getenv("FRAMEWAKE_GPU_DRAWS");
    return value && strcmp(value, "1") == 0;
}

static void begin_draw(fw_buffer *buffer, const char *name, const char *const *keys,
                       const int64_t *values) {
    fw_step *step = fw_buffer_begin_span(buffer, FW_SPAN_DRAW, name);
    if (!step)
        return;
    step->call = fw_gpu_mark();
    step->keys = keys;
    for (size_t i = 0; keys[i]; i++)
        step->values[i] = values[i];
}

#define LIST(...) __VA_ARGS__

/* The last four arguments are lists in brackets; `keys` and `values` are the span's tags. */
#define DRAW(name, parameters, arguments, keys, values)                                            \
    static VKAPI_ATTR void VKAPI_CALL name(VkCommandBuffer handle, LIST parameters) {              \
        static const char *const tag_keys[] = {LIST keys, NULL};                                   \
        fw_buffer *buffer = fw_buffer_of(handle);                                                  \
        FW_ZONE_CATEGORY("vk" #name, "Vulkan");                                                    \
        begin_draw(buffer, "vk" #name, tag_keys, (const int64_t[]){LIST values});                  \
        buffer->device->next.name(handle, LIST arguments);                                         \
        fw_buffer_end_span(buffer, FW_SPAN_DRAW);                                                  \
    }

#define INDIRECT(name)                                                                             \
    DRAW(name, (VkBuffer source, VkDeviceSize offset, uint32_t count, uint32_t stride),            \
         (source, offset, count, stride), ("offset", "draws", "stride"), (offset, count, stride))

#define INDIRECT_COUNT(name)                                                                       \
    DRAW(name,                                                                                     \
         (VkBuffer source, VkDeviceSize offset, VkBuffer counter, VkDeviceSize counter_offset,     \
          uint32_t most, uint32_t stride),                                                         \
         (source, offset, counter, counter_offset, most, stride),                                  \
         ("offset", "max_draws", "stride"), (offset, most, stride))

#define GROUPS(name)                                                                               \
    DRAW(name, (uint32_t x, uint32_t y, uint32_t z), (x, y, z),                                    \
         ("groups_x", "groups_y", "groups_z"), (x, y, z))

DRAW(CmdDraw, (uint32_t count, uint32_t instances, uint32_t first, uint32_t first_instance),
     (count, instances, first, first_instance),
     ("vertices", "instances", "first_vertex", "first_instance"),
     (count, instances, first, first_instance))
DRAW(CmdDrawIndexed,
     (uint32_t count, uint32_t instances, uint32_t first, int32_t offset, uint32_t first_instance),
     (count, instances, first, offset, first_instance),
     ("indices", "instances", "first_index", "vertex_offset", "first_instance"),
     (count, instances, first, offset, first_instance))
INDIRECT(CmdDrawIndirect)
INDIRECT(CmdDrawIndexedIndirect)
INDIRECT(CmdDrawMeshTasksIndirectEXT)
INDIRECT_COUNT(CmdDrawIndirectCount)
INDIRECT_COUNT(CmdDrawIndexedIndirectCount)
INDIRECT_COUNT(CmdDrawMeshTasksIndirectCountEXT)
GROUPS(CmdDrawMeshTasksEXT)
DRAW(CmdDrawMultiEXT,
     (uint32_t count, const VkMultiDrawInfoEXT *draws, uint32_t instances, uint32_t first_instance,
      uint32_t stride),
     (count, draws, instances, first_instance, stride), ("draws", "instances", "first_instance"),
     (count, instances, first_instance))
DRAW(CmdDrawMultiIndexedEXT,
     (uint32_t count, const VkMultiDrawIndexedInfoEXT *draws, uint32_t instances,
      uint32_t first_instance, uint32_t stride, const int32_t *offset),
     (count, draws, instances, first_instance, stride, offset),
     ("draws", "instances", "first_instance"), (count, instances, first_instance))
DRAW(CmdDrawIndirectByteCountEXT,
     (uint32_t instances, uint32_t first_instance, VkBuffer counter, VkDeviceSize counter_offset,
      uint32_t offset, uint32_t stride),
     (instances, first_instance, counter, counter_offset, offset, stride),
     ("instances", "first_instance", "stride"), (instances, first_instance, stride))
GROUPS(CmdDispatch)
DRAW(CmdDispatchBase,
     (uint32_t base_x, uint32_t base_y, uint32_t base_z, uint32_t x, uint32_t y, uint32_t z),
     (base_x, base_y, base_z, x, y, z),
     ("groups_x", "groups_y", "groups_z", "base_x", "base_y", "base_z"),
     (x, y, z, base_x, base_y, base_z))
DRAW(CmdDispatchIndirect, (VkBuffer source, VkDeviceSize offset), (source, offset), ("offset"),
     (offset))

typedef const VkStridedDeviceAddressRegionKHR *shader_table;
DRAW(CmdTraceRaysKHR,
     (shader_table rays, shader_table misses, shader_table hits, shader_table callables,
      uint32_t width, uint32_t height, uint32_t depth),
     (rays, misses, hits, callables, width, height, depth), ("width", "height", "depth"),
     (width, height, depth))

const fw_vk_hook fw_timing_draw_hooks[] = {
    FW_VK_HOOK(CmdDraw, CmdDraw),
    FW_VK_HOOK(CmdDrawIndexed, CmdDrawIndexed),
    FW_VK_HOOK(CmdDrawIndirect, CmdDrawIndirect),
    FW_VK_HOOK(CmdDrawIndexedIndirect, CmdDrawIndexedIndirect),
    FW_VK_HOOK(CmdDrawIndirectCount, CmdDrawIndirectCount),
    FW_VK_HOOK(CmdDrawIndirectCountKHR, CmdDrawIndirectCount),
    FW_VK_HOOK(CmdDrawIndexedIndirectCount, CmdDrawIndexedIndirectCount),
    FW_VK_HOOK(CmdDrawIndexedIndirectCountKHR, CmdDrawIndexedIndirectCount),
    FW_VK_HOOK(CmdDrawMeshTasksEXT, CmdDrawMeshTasksEXT),
    FW_VK_HOOK(CmdDrawMeshTasksIndirectEXT, CmdDrawMeshTasksIndirectEXT),
    FW_VK_HOOK(CmdDrawMeshTasksIndirectCountEXT, CmdDrawMeshTasksIndirectCountEXT),
    FW_VK_HOOK(CmdDrawMultiEXT, CmdDrawMultiEXT),
    FW_VK_HOOK(CmdDrawMultiIndexedEXT, CmdDrawMultiIndexedEXT),
    FW_VK_HOOK(CmdDrawIndirectByteCountEXT, CmdDrawIndirectByteCountEXT),
    FW_VK_HOOK(CmdDispatch, CmdDispatch),
    FW_VK_HOOK(CmdDispatchBase, CmdDispatchBase),
    FW_VK_HOOK(CmdDispatchBaseKHR, CmdDispatchBase),
    FW_VK_HOOK(CmdDispatchIndirect, CmdDispatchIndirect),
    FW_VK_HOOK(CmdTraceRaysKHR, CmdTraceRaysKHR),
    {0},
};
