#include "queue.h"

enum { MAX_TIMED_FLIGHTS = 256, FLIGHTS_PER_FENCE = 16 };

static const char device_lost[] = "the Vulkan device was lost";

static void append(fw_flight_list *list, fw_flight *flight) {
    flight->next = NULL;
    if (list->first)
        list->last->next = flight;
    else
        list->first = flight;
    list->last = flight;
}

/* A flight has left the cache since its last turn, so its parts are fetched side by side. */
static void prefetch(const fw_flight *flight) {
    if (!flight)
        return;
    __builtin_prefetch(flight->next);
    __builtin_prefetch(flight->results);
    __builtin_prefetch(flight->entries.items);
    __builtin_prefetch(flight->text.items);
    __builtin_prefetch(flight->blocks.items);
    __builtin_prefetch(flight->helpers.items);
    __builtin_prefetch(flight->plan.items);
}

static fw_flight *take_first(fw_flight_list *list) {
    fw_flight *flight = list->first;
    if (flight)
        list->first = flight->next;
    return flight;
}

static void make_spare(fw_timed_queue *queue, fw_flight *flight) {
    fw_flight_clear(flight);
    append(&queue->spare, flight);
    queue->flights_in_use--;
}

fw_timed_queue *fw_timed_queue_new(const fw_vk_queue *owner) {
    fw_vk_device *device = owner->device;
    uint32_t bits = device->families[owner->family].timestampValidBits;
    fw_timed_queue *queue = fw_alloc(sizeof *queue);
    pthread_mutex_init(&queue->lock, NULL);
    queue->device = device;
    queue->handle = owner->handle;
    queue->family = owner->family;
    queue->method = fw_timing_method_of(device, owner->family);
    queue->clock = (fw_gpu_clock){.device = device,
                                  .track = owner->track,
                                  .ns_per_tick = device->properties.limits.timestampPeriod,
                                  .mask = bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX};
    return queue;
}

void fw_timed_queue_free(fw_timed_queue *queue) {
    fw_vk_device *device = queue->device;
    /* The game has waited for its own work, but does not know of our fence. */
    if (queue->flights_in_use > 0 && device->next.QueueWaitIdle(queue->handle) != VK_SUCCESS)
        fw_timing_of(device)->is_lost = true;
    queue->finished_serial = queue->serial;
    queue->is_fence_pending = false;
    fw_timed_queue_collect(queue);
    device->next.DestroyCommandPool(device->handle, queue->pool, NULL);
    device->next.DestroyFence(device->handle, queue->fence, NULL);
    for (fw_flight *flight; (flight = take_first(&queue->spare));)
        fw_flight_free(queue, flight);
    fw_span_builder_free(&queue->builder);
    free(queue->labels.items);
    free(queue->draft.items);
    free((void *)queue->handles.items);
    free(queue->infos.items);
    free(queue->batches.items);
    free(queue->batches2.items);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

static bool has_pool(fw_timed_queue *queue) {
    fw_vk_device *device = queue->device;
    VkCommandPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = queue->family};
    VkCommandPool pool;
    if (!queue->pool &&
        device->next.CreateCommandPool(device->handle, &info, NULL, &pool) == VK_SUCCESS)
        queue->pool = pool;
    return queue->pool != VK_NULL_HANDLE;
}

/* Returns whether any of the command buffers writes queries. */
static bool add_entries(fw_flight *flight, const VkCommandBuffer *buffers, size_t stride,
                        uint32_t count) {
    bool is_suspended = false, has_queries = false;
    for (uint32_t i = 0; i < count; i++) {
        VkCommandBuffer handle = *(const VkCommandBuffer *)((const char *)buffers + i * stride);
        const fw_buffer *buffer = fw_buffer_of(handle);
        fw_script *script = buffer->contents.script;
        char name[FW_VK_NAME_BYTES];
        FW_PUSH(flight->entries,
                (fw_flight_entry){handle, script ? fw_script_retain(script) : NULL, !is_suspended,
                                  fw_names_add(&flight->text, fw_buffer_name(buffer, name))});
        if (buffer->contents.suspension != FW_SUSPENSION_INHERITED)
            is_suspended = buffer->contents.suspension == FW_SUSPENSION_ON;
        has_queries |= script && script->runs.count > 0;
    }
    return has_queries;
}

const fw_flight *fw_timed_queue_board(fw_timed_queue *queue, fw_gpu_call submit,
                                      const VkCommandBuffer *buffers, size_t stride, uint32_t count,
                                      const char *obstacle) {
    if (count == 0)
        return NULL;
    fw_flight *flight = queue->spare.first ? take_first(&queue->spare) : fw_alloc(sizeof *flight);
    prefetch(queue->spare.first);
    flight->serial = ++queue->serial;
    flight->submit = submit;
    flight->is_timed = submit.recording != 0;
    for (; flight->label_count < queue->label_count; flight->label_count++)
        fw_names_add(&flight->text, queue->labels.items + flight->text.count);
    bool has_queries = add_entries(flight, buffers, stride, count);

    if (++queue->flights_in_use > MAX_TIMED_FLIGHTS)
        obstacle = "too many submits are waiting for the GPU";
    if (fw_timing_of(queue->device)->is_lost)
        obstacle = device_lost;
    if (obstacle)
        fw_flight_lose(queue, flight, obstacle);
    /* Even untimed, queries that were recorded earlier must be reset before they are written. */
    if ((flight->is_timed || has_queries) && has_pool(queue) &&
        fw_flight_prepare(queue, flight) == VK_SUCCESS && (flight->is_timed || has_queries)) {
        append(&queue->boarding, flight);
        return flight;
    }
    fw_flight_lose(queue, flight, FW_OUT_OF_MEMORY);
    make_spare(queue, flight);
    return NULL;
}

static void submit_fence(fw_timed_queue *queue) {
    fw_vk_device *device = queue->device;
    VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence = queue->fence;
    VkResult result = fence ? device->next.ResetFences(device->handle, 1, &fence)
                            : device->next.CreateFence(device->handle, &info, NULL, &fence);
    if (result != VK_SUCCESS)
        return;
    queue->fence = fence;
    queue->fenced_serial = queue->serial;
    queue->is_fence_pending = device->next.QueueSubmit(queue->handle, 0, NULL, fence) == VK_SUCCESS;
}

void fw_timed_queue_depart(fw_timed_queue *queue, VkResult result) {
    bool has_departures = queue->boarding.first != NULL;
    for (fw_flight *flight; (flight = take_first(&queue->boarding));) {
        /* After any other failure nothing ran, so nothing is lost. */
        if (result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST)
            append(&queue->running, flight);
        else
            make_spare(queue, flight);
    }
    if (result == VK_SUCCESS && !queue->is_fence_pending &&
        (has_departures || queue->flights_in_use >= MAX_TIMED_FLIGHTS) &&
        queue->serial - queue->fenced_serial >= FLIGHTS_PER_FENCE)
        submit_fence(queue);
}

static void check_fence(fw_timed_queue *queue) {
    if (!queue->is_fence_pending)
        return;
    fw_vk_device *device = queue->device;
    VkResult status = device->next.GetFenceStatus(device->handle, queue->fence);
    if (status == VK_SUCCESS) {
        queue->finished_serial = queue->fenced_serial;
        queue->is_fence_pending = false;
    } else if (status == VK_ERROR_DEVICE_LOST) {
        fw_timing_of(device)->is_lost = true;
    }
}

static void report(fw_timed_queue *queue, const fw_flight *flight) {
    if (flight->submit.recording != fw_gpu_recording())
        return;
    const uint64_t *stamps = flight->results + FW_RESULT_FIRST_STAMP;
    fw_gpu_clock_observe(&queue->clock, flight->submit, stamps[0], stamps[flight->stamp_count - 1]);
    fw_spans_report(&queue->builder, queue->clock.track, flight);
}

void fw_timed_queue_collect(fw_timed_queue *queue) {
    check_fence(queue);
    bool is_lost = fw_timing_of(queue->device)->is_lost;
    for (fw_flight *flight; (flight = queue->running.first);) {
        if (flight->is_timed && fw_flight_has_results(queue, flight)) {
            prefetch(flight->next);
            report(queue, flight);
            fw_flight_clear(flight);
        } else if (is_lost || flight->serial <= queue->finished_serial) {
            fw_flight_lose(queue, flight, is_lost ? device_lost : "the GPU gave no timestamps");
        } else if (flight->is_timed) {
            break;
        }
        append(&queue->reported, take_first(&queue->running));
    }
    while (queue->reported.first && queue->reported.first->serial <= queue->finished_serial)
        make_spare(queue, take_first(&queue->reported));
}
