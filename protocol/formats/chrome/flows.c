/* A flow's id may be used again once it has ended, so flows get their links in time order. Which
 * zone an event binds to is known later still, when the zones are nested. */
#include "formats/chrome/trace.h"

#include <inttypes.h>

enum { MAX_OPEN_FLOWS = 1 << 20, MAX_WAITING_LINKS = 1 << 18, MARK_SHIFT = 48 };
/* On a link that is for the next zone to begin. */
#define NEXT_ZONE_MARK UINT64_C(0xf10e)
/* On what is no link, but the depth of the zone that the next link is for. */
#define DEPTH_MARK UINT64_C(0xf10d)

typedef struct {
    uint64_t link;
    size_t depth;
} outer_link;

typedef struct {
    size_t depth;
    int64_t begin_ns; /* Of the innermost zone, if nothing has ended since. */
    FW_ARRAY(uint64_t) waiting;
    size_t wanted_depth;        /* Counted from 1; 0 for the innermost zone. */
    FW_ARRAY(outer_link) outer; /* They wait until their zone is the innermost again. */
} track_state;

struct fw_chrome_flows {
    fw_sink sink;
    fw_import *import;
    fw_sink *next;
    fw_map tracks, open;
    uint64_t last_link, waiting, unbound;
};

typedef struct {
    fw_chrome_row *row;
    uint64_t key;
    char phase;
    bool is_for_next;
} flow_event;

static void defer(fw_chrome_trace *trace, uint8_t kind, int64_t time_ns, const flow_event *flow) {
    uint8_t bytes[1 + sizeof *flow] = {kind};
    memcpy(bytes + 1, flow, sizeof *flow);
    fw_ordering_defer(trace->ordering, time_ns, bytes, sizeof bytes);
}

/* Among begins and ends, it keeps its place in the file. Among whole spans it must follow those
 * that start with it. Which of the two its thread has may not be known yet. */
void fw_chrome_flow(fw_chrome_trace *trace, fw_chrome_row *row, int64_t time_ns, uint64_t key) {
    flow_event flow = {row, key, *fw_chrome_text(&trace->record, FW_CHROME_PH)};
    flow.is_for_next = flow.phase == 'f' && *fw_chrome_text(&trace->record, FW_CHROME_BP) != 'e';
    fw_chrome_row_track(trace, row);
    if (!row->has_whole_spans)
        defer(trace, FW_CHROME_FLOW, time_ns, &flow);
    defer(trace, FW_CHROME_LATE_FLOW, time_ns + 1, &flow);
}

void fw_chrome_take_flow(fw_chrome_trace *trace, bool is_late, int64_t time_ns, fw_reader bytes) {
    fw_chrome_flows *self = trace->flows;
    flow_event flow;
    memcpy(&flow, bytes.data + bytes.pos, sizeof flow);
    if (is_late != flow.row->has_whole_spans)
        return;
    uint64_t link = flow.phase == 's' ? 0 : fw_map_number(&self->open, flow.key);
    if (!link) {
        if (self->open.count == MAX_OPEN_FLOWS) {
            fw_map_free(&self->open);
            self->open = (fw_map){0};
        }
        fw_map_set_number(&self->open, flow.key, link = ++self->last_link);
    }
    if (flow.phase == 'f')
        fw_map_remove(&self->open, flow.key);
    link |= flow.is_for_next ? NEXT_ZONE_MARK << MARK_SHIFT : 0;
    fw_sink_event(trace->import->sink, flow.row->track,
                  &(fw_event){FW_EVENT_LINK, time_ns - is_late, .link = link});
}

void fw_chrome_link(fw_chrome_trace *trace, uint32_t track, int64_t time_ns, uint64_t link,
                    uint32_t depth) {
    fw_event mark = {FW_EVENT_LINK, time_ns, .link = DEPTH_MARK << MARK_SHIFT | depth};
    fw_sink_event(trace->import->sink, track, &mark);
    fw_sink_event(trace->import->sink, track, &(fw_event){FW_EVENT_LINK, time_ns, .link = link});
}

static fw_sink *next_of(fw_sink *sink) {
    return ((fw_chrome_flows *)sink)->next;
}

static void give_link(fw_chrome_flows *self, uint32_t id, int64_t time_ns, uint64_t link) {
    fw_sink_event(self->next, id, &(fw_event){FW_EVENT_LINK, time_ns, .link = link});
}

static void on_link(fw_chrome_flows *self, uint32_t id, track_state *track, const fw_event *event) {
    bool is_for_next = event->link >> MARK_SHIFT == NEXT_ZONE_MARK;
    uint64_t link = event->link ^ (is_for_next ? NEXT_ZONE_MARK << MARK_SHIFT : 0);
    size_t depth = track->wanted_depth;
    track->wanted_depth = 0;
    if (link >> MARK_SHIFT == DEPTH_MARK) {
        track->wanted_depth = (size_t)(uint32_t)link + 1;
    } else if (depth && depth < track->depth && self->waiting < MAX_WAITING_LINKS) {
        FW_PUSH(track->outer, (outer_link){link, depth});
        self->waiting++;
    } else if (track->depth && (!is_for_next || track->begin_ns == event->time_ns)) {
        give_link(self, id, event->time_ns, link);
    } else if (is_for_next && self->waiting < MAX_WAITING_LINKS) {
        FW_PUSH(track->waiting, link);
        self->waiting++;
    } else {
        self->unbound++;
    }
}

static void on_event(fw_sink *sink, uint32_t id, const fw_event *event) {
    fw_chrome_flows *self = (fw_chrome_flows *)sink;
    track_state *track = fw_map_pointer(&self->tracks, id);
    if (!track)
        fw_map_set_pointer(&self->tracks, id, track = fw_alloc(sizeof *track));
    if (event->kind == FW_EVENT_LINK) {
        on_link(self, id, track, event);
        return;
    }
    fw_sink_event(self->next, id, event);
    if (event->kind == FW_EVENT_BEGIN) {
        track->depth++;
        track->begin_ns = event->time_ns;
        for (size_t i = 0; i < track->waiting.count; i++)
            give_link(self, id, event->time_ns, track->waiting.items[i]);
        self->waiting -= track->waiting.count;
        track->waiting.count = 0;
    } else if (event->kind <= FW_EVENT_CUT && track->depth) {
        track->depth--;
        track->begin_ns = INT64_MIN;
        for (;
             track->outer.count && track->outer.items[track->outer.count - 1].depth >= track->depth;
             self->waiting--)
            give_link(self, id, event->time_ns, track->outer.items[--track->outer.count].link);
    }
}

static void on_start(fw_sink *sink, const fw_stream_info *info) {
    next_of(sink)->ops->start(next_of(sink), info);
}

static void on_define(fw_sink *sink, const fw_definition *definition) {
    fw_sink_define(next_of(sink), definition);
}

static void on_gap(fw_sink *sink, const fw_gap *gap) {
    fw_sink_gap(next_of(sink), gap);
}

fw_chrome_flows *fw_chrome_flows_open(fw_import *import) {
    /* The ordering stage, its only caller, uses no others. */
    static const fw_sink_ops ops = {on_start, on_define, on_event, .gap = on_gap};
    fw_chrome_flows *self = fw_alloc(sizeof *self);
    *self = (fw_chrome_flows){{&ops}, import, import->sink};
    import->sink = import->board.sink = &self->sink;
    return self;
}

void fw_chrome_flows_close(fw_chrome_flows *flows, bool reports) {
    fw_import *import = flows->import;
    import->sink = import->board.sink = flows->next;
    if (reports && flows->unbound + flows->waiting)
        fw_board_note(&import->board, "flow events with no zone to bind to were left out: %" PRIu64,
                      flows->unbound + flows->waiting);
    FW_MAP_EACH(slot, &flows->tracks) {
        free(((track_state *)slot->pointer)->waiting.items);
        free(((track_state *)slot->pointer)->outer.items);
    }
    fw_map_free_all(&flows->tracks);
    fw_map_free(&flows->open);
    free(flows);
}
