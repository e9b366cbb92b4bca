/* The last stretch of a stream, compressed as the encoder left it. For one thread. */
#pragma once
#include "flight/names.h"
#include "flight/snapshot.h"

/* Set the first two fields, and zero the rest. */
typedef struct {
    uint64_t max_bytes;
    const fw_thread_table *threads; /* Tells which processes may yet be referred to. */

    fw_piece *start;
    fw_ring_names names;
    fw_pieces events; /* Oldest first, from `oldest` on. */
    size_t oldest;
    uint64_t bytes;
    fw_map tracks;         /* For each, a block without events that would follow its last. */
    uint32_t coming_track; /* Of the block whose message is next. */
    int64_t coming_first_ns, coming_last_ns;
    int64_t first_ns;      /* It has every event from here on. */
    int64_t crowded_to_ns; /* Events up to here were dropped for lack of memory. */
    int64_t now_ns;        /* The last watermark. */
    int64_t next_sweep_ns;
} fw_stretch;

void fw_stretch_free(fw_stretch *ring);

/* As the encoder's output calls them. */
void fw_stretch_take(fw_stretch *ring, const fw_message *message);
void fw_stretch_expect_block(fw_stretch *ring, const fw_block *block);
void fw_stretch_close_track(fw_stretch *ring, uint32_t track);

/* No save will start before this time. */
void fw_stretch_drop(fw_stretch *ring, int64_t before_ns);
/* From this time, or as early as it can, to the last watermark. */
fw_snapshot *fw_stretch_snapshot(const fw_stretch *ring, int64_t from_ns);
