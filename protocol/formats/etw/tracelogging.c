/* TraceLogging events are instants on their thread. A start and its stop, which may be on different
 * threads, are a span on a track of their provider. */
#include <inttypes.h>
#include <xxhash.h>

#include "formats/common/open_pairs.h"
#include "formats/etw/parts.h"
#include "formats/etw/tracelogging_schema.h"

enum { START = 1, STOP = 2, MAX_OPEN = 1 << 16, MAX_HELD_BYTES = 16 << 20 };

typedef struct {
    fw_etw_context *context;
    fw_map schemas;
    size_t schema_bytes, open_bytes;
    fw_open_pairs open;
    fw_tracelogging_tags tags;
    uint64_t read_in_part;
} tracelogging;

static void *open_part(fw_etw_context *context) {
    tracelogging *self = fw_alloc(sizeof *self);
    self->context = context;
    return self;
}

static void forget_schemas(tracelogging *self) {
    FW_MAP_EACH(slot, &self->schemas)
    fw_tracelogging_schema_free(slot->pointer);
    fw_map_free(&self->schemas);
    self->schema_bytes = 0;
}

static void close_part(void *part) {
    tracelogging *self = part;
    forget_schemas(self);
    fw_open_pairs_free(&self->open);
    fw_buffer_free(&self->tags.text);
    free(self);
}

static uint64_t hash_guid(uint64_t seed, const fw_guid *guid) {
    return XXH3_64bits_withSeed(guid, sizeof *guid, seed);
}

static const fw_tracelogging_schema *schema_of(tracelogging *self, const fw_etw_record *record) {
    uint64_t key = XXH3_64bits(record->schema.data, record->schema.size);
    key = hash_guid(key, &record->provider);
    fw_tracelogging_schema *schema = fw_map_pointer(&self->schemas, key);
    if (schema)
        return schema;
    if (self->schema_bytes > MAX_HELD_BYTES)
        forget_schemas(self);
    schema = fw_tracelogging_schema_new(self->context->board, record);
    fw_map_set_pointer(&self->schemas, key, schema);
    self->schema_bytes += sizeof *schema + record->schema.size + record->traits.size +
                          schema->fields.capacity * sizeof *schema->fields.items;
    return schema;
}

/* Without an activity id, a stop belongs to its thread's latest start. */
static uint64_t activity_of(const fw_etw_record *record) {
    bool has_id = !fw_guid_is(&record->activity, &(fw_guid){0});
    uint64_t owner = (uint64_t)record->pid << 32 | (has_id ? 0 : record->tid);
    return hash_guid(hash_guid(owner, &record->provider), &record->activity);
}

static bool end_span(tracelogging *self, uint64_t activity, const fw_event *end) {
    const fw_open_pair *pair = fw_map_pointer(&self->open.innermost, activity);
    if (!pair)
        return false;
    self->open_bytes -= pair->begin.size;
    fw_event span;
    pair = fw_open_pairs_end(&self->open, activity, end, &span);
    fw_sink_event(self->context->sink, pair->track, &span);
    return true;
}

static void cut_all(void *part, int64_t time_ns) {
    tracelogging *self = part;
    FW_ARRAY(uint64_t) activities = {0};
    FW_MAP_EACH(slot, &self->open.innermost)
    FW_PUSH(activities, slot->key);
    for (size_t i = 0; i < activities.count; i++)
        while (end_span(self, activities.items[i], &(fw_event){FW_EVENT_CUT, time_ns}))
            continue;
    free(activities.items);
}

static void begin_span(tracelogging *self, uint64_t activity, uint32_t track,
                       const fw_event *begin) {
    if (self->open.count == MAX_OPEN || self->open_bytes > MAX_HELD_BYTES)
        cut_all(self, begin->time_ns);
    fw_open_pairs_begin(&self->open, activity, track, begin);
    const fw_open_pair *pair = fw_map_pointer(&self->open.innermost, activity);
    self->open_bytes += pair->begin.size;
}

static uint32_t track_of_provider(const tracelogging *self, fw_track_kind kind,
                                  const char *provider, const fw_thread *thread) {
    return fw_board_named_track(self->context->board,
                                &(fw_track_def){0, kind, provider, thread ? thread->process : 0});
}

static bool take(void *part, const fw_etw_record *record, int64_t time_ns) {
    tracelogging *self = part;
    fw_etw_context *context = self->context;
    if (!record->schema.size)
        return false;
    if (!fw_etw_is_recorded(context, record->pid))
        return true;
    const fw_tracelogging_schema *schema = schema_of(self, record);
    if (!schema->description) {
        context->malformed++;
        return true;
    }
    self->read_in_part += !fw_tracelogging_read(schema, record->payload, &self->tags);
    fw_event event = {FW_EVENT_END, time_ns, .tags = self->tags.items,
                      .tag_count = self->tags.count};
    if (record->opcode == STOP && end_span(self, activity_of(record), &event))
        return true;

    fw_thread *thread = fw_etw_thread(context, record->pid, record->tid, time_ns);
    bool is_start = record->opcode == START;
    uint32_t track = thread && !is_start
                         ? fw_thread_track(context->options.threads, thread)
                         : track_of_provider(self, is_start ? FW_TRACK_ASYNC : FW_TRACK_CUSTOM,
                                             schema->provider, thread);
    event.kind = is_start ? FW_EVENT_BEGIN : FW_EVENT_INSTANT;
    event.description = schema->description;
    event.thread = is_start && thread ? thread->id : 0;
    if (track && is_start)
        begin_span(self, activity_of(record), track, &event);
    else if (track)
        fw_sink_event(context->sink, track, &event);
    return true;
}

static void finish(void *part, int64_t time_ns) {
    tracelogging *self = part;
    cut_all(self, time_ns);
    if (self->read_in_part)
        fw_board_note(self->context->board,
                      "TraceLogging events with fields that were left out: %" PRIu64,
                      self->read_in_part);
}

const fw_etw_part fw_etw_tracelogging_part = {open_part, take, cut_all, finish, close_part};
