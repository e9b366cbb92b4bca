/* The thread whose time a frame's length measures. */
#pragma once
#include "query/frame_list.h"
#include "query/gap_map.h"

/* The one that marks the frames, if the capture says. Else the one whose zones, or failing that
 * whose turns on a CPU, keep step with the ends of these frames. NULL if none does. */
const fw_thread_row *fw_pacing_thread(fw_query_context *context, const fw_frame_list *list,
                                      const fw_stretch *frames, size_t count);
