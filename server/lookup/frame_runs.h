/* A set's frames added up in runs of equal length, few enough to keep in memory. The last sets that
 * were asked for are remembered, so a capture is read once, and a growing one only at its end. */
#pragma once
#include "query/frame_source.h"

/* Frames that lost their marks count as incomplete, and are in none of the times. */
typedef struct {
    int64_t start_ns, end_ns;
    int64_t total_ns, max_ns, worst_start_ns;
    uint64_t count, timed, hitches, incomplete;
    uint64_t worst; /* From its first frame. */
} fw_frame_sum;

/* `next` has the frames that follow those of `sum`. */
void fw_frame_sum_add(fw_frame_sum *sum, const fw_frame_sum *next);
void fw_frame_sum_add_frame(fw_frame_sum *sum, const fw_frame *frame);

typedef struct {
    fw_frame_sum sum;
    fw_frame_place place; /* Of its first frame. */
    int64_t typical_ns;   /* The median around that frame, or one just before it. */
} fw_frame_run;

typedef struct {
    FW_ARRAY(fw_frame_run) runs;
    uint64_t run_frames; /* A power of two. The last run may have fewer. */
    uint64_t count;
} fw_frame_runs;

/* Up to date with the capture, unless the query is cancelled. Others who want the same frames wait
 * until they are released. */
const fw_frame_runs *fw_frame_runs_take(fw_query_context *context, fw_frame_source *source);
void fw_frame_runs_release(const fw_frame_runs *runs);

/* Makes the frame with this index, at most `count`, the source's next. */
void fw_seek_frame(const fw_frame_runs *runs, fw_frame_source *source, uint64_t index);
/* The index of the first frame that starts at or after this time. It may move the source. */
uint64_t fw_find_frame(const fw_frame_runs *runs, fw_frame_source *source, int64_t time_ns);
