/* The moves of each block that has any, in order of the blocks' starts. Such blocks are often tiny,
 * so they are read many at a time, and over a long range by other threads too. */
#pragma once
#include "query/entry_order.h"
#include "query/moves.h"

/* One block's moves, in order of time. */
typedef struct {
    fw_move_origin origin;
    uint64_t offset;
    size_t next, count;
    bool is_damaged; /* Then it has no moves, and stands for this gap. */
    fw_stretch gap;
    fw_move moves[];
} fw_move_run;

typedef struct fw_move_runs fw_move_runs;

fw_move_runs *fw_move_runs_open(fw_query_context *context, const fw_move_filter *filter);
void fw_move_runs_close(fw_move_runs *runs);
/* NULL at the end. Valid until the next call. */
const fw_stream_entry *fw_move_runs_next(fw_move_runs *runs);
/* Of the block that was just given. Call it at most once for each, and free() the result. */
fw_move_run *fw_move_runs_take(fw_move_runs *runs);
