#include "gpu.h"

#include "fill.frag.h"
#include "fill.vert.h"
#include "idle.comp.h"

static const VkFormat FORMAT = VK_FORMAT_R8G8B8A8_UNORM;
static const VkRect2D AREA = {.extent = {SIDE, SIDE}};
static const VkImageSubresourceRange WHOLE = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, VIEWS};

static uint32_t view_mask(pass_kind kind) {
    return kind == CLASSIC_MULTIVIEW || kind == DYNAMIC_MULTIVIEW ? (1 << VIEWS) - 1 : 0;
}

static void make_image(gpu *g) {
    VkImageCreateInfo image = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = FORMAT,
                               .extent = {SIDE, SIDE, 1},
                               .mipLevels = 1,
                               .arrayLayers = VIEWS,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    CHECK(vkCreateImage(g->device, &image, NULL, &g->image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(g->device, g->image, &needs);
    VkMemoryAllocateInfo memory = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size};
    CHECK(vkAllocateMemory(g->device, &memory, NULL, &g->memory));
    CHECK(vkBindImageMemory(g->device, g->image, g->memory, 0));
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = g->image,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY, .format = FORMAT,
                                  .subresourceRange = WHOLE};
    CHECK(vkCreateImageView(g->device, &view, NULL, &g->view));
}

static void make_pass(gpu *g, pass_kind kind, const char *name) {
    VkAttachmentDescription color = {.format = FORMAT,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                     .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                     .finalLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    VkAttachmentReference reference = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &reference};
    uint32_t mask = view_mask(kind);
    VkRenderPassMultiviewCreateInfo views = {VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                             NULL, 1, &mask};
    VkRenderPassCreateInfo pass = {
        VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, mask ? &views : NULL, 0, 1, &color, 1, &subpass};
    CHECK(vkCreateRenderPass(g->device, &pass, NULL, &g->passes[kind]));
    name_object(g, VK_OBJECT_TYPE_RENDER_PASS, g->passes[kind], name);
    VkFramebufferCreateInfo framebuffer = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                           NULL,
                                           0,
                                           g->passes[kind],
                                           1,
                                           &g->view,
                                           SIDE,
                                           SIDE,
                                           1};
    CHECK(vkCreateFramebuffer(g->device, &framebuffer, NULL, &g->framebuffers[kind]));
}

static VkPipelineShaderStageCreateInfo make_stage(const gpu *g, VkShaderStageFlagBits stage,
                                                  const uint32_t *code, size_t size) {
    VkShaderModuleCreateInfo module = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = size, .pCode = code};
    VkPipelineShaderStageCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                            .stage = stage, .pName = "main"};
    CHECK(vkCreateShaderModule(g->device, &module, NULL, &info.module));
    return info;
}

static void make_graphics(gpu *g, pass_kind kind, const VkPipelineShaderStageCreateInfo *stages) {
    VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                               NULL, view_mask(kind), 1, &FORMAT};
    VkViewport viewport = {0, 0, SIDE, SIDE, 0, 1};
    VkPipelineColorBlendAttachmentState opaque = {.colorWriteMask = 0xf};
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = kind >= DYNAMIC ? &rendering : NULL,
        .stageCount = 2,
        .pStages = stages,
        .pVertexInputState =
            &(VkPipelineVertexInputStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO},
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState =
            &(VkPipelineViewportStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, NULL, 0, 1, &viewport, 1,
                &AREA},
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1},
        .pMultisampleState =
            &(VkPipelineMultisampleStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT},
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){
                VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
                .pAttachments = &opaque},
        .layout = g->layout,
        .renderPass = kind >= DYNAMIC ? VK_NULL_HANDLE : g->passes[kind]};
    CHECK(vkCreateGraphicsPipelines(g->device, VK_NULL_HANDLE, 1, &info, NULL, &g->graphics[kind]));
    name_object(g, VK_OBJECT_TYPE_PIPELINE, g->graphics[kind], "Fill");
}

void make_drawable(gpu *g) {
    if (g->image)
        return;
    make_image(g);
    make_pass(g, CLASSIC, "Shadows");
    make_pass(g, CLASSIC_MULTIVIEW, "Both eyes");
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    CHECK(vkCreatePipelineLayout(g->device, &layout, NULL, &g->layout));
    VkPipelineShaderStageCreateInfo stages[] = {
        make_stage(g, VK_SHADER_STAGE_VERTEX_BIT, fill_vert, sizeof fill_vert),
        make_stage(g, VK_SHADER_STAGE_FRAGMENT_BIT, fill_frag, sizeof fill_frag),
        make_stage(g, VK_SHADER_STAGE_COMPUTE_BIT, idle_comp, sizeof idle_comp)};
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        make_graphics(g, kind, stages);
    VkComputePipelineCreateInfo compute = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = stages[2], .layout = g->layout};
    CHECK(vkCreateComputePipelines(g->device, VK_NULL_HANDLE, 1, &compute, NULL, &g->compute));
    name_object(g, VK_OBJECT_TYPE_PIPELINE, g->compute, "Particles");
    for (int i = 0; i < 3; i++)
        vkDestroyShaderModule(g->device, stages[i].module, NULL);
}

void destroy_drawable(const gpu *g) {
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++)
        vkDestroyPipeline(g->device, g->graphics[kind], NULL);
    for (pass_kind kind = 0; kind < DYNAMIC; kind++) {
        vkDestroyFramebuffer(g->device, g->framebuffers[kind], NULL);
        vkDestroyRenderPass(g->device, g->passes[kind], NULL);
    }
    vkDestroyPipeline(g->device, g->compute, NULL);
    vkDestroyPipelineLayout(g->device, g->layout, NULL);
    vkDestroyImageView(g->device, g->view, NULL);
    vkDestroyImage(g->device, g->image, NULL);
    vkFreeMemory(g->device, g->memory, NULL);
}

void begin_rendering(const gpu *g, VkCommandBuffer commands, pass_kind kind,
                     VkRenderingFlags flags) {
    const VkPipelineStageFlags output = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    VkImageMemoryBarrier discard = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                    .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                    .newLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                    .image = g->image,
                                    .subresourceRange = WHOLE};
    if (!(flags & VK_RENDERING_RESUMING_BIT))
        vkCmdPipelineBarrier(commands, output, output, 0, 0, NULL, 0, NULL, 1, &discard);
    VkRenderingAttachmentInfo color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, NULL, g->view,
                                       VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
                                       .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR};
    VkRenderingInfo info = {
        VK_STRUCTURE_TYPE_RENDERING_INFO, NULL, flags, AREA, 1, view_mask(kind), 1, &color};
    vkCmdBeginRendering(commands, &info);
}

void begin_pass(const gpu *g, VkCommandBuffer commands, pass_kind kind,
                VkSubpassContents contents) {
    if (kind >= DYNAMIC) {
        VkRenderingFlags secondary = VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT;
        begin_rendering(g, commands, kind, contents == VK_SUBPASS_CONTENTS_INLINE ? 0 : secondary);
        return;
    }
    VkClearValue black = {0};
    VkRenderPassBeginInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                  NULL,
                                  g->passes[kind],
                                  g->framebuffers[kind],
                                  AREA,
                                  1,
                                  &black};
    vkCmdBeginRenderPass(commands, &info, contents);
}

void end_pass(VkCommandBuffer commands, pass_kind kind) {
    (kind >= DYNAMIC ? vkCmdEndRendering : vkCmdEndRenderPass)(commands);
}

VkCommandBuffer begin_inside(const gpu *g, const char *name, pass_kind kind) {
    VkCommandBufferInheritanceRenderingInfo rendering = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
        NULL,
        0,
        view_mask(kind),
        1,
        &FORMAT,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkCommandBufferInheritanceInfo inherited = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                kind >= DYNAMIC ? &rendering : NULL,
                                                kind >= DYNAMIC ? VK_NULL_HANDLE : g->passes[kind]};
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                     VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inherited};
    VkCommandBuffer commands = allocate(g, VK_COMMAND_BUFFER_LEVEL_SECONDARY, name);
    CHECK(vkBeginCommandBuffer(commands, &info));
    return commands;
}

void draw(const gpu *g, VkCommandBuffer commands, pass_kind kind, uint32_t instances) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, g->graphics[kind]);
    vkCmdDraw(commands, 3, instances, 0, 0);
}

void dispatch(const gpu *g, VkCommandBuffer commands, uint32_t groups) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, g->compute);
    vkCmdDispatch(commands, groups, 1, 1);
}
