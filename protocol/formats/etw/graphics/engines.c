/* Which engine a GPU context runs on. An engine, or node, of an adapter is one queue. */
#include "formats/etw/graphics/state.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    uint32_t type;
    fw_gpu_queue *queue;
} engine;

static const char *const type_names[] = {
    NULL,   "3D",      "Video decode", "Video encode", "Video processing", "Scene assembly",
    "Copy", "Overlay", "Crypto"};

fw_gfx_gpu_context *fw_gfx_gpu_context_of(fw_gfx *gfx, uint64_t handle) {
    return fw_recent_get(&gfx->gpu_contexts, handle, sizeof(fw_gfx_gpu_context));
}

void fw_gfx_on_device(fw_gfx *gfx, fw_gfx_event *event) {
    fw_gfx_pointer(event);
    uint64_t adapter = fw_gfx_pointer(event);
    fw_gfx_skip(event, 4);
    uint64_t device = fw_gfx_pointer(event);
    if (event->fields.failed)
        return;
    if (event->record->id == FW_DXGK_DEVICE_DESTROYED)
        fw_recent_remove(&gfx->devices, device);
    else
        *(uint64_t *)fw_recent_get(&gfx->devices, device, sizeof adapter) = adapter;
}

void fw_gfx_on_context(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t device = fw_gfx_pointer(event);
    uint32_t node = fw_gfx_u32(event);
    fw_gfx_skip(event, 28);
    uint64_t handle = fw_gfx_pointer(event);
    if (event->fields.failed)
        return;
    if (event->record->id != FW_DXGK_CONTEXT_RUNDOWN)
        fw_recent_remove(&gfx->gpu_contexts, handle);
    if (event->record->id == FW_DXGK_CONTEXT_DESTROYED)
        return;
    fw_gfx_gpu_context *context = fw_gfx_gpu_context_of(gfx, handle);
    context->device = device;
    context->node = node;
    context->has_node = true;
}

void fw_gfx_on_select_context(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t adapter = fw_gfx_pointer(event);
    uint64_t handle = fw_gfx_pointer(event);
    uint32_t node = fw_gfx_u32(event);
    if (event->fields.failed || !handle)
        return;
    fw_gfx_gpu_context *context = fw_gfx_gpu_context_of(gfx, handle);
    context->adapter = adapter;
    context->node = node;
    context->has_node = true;
}

void fw_gfx_on_hw_queue(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t parent = fw_gfx_pointer(event);
    fw_gfx_pointer(event);
    uint64_t handle = fw_gfx_pointer(event);
    if (!event->fields.failed && handle != parent)
        *fw_gfx_gpu_context_of(gfx, handle) = (fw_gfx_gpu_context){.parent = parent};
}

static engine *engine_of(fw_gfx *gfx, uint64_t adapter, uint32_t node) {
    return fw_recent_get(&gfx->engines, fw_hash_number(adapter, node), sizeof(engine));
}

/* Such as "3D (node 0)", "Node 4" or "Copy (node 2) of GPU 2". */
static const char *name_of(fw_gfx *gfx, uint64_t adapter, uint32_t node, uint32_t type) {
    uint64_t place = fw_map_number(&gfx->adapters, adapter);
    if (!place && gfx->adapters.count < FW_MAX_GPU_QUEUES)
        fw_map_set_number(&gfx->adapters, adapter, place = gfx->adapters.count + 1);
    gfx->text.size = 0;
    if (type && type < FW_COUNT(type_names))
        fw_put_format(&gfx->text, "%s (node %" PRIu32 ")", type_names[type], node);
    else
        fw_put_format(&gfx->text, "Node %" PRIu32, node);
    if (place != 1)
        fw_put_format(&gfx->text, " of GPU %" PRIu64, place);
    return fw_buffer_text(&gfx->text);
}

void fw_gfx_on_node(fw_gfx *gfx, fw_gfx_event *event) {
    uint64_t adapter = fw_gfx_pointer(event);
    uint32_t node = fw_gfx_u32(event);
    uint32_t type = fw_gfx_u32(event);
    if (event->fields.failed)
        return;
    engine *named = engine_of(gfx, adapter, node);
    if (named->queue && named->type != type)
        fw_gpu_queue_rename(&gfx->jobs, named->queue, name_of(gfx, adapter, node, type));
    named->type = type;
}

static fw_gpu_queue *queue_of_its_own(fw_gfx *gfx, uint64_t handle) {
    char name[64];
    snprintf(name, sizeof name, "Context %" PRIx64 " (approximate)", handle);
    fw_gpu_queue *queue = fw_gpu_queue_named(&gfx->jobs, name, NULL);
    if (queue && !queue->track)
        fw_board_note(gfx->board,
                      "the trace does not say which engine some GPU contexts use: each has a queue "
                      "of its own, whose jobs include time spent waiting for the engine");
    return queue;
}

fw_gpu_queue *fw_gfx_queue_of(fw_gfx *gfx, uint64_t handle) {
    fw_gfx_gpu_context *context = fw_gfx_gpu_context_of(gfx, handle);
    if (context->parent)
        context = fw_gfx_gpu_context_of(gfx, context->parent);
    if (!context->has_node)
        return queue_of_its_own(gfx, handle);
    const uint64_t *adapter =
        context->adapter ? NULL : fw_recent_find(&gfx->devices, context->device);
    if (adapter)
        context->adapter = *adapter;
    engine *used = engine_of(gfx, context->adapter, context->node);
    if (!used->queue)
        used->queue = fw_gpu_queue_named(
            &gfx->jobs, name_of(gfx, context->adapter, context->node, used->type), NULL);
    return used->queue;
}
