#include "formats/perfetto/system/frame_sets.h"

/* For the next refresh, at 20 frames a second. A longer one means there was nothing to draw. */
enum { LONGEST_WAIT_NS = 50000000 };

typedef struct {
    uint32_t track;
    int64_t end_ns;
} frame_set;

void fw_perfetto_add_frame(fw_perfetto_frame_sets *sets, const fw_track_def *set, int64_t start_ns,
                           int64_t end_ns) {
    uint64_t key = fw_hash_text(set->process, set->name);
    frame_set *known = fw_map_pointer(&sets->by_name, key);
    if (known && start_ns - known->end_ns <= LONGEST_WAIT_NS)
        start_ns = known->end_ns;
    if (end_ns <= start_ns)
        return;
    if (!known && sets->by_name.count == FW_PERFETTO_MAX_LAYER_SETS) {
        fw_board_warn(sets->board, "more than %d layers have frames: later ones get no frame set",
                      FW_PERFETTO_MAX_LAYER_SETS);
        return;
    }
    if (!known) {
        fw_map_set_pointer(&sets->by_name, key, known = fw_alloc(sizeof *known));
        known->track = fw_board_add_track(sets->board, set);
    }
    known->end_ns = end_ns;
    fw_sink_event(sets->board->sink, known->track,
                  &(fw_event){FW_EVENT_FRAME, end_ns, .duration_ns = end_ns - start_ns});
}
