/* Which blocks hold a thread's zones in a stretch: those of its own track, and of the fibers that
 * it ran. */
#pragma once
#include "query/context.h"

typedef struct {
    int64_t reach_ns; /* No event of this block or those before it is later. */
    fw_entry entry;
    void *decoded; /* For the reader of the lane. */
} fw_lane_block;

/* One track. Its blocks are in order, and tell what is open all through the stretch. */
typedef struct {
    const fw_stream *stream;
    FW_ARRAY(fw_lane_block) blocks;
} fw_lane;

/* Zero all but the first three to start. */
typedef struct {
    fw_query_context *context;
    int64_t from_ns, to_ns;
    fw_map threads, fibers;
    bool has_read_fibers;
    fw_walk walk;
} fw_lanes;

void fw_zone_lanes_free(fw_lanes *lanes);
/* Lowers `until_ns` to when the thread changes lanes. Never NULL, but it may have no blocks. */
fw_lane *fw_lane_at(fw_lanes *lanes, const fw_thread_row *thread, int64_t time_ns,
                    int64_t *until_ns);
