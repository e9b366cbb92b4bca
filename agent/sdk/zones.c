/* The hot path. */
#include "runtime.h"

/* A gate that has closed since the caller read it is harmless: a ring keeps its chunk between
 * epochs, and the next agent skips what comes before its own THREAD record. */
static inline bool try_append(uint32_t token, uint32_t gate) {
    fw_ring *ring = fw_sdk_ring;
    uint32_t cursor = ring->cursor;
    if (FW_RARELY(ring->fast_epoch != gate || cursor >= ring->limit))
        return false;
    uint64_t now = fw_read_counter();
    if (FW_RARELY((now - ring->base_ticks) >> (FW_TICK_BITS - 1)))
        return false;
    fw_sdk_chunks[cursor] = now << FW_TOKEN_BITS | token;
    FW_STORE(ring->cursor, cursor + 1, RELEASE);
    return true;
}

FW_NOINLINE static uint32_t begin_slowly(fw_call_site_ *site) {
    uint32_t epoch = fw_sdk_epoch();
    if (epoch)
        fw_sdk_write(&(fw_record){FW_CLASS_BEGIN, fw_sdk_site_token(site)});
    return epoch;
}

/* A scope passes the epoch that it began in, and one from an earlier epoch has nothing to end. */
FW_NOINLINE static void end_slowly(uint32_t gate) {
    if (fw_sdk_epoch() == gate || gate == FW_GATE_UNSET)
        fw_sdk_write(&(fw_record){FW_CLASS_END, FW_TOKEN_END});
}

uint32_t fw_begin_(fw_call_site_ *site, uint32_t gate) {
    uint32_t token = fw_sdk_known_token(site);
    if (FW_RARELY(!token || !try_append(token, gate)))
        return begin_slowly(site);
    return gate;
}

void fw_end_(uint32_t gate) {
    if (FW_RARELY(!try_append(FW_TOKEN_END, gate)))
        end_slowly(gate);
}

uint32_t fw_begin_described_(fw_description_id description) {
    uint32_t token = description >= FW_TOKEN_OVERFLOW && description < FW_DESCRIPTION_WORDS
                         ? description
                         : FW_TOKEN_OVERFLOW;
    uint32_t epoch = fw_sdk_epoch();
    if (epoch && !try_append(token, epoch))
        fw_sdk_write(&(fw_record){FW_CLASS_BEGIN, token});
    return epoch;
}
