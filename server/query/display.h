/* The refresh rate and missed vblanks of one display, from its vblanks in order. */
#pragma once
#include "query/gap_map.h"
#include "query/item.h"
#include "query/rows.h"

typedef struct fw_display fw_display;

/* `gaps` outlives the display. */
fw_display *fw_display_new(const fw_track_row *track, const fw_gap_map *gaps);
void fw_display_free(fw_display *display);
void fw_display_add(fw_display *display, const fw_item *vblank);

/* In the order in which they are written. */
#define FW_DISPLAY_COLUMNS "vblanks", "period_ns", "refresh_hz", "missed", "pauses", "paused_ns"

void fw_display_write(const fw_display *display, fw_rows *rows);
