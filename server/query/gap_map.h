/* The stretches of a capture in which events were lost. Past a limit, gaps that are close together
 * count as one, so that memory stays flat. */
#pragma once
#include "store/contents.h"

typedef struct {
    int64_t begin_ns, end_ns;
} fw_stretch;

/* In order and apart. Free `items`. */
typedef FW_ARRAY(fw_stretch) fw_gap_map;

/* With the gaps of these kinds of track (see fw_track_is_among()), and those of no one track
 * but for lost stack samples. */
void fw_gap_map_load(fw_gap_map *map, fw_capture *capture, uint32_t tracks);
/* For damage that is met while reading. */
void fw_gap_map_add(fw_gap_map *map, int64_t begin_ns, int64_t end_ns);
/* Puts stretches that were pushed in any order in order, and apart. */
void fw_gap_map_tidy(fw_gap_map *map);
/* The beginning of the first gap that ends after this time; INT64_MAX if there is none. */
int64_t fw_gap_map_next(const fw_gap_map *map, int64_t time_ns);
bool fw_gap_map_touches(const fw_gap_map *map, int64_t from_ns, int64_t to_ns);
