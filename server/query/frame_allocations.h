/* What the threads of the frames' process allocated and freed during each frame. */
#pragma once
#include "query/frame_list.h"
#include "query/resources.h"

typedef struct fw_frame_allocations fw_frame_allocations;

/* For the frames from `first` to before `end`. NULL if the capture has no allocations. */
fw_frame_allocations *fw_frame_allocations_open(fw_query_context *context, fw_frame_list *list,
                                                uint64_t first, uint64_t end);
void fw_frame_allocations_close(fw_frame_allocations *reader);
/* Frames must be asked for in order. Valid until the next call; NULL if `reader` is. */
const fw_allocated *fw_frame_allocations_in(fw_frame_allocations *reader, const fw_frame *frame);
/* Of all the frames that were asked for. */
const fw_allocated *fw_frame_allocations_total(const fw_frame_allocations *reader);
