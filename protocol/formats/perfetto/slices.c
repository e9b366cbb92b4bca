#include "formats/perfetto/slices.h"

#include <inttypes.h>

#include "formats/perfetto/state.h"

enum { MAX_ENDED_FLOWS = 1 << 18 };

void fw_slices_defer(fw_slices *slices, const fw_perfetto_track *track, const fw_event *event,
                     const fw_flows *flows) {
    fw_buffer *out = &slices->record;
    size_t count = flows ? flows->count : 0;
    out->size = 0;
    fw_put_varint(out, track->uuid);
    fw_put_varint(out, count);
    for (size_t i = 0; i < count; i++) {
        fw_put_varint(out, flows->items[i].id);
        fw_put_u8(out, (uint8_t)(flows->items[i].is_last | flows->items[i].is_next_slice << 1));
    }
    fw_put_event_parcel(out, event);
    fw_perfetto_defer(slices->tracks.trace, &fw_perfetto_track_events, event->time_ns, out->data,
                      out->size);
}

uint64_t fw_slices_link(fw_slices *slices, const fw_flow *flow) {
    uint64_t ends = fw_map_number(&slices->ended_flows, flow->id);
    if (flow->is_last) {
        if (slices->ended_flows.count == MAX_ENDED_FLOWS) {
            fw_map_free(&slices->ended_flows);
            slices->ended_flows = (fw_map){0};
        }
        fw_map_set_number(&slices->ended_flows, flow->id, ends + 1);
    }
    return ends || !flow->id ? fw_hash_number(flow->id, ends) : flow->id;
}

static fw_sink *sink_of(const fw_slices *slices) {
    return slices->tracks.trace->import->sink;
}

static void give_links(fw_slices *slices, const fw_perfetto_track *track, int64_t time_ns,
                       const uint64_t *links, size_t count) {
    for (size_t i = 0; i < count; i++)
        fw_sink_event(sink_of(slices), track->id,
                      &(fw_event){FW_EVENT_LINK, time_ns, .link = links[i]});
}

static void take_nested(fw_slices *slices, fw_perfetto_track *track, fw_event *event,
                        const uint64_t *links, size_t count) {
    if (event->kind == FW_EVENT_BEGIN) {
        track->unfinished = track->unfinished << 1 | (event->flags & FW_FLAG_UNFINISHED);
    } else if (event->kind == FW_EVENT_END) {
        event->kind = track->unfinished & 1 ? FW_EVENT_CUT : FW_EVENT_END;
        track->unfinished >>= 1;
    }
    /* An instant cannot have links, but a zone of no length can. */
    bool is_linked_instant = event->kind == FW_EVENT_INSTANT && count;
    if (is_linked_instant)
        event->kind = FW_EVENT_BEGIN;
    if (event->kind != FW_EVENT_BEGIN)
        give_links(slices, track, event->time_ns, links, count);
    if (event->kind != FW_EVENT_LINK)
        fw_sink_event(sink_of(slices), track->id, event);
    if (event->kind == FW_EVENT_BEGIN)
        give_links(slices, track, event->time_ns, links, count);
    if (is_linked_instant)
        fw_sink_event(sink_of(slices), track->id, &(fw_event){FW_EVENT_END, event->time_ns});
}

static void end_whole(fw_slices *slices, const fw_perfetto_track *track, const fw_event *end) {
    fw_event span;
    if (!fw_open_pairs_end(&slices->open, track->uuid, end, &span)) {
        slices->stray_ends++;
    } else if (track->kind != FW_TRACK_FRAMES) {
        span.link = span.link ? span.link : end->link;
        fw_sink_event(sink_of(slices), track->id, &span);
    } else if (end->kind == FW_EVENT_END) {
        slices->tracks.trace->has_frames = true;
        fw_sink_event(sink_of(slices), track->id,
                      &(fw_event){FW_EVENT_FRAME, span.time_ns,
                                  .flags = span.flags & FW_FLAG_LOST_MARKS,
                                  .duration_ns = span.duration_ns});
    }
}

static void take_whole(fw_slices *slices, const fw_perfetto_track *track, fw_event *event) {
    if (event->kind == FW_EVENT_END) {
        end_whole(slices, track, event);
    } else if (event->kind == FW_EVENT_INSTANT) {
        fw_sink_event(sink_of(slices), track->id, event);
    } else if (event->kind == FW_EVENT_BEGIN && slices->open.count == FW_MAX_OPEN_PAIRS) {
        fw_perfetto_state_of(slices->tracks.trace)->refused++;
    } else if (event->kind == FW_EVENT_BEGIN) {
        event->thread = track->thread;
        fw_open_pairs_begin(&slices->open, track->uuid, track->id, event);
    }
}

static void take_counter(fw_slices *slices, fw_perfetto_track *track, fw_event *event) {
    fw_value *value = &event->value;
    int64_t product;
    if (track->multiplier > 1) {
        bool is_int = value->kind == FW_VALUE_INT;
        if (is_int && !__builtin_mul_overflow(value->integer, track->multiplier, &product))
            value->integer = product;
        else
            *value =
                (fw_value){FW_VALUE_FLOAT, .real = (is_int ? (double)value->integer : value->real) *
                                                   (double)track->multiplier};
    }
    fw_perfetto_place_counter(&slices->tracks, track, event->time_ns);
    fw_sink_event(sink_of(slices), track->counter_id, event);
}

void fw_slices_take(fw_slices *slices, int64_t time_ns, fw_reader r) {
    fw_perfetto_track *track = fw_map_pointer(&slices->tracks.by_uuid, fw_read_varint(&r));
    uint64_t links[FW_MAX_EVENT_FLOWS + 1];
    size_t count = 0;
    for (size_t left = fw_read_up_to(&r, FW_MAX_EVENT_FLOWS); left; left--) {
        uint64_t id = fw_read_varint(&r), flags = fw_read_fixed(&r, 1);
        fw_flow flow = {id, flags & 1, flags >> 1};
        *(flow.is_next_slice ? &track->waiting_link : &links[count++]) =
            fw_slices_link(slices, &flow);
    }
    fw_event event;
    fw_read_event_parcel(r, &slices->cursor, &event);
    event.time_ns = time_ns;
    if (event.kind == FW_EVENT_COUNTER) {
        take_counter(slices, track, &event);
        return;
    }
    if (event.kind == FW_EVENT_BEGIN && track->waiting_link) {
        links[count++] = track->waiting_link;
        track->waiting_link = 0;
    }
    fw_perfetto_place_slices(&slices->tracks, track, time_ns);
    if (track->kind == FW_TRACK_THREAD || track->kind == FW_TRACK_CUSTOM ||
        track->kind == FW_TRACK_FIBER) {
        take_nested(slices, track, &event, links, count);
    } else {
        event.link = count ? links[0] : 0;
        take_whole(slices, track, &event);
    }
}

void fw_slices_finish(fw_slices *slices) {
    fw_import *import = slices->tracks.trace->import;
    FW_MAP_EACH(slot, &slices->tracks.by_uuid) {
        while (fw_map_pointer(&slices->open.innermost, slot->key))
            end_whole(slices, slot->pointer, &(fw_event){FW_EVENT_CUT, import->end_ns});
    }
    if (slices->stray_ends)
        fw_board_note(&import->board,
                      "ends of async spans that had no beginning were left out: %" PRIu64,
                      slices->stray_ends);
}

void fw_slices_free(fw_slices *slices) {
    fw_perfetto_tracks_free(&slices->tracks);
    fw_open_pairs_free(&slices->open);
    fw_map_free(&slices->ended_flows);
    fw_buffer_free(&slices->record);
}
