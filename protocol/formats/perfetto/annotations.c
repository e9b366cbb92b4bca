#include "formats/perfetto/annotations.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_KEY_BYTES = 256 };

typedef struct {
    fw_annotations *tags;
    fw_perfetto *trace;
    const fw_perfetto_sequence *sequence;
} reading;

const char *fw_annotation_name(const fw_perfetto_sequence *sequence,
                               const Pf__DebugAnnotation *annotation) {
    const char *name =
        annotation->name ? annotation->name
                         : fw_sequence_text(sequence, FW_INTERNED_TAG_NAMES, annotation->name_iid);
    return name ? name : "(unnamed)";
}

static fw_value text_value(const char *text) {
    return text ? (fw_value){FW_VALUE_TEXT, .text = {text, strnlen(text, FW_MAX_TEXT_BYTES)}}
                : (fw_value){0};
}

static fw_value value_of(const reading *self, const Pf__DebugAnnotation *from) {
    if (from->has_int_value)
        return (fw_value){FW_VALUE_INT, .integer = from->int_value};
    if (from->has_bool_value)
        return (fw_value){FW_VALUE_INT, .integer = from->bool_value};
    if (from->has_double_value)
        return (fw_value){FW_VALUE_FLOAT, .real = from->double_value};
    if (from->has_uint_value && from->uint_value <= INT64_MAX)
        return (fw_value){FW_VALUE_INT, .integer = (int64_t)from->uint_value};
    if (from->has_uint_value || from->has_pointer_value) {
        char *digits = self->tags->pointers[self->tags->count];
        snprintf(digits, sizeof *self->tags->pointers,
                 from->has_uint_value ? "%" PRIu64 : "0x%" PRIx64,
                 from->has_uint_value ? from->uint_value : from->pointer_value);
        return text_value(digits);
    }
    if (from->has_string_value_iid)
        return text_value(
            fw_sequence_text(self->sequence, FW_INTERNED_TAG_TEXTS, from->string_value_iid));
    return text_value(from->string_value ? from->string_value : from->json_value);
}

static bool has_room(const reading *self, int depth) {
    if (self->tags->count < FW_MAX_EVENT_TAGS && depth <= FW_MAX_ANNOTATION_DEPTH)
        return true;
    fw_board_note(&self->trace->import->board,
                  "annotations past %d on an event, or more than %d deep, were left out",
                  FW_MAX_EVENT_TAGS, FW_MAX_ANNOTATION_DEPTH);
    return false;
}

static void add_tag(const reading *self, const char *key, fw_value value) {
    if (value.kind != FW_VALUE_NONE)
        self->tags->items[self->tags->count++] =
            (fw_tag){fw_board_key(&self->trace->import->board, key), value};
}

// NOLINTNEXTLINE(misc-no-recursion): has_room() limits the depth.
static void add(const reading *self, const char *key, const Pf__DebugAnnotation *from, int depth) {
    add_tag(self, key, value_of(self, from));
    size_t entries = from->n_dict_entries;
    for (size_t i = 0; i < entries + from->n_array_values && has_room(self, depth + 1); i++) {
        const Pf__DebugAnnotation *inner = fw_perfetto_unpack(
            self->trace, &pf__debug_annotation__descriptor,
            i < entries ? from->dict_entries[i] : from->array_values[i - entries]);
        if (!inner)
            return;
        char path[MAX_KEY_BYTES];
        if (i < entries)
            snprintf(path, sizeof path, "%.150s.%.100s", key,
                     fw_annotation_name(self->sequence, inner));
        else
            snprintf(path, sizeof path, "%.200s[%u]", key, (unsigned)(i - entries));
        add(self, path, inner, depth + 1);
    }
}

/* The export interns the names of tags, and spells out those of fields. */
static bool restore(const reading *self, const Pf__DebugAnnotation *from, bool is_marked) {
    fw_event *event = &self->tags->restored;
    const char *name = from->name ? from->name : "";
    if (strcmp(name, "unfinished") == 0 && from->int_value == 1) {
        event->flags |= FW_FLAG_UNFINISHED;
        return true;
    }
    if (!is_marked)
        return false;
    if (strcmp(name, "incomplete") == 0)
        event->flags |= FW_FLAG_LOST_MARKS;
    else if (strcmp(name, "estimated") == 0)
        event->flags |= FW_FLAG_ESTIMATED;
    else if (strcmp(name, "submit_lead_ns") == 0)
        event->submit_lead_ns = fw_time_clamp(from->int_value);
    else if (strcmp(name, "queue_lead_ns") == 0)
        event->queue_lead_ns = fw_time_clamp(from->int_value);
    else if (strcmp(name, "duration_ns") == 0)
        event->duration_ns = FW_MAX(fw_time_clamp(from->int_value), 0);
    else if (strcmp(name, "lost") == 0)
        self->tags->lost = (uint64_t)from->int_value;
    else if (strcmp(name, "value") == 0)
        event->value = value_of(self, from);
    else
        return false;
    return true;
}

void fw_annotations_read(fw_annotations *tags, fw_perfetto *trace, const fw_perfetto_packet *packet,
                         bool is_marked) {
    const Pf__TrackEvent *event = packet->fields->track_event;
    reading self = {tags, trace, packet->sequence};
    tags->count = 0;
    tags->lost = 0;
    tags->restored = (fw_event){0};
    if (event->log_message)
        add_tag(&self, "message",
                text_value(fw_sequence_text(packet->sequence, FW_INTERNED_LOGS,
                                            event->log_message->body_iid)));
    for (size_t i = 0; i < event->n_debug_annotations && has_room(&self, 1); i++) {
        const Pf__DebugAnnotation *annotation = event->debug_annotations[i];
        if (!restore(&self, annotation, is_marked))
            add(&self, fw_annotation_name(packet->sequence, annotation), annotation, 1);
    }
}
