/* Android's graphics buffers: their events, given in time order, and the phases between them. */
#pragma once
#include "formats/common/import.h"
#include "formats/perfetto/system/frame_sets.h"

enum { FW_PERFETTO_MAX_BUFFERS = 1 << 16 };

/* Zeroed but for the first two, it is ready. */
typedef struct {
    fw_import *import;
    fw_perfetto_frame_sets *frame_sets;
    fw_map buffers, layers;
    uint64_t without_id, of_unknown_type;
} fw_perfetto_buffers;

void fw_perfetto_buffer_event(fw_perfetto_buffers *self, const Pfs__BufferEvent *event,
                              int64_t time_ns);
/* Writes the open phases as unfinished. */
void fw_perfetto_buffers_finish(fw_perfetto_buffers *self);
void fw_perfetto_buffers_free(fw_perfetto_buffers *self);
