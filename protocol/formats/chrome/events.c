#include "formats/chrome/trace.h"

#include "formats/chrome/chrome.h"

/* So that a link is a number that JSON's readers can hold. */
#define LINK_MASK ((UINT64_C(1) << 52) - 1)

static const char *text_of(const fw_chrome_trace *trace, fw_chrome_field field) {
    return fw_chrome_text(&trace->record, field);
}

static uint64_t count_of(const fw_chrome_trace *trace, fw_chrome_field field) {
    return trace->record.fields[field] ? strtoull(text_of(trace, field), NULL, 0) : 0;
}

static int64_t length_of(const fw_chrome_trace *trace, fw_chrome_field field) {
    return fw_time_clamp((int64_t)count_of(trace, field));
}

static uint32_t describe(fw_chrome_trace *trace) {
    fw_description_def def = {.name = text_of(trace, FW_CHROME_NAME),
                              .category = text_of(trace, FW_CHROME_CAT)};
    return fw_board_describe(&trace->import->board, &def);
}

static uint64_t name_hash(const fw_chrome_trace *trace) {
    const char *name = text_of(trace, FW_CHROME_NAME);
    return *name ? fw_hash_text(0, name) : 0;
}

static uint64_t id_key(const fw_chrome_trace *trace, bool with_name) {
    const uint32_t *fields = trace->record.fields;
    fw_chrome_field id = fields[FW_CHROME_LOCAL]    ? FW_CHROME_LOCAL
                         : fields[FW_CHROME_GLOBAL] ? FW_CHROME_GLOBAL
                                                    : FW_CHROME_ID;
    uint64_t key = fw_hash_text(with_name ? name_hash(trace) : 0, text_of(trace, FW_CHROME_CAT));
    key = fw_hash_text(key, text_of(trace, FW_CHROME_SCOPE));
    if (id == FW_CHROME_LOCAL)
        key = fw_hash_text(key, text_of(trace, FW_CHROME_PID));
    char *end;
    const char *text = text_of(trace, id);
    uint64_t number = strtoull(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    return *end || number == UINT64_MAX ? fw_hash_text(key, text) : fw_hash_number(key, number);
}

static void add_tags(fw_chrome_trace *trace, fw_event *event, fw_tag *tags) {
    const fw_chrome_record *record = &trace->record;
    size_t first =
        record->arg_count && count_of(trace, FW_CHROME_OWN_VALUE) == FW_CHROME_VALUE_IN_ARGS;
    if (first)
        event->value = fw_chrome_value(record, &record->args[0]);
    for (size_t i = first; i < record->arg_count; i++) {
        const char *key = fw_chrome_text_at(record, record->args[i].key);
        tags[event->tag_count++] = (fw_tag){fw_board_key(&trace->import->board, key),
                                            fw_chrome_value(record, &record->args[i])};
    }
    event->tags = tags;
}

static uint64_t link_of(const fw_chrome_trace *trace) {
    if (trace->record.fields[FW_CHROME_BIND_ID])
        return fw_hash_text(0, text_of(trace, FW_CHROME_BIND_ID)) & LINK_MASK;
    return count_of(trace, FW_CHROME_OWN_LINK);
}

static uint32_t doer_of(fw_chrome_trace *trace, const fw_chrome_row *row) {
    if (trace->record.fields[FW_CHROME_OWN_TID])
        row = fw_chrome_row_of(trace, text_of(trace, FW_CHROME_OWN_PID),
                               text_of(trace, FW_CHROME_OWN_TID));
    return row && row->thread ? row->thread->id : 0;
}

static void give(const fw_chrome_trace *trace, uint32_t track, const fw_event *event) {
    if (track)
        fw_sink_event(trace->import->sink, track, event);
}

static void on_whole(fw_chrome_trace *trace, fw_chrome_row *row, fw_event *event) {
    int64_t duration_ns;
    if (!fw_chrome_time(text_of(trace, FW_CHROME_DUR), &duration_ns)) {
        trace->malformed++;
        return;
    }
    event->link = link_of(trace);
    event->description = row->kind == FW_TRACK_FRAMES ? 0 : describe(trace);
    if (duration_ns < 0) { /* Chrome's mark of a slice that had not ended. */
        event->kind = FW_EVENT_BEGIN;
        fw_ordering_named(trace->ordering, fw_chrome_row_track(trace, row), event,
                          name_hash(trace));
        return;
    }
    event->kind = row->kind == FW_TRACK_FRAMES ? FW_EVENT_FRAME : FW_EVENT_SPAN;
    event->time_ns = fw_time_add(event->time_ns, duration_ns);
    event->duration_ns = duration_ns;
    event->flags = (uint32_t)count_of(trace, FW_CHROME_OWN_FLAGS);
    event->thread = doer_of(trace, row);
    event->submit_lead_ns = length_of(trace, FW_CHROME_OWN_SUBMIT);
    event->queue_lead_ns = length_of(trace, FW_CHROME_OWN_QUEUE);
    event->depth = (uint32_t)count_of(trace, FW_CHROME_OWN_DEPTH) % FW_MAX_DEPTH;
    event->children_ns = length_of(trace, FW_CHROME_OWN_CHILDREN);
    row->has_whole_spans = true;
    trace->has_frames |= event->kind == FW_EVENT_FRAME;
    give(trace, fw_chrome_row_track(trace, row), event);
}

static void on_instant(fw_chrome_trace *trace, fw_chrome_row *row, uint32_t track,
                       fw_event *event) {
    const char *name = text_of(trace, FW_CHROME_NAME);
    event->kind = FW_EVENT_INSTANT;
    event->thread = doer_of(trace, row);
    if (count_of(trace, FW_CHROME_OWN_VALUE) == FW_CHROME_VALUE_IN_NAME)
        event->value = (fw_value){FW_VALUE_TEXT, .text = {name, strlen(name)}};
    else
        event->description = describe(trace);
    give(trace, track, event);
}

static void on_wide_instant(fw_chrome_trace *trace, bool is_global, fw_event *event) {
    uint32_t process =
        is_global ? 0 : fw_chrome_process(trace, text_of(trace, FW_CHROME_PID), NULL);
    const char *name = is_global ? "Global events" : "Process events";
    on_instant(trace, NULL, fw_chrome_named_track(trace, FW_TRACK_CUSTOM, process, name), event);
}

/* An end must have its beginning's name. One with none takes that of its id's latest open span. */
static uint64_t pairing_key(fw_chrome_trace *trace, bool is_end) {
    fw_map *open = &trace->async_names; /* By id, how many; by id and depth, their keys. */
    if (open->count >= FW_MAX_OPEN_PAIRS) {
        fw_map_free(open);
        *open = (fw_map){0};
    }
    uint64_t id = id_key(trace, false), key = id_key(trace, true), depth = fw_map_number(open, id);
    if (!is_end) {
        fw_map_set_number(open, id, depth + 1);
        fw_map_set_number(open, fw_hash_number(id, depth + 1), key);
    } else if (depth) {
        key = name_hash(trace) ? key : fw_map_number(open, fw_hash_number(id, depth));
        fw_map_remove(open, fw_hash_number(id, depth));
        if (depth > 1)
            fw_map_set_number(open, id, depth - 1);
        else
            fw_map_remove(open, id);
    }
    return key;
}

static void on_async(fw_chrome_trace *trace, fw_chrome_row *row, char phase, fw_event *event) {
    if (phase == 'e' || phase == 'F') {
        fw_ordering_keyed(trace->ordering, 0, event, pairing_key(trace, true));
        return;
    }
    const char *name = text_of(trace, FW_CHROME_CAT);
    uint32_t track = fw_chrome_named_track(trace, FW_TRACK_ASYNC, row->process,
                                           *name ? name : text_of(trace, FW_CHROME_NAME));
    if (phase != 'b' && phase != 'S') {
        on_instant(trace, row, track, event);
    } else if (track) {
        event->kind = FW_EVENT_BEGIN;
        event->description = describe(trace);
        event->thread = doer_of(trace, row);
        event->link = link_of(trace);
        fw_ordering_keyed(trace->ordering, track, event, pairing_key(trace, false));
    }
}

static void on_counter(fw_chrome_trace *trace, int64_t time_ns) {
    const fw_chrome_record *record = &trace->record;
    const char *pid = text_of(trace, FW_CHROME_PID);
    bool is_own = record->fields[FW_CHROME_OWN_VALUE];
    uint32_t process = is_own && strcmp(pid, "0") == 0 ? 0 : fw_chrome_process(trace, pid, NULL);
    for (size_t i = 0; i < record->arg_count; i++) {
        fw_value value = fw_chrome_number(fw_chrome_text_at(record, record->args[i].text));
        if (value.kind == FW_VALUE_NONE) {
            trace->malformed++;
            continue;
        }
        fw_buffer *name = &trace->scratch;
        name->size = 0;
        fw_put_text(name, text_of(trace, FW_CHROME_NAME));
        if (record->fields[FW_CHROME_ID])
            fw_put_format(name, " id: %s", text_of(trace, FW_CHROME_ID));
        if (!is_own)
            fw_put_format(name, " %s", fw_chrome_text_at(record, record->args[i].key));
        give(trace, fw_chrome_named_track(trace, FW_TRACK_COUNTER, process, fw_buffer_text(name)),
             &(fw_event){FW_EVENT_COUNTER, time_ns, .value = value});
    }
}

static void on_metadata(fw_chrome_trace *trace) {
    const fw_chrome_record *record = &trace->record;
    const char *what = text_of(trace, FW_CHROME_NAME);
    for (size_t i = 0; i < record->arg_count; i++) {
        const char *name = fw_chrome_text_at(record, record->args[i].text);
        if (strcmp(fw_chrome_text_at(record, record->args[i].key), "name") != 0)
            continue;
        if (strcmp(what, "thread_name") == 0)
            fw_chrome_name_row(trace, name);
        else if (strcmp(what, "process_name") == 0)
            fw_chrome_process(trace, text_of(trace, FW_CHROME_PID), name);
    }
}

static void on_thread_event(fw_chrome_trace *trace, char phase, fw_event *event) {
    fw_chrome_row *row =
        fw_chrome_row_of(trace, text_of(trace, FW_CHROME_PID), text_of(trace, FW_CHROME_TID));
    if (!row)
        return;
    row->first_ns = FW_MIN(row->first_ns, event->time_ns);
    if (phase == 'X') {
        on_whole(trace, row, event);
    } else if (phase == 'B' || phase == 'E') {
        event->kind = phase == 'B' ? FW_EVENT_BEGIN : FW_EVENT_END;
        event->description = phase == 'B' ? describe(trace) : 0;
        event->link = link_of(trace);
        fw_ordering_named(trace->ordering, fw_chrome_row_track(trace, row), event,
                          name_hash(trace));
    } else if (strchr("iIR", phase)) {
        on_instant(trace, row, fw_chrome_row_track(trace, row), event);
    } else if (!strchr("stf", phase)) {
        on_async(trace, row, phase, event);
    } else if (!trace->record.fields[FW_CHROME_OWN_LINK]) {
        fw_chrome_flow(trace, row, event->time_ns, id_key(trace, true));
    } else if (count_of(trace, FW_CHROME_OWN_LINK)) { /* At 0, the span has it already. */
        fw_chrome_link(trace, fw_chrome_row_track(trace, row), event->time_ns, link_of(trace),
                       (uint32_t)count_of(trace, FW_CHROME_OWN_DEPTH));
    }
}

void fw_chrome_event(fw_chrome_trace *trace) {
    char phase = *text_of(trace, FW_CHROME_PH), scope = *text_of(trace, FW_CHROME_S);
    fw_event event = {FW_EVENT_END};
    fw_tag tags[FW_MAX_EVENT_TAGS];
    bool is_letter = phase > ' ' && phase <= '~';
    trace->events += is_letter;
    if (phase == 'M') {
        on_metadata(trace);
    } else if (phase == 'P' && trace->record.fields[FW_CHROME_SF]) {
        fw_chrome_sample(trace);
    } else if (is_letter && !strchr("XBEiIRCbenSTpFstf", phase)) {
        trace->skipped[(size_t)phase]++;
    } else if (!is_letter || !fw_chrome_time(text_of(trace, FW_CHROME_TS), &event.time_ns)) {
        trace->malformed++;
    } else if (phase == 'C') {
        on_counter(trace, event.time_ns);
    } else {
        add_tags(trace, &event, tags);
        if ((scope == 'g' || scope == 'p') && strchr("iIR", phase))
            on_wide_instant(trace, scope == 'g', &event);
        else
            on_thread_event(trace, phase, &event);
    }
}
