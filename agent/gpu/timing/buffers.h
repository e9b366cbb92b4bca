/* The game's command buffers, and the spans that are recorded into them. */
#pragma once
#include "script.h"

#include "base/map.h"

/* Whether a dynamic render pass is suspended. Vulkan allows no timestamp while one is. */
typedef enum { FW_SUSPENSION_INHERITED, FW_SUSPENSION_ON, FW_SUSPENSION_OFF } fw_suspension;

typedef struct {
    fw_script *script; /* NULL if it was recorded while idle. */
    fw_suspension suspension;
    bool starts_suspended, will_suspend;
    bool continues_pass;         /* A secondary that runs inside a render pass. */
    bool takes_only_secondaries; /* In the current subpass. */
    uint32_t views;              /* No fewer than the current subpass has; 0 outside a pass. */
} fw_buffer_contents;

typedef struct {
    VkCommandBuffer handle;
    fw_vk_device *device;
    bool is_secondary, can_be_timed;
    fw_buffer_contents contents;
} fw_buffer;

typedef struct {
    pthread_rwlock_t lock;
    fw_map by_handle;      /* fw_buffer. */
    fw_map pools;          /* See buffers.c. */
    atomic_uint max_views; /* Of any VkRenderPass so far. */
} fw_buffers;

void fw_buffers_init(fw_buffers *buffers);
void fw_buffers_free(fw_buffers *buffers);

/* Never NULL for a command buffer that the game allocated. */
fw_buffer *fw_buffer_of(VkCommandBuffer handle);
/* Its debug name, or what it is. */
const char *fw_buffer_name(const fw_buffer *buffer, char storage[FW_VK_NAME_BYTES]);

/* These two do nothing without a script. The step that is returned, or NULL, is there to be given
 * tags at once. */
fw_step *fw_buffer_begin_span(fw_buffer *buffer, fw_span_kind kind, const char *name);
void fw_buffer_end_span(fw_buffer *buffer, fw_span_kind kind);

uint32_t fw_view_count(uint32_t view_mask);
