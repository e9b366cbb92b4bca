/* Taking chunks, lock-free. The agent gives them back. */
#include "runtime.h"

uint32_t fw_sdk_take_chunk(fw_region *region, fw_pool_kind kind) {
    fw_pool *pool = &region->header.pools[kind];
    uint64_t list = FW_LOAD(pool->free_list, ACQUIRE);
    while ((uint32_t)list) {
        uint64_t rest = FW_LOAD(region->links[(uint32_t)list].next, RELAXED);
        if (FW_SWAP_IF(pool->free_list, list, ((list >> 32) + 1) << 32 | rest))
            return (uint32_t)list;
    }
    uint32_t fresh = FW_LOAD(pool->fresh, RELAXED);
    while (fresh < pool->end)
        if (FW_SWAP_IF(pool->fresh, fresh, fresh + 1))
            return fresh;
    return 0;
}

bool fw_sdk_has_chunk(fw_region *region) {
    fw_pool *pool = &region->header.pools[FW_POOL_ORDINARY];
    return (uint32_t)FW_LOAD(pool->free_list, RELAXED) || FW_LOAD(pool->fresh, RELAXED) < pool->end;
}
