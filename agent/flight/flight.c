#include "flight/flight.h"

#include <stdio.h>
#include <uv.h>

#include "base/units.h"
#include "flight/burst.h"
#include "flight/stretch.h"
#include "wire/stream.pb-c.h"

#define LONGEST_HITCH_NS (60 * FW_SECOND) /* That is kept whole. */

enum { MAX_REQUESTS = 16 };

typedef struct {
    char *reason;
    int64_t last_ns;
} request;

struct fw_flight {
    fw_ring_options options;
    fw_save_output saves;
    uv_thread_t writer;

    /* For the encoder's thread. */
    fw_stretch ring;
    unsigned save_count;
    fw_map frame_counts;  /* By track. */
    uint32_t frame_track; /* The default set so far. */
    int64_t frame_start_ns;

    uv_mutex_t lock; /* For the rest. */
    uv_cond_t changed;
    fw_burst burst;
    request requests[MAX_REQUESTS];
    uint64_t asked, answered;
    fw_snapshot *writing; /* One at a time, which bounds memory; triggers merge meanwhile. */
    bool has_ended, is_closing;
};

static void write_saves(void *context) {
    fw_flight *flight = context;
    uv_mutex_lock(&flight->lock);
    while (flight->writing || !flight->is_closing) {
        fw_snapshot *snapshot = flight->writing;
        if (!snapshot) {
            uv_cond_wait(&flight->changed, &flight->lock);
            continue;
        }
        uv_mutex_unlock(&flight->lock);
        fw_snapshot_write(snapshot, &flight->saves);
        fw_snapshot_free(snapshot);
        uv_mutex_lock(&flight->lock);
        flight->writing = NULL;
        uv_cond_broadcast(&flight->changed);
    }
    uv_mutex_unlock(&flight->lock);
}

/* Takes over `reason`. */
static void hand_over(fw_flight *flight, fw_snapshot *snapshot, const char *reason) {
    snapshot->save.number = ++flight->save_count;
    snapshot->save.reason = reason;
    flight->writing = snapshot;
    uv_cond_broadcast(&flight->changed);
}

static void answer_request(fw_flight *flight) {
    request *next = &flight->requests[flight->answered++ % MAX_REQUESTS];
    int64_t keep_ns = flight->options.keep_ns;
    int64_t last_ns = next->last_ns > 0 ? FW_MIN(next->last_ns, keep_ns) : keep_ns;
    fw_snapshot *snapshot = fw_stretch_snapshot(&flight->ring, flight->ring.now_ns - last_ns);
    snapshot->save.request = flight->answered;
    hand_over(flight, snapshot, next->reason);
    next->reason = NULL;
}

static int64_t start_of_save(const fw_flight *flight) {
    return fw_time_add(flight->burst.count ? flight->burst.first_ns : flight->ring.now_ns,
                       -flight->options.keep_ns);
}

/* `ending` is why the recording ended, or NULL while it goes on. */
static void save_burst(fw_flight *flight, const char *ending) {
    fw_snapshot *snapshot = fw_stretch_snapshot(&flight->ring, start_of_save(flight));
    fw_buffer reason = {0};
    fw_burst_describe(&flight->burst, snapshot->save.from_ns, &reason);
    if (ending)
        fw_put_format(&reason, "%s%s", reason.size ? "; then " : "", ending);
    snapshot->save.is_last = ending != NULL;
    flight->burst = (fw_burst){0};
    hand_over(flight, snapshot, fw_buffer_text(&reason));
}

/* Each trigger puts the save off, but a burst that never ends is still saved, a stretch at a time.
 */
static bool burst_is_due(const fw_flight *flight) {
    const fw_ring_options *options = &flight->options;
    int64_t now_ns = flight->ring.now_ns;
    return flight->burst.count &&
           (now_ns - flight->burst.last_ns >= options->after_ns ||
            now_ns - flight->burst.noticed_ns >= fw_time_add(options->keep_ns, options->after_ns));
}

static void on_watermark(fw_flight *flight) {
    uv_mutex_lock(&flight->lock);
    fw_burst_settle(&flight->burst, flight->ring.now_ns);
    if (!flight->writing && flight->answered < flight->asked)
        answer_request(flight);
    if (!flight->writing && burst_is_due(flight))
        save_burst(flight, NULL);
    int64_t needed_ns = start_of_save(flight);
    uv_mutex_unlock(&flight->lock);
    /* The frame in progress may turn out to be a hitch that is longer than the ring. */
    if (flight->options.hitch_ns) {
        int64_t frame_ns = FW_MAX(flight->frame_start_ns, flight->ring.now_ns - LONGEST_HITCH_NS);
        needed_ns = FW_MIN(needed_ns, fw_time_add(frame_ns, -flight->options.keep_ns));
    }
    fw_stretch_drop(&flight->ring, needed_ns);
}

static void wait_for_writer(fw_flight *flight) {
    while (flight->writing)
        uv_cond_wait(&flight->changed, &flight->lock);
}

static void on_end(fw_flight *flight, const fw_message *message) {
    fw_error ignored; /* It was encoded here. */
    Fw__Progress *end = fw_message_unpack(message, &fw__progress__descriptor, &ignored);
    uv_mutex_lock(&flight->lock);
    flight->has_ended = true;
    fw_burst_settle(&flight->burst, flight->ring.now_ns);
    for (wait_for_writer(flight); flight->answered < flight->asked; wait_for_writer(flight))
        answer_request(flight);
    save_burst(flight, end->reason);
    wait_for_writer(flight);
    uv_mutex_unlock(&flight->lock);
    fw_unpacked_free(end);
}

static void on_message(void *context, const fw_message *message) {
    fw_flight *flight = context;
    fw_stretch_take(&flight->ring, message);
    if (message->type == FW_MESSAGE_WATERMARK)
        on_watermark(flight);
    else if (message->type == FW_MESSAGE_STREAM_END)
        on_end(flight, message);
}

/* Counts the block's frames, and returns whether they are of the default set. */
static bool leads_frames(fw_flight *flight, const fw_block *block) {
    const fw_ring_names *names = &flight->ring.names;
    uint64_t frames = fw_map_number(&flight->frame_counts, block->track) + block->count;
    fw_map_set_number(&flight->frame_counts, block->track, frames);
    uint32_t leader = flight->frame_track;
    if (!leader || fw_frames_outrank(fw_ring_names_priority(names, block->track), frames,
                                     fw_ring_names_priority(names, leader),
                                     fw_map_number(&flight->frame_counts, leader)))
        flight->frame_track = block->track;
    return flight->frame_track == block->track;
}

static void seek_hitches(fw_flight *flight, const fw_block *block) {
    fw_block_cursor cursor;
    fw_block_cursor_start(&cursor, block);
    for (fw_event frame; fw_block_next(&cursor, &frame);) {
        flight->frame_start_ns = frame.time_ns;
        if (frame.duration_ns <= flight->options.hitch_ns || frame.flags & FW_FLAG_LOST_MARKS)
            continue;
        char reason[64];
        snprintf(reason, sizeof reason, "a frame took %s", fw_show_time(frame.duration_ns).text);
        uv_mutex_lock(&flight->lock);
        fw_burst_add(&flight->burst, reason, frame.time_ns - frame.duration_ns);
        flight->burst.last_ns = FW_MAX(flight->burst.last_ns, frame.time_ns);
        uv_mutex_unlock(&flight->lock);
    }
}

static void on_block(void *context, const fw_block *block) {
    fw_flight *flight = context;
    fw_stretch_expect_block(&flight->ring, block);
    if (flight->options.hitch_ns && block->kind == FW_TRACK_FRAMES && block->count &&
        leads_frames(flight, block))
        seek_hitches(flight, block);
}

static void on_track_closed(void *context, uint32_t track) {
    fw_stretch_close_track(&((fw_flight *)context)->ring, track);
}

fw_wire_output fw_flight_input(fw_flight *flight) {
    return (fw_wire_output){on_message, NULL, flight, on_block, on_track_closed};
}

void fw_flight_trigger(fw_flight *flight, const char *reason, int64_t time_ns) {
    uv_mutex_lock(&flight->lock);
    if (!flight->has_ended)
        fw_burst_add(&flight->burst, reason, fw_time_clamp(time_ns));
    uv_mutex_unlock(&flight->lock);
}

uint64_t fw_flight_request(fw_flight *flight, const char *reason, int64_t last_ns) {
    uv_mutex_lock(&flight->lock);
    if (!flight->has_ended && flight->asked - flight->answered < MAX_REQUESTS)
        flight->requests[flight->asked++ % MAX_REQUESTS] = (request){fw_copy_text(reason), last_ns};
    uint64_t number = flight->has_ended ? 0 : flight->asked;
    uv_mutex_unlock(&flight->lock);
    return number;
}

static void release(fw_flight *flight) {
    for (size_t i = 0; i < MAX_REQUESTS; i++)
        free(flight->requests[i].reason);
    fw_stretch_free(&flight->ring);
    fw_map_free(&flight->frame_counts);
    uv_cond_destroy(&flight->changed);
    uv_mutex_destroy(&flight->lock);
    free(flight);
}

fw_flight *fw_flight_new(const fw_ring_options *options, const fw_thread_table *threads,
                         const fw_save_output *saves, fw_error *err) {
    fw_flight *flight = fw_alloc(sizeof *flight);
    flight->options = *options;
    flight->options.keep_ns = fw_time_clamp(options->keep_ns);
    if (!options->after_ns)
        flight->options.after_ns = FW_MIN(FW_RING_AFTER_NS, options->keep_ns / 2);
    flight->saves = *saves;
    flight->ring.max_bytes = options->memory_bytes ? options->memory_bytes : FW_RING_MEMORY_BYTES;
    flight->ring.threads = threads;
    uv_mutex_init(&flight->lock);
    uv_cond_init(&flight->changed);
    if (uv_thread_create(&flight->writer, write_saves, flight) == 0)
        return flight;
    release(flight);
    fw_error_set(err, "cannot start the flight recorder's thread");
    return NULL;
}

void fw_flight_free(fw_flight *flight) {
    if (!flight)
        return;
    uv_mutex_lock(&flight->lock);
    flight->is_closing = true;
    uv_cond_broadcast(&flight->changed);
    uv_mutex_unlock(&flight->lock);
    uv_thread_join(&flight->writer);
    release(flight);
}
