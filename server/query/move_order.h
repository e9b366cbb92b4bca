/* A stretch's moves in order of time, and then of the file. It holds only the blocks that overlap
 * in time, and a few that come next. */
#pragma once
#include "query/moves.h"

/* A damaged block is added to `gaps` when its time comes. */
void fw_read_moves(fw_query_context *context, const fw_move_filter *filter, fw_gap_map *gaps,
                   fw_move_taker *take, void *take_context);
