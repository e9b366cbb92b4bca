/* The GPU's part in each frame, and what limited the frame. docs/json.md defines the terms. Memory
 * is fixed, and the work follows the frames that are asked for, not the capture's length. */
#pragma once
#include "query/frame_list.h"

typedef enum { FW_BOUND_UNKNOWN, FW_BOUND_CPU, FW_BOUND_GPU, FW_BOUND_WAIT, FW_BOUNDS } fw_bound;

typedef struct {
    bool has_time;
    int64_t gpu_ns;
    fw_bound bound;
} fw_frame_gpu;

typedef struct fw_frame_gpu_reader fw_frame_gpu_reader;

/* For frames of the list before the index `end`. NULL if the capture has no GPU work: the other
 * functions take that, and know nothing. */
fw_frame_gpu_reader *fw_frame_gpu_open(fw_query_context *context, fw_frame_list *list,
                                       uint64_t end);
void fw_frame_gpu_close(fw_frame_gpu_reader *reader);
/* Reads ahead, so ask in order. It calls fw_frame_at(). */
fw_frame_gpu fw_frame_gpu_at(fw_frame_gpu_reader *reader, uint64_t index);

/* NULL for FW_BOUND_UNKNOWN. */
const char *fw_bound_name(fw_bound bound);
