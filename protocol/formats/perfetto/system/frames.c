/* The part that hands Android's two records of frames to their readers in time order. */
#include "formats/perfetto/system/buffers.h"
#include "formats/perfetto/system/parts.h"
#include "formats/perfetto/system/timeline.h"

enum { BUFFER, TIMELINE };

typedef struct {
    fw_perfetto *trace;
    fw_perfetto_frame_sets sets;
    fw_perfetto_buffers buffers;
    fw_perfetto_timeline timeline;
    fw_buffer record;
} frames;

static void *open_part(fw_perfetto *trace) {
    frames *self = fw_alloc(sizeof *self);
    *self = (frames){
        trace, {&trace->import->board}, {trace->import, &self->sets}, {trace->import, &self->sets}};
    return self;
}

static void read_packet(void *context, const fw_perfetto_packet *packet) {
    frames *self = context;
    const Pf__TracePacket *fields = packet->fields;
    bool is_buffer = fields->has_graphics_frame_event;
    if (!packet->has_time || (!is_buffer && !fields->has_frame_timeline_event))
        return;
    ProtobufCBinaryData bytes =
        is_buffer ? fields->graphics_frame_event : fields->frame_timeline_event;
    self->record.size = 0;
    fw_put_u8(&self->record, is_buffer ? BUFFER : TIMELINE);
    fw_put_bytes(&self->record, bytes.data, bytes.len);
    fw_perfetto_defer(self->trace, &fw_perfetto_frames_part, packet->time_ns, self->record.data,
                      self->record.size);
}

static void take(void *context, int64_t time_ns, fw_reader r) {
    frames *self = context;
    if (fw_read_fixed(&r, 1) == BUFFER) {
        const Pfs__GraphicsFrameEvent *event = fw_perfetto_unpack(
            self->trace, &pfs__graphics_frame_event__descriptor, fw_perfetto_rest_of(r));
        if (event && event->buffer_event)
            fw_perfetto_buffer_event(&self->buffers, event->buffer_event, time_ns);
        return;
    }
    const Pfs__FrameTimelineEvent *event = fw_perfetto_unpack(
        self->trace, &pfs__frame_timeline_event__descriptor, fw_perfetto_rest_of(r));
    if (event)
        fw_perfetto_timeline_event(&self->timeline, event, time_ns);
}

static void finish(void *context) {
    frames *self = context;
    fw_perfetto_buffers_finish(&self->buffers);
    fw_perfetto_timeline_finish(&self->timeline);
    self->trace->has_frames |= self->sets.by_name.count != 0;
}

static void free_part(void *context) {
    frames *self = context;
    fw_perfetto_buffers_free(&self->buffers);
    fw_perfetto_timeline_free(&self->timeline);
    fw_map_free_all(&self->sets.by_name);
    fw_buffer_free(&self->record);
    free(self);
}

const fw_perfetto_part fw_perfetto_frames_part = {open_part, read_packet, take, finish, free_part};
