/* The sink that makes a stream's messages. It keeps spans nested and running forward, whatever it
 * is given, and holds a bounded number of events. */
#pragma once
#include "model/sink.h"
#include "wire/block.h"
#include "wire/message.h"

typedef struct {
    /* Takes each whole message, in order. */
    void (*write)(void *context, const fw_message *message);
    /* Optional. While it gives false, blocks become gaps; definitions and frames still go out. */
    bool (*has_room)(void *context);
    void *context;
    /* Optional, for a flight recorder: the block whose message is next, and a track's end. */
    void (*on_block)(void *context, const fw_block *block);
    void (*on_track_closed)(void *context, uint32_t track);
} fw_wire_output;

typedef struct fw_encoder fw_encoder;

/* What has been given so far, for a status line. */
typedef struct {
    uint64_t zones, lost, bytes;
} fw_encoder_totals;

fw_encoder *fw_encoder_new(uint64_t stream, fw_wire_output output);
void fw_encoder_free(fw_encoder *encoder);
fw_sink *fw_encoder_sink(fw_encoder *encoder);
fw_encoder_totals fw_encoder_get_totals(const fw_encoder *encoder);
