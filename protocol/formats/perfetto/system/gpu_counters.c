/* GPU counters. Most values describe the stretch that ends at their timestamp, so they are moved
 * back to the sample before. */
#include <stdio.h>

#include "formats/perfetto/system.pb-c.h"
#include "formats/perfetto/system/parts.h"

enum { MAX_COUNTERS = 1 << 14, FORWARDS = 2 };

typedef struct {
    char name[160];
    bool looks_forwards, has_sample;
    int64_t last_ns;
    uint32_t track;
} counter;

typedef struct {
    uint64_t key;
    fw_value value;
} sample;

typedef struct {
    fw_perfetto *trace;
    fw_map by_key;
} counters;

static void *open_part(fw_perfetto *trace) {
    counters *self = fw_alloc(sizeof *self);
    self->trace = trace;
    return self;
}

/* Ids are global to the trace, unless their list is interned: then they are local to `scope`. */
static uint64_t key_of(uint32_t scope, uint32_t id) {
    return (uint64_t)scope << 32 | id;
}

static counter *counter_of(counters *self, uint64_t key) {
    counter *found = fw_map_pointer(&self->by_key, key);
    if (found)
        return found;
    if (self->by_key.count == MAX_COUNTERS) {
        fw_board_warn(&self->trace->import->board,
                      "more than %d GPU counters: later ones are left out", MAX_COUNTERS);
        return NULL;
    }
    fw_map_set_pointer(&self->by_key, key, found = fw_alloc(sizeof *found));
    snprintf(found->name, sizeof found->name, "gpu_counter(%u)", (uint32_t)key);
    return found;
}

static void declare(counters *self, const Pfs__CounterList *list, uint32_t scope, uint32_t gpu) {
    for (size_t i = 0; list && i < list->n_specs; i++) {
        const Pfs__CounterSpec *spec = list->specs[i];
        counter *declared = counter_of(self, key_of(scope, spec->id));
        if (!declared)
            return;
        declared->looks_forwards = spec->direction == FORWARDS;
        if (spec->name && gpu)
            snprintf(declared->name, sizeof declared->name, "%.128s (GPU %u)", spec->name, gpu);
        else if (spec->name)
            snprintf(declared->name, sizeof declared->name, "%.128s", spec->name);
    }
}

static uint32_t declare_interned(counters *self, const fw_perfetto_packet *packet, uint64_t iid) {
    ProtobufCBinaryData bytes =
        fw_perfetto_interned(packet, FW_PERFETTO_GPU_COUNTER_DESCRIPTORS, iid);
    const Pfs__InternedCounterList *entry =
        bytes.data ? fw_perfetto_unpack(self->trace, &pfs__interned_counter_list__descriptor, bytes)
                   : NULL;
    uint32_t scope = (uint32_t)fw_hash_number(packet->fields->trusted_packet_sequence_id, iid) | 1;
    if (entry)
        declare(self, entry->list, scope, entry->gpu_id);
    return scope;
}

static void read_packet(void *context, const fw_perfetto_packet *packet) {
    counters *self = context;
    if (!packet->fields->has_gpu_counter_event)
        return;
    const Pfs__GpuCounters *event = fw_perfetto_unpack(self->trace, &pfs__gpu_counters__descriptor,
                                                       packet->fields->gpu_counter_event);
    if (!event)
        return;
    uint32_t scope = event->has_list_iid ? declare_interned(self, packet, event->list_iid) : 0;
    declare(self, event->list, scope, event->gpu_id);
    for (size_t i = 0; packet->has_time && i < event->n_values; i++) {
        const Pfs__CounterValue *value = event->values[i];
        sample kept = {key_of(scope, value->id), {FW_VALUE_INT, .integer = value->integer}};
        if (value->has_real)
            kept.value = (fw_value){FW_VALUE_FLOAT, .real = value->real};
        if (value->has_integer || value->has_real)
            fw_perfetto_defer(self->trace, &fw_perfetto_gpu_counters_part, packet->time_ns, &kept,
                              sizeof kept);
    }
}

static void write_value(counters *self, counter *of, int64_t time_ns, fw_value value) {
    fw_board *board = &self->trace->import->board;
    if (!of->track)
        of->track = fw_board_add_track(board, &(fw_track_def){0, FW_TRACK_COUNTER, of->name});
    fw_sink_event(board->sink, of->track, &(fw_event){FW_EVENT_COUNTER, time_ns, .value = value});
}

static void take(void *context, int64_t time_ns, fw_reader r) {
    counters *self = context;
    sample kept;
    memcpy(&kept, fw_read_bytes(&r, sizeof kept), sizeof kept);
    counter *of = counter_of(self, kept.key);
    if (!of)
        return;
    if (of->looks_forwards || of->has_sample)
        write_value(self, of, of->looks_forwards ? time_ns : of->last_ns, kept.value);
    of->has_sample = true;
    of->last_ns = time_ns;
}

static void finish(void *context) {
    counters *self = context;
    FW_MAP_EACH(slot, &self->by_key) {
        counter *of = slot->pointer;
        if (of->has_sample && !of->looks_forwards)
            write_value(self, of, of->last_ns, (fw_value){FW_VALUE_INT});
    }
}

static void free_part(void *context) {
    counters *self = context;
    fw_map_free_all(&self->by_key);
    free(self);
}

const fw_perfetto_part fw_perfetto_gpu_counters_part = {open_part, read_packet, take, finish,
                                                        free_part};
