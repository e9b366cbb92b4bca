/* Switches and wake-ups from one thread's point of view, and the search for a thread's last ones.
 */
#pragma once
#include "base/units.h"
#include "query/context.h"
#include "query/gap_map.h"

/* Moves this close together may have been seen in the wrong order. */
#define FW_MOVE_RACE_NS FW_MS

typedef enum { FW_MOVE_LEAVES, FW_MOVE_COMES, FW_MOVE_WOKEN, FW_MOVE_KINDS } fw_move_kind;

/* Threads are numbers in the capture's table. */
typedef struct {
    int64_t time_ns; /* From the capture's start. */
    int64_t ran_ns;  /* LEAVES; 0 if not known. */
    uint32_t thread;
    uint32_t other; /* Who came after it, or woke it; 0 if not known. */
    uint32_t place; /* Its order in its block. */
    uint8_t kind;   /* fw_move_kind */
    uint8_t state;  /* LEAVES: fw_thread_state */
    bool by_interrupt;
    bool other_comes; /* LEAVES: it also stands for fw_coming_after() it, to save memory. */
} fw_move;

static inline fw_move fw_coming_after(const fw_move *leaving) {
    return (fw_move){leaving->time_ns, .thread = leaving->other, .place = leaving->place + 1,
                     .kind = FW_MOVE_COMES};
}

/* What the moves of one block share. */
typedef struct {
    const fw_stream *stream;
    const fw_track_row *cpu;
} fw_move_origin;

static inline fw_move_origin fw_move_origin_of(const fw_stream *stream, const fw_entry *block) {
    return (fw_move_origin){stream, fw_track_of(&stream->ids, block->track)};
}

typedef struct {
    const bool *threads; /* By number; false for 0. */
    int64_t from_ns, to_ns;
} fw_move_filter;

/* For the entries that may hold such moves. */
static inline fw_walk_filter fw_move_entries(const fw_move_filter *filter) {
    return (fw_walk_filter){1U << FW_EVENT_SWITCH | 1U << FW_EVENT_WAKEUP, true, filter->from_ns,
                            filter->to_ns};
}

/* Fills `moves`, which has room for one an event, in the block's order. Returns their number. Any
 * thread may call. */
size_t fw_moves_of(const fw_tables *tables, const fw_stream *stream, const fw_block *block,
                   const fw_move_filter *filter, fw_move *moves);

typedef void fw_move_taker(void *context, const fw_move_origin *origin, const fw_move *moves,
                           size_t count);

/* Gives, in order for each wanted thread, the moves before `time_ns` that decide its state then.
 * What was found damaged on the way is first added to `gaps`. */
void fw_last_moves(fw_query_context *context, const bool *threads, int64_t time_ns,
                   fw_gap_map *gaps, fw_move_taker *take, void *take_context);
