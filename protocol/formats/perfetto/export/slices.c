/* Track events: spans, frames, instants and counters. */
#include "base/units.h"
#include "formats/common/lanes.h"
#include "formats/perfetto/export/tracks.h"

enum { BEGIN = 1, END, INSTANT, COUNTER };
enum { AS_NAME = 1, AS_KEY = 2 };

typedef struct {
    uint64_t uuid;
    fw_lane open;
} lane_state;

typedef struct {
    fw_lanes placer;
    FW_ARRAY(lane_state) lanes;
} track_state;

struct fw_pf_slice_writer {
    fw_pf_writer *writer;
    fw_pf_track_writer descriptors;
    track_state *tracks;
    uint8_t *interned; /* AS_ flags, by description. Its id is its iid in every table. */
    FW_ARRAY(Pf__DebugAnnotation) notes;
    FW_ARRAY(Pf__DebugAnnotation *) note_pointers;
    FW_ARRAY(uint64_t) flows;
};

fw_pf_slice_writer *fw_pf_out_slices_open(fw_pf_writer *writer) {
    fw_pf_slice_writer *self = fw_alloc(sizeof *self);
    self->writer = self->descriptors.writer = writer;
    self->tracks = fw_alloc(writer->export->tracks.count * sizeof *self->tracks);
    self->interned = fw_alloc(writer->export->descriptions.count);
    return self;
}

static void put_on_sequence(fw_pf_slice_writer *self, Pf__TracePacket *packet) {
    FW_PF_SET(*packet, trusted_packet_sequence_id, FW_PF_EVENT_SEQUENCE);
    FW_PF_SET(*packet, sequence_flags, FW_PF_NEEDS_STATE);
    fw_pf_out_packet(self->writer, packet);
}

static void intern(fw_pf_slice_writer *self, uint32_t id, uint8_t as) {
    if (!id || self->interned[id] & as)
        return;
    self->interned[id] |= as;
    const fw_description_def *def = &self->writer->export->descriptions.items[id];
    Pf__InternedText name = PF__INTERNED_TEXT__INIT;
    FW_PF_SET(name, iid, id);
    Pf__InternedText category = name, *names = &name, *categories = &category;
    name.text = fw_pf_out_text(self->writer, def->name);
    category.text = fw_pf_out_text(self->writer, def->category);
    Pf__SourceLocation place = PF__SOURCE_LOCATION__INIT, *places = &place;
    FW_PF_SET(place, iid, id);
    FW_PF_SET(place, line_number, def->line);
    place.file_name = fw_pf_out_text(self->writer, def->file);
    Pf__InternedData data = PF__INTERNED_DATA__INIT;
    data.debug_annotation_names = data.event_names = &names;
    data.event_categories = &categories;
    data.source_locations = &places;
    data.n_debug_annotation_names = as == AS_KEY;
    data.n_event_names = as == AS_NAME;
    data.n_event_categories = as == AS_NAME && *def->category;
    data.n_source_locations = as == AS_NAME && *def->file;
    Pf__TracePacket packet = PF__TRACE_PACKET__INIT;
    packet.interned_data = &data;
    put_on_sequence(self, &packet);
}

static void put_event(fw_pf_slice_writer *self, Pf__TrackEvent *event, uint32_t type, uint64_t uuid,
                      int64_t time_ns) {
    FW_PF_SET(*event, type, type);
    FW_PF_SET(*event, track_uuid, uuid);
    Pf__TracePacket packet = PF__TRACE_PACKET__INIT;
    FW_PF_SET(packet, timestamp, fw_pf_out_time(self->writer, time_ns));
    packet.track_event = event;
    put_on_sequence(self, &packet);
}

/* Named by the description `key`, or else by `name`. */
static void add_note(fw_pf_slice_writer *self, uint32_t key, const char *name, fw_value value) {
    Pf__DebugAnnotation note = PF__DEBUG_ANNOTATION__INIT;
    if (key)
        FW_PF_SET(note, name_iid, key);
    else
        note.name = fw_pf_out_text(self->writer, name);
    if (value.kind == FW_VALUE_INT) {
        FW_PF_SET(note, int_value, value.integer);
    } else if (value.kind == FW_VALUE_FLOAT) {
        FW_PF_SET(note, double_value, value.real);
    } else if (value.kind == FW_VALUE_TEXT) {
        note.string_value = fw_pf_out_bytes(self->writer, value.text.bytes, value.text.size);
    } else if (value.kind == FW_VALUE_VEC3) {
        char *text =
            fw_format("[%s, %s, %s]", fw_show_float(value.vec3[0]).text,
                      fw_show_float(value.vec3[1]).text, fw_show_float(value.vec3[2]).text);
        note.string_value = fw_pf_out_text(self->writer, text);
        free(text);
    } else {
        note.string_value = "";
    }
    FW_PUSH(self->notes, note);
}

static void add_number(fw_pf_slice_writer *self, const char *name, int64_t number) {
    if (number)
        add_note(self, 0, name, (fw_value){FW_VALUE_INT, .integer = number});
}

static void add_notes(fw_pf_slice_writer *self, const fw_export_event *from, bool with_value,
                      Pf__TrackEvent *event) {
    const fw_event *source = &from->event;
    self->notes.count = self->note_pointers.count = 0;
    for (size_t i = 0; i < source->tag_count; i++)
        add_note(self, source->tags[i].key, "tag", source->tags[i].value);
    if (with_value && source->value.kind != FW_VALUE_NONE)
        add_note(self, 0, "value", source->value);
    add_number(self, "unfinished", (source->flags & FW_FLAG_UNFINISHED) != 0);
    add_number(self, "incomplete", (source->flags & FW_FLAG_LOST_MARKS) != 0);
    add_number(self, "estimated", (source->flags & FW_FLAG_ESTIMATED) != 0);
    add_number(self, "submit_lead_ns", source->submit_lead_ns);
    add_number(self, "queue_lead_ns", source->queue_lead_ns);
    if (from->what == FW_HOLDS_GAPS) {
        add_number(self, "lost", (int64_t)source->link);
        add_number(self, "duration_ns", source->duration_ns);
    }
    for (size_t i = 0; i < self->notes.count; i++)
        FW_PUSH(self->note_pointers, &self->notes.items[i]);
    event->debug_annotations = self->note_pointers.items;
    event->n_debug_annotations = self->note_pointers.count;
}

static void add_flows(fw_pf_slice_writer *self, const fw_export_event *from,
                      Pf__TrackEvent *event) {
    self->flows.count = 0;
    for (size_t i = 0; i < from->link_count; i++)
        FW_PUSH(self->flows, from->links[i]);
    if (from->event.link && from->what != FW_HOLDS_GAPS)
        FW_PUSH(self->flows, from->event.link);
    event->flow_ids = self->flows.items;
    event->n_flow_ids = self->flows.count;
}

static const char *name_by_track(const fw_pf_slice_writer *self, const fw_export_event *from) {
    const fw_track_def *track = &self->writer->export->tracks.items[from->track];
    if (from->what == FW_HOLDS_FRAMES)
        return "Frame";
    return track->kind == FW_TRACK_DISPLAY ? "vblank" : track->name;
}

static void put_named(fw_pf_slice_writer *self, const fw_export_event *from, uint32_t type,
                      uint64_t uuid) {
    const fw_event *source = &from->event;
    intern(self, source->description, AS_NAME);
    for (size_t i = 0; i < source->tag_count; i++)
        intern(self, source->tags[i].key, AS_KEY);
    uint64_t iid = source->description;
    bool is_named_by_value = !iid && source->value.kind == FW_VALUE_TEXT;
    Pf__TrackEvent event = PF__TRACK_EVENT__INIT;
    if (iid) {
        const fw_description_def *def = &self->writer->export->descriptions.items[iid];
        FW_PF_SET(event, name_iid, iid);
        event.category_iids = &iid;
        event.n_category_iids = *def->category != '\0';
        event.source_location_iid = iid;
        event.has_source_location_iid = *def->file != '\0';
    } else if (is_named_by_value) {
        event.name =
            fw_pf_out_bytes(self->writer, source->value.text.bytes, source->value.text.size);
    } else {
        event.name = fw_pf_out_text(self->writer, name_by_track(self, from));
    }
    add_notes(self, from, !is_named_by_value, &event);
    add_flows(self, from, &event);
    put_event(self, &event, type, uuid, from->start_ns);
}

static void end_innermost(fw_pf_slice_writer *self, lane_state *lane) {
    Pf__TrackEvent event = PF__TRACK_EVENT__INIT;
    put_event(self, &event, END, lane->uuid, lane->open.items[--lane->open.count]);
}

static lane_state *lane_of(fw_pf_slice_writer *self, const fw_export_event *span) {
    track_state *track = &self->tracks[span->track];
    /* A thread's own lane is kept for its zones, whatever else overlaps them. */
    bool is_thread = self->writer->export->tracks.items[span->track].kind == FW_TRACK_THREAD;
    uint32_t index =
        is_thread && span->is_nested
            ? 0
            : is_thread + fw_lanes_place(&track->placer, span->start_ns, span->event.time_ns);
    while (track->lanes.count <= index)
        FW_PUSH(track->lanes, (lane_state){0});
    lane_state *lane = &track->lanes.items[index];
    if (!lane->uuid)
        lane->uuid = fw_pf_out_lane(&self->descriptors, span->track, index);
    return lane;
}

/* Readers sort by time, so an end need only be written before its lane's next begin. */
static void add_span(fw_pf_slice_writer *self, const fw_export_event *span) {
    lane_state *lane = lane_of(self, span);
    while (lane->open.count) {
        int64_t end_ns = lane->open.items[lane->open.count - 1];
        bool is_empty_child = span->is_nested && span->event.time_ns == end_ns &&
                              span->event.depth >= lane->open.count;
        if (end_ns > span->start_ns || is_empty_child)
            break;
        end_innermost(self, lane);
    }
    put_named(self, span, BEGIN, lane->uuid);
    FW_PUSH(lane->open, span->event.time_ns);
}

static void add_counter(fw_pf_slice_writer *self, const fw_export_event *from) {
    const fw_value *value = &from->event.value;
    Pf__TrackEvent event = PF__TRACK_EVENT__INIT;
    if (value->kind == FW_VALUE_FLOAT)
        FW_PF_SET(event, double_counter_value, value->real);
    else
        FW_PF_SET(event, counter_value, value->kind == FW_VALUE_INT ? value->integer : 0);
    uint64_t uuid = fw_pf_out_counter(&self->descriptors, from->track, from->event.description);
    put_event(self, &event, COUNTER, uuid, from->start_ns);
}

void fw_pf_out_slices_add(fw_pf_slice_writer *slices, const fw_export_event *event) {
    if (event->what == FW_HOLDS_COUNTERS)
        add_counter(slices, event);
    else if (event->what == FW_HOLDS_GAPS)
        put_named(slices, event, INSTANT, fw_pf_out_gaps(&slices->descriptors));
    else if (event->what == FW_HOLDS_INSTANTS)
        put_named(slices, event, INSTANT, fw_pf_out_lane(&slices->descriptors, event->track, 0));
    else
        add_span(slices, event);
}

void fw_pf_out_slices_close(fw_pf_slice_writer *slices) {
    for (size_t i = 0; i < slices->writer->export->tracks.count; i++) {
        track_state *track = &slices->tracks[i];
        for (size_t j = 0; j < track->lanes.count; j++) {
            lane_state *lane = &track->lanes.items[j];
            while (lane->open.count)
                end_innermost(slices, lane);
            free(lane->open.items);
        }
        free(track->lanes.items);
        fw_lanes_free(&track->placer);
    }
    fw_map_free(&slices->descriptors.uuids);
    fw_map_free(&slices->descriptors.first_tracks);
    free(slices->tracks);
    free(slices->interned);
    free(slices->notes.items);
    free((void *)slices->note_pointers.items);
    free(slices->flows.items);
    free(slices);
}
