/* Displays: each has a track of its vblanks, and a frame set that runs from one to the next. */
#pragma once
#include "model/board.h"

enum { FW_MAX_DISPLAYS = 64 };

/* Zeroed but for `board`, it is ready. */
typedef struct {
    fw_board *board;
    fw_map by_number;
    uint64_t frames;
} fw_displays;

void fw_displays_free(fw_displays *displays);
/* `count` is the display's own count of its vblanks, or negative if that is not known. */
void fw_displays_vblank(fw_displays *displays, uint64_t number, int64_t time_ns, int64_t count);
