#include "flight.h"

#include "queue.h"

#include <string.h>

enum { MIN_RESULTS = 512 };

static void free_results(fw_vk_device *device, fw_flight *flight) {
    device->next.DestroyBuffer(device->handle, flight->buffer, NULL);
    device->next.FreeMemory(device->handle, flight->memory, NULL);
    flight->buffer = VK_NULL_HANDLE;
    flight->memory = VK_NULL_HANDLE;
    flight->result_capacity = 0;
    flight->plan.count = 0;
}

/* Vulkan promises a coherent type for every buffer; a cached one is much quicker to read. */
static uint32_t readable_memory_type(const fw_vk_device *device, uint32_t allowed) {
    const VkPhysicalDeviceMemoryProperties *memory = &fw_timing_of(device)->memory;
    const VkFlags needed =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t first = UINT32_MAX;
    for (uint32_t i = 0; i < memory->memoryTypeCount; i++) {
        VkFlags flags = memory->memoryTypes[i].propertyFlags;
        if (!(allowed & (1U << i)) || (flags & needed) != needed ||
            (flags & VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD))
            continue;
        if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
            return i;
        first = FW_MIN(first, i);
    }
    return first;
}

static bool reserve_results(fw_vk_device *device, fw_flight *flight, uint32_t count) {
    if (count <= flight->result_capacity)
        return true;
    free_results(device, flight);
    uint32_t capacity = FW_MAX(count * 2, MIN_RESULTS);
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = capacity * sizeof(uint64_t),
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    if (device->next.CreateBuffer(device->handle, &info, NULL, &buffer) != VK_SUCCESS)
        return false;
    flight->buffer = buffer;
    VkMemoryRequirements needs;
    device->next.GetBufferMemoryRequirements(device->handle, buffer, &needs);
    VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                       .allocationSize = needs.size,
                                       .memoryTypeIndex =
                                           readable_memory_type(device, needs.memoryTypeBits)};
    VkDeviceMemory memory;
    if (device->next.AllocateMemory(device->handle, &allocation, NULL, &memory) != VK_SUCCESS)
        return false;
    flight->memory = memory;
    void *mapped;
    if (device->next.BindBufferMemory(device->handle, buffer, memory, 0) != VK_SUCCESS ||
        device->next.MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped) != VK_SUCCESS)
        return false;
    flight->results = mapped;
    flight->result_capacity = capacity;
    return true;
}

static bool reserve_stamps(fw_vk_device *device, fw_flight *flight) {
    while (flight->blocks.count * FW_QUERY_BLOCK_SIZE < flight->stamp_count)
        if (!fw_queries_borrow(&fw_timing_of(device)->queries, &flight->blocks))
            return false;
    return true;
}

static VkResult reserve_helpers(fw_timed_queue *queue, fw_flight *flight) {
    fw_vk_device *device = queue->device;
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = queue->pool,
                                        .commandBufferCount = 1};
    while (flight->helpers.count < flight->stamp_count) {
        VkCommandBuffer helper;
        VkResult result = device->next.AllocateCommandBuffers(device->handle, &info, &helper);
        if (result != VK_SUCCESS)
            return result;
        device->set_loader_data(device->handle, helper);
        FW_PUSH(flight->helpers, helper);
    }
    return VK_SUCCESS;
}

/* The flight's own stamps that lie in one of its blocks, as an item to reset or copy them. */
static fw_plan_item own_stamps(const fw_flight *flight, uint32_t first_stamp, bool is_copy) {
    fw_query_block block = flight->blocks.items[first_stamp / FW_QUERY_BLOCK_SIZE];
    return (fw_plan_item){block.pool, is_copy ? FW_PLAN_COPY : FW_PLAN_RESET, block.first,
                          FW_MIN(flight->stamp_count - first_stamp, FW_QUERY_BLOCK_SIZE),
                          FW_RESULT_FIRST_STAMP + first_stamp};
}

static void plan_stamp(fw_plan *plan, const fw_flight *flight, uint32_t stamp) {
    fw_query_block block = flight->blocks.items[stamp / FW_QUERY_BLOCK_SIZE];
    FW_PUSH(*plan,
            (fw_plan_item){block.pool, FW_PLAN_STAMP, block.first + stamp % FW_QUERY_BLOCK_SIZE});
}

static void plan_resets(fw_plan *plan, const fw_script *script) {
    for (size_t i = 0; script && i < script->runs.count; i++) {
        fw_query_run run = script->runs.items[i];
        FW_PUSH(*plan, (fw_plan_item){run.pool, FW_PLAN_RESET, run.first, run.count + run.padding});
    }
}

static void plan_copies(fw_plan *plan, const fw_flight *flight, size_t from, size_t to) {
    for (const fw_flight_entry *entry = flight->entries.items + from;
         entry < flight->entries.items + to; entry++) {
        uint32_t result = entry->first_result;
        for (size_t i = 0; entry->script && i < entry->script->runs.count; i++) {
            fw_query_run run = entry->script->runs.items[i];
            FW_PUSH(*plan, (fw_plan_item){run.pool, FW_PLAN_COPY, run.first, run.count, result});
            result += run.count;
        }
    }
}

static void plan_own_stamps(fw_plan *plan, const fw_flight *flight, bool is_copy) {
    for (uint32_t stamp = 0; stamp < flight->stamp_count; stamp += FW_QUERY_BLOCK_SIZE)
        FW_PUSH(*plan, own_stamps(flight, stamp, is_copy));
}

static void make_plan(fw_plan *plan, const fw_flight *flight, bool resets_and_copies) {
    plan->count = 0;
    if (flight->is_timed && resets_and_copies)
        plan_own_stamps(plan, flight, false);
    size_t next = 0, copied = 0;
    bool may_repeat = false;
    for (uint32_t stamp = 0; stamp < flight->stamp_count; stamp++) {
        bool is_last = stamp + 1 == flight->stamp_count;
        if (flight->is_timed)
            plan_stamp(plan, flight, stamp);
        /* A copy drains the GPU, so it is put off unless the queries may be written again. */
        if (flight->is_timed && (may_repeat || is_last)) {
            plan_copies(plan, flight, copied, next);
            copied = next;
        }
        may_repeat = false;
        for (size_t first = next; next < flight->entries.count; next++) {
            const fw_flight_entry *entry = &flight->entries.items[next];
            if (next > first && entry->has_stamp_before)
                break;
            plan_resets(plan, entry->script);
            may_repeat |= entry->script && entry->script->is_repeatable;
        }
        if (is_last && flight->is_timed && resets_and_copies) {
            plan_own_stamps(plan, flight, true);
            FW_PUSH(*plan, (fw_plan_item){.action = FW_PLAN_SIGNAL});
        }
        FW_PUSH(*plan, (fw_plan_item){.action = FW_PLAN_END_BUFFER});
    }
}

static void record_barrier(const fw_vk_device *device, VkCommandBuffer helper) {
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                               .dstAccessMask =
                                   VK_ACCESS_TRANSFER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    device->next.CmdPipelineBarrier(helper, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                    VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0,
                                    1, &barrier, 0, NULL, 0, NULL);
}

/* Records the items up to the end of one helper, and moves `item` past them. */
static VkResult record_helper(const fw_vk_device *device, const fw_flight *flight,
                              VkCommandBuffer helper, const fw_plan_item **item) {
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkResult result = device->next.BeginCommandBuffer(helper, &info);
    while (result == VK_SUCCESS) {
        fw_plan_item it = *(*item)++;
        switch (it.action) {
        case FW_PLAN_RESET:
            device->next.CmdResetQueryPool(helper, it.pool, it.first, it.count);
            break;
        case FW_PLAN_STAMP:
            device->next.CmdWriteTimestamp(helper, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, it.pool,
                                           it.first);
            break;
        case FW_PLAN_COPY:
            device->next.CmdCopyQueryPoolResults(
                helper, it.pool, it.first, it.count, flight->buffer, it.result * sizeof(uint64_t),
                sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
            break;
        case FW_PLAN_SIGNAL:
            record_barrier(device, helper);
            device->next.CmdFillBuffer(helper, flight->buffer,
                                       FW_RESULT_IS_READY * sizeof(uint64_t), sizeof(uint64_t), 1);
            record_barrier(device, helper);
            break;
        case FW_PLAN_END_BUFFER:
            return device->next.EndCommandBuffer(helper);
        }
    }
    return result;
}

static VkResult record_helpers(fw_timed_queue *queue, fw_flight *flight) {
    fw_plan *plan = &queue->draft;
    make_plan(plan, flight, queue->method == FW_TIMED_FULLY);
    if (plan->count == flight->plan.count &&
        memcmp(plan->items, flight->plan.items, plan->count * sizeof *plan->items) == 0)
        return VK_SUCCESS;
    flight->plan.count = 0;
    VkResult result = reserve_helpers(queue, flight);
    const fw_plan_item *item = plan->items;
    for (uint32_t i = 0; i < flight->stamp_count && result == VK_SUCCESS; i++)
        result = record_helper(queue->device, flight, flight->helpers.items[i], &item);
    if (result == VK_SUCCESS) {
        fw_plan old = flight->plan;
        flight->plan = *plan;
        *plan = old;
    }
    return result;
}

/* Returns how many results there are. */
static uint32_t lay_out_results(fw_flight *flight) {
    flight->stamp_count = 1;
    for (size_t i = 0; i < flight->entries.count; i++)
        flight->stamp_count += flight->entries.items[i].has_stamp_before;
    uint32_t count = FW_RESULT_FIRST_STAMP + flight->stamp_count;
    for (size_t i = 0; i < flight->entries.count; i++) {
        fw_flight_entry *entry = &flight->entries.items[i];
        entry->first_result = count;
        count += entry->script ? entry->script->stamp_count : 0;
    }
    return count;
}

VkResult fw_flight_prepare(fw_timed_queue *queue, fw_flight *flight) {
    fw_vk_device *device = queue->device;
    uint32_t result_count = lay_out_results(flight);
    if (flight->is_timed && !reserve_stamps(device, flight))
        fw_flight_lose(queue, flight, FW_OUT_OF_QUERIES);
    if (flight->is_timed && !reserve_results(device, flight, result_count))
        fw_flight_lose(queue, flight, FW_OUT_OF_MEMORY);
    if (flight->is_timed)
        flight->results[FW_RESULT_IS_READY] = 0;
    if (flight->is_timed && queue->method == FW_TIMED_BY_HOST) {
        for (uint32_t stamp = 0; stamp < flight->stamp_count; stamp += FW_QUERY_BLOCK_SIZE) {
            fw_plan_item own = own_stamps(flight, stamp, false);
            device->next.ResetQueryPool(device->handle, own.pool, own.first, own.count);
        }
    }
    VkResult result = record_helpers(queue, flight);
    if (result != VK_SUCCESS)
        fw_flight_lose(queue, flight, FW_OUT_OF_MEMORY);
    return result;
}

bool fw_flight_has_results(fw_timed_queue *queue, fw_flight *flight) {
    if (queue->method == FW_TIMED_FULLY)
        return __atomic_load_n(&flight->results[FW_RESULT_IS_READY], __ATOMIC_ACQUIRE) != 0;
    fw_vk_device *device = queue->device;
    for (uint32_t stamp = 0; stamp < flight->stamp_count; stamp += FW_QUERY_BLOCK_SIZE) {
        fw_plan_item own = own_stamps(flight, stamp, true);
        if (device->next.GetQueryPoolResults(device->handle, own.pool, own.first, own.count,
                                             own.count * sizeof(uint64_t),
                                             flight->results + own.result, sizeof(uint64_t),
                                             VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
            return false;
    }
    return true;
}

void fw_flight_lose(fw_timed_queue *queue, fw_flight *flight, const char *reason) {
    if (!flight->is_timed)
        return;
    flight->is_timed = false;
    uint64_t count = 1 + flight->label_count;
    for (size_t i = 0; i < flight->entries.count; i++) {
        const fw_flight_entry *entry = &flight->entries.items[i];
        count += entry->has_stamp_before;
        for (size_t j = 0; entry->script && j < entry->script->steps.count; j++)
            count += !entry->script->steps.items[j].is_end;
    }
    if (flight->submit.recording == fw_gpu_recording())
        fw_gpu_lost(queue->clock.track, count, reason);
}

void fw_flight_clear(fw_flight *flight) {
    for (size_t i = 0; i < flight->entries.count; i++)
        fw_script_release(flight->entries.items[i].script);
    flight->entries.count = flight->text.count = flight->label_count = 0;
}

void fw_flight_free(fw_timed_queue *queue, fw_flight *flight) {
    fw_flight_clear(flight);
    free_results(queue->device, flight);
    fw_queries_return(&fw_timing_of(queue->device)->queries, &flight->blocks);
    free(flight->entries.items);
    free(flight->text.items);
    free(flight->helpers.items);
    free(flight->plan.items);
    free(flight);
}
