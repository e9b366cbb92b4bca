/* Gives each of Perfetto's tracks a uuid, and describes it at its first use. */
#pragma once
#include "formats/perfetto/export/writer.h"

/* Zeroed, but for `writer`, it is ready. Free the maps when done. */
typedef struct {
    fw_pf_writer *writer;
    fw_map uuids;
    fw_map first_tracks; /* By thread. */
} fw_pf_track_writer;

uint64_t fw_pf_out_lane(fw_pf_track_writer *tracks, uint32_t track, uint32_t lane);
uint64_t fw_pf_out_counter(fw_pf_track_writer *tracks, uint32_t track, uint32_t description);
uint64_t fw_pf_out_gaps(fw_pf_track_writer *tracks);
