/* The stretches of a capture in which events were lost. Past a limit, gaps that are close together
 * count as one, so that memory stays flat. */
#pragma once
#include "store/contents.h"

typedef struct {
    int64_t begin_ns, end_ns;
} fw_stretch;

/* In order and apart. Free `items`. */
typedef FW_ARRAY(fw_stretch) fw_gap_map;

void fw_gap_map_load(fw_gap_map *map, fw_capture *capture);
bool fw_gap_map_touches(const fw_gap_map *map, int64_t from_ns, int64_t to_ns);
