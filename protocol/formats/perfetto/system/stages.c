/* GPU render stages, as jobs on their queues. A stage inside another is one of its passes. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/common/parcel.h"
#include "formats/perfetto/system/frame_sets.h"
#include "formats/perfetto/system/parts.h"

enum { MAX_LISTED = 4096, MAX_QUEUES = 4096, MAX_NESTING = 32, NAME_BYTES = 160 };

/* The older form names a queue or a stage by its place in a list. The queues' may come later. */
typedef FW_ARRAY(char *) name_list;

typedef struct {
    int64_t start_ns, end_ns, children_ns;
    fw_buffer parcel;
} open_stage;

typedef struct {
    uint32_t track;
    FW_ARRAY(open_stage) open; /* Outermost first. */
} queue;

typedef struct {
    fw_perfetto *trace;
    name_list queue_names, stage_names;
    fw_map queues;
    fw_buffer record;
    fw_block_cursor cursor;
    uint64_t undeclared;
} stages;

static void *open_part(fw_perfetto *trace) {
    stages *self = fw_alloc(sizeof *self);
    self->trace = trace;
    return self;
}

static void extend(name_list *list, Pfs__Extra *const *entries, size_t count) {
    for (size_t i = list->count; i < FW_MIN(count, MAX_LISTED); i++) {
        char *name = fw_alloc(NAME_BYTES);
        snprintf(name, NAME_BYTES, "%s", entries[i]->name ? entries[i]->name : "");
        FW_PUSH(*list, name);
    }
}

static const char *listed(const name_list *list, int64_t index) {
    return (uint64_t)index < list->count ? list->items[index] : "";
}

static const void *interned(stages *self, const fw_perfetto_packet *packet, fw_perfetto_table table,
                            uint64_t iid, const ProtobufCMessageDescriptor *type) {
    ProtobufCBinaryData bytes = fw_perfetto_interned(packet, table, iid);
    return bytes.data ? fw_perfetto_unpack(self->trace, type, bytes) : NULL;
}

/* Empty if it is not known. */
static const char *specified(stages *self, const fw_perfetto_packet *packet, uint64_t iid) {
    const Pfs__GpuSpecification *entry = interned(self, packet, FW_PERFETTO_GPU_SPECIFICATIONS, iid,
                                                  &pfs__gpu_specification__descriptor);
    return entry && entry->name ? entry->name : "";
}

static void put_name(fw_buffer *record, const char *name) {
    fw_put_bytes(record, name, strnlen(name, NAME_BYTES - 1));
    fw_put_u8(record, 0);
}

static void read_packet(void *context, const fw_perfetto_packet *packet) {
    stages *self = context;
    if (!packet->fields->has_gpu_render_stage_event)
        return;
    ProtobufCBinaryData bytes = packet->fields->gpu_render_stage_event;
    const Pfs__RenderStage *event =
        fw_perfetto_unpack(self->trace, &pfs__render_stage__descriptor, bytes);
    if (event && event->lists) {
        extend(&self->queue_names, event->lists->queues, event->lists->n_queues);
        extend(&self->stage_names, event->lists->stages, event->lists->n_stages);
    }
    if (!event || !event->has_event_id || !packet->has_time)
        return;
    const Pfs__GraphicsContext *owner =
        interned(self, packet, FW_PERFETTO_GRAPHICS_CONTEXTS, event->context,
                 &pfs__graphics_context__descriptor);
    self->record.size = 0;
    fw_put_varint(&self->record, owner ? owner->pid : 0);
    put_name(&self->record, event->has_queue_iid ? specified(self, packet, event->queue_iid) : "");
    put_name(&self->record, event->has_stage_iid ? specified(self, packet, event->stage_iid)
                                                 : listed(&self->stage_names, event->stage_index));
    fw_put_bytes(&self->record, bytes.data, bytes.len);
    fw_perfetto_defer(self->trace, &fw_perfetto_stages_part, packet->time_ns, self->record.data,
                      self->record.size);
}

static const char *read_name(fw_reader *r) {
    return (const char *)fw_read_bytes(r, strlen((const char *)r->data + r->pos) + 1);
}

static queue *queue_of(stages *self, const Pfs__RenderStage *event, const char *known,
                       uint32_t process) {
    fw_board *board = &self->trace->import->board;
    char name[NAME_BYTES + 32];
    int size = *known
                   ? snprintf(name, sizeof name, "%s", known)
                   : snprintf(name, sizeof name, "Unknown GPU Queue %" PRId64, event->queue_index);
    if (event->gpu_id)
        snprintf(name + size, sizeof name - (size_t)size, " (GPU %u)", event->gpu_id);
    uint64_t key = fw_hash_text(process, name);
    queue *found = fw_map_pointer(&self->queues, key);
    if (found)
        return found;
    if (self->queues.count == MAX_QUEUES) {
        fw_board_warn(board, "more than %d GPU queues: the jobs of later ones are left out",
                      MAX_QUEUES);
        return NULL;
    }
    fw_map_set_pointer(&self->queues, key, found = fw_alloc(sizeof *found));
    found->track = fw_board_add_track(board, &(fw_track_def){0, FW_TRACK_GPU_QUEUE, name, process});
    return found;
}

static void write_innermost(stages *self, queue *on) {
    open_stage *stage = &on->open.items[--on->open.count];
    fw_event span;
    fw_read_event_parcel(fw_reader_of(stage->parcel.data, stage->parcel.size), &self->cursor,
                         &span);
    span.time_ns = stage->end_ns;
    span.depth = (uint32_t)on->open.count;
    span.children_ns = stage->children_ns;
    fw_sink_event(self->trace->import->sink, on->track, &span);
    fw_buffer_free(&stage->parcel);
    if (!on->open.count)
        return;
    open_stage *outer = stage - 1;
    outer->children_ns +=
        FW_MIN(span.duration_ns, outer->end_ns - outer->start_ns - outer->children_ns);
}

/* Of stages that start together, the longer holds the shorter, whichever comes first. */
static void nest(stages *self, queue *on, const fw_event *span) {
    open_stage stage = {span->time_ns - span->duration_ns, span->time_ns};
    while (on->open.count) {
        const open_stage *last = &on->open.items[on->open.count - 1];
        bool nests = last->end_ns >= stage.end_ns || last->start_ns == stage.start_ns;
        if (nests && last->end_ns > stage.start_ns && on->open.count < MAX_NESTING)
            break;
        write_innermost(self, on);
    }
    fw_put_event_parcel(&stage.parcel, span);
    FW_PUSH(on->open, stage);
    open_stage *items = on->open.items;
    for (size_t i = on->open.count - 1;
         i && items[i - 1].start_ns == stage.start_ns && items[i - 1].end_ns < stage.end_ns; i--) {
        items[i] = items[i - 1];
        items[i - 1] = stage;
    }
}

static void tag_stage(fw_perfetto_tags *tags, const Pfs__RenderStage *event) {
    if (event->context)
        fw_perfetto_tag_number(tags, "context", (int64_t)event->context);
    if (event->has_submission_id)
        fw_perfetto_tag_number(tags, "submission_id", (int64_t)event->submission_id);
    if (event->command_buffer)
        fw_perfetto_tag_number(tags, "command_buffer", (int64_t)event->command_buffer);
    for (size_t i = 0; i < event->n_extras; i++)
        if (event->extras[i]->name)
            fw_perfetto_tag_text(tags, event->extras[i]->name,
                                 event->extras[i]->value ? event->extras[i]->value : "");
}

static void take(void *context, int64_t time_ns, fw_reader r) {
    stages *self = context;
    fw_import *import = self->trace->import;
    uint64_t pid = fw_read_varint(&r);
    const char *queue_name = read_name(&r), *name = read_name(&r);
    const Pfs__RenderStage *event =
        fw_perfetto_unpack(self->trace, &pfs__render_stage__descriptor, fw_perfetto_rest_of(r));
    if (!event)
        return;
    if (event->has_queue_iid && !*queue_name) {
        self->undeclared++;
        return;
    }
    if (!event->has_queue_iid)
        queue_name = listed(&self->queue_names, event->queue_index);
    char unknown[48];
    snprintf(unknown, sizeof unknown, "render stage(%" PRIu64 ")",
             event->has_stage_iid ? event->stage_iid : (uint64_t)event->stage_index);
    queue *on =
        queue_of(self, event, queue_name, pid ? fw_perfetto_process(self->trace, pid, time_ns) : 0);
    if (!on)
        return;
    fw_description_def description = {0,
                                      event->name ? event->name
                                      : *name     ? name
                                                  : unknown,
                                      NULL, "Render stage"};
    fw_perfetto_tags tags = {&import->board};
    tag_stage(&tags, event);
    int64_t end_ns = fw_time_add(time_ns, (int64_t)FW_MIN(event->duration, FW_MAX_TIME_NS));
    import->end_ns = FW_MAX(import->end_ns, end_ns);
    nest(self, on,
         &(fw_event){FW_EVENT_SPAN, end_ns, fw_board_describe(tags.board, &description),
                     .duration_ns = end_ns - time_ns, .tags = tags.items, .tag_count = tags.count});
}

static void finish(void *context) {
    stages *self = context;
    FW_MAP_EACH(slot, &self->queues) {
        for (queue *on = slot->pointer; on->open.count;)
            write_innermost(self, on);
    }
    if (self->undeclared)
        fw_board_warn(
            &self->trace->import->board,
            "GPU stages on a queue that the trace does not declare were left out: %" PRIu64,
            self->undeclared);
}

static void free_names(name_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
}

static void free_part(void *context) {
    stages *self = context;
    FW_MAP_EACH(slot, &self->queues) {
        queue *on = slot->pointer;
        for (size_t i = 0; i < on->open.count; i++)
            fw_buffer_free(&on->open.items[i].parcel);
        free(on->open.items);
    }
    fw_map_free_all(&self->queues);
    free_names(&self->queue_names);
    free_names(&self->stage_names);
    fw_buffer_free(&self->record);
    free(self);
}

const fw_perfetto_part fw_perfetto_stages_part = {open_part, read_packet, take, finish, free_part};
