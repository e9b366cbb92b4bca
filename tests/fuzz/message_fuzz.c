/* A run of messages. The fuzzer could never guess a checksum, so each is given the right one. */
#include <string.h>

#include "support/fuzz.h"
#include "support/receiver.h"
#include "wire/control.pb-c.h"
#include "wire/definitions.h"
#include "wire/stream.pb-c.h"

static const ProtobufCMessageDescriptor *const bodies[] = {
    [FW_MESSAGE_HELLO] = &fw__hello__descriptor,
    [FW_MESSAGE_WELCOME] = &fw__welcome__descriptor,
    [FW_MESSAGE_REFUSAL] = &fw__refusal__descriptor,
    [FW_MESSAGE_OPEN] = &fw__open__descriptor,
    [FW_MESSAGE_ACK] = &fw__position__descriptor,
    [FW_MESSAGE_RECORD] = &fw__order__descriptor,
    [FW_MESSAGE_REPLY] = &fw__reply__descriptor,
    [FW_MESSAGE_STREAM_START] = &fw__stream_start__descriptor,
    [FW_MESSAGE_WATERMARK] = &fw__progress__descriptor,
};

static void pass_definition(void *sink, const fw_definition *definition) {
    fw_sink_define(sink, definition);
}

static void pass_gap(void *sink, const fw_gap *gap) {
    fw_sink_gap(sink, gap);
}

/* What is accepted goes through an encoder, and must be accepted again. */
static void take(fw_sink *sink, const fw_message *message) {
    fw_error err;
    if (message->type == FW_MESSAGE_DEFINITIONS)
        fw_read_definitions(message, pass_definition, sink, &err);
    else if (message->type == FW_MESSAGE_GAPS)
        fw_read_gaps(message, pass_gap, sink, &err);
    else if (message->type < FW_COUNT(bodies) && bodies[message->type])
        fw_unpacked_free(fw_message_unpack(message, bodies[message->type], &err));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fw_receiver *receiver = fw_receiver_new();
    fw_message message;
    fw_error err;
    for (; size; data += message.size, size -= message.size) {
        fw_message_parse(data, size, &message, &err);
        if (message.size > size || message.size < FW_MESSAGE_HEAD_BYTES)
            break;
        fw_buffer sealed = {memcpy(fw_alloc(message.size), data, message.size), message.size};
        fw_message_end(&sealed, 0, message.type, 1, 1);
        FW_REQUIRE(fw_message_parse(sealed.data, sealed.size, &message, &err) == FW_PARSED);
        take(receiver->sink, &message);
        fw_buffer_free(&sealed);
    }
    fw_receiver_flush(receiver);
    fw_receiver_free(receiver);
    return 0;
}

int LLVMFuzzerInitialize(FW_FUZZ_ARGUMENTS) {
    fw_receiver *receiver = fw_receiver_new();
    static const fw_definition all[] = {
        {FW_DEFINE_DESCRIPTION, .description = {1, "Cull", "a.c", "Render", 2, 3, 1}},
        {FW_DEFINE_PROCESS, .process = {2, 700, "game", -9, true}},
        {FW_DEFINE_THREAD, .thread = {3, 2, 701, "Loader", 4, 5, 6}},
        {FW_DEFINE_TRACK, .track = {4, FW_TRACK_FRAMES, "Main", 2, 3, 30}},
        {FW_DEFINE_SYMBOL, .symbol = {5, "main", "game", "ab", 4096}},
        {FW_DEFINE_META, .meta = {"map", "harbour"}},
        {FW_DEFINE_NOTICE, .notice = {"look", true}},
        {FW_DEFINE_ATTACHMENT, .attachment = {"shot", 8, (const uint8_t *)"xy", 2}},
    };
    for (size_t i = 0; i < FW_COUNT(all); i++)
        fw_sink_define(receiver->sink, &all[i]);
    fw_sink_gap(receiver->sink, &(fw_gap){4, 1, 2, 3, "full"});
    fw_receiver_flush(receiver);
    fw_fuzz_seed(*argv, receiver->wire.data, receiver->wire.size);

    Fw__Hello hello = FW__HELLO__INIT;
    hello.token = "token";
    hello.sources = (char *[]){"sdk", "ftrace"};
    hello.n_sources = 2;
    receiver->wire.size = 0;
    fw_message_put(&receiver->wire, FW_MESSAGE_HELLO, 0, 0, &hello.base);
    fw_fuzz_seed(*argv, receiver->wire.data, receiver->wire.size);
    fw_receiver_free(receiver);
    return 0;
}
