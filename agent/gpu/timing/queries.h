/* A device's timestamp queries, lent in small blocks from a few large pools. Thread-safe. */
#pragma once
#include "base/memory.h"
#include "layer.h"

#include <pthread.h>

enum { FW_QUERY_BLOCK_SIZE = 64 };

typedef struct {
    VkQueryPool pool;
    uint32_t first;
} fw_query_block;
typedef FW_ARRAY(fw_query_block) fw_query_blocks;

typedef struct {
    fw_vk_device *device;
    pthread_mutex_t lock;
    FW_ARRAY(VkQueryPool) pools;
    fw_query_blocks unused;
} fw_queries;

void fw_queries_init(fw_queries *queries, fw_vk_device *device);
void fw_queries_free(fw_queries *queries);
/* Appends a block to `blocks`; false when the limit is reached or the driver refuses. */
bool fw_queries_borrow(fw_queries *queries, fw_query_blocks *blocks);
/* Takes all of them back, and frees the array. */
void fw_queries_return(fw_queries *queries, fw_query_blocks *blocks);
