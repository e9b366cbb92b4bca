/* Wire messages on a link. */
#pragma once
#include "link/link.h"
#include "wire/message.h"

enum {
    FW_PING_SECONDS = 2,
    FW_SILENCE_SECONDS = 10, /* After this, either side takes the other for gone. */
};

/* Sends a control message; `body` is NULL for an empty one. */
void fw_channel_send(fw_link *link, uint16_t type, uint64_t stream, const ProtobufCMessage *body);

/* Hands each whole message in `input` to `take`, and consumes it, until the link is closing.
 * Returns FW_PARSED unless the bytes are bad or a message is over `*limit`, read before each. */
typedef void fw_message_taker(void *context, const fw_message *message);
fw_parse_result fw_channel_receive(const fw_link *link, fw_buffer *input, const size_t *limit,
                                   fw_message_taker *take, void *context, fw_error *err);
