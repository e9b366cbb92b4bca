#include "formats/perfetto/export/tracks.h"

typedef enum { PROCESS, THREAD, LANE, COUNTER, GAPS } role;

/* True if it is new, and so has to be described. */
static bool find(fw_pf_track_writer *self, role of, uint32_t id, uint32_t part, uint64_t *uuid) {
    uint64_t key = fw_hash_number(of, (uint64_t)id << 32 | part);
    *uuid = fw_map_number(&self->uuids, key);
    if (*uuid)
        return false;
    *uuid = self->uuids.count + 1;
    fw_map_set_number(&self->uuids, key, *uuid);
    return true;
}

static void describe(fw_pf_track_writer *self, Pf__TrackDescriptor *track, uint64_t uuid,
                     uint64_t parent) {
    FW_PF_SET(*track, uuid, uuid);
    track->parent_uuid = parent;
    track->has_parent_uuid = parent != 0;
    Pf__TracePacket packet = PF__TRACE_PACKET__INIT;
    packet.track_descriptor = track;
    FW_PF_SET(packet, trusted_packet_sequence_id, FW_PF_EVENT_SEQUENCE);
    fw_pf_out_packet(self->writer, &packet);
}

static uint64_t process_track(fw_pf_track_writer *self, uint32_t id) {
    fw_pf_writer *writer = self->writer;
    uint64_t uuid = 0;
    if (id && find(self, PROCESS, id, 0, &uuid)) {
        Pf__ProcessDescriptor process = PF__PROCESS_DESCRIPTOR__INIT;
        FW_PF_SET(process, pid, writer->pids[id]);
        process.process_name = fw_pf_out_text(writer, writer->export->processes.items[id].name);
        Pf__TrackDescriptor track = PF__TRACK_DESCRIPTOR__INIT;
        track.process = &process;
        describe(self, &track, uuid, 0);
    }
    return uuid;
}

static uint64_t thread_track(fw_pf_track_writer *self, uint32_t id) {
    fw_pf_writer *writer = self->writer;
    const fw_thread_def *def = &writer->export->threads.items[id];
    uint64_t uuid;
    if (find(self, THREAD, id, 0, &uuid)) {
        uint64_t parent = process_track(self, def->process);
        Pf__ThreadDescriptor thread = PF__THREAD_DESCRIPTOR__INIT;
        FW_PF_SET(thread, pid, fw_pf_out_pid(writer, id));
        FW_PF_SET(thread, tid, writer->tids[id]);
        thread.thread_name = fw_pf_out_text(writer, def->name);
        Pf__TrackDescriptor track = PF__TRACK_DESCRIPTOR__INIT;
        track.thread = &thread;
        describe(self, &track, uuid, parent);
    }
    return uuid;
}

static bool is_of_thread(const fw_track_def *def) {
    return def->kind == FW_TRACK_THREAD && def->thread;
}

static uint64_t parent_of(fw_pf_track_writer *self, const fw_track_def *def) {
    return is_of_thread(def) ? thread_track(self, def->thread) : process_track(self, def->process);
}

/* Perfetto's tracks have no kinds, so the name tells people, and our importer. */
static const char *prefix_of(const fw_export *export, uint32_t track) {
    switch (export->tracks.items[track].kind) {
    case FW_TRACK_FRAMES:
        return track == export->default_frames ? "Default frames: " : "Frames: ";
    case FW_TRACK_GPU_QUEUE:
        return "GPU ";
    case FW_TRACK_DISPLAY:
        return "Vblanks: ";
    default:
        return "";
    }
}

/* A thread has several tracks after a merge, and their zones need not nest with each other. */
static bool claims_thread(fw_pf_track_writer *self, uint32_t thread, uint32_t track) {
    if (!fw_map_number(&self->first_tracks, thread))
        fw_map_set_number(&self->first_tracks, thread, track);
    return fw_map_number(&self->first_tracks, thread) == track;
}

/* A track's lanes have one name and parent, so Perfetto's UI shows them as one. */
uint64_t fw_pf_out_lane(fw_pf_track_writer *tracks, uint32_t track, uint32_t lane) {
    const fw_export *export = tracks->writer->export;
    const fw_track_def *def = &export->tracks.items[track];
    if (is_of_thread(def) && !lane && claims_thread(tracks, def->thread, track))
        return thread_track(tracks, def->thread);
    uint64_t uuid;
    if (find(tracks, LANE, track, lane, &uuid)) {
        uint64_t parent = parent_of(tracks, def);
        Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
        char *name =
            fw_format("%s%s", prefix_of(export, track),
                      is_of_thread(def) ? export->threads.items[def->thread].name : def->name);
        descriptor.name = fw_pf_out_text(tracks->writer, name);
        free(name);
        describe(tracks, &descriptor, uuid, parent);
    }
    return uuid;
}

uint64_t fw_pf_out_counter(fw_pf_track_writer *tracks, uint32_t track, uint32_t description) {
    const fw_export *export = tracks->writer->export;
    const fw_track_def *def = &export->tracks.items[track];
    uint64_t uuid;
    if (find(tracks, COUNTER, track, description, &uuid)) {
        uint64_t parent = parent_of(tracks, def);
        const char *name = description ? export->descriptions.items[description].name : def->name;
        Pf__CounterDescriptor counter = PF__COUNTER_DESCRIPTOR__INIT;
        Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
        descriptor.name = fw_pf_out_text(tracks->writer, name);
        descriptor.counter = &counter;
        describe(tracks, &descriptor, uuid, parent);
    }
    return uuid;
}

uint64_t fw_pf_out_gaps(fw_pf_track_writer *tracks) {
    uint64_t uuid;
    if (find(tracks, GAPS, 0, 0, &uuid)) {
        Pf__TrackDescriptor descriptor = PF__TRACK_DESCRIPTOR__INIT;
        descriptor.name = "Lost events";
        describe(tracks, &descriptor, uuid, 0);
    }
    return uuid;
}
