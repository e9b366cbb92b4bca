#include "query/gap_map.h"

#include "model/lost_samples.h"
#include "store/walk.h"

enum { MAX_STRETCHES = 1 << 17 };

typedef struct {
    fw_gap_map *map;
    uint32_t tracks;
    const fw_stream *stream;
    int64_t tolerance_ns;
} loading;

static int by_begin(const void *a, const void *b) {
    return FW_ORDER(((const fw_stretch *)a)->begin_ns, ((const fw_stretch *)b)->begin_ns);
}

static void join(fw_gap_map *map, int64_t tolerance_ns) {
    FW_SORT(*map, by_begin);
    size_t kept = 0;
    for (size_t i = 0; i < map->count; i++) {
        if (kept && map->items[i].begin_ns - map->items[kept - 1].end_ns <= tolerance_ns)
            map->items[kept - 1].end_ns = FW_MAX(map->items[kept - 1].end_ns, map->items[i].end_ns);
        else
            map->items[kept++] = map->items[i];
    }
    map->count = kept;
}

static void add_gap(void *context, const fw_gap *gap) {
    loading *load = context;
    if (gap->track ? !fw_track_is_among(fw_track_of(&load->stream->ids, gap->track), load->tracks)
                   : fw_gap_is_of_samples(gap))
        return;
    FW_PUSH(*load->map, (fw_stretch){fw_capture_time(load->stream, gap->begin_ns),
                                     fw_capture_time(load->stream, gap->end_ns)});
    if (load->map->count < MAX_STRETCHES)
        return;
    join(load->map, load->tolerance_ns);
    while (load->map->count > MAX_STRETCHES / 2) {
        load->tolerance_ns = FW_MAX(load->tolerance_ns * 4, 1000);
        join(load->map, load->tolerance_ns);
    }
}

void fw_gap_map_load(fw_gap_map *map, fw_capture *capture, uint32_t tracks) {
    *map = (fw_gap_map){0};
    loading load = {map, tracks};
    fw_walk walk = {0};
    for (size_t i = 0; i < capture->streams.count; i++) {
        load.stream = &capture->streams.items[i];
        fw_walk_start(&walk, capture, load.stream, (fw_walk_filter){FW_HAS_GAPS});
        for (const fw_entry *entry; (entry = fw_walk_next(&walk));)
            fw_capture_gaps(capture, entry, add_gap, &load);
    }
    fw_walk_free(&walk);
    join(map, 0);
}

void fw_gap_map_add(fw_gap_map *map, int64_t begin_ns, int64_t end_ns) {
    FW_PUSH(*map, (fw_stretch){begin_ns, end_ns});
    join(map, 0);
}

void fw_gap_map_tidy(fw_gap_map *map) {
    join(map, 0);
}

int64_t fw_gap_map_next(const fw_gap_map *map, int64_t time_ns) {
    size_t low = 0;
    for (size_t high = map->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (map->items[middle].end_ns <= time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low < map->count ? map->items[low].begin_ns : INT64_MAX;
}

bool fw_gap_map_touches(const fw_gap_map *map, int64_t from_ns, int64_t to_ns) {
    return fw_gap_map_next(map, fw_time_clamp(from_ns) - 1) < to_ns;
}
