/* Exact statistics of a run of frames, in fixed memory. docs/json.md defines each. */
#pragma once
#include "query/frame_list.h"

enum { FW_FRAME_BARS = 24, FW_WORST_FRAMES = 5 };

typedef struct {
    uint64_t hitches, incomplete;
    uint64_t timed; /* Those that did not lose their marks: the rest is of them alone. */
    uint64_t total_ns;
    int64_t min_ns, p50_ns, p90_ns, p99_ns, max_ns, slowest_1pct_ns;
    int64_t bar_edges_ns[FW_FRAME_BARS + 1];
    uint64_t bars[FW_FRAME_BARS];
    struct {
        uint64_t index;
        fw_frame frame;
    } worst[FW_WORST_FRAMES];
} fw_frame_figures;

/* Of the frames from `first` up to `end`. */
void fw_figure_frames(fw_frame_list *list, uint64_t first, uint64_t end, fw_frame_figures *figures);
/* From 1, the shortest, up to `timed` of the same frames' figures. */
int64_t fw_frame_duration_of_rank(fw_frame_list *list, uint64_t first, uint64_t end,
                                  const fw_frame_figures *figures, uint64_t rank);
