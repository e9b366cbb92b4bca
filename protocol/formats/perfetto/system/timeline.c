#include "formats/perfetto/system/timeline.h"

#include <stdio.h>

#include "base/text.h"

enum { DROPPED = 4 };

typedef struct {
    bool is_actual, is_of_display;
    int64_t start_ns;
    Pfs__SurfaceFrame facts; /* Its pointers are not kept. */
    char layer[256];
} open_frame;

/* Empty if there was none. */
static void put_jank(fw_buffer *out, uint32_t bits) {
    static const char *const causes[] = {NULL,
                                         "compositor scheduling",
                                         "prediction error",
                                         "display HAL",
                                         "compositor CPU late",
                                         "compositor GPU late",
                                         "app late",
                                         "buffer stuffing",
                                         "unknown",
                                         "compositor stuffing",
                                         "dropped"};
    for (size_t i = 1; i < FW_COUNT(causes); i++)
        if (bits >> i & 1)
            fw_put_format(out, "%s%s", out->size ? ", " : "", causes[i]);
    uint32_t others = bits >> FW_COUNT(causes) << FW_COUNT(causes);
    if (others)
        fw_put_format(out, "%sother (0x%x)", out->size ? ", " : "", others);
}

static void tag_outcome(fw_perfetto_tags *tags, const Pfs__SurfaceFrame *facts, fw_buffer *jank) {
    static const char *const presents[] = {NULL, "on time", "late", "early", "dropped", "unknown"};
    static const char *const predictions[] = {NULL, "valid", "expired", "unknown"};
    if (facts->present_type < FW_COUNT(presents))
        fw_perfetto_tag_text(tags, "present", presents[facts->present_type]);
    if (facts->jank_type)
        fw_perfetto_tag_text(tags, "jank", jank->size ? fw_buffer_text(jank) : "none");
    if (facts->prediction_type < FW_COUNT(predictions))
        fw_perfetto_tag_text(tags, "prediction", predictions[facts->prediction_type]);
    fw_perfetto_tag_number(tags, "on_time_finish", facts->on_time_finish != 0);
    fw_perfetto_tag_number(tags, "gpu_composition", facts->gpu_composition != 0);
}

static uint32_t process_of(fw_perfetto_timeline *self, const open_frame *frame) {
    fw_thread_table *threads = &self->import->threads;
    uint32_t process = fw_process_find(threads, frame->facts.pid);
    return process ? process
                   : fw_process_set(threads,
                                    &(fw_process_def){0, frame->facts.pid, NULL, frame->start_ns});
}

static void add_to_set(fw_perfetto_timeline *self, const open_frame *frame, uint32_t process,
                       int64_t end_ns) {
    const Pfs__SurfaceFrame *facts = &frame->facts;
    if (facts->present_type == DROPPED || (facts->has_is_buffer && !facts->is_buffer))
        return;
    fw_track_def set = {0, FW_TRACK_FRAMES, "Compositor frames", process,
                        .priority = FW_FRAMES_VBLANKS};
    if (!frame->is_of_display) {
        set.name = *frame->layer ? frame->layer : "App frames";
        set.priority = FW_FRAMES_PRESENTS;
    }
    fw_perfetto_add_frame(self->frame_sets, &set, frame->start_ns, end_ns);
}

static void write_frame(fw_perfetto_timeline *self, const open_frame *frame, int64_t end_ns,
                        uint32_t flags) {
    fw_board *board = &self->import->board;
    const Pfs__SurfaceFrame *facts = &frame->facts;
    fw_perfetto_tags tags = {board};
    fw_buffer jank = {0};
    if (!frame->is_of_display)
        fw_perfetto_tag_number(&tags, "token", facts->token);
    fw_perfetto_tag_number(&tags, "display_token", facts->display_frame_token);
    fw_perfetto_tag_text(&tags, "layer", *frame->layer ? frame->layer : NULL);
    if (frame->is_actual) {
        put_jank(&jank, facts->jank_type);
        tag_outcome(&tags, facts, &jank);
    }
    char name[256];
    snprintf(name, sizeof name, "%s %s frame%s%s", frame->is_actual ? "Actual" : "Expected",
             frame->is_of_display ? "display" : "app", jank.size ? ", jank: " : "",
             fw_buffer_text(&jank));
    uint32_t process = process_of(self, frame);
    fw_track_def track = {0, FW_TRACK_ASYNC,
                          frame->is_actual ? "Actual Timeline" : "Expected Timeline", process};
    fw_description_def description = {.name = name, .category = "Frame timeline"};
    fw_event span = {FW_EVENT_SPAN,
                     end_ns,
                     fw_board_describe(board, &description),
                     flags,
                     .duration_ns = end_ns - frame->start_ns,
                     .tags = tags.items,
                     .tag_count = tags.count};
    if (frame->is_actual && facts->display_frame_token)
        span.link = fw_hash_text((uint64_t)facts->display_frame_token, "display frame");
    fw_sink_event(board->sink, fw_board_named_track(board, &track), &span);
    fw_buffer_free(&jank);
    if (frame->is_actual && !flags)
        add_to_set(self, frame, process, end_ns);
}

static void end_frame(fw_perfetto_timeline *self, int64_t cookie, int64_t time_ns, uint32_t flags) {
    open_frame *frame = fw_map_pointer(&self->open, (uint64_t)cookie);
    if (!frame)
        return;
    write_frame(self, frame, time_ns, flags);
    fw_map_remove(&self->open, (uint64_t)cookie);
    free(frame);
}

static void begin_frame(fw_perfetto_timeline *self, const open_frame *frame) {
    end_frame(self, frame->facts.cookie, frame->start_ns, FW_FLAG_UNFINISHED);
    if (self->open.count == FW_PERFETTO_MAX_OPEN_FRAMES) {
        self->refused++;
        return;
    }
    open_frame *kept = fw_alloc(sizeof *kept);
    *kept = *frame;
    FW_TEXT_SET(kept->layer, frame->facts.layer_name);
    kept->facts.layer_name = NULL;
    fw_map_set_pointer(&self->open, (uint64_t)frame->facts.cookie, kept);
}

/* The layers of a process share a token, and each repeats what is expected of it. */
static bool is_repeated(fw_perfetto_timeline *self, const Pfs__SurfaceFrame *frame) {
    uint64_t key = fw_hash_number(frame->pid, (uint64_t)frame->token);
    if (fw_map_number(&self->expected, key))
        return true;
    if (self->expected.count == FW_PERFETTO_MAX_OPEN_FRAMES) {
        fw_map_free(&self->expected);
        self->expected = (fw_map){0};
    }
    fw_map_set_number(&self->expected, key, 1);
    return false;
}

void fw_perfetto_timeline_event(fw_perfetto_timeline *self, const Pfs__FrameTimelineEvent *event,
                                int64_t time_ns) {
    const Pfs__DisplayFrame *display =
        event->actual_display ? event->actual_display : event->expected_display;
    if (display)
        begin_frame(self, &(open_frame){display == event->actual_display, true, time_ns,
                                        .facts = {.cookie = display->cookie,
                                                  .display_frame_token = display->token,
                                                  .pid = display->pid,
                                                  .present_type = display->present_type,
                                                  .on_time_finish = display->on_time_finish,
                                                  .gpu_composition = display->gpu_composition,
                                                  .jank_type = display->jank_type,
                                                  .prediction_type = display->prediction_type}});
    else if (event->actual_surface)
        begin_frame(self, &(open_frame){true, false, time_ns, *event->actual_surface});
    else if (event->expected_surface && !is_repeated(self, event->expected_surface))
        begin_frame(self, &(open_frame){false, false, time_ns, *event->expected_surface});
    else if (event->end)
        end_frame(self, event->end->cookie, time_ns, 0);
}

void fw_perfetto_timeline_finish(fw_perfetto_timeline *self) {
    fw_import *import = self->import;
    FW_MAP_EACH(slot, &self->open) {
        write_frame(self, slot->pointer, import->end_ns, FW_FLAG_UNFINISHED);
    }
    if (self->refused)
        fw_sink_gap(import->sink, &(fw_gap){0, import->origin_ns, import->end_ns, self->refused,
                                            "too many frames of the timeline were open at once"});
}

void fw_perfetto_timeline_free(fw_perfetto_timeline *self) {
    fw_map_free_all(&self->open);
    fw_map_free(&self->expected);
}
