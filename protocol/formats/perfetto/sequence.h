/* What the packets of one writer share: interned data, defaults, clocks and running totals. */
#pragma once
#include "formats/perfetto/clocks.h"

enum { FW_MAX_SEQUENCES = 1 << 16, FW_MAX_INTERNED_BYTES = 64 << 20, FW_MAX_EXTRA_COUNTERS = 8 };

/* By their field numbers in InternedData, as in fw_perfetto_table. */
enum {
    FW_INTERNED_CATEGORIES = 1,
    FW_INTERNED_NAMES = 2,
    FW_INTERNED_TAG_NAMES = 3,
    FW_INTERNED_LOCATIONS = 4, /* The file, and the line. */
    FW_INTERNED_FUNCTIONS = 5,
    FW_INTERNED_FRAMES = 6, /* Function, mapping, address. */
    FW_INTERNED_STACKS = 7,
    FW_INTERNED_BUILD_IDS = 16,
    FW_INTERNED_PATHS = 17,
    FW_INTERNED_MAPPINGS = 19, /* The build id's number as bytes, and the parts of the path. */
    FW_INTERNED_LOGS = 20,
    FW_INTERNED_TAG_TEXTS = 29,
    FW_INTERNED_TOTALS = 1000, /* Not in the file: an incremental counter's value, by its track. */
};

typedef struct {
    char *bytes; /* A NUL follows them. */
    size_t size, count;
    uint32_t symbol; /* Of a frame, once it has been used. */
    uint64_t numbers[];
} fw_interned;

typedef struct {
    uint64_t uuids[FW_MAX_EXTRA_COUNTERS];
    size_t count;
} fw_extra_counters;

typedef struct {
    uint32_t clock;
    uint64_t track;
    fw_extra_counters integers, reals;
    int64_t sample_period_ns;
} fw_sequence_defaults;

struct fw_perfetto_sequence {
    fw_map interned;
    size_t interned_bytes, *all_interned_bytes;
    uint64_t refused;
    fw_private_clocks clocks;
    fw_sequence_defaults defaults;
    bool has_state;
    /* From a thread descriptor, for events that name no track or have no timestamp. */
    bool has_thread;
    uint64_t pid, tid, time_us;
    /* Packets that are lost since the one at `latest_ns`. */
    uint64_t lost;
    bool has_latest;
    int64_t latest_ns;
};

void fw_sequence_clear(fw_perfetto_sequence *sequence);
void fw_sequence_free(fw_perfetto_sequence *sequence);
void fw_sequence_set_defaults(fw_perfetto_sequence *sequence, const Pf__PacketDefaults *defaults);
void fw_sequence_intern(fw_perfetto *trace, fw_perfetto_sequence *sequence,
                        const Pf__InternedData *data);

/* NULL if there is none. */
fw_interned *fw_sequence_find(const fw_perfetto_sequence *sequence, unsigned table, uint64_t iid);
const char *fw_sequence_text(const fw_perfetto_sequence *sequence, unsigned table, uint64_t iid);
/* Adds to the total of a counter's track, and gives that. */
double fw_sequence_accumulate(fw_perfetto_sequence *sequence, uint64_t uuid, double step);
