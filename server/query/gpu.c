#include <string.h>

#include "query/display.h"
#include "query/event_order.h"
#include "query/gpu_passes.h"
#include "query/gpu_queue.h"

enum { DEVICE_TRACKS = 1 << FW_TRACK_GPU_QUEUE | 1 << FW_TRACK_DISPLAY };

/* A queue or a display. */
typedef struct {
    const fw_track_row *track;
    uint64_t key;
    fw_gpu_queue *queue;
    fw_display *display;
} device;

typedef struct {
    fw_query_context *context;
    FW_ARRAY(device) devices;
    fw_map places; /* In `devices`, + 1. */
    fw_gap_map gaps;
    int64_t first_job_ns, last_job_ns;
} survey;

static uint64_t key_of(const survey *s, const fw_stream *stream, uint64_t track) {
    return (uint64_t)(stream - s->context->capture->streams.items) << 32 | track;
}

static int by_name(const void *first, const void *second) {
    const device *a = first, *b = second;
    int order = strcmp(a->track->name, b->track->name);
    return order ? order : FW_ORDER(a->key, b->key);
}

static void find_devices(survey *s, const fw_stream *stream) {
    FW_MAP_EACH(slot, &stream->ids.tracks) {
        const fw_track_row *track = slot->pointer;
        if (!fw_track_is_among(track, DEVICE_TRACKS) ||
            !fw_query_keeps_name(s->context, track->name, strlen(track->name)))
            continue;
        device found = {track, key_of(s, stream, slot->key)};
        if (track->kind == FW_TRACK_GPU_QUEUE)
            found.queue = fw_gpu_queue_new(s->context, track);
        else
            found.display = fw_display_new(track, &s->gaps);
        FW_PUSH(s->devices, found);
        fw_map_set_number(&s->places, found.key, s->devices.count);
    }
}

static void add_item(survey *s, const fw_item *item) {
    int64_t end_ns = fw_time_add(item->start_ns, item->duration_ns);
    if (item->kind == FW_ITEM_GAP)
        fw_gap_map_add(&s->gaps, item->start_ns, end_ns);
    if (item->kind == FW_ITEM_GPU && !item->unfinished) {
        s->first_job_ns = FW_MIN(s->first_job_ns, item->start_ns);
        s->last_job_ns = FW_MAX(s->last_job_ns, end_ns);
    }
    uint64_t place = fw_map_number(&s->places, key_of(s, item->stream, item->track));
    const device *owner = place ? &s->devices.items[place - 1] : &(const device){0};
    if (item->kind == FW_ITEM_GPU && owner->queue)
        fw_gpu_queue_add(owner->queue, item);
    if (item->kind == FW_ITEM_INSTANT && owner->display && item->start_ns >= s->context->from_ns)
        fw_display_add(owner->display, item);
}

static void read_items(survey *s) {
    fw_query_context *context = s->context;
    fw_item_filter filter = {1U << FW_ITEM_GPU | 1U << FW_ITEM_INSTANT,
                             fw_gpu_reading_start(context, context->from_ns), context->to_ns,
                             .tracks = DEVICE_TRACKS};
    fw_event_order *order = fw_event_order_open(context, &filter);
    for (fw_item item; fw_event_order_next(order, &item);)
        add_item(s, &item);
    fw_event_order_close(order);
}

/* What loads are a share of. A trace's CPUs may begin seconds apart, and jobs are whole only once
 * all have, so it starts at the first job unless a start was asked for. */
static fw_stretch window_of(const survey *s) {
    const fw_query_context *context = s->context;
    fw_overview overview;
    fw_index_overview(&context->capture->index, &overview);
    int64_t begin_ns = s->first_job_ns == INT64_MAX ? 0 : s->first_job_ns;
    if (context->options->has_from)
        begin_ns = FW_MAX(context->from_ns, FW_MIN(begin_ns, 0));
    int64_t end_ns = FW_MIN(context->to_ns, FW_MAX(overview.duration_ns, s->last_job_ns));
    return (fw_stretch){begin_ns, FW_MAX(begin_ns, end_ns)};
}

static void write_result(const survey *s) {
    static const char *const columns[] = {
        "kind", "name", FW_GPU_QUEUE_COLUMNS, FW_DISPLAY_COLUMNS, FW_GPU_PASS_COLUMNS, NULL};
    fw_stretch window = window_of(s);
    fw_rows *rows = fw_query_begin(s->context, columns);
    fw_rows_group(rows, NULL);
    if (rows->json) {
        fw_row_int(rows, "from_ns", window.begin_ns);
        fw_row_int(rows, "to_ns", window.end_ns);
        fw_row_bool(rows, "incomplete", fw_gap_map_next(&s->gaps, window.begin_ns) < window.end_ns);
    }
    fw_rows_list(rows, "queues");
    for (size_t i = 0; i < s->devices.count && fw_query_flush(s->context); i++)
        if (s->devices.items[i].queue)
            fw_gpu_queue_write(s->devices.items[i].queue, window.end_ns - window.begin_ns, rows);
    fw_rows_end(rows);
    fw_rows_list(rows, "displays");
    for (size_t i = 0; i < s->devices.count && fw_query_flush(s->context); i++)
        if (s->devices.items[i].display)
            fw_display_write(s->devices.items[i].display, rows);
    fw_rows_end(rows);
    fw_rows_end(rows);
}

static bool run(fw_query_context *context, fw_error *err) {
    (void)err;
    survey s = {context, .first_job_ns = INT64_MAX, .last_job_ns = INT64_MIN};
    for (size_t i = 0; i < context->capture->streams.count; i++)
        find_devices(&s, &context->capture->streams.items[i]);
    if (s.devices.count) {
        /* The kernel's GPU events are lost from a CPU's buffer. */
        fw_gap_map_load(&s.gaps, context->capture, DEVICE_TRACKS | 1U << FW_TRACK_CPU);
        read_items(&s);
    }
    FW_SORT(s.devices, by_name);
    write_result(&s);
    for (size_t i = 0; i < s.devices.count; i++) {
        fw_gpu_queue_free(s.devices.items[i].queue);
        fw_display_free(s.devices.items[i].display);
    }
    free(s.devices.items);
    free(s.gaps.items);
    fw_map_free(&s.places);
    return true;
}

static const fw_query_parameter *const parameters[] = {
    &fw_from_parameter, &fw_to_parameter, &fw_thread_parameter, &fw_name_parameter, NULL};
const fw_query fw_gpu_query = {"gpu", parameters, false, run};
