/* The commands that give a command buffer its structure: render passes, labels and secondaries. */
#include "state.h"
#include "timing.h"

static const char unnamed_pass[] = "Render pass";

static void note_views(const fw_vk_device *device, uint32_t view_mask) {
    atomic_uint *most = &fw_timing_of(device)->buffers.max_views;
    unsigned seen = *most, views = fw_view_count(view_mask);
    while (seen < views && !atomic_compare_exchange_weak(most, &seen, views)) {
    }
}

static VKAPI_ATTR VkResult VKAPI_CALL create_pass(VkDevice handle,
                                                  const VkRenderPassCreateInfo *info,
                                                  const VkAllocationCallbacks *allocator,
                                                  VkRenderPass *pass) {
    fw_vk_device *device = fw_vk_device_of(handle);
    const VkRenderPassMultiviewCreateInfo *multiview =
        fw_vk_find_in_chain(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    for (uint32_t i = 0; multiview && i < multiview->subpassCount; i++)
        note_views(device, multiview->pViewMasks[i]);
    return device->next.CreateRenderPass(handle, info, allocator, pass);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_pass2(VkDevice handle,
                                                   const VkRenderPassCreateInfo2 *info,
                                                   const VkAllocationCallbacks *allocator,
                                                   VkRenderPass *pass) {
    fw_vk_device *device = fw_vk_device_of(handle);
    for (uint32_t i = 0; i < info->subpassCount; i++)
        note_views(device, info->pSubpasses[i].viewMask);
    return device->next.CreateRenderPass2(handle, info, allocator, pass);
}

static VKAPI_ATTR void VKAPI_CALL destroy_pass(VkDevice handle, VkRenderPass pass,
                                               const VkAllocationCallbacks *allocator) {
    fw_vk_device *device = fw_vk_device_of(handle);
    fw_vk_forget_name(device, VK_OBJECT_TYPE_RENDER_PASS, (uint64_t)pass);
    device->next.DestroyRenderPass(handle, pass, allocator);
}

static void begin_pass_span(fw_buffer *buffer, const char *name, VkExtent2D size) {
    static const char *const keys[] = {"width", "height", NULL};
    fw_step *step = fw_buffer_begin_span(buffer, FW_SPAN_PASS, name ? name : unnamed_pass);
    if (!step)
        return;
    step->keys = keys;
    step->values[0] = size.width;
    step->values[1] = size.height;
}

static fw_buffer *enter_subpass(VkCommandBuffer handle, VkSubpassContents contents) {
    fw_buffer *buffer = fw_buffer_of(handle);
    buffer->contents.views = fw_timing_of(buffer->device)->buffers.max_views;
    buffer->contents.takes_only_secondaries =
        contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS;
    return buffer;
}

static fw_buffer *enter_pass(VkCommandBuffer handle, const VkRenderPassBeginInfo *info,
                             VkSubpassContents contents) {
    fw_buffer *buffer = fw_buffer_of(handle);
    if (buffer->contents.script) {
        char storage[FW_VK_NAME_BYTES];
        const char *name = fw_vk_object_name(buffer->device, VK_OBJECT_TYPE_RENDER_PASS,
                                             (uint64_t)info->renderPass, storage);
        if (!name)
            name = fw_vk_object_name(buffer->device, VK_OBJECT_TYPE_FRAMEBUFFER,
                                     (uint64_t)info->framebuffer, storage);
        begin_pass_span(buffer, name, info->renderArea.extent);
    }
    return enter_subpass(handle, contents);
}

static void leave_pass(fw_buffer *buffer) {
    buffer->contents.views = 0;
    buffer->contents.takes_only_secondaries = false;
    if (buffer->contents.will_suspend)
        buffer->contents.suspension = FW_SUSPENSION_ON;
    else
        fw_buffer_end_span(buffer, FW_SPAN_PASS);
    buffer->contents.will_suspend = false;
}

static VKAPI_ATTR void VKAPI_CALL begin_pass(VkCommandBuffer handle,
                                             const VkRenderPassBeginInfo *info,
                                             VkSubpassContents contents) {
    enter_pass(handle, info, contents)->device->next.CmdBeginRenderPass(handle, info, contents);
}

static VKAPI_ATTR void VKAPI_CALL begin_pass2(VkCommandBuffer handle,
                                              const VkRenderPassBeginInfo *info,
                                              const VkSubpassBeginInfo *begin) {
    enter_pass(handle, info, begin->contents)
        ->device->next.CmdBeginRenderPass2(handle, info, begin);
}

static VKAPI_ATTR void VKAPI_CALL next_subpass(VkCommandBuffer handle, VkSubpassContents contents) {
    enter_subpass(handle, contents)->device->next.CmdNextSubpass(handle, contents);
}

static VKAPI_ATTR void VKAPI_CALL next_subpass2(VkCommandBuffer handle,
                                                const VkSubpassBeginInfo *begin,
                                                const VkSubpassEndInfo *end) {
    enter_subpass(handle, begin->contents)->device->next.CmdNextSubpass2(handle, begin, end);
}

static VKAPI_ATTR void VKAPI_CALL end_pass(VkCommandBuffer handle) {
    fw_buffer *buffer = fw_buffer_of(handle);
    buffer->device->next.CmdEndRenderPass(handle);
    leave_pass(buffer);
}

static VKAPI_ATTR void VKAPI_CALL end_pass2(VkCommandBuffer handle, const VkSubpassEndInfo *end) {
    fw_buffer *buffer = fw_buffer_of(handle);
    buffer->device->next.CmdEndRenderPass2(handle, end);
    leave_pass(buffer);
}

/* What comes next resumes a pass, which an earlier command buffer may have suspended. */
static void expect_resumption(fw_buffer_contents *contents) {
    contents->starts_suspended |= contents->suspension == FW_SUSPENSION_INHERITED;
    contents->suspension = FW_SUSPENSION_ON;
}

static VKAPI_ATTR void VKAPI_CALL begin_rendering(VkCommandBuffer handle,
                                                  const VkRenderingInfo *info) {
    fw_buffer *buffer = fw_buffer_of(handle);
    fw_buffer_contents *contents = &buffer->contents;
    if (info->flags & VK_RENDERING_RESUMING_BIT)
        expect_resumption(contents);
    else
        begin_pass_span(buffer, NULL, info->renderArea.extent);
    contents->suspension = FW_SUSPENSION_OFF;
    contents->will_suspend = info->flags & VK_RENDERING_SUSPENDING_BIT;
    contents->views = fw_view_count(info->viewMask);
    contents->takes_only_secondaries =
        info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
    buffer->device->next.CmdBeginRendering(handle, info);
}

static VKAPI_ATTR void VKAPI_CALL end_rendering(VkCommandBuffer handle) {
    fw_buffer *buffer = fw_buffer_of(handle);
    buffer->device->next.CmdEndRendering(handle);
    leave_pass(buffer);
}

static VKAPI_ATTR void VKAPI_CALL begin_label(VkCommandBuffer handle,
                                              const VkDebugUtilsLabelEXT *label) {
    fw_buffer *buffer = fw_buffer_of(handle);
    buffer->device->next.CmdBeginDebugUtilsLabelEXT(handle, label);
    fw_buffer_begin_span(buffer, FW_SPAN_LABEL, label->pLabelName);
}

static VKAPI_ATTR void VKAPI_CALL end_label(VkCommandBuffer handle) {
    fw_buffer *buffer = fw_buffer_of(handle);
    fw_buffer_end_span(buffer, FW_SPAN_LABEL);
    buffer->device->next.CmdEndDebugUtilsLabelEXT(handle);
}

static void execute_one(fw_buffer *buffer, const fw_buffer *secondary) {
    fw_buffer_contents *contents = &buffer->contents;
    const fw_buffer_contents *inner = &secondary->contents;
    if (inner->starts_suspended)
        expect_resumption(contents);
    /* The secondary's queries need resetting even if this one is recorded while idle. */
    if (inner->script && !contents->script)
        contents->script = fw_script_new(inner->script->queries);
    /* Part of a suspended pass would not nest, and one that continues a pass times itself. */
    bool gets_span = !inner->continues_pass && contents->suspension != FW_SUSPENSION_ON &&
                     inner->suspension != FW_SUSPENSION_ON;
    char name[FW_VK_NAME_BYTES];
    if (gets_span)
        fw_buffer_begin_span(buffer, FW_SPAN_SECONDARY, fw_buffer_name(secondary, name));
    if (inner->script)
        fw_script_include(contents->script, buffer->handle, inner->script);
    buffer->device->next.CmdExecuteCommands(buffer->handle, 1, &secondary->handle);
    if (gets_span)
        fw_buffer_end_span(buffer, FW_SPAN_SECONDARY);
    if (inner->suspension != FW_SUSPENSION_INHERITED)
        contents->suspension = inner->suspension;
}

static VKAPI_ATTR void VKAPI_CALL execute(VkCommandBuffer handle, uint32_t count,
                                          const VkCommandBuffer *secondaries) {
    fw_buffer *buffer = fw_buffer_of(handle);
    for (uint32_t i = 0; i < count; i++)
        execute_one(buffer, fw_buffer_of(secondaries[i]));
}

const fw_vk_hook fw_timing_pass_hooks[] = {
    FW_VK_HOOK(CreateRenderPass, create_pass),
    FW_VK_HOOK(CreateRenderPass2, create_pass2),
    FW_VK_HOOK(CreateRenderPass2KHR, create_pass2),
    FW_VK_HOOK(DestroyRenderPass, destroy_pass),
    FW_VK_HOOK(CmdBeginRenderPass, begin_pass),
    FW_VK_HOOK(CmdBeginRenderPass2, begin_pass2),
    FW_VK_HOOK(CmdBeginRenderPass2KHR, begin_pass2),
    FW_VK_HOOK(CmdNextSubpass, next_subpass),
    FW_VK_HOOK(CmdNextSubpass2, next_subpass2),
    FW_VK_HOOK(CmdNextSubpass2KHR, next_subpass2),
    FW_VK_HOOK(CmdEndRenderPass, end_pass),
    FW_VK_HOOK(CmdEndRenderPass2, end_pass2),
    FW_VK_HOOK(CmdEndRenderPass2KHR, end_pass2),
    FW_VK_HOOK(CmdBeginRendering, begin_rendering),
    FW_VK_HOOK(CmdBeginRenderingKHR, begin_rendering),
    FW_VK_HOOK(CmdEndRendering, end_rendering),
    FW_VK_HOOK(CmdEndRenderingKHR, end_rendering),
    FW_VK_HOOK(CmdBeginDebugUtilsLabelEXT, begin_label),
    FW_VK_HOOK(CmdEndDebugUtilsLabelEXT, end_label),
    FW_VK_HOOK(CmdExecuteCommands, execute),
    {0},
};
