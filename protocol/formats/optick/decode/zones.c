/* What the game itself recorded: zones, frames, tags and where its fibers ran. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/optick/decode/state.h"

static size_t zone_bytes(const fw_optick_fields *in) {
    return 2 * fw_optick_time_bytes(in) + 4;
}

static uint32_t named(fw_optick_decoder *self, const char *name) {
    return fw_board_describe(&self->import->board, &(fw_description_def){.name = name});
}

static void give_span(fw_optick_decoder *self, uint32_t track, fw_event_kind kind,
                      fw_optick_span span, uint32_t description) {
    fw_optick_reach(self, span);
    fw_sink_event(
        self->import->sink, track,
        &(fw_event){kind, span.end_ns, description, .duration_ns = span.end_ns - span.start_ns});
}

static void give_frame(fw_optick_decoder *self, uint32_t type, fw_optick_span span) {
    static const char *const names[] = {"Main", "GPU", "Render", "Custom"};
    if (!fw_optick_is_span(span) || span.start_ns == span.end_ns || type >= FW_COUNT(names))
        return;
    bool is_main = type == FW_OPTICK_FRAME_CPU;
    fw_track_def set = {0, FW_TRACK_FRAMES, names[type], self->capture.process,
                        .priority = is_main ? FW_FRAMES_MAIN : FW_FRAMES_NAMED};
    give_span(self, fw_board_named_track(&self->import->board, &set), FW_EVENT_FRAME, span, 0);
    self->result.frames += is_main;
}

/* Version 5 says when a thread was off its CPU, but not which CPU or why. */
static void read_waits(fw_optick_decoder *self, fw_optick_fields *in, const fw_optick_row *row) {
    char name[FW_THREAD_NAME_BYTES];
    snprintf(name, sizeof name, "Waits of %.80s (%" PRIu64 ")",
             fw_optick_board_text(&self->capture.board, row->name), row->id);
    fw_track_def track = {0, FW_TRACK_ASYNC, name, self->capture.process};
    for (uint32_t left = fw_optick_count(in, 16); left && !in->failed; left--) {
        fw_optick_span span = fw_optick_times(in);
        if (fw_optick_is_span(span))
            give_span(self, fw_board_named_track(&self->import->board, &track), FW_EVENT_SPAN, span,
                      named(self, "Waiting"));
    }
}

static void read_zone(fw_optick_decoder *self, fw_optick_fields *in, const fw_optick_row *row) {
    fw_optick_span span = fw_optick_times(in);
    uint32_t name = fw_optick_read_name(self, in);
    if (in->failed)
        return;
    name = name ? name : named(self, "(no name)");
    if (!fw_optick_is_span(span)) {
        self->timeless++;
    } else if (row->is_gpu) {
        fw_optick_reach(self, span);
        fw_optick_later zone = {FW_OPTICK_LATER_GPU_ZONE, .track = row->track, .description = name,
                                .duration_ns = span.end_ns - span.start_ns};
        fw_optick_defer(self, span.start_ns, zone, NULL, 0);
    } else {
        give_span(self, row->track, FW_EVENT_SPAN, span, name);
    }
}

void fw_optick_read_block(fw_optick_decoder *self, fw_optick_fields *in) {
    fw_optick_capture *capture = &self->capture;
    if (in->version < 4) {
        int64_t frequency = (int64_t)fw_optick_number(in, 8);
        in->failed |= frequency <= 0;
        in->clock->frequency = in->failed ? in->clock->frequency : frequency;
    }
    uint32_t thread = in->version < 4 ? 0 : fw_optick_u32(in);
    uint32_t fiber = in->has_fibers ? fw_optick_u32(in) : UINT32_MAX;
    fw_optick_span span = fw_optick_times(in);
    bool is_frame = in->version >= 26 && fw_optick_u32(in) == FW_OPTICK_FRAME_CPU;
    fw_optick_reach(self, span);
    const fw_optick_row *row = thread == UINT32_MAX
                                   ? fw_optick_fiber_row(self, in, fiber)
                                   : fw_optick_thread_row(self, in, thread, span.start_ns);
    if (!row)
        return;
    is_frame |= thread != UINT32_MAX && thread == capture->board.main_thread;
    if (is_frame && !capture->has_frame_lists) {
        capture->has_block_frames = true;
        give_frame(self, FW_OPTICK_FRAME_CPU, span);
    }
    /* The first list only repeats the zones that have a colour. */
    fw_optick_skip(in, (uint64_t)fw_optick_count(in, zone_bytes(in)) * zone_bytes(in));
    if (in->version == 5)
        read_waits(self, in, row);
    for (uint32_t left = fw_optick_count(in, zone_bytes(in)); left && !in->failed; left--)
        read_zone(self, in, row);
}

void fw_optick_read_frames(fw_optick_decoder *self, fw_optick_fields *in) {
    size_t unused_bytes = in->version < 25 ? 4 : 12; /* A description, and then a thread id. */
    self->capture.has_frame_lists = true;
    for (uint32_t type = 0, types = fw_optick_count(in, 4); type < types && !in->failed; type++) {
        for (uint32_t left = fw_optick_count(in, zone_bytes(in)); left && !in->failed; left--) {
            fw_optick_span span = fw_optick_times(in);
            fw_optick_skip(in, unused_bytes);
            if (type != FW_OPTICK_FRAME_CPU || !self->capture.has_block_frames)
                give_frame(self, type, span);
        }
    }
}

enum { FLOATS = 1, UNSIGNED, SIGNED, WIDE, POINTS, STRINGS = 8, TAG_LISTS };

static fw_value text_value(const char *text) {
    return (fw_value){FW_VALUE_TEXT, .text = {text, strlen(text)}};
}

static fw_value read_value(fw_optick_fields *in, unsigned list, fw_optick_text text) {
    fw_value point = {FW_VALUE_VEC3};
    uint64_t number;
    switch (list) {
    case FLOATS:
        return (fw_value){FW_VALUE_FLOAT, .real = fw_optick_float(in)};
    case UNSIGNED:
        return (fw_value){FW_VALUE_INT, .integer = fw_optick_u32(in)};
    case SIGNED:
        return (fw_value){FW_VALUE_INT, .integer = (int32_t)fw_optick_u32(in)};
    case WIDE:
        number = fw_optick_number(in, 8);
        if (number <= INT64_MAX)
            return (fw_value){FW_VALUE_INT, .integer = (int64_t)number};
        /* As one of our integers, it would turn negative. */
        snprintf(text, sizeof(fw_optick_text), "%" PRIu64, number);
        return text_value(text);
    case POINTS:
        for (size_t i = 0; i < FW_COUNT(point.vec3); i++)
            point.vec3[i] = fw_optick_float(in);
        return point;
    case STRINGS:
        return text_value(fw_optick_string(in, text));
    default:
        in->failed = true;
        return (fw_value){0};
    }
}

static void give_tag(fw_optick_decoder *self, const fw_optick_row *row, const fw_event *tag) {
    if (tag->time_ns == FW_OPTICK_NO_TIME) {
        self->timeless++;
    } else if (row->is_gpu) {
        bool is_text = tag->value.kind == FW_VALUE_TEXT;
        fw_optick_later later = {FW_OPTICK_LATER_GPU_TAG, .track = row->track,
                                 .description = tag->description, .value = tag->value};
        fw_optick_defer(self, tag->time_ns, later, is_text ? tag->value.text.bytes : NULL,
                        is_text ? tag->value.text.size : 0);
    } else {
        fw_ordering_tag(self->ordering, row->track, tag);
    }
}

void fw_optick_read_tags(fw_optick_decoder *self, fw_optick_fields *in) {
    const fw_optick_row *row = fw_optick_thread_row(self, in, fw_optick_u32(in), FW_OPTICK_NO_TIME);
    fw_optick_text text;
    for (unsigned list = 0; row && list < TAG_LISTS; list++) {
        for (uint32_t left = fw_optick_count(in, 12); left && !in->failed; left--) {
            fw_event tag = {FW_EVENT_TAG, fw_optick_time(in)};
            tag.description = fw_optick_read_key(self, in);
            tag.value = read_value(in, list, text);
            if (!in->failed)
                give_tag(self, row, &tag);
        }
    }
}

void fw_optick_read_fiber_sync(fw_optick_decoder *self, fw_optick_fields *in) {
    const fw_optick_row *row = fw_optick_fiber_row(self, in, fw_optick_u32(in));
    fw_optick_span slice = self->capture.board.slice;
    slice = fw_optick_is_span(slice) ? slice : self->capture.extent;
    for (uint32_t left = fw_optick_count(in, 16); row && left && !in->failed; left--) {
        fw_optick_span span = fw_optick_times(in);
        fw_optick_later later = {FW_OPTICK_LATER_FIBER, .track = row->track,
                                 .tid = fw_optick_number(in, 8)};
        if (in->failed || span.start_ns == FW_OPTICK_NO_TIME)
            continue;
        /* The game never clears this list, so it has the intervals of earlier captures too. */
        span.start_ns = FW_MAX(span.start_ns, slice.start_ns);
        span.end_ns =
            span.end_ns == FW_OPTICK_NO_TIME ? slice.end_ns : FW_MIN(span.end_ns, slice.end_ns);
        if (!fw_optick_is_span(span))
            continue;
        fw_optick_defer(self, span.start_ns, later, NULL, 0);
        later.tid = 0;
        fw_optick_defer(self, span.end_ns, later, NULL, 0);
    }
}
