/* The connection to a stock Optick game. It follows the records' envelopes and nothing more, and
 * puts the bytes in a temporary file, because the game is frozen until its burst has been read.
 * One thread at a time uses it, and nothing is read outside fw_optick_game_listen(). */
#pragma once
#include "formats/common/input.h"
#include "link/address.h"

typedef struct fw_optick_game fw_optick_game;

typedef struct {
    uint32_t version; /* 0 until a record has come. */
    bool has_shaken_hands;
    char os[32], host[128]; /* Empty before version 24. */
    bool is_capturing;      /* From its first record after a Start, until its Null. */
    bool has_burst;         /* A Null has come, and the burst has not been taken yet. */
    bool is_gone;           /* The connection has ended. */
    int64_t heard_ns;       /* When it last sent something, or was given a command. */
    fw_error trouble;       /* Empty, unless what it sends can no longer be kept. */
} fw_optick_news;

/* NULL on failure, with `err` set. */
fw_optick_game *fw_optick_game_connect(const fw_endpoint *endpoint, bool is_brofiler,
                                       int64_t deadline_ns, fw_error *err);
/* A game that is capturing dies of this, on Linux. */
void fw_optick_game_close(fw_optick_game *game);

/* Valid, and kept up to date, until the close. */
const fw_optick_news *fw_optick_game_news(const fw_optick_game *game);

/* `frames` is 0 for no limit. Brofiler takes none. */
void fw_optick_game_start(fw_optick_game *game, uint32_t frames);
void fw_optick_game_stop(fw_optick_game *game);
/* Makes a game that is not answering drop its capture when it wakes, if its version can. */
void fw_optick_game_cancel(fw_optick_game *game);

/* Reads what has come, or waits a moment for it. Reads nothing past a Null. */
void fw_optick_game_listen(fw_optick_game *game);

/* All that has come since the last burst was dropped. Free it before the next call below. */
fw_input *fw_optick_game_burst(fw_optick_game *game);
void fw_optick_game_drop_burst(fw_optick_game *game);
