/* Switches and wake-ups from one thread's point of view, and the search for a thread's last ones.
 */
#pragma once
#include "base/units.h"
#include "query/context.h"
#include "query/gap_map.h"

/* Moves this close together may have been seen in the wrong order. */
#define FW_MOVE_RACE_NS FW_MS

typedef enum { FW_MOVE_LEAVES, FW_MOVE_COMES, FW_MOVE_WOKEN, FW_MOVE_KINDS } fw_move_kind;

/* Ids are those of `stream`. */
typedef struct {
    fw_move_kind kind;
    const fw_stream *stream;
    int64_t time_ns; /* From the capture's start. */
    int64_t ran_ns;  /* LEAVES; 0 if not known. */
    uint32_t cpu;    /* A track. */
    uint32_t thread;
    uint32_t other;        /* Who came after it, or woke it. */
    fw_thread_state state; /* LEAVES */
    bool by_interrupt;
} fw_move;

typedef void fw_move_taker(void *context, const fw_thread_row *thread, const fw_move *move);

/* Gives the event's moves: two for a switch between threads, none for most kinds. */
void fw_moves_of(const fw_capture *capture, const fw_stream *stream, uint32_t track,
                 const fw_event *event, fw_move_taker *take, void *context);

/* Gives, in order for each wanted thread, the moves before `time_ns` that decide its state then.
 * What was found damaged on the way is first added to `gaps`. */
void fw_last_moves(fw_query_context *context, const bool *threads, int64_t time_ns,
                   fw_gap_map *gaps, fw_move_taker *take, void *take_context);
