/* Records a stock Optick game as one capture after another. It stands in for all the other sources,
 * since the game is no process of ours. One thread at a time calls it. */
#pragma once
#include "base/error.h"
#include "model/board.h"
#include "recorder/options.h"

typedef struct fw_optick_source fw_optick_source;

typedef struct {
    int64_t elapsed_ns;
    uint64_t frames;
    /* Once it has ended: */
    bool game_exited, failed;
    fw_error reason;
} fw_optick_progress;

/* Connects, starts the first capture, waits for the game's answer and begins the stream. Takes the
 * sink and `on_notice` of `board`. NULL on failure, with `err` set. */
fw_optick_source *fw_optick_source_open(const fw_record_options *options, const fw_board *board,
                                        fw_error *err);
/* Works for a moment. False once the game is idle or gone, and the stream has been finished. */
bool fw_optick_source_step(fw_optick_source *source, bool stop_wanted);
fw_optick_progress fw_optick_source_progress(const fw_optick_source *source);
/* First steps to the end, if that has not been done. */
void fw_optick_source_free(fw_optick_source *source);
