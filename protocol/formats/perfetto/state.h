/* What the files of the importer's core share. */
#pragma once
#include "formats/perfetto/arena.h"
#include "formats/perfetto/sequence.h"

enum { FW_MAX_PERFETTO_PARTS = 8, FW_MAX_NAMED_TASKS = 1 << 18 };

typedef struct {
    fw_map process_names, thread_names, pids; /* By pid, tid and tid. */
    fw_map pid_by_thread;                     /* By the thread's id in the import. */
    uint32_t stand_in;
} fw_perfetto_tasks;

typedef struct {
    fw_perfetto trace;
    void *parts[FW_MAX_PERFETTO_PARTS];
    fw_arena arena;
    fw_clocks *clocks;
    fw_map sequences;
    size_t interned_bytes;
    fw_perfetto_tasks tasks;
    fw_buffer record;
    int64_t first_ns, last_ns; /* Of events; `first_ns` is the greater until there is one. */
    uint64_t realtime_ns;      /* A reading of the wall clock; 0 if there is none. */
    uint64_t packets, damaged, timeless, refused;
} fw_perfetto_state;

static inline fw_perfetto_state *fw_perfetto_state_of(fw_perfetto *trace) {
    return (fw_perfetto_state *)trace;
}

/* For an event that goes to the ordering stage without being deferred. */
static inline void fw_perfetto_reach(fw_perfetto *trace, int64_t time_ns) {
    fw_perfetto_state *state = fw_perfetto_state_of(trace);
    state->first_ns = FW_MIN(state->first_ns, time_ns);
    state->last_ns = FW_MAX(state->last_ns, time_ns);
}

/* container.c */
typedef void fw_packet_taker(fw_perfetto_state *state, const Pf__TracePacket *fields);
bool fw_perfetto_probe(fw_reader head);
void fw_perfetto_read_packets(fw_perfetto_state *state, fw_packet_taker *take);

/* tasks.c */
void fw_perfetto_learn_tasks(fw_perfetto_tasks *tasks, const Pf__TracePacket *fields);
void fw_perfetto_name_tasks(fw_perfetto *trace);
void fw_perfetto_tasks_free(fw_perfetto_tasks *tasks);

extern const fw_perfetto_part fw_perfetto_track_events, fw_perfetto_samples;
