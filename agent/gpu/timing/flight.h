/* A flight is one batch on its way through a queue. Small command buffers of ours go before,
 * between and after the game's: they reset its queries, write timestamps, and copy all results to
 * memory that belongs to this flight alone, so the game may submit the same work again at once. */
#pragma once
#include "script.h"

typedef struct fw_timed_queue fw_timed_queue;

typedef struct {
    VkCommandBuffer handle;
    fw_script *script;     /* May be NULL. */
    bool has_stamp_before; /* False if it resumes a render pass, and shares the span before. */
    size_t name;           /* An offset into the flight's text. */
    uint32_t first_result; /* Its script's. */
} fw_flight_entry;

/* Has no padding, so that plans can be compared as bytes. */
typedef struct {
    VkQueryPool pool;
    enum { FW_PLAN_RESET, FW_PLAN_STAMP, FW_PLAN_COPY, FW_PLAN_SIGNAL, FW_PLAN_END_BUFFER } action;
    uint32_t first, count, result;
} fw_plan_item;
typedef FW_ARRAY(fw_plan_item) fw_plan;

/* The results are a word that is set last, the flight's own stamps, and then each script's. */
enum { FW_RESULT_IS_READY, FW_RESULT_FIRST_STAMP };

typedef struct fw_flight {
    struct fw_flight *next;
    uint64_t serial;
    fw_gpu_call submit;
    bool is_timed; /* Otherwise it only resets queries. */
    FW_ARRAY(fw_flight_entry) entries;
    fw_names text; /* Begins with the queue's labels. */
    size_t label_count;
    uint32_t stamp_count;

    /* Kept from one use to the next. */
    fw_query_blocks blocks;
    FW_ARRAY(VkCommandBuffer) helpers; /* One for each stamp. */
    fw_plan plan;                      /* What the helpers hold. */
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint64_t *results;
    uint32_t result_capacity;
} fw_flight;

/* Readies the helpers for `entries`. If that fails, or the flight cannot be timed though `is_timed`
 * asks for it, its spans are counted as lost. */
VkResult fw_flight_prepare(fw_timed_queue *queue, fw_flight *flight);
/* Never waits. */
bool fw_flight_has_results(fw_timed_queue *queue, fw_flight *flight);
/* Counts its spans as lost, and stops timing it. */
void fw_flight_lose(fw_timed_queue *queue, fw_flight *flight, const char *reason);
/* Lets go of the game's scripts. */
void fw_flight_clear(fw_flight *flight);
void fw_flight_free(fw_timed_queue *queue, fw_flight *flight);
