/* The latest of each definition that a ring's events may still refer to. Zeroed, it is empty. */
#pragma once
#include "flight/piece.h"
#include "model/threads.h"

typedef struct {
    fw_map lasting; /* Descriptions, symbols, meta and notices, which have limits of their own. */
    fw_map passing; /* Processes, threads and tracks. */
    uint64_t last_rank;
    fw_buffer scratch;
} fw_ring_names;

void fw_ring_names_free(fw_ring_names *names);
void fw_ring_names_set(fw_ring_names *names, const fw_definition *definition);
void fw_ring_names_end_track(fw_ring_names *names, uint32_t track, int64_t time_ns);
/* Of a frame set. */
uint32_t fw_ring_names_priority(const fw_ring_names *names, uint32_t track);
/* Drops the threads and tracks that ended before this time, and then the processes that have none
 * left and that `table` has forgotten. */
void fw_ring_names_forget(fw_ring_names *names, int64_t before_ns, const fw_thread_table *table);
/* Adds a hold on each, in no order. */
void fw_ring_names_share(const fw_ring_names *names, fw_pieces *out);
