/* The real encoder, and a reader of what it writes. A message that a server would refuse ends the
 * program, so whatever is put in front of `sink` is checked for that too. */
#pragma once
#include "wire/block_codec.h"
#include "wire/encoder.h"

typedef struct {
    uint32_t track;
    fw_event event; /* Without its text, tags and stack. */
} fw_received_event;

typedef struct {
    fw_encoder *encoder;
    fw_sink *sink;
    bool full; /* Set it to play a spool that has no room. */

    fw_buffer wire; /* Every message. */
    uint64_t messages, blocks, lost;
    uint16_t last_type;
    fw_block block; /* The latest. */
    FW_ARRAY(fw_received_event) events;
    /* A line for each definition and gap, such as "thread 1: tid 500 'Loader' of 1, 10..0". */
    fw_buffer log;

    fw_block_codec *codec;
} fw_receiver;

/* The stream is started. */
fw_receiver *fw_receiver_new(void);
void fw_receiver_free(fw_receiver *receiver);

/* Makes the encoder send what it holds, and gives the log. */
const char *fw_receiver_flush(fw_receiver *receiver);
size_t fw_receiver_count(const fw_receiver *receiver, fw_event_kind kind);
