/* Android's frame timeline, given in time order: when each frame was expected, and how it went. */
#pragma once
#include "formats/common/import.h"
#include "formats/perfetto/system/frame_sets.h"

enum { FW_PERFETTO_MAX_OPEN_FRAMES = 1 << 14 };

/* Zeroed but for the first two, it is ready. */
typedef struct {
    fw_import *import;
    fw_perfetto_frame_sets *frame_sets;
    fw_map open;     /* By cookie. */
    fw_map expected; /* The processes' recent tokens. */
    uint64_t refused;
} fw_perfetto_timeline;

void fw_perfetto_timeline_event(fw_perfetto_timeline *self, const Pfs__FrameTimelineEvent *event,
                                int64_t time_ns);
/* Writes the open frames as unfinished. */
void fw_perfetto_timeline_finish(fw_perfetto_timeline *self);
void fw_perfetto_timeline_free(fw_perfetto_timeline *self);
