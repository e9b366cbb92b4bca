/* The parts of a frame's time that grew, against the typical frames. */
#pragma once
#include "explain/baseline.h"
#include "explain/explanation.h"

typedef struct {
    fw_hitch_kind kind;
    fw_share share;   /* The one that grew most, with the times of all that are like it. */
    fw_amounts ns;    /* Of the shares that are like it. */
    int64_t grown_ns; /* With the small growths inside its zone. */
    bool is_spread;   /* Over zones inside `zone`, none of which stands out. */
    const fw_zone_path *zone;
    const fw_symbol_row *function, *by_function;
    const fw_symbol_row *next_function; /* The one that grew second most. */
    fw_amounts function_ns;
    int64_t by_ns; /* How much of this frame's `ns` is owed to `share.by.thread`. */
    /* GPU: */
    const fw_description_row *pass;
    const fw_process_row *gpu_process; /* If it is not the game. */
    fw_amounts gpu_ns;                 /* Of the pass, or without one of all work. */
    /* VSYNC: */
    int64_t period_ns;
} fw_suspect;

typedef FW_ARRAY(fw_suspect) fw_suspects;

/* In no order. Free `items`. */
void fw_find_suspects(const fw_baseline *baseline, fw_suspects *suspects);
/* Leaves out what is no cause, and sorts the rest, largest first. Growth that is not accounted for
 * becomes an unknown suspect. */
void fw_rank_suspects(const fw_baseline *baseline, fw_suspects *suspects);
