#include "formats/common/displays.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    uint32_t track, frame_set, description;
    int64_t last_ns, last_count;
} display;

void fw_displays_free(fw_displays *displays) {
    fw_map_free_all(&displays->by_number);
}

static uint32_t add_track(fw_board *board, fw_track_def track, uint64_t number,
                          const char *suffix) {
    char name[48];
    snprintf(name, sizeof name, "Display %" PRIu64 "%s", number, suffix);
    track.name = name;
    return fw_board_add_track(board, &track);
}

static void end_frame(fw_displays *displays, display *shown, uint64_t number, int64_t time_ns,
                      int64_t count) {
    if (!shown->frame_set)
        shown->frame_set = add_track(
            displays->board, (fw_track_def){0, FW_TRACK_FRAMES, .priority = FW_FRAMES_VBLANKS},
            number, " vblanks");
    /* Vblanks are not reported while nobody waits for them, which is no hitch. */
    bool skips = count >= 0 && shown->last_count >= 0 && count - shown->last_count != 1;
    fw_sink_event(displays->board->sink, shown->frame_set,
                  &(fw_event){FW_EVENT_FRAME, time_ns, .flags = skips ? FW_FLAG_LOST_MARKS : 0,
                              .duration_ns = time_ns - shown->last_ns});
    displays->frames++;
}

void fw_displays_vblank(fw_displays *displays, uint64_t number, int64_t time_ns, int64_t count) {
    fw_board *board = displays->board;
    display *shown = fw_map_pointer(&displays->by_number, number);
    if (!shown && displays->by_number.count == FW_MAX_DISPLAYS) {
        fw_board_warn(board, "more than %d displays: later ones are left out", FW_MAX_DISPLAYS);
        return;
    }
    if (!shown) {
        shown = fw_alloc(sizeof *shown);
        shown->track = add_track(board, (fw_track_def){0, FW_TRACK_DISPLAY}, number, "");
        shown->description = fw_board_describe(board, &(fw_description_def){0, "vblank"});
        fw_map_set_pointer(&displays->by_number, number, shown);
    } else if (time_ns > shown->last_ns) {
        end_frame(displays, shown, number, time_ns, count);
    } else {
        return;
    }
    fw_value value = {count >= 0 ? FW_VALUE_INT : FW_VALUE_NONE, .integer = count};
    fw_sink_event(board->sink, shown->track,
                  &(fw_event){FW_EVENT_INSTANT, time_ns, shown->description, .value = value});
    shown->last_ns = time_ns;
    shown->last_count = count;
}
