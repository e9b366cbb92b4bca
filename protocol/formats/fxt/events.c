/* What programs write: events, logs and blobs. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/fxt/parts.h"

enum {
    INSTANT,
    COUNTER,
    BEGIN,
    END,
    COMPLETE,
    ASYNC_BEGIN,
    ASYNC_INSTANT,
    ASYNC_END,
    FLOW_BEGIN,
    FLOW_STEP,
    FLOW_END,
};
enum { PERFETTO_BLOB = 3, MAX_BLOBS = 4096, MAX_ALL_BLOB_BYTES = 64 << 20 };

typedef struct {
    int64_t time_ns;
    fw_fxt_koids koids;
    const char *category, *name;
    fw_fxt_arguments arguments;
    fw_tag tags[FW_FXT_MAX_ARGUMENTS];
} record;

typedef struct fw_fxt_blob {
    char *name;
    int64_t time_ns;
    fw_buffer bytes;
    bool is_left_out;
} blob;

static fw_event event_of(fw_fxt *fxt, record *r, fw_event_kind kind) {
    fw_board *board = &fxt->import->board;
    for (size_t i = 0; i < r->arguments.count; i++)
        r->tags[i] =
            (fw_tag){fw_board_key(board, r->arguments.items[i].name), r->arguments.items[i].value};
    fw_event event = {kind, r->time_ns, .tags = r->tags, .tag_count = r->arguments.count};
    if (kind != FW_EVENT_END)
        event.description = fw_board_describe(
            board, &(fw_description_def){.name = r->name, .category = r->category});
    return event;
}

static void give_on_thread(fw_fxt *fxt, const record *r, const fw_event *event) {
    fw_thread *thread = fw_fxt_thread(fxt, &r->koids.pid, r->koids.tid, r->time_ns);
    if (thread)
        fw_sink_event(fxt->import->sink, fw_thread_track(&fxt->import->threads, thread), event);
}

/* 0 past the limit. */
static uint32_t track_named(fw_fxt *fxt, fw_track_kind kind, const char *name, uint64_t pid) {
    fw_board *board = &fxt->import->board;
    if (board->named_tracks.count >= FW_MAX_DESCRIPTIONS) {
        fxt->refused++;
        return 0;
    }
    return fw_board_named_track(board, &(fw_track_def){0, kind, name, fw_fxt_process(fxt, pid)});
}

static void give_counters(fw_fxt *fxt, const record *r, uint64_t id) {
    for (size_t i = 0; i < r->arguments.count; i++) {
        const fw_value *value = &r->arguments.items[i].value;
        if (value->kind == FW_VALUE_TEXT)
            continue;
        char name[FW_MAX_TEXT_BYTES];
        int size =
            snprintf(name, sizeof name, "%.2000s:%.2000s", r->name, r->arguments.items[i].name);
        if (id)
            snprintf(name + size, sizeof name - (size_t)size, ":%" PRIu64, id);
        uint32_t track = track_named(fxt, FW_TRACK_COUNTER, name, r->koids.pid);
        if (track)
            fw_sink_event(fxt->import->sink, track,
                          &(fw_event){FW_EVENT_COUNTER, r->time_ns, .value = *value});
    }
}

static void give_async(fw_fxt *fxt, record *r, uint32_t kind, uint64_t id) {
    uint64_t key = fw_hash_number(fw_hash_number(0, r->koids.pid), id);
    fw_thread *thread = fw_fxt_thread(fxt, &r->koids.pid, r->koids.tid, r->time_ns);
    if (kind == ASYNC_END) {
        fw_event end = event_of(fxt, r, FW_EVENT_END);
        fw_map_remove(&fxt->async_tracks, key);
        fw_ordering_keyed(fxt->ordering, 0, &end, key);
        return;
    }
    uint32_t track = kind == ASYNC_INSTANT ? (uint32_t)fw_map_number(&fxt->async_tracks, key) : 0;
    if (!track)
        track = track_named(fxt, FW_TRACK_ASYNC, r->name, r->koids.pid);
    if (!track || !thread)
        return;
    fw_event event = event_of(fxt, r, kind == ASYNC_BEGIN ? FW_EVENT_BEGIN : FW_EVENT_INSTANT);
    if (kind == ASYNC_INSTANT) {
        fw_sink_event(fxt->import->sink, track, &event);
        return;
    }
    if (fxt->async_tracks.count < FW_MAX_OPEN_PAIRS)
        fw_map_set_number(&fxt->async_tracks, key, track);
    event.thread = thread->id;
    fw_ordering_keyed(fxt->ordering, track, &event, key);
}

static void give_zone_or_instant(fw_fxt *fxt, record *r, uint32_t kind, int64_t end_ns) {
    static const fw_event_kind kinds[] = {[INSTANT] = FW_EVENT_INSTANT,
                                          [BEGIN] = FW_EVENT_BEGIN,
                                          [END] = FW_EVENT_END,
                                          [COMPLETE] = FW_EVENT_SPAN};
    fw_event event = event_of(fxt, r, kinds[kind]);
    event.time_ns = FW_MAX(end_ns, r->time_ns);
    event.duration_ns = event.time_ns - r->time_ns;
    give_on_thread(fxt, r, &event);
}

void fw_fxt_on_event(fw_fxt *fxt) {
    uint32_t kind = fw_fxt_field(fxt, 16, 19);
    if (kind > FLOW_END) {
        fxt->unknown++;
        return;
    }
    record r;
    r.time_ns = fw_fxt_time(fxt);
    r.koids = fw_fxt_koids_of(fxt, fw_fxt_field(fxt, 24, 31));
    r.category = fw_fxt_string(fxt, fw_fxt_field(fxt, 32, 47));
    r.name = fw_fxt_string(fxt, fw_fxt_field(fxt, 48, 63));
    fw_fxt_read_arguments(fxt, fw_fxt_field(fxt, 20, 23), r.koids.pid, &r.arguments);
    int64_t end_ns = kind == COMPLETE ? fw_fxt_time(fxt) : 0;
    uint64_t id = kind == COUNTER || kind > COMPLETE ? fw_fxt_word(fxt) : 0;
    if (fxt->in.failed)
        return;
    if (kind == COUNTER)
        give_counters(fxt, &r, id);
    else if (kind >= FLOW_BEGIN)
        give_on_thread(fxt, &r, &(fw_event){FW_EVENT_LINK, r.time_ns, .link = id ? id : ~id});
    else if (kind >= ASYNC_BEGIN)
        give_async(fxt, &r, kind, id);
    else
        give_zone_or_instant(fxt, &r, kind, end_ns);
}

void fw_fxt_on_log(fw_fxt *fxt) {
    record r;
    r.time_ns = fw_fxt_time(fxt);
    r.koids = fw_fxt_koids_of(fxt, fw_fxt_field(fxt, 32, 39));
    fw_value text = fw_fxt_text_value(fw_fxt_text(fxt, fw_fxt_field(fxt, 16, 30)));
    if (!fxt->in.failed)
        give_on_thread(fxt, &r, &(fw_event){FW_EVENT_INSTANT, r.time_ns, .value = text});
}

static blob *add_blob(fw_fxt *fxt, const char *name, int64_t time_ns) {
    if (fxt->blobs.count == MAX_BLOBS) {
        fxt->blobs_left_out++;
        return NULL;
    }
    blob *added = fw_alloc(sizeof *added);
    *added = (blob){fw_copy_text(*name ? name : "blob"), time_ns};
    FW_PUSH(fxt->blobs, added);
    return added;
}

static void fill_blob(fw_fxt *fxt, blob *to, uint64_t size) {
    if (!to || to->is_left_out)
        return;
    if (size > FW_MAX_ATTACHMENT_BYTES - to->bytes.size ||
        size > MAX_ALL_BLOB_BYTES - fxt->blob_bytes) {
        to->is_left_out = true;
        fxt->blobs_left_out++;
        return;
    }
    fw_reader bytes = fw_fxt_bytes(fxt, size);
    fw_put_bytes(&to->bytes, bytes.data, bytes.size);
    fxt->blob_bytes += bytes.size;
    to->is_left_out = fxt->in.failed;
}

void fw_fxt_on_blob(fw_fxt *fxt) {
    const char *name = fw_fxt_string(fxt, fw_fxt_field(fxt, 16, 31));
    if (fxt->in.failed)
        return;
    uint64_t key = fw_hash_text(0, name);
    blob *to = fw_map_pointer(&fxt->blobs_by_name, key);
    if (!to && (to = add_blob(fxt, name, fxt->provider->latest_ns))) {
        fw_map_set_pointer(&fxt->blobs_by_name, key, to);
        if (fw_fxt_field(fxt, 48, 55) == PERFETTO_BLOB)
            fw_board_note(&fxt->import->board,
                          "the attachment '%s' is a Perfetto trace: save it and open it by itself",
                          to->name);
    }
    fill_blob(fxt, to, fw_fxt_field(fxt, 32, 46));
}

void fw_fxt_on_large(fw_fxt *fxt) {
    uint32_t form = fw_fxt_field(fxt, 40, 43);
    if (fw_fxt_field(fxt, 36, 39) || form > 1) {
        fxt->unknown++;
        return;
    }
    bool has_event = form == 0;
    uint64_t second = fw_fxt_word(fxt);
    record r = {fxt->provider->latest_ns};
    r.category = fw_fxt_string(fxt, fw_fxt_bits(second, 0, 15));
    r.name = fw_fxt_string(fxt, fw_fxt_bits(second, 16, 31));
    if (has_event) {
        r.time_ns = fw_fxt_time(fxt);
        r.koids = fw_fxt_koids_of(fxt, fw_fxt_bits(second, 36, 43));
        fw_fxt_read_arguments(fxt, fw_fxt_bits(second, 32, 35), r.koids.pid, &r.arguments);
    }
    uint64_t size = fw_fxt_word(fxt);
    if (fxt->in.failed)
        return;
    fill_blob(fxt, add_blob(fxt, r.name, r.time_ns), size);
    if (has_event)
        give_zone_or_instant(fxt, &r, INSTANT, 0);
}

void fw_fxt_give_blobs(fw_fxt *fxt) {
    for (size_t i = 0; i < fxt->blobs.count; i++) {
        blob *each = fxt->blobs.items[i];
        fw_attachment_def def = {each->name, FW_MAX(each->time_ns, fxt->import->origin_ns),
                                 (const uint8_t *)fw_buffer_text(&each->bytes), each->bytes.size};
        if (!each->is_left_out)
            fw_sink_define(fxt->import->sink,
                           &(fw_definition){FW_DEFINE_ATTACHMENT, .attachment = def});
        fw_buffer_free(&each->bytes);
        free(each->name);
        free(each);
    }
    free(fxt->blobs.items);
    fw_map_free(&fxt->blobs_by_name);
}
