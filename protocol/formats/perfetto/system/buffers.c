#include "formats/perfetto/system/buffers.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

enum { DEQUEUE = 1, QUEUE = 2, ACQUIRE = 4, LATCH = 5, PRESENT = 8, LAYER_BYTES = 256 };

static const char *const event_names[] = {"unspecified_event",
                                          "Dequeue",
                                          "Queue",
                                          "Post",
                                          "AcquireFenceSignaled",
                                          "Latch",
                                          "HWCCompositionQueued",
                                          "FallbackComposition",
                                          "PresentFenceSignaled",
                                          "ReleaseFenceSignaled",
                                          "Modify",
                                          "Detach",
                                          "Attach",
                                          "Cancel"};

typedef enum { APP, GPU, COMPOSITOR, DISPLAY } phase_kind;

static const struct {
    const char *name, *track;
} phase_names[] = {{"App phase", "APP"},
                   {"GPU phase", "GPU"},
                   {"Compositor phase", "SF"},
                   {"Display phase", "Display"}};

typedef struct {
    bool is_open;
    uint32_t frame;
    int64_t start_ns, duration_ns;
} phase;

typedef struct {
    char name[LAYER_BYTES];
    phase display;
} layer;

typedef struct {
    uint32_t id;
    layer *layer;
    phase phases[DISPLAY];
    phase dequeue; /* The event itself, which waits for the Queue to give it a frame number. */
    int64_t latest_ns[PRESENT];
    unsigned seen, seen_since_present; /* A bit for each type. */
} buffer;

static void write_on(fw_perfetto_buffers *self, const char *track_name, const layer *shown,
                     uint32_t frame, fw_perfetto_tags *tags, fw_event event) {
    fw_board *board = &self->import->board;
    fw_perfetto_tag_number(tags, "frame_number", frame);
    fw_perfetto_tag_text(tags, "layer", *shown->name ? shown->name : "no_layer_name");
    event.tags = tags->items;
    event.tag_count = tags->count;
    fw_sink_event(
        board->sink,
        fw_board_named_track(board, &(fw_track_def){0, FW_TRACK_BUFFER_PHASE, track_name}), &event);
}

static void write_event(fw_perfetto_buffers *self, const buffer *of, const char *name,
                        const phase *when, fw_perfetto_tags *tags) {
    char track[LAYER_BYTES + 32];
    snprintf(track, sizeof track, "Buffer: %u %s", of->id, of->layer->name);
    fw_description_def description = {.name = name, .category = "Buffer event"};
    write_on(self, track, of->layer, when->frame, tags,
             (fw_event){when->duration_ns ? FW_EVENT_SPAN : FW_EVENT_INSTANT,
                        when->start_ns + when->duration_ns,
                        fw_board_describe(tags->board, &description),
                        .duration_ns = when->duration_ns});
}

static void write_dequeue(fw_perfetto_buffers *self, buffer *of) {
    if (of->dequeue.is_open)
        write_event(self, of, event_names[DEQUEUE], &of->dequeue,
                    &(fw_perfetto_tags){&self->import->board});
    of->dequeue.is_open = false;
}

typedef enum { COMPLETE, INVALIDATED, OPEN_AT_END } ending;

static phase *phase_of(buffer *of, phase_kind kind) {
    return kind == DISPLAY ? &of->layer->display : &of->phases[kind];
}

static void end_phase(fw_perfetto_buffers *self, buffer *of, phase_kind kind, int64_t time_ns,
                      ending how) {
    phase *open = phase_of(of, kind);
    if (!open->is_open)
        return;
    open->is_open = false;
    char track[LAYER_BYTES + 32];
    if (kind == DISPLAY)
        snprintf(track, sizeof track, "%s_%s", phase_names[kind].track, of->layer->name);
    else
        snprintf(track, sizeof track, "%s_%u %s", phase_names[kind].track, of->id, of->layer->name);
    fw_perfetto_tags tags = {&self->import->board};
    if (how == INVALIDATED)
        fw_perfetto_tag_number(&tags, "invalidated", 1);
    fw_description_def description = {.name = phase_names[kind].name, .category = "Buffer phase"};
    write_on(self, track, of->layer, how == INVALIDATED && kind == APP ? 0 : open->frame, &tags,
             (fw_event){FW_EVENT_SPAN, time_ns, fw_board_describe(tags.board, &description),
                        how == COMPLETE ? 0 : FW_FLAG_UNFINISHED,
                        .duration_ns = time_ns - open->start_ns});
}

static void begin_phase(fw_perfetto_buffers *self, buffer *of, phase_kind kind, const phase *now) {
    end_phase(self, of, kind, now->start_ns, INVALIDATED);
    *phase_of(of, kind) = *now;
}

/* A present without a latch of its own shows the buffer's earlier times, as in Perfetto, but adds
 * nothing to the layer's counters. */
static void add_latencies(const buffer *of, int64_t present_ns, fw_perfetto_tags *tags) {
    static const struct {
        unsigned from, to;
        const char *tag, *counter;
    } steps[] = {{QUEUE, ACQUIRE, "queue_to_acquire_ns", "Queue to acquire"},
                 {ACQUIRE, LATCH, "acquire_to_latch_ns", "Acquire to latch"},
                 {LATCH, PRESENT, "latch_to_present_ns", "Latch to present"}};
    bool is_stale = false;
    for (size_t i = 0; i < FW_COUNT(steps); i++) {
        unsigned needed = (1U << steps[i].from | 1U << steps[i].to) & ~(1U << PRESENT);
        if (needed & ~of->seen)
            continue;
        int64_t ns = (steps[i].to == PRESENT ? present_ns : of->latest_ns[steps[i].to]) -
                     of->latest_ns[steps[i].from];
        ns = steps[i].from == QUEUE ? FW_MAX(ns, 0) : ns;
        fw_perfetto_tag_number(tags, steps[i].tag, ns);
        if (needed & ~of->seen_since_present) {
            is_stale = true;
            continue;
        }
        char name[LAYER_BYTES + 32];
        snprintf(name, sizeof name, "%s (ns) %s", steps[i].counter, of->layer->name);
        fw_sink_event(
            tags->board->sink,
            fw_board_named_track(tags->board, &(fw_track_def){0, FW_TRACK_COUNTER, name}),
            &(fw_event){FW_EVENT_COUNTER, present_ns, .value = {FW_VALUE_INT, .integer = ns}});
    }
    if (is_stale)
        fw_perfetto_tag_number(tags, "stale_times", 1);
}

static void on_present(fw_perfetto_buffers *self, buffer *of, const phase *now) {
    const layer *shown = of->layer;
    if (shown->display.is_open) {
        char name[LAYER_BYTES + 32];
        snprintf(name, sizeof name, "%s displayed", *shown->name ? shown->name : "Layer");
        fw_perfetto_add_frame(
            self->frame_sets,
            &(fw_track_def){0, FW_TRACK_FRAMES, name, .priority = FW_FRAMES_PRESENTS},
            shown->display.start_ns, now->start_ns);
    }
    end_phase(self, of, COMPOSITOR, now->start_ns, COMPLETE);
    end_phase(self, of, DISPLAY, now->start_ns, COMPLETE);
    begin_phase(self, of, DISPLAY, now);
    of->seen_since_present = 0;
}

static void on_queue(fw_perfetto_buffers *self, buffer *of, const phase *now) {
    of->dequeue.frame = of->phases[APP].frame = now->frame;
    write_dequeue(self, of);
    end_phase(self, of, APP, now->start_ns, COMPLETE);
    bool gpu_is_done = (of->seen >> ACQUIRE & 1) &&
                       of->latest_ns[DEQUEUE] < of->latest_ns[ACQUIRE] &&
                       of->latest_ns[ACQUIRE] < now->start_ns;
    if (!gpu_is_done)
        begin_phase(self, of, GPU, now);
}

static void advance(fw_perfetto_buffers *self, buffer *of, uint32_t type, const phase *now) {
    switch (type) {
    case DEQUEUE:
        write_dequeue(self, of);
        of->dequeue = *now;
        end_phase(self, of, GPU, now->start_ns, INVALIDATED);
        begin_phase(self, of, APP, now);
        break;
    case QUEUE:
        on_queue(self, of, now);
        break;
    case ACQUIRE:
        end_phase(self, of, GPU, now->start_ns, COMPLETE);
        break;
    case LATCH:
        end_phase(self, of, APP, now->start_ns, INVALIDATED);
        begin_phase(self, of, COMPOSITOR, now);
        break;
    case PRESENT:
        on_present(self, of, now);
        return;
    default:
        return;
    }
    of->latest_ns[type] = now->start_ns;
    of->seen |= 1U << type;
    of->seen_since_present |= 1U << type;
}

static buffer *buffer_of(fw_perfetto_buffers *self, const Pfs__BufferEvent *event) {
    uint64_t layer_key = fw_hash_text(0, event->layer_name);
    uint64_t key = fw_hash_number(layer_key, event->buffer_id);
    buffer *found = fw_map_pointer(&self->buffers, key);
    if (found)
        return found;
    if (self->buffers.count == FW_PERFETTO_MAX_BUFFERS) {
        fw_board_warn(&self->import->board,
                      "more than %d graphics buffers: the events of later ones are left out",
                      FW_PERFETTO_MAX_BUFFERS);
        return NULL;
    }
    fw_map_set_pointer(&self->buffers, key, found = fw_alloc(sizeof *found));
    found->id = event->buffer_id;
    found->layer = fw_map_pointer(&self->layers, layer_key);
    if (!found->layer) {
        fw_map_set_pointer(&self->layers, layer_key, found->layer = fw_alloc(sizeof(layer)));
        FW_TEXT_SET(found->layer->name, event->layer_name);
    }
    return found;
}

void fw_perfetto_buffer_event(fw_perfetto_buffers *self, const Pfs__BufferEvent *event,
                              int64_t time_ns) {
    self->without_id += !event->has_buffer_id;
    buffer *of = event->has_buffer_id ? buffer_of(self, event) : NULL;
    if (!of)
        return;
    bool is_known = event->has_type && event->type < FW_COUNT(event_names);
    self->of_unknown_type += !is_known;
    int64_t end_ns = fw_time_add(time_ns, (int64_t)FW_MIN(event->duration_ns, FW_MAX_TIME_NS));
    self->import->end_ns = FW_MAX(self->import->end_ns, end_ns);
    phase now = {true, event->frame_number, time_ns, end_ns - time_ns};
    fw_perfetto_tags tags = {&self->import->board};
    if (event->type == PRESENT)
        add_latencies(of, time_ns, &tags);
    advance(self, of, event->type, &now);
    if (event->type != DEQUEUE)
        write_event(self, of, is_known ? event_names[event->type] : "unknown_event", &now, &tags);
}

void fw_perfetto_buffers_finish(fw_perfetto_buffers *self) {
    FW_MAP_EACH(slot, &self->buffers) {
        write_dequeue(self, slot->pointer);
        for (phase_kind kind = APP; kind <= DISPLAY; kind++)
            end_phase(self, slot->pointer, kind, self->import->end_ns, OPEN_AT_END);
    }
    if (self->without_id)
        fw_board_note(&self->import->board,
                      "buffer events that name no buffer were left out: %" PRIu64,
                      self->without_id);
    if (self->of_unknown_type)
        fw_board_note(&self->import->board, "buffer events of an unknown type: %" PRIu64,
                      self->of_unknown_type);
}

void fw_perfetto_buffers_free(fw_perfetto_buffers *self) {
    fw_map_free_all(&self->buffers);
    fw_map_free_all(&self->layers);
}
