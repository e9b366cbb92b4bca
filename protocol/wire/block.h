/* A block in memory: one track's events over one stretch of time, as columns. It stands alone,
 * because it names the spans that are open at its start. block_codec.h makes it bytes. */
#pragma once
#include "base/buffer.h"
#include "base/reader.h"
#include "model/definitions.h"
#include "model/events.h"
#include "model/limits.h"
#include "model/spans.h"

enum {
    FW_MAX_BLOCK_EVENTS = 1 << 16,
    FW_MAX_BLOCK_PAYLOAD_BYTES = 4 << 20,
};

/* A zeroed block is empty and ready. */
typedef struct {
    uint32_t track;
    fw_track_kind kind;
    uint32_t thread;    /* The track's thread; for a fiber, the one that runs it at the start. */
    fw_span_stack open; /* At the start. */
    size_t count, capacity;
    uint32_t *tokens; /* An event's kind, or for BEGIN fw_token_of(its description). */
    int64_t *times;
    fw_buffer payloads; /* In order, one for each event that fw_token_has_payload(). */
    int64_t last_switch_ns;
} fw_block;

static inline uint32_t fw_token_of(uint32_t description) {
    return FW_EVENT_BEGIN - 1 + description;
}

static inline uint32_t fw_token_description(uint32_t token) {
    return token - (FW_EVENT_BEGIN - 1);
}

static inline bool fw_token_has_payload(uint32_t token) {
    return token > FW_EVENT_CUT && token < FW_EVENT_BEGIN;
}

void fw_block_free(fw_block *block);
/* Drops the events, and keeps the rest and the memory. */
void fw_block_clear(fw_block *block);
void fw_block_reserve(fw_block *block, size_t count);
/* Text, tags and stacks are cut to the limits. The caller keeps the spans properly nested. */
void fw_block_add(fw_block *block, const fw_event *event);

/* Walks a block. Large: it holds what an event's `tags` and `stack` point to. */
typedef struct {
    const fw_block *block;
    size_t next;
    fw_reader payloads;
    int64_t last_switch_ns;
    fw_tag tags[FW_MAX_EVENT_TAGS];
    uint32_t stack[FW_MAX_STACK_FRAMES];
} fw_block_cursor;

void fw_block_cursor_start(fw_block_cursor *cursor, const fw_block *block);
/* The event is valid until the next call. False at the end, or at a malformed payload. */
bool fw_block_next(fw_block_cursor *cursor, fw_event *event);
/* The same, but it passes over begins and ends. */
bool fw_next_payload_event(fw_block_cursor *cursor, fw_event *event);
/* For loops over the columns: the event at `index`, which is the next that has a payload. */
bool fw_block_payload_event(fw_block_cursor *cursor, size_t index, fw_event *event);

/* Turns the spans that are open at the block's start into those open after `count` events. */
void fw_block_advance(const fw_block *block, size_t count, fw_span_stack *spans);
/* Fills `to` with what of `from` ends at or after `time_ns`; frames must also start there. */
void fw_block_trim(const fw_block *from, int64_t time_ns, fw_block *to);
/* Fills `to` with what of `from` starts before `time_ns`; frames must also end by then, and whole
 * spans are cut there. Returns whether a begin or an end was left out. */
bool fw_block_trim_end(const fw_block *from, int64_t time_ns, fw_block *to);
