#include "queries.h"

enum { POOL_SIZE = 4096, MAX_POOLS = 64 };

void fw_queries_init(fw_queries *queries, fw_vk_device *device) {
    *queries = (fw_queries){.device = device};
    pthread_mutex_init(&queries->lock, NULL);
}

void fw_queries_free(fw_queries *queries) {
    fw_vk_device *device = queries->device;
    for (size_t i = 0; i < queries->pools.count; i++)
        device->next.DestroyQueryPool(device->handle, queries->pools.items[i], NULL);
    free(queries->pools.items);
    free(queries->unused.items);
    pthread_mutex_destroy(&queries->lock);
}

static void add_pool(fw_queries *queries) {
    fw_vk_device *device = queries->device;
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = POOL_SIZE};
    VkQueryPool pool;
    if (device->next.CreateQueryPool(device->handle, &info, NULL, &pool) != VK_SUCCESS)
        return;
    FW_PUSH(queries->pools, pool);
    for (uint32_t end = POOL_SIZE; end > 0; end -= FW_QUERY_BLOCK_SIZE)
        FW_PUSH(queries->unused, (fw_query_block){pool, end - FW_QUERY_BLOCK_SIZE});
}

bool fw_queries_borrow(fw_queries *queries, fw_query_blocks *blocks) {
    pthread_mutex_lock(&queries->lock);
    if (queries->unused.count == 0 && queries->pools.count < MAX_POOLS)
        add_pool(queries);
    bool has_block = queries->unused.count > 0;
    if (has_block)
        FW_PUSH(*blocks, queries->unused.items[--queries->unused.count]);
    pthread_mutex_unlock(&queries->lock);
    return has_block;
}

void fw_queries_return(fw_queries *queries, fw_query_blocks *blocks) {
    pthread_mutex_lock(&queries->lock);
    while (blocks->count > 0)
        FW_PUSH(queries->unused, blocks->items[--blocks->count]);
    pthread_mutex_unlock(&queries->lock);
    free(blocks->items);
    *blocks = (fw_query_blocks){0};
}
