/* Perfetto's tracks, by uuid, and the track of ours that each becomes. */
#pragma once
#include "formats/perfetto/part.h"

enum { FW_MAX_PERFETTO_TRACKS = 1 << 18 };

typedef struct {
    uint64_t uuid, parent, pid, tid;
    char *name; /* NULL if it has none. */
    bool is_process, is_thread, is_incremental;
    int64_t multiplier;
    /* From its first use on. */
    uint32_t id, counter_id, thread;
    fw_track_kind kind;
    uint64_t waiting_link; /* A flow that ends in the next slice. */
    uint64_t unfinished;   /* A bit for each open slice, the innermost lowest. */
} fw_perfetto_track;

typedef struct {
    fw_perfetto *trace;
    fw_map by_uuid;
    fw_map namesakes; /* How many tracks have each parent and name. */
    fw_buffer name;
} fw_perfetto_tracks;

void fw_perfetto_tracks_free(fw_perfetto_tracks *tracks);
void fw_perfetto_describe_track(fw_perfetto_tracks *tracks, const Pf__TrackDescriptor *descriptor);

/* These add the track if it is new, and give NULL if there are too many. */
fw_perfetto_track *fw_perfetto_track_at(fw_perfetto_tracks *tracks, uint64_t uuid);
fw_perfetto_track *fw_perfetto_track_of_thread(fw_perfetto_tracks *tracks, uint64_t pid,
                                               uint64_t tid);
fw_perfetto_track *fw_perfetto_track_of_process(fw_perfetto_tracks *tracks, uint64_t pid);
fw_perfetto_track *fw_perfetto_track_of_name(fw_perfetto_tracks *tracks,
                                             const fw_perfetto_track *parent, const char *name);

/* The thread's or process's track that it is, or is under. Without one, a track of neither. */
const fw_perfetto_track *fw_perfetto_owner(const fw_perfetto_tracks *tracks,
                                           const fw_perfetto_track *track);
/* Whether it is named as the export names frame sets, GPU queues and displays; or its gaps. */
bool fw_perfetto_is_marked(const fw_perfetto_track *track);
bool fw_perfetto_is_of_gaps(const fw_perfetto_track *track);
/* Sets `id`, `kind` and `thread`, for slices at this time. */
void fw_perfetto_place_slices(fw_perfetto_tracks *tracks, fw_perfetto_track *track,
                              int64_t time_ns);
/* Sets `counter_id`. */
void fw_perfetto_place_counter(fw_perfetto_tracks *tracks, fw_perfetto_track *track,
                               int64_t time_ns);
