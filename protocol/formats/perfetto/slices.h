/* Track events once they are read: their record, and what each becomes in time order. */
#pragma once
#include "formats/common/open_pairs.h"
#include "formats/perfetto/tracks.h"

enum { FW_MAX_EVENT_FLOWS = 64 };

typedef struct {
    uint64_t id;
    bool is_last;       /* The id may then begin another flow. */
    bool is_next_slice; /* It ends in the track's next slice, not the open one. */
} fw_flow;

typedef struct {
    fw_flow items[FW_MAX_EVENT_FLOWS];
    size_t count;
} fw_flows;

/* Zeroed, with `tracks.trace` set, it is ready. */
typedef struct {
    fw_perfetto_tracks tracks;
    fw_open_pairs open; /* On tracks that take whole spans, by uuid. */
    fw_map ended_flows; /* How often, by id. */
    uint64_t stray_ends;
    fw_buffer record;
    fw_block_cursor cursor;
} fw_slices;

/* `event` is a BEGIN, END, INSTANT or COUNTER, or a LINK that only carries `flows`. */
void fw_slices_defer(fw_slices *slices, const fw_perfetto_track *track, const fw_event *event,
                     const fw_flows *flows);
void fw_slices_take(fw_slices *slices, int64_t time_ns, fw_reader r);
void fw_slices_finish(fw_slices *slices);
void fw_slices_free(fw_slices *slices);
/* The link that a flow is now. */
uint64_t fw_slices_link(fw_slices *slices, const fw_flow *flow);
