#include "explain/zone_lanes.h"

#include "base/units.h"
#include "explain/timed.h"

/* How far from the stretch a block is sought for a thread that has none in it. */
#define REACH_NS (60000 * FW_MS)

enum {
    ZONE_KINDS = FW_HAS_SPANS | 1 << FW_EVENT_ALLOCATION | 1 << FW_EVENT_FIBER,
    MAX_VISITS = 1 << 20 /* For each thread. */
};

typedef struct {
    int64_t begin_ns, end_ns;
    fw_lane *lane;
} visit;

typedef struct {
    fw_lane own;
    bool has_sought;
    FW_ARRAY(visit) visits; /* Of fibers. */
} thread_lanes;

typedef struct {
    fw_lane lane;
    uint32_t runner;
    int64_t since_ns;
} fiber;

static thread_lanes *lanes_of(fw_lanes *lanes, const fw_thread_row *thread) {
    return fw_map_entry(&lanes->threads, thread->number, sizeof(thread_lanes));
}

static void add_block(fw_lane *lane, const fw_stream *stream, const fw_entry *entry) {
    int64_t reach_ns = fw_capture_time(stream, entry->last_ns);
    if (lane->blocks.count)
        reach_ns = FW_MAX(reach_ns, lane->blocks.items[lane->blocks.count - 1].reach_ns);
    lane->stream = stream;
    FW_PUSH(lane->blocks, (fw_lane_block){reach_ns, *entry});
}

static void change_runner(fw_lanes *lanes, fiber *f, uint32_t runner, int64_t time_ns) {
    if (f->runner && f->since_ns < time_ns) {
        const fw_tables *tables = &lanes->context->capture->tables;
        thread_lanes *of = lanes_of(lanes, fw_thread_of(tables, &f->lane.stream->ids, f->runner));
        if (of->visits.count < MAX_VISITS)
            FW_PUSH(of->visits, (visit){f->since_ns, time_ns, &f->lane});
    }
    f->runner = runner;
    f->since_ns = time_ns;
}

static void read_fiber(fw_lanes *lanes, fiber *f, fw_block *block) {
    const fw_stream *stream = f->lane.stream;
    f->since_ns = lanes->from_ns;
    for (size_t i = 0; i < f->lane.blocks.count; i++) {
        const fw_entry *entry = &f->lane.blocks.items[i].entry;
        if ((i && !(entry->kinds & 1U << FW_EVENT_FIBER)) ||
            !fw_capture_block(lanes->context->capture, stream, entry, block))
            continue;
        f->runner = block->thread;
        fw_block_cursor cursor;
        fw_block_cursor_start(&cursor, block);
        for (fw_event event; fw_next_payload_event(&cursor, &event);)
            if (event.kind == FW_EVENT_FIBER)
                change_runner(lanes, f, event.thread, fw_capture_time(stream, event.time_ns));
    }
    change_runner(lanes, f, 0, lanes->to_ns);
}

static void read_fibers(fw_lanes *lanes) {
    fw_capture *capture = lanes->context->capture;
    for (size_t i = 0; i < capture->streams.count; i++) {
        const fw_stream *stream = &capture->streams.items[i];
        fw_walk_start(&lanes->walk, capture, stream,
                      (fw_walk_filter){ZONE_KINDS, true, lanes->from_ns, lanes->to_ns});
        for (const fw_entry *entry; (entry = fw_walk_next(&lanes->walk));) {
            if (fw_track_of(&stream->ids, entry->track)->kind != FW_TRACK_FIBER)
                continue;
            fiber *f = fw_map_entry(&lanes->fibers, (uint64_t)i << 32 | entry->track, sizeof *f);
            add_block(&f->lane, stream, entry);
        }
    }
    fw_block block = {0};
    FW_MAP_EACH(slot, &lanes->fibers) {
        read_fiber(lanes, slot->pointer, &block);
    }
    fw_block_free(&block);
    FW_MAP_EACH(slot, &lanes->threads) {
        FW_SORT(((thread_lanes *)slot->pointer)->visits, fw_earlier_first);
    }
    lanes->has_read_fibers = true;
}

typedef enum { KEEP_ALL, KEEP_FIRST, KEEP_LAST } keeping;

static bool seek_blocks(fw_lanes *lanes, const fw_thread_row *thread, int64_t from_ns,
                        int64_t to_ns, keeping keep, fw_lane *lane) {
    fw_capture *capture = lanes->context->capture;
    for (size_t i = 0; i < capture->streams.count && !lane->stream; i++) {
        const fw_stream *stream = &capture->streams.items[i];
        fw_walk_start(&lanes->walk, capture, stream,
                      (fw_walk_filter){ZONE_KINDS, true, from_ns, to_ns});
        for (const fw_entry *entry; (entry = fw_walk_next(&lanes->walk));) {
            const fw_track_row *track = fw_track_of(&stream->ids, entry->track);
            if (track->kind != FW_TRACK_THREAD ||
                fw_thread_of(&capture->tables, &stream->ids, track->thread) != thread ||
                (lane->stream && lane->blocks.items[0].entry.track != entry->track))
                continue;
            if (keep == KEEP_LAST)
                lane->blocks.count = 0;
            add_block(lane, stream, entry);
            if (keep == KEEP_FIRST)
                break;
        }
    }
    return lane->stream != NULL;
}

/* A zone may be open all through the stretch. Then only a block after it, or before, knows. */
static void seek_own_lane(fw_lanes *lanes, const fw_thread_row *thread, fw_lane *lane) {
    int64_t from_ns = lanes->from_ns, to_ns = lanes->to_ns;
    if (!thread->process->bystander &&
        !seek_blocks(lanes, thread, from_ns, to_ns, KEEP_ALL, lane) &&
        !seek_blocks(lanes, thread, to_ns, fw_time_add(to_ns, REACH_NS), KEEP_FIRST, lane))
        seek_blocks(lanes, thread, fw_time_add(from_ns, -REACH_NS), from_ns, KEEP_LAST, lane);
}

fw_lane *fw_lane_at(fw_lanes *lanes, const fw_thread_row *thread, int64_t time_ns,
                    int64_t *until_ns) {
    if (!lanes->has_read_fibers)
        read_fibers(lanes);
    thread_lanes *of = lanes_of(lanes, thread);
    const visit *running = FW_COVERING(of->visits, time_ns, until_ns);
    if (running)
        return running->lane;
    if (!of->has_sought)
        seek_own_lane(lanes, thread, &of->own);
    of->has_sought = true;
    return &of->own;
}

void fw_zone_lanes_free(fw_lanes *lanes) {
    FW_MAP_EACH(slot, &lanes->threads) {
        thread_lanes *of = slot->pointer;
        free(of->own.blocks.items);
        free(of->visits.items);
    }
    FW_MAP_EACH(slot, &lanes->fibers) {
        free(((fiber *)slot->pointer)->lane.blocks.items);
    }
    fw_map_free_all(&lanes->threads);
    fw_map_free_all(&lanes->fibers);
    fw_walk_free(&lanes->walk);
}
