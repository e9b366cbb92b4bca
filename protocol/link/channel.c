#include "link/channel.h"

void fw_channel_send(fw_link *link, uint16_t type, uint64_t stream, const ProtobufCMessage *body) {
    fw_buffer message = {0};
    fw_message_put(&message, type, stream, 0, body);
    fw_link_write(link, message.data, message.size);
    fw_buffer_free(&message);
}

fw_parse_result fw_channel_receive(const fw_link *link, fw_buffer *input, const size_t *limit,
                                   fw_message_taker *take, void *context, fw_error *err) {
    size_t used = 0;
    fw_parse_result result = FW_PARSED;
    while (result == FW_PARSED && !fw_link_is_closing(link)) {
        fw_message message;
        result = fw_message_parse(input->data + used, input->size - used, &message, err);
        if (result <= FW_PARSE_SHORT && message.size > *limit) {
            fw_error_set(err, "a message of %zu bytes is over the limit of %zu", message.size,
                         *limit);
            result = FW_PARSE_DAMAGED;
        } else if (result == FW_PARSED) {
            take(context, &message);
            used += message.size;
        }
    }
    fw_buffer_consume(input, used);
    return result == FW_PARSE_SHORT ? FW_PARSED : result;
}
