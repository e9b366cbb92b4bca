/* Turns Optick's records, of any version, into events. One decoder serves a file, or all the bursts
 * of a live game: threads, descriptions and tracks are the same ones in each capture. */
#pragma once
#include "formats/common/import.h"

typedef struct fw_optick_decoder fw_optick_decoder;

/* Zeroed, times stay on the game's clock. */
typedef struct {
    /* Moves all times so that the first capture starts at `origin_ns`. */
    bool maps_clock;
    int64_t origin_ns;
} fw_optick_options;

/* Of one call. The times are the sink's, and 0 if there was no capture. */
typedef struct {
    uint32_t captures;
    uint64_t frames; /* CPU frames. */
    int64_t first_ns, last_ns;
} fw_optick_result;

/* `import` is borrowed, and its `input` is not used. If `has_begun` is set, its sink, board and
 * threads are started already; otherwise the first call begins the stream. */
fw_optick_decoder *fw_optick_decoder_new(fw_import *import, const fw_optick_options *options);
void fw_optick_decoder_free(fw_optick_decoder *decoder);

/* Reads bare records to the end of `input`, and gives the sink all that they hold. The pause before
 * each capture but the decoder's first becomes a gap. No watermark is given. Damage is told to the
 * board; it fails if there was no capture, or a temporary file could not be written. */
bool fw_optick_decode(fw_optick_decoder *decoder, fw_input *input, fw_optick_result *result,
                      fw_error *err);
