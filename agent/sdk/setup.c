/* Making the region on first use, and again in a forked child. */
#include <stdlib.h>

#include "runtime.h"

enum { DEFAULT_POOLED_CHUNKS = (32 << 20) / FW_CHUNK_BYTES, RESERVE_SHARE = 8 };
enum { NOT_STARTED, STARTING, DONE };

static const uint32_t gate_unset = FW_GATE_UNSET, gate_closed = 0;
const uint32_t *fw_gate_ = &gate_unset;
uint64_t *fw_sdk_chunks;

static uint32_t progress = NOT_STARTED, starting_tid;
static fw_region *region, *parent_region;
static size_t region_bytes;
static char forking_thread_name[FW_SHORT_NAME_BYTES];
static uint32_t forking_tid;

static unsigned unit_bits(char unit) {
    static const char units[] = "kmg";
    const char *found = strchr(units, unit | 0x20);
    return found ? 10 * (unsigned)(found - units + 1) : 0;
}

static uint32_t pooled_chunks(void) {
    const char *text = getenv("FRAMEWAKE_BUFFER");
    if (!text || *text < '1' || *text > '9')
        return DEFAULT_POOLED_CHUNKS;
    uint64_t number = 0;
    for (; *text >= '0' && *text <= '9'; text++)
        number = number >> 32 ? number : number * 10 + (uint64_t)(*text - '0');
    uint64_t bytes = (number >> 31 ? (uint64_t)1 << 31 : number) << unit_bits(*text);
    uint64_t chunks = bytes / FW_CHUNK_BYTES;
    if (chunks < FW_MIN_POOLED_CHUNKS)
        return FW_MIN_POOLED_CHUNKS;
    return chunks > FW_MAX_POOLED_CHUNKS ? FW_MAX_POOLED_CHUNKS : (uint32_t)chunks;
}

static void fill_in(uint32_t pooled) {
    fw_region_header *header = &region->header;
    header->version = FW_REGION_VERSION;
    header->chunks = FW_FIRST_POOLED_CHUNK + pooled;
    header->counter = FW_COUNTER_KIND;
    uint32_t reserve_start = header->chunks - pooled / RESERVE_SHARE;
    header->pools[FW_POOL_ORDINARY] = (fw_pool){0, FW_FIRST_POOLED_CHUNK, reserve_start};
    header->pools[FW_POOL_RESERVE] = (fw_pool){0, reserve_start, header->chunks};
    /* Scopes that were open at a fork hold the parent's epoch, which must not be taken for ours. */
    header->last_epoch = parent_region ? parent_region->header.last_epoch : 0;
    fw_sdk_chunks = (uint64_t *)((char *)region + FW_CHUNKS_OFFSET);
    fw_sdk_init_descriptions(region, parent_region);
    fw_sdk_init_meta(region, parent_region);
    fw_ring *ring = fw_sdk_tid() == forking_tid ? fw_sdk_own_ring(region) : NULL;
    if (ring)
        memcpy(ring->name, forking_thread_name, sizeof ring->name);
    FW_STORE(header->magic, FW_REGION_MAGIC, RELEASE);
}

static void set_up(void) {
    fw_sdk_install_hooks();
    uint32_t pooled = pooled_chunks();
    region_bytes = FW_CHUNKS_OFFSET + (size_t)(FW_FIRST_POOLED_CHUNK + pooled) * FW_CHUNK_BYTES;
    region = fw_sdk_map(region_bytes);
    if (region) {
        fill_in(pooled);
        fw_sdk_wait_for_agent(region);
        if (!parent_region)
            FW_STORE(region->header.whole_epoch, FW_LOAD(region->header.gate, ACQUIRE), RELEASE);
    }
#ifndef _WIN32
    if (parent_region && region) {
        fw_sdk_unmap_disowned(parent_region);
        parent_region = NULL;
    }
#endif
    FW_STORE(fw_gate_, region ? &region->header.gate : &gate_closed, RELEASE);
}

fw_region *fw_sdk_region(void) {
    uint32_t seen = FW_LOAD(progress, ACQUIRE);
    if (seen == NOT_STARTED && FW_SWAP_IF(progress, seen, STARTING)) {
        FW_STORE(starting_tid, fw_sdk_tid(), RELAXED);
        set_up();
        FW_STORE(progress, DONE, RELEASE);
    }
    while (FW_LOAD(progress, ACQUIRE) != DONE) {
        /* Set-up has called the game's allocator, and that has zones. */
        if (FW_LOAD(starting_tid, RELAXED) == fw_sdk_tid())
            return NULL;
        fw_sdk_sleep_us(100);
    }
    return region;
}

#ifndef _WIN32
void fw_sdk_after_fork(void) {
    if (region) {
        memcpy(forking_thread_name, fw_sdk_ring->name, sizeof forking_thread_name);
        fw_sdk_disown(region, region_bytes);
        /* If set-up was under way in another thread, no call site has a token from this one. */
        if (progress == DONE)
            parent_region = region;
    }
    forking_tid = fw_sdk_tid();
    region = NULL;
    progress = NOT_STARTED;
    fw_sdk_ring = &fw_sdk_no_ring;
    fw_gate_ = &gate_unset;
}
#endif

void fw_sdk_unload(void) {
    if (FW_LOAD(progress, ACQUIRE) != DONE || !region)
        return;
    FW_STORE(fw_gate_, &gate_closed, RELEASE);
    FW_STORE(region->header.unloaded, 1, RELEASE);
    fw_sdk_abandon(region, region_bytes);
}
