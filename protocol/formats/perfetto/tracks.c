#include "formats/perfetto/tracks.h"

#include <inttypes.h>

#include "base/text.h"
#include "formats/perfetto/state.h"
#include "model/limits.h"

enum { MAX_ANCESTORS = 32, MAX_NAME_BYTES = 256, THREAD_TIME = 1, THREAD_INSTRUCTIONS = 2 };

/* Seeds of the uuids that are made up for tracks without a descriptor. */
enum { OF_THREAD = 1, OF_PROCESS, OF_NAME };

void fw_perfetto_tracks_free(fw_perfetto_tracks *tracks) {
    FW_MAP_EACH(slot, &tracks->by_uuid) {
        free(((fw_perfetto_track *)slot->pointer)->name);
    }
    fw_map_free_all(&tracks->by_uuid);
    fw_map_free(&tracks->namesakes);
    fw_buffer_free(&tracks->name);
}

fw_perfetto_track *fw_perfetto_track_at(fw_perfetto_tracks *tracks, uint64_t uuid) {
    fw_perfetto_track *track = fw_map_pointer(&tracks->by_uuid, uuid);
    if (track)
        return track;
    if (tracks->by_uuid.count == FW_MAX_PERFETTO_TRACKS) {
        fw_perfetto_state_of(tracks->trace)->refused++;
        return NULL;
    }
    track = fw_alloc(sizeof *track);
    track->uuid = uuid;
    fw_map_set_pointer(&tracks->by_uuid, uuid, track);
    return track;
}

fw_perfetto_track *fw_perfetto_track_of_thread(fw_perfetto_tracks *tracks, uint64_t pid,
                                               uint64_t tid) {
    fw_perfetto_track *track =
        fw_perfetto_track_at(tracks, fw_hash_number(fw_hash_number(OF_THREAD, pid), tid));
    if (track) {
        track->is_thread = true;
        track->pid = pid;
        track->tid = tid;
    }
    return track;
}

fw_perfetto_track *fw_perfetto_track_of_process(fw_perfetto_tracks *tracks, uint64_t pid) {
    fw_perfetto_track *track = fw_perfetto_track_at(tracks, fw_hash_number(OF_PROCESS, pid));
    if (track) {
        track->is_process = true;
        track->pid = pid;
    }
    return track;
}

static uint64_t name_key(const fw_perfetto_track *track) {
    return fw_hash_text(track->parent, track->name);
}

static void set_name(fw_perfetto_tracks *tracks, fw_perfetto_track *track, const char *name) {
    char cut[MAX_NAME_BYTES];
    FW_TEXT_SET(cut, name);
    bool is_first = !track->name;
    free(track->name);
    track->name = fw_copy_text(cut);
    if (is_first)
        fw_map_set_number(&tracks->namesakes, name_key(track),
                          fw_map_number(&tracks->namesakes, name_key(track)) + 1);
}

fw_perfetto_track *fw_perfetto_track_of_name(fw_perfetto_tracks *tracks,
                                             const fw_perfetto_track *parent, const char *name) {
    uint64_t uuid = parent ? parent->uuid : 0;
    fw_perfetto_track *track =
        fw_perfetto_track_at(tracks, fw_hash_text(fw_hash_number(OF_NAME, uuid), name));
    if (track && !track->name) {
        track->parent = uuid;
        set_name(tracks, track, name);
    }
    return track;
}

static const char *name_in(const Pf__TrackDescriptor *descriptor) {
    uint32_t type = descriptor->counter ? descriptor->counter->type : 0;
    const char *names[] = {
        descriptor->thread ? descriptor->thread->thread_name : NULL,
        descriptor->name,
        descriptor->static_name,
        descriptor->atrace_name,
        type == THREAD_TIME ? "thread_time" : NULL,
        type == THREAD_INSTRUCTIONS ? "thread_instruction_count" : NULL,
    };
    for (size_t i = 0; i < FW_COUNT(names); i++)
        if (names[i] && *names[i])
            return names[i];
    return NULL;
}

void fw_perfetto_describe_track(fw_perfetto_tracks *tracks, const Pf__TrackDescriptor *descriptor) {
    fw_perfetto_track *track = fw_perfetto_track_at(tracks, descriptor->uuid);
    if (!track)
        return;
    if (descriptor->parent_uuid)
        track->parent = descriptor->parent_uuid;
    if (name_in(descriptor))
        set_name(tracks, track, name_in(descriptor));
    if (descriptor->thread) {
        track->is_thread = true;
        track->pid = (uint32_t)descriptor->thread->pid;
        track->tid = (uint64_t)descriptor->thread->tid;
    } else if (descriptor->process) {
        track->is_process = true;
        track->pid = (uint32_t)descriptor->process->pid;
    } else if (descriptor->counter) {
        track->is_incremental = descriptor->counter->is_incremental;
        track->multiplier = descriptor->counter->unit_multiplier;
    }
}

const fw_perfetto_track *fw_perfetto_owner(const fw_perfetto_tracks *tracks,
                                           const fw_perfetto_track *track) {
    for (int i = 0; i < MAX_ANCESTORS && !track->is_thread && !track->is_process; i++) {
        const fw_perfetto_track *parent = fw_map_pointer(&tracks->by_uuid, track->parent);
        if (!track->parent || !parent)
            break;
        track = parent;
    }
    return track;
}

static fw_thread *thread_of(fw_perfetto_tracks *tracks, const fw_perfetto_track *owner,
                            int64_t time_ns) {
    fw_thread *thread = fw_perfetto_thread(tracks->trace, owner->pid, owner->tid, time_ns);
    if (owner->name && !thread->named_by_game)
        fw_thread_rename(&tracks->trace->import->threads, thread, owner->name, true);
    return thread;
}

static uint32_t process_of(fw_perfetto_tracks *tracks, const fw_perfetto_track *owner,
                           int64_t time_ns) {
    return owner->pid ? fw_perfetto_process(tracks->trace, owner->pid, time_ns) : 0;
}

/* The export marks in its name what a track was. */
static void recognize(fw_track_def *def) {
    if (strcmp(def->name, "Frames") == 0) {
        def->kind = FW_TRACK_FRAMES;
        def->priority = FW_FRAMES_MAIN;
    } else if (fw_starts_with(def->name, "Frames: ")) {
        def->kind = FW_TRACK_FRAMES;
        def->priority = FW_FRAMES_NAMED;
        def->name += strlen("Frames: ");
    } else if (fw_starts_with(def->name, "Default frames: ")) {
        def->kind = FW_TRACK_FRAMES;
        def->priority = FW_FRAMES_MAIN;
        def->name += strlen("Default frames: ");
    } else if (fw_starts_with(def->name, "Vblanks: ")) {
        def->kind = FW_TRACK_DISPLAY;
        def->name += strlen("Vblanks: ");
    } else if (fw_starts_with(def->name, "GPU ")) {
        def->kind = FW_TRACK_GPU_QUEUE;
        def->name += strlen("GPU ");
    }
}

void fw_perfetto_place_slices(fw_perfetto_tracks *tracks, fw_perfetto_track *track,
                              int64_t time_ns) {
    fw_import *import = tracks->trace->import;
    if (track->is_thread) {
        fw_thread *thread = thread_of(tracks, track, time_ns);
        track->kind = FW_TRACK_THREAD;
        track->thread = thread->id;
        track->id = fw_thread_track(&import->threads, thread);
        return;
    }
    if (track->id)
        return;
    const fw_perfetto_track *owner = fw_perfetto_owner(tracks, track);
    track->thread = owner->is_thread ? thread_of(tracks, owner, time_ns)->id : 0;
    const char *unnamed = track->is_process ? "Process events" : "Default Track";
    fw_track_def def = {0, FW_TRACK_CUSTOM, track->name ? track->name : unnamed,
                        process_of(tracks, owner, time_ns)};
    /* Writers give each of many overlapping operations a track, and all the same name. */
    if (!track->is_process && fw_map_number(&tracks->namesakes, name_key(track)) > 1)
        def.kind = FW_TRACK_ASYNC;
    if (!track->is_process && !owner->is_thread)
        recognize(&def);
    track->kind = def.kind;
    def.thread = def.kind == FW_TRACK_CUSTOM ? track->thread : 0;
    track->id = def.kind == FW_TRACK_CUSTOM ? fw_board_add_track(&import->board, &def)
                                            : fw_board_named_track(&import->board, &def);
}

bool fw_perfetto_is_marked(const fw_perfetto_track *track) {
    fw_track_def def = {0, FW_TRACK_CUSTOM, track->name};
    if (track->name && !track->is_thread)
        recognize(&def);
    return def.kind != FW_TRACK_CUSTOM;
}

bool fw_perfetto_is_of_gaps(const fw_perfetto_track *track) {
    return track->name && !track->is_thread && !track->parent &&
           strcmp(track->name, "Lost events") == 0;
}

void fw_perfetto_place_counter(fw_perfetto_tracks *tracks, fw_perfetto_track *track,
                               int64_t time_ns) {
    if (track->counter_id)
        return;
    const fw_perfetto_track *owner = fw_perfetto_owner(tracks, track);
    fw_buffer *name = &tracks->name;
    name->size = 0;
    if (track->name)
        fw_put_text(name, track->name);
    else
        fw_put_format(name, "counter %" PRIu64, track->uuid);
    /* Our counters belong to processes. */
    if (owner->is_thread)
        fw_put_format(name, " (thread %" PRIu64 ")", owner->tid);
    fw_track_def def = {0, FW_TRACK_COUNTER, fw_buffer_text(name),
                        process_of(tracks, owner, time_ns)};
    track->counter_id = fw_board_named_track(&tracks->trace->import->board, &def);
}
