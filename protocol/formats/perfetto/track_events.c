/* Reads TrackEvent packets, and the legacy events in them that stand for Chrome's JSON ones. */
#include <inttypes.h>
#include <math.h>

#include "formats/perfetto/annotations.h"
#include "formats/perfetto/slices.h"
#include "formats/perfetto/state.h"

enum { TYPE_BEGIN = 1, TYPE_END, TYPE_INSTANT, TYPE_COUNTER };
enum { SCOPE_GLOBAL = 1, SCOPE_PROCESS };

typedef struct {
    fw_perfetto *trace;
    fw_slices slices;
    uint64_t skipped;
    /* Of the event that is being read. */
    const fw_perfetto_packet *packet;
    const Pf__TrackEvent *fields;
    const Pf__LegacyEvent *legacy; /* Empty if there is none. */
    fw_description_def description;
    fw_annotations tags;
    fw_flows flows;
    fw_buffer text;
} track_events;

static void *open_events(fw_perfetto *trace) {
    track_events *self = fw_alloc(sizeof *self);
    self->trace = self->slices.tracks.trace = trace;
    return self;
}

static const char *interned(const track_events *self, unsigned table, uint64_t iid) {
    return fw_sequence_text(self->packet->sequence, table, iid);
}

static const char *read_categories(track_events *self) {
    const Pf__TrackEvent *fields = self->fields;
    size_t iids = fields->n_category_iids, count = iids + fields->n_categories;
    self->text.size = 0;
    for (size_t i = 0; i < count && self->text.size < FW_MAX_TEXT_BYTES; i++) {
        const char *name = i < iids
                               ? interned(self, FW_INTERNED_CATEGORIES, fields->category_iids[i])
                               : fields->categories[i - iids];
        if (count == 1)
            return name;
        fw_put_format(&self->text, "%s%s", i ? "," : "", name ? name : "");
    }
    return count ? fw_buffer_text(&self->text) : NULL;
}

static void read_description(track_events *self) {
    const Pf__TrackEvent *fields = self->fields;
    uint64_t iid = fields->name_iid ? fields->name_iid : self->legacy->name_iid;
    const char *name = iid ? interned(self, FW_INTERNED_NAMES, iid) : fields->name;
    self->description =
        (fw_description_def){0, name ? name : "(unnamed)", .category = read_categories(self)};
    iid = fields->log_message ? fields->log_message->source_location_iid : 0;
    iid = iid ? iid : fields->source_location_iid;
    const fw_interned *place =
        iid ? fw_sequence_find(self->packet->sequence, FW_INTERNED_LOCATIONS, iid) : NULL;
    if (place) {
        self->description.file = place->bytes;
        self->description.line = (uint32_t)place->numbers[0];
    } else if (fields->source_location) {
        self->description.file = fields->source_location->file_name;
        self->description.line = fields->source_location->line_number;
    }
}

static void add_flows(fw_flows *flows, const uint64_t *ids, size_t count, bool is_last) {
    for (size_t i = 0; i < count && flows->count < FW_MAX_EVENT_FLOWS; i++)
        flows->items[flows->count++] = (fw_flow){ids[i], is_last};
}

static void read_flows(track_events *self) {
    const Pf__TrackEvent *fields = self->fields;
    fw_flows *flows = &self->flows;
    flows->count = 0;
    add_flows(flows, fields->terminating_flow_ids, fields->n_terminating_flow_ids, true);
    add_flows(flows, fields->terminating_flow_ids_old, fields->n_terminating_flow_ids_old, true);
    add_flows(flows, fields->flow_ids, fields->n_flow_ids, false);
    add_flows(flows, fields->flow_ids_old, fields->n_flow_ids_old, false);
    add_flows(flows, &self->legacy->bind_id, self->legacy->flow_direction != 0, false);
}

static fw_perfetto_track *track_of(track_events *self) {
    fw_perfetto_tracks *tracks = &self->slices.tracks;
    const fw_perfetto_sequence *sequence = self->packet->sequence;
    const Pf__LegacyEvent *legacy = self->legacy;
    const Pf__TrackEvent *fields = self->fields;
    uint64_t uuid = fields->has_track_uuid ? fields->track_uuid : sequence->defaults.track;
    /* Track 0 is the global one, but a legacy event names it to mean its sequence's thread. */
    bool is_of_thread =
        !uuid && sequence->has_thread && (!fields->has_track_uuid || !fields->has_type);
    fw_perfetto_track *track =
        is_of_thread ? fw_perfetto_track_of_thread(tracks, sequence->pid, sequence->tid)
                     : fw_perfetto_track_at(tracks, uuid);
    if (!track || !(legacy->has_pid_override || legacy->has_tid_override))
        return track;
    uint64_t pid = legacy->has_pid_override ? (uint32_t)legacy->pid_override
                                            : fw_perfetto_owner(tracks, track)->pid;
    return legacy->has_tid_override && legacy->tid_override != -1
               ? fw_perfetto_track_of_thread(tracks, pid, (uint32_t)legacy->tid_override)
               : fw_perfetto_track_of_process(tracks, pid);
}

static fw_event event_of(track_events *self, const fw_perfetto_track *track, fw_event_kind kind) {
    bool is_gap = fw_perfetto_is_of_gaps(track);
    fw_annotations_read(&self->tags, self->trace, self->packet,
                        is_gap || fw_perfetto_is_marked(track));
    fw_event event = self->tags.restored;
    event.kind = kind;
    event.time_ns = self->packet->time_ns;
    event.tags = self->tags.items;
    event.tag_count = self->tags.count;
    if (kind != FW_EVENT_END && !is_gap)
        event.description = fw_board_describe(&self->trace->import->board, &self->description);
    return event;
}

static void add_slice(track_events *self, fw_perfetto_track *track, fw_event_kind kind) {
    if (!track)
        return;
    /* A track without a name goes by that of its first event. */
    if (!track->name && track->uuid && !track->is_thread && !track->is_process &&
        kind != FW_EVENT_END)
        fw_perfetto_describe_track(
            &self->slices.tracks,
            &(Pf__TrackDescriptor){.uuid = track->uuid, .name = (char *)self->description.name});
    fw_event event = event_of(self, track, kind);
    if (fw_perfetto_is_of_gaps(track))
        fw_sink_gap(self->trace->import->sink,
                    &(fw_gap){0, event.time_ns, fw_time_add(event.time_ns, event.duration_ns),
                              self->tags.lost, self->description.name});
    else
        fw_slices_defer(&self->slices, track, &event, &self->flows);
}

static fw_value integer(int64_t value) {
    return (fw_value){FW_VALUE_INT, .integer = value};
}

static fw_value real(double value) {
    return (fw_value){FW_VALUE_FLOAT, .real = value};
}

static void add_counter(track_events *self, const fw_perfetto_track *track, fw_value value) {
    if (!track)
        return;
    if (track->is_incremental) {
        bool is_int = value.kind == FW_VALUE_INT;
        double total = fw_sequence_accumulate(self->packet->sequence, track->uuid,
                                              is_int ? (double)value.integer : value.real);
        value = is_int && fabs(total) < 0x1p62 ? integer((int64_t)total) : real(total);
    }
    fw_slices_defer(&self->slices, track,
                    &(fw_event){FW_EVENT_COUNTER, self->packet->time_ns, .value = value}, NULL);
}

static void add_extra_counters(track_events *self, bool is_real) {
    const Pf__TrackEvent *fields = self->fields;
    const fw_sequence_defaults *defaults = &self->packet->sequence->defaults;
    size_t values =
        is_real ? fields->n_extra_double_counter_values : fields->n_extra_counter_values;
    size_t count =
        is_real ? fields->n_extra_double_counter_track_uuids : fields->n_extra_counter_track_uuids;
    const uint64_t *uuids =
        is_real ? fields->extra_double_counter_track_uuids : fields->extra_counter_track_uuids;
    if (!count) {
        count = (is_real ? &defaults->reals : &defaults->integers)->count;
        uuids = (is_real ? &defaults->reals : &defaults->integers)->uuids;
    }
    for (size_t i = 0; i < FW_MIN(count, values); i++)
        add_counter(self, fw_perfetto_track_at(&self->slices.tracks, uuids[i]),
                    is_real ? real(fields->extra_double_counter_values[i])
                            : integer(fields->extra_counter_values[i]));
}

static void add_thread_counters(track_events *self, const fw_perfetto_track *track) {
    fw_perfetto_tracks *tracks = &self->slices.tracks;
    const Pf__TrackEvent *fields = self->fields;
    if (fields->has_thread_time_absolute_us)
        add_counter(self, fw_perfetto_track_of_name(tracks, track, "thread_time"),
                    integer((int64_t)((uint64_t)fields->thread_time_absolute_us * 1000)));
    if (fields->has_thread_instruction_count_absolute)
        add_counter(self, fw_perfetto_track_of_name(tracks, track, "thread_instruction_count"),
                    integer(fields->thread_instruction_count_absolute));
}

static fw_perfetto_track *process_track(track_events *self, const fw_perfetto_track *track) {
    fw_perfetto_tracks *tracks = &self->slices.tracks;
    return fw_perfetto_track_of_process(tracks, fw_perfetto_owner(tracks, track)->pid);
}

static uint64_t legacy_key(const track_events *self, const fw_perfetto_track *track,
                           bool is_named) {
    const Pf__LegacyEvent *legacy = self->legacy;
    uint64_t pid = legacy->has_local_id ? fw_perfetto_owner(&self->slices.tracks, track)->pid : 0;
    uint64_t key = fw_hash_number(pid, legacy->unscoped_id | legacy->local_id | legacy->global_id);
    key = fw_hash_text(fw_hash_text(key, legacy->id_scope), self->description.category);
    return is_named ? fw_hash_text(key, self->description.name) : key;
}

static void add_legacy_async(track_events *self, const fw_perfetto_track *track, fw_event_kind kind,
                             bool is_named) {
    fw_import *import = self->trace->import;
    fw_event event = event_of(self, track, kind);
    uint64_t pid = fw_perfetto_owner(&self->slices.tracks, track)->pid;
    uint32_t id = 0;
    if (kind != FW_EVENT_END)
        id = fw_board_named_track(
            &import->board,
            &(fw_track_def){0, FW_TRACK_ASYNC, self->description.name,
                            pid ? fw_perfetto_process(self->trace, pid, event.time_ns) : 0});
    fw_perfetto_reach(self->trace, event.time_ns);
    if (kind == FW_EVENT_INSTANT)
        fw_sink_event(import->sink, id, &event);
    else
        fw_ordering_keyed(self->trace->ordering, id, &event, legacy_key(self, track, is_named));
}

/* The ordering stage nests whole spans only if it gets them before the drain. */
static void add_legacy_span(track_events *self, fw_perfetto_track *track) {
    fw_sink *sink = self->trace->import->sink;
    int64_t start_ns = self->packet->time_ns, duration_us = self->legacy->duration_us;
    fw_perfetto_place_slices(&self->slices.tracks, track, start_ns);
    fw_event span = event_of(self, track, FW_EVENT_SPAN);
    span.time_ns =
        fw_time_add(start_ns, FW_MIN(FW_MAX(duration_us, 0), FW_MAX_TIME_NS / 1000) * 1000);
    span.duration_ns = span.time_ns - start_ns;
    span.flags = duration_us < 0 ? FW_FLAG_UNFINISHED : 0;
    fw_perfetto_reach(self->trace, start_ns);
    fw_sink_event(sink, track->id, &span);
    for (size_t i = 0; i < self->flows.count; i++) {
        uint64_t link = fw_slices_link(&self->slices, &(fw_flow){self->flows.items[i].id});
        fw_sink_event(sink, track->id, &(fw_event){FW_EVENT_LINK, start_ns, .link = link});
    }
}

static void add_legacy_flow(track_events *self, const fw_perfetto_track *track, bool is_last) {
    self->flows.count = 1;
    self->flows.items[0] = (fw_flow){legacy_key(self, track, true), is_last,
                                     is_last && !self->legacy->bind_to_enclosing};
    fw_slices_defer(&self->slices, track, &(fw_event){FW_EVENT_LINK, self->packet->time_ns},
                    &self->flows);
}

static void add_legacy_counters(track_events *self, const fw_perfetto_track *track) {
    const fw_perfetto_track *process = process_track(self, track);
    for (size_t i = 0; i < self->fields->n_debug_annotations; i++) {
        const Pf__DebugAnnotation *series = self->fields->debug_annotations[i];
        if (!series->has_double_value && !series->has_int_value && !series->has_uint_value)
            continue;
        self->text.size = 0;
        fw_put_format(&self->text, "%s %s", self->description.name,
                      fw_annotation_name(self->packet->sequence, series));
        add_counter(
            self,
            fw_perfetto_track_of_name(&self->slices.tracks, process, fw_buffer_text(&self->text)),
            series->has_double_value ? real(series->double_value)
                                     : integer(series->int_value | (int64_t)series->uint_value));
    }
}

static fw_perfetto_track *scope_of_instant(track_events *self, fw_perfetto_track *track) {
    uint32_t scope = self->legacy->instant_event_scope;
    if (scope == SCOPE_GLOBAL)
        return fw_perfetto_track_at(&self->slices.tracks, 0);
    return scope == SCOPE_PROCESS ? process_track(self, track) : track;
}

static void add_legacy(track_events *self, fw_perfetto_track *track) {
    int phase = self->legacy->phase;
    switch (phase) {
    case 'B':
    case 'E':
        add_slice(self, track, phase == 'B' ? FW_EVENT_BEGIN : FW_EVENT_END);
        break;
    case 'X':
        add_legacy_span(self, track);
        break;
    case 'i':
    case 'I':
    case 'R':
        add_slice(self, scope_of_instant(self, track), FW_EVENT_INSTANT);
        break;
    case 'b':
    case 'S':
        add_legacy_async(self, track, FW_EVENT_BEGIN, phase == 'S');
        break;
    case 'e':
    case 'F':
        add_legacy_async(self, track, FW_EVENT_END, phase == 'F');
        break;
    case 'n':
    case 'T':
    case 'p':
        add_legacy_async(self, track, FW_EVENT_INSTANT, false);
        break;
    case 's':
    case 't':
    case 'f':
        add_legacy_flow(self, track, phase == 'f');
        break;
    case 'C':
        add_legacy_counters(self, track);
        break;
    default:
        self->skipped++;
    }
}

static void read_event(void *context, const fw_perfetto_packet *packet) {
    static const Pf__LegacyEvent no_legacy;
    track_events *self = context;
    if (packet->fields->track_descriptor)
        fw_perfetto_describe_track(&self->slices.tracks, packet->fields->track_descriptor);
    const Pf__TrackEvent *fields = packet->fields->track_event;
    if (!fields)
        return;
    if (!packet->has_time) {
        fw_perfetto_state_of(self->trace)->timeless++;
        return;
    }
    self->packet = packet;
    self->fields = fields;
    self->legacy = fields->legacy_event ? fields->legacy_event : &no_legacy;
    fw_perfetto_track *track = track_of(self);
    if (!track)
        return;
    add_extra_counters(self, false);
    add_extra_counters(self, true);
    add_thread_counters(self, track);
    read_description(self);
    read_flows(self);
    if (fields->type == TYPE_COUNTER)
        add_counter(self, track,
                    fields->has_double_counter_value ? real(fields->double_counter_value)
                                                     : integer(fields->counter_value));
    else if (fields->type == TYPE_INSTANT)
        add_slice(self, scope_of_instant(self, track), FW_EVENT_INSTANT);
    else if (fields->type == TYPE_BEGIN || fields->type == TYPE_END)
        add_slice(self, track, fields->type == TYPE_BEGIN ? FW_EVENT_BEGIN : FW_EVENT_END);
    else
        add_legacy(self, track);
}

static void take_event(void *context, int64_t time_ns, fw_reader r) {
    fw_slices_take(&((track_events *)context)->slices, time_ns, r);
}

static void finish_events(void *context) {
    track_events *self = context;
    fw_slices_finish(&self->slices);
    if (self->skipped)
        fw_board_note(&self->trace->import->board,
                      "track events of kinds that have no meaning here were left out: %" PRIu64,
                      self->skipped);
}

static void free_events(void *context) {
    track_events *self = context;
    fw_slices_free(&self->slices);
    fw_buffer_free(&self->text);
    free(self);
}

const fw_perfetto_part fw_perfetto_track_events = {open_events, read_event, take_event,
                                                   finish_events, free_events};
