/* Converts between a trace's clocks, by its snapshots of simultaneous readings. */
#pragma once
#include "formats/perfetto/part.h"

enum { FW_MAX_CLOCKS = 64, FW_MAX_CLOCK_OFFSETS = 1 << 20 };

/* Clocks 64 to 127 mean something else on each sequence. Only the latest snapshot of one counts. */
typedef struct {
    uint32_t id, peer; /* `peer` is a shared clock, or 0 if the snapshot had none. */
    bool is_incremental;
    uint64_t unit_ns, latest_ns, offset_ns;
} fw_private_clock;

typedef FW_ARRAY(fw_private_clock) fw_private_clocks;
typedef struct fw_clocks fw_clocks;

fw_clocks *fw_clocks_new(void);
void fw_clocks_free(fw_clocks *clocks);
/* False if some of it was past a limit. */
bool fw_clocks_add(fw_clocks *clocks, fw_private_clocks *own, const Pf__ClockSnapshot *snapshot);
/* To the trace's clock. It moves an incremental clock on. `own` may be NULL. */
bool fw_clocks_convert(fw_clocks *clocks, fw_private_clocks *own, uint32_t clock, uint64_t time,
                       int64_t *time_ns);
