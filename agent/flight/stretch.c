#include "flight/stretch.h"

#include "base/system.h"
#include "base/units.h"
#include "wire/definitions.h"
#include "wire/stream.pb-c.h"

#define SWEEP_NS FW_SECOND
/* A thread's last switch, and the wake-ups that it causes, come a little after its end. */
#define NAME_MARGIN_NS FW_SECOND

static size_t cost_of(const fw_piece *piece) {
    return sizeof *piece + piece->size + 4 * sizeof(void *); /* With the heap's and the list's. */
}

static void drop_oldest(fw_stretch *ring) {
    fw_pieces *events = &ring->events;
    ring->bytes -= cost_of(events->items[ring->oldest]);
    fw_piece_release(events->items[ring->oldest++]);
    if (ring->oldest * 2 < events->count)
        return;
    events->count -= ring->oldest;
    for (size_t i = 0; i < events->count; i++)
        events->items[i] = events->items[ring->oldest + i];
    ring->oldest = 0;
}

void fw_stretch_free(fw_stretch *ring) {
    for (size_t i = ring->oldest; i < ring->events.count; i++)
        fw_piece_release(ring->events.items[i]);
    free(ring->events.items);
    FW_MAP_EACH(slot, &ring->tracks) {
        fw_block_free(slot->pointer);
    }
    fw_map_free_all(&ring->tracks);
    fw_ring_names_free(&ring->names);
    fw_piece_release(ring->start);
}

static void keep(fw_stretch *ring, fw_piece *piece) {
    FW_PUSH(ring->events, piece);
    ring->bytes += cost_of(piece);
    while (ring->bytes > ring->max_bytes) {
        int64_t lost_ns = ring->events.items[ring->oldest]->last_ns;
        /* A time that a game got wrong must not empty every later save. */
        lost_ns = FW_MIN(lost_ns, ring->now_ns + FW_SECOND);
        ring->crowded_to_ns = FW_MAX(ring->crowded_to_ns, lost_ns);
        ring->first_ns = FW_MAX(ring->first_ns, lost_ns + 1);
        drop_oldest(ring);
    }
}

/* Frees `item`. */
static void keep_item(fw_stretch *ring, uint16_t type, fw_buffer *item, int64_t time_ns) {
    fw_piece *piece = fw_piece_new(type, item->data, item->size);
    piece->last_ns = time_ns;
    fw_buffer_free(item);
    keep(ring, piece);
}

static void take_definition(void *context, const fw_definition *definition) {
    fw_stretch *ring = context;
    if (definition->kind != FW_DEFINE_ATTACHMENT) {
        fw_ring_names_set(&ring->names, definition);
        return;
    }
    fw_buffer item = {0};
    fw_put_definition(&item, definition);
    keep_item(ring, FW_MESSAGE_DEFINITIONS, &item, definition->attachment.time_ns);
}

static void take_gap(void *context, const fw_gap *gap) {
    fw_buffer item = {0};
    fw_put_gap(&item, gap);
    keep_item(context, FW_MESSAGE_GAPS, &item, gap->end_ns);
}

void fw_stretch_take(fw_stretch *ring, const fw_message *message) {
    fw_reader body = fw_message_body(message);
    fw_error ignored; /* It was encoded here. */
    if (message->type == FW_MESSAGE_STREAM_START) {
        Fw__StreamStart *start =
            fw_message_unpack(message, &fw__stream_start__descriptor, &ignored);
        ring->start = fw_piece_new(message->type, body.data, body.size);
        ring->first_ns = ring->now_ns = ring->next_sweep_ns = start->origin_ns;
        ring->crowded_to_ns = INT64_MIN;
        fw_unpacked_free(start);
    } else if (message->type == FW_MESSAGE_DEFINITIONS) {
        fw_read_definitions(message, take_definition, ring, &ignored);
    } else if (message->type == FW_MESSAGE_GAPS) {
        fw_read_gaps(message, take_gap, ring, &ignored);
    } else if (message->type == FW_MESSAGE_BLOCK) {
        fw_piece *piece = fw_piece_new(message->type, body.data, body.size);
        piece->track = ring->coming_track;
        piece->first_ns = ring->coming_first_ns;
        piece->last_ns = ring->coming_last_ns;
        keep(ring, piece);
    } else {
        Fw__Progress *progress = fw_message_unpack(message, &fw__progress__descriptor, &ignored);
        ring->now_ns = FW_MAX(ring->now_ns, progress->time_ns);
        fw_unpacked_free(progress);
    }
}

/* The thread that runs a fiber after the block. */
static uint32_t last_runner(const fw_block *block) {
    uint32_t thread = block->thread;
    fw_block_cursor cursor;
    fw_block_cursor_start(&cursor, block);
    for (fw_event event; fw_block_next(&cursor, &event);)
        if (event.kind == FW_EVENT_FIBER)
            thread = event.thread;
    return thread;
}

void fw_stretch_expect_block(fw_stretch *ring, const fw_block *block) {
    int64_t first_ns = INT64_MAX, last_ns = block->count ? INT64_MIN : ring->now_ns;
    for (size_t i = 0; i < block->count; i++) {
        first_ns = FW_MIN(first_ns, block->times[i]);
        last_ns = FW_MAX(last_ns, block->times[i]);
    }
    ring->coming_track = block->track;
    /* A frame starts before its event's time, so frames are always trimmed. */
    ring->coming_first_ns = block->kind == FW_TRACK_FRAMES ? INT64_MIN : first_ns;
    ring->coming_last_ns = last_ns;
    fw_block *next = fw_map_pointer(&ring->tracks, block->track);
    if (!next) {
        next = fw_alloc(sizeof *next);
        *next = (fw_block){block->track, block->kind};
        fw_map_set_pointer(&ring->tracks, block->track, next);
    }
    next->thread = block->kind == FW_TRACK_FIBER ? last_runner(block) : block->thread;
    fw_span_stack_copy(&next->open, &block->open);
    fw_block_advance(block, block->count, &next->open);
}

void fw_stretch_close_track(fw_stretch *ring, uint32_t track) {
    fw_block *next = fw_map_pointer(&ring->tracks, track);
    if (next) {
        fw_map_remove(&ring->tracks, track);
        fw_block_free(next);
        free(next);
    }
    fw_ring_names_end_track(&ring->names, track, ring->now_ns);
}

void fw_stretch_drop(fw_stretch *ring, int64_t before_ns) {
    ring->first_ns = FW_MAX(ring->first_ns, before_ns);
    while (ring->events.count && ring->events.items[ring->oldest]->last_ns < ring->first_ns)
        drop_oldest(ring);
    if (ring->now_ns >= ring->next_sweep_ns) {
        ring->next_sweep_ns = ring->now_ns + SWEEP_NS;
        fw_ring_names_forget(&ring->names, ring->first_ns - NAME_MARGIN_NS, ring->threads);
    }
}

fw_snapshot *fw_stretch_snapshot(const fw_stretch *ring, int64_t from_ns) {
    fw_snapshot *snapshot = fw_alloc(sizeof *snapshot);
    snapshot->lacked_memory = from_ns <= ring->crowded_to_ns;
    from_ns = FW_MIN(FW_MAX(from_ns, ring->first_ns), ring->now_ns);
    snapshot->save = (fw_save){.from_ns = from_ns, .to_ns = ring->now_ns};
    snapshot->start = fw_piece_hold(ring->start);
    snapshot->from_unix_ns = fw_unix_ns() - (ring->now_ns - from_ns);
    fw_ring_names_share(&ring->names, &snapshot->names);
    fw_map busy_tracks = {0};
    for (size_t i = ring->oldest; i < ring->events.count; i++) {
        fw_piece *piece = ring->events.items[i];
        /* A track's blocks must follow one another, or its open spans would seem cut. */
        if (piece->last_ns < from_ns && !fw_map_number(&busy_tracks, piece->track))
            continue;
        FW_PUSH(snapshot->events, fw_piece_hold(piece));
        if (piece->track)
            fw_map_set_number(&busy_tracks, piece->track, 1);
    }
    FW_MAP_EACH(slot, &ring->tracks) {
        const fw_block *next = slot->pointer;
        if (!next->open.count || fw_map_number(&busy_tracks, next->track))
            continue;
        fw_block quiet = {next->track, next->kind, next->thread};
        fw_span_stack_copy(&quiet.open, &next->open);
        FW_PUSH(snapshot->quiet, quiet);
    }
    fw_map_free(&busy_tracks);
    return snapshot;
}
