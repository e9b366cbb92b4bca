/* Every span is a whole slice. A track that is not a thread, and each further lane that overlapping
 * spans need, poses as a thread; keys that begin with fw_ tell our importer what it really is. */
#include "formats/chrome/chrome.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/json.h"
#include "base/map.h"
#include "base/units.h"
#include "formats/common/lanes.h"

/* Viewers want ids that fit 31 bits. */
enum { FIRST_MADE_UP_ID = 2000000000, REMEMBERED_LINKS = 1 << 19 };

typedef struct {
    fw_lanes lanes;
    FW_ARRAY(uint64_t) tids; /* By lane. */
} track_state;

typedef struct {
    fw_export *export;
    fw_json *json;
    uint64_t *pids, *tids; /* By process and thread. */
    track_state *tracks;
    bool *is_process_named, *is_thread_named;
    fw_map links, older_links;
    uint64_t last_made_up, events, lost_values;
} writer;

static void put_time(writer *self, const char *key, int64_t ns) {
    char digits[32];
    snprintf(digits, sizeof digits, "%s%lld.%03lld", ns < 0 ? "-" : "", llabs(ns / FW_US),
             llabs(ns % FW_US));
    fw_json_digits(self->json, key, digits);
}

static void put_if_set(writer *self, const char *key, int64_t value) {
    if (value)
        fw_json_int(self->json, key, value);
}

/* A double cannot hold all 64 bits. */
static void put_id(writer *self, const char *key, uint64_t id) {
    char text[24];
    snprintf(text, sizeof text, "0x%" PRIx64, id);
    fw_json_text(self->json, key, text);
}

static void put_value(writer *self, const char *key, const fw_value *value) {
    if (value->kind == FW_VALUE_INT) {
        fw_json_int(self->json, key, value->integer);
    } else if (value->kind == FW_VALUE_TEXT) {
        fw_json_bytes(self->json, key, value->text.bytes, value->text.size);
    } else if (value->kind == FW_VALUE_VEC3) {
        fw_json_array(self->json, key);
        for (size_t i = 0; i < 3; i++)
            fw_json_float(self->json, NULL, value->vec3[i]);
        fw_json_end(self->json);
    } else if (value->kind == FW_VALUE_FLOAT) {
        self->lost_values += !__builtin_isfinite(value->real);
        fw_json_double(self->json, key, value->real);
    }
}

static void begin_event(writer *self, const char *phase, uint64_t pid, uint64_t tid) {
    if (self->events++)
        fw_put_u8(&self->export->out, ',');
    fw_json_object(self->json, NULL);
    fw_json_text(self->json, "ph", phase);
    fw_json_count(self->json, "pid", pid);
    fw_json_count(self->json, "tid", tid);
}

static void end_naming(writer *self, const char *what, const char *name) {
    fw_json_text(self->json, "name", what);
    fw_json_object(self->json, "args");
    fw_json_text(self->json, "name", name);
    fw_json_end(self->json);
    fw_json_end(self->json);
}

/* The format has no way to say that an id was used twice. */
static uint64_t claim(writer *self, fw_map *taken, uint64_t owner, uint64_t id) {
    if (id >= FIRST_MADE_UP_ID || fw_map_number(taken, owner << 32 | id))
        return self->last_made_up++;
    fw_map_set_number(taken, owner << 32 | id, 1);
    return id;
}

static void choose_ids(writer *self) {
    const fw_export *export = self->export;
    fw_map taken = {0};
    for (size_t i = 1; i < export->processes.count; i++)
        self->pids[i] = claim(self, &taken, UINT32_MAX, export->processes.items[i].pid);
    for (size_t i = 1; i < export->threads.count; i++) {
        const fw_thread_def *thread = &export->threads.items[i];
        self->tids[i] = claim(self, &taken, self->pids[thread->process], thread->tid);
    }
    fw_map_free(&taken);
}

/* Names are written on first use: programs that only scheduling mentions would be empty rows. */
static void name_process(writer *self, uint32_t id) {
    if (!id || self->is_process_named[id])
        return;
    self->is_process_named[id] = true;
    begin_event(self, "M", self->pids[id], self->pids[id]);
    end_naming(self, "process_name", self->export->processes.items[id].name);
}

static void name_thread(writer *self, uint32_t id) {
    if (!id || self->is_thread_named[id])
        return;
    self->is_thread_named[id] = true;
    const fw_thread_def *thread = &self->export->threads.items[id];
    name_process(self, thread->process);
    begin_event(self, "M", self->pids[thread->process], self->tids[id]);
    end_naming(self, "thread_name", thread->name);
}

static uint64_t add_lane(writer *self, const fw_track_def *track, size_t lane) {
    if (track->kind == FW_TRACK_THREAD && track->thread && !lane)
        return self->tids[track->thread];
    uint64_t tid = self->last_made_up++;
    bool is_stray = track->kind == FW_TRACK_THREAD && !track->thread;
    begin_event(self, "M", self->pids[track->process], tid);
    fw_json_count(self->json, "fw_track", track->id);
    fw_json_count(self->json, "fw_kind", is_stray ? FW_TRACK_CUSTOM : track->kind);
    put_if_set(self, "fw_priority", track->priority);
    if (track->thread)
        fw_json_count(self->json, "fw_tid", self->tids[track->thread]);
    end_naming(self, "thread_name", track->name);
    return tid;
}

static uint64_t tid_of(writer *self, const fw_track_def *track, size_t lane) {
    track_state *state = &self->tracks[track->id];
    while (state->tids.count <= lane) {
        uint64_t tid = add_lane(self, track, state->tids.count);
        FW_PUSH(state->tids, tid);
    }
    return state->tids.items[lane];
}

/* What follows the event's time, in a slice or an instant. */
static void end_with_details(writer *self, const fw_track_def *track, const fw_event *event) {
    const fw_export *export = self->export;
    const fw_description_def *description = &export->descriptions.items[event->description];
    bool is_instant = event->kind == FW_EVENT_INSTANT;
    bool is_message = is_instant && !event->description && event->value.kind == FW_VALUE_TEXT;
    bool has_value = is_instant && !is_message && event->value.kind != FW_VALUE_NONE;
    if (is_message)
        put_value(self, "name", &event->value);
    else
        fw_json_text(self->json, "name", event->description ? description->name : track->name);
    if (event->description && *description->category)
        fw_json_text(self->json, "cat", description->category);
    put_if_set(self, "fw_value",
               is_message  ? FW_CHROME_VALUE_IN_NAME
               : has_value ? FW_CHROME_VALUE_IN_ARGS
                           : 0);
    if (event->thread && event->thread != track->thread) {
        fw_json_count(self->json, "fw_pid",
                      self->pids[export->threads.items[event->thread].process]);
        fw_json_count(self->json, "fw_tid", self->tids[event->thread]);
    }
    if (has_value || event->tag_count) {
        fw_json_object(self->json, "args");
        if (has_value)
            put_value(self, "value", &event->value);
        for (size_t i = 0; i < event->tag_count; i++)
            put_value(self, export->descriptions.items[event->tags[i].key].name,
                      &event->tags[i].value);
        fw_json_end(self->json);
    }
    fw_json_end(self->json);
}

static bool is_new_link(writer *self, uint64_t link) {
    bool is_new = !fw_map_number(&self->links, link) && !fw_map_number(&self->older_links, link);
    if (self->links.count == REMEMBERED_LINKS) {
        fw_map_free(&self->older_links);
        self->older_links = self->links;
        self->links = (fw_map){0};
    }
    fw_map_set_number(&self->links, link, 1);
    return is_new;
}

static void put_flow(writer *self, const fw_export_event *span, uint64_t tid, uint64_t link,
                     bool is_on_span) {
    uint64_t pid = self->pids[self->export->tracks.items[span->track].process];
    begin_event(self, is_new_link(self, link) ? "s" : "t", pid, tid);
    put_time(self, "ts", span->start_ns);
    fw_json_text(self->json, "name", "link");
    fw_json_text(self->json, "cat", "link");
    put_id(self, "id", link);
    put_id(self, "fw_link", is_on_span ? 0 : link);
    put_if_set(self, "fw_depth", is_on_span ? 0 : span->event.depth);
    fw_json_end(self->json);
}

static void put_span(writer *self, const fw_track_def *track, const fw_export_event *span) {
    const fw_event *event = &span->event;
    uint32_t lane = fw_lanes_place(&self->tracks[track->id].lanes, span->start_ns, event->time_ns);
    uint64_t tid = tid_of(self, track, lane);
    uint64_t link = event->link ? event->link : span->link_count ? span->links[0] : 0;
    begin_event(self, "X", self->pids[track->process], tid);
    put_time(self, "ts", span->start_ns);
    put_time(self, "dur", event->time_ns - span->start_ns);
    put_if_set(self, "fw_flags", event->flags);
    put_if_set(self, "fw_submit", event->submit_lead_ns);
    put_if_set(self, "fw_queue", event->queue_lead_ns);
    if (track->kind != FW_TRACK_THREAD) {
        put_if_set(self, "fw_depth", event->depth);
        put_if_set(self, "fw_children", event->children_ns);
    }
    if (link)
        put_id(self, "fw_link", link);
    end_with_details(self, track, event);
    if (link)
        put_flow(self, span, tid, link, true);
    for (size_t i = 0; i < span->link_count; i++)
        if (span->links[i] != link)
            put_flow(self, span, tid, span->links[i], false);
}

static void put_instant(writer *self, const fw_track_def *track, const fw_event *event) {
    begin_event(self, "i", self->pids[track->process], tid_of(self, track, 0));
    put_time(self, "ts", event->time_ns);
    end_with_details(self, track, event);
}

static void put_counter(writer *self, const fw_track_def *track, const fw_event *event) {
    if (event->value.kind != FW_VALUE_INT &&
        (event->value.kind != FW_VALUE_FLOAT || !__builtin_isfinite(event->value.real))) {
        self->lost_values++;
        return;
    }
    begin_event(self, "C", self->pids[track->process], self->pids[track->process]);
    put_time(self, "ts", event->time_ns);
    fw_json_text(self->json, "name", track->name);
    fw_json_int(self->json, "fw_value", FW_CHROME_VALUE_IN_ARGS);
    fw_json_object(self->json, "args");
    put_value(self, "value", &event->value);
    fw_json_end(self->json);
    fw_json_end(self->json);
}

static void put_events(writer *self) {
    fw_export *export = self->export;
    fw_export_rewind(export, fw_chrome_exporter.holds);
    for (fw_export_event each; fw_export_next(export, &each) && fw_export_flush(export);) {
        const fw_track_def *track = &export->tracks.items[each.track];
        name_process(self, track->process);
        name_thread(self, track->thread);
        name_thread(self, each.event.thread);
        if (each.what == FW_HOLDS_COUNTERS)
            put_counter(self, track, &each.event);
        else if (each.what == FW_HOLDS_INSTANTS)
            put_instant(self, track, &each.event);
        else
            put_span(self, track, &each);
    }
}

static bool write_trace(fw_export *export, fw_error *err) {
    (void)err;
    writer self = {export,
                   fw_json_new(&export->out),
                   fw_alloc((export->processes.count + 1) * sizeof *self.pids),
                   fw_alloc((export->threads.count + 1) * sizeof *self.tids),
                   fw_alloc(export->tracks.count * sizeof *self.tracks),
                   fw_alloc((export->processes.count + 1) * sizeof(bool)),
                   fw_alloc((export->threads.count + 1) * sizeof(bool)),
                   .last_made_up = FIRST_MADE_UP_ID};
    /* Each event is written as a value of its own, which gives it a line. */
    fw_put_text(&export->out, "{\"fw_version\":1,\"traceEvents\":[\n");
    choose_ids(&self);
    put_events(&self);
    fw_put_text(&export->out, "],\"metadata\":");
    fw_json_object(self.json, NULL);
    for (size_t i = 0; i < export->meta.count; i++)
        fw_json_text(self.json, export->meta.items[i].key, export->meta.items[i].value);
    fw_json_end(self.json);
    fw_put_text(&export->out, "}\n");
    if (self.lost_values)
        export->ops->warn(export, "JSON has no infinity or NaN, so such values are left out");
    for (size_t i = 0; i < export->tracks.count; i++) {
        fw_lanes_free(&self.tracks[i].lanes);
        free(self.tracks[i].tids.items);
    }
    fw_map_free(&self.links);
    fw_map_free(&self.older_links);
    free(self.tracks);
    free(self.is_thread_named);
    free(self.is_process_named);
    free(self.tids);
    free(self.pids);
    fw_json_free(self.json);
    return true;
}

const fw_exporter fw_chrome_exporter = {"chrome", "Chrome JSON", "json",
                                        FW_HOLDS_ZONES | FW_HOLDS_GPU | FW_HOLDS_INSTANTS |
                                            FW_HOLDS_COUNTERS | FW_HOLDS_FRAMES,
                                        write_trace};
