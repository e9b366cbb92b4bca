/* Gives out a stream's description and track ids, and defines each to the sink once. Sources that
 * share a sink share its board, so they agree on ids. */
#pragma once
#include "base/map.h"
#include "base/memory.h"
#include "model/sink.h"

typedef struct {
    fw_sink *sink;
    fw_map descriptions, named_tracks, symbols, notices;
    uint32_t last_track;
    bool has_damage;
    /* Told each notice too, when set. */
    void (*on_notice)(void *context, const fw_notice_def *notice);
    void *context;
} fw_board;

void fw_board_free(fw_board *board);

/* Equal content gives the same id. Past the limit, all get one that says so. */
uint32_t fw_board_describe(fw_board *board, const fw_description_def *description);
uint32_t fw_board_key(fw_board *board, const char *name);

/* Equal content gives the same id; 0 when the stream has no ids left. */
uint32_t fw_board_symbol(fw_board *board, const fw_symbol_def *symbol);
uint64_t fw_symbol_key(const fw_symbol_def *symbol);

/* Always a new track; 0 when the stream has no ids left. */
uint32_t fw_board_add_track(fw_board *board, const fw_track_def *track);
/* The one track of this kind, process and name. */
uint32_t fw_board_named_track(fw_board *board, const fw_track_def *track);

void fw_board_meta(fw_board *board, const char *key, const char *value);
/* The same text is given once. */
void fw_board_note(fw_board *board, const char *format, ...) FW_PRINTF(2, 3);
void fw_board_warn(fw_board *board, const char *format, ...) FW_PRINTF(2, 3);
/* A file is cut short or damaged. Every query of the capture repeats this. */
void fw_board_damage(fw_board *board, const char *format, ...) FW_PRINTF(2, 3);
