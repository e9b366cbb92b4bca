#include "wire/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

#include "base/system.h"

enum {
    AT_MINOR = 0,
    AT_MAJOR = 2,
    AT_SIZE = 4,
    AT_TYPE = 8,
    AT_APPLICATION = 10,
    AT_SEQUENCE = 12,
    AT_CHECKSUM = 20,
    AT_STREAM = 24,
};

static uint32_t checksum(const uint8_t *bytes, size_t size) {
    XXH64_hash_t head = XXH3_64bits(bytes, AT_CHECKSUM);
    return (uint32_t)XXH3_64bits_withSeed(bytes + AT_STREAM, size - AT_STREAM, head);
}

size_t fw_message_begin(fw_buffer *out) {
    fw_buffer_room(out, FW_MESSAGE_HEAD_BYTES);
    out->size += FW_MESSAGE_HEAD_BYTES;
    return out->size - FW_MESSAGE_HEAD_BYTES;
}

void fw_message_end(fw_buffer *out, size_t start, uint16_t type, uint64_t stream,
                    uint64_t sequence) {
    uint8_t *bytes = out->data + start;
    size_t size = out->size - start;
    fw_store_le(bytes + AT_MINOR, FW_PROTOCOL_MINOR, 2);
    fw_store_le(bytes + AT_MAJOR, FW_PROTOCOL_MAJOR, 2);
    fw_store_le(bytes + AT_SIZE, size - FW_ENVELOPE_BYTES, 4);
    fw_store_le(bytes + AT_TYPE, type, 2);
    fw_store_le(bytes + AT_APPLICATION, FW_APPLICATION_ID, 2);
    fw_store_le(bytes + AT_SEQUENCE, sequence, 8);
    fw_store_le(bytes + AT_STREAM, stream, 8);
    fw_store_le(bytes + AT_CHECKSUM, checksum(bytes, size), 4);
}

void fw_put_protobuf(fw_buffer *out, const ProtobufCMessage *body) {
    uint8_t *room = fw_buffer_room(out, protobuf_c_message_get_packed_size(body));
    out->size += protobuf_c_message_pack(body, room);
}

void fw_message_put(fw_buffer *out, uint16_t type, uint64_t stream, uint64_t sequence,
                    const ProtobufCMessage *body) {
    size_t start = fw_message_begin(out);
    if (body)
        fw_put_protobuf(out, body);
    fw_message_end(out, start, type, stream, sequence);
}

bool fw_envelope_begins_file(const uint8_t *data) {
    return fw_load_le(data + AT_APPLICATION, 2) == FW_APPLICATION_ID &&
           fw_load_le(data + AT_TYPE, 2) == FW_MESSAGE_FILE_HEADER;
}

bool fw_envelope_plausible(const uint8_t *data) {
    return fw_load_le(data + AT_APPLICATION, 2) == FW_APPLICATION_ID &&
           fw_load_le(data + AT_MAJOR, 2) == FW_PROTOCOL_MAJOR;
}

fw_parse_result fw_message_parse(const uint8_t *data, size_t size, fw_message *message,
                                 fw_error *err) {
    *message = (fw_message){.bytes = data, .size = FW_ENVELOPE_BYTES};
    if (size < FW_ENVELOPE_BYTES)
        return FW_PARSE_SHORT;
    if (fw_load_le(data + AT_APPLICATION, 2) != FW_APPLICATION_ID) {
        fw_error_set(err, "not a framewake message");
        return FW_PARSE_DAMAGED;
    }
    unsigned major = (unsigned)fw_load_le(data + AT_MAJOR, 2);
    if (major != FW_PROTOCOL_MAJOR) {
        fw_error_set(err,
                     "protocol version %u.%u does not work with version %d.%d: upgrade the "
                     "framewake that has the older one",
                     major, (unsigned)fw_load_le(data + AT_MINOR, 2), FW_PROTOCOL_MAJOR,
                     FW_PROTOCOL_MINOR);
        return FW_PARSE_OTHER_VERSION;
    }
    uint64_t whole = fw_load_le(data + AT_SIZE, 4) + FW_ENVELOPE_BYTES;
    if (whole < FW_MESSAGE_HEAD_BYTES || whole > FW_MAX_MESSAGE_BYTES) {
        fw_error_set(err, "a message of %" PRIu64 " bytes is outside the limits of %d to %d", whole,
                     FW_MESSAGE_HEAD_BYTES, FW_MAX_MESSAGE_BYTES);
        return FW_PARSE_DAMAGED;
    }
    message->size = (size_t)whole;
    message->type = (uint16_t)fw_load_le(data + AT_TYPE, 2);
    if (size < whole)
        return FW_PARSE_SHORT;
    if (fw_load_le(data + AT_CHECKSUM, 4) != checksum(data, message->size)) {
        fw_error_set(err, "a message's checksum does not match");
        return FW_PARSE_DAMAGED;
    }
    message->sequence = fw_load_le(data + AT_SEQUENCE, 8);
    message->stream = fw_load_le(data + AT_STREAM, 8);
    return FW_PARSED;
}

/* Two bytes of input can ask for a whole struct, so unpacking gets a budget. */
static void *allocate_within(void *budget, size_t size) {
    size_t *left = budget;
    if (size > *left)
        return NULL;
    *left -= size;
    return malloc(size ? size : 1);
}

static void release(void *budget, void *memory) {
    (void)budget;
    free(memory);
}

void *fw_message_unpack(const fw_message *message, const ProtobufCMessageDescriptor *descriptor,
                        fw_error *err) {
    fw_reader body = fw_message_body(message);
    size_t budget = (size_t)2 * FW_MAX_MESSAGE_BYTES;
    ProtobufCAllocator allocator = {allocate_within, release, &budget};
    void *unpacked = protobuf_c_message_unpack(descriptor, &allocator, body.size, body.data);
    if (!unpacked)
        fw_error_set(err, "a %s message is malformed", descriptor->short_name);
    return unpacked;
}

void fw_unpacked_free(void *unpacked) {
    if (unpacked)
        protobuf_c_message_free_unpacked(unpacked, NULL);
}

uint64_t fw_recording_id_new(void) {
    return fw_random_id() % ((UINT64_C(1) << 4 * FW_RECORDING_ID_DIGITS) - 1) + 1;
}

fw_id_text fw_recording_id_show(uint64_t id) {
    fw_id_text shown;
    snprintf(shown.text, sizeof shown.text, "%0*" PRIx64, FW_RECORDING_ID_DIGITS, id);
    return shown;
}

uint64_t fw_recording_id_parse(const char *text) {
    size_t digits = strspn(text, "0123456789abcdef");
    return digits == FW_RECORDING_ID_DIGITS && !text[digits] ? strtoull(text, NULL, 16) : 0;
}
