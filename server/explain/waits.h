/* What a thread was doing at a moment and, if it waited, who was really working. */
#pragma once
#include "explain/account.h"
#include "explain/evidence.h"

typedef struct {
    fw_share share;     /* Without zones, key or times. */
    bool needs_zone;    /* Outside any zone, there is no evidence of what it did. */
    bool by_needs_zone; /* The same for `share.by`. */
} fw_doing;

/* Lowers `until_ns` to when the answer changes. `visit` differs from call to call, and is not 0. */
fw_doing fw_doing_at(fw_evidence *evidence, const fw_thread_row *thread, int64_t time_ns,
                     int64_t *until_ns, uint64_t visit);
