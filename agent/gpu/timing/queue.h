/* A queue's flights, from their submit until they can be used again. Hold `lock` for every call. */
#pragma once
#include "clock.h"
#include "spans.h"
#include "state.h"

#define FW_OUT_OF_MEMORY "the Vulkan driver is out of memory"

typedef struct {
    fw_flight *first, *last;
} fw_flight_list;

struct fw_timed_queue {
    pthread_mutex_t lock;
    fw_vk_device *device;
    VkQueue handle;
    uint32_t family;
    fw_timing_method method;
    fw_gpu_clock clock;
    fw_span_builder builder;
    fw_names labels; /* The queue's own, outermost first. */
    size_t label_count, labels_too_deep;

    VkCommandPool pool;
    fw_plan draft;
    fw_flight_list running, reported, spare;
    size_t flights_in_use;
    uint64_t serial; /* Of the last batch. */

    /* Results need no fence, but using a command buffer again does. One fence serves many. */
    VkFence fence;
    bool is_fence_pending;
    uint64_t fenced_serial, finished_serial;

    /* For the call in hand. */
    fw_flight_list boarding;
    FW_ARRAY(VkCommandBuffer) handles;
    FW_ARRAY(VkCommandBufferSubmitInfo) infos;
    FW_ARRAY(VkSubmitInfo) batches;
    FW_ARRAY(VkSubmitInfo2) batches2;
};

fw_timed_queue *fw_timed_queue_new(const fw_vk_queue *owner);
void fw_timed_queue_free(fw_timed_queue *queue);

/* A flight, with its helpers ready, for a batch of `count` command buffers that lie `stride` bytes
 * apart; NULL if the batch should go as it is. `obstacle`, if any, is why it cannot be timed. */
const fw_flight *fw_timed_queue_board(fw_timed_queue *queue, fw_gpu_call submit,
                                      const VkCommandBuffer *buffers, size_t stride, uint32_t count,
                                      const char *obstacle);
/* Call after the driver's submit, with its result. */
void fw_timed_queue_depart(fw_timed_queue *queue, VkResult result);
void fw_timed_queue_collect(fw_timed_queue *queue);
