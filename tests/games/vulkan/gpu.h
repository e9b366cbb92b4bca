/* A headless Vulkan 1.3 device, and what the scenes draw with. Any failure ends the program. */
#pragma once

#include <vulkan/vulkan.h>

#define CHECK(call) check(call, #call)
enum { SIDE = 32, VIEWS = 2 };

typedef struct {
    VkInstance handle;
    VkDebugUtilsMessengerEXT messenger;
    VkPhysicalDevice physical;
} instance;

/* The ways to draw to the one image. */
typedef enum { CLASSIC, CLASSIC_MULTIVIEW, DYNAMIC, DYNAMIC_MULTIVIEW, PASS_KINDS } pass_kind;

typedef struct {
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    VkFence fence;
    PFN_vkSetDebugUtilsObjectNameEXT set_name;
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;

    /* From make_drawable(). */
    VkImage image;
    VkDeviceMemory memory;
    VkImageView view;
    VkPipelineLayout layout;
    VkPipeline compute, graphics[PASS_KINDS];
    VkRenderPass passes[DYNAMIC];
    VkFramebuffer framebuffers[DYNAMIC];
} gpu;

/* gpu.c */
void check(VkResult result, const char *call);
instance open_instance(const char *const *layers, uint32_t layer_count);
void close_instance(const instance *vulkan);
gpu open_gpu(const instance *vulkan, const char *queue_name);
void close_gpu(const gpu *g);
void name_object(const gpu *g, VkObjectType type, const void *object, const char *name);
VkCommandPool make_pool(const gpu *g);
VkCommandBuffer allocate(const gpu *g, VkCommandBufferLevel level, const char *name);
void restart(VkCommandBuffer commands, VkCommandBufferUsageFlags usage);
/* A primary command buffer, begun. */
VkCommandBuffer begin(const gpu *g, const char *name, VkCommandBufferUsageFlags usage);
void label(const gpu *g, VkCommandBuffer commands, const char *name);
void empty_label(const gpu *g, VkCommandBuffer commands, const char *name);
void submit(const gpu *g, const VkCommandBuffer *commands, uint32_t count, VkFence fence);
void wait_for_fence(const gpu *g);
void submit_and_wait(const gpu *g, VkCommandBuffer commands);

/* drawing.c */
void make_drawable(gpu *g);
void destroy_drawable(const gpu *g);
void begin_pass(const gpu *g, VkCommandBuffer commands, pass_kind kind, VkSubpassContents contents);
void begin_rendering(const gpu *g, VkCommandBuffer commands, pass_kind kind,
                     VkRenderingFlags flags);
void end_pass(VkCommandBuffer commands, pass_kind kind);
/* A secondary command buffer, begun, that continues a pass. */
VkCommandBuffer begin_inside(const gpu *g, const char *name, pass_kind kind);
void draw(const gpu *g, VkCommandBuffer commands, pass_kind kind, uint32_t instances);
void dispatch(const gpu *g, VkCommandBuffer commands, uint32_t groups);
