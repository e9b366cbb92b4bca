#include "query/frame_list.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "query/event_order.h"
#include "query/gap_map.h"
#include "query/hitches.h"

enum { PIECE_FRAMES = 1 << 16 };

typedef struct {
    fw_frame_list *list;
    fw_query_context *context;
    fw_gap_map gaps;
    fw_hitch_finder finder;
} loading;

typedef struct {
    const fw_stream *stream;
    uint32_t track;
} frame_set;

static void save_piece(fw_frame_list *list) {
    if (list->fd < 0 && !list->failed)
        list->fd = fw_open_scratch_file(NULL, &list->error);
    list->failed |= list->fd < 0;
    if (!list->failed &&
        !fw_write_at(list->fd, list->piece.items, list->piece.count * sizeof(fw_frame),
                     list->piece_start * sizeof(fw_frame))) {
        fw_error_set(&list->error, "cannot write a temporary file: %s", strerror(errno));
        list->failed = true;
    }
}

static void append(fw_frame_list *list, const fw_frame *frame) {
    if (!frame)
        return;
    if (list->piece.count == PIECE_FRAMES) {
        save_piece(list);
        list->piece_start = list->count;
        list->piece.count = 0;
    }
    FW_PUSH(list->piece, *frame);
    list->count++;
}

const fw_frame *fw_frame_at(fw_frame_list *list, uint64_t index) {
    if (index - list->piece_start >= list->piece.count) {
        list->piece_start = index - index % PIECE_FRAMES;
        list->piece.count = (size_t)FW_MIN(list->count - list->piece_start, PIECE_FRAMES);
        size_t size = list->piece.count * sizeof(fw_frame);
        if (fw_read_at(list->fd, list->piece.items, size, list->piece_start * sizeof(fw_frame)) !=
            (ssize_t)size) {
            fw_error_set(&list->error, "cannot read a temporary file: %s", strerror(errno));
            list->failed = true;
        }
    }
    return &list->piece.items[index - list->piece_start];
}

uint64_t fw_first_frame_from(fw_frame_list *list, int64_t time_ns) {
    if (!fw_time_is_valid(time_ns))
        return time_ns < 0 ? 0 : list->count;
    uint64_t low = 0;
    for (uint64_t high = list->count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (fw_frame_at(list, middle)->start_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_frame(loading *load, int64_t start_ns, int64_t end_ns, bool lost_marks) {
    fw_frame frame = {.start_ns = start_ns,
                      .duration_ns = end_ns - start_ns,
                      .incomplete = lost_marks || fw_gap_map_touches(&load->gaps, start_ns, end_ns),
                      .lost_marks = lost_marks};
    append(load->list, fw_hitch_add(&load->finder, &frame));
}

static void set_owner(fw_frame_list *list, const fw_process_row *process) {
    list->process = process->number ? process : NULL;
}

static void set_thread(fw_frame_list *list, const fw_thread_row *thread) {
    list->thread = thread->number ? thread : NULL;
}

static void load_marked(loading *load, frame_set set) {
    fw_capture *capture = load->context->capture;
    const fw_id_table *ids = &set.stream->ids;
    set_owner(load->list,
              fw_process_of(&capture->tables, ids, fw_track_of(ids, set.track)->process));
    set_thread(load->list,
               fw_thread_of(&capture->tables, ids, fw_track_of(ids, set.track)->thread));
    fw_walk walk = {0};
    fw_block block = {0};
    fw_walk_start(&walk, capture, set.stream, (fw_walk_filter){1U << FW_EVENT_FRAME});
    for (const fw_entry *entry;
         (entry = fw_walk_next(&walk)) && fw_query_reached(load->context, entry);) {
        if (entry->track != set.track || !fw_capture_block(capture, set.stream, entry, &block))
            continue;
        fw_block_cursor cursor;
        fw_block_cursor_start(&cursor, &block);
        for (fw_event event; fw_block_next(&cursor, &event);)
            if (event.kind == FW_EVENT_FRAME)
                add_frame(load, fw_capture_time(set.stream, event.time_ns - event.duration_ns),
                          fw_capture_time(set.stream, event.time_ns),
                          event.flags & FW_FLAG_LOST_MARKS);
    }
    fw_block_free(&block);
    fw_walk_free(&walk);
}

/* A start inside the last such zone is a recursion, or another thread's part of the same frame. */
static void load_zone_starts(loading *load, const bool *descriptions) {
    fw_item_filter filter = {1U << FW_ITEM_ZONE | 1U << FW_ITEM_GPU, INT64_MIN, INT64_MAX,
                             descriptions};
    fw_event_order *order = fw_event_order_open(load->context, &filter);
    int64_t start_ns = INT64_MIN, end_ns = INT64_MIN;
    bool lost = false;
    for (fw_item item; fw_event_order_next(order, &item);) {
        lost |= item.kind == FW_ITEM_GAP;
        if (item.kind == FW_ITEM_GAP || item.start_ns < end_ns)
            continue;
        if (start_ns == INT64_MIN) {
            const fw_thread_row *thread =
                fw_thread_of(&load->context->capture->tables, &item.stream->ids, item.thread);
            set_owner(load->list, thread->process);
            set_thread(load->list, thread);
        } else {
            add_frame(load, start_ns, item.start_ns,
                      lost || fw_gap_map_touches(&load->gaps, start_ns, item.start_ns));
        }
        start_ns = item.start_ns;
        end_ns = fw_time_add(start_ns, item.duration_ns);
        lost = false;
    }
    fw_event_order_close(order);
}

static bool load_from_zone(loading *load, const char *name, fw_error *err) {
    const fw_tables *tables = &load->context->capture->tables;
    bool *descriptions = fw_alloc(tables->descriptions.count * sizeof *descriptions), found = false;
    for (size_t i = 1; i < tables->descriptions.count; i++) {
        const fw_description_row *row = tables->descriptions.items[i];
        descriptions[i] = !(row->flags & FW_DESCRIPTION_KEY) && strcmp(row->name, name) == 0;
        found |= descriptions[i];
    }
    load->list->set = name;
    if (found)
        load_zone_starts(load, descriptions);
    free(descriptions);
    return found || fw_fail(err, "no zone is named '%.100s': `board` lists them", name);
}

static frame_set set_numbered(const fw_capture *capture, size_t number) {
    for (size_t i = 0; i < capture->streams.count; i++) {
        const fw_stream_index *index = capture->streams.items[i].index;
        for (size_t j = 0; j < index->frame_sets.count; j++)
            if (index->frame_sets.items[j].frames && !number--)
                return (frame_set){&capture->streams.items[i], index->frame_sets.items[j].track};
    }
    return (frame_set){0};
}

static const char *name_of(frame_set set) {
    return set.stream ? fw_track_of(&set.stream->ids, set.track)->name : NULL;
}

const char *fw_frame_set_name(const fw_capture *capture, size_t number) {
    return name_of(set_numbered(capture, number));
}

static bool choose_set(const fw_capture *capture, const char *name, frame_set *set, fw_error *err) {
    *set = (frame_set){0};
    if (!name) {
        size_t stream;
        const fw_frame_count *best = fw_index_default_frames(&capture->index, &stream);
        if (best)
            *set = (frame_set){&capture->streams.items[stream], best->track};
        return true;
    }
    fw_buffer choices = {0};
    frame_set other;
    for (size_t i = 0; (other = set_numbered(capture, i)).stream; i++) {
        if (strcmp(name_of(other), name) == 0 ||
            (!set->stream && strcasecmp(name_of(other), name) == 0))
            *set = other;
        fw_list_choice(&choices, name_of(other));
    }
    if (!set->stream)
        fw_error_set(err, "no frame set is named '%.100s': the capture has %s", name,
                     choices.size ? fw_buffer_text(&choices) : "none");
    fw_buffer_free(&choices);
    return set->stream != NULL;
}

static bool load_frames(loading *load, fw_error *err) {
    const fw_query_options *options = load->context->options;
    if (options->frames_from)
        return load_from_zone(load, options->frames_from, err);
    frame_set set;
    if (!choose_set(load->context->capture, options->set, &set, err))
        return false;
    load->list->set = name_of(set);
    if (set.stream)
        load_marked(load, set);
    return true;
}

bool fw_frame_list_load(fw_frame_list *list, fw_query_context *context, fw_error *err) {
    *list = (fw_frame_list){.fd = -1};
    loading load = {list, context};
    fw_gap_map_load(&load.gaps, context->capture, FW_ANY_TRACK);
    bool ok = load_frames(&load, err);
    for (const fw_frame *frame; (frame = fw_hitch_drain(&load.finder));)
        append(list, frame);
    if (list->piece_start)
        save_piece(list);
    free(load.gaps.items);
    return ok && (!list->failed || fw_fail(err, "%s", list->error.message));
}

void fw_frame_list_free(fw_frame_list *list) {
    if (list->fd >= 0)
        close(list->fd);
    free(list->piece.items);
}
